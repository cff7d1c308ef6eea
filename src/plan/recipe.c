// Reads how a model is made, from a SQLMesh model's parts or from plain SQL's statements.
#include "plan/grants.h"
#include "plan/script.h"
#include "project/plain/creation.h"

// SQLMesh's creatable_type among those properties, in upper case, or NULL.
static const char *creatable_type(Script *script, const Model *model, const char *keys) {
    EACH (const Property, property, model->properties) {
        Pieces pieces = word_is_among(text_of(property->key), keys)
                            ? pieces_read(script->arena, script->dialect, property->value)
                            : (Pieces){0};
        if (pieces.count == 3 && pieces_among(pieces, 0, "creatable_type")) {
            char *type = text_copy(script->arena,
                                   piece_value(script->arena, script->dialect, &pieces.items[2]));
            for (char *at = type; *at; at++) {
                *at = ascii_upper(*at);
            }
            return word_is_plain(text_of(type)) ? type : NULL;
        }
    }
    return NULL;
}

const char *recipe_kind(Script *script, const Model *model) {
    bool materialized = model_is_materialized_view(model);
    if (materialized || model->storage == STORAGE_VIEW) {
        return materialized && script->engine->materializes ? "MATERIALIZED VIEW" : "VIEW";
    }
    const char *type = creatable_type(script, model, "physical_properties");
    if (type) {
        return text_format(script->arena, "%s TABLE", type);
    }
    return model_setting_is(model, "table kind", "transient")  ? "TRANSIENT TABLE"
           : model_setting_is(model, "table kind", "unlogged") ? "UNLOGGED TABLE"
                                                               : "TABLE";
}

// ---- Plain SQL

// Without a `rendering` it leaves the query alone, and refuses nothing.
static bool read_creation(Script *script, Span text, Rendering *rendering, Recipe *recipe) {
    Creation creation = creation_read(script->worker, script->dialect, text);
    if (!creation.ordinary) {
        return rendering && script_refuse(script, "it is not an ordinary table or view", NULL);
    }
    if (creation.secure) {
        recipe->kind = text_format(script->arena, "SECURE %s", recipe->kind);
    }
    Text definition = span_text(creation.definition);
    const char *grants = strcasestr(text_copy(script->arena, definition), " copy grants");
    definition.length -= grants && !grants[strlen(" copy grants")] ? strlen(grants) : 0;
    recipe->definition = text_copy(script->arena, definition);
    recipe->declared = !creation.has_query;
    if (!recipe->declared && rendering) {
        recipe->query = render_tables(script, text, creation.query_start, rendering);
    }
    return true;
}

// PostgreSQL cannot build an index CONCURRENTLY in a transaction, and need not on a side table.
static const char *render_statement(Script *script, Span text, const char *target) {
    const char *sql = render_tables(script, text, text.start, &(Rendering){.target = target});
    return sql_starts_with(script, text, "create") ? sql_without(script, sql, "concurrently", false)
                                                   : sql;
}

// Elsewhere than on PostgreSQL, a table cannot be renamed with these, or they keep its name.
static bool comes_last(const Script *script, const TableWrite *write) {
    return !script->engine->prepare && (write->kind == WRITE_INDEX || write->kind == WRITE_ATTACH);
}

static bool read_plain(Script *script, const Resolved *resolved, bool bare, Rendering *rendering,
                       Recipe *recipe) {
    const Model *model = script->model;
    EACH (const Resolved *const, parent, resolved->parents) {
        if ((*parent)->model && model_has_states(script, (*parent)->model)) {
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
        recipe->definition = sql_without(script, recipe->definition, "constraint", true);
    }
    bool has_rows = recipe->query;
    bool refills = script->refills;
    for (const TableWrite *write = writes.items + 1; write < writes.items + writes.count; write++) {
        has_rows |= write->kind == WRITE_FILL || write->kind == WRITE_COPY;
        bool is_part = write->kind == WRITE_INDEX || write->kind == WRITE_ATTACH;
        if (write->kind == WRITE_ATTACH && comes_last(script, write) && !bare &&
            write + 1 < writes.items + writes.count && write[1].kind <= WRITE_CHANGE) {
            return script_refuse(script, "it is written after it gets a trigger or a policy", NULL);
        }
        bool is_there = bare || refills || (script->previewed && write->kind == WRITE_INDEX);
        if ((write->kind != WRITE_EMPTY || has_rows) && !comes_last(script, write) &&
            !(is_part && is_there) && !(refills && write->kind == WRITE_ALTER)) {
            PUSH(script->arena, recipe->after,
                 render_statement(script, write->text, rendering->target));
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
             typed ? text_format(script->arena, "%s %s", name,
                                 sql_type(script, column->type->text, false))
                   : name);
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
    TypeFamily family = type_family(script->dialect, column ? type_spelling(column->type) : NULL);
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

// SQLMesh too passes its physical_properties on only to engines that have such options.
static const char *options_of(Script *script) {
    Sentences list = {0};
    EACH (const Property, property, script->model->properties) {
        if (strcmp(property->key, "physical_properties") == 0 &&
            !sql_starts_with(script, property->value, "creatable_type")) {
            PUSH(script->arena, list, text_copy(script->arena, span_text(property->value)));
        }
    }
    const Engine *engine = script->engine;
    return list.count && engine->properties
               ? form_fill(script->arena, engine->properties,
                           BLANKS("list", sql_join(script, list, engine->separator)))
               : "";
}

static void read_header(Script *script, const Resolved *resolved, Recipe *recipe) {
    const Model *model = script->model;
    bool is_table = model_is_table(model);
    const char *columns = declared_columns(script, is_table);
    const char *type =
        is_table ? NULL : creatable_type(script, model, "physical_properties virtual_properties");
    recipe->kind = type ? text_format(script->arena, "%s %s", type, recipe->kind) : recipe->kind;
    recipe->declared = is_table && *columns;
    recipe->definition = text_format(
        script->arena, "%s%s%s", columns,
        resolved && is_table && script->engine->partitions ? layout(script, resolved) : "",
        options_of(script));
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
    if (script->engine->properties &&
        (model_property(model, "table_format") || model_property(model, "storage_format"))) {
        return script_refuse(script, "only SQLMesh can create a table of its format", NULL);
    }
    read_header(script, resolved, recipe);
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
            PUSH(
                script->arena, *hooks,
                render_tables(script, text, text.start, &(Rendering){.target = rendering->target}));
        } else if (statement->role != STATEMENT_AUDIT) {
            script_comment(script, "Not run, as it may change another table: %s",
                           text_excerpt(script->arena, span_text(text), 60));
        }
    }
    return recipe->query || script_refuse(script, "it has no query", NULL);
}

static bool read_recipe(Script *script, const Resolved *resolved, const char *target, bool bare,
                        Recipe *recipe) {
    Rendering rendering = {.target = target};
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

static void declare_addition(Script *script, Span text, const char *target,
                             Declaration *declaration) {
    const char *own = sql_model(script, script->model, NULL).full;
    const char *sql = load_probe(script, text_copy(script->arena, span_text(text)), own);
    Span real = span_of(source_new(script->arena, "", text_of(sql)));
    TableWrite write = write_read(script->worker, script->model, real);
    if (write.kind >= WRITE_ALTER && write.kind <= WRITE_ATTACH && !write.elsewhere) {
        sql = render_statement(script, real, strcmp(target, own) != 0 ? target : NULL);
        write.text = span_of(source_new(script->arena, "", text_of(sql)));
        PUSH(script->arena, declaration->additions, write);
    }
}

static bool is_hook(const Property *property) {
    return word_is_among(text_of(property->key), "pre_statement post_statement");
}

Declaration recipe_declaration(Script *script, const char *target) {
    const Model *model = script->model;
    Recipe recipe = {.kind = recipe_kind(script, model), .definition = ""};
    Declaration declaration = {0};
    bool created = true;
    if (script->project->kind == PROJECT_PLAIN) {
        TableWrites writes = writes_of(script->worker, script->arena, model);
        created = writes.count && writes.items->kind == WRITE_CREATE &&
                  (!model->relation || read_creation(script, writes.items->text, NULL, &recipe));
        EACH (const TableWrite, write, writes) {
            if (write->kind >= WRITE_ALTER && write->kind <= WRITE_ATTACH) {
                declare_addition(script, write->text, target, &declaration);
            }
        }
    } else {
        read_header(script, NULL, &recipe);
        EACH (const Statement, statement, model->statements) {
            if (statement->role == STATEMENT_AFTER &&
                sql_starts_with(script, statement->text, "create alter")) {
                declare_addition(script, statement->text, target, &declaration);
            }
        }
        EACH (const Property, property, model->properties) {
            bool conditional = false;
            if (is_hook(property) && sql_starts_with(script, property->value, "create")) {
                declare_addition(script, hook_text(property, &conditional), target, &declaration);
            }
        }
    }
    if (created) {
        declaration.declared = recipe.declared;
        declaration.defines = *recipe.definition;
        declaration.creation = text_format(script->arena, "CREATE %s %s%s%s", recipe.kind, target,
                                           recipe.definition, recipe.declared ? "" : " AS");
    }
    return declaration;
}

static void write_hook(Script *script, const Property *property, const char *table) {
    bool conditional = false;
    Span text = hook_text(property, &conditional);
    Pieces pieces = pieces_read(script->arena, script->dialect, text);
    uint32_t name = pieces_among(pieces, 2, "if") ? 5 : 2;
    if (pieces_among(pieces, 0, "grant revoke")) {
        return;
    }
    if (conditional) {
        script_refuse(script, "it has an @IF that only a run decides", NULL);
    } else if (pieces_among(pieces, 1, "schema") && name < pieces.count) {
        script_create_schema(
            script, text_copy(script->arena, pieces_normal_form(script->arena, script->dialect,
                                                                pieces_from(pieces, name))));
    } else {
        const char *sql = text_copy(script->arena, span_text(text));
        sql = sql_without(script, load_probe(script, sql, table), "concurrently", false);
        if (pieces_among(pieces, 0, "create")) {
            script_add_once(script, sql);
        } else {
            EMIT(script, "{sql};\n", "sql", sql);
        }
    }
}

void recipe_finish(Script *script, const char *table, bool is_new) {
    const Model *model = script->model;
    bool is_plain = script->project->kind == PROJECT_PLAIN;
    TableWrites writes =
        is_plain ? writes_of(script->worker, script->arena, model) : (TableWrites){0};
    EACH (const TableWrite, write, writes) {
        if (comes_last(script, write)) {
            EMIT(script, "{sql};\n", "sql", render_statement(script, write->text, NULL));
        }
    }
    EACH (const Property, property, model->properties) {
        if (is_hook(property)) {
            write_hook(script, property, table);
        } else if (strcmp(property->key, "annotation") == 0 &&
                   (sql_starts_with(script, property->at, "comment analyze refresh") ||
                    (sql_starts_with(script, property->at, "alter") &&
                     (is_new || !cursor_has_word(sql_cursor(script, property->at), "owner"))))) {
            const char *sql = text_copy(script->arena, span_text(property->at));
            EMIT(script, "{sql};\n", "sql",
                 sql_without(script, load_probe(script, sql, table), "concurrently", false));
        }
    }
}
