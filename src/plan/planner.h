// What the parts that decide the steps share.
#pragma once

#include "lineage/analysis.h"
#include "plan/plan.h"
#include "plan/traits.h"
#include "plan/writes.h"

// A step while it is decided, with what its descendants need to know of it.
typedef struct {
    PlanStep step;   // first, so that Plan.step_of leads to both
    bool replaced;   // readers that hold on to the object, not its name, would see the old one
    bool same_types; // all of its columns surely have the types that they had
    bool forward;    // its history stays as it is, although its definition changed
    bool overwrites; // it is new, but a table of its name was read before
    bool restated;
    Provenance had, has; // of its rows on each side
    Range stale;         // the rows that its restatement makes stale below it
    Moment loaded;       // the earliest time that is loaded again in it or above it
    uint32_t depth;      // the last wave in it or above it
    uint32_t ordinal;    // parents first
} StepDraft;

typedef struct {
    Worker *worker;
    Arena *arena;
    Plan *plan;
    const PlanOptions *options;
    const Diff *diff;
    bool same_functions;
    Range asked;     // by --start and --end, else without bounds
    Map destructive; // the models of --allow-destructive-model, by id
    Map restated;    // the reason, by the address of a Model
    VECTOR(StepDraft *) drafts;
} Planner;

#define UNBOUNDED ((Range){INT64_MIN, INT64_MAX})

// Reads the times among the plan's options.
Planner planner_start(Worker *worker, Plan *plan);
// NULL if the plan has none for it, or none yet.
const StepDraft *planner_draft(const Planner *planner, const Resolved *model);
void planner_say(const Planner *planner, Sentences *to, const char *format, ...) PRINTF_LIKE(3, 4);
// The message follows the model's name.
void planner_refuse(Planner *planner, const PlanStep *step, const char *code, const char *hint,
                    const char *format, ...) PRINTF_LIKE(5, 6);

// ---- intervals.c

// Sets the step's intervals to the part of its history that is within `wanted`, and with
// `look_back` also its lookback before that. Returns whether that is all of its history.
bool intervals_choose(Planner *planner, PlanStep *step, Range wanted, bool look_back);

// ---- columns.c

// Sets same_types and same_table.
void columns_compare(Planner *planner, StepDraft *draft);
// Lists what must be altered in a table that is kept, and refuses what would lose data.
void columns_alter(Planner *planner, StepDraft *draft);
// Whether every column is known by name.
bool columns_are_known(const Resolved *model);
// Why rows cannot be matched by the model's key, or NULL.
const char *columns_merge_obstacle(Planner *planner, const PlanStep *step);

// ---- tables.c

// Decides how a table that the diff rebuilds gets its new rows.
void table_plan_change(Planner *planner, StepDraft *draft);
void table_plan_restatement(Planner *planner, StepDraft *draft);

// ---- losses.c

// Fills in `destructive`. False, with an error, if one of those models does not exist.
bool losses_find_allowed(Planner *planner, Diagnostics *diagnostics);
// Refuses the step, or warns if it may lose. `loss` is one of the two sentences here.
void losses_guard(Planner *planner, PlanStep *step, const char *loss);
#define LOSES_SOURCE "was a source, and the rows of that table would be lost"
#define LOSES_HISTORY "would lose rows that came from elsewhere, or that its sources no longer give"
// Once the step is decided: refuses it, or says what its script must check or what it may lose.
void losses_plan_check(Planner *planner, StepDraft *draft);

// ---- access.c

// Also gives the plan's steps their grants. `plan` is NULL for a rollback.
Access access_compare(Worker *worker, const Project *before, const Project *after,
                      const Plan *plan);

// ---- restate.c

// Fills in `restated`. Returns the analysis of the whole new project, or NULL with an error.
const Analysis *restate_find(Planner *planner, Diagnostics *diagnostics);
