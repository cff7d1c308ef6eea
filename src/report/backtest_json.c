#include "files/document.h"
#include "report/report.h"

static void write_tally(Document *document, const Backtest *backtest, const Tally *tally) {
    const struct {
        const char *key;
        Amount amount;
    } amounts[] = {
        {"rebuild", tally->rebuilt},
        {"table_level", tally->table_level},
        {"added", tally->added},
        {"reached", amount_less(amount_less(tally->rebuilt, tally->added), tally->unproved)},
        {"not_understood", tally->unproved},
        {"saved", amount_less(tally->table_level, tally->rebuilt)}};
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        document_number(document, amounts[i].key, (long long)amounts[i].amount.count);
    }
    document_number(document, "skip", (long long)tally->skipped);
    document_number(document, "broken", (long long)tally->broken);
    document_number(document, "broken_tests", (long long)tally->broken_tests);
    document_number(document, "opaque", (long long)tally->opaque);
    document_number(document, "opaque_cost", (long long)tally->opaque_cost);
    document_number(document, "removed", (long long)tally->removed);
    document_number(document, "untouched", (long long)tally->untouched);
    if (backtest->unit) {
        document_object(document, "cost");
        for (size_t i = 0; i < COUNT_OF(amounts); i++) {
            document_decimal(document, amounts[i].key, amounts[i].amount.cost);
        }
        document_end_object(document);
    }
}

static void write_trial(Document *document, const Backtest *backtest, const BacktestTrial *trial) {
    document_object(document, NULL);
    if (trial->commit) {
        document_string(document, "commit", trial->commit);
        document_string(document, "date", trial->date);
        document_string(document, "subject", trial->subject);
    } else {
        document_string(document, "model", trial->model);
        document_string(document, "column", trial->column);
    }
    document_object(document, "summary");
    write_tally(document, backtest, &trial->tally);
    document_end_object(document);
    document_string(document, "error", trial->failure);
    document_end_object(document);
}

static void write_culprits(Document *document, const char *key, const Backtest *backtest,
                           Culprits culprits) {
    document_array(document, key);
    EACH (const Culprit, culprit, culprits) {
        document_object(document, NULL);
        document_string(document, "kind", culprit->kind);
        document_string(document, "name", culprit->name);
        document_number(document, "rebuild", (long long)culprit->rebuilt.count);
        if (backtest->unit) {
            document_decimal(document, "cost", culprit->rebuilt.cost);
        }
        document_number(document, "changes", culprit->trials);
        if (culprit->remedy) {
            document_string(document, "problem", culprit->problem);
            document_string(document, "remedy", culprit->remedy);
        }
        document_string(document, "file", culprit->file);
        document_position(document, "line", culprit->line);
        document_end_object(document);
    }
    document_end_array(document);
}

void report_backtest_json(const Report *report, Buffer *out) {
    const Backtest *backtest = report->backtest;
    Document document;
    document_open_report(&document, out);
    document_object(&document, "summary");
    document_number(&document, backtest->columns ? "columns" : "commits", backtest->trials.count);
    document_number(&document, "unreadable", backtest->unreadable);
    write_tally(&document, backtest, &backtest->total);
    document_end_object(&document);
    document_string(&document, "unit", backtest->unit);
    write_culprits(&document, "causes", backtest, backtest->doubts);
    write_culprits(&document, "edits", backtest, backtest->edits);
    document_array(&document, backtest->columns ? "columns" : "commits");
    EACH (const BacktestTrial, trial, backtest->trials) {
        write_trial(&document, backtest, trial);
    }
    document_end_array(&document);
    document_close_report(&document, &report->diagnostics);
}
