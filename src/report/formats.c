// The table of formats.
#include "report/dbt.h"
#include "report/plan.h"
#include "report/printer.h"
#include "report/verdict.h"

enum {
    MOST_REMARKS = 20,
};

static Diagnostics omits_all(const Report *report) {
    return report->diagnostics;
}

static void write_dbt_selector(const Report *report, Buffer *out) {
    report_dbt_selector(report->diff, out);
}

// A selector has no room for warnings, and acting on it without them leaves tables stale.
static Diagnostics omits_warnings_too(const Report *report) {
    Arena *arena = report->worker->arena;
    Diagnostics omitted = {0};
    diagnostics_append(arena, &omitted, &report->diagnostics);
    EACH (const ModelChange *const, change, report->diff->models) {
        const char *warning = verdict_warning(report->diff, *change);
        if (warning) {
            diagnose(arena, &omitted, SEVERITY_WARNING, "take-care", (Span){0}, "%s: %s",
                     (*change)->name->text, warning);
        }
    }
    return omitted;
}

static const Format formats[] = {
    {"diff", "text", report_diff_text, report_diff_text_omits},
    {"diff", "json", report_diff_json, NULL},
    {"diff", "markdown", report_diff_markdown, NULL},
    {"diff", "github", report_diff_github, NULL},
    {"diff", "dbt", write_dbt_selector, omits_warnings_too},
    {"diff", "html", report_html, NULL},

    {"explain", "text", report_explain_text, omits_all},
    {"explain", "json", report_explain_json, NULL},
    {"explain", "mermaid", report_explain_mermaid, report_explain_mermaid_omits},
    {"explain", "dot", report_explain_dot, omits_all},
    {"explain", "openlineage", report_explain_openlineage, report_explain_openlineage_omits},
    {"explain", "html", report_html, NULL},

    {"plan", "text", report_plan_text, omits_all},
    {"plan", "json", report_plan_json, NULL},
    {"plan", "sql", report_plan_sql, report_plan_script_omits},
    {"plan", "rollback", report_plan_rollback, report_plan_script_omits},

    {"adopt", "text", report_adopt_text, omits_all},
    {"adopt", "json", report_adopt_json, NULL},
    {"adopt", "sql", report_adopt_sql, report_plan_script_omits},

    {"check", "text", report_check_text, NULL},
    {"check", "json", report_check_json, NULL},

    {"init", "text", report_init_text, NULL},
    {"init", "json", report_check_json, NULL},

    {"render", "text", report_render_text, omits_all},
    {"render", "json", report_render_json, NULL},

    {"backtest", "text", report_backtest_text, omits_all},
    {"backtest", "json", report_backtest_json, NULL},
    {"backtest", "html", report_backtest_html, omits_all},

    {"unused", "text", report_unused_text, omits_all},
    {"unused", "json", report_unused_json, NULL},

    {"parse", "text", report_parse_text, omits_all},
    {"parse", "json", report_parse_json, NULL},

    {"snapshot", "text", report_snapshot_text, omits_all},
    {"snapshot", "json", report_snapshot_json, NULL},
};

const Format *format_at(const char *command, size_t index) {
    for (const Format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (strcmp(format->command, command) == 0 && index-- == 0) {
            return format;
        }
    }
    return NULL;
}

const Format *format_find(const char *command, const char *name) {
    const Format *format = NULL;
    for (size_t i = 0; (format = format_at(command, i)); i++) {
        if (strcmp(format->name, name) == 0) {
            break;
        }
    }
    return format;
}

void report_remarks(const Report *report, const Format *format, Buffer *out) {
    if (format && !format->omits) {
        return;
    }
    Diagnostics remarks =
        format ? diagnostics_worth_showing(report, format->omits(report)) : report->diagnostics;
    Printer printer = printer_for(report, out);
    print_diagnostics(&printer, &remarks, MOST_REMARKS);
}
