// Turns diffs into tallies, and adds those up.
#include "backtest/trials.h"

#include "diff/opaque_cost.h"
#include "files/files.h"

bool run_start(Run *run, Pool *pool, const BacktestOptions *options, Diagnostics *diagnostics) {
    *run = (Run){pool, options, NEW(pool_worker(pool)->arena, Backtest),
                 .lock = PTHREAD_MUTEX_INITIALIZER};
    if (options->costs && !costs_read(pool, options->costs, &run->costs, diagnostics)) {
        return false;
    }
    run->backtest->project = project_load(pool, options->place, options->load, diagnostics);
    return run->backtest->project;
}

static void amount_add(Amount *sum, Amount more) {
    sum->count += more.count;
    sum->cost += more.cost;
}

static const char *copy(Arena *arena, const char *string) {
    return string ? text_copy(arena, text_of(string)) : NULL;
}

static uint64_t culprit_key(const char *kind, const char *name, const char *remedy) {
    Hash parts[] = {hash_text(text_of(kind)), hash_text(text_of(name)), hash_number(!remedy)};
    return hash_list(parts, COUNT_OF(parts)).low | 1;
}

// The culprit's place in `culprits`, which is their count if it is not there yet.
static uint32_t place_of(Arena *arena, Map *places, uint64_t key, const Culprits *culprits) {
    void **slot = map_slot(arena, places, key);
    *slot = *slot ? *slot : arena_copy(arena, &culprits->count, sizeof culprits->count);
    return *(const uint32_t *)*slot;
}

static Culprit culprit_of(Arena *arena, const Blame *blame) {
    Location at = span_locate(blame->at);
    return (Culprit){blame->kind,
                     copy(arena, blame->name),
                     copy(arena, blame->problem),
                     copy(arena, blame->remedy),
                     copy(arena, at.path),
                     at.line,
                     .trials = 1};
}

static void count_diff(const Run *run, Arena *arena, BacktestTrial *trial, Worker *worker,
                       const Diff *diff) {
    Tally *tally = &trial->tally;
    *tally = (Tally){.skipped = diff->skipped,
                     .broken = diff->broken,
                     .broken_tests = diff->failures.count,
                     .opaque = diff->opaque,
                     .opaque_cost = verdict_opaque_cost(worker->arena, diff),
                     .removed = diff->removed,
                     .untouched = diff->untouched};
    const Blame **blames = blame_rebuilds(worker, diff);
    Map places = {0};
    for (uint32_t i = 0; i < diff->models.count; i++) {
        const ModelChange *change = diff->models.items[i];
        if (change->source || !change->table_level) {
            continue;
        }
        const double *cost = costs_find(&run->costs, change->after->model);
        Amount one = {1, cost ? *cost : 0};
        tally->unpriced +=
            run->costs.unit && !cost && change->after->model->storage != STORAGE_INLINE;
        amount_add(&tally->table_level, one);
        amount_add(&tally->rebuilt, change->rebuild ? one : (Amount){0});
        amount_add(&tally->added, change->change == CHANGE_ADDED ? one : (Amount){0});
        const Blame *blame = blames[i];
        if (blame) {
            amount_add(&tally->unproved, blame->remedy ? one : (Amount){0});
            uint32_t at =
                place_of(worker->arena, &places,
                         culprit_key(blame->kind, blame->name, blame->remedy), &trial->culprits);
            if (at == trial->culprits.count) {
                PUSH(arena, trial->culprits, culprit_of(arena, blame));
            }
            amount_add(&trial->culprits.items[at].rebuilt, one);
        }
    }
}

static const char *describe_error(Arena *arena, const Diagnostics *errors) {
    EACH (const Diagnostic, error, *errors) {
        Location at = span_locate(error->span);
        if (error->severity == SEVERITY_ERROR) {
            return at.path ? text_format(arena, "%s:%u:%u: %s", at.path, at.line, at.column,
                                         error->message)
                           : copy(arena, error->message);
        }
    }
    return "the project has changed since the run began";
}

void run_record(Run *run, Arena *arena, BacktestTrial *trial, Worker *worker, const Diff *diff,
                const Diagnostics *errors) {
    if (diff) {
        count_diff(run, arena, trial, worker, diff);
    } else {
        trial->failure = describe_error(arena, errors);
    }
    if (run->options->progress) {
        pthread_mutex_lock(&run->lock);
        run->options->progress(run->options->progress_context, ++run->done,
                               run->backtest->trials.count);
        pthread_mutex_unlock(&run->lock);
    }
}

static void tally_add(Tally *sum, const Tally *more) {
    amount_add(&sum->table_level, more->table_level);
    amount_add(&sum->rebuilt, more->rebuilt);
    amount_add(&sum->added, more->added);
    amount_add(&sum->unproved, more->unproved);
    sum->skipped += more->skipped;
    sum->broken += more->broken;
    sum->broken_tests += more->broken_tests;
    sum->opaque += more->opaque;
    sum->opaque_cost += more->opaque_cost;
    sum->removed += more->removed;
    sum->untouched += more->untouched;
    sum->unpriced += more->unpriced;
}

static int compare_culprits(const void *left, const void *right) {
    const Culprit *a = left;
    const Culprit *b = right;
    return a->rebuilt.cost != b->rebuilt.cost     ? (a->rebuilt.cost > b->rebuilt.cost ? -1 : 1)
           : a->rebuilt.count != b->rebuilt.count ? (a->rebuilt.count > b->rebuilt.count ? -1 : 1)
           : strcmp(a->name, b->name)             ? strcmp(a->name, b->name)
                                                  : strcmp(a->kind, b->kind);
}

const Backtest *run_finish(Run *run, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(run->pool)->arena;
    Backtest *backtest = run->backtest;
    Map places = {0};
    EACH (const BacktestTrial, trial, backtest->trials) {
        tally_add(&backtest->total, &trial->tally);
        backtest->unreadable += trial->failure != NULL;
        EACH (const Culprit, culprit, trial->culprits) {
            Culprits *all = culprit->remedy ? &backtest->doubts : &backtest->edits;
            uint32_t at = place_of(arena, &places,
                                   culprit_key(culprit->kind, culprit->name, culprit->remedy), all);
            if (at == all->count) {
                PUSH(arena, *all, *culprit);
            } else {
                amount_add(&all->items[at].rebuilt, culprit->rebuilt);
                all->items[at].trials++;
            }
        }
    }
    SORT(backtest->doubts, compare_culprits);
    SORT(backtest->edits, compare_culprits);
    backtest->unit = run->costs.unit;
    if (backtest->total.unpriced) {
        diagnose(arena, diagnostics, SEVERITY_WARNING, "no-cost", (Span){0},
                 "%llu of the %llu rebuilds are of models that %s lacks, and count as free",
                 (unsigned long long)backtest->total.unpriced,
                 (unsigned long long)backtest->total.table_level.count, run->options->costs)
            ->hint = "take the costs from a run that built every model";
    }
    return backtest;
}
