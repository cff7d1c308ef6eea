// A model's direct inputs as OpenLineage's column-lineage facet.
#include "files/document.h"
#include "report/report.h"

static const char facet_schema[] =
    "https://openlineage.io/spec/facets/1-2-0/"
    "ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet";

// A catalog knows a dbt model by its table, not by its dbt name.
static const char *dataset_name(const Report *report, const Resolved *resolved) {
    const Model *model = resolved->model;
    if (report->project->kind != PROJECT_DBT || !model || !model->table.name) {
        return resolved->name->text;
    }
    TableName table = model_real_table(report->worker, model);
    return text_format(report->worker->arena, "%s%s%s%s%s",
                       table.catalog ? table.catalog->text : "", table.catalog ? "." : "",
                       table.schema ? table.schema->text : "", table.schema ? "." : "",
                       table.name->text);
}

static const char *field_name(Arena *arena, Place place) {
    return place.field ? text_format(arena, "%s.%s", place.column->text, place.field->text)
                       : place.column->text;
}

static void write_transformation(Document *document, Arena *arena, Role role) {
    char *subtype = text_copy(arena, text_of(role_name(role)));
    for (char *c = subtype; *c; c++) {
        *c = ascii_upper(*c);
    }
    document_object(document, NULL);
    document_string(document, "type", role <= ROLE_AGGREGATION ? "DIRECT" : "INDIRECT");
    document_string(document, "subtype", subtype);
    document_end_object(document);
}

static bool same_input(const Edge *a, const Edge *b) {
    return a->model == b->model && a->column == b->column && a->field == b->field;
}

// The facet knows only fields, so a parent's row set as such has no place in it.
static void write_inputs(Document *document, const Report *report, const char *key, Edges inputs) {
    Arena *arena = report->worker->arena;
    document_array(document, key);
    for (uint32_t at = 0; at < inputs.count;) {
        const Edge *input = &inputs.items[at];
        if (!input->column) {
            at++;
            continue;
        }
        document_object(document, NULL);
        document_string(document, "namespace",
                        report->dataset_namespace ? report->dataset_namespace : "default");
        document_string(document, "name", dataset_name(report, input->model));
        document_string(document, "field", field_name(arena, place_of_edge(input)));
        document_array(document, "transformations");
        for (; at < inputs.count && same_input(input, &inputs.items[at]); at++) {
            write_transformation(document, arena, inputs.items[at].role);
        }
        document_end_array(document);
        document_end_object(document);
    }
    document_end_array(document);
}

// Columns of one name, such as the remainders of two open tables, must share one key.
static void write_fields(Document *document, const Report *report) {
    Worker *worker = report->worker;
    Map by_name = {0};
    VECTOR(Place) fields = {0};
    const Trail *trail = report->trail;
    const Outputs *columns = &trail->target.model->columns;
    for (uint32_t i = 0; i < (trail->target.column ? 1 : columns->count); i++) {
        Place place = trail->target.column
                          ? trail->target
                          : place_of_column(trail->target.model, &columns->items[i]);
        void **slot = map_slot(worker->arena, &by_name, map_key(place.column));
        if (!*slot) {
            *slot = NEW(worker->arena, Edges);
            PUSH(worker->arena, fields, place);
        }
        Edges inputs = place_inputs(worker, place);
        EACH (const Edge, input, inputs) {
            PUSH(worker->arena, *(Edges *)*slot, *input);
        }
    }
    document_object(document, "fields");
    EACH (const Place, field, fields) {
        document_object(document, field_name(worker->arena, *field));
        write_inputs(document, report, "inputFields",
                     *(const Edges *)map_get(&by_name, map_key(field->column)));
        document_end_object(document);
    }
    document_end_object(document);
}

void report_explain_openlineage(const Report *report, Buffer *out) {
    Document document;
    document_open(&document, out);
    document_object(&document, "columnLineage");
    document_string(&document, "_producer", "pkg:generic/lineage@" LINEAGE_VERSION);
    document_string(&document, "_schemaURL", facet_schema);
    write_fields(&document, report);
    write_inputs(&document, report, "dataset",
                 place_inputs(report->worker, (Place){.model = report->trail->target.model}));
    document_end_object(&document);
    document_close(&document);
}

Diagnostics report_explain_openlineage_omits(const Report *report) {
    Arena *arena = report->worker->arena;
    Diagnostics omitted = {0};
    diagnostics_append(arena, &omitted, &report->diagnostics);
    const Resolved *model = report->trail->target.model;
    if (model->status != STATUS_RESOLVED) {
        diagnose(arena, &omitted, SEVERITY_WARNING, "incomplete-facet", (Span){0},
                 "%s is %s, so the facet lacks its inputs", model->name->text,
                 status_name(model->status));
    }
    if (report->trail->downstream) {
        diagnose(arena, &omitted, SEVERITY_WARNING, "usage", (Span){0},
                 "the facet lists only inputs, so --downstream has no effect on it")
            ->hint = "export the facet of each model that reads this one";
    }
    return omitted;
}
