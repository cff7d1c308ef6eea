// Turns a diff into the steps that roll it out. It connects to nothing and keeps no state.
#pragma once

#include "diff/diff.h"
#include "lineage/syntax.h"
#include "plan/clock.h"

typedef enum {
    STEP_CREATE,
    STEP_REBUILD,
    STEP_BACKFILL, // loads an incremental model that exists
    STEP_ALTER,    // keeps the table and its rows, and changes its columns
    STEP_REDEFINE, // a view
    STEP_DRY_RUN,  // skipped, but checked
    STEP_REUSE,
    STEP_DROP,
    STEP_KINDS,
} StepKind;

// How a table that exists gets its new rows.
typedef enum {
    STRATEGY_NONE,
    STRATEGY_SWAP,
    STRATEGY_TRUNCATE,
    STRATEGY_DROP,
    STRATEGY_MERGE,
    STRATEGY_IN_PLACE, // a range is replaced; never asked for
} Strategy;

typedef VECTOR(const char *) Sentences;

// Zeroed, these are the defaults. Times are as for moment_read, and have been checked.
typedef struct {
    Strategy strategy;
    const char *start, *end, *execution_time, *effective_from;
    Sentences restate;
    Sentences destructive_models; // for which allow_destructive holds in any case
    bool skip_backfill, forward_only, preview, allow_destructive, keep_old, drop_removed;
} PlanOptions;

typedef enum {
    ALTER_ADD,
    ALTER_WIDEN,
    ALTER_RETYPE, // values may be lost
    ALTER_DROP,
} AlterationKind;

typedef struct {
    AlterationKind kind;
    const Name *name, *key;
    const Name *type; // the new one, or NULL if it is not known
} Alteration;

typedef VECTOR(Alteration) Alterations;

// What an incremental model loads. Without a period it loads nothing.
typedef struct {
    const Period *period;
    Range range;
    int64_t batch_size, batches; // periods in a query, and queries
} Intervals;

Range intervals_batch(const Intervals *intervals, int64_t index);

typedef VECTOR(const Output *) Columns;

// How a script shows that each row which a step takes away is put back, or could be.
typedef struct {
    bool due;
    bool whole_rows; // else rows are told apart by `columns`
    Columns columns;
    bool by_new;      // a row is safe if the step loads it again
    bool by_old;      // a row is safe if the old definition still gives it
    Intervals replay; // over which that is run
} RowCheck;

typedef struct {
    StepKind kind;
    const Resolved *resolved;  // the new side, unless it is dropped
    const Model *model;        // of that
    const Model *old;          // NULL if it is new
    const Resolved *before;    // of that
    const ModelChange *change; // NULL if it is only restated
    uint32_t wave;             // from 1; 0 if there is nothing to run
    Strategy strategy;
    Intervals intervals;
    Alterations alterations;
    bool same_table; // it surely has the columns, types and layout that it had
    bool unbounded;  // nothing says where its history starts
    bool may_lose;   // the user allows it to lose what cannot be put back
    RowCheck check;
    Columns doubtful;              // kept columns whose type may not hold what is loaded into them
    Sentences grants;              // all that the project grants and revokes on it, as SQL
    uint32_t kept_grants;          // how many of those the old project granted too
    uint32_t materialized_readers; // the views of the old project that store its rows
    Sentences reasons;
    Sentences notes;    // how it is done, where that is not as asked
    Sentences warnings; // what to think about first
} PlanStep;

// Whether it puts a new object in the place of the old one.
bool step_replaces(const PlanStep *step);

// The statements that deploy changed grants, owners and comments.
typedef struct {
    Sentences first, last; // before any step, and after all
    const char *obstacle;  // why a script cannot run them all, or NULL
} Access;

typedef struct {
    const Project *before, *after;
    const struct Side *analysed; // that has the models which the diff does not, or NULL
    PlanOptions options;
    Moment now;
    VECTOR(const PlanStep *) steps; // by wave, then those with nothing to run
    Map step_of;                    // by the address of a Model
    uint32_t waves;
    Access access;
    Diagnostics refusals; // if there are any, there are no steps

    // Set by plan_write_scripts.
    Text script, rollback;
    Diagnostics script_refusals; // if there are any, both are empty
} Plan;

// NULL, with an error, if a model or a column to restate does not exist.
Plan *plan_make(Pool *pool, const Diff *diff, const PlanOptions *options, Diagnostics *diagnostics);
// `syntax` has the statements of the diff and of `analysed`.
void plan_write_scripts(Pool *pool, Plan *plan, const Syntax *syntax);

const char *step_kind_name(StepKind kind);
const char *strategy_name(Strategy strategy); // NULL for STRATEGY_NONE
const char *alteration_name(AlterationKind kind);
