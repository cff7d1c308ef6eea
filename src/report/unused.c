#include "files/document.h"
#include "report/pen.h"

enum {
    MOST_MODELS = 50,
    MOST_COLUMNS = 30,
};

static void write_model(Pen *pen, const Resolved *model) {
    pen->indent = 2;
    pen_text(pen, INK_BOLD, name_text(model->name));
    pen_place(pen, model->model->at);
    pen_end(pen);
}

static void write_models(Pen *pen, const Unused *unused) {
    uint32_t shown = pen_shown(pen, unused->models.count, MOST_MODELS);
    if (shown) {
        pen_end(pen);
        pen_line(pen, INK_BOLD, "Models (%u)", unused->models.count);
    }
    for (uint32_t i = 0; i < shown; i++) {
        write_model(pen, unused->models.items[i].model);
    }
    pen_rest(pen, unused->models.count - shown, "model");
    pen->indent = 0;
}

static void write_columns(Pen *pen, Arena *arena, const Unused *unused) {
    const Unread *end = unused->columns.items + unused->columns.count;
    uint32_t models = 0;
    EACH (const Unread, unread, unused->columns) {
        models += unread == unused->columns.items || unread[-1].model != unread->model;
    }
    uint32_t shown = pen_shown(pen, models, MOST_MODELS);
    if (shown) {
        pen_end(pen);
        pen_line(pen, INK_BOLD, "Columns (%u, in %u model%s)", unused->columns.count, models,
                 plural(models));
    }
    const Unread *unread = unused->columns.items;
    for (uint32_t i = 0; i < shown; i++) {
        const Resolved *model = unread->model;
        NameList names = {0};
        for (; unread < end && unread->model == model; unread++) {
            PUSH(arena, names, unread->column->name);
        }
        write_model(pen, model);
        pen_pad(pen, 4);
        pen_names(pen, INK_PLAIN, names, MOST_COLUMNS);
    }
    pen_rest(pen, models - shown, "model");
    pen->indent = 0;
}

void report_unused_text(const Report *report, Buffer *out) {
    const Unused *unused = report->unused;
    Pen pen = pen_for(report, out);
    pen_line(&pen, INK_BOLD, "nothing reads %u of %u column%s, and %u model%s",
             unused->columns.count, unused->all_columns, plural(unused->all_columns),
             unused->models.count, plural(unused->models.count));
    write_models(&pen, unused);
    write_columns(&pen, report->worker->arena, unused);
    if (unused->leaves) {
        pen_end(&pen);
        pen_line(&pen, INK_DIM, "%u model%s that no other reads %s taken as used; see --leaves",
                 unused->leaves, plural(unused->leaves), unused->leaves == 1 ? "is" : "are");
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
