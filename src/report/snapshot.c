// Without a path to write it to, the snapshot itself is the answer in every format.
#include "project/snapshot/snapshot.h"
#include "files/document.h"
#include "report/printer.h"

static uint32_t count_models(const Project *project) {
    uint32_t count = 0;
    EACH (Model *const, model, project->models) {
        count += (*model)->storage != STORAGE_SOURCE;
    }
    return count;
}

void report_snapshot_text(const Report *report, Buffer *out) {
    if (!report->snapshot_path) {
        snapshot_format(report->project, out);
        return;
    }
    Printer printer = printer_for(report, out);
    uint32_t models = count_models(report->project);
    uint32_t sources = report->project->models.count - models;
    print_line(&printer, INK_PLAIN, "saved %u model%s and %u source%s to %s", models,
               plural(models), sources, plural(sources), report->snapshot_path);
}

void report_snapshot_json(const Report *report, Buffer *out) {
    if (!report->snapshot_path) {
        snapshot_format(report->project, out);
        return;
    }
    Document document;
    document_open_report(&document, out);
    document_string(&document, "file", report->snapshot_path);
    document_number(&document, "model_count", count_models(report->project));
    document_close_report(&document, &report->diagnostics);
}
