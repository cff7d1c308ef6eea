// Ties a model to all that its unrendered parts may call and read.
#include "project/sqlmesh/draft.h"
#include "project/sqlmesh/setting.h"
#include "project/sqlmesh/values.h"
#include "project/templates.h"

void draft_add_unrendered(Draft *draft, Text unrendered) {
    draft->unrendered = true;
    reach_add_sql(&draft->reach, unrendered);
}

Expansion draft_expand(Draft *draft, Pieces pieces) {
    MacroScope *scope = &draft->scope;
    Expansion expansion = macros_expand(scope, pieces);
    if (expansion.problem.code) {
        draft->unknown_text |= expansion.unknown_text;
        // A macro that was not followed may change what the others give.
        draft_add_unrendered(draft, span_text(pieces_render(scope->arena, scope->file, pieces)));
        EACH (const Outcome, form, expansion.forms) {
            Text sql = span_text(pieces_render(scope->arena, scope->file, form->pieces));
            draft_add_unrendered(draft, sql);
            draft->unknown_text |= text_has_symbol(sql);
        }
    }
    if (expansion.unknown_macro) { // it may be registered in a way that is not recognised
        reach_add_folder(&draft->reach, "macros/");
        reach_add_folder(&draft->reach, "config.py");
    }
    return expansion;
}

void draft_add_unrendered_value(Draft *draft, const char *key, Text label, Pieces value) {
    const MacroScope *scope = &draft->scope;
    Text sql = pieces_normal_form(scope->arena, scope->dialect, value);
    draft_add_property(draft, key,
                       text_of(text_format(scope->arena, "%.*s%s", TEXT_ARGS(label), sql.data)),
                       EFFECT_ROWS, pieces_span(scope->file, value));
    reach_add_sql(&draft->reach, sql);
}

static void depend_on_variables(Draft *draft) {
    const MacroScope *scope = &draft->scope;
    Worker *worker = scope->worker;
    VariableList read = reach_variables(&draft->reach, scope->gateway);
    EACH (const Variable *, variable, read) {
        Buffer value = {0};
        value_write_yaml(&value, scope->dialect, (*variable)->value, false);
        Text shown = text_hints_at_secret(name_text((*variable)->name))
                         ? digest_text(scope->arena, hash_text(buffer_text(&value)))
                         : buffer_text(&value);
        draft_add_property(draft,
                           text_format(worker->arena, "variable %s", (*variable)->name->text),
                           shown, EFFECT_ROWS, (Span){0});
        // Its value is then written nowhere that the words are taken from.
        draft->unknown_text |= text_has_symbol(buffer_text(&value));
        buffer_free(&value);
    }
    if (!hash_is_zero(scope->gateway->unlisted)) {
        draft_add_property(draft, "variables that are not listed",
                           digest_text(scope->arena, scope->gateway->unlisted), EFFECT_ROWS,
                           (Span){0});
        draft->unknown_text |= reach_has_word(&draft->reach, intern_string(worker, "var"));
    }
    Hash environment = reach_environment(&draft->reach, scope->config->dotenv);
    if (!hash_is_zero(environment)) {
        draft_add_property(draft, "environment", digest_text(scope->arena, environment),
                           EFFECT_ROWS, (Span){0});
    }
}

static void depend_on_code(Draft *draft) {
    const MacroScope *scope = &draft->scope;
    Reach *reach = &draft->reach;
    EACH (const Pieces, definition, scope->definitions) {
        draft_add_unrendered_value(draft, "@DEF", text_of(""), *definition);
    }
    EACH (const Pair, pair, scope->blueprint) {
        draft_add_unrendered_value(draft, "blueprint",
                                   text_of(text_format(scope->arena, "%s := ", pair->name->text)),
                                   pair->value);
    }
    reach_finish(reach);
    EACH (const Definition *, item, reach->definitions) {
        const Definition *definition = *item;
        draft->model->unknowable |=
            !definition->file->source && hash_is_zero(definition->file->file->digest);
        Arena *arena = scope->worker->arena;
        const char *key =
            definition->name ? text_format(arena, "code of %s", definition->name->text) : "code";
        if (definition->file->is_config) { // it may hold credentials
            Hash digest = secret_digest(text_of(key), span_text(definition->text));
            draft_add_property(draft, key, digest_text(scope->arena, digest), EFFECT_ROWS,
                               (Span){0});
            draft->unknown_text = true;
        } else {
            PUSH(arena, draft->model->properties,
                 (Property){key, definition->text, EFFECT_ROWS, span_origin(definition->text)});
        }
    }
    depend_on_variables(draft);
}

// Of a model that is not opaque, only statements count for the tables that their words name.
static void add_as_statements(Draft *draft, uint32_t first_property) {
    Model *model = draft->model;
    for (uint32_t i = first_property; i < model->properties.count; i++) {
        PUSH(draft->scope.worker->arena, model->statements,
             (Statement){.role = STATEMENT_AFTER, .text = model->properties.items[i].value});
    }
}

static void add_reads(Draft *draft) {
    const MacroScope *scope = &draft->scope;
    Arena *arena = scope->worker->arena;
    EACH (const Variable *, variable, scope->reads.assumed) {
        draft_add_property(draft, text_format(arena, "environment of @%s", (*variable)->name->text),
                           digest_text(scope->arena, setting_hash((*variable)->value)), EFFECT_ROWS,
                           (Span){0});
    }
    EACH (const Cause *, cause, scope->reads.causes) {
        PUSH(arena, draft->model->causes, *cause);
    }
    EACH (const Text, words, scope->reads.words) {
        draft_add_property(draft, PROPERTY_FOLLOWED, *words, EFFECT_METADATA, (Span){0});
    }
    if (!hash_is_zero(scope->reads.effects)) {
        draft_add_property(draft, "code that runs on import",
                           digest_text(scope->arena, scope->reads.effects), EFFECT_ROWS, (Span){0});
    }
    for (uint32_t i = 0; draft->loaded && i < scope->reads.undefined.count; i++) {
        const Pair *variable = &scope->reads.undefined.items[i];
        Diagnostic *warning = diagnose(
            arena, &draft->loaded->diagnostics, SEVERITY_WARNING, "undefined-variable",
            (Span){scope->file, variable->origin, variable->origin},
            "no file defines @%s, so SQLMesh needs it from the environment", variable->name->text);
        warning->model = draft->model->name;
        warning->hint = "define it under `variables` in the config, or pass --var NAME=VALUE";
    }
}

void draft_finish(Draft *draft) {
    add_reads(draft);
    if (!draft->unrendered) {
        return;
    }
    uint32_t first_property = draft->model->properties.count;
    depend_on_code(draft);
    if (!draft->model->opaque) {
        add_as_statements(draft, first_property);
    }
    const Reach *reach = &draft->reach;
    if (draft->model->language != LANGUAGE_PYTHON && reach->table_from_code &&
        (reach->builds_words || draft->unknown_text)) {
        draft->model->reads_anything = true;
        draft_make_opaque(draft,
                          (Diagnostic){SEVERITY_NOTE, "computed-table", NULL, draft->model->at,
                                       "it names a table by running code", EXACT_ROUTE});
    }
}
