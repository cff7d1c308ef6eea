#include "report/backtest.h"
#include "report/printer.h"

enum {
    MOST_DOUBTS = 10,
    MOST_EDITS = 5,
    MOST_COMMITS = 20,
    LONGEST_SUBJECT = 60,
    LABEL_WIDTH = 24,
    NUMBER_WIDTH = 10,
};

static void write_amount(Printer *printer, Ink ink, const Backtest *backtest, Amount amount) {
    print_format(printer, ink, "%*llu", NUMBER_WIDTH, (unsigned long long)amount.count);
    if (backtest->unit) {
        print_format(printer, ink, " %*.2f", NUMBER_WIDTH, amount.cost);
    }
}

static void write_heads(Printer *printer, const Backtest *backtest) {
    print_format(printer, INK_DIM, "%*s", NUMBER_WIDTH, "rebuilds");
    if (backtest->unit) {
        print_format(printer, INK_DIM, " %*s", NUMBER_WIDTH, backtest_unit(backtest));
    }
    print_end(printer);
}

static void write_totals(Printer *printer, const Report *report) {
    Total totals[TOTAL_COUNT];
    backtest_totals(report, totals);
    print_end(printer);
    print_pad(printer, LABEL_WIDTH);
    write_heads(printer, report->backtest);
    for (const Total *total = totals; total < totals + TOTAL_COUNT; total++) {
        Ink ink = total == &totals[TOTAL_COUNT - 1] ? INK_GREEN : INK_PLAIN;
        print_format(printer, ink, "%s%s", total->is_part ? "    " : "  ", total->label);
        print_pad(printer, LABEL_WIDTH);
        write_amount(printer, ink, report->backtest, total->amount);
        if (*total->remark) {
            print_format(printer, INK_DIM, "  %s", total->remark);
        }
        print_end(printer);
    }
}

static uint32_t start_section(Printer *printer, const char *title, uint32_t count, uint32_t most) {
    if (count) {
        print_end(printer);
        print_line(printer, INK_BOLD, "%s (%u)", title, count);
    }
    return printer_shown(printer, count, most);
}

static void end_section(Printer *printer, uint32_t left_out, const char *noun) {
    printer->indent = 2;
    print_rest(printer, left_out, noun);
    printer->indent = 0;
}

static void write_culprits(Printer *printer, const Report *report, const char *title,
                           Culprits culprits, uint32_t most) {
    uint32_t shown = start_section(printer, title, culprits.count, most);
    for (const Culprit *culprit = culprits.items; culprit < culprits.items + shown; culprit++) {
        write_amount(printer, INK_PLAIN, report->backtest, culprit->rebuilt);
        uint32_t margin = printer->width + 2;
        print_format(printer, INK_BOLD, "  %s", culprit_title(report->worker->arena, culprit));
        if (culprit->problem) {
            print_format(printer, INK_PLAIN, ": %s", culprit->problem);
        }
        print_line(printer, INK_DIM, "%s%s", culprit->file ? "  " : "",
                   culprit_place(report, culprit));
        if (culprit->remedy) {
            print_pad(printer, margin);
            print_text(printer, INK_CYAN, text_of("remedy: "));
            print_line(printer, INK_PLAIN, "%s", culprit->remedy);
        }
    }
    end_section(printer, culprits.count - shown, "cause");
}

static void write_commits(Printer *printer, const Report *report) {
    BacktestTrials trials = backtest_ranked(report);
    uint32_t shown =
        start_section(printer, "Commits with something to rebuild", trials.count, MOST_COMMITS);
    if (shown) {
        print_line(printer, INK_DIM, "%22s  table-level  lineage   new", "");
    }
    for (const BacktestTrial *trial = trials.items; trial < trials.items + shown; trial++) {
        const Tally *tally = &trial->tally;
        print_format(printer, INK_DIM, "  %.*s  %-10s", SHORT_ID, trial->commit, trial->date);
        print_line(printer, INK_PLAIN, "  %11llu  %7llu  %4llu  %s",
                   (unsigned long long)tally->table_level.count,
                   (unsigned long long)tally->rebuilt.count, (unsigned long long)tally->added.count,
                   text_excerpt(report->worker->arena, text_of(trial->subject), LONGEST_SUBJECT));
    }
    end_section(printer, trials.count - shown, "commit");
}

static void write_spread(Printer *printer, const Report *report) {
    static const unsigned percentiles[] = {0, 25, 50, 75, 90, 100};
    BacktestTrials trials = backtest_ranked(report);
    if (trials.count) {
        print_end(printer);
        print_line(printer, INK_BOLD, "Columns by their saving");
        print_line(printer, INK_DIM, "  percentile  table-level  lineage");
    }
    for (size_t i = 0; trials.count && i < COUNT_OF(percentiles); i++) {
        const BacktestTrial *trial =
            &trials.items[(size_t)(trials.count - 1) * percentiles[i] / 100];
        print_line(printer, INK_PLAIN, "  %10u  %11llu  %7llu  %s.%s", percentiles[i],
                   (unsigned long long)trial->tally.table_level.count,
                   (unsigned long long)trial->tally.rebuilt.count, trial->model, trial->column);
    }
}

static void write_failures(Printer *printer, const Backtest *backtest) {
    uint32_t shown =
        start_section(printer, "Could not be read", backtest->unreadable, MOST_COMMITS);
    uint32_t written = 0;
    EACH (const BacktestTrial, trial, backtest->trials) {
        if (trial->failure && written++ < shown) {
            print_format(printer, INK_YELLOW, "  %.*s", trial->commit ? SHORT_ID : -1,
                         trial->commit ? trial->commit : trial->column);
            print_line(printer, INK_PLAIN, "  %s", trial->failure);
        }
    }
    end_section(printer, backtest->unreadable - shown, "commit");
}

void report_backtest_text(const Report *report, Buffer *out) {
    const Backtest *backtest = report->backtest;
    Printer printer = printer_for(report, out);
    print_line(&printer, INK_BOLD, "%s: %s", backtest_scope(report), backtest_headline(report));
    write_totals(&printer, report);
    write_culprits(&printer, report, "Not understood, the costliest first", backtest->doubts,
                   MOST_DOUBTS);
    if (backtest->columns) {
        write_spread(&printer, report);
    } else {
        write_culprits(&printer, report, "Edits that reached furthest", backtest->edits,
                       MOST_EDITS);
        write_commits(&printer, report);
    }
    write_failures(&printer, backtest);
}
