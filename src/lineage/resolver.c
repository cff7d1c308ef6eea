// Failures and limits of resolving one model.
#include "lineage/resolver.h"

enum {
    MOST_DIAGNOSTICS = 10,
    // Aliases and CTEs that refer to one another nest deeper than the tree does.
    DEEPEST_NESTING = NODE_DEPTH_LIMIT + 200,
    MOST_WORK = 20 * 1000 * 1000,
    COLUMNS_PER_STEP = 16,
    MOST_MEMORY = 768 << 20,
    MOST_MEMORY_TO_LOOK_AGAIN = 64 << 20,
};

static bool already_told(const Resolver *resolver, const char *message) {
    EACH (const Diagnostic, diagnostic, resolver->diagnostics) {
        if (strcmp(diagnostic->message, message) == 0) {
            return true;
        }
    }
    return resolver->diagnostics.count >= MOST_DIAGNOSTICS;
}

static void tell(Resolver *resolver, Diagnostic diagnostic) {
    if (!already_told(resolver, diagnostic.message)) {
        Arena *arena = resolver->worker->arena;
        diagnostic.model = resolver->resolved->name;
        diagnostic.message = text_copy(arena, text_of(diagnostic.message));
        diagnostic.hint = diagnostic.hint ? text_copy(arena, text_of(diagnostic.hint)) : NULL;
        PUSH(arena, resolver->diagnostics, diagnostic);
    }
}

void resolver_break(Resolver *resolver, const char *code, Span at, const char *hint,
                    const char *format, ...) {
    resolver->names_missed += resolver->lenient > 0;
    // Once we have given up, names go missing through no fault of the model.
    if (resolver->lenient || resolver->status == STATUS_OPAQUE) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(resolver->arena, format, arguments);
    va_end(arguments);
    if (resolver->loose_text && strcmp(code, "removed-model") != 0) {
        resolver_give_up(resolver, "unknown-sql", at, message);
        return;
    }
    resolver->status = STATUS_BROKEN;
    tell(resolver, (Diagnostic){SEVERITY_ERROR, code, NULL, at, message, hint});
}

void resolver_give_up(Resolver *resolver, const char *code, Span at, const char *message) {
    if (resolver->status == STATUS_RESOLVED) {
        resolver->status = STATUS_OPAQUE;
        tell(resolver, (Diagnostic){SEVERITY_WARNING, code, NULL, at, message, NULL});
    }
}

bool resolver_enter(Resolver *resolver, const Node *node) {
    if (resolver->depth < DEEPEST_NESTING && ++resolver->work < MOST_WORK &&
        resolver->arena->reserved < (resolver->look ? MOST_MEMORY_TO_LOOK_AGAIN : MOST_MEMORY)) {
        resolver->depth++;
        return true;
    }
    resolver->work = MOST_WORK;
    resolver_give_up(resolver, "too-large", span_at(resolver, node),
                     "the query is too large or too deeply nested to resolve");
    return false;
}

void resolver_leave(Resolver *resolver) {
    resolver->depth--;
}

void resolver_spend(Resolver *resolver, uint64_t count) {
    resolver->work += count / COLUMNS_PER_STEP;
}

Value resolver_draw(Resolver *resolver, Value rows) {
    Value draw = value_start(resolver, TAG_GENERATOR);
    value_add_name(&draw, resolver->unit->model->id);
    value_add_number(&draw, RULE(generator_calls) ? resolver->generators++ : 0);
    value_add_hash(&draw, RULE(generator_salt) ? resolver->salt : hash_number(0));
    value_add(resolver, &draw, rows, ROLE_ROWS);
    draw.flags |= VALUE_RANDOM | VALUE_VARIES;
    return draw;
}

void resolver_note_unknown(Resolver *resolver, const Node *call) {
    void **told = map_slot(resolver->arena, &resolver->read, map_key(call->name->lower));
    if (!*told && resolver->notes.count < MOST_DIAGNOSTICS) {
        *told = resolver;
        Diagnostic *note =
            diagnose(resolver->worker->arena, &resolver->notes, SEVERITY_NOTE, "unknown-function",
                     span_at(resolver, call), "%s is not a known function, so it may change rows",
                     call->name->text);
        note->model = resolver->resolved->name;
        note->hint = "if it is scalar, declare that under `functions` in lineage.yaml";
    }
}
