// What the commands answer, and the table of the formats in which that can be written.
#pragma once

#include "backtest/backtest.h"
#include "diff/accepted.h"
#include "explain/trail.h"
#include "explain/unused.h"
#include "init/init.h"
#include "plan/adopt.h"

typedef struct {
    const char *path;
    bool unreadable;
    uint32_t statement_count;
    VECTOR(const char *) trees; // of the statements that parse, if they were asked for
    Diagnostics diagnostics;
} ParsedFile;

typedef struct {
    Worker *worker;
    const char *command;
    const Project *project; // the new side of a diff; NULL for parse
    Diagnostics diagnostics;

    // The answer. Each command sets its own.
    const Diff *diff;
    Accepted accepted;        // of the diff
    uint32_t saving_by_trust; // see diff_saving_by_trust
    const Plan *plan;         // and its diff
    const Adoption *adoption; // and its plan
    const Trail *trail;
    const char *tree;             // of the trail's model, if it was asked for
    const Analysis *analysis;     // also of a diff's new side, once HTML is asked for
    const Analysis *old_analysis; // the same of its old side, if something is gone from the new
    const Setup *setup;           // and its analysis
    const Backtest *backtest;
    const Unused *unused;
    Models rendered;
    VECTOR(ParsedFile) files;
    const char *snapshot_path;

    const char *dataset_namespace; // for OpenLineage, or NULL

    bool color; // text is for a terminal
    bool all;   // text folds nothing away
} Report;

typedef void ReportWriter(const Report *report, Buffer *out);
typedef Diagnostics DiagnosticFilter(const Report *report);

typedef struct {
    const char *command, *name;
    ReportWriter *write;
    DiagnosticFilter *omits; // the diagnostics that `write` leaves out; NULL for none
} Format;

// The command's formats, the default first. NULL past the end.
const Format *format_at(const char *command, size_t index);
const Format *format_find(const char *command, const char *name);

// As text, the diagnostics that `format` leaves out; all of them if it is NULL.
void report_remarks(const Report *report, const Format *format, Buffer *out);

// The file of a place in the new project, as a code host knows it: from the root of its repository.
const char *report_path(const Report *report, Location location);

// Without the notes, unless everything was asked for.
Diagnostics diagnostics_worth_showing(const Report *report, Diagnostics diagnostics);

// The models of an analysis, without its sources.
typedef struct {
    uint32_t all, with_status[STATUS_BROKEN + 1];
} ModelCounts;

ModelCounts report_count_models(const Analysis *analysis);

ReportWriter report_diff_text, report_diff_json;
ReportWriter report_diff_markdown, report_diff_github;
ReportWriter report_explain_mermaid, report_explain_dot, report_explain_openlineage;
ReportWriter report_explain_text, report_explain_json;
ReportWriter report_check_text, report_check_json, report_init_text;
ReportWriter report_render_text, report_render_json;
ReportWriter report_backtest_text, report_backtest_json, report_backtest_html;
ReportWriter report_unused_text, report_unused_json;
ReportWriter report_parse_text, report_parse_json;
ReportWriter report_snapshot_text, report_snapshot_json;
ReportWriter report_html; // of a diff or a trail
ReportWriter report_failure_json;
DiagnosticFilter report_diff_text_omits;
DiagnosticFilter report_explain_mermaid_omits, report_explain_openlineage_omits;
