// Decides how a table gets its new rows: whole, by a strategy, or kept, with a range replaced.
#include "plan/planner.h"

static bool has_intervals(const Planner *planner, const Model *model) {
    return model_accumulates(model) && planner->plan->after->kind == PROJECT_SQLMESH;
}

// With leave to lose them, a table that gathers its rows starts again like any other.
static bool keeps_history(const Planner *planner, const Sketch *sketch) {
    bool starts_again = sketch->step.may_lose && !planner->options->forward_only;
    return sketch->has == ROWS_FOREIGN ||
           (sketch->has == ROWS_GATHERED && sketch->had >= ROWS_GATHERED && !starts_again);
}

static void reload_whole(Planner *planner, Sketch *sketch) {
    PlanStep *step = &sketch->step;
    Strategy asked = planner->options->strategy;
    step->kind = has_intervals(planner, step->model) ? STEP_BACKFILL : STEP_REBUILD;
    step->strategy = asked && model_is_table(step->model) ? asked : STRATEGY_SWAP;
    if (!model_is_table(step->old)) {
        step->strategy = STRATEGY_SWAP;
    } else if (step->strategy == STRATEGY_TRUNCATE || step->strategy == STRATEGY_MERGE) {
        const char *obstacle =
            asked == STRATEGY_MERGE ? columns_merge_obstacle(planner, step) : NULL;
        if (!step->same_table) {
            step->strategy = STRATEGY_SWAP;
            planner_say(planner, &step->notes,
                        "the table is recreated: its columns, their types or its layout may "
                        "differ, which %s cannot give",
                        strategy_name(asked));
        } else if (obstacle) {
            step->strategy = STRATEGY_TRUNCATE;
            planner_say(planner, &step->notes, "it is truncated instead: %s", obstacle);
        } else if (asked == STRATEGY_MERGE) {
            planner_say(planner, &step->warnings, "rows that its query no longer gives will stay");
        }
    }
    sketch->replaced = step->strategy == STRATEGY_SWAP || step->strategy == STRATEGY_DROP;
}

// A swap that was asked for is refused. As the default it gives way.
static void forgo_strategy(Planner *planner, PlanStep *step, const char *why) {
    Strategy asked = planner->options->strategy;
    if (asked == STRATEGY_SWAP) {
        planner_refuse(planner, step, "swap", "leave out --strategy swap, and the table is kept",
                       "cannot be swapped: a swap replaces the whole table, and %s", why);
    } else if (asked && asked != STRATEGY_MERGE) {
        planner_say(planner, &step->notes, "the table is kept and not replaced, because %s", why);
    }
}

static void reload_part(Planner *planner, PlanStep *step) {
    if (step->intervals.batches) {
        step->strategy = STRATEGY_IN_PLACE;
        if (!planner->options->preview) {
            forgo_strategy(planner, step, "only a range of it is loaded");
        }
    }
}

static void keep_table(Planner *planner, Sketch *sketch, StepKind kind) {
    PlanStep *step = &sketch->step;
    step->kind = kind;
    columns_alter(planner, sketch);
    sketch->replaced = step->alterations.count;
    planner_say(planner, &step->warnings, "its history will be mixed: %s keep the old definition",
                step->intervals.batches ? "rows outside the range" : "the rows that it has");
}

// Whether the range can be loaded over the rows that are there. By key, a run that ends before the
// last would put old rows over newer ones, and a when_matched may count a row twice.
static bool can_load(const Model *model, Range range) {
    return model_loads_by_time(model) ||
           (model->storage == STORAGE_INCREMENTAL && range.end == INT64_MAX &&
            !model_property(model, "when_matched"));
}

static void go_forward(Planner *planner, Sketch *sketch) {
    PlanStep *step = &sketch->step;
    const PlanOptions *options = planner->options;
    const char *from = options->preview && options->start ? options->start
                       : options->effective_from          ? options->effective_from
                       : options->preview                 ? "yesterday"
                                                          : NULL;
    Range wanted = {0, planner->asked.end};
    if (keeps_history(planner, sketch) && !options->preview) {
        forgo_strategy(planner, step, "it has history that its sources may no longer give");
    }
    if (from && !options->skip_backfill && has_intervals(planner, step->model) &&
        can_load(step->model, wanted)) {
        moment_read(text_of(from), planner->plan->now, &wanted.start, NULL);
        intervals_choose(planner, step, wanted, false);
        reload_part(planner, step);
    } else if (from && !options->skip_backfill) {
        planner_say(planner, &step->warnings, "its kind cannot be loaded again from %s", from);
    }
    if (!model_accumulates(step->model)) {
        planner_say(planner, &step->notes, "nothing is loaded: its next run uses the new SQL");
    }
    if (sketch->has == ROWS_GATHERED && !options->forward_only) {
        planner_say(planner, &step->notes,
                    "it is kept for the rows that earlier runs or others added; "
                    "--allow-destructive would rebuild it without them");
    }
    sketch->forward = true;
    keep_table(planner, sketch, STEP_ALTER);
}

// Whether all that changed above it leaves the past as it was.
static bool follows_forward(const Planner *planner, const Sketch *sketch) {
    bool found = false;
    EACH (const Resolved *const, parent, sketch->step.resolved->parents) {
        const Sketch *above = planner_sketch(planner, *parent);
        const ModelChange *change = above && above != sketch ? above->step.change : NULL;
        if (change && (change->rebuild || change->source) && !above->forward) {
            return false;
        }
        found |= change && above->forward;
    }
    return found && sketch->step.change->change != CHANGE_DIRECT;
}

static bool is_same_kind(const Planner *planner, const Sketch *sketch) {
    const PlanStep *step = &sketch->step;
    if (planner->plan->after->kind == PROJECT_PLAIN) {
        return model_is_table(step->model) &&
               (model_is_table(step->old) ||
                (step->old->storage == STORAGE_SOURCE && sketch->has >= ROWS_GATHERED));
    }
    const char *kind = model_setting(planner->arena, step->model, "kind");
    return model_is_table(step->old) && model_is_table(step->model) &&
           (sketch->had == ROWS_FOREIGN) == (sketch->has == ROWS_FOREIGN) &&
           (!kind || model_setting_is(step->old, "kind", kind));
}

static bool is_forward_only(const Planner *planner, const Sketch *sketch) {
    const PlanOptions *options = planner->options;
    const Model *model = sketch->step.model;
    if (!model_accumulates(model) && !keeps_history(planner, sketch)) {
        // Such a table has no past to keep apart from its present.
        return options->forward_only && !options->effective_from && !options->preview &&
               model->language != LANGUAGE_SEED;
    }
    return options->forward_only || keeps_history(planner, sketch) || sketch->forward ||
           model_setting_is(model, "forward_only", "true");
}

static void backfill(Planner *planner, Sketch *sketch, bool can_keep) {
    PlanStep *step = &sketch->step;
    const PlanOptions *options = planner->options;
    Range wanted = options->restate.count ? UNBOUNDED : planner->asked;
    bool whole = !options->skip_backfill && intervals_choose(planner, step, wanted, false);
    if (!step->old) {
        step->kind = STEP_CREATE;
    } else if (whole || (!can_keep && !model_is_table(step->old)) || options->preview) {
        reload_whole(planner, sketch);
    } else if (can_keep && (options->skip_backfill || can_load(step->model, wanted))) {
        reload_part(planner, step);
        keep_table(planner, sketch, step->intervals.batches ? STEP_BACKFILL : STEP_ALTER);
    } else {
        planner_refuse(planner, step, "partial-range",
                       "give it a start, and leave out --start, --end and --skip-backfill",
                       "must be replaced whole, and only part of its history would be loaded");
    }
}

void table_plan_change(Planner *planner, Sketch *sketch) {
    PlanStep *step = &sketch->step;
    const Model *model = step->model;
    sketch->forward = follows_forward(planner, sketch);
    bool can_keep = step->old && is_same_kind(planner, sketch);
    if (can_keep && is_forward_only(planner, sketch)) {
        go_forward(planner, sketch);
        return;
    }
    if (model->storage == STORAGE_INLINE) {
        bool drops =
            step->old && step->old->storage != STORAGE_INLINE && planner->options->drop_removed;
        step->kind = drops ? STEP_DROP : STEP_REUSE;
        sketch->replaced = true;
        planner_say(planner, &step->notes, "it has no table: its query is part of its readers");
    } else if (model->storage == STORAGE_VIEW) {
        step->kind = step->old ? STEP_REDEFINE : STEP_CREATE;
        sketch->replaced = true;
    } else if (has_intervals(planner, model)) {
        backfill(planner, sketch, can_keep);
    } else if (step->old) {
        reload_whole(planner, sketch);
    } else {
        step->kind = STEP_CREATE;
    }
    if (step->kind == STEP_REBUILD && model_accumulates(model)) {
        planner_say(planner, &step->warnings, "it is incremental, and needs a full refresh");
    }
}

static Range stale_range(const Planner *planner, const Sketch *sketch) {
    Range range = planner->asked;
    EACH (const Resolved *const, parent, sketch->step.resolved->parents) {
        const Sketch *above = planner_sketch(planner, *parent);
        if (above && above != sketch && above->restated) {
            range.start = above->stale.start < range.start ? above->stale.start : range.start;
            range.end = above->stale.end > range.end ? above->stale.end : range.end;
        }
    }
    return range;
}

// Its table may have rows from before its start, as an adopted one does.
static bool keeps_past(const Sketch *sketch) {
    return sketch->forward || model_setting_is(sketch->step.model, "forward_only", "true");
}

static void restate_intervals(Planner *planner, Sketch *sketch) {
    PlanStep *step = &sketch->step;
    Range *stale = &sketch->stale;
    if (!model_loads_by_time(step->model)) {
        *stale = UNBOUNDED;
        planner_say(planner, &step->notes, "its kind cannot redo part of its history");
    }
    EACH (const Resolved *const, parent, step->resolved->parents) {
        // If it reads itself, all that follows the range depends on it.
        stale->end = (*parent)->model == step->model ? INT64_MAX : stale->end;
    }
    step->kind = STEP_BACKFILL;
    bool whole = intervals_choose(planner, step, *stale, true);
    const Period *period = step->intervals.period;
    if (period && stale->start != INT64_MIN) {
        stale->start = period_floor(period, stale->start);
    }
    if (period && stale->end != INT64_MAX) {
        stale->end = period_ceiling(period, stale->end);
    }
    if (!step->intervals.batches) {
        step->kind = step->alterations.count ? STEP_ALTER : STEP_REUSE;
        planner_say(planner, &step->notes, "it has no rows in that range");
    } else if (whole && !keeps_past(sketch) &&
               (planner->options->strategy || !model_loads_by_time(step->model))) {
        reload_whole(planner, sketch);
    } else {
        reload_part(planner, step);
    }
    if (step->intervals.batches && sketch->loaded < step->intervals.range.start) {
        planner_say(planner, &step->warnings,
                    "a parent's lookback reloads rows from %s, which is before this range",
                    moment_brief(planner->arena, sketch->loaded));
    }
}

void table_plan_restatement(Planner *planner, Sketch *sketch) {
    PlanStep *step = &sketch->step;
    const Model *model = step->model;
    sketch->restated = true;
    sketch->stale = stale_range(planner, sketch);
    bool loaded_whole = step->kind < STEP_ALTER && step->strategy != STRATEGY_IN_PLACE;
    if (loaded_whole || model->storage == STORAGE_VIEW || model->storage == STORAGE_INLINE ||
        model->storage == STORAGE_SOURCE) {
        return;
    }
    if (keeps_history(planner, sketch) || model->language == LANGUAGE_SEED ||
        model_setting_is(model, "disable_restatement", "true") ||
        (model_accumulates(model) && keeps_past(sketch) && !can_load(model, UNBOUNDED))) {
        planner_say(planner, &step->warnings, "it is not restated: %s",
                    model->language == LANGUAGE_SEED ? "it is a seed"
                                                     : "its history cannot be replayed");
    } else if (has_intervals(planner, model)) {
        if (step->intervals.batches) { // from --effective-from
            Range range = step->intervals.range;
            sketch->stale.start =
                range.start < sketch->stale.start ? range.start : sketch->stale.start;
        }
        restate_intervals(planner, sketch);
    } else {
        step->alterations.count = step->warnings.count = 0;
        reload_whole(planner, sketch);
    }
}
