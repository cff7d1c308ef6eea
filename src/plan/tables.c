// Decides how a table gets its new rows: whole, by a strategy, or kept, with a range replaced.
#include "plan/planner.h"

static bool has_intervals(const Planner *planner, const Model *model) {
    return model_accumulates(model) && planner->plan->after->kind == PROJECT_SQLMESH;
}

// With leave to lose them, a table that gathers its rows starts again like any other.
static bool keeps_history(const Planner *planner, const StepDraft *draft) {
    bool starts_again = draft->step.may_lose && !planner->options->forward_only;
    return draft->has == ROWS_FOREIGN ||
           (draft->has == ROWS_GATHERED && draft->had >= ROWS_GATHERED && !starts_again);
}

static void reload_whole(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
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
    draft->replaced = step->strategy == STRATEGY_SWAP || step->strategy == STRATEGY_DROP;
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

static void keep_table(Planner *planner, StepDraft *draft, StepKind kind) {
    PlanStep *step = &draft->step;
    step->kind = kind;
    columns_alter(planner, draft);
    draft->replaced = step->alterations.count;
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

static void go_forward(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    const PlanOptions *options = planner->options;
    const char *from = options->preview && options->start ? options->start
                       : options->effective_from          ? options->effective_from
                       : options->preview                 ? "yesterday"
                                                          : NULL;
    Range wanted = {0, planner->asked.end};
    if (keeps_history(planner, draft) && !options->preview) {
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
    if (draft->has == ROWS_GATHERED && !options->forward_only) {
        planner_say(planner, &step->notes,
                    "it is kept for the rows that earlier runs or others added; "
                    "--allow-destructive would rebuild it without them");
    }
    draft->forward = true;
    keep_table(planner, draft, STEP_ALTER);
}

// Whether all that changed above it leaves the past as it was.
static bool follows_forward(const Planner *planner, const StepDraft *draft) {
    bool found = false;
    EACH (const Resolved *const, parent, draft->step.resolved->parents) {
        const StepDraft *above = planner_draft(planner, *parent);
        const ModelChange *change = above && above != draft ? above->step.change : NULL;
        if (change && (change->rebuild || change->source) && !above->forward) {
            return false;
        }
        found |= change && above->forward;
    }
    return found && draft->step.change->change != CHANGE_DIRECT;
}

static bool is_same_kind(const Planner *planner, const StepDraft *draft) {
    const PlanStep *step = &draft->step;
    if (planner->plan->after->kind == PROJECT_PLAIN) {
        return model_is_table(step->model) &&
               (model_is_table(step->old) ||
                (step->old->storage == STORAGE_SOURCE && draft->has >= ROWS_GATHERED));
    }
    const char *kind = model_setting(planner->arena, step->model, "kind");
    return model_is_table(step->old) && model_is_table(step->model) &&
           (draft->had == ROWS_FOREIGN) == (draft->has == ROWS_FOREIGN) &&
           (!kind || model_setting_is(step->old, "kind", kind));
}

static bool is_forward_only(const Planner *planner, const StepDraft *draft) {
    const PlanOptions *options = planner->options;
    const Model *model = draft->step.model;
    if (!model_accumulates(model) && !keeps_history(planner, draft)) {
        // Such a table has no past to keep apart from its present.
        return options->forward_only && !options->effective_from && !options->preview &&
               model->language != LANGUAGE_SEED;
    }
    return options->forward_only || keeps_history(planner, draft) || draft->forward ||
           model_setting_is(model, "forward_only", "true");
}

static void backfill(Planner *planner, StepDraft *draft, bool can_keep) {
    PlanStep *step = &draft->step;
    const PlanOptions *options = planner->options;
    Range wanted = options->restate.count ? UNBOUNDED : planner->asked;
    bool whole = !options->skip_backfill && intervals_choose(planner, step, wanted, false);
    if (!step->old) {
        step->kind = STEP_CREATE;
    } else if (whole || (!can_keep && !model_is_table(step->old)) || options->preview) {
        reload_whole(planner, draft);
    } else if (can_keep && (options->skip_backfill || can_load(step->model, wanted))) {
        reload_part(planner, step);
        keep_table(planner, draft, step->intervals.batches ? STEP_BACKFILL : STEP_ALTER);
    } else {
        planner_refuse(planner, step, "partial-range",
                       "give it a start, and leave out --start, --end and --skip-backfill",
                       "must be replaced whole, and only part of its history would be loaded");
    }
}

void table_plan_change(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    const Model *model = step->model;
    draft->forward = follows_forward(planner, draft);
    bool can_keep = step->old && is_same_kind(planner, draft);
    if (can_keep && is_forward_only(planner, draft)) {
        go_forward(planner, draft);
        return;
    }
    if (model->storage == STORAGE_INLINE) {
        bool drops =
            step->old && step->old->storage != STORAGE_INLINE && planner->options->drop_removed;
        step->kind = drops ? STEP_DROP : STEP_REUSE;
        draft->replaced = true;
        planner_say(planner, &step->notes, "it has no table: its query is part of its readers");
    } else if (model->storage == STORAGE_VIEW) {
        step->kind = step->old ? STEP_REDEFINE : STEP_CREATE;
        draft->replaced = true;
    } else if (has_intervals(planner, model)) {
        backfill(planner, draft, can_keep);
    } else if (step->old) {
        reload_whole(planner, draft);
    } else {
        step->kind = STEP_CREATE;
    }
    if (step->kind == STEP_REBUILD && model_accumulates(model)) {
        planner_say(planner, &step->warnings, "it is incremental, and needs a full refresh");
    }
}

static Range stale_range(const Planner *planner, const StepDraft *draft) {
    Range range = planner->asked;
    EACH (const Resolved *const, parent, draft->step.resolved->parents) {
        const StepDraft *above = planner_draft(planner, *parent);
        if (above && above != draft && above->restated) {
            range.start = above->stale.start < range.start ? above->stale.start : range.start;
            range.end = above->stale.end > range.end ? above->stale.end : range.end;
        }
    }
    return range;
}

// Its table may have rows from before its start, as an adopted one does.
static bool keeps_past(const StepDraft *draft) {
    return draft->forward || model_setting_is(draft->step.model, "forward_only", "true");
}

static void restate_intervals(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    Range *stale = &draft->stale;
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
    } else if (whole && !keeps_past(draft) &&
               (planner->options->strategy || !model_loads_by_time(step->model))) {
        reload_whole(planner, draft);
    } else {
        reload_part(planner, step);
    }
    if (step->intervals.batches && draft->loaded < step->intervals.range.start) {
        planner_say(planner, &step->warnings,
                    "a parent's lookback reloads rows from %s, which is before this range",
                    moment_brief(planner->arena, draft->loaded));
    }
}

void table_plan_restatement(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    const Model *model = step->model;
    draft->restated = true;
    draft->stale = stale_range(planner, draft);
    bool loaded_whole = step->kind < STEP_ALTER && step->strategy != STRATEGY_IN_PLACE;
    if (loaded_whole || model->storage == STORAGE_VIEW || model->storage == STORAGE_INLINE ||
        model->storage == STORAGE_SOURCE) {
        return;
    }
    if (keeps_history(planner, draft) || model->language == LANGUAGE_SEED ||
        model_setting_is(model, "disable_restatement", "true") ||
        (model_accumulates(model) && keeps_past(draft) && !can_load(model, UNBOUNDED))) {
        planner_say(planner, &step->warnings, "it is not restated: %s",
                    model->language == LANGUAGE_SEED ? "it is a seed"
                                                     : "its history cannot be replayed");
    } else if (has_intervals(planner, model)) {
        if (step->intervals.batches) { // from --effective-from
            Range range = step->intervals.range;
            draft->stale.start =
                range.start < draft->stale.start ? range.start : draft->stale.start;
        }
        restate_intervals(planner, draft);
    } else {
        step->alterations.count = step->warnings.count = 0;
        reload_whole(planner, draft);
    }
}
