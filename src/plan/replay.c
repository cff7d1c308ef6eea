// Runs old definitions before the first step, to learn which rows they can put back.
//
// A parent that the plan replaces may still hold rows that its own source has lost. So such parents
// are built again too, as stand-ins that nobody else sees.
#include "plan/script.h"

typedef struct {
    Script *script;
    const Plan *plan;
    Map stale; // by id, for each model that was visited: whether its rows may go with a step
    VECTOR(const Resolved *) stand_ins;
} Replay;

static const char *stand_in_name(Script *script) {
    return script->engine->atomic_steps ? sql_model(script, script->model, "__lineage_old").full
                                        : check_name(script, "old");
}

static const char *stand_in_kind(const Script *script, const Model *model) {
    if (!script->engine->atomic_steps) {
        return TEMPORARY_TABLE;
    }
    // No publication takes in an unlogged table.
    return model->storage == STORAGE_VIEW ? "VIEW"
           : script->engine->prepare      ? "UNLOGGED TABLE"
                                          : "TABLE";
}

// Builds the current model aside. With `step`, notes its rows for that step's check, and drops it.
static void write_build(Script *script, const Resolved *old, const PlanStep *step) {
    const char *table = stand_in_name(script);
    const char *made = step ? check_start_made(script) : NULL;
    size_t start = script->out.length;
    PlanStep build = {.resolved = old, .model = old->model};
    build.intervals = step ? step->check.replay : build.intervals;
    Recipe recipe;
    if (!recipe_read_bare(script, old, table, &recipe)) {
        return;
    }
    recipe.kind = stand_in_kind(script, old->model);
    load_rows(script, &build, &recipe, table, true);
    if (step) {
        EMIT(script, "INSERT INTO {made} {digests};\nDROP TABLE {table};\n", "made", made,
             "digests", check_digests(script, &step->check, table, NULL), "table", table);
    }
    if (script->engine->attempt && script->out.length > start) {
        const char *statements = text_copy(script->arena, text_of(script->out.data + start));
        script->out.length = start;
        EMIT(script, script->engine->attempt, "statements", sql_dollar_quoted(script, statements));
    }
}

// Whether a step takes away the table's rows without checking them.
static bool is_replaced(const Plan *plan, const Model *old) {
    const Model *successor = project_find_id(plan->after, old->id);
    const PlanStep *step = map_get(&plan->step_of, map_key(successor ? successor : old));
    return step && old->storage == STORAGE_TABLE && !step->check.due &&
           (step->kind == STEP_REBUILD || step->kind == STEP_BACKFILL ||
            step->kind == STEP_REDEFINE || step->kind == STEP_DROP);
}

static bool passes_on(const Replay *replay, const Model *model) {
    return model && (model->storage == STORAGE_VIEW || model->storage == STORAGE_INLINE ||
                     is_replaced(replay->plan, model));
}

static void finish_visit(Replay *replay, const Resolved *old) {
    Script *script = replay->script;
    Arena *arena = script->worker->arena;
    const Model *model = old->model;
    bool stale = model->storage == STORAGE_TABLE;
    EACH (const Resolved *const, parent, old->parents) {
        stale |=
            (*parent)->model && map_get(&replay->stale, map_key((*parent)->model->id)) == script;
    }
    if (!stale) {
        return;
    }
    *map_slot(arena, &replay->stale, map_key(model->id)) = script;
    if (model->storage != STORAGE_INLINE) {
        script_open_step(script, model);
        script_comment(script, "What the old definition of %s gives now", model->name->text);
        script_begin_step(script);
        write_build(script, old, NULL);
        *map_slot(arena, &script->stand_ins, map_key(model->id)) =
            text_copy(arena, text_of(stand_in_name(script)));
        PUSH(arena, replay->stand_ins, old);
    }
}

static void write_stand_ins(Replay *replay, const Resolved *reader) {
    Arena *arena = replay->script->worker->arena;
    struct Visit {
        const Resolved *model;
        uint32_t next; // of its parents
    };
    VECTOR(struct Visit) path = {0};
    PUSH(arena, path, (struct Visit){reader, 0});
    while (path.count) {
        struct Visit *visit = &path.items[path.count - 1];
        if (visit->next == visit->model->parents.count) {
            if (--path.count) {
                finish_visit(replay, visit->model);
            }
            continue;
        }
        const Resolved *parent = visit->model->parents.items[visit->next++];
        if (passes_on(replay, parent->model) &&
            !map_get(&replay->stale, map_key(parent->model->id))) {
            *map_slot(arena, &replay->stale, map_key(parent->model->id)) = replay;
            PUSH(arena, path, (struct Visit){parent, 0});
        }
    }
}

void replay_write(Script *script, const Plan *plan) {
    Replay replay = {script, plan, .stale = {0}};
    script->project = plan->before;
    EACH (const PlanStep *const, item, plan->steps) {
        const PlanStep *step = *item;
        if (step->check.due && step->check.by_old) {
            write_stand_ins(&replay, step->before);
            script_open_step(script, step->old);
            script_comment(script, "Which rows of %s its old definition can put back",
                           step->old->name->text);
            script_begin_step(script);
            script_enter_utc(script, step);
            write_build(script, step->before, step);
            script_leave_utc(script, step);
        }
    }
    for (uint32_t i = replay.stand_ins.count; i-- > 0;) {
        const Model *model = replay.stand_ins.items[i]->model;
        script_open_step(script, model);
        EMIT(script, "DROP {kind} IF EXISTS {table};\n", "kind",
             strcmp(stand_in_kind(script, model), "VIEW") == 0 ? "VIEW" : "TABLE", "table",
             stand_in_name(script));
    }
    script_close_step(script);
    script->project = plan->after;
    script->stand_ins = script->inlined = (Map){0};
}
