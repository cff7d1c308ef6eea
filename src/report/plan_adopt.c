// An adoption as text, as JSON and as its script.
#include "report/plan.h"

static const char *shown_type(const Name *type, bool absent) {
    return absent ? "-" : type ? type->text : "?";
}

static void write_columns(Printer *printer, const Adoption *adoption) {
    static const struct {
        const char *words;
        Ink ink;
    } fits[] = {
        {"same", INK_GREEN},
        {"wider in the table", INK_GREEN},
        {"can be added", INK_YELLOW},
        {"can be widened", INK_YELLOW},
        {"incompatible", INK_RED},
        {"unknown type", INK_YELLOW},
        {"only in the table", INK_YELLOW},
    };
    const char *cells[] = {"column", "table", "model"};
    uint32_t widths[] = {6, 5, 5};
    for (int pass = 0; pass < 2; pass++) { // measure, then write
        for (uint32_t row = !pass; row <= adoption->columns.count; row++) {
            const ColumnFit *column = row ? &adoption->columns.items[row - 1] : NULL;
            const char *const *line =
                !column
                    ? cells
                    : (const char *[]){column->name->text,
                                       shown_type(column->table_type, column->fit == FIT_ADD),
                                       shown_type(column->model_type, column->fit == FIT_EXTRA)};
            for (uint32_t i = 0, end = printer->indent; i < COUNT_OF(widths); i++) {
                uint32_t width = printer_width(text_of(line[i]));
                widths[i] = width > widths[i] ? width : widths[i];
                end += widths[i] + 2;
                if (pass) {
                    print_text(printer, column ? INK_PLAIN : INK_DIM, text_of(line[i]));
                    print_pad(printer, end);
                }
            }
            if (pass) {
                print_line(printer, column ? fits[column->fit].ink : INK_DIM, "%s",
                           column ? fits[column->fit].words : "fit");
            }
        }
    }
}

void report_adopt_text(const Report *report, Buffer *out) {
    const Adoption *adoption = report->adoption;
    Printer printer = printer_for(report, out);
    print_line(&printer, INK_BOLD, "%s adopts the table %s, by %s",
               adoption->step.model->name->text, adoption->table_shown->text,
               method_name(adoption->options.method));
    print_heading(&printer, "Columns");
    printer.indent = 2;
    write_columns(&printer, adoption);
    printer.indent = 0;
    if (adoption->plan.refusals.count) {
        return;
    }
    print_heading(&printer, "Steps");
    for (uint32_t i = 0; i < adoption->steps.count; i++) {
        print_line(&printer, INK_PLAIN, "  %u. %s", i + 1, adoption->steps.items[i]);
    }
    print_heading(&printer, "Take care");
    print_sentences(&printer, INK_RED, "  ", adoption->step.warnings);
    EACH (const AdoptionFile, file, adoption->files) {
        print_heading(&printer, text_format(report->worker->arena, "%s %s",
                                            file->replaces ? "Replace" : "Add", file->path));
        print_block(&printer, text_of(file->text));
    }
}

void report_adopt_json(const Report *report, Buffer *out) {
    const Adoption *adoption = report->adoption;
    Document document;
    document_open_report(&document, out);
    document_name(&document, "model", adoption->step.model->name);
    document_name(&document, "table", adoption->table_shown);
    document_string(&document, "method", method_name(adoption->options.method));
    document_bool(&document, "refused", adoption->plan.refusals.count);
    document_array(&document, "columns");
    EACH (const ColumnFit, column, adoption->columns) {
        document_object(&document, NULL);
        document_name(&document, "name", column->name);
        document_string(&document, "status", fit_name(column->fit));
        document_name(&document, "table_type", column->table_type);
        document_name(&document, "model_type", column->model_type);
        document_end_object(&document);
    }
    document_end_array(&document);
    document_intervals(&document, report->worker->arena, &adoption->step.intervals);
    document_sentences(&document, "steps", adoption->steps);
    document_sentences(&document, "warnings", adoption->step.warnings);
    document_array(&document, "files");
    EACH (const AdoptionFile, file, adoption->files) {
        document_object(&document, NULL);
        document_string(&document, "path", file->path);
        document_bool(&document, "replaces", file->replaces);
        document_string(&document, "text", file->text);
        document_end_object(&document);
    }
    document_end_array(&document);
    document_bool(&document, "has_script", adoption->plan.script.length);
    document_close_report(&document, &report->diagnostics);
}

void report_adopt_sql(const Report *report, Buffer *out) {
    buffer_add(out, report->adoption->plan.script);
}
