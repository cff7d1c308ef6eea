// Puts a new table or view in the place of the old one. How depends on what an engine can undo:
// PostgreSQL and DuckDB try, and fail within a transaction; the others must look before they start.
#include "plan/planner.h"
#include "plan/script.h"

// One replacement, for the current model.
typedef struct {
    Script *script;
    const PlanStep *step;
    const Model *old; // what has its name now, or NULL
    SqlName table, side;
    bool is_table, was_table;
    bool careful; // it must lose no row and no column
} Replacement;

// The word that DROP takes.
static const char *object_kind(Script *script, const Model *model) {
    return model_has_rows(model) ? "TABLE" : recipe_kind(script, model);
}

void replace_drop(Script *script, const Model *model, SqlName name) {
    EMIT(script, "DROP {kind} IF EXISTS {table};\n", "kind", object_kind(script, model), "table",
         name.full);
}

static bool is_laid_out(const Model *model) {
    EACH (const Property, property, model->properties) {
        if (strstr(property->key, "partition") || strstr(property->key, "cluster")) {
            return true;
        }
    }
    return model_loads_by_time(model);
}

static bool changes_kind(const Replacement *r) {
    return r->old &&
           strcmp(object_kind(r->script, r->old), object_kind(r->script, r->step->model)) != 0;
}

// Drops the old object where the engine cannot put the new one in its place.
static void make_way(const Replacement *r) {
    if (changes_kind(r)) {
        replace_drop(r->script, r->old, r->table);
    } else if (r->old && r->script->engine->partitions &&
               (is_laid_out(r->old) || is_laid_out(r->step->model))) {
        script_comment(r->script,
                       "Its partitioning may differ, so for a moment it does not exist.");
        replace_drop(r->script, r->old, r->table);
    }
}

static void check_losses(const Replacement *r, const SqlName *shape, const char *loaded) {
    if (r->was_table && r->careful) {
        check_columns(r->script, r->step, r->table, r->script->undoes ? NULL : shape);
        check_rows(r->script, r->step, NULL, loaded, NULL);
    }
}

static void finish(const Replacement *r, bool keeps_grants) {
    Script *script = r->script;
    if (script->previewed) {
        return;
    }
    recipe_finish(script, r->table.full, !r->old);
    EACH (const char *const, sql, r->step->grants) {
        EMIT(script, keeps_grants && r->old ? NULL : "{sql};\n", "sql", *sql);
    }
}

static void load(const Replacement *r, const Recipe *recipe, SqlName into) {
    load_rows(r->script, r->step, recipe, into.full, true);
    audits_write(r->script, into.full, NULL);
}

static void switch_over(const Replacement *r) {
    script_add_form(r->script, r->script->engine->install, r->table,
                    BLANKS("side_text", sql_string(r->script, r->side.full), "is_new",
                           r->old ? "false" : "true", "may_lose",
                           r->step->may_lose ? "true" : "false"));
}

// ---- PostgreSQL

static void replace_by_switch(const Replacement *r) {
    Script *script = r->script;
    const Engine *engine = script->engine;
    Recipe recipe;
    if (!recipe_read(script, r->step->resolved, r->side.full, &recipe)) {
        return;
    }
    parts_note(script, r->old, NULL, r->table, r->side);
    load(r, &recipe, r->side);
    check_losses(r, &r->side, r->side.full);
    if (r->careful) {
        const char *message = text_format(script->arena, "%s: %s", script->model->name->text,
                                          check_unknown_message(script));
        script_add_form(script, engine->expect, r->table,
                        BLANKS("side_text", sql_string(script, r->side.full), "kind",
                               r->old ? object_kind(script, r->old) : "NONE", "message",
                               sql_string(script, message)));
    }
    // SQLMesh's `grants` are all the grants that a model has.
    if (script->previewed || (!r->old && model_property(r->step->model, "grants"))) {
        script_add_table(script, engine->close, r->side);
    }
    switch_over(r);
    finish(r, true);
}

// ---- DuckDB

static void create_new_view(const Replacement *r, const Recipe *recipe) {
    Script *script = r->script;
    const char *definition = table_form(script, script->engine->definition, r->table, BLANKS(NULL));
    check_store(script, "view", definition);
    load(r, recipe, r->table);
    check_unchanged(script, "view", definition, check_unknown_message(script));
}

static void replace_in_transaction(const Replacement *r) {
    Script *script = r->script;
    const PlanStep *step = r->step;
    // Only where nothing must be compared with the new table.
    bool drops = step->strategy == STRATEGY_DROP && r->was_table && !step->check.due &&
                 columns_are_known(step->before);
    bool aside = r->is_table && !drops;
    Recipe recipe;
    if (!recipe_read(script, step->resolved, aside ? r->side.full : r->table.full, &recipe)) {
        return;
    }
    bool held = parts_hold(script, step, r->old, r->table);
    if (aside) {
        load(r, &recipe, r->side);
        check_losses(r, &r->side, r->side.full);
        make_way(r);
        // Without it, the DROP could find another table further along the search path.
        script_add_pair(script, script->engine->stand_in, NULL, r->table, r->side);
        if (!r->old && r->careful) {
            check_same_rows(script, r->table, r->side);
        }
        script_add_pair(script, script->engine->install, NULL, r->table, r->side);
    } else if (!r->old && r->careful) {
        create_new_view(r, &recipe);
    } else {
        check_losses(r, NULL, NULL);
        if (drops || changes_kind(r)) {
            replace_drop(script, r->old, r->table);
        }
        load(r, &recipe, r->table);
    }
    finish(r, true);
    if (held) {
        parts_check(script, step, r->table, "keep that with --strategy truncate");
    }
}

// ---- Snowflake and BigQuery

// The table stays, and so does all that hangs on it. Nobody else can read the side table.
static void refill(Replacement *r) {
    Script *script = r->script;
    Recipe recipe;
    r->side.full = check_name(script, "new");
    script->refills = true;
    if (!recipe_read(script, r->step->resolved, r->side.full, &recipe)) {
        return;
    }
    // A policy on the side table would mask the values that are copied from it.
    if (text_has_word(text_of(recipe.definition), "policy tag options")) {
        step_truncate(script, r->step);
        return;
    }
    recipe.kind = TEMPORARY_TABLE;
    load(r, &recipe, r->side);
    check_losses(r, NULL, r->side.full);
    script_add_pair(script, script->engine->swap_rows, NULL, r->table, r->side);
}

static void look_before_replacing(const Replacement *r, const SqlName *copy) {
    Script *script = r->script;
    const Model *real = script->previewed ? r->step->old : r->old;
    if (!real || real->storage == STORAGE_INLINE) {
        return;
    }
    SqlName table = sql_model(script, r->step->model, NULL);
    parts_look_for(script, r->step, real, table, copy);
    if (script->previewed ? !(r->is_table && model_is_table(real)) : changes_kind(r)) {
        parts_check_readers(script, table, r->step->model, r->careful);
    }
}

static void create_new_table(const Replacement *r) {
    Script *script = r->script;
    script_add_pair(script, script->engine->stand_in, recipe_kind(script, r->step->model), r->table,
                    r->side);
    check_same_rows(script, r->table, r->side);
    check_same_rows(script, r->side, r->table);
    replace_drop(script, r->step->model, r->side);
}

static bool embeds(const Resolved *model) {
    EACH (const Resolved *const, parent, model->parents) {
        if ((*parent)->model && (*parent)->model->storage == STORAGE_INLINE) {
            return true;
        }
    }
    return false;
}

// Such a view finds the new table by its name, and so can keep all that hangs on it.
static bool can_stay(const Replacement *r) {
    const PlanStep *step = r->step;
    const Resolved *after = step->resolved;
    bool same = r->old && step->model->storage == STORAGE_VIEW &&
                hash_equal(r->old->definition, step->model->definition) &&
                hash_equal(r->old->metadata, step->model->metadata) && columns_are_known(after) &&
                columns_are_known(step->before) &&
                after->columns.count == step->before->columns.count;
    for (uint32_t i = 0; same && i < after->columns.count; i++) {
        same = after->columns.items[i].key == step->before->columns.items[i].key;
    }
    return same && !embeds(after) && !embeds(step->before);
}

static void replace_after_looking(const Replacement *r) {
    Script *script = r->script;
    const Engine *engine = script->engine;
    const PlanStep *step = r->step;
    Recipe recipe;
    if (!recipe_read(script, step->resolved, r->is_table ? r->side.full : r->table.full, &recipe)) {
        return;
    }
    look_before_replacing(r, NULL);
    if (!r->is_table) {
        if (!r->old && r->careful) {
            const char *query = sql_string(script, load_probe(script, recipe.query, r->table.full));
            check_none(script,
                       table_form(script, engine->other_than, r->table, BLANKS("query", query)),
                       check_unknown_message(script));
        }
        check_losses(r, NULL, NULL);
        make_way(r);
        load(r, &recipe, r->table);
        finish(r, engine->inherit && !changes_kind(r));
        return;
    }
    if (step->old && model_has_rows(step->old)) {
        script_add_pair(script, engine->inherit, recipe_kind(script, step->old),
                        sql_model(script, step->model, NULL), r->side);
    }
    load(r, &recipe, r->side);
    check_losses(r, &r->side, r->side.full);
    if (!r->old && r->careful) {
        create_new_table(r);
    } else if (r->was_table && engine->swap) {
        script_add_pair(script, engine->swap, NULL, r->table, r->side);
    } else {
        make_way(r);
        script_add_pair(script, engine->install, NULL, r->table, r->side);
    }
    finish(r, engine->inherit && !changes_kind(r));
}

static Replacement replacement_of(Script *script, const PlanStep *step) {
    const Model *old = step->old && step->old->storage != STORAGE_INLINE ? step->old : NULL;
    old = script->previewed ? NULL : old;
    return (Replacement){
        .script = script,
        .step = step,
        .old = old,
        .table = sql_model(script, step->model, script->previewed ? PREVIEW_SUFFIX : NULL),
        .side = sql_model(script, step->model, SIDE_SUFFIX),
        .is_table = model_has_rows(step->model),
        .was_table = old && model_has_rows(old),
        .careful = !step->may_lose && !script->previewed,
    };
}

void replace_write(Script *script, const PlanStep *step) {
    const Engine *engine = script->engine;
    Replacement r = replacement_of(script, step);
    if ((!step->old || step->old->storage == STORAGE_INLINE) && step->model->table.schema) {
        script_create_schema(script, r.table.schema);
    }
    if (engine->prepare) {
        replace_by_switch(&r);
    } else if (engine->atomic_steps) {
        replace_in_transaction(&r);
    } else if (r.is_table && r.was_table && step->same_table) {
        refill(&r);
    } else if (can_stay(&r)) {
        script_comment(script, "It reads its tables by name, so it stays as it is.");
    } else {
        replace_after_looking(&r);
    }
}

// DuckDB's copy has no constraints, so the rows go back into a table that is declared anew.
static void restore_in_transaction(const Replacement *r, SqlName kept) {
    Script *script = r->script;
    const Model *model = r->step->model;
    bool held = parts_hold(script, r->step, r->old, r->table);
    Sentences computed = {0};
    bool declared = parts_declare(script, model, r->side, kept);
    for (uint32_t i = 0; declared && i < model->columns.count; i++) {
        const DeclaredColumn *column = &model->columns.items[i];
        Pieces pieces = column->at.source ? pieces_read(script->arena, script->dialect, column->at)
                                          : (Pieces){0};
        for (uint32_t at = 1; at < pieces.count; at++) {
            if (pieces_among(pieces, at, "as") && pieces_have(pieces, at + 1, '(')) {
                PUSH(script->arena, computed, sql_identifier(script, column->name, column->key));
                break;
            }
        }
    }
    EMIT(script,
         computed.count ? "INSERT INTO {side} BY NAME SELECT * EXCLUDE ({computed}) FROM {kept};\n"
                        : "INSERT INTO {side} BY NAME SELECT * FROM {kept};\n",
         "side", r->side.full, "kept", kept.full, "computed", sql_join(script, computed, ", "));
    replace_drop(script, model, kept);
    make_way(r);
    script_add_pair(script, script->engine->install, NULL, r->table, r->side);
    finish(r, true);
    if (held) {
        parts_check(script, r->step, r->table, "drop that first");
    }
}

void replace_restore(Script *script, const PlanStep *step, SqlName kept) {
    const Engine *engine = script->engine;
    Replacement r = replacement_of(script, step);
    if (engine->prepare) {
        r.side = kept;
        parts_note(script, r.old, step->model, r.table, kept);
        switch_over(&r);
        script_add_table(script, engine->restore, r.table);
        finish(&r, true);
    } else if (engine->atomic_steps) {
        restore_in_transaction(&r, kept);
    } else if (r.was_table && step->same_table && !engine->inherit) {
        script_add_pair(script, engine->swap_rows, NULL, r.table, kept);
    } else {
        look_before_replacing(&r, &kept);
        make_way(&r);
        script_add_pair(script, engine->restore, recipe_kind(script, step->model), r.table, kept);
        EMIT(script, "DROP TABLE {table};\n", "table", kept.full);
    }
}
