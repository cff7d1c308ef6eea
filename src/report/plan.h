// What the reports of plan and adopt share.
#pragma once

#include "files/document.h"
#include "report/printer.h"

// After an empty line.
void print_heading(Printer *printer, const char *heading);
// A line for each, after `lead`.
void print_sentences(Printer *printer, Ink ink, const char *lead, Sentences sentences);
// Several lines, indented.
void print_block(Printer *printer, Text text);

void document_sentences(Document *document, const char *key, Sentences sentences);
// As "range".
void document_intervals(Document *document, Arena *arena, const Intervals *intervals);

ReportWriter report_adopt_text, report_adopt_json, report_adopt_sql;
ReportWriter report_plan_text, report_plan_json, report_plan_sql, report_plan_rollback;
DiagnosticFilter report_plan_script_omits;
