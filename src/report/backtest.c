#include "report/backtest.h"

#include "files/files.h"
#include "report/printer.h"

// Of the rebuilds that a tool could skip.
static double saved_share(const Backtest *backtest) {
    const Tally *total = &backtest->total;
    double whole = amount_weight(backtest, amount_less(total->table_level, total->added));
    double saved = amount_weight(backtest, amount_less(total->table_level, total->rebuilt));
    return whole > 0 ? 100 * saved / whole : 0;
}

void backtest_totals(const Report *report, Total totals[static TOTAL_COUNT]) {
    const Tally *total = &report->backtest->total;
    Amount reached = amount_less(amount_less(total->rebuilt, total->added), total->unproved);
    const Total all[TOTAL_COUNT] = {
        {"table-level tool", "", total->table_level, false},
        {"lineage", "", total->rebuilt, false},
        {"new models", "nobody can skip these", total->added, true},
        {"reached by a change", "", reached, true},
        {"not understood", "", total->unproved, true},
        {"saved", "", amount_less(total->table_level, total->rebuilt), false},
    };
    memcpy(totals, all, sizeof all);
}

const char *backtest_scope(const Report *report) {
    Arena *arena = report->worker->arena;
    const Backtest *backtest = report->backtest;
    BacktestTrials trials = backtest->trials;
    return backtest->columns
               ? text_format(arena, "%u of %zu columns rewritten, one at a time", trials.count,
                             backtest->columns)
               : text_format(arena, "%u commit%s, %s to %s", trials.count, plural(trials.count),
                             trials.items[trials.count - 1].date, trials.items[0].date);
}

const char *backtest_headline(const Report *report) {
    const Backtest *backtest = report->backtest;
    const Tally *total = &backtest->total;
    if (total->table_level.count == total->added.count) {
        return backtest->unreadable == backtest->trials.count ? "none could be read"
                                                              : "there was nothing to skip";
    }
    return text_format(report->worker->arena, "lineage saves %.0f%% of %s%s", saved_share(backtest),
                       backtest->unit ? "the cost of a table-level tool"
                                      : "a table-level tool's rebuilds",
                       total->added.count ? ", new models aside" : "");
}

const char *backtest_unit(const Backtest *backtest) {
    return *backtest->unit ? backtest->unit : "cost";
}

const char *culprit_title(Arena *arena, const Culprit *culprit) {
    return text_format(arena, "%s %s", culprit->kind, culprit->name);
}

const char *culprit_place(const Report *report, const Culprit *culprit) {
    Arena *arena = report->worker->arena;
    return culprit->file
               ? text_format(arena, "%s:%u", path_join(arena, report->project->root, culprit->file),
                             culprit->line)
               : "";
}

static int compare_savings(const void *left, const void *right) {
    const BacktestTrial *a = left;
    const BacktestTrial *b = right;
    Amount first = amount_less(a->tally.table_level, a->tally.rebuilt);
    Amount second = amount_less(b->tally.table_level, b->tally.rebuilt);
    return first.cost != second.cost     ? (first.cost < second.cost ? -1 : 1)
           : first.count != second.count ? (first.count < second.count ? -1 : 1)
           : strcmp(a->model, b->model)  ? strcmp(a->model, b->model)
                                         : strcmp(a->column, b->column);
}

BacktestTrials backtest_ranked(const Report *report) {
    BacktestTrials ranked = {0};
    EACH (const BacktestTrial, trial, report->backtest->trials) {
        if (!trial->failure && (trial->column || trial->tally.table_level.count)) {
            PUSH(report->worker->arena, ranked, *trial);
        }
    }
    if (report->backtest->columns) {
        SORT(ranked, compare_savings);
    }
    return ranked;
}
