// What the two kinds of backtest have in common. Private to src/backtest.
#pragma once

#include "backtest/backtest.h"

#include <pthread.h>

// ---- costs.c

typedef struct {
    const char *unit; // NULL if there are none
    Map by_name;      // a name or an id, in lower case, to a double
} Costs;

bool costs_read(Pool *pool, const char *path, Costs *costs, Diagnostics *diagnostics);
// NULL if the model has none.
const double *costs_find(const Costs *costs, const Model *model);

// ---- blame.c

typedef struct {
    const char *kind, *name, *problem, *remedy; // as in Culprit
    Span at;
} Blame;

// For each of the diff's models, what its rebuild is put down to. NULL if it is new or not rebuilt.
const Blame **blame_rebuilds(Worker *worker, const Diff *diff);

// ---- trials.c

typedef struct {
    Pool *pool;
    const BacktestOptions *options;
    Backtest *backtest;
    Costs costs;
    pthread_mutex_t lock;
    size_t done;
} Run;

// Reads the costs and the project. False with an error.
bool run_start(Run *run, Pool *pool, const BacktestOptions *options, Diagnostics *diagnostics);
// Fills the trial in, in `arena`, from a diff that was made with `worker`. Or, if `diff` is NULL,
// from the first of the `errors`.
void run_record(Run *run, Arena *arena, BacktestTrial *trial, Worker *worker, const Diff *diff,
                const Diagnostics *errors);
const Backtest *run_finish(Run *run, Diagnostics *diagnostics);
