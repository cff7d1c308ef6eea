// Gives each model its step, parents first, and orders the steps into waves.
#include "plan/engine.h"
#include "plan/planner.h"
#include "project/sqlmesh/links.h"

static Hash functions_digest(const Project *project) {
    Hash digest = hash_number(0);
    EACH (const ProjectFunction, function, project->functions) {
        digest = hash_pair(digest, hash_text(span_text(function->definition)));
    }
    return digest;
}

// Returns a parent that is replaced, or NULL.
static const StepDraft *take_in_parents(const Planner *planner, StepDraft *draft) {
    const StepDraft *replaced = NULL;
    EACH (const Resolved *const, parent, draft->step.resolved->parents) {
        StepDraft *above = (StepDraft *)planner_draft(planner, *parent);
        if (above) {
            above->step.materialized_readers +=
                draft->step.old && model_is_materialized_view(draft->step.old);
            draft->depth = above->depth > draft->depth ? above->depth : draft->depth;
            draft->loaded = above->loaded < draft->loaded ? above->loaded : draft->loaded;
            replaced = above->replaced ? above : replaced;
        }
    }
    return replaced;
}

// A new model may have the name of a table that the old project read without declaring it.
static void guard_undeclared_sources(Planner *planner, const ModelChange *change) {
    for (uint32_t i = 0; change->before && i < change->before->parents.count; i++) {
        const Resolved *read = change->before->parents.items[i];
        if (read->model) {
            continue;
        }
        EACH (const ModelChange *const, parent, change->parents) {
            StepDraft *added = (StepDraft *)planner_draft(planner, (*parent)->after);
            if (read->name->lower != (*parent)->name->lower || !added ||
                added->step.kind != STEP_CREATE || added->overwrites) {
                continue;
            }
            added->overwrites = true;
            losses_guard(planner, &added->step, LOSES_SOURCE);
        }
    }
}

// The table of a removed model may live on as a new one, under another spelling of its name.
static const Model *find_successor(const Diff *diff, const Model *removed) {
    EACH (const ModelChange *const, change, diff->models) {
        const Model *added = (*change)->before ? NULL : (*change)->after->model;
        if (added && added->table.name && removed->table.name &&
            (tables_may_be_same(added->table, removed->table) ||
             (added->table.name == removed->table.name &&
              project_may_alias(diff->after, added->table, removed->table)))) {
            return added;
        }
    }
    return NULL;
}

static void plan_removal(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    if (!planner->options->drop_removed || step->model->storage == STORAGE_INLINE ||
        step->model->storage == STORAGE_SOURCE) {
        planner_say(planner, &step->notes, "it is left in place; --drop-removed would drop it");
        return;
    }
    const Model *successor = find_successor(planner->diff, step->model);
    if (successor) {
        planner_say(planner, &step->notes, "it is left in place, as %s may be the same table",
                    successor->name->text);
        return;
    }
    step->kind = STEP_DROP;
    losses_plan_check(planner, draft);
}

// A skipped view may still hold on to a table that is replaced.
static void plan_skip(Planner *planner, StepDraft *draft, const StepDraft *replaced) {
    PlanStep *step = &draft->step;
    const Engine *engine = engine_find(step->model->dialect);
    bool is_view = step->model->storage == STORAGE_VIEW;
    bool materialized = model_is_materialized_view(step->model);
    bool unbound = replaced && (materialized || (is_view && engine && engine->binds_views));
    bool redefined = step->change && step->change->redefine;
    if (redefined || unbound || (is_view && replaced && step->change)) {
        step->kind = is_view ? STEP_REDEFINE : STEP_REBUILD;
        step->strategy = is_view ? STRATEGY_NONE : STRATEGY_SWAP;
        draft->replaced = true;
        if (!redefined) {
            planner_say(planner, &step->reasons, "it depends on %s, which is replaced",
                        replaced->step.model->name->text);
        }
    } else if (step->model->storage == STORAGE_INLINE) {
        draft->replaced = replaced || (step->change && step->change->change == CHANGE_DIRECT);
    } else if (step->change && step->change->reads_dirty) {
        step->kind = STEP_DRY_RUN;
        planner_say(planner, &step->notes, "it names a dirty column, so it may no longer bind");
    }
}

static void decide(Planner *planner, StepDraft *draft, const StepDraft *replaced) {
    PlanStep *step = &draft->step;
    const ModelChange *change = step->change;
    for (uint32_t i = 0; change && i < change->reasons.count; i++) {
        PUSH(planner->arena, step->reasons, change->reasons.items[i].message);
    }
    columns_compare(planner, draft);
    step->may_lose = planner->options->allow_destructive ||
                     map_get(&planner->destructive, map_key(step->model->id));
    const char *restated = map_get(&planner->restated, map_key(step->model));
    if (restated || (change && (change->rebuild || !change->after))) {
        const Plan *plan = planner->plan;
        draft->has = provenance_of(planner->worker, plan->after, step->resolved);
        draft->had =
            step->old ? provenance_of(planner->worker, plan->before, step->before) : ROWS_MADE;
    }
    if (change && change->change == CHANGE_REMOVED) {
        plan_removal(planner, draft);
        return;
    }
    if (change && change->rebuild) {
        table_plan_change(planner, draft);
    } else if (step->model->storage != STORAGE_SOURCE) {
        plan_skip(planner, draft, replaced);
    }
    if (restated) {
        PUSH(planner->arena, step->reasons, restated);
        table_plan_restatement(planner, draft);
    }
    losses_plan_check(planner, draft);
    if (change) {
        guard_undeclared_sources(planner, change);
    }
    if (step->intervals.batches && draft->restated && step->strategy == STRATEGY_IN_PLACE &&
        step->intervals.range.start < draft->loaded) {
        draft->loaded = step->intervals.range.start;
    }
}

static void add_model(Planner *planner, const Resolved *resolved, const ModelChange *change) {
    const Model *model = resolved->model;
    const Resolved *before = change ? change->before : resolved;
    const Model *old = before ? before->model : NULL;
    StepDraft begun = {.step = {STEP_REUSE, resolved, model, old, before, change, .wave = 0},
                       .loaded = INT64_MAX,
                       .ordinal = planner->drafts.count};
    const StepDraft *replaced = take_in_parents(planner, &begun);
    if (!model || (!change && !replaced && !map_get(&planner->restated, map_key(model)))) {
        return;
    }
    StepDraft *draft = arena_copy(planner->arena, &begun, sizeof begun);
    decide(planner, draft, replaced);
    PlanStep *step = &draft->step;
    if (step->kind != STEP_REUSE && step->kind != STEP_DROP) {
        step->wave = ++draft->depth;
    }
    *map_slot(planner->arena, &planner->plan->step_of, map_key(model)) = draft;
    if (model->storage != STORAGE_SOURCE && step->reasons.count) {
        PUSH(planner->arena, planner->drafts, draft);
    }
}

static int compare_drafts(const void *left, const void *right) {
    const StepDraft *a = *(StepDraft *const *)left;
    const StepDraft *b = *(StepDraft *const *)right;
    uint32_t first = a->step.wave - 1; // no wave comes last
    uint32_t second = b->step.wave - 1;
    return first != second ? (first > second) - (first < second)
                           : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static void order_steps(Planner *planner) {
    Plan *plan = planner->plan;
    EACH (StepDraft *, draft, planner->drafts) {
        plan->waves = (*draft)->step.wave > plan->waves ? (*draft)->step.wave : plan->waves;
    }
    // Drops come last and one at a time, readers first.
    for (uint32_t i = planner->drafts.count; i-- > 0;) {
        PlanStep *step = &planner->drafts.items[i]->step;
        step->wave = step->kind == STEP_DROP ? ++plan->waves : step->wave;
    }
    SORT(planner->drafts, compare_drafts);
    EACH (StepDraft *, draft, planner->drafts) {
        PUSH(planner->arena, plan->steps, &(*draft)->step);
    }
}

static void refuse_broken(Planner *planner, const Diff *diff) {
    EACH (const ModelChange *const, change, diff->models) {
        if ((*change)->status == STATUS_BROKEN) {
            planner_refuse(planner, &(PlanStep){.model = (*change)->after->model}, "broken", NULL,
                           "is broken, so the change cannot be rolled out");
        }
    }
}

Planner planner_start(Worker *worker, Plan *plan) {
    const PlanOptions *options = &plan->options;
    Planner planner = {worker, worker->arena, plan, options, .asked = UNBOUNDED};
    plan->now = time(NULL);
    if (options->execution_time) {
        moment_read(text_of(options->execution_time), plan->now, &plan->now, NULL);
    }
    if (options->start) {
        moment_read(text_of(options->start), plan->now, &planner.asked.start, NULL);
    }
    if (options->end) {
        moment_read_end(text_of(options->end), plan->now, &planner.asked.end);
    }
    return planner;
}

// Why the options make no sense together, or NULL.
static const char *contradiction(const Planner *planner) {
    const PlanOptions *options = planner->options;
    if (planner->asked.start >= planner->asked.end) {
        return "--start is not before --end";
    }
    if (options->keep_old && options->drop_removed) {
        return "--keep-old could not bring back what --drop-removed drops";
    }
    if (options->preview && (options->keep_old || options->drop_removed)) {
        return "--preview changes no table, so it takes neither --keep-old nor --drop-removed";
    }
    if (options->skip_backfill && (options->restate.count || options->effective_from)) {
        return "--skip-backfill would skip what --restate or --effective-from asks for";
    }
    return NULL;
}

static bool add_models(Planner *planner, const Diff *diff, Diagnostics *diagnostics) {
    Map changes = {0};
    const Analysis *analysis = NULL;
    if (planner->options->restate.count && !(analysis = restate_find(planner, diagnostics))) {
        return false;
    }
    planner->plan->analysed = analysis ? analysis->side : NULL;
    EACH (const ModelChange *const, item, diff->models) {
        const ModelChange *change = *item;
        if (change->after && analysis) {
            *map_slot(planner->arena, &changes, map_key(change->after->model)) = (void *)change;
        } else {
            add_model(planner, change->after ? change->after : change->before, change);
        }
    }
    for (uint32_t i = 0; analysis && i < analysis->models.count; i++) {
        const Resolved *model = analysis->models.items[i];
        const ModelChange *change = model->model ? map_get(&changes, map_key(model->model)) : NULL;
        add_model(planner, change ? change->after : model, change);
        if (!change && model->status == STATUS_BROKEN && planner_draft(planner, model)) {
            diagnostics_append(planner->arena, diagnostics, &model->diagnostics);
            planner_refuse(planner, &planner_draft(planner, model)->step, "broken", NULL,
                           "is broken, so it cannot be restated");
        }
    }
    return true;
}

Plan *plan_make(Pool *pool, const Diff *diff, const PlanOptions *options,
                Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Plan *plan = NEW(worker->arena, Plan);
    *plan = (Plan){.before = diff->before, .after = diff->after, .options = *options};
    Planner planner = planner_start(worker, plan);
    planner.same_functions =
        hash_equal(functions_digest(diff->before), functions_digest(diff->after));
    const char *problem = contradiction(&planner);
    if (problem) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "usage", (Span){0}, "%s", problem);
        return NULL;
    }
    if (!losses_find_allowed(&planner, diagnostics)) {
        return NULL;
    }
    planner.diff = diff;
    refuse_broken(&planner, diff);
    if (!plan->refusals.count && !add_models(&planner, diff, diagnostics)) {
        return NULL;
    }
    if (!plan->refusals.count) {
        order_steps(&planner);
        if (!options->preview) {
            plan->access = access_compare(worker, diff->before, diff->after, plan);
        }
    }
    return plan;
}

const char *step_kind_name(StepKind kind) {
    static const char *const names[] = {"create",   "rebuild", "backfill", "alter",
                                        "redefine", "dry-run", "reuse",    "drop"};
    return names[kind];
}

const char *alteration_name(AlterationKind kind) {
    static const char *const names[] = {"add", "widen", "retype", "drop"};
    return names[kind];
}
