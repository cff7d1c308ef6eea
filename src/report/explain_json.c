#include "files/document.h"
#include "report/report.h"

static void write_place(Document *document, Place place) {
    document_name(document, "model", place.model->name);
    document_name(document, "column", place.column);
    if (place.field) {
        document_name(document, "field", place.field);
    }
}

static void write_link(Document *document, Place place, Role role) {
    document_object(document, NULL);
    write_place(document, place);
    document_string(document, "role", role_name(role));
    document_end_object(document);
}

static void write_inputs(Document *document, Worker *worker, Place place) {
    Edges inputs = place_inputs(worker, place);
    document_array(document, "inputs");
    EACH (const Edge, edge, inputs) {
        write_link(document, place_of_edge(edge), edge->role);
    }
    document_end_array(document);
}

static void write_column(Document *document, Worker *worker, Place place) {
    document_object(document, NULL);
    document_name(document, "name", place.column);
    document_name(document, "type", place_type(worker, place));
    write_inputs(document, worker, place);
    document_end_object(document);
}

static void write_node(Document *document, const TrailNode *node, bool downstream) {
    document_object(document, NULL);
    write_place(document, node->place);
    document_string(document, "status", status_name(node->place.model->status));
    document_bool(document, "source", resolved_is_source(node->place.model));
    document_number(document, "hops", node->hops);
    document_array(document, downstream ? "feeds" : "inputs");
    EACH (const TrailLink, link, node->links) {
        if (link->role != ROLE_POSSIBLE) {
            write_link(document, link->node->place, link->role);
        }
    }
    document_end_array(document);
    document_end_object(document);
}

void report_explain_json(const Report *report, Buffer *out) {
    const Trail *trail = report->trail;
    const Resolved *model = trail->target.model;
    Document document;
    document_open_report(&document, out);
    write_place(&document, trail->target);
    document_string(&document, "status", status_name(model->status));
    document_bool(&document, "open", model->open);

    document_array(&document, "columns");
    if (trail->target.column) {
        write_column(&document, report->worker, trail->target);
    } else {
        EACH (const Output, column, model->columns) {
            write_column(&document, report->worker, place_of_column(model, column));
        }
    }
    document_end_array(&document);
    document_object(&document, "rows");
    write_inputs(&document, report->worker, (Place){.model = model});
    document_end_object(&document);

    document_string(&document, "direction", trail->downstream ? "downstream" : "upstream");
    document_array(&document, "trace");
    EACH (TrailNode *const, node, trail->nodes) {
        write_node(&document, *node, trail->downstream);
    }
    document_end_array(&document);
    if (report->tree) {
        document_string(&document, "tree", report->tree);
    }
    document_close_report(&document, &report->diagnostics);
}
