// A backtest as one web page, which needs no script.
#include "report/backtest.h"
#include "report/printer.h"

extern const char backtest_css[];

enum {
    // The plots, in the units of their viewBox.
    PLOT_WIDTH = 960,
    PLOT_HEIGHT = 220,
    PLOT_LEFT = 56,
    PLOT_TOP = 12,
    PLOT_BOTTOM = 24,
    GRID_LINES = 4,
    MOST_CULPRITS = 50,
};

typedef struct {
    const Report *report;
    const Backtest *backtest;
    Buffer *out;
    BacktestTrials plotted; // from left to right
} Page;

static void add_text(const Page *page, const char *string) {
    Text text = printer_visible(page->report->worker->arena, text_of(string));
    for (size_t i = 0; i < text.length; i++) {
        buffer_format(page->out, strchr("<>&\"'", text.data[i]) ? "&#%d;" : "%c", text.data[i]);
    }
}

// `opening` is the element's name, and any attributes after it.
static void add_element(const Page *page, const char *opening, const char *text) {
    buffer_format(page->out, "<%s>", opening);
    add_text(page, text);
    buffer_format(page->out, "</%.*s>", (int)strcspn(opening, " "), opening);
}

static void add_amount(const Page *page, Amount amount) {
    buffer_format(page->out, "<td class=number>%llu</td>", (unsigned long long)amount.count);
    if (page->backtest->unit) {
        buffer_format(page->out, "<td class=number>%.2f</td>", amount.cost);
    }
}

static void add_amount_heads(const Page *page) {
    add_element(page, "th class=number", "rebuilds");
    if (page->backtest->unit) {
        add_element(page, "th class=number", backtest_unit(page->backtest));
    }
}

static const char *trial_name(const Page *page, const BacktestTrial *trial) {
    Arena *arena = page->report->worker->arena;
    return trial->commit ? text_format(arena, "%.*s", SHORT_ID, trial->commit)
                         : text_format(arena, "%s.%s", trial->model, trial->column);
}

// ---- Plots

typedef struct {
    double top;   // the value at the upper edge
    double width; // of one trial
} Scale;

static double y_of(Scale scale, double value) {
    return PLOT_TOP + PLOT_HEIGHT * (1 - value / scale.top);
}

// Opens a plot with round figures on its axis.
static Scale start_plot(const Page *page, const char *id, const char *title, double most) {
    double step = page->backtest->unit ? 0.001 : 1;
    for (int i = 0; step * GRID_LINES < most; i++) {
        step *= i % 3 == 1 ? 2.5 : 2;
    }
    Scale scale = {step * GRID_LINES, (double)(PLOT_WIDTH - PLOT_LEFT) / page->plotted.count};
    add_element(page, "h2", title);
    buffer_format(page->out, "<svg id=%s role=img aria-label=\"%s\" viewBox=\"0 0 %d %d\">", id,
                  title, PLOT_WIDTH, PLOT_TOP + PLOT_HEIGHT + PLOT_BOTTOM);
    for (int line = 0; line <= GRID_LINES; line++) {
        double y = y_of(scale, step * line);
        buffer_format(page->out,
                      "<path class=grid d=\"M%d %.1fH%d\"/>"
                      "<text class=end x=%d y=%.1f>%.10g</text>",
                      PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 8, y + 4, step * line);
    }
    for (int last = 0; last < 2 && !page->backtest->columns; last++) {
        buffer_format(page->out, "<text%s x=%d y=%d>", last ? " class=end" : "",
                      last ? PLOT_WIDTH : PLOT_LEFT, PLOT_TOP + PLOT_HEIGHT + PLOT_BOTTOM - 6);
        add_text(page, page->plotted.items[last ? page->plotted.count - 1 : 0].date);
        buffer_add_string(page->out, "</text>");
    }
    return scale;
}

static void add_line(const Page *page, Scale scale, bool table_level) {
    double sum = 0;
    buffer_format(page->out, "<path class=\"line %s\" d=\"M%d %.1f",
                  table_level ? "saved" : "reached", PLOT_LEFT, y_of(scale, 0));
    for (uint32_t i = 0; i < page->plotted.count; i++) {
        const Tally *tally = &page->plotted.items[i].tally;
        sum += amount_weight(page->backtest, table_level ? tally->table_level : tally->rebuilt);
        buffer_format(page->out, "L%.1f %.1f", PLOT_LEFT + scale.width * (i + 1), y_of(scale, sum));
    }
    buffer_add_string(page->out, "\"/>");
}

static void add_running_total(const Page *page) {
    Scale scale = start_plot(page, "total", "In all, over time",
                             amount_weight(page->backtest, page->backtest->total.table_level));
    add_line(page, scale, true);
    add_line(page, scale, false);
    buffer_add_string(page->out, "</svg><p class=legend><span class=saved>table-level tool</span>"
                                 "<span class=reached>lineage</span></p>");
}

static void add_bar(const Page *page, Scale scale, uint32_t index) {
    static const char *const classes[] = {"added", "reached", "unproved", "saved"};
    const BacktestTrial *trial = &page->plotted.items[index];
    const Tally *tally = &trial->tally;
    const Amount tops[] = {tally->added, amount_less(tally->rebuilt, tally->unproved),
                           tally->rebuilt, tally->table_level};
    buffer_add_string(page->out, "<g>");
    add_element(page, "title",
                text_format(page->report->worker->arena, "%s%s%s: %llu of %llu",
                            trial_name(page, trial), trial->commit ? " " : "",
                            trial->commit ? trial->subject : "",
                            (unsigned long long)tally->rebuilt.count,
                            (unsigned long long)tally->table_level.count));
    double base = y_of(scale, 0);
    for (size_t i = 0; i < COUNT_OF(tops); i++) {
        double top = y_of(scale, amount_weight(page->backtest, tops[i]));
        if (top < base) {
            buffer_format(page->out, "<rect class=%s x=%.2f y=%.1f width=%.2f height=%.1f />",
                          classes[i], PLOT_LEFT + scale.width * (index + 0.1), top,
                          scale.width * 0.8, base - top);
        }
        base = top;
    }
    buffer_add_string(page->out, "</g>");
}

static void add_bars(const Page *page) {
    double most = 0;
    EACH (const BacktestTrial, trial, page->plotted) {
        double weight = amount_weight(page->backtest, trial->tally.table_level);
        most = weight > most ? weight : most;
    }
    Scale scale = start_plot(
        page, "each", page->backtest->columns ? "By column, the least saving first" : "By commit",
        most);
    for (uint32_t i = 0; i < page->plotted.count; i++) {
        if (page->plotted.items[i].tally.table_level.count) {
            add_bar(page, scale, i);
        }
    }
    buffer_add_string(page->out, "</svg><p class=legend><span class=added>new models</span>"
                                 "<span class=reached>reached by a change</span>"
                                 "<span class=unproved>not understood</span>"
                                 "<span class=saved>saved</span></p>");
}

// ---- Tables

static void add_totals(const Page *page) {
    Total totals[TOTAL_COUNT];
    backtest_totals(page->report, totals);
    buffer_add_string(page->out, "<table id=totals><tr><td></td>");
    add_amount_heads(page);
    for (const Total *total = totals; total < totals + TOTAL_COUNT; total++) {
        buffer_add_string(page->out, total->is_part ? "<tr class=part>" : "<tr>");
        add_element(page, "th", total->label);
        add_amount(page, total->amount);
        add_element(page, "td class=quiet", total->remark);
    }
    buffer_add_string(page->out, "</table>");
}

static void add_culprits(const Page *page, const char *id, const char *title, Culprits culprits) {
    if (!culprits.count) {
        return;
    }
    add_element(page, "h2", title);
    buffer_format(page->out, "<table id=%s><tr>", id);
    add_amount_heads(page);
    for (uint32_t i = 0; i < culprits.count && (i < MOST_CULPRITS || page->report->all); i++) {
        const Culprit *culprit = &culprits.items[i];
        buffer_add_string(page->out, "<tr>");
        add_amount(page, culprit->rebuilt);
        buffer_add_string(page->out, "<td>");
        add_element(page, "b", culprit_title(page->report->worker->arena, culprit));
        add_element(page, "span class=place", culprit_place(page->report, culprit));
        if (culprit->remedy) {
            add_element(page, "div", culprit->problem);
            add_element(page, "div class=remedy", culprit->remedy);
        }
        buffer_add_string(page->out, "</td>");
    }
    buffer_add_string(page->out, "</table>");
}

static void add_trials(const Page *page) {
    const Backtest *backtest = page->backtest;
    buffer_format(page->out,
                  "<details%s><summary>Every %s%s</summary><table id=trials><tr><td><td>"
                  "<th class=number>table-level<th class=number>lineage<th class=number>new",
                  backtest->unreadable ? " open" : "", backtest->columns ? "column" : "commit",
                  backtest->unreadable
                      ? text_format(page->report->worker->arena, ", of which %u could not be read",
                                    backtest->unreadable)
                      : "");
    EACH (const BacktestTrial, trial, backtest->trials) {
        buffer_add_string(page->out, "<tr>");
        add_element(page, "td class=id", trial_name(page, trial));
        add_element(page, "td class=id", trial->commit ? trial->date : "");
        const Amount amounts[] = {trial->tally.table_level, trial->tally.rebuilt,
                                  trial->tally.added};
        for (size_t i = 0; i < COUNT_OF(amounts); i++) {
            buffer_format(page->out, trial->failure ? "<td>" : "<td class=number>%llu",
                          (unsigned long long)amounts[i].count);
        }
        buffer_add_string(page->out, "<td>");
        add_text(page, trial->commit ? trial->subject : "");
        if (trial->failure) {
            add_element(page, "div class=failure", trial->failure);
        }
    }
    buffer_add_string(page->out, "</table></details>");
}

void report_backtest_html(const Report *report, Buffer *out) {
    const Backtest *backtest = report->backtest;
    Page page = {report, backtest, out,
                 backtest->columns ? backtest_ranked(report) : (BacktestTrials){0}};
    for (uint32_t i = backtest->columns ? 0 : backtest->trials.count; i--;) {
        PUSH(report->worker->arena, page.plotted, backtest->trials.items[i]);
    }
    buffer_format(out,
                  "<!doctype html>\n<html lang=en><meta charset=utf-8>"
                  "<meta http-equiv=Content-Security-Policy "
                  "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
                  "<meta name=viewport content=\"width=device-width, initial-scale=1\">"
                  "<title>lineage backtest</title><style>%s</style><main>",
                  backtest_css);
    add_element(&page, "h1", backtest_headline(report));
    add_element(&page, "p class=quiet", backtest_scope(report));
    add_totals(&page);
    if (page.plotted.count && !backtest->columns) {
        add_running_total(&page);
    }
    if (page.plotted.count) {
        add_bars(&page);
    }
    add_culprits(&page, "causes", "Not understood, the costliest first", backtest->doubts);
    add_culprits(&page, "edits", "Edits that reached furthest",
                 backtest->columns ? (Culprits){0} : backtest->edits);
    add_trials(&page);
    buffer_add_string(out, "</main></html>\n");
}
