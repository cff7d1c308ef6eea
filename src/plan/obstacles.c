// What keeps a script from making a model faithfully.
#include "plan/script.h"
#include "project/plain/prepared.h"
#include "template/syntax.h"

Cursor sql_cursor(Script *script, Span text) {
    return cursor_over(script->worker, script->dialect, text);
}

bool sql_starts_with(Script *script, Span text, const char *words) {
    Cursor cursor = sql_cursor(script, text);
    return text.source && cursor_at(&cursor, words);
}

static const char *origin_path(Span span) {
    const Source *source = span_origin(span).source;
    return source && source->path ? source->path : "";
}

#define WHEN_LOADING "(@runtime_stage = 'evaluating')"

// A script loads, so a hook that is kept for that stage is simply run.
static bool depends_on_run(const Model *model) {
    bool depends = false;
    EACH (const Property, property, model->properties) {
        depends |= strcmp(property->key, "run-time condition") == 0 &&
                   !text_is(span_text(property->value), WHEN_LOADING);
    }
    return depends;
}

#define NOT_TOLD "it has a value that the files do not tell, which --var NAME=VALUE can give"

static const char *sqlmesh_obstacle(const Model *model) {
    EACH (const Property, property, model->properties) {
        if (property->effect != EFFECT_METADATA && text_has_symbol(span_text(property->value))) {
            return NOT_TOLD;
        }
    }
    EACH (const Statement, statement, model->statements) {
        if (statement->role != STATEMENT_AUDIT &&
            (statement->condition || text_has_symbol(span_text(statement->text)))) {
            return NOT_TOLD;
        }
        bool is_hook = statement->role == STATEMENT_BEFORE || statement->role == STATEMENT_AFTER;
        if (is_hook && strcmp(origin_path(statement->text), origin_path(model->at)) != 0) {
            return "a statement in another file has a part in it";
        }
        if (is_hook && (template_has_tags(span_text(statement->text)) ||
                        text_starts_with(span_text(statement->text), "@"))) {
            return "a statement before or after its query is not rendered";
        }
        if (is_hook && text_hints_at_secret(span_text(statement->text)) &&
            statement->text.source->origin && !span_origin(statement->text).start) {
            return "a statement from the config may hold a secret";
        }
    }
    return depends_on_run(model)                         ? "it has an @IF that only a run decides"
           : text_has_symbol(name_text(model->name))     ? NOT_TOLD
           : model_property(model, "session_properties") ? "it has session_properties"
                                                         : NULL;
}

bool model_has_states(Script *script, const Model *model) {
    EACH (const Statement, statement, model->statements) {
        bool is_creation =
            statement->text.source == model->at.source && statement->text.start == model->at.start;
        if (statement->role == STATEMENT_BEFORE && !is_creation &&
            sql_starts_with(script, statement->text, "create insert merge with")) {
            return true;
        }
    }
    return model_property(model, "state read");
}

static const char *plain_obstacle(Script *script, const Model *model) {
    const Property *tool = model_property(model, PROPERTY_DEPLOYED_BY);
    if (tool) {
        return text_format(script->arena, "its table is made by %.*s",
                           TEXT_ARGS(span_text(tool->value)));
    }
    EACH (const Statement, statement, model->statements) {
        if (!hash_is_zero(statement->when) || text_has_symbol(span_text(statement->text))) {
            return "its template needs a value that only a run gives";
        }
    }
    if (model_property(model, "which statements its template gives") ||
        model_property(model, "what its file depends on")) {
        return "what it does is decided outside its SQL";
    }
    EACH (const Property, property, model->properties) {
        if (property->effect == EFFECT_ROWS &&
            text_starts_with(text_of(property->key), "statement ")) {
            return text_format(script->arena, "it depends on a statement that writes no model: %s",
                               text_excerpt(script->arena, span_text(property->at), 60));
        }
    }
    TableWrites writes = writes_of(script->worker, script->arena, model);
    bool has_rows = false;
    bool in_order = !model_has_states(script, model);
    EACH (const TableWrite, write, writes) {
        bool is_idle = write->kind == WRITE_EMPTY && !has_rows;
        if (write->kind == WRITE_UNKNOWN || (write->elsewhere && !is_idle)) {
            return text_format(script->arena, "one of its statements may write another table: %s",
                               text_excerpt(script->arena, span_text(write->text), 60));
        }
        if (write->kind == WRITE_COPY &&
            cursor_has_word(sql_cursor(script, write->text), "stdin")) {
            return "it is loaded from the client's input";
        }
        in_order &=
            write->kind != WRITE_DROP && (write->kind != WRITE_CREATE || write == writes.items);
        has_rows |= write->has_query || write->kind == WRITE_FILL || write->kind == WRITE_COPY;
    }
    return in_order ? NULL
                    : "its table passes through several states, whose order a script cannot keep";
}

// Plain SQL may be opaque only because its columns are altered or computed, and still be repeated
// under another name.
static bool hides_sql(Script *script, const Model *model) {
    const char *code = model->opaque->code;
    if (strcmp(code, "statement") != 0 && strcmp(code, "table-definition") != 0) {
        return true;
    }
    EACH (const Statement, statement, model->statements) {
        Cursor cursor = sql_cursor(script, statement->text);
        bool creates = cursor_at(&cursor, "create");
        if (creates ? write_read(script->worker, model, statement->text).kind != WRITE_ATTACH &&
                          (statement != model->statements.items ||
                           cursor_has_word(cursor, "inherits partition clone"))
                    : !cursor_at(&cursor, "insert update delete merge with alter")) {
            return true;
        }
        for (bool alters = cursor_at(&cursor, "alter"); alters && !cursor_done(&cursor);
             cursor_next(&cursor)) {
            if (cursor_at(&cursor, "swap schema partition inherit") ||
                cursor_take_phrase(&cursor, "rename to")) {
                return true;
            }
        }
    }
    return script->project->kind != PROJECT_PLAIN;
}

bool recipe_is_possible(Script *script, const Model *model) {
    const char *obstacle = model->language == LANGUAGE_PYTHON          ? "it is written in Python"
                           : model->opaque && hides_sql(script, model) ? model->opaque->message
                           : model->dialect != script->dialect ? "its dialect is not the project's"
                           : script->project->kind == PROJECT_SQLMESH
                               ? sqlmesh_obstacle(model)
                               : plain_obstacle(script, model);
    if (obstacle && model != script->model) {
        obstacle =
            text_format(script->arena, "it embeds %s, and there %s", model->name->text, obstacle);
    }
    return !obstacle ||
           script_refuse(script, obstacle, "--format text and --format json give the steps");
}
