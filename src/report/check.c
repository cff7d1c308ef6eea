#include "files/document.h"
#include "report/printer.h"

enum {
    MOST_DIAGNOSTICS = 20,
    MOST_MODELS = 25,
    MOST_CAUSES = 5,
    MOST_EXAMPLES = 4,
};

// The models that are not resolved for one kind of reason.
typedef struct {
    const Diagnostic *first;
    const char *hint; // if they all have the same
    NameList models;
} SharedCause;

typedef VECTOR(SharedCause) Causes;

static int compare_causes(const void *left, const void *right) {
    const SharedCause *a = left;
    const SharedCause *b = right;
    if (a->models.count != b->models.count) {
        return a->models.count > b->models.count ? -1 : 1;
    }
    return strcmp(a->first->code, b->first->code);
}

static bool is_unresolved(const Resolved *model) {
    return !resolved_is_source(model) && model->status != STATUS_RESOLVED &&
           model->diagnostics.count;
}

// The commonest first.
static Causes causes_of(const Report *report) {
    Arena *arena = report->worker->arena;
    Causes causes = {0};
    EACH (const Resolved *const, model, report->analysis->models) {
        if (!is_unresolved(*model)) {
            continue;
        }
        const Diagnostic *why = &(*model)->diagnostics.items[0];
        uint32_t at = 0;
        while (at < causes.count && strcmp(causes.items[at].first->code, why->code) != 0) {
            at++;
        }
        if (at == causes.count) {
            PUSH(arena, causes, (SharedCause){.first = why, .hint = why->hint});
        }
        SharedCause *cause = &causes.items[at];
        if (cause->hint && (!why->hint || strcmp(cause->hint, why->hint) != 0)) {
            cause->hint = NULL;
        }
        PUSH(arena, cause->models, (*model)->name);
    }
    SORT(causes, compare_causes);
    return causes;
}

static const char *remedy_of(const SharedCause *cause) {
    bool is_error = cause->first->severity == SEVERITY_ERROR;
    if (cause->hint || (cause->first->hint && !is_error)) {
        return cause->first->hint;
    }
    return is_error ? "correct the SQL as its error says, or name its dialect with --dialect"
                    : "until it is rewritten, it is rebuilt whenever it or a parent changes";
}

// ---- Text

static void write_model(Printer *printer, const Resolved *model) {
    static const Ink inks[] = {
        [STATUS_RESOLVED] = INK_GREEN, [STATUS_OPAQUE] = INK_YELLOW, [STATUS_BROKEN] = INK_RED};
    print_text(printer, inks[model->status], text_of(status_name(model->status)));
    print_pad(printer, sizeof "resolved ");
    print_text(printer, INK_BOLD, name_text(model->name));
    if (is_unresolved(model)) {
        print_format(printer, INK_PLAIN, "  %s", model->diagnostics.items[0].message);
        print_place(printer, model->diagnostics.items[0].span);
    } else {
        uint32_t named = 0;
        EACH (const Output, column, model->columns) {
            named += column->key != NULL;
        }
        print_format(printer, INK_PLAIN, "  %u column%s%s", named, plural(named),
                     model->open ? ", and others that cannot be named" : "");
    }
    print_end(printer);
}

static void write_models(Printer *printer, const Analysis *analysis, ModelCounts counts) {
    uint32_t listed = counts.all - (printer->all ? 0 : counts.with_status[STATUS_RESOLVED]);
    uint32_t shown = printer_shown(printer, listed, MOST_MODELS);
    uint32_t written = 0;
    for (int status = STATUS_BROKEN; status >= STATUS_RESOLVED; status--) {
        EACH (const Resolved *const, model, analysis->models) {
            if ((int)(*model)->status == status && !resolved_is_source(*model) && written < shown) {
                write_model(printer, *model);
                written++;
            }
        }
    }
    print_rest(printer, listed - shown, "model");
    if (listed) {
        print_end(printer);
    }
}

static void write_share(Printer *printer, ModelCounts counts) {
    uint32_t resolved = counts.with_status[STATUS_RESOLVED];
    // Rounded down, so that 100% means all.
    uint32_t percent = counts.all ? (uint32_t)(100ULL * resolved / counts.all) : 100;
    print_format(printer, INK_BOLD, "%u of %u model%s resolved (%u%%)", resolved, counts.all,
                 plural(counts.all), percent);
    for (Status status = STATUS_OPAQUE; status <= STATUS_BROKEN; status++) {
        if (counts.with_status[status]) {
            print_format(printer, INK_BOLD, ", %u %s", counts.with_status[status],
                         status_name(status));
        }
    }
    print_end(printer);
}

static void write_causes(Printer *printer, Causes causes) {
    uint32_t shown = printer_shown(printer, causes.count, MOST_CAUSES);
    for (uint32_t i = 0; i < shown; i++) {
        const SharedCause *cause = &causes.items[i];
        printer->indent = 0;
        print_format(printer, INK_BOLD, "%5u  %s: ", cause->models.count, cause->first->code);
        print_names(printer, INK_PLAIN, cause->models, MOST_EXAMPLES);
        printer->indent = sizeof "12345 ";
        print_text(printer, INK_CYAN, text_of("remedy: "));
        print_line(printer, INK_PLAIN, "%s", remedy_of(cause));
    }
    print_rest(printer, causes.count - shown, "cause");
}

void report_check_text(const Report *report, Buffer *out) {
    Printer printer = printer_for(report, out);
    Diagnostics problems = diagnostics_worth_showing(report, report->diagnostics);
    print_diagnostics(&printer, &problems, MOST_DIAGNOSTICS);
    if (problems.count) {
        print_end(&printer);
    }
    ModelCounts counts = report_count_models(report->analysis);
    write_models(&printer, report->analysis, counts);
    write_share(&printer, counts);
    write_causes(&printer, causes_of(report));
}

void report_init_text(const Report *report, Buffer *out) {
    Printer printer = printer_for(report, out);
    EACH (const char *const, note, report->setup->notes) {
        print_line(&printer, INK_PLAIN, "%s", *note);
    }
    print_end(&printer);
    // What is about one model is among the causes.
    Diagnostics general = {0};
    EACH (const Diagnostic, diagnostic, report->diagnostics) {
        if (!diagnostic->model && diagnostic->severity != SEVERITY_NOTE) {
            PUSH(report->worker->arena, general, *diagnostic);
        }
    }
    print_diagnostics(&printer, &general, MOST_CAUSES);
    if (general.count) {
        print_end(&printer);
    }
    write_share(&printer, report_count_models(report->analysis));
    write_causes(&printer, causes_of(report));
}

// ---- JSON

static void add_model(Document *document, const Resolved *model) {
    document_object(document, NULL);
    document_name(document, "name", model->name);
    document_string(document, "language", language_name(model->model->language));
    document_string(document, "status", status_name(model->status));
    document_bool(document, "open", model->open);
    document_array(document, "columns");
    EACH (const Output, column, model->columns) {
        if (column->key) {
            document_name(document, NULL, column->name);
        }
    }
    document_end_array(document);
    document_string(document, "storage", storage_name(model->model->storage));
    document_place(document, model->model->at, NULL);
    document_array(document, "parents");
    EACH (const Resolved *const, parent, model->parents) {
        document_name(document, NULL, (*parent)->name);
    }
    document_end_array(document);
    document_end_object(document);
}

void report_check_json(const Report *report, Buffer *out) {
    Document document;
    document_open_report(&document, out);
    ModelCounts counts = report_count_models(report->analysis);
    document_object(&document, "summary");
    document_number(&document, "models", counts.all);
    for (Status status = STATUS_RESOLVED; status <= STATUS_BROKEN; status++) {
        document_number(&document, status_name(status), counts.with_status[status]);
    }
    document_end_object(&document);

    document_array(&document, "models");
    EACH (const Resolved *const, model, report->analysis->models) {
        if (!resolved_is_source(*model)) {
            add_model(&document, *model);
        }
    }
    document_end_array(&document);

    Causes causes = causes_of(report);
    document_array(&document, "causes");
    EACH (const SharedCause, cause, causes) {
        document_object(&document, NULL);
        document_string(&document, "code", cause->first->code);
        document_number(&document, "count", cause->models.count);
        document_string(&document, "remedy", remedy_of(cause));
        document_end_object(&document);
    }
    document_end_array(&document);
    if (report->setup) {
        document_array(&document, "written");
        EACH (const char *const, path, report->setup->written) {
            document_string(&document, NULL, *path);
        }
        document_end_array(&document);
    }
    document_close_report(&document, &report->diagnostics);
}
