// What column-level verdicts save: many changes are tried, and their rebuilds are totalled and
// traced to what caused them.
#pragma once

#include "diff/diff.h"
#include "project/load.h"

// Rebuilds, by number and by what they cost.
typedef struct {
    uint64_t count;
    double cost;
} Amount;

typedef struct {
    Amount table_level, rebuilt;
    Amount added;    // new models, which are among both of those
    Amount unproved; // among `rebuilt`: it took something that is not understood to reach them
    uint64_t skipped, broken, broken_tests, opaque, removed, untouched; // as in Diff
    uint64_t opaque_cost;                                               // see verdict_opaque_cost
    uint64_t unpriced; // of `table_level`, if there are costs
} Tally;

// What rebuilds are put down to.
typedef struct {
    const char *kind; // "model", "macro", "variable", "setting", "source", "function" or "package"
    const char *name;
    // These two are NULL for an edit, which reaches what it rebuilds.
    const char *problem, *remedy;
    const char *file; // or NULL
    uint32_t line;
    Amount rebuilt;
    uint32_t trials; // in which it caused any
} Culprit;

typedef VECTOR(Culprit) Culprits;

// Of a trial: a commit against the one before, or the project with one column rewritten.
typedef struct {
    const char *commit, *date, *subject;
    const char *model, *column;
    const char *failure; // why it could not be read, or NULL
    Tally tally;
    Culprits culprits;
} BacktestTrial;

typedef VECTOR(BacktestTrial) BacktestTrials;

typedef struct {
    const Project *project; // as the working tree has it
    BacktestTrials trials;  // commits come newest first
    Tally total;
    uint32_t unreadable;
    size_t columns;         // that the project has, if some of those were tried
    Culprits doubts, edits; // the costliest first
    const char *unit;       // of costs; NULL without any
} Backtest;

// Called on any thread, but never on two at once.
typedef void Progress(void *context, size_t done, size_t total);

typedef struct {
    ProjectPlace place;
    const LoadOptions *load;
    const char *costs;  // the path of run_results.json or of a CSV, or NULL
    uint32_t most;      // commits or columns
    Progress *progress; // or NULL
    void *progress_context;
} BacktestOptions;

// Both return NULL with an error.
const Backtest *backtest_history(Pool *pool, const BacktestOptions *options,
                                 Diagnostics *diagnostics);
const Backtest *backtest_columns(Pool *pool, const BacktestOptions *options,
                                 Diagnostics *diagnostics);

// What a tally is judged by: the cost if there are costs, else the number.
static inline double amount_weight(const Backtest *backtest, Amount amount) {
    return backtest->unit ? amount.cost : (double)amount.count;
}

static inline Amount amount_less(Amount whole, Amount part) {
    return (Amount){whole.count - part.count, whole.cost - part.cost};
}
