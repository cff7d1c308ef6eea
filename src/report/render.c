// The statements of models, as they are analysed.
#include "files/document.h"
#include "project/dbt/dbt.h"
#include "project/dbt/properties.h"
#include "project/snapshot/words.h"
#include "report/printer.h"

// Not those that only stand for what a model may read.
static bool is_shown(const Statement *statement) {
    Text text = span_text(statement->text);
    return !text_starts_with(text, WHOLE_READ) && !text_starts_with(text, COLUMNS_READ);
}

static Text sql_of(const Report *report, const Model *model, const Statement *statement) {
    Buffer sql = {0};
    dbt_add_with_ctes(report->worker, report->project, model, statement->text, &sql);
    return text_trim(buffer_finish(&sql, report->worker->arena));
}

static void write_heading(Printer *printer, const Model *model, const Statement *statement) {
    static const char *const roles[] = {[STATEMENT_QUERY] = "",
                                        [STATEMENT_BRANCH] = "",
                                        [STATEMENT_BEFORE] = ", before its query",
                                        [STATEMENT_AFTER] = ", after its query",
                                        [STATEMENT_AUDIT] = ", an audit",
                                        [STATEMENT_INPUT] = ", asked by its template",
                                        [STATEMENT_VARIABLE] = ", a variable or a condition"};
    print_line(printer, INK_DIM, "-- %s%s%s%s", model->name->text, roles[statement->role],
               statement->condition ? ", if " : "",
               statement->condition ? statement->condition : "");
}

// Line by line, so that nothing but line breaks and tabs reaches a terminal as a control.
static void write_sql(Printer *printer, Text sql) {
    for (const char *end = sql.data + sql.length, *at = sql.data; at < end;) {
        size_t length = strcspn(at, "\t\r\n");
        length = length < (size_t)(end - at) ? length : (size_t)(end - at);
        print_text(printer, INK_PLAIN, (Text){at, length});
        at += length + (at[length] == '\r' && at[length + 1] == '\n');
        if (at < end) {
            buffer_add_char(printer->out, *at == '\t' ? '\t' : '\n');
        }
        at++;
    }
    print_end(printer);
}

void report_render_text(const Report *report, Buffer *out) {
    Printer printer = printer_for(report, out);
    uint32_t count = 0;
    EACH (Model *const, model, report->rendered) {
        EACH (const Statement, statement, (*model)->statements) {
            count += is_shown(statement);
        }
    }
    EACH (Model *const, model, report->rendered) {
        EACH (const Statement, statement, (*model)->statements) {
            if (!is_shown(statement)) {
                continue;
            }
            if (out->length) {
                print_end(&printer);
            }
            if (count > 1) {
                write_heading(&printer, *model, statement);
            }
            write_sql(&printer, sql_of(report, *model, statement));
        }
    }
}

void report_render_json(const Report *report, Buffer *out) {
    Document document;
    document_open_report(&document, out);
    document_array(&document, "models");
    EACH (Model *const, model, report->rendered) {
        document_object(&document, NULL);
        document_name(&document, "name", (*model)->name);
        document_place(&document, (*model)->at, NULL);
        document_array(&document, "statements");
        EACH (const Statement, statement, (*model)->statements) {
            if (is_shown(statement)) {
                document_object(&document, NULL);
                document_string(&document, "role", snapshot_roles[statement->role]);
                document_string(&document, "condition", statement->condition);
                document_string(
                    &document, "sql",
                    text_copy(report->worker->arena, sql_of(report, *model, statement)));
                document_end_object(&document);
            }
        }
        document_end_array(&document);
        document_end_object(&document);
    }
    document_end_array(&document);
    document_close_report(&document, &report->diagnostics);
}
