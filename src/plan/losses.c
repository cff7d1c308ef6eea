// A table is replaced only where the project can put back all of its rows. What is known to be lost
// is refused here, and what only a run can show is left to a check in the script.
#include "plan/planner.h"
#include "project/sqlmesh/pieces.h"

static bool answers_to(const Model *model, const char *typed) {
    Text name = name_text(model->name);
    size_t length = strlen(typed);
    return name.length >= length && strcasecmp(name.data + name.length - length, typed) == 0 &&
           (name.length == length || name.data[name.length - length - 1] == '.');
}

// By its full name, or else by its last parts if no other model has those.
static const Model *find_model(const Plan *plan, const char *typed) {
    const Model *found = NULL;
    bool several = false;
    for (int side = 0; side < 2; side++) {
        EACH (Model *const, model, (side ? plan->before : plan->after)->models) {
            if (strcmp((*model)->name->text, typed) == 0) {
                return *model;
            }
            if (answers_to(*model, typed)) {
                several |= found && found->id != (*model)->id;
                found = *model;
            }
        }
    }
    return several ? NULL : found;
}

bool losses_find_allowed(Planner *planner, Diagnostics *diagnostics) {
    EACH (const char *const, typed, planner->options->destructive_models) {
        const Model *model = find_model(planner->plan, *typed);
        if (!model) {
            diagnose(planner->arena, diagnostics, SEVERITY_ERROR, "usage", (Span){0},
                     "--allow-destructive-model %s does not name one model", *typed);
            return false;
        }
        *map_slot(planner->arena, &planner->destructive, map_key(model->id)) = planner;
    }
    return true;
}

void losses_guard(Planner *planner, PlanStep *step, const char *loss) {
    if (step->may_lose || planner->options->preview) {
        planner_say(planner, &step->warnings, "it %s", loss);
    } else {
        planner_refuse(planner, step, "destructive",
                       "keep the rows with `lineage adopt`, or pass --allow-destructive", "%s",
                       loss);
    }
}

static bool has_history(const StepDraft *draft) {
    const Model *old = draft->step.old;
    return draft->had >= ROWS_GATHERED || model_setting_is(old, "forward_only", "true") ||
           (model_accumulates(old) && model_setting_is(old, "disable_restatement", "true"));
}

// ---- What tells the rows of an incremental model apart

static const Output *find_column(const Resolved *model, const Name *key) {
    EACH (const Output, column, model->columns) {
        if (column->key == key) {
            return column;
        }
    }
    return NULL;
}

// Adds the columns that a setting lists. False if it lists anything else, or nothing.
static bool add_listed(Planner *planner, const Resolved *model, const char *list, Columns *to) {
    const Dialect *dialect = model->dialect;
    Pieces pieces = pieces_of_text(planner->arena, dialect, text_of(list ? list : ""), 0);
    PieceLists items = pieces_split(planner->arena, pieces);
    bool all = items.count;
    EACH (const Pieces, item, items) {
        const Name *name =
            intern(planner->worker, piece_value(planner->arena, dialect, item->items));
        const Name *key = dialect_fold(planner->worker, dialect->column_case, name,
                                       item->items->kind == PIECE_QUOTED);
        const Output *column = item->count == 1 ? find_column(model, key) : NULL;
        if (!column && item->count == 1 && !columns_are_known(model)) {
            column =
                arena_copy(planner->arena, &(Output){.name = name, .key = key}, sizeof *column);
        }
        if (column) {
            PUSH(planner->arena, *to, column);
        }
        all &= column != NULL;
    }
    return all;
}

static bool depends_on_run(const Resolved *model) {
    bool depends = model->generates;
    EACH (const Statement, statement, model->model->statements) {
        Text sql = span_text(statement->text);
        depends |= memmem(sql.data, sql.length, "@execution_", strlen("@execution_")) ||
                   text_has_word(sql, "now today current_date current_timestamp");
    }
    return depends;
}

// Whether it comes out the same from the same source row. A total moves with each late row.
static bool is_steady(const Output *column, bool only_copies, bool totals_too) {
    EACH (const Edge, input, column->inputs) {
        bool is_total = input->role == ROLE_AGGREGATION || input->role == ROLE_WINDOW ||
                        input->role == ROLE_ROWS;
        if (only_copies ? input->role != ROLE_IDENTITY : is_total && !totals_too) {
            return false;
        }
    }
    return column->key && !column->name_guessed && column->inputs.count;
}

// The step's table has the column, and with `unchanged` computes it as before.
static bool is_carried(const PlanStep *step, const Output *column, bool unchanged) {
    if (!step->change) {
        return true;
    }
    EACH (const ColumnChange, each, step->change->columns) {
        if (each->before == column) {
            return each->after && (!unchanged || each->status == COLUMN_CLEAN);
        }
    }
    return step->resolved->open && (!unchanged || !step->change->rows_dirty);
}

// Its time column and its key. Without a key, all that stays the same for the same source row.
static void choose_columns(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    RowCheck *check = &step->check;
    const Resolved *before = step->before;
    add_listed(planner, before, model_setting(planner->arena, step->old, "time_column"),
               &check->columns);
    // A model that stamps its rows with the day of the run may record a state that is gone.
    bool stamps =
        check->columns.count && columns_are_known(before) && !check->columns.items[0]->inputs.count;
    bool keyed =
        add_listed(planner, before, model_merge_key(planner->arena, step->old), &check->columns);
    check->by_old = !check->by_new || (step->change && (step->change->rows_dirty || stamps));
    EACH (const Output *const, column, check->columns) {
        check->by_old |= !is_carried(step, *column, true);
        check->by_new &= is_carried(step, *column, false);
    }
    // A restatement is there to change values.
    if (draft->restated || (keyed && !stamps)) {
        return;
    }
    bool only_copies = depends_on_run(before);
    EACH (const Output, column, before->columns) {
        if (is_steady(column, only_copies, stamps) &&
            (!check->by_new || is_carried(step, column, !check->by_old))) {
            PUSH(planner->arena, check->columns, column);
        }
    }
}

static Intervals replay_intervals(const Planner *planner, const PlanStep *step) {
    Plan aside = *planner->plan; // takes the refusals
    Planner replaying = *planner;
    PlanStep replay = {.model = step->old, .old = step->old};
    aside.refusals = (Diagnostics){0};
    replaying.plan = &aside;
    bool bounded = step->intervals.batches &&
                   (step->strategy == STRATEGY_IN_PLACE || !model_property(step->old, "start"));
    intervals_choose(&replaying, &replay, bounded ? step->intervals.range : UNBOUNDED, false);
    return replay.intervals;
}

static bool takes_rows_away(const PlanStep *step) {
    if (step->strategy == STRATEGY_IN_PLACE) {
        return !model_property(step->model, "unique_key");
    }
    return step->kind != STEP_ALTER && step->kind != STEP_REUSE && step->kind != STEP_DRY_RUN;
}

void losses_plan_check(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    ProjectKind project = planner->plan->before->kind;
    bool is_new = !step->old || step->old->storage == STORAGE_INLINE;
    if (!takes_rows_away(step)) {
        return;
    }
    if (!is_new && step->strategy != STRATEGY_IN_PLACE && has_history(draft)) {
        losses_guard(planner, step,
                     step->old->storage == STORAGE_SOURCE ? LOSES_SOURCE : LOSES_HISTORY);
        return;
    }
    if (planner->options->preview || project == PROJECT_DBT) {
        return;
    }
    if (step->may_lose && is_new) {
        planner_say(planner, &step->warnings, "a table or view that has its name will be lost");
    }
    if (is_new || draft->had != ROWS_REPLAYABLE) {
        return;
    }
    if (step->may_lose) {
        planner_say(planner, &step->warnings, "it " LOSES_HISTORY ", if it has any");
        return;
    }
    step->check = (RowCheck){.due = true,
                             .whole_rows = project == PROJECT_PLAIN,
                             .by_new = step->kind != STEP_DROP && model_is_table(step->model),
                             .by_old = true};
    if (step->check.whole_rows) {
        planner_say(planner, &step->notes,
                    "others may load it too, so first check that the old SQL gives all its rows");
        return;
    }
    choose_columns(planner, draft);
    if (step->check.by_old) {
        step->check.replay = replay_intervals(planner, step);
    }
}
