// A manifest does not hold the values of variables. They are found by rendering with a symbol for
// each, and seeing what the compiled SQL or the config has in its place.
#include "project/dbt/draft.h"

bool form_is_compiled(const Context *context, const Form *form, Captures *captures) {
    Arena *arena = context->render.arena;
    return !form->stop && sql_matches(arena, context->manifest->dialect,
                                      text_of(text_copy(arena, object_text(form->value))),
                                      context->node->compiled, captures);
}

bool text_has_variable(Text text) {
    return object_traits(object_string(text)) & SYMBOL_VARIABLE;
}

bool context_has_input(const Context *context, Text symbol) {
    EACH (const Object, input, context->reads.inputs) {
        if (text_equal(object_text(*input), symbol)) {
            return true;
        }
    }
    return false;
}

// What the compiled SQL of one node tells.
typedef struct {
    Captures captures;
    Decisions decisions; // that went this way
    Object learned;      // beforehand
} Shown;

static const Decision *find_decision(const Decisions *decisions, Object condition) {
    EACH (const Decision, decision, *decisions) {
        if (object_equal(decision->condition, condition)) {
            return decision;
        }
    }
    return NULL;
}

static void keep_common(Decisions *known, const Decisions *path) {
    uint32_t kept = 0;
    EACH (const Decision, decision, *known) {
        const Decision *same = find_decision(path, decision->condition);
        known->items[kept] = *decision;
        kept += same && same->taken == decision->taken;
    }
    known->count = kept;
}

static bool shows_symbols(const Shown *shown, Text text) {
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        const Object *known = dict_find(shown->learned, object_string(written));
        bool found = !(symbol.traits & SYMBOL_VARIABLE) || (known && known->kind == OBJECT_STRING);
        EACH (const Capture, capture, shown->captures) {
            found |= text_equal(capture->symbol, written);
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

// Whether nothing in the form turns on more than is shown, or it is shown not to apply.
static bool is_settled(const Shown *shown, const Form *form, const Decisions *path) {
    bool settled = !form->stop && !(form->notes.symbol.traits & SYMBOL_VARIABLE) &&
                   shows_symbols(shown, object_text(form->value));
    EACH (const Decision, decision, *path) {
        if (text_has_variable(object_text(decision->condition))) {
            const Decision *known = find_decision(&shown->decisions, decision->condition);
            if (known && known->taken != decision->taken) {
                return true;
            }
            settled &= known != NULL;
        }
    }
    return settled;
}

// False if no form is what was compiled.
static bool find_shown(const Context *context, const Forms *forms, Shown *shown) {
    Arena *arena = context->render.arena;
    bool found = false;
    EACH (const Form, form, forms->forms) {
        Captures captures = {0};
        if (!form_is_compiled(context, form, &captures)) {
            continue;
        }
        if (!found && form->paths.count) {
            shown->decisions = *form->paths.items;
            shown->decisions.items = arena_copy(arena, shown->decisions.items,
                                                shown->decisions.count * sizeof(Decision));
        }
        // A symbol at the end of one form may swallow what another adds.
        size_t sizes[2] = {0};
        for (int own = 0; own < 2; own++) {
            EACH (const Capture, capture, *(own ? &captures : &shown->captures)) {
                sizes[own] += capture->value.length;
            }
        }
        shown->captures = !found || sizes[1] < sizes[0] ? captures : shown->captures;
        EACH (const Decisions, path, form->paths) {
            keep_common(&shown->decisions, path);
        }
        found = true;
    }
    return found;
}

typedef struct {
    const Manifest *manifest;
    Captures *values; // for each node
} Lesson;

static void keep_values(const Context *context, Captures captures, Captures *values) {
    Arena *arena = context->render.worker->arena;
    EACH (const Capture, capture, captures) {
        if (context_has_input(context, capture->symbol)) {
            Capture own = {text_of(text_copy(arena, capture->symbol)),
                           text_of(text_copy(arena, capture->value)), capture->quoted, false};
            PUSH(arena, *values, own);
        }
    }
}

static void learn_from_sql(Worker *worker, void *data, size_t index) {
    const Lesson *lesson = data;
    DbtNode *node = lesson->manifest->nodes.items[index];
    if (!node->compiled.data || !node->template.term ||
        !template_has_tags(span_text(node->model->at))) {
        return;
    }
    Context *context = context_new(worker, lesson->manifest, node->package, node, PHASE_RUN);
    Forms forms = context_render(context, node->template);
    Shown shown = {.learned = lesson->manifest->learned};
    // What the warehouse answered then is not known, so only parts of the SQL can be recognised.
    bool in_parts = context->reads.asks || context->reads.statements.count;
    node->confirmed = context->reads.inputs.count && find_shown(context, &forms, &shown);
    if (context->reads.inputs.count && !node->confirmed && in_parts && !forms.forms.items->stop) {
        Text form = text_of(text_copy(worker->scratch, object_text(forms.forms.items->value)));
        shown.captures =
            sql_find_variables(worker->scratch, lesson->manifest->dialect, form, node->compiled);
    }
    keep_values(context, shown.captures, &lesson->values[index]);
    EACH (const Capture, capture, shown.captures) {
        node->shows_results |=
            text_has_variable(capture->symbol) && !context_has_input(context, capture->symbol);
    }
    EACH (const Decision, decision, shown.decisions) {
        if (context_has_input(context, object_text(decision->condition))) {
            Capture truth = {text_of(text_format(worker->arena, TRUTH_OF "%.*s",
                                                 TEXT_ARGS(object_text(decision->condition)))),
                             text_of(decision->taken ? "true" : ""), false, false};
            PUSH(worker->arena, lesson->values[index], truth);
        }
    }
    EACH (const Form, form, forms.forms) {
        for (uint32_t i = 0; i < form->paths.count || !i; i++) {
            node->confirmed =
                node->confirmed && !context->reads.awaited.count &&
                is_settled(&shown, form,
                           form->paths.count ? &form->paths.items[i] : &(Decisions){0});
        }
    }
    context_free(context);
}

static void learn_setting(const Context *context, Object own, Object resolved, Captures *values) {
    Captures captures = {0};
    Objects items = object_items(own);
    for (uint32_t i = 0; items.count == object_items(resolved).count && i < items.count; i++) {
        learn_setting(context, items.items[i], object_items(resolved).items[i], values);
    }
    if (own.symbolic && resolved.kind == OBJECT_STRING &&
        sql_matches(context->render.arena, context->manifest->dialect, object_text(own),
                    object_text(resolved), &captures)) {
        keep_values(context, captures, values);
    }
}

static void learn_from_config(Worker *worker, void *data, size_t index) {
    const Lesson *lesson = data;
    DbtNode node = *lesson->manifest->nodes.items[index];
    Text code = span_text(node.model->at);
    if (!node.template.term || !memmem(code.data, code.length, "config", strlen("config")) ||
        !text_has_word(code, "config")) {
        return;
    }
    Context *context = context_new(worker, lesson->manifest, node.package, &node, PHASE_PARSE);
    Object own = node_parse(context, &node, node.template);
    EACH_ENTRY (entry, own) {
        const Object *resolved = dict_find(node.config, entry->key);
        learn_setting(context, entry->value, resolved ? *resolved : UNDEFINED,
                      &lesson->values[index]);
    }
    Shown shown = {.captures = lesson->values[index]};
    Buffer text = {0};
    json_add_value(&text, json_of_object(worker->scratch, own.kind ? own : NONE));
    lesson->manifest->nodes.items[index]->plain_config =
        !node.fault && shows_symbols(&shown, buffer_text(&text));
    buffer_free(&text);
    context_free(context);
}

static void learn(Manifest *manifest, PoolTask *task) {
    Arena *arena = manifest->worker->arena;
    Lesson lesson = {manifest,
                     NEW_ARRAY(manifest->worker->scratch, Captures, manifest->nodes.count)};
    manifest->learning = true;
    pool_run(manifest->pool, manifest->nodes.count, task, &lesson);
    manifest->learning = false;
    manifest->learned = dict_clone(arena, manifest->learned);
    manifest->learned_in_strings = dict_clone(arena, manifest->learned_in_strings);
    for (uint32_t i = 0; i < manifest->nodes.count; i++) {
        EACH (const Capture, capture, lesson.values[i]) {
            Object symbol = object_string(capture->symbol);
            Object value = object_string(capture->value);
            const Object *known = dict_find(manifest->learned, symbol);
            dict_put(arena, manifest->learned, symbol,
                     !known || object_equal(*known, value) ? value : NONE);
            if (capture->quoted) {
                dict_put(arena, manifest->learned_in_strings, symbol, NONE);
            }
        }
    }
}

void variables_learn_from_config(Manifest *manifest) {
    learn(manifest, learn_from_config);
}

void variables_learn_from_sql(Manifest *manifest) {
    learn(manifest, learn_from_sql);
}
