#include "report/backtest.h"
#include "report/pen.h"

enum {
    MOST_DOUBTS = 10,
    MOST_EDITS = 5,
    MOST_COMMITS = 20,
    LONGEST_SUBJECT = 60,
    LABEL_WIDTH = 24,
    NUMBER_WIDTH = 10,
};

static void write_amount(Pen *pen, Ink ink, const Backtest *backtest, Amount amount) {
    pen_format(pen, ink, "%*llu", NUMBER_WIDTH, (unsigned long long)amount.count);
    if (backtest->unit) {
        pen_format(pen, ink, " %*.2f", NUMBER_WIDTH, amount.cost);
    }
}

static void write_heads(Pen *pen, const Backtest *backtest) {
    pen_format(pen, INK_DIM, "%*s", NUMBER_WIDTH, "rebuilds");
    if (backtest->unit) {
        pen_format(pen, INK_DIM, " %*s", NUMBER_WIDTH, backtest_unit(backtest));
    }
    pen_end(pen);
}

static void write_totals(Pen *pen, const Report *report) {
    Total totals[TOTAL_COUNT];
    backtest_totals(report, totals);
    pen_end(pen);
    pen_pad(pen, LABEL_WIDTH);
    write_heads(pen, report->backtest);
    for (const Total *total = totals; total < totals + TOTAL_COUNT; total++) {
        Ink ink = total == &totals[TOTAL_COUNT - 1] ? INK_GREEN : INK_PLAIN;
        pen_format(pen, ink, "%s%s", total->is_part ? "    " : "  ", total->label);
        pen_pad(pen, LABEL_WIDTH);
        write_amount(pen, ink, report->backtest, total->amount);
        if (*total->remark) {
            pen_format(pen, INK_DIM, "  %s", total->remark);
        }
        pen_end(pen);
    }
}

static uint32_t start_section(Pen *pen, const char *title, uint32_t count, uint32_t most) {
    if (count) {
        pen_end(pen);
        pen_line(pen, INK_BOLD, "%s (%u)", title, count);
    }
    return pen_shown(pen, count, most);
}

static void end_section(Pen *pen, uint32_t left_out, const char *noun) {
    pen->indent = 2;
    pen_rest(pen, left_out, noun);
    pen->indent = 0;
}

static void write_culprits(Pen *pen, const Report *report, const char *title, Culprits culprits,
                           uint32_t most) {
    uint32_t shown = start_section(pen, title, culprits.count, most);
    for (const Culprit *culprit = culprits.items; culprit < culprits.items + shown; culprit++) {
        write_amount(pen, INK_PLAIN, report->backtest, culprit->rebuilt);
        uint32_t margin = pen->width + 2;
        pen_format(pen, INK_BOLD, "  %s", culprit_title(report->worker->arena, culprit));
        if (culprit->problem) {
            pen_format(pen, INK_PLAIN, ": %s", culprit->problem);
        }
        pen_line(pen, INK_DIM, "%s%s", culprit->file ? "  " : "", culprit_place(report, culprit));
        if (culprit->remedy) {
            pen_pad(pen, margin);
            pen_text(pen, INK_CYAN, text_of("remedy: "));
            pen_line(pen, INK_PLAIN, "%s", culprit->remedy);
        }
    }
    end_section(pen, culprits.count - shown, "cause");
}

static void write_commits(Pen *pen, const Report *report) {
    BacktestTrials trials = backtest_ranked(report);
    uint32_t shown =
        start_section(pen, "Commits with something to rebuild", trials.count, MOST_COMMITS);
    if (shown) {
        pen_line(pen, INK_DIM, "%22s  table-level  lineage   new", "");
    }
    for (const BacktestTrial *trial = trials.items; trial < trials.items + shown; trial++) {
        const Tally *tally = &trial->tally;
        pen_format(pen, INK_DIM, "  %.*s  %-10s", SHORT_ID, trial->commit, trial->date);
        pen_line(pen, INK_PLAIN, "  %11llu  %7llu  %4llu  %s",
                 (unsigned long long)tally->table_level.count,
                 (unsigned long long)tally->rebuilt.count, (unsigned long long)tally->added.count,
                 text_excerpt(report->worker->arena, text_of(trial->subject), LONGEST_SUBJECT));
    }
    end_section(pen, trials.count - shown, "commit");
}

static void write_spread(Pen *pen, const Report *report) {
    static const unsigned percentiles[] = {0, 25, 50, 75, 90, 100};
    BacktestTrials trials = backtest_ranked(report);
    if (trials.count) {
        pen_end(pen);
        pen_line(pen, INK_BOLD, "Columns by their saving");
        pen_line(pen, INK_DIM, "  percentile  table-level  lineage");
    }
    for (size_t i = 0; trials.count && i < COUNT_OF(percentiles); i++) {
        const BacktestTrial *trial =
            &trials.items[(size_t)(trials.count - 1) * percentiles[i] / 100];
        pen_line(pen, INK_PLAIN, "  %10u  %11llu  %7llu  %s.%s", percentiles[i],
                 (unsigned long long)trial->tally.table_level.count,
                 (unsigned long long)trial->tally.rebuilt.count, trial->model, trial->column);
    }
}

static void write_failures(Pen *pen, const Backtest *backtest) {
    uint32_t shown = start_section(pen, "Could not be read", backtest->unreadable, MOST_COMMITS);
    uint32_t written = 0;
    EACH (const BacktestTrial, trial, backtest->trials) {
        if (trial->failure && written++ < shown) {
            pen_format(pen, INK_YELLOW, "  %.*s", trial->commit ? SHORT_ID : -1,
                       trial->commit ? trial->commit : trial->column);
            pen_line(pen, INK_PLAIN, "  %s", trial->failure);
        }
    }
    end_section(pen, backtest->unreadable - shown, "commit");
}

void report_backtest_text(const Report *report, Buffer *out) {
    const Backtest *backtest = report->backtest;
    Pen pen = pen_for(report, out);
    pen_line(&pen, INK_BOLD, "%s: %s", backtest_scope(report), backtest_headline(report));
    write_totals(&pen, report);
    write_culprits(&pen, report, "Not understood, the costliest first", backtest->doubts,
                   MOST_DOUBTS);
    if (backtest->columns) {
        write_spread(&pen, report);
    } else {
        write_culprits(&pen, report, "Edits that reached furthest", backtest->edits, MOST_EDITS);
        write_commits(&pen, report);
    }
    write_failures(&pen, backtest);
}
