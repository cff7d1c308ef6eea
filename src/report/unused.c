#include "files/document.h"
#include "report/printer.h"

enum {
    MOST_MODELS = 50,
    MOST_COLUMNS = 30,
};

static void write_model(Printer *printer, const Resolved *model) {
    printer->indent = 2;
    print_text(printer, INK_BOLD, name_text(model->name));
    print_place(printer, model->model->at);
    print_end(printer);
}

static void write_models(Printer *printer, const Unused *unused) {
    uint32_t shown = printer_shown(printer, unused->models.count, MOST_MODELS);
    if (shown) {
        print_end(printer);
        print_line(printer, INK_BOLD, "Models (%u)", unused->models.count);
    }
    for (uint32_t i = 0; i < shown; i++) {
        write_model(printer, unused->models.items[i].model);
    }
    print_rest(printer, unused->models.count - shown, "model");
    printer->indent = 0;
}

static void write_columns(Printer *printer, Arena *arena, const Unused *unused) {
    const Unread *end = unused->columns.items + unused->columns.count;
    uint32_t models = 0;
    EACH (const Unread, unread, unused->columns) {
        models += unread == unused->columns.items || unread[-1].model != unread->model;
    }
    uint32_t shown = printer_shown(printer, models, MOST_MODELS);
    if (shown) {
        print_end(printer);
        print_line(printer, INK_BOLD, "Columns (%u, in %u model%s)", unused->columns.count, models,
                   plural(models));
    }
    const Unread *unread = unused->columns.items;
    for (uint32_t i = 0; i < shown; i++) {
        const Resolved *model = unread->model;
        NameList names = {0};
        for (; unread < end && unread->model == model; unread++) {
            PUSH(arena, names, unread->column->name);
        }
        write_model(printer, model);
        print_pad(printer, 4);
        print_names(printer, INK_PLAIN, names, MOST_COLUMNS);
    }
    print_rest(printer, models - shown, "model");
    printer->indent = 0;
}

void report_unused_text(const Report *report, Buffer *out) {
    const Unused *unused = report->unused;
    Printer printer = printer_for(report, out);
    print_line(&printer, INK_BOLD, "nothing reads %u of %u column%s, and %u model%s",
               unused->columns.count, unused->all_columns, plural(unused->all_columns),
               unused->models.count, plural(unused->models.count));
    write_models(&printer, unused);
    write_columns(&printer, report->worker->arena, unused);
    if (unused->leaves) {
        print_end(&printer);
        print_line(&printer, INK_DIM,
                   "%u model%s that no other reads %s taken as used; see --leaves", unused->leaves,
                   plural(unused->leaves), unused->leaves == 1 ? "is" : "are");
    }
}

void report_unused_json(const Report *report, Buffer *out) {
    Document document;
    document_open_report(&document, out);
    document_array(&document, "columns");
    EACH (const Unread, unread, report->unused->columns) {
        document_object(&document, NULL);
        document_name(&document, "model", unread->model->name);
        document_name(&document, "column", unread->column->name);
        document_place(&document, unread->column->at, NULL);
        document_end_object(&document);
    }
    document_end_array(&document);
    document_array(&document, "models");
    EACH (const Unread, unread, report->unused->models) {
        document_object(&document, NULL);
        document_name(&document, "name", unread->model->name);
        document_place(&document, unread->model->model->at, NULL);
        document_end_object(&document);
    }
    document_end_array(&document);
    document_close_report(&document, &report->diagnostics);
}
