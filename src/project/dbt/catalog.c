// catalog.json: what the warehouse held when `dbt docs generate` ran.
#include "project/dbt/manifest.h"
#include "project/dbt/values.h"

typedef struct {
    Model *model;
    DeclaredColumns columns;
} Listing;

typedef struct {
    Manifest *manifest;
    ArtifactInfo info;
    VECTOR(Listing) found;
} Catalog;

typedef struct {
    long index;
    const Json *entry;
} ListedColumn;

static bool wants(Text section, Text field) {
    return field.length ? !text_is(field, "stats") : !text_is(section, "errors");
}

static int compare_columns(const void *left, const void *right) {
    const ListedColumn *a = left;
    const ListedColumn *b = right;
    return a->index != b->index ? (a->index > b->index) - (a->index < b->index)
                                : strcmp(a->entry->key.data, b->entry->key.data);
}

static DeclaredColumns read_columns(const Manifest *manifest, DbtNode *node, const Json *columns) {
    Worker *worker = manifest->worker;
    VECTOR(ListedColumn) listed = {0};
    EACH_JSON (column, columns) {
        PUSH(manifest->worker->scratch, listed,
             (ListedColumn){strtol(json_get_text(column, "index").data, NULL, 10), column});
    }
    SORT(listed, compare_columns);
    DeclaredColumns declared = {0};
    Map seen = {0};
    EACH (const ListedColumn, column, listed) {
        // BigQuery also lists the fields of a struct, as `address.city`.
        Text text = column->entry->key;
        const Name *outer = intern(worker, (Text){text.data, strcspn(text.data, ".")});
        if (outer->length < text.length && map_get(&seen, map_key(outer))) {
            continue;
        }
        const Name *name = intern(worker, text);
        const Name *type = intern(worker, json_get_text(column->entry, "type"))->lower;
        *map_slot(manifest->worker->scratch, &seen, map_key(name)) = node;
        PUSH(worker->arena, declared,
             (DeclaredColumn){name,
                              dialect_fold(worker, manifest->dialect->column_case, name, true),
                              type->length ? type : NULL,
                              {0},
                              node->model->at});
    }
    return declared;
}

// An entry is of another table if the node has been pointed elsewhere since.
static bool describes(const Json *entry, const DbtNode *node) {
    const Json *name = json_get(json_get(entry, "metadata"), "name");
    const Json *schema = json_get(json_get(entry, "metadata"), "schema");
    const Object *parts =
        node->built_as.parts[PART_IDENTIFIER].length ? node->built_as.parts : node->relation.parts;
    return (!name || symbols_may_match(name->text, object_text(parts[PART_IDENTIFIER]))) &&
           (!schema || symbols_may_match(schema->text, object_text(parts[PART_SCHEMA])));
}

static void visit(void *context, Text section, const Json *entry) {
    Catalog *catalog = context;
    Manifest *manifest = catalog->manifest;
    if (text_is(section, "metadata")) {
        artifact_info_add(manifest->worker->scratch, &catalog->info, entry);
        return;
    }
    DbtNode *node = manifest_find(manifest, intern(manifest->worker, entry->key));
    if (node && (node->type == DBT_SOURCE || node->type == DBT_SEED) &&
        !node->model->columns.count && describes(entry, node)) {
        PUSH(manifest->worker->scratch, catalog->found,
             (Listing){node->model, read_columns(manifest, node, json_get(entry, "columns"))});
    }
}

static const char *or_empty(Text text) {
    return text.length ? text.data : "";
}

void catalog_read(Manifest *manifest) {
    Catalog catalog = {.manifest = manifest};
    Diagnostics *diagnostics = &manifest->project->diagnostics;
    JsonVisitor visitor = {.wants = wants, .visit = visit, .context = &catalog};
    if (!json_stream(manifest->worker, manifest->input->catalog, &visitor, diagnostics)) {
        Diagnostic *problem = &diagnostics->items[diagnostics->count - 1];
        problem->severity = SEVERITY_WARNING;
        problem->hint = "going on without it; `dbt docs generate` writes a new one";
        return;
    }
    bool same_run = catalog.info.invocation.length &&
                    text_equal(catalog.info.invocation, manifest->info.invocation);
    manifest->was_built = same_run;
    bool current = !manifest->input->catalog_stale &&
                   (same_run || strcmp(or_empty(catalog.info.generated_at),
                                       or_empty(manifest->info.generated_at)) >= 0);
    EACH (const Listing, listing, catalog.found) {
        listing->model->columns = listing->columns;
        listing->model->columns_rule = current ? COLUMNS_BY_NAME : COLUMNS_PARTIAL;
    }
}
