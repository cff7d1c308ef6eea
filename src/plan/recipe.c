// Reads how a model is made, from a SQLMesh model's parts or from plain SQL's statements, and
// refuses what a script could not make faithfully.
#include "plan/script.h"
#include "plan/types.h"
#include "plan/writes.h"
#include "project/plain/cursor.h"
#include "project/sqlmesh/jinja.h"

static Cursor cursor_in(Script *script, Span text) {
    return cursor_over(script->worker, script->dialect, text);
}

static bool starts_with(Script *script, Span text, const char *words) {
    Cursor cursor = cursor_in(script, text);
    return text.source && cursor_at(&cursor, words);
}

static const char *origin_path(Span span) {
    const Source *source = span_origin(span).source;
    return source && source->path ? source->path : "";
}

#define WHEN_LOADING "(@runtime_stage = 'evaluating')"
#define WHEN_CREATING "(@runtime_stage = 'creating')"

// A script loads, so a hook that is kept for that stage is simply run.
static bool depends_on_run(const Model *model) {
    bool depends = false;
    EACH (const Property, property, model->properties) {
        depends |= strcmp(property->key, "run-time condition") == 0 &&
                   !text_is(span_text(property->value), WHEN_LOADING);
    }
    return depends;
}

static const char *sqlmesh_obstacle(const Model *model) {
    EACH (const Statement, statement, model->statements) {
        bool is_hook = statement->role == STATEMENT_BEFORE || statement->role == STATEMENT_AFTER;
        if (is_hook && strcmp(origin_path(statement->text), origin_path(model->at)) != 0) {
            return "a statement in another file has a part in it";
        }
        if (is_hook && (jinja_is_present(span_text(statement->text)) ||
                        text_starts_with(span_text(statement->text), "@"))) {
            return "a statement before or after its query is not rendered";
        }
        if (is_hook && text_hints_at_secret(span_text(statement->text)) &&
            statement->text.source->origin && !span_origin(statement->text).start) {
            return "a statement from the config may hold a secret";
        }
    }
    return depends_on_run(model)                         ? "it has an @IF that only a run decides"
           : model_property(model, "session_properties") ? "it has session_properties"
                                                         : NULL;
}

// The loader repeats a table's writes as statements before it if one of its states is read.
static bool has_several_states(Script *script, const Model *model) {
    EACH (const Statement, statement, model->statements) {
        bool is_creation =
            statement->text.source == model->at.source && statement->text.start == model->at.start;
        if (statement->role == STATEMENT_BEFORE && !is_creation &&
            starts_with(script, statement->text, "create insert merge with")) {
            return true;
        }
    }
    return model_property(model, "state read");
}

static const char *plain_obstacle(Script *script, const Model *model) {
    EACH (const Property, property, model->properties) {
        if (property->effect == EFFECT_ROWS &&
            text_starts_with(text_of(property->key), "statement ")) {
            return text_format(script->arena, "it depends on a statement that writes no model: %s",
                               text_excerpt(script->arena, span_text(property->at), 60));
        }
    }
    TableWrites writes = writes_of(script->worker, script->arena, model);
    bool has_rows = false;
    bool in_order = !has_several_states(script, model);
    EACH (const TableWrite, write, writes) {
        bool is_idle = write->kind == WRITE_EMPTY && !has_rows;
        if (write->kind == WRITE_UNKNOWN || (write->elsewhere && !is_idle)) {
            return text_format(script->arena, "one of its statements may write another table: %s",
                               text_excerpt(script->arena, span_text(write->text), 60));
        }
        if (write->kind == WRITE_COPY && cursor_has_word(cursor_in(script, write->text), "stdin")) {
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
        Cursor cursor = cursor_in(script, statement->text);
        bool creates = cursor_at(&cursor, "create");
        if (creates ? statement != model->statements.items ||
                          cursor_has_word(cursor, "inherits partition clone")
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

const char *recipe_kind(Script *script, const Model *model) {
    bool materialized = model_is_materialized_view(model);
    if (materialized || model->storage == STORAGE_VIEW) {
        return materialized && script->engine->materializes ? "MATERIALIZED VIEW" : "VIEW";
    }
    return model_setting_is(model, "table kind", "transient")  ? "TRANSIENT TABLE"
           : model_setting_is(model, "table kind", "unlogged") ? "UNLOGGED TABLE"
                                                               : "TABLE";
}

// ---- Plain SQL

static bool read_creation(Script *script, Span text, Rendering *rendering, Recipe *recipe) {
    Cursor cursor = cursor_in(script, text);
    Target target;
    cursor_next(&cursor);
    cursor_take_phrase(&cursor, "or replace");
    if (cursor_take(&cursor, "secure")) {
        recipe->kind = text_format(script->arena, "SECURE %s", recipe->kind);
    }
    cursor_take(&cursor, "materialized transient unlogged");
    if (!cursor_take(&cursor, "table view")) {
        return script_refuse(script, "it is not an ordinary table or view", NULL);
    }
    cursor_take_phrase(&cursor, "if not exists");
    cursor_take_target(&cursor, &target);
    uint32_t start = cursor.previous.end;
    while (!cursor_done(&cursor) && !cursor_at(&cursor, "as select")) {
        cursor_skip(&cursor);
    }
    Text definition = span_text(cursor_taken(&cursor, start));
    const char *grants = strcasestr(text_copy(script->arena, definition), " copy grants");
    definition.length -= grants && !grants[strlen(" copy grants")] ? strlen(grants) : 0;
    recipe->definition = text_copy(script->arena, definition);
    recipe->declared = cursor_done(&cursor);
    cursor_take(&cursor, "as");
    if (!recipe->declared) {
        recipe->query = render_tables(script, text, cursor.current.start, rendering);
    }
    return true;
}

// PostgreSQL cannot build an index CONCURRENTLY in a transaction, and need not on a side table.
static const char *without_word(Script *script, const char *sql, const char *word, bool and_next) {
    Pieces pieces = sql_pieces(script, sql);
    Buffer out = {0};
    for (uint32_t at = 0; at < pieces.count; at++) {
        if (pieces_among(pieces, at, word)) {
            buffer_add(&out, pieces.items[at].before);
            at += and_next;
        } else {
            buffer_add(&out, pieces.items[at].before);
            buffer_add(&out, pieces.items[at].text);
        }
    }
    return buffer_finish(&out, script->arena).data;
}

static bool read_plain(Script *script, const Resolved *resolved, bool bare, Rendering *rendering,
                       Recipe *recipe) {
    const Model *model = script->model;
    EACH (const Resolved *const, parent, resolved->parents) {
        if ((*parent)->model && has_several_states(script, (*parent)->model)) {
            return script_refuse(script, "it may read a table between two writes to it", NULL);
        }
    }
    TableWrites writes = writes_of(script->worker, script->arena, model);
    if (!writes.count || writes.items->kind != WRITE_CREATE) {
        return script_refuse(script, "it does not start with a CREATE TABLE", NULL);
    }
    Span creation = writes.items->text;
    if (!model->relation) {
        recipe->query = render_tables(script, creation, creation.start, rendering);
    } else if (!read_creation(script, creation, rendering, recipe)) {
        return false;
    }
    if (bare) {
        recipe->definition = without_word(script, recipe->definition, "constraint", true);
    }
    bool has_rows = recipe->query;
    for (const TableWrite *write = writes.items + 1; write < writes.items + writes.count; write++) {
        has_rows |= write->kind == WRITE_FILL || write->kind == WRITE_COPY;
        if ((write->kind == WRITE_EMPTY && !has_rows) ||
            (bare && (write->kind == WRITE_INDEX || write->kind == WRITE_ATTACH))) {
            continue;
        }
        // An index has a name of its own, which the old table's index still holds.
        bool late = write->kind == WRITE_INDEX;
        const char *sql = render_tables(script, write->text, write->text.start,
                                        &(Rendering){late ? NULL : rendering->target, false});
        if (late) {
            PUSH(script->arena, recipe->last, without_word(script, sql, "concurrently", false));
        } else {
            PUSH(script->arena, recipe->after, sql);
        }
    }
    return true;
}

// ---- SQLMesh

static const char *declared_columns(Script *script, bool typed) {
    Sentences columns = {0};
    EACH (const DeclaredColumn, column, script->model->columns) {
        const char *name = sql_identifier(script, column->name, column->key);
        if (typed && !column->type) {
            return "";
        }
        PUSH(script->arena, columns,
             typed ? text_format(script->arena, "%s %s", name, column->type->text) : name);
    }
    return columns.count ? text_format(script->arena, " (%s)", sql_join(script, columns, ", "))
                         : "";
}

// A time-range model is partitioned by its time column, unless it says otherwise.
static const char *partition_key(Script *script, const Resolved *resolved) {
    const Model *model = script->model;
    const char *key = model_setting(script->arena, model, "partitioned_by");
    bool implied = !key && !model_setting_is(model, "partition_by_time_column", "false");
    key = implied ? model_setting(script->arena, model, "time_column") : key;
    const Output *column = key ? sql_column(script, resolved, key) : NULL;
    TypeFamily family = type_family(script->dialect, column ? column->type : NULL);
    if (family == FAMILY_TIMESTAMP || family == FAMILY_INSTANT) {
        return text_format(script->arena, "DATE(%s)", key);
    }
    return implied && family != FAMILY_DATE ? NULL : key;
}

static const char *layout(Script *script, const Resolved *resolved) {
    const char *partition = partition_key(script, resolved);
    const char *cluster = model_setting(script->arena, script->model, "clustered_by");
    return text_format(script->arena, "%s%s%s%s", partition ? "\nPARTITION BY " : "",
                       partition ? partition : "", cluster ? "\nCLUSTER BY " : "",
                       cluster ? cluster : "");
}

// Whether a hook changes no other table. Only such a one is run for a copy of the model.
static bool stays_at_home(Script *script, Span hook) {
    const char *own = sql_model(script, script->model, NULL).full;
    const char *sql = load_probe(script, text_copy(script->arena, span_text(hook)), own);
    TableWrite write = write_read(script->worker, script->model,
                                  span_of(source_new(script->arena, "", text_of(sql))));
    return write.kind != WRITE_UNKNOWN && !write.elsewhere;
}

static bool read_sqlmesh(Script *script, const Resolved *resolved, bool bare, Rendering *rendering,
                         Recipe *recipe) {
    const Model *model = script->model;
    bool is_table = model_is_table(model);
    recipe->definition = declared_columns(script, is_table);
    recipe->declared = is_table && *recipe->definition;
    if (is_table && script->engine->partitions) {
        recipe->definition =
            text_format(script->arena, "%s%s", recipe->definition, layout(script, resolved));
    }
    recipe->query = model->language == LANGUAGE_SEED ? seed_query(script) : NULL;
    EACH (const Statement, statement, model->statements) {
        Span text = statement->text;
        if (statement->role == STATEMENT_QUERY) {
            recipe->query = render_tables(script, text, text.start, rendering);
            rendering->read_itself |= strcasestr(recipe->query, "@this_model") != NULL;
        } else if (statement->role != STATEMENT_AUDIT &&
                   (!(bare || script->previewed) || stays_at_home(script, text))) {
            Sentences *hooks =
                statement->role == STATEMENT_BEFORE ? &recipe->before : &recipe->after;
            PUSH(script->arena, *hooks,
                 render_tables(script, text, text.start, &(Rendering){rendering->target, false}));
        } else if (statement->role != STATEMENT_AUDIT) {
            script_comment(script, "Not run, as it may change another table: %s",
                           text_excerpt(script->arena, span_text(text), 60));
        }
    }
    return recipe->query || script_refuse(script, "it has no query", NULL);
}

static bool read_recipe(Script *script, const Resolved *resolved, const char *target, bool bare,
                        Recipe *recipe) {
    Rendering rendering = {target, false};
    *recipe = (Recipe){.kind = recipe_kind(script, script->model), .definition = ""};
    bool read = recipe_is_possible(script, script->model) &&
                (script->project->kind == PROJECT_SQLMESH
                     ? read_sqlmesh(script, resolved, bare, &rendering, recipe)
                     : read_plain(script, resolved, bare, &rendering, recipe));
    if (read && rendering.read_itself && !recipe->declared) {
        script_refuse(script, "its query reads its own table", "declare the table's columns");
    }
    return !script->refused;
}

bool recipe_read(Script *script, const Resolved *resolved, const char *target, Recipe *recipe) {
    return read_recipe(script, resolved, target, false, recipe);
}

bool recipe_read_bare(Script *script, const Resolved *resolved, const char *target,
                      Recipe *recipe) {
    return read_recipe(script, resolved, target, true, recipe);
}

static void add_finishing_statement(Script *script, const Property *property, const char *table) {
    bool is_plain = script->project->kind == PROJECT_PLAIN;
    Span text = is_plain && property->at.source ? property->at : property->value;
    static const char *const stages[] = {" when " WHEN_LOADING, " when " WHEN_CREATING};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        text.end -= text_ends_with(span_text(text), stages[i]) ? strlen(stages[i]) : 0;
    }
    Pieces pieces = pieces_read(script->arena, script->dialect, text);
    bool clears_the_way = is_plain && pieces_among(pieces, 0, "drop");
    if (!is_plain && pieces_include(pieces, "when")) {
        script_comment(script, "take care: not run, as only a run decides: %.*s",
                       TEXT_ARGS(span_text(text)));
    } else if (!clears_the_way) {
        const char *sql = text_copy(script->arena, span_text(text));
        EMIT(script, "{sql};\n", "sql", load_probe(script, sql, table));
    }
}

void recipe_finish(Script *script, const char *table) {
    EACH (const Property, property, script->model->properties) {
        Text key = text_of(property->key);
        if (word_is_among(key, "annotation pre_statement post_statement")) {
            add_finishing_statement(script, property, table);
        } else if (word_is_among(key, "physical_properties virtual_properties grants table_format "
                                      "storage_format on_virtual_update")) {
            script_comment(script, "take care: not applied: %s %.*s", key.data,
                           TEXT_ARGS(span_text(property->value)));
        }
    }
}
