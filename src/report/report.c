#include "report/report.h"

#include "files/document.h"
#include "files/files.h"
#include "files/git.h"

const char *report_path(const Report *report, Location location) {
    Arena *arena = report->worker->arena;
    return git_path_from_top(arena, path_join(arena, report->project->root, location.path));
}

Diagnostics diagnostics_worth_showing(const Report *report, Diagnostics diagnostics) {
    Diagnostics kept = {0};
    EACH (const Diagnostic, diagnostic, diagnostics) {
        if (diagnostic->severity != SEVERITY_NOTE || report->all) {
            PUSH(report->worker->arena, kept, *diagnostic);
        }
    }
    return kept;
}

void report_failure_json(const Report *report, Buffer *out) {
    Document document;
    document_open_report(&document, out);
    document_close_report(&document, &report->diagnostics);
}

ModelCounts report_count_models(const Analysis *analysis) {
    ModelCounts counts = {0};
    EACH (const Resolved *const, model, analysis->models) {
        if (!resolved_is_source(*model)) {
            counts.all++;
            counts.with_status[(*model)->status]++;
        }
    }
    return counts;
}
