// A diff for a reviewer: the verdict, what is broken, what is rebuilt and why, then what is spared.
#include "report/printer.h"
#include "report/verdict.h"

enum {
    MOST_IN_FULL = 25, // models of a section that get their reasons; the rest are only named
    MOST_NAMED = 60,
    MOST_COLUMNS = 12,
    MOST_REASONS = 4,
    WIDEST_NAME = 48, // that others are aligned with
    LABEL_WIDTH = 9,
};

typedef struct {
    Printer printer;
    Worker *worker;
    Arena *arena;
    const Diff *diff;
    uint32_t name_width; // of the widest name in the section
} Page;

static void write_label(Printer *printer, Ink ink, const char *label) {
    print_text(printer, ink, text_of(label));
    print_pad(printer, printer->indent + LABEL_WIDTH);
}

static void write_names(Page *page, Ink ink, const char *label, NameList names) {
    if (names.count) {
        write_label(&page->printer, ink, label);
        print_names(&page->printer, INK_PLAIN, names, MOST_COLUMNS);
    }
}

static void write_columns(Page *page, const ModelChange *change, ColumnStatus status, Ink ink) {
    write_names(page, ink, column_status_name(status),
                verdict_columns(page->arena, change, status));
}

static void write_reasons(Printer *printer, const ModelChange *change) {
    uint32_t shown = printer_shown(printer, change->reasons.count, MOST_REASONS);
    write_label(printer, INK_DIM, "because");
    printer->indent += LABEL_WIDTH;
    for (uint32_t i = 0; i < shown; i++) {
        const Reason *reason = &change->reasons.items[i];
        print_text(printer, INK_PLAIN, text_of(reason->message));
        print_place(printer, verdict_reason_place(change, reason));
        print_end(printer);
    }
    print_rest(printer, change->reasons.count - shown, "reason");
    printer->indent -= LABEL_WIDTH;
}

static void write_opacity(Printer *printer, const Resolved *model) {
    if (model->status != STATUS_OPAQUE || !model->diagnostics.count) {
        return;
    }
    const Diagnostic *why = &model->diagnostics.items[0];
    write_label(printer, INK_YELLOW, "opaque");
    print_text(printer, INK_PLAIN, text_of(why->message));
    print_place(printer, why->span);
    print_end(printer);
    if (why->hint) {
        write_label(printer, INK_CYAN, "hint");
        print_line(printer, INK_PLAIN, "%s", why->hint);
    }
}

static void write_changed(Page *page, const ModelChange *change) {
    Printer *printer = &page->printer;
    print_text(printer, INK_BOLD, name_text(change->name));
    print_line(printer, INK_DIM, "  %s",
               change->change == CHANGE_ADDED ? "new" : category_name(change->category));
    printer->indent += 2;
    if (change->rows_dirty && change->change != CHANGE_ADDED) {
        write_label(printer, INK_YELLOW, "dirty");
        print_line(printer, INK_PLAIN, "the rows, and so every column");
    } else {
        write_columns(page, change, COLUMN_DIRTY, INK_YELLOW);
    }
    write_names(page, INK_YELLOW, "retyped", verdict_retyped(page->worker, change));
    write_columns(page, change, COLUMN_ADDED, INK_GREEN);
    write_columns(page, change, COLUMN_REMOVED, INK_RED);
    if (change->change != CHANGE_ADDED) {
        write_reasons(printer, change);
    }
    write_opacity(printer, change->after);
    printer->indent -= 2;
}

static void write_broken(Page *page, const ModelChange *change) {
    Printer *printer = &page->printer;
    print_line(printer, INK_BOLD, "%s", change->name->text);
    Diagnostics errors = {0};
    EACH (const Diagnostic, diagnostic, verdict_side(change)->diagnostics) {
        if (diagnostic->severity == SEVERITY_ERROR) {
            Diagnostic error = *diagnostic;
            error.model = NULL;
            PUSH(page->arena, errors, error);
        }
    }
    printer->indent += 2;
    if (errors.count) {
        print_diagnostics(printer, &errors, MOST_REASONS);
    } else {
        write_reasons(printer, change);
    }
    printer->indent -= 2;
}

static void write_note(Page *page, const ModelChange *change, const char *note) {
    Printer *printer = &page->printer;
    print_text(printer, INK_BOLD, name_text(change->name));
    print_pad(printer, printer->indent + page->name_width);
    print_line(printer, INK_PLAIN, "  %s%s", change->status == STATUS_OPAQUE ? "opaque; " : "",
               note);
}

static void write_brief(Page *page, const ModelChange *change) {
    write_note(page, change, change->reasons.count ? change->reasons.items[0].message : "");
    const Name *rules = change->after ? change->after->rules : NULL;
    if (rules && page->printer.all) {
        print_pad(&page->printer, page->printer.indent + page->name_width);
        print_line(&page->printer, INK_DIM, "  by the rules %s", rules->text);
    }
}

static void write_warning(Page *page, const ModelChange *change) {
    write_note(page, change, verdict_warning(page->diff, change));
}

typedef struct {
    const char *title;
    Ink ink;
    void (*write)(Page *page, const ModelChange *change);
} SectionStyle;

static void write_title(Printer *printer, Ink ink, const char *title, uint32_t count) {
    printer->indent = 0;
    print_end(printer);
    print_line(printer, ink, "%s (%u)", title, count);
    printer->indent = 2;
}

static void write_section(Page *page, const SectionStyle *style, Changes changes) {
    if (!changes.count) {
        return;
    }
    Printer *printer = &page->printer;
    write_title(printer, style->ink, style->title, changes.count);
    uint32_t in_full = printer_shown(printer, changes.count, MOST_IN_FULL);
    page->name_width = 0;
    for (uint32_t i = 0; i < in_full; i++) {
        uint32_t width = printer_width(name_text(changes.items[i]->name));
        if (width > page->name_width && width <= WIDEST_NAME) {
            page->name_width = width;
        }
    }
    NameList others = {0};
    for (uint32_t i = 0; i < changes.count; i++) {
        if (i < in_full) {
            style->write(page, changes.items[i]);
        } else {
            PUSH(page->arena, others, changes.items[i]->name);
        }
    }
    print_rest(printer, others.count, "model");
    if (others.count) {
        printer->indent += 2;
        print_names(printer, INK_PLAIN, others, MOST_NAMED);
    }
}

static void write_readers(Page *page, const char *title, Readers readers) {
    NameList names = {0};
    if (readers.count) {
        write_title(&page->printer, INK_CYAN, title, readers.count);
    }
    EACH (const Consumer *const, reader, readers) {
        if ((*reader)->owner) {
            print_text(&page->printer, INK_PLAIN, name_text((*reader)->name));
            print_line(&page->printer, INK_DIM, "  owned by %s", (*reader)->owner);
        } else {
            PUSH(page->arena, names, (*reader)->name);
        }
    }
    if (names.count) {
        print_names(&page->printer, INK_PLAIN, names, MOST_COLUMNS);
    }
}

static void write_failures(Page *page) {
    Diagnostics errors = {0};
    EACH (const Failure, failure, page->diff->failures) {
        PUSH(page->arena, errors, failure->why);
    }
    if (errors.count) {
        write_title(&page->printer, INK_RED, "Broken tests", errors.count);
        print_diagnostics(&page->printer, &errors, MOST_IN_FULL);
    }
}

static void write_accepted(Printer *printer, const Accepted *accepted) {
    if (!accepted->changes.count) {
        return;
    }
    write_title(printer, INK_CYAN, "Accepted in lineage.yaml", accepted->changes.count);
    uint32_t shown = printer_shown(printer, accepted->changes.count, MOST_IN_FULL);
    for (uint32_t i = 0; i < shown; i++) {
        print_text(printer, INK_BOLD, name_text(accepted->changes.items[i].name));
        print_line(printer, INK_PLAIN, "  %s", accepted->changes.items[i].why);
    }
    print_rest(printer, accepted->changes.count - shown, "model");
}

void report_diff_text(const Report *report, Buffer *out) {
    static const SectionStyle styles[SECTION_COUNT] = {
        [SECTION_BROKEN] = {"Broken", INK_RED, write_broken},
        [SECTION_SOURCES] = {"Changed sources", INK_YELLOW, write_changed},
        [SECTION_EDITED] = {"Rebuild: changed", INK_YELLOW, write_changed},
        [SECTION_DOWNSTREAM] = {"Rebuild: downstream", INK_YELLOW, write_changed},
        [SECTION_REMOVED] = {"Removed", INK_RED, write_brief},
        [SECTION_REDEFINED] = {"Skip, but deploy the definition again", INK_GREEN, write_brief},
        [SECTION_SKIPPED] = {"Skip", INK_GREEN, write_brief},
    };
    static const SectionStyle warning_style = {"Take care", INK_YELLOW, write_warning};

    Page page = {printer_for(report, out), report->worker, report->worker->arena, report->diff, 0};
    Buffer headline = {0};
    verdict_headline(page.diff, &headline);
    print_line(&page.printer, INK_BOLD, "%s", headline.data);
    buffer_free(&headline);
    const char *advice = verdict_opaque_advice(page.arena, page.diff);
    if (advice) {
        print_line(&page.printer, INK_YELLOW, "%s", advice);
    }
    if (report->saving_by_trust) {
        print_line(
            &page.printer, INK_YELLOW,
            "`trust_tests: true` in lineage.yaml would save %u of the rebuilds, by keys that "
            "tests check.",
            report->saving_by_trust);
    }

    Changes sections[SECTION_COUNT] = {0};
    Changes warned = {0};
    EACH (const ModelChange *const, change, page.diff->models) {
        Changes *section = &sections[verdict_section(*change)];
        PUSH(page.arena, *section, *change);
        if (verdict_warning(page.diff, *change)) {
            PUSH(page.arena, warned, *change);
        }
    }
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        write_section(&page, &styles[i], sections[i]);
        if (i == SECTION_BROKEN) {
            write_failures(&page);
        }
    }
    write_section(&page, &warning_style, warned);
    write_accepted(&page.printer, &report->accepted);
    write_readers(&page, "New or edited tests", page.diff->tests);
    for (const char *const *kind = consumer_kinds; *kind; kind++) {
        write_readers(&page, text_format(page.arena, "Affected %ss", *kind),
                      verdict_consumers(page.arena, page.diff, *kind));
    }
}

Diagnostics report_diff_text_omits(const Report *report) {
    Arena *arena = report->worker->arena;
    Map shown = {0}; // by message, which copies of a diagnostic share
    EACH (const ModelChange *const, change, report->diff->models) {
        EACH (const Diagnostic, diagnostic, verdict_side(*change)->diagnostics) {
            if ((*change)->status == STATUS_BROKEN && diagnostic->severity == SEVERITY_ERROR) {
                *map_slot(arena, &shown, map_key(diagnostic->message)) = arena;
            }
        }
    }
    EACH (const Failure, failure, report->diff->failures) {
        *map_slot(arena, &shown, map_key(failure->why.message)) = arena;
    }
    Diagnostics omitted = {0};
    EACH (const Diagnostic, diagnostic, report->diagnostics) {
        if (!map_get(&shown, map_key(diagnostic->message))) {
            PUSH(arena, omitted, *diagnostic);
        }
    }
    return omitted;
}
