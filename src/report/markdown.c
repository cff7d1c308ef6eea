// A diff as a comment on a pull request: the verdict, what needs a decision, what is rebuilt, and
// the rest folded away. Each part has a share of the bytes that GitHub allows a comment, and hands
// on what it does not use.
#include "report/graph.h"
#include "report/markdown_text.h"
#include "report/printer.h"
#include "report/verdict.h"

enum {
    MOST_IN_VIEW = 10, // rows of a part; further ones are folded
    MOST_ROWS = 150,
    MOST_COLUMNS = 6,
    MOST_REASONS = 2,
    MOST_BOXES = 20,
    LONGEST_BOX_LABEL = 120,
    // The shares add up to 58,000 of 65,536. The rest is for the lines that close the parts, and
    // for whatever posts the comment.
    SHARE_BROKEN = 11000,
    SHARE_REBUILD = 14250,
    SHARE_DIAGRAM = 8000, // enough for MOST_BOXES with an arrow from each to each later one
    SHARE_OTHER = 3000,   // about eight times over
};

typedef struct {
    const Report *report;
    Arena *arena;
    Buffer *out;
    size_t allowed; // the length that `out` may reach within the present part
} Page;

typedef VECTOR(const void *) Items;

typedef struct {
    const char *title;
    const char *noun; // of an item
    size_t share;
    void (*write)(const Page *page, const void *item);
    const char *header; // of a table; without one the items are a list
    bool folded;
} Part;

// ---- Rows

static void write_name(const Page *page, const Name *name) {
    markdown_code(page->arena, page->out, name_text(name));
}

static void write_cause(const Page *page, const char *message, Span at) {
    markdown_message(page->arena, page->out, message);
    Location location = span_locate(at);
    if (location.path) {
        const char *path = report_path(page->report, location);
        buffer_add_string(page->out, " (");
        markdown_code(page->arena, page->out,
                      text_of(text_format(page->arena, "%s:%u", path, location.line)));
        buffer_add_char(page->out, ')');
    }
}

static void write_reasons(const Page *page, const ModelChange *change, const char *separator) {
    uint32_t shown = printer_shown(&(Printer){0}, change->reasons.count, MOST_REASONS);
    for (uint32_t i = 0; i < shown; i++) {
        const Reason *reason = &change->reasons.items[i];
        buffer_add_string(page->out, i ? separator : "");
        write_cause(page, reason->message, verdict_reason_place(change, reason));
    }
    if (shown < change->reasons.count) {
        buffer_format(page->out, "%sand %u more reasons", separator, change->reasons.count - shown);
    }
}

static void write_columns(const Page *page, const ModelChange *change) {
    bool all_dirty = change->rows_dirty && change->before;
    const struct {
        const char *label;
        NameList names;
    } lines[] = {
        {"removed", verdict_columns(page->arena, change, COLUMN_REMOVED)},
        {"dirty", all_dirty ? (NameList){0} : verdict_columns(page->arena, change, COLUMN_DIRTY)},
        {"retyped", verdict_retyped(page->report->worker, change)},
        {"added", verdict_columns(page->arena, change, COLUMN_ADDED)},
    };
    const char *separator = all_dirty ? "<br>" : "";
    buffer_add_string(page->out, all_dirty ? "the rows, and so every column" : "");
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        NameList names = lines[i].names;
        if (!names.count) {
            continue;
        }
        buffer_format(page->out, "%s%s ", separator, lines[i].label);
        separator = "<br>";
        uint32_t shown = printer_shown(&(Printer){0}, names.count, MOST_COLUMNS);
        for (uint32_t j = 0; j < shown; j++) {
            buffer_add_string(page->out, j ? ", " : "");
            write_name(page, names.items[j]);
        }
        if (shown < names.count) {
            buffer_format(page->out, " and %u more", names.count - shown);
        }
    }
    buffer_add_string(page->out, *separator ? "" : "no column");
}

static const char *origin_of(const ModelChange *change) {
    if (change->change == CHANGE_ADDED) {
        return "new";
    }
    if (change->change == CHANGE_INDIRECT) {
        return "downstream";
    }
    return change->category == CATEGORY_NON_BREAKING ? "edited, non-breaking" : "edited";
}

static void write_changed(const Page *page, const void *item) {
    const ModelChange *change = item;
    write_name(page, change->name);
    buffer_format(page->out, "<br>%s%s | ", origin_of(change),
                  change->status == STATUS_OPAQUE ? ", opaque" : "");
    write_columns(page, change);
    buffer_add_string(page->out, " | ");
    write_reasons(page, change, "<br>");
}

static void write_broken(const Page *page, const void *item) {
    const ModelChange *change = item;
    write_name(page, change->name);
    buffer_add_string(page->out, ": ");
    write_reasons(page, change, "; ");
}

static void write_note(const Page *page, const ModelChange *change, const char *note) {
    write_name(page, change->name);
    buffer_add_string(page->out, change->status == STATUS_OPAQUE ? " (opaque): " : ": ");
    markdown_message(page->arena, page->out, note);
}

static void write_warning(const Page *page, const void *item) {
    write_note(page, item, verdict_warning(page->report->diff, item));
}

static void write_skipped(const Page *page, const void *item) {
    const ModelChange *change = item;
    write_note(page, change, change->reasons.items[0].message);
}

static void write_removed(const Page *page, const void *item) {
    write_name(page, ((const ModelChange *)item)->name);
}

static void write_accepted(const Page *page, const void *item) {
    const AcceptedChange *change = item;
    write_name(page, change->name);
    buffer_add_string(page->out, ": ");
    markdown_code(page->arena, page->out, text_of(change->why));
}

static void write_consumer(const Page *page, const void *item) {
    const Consumer *consumer = item;
    buffer_format(page->out, "%s ", consumer->kind);
    write_name(page, consumer->name);
    if (consumer->owner) {
        buffer_add_string(page->out, ", owned by ");
        write_name(page, intern_string(page->report->worker, consumer->owner));
    }
}

static void write_diagnostic(const Page *page, const void *item) {
    const Diagnostic *diagnostic = item;
    buffer_add_string(page->out, severity_name(diagnostic->severity));
    if (diagnostic->model) {
        buffer_add_string(page->out, " in ");
        write_name(page, diagnostic->model);
    }
    buffer_add_string(page->out, ": ");
    write_cause(page, diagnostic->message, diagnostic->span);
    if (diagnostic->hint) {
        buffer_add_string(page->out, "<br>hint: ");
        markdown_message(page->arena, page->out, diagnostic->hint);
    }
}

// ---- Parts

// Adds rows from `first` until `end`, or until one does not fit. Returns where it stopped.
static uint32_t write_rows(const Page *page, const Part *part, Items items, uint32_t first,
                           uint32_t end) {
    uint32_t at = first;
    for (; at < end && at < items.count; at++) {
        Buffer row = {0};
        if (part->header && at == first) {
            buffer_format(&row, "| %s |\n|---|---|---|\n", part->header);
        }
        buffer_add_string(&row, part->header ? "| " : "- ");
        part->write(&(Page){page->report, page->arena, &row, 0}, items.items[at]);
        buffer_add_string(&row, part->header ? " |\n" : "\n");
        bool fits = page->out->length + row.length <= page->allowed;
        buffer_add(page->out, fits ? buffer_text(&row) : text_of(""));
        buffer_free(&row);
        if (!fits) {
            break;
        }
    }
    return at;
}

static void write_part(Page *page, const Part *part, Items items) {
    page->allowed += part->share;
    if (!items.count) {
        return;
    }
    Buffer *out = page->out;
    uint32_t shown = 0;
    if (!part->folded) {
        buffer_format(out, "\n#### %s (%u)\n\n", part->title, items.count);
        shown = write_rows(page, part, items, 0,
                           printer_shown(&(Printer){0}, items.count, MOST_IN_VIEW));
        if (shown == items.count) {
            return;
        }
    }
    uint32_t rest = items.count - shown;
    buffer_format(out, "\n<details><summary>%s</summary>\n\n",
                  part->folded
                      ? text_format(page->arena, "%s (%u)", part->title, rest)
                      : text_format(page->arena, "%u more %s%s", rest, part->noun, plural(rest)));
    rest = items.count - write_rows(page, part, items, shown, MOST_ROWS);
    if (rest) {
        buffer_format(out, "\nLeft out for space: %u more %s%s. `lineage diff --all` lists all.\n",
                      rest, part->noun, plural(rest));
    }
    buffer_add_string(out, "\n</details>\n");
}

static void write_diagram(Page *page) {
    page->allowed += SHARE_DIAGRAM;
    const Diff *diff = page->report->diff;
    Diagram diagram = diagram_of_diff(page->arena, diff, MOST_BOXES);
    if (!diagram.arrows.count) {
        return;
    }
    buffer_add_string(page->out, "\n```mermaid\n");
    mermaid_write(page->arena, &diagram, LONGEST_BOX_LABEL, page->out);
    buffer_add_string(page->out, "```\n");
    uint32_t drawn = diagram.groups.items[0]->boxes.count;
    if (drawn < diff->models.count) {
        buffer_format(page->out, "\nThe graph leaves out %u of the %u models.\n",
                      diff->models.count - drawn, diff->models.count);
    }
}

static Items changes_in(const Page *page, Section first, Section last) {
    Items items = {0};
    for (Section section = first; section <= last; section++) {
        EACH (const ModelChange *const, change, page->report->diff->models) {
            if (verdict_section(*change) == section) {
                PUSH(page->arena, items, *change);
            }
        }
    }
    return items;
}

static Items warned_changes(const Page *page) {
    Items items = {0};
    EACH (const ModelChange *const, change, page->report->diff->models) {
        if (verdict_warning(page->report->diff, *change)) {
            PUSH(page->arena, items, *change);
        }
    }
    return items;
}

static Items items_of_readers(const Page *page, Items items, Readers readers) {
    EACH (const Consumer *const, reader, readers) {
        PUSH(page->arena, items, *reader);
    }
    return items;
}

static Items affected_consumers(const Page *page) {
    Items items = {0};
    for (const char *const *kind = consumer_kinds; *kind; kind++) {
        items = items_of_readers(page, items,
                                 verdict_consumers(page->arena, page->report->diff, *kind));
    }
    return items;
}

static Items accepted_changes(const Page *page) {
    Items items = {0};
    EACH (const AcceptedChange, change, page->report->accepted.changes) {
        PUSH(page->arena, items, change);
    }
    return items;
}

static Items broken_tests(const Page *page) {
    Items items = {0};
    EACH (const Failure, failure, page->report->diff->failures) {
        PUSH(page->arena, items, &failure->why);
    }
    return items;
}

// Those that are not the errors of broken models.
static Items other_diagnostics(const Page *page, Severity severity) {
    Diagnostics others = report_diff_text_omits(page->report);
    Items items = {0};
    EACH (const Diagnostic, diagnostic, others) {
        if (diagnostic->severity == severity) {
            PUSH(page->arena, items, diagnostic);
        }
    }
    return items;
}

void report_diff_markdown(const Report *report, Buffer *out) {
    static const char header[] = "Model | What changes | Why";
    static const Part broken = {"❌ Broken", "model", SHARE_BROKEN, .write = write_broken};
    static const Part failures = {"❌ Broken tests", "test", SHARE_OTHER / 2,
                                  .write = write_diagnostic};
    static const Part tests = {"New or edited tests", "test", SHARE_OTHER / 4, write_consumer,
                               .folded = true};
    static const Part errors = {"❌ Errors", "error", SHARE_OTHER, .write = write_diagnostic};
    static const Part care = {"⚠️ Take care", "model", SHARE_OTHER, .write = write_warning};
    static const Part accepted = {"Accepted in lineage.yaml", "model", SHARE_OTHER / 2,
                                  .write = write_accepted};
    static const Part rebuilt = {"Rebuild", "model", SHARE_REBUILD, write_changed,
                                 .header = header};
    static const Part sources = {"Changed sources", "source", SHARE_OTHER, write_changed,
                                 .header = "Source | What changes | Why"};
    static const Part removed = {"Removed", "model", SHARE_OTHER, .write = write_removed};
    static const Part redefined = {"Skip, but deploy the definition again", "model",
                                   SHARE_OTHER / 2, write_skipped, .folded = true};
    static const Part skipped = {"Skip", "model", SHARE_OTHER, write_skipped, .folded = true};
    static const Part readers = {"Affected exposures, metrics and tests", "reader", SHARE_OTHER / 2,
                                 write_consumer, .folded = true};
    static const Part warnings = {"Warnings", "warning", SHARE_OTHER, write_diagnostic,
                                  .folded = true};

    Page page = {report, report->worker->arena, out, out->length};
    buffer_add_string(out, "### lineage: ");
    verdict_headline(report->diff, out);
    buffer_add_char(out, '\n');
    const char *advice = verdict_opaque_advice(page.arena, report->diff);
    if (advice) {
        buffer_format(out, "\n%s\n", advice);
    }
    write_part(&page, &broken, changes_in(&page, SECTION_BROKEN, SECTION_BROKEN));
    write_part(&page, &failures, broken_tests(&page));
    write_part(&page, &errors, other_diagnostics(&page, SEVERITY_ERROR));
    write_part(&page, &care, warned_changes(&page));
    write_part(&page, &accepted, accepted_changes(&page));
    write_part(&page, &sources, changes_in(&page, SECTION_SOURCES, SECTION_SOURCES));
    write_part(&page, &rebuilt, changes_in(&page, SECTION_EDITED, SECTION_DOWNSTREAM));
    write_part(&page, &removed, changes_in(&page, SECTION_REMOVED, SECTION_REMOVED));
    write_diagram(&page);
    write_part(&page, &redefined, changes_in(&page, SECTION_REDEFINED, SECTION_REDEFINED));
    write_part(&page, &skipped, changes_in(&page, SECTION_SKIPPED, SECTION_SKIPPED));
    write_part(&page, &tests, items_of_readers(&page, (Items){0}, report->diff->tests));
    write_part(&page, &readers, affected_consumers(&page));
    write_part(&page, &warnings, other_diagnostics(&page, SEVERITY_WARNING));
}
