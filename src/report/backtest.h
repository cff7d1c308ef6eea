// The words and figures that the text and the page of a backtest share.
#pragma once

#include "report/report.h"

// One line of the table of totals.
typedef struct {
    const char *label, *remark;
    Amount amount;
    bool is_part; // of the line above that is none
} Total;

enum {
    TOTAL_COUNT = 6,
    SHORT_ID = 8,
};

void backtest_totals(const Report *report, Total totals[static TOTAL_COUNT]);
// Such as "30 commits, 2024-01-05 to 2024-06-30".
const char *backtest_scope(const Report *report);
// Such as "lineage skips 41% of what a table-level tool rebuilds".
const char *backtest_headline(const Report *report);
// The unit of costs, as the head of a column.
const char *backtest_unit(const Backtest *backtest);
// Such as "model orders".
const char *culprit_title(Arena *arena, const Culprit *culprit);
// Such as "models/orders.sql:3", or empty.
const char *culprit_place(const Report *report, const Culprit *culprit);
// Those that were read: commits with anything to rebuild, or columns by their saving.
BacktestTrials backtest_ranked(const Report *report);
