// A diff or a trail as one web page: the files of page/, around JSON that page/data.js reads.
#include "report/html_graph.h"
#include "report/html_listing.h"
#include "report/verdict.h"

extern const unsigned char html_page[]; // NUL-ended; made by cmake/Embed.cmake
static const char data_mark[] = "{{data}}";

typedef struct {
    const Report *report;
    Document document;
    CardGraph graph;
    PieceTable pieces;
    Listing before, after; // of the card that is being written
} Page;

static void write_mark(Document *document, const char *key, const Listing *listing, Span span) {
    document_array(document, key);
    listing_write_mark(listing, document, span);
    document_end_array(document);
}

// Where a column is selected and computed, or the clauses that decide a row set.
static void write_output_marks(Document *document, const Listing *listing, const Output *output) {
    document_array(document, NULL);
    if (output) {
        Span item = output->name ? output->at : (Span){0};
        EACH (const Step *const, step, output->steps) {
            Span at = (*step)->at;
            if (at.source != item.source || at.start < item.start || at.end > item.end) {
                listing_write_mark(listing, document, at);
            }
        }
        listing_write_mark(listing, document, item);
    }
    document_end_array(document);
}

static const char *type_of(Worker *worker, const Card *card, const Slot *slot) {
    if (!card->change) {
        const Name *type = place_type(worker, slot->place);
        return type ? type->text : NULL;
    }
    ColumnTypes types = column_types(worker, card->change, slot->before, slot->after);
    return types.differ
               ? text_format(worker->arena, "%s, was %s", types.after->text, types.before->text)
           : types.after ? types.after->text
                         : NULL;
}

// An array, since there are many: name, status, inferred, inputs, new marks, old marks and type.
static void write_slot(Page *page, const Card *card, const Slot *slot) {
    Document *document = &page->document;
    document_array(document, NULL);
    document_name(document, NULL, slot->place.column);
    document_number(document, NULL, slot->status);
    document_number(document, NULL, slot->inferred);
    document_array(document, NULL);
    EACH (const SlotInput, input, slot->inputs) {
        document_number(document, NULL, input->card);
        document_number(document, NULL, input->slot);
        document_number(document, NULL, input->role);
    }
    document_end_array(document);
    write_output_marks(document, &page->after, slot->after);
    write_output_marks(document, &page->before, slot->before);
    document_string(document, NULL, type_of(page->report->worker, card, slot));
    document_end_array(document);
}

static void write_reasons(Page *page, const Card *card) {
    Document *document = &page->document;
    document_array(document, "reasons");
    EACH (const Reason, reason, card->change->reasons) {
        document_object(document, NULL);
        document_string(document, "message", reason->message);
        document_number(document, "slot", card_slot_named(card, reason->column));
        write_mark(document, "after", &page->after, reason->at);
        write_mark(document, "before", &page->before, reason->before);
        document_end_object(document);
    }
    document_end_array(document);
}

static void write_change(Page *page, const Card *card) {
    Document *document = &page->document;
    const ModelChange *change = card->change;
    document_string(document, "change", change_name(change->change));
    document_string(document, "category", category_name(change->category));
    document_bool(document, "rebuild", change->rebuild);
    if (change->redefine) {
        document_bool(document, "redefine", true);
    }
    const char *warning = verdict_warning(page->report->diff, change);
    if (warning) {
        document_string(document, "warning", warning);
    }
    listing_write(&page->before, document, "before");
    write_reasons(page, card);
}

static void write_parents(Page *page, const Card *card) {
    document_array(&page->document, "parents");
    EACH (const Resolved *const, parent, card->model->parents) {
        const Card *found = card_find(&page->graph, *parent);
        if (found) {
            document_number(&page->document, NULL, found->index);
        }
    }
    document_end_array(&page->document);
}

static void write_card(Page *page, const Card *card) {
    Document *document = &page->document;
    const Resolved *model = card->model;
    const ModelChange *change = card->change;
    bool edited = change && (change->change != CHANGE_INDIRECT || change->source);
    page->before = listing_of(&page->pieces, edited ? change->before : NULL);
    page->after = listing_of(&page->pieces, change ? change->after : model);

    document_object(document, NULL);
    document_name(document, "name", model->name);
    document_string(document, "storage",
                    storage_name(model->model ? model->model->storage : STORAGE_SOURCE));
    Status status = change ? change->status : model->status;
    if (status != STATUS_RESOLVED) {
        document_string(document, "status", status_name(status));
    }
    if (page->before.cut || page->after.cut) {
        document_bool(document, "cut", true);
    }
    if (change) {
        write_change(page, card);
    }
    listing_write(&page->after, document, "after");
    write_parents(page, card);
    document_array(document, "slots");
    EACH (Slot *const, slot, card->slots) {
        write_slot(page, card, *slot);
    }
    document_end_array(document);
    document_end_object(document);
}

static void write_summary(Document *document, const Diff *diff) {
    document_object(document, "summary");
    document_number(document, "broken", diff->broken);
    document_number(document, "rebuild", diff->rebuilt);
    document_number(document, "skip", diff->skipped);
    document_number(document, "removed", diff->removed);
    document_number(document, "opaque", diff->opaque);
    document_number(document, "untouched", diff->untouched);
    document_number(document, "tableLevel", diff->table_level);
    document_end_object(document);
}

// The target's model is the first card.
static void write_target(Page *page, const Trail *trail) {
    Document *document = &page->document;
    document_object(document, "target");
    document_number(document, "slot",
                    card_slot_named(page->graph.cards.items[0], trail->target.column));
    document_bool(document, "downstream", trail->downstream);
    document_end_object(document);
}

static void write_legends(Document *document) {
    document_array(document, "roles");
    for (Role role = 0; role < ROLE_COUNT; role++) {
        document_string(document, NULL, role_name(role));
    }
    document_end_array(document);
    document_array(document, "statuses");
    for (ColumnStatus status = 0; status <= COLUMN_REMOVED; status++) {
        document_string(document, NULL, column_status_name(status));
    }
    document_end_array(document);
}

static void write_data(const Report *report, Buffer *out) {
    Page page = {.report = report,
                 .graph = card_graph_of(report),
                 .pieces = {.arena = report->worker->arena}};
    Document *document = &page.document;
    document_open(document, out);
    if (report->diff) {
        write_summary(document, report->diff);
    } else {
        write_target(&page, report->trail);
    }
    write_legends(document);
    document_array(document, "models");
    EACH (Card *const, card, page.graph.cards) {
        write_card(&page, *card);
    }
    document_end_array(document);
    piece_table_write(&page.pieces, document, "pieces");
    Diagnostics diagnostics = diagnostics_worth_showing(report, report->diagnostics);
    document_close_report(document, &diagnostics);
}

// Only `<` can end a script element, and JSON has it only inside strings.
static void add_as_script(Buffer *out, const char *json) {
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        buffer_add(out, (Text){json, (size_t)(bracket - json)});
        buffer_add_string(out, "\\u003c");
    }
    buffer_add_string(out, json);
}

void report_html(const Report *report, Buffer *out) {
    const char *page = (const char *)html_page;
    const char *mark = strstr(page, data_mark);
    Buffer data = {0};
    write_data(report, &data);
    buffer_add(out, (Text){page, (size_t)(mark - page)});
    add_as_script(out, data.data);
    buffer_add_string(out, mark + strlen(data_mark));
    buffer_free(&data);
}
