// A folder for each table: DATASET/TABLE/query.sql, with metadata.yaml and schema.yaml beside it.
#include "project/assets.h"
#include "project/dbt/values.h"
#include "project/plain/layouts/layout.h"
#include "project/plain/script.h"

#define MAKERS "query.sql query.py view.sql materialized_view.sql script.sql"
#define CHECKS "checks.sql bigeye_custom_rules.sql"
#define ROUTINES "udf.sql stored_procedure.sql"

static bool is_called(const char *path, const char *names) {
    const char *name = path_name(path);
    return name != path && word_is_among(text_of(name), names);
}

bool table_folders_know(const char *path) {
    return is_called(path, MAKERS " " CHECKS " " ROUTINES);
}

static Text table_folder(const File *file) {
    return folder_of(text_of(file->path));
}

static uint64_t project_folder_key(Worker *worker, const File *file) {
    return map_key(intern(worker, folder_of(folder_of(table_folder(file)))));
}

// A view that is created as PROJECT.DATASET.TABLE, in DATASET/TABLE, shows the project of all the
// datasets beside its own.
static void note_project(Worker *worker, Layout *layout, const File *file) {
    Cursor cursor = cursor_over(worker, layout->dialect, span_of(file->source));
    Text folder = table_folder(file);
    Target view;
    if (creation_take_head(&cursor, NULL, &view) && view.table.catalog && view.table.schema &&
        !strpbrk(view.table.catalog->text, "{$") &&
        text_equal(name_text(view.table.name), last_part_of(folder)) &&
        text_equal(name_text(view.table.schema), last_part_of(folder_of(folder)))) {
        void **slot =
            map_slot(worker->arena, &layout->folder_projects, project_folder_key(worker, file));
        *slot = !*slot || *slot == view.table.catalog ? (void *)view.table.catalog : layout;
    }
}

void table_folders_add(Worker *worker, Layout *layout, const File *file) {
    if (is_called(file->path, "view.sql materialized_view.sql")) {
        note_project(worker, layout, file);
    }
    if (is_called(file->path, MAKERS)) {
        const Name *name = intern(worker, last_part_of(table_folder(file)));
        void **slot = map_slot(worker->arena, &layout->table_folders, map_key(name));
        FileList *files = *slot = *slot ? *slot : NEW(worker->arena, FileList);
        PUSH(worker->arena, *files, (File *)file);
    }
}

// The folders above the table's are its dataset and its project, or they only sort the files. So
// a name has no more parts than it needs, unless metadata shows that it is BigQuery's.
static Model *name_asset(Worker *worker, const Layout *layout, const File *file, bool described) {
    Text folder = table_folder(file);
    Text name = last_part_of(folder);
    Text dataset = last_part_of(folder_of(folder));
    const FileList *same_named = map_get(&layout->table_folders, map_key(intern(worker, name)));
    bool alone = !described;
    bool needs_project = false;
    EACH (File *const, other, *same_named) {
        Text its = table_folder(*other);
        if (!text_equal(its, folder)) {
            alone = false;
            needs_project |= text_equal(last_part_of(folder_of(its)), dataset);
        }
    }
    Text project = needs_project ? last_part_of(folder_of(folder_of(folder))) : text_of("");
    Model *asset = asset_new(worker, layout->dialect, project, dataset, name);
    if (dataset.length) {
        PUSH(worker->arena, asset->other_tables, asset->table);
    }
    const void *shown = map_get(&layout->folder_projects, project_folder_key(worker, file));
    if (described && dataset.length && shown && shown != layout) {
        PUSH(worker->arena, asset->other_tables,
             (TableName){shown, asset->table.schema, asset->table.name});
    }
    asset_set(worker, asset, PROPERTY_DEPLOYED_BY, object_word("the tool that reads its folder"),
              EFFECT_METADATA, span_of(file->source));
    asset->table.schema = alone ? NULL : asset->table.schema;
    return asset;
}

static void set(Worker *worker, Model *asset, const char *key, const Yaml *value, Effect effect) {
    if (value) {
        asset_set(worker, asset, key, object_of_yaml(worker->scratch, value), effect, value->at);
    }
}

static void read_metadata(Worker *worker, const Yaml *metadata, Model *asset) {
    static const char *const deciding[] = {"parameters",
                                           "arguments",
                                           "destination_table",
                                           "date_partition_parameter",
                                           "date_partition_offset",
                                           "table_partition_template",
                                           "query_project",
                                           "query_file_path"};
    const Yaml *scheduling = yaml_get(metadata, "scheduling");
    for (uint32_t i = 0; scheduling && i < scheduling->items.count; i++) {
        const YamlItem *item = &scheduling->items.items[i];
        for (size_t at = 0; item->key && at < COUNT_OF(deciding); at++) {
            if (text_is(item->key->text, deciding[at])) { // null is not the default
                asset_set(worker, asset, deciding[at],
                          item->value->kind ? object_of_yaml(worker->scratch, item->value)
                                            : object_word("null"),
                          EFFECT_ROWS, item->key->at);
            }
        }
    }
    const char *destination = yaml_get_string(scheduling, "destination_table");
    if (destination) {
        TableName other = asset->table;
        other.name = intern(worker, (Text){destination, strcspn(destination, "$")});
        PUSH(worker->arena, asset->other_tables, other);
    }
    const Yaml *storage = yaml_get(metadata, "bigquery");
    const Yaml *partitions = yaml_get(storage, "time_partitioning");
    bool by_partition =
        asset->storage == STORAGE_INCREMENTAL || yaml_get(partitions, "expiration_days");
    set(worker, asset, "partition by", yaml_get(partitions, "field"),
        by_partition ? EFFECT_KEY : EFFECT_LAYOUT);
    set(worker, asset, "partition type", yaml_get(partitions, "type"),
        by_partition ? EFFECT_ROWS : EFFECT_LAYOUT);
    set(worker, asset, "expiration_days", yaml_get(partitions, "expiration_days"), EFFECT_ROWS);
    set(worker, asset, "range_partitioning", yaml_get(storage, "range_partitioning"),
        EFFECT_LAYOUT);
    set(worker, asset, "cluster by", yaml_get(yaml_get(storage, "clustering"), "fields"),
        EFFECT_LAYOUT);
    set(worker, asset, "description", yaml_get(metadata, "description"), EFFECT_METADATA);
    set(worker, asset, "owner", yaml_get(metadata, "owners"), EFFECT_METADATA);
}

// All but what only describes a field. Sets `*whole` to false if some fields are in another file.
static Hash field_digest(const Yaml *field, bool *whole) {
    Hash digest = hash_text(field->text);
    *whole &= !field->tag || *field->tag != '!';
    EACH (const YamlItem, item, field->items) {
        if (!item->key || !word_is_among(item->key->text, "description policytags")) {
            Hash part = hash_pair(item->key ? hash_text(item->key->text) : digest,
                                  field_digest(item->value, whole));
            digest.low += part.low; // in any order of the keys
            digest.high += part.high;
        }
    }
    return digest;
}

// The table has these columns, in this order, whether or not its query gives them.
static void read_schema(Worker *worker, const Yaml *fields, Model *asset) {
    bool whole = fields->kind == YAML_LIST;
    Hash all = field_digest(fields, &whole);
    asset->columns_rule = COLUMNS_PARTIAL;
    if (!whole) {
        asset_set(worker, asset, "schema", object_integer((int64_t)all.low), EFFECT_ROWS,
                  fields->at);
    }
    for (uint32_t i = 0; whole && i < fields->items.count; i++) {
        const Yaml *field = fields->items.items[i].value;
        const char *name = yaml_get_string(field, "name");
        if (name) {
            asset_add_column(worker, asset, text_of(name), text_of(""), field->at);
            asset->columns.items[asset->columns.count - 1].content = field_digest(field, &whole);
        }
    }
    asset->added_columns = asset->columns;
}

static bool has_sibling(Worker *worker, const Layout *layout, const File *file, const char *names) {
    const FileList *files =
        map_get(&layout->table_folders, map_key(intern(worker, last_part_of(table_folder(file)))));
    for (uint32_t i = 0; files && i < files->count; i++) {
        if (text_equal(table_folder(files->items[i]), table_folder(file)) &&
            is_called(files->items[i]->path, names)) {
            return true;
        }
    }
    return false;
}

bool table_folders_hold(Worker *worker, const Layout *layout, const File *file) {
    return layout->table_folders.count && path_has_extension(file->path, ".sql") &&
           has_sibling(worker, layout, file, "query.sql view.sql") &&
           layout_find(worker, layout, table_folder(file), "metadata.yaml");
}

static bool defines_its_folder(Worker *worker, const File *file) {
    Text name = last_part_of(table_folder(file));
    return text_has_word(file->source->text, intern(worker, name)->lower->text);
}

Object table_folders_prepare(Worker *worker, const Layout *layout, const File *file,
                             Prepared *prepared) {
    Text folder = table_folder(file);
    const File *metadata = layout_find(worker, layout, folder, "metadata.yaml");
    const File *schema = layout_find(worker, layout, folder, "schema.yaml");
    if (is_called(file->path, CHECKS " " ROUTINES)) {
        prepared->has_tests = is_called(file->path, CHECKS) ? layout->table_folders.count
                                                            : defines_its_folder(worker, file);
        return UNDEFINED;
    }
    if (!is_called(file->path, MAKERS)) { // such as a backfill, which other folders have too
        Text path = {file->path, strlen(file->path) - strlen(".sql")};
        PUSH(worker->scratch, prepared->assets,
             asset_new(worker, layout->dialect, text_of(""), text_of(""), path));
        return UNDEFINED;
    }
    bool is_query = is_called(file->path, "query.sql");
    bool is_python = is_called(file->path, "query.py");
    if (!is_query && (has_sibling(worker, layout, file, "query.sql") ||
                      (!metadata && !is_called(file->path, "view.sql")) ||
                      (is_python && has_sibling(worker, layout, file, "view.sql script.sql")))) {
        return UNDEFINED;
    }
    Model *asset = name_asset(worker, layout, file, metadata);
    bool by_runs = metadata && is_query &&
                   (text_has_word(file->source->text, "is_init") ||
                    strstr(file->source->text.data, "@submission_date"));
    asset->storage = is_called(file->path, "view.sql") ? STORAGE_VIEW
                     : by_runs                         ? STORAGE_INCREMENTAL
                                                       : STORAGE_TABLE;
    read_metadata(worker, layout_yaml(worker, metadata ? metadata->source : NULL, prepared), asset);
    const Yaml *fields =
        is_query ? yaml_get(layout_yaml(worker, schema ? schema->source : NULL, prepared), "fields")
                 : NULL;
    if (fields) {
        read_schema(worker, fields, asset);
    }
    if (is_python) {
        layout_as_python(worker, layout, asset, prepared);
    }
    PUSH(worker->scratch, prepared->assets, asset);
    Object names = dict_new(worker->scratch);
    dict_set(worker->scratch, names, "table_name", object_string(last_part_of(folder)));
    dict_set(worker->scratch, names, "dataset_id", object_string(last_part_of(folder_of(folder))));
    return metadata ? names : UNDEFINED;
}
