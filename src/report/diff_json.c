#include "files/document.h"
#include "report/dbt.h"
#include "report/report.h"
#include "report/verdict.h"

static void write_columns(Document *document, Worker *worker, const ModelChange *change) {
    document_array(document, "columns");
    EACH (const ColumnChange, column, change->columns) {
        document_object(document, NULL);
        document_name(document, "name", column->name);
        document_string(document, "status", column_status_name(column->status));
        ColumnTypes types = column->status == COLUMN_CLEAN
                                ? (ColumnTypes){0}
                                : column_types(worker, change, column->before, column->after);
        if (types.after) {
            document_name(document, "type", types.after);
        }
        if (types.differ) {
            document_name(document, "old_type", types.before);
        }
        document_end_object(document);
    }
    document_end_array(document);
}

static void write_reasons(Document *document, const ModelChange *change) {
    document_array(document, "reasons");
    EACH (const Reason, reason, change->reasons) {
        document_object(document, NULL);
        document_string(document, "message", reason->message);
        document_name(document, "about", reason->column);
        document_place(document, verdict_reason_place(change, reason), NULL);
        document_end_object(document);
    }
    document_end_array(document);
}

static void write_neighbours(Document *document, const ModelChange *change) {
    document_array(document, "parents");
    EACH (const ModelChange *const, parent, change->parents) {
        document_name(document, NULL, (*parent)->name);
    }
    document_end_array(document);
    document_array(document, "affects");
    EACH (const Consumer *const, consumer, change->consumers) {
        document_object(document, NULL);
        document_string(document, "kind", (*consumer)->kind);
        document_name(document, "name", (*consumer)->name);
        document_string(document, "owner", (*consumer)->owner);
        document_end_object(document);
    }
    document_end_array(document);
}

static void write_model(Document *document, const Report *report, const ModelChange *change) {
    const Diff *diff = report->diff;
    const Model *model = verdict_side(change)->model;
    document_object(document, NULL);
    document_name(document, "name", change->name);
    document_string(document, "change", change_name(change->change));
    document_string(document, "category", category_name(change->category));
    document_string(document, "status", status_name(change->status));
    document_bool(document, "rebuild", change->rebuild);
    document_bool(document, "redefine", change->redefine);
    document_string(document, "rows", change->rows_dirty ? "dirty" : "clean");
    write_columns(document, report->worker, change);
    write_reasons(document, change);
    document_string(document, "storage", storage_name(model ? model->storage : STORAGE_SOURCE));
    document_place(document, verdict_place(change), NULL);
    document_bool(document, "reads_dirty", change->reads_dirty);
    document_bool(document, "full_refresh", dbt_needs_full_refresh(diff, change));
    document_string(document, "warning", verdict_warning(diff, change));
    write_neighbours(document, change);
    document_end_object(document);
}

static void write_test(Document *document, const Consumer *test, const char *change) {
    document_object(document, NULL);
    document_name(document, "name", test->name);
    document_string(document, "change", change);
    document_place(document, test->at, NULL);
    document_end_object(document);
}

static void write_tests(Document *document, const Diff *diff) {
    document_array(document, "tests");
    EACH (const Failure, failure, diff->failures) {
        write_test(document, failure->consumer, "broken");
    }
    EACH (const Consumer *const, test, diff->tests) {
        write_test(document, *test, "edited");
    }
    document_end_array(document);
}

void report_diff_json(const Report *report, Buffer *out) {
    const Diff *diff = report->diff;
    Document document;
    document_open_report(&document, out);
    document_object(&document, "summary");
    document_number(&document, "rebuild", diff->rebuilt);
    document_number(&document, "skip", diff->skipped);
    document_number(&document, "table_level", diff->table_level);
    document_number(&document, "broken", diff->broken);
    document_number(&document, "broken_tests", diff->failures.count);
    document_number(&document, "opaque", diff->opaque);
    document_number(&document, "opaque_cost", verdict_opaque_cost(report->worker->arena, diff));
    document_number(&document, "removed", diff->removed);
    document_number(&document, "untouched", diff->untouched);
    document_end_object(&document);
    document_array(&document, "models");
    EACH (const ModelChange *const, change, diff->models) {
        write_model(&document, report, *change);
    }
    document_end_array(&document);
    write_tests(&document, diff);
    if (report->saving_by_trust) {
        document_number(&document, "saving_by_trust", report->saving_by_trust);
    }
    document_array(&document, "accepted");
    EACH (const AcceptedChange, change, report->accepted.changes) {
        document_object(&document, NULL);
        document_name(&document, "name", change->name);
        document_string(&document, "reason", change->why);
        document_end_object(&document);
    }
    document_end_array(&document);
    document_close_report(&document, &report->diagnostics);
}
