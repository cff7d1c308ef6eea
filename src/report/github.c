// A diff as GitHub Actions workflow commands, which become annotations on the pull request.
// GitHub keeps only the first few of each level, so the most pressing come first.
#include "report/printer.h"
#include "report/verdict.h"

enum {
    MOST_REASONS = 4,
};

// Adds the text with the characters in `reserved` percent-encoded, as the runner decodes them.
static void add_encoded(Buffer *out, const char *string, const char *reserved) {
    Printer printer = {.out = out};
    while (*string) {
        size_t length = strcspn(string, reserved);
        print_text(&printer, INK_PLAIN, (Text){string, length});
        string += length;
        if (*string) {
            buffer_format(out, "%%%02X", (unsigned)*string++);
        }
    }
}

static void annotate(const Report *report, Buffer *out, Severity severity, Span at,
                     const char *title, const char *message) {
    static const char *const levels[] = {
        [SEVERITY_NOTE] = "notice", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error"};
    static const char in_property[] = "%\r\n:,";
    buffer_format(out, "::%s ", levels[severity]);
    Location location = span_locate(at);
    if (location.path) {
        buffer_add_string(out, "file=");
        add_encoded(out, report_path(report, location), in_property);
        buffer_format(out, ",line=%u,col=%u,", location.line, location.column);
    }
    buffer_add_string(out, "title=");
    add_encoded(out, title, in_property);
    buffer_add_string(out, "::");
    add_encoded(out, message, "%\r\n");
    buffer_add_char(out, '\n');
}

static void annotate_diagnostics(const Report *report, Buffer *out, Severity severity) {
    Arena *arena = report->worker->arena;
    EACH (const Diagnostic, diagnostic, report->diagnostics) {
        if (diagnostic->severity != severity) {
            continue;
        }
        const char *title =
            text_format(arena, "%s: %s", diagnostic->model ? diagnostic->model->text : "lineage",
                        diagnostic->code);
        annotate(report, out, severity, diagnostic->span, title,
                 diagnostic->hint
                     ? text_format(arena, "%s\nhint: %s", diagnostic->message, diagnostic->hint)
                     : diagnostic->message);
    }
}

static void annotate_warnings(const Report *report, Buffer *out) {
    EACH (const ModelChange *const, change, report->diff->models) {
        const char *warning = verdict_warning(report->diff, *change);
        if (warning) {
            annotate(report, out, SEVERITY_WARNING, verdict_place(*change),
                     text_format(report->worker->arena, "%s: take care", (*change)->name->text),
                     warning);
        }
    }
}

// One notice a model, at its first cause.
static void annotate_change(const Report *report, Buffer *out, const ModelChange *change) {
    Arena *arena = report->worker->arena;
    Buffer message = {0};
    uint32_t shown =
        printer_shown(&(Printer){.all = report->all}, change->reasons.count, MOST_REASONS);
    for (uint32_t i = 0; i < shown; i++) {
        buffer_format(&message, "%s%s", i ? "\n" : "", change->reasons.items[i].message);
    }
    if (shown < change->reasons.count) {
        buffer_format(&message, "\nand %u more reasons", change->reasons.count - shown);
    }
    const char *verdict = change->rebuild ? "rebuild" : change->after ? "changed" : "removed";
    // A removed model's file is not there to be annotated.
    Span at = change->after ? verdict_reason_place(change, change->reasons.items) : (Span){0};
    annotate(report, out, SEVERITY_NOTE, at,
             text_format(arena, "%s: %s", change->name->text, verdict),
             buffer_finish(&message, arena).data);
}

void report_diff_github(const Report *report, Buffer *out) {
    annotate_diagnostics(report, out, SEVERITY_ERROR);
    annotate_warnings(report, out);
    annotate_diagnostics(report, out, SEVERITY_WARNING);

    Buffer headline = {0};
    verdict_headline(report->diff, &headline);
    const char *advice = verdict_opaque_advice(report->worker->arena, report->diff);
    if (advice) {
        buffer_format(&headline, "\n%s", advice);
    }
    annotate(report, out, SEVERITY_NOTE, (Span){0}, "lineage", headline.data);
    buffer_free(&headline);
    for (Section section = SECTION_SOURCES; section <= SECTION_REMOVED; section++) {
        EACH (const ModelChange *const, change, report->diff->models) {
            if (verdict_section(*change) == section) {
                annotate_change(report, out, *change);
            }
        }
    }
    if (report->all) {
        annotate_diagnostics(report, out, SEVERITY_NOTE);
    }
}
