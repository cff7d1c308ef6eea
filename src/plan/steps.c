// The SQL of one step.
#include "plan/planner.h"
#include "plan/script.h"
#include "sql/scan.h"

static void merge(Script *script, const PlanStep *step) {
    SqlName side = sql_model(script, step->model, SIDE_SUFFIX);
    bool is_hidden = script->engine->atomic_steps; // until it is dropped again
    side.full = is_hidden ? side.full : check_name(script, "new");
    script->refills = true;
    Recipe recipe;
    if (recipe_read(script, step->resolved, side.full, &recipe)) {
        recipe.kind = is_hidden ? recipe.kind : TEMPORARY_TABLE;
        load_rows(script, step, &recipe, side.full, true);
        audits_write(script, side.full, NULL);
        SqlName table = step_destination(script);
        script_add_table(script, script->engine->check_reach, table);
        const char *held = check_hold(script, step, table, NULL);
        load_merge(script, step, table.full, side.full);
        check_rows(script, step, held, table.full, NULL);
        if (!script->engine->atomic_steps) {
            script_commit(script);
        }
        replace_drop(script, step->model, side);
    }
}

static const char *clause_of(Script *script, const Alteration *alteration) {
    const char *form = alteration->kind == ALTER_DROP  ? "DROP COLUMN IF EXISTS {column}"
                       : alteration->kind == ALTER_ADD ? "ADD COLUMN IF NOT EXISTS {column} {type}"
                                                       : script->engine->retype;
    return form_fill(
        script->arena, form,
        BLANKS("column", sql_identifier(script, alteration->name, alteration->key), "type",
               alteration->type ? sql_type(script, alteration->type->text, false) : NULL));
}

// The column gets the type that it has in the query. DuckDB must make the table anew for that.
static void add_untyped(Script *script, const PlanStep *step, const Alteration *alteration,
                        SqlName table, const char *query) {
    if (!query || !script->engine->add_untyped) {
        script_refuse(script,
                      text_format(script->arena, "the type of its new column %s is not known",
                                  alteration->name->text),
                      "CAST the column, or declare the model's columns");
        return;
    }
    bool held = parts_hold(script, step, NULL, table);
    script_add_form(script, script->engine->add_untyped, table,
                    BLANKS("column", sql_identifier(script, alteration->name, alteration->key),
                           "query", query));
    if (held && !script->adopts) {
        recipe_finish(script, table.full, false);
    }
    if (held) {
        parts_check(script, step, table, "CAST the new column, to add it in place");
    }
}

// `query`, unless it is NULL, gives the types of added columns that have none.
static void alter_write(Script *script, const PlanStep *step, SqlName table, const char *query) {
    const Engine *engine = script->engine;
    Sentences blocked = {0}; // by any view that reads the column
    EACH (const Alteration, alteration, step->alterations) {
        if (alteration->kind == ALTER_WIDEN && !step->may_lose) { // the table's may be wider yet
            check_cast(script, table.full,
                       sql_identifier(script, alteration->name, alteration->key),
                       alteration->type->text, NULL);
        }
        if (alteration->kind == ALTER_ADD && !alteration->type) {
            add_untyped(script, step, alteration, table, query);
        } else if (alteration->kind != ALTER_ADD && engine->alter && !script->previewed) {
            PUSH(script->arena, blocked, clause_of(script, alteration));
        } else {
            EMIT(script, "ALTER TABLE {table} {clause};\n", "table", table.full, "clause",
                 clause_of(script, alteration));
        }
    }
    script_add_form(script, blocked.count ? engine->alter : NULL, table,
                    BLANKS("side_text",
                           sql_string(script, sql_beside(script, table, SIDE_SUFFIX).full),
                           "changes", sql_string(script, sql_join(script, blocked, ", ")),
                           "may_lose", step->may_lose ? "true" : "false"));
}

static bool is_among(Script *script, const TableWrite *write, TableWrites others) {
    EACH (const TableWrite, other, others) {
        if (hash_equal(sql_scan_hash(script->dialect, write->text),
                       sql_scan_hash(script->dialect, other->text))) {
            return true;
        }
    }
    return false;
}

// A table that plain SQL keeps still gets its new indexes, policies and ALTER statements.
static void write_new_parts(Script *script, const PlanStep *step) {
    TableWrites before = writes_of(script->worker, script->arena, step->old);
    TableWrites after = writes_of(script->worker, script->arena, step->model);
    bool added = false; // by an ALTER that is gone
    for (int side = 0; side < 2; side++) {
        EACH (const TableWrite, write, side ? after : before) {
            if (write->kind < WRITE_ALTER || write->kind > WRITE_ATTACH || write->elsewhere ||
                is_among(script, write, side ? before : after)) {
                continue;
            }
            const char *sql = text_copy(script->arena, span_text(write->text));
            const char *excerpt = text_excerpt(script->arena, text_of(sql), 60);
            bool loses = write->kind == WRITE_ALTER && text_has_word(text_of(sql), "drop type");
            bool adds = write->kind == WRITE_ALTER && text_has_word(text_of(sql), "add");
            added |= adds && !side;
            if (side && adds && added) {
                script_refuse(
                    script,
                    text_format(script->arena,
                                "its table is kept, and this may be an edit of what has run: %s",
                                excerpt),
                    "leave the old statement, and add one that changes its work");
            } else if (!side && write->kind == WRITE_ATTACH) {
                script_refuse(
                    script,
                    text_format(script->arena, "its table is kept, and no step undoes %s", excerpt),
                    "roll that out by hand, and leave it out of the comparison");
            } else if (side && loses && !step->may_lose) {
                script_refuse(script, text_format(script->arena, "it may lose data: %s", excerpt),
                              "pass --forward-only and --allow-destructive to accept that");
            } else if (side) {
                script_add_once(script, sql_without(script, sql, "concurrently", false));
            }
        }
    }
}

static void write_range(Script *script, const PlanStep *step, const Recipe *recipe, SqlName table) {
    const Model *model = step->model;
    const char *range = model_loads_by_time(model)
                            ? load_time_condition(script, step->resolved, step->intervals.range)
                            : NULL;
    if (!script->previewed && !model_property(model, "unique_key")) {
        step_refuse_ddl(script, recipe);
        check_column_values(script, step, table, step_probe(script, recipe, table), range);
        script_add_table(script, script->engine->check_reach, table);
    }
    const char *held = check_hold(script, step, table, range);
    script_begin(script);
    load_rows(script, step, recipe, table.full, false);
    check_rows(script, step, held, table.full, range);
    audits_write(script, table.full, range);
}

void step_write_in_place(Script *script, const PlanStep *step, SqlName from, SqlName table) {
    const Engine *engine = script->engine;
    bool needs_query = step->intervals.batches;
    EACH (const Alteration, alteration, step->alterations) {
        needs_query |= alteration->kind == ALTER_ADD && !alteration->type;
    }
    bool is_plain = script->project->kind == PROJECT_PLAIN;
    bool aside = script->previewed && engine->binds_views;
    SqlName work = aside ? sql_beside(script, table, SIDE_SUFFIX) : table;
    Recipe recipe = {0};
    if (step->resolved->status != STATUS_RESOLVED && step->change && step->change->rebuild &&
        !is_plain) {
        recipe_is_possible(script, step->model);
    }
    if (needs_query && !recipe_read(script, step->resolved, work.full, &recipe)) {
        return;
    }
    if (step->intervals.batches && step->alterations.count && step->resolved->open) {
        script_refuse(script, "its columns move, and cannot all be named",
                      "declare its columns, or those of its sources");
    }
    if (script->previewed) {
        script_add_pair(script, engine->clone, recipe_kind(script, step->old), from, work);
    }
    alter_write(script, step, work,
                recipe.query ? load_probe(script, recipe.query, work.full) : NULL);
    if (is_plain && !script->previewed) {
        write_new_parts(script, step);
    }
    if (step->intervals.batches) {
        write_range(script, step, &recipe, work);
    }
    script_add_form(
        script, aside ? engine->install : NULL, table,
        BLANKS("side_text", sql_string(script, work.full), "is_new", "true", "may_lose", "true"));
}

static void dry_run(Script *script, const PlanStep *step) {
    const Model *model = step->model;
    const char *table = sql_model(script, model, NULL).full;
    if (!recipe_is_possible(script, model)) {
        return;
    }
    EACH (const Statement, statement, model->statements) {
        Span text = statement->text;
        Rendering rendering = {0};
        Recipe recipe = {.query = statement->role == STATEMENT_QUERY
                                      ? render_tables(script, text, text.start, &rendering)
                                      : NULL};
        const Node *tree = rendering.tree;
        if (!tree) {
            continue;
        }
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

bool step_changes_data(const PlanStep *step) {
    return step->kind < STEP_DRY_RUN &&
           (step->kind != STEP_ALTER || step->alterations.count || step->intervals.batches);
}

void step_write(Script *script, const PlanStep *step, const char *kept) {
    const Model *old = script->previewed ? NULL : step->old;
    SqlName table = sql_model(script, step->model, NULL);
    if (step->kind == STEP_DROP) {
        script_add_table(script, script->engine->check_place, table);
        if (model_is_table(step->old)) {
            check_columns(script, step, table, NULL);
            check_rows(script, step, NULL, NULL, NULL);
        }
        replace_drop(script, step->old, table);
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
    if (kept && old && model_has_rows(old) && step_changes_data(step)) {
        script_add_pair(script, script->engine->keep, recipe_kind(script, old), table,
                        sql_model(script, old, kept));
    }
    if (step->kind == STEP_ALTER || step->strategy == STRATEGY_IN_PLACE) {
        step_write_in_place(script, step, table, step_destination(script));
    } else if (old && step->strategy == STRATEGY_TRUNCATE) {
        step_truncate(script, step);
    } else if (old && step->strategy == STRATEGY_MERGE) {
        merge(script, step);
    } else {
        replace_write(script, step);
    }
}

void step_write_rollback(Script *script, const PlanStep *step, const Resolved *old,
                         const char *kept) {
    const Model *model = old->model;
    PlanStep undoing = {STEP_REBUILD,
                        old,
                        model,
                        step->model,
                        step->resolved,
                        .same_table = step->same_table,
                        .may_lose = step->may_lose};
    functions_write_called(script);
    // Rows may have come since the rollout that nothing could load again.
    if (model_is_table(step->model) &&
        (step->kind == STEP_ALTER ||
         provenance_of(script->worker, script->other, step->resolved) >
             (script->other->kind == PROJECT_PLAIN ? ROWS_MADE : ROWS_REPLAYABLE))) {
        const char *suffix = text_format(script->arena, "__undone%s", strrchr(kept, '_'));
        script_add_pair(script, script->engine->keep, recipe_kind(script, step->model),
                        sql_model(script, model, NULL), sql_model(script, model, suffix));
    }
    if (model_has_rows(model)) {
        replace_restore(script, &undoing, sql_model(script, model, kept));
    } else {
        replace_write(script, &undoing);
    }
}
