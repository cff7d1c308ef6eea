// Makes a project of what was kept of the manifest.
#include "project/dbt/properties.h"
#include "project/dbt/statements.h"
#include "project/dbt/tables.h"
#include "project/dotted.h"

enum {
    NEWEST_MANIFEST = 12,
};

typedef struct {
    Manifest manifest;
    const DbtInput *input;
    bool read;
    Diagnostics errors; // why not
    Project *project;
    Tables tables;
    Hash naming, building; // of the project's overrides of dbt's macros for these
} Loader;

// The N of ".../manifest/vN.json", or 0.
static long manifest_version(const char *schema_version) {
    const char *found = schema_version ? strstr(schema_version, "/manifest/v") : NULL;
    return found ? strtol(found + strlen("/manifest/v"), NULL, 10) : 0;
}

bool dbt_is_manifest(Text head) {
    char value[128];
    if (json_peek(head, "dbt_schema_version", 2, value)) {
        return manifest_version(value) > 0;
    }
    // With its keys sorted, a manifest starts with this one, and its metadata may be far off.
    return json_peek(head, "child_map", 1, value);
}

static const Dialect *choose_dialect(Loader *loader) {
    Text adapter = loader->manifest.info.adapter;
    const Dialect *dialect = loader->input->dialect ? loader->input->dialect
                             : adapter.length       ? dialect_find(adapter)
                                                    : NULL;
    if (!dialect) {
        dialect = dialect_get(adapter.length ? DIALECT_POSTGRES : DIALECT_DUCKDB);
        diagnose(
            loader->manifest.worker->arena, &loader->project->diagnostics, SEVERITY_WARNING,
            "unknown-adapter", (Span){0},
            "the manifest's adapter \"%.*s\" has no dialect of its own, so its SQL is read as %s",
            TEXT_ARGS(adapter), dialect->name)
            ->hint = "choose the nearest with --dialect";
    }
    return dialect;
}

// The `vars:` block of dbt_project.yml, or all of the file if that could refer to other parts.
static Text variables_block(Text yaml) {
    const char *end = yaml.data + yaml.length;
    const char *start =
        text_starts_with(yaml, "vars:") ? yaml.data : memmem(yaml.data, yaml.length, "\nvars:", 6);
    if (!start) {
        return memmem(yaml.data, yaml.length, "vars", 4) ? yaml : text_of("");
    }
    const char *stop = start + 1;
    while (stop + 1 < end && !(stop[0] == '\n' && ascii_is_word(stop[1]))) {
        stop++;
    }
    Text block = {start, (size_t)(stop - start) + 1};
    return memchr(block.data, '*', block.length) ? yaml : text_trim(block);
}

static const char *describe_variables(const Loader *loader) {
    const DbtInput *input = loader->input;
    const Manifest *manifest = &loader->manifest;
    Arena *arena = manifest->worker->arena;
    const char *files = "?";
    Text text;
    if (input->read_file && input->read_file(input->context, "dbt_project.yml", &text)) {
        Hash hash = hash_text(variables_block(text));
        if (input->read_file(input->context, "vars.yml", &text)) {
            hash = hash_pair(hash, hash_text(text));
        }
        files = text_format(arena, "%016llx", (unsigned long long)hash.low);
    }
    return text_format(arena, "%s %016llx", files, (unsigned long long)manifest->digest.low);
}

static void index_word(Manifest *manifest, const Name *word, DbtNode *node) {
    void **slot = map_slot(&manifest->arena, &manifest->by_word, map_key(word->lower));
    DbtNodes *nodes = *slot = *slot ? *slot : NEW(&manifest->arena, DbtNodes);
    if (!nodes->count || nodes->items[nodes->count - 1] != node) {
        PUSH(&manifest->arena, *nodes, node);
    }
}

// Models of one name are told apart by their package, and failing that by their whole id.
static void make_names_unique(Manifest *manifest, bool last_resort) {
    Map owners = {0};
    map_reserve(&manifest->arena, &owners, manifest->nodes.count);
    EACH (DbtNode *, node, manifest->nodes) {
        void **slot = map_slot(&manifest->arena, &owners, map_key((*node)->model->name));
        *slot = *slot ? (void *)manifest : *node;
    }
    EACH (DbtNode *, node, manifest->nodes) {
        Model *model = (*node)->model;
        if (map_get(&owners, map_key(model->name)) == manifest) {
            model->name = last_resort
                              ? model->id
                              : intern_string(manifest->worker, strchr(model->id->text, '.') + 1);
        }
    }
}

static const Name *fold_part(Worker *worker, const Dialect *dialect, const Name *part) {
    // dbt quotes names, except on the engines that fold them to upper case.
    bool quoted = dialect->table_case != CASE_UPPER_UNQUOTED;
    return part->length ? dialect_fold(worker, dialect->table_case, part, quoted) : NULL;
}

// For a node without a usable relation_name, such as a seed in an old manifest.
static void name_table_by_parts(Worker *worker, const Dialect *dialect, DbtNode *node) {
    Model *model = node->model;
    model->table = (TableName){fold_part(worker, dialect, node->database),
                               fold_part(worker, dialect, node->schema),
                               fold_part(worker, dialect, node->alias)};
    if (!model->relation) {
        model->relation = text_format(worker->arena, "%s%s%s%s%s", node->database->text,
                                      node->database->length ? "." : "", node->schema->text,
                                      node->schema->length ? "." : "", node->alias->text);
    }
}

static void fold_columns(Worker *worker, const Dialect *dialect, const DeclaredColumns *columns) {
    EACH (DeclaredColumn, column, *columns) {
        column->key = dialect_fold(worker, dialect->column_case, column->name, column->key != NULL);
    }
}

static void name_node(Worker *worker, void *context, size_t index) {
    const Manifest *manifest = context;
    const Dialect *dialect = manifest->dialect;
    DbtNode *node = manifest->nodes.items[index];
    Model *model = node->model;
    model->dialect = dialect;
    if (model->storage == STORAGE_INLINE) {
        model->relation = text_format(worker->arena, EPHEMERAL_PREFIX "%s", node->alias->text);
    }
    model->table = dotted_parse(worker, dialect, text_of(model->relation ? model->relation : ""));
    if (!model->table.name) {
        name_table_by_parts(worker, dialect, node);
    }
    if (node->catalog_columns.count && !model->columns.count) {
        model->columns = node->catalog_columns;
        model->columns_rule = manifest->catalog_current ? COLUMNS_BY_NAME : COLUMNS_PARTIAL;
    }
    fold_columns(worker, dialect, &model->columns);
    fold_columns(worker, dialect, &model->added_columns);
    query_unpaste(worker, node);
}

static int compare_nodes(const void *left, const void *right) {
    return strcmp((*(DbtNode *const *)left)->model->id->text,
                  (*(DbtNode *const *)right)->model->id->text);
}

static void make_set(DbtNodes *nodes) {
    SORT(*nodes, compare_nodes);
    uint32_t kept = 0;
    EACH (DbtNode *, node, *nodes) {
        if (!kept || nodes->items[kept - 1] != *node) {
            nodes->items[kept++] = *node;
        }
    }
    nodes->count = kept;
}

void draft_read_parents(Draft *draft) {
    EACH (DbtNode *, parent, draft->parents) {
        PUSH(draft->worker->scratch, draft->wholly_read, *parent);
    }
}

static void add_parents(Draft *draft) {
    Worker *worker = draft->worker;
    const DbtNode *node = draft->node;
    EACH (const Name *, id, node->parent_ids) {
        DbtNode *parent = manifest_find(draft->manifest, *id);
        if (parent && parent != node) {
            PUSH(worker->scratch, draft->parents, parent);
        }
    }
    make_set(&draft->parents);
    EACH (DbtNode *, parent, draft->parents) {
        PUSH(worker->arena, node->model->dependencies, (Dependency){(*parent)->model->table, true});
        // A function is not read as a table is. Each batch filters its parents by their event time.
        bool batched = name_is(node->strategy, "microbatch") && (*parent)->event_time->length;
        if (batched || (*parent)->type == DBT_FUNCTION) {
            PUSH(worker->scratch, draft->wholly_read, *parent);
        }
        if (batched) {
            const char *column = text_format(worker->scratch, "%s.%s", (*parent)->model->name->text,
                                             (*parent)->event_time->text);
            property_add(worker->arena, node->model, "event_time of a parent", text_of(column),
                         EFFECT_ROWS);
        }
    }
    // ref('p').render() lifts that filter, and is compiled as ref('p') is.
    Text raw = span_text(node->model->at);
    if (name_is(node->strategy, "microbatch") && text_has_word(raw, "render")) {
        property_add_hash(worker->arena, node->model, "template with render()", hash_text(raw),
                          EFFECT_ROWS);
    }
}

static void add_whole_read(Draft *draft) {
    Arena *arena = draft->worker->arena;
    Model *model = draft->node->model;
    Buffer sql = {0};
    make_set(&draft->wholly_read);
    EACH (DbtNode *, read, draft->wholly_read) {
        if (*read != draft->node) {
            buffer_format(&sql, "%s%s", sql.length ? ", " : WHOLE_READ "SELECT * FROM ",
                          (*read)->model->relation);
        }
    }
    if (sql.length) {
        Source *source = source_new(arena, model->at.source->path, buffer_finish(&sql, arena));
        source->origin = model->at.source;
        PUSH(arena, model->statements,
             (Statement){.role = STATEMENT_BEFORE, .text = span_of(source)});
    }
}

static void add_overrides(const Loader *loader, Worker *worker, const DbtNode *node) {
    Model *model = node->model;
    if (hash_is_zero(loader->naming) && node->alias != node->name &&
        !model_property(model, "alias")) {
        property_add(worker->arena, model, "alias", name_text(node->alias), EFFECT_LAYOUT);
    }
    const char *own = text_format(
        worker->scratch, "materialization_%s get_incremental_%s_sql snapshot_%s_strategy",
        node->materialized->text, node->strategy->text, node->strategy->text);
    Hash building = macros_override_digest(worker, &loader->manifest.macros, own);
    building.low += loader->building.low;
    property_add_hash(worker->arena, model, "macros that build it", building, EFFECT_ROWS);
    property_add_hash(worker->arena, model, "macros that name it", loader->naming, EFFECT_LAYOUT);
}

static void complete_node(Worker *worker, void *context, size_t index) {
    const Loader *loader = context;
    const Manifest *manifest = &loader->manifest;
    DbtNode *node = manifest->nodes.items[index];
    if (node->type == DBT_SOURCE) {
        return;
    }
    Draft draft = {.worker = worker, .manifest = manifest, .node = node};
    add_parents(&draft);
    if (node->type != DBT_SEED) {
        query_add(&draft);
    }
    hooks_add(&draft);
    add_whole_read(&draft);
    if (draft.reads_variables) {
        property_add(worker->arena, node->model, PROPERTY_VARIABLES, text_of(manifest->variables),
                     EFFECT_ROWS);
    }
    add_overrides(loader, worker, node);
    Text root = manifest->info.project_name;
    if (root.length && node->package->length && !text_equal(root, name_text(node->package))) {
        property_add(worker->arena, node->model, PROPERTY_PACKAGE, name_text(node->package),
                     EFFECT_METADATA);
    }
}

static void settle_node(Worker *worker, void *context, size_t index) {
    const Loader *loader = context;
    tables_settle(worker, &loader->tables, loader->manifest.nodes.items[index]->model);
}

static void add_consumers(Manifest *manifest) {
    Worker *worker = manifest->worker;
    EACH (DbtReader, reader, manifest->readers) {
        const DbtNode *parent = manifest_find(manifest, reader->parent_id);
        EACH (const Name *, column, reader->consumer.columns) {
            *column = dialect_fold(worker, manifest->dialect->column_case, *column, false);
        }
        if (parent) {
            PUSH(worker->arena, parent->model->consumers, reader->consumer);
        }
    }
}

static void index_nodes(Loader *loader) {
    Manifest *manifest = &loader->manifest;
    EACH (DbtNode *, node, manifest->nodes) {
        PUSH(manifest->worker->arena, loader->project->models, (*node)->model);
        index_word(manifest, (*node)->name, *node);
        index_word(manifest, (*node)->alias, *node);
    }
    tables_add_models(&manifest->arena, &loader->tables, &loader->project->models);
    EACH (DbtNode *, node, manifest->nodes) {
        const Model *owner = tables_find(&loader->tables, (*node)->model->table);
        if (owner && owner != (*node)->model) {
            (*node)->shares_table = manifest_find(manifest, owner->id)->shares_table = true;
        }
    }
}

static void build_project(Pool *pool, Loader *loader) {
    Manifest *manifest = &loader->manifest;
    Worker *worker = manifest->worker;
    Project *project = loader->project;
    project->dialect = manifest->dialect = choose_dialect(loader);
    manifest->variables = describe_variables(loader);
    loader->naming =
        macros_override_digest(worker, &manifest->macros,
                               "generate_alias_name generate_schema_name generate_database_name");
    loader->building = macros_override_digest(
        worker, &manifest->macros,
        "create_table_as create_view_as get_create_table_as_sql get_create_view_as_sql "
        "get_merge_sql "
        "get_delete_insert_merge_sql get_insert_overwrite_merge_sql snapshot_merge_sql "
        "snapshot_staging_table snapshot_hash_arguments create_csv_table load_csv_rows");
    SORT(manifest->nodes, compare_nodes);
    make_names_unique(manifest, false);
    make_names_unique(manifest, true);
    if (loader->input->catalog.path) {
        catalog_read(manifest, loader->input->catalog, &project->diagnostics);
    }
    pool_run(pool, manifest->nodes.count, name_node, manifest);
    index_nodes(loader);
    pool_run(pool, manifest->nodes.count, complete_node, loader);
    hooks_spread(worker, manifest);
    seeds_read(pool, manifest, loader->input);
    add_consumers(manifest);
    tables_fix_places(&manifest->arena, &loader->tables);
    pool_run(pool, manifest->nodes.count, settle_node, loader);
    project_finish(worker, project);
}

static void read_manifest(Worker *worker, void *context, size_t index) {
    Loader *loader = (Loader *)context + index;
    loader->manifest.worker = worker;
    loader->read = manifest_read(&loader->manifest, loader->input->manifest, &loader->errors);
}

static Project *finish_loading(Pool *pool, Loader *loader, Diagnostics *diagnostics) {
    Worker *worker = loader->manifest.worker = pool_worker(pool);
    const char *path = loader->input->manifest.path;
    long version = manifest_version(loader->manifest.info.schema_version.data);
    diagnostics_append(worker->arena, diagnostics, &loader->errors);
    if (loader->read && version <= 0) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "not-a-manifest", (Span){0},
                 "%s is not a dbt manifest: metadata.dbt_schema_version does not name one", path)
            ->hint = "`dbt compile` writes one to target/manifest.json";
    } else if (loader->read) {
        loader->project = NEW(worker->arena, Project);
        *loader->project = (Project){.kind = PROJECT_DBT, .root = ""};
        if (version > NEWEST_MANIFEST) {
            diagnose(worker->arena, &loader->project->diagnostics, SEVERITY_WARNING,
                     "manifest-version", (Span){0},
                     "%s is a manifest of version %ld; it is read as one of version %d", path,
                     version, NEWEST_MANIFEST)
                ->hint = "upgrade lineage";
        }
        build_project(pool, loader);
    }
    arena_free(&loader->manifest.arena);
    return loader->project;
}

Project *dbt_load(Pool *pool, const DbtInput *input, Diagnostics *diagnostics) {
    Loader loader = {.input = input};
    read_manifest(pool_worker(pool), &loader, 0);
    return finish_loading(pool, &loader, diagnostics);
}

void dbt_load_pair(Pool *pool, const DbtInput inputs[2], Project *projects[2],
                   Diagnostics *diagnostics) {
    Loader loaders[] = {{.input = &inputs[0]}, {.input = &inputs[1]}};
    pool_run(pool, COUNT_OF(loaders), read_manifest, loaders);
    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        projects[i] = finish_loading(pool, &loaders[i], diagnostics);
    }
}
