// The SQL of one step.
#include "plan/planner.h"
#include "plan/script.h"
#include "sql/parse.h"

// The word that DROP takes.
static const char *object_kind(Script *script, const Model *model) {
    return model_is_table(model) || model->storage == STORAGE_SOURCE ? "TABLE"
                                                                     : recipe_kind(script, model);
}

static void drop(Script *script, const Model *model, SqlName name) {
    EMIT(script, "DROP {kind} IF EXISTS {table};\n", "kind", object_kind(script, model), "table",
         name.full);
}

static bool has_object(const Model *model) {
    return model && model->storage != STORAGE_INLINE;
}

static bool is_laid_out(const Model *model) {
    EACH (const Property, property, model->properties) {
        if (strstr(property->key, "partition") || strstr(property->key, "cluster")) {
            return true;
        }
    }
    return model_loads_by_time(model);
}

// Drops `old` where the engine cannot put `new` in its place.
static void make_way(Script *script, const Model *old, const Model *new, SqlName name) {
    if (!has_object(old) || script->engine->binds_views) {
        return;
    }
    if (strcmp(object_kind(script, old), object_kind(script, new)) != 0) {
        drop(script, old, name);
    } else if (script->engine->partitions && (is_laid_out(old) || is_laid_out(new))) {
        script_comment(script, "Its partitioning may differ, so for a moment it does not exist.");
        drop(script, old, name);
    }
}

static void check_owner(Script *script, const Model *model) {
    const char *form = script->engine->check_owner;
    if (form) {
        check_none(script, table_form(script, form, sql_model(script, model, NULL), BLANKS(NULL)),
                   "only the role that owns the table can swap it");
    }
}

// Puts the table `side` in the place of `old`, which may be NULL or a view.
static void switch_over(Script *script, const Model *old, const Model *new, SqlName table,
                        SqlName side, bool same) {
    const Engine *engine = script->engine;
    bool was_table = old && model_is_table(old);
    const char *form = was_table && same && engine->swap_rows ? engine->swap_rows
                       : was_table && engine->swap            ? engine->swap
                                                              : engine->install;
    if (form == engine->install) {
        make_way(script, old, new, table);
    }
    script_add_pair(script, form, NULL, table, side);
    if (was_table && form != engine->swap_rows) {
        script_add_pair(script, engine->aftercare, NULL, table, side);
        bool clustered = model_property(new, "clustered_by") || model_property(new, "cluster by");
        script_add_pair(script, clustered ? engine->recluster : NULL, NULL, table, side);
    }
}

static SqlName destination(Script *script) {
    return sql_model(script, script->model, script->previewed ? PREVIEW_SUFFIX : NULL);
}

// Stops unless what has the table's name is what the old project made, or is all in `side`.
// Returns true if that has put the table in place too.
static bool check_occupant(Script *script, const Model *old, SqlName table, SqlName side) {
    const Engine *engine = script->engine;
    if (engine->expect) {
        const char *message = text_format(script->arena, "%s: %s", script->model->name->text,
                                          check_unknown_message(script));
        EMIT(script, "{sql}", "sql",
             table_form(script, engine->expect, table,
                        BLANKS("side_text", sql_string(script, side.full), "kind",
                               has_object(old) ? object_kind(script, old) : "NONE", "message",
                               sql_string(script, message))));
        return false;
    }
    if (has_object(old)) {
        return false; // a DROP of another kind of object fails by itself
    }
    script_add_pair(script, engine->stand_in, recipe_kind(script, script->model), table, side);
    check_same_rows(script, table, side);
    if (engine->atomic_steps) {
        return false;
    }
    check_same_rows(script, side, table);
    drop(script, script->model, side);
    return true;
}

// Creates a view that is new to the project, and stops if that changes one which is there.
static void create_view(Script *script, const PlanStep *step, const Recipe *recipe, SqlName table) {
    const Engine *engine = script->engine;
    if (engine->other_than) {
        const char *query = sql_string(script, load_probe(script, recipe->query, table.full));
        check_none(script, table_form(script, engine->other_than, table, BLANKS("query", query)),
                   check_unknown_message(script));
        load_rows(script, step, recipe, table.full, true);
        return;
    }
    const char *definition = table_form(script, engine->definition, table, BLANKS(NULL));
    const char *before = check_store(script, "view", definition);
    load_rows(script, step, recipe, table.full, true);
    check_none(script,
               text_format(script->arena, "SELECT what FROM %s EXCEPT %s", before, definition),
               check_unknown_message(script));
    check_forget(script, "view");
}

// Builds the model anew. `old` is what has its name now, or NULL.
static void replace(Script *script, const PlanStep *step, const Model *old) {
    const Engine *engine = script->engine;
    const Model *model = step->model;
    SqlName table = destination(script);
    bool is_table = model_is_table(model);
    bool was_table = old && model_is_table(old);
    bool careful = !step->may_lose && !script->previewed;
    // Only where a failure brings the old table back, and nothing must be compared with it.
    bool drops = step->strategy == STRATEGY_DROP && was_table && engine->one_transaction &&
                 !step->check.due && columns_are_known(step->before);
    bool aside = engine->binds_views || (is_table && !drops);
    SqlName side = aside ? sql_model(script, model, SIDE_SUFFIX) : table;
    Recipe recipe;
    if (!recipe_read(script, step->resolved, side.full, &recipe)) {
        return;
    }
    if (!has_object(step->old) && table.schema && model->table.schema) {
        script_create_schema(script, table.schema);
    }
    bool copied = aside && was_table && step->same_table && engine->empty_like;
    if (!aside && was_table && careful) {
        check_columns(script, step, table, NULL);
        check_rows(script, step, NULL, NULL, NULL);
    }
    if (drops) {
        drop(script, old, table);
    } else if (!aside) {
        make_way(script, old, model, table);
    } else if (was_table && is_table) {
        check_owner(script, model);
        script_add_pair(script, copied ? engine->empty_like : engine->inherit,
                        recipe_kind(script, old), table, side);
    }
    if (!aside && careful && !has_object(old)) {
        create_view(script, step, &recipe, table);
    } else {
        load_rows(script, step, &recipe, side.full, !copied);
    }
    audits_write(script, side.full, NULL);
    if (aside && was_table && careful) {
        check_columns(script, step, table, &side);
        check_rows(script, step, NULL, side.full, NULL);
    }
    if (aside && !(careful && check_occupant(script, old, table, side))) {
        switch_over(script, old, model, table, side, copied);
    }
    if (!script->previewed) {
        EACH (const char *const, sql, recipe.last) {
            EMIT(script, "{sql};\n", "sql", *sql);
        }
        recipe_finish(script, table.full);
    }
}

// The model's query, to learn its columns from, unless that needs a hook to have run.
static const char *probe_of(Script *script, const Recipe *recipe, SqlName table) {
    return recipe->query && !recipe->before.count && !recipe->declared
               ? load_probe(script, recipe->query, table.full)
               : NULL;
}

static void truncate_and_load(Script *script, const PlanStep *step) {
    SqlName table = destination(script);
    Recipe recipe;
    if (recipe_read(script, step->resolved, table.full, &recipe)) {
        check_column_values(script, step, table, probe_of(script, &recipe, table), NULL);
        script_add_table(script, script->engine->check_reach, table);
        const char *held = check_hold(script, step, table, NULL);
        script_begin(script);
        EMIT(script, "TRUNCATE TABLE {table};\n", "table", table.full);
        load_rows(script, step, &recipe, table.full, false);
        check_rows(script, step, held, table.full, NULL);
        audits_write(script, table.full, NULL);
    }
}

static void merge(Script *script, const PlanStep *step) {
    SqlName side = sql_model(script, step->model, SIDE_SUFFIX);
    Recipe recipe;
    if (recipe_read(script, step->resolved, side.full, &recipe)) {
        load_rows(script, step, &recipe, side.full, true);
        audits_write(script, side.full, NULL);
        SqlName table = destination(script);
        script_add_table(script, script->engine->check_reach, table);
        const char *held = check_hold(script, step, table, NULL);
        load_merge(script, step, table.full, side.full);
        check_rows(script, step, held, table.full, NULL);
        if (!script->engine->atomic_steps) {
            script_commit(script);
        }
        drop(script, step->model, side);
    }
}

// `query` gives the types of added columns that have none.
static void alter_write(Script *script, const PlanStep *step, const char *table,
                        const char *query) {
    const Engine *engine = script->engine;
    EACH (const Alteration, alteration, step->alterations) {
        const char *form =
            alteration->kind == ALTER_DROP ? "ALTER TABLE {table} DROP COLUMN IF EXISTS {column};\n"
            : alteration->kind != ALTER_ADD ? engine->retype
            : alteration->type ? "ALTER TABLE {table} ADD COLUMN IF NOT EXISTS {column} {type};\n"
            : query            ? engine->add_untyped
                               : NULL;
        if (alteration->kind == ALTER_WIDEN && !step->may_lose) { // the table's may be wider yet
            check_cast(script, table, sql_identifier(script, alteration->name, alteration->key),
                       alteration->type->text, NULL);
        }
        if (!form) {
            script_refuse(script,
                          text_format(script->arena, "the type of its new column %s is not known",
                                      alteration->name->text),
                          "CAST the column, or declare the model's columns");
        }
        EMIT(script, form, "table", table, "table_text", sql_string(script, table), "column",
             sql_identifier(script, alteration->name, alteration->key), "type",
             alteration->type ? alteration->type->text : NULL, "query", query);
    }
}

void step_write_in_place(Script *script, const PlanStep *step, SqlName from, SqlName table) {
    const Engine *engine = script->engine;
    const Model *model = step->model;
    bool needs_query = step->intervals.batches;
    bool blocked = false; // by any view that reads the column
    EACH (const Alteration, alteration, step->alterations) {
        needs_query |= alteration->kind == ALTER_ADD && !alteration->type;
        blocked |= engine->binds_views && alteration->kind != ALTER_ADD;
    }
    bool aside = blocked || (script->previewed && engine->binds_views);
    SqlName work = aside ? sql_beside(script, table, SIDE_SUFFIX) : table;
    Recipe recipe = {0};
    if (step->resolved->status != STATUS_RESOLVED && step->change && step->change->rebuild) {
        recipe_is_possible(script, model);
    }
    if (needs_query && !recipe_read(script, step->resolved, work.full, &recipe)) {
        return;
    }
    if (step->intervals.batches && step->alterations.count && step->resolved->open) {
        script_refuse(script, "its columns move, and cannot all be named",
                      "declare its columns, or those of its sources");
    }
    if (aside || script->previewed) {
        script_add_pair(script, engine->clone, recipe_kind(script, step->old), from, work);
    }
    alter_write(script, step, work.full,
                recipe.query ? load_probe(script, recipe.query, work.full) : NULL);
    if (step->intervals.batches) {
        const char *range = model_loads_by_time(model)
                                ? load_time_condition(script, step->resolved, step->intervals.range)
                                : NULL;
        if (!script->previewed && !model_property(model, "unique_key")) {
            check_column_values(script, step, work, probe_of(script, &recipe, work), range);
            script_add_table(script, engine->check_reach, table);
        }
        const char *held = check_hold(script, step, work, range);
        script_begin(script);
        load_rows(script, step, &recipe, work.full, false);
        check_rows(script, step, held, work.full, range);
        audits_write(script, work.full, range);
    }
    if (aside) {
        switch_over(script, NULL, model, table, work, false);
    }
}

static void dry_run(Script *script, const PlanStep *step) {
    const Model *model = step->model;
    const char *table = sql_model(script, model, NULL).full;
    if (!recipe_is_possible(script, model)) {
        return;
    }
    EACH (const Statement, statement, model->statements) {
        Diagnostics errors = {0};
        Span text = statement->text;
        const Node *tree = sql_parse(script->worker, script->arena, script->dialect, text, &errors);
        if (!tree || statement->role != STATEMENT_QUERY) {
            continue;
        }
        Recipe recipe = {.query = render_tables(script, text, text.start, &(Rendering){0})};
        if (tree->kind == NODE_CREATE &&
            (!recipe_read(script, step->resolved, NULL, &recipe) || !recipe.query)) {
            return;
        }
        const char *sql = load_probe(script, recipe.query, table);
        EMIT(script,
             tree->kind == NODE_CREATE || tree->kind == NODE_QUERY
                 ? "SELECT * FROM (\n{statement}\n) AS dry_run WHERE FALSE LIMIT 0;\n"
                 : script->engine->explain,
             "statement", sql);
    }
}

void step_write(Script *script, const PlanStep *step, const char *kept) {
    const Model *old = script->previewed ? NULL : step->old;
    SqlName table = sql_model(script, step->model, NULL);
    if (step->kind == STEP_DROP) {
        if (model_is_table(step->old)) {
            check_columns(script, step, table, NULL);
            check_rows(script, step, NULL, NULL, NULL);
        }
        drop(script, step->old, table);
        return;
    }
    if (step->strategy == STRATEGY_IN_PLACE && step->kind == STEP_BACKFILL && step->unbounded) {
        script_refuse(script, "it has no start, so only its last run would be loaded again",
                      "give it a start, or pass --start or --forward-only");
    }
    functions_write_called(script);
    if (step->kind == STEP_DRY_RUN) {
        dry_run(script, step);
        return;
    }
    if (kept && old && (model_is_table(old) || old->storage == STORAGE_SOURCE)) {
        script_add_pair(script, script->engine->keep, recipe_kind(script, old), table,
                        sql_model(script, old, kept));
    }
    if (step->kind == STEP_ALTER || step->strategy == STRATEGY_IN_PLACE) {
        step_write_in_place(script, step, table, destination(script));
    } else if (old && step->strategy == STRATEGY_TRUNCATE) {
        truncate_and_load(script, step);
    } else if (old && step->strategy == STRATEGY_MERGE) {
        merge(script, step);
    } else {
        replace(script, step, old);
    }
}

void step_write_rollback(Script *script, const PlanStep *step, const Resolved *old,
                         const char *kept) {
    const Model *model = old->model;
    functions_write_called(script);
    if (model_is_table(model) || model->storage == STORAGE_SOURCE) {
        SqlName table = sql_model(script, model, NULL);
        switch_over(script, step->model, model, table, sql_model(script, model, kept),
                    step->same_table);
        recipe_finish(script, table.full);
    } else {
        replace(script,
                &(PlanStep){.resolved = old, .model = model, .old = step->model, .may_lose = true},
                step->model);
    }
}
