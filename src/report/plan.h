// What the reports of plan and adopt share.
#pragma once

#include "files/document.h"
#include "report/pen.h"

// After an empty line.
void pen_heading(Pen *pen, const char *heading);
// A line for each, after `lead`.
void pen_sentences(Pen *pen, Ink ink, const char *lead, Sentences sentences);
// Several lines, indented.
void pen_block(Pen *pen, Text text);

void document_sentences(Document *document, const char *key, Sentences sentences);
// As "range".
void document_intervals(Document *document, Arena *arena, const Intervals *intervals);

ReportWriter report_adopt_text, report_adopt_json, report_adopt_sql;
ReportWriter report_plan_text, report_plan_json, report_plan_sql, report_plan_rollback;
DiagnosticFilter report_plan_script_omits;
