// Why a model cannot be bound.
#include "lineage/bind/binder.h"

enum {
    MOST_DIAGNOSTICS = 10,
};

static bool already_told(const Binder *binder, const char *message) {
    EACH (const Diagnostic, diagnostic, binder->diagnostics) {
        if (strcmp(diagnostic->message, message) == 0) {
            return true;
        }
    }
    return binder->diagnostics.count >= MOST_DIAGNOSTICS;
}

static void tell(Binder *binder, Diagnostic diagnostic) {
    if (!already_told(binder, diagnostic.message)) {
        Arena *arena = binder->worker->arena;
        diagnostic.model = binder->name;
        diagnostic.message = text_copy(arena, text_of(diagnostic.message));
        diagnostic.hint = diagnostic.hint ? text_copy(arena, text_of(diagnostic.hint)) : NULL;
        PUSH(arena, binder->diagnostics, diagnostic);
    }
}

void binder_break(Binder *binder, const char *code, Span at, const char *hint, const char *format,
                  ...) {
    binder->names_missed += binder->lenient > 0;
    // Once we have given up, names go missing through no fault of the model.
    if (binder->lenient || binder->status == STATUS_OPAQUE) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(binder->arena, format, arguments);
    va_end(arguments);
    if (binder->loose_text && strcmp(code, "removed-model") != 0) {
        binder_give_up(binder, "unknown-sql", at, message);
        return;
    }
    binder->status = STATUS_BROKEN;
    tell(binder, (Diagnostic){SEVERITY_ERROR, code, NULL, at, message, hint});
}

void binder_give_up(Binder *binder, const char *code, Span at, const char *message) {
    if (binder->status == STATUS_RESOLVED) {
        binder->status = STATUS_OPAQUE;
        tell(binder, (Diagnostic){SEVERITY_WARNING, code, NULL, at, message, NULL});
    }
}

// A statement of a procedure is bound only when it is reached, and with its variables' own types.
static bool may_refuse(const Binder *binder) {
    return binder->checks_types && !binder->refusal && !binder->lenient && !binder->conditions &&
           !(binder->variables && binder->variables->count);
}

static void refuse(Binder *binder, const char *what, const Node *node) {
    if (what) {
        const char *engine = binder->dialect->id == DIALECT_DUCKDB ? "DuckDB" : "PostgreSQL";
        Diagnostic why = {SEVERITY_ERROR,
                          "refused-types",
                          binder->name,
                          span_at(binder, node),
                          text_format(binder->worker->arena, "%s cannot %s", engine, what),
                          NULL};
        binder->refusal = arena_copy(binder->arena, &why, sizeof why);
    }
}

void binder_check_types(Binder *binder, const Expr *expr, const Node *node) {
    refuse(binder, may_refuse(binder) ? expr_refusal(binder->tree, expr) : NULL, node);
}

void binder_check_condition(Binder *binder, const Expr *condition, const Node *node) {
    refuse(binder, may_refuse(binder) ? condition_refusal(binder->tree, condition) : NULL, node);
}

bool binder_enter(Binder *binder, const Node *node) {
    if (tree_enter(binder->tree, DEEPEST_TREE)) {
        return true;
    }
    binder_give_up(binder, "too-large", span_at(binder, node), TOO_LARGE);
    return false;
}

void binder_note_unknown(Binder *binder, const Node *call) {
    void **told = map_slot(binder->arena, &binder->read, map_key(call->name->lower));
    if (!*told && binder->notes.count < MOST_DIAGNOSTICS) {
        *told = binder;
        Diagnostic *note =
            diagnose(binder->worker->arena, &binder->notes, SEVERITY_NOTE, "unknown-function",
                     span_at(binder, call), "%s is not a known function, so it may change rows",
                     call->name->text);
        note->model = binder->name;
        note->hint = "if it is scalar, declare that under `functions` in lineage.yaml";
    }
}
