// A node's resolved config, as properties. A key that is not listed here may change anything.
#include "project/dbt/draft.h"
#include "project/dbt/properties.h"

static const char metadata_keys[] =
    "tags meta description group access persist_docs grants full_refresh on_configuration_change "
    "labels "
    "labels_from_meta freshness static_analysis query_tag snowflake_warehouse copy_grants "
    "databricks_compute databricks_tags concurrent_batches event_time latest_version_pointer";

// Where a node is stored.
static const char place_keys[] = "alias schema database target_schema target_database location "
                                 "location_root external_location s3_data_dir";

static const char layout_keys[] =
    "cluster_by clustered_by liquid_clustered_by automatic_clustering buckets bucketed_by "
    "bucket_count indexes sort sort_type dist zorder unlogged transient secure bind backup "
    "as_columnstore require_partition_filter kms_key_name quoting";

// Dealt with elsewhere, or of no consequence.
static const char passed_keys[] = "docs contract materialized pre-hook post-hook sql_header";

// What newer versions of dbt write where older ones wrote nothing.
static const struct {
    const char *key, *value;
} defaults[] = {
    {"access", "protected"},
    {"enabled", "true"},
    {"on_schema_change", "ignore"},
    {"on_configuration_change", "apply"},
    {"lookback", "1"},
    {"delimiter", ","},
};

static const struct {
    const char *materialized;
    Storage storage;
    const char *kind; // SQLMesh's word
    bool ambiguous;   // the kind does not tell the materialization
} materializations[] = {
    {"table", STORAGE_TABLE, "FULL", false},
    {"view", STORAGE_VIEW, "VIEW", false},
    {"ephemeral", STORAGE_INLINE, "EMBEDDED", false},
    {"seed", STORAGE_TABLE, "SEED", false},
    {"materialized_view", STORAGE_TABLE, "FULL", true},
    {"dynamic_table", STORAGE_TABLE, "MANAGED", true},
    {"external", STORAGE_TABLE, "FULL", true},
    {"function", STORAGE_TABLE, "FULL", true},
};

typedef struct {
    Worker *worker;
    DbtNode *node;
    const Json *config;
} Settings;

static void add(const Settings *settings, const char *key, Text value, Effect effect) {
    const DbtNode *node = settings->node;
    model_add_property(
        settings->worker->arena, node->model, key, value, effect,
        node_setting_place(node, text_is(text_of(key), "kind") ? "materialized" : key));
}

static void add_value(const Settings *settings, const char *key, const Json *value, Effect effect) {
    Buffer text = {0};
    if (value->first) {
        json_add_value(&text, value);
    }
    add(settings, key, value->first ? buffer_text(&text) : value->text, effect);
    buffer_free(&text);
}

// A column or an expression, or a list of them.
static void add_key(const Settings *settings, const char *key, const Json *value) {
    bool several =
        value->first ? value->first->next != NULL : strchr(value->text.data, ',') != NULL;
    Buffer sql = {0};
    buffer_format(&sql, "%s%s", several ? "(" : "", value->text.data);
    EACH_JSON (item, value) {
        buffer_format(&sql, "%s%s", item->text.data, item->next ? ", " : "");
    }
    buffer_add_string(&sql, several ? ")" : "");
    add(settings, key, buffer_text(&sql), EFFECT_KEY);
    if (text_has_symbol(buffer_text(&sql))) {
        add(settings, "kept_by", text_of("*"), EFFECT_KEY);
    }
    buffer_free(&sql);
}

// dbt-duckdb's `external` goes through a file, whose format decides the types that are read back.
static Effect place_effect(const DbtNode *node) {
    return name_is(node->materialized, "external") ? EFFECT_ROWS : EFFECT_LAYOUT;
}

static void read_kind(const Settings *settings) {
    DbtNode *node = settings->node;
    Model *model = node->model;
    for (size_t i = 0; i < COUNT_OF(materializations); i++) {
        if (name_is(node->materialized, materializations[i].materialized)) {
            // These all hold what their query returns, so readers see no difference.
            model->storage = materializations[i].storage;
            add(settings, "kind", text_of(materializations[i].kind), EFFECT_LAYOUT);
            if (materializations[i].ambiguous) {
                add(settings, PROPERTY_MATERIALIZED, name_text(node->materialized),
                    place_effect(node));
            }
            return;
        }
    }
    const char *kind = "INCREMENTAL_UNMANAGED";
    model->storage = node->type == DBT_SNAPSHOT ? STORAGE_HISTORY : STORAGE_INCREMENTAL;
    if (node->type == DBT_SNAPSHOT) {
        kind = name_is(node->strategy, "timestamp") ? "SCD_TYPE_2_BY_TIME" : "SCD_TYPE_2_BY_COLUMN";
    } else if (name_is(node->strategy, "microbatch")) {
        kind = "INCREMENTAL_BY_TIME_RANGE";
    } else if (name_is(node->strategy, "insert_overwrite")) {
        kind = "INCREMENTAL_BY_PARTITION";
    } else if (json_get(settings->config, "unique_key") && !name_is(node->strategy, "append")) {
        kind = "INCREMENTAL_BY_UNIQUE_KEY";
    }
    add(settings, "kind", text_of(kind), EFFECT_ROWS);
    bool known = name_among(node->materialized, "incremental snapshot");
    if (!known) {
        add(settings, PROPERTY_MATERIALIZED, name_text(node->materialized), EFFECT_ROWS);
    }
    // A macro of the project's own may keep rows by any column.
    if (!known || (node->strategy->length &&
                   !name_among(node->strategy, "append merge delete+insert delete_insert "
                                               "insert_overwrite microbatch timestamp check"))) {
        add(settings, "kept_by", text_of("*"), EFFECT_KEY);
    }
}

// Whether a condition on the rows that are stored reads no more than the columns that it names.
static bool names_its_columns(const Settings *settings, const Json *condition) {
    Span sql = span_of(source_new(settings->worker->scratch, NULL, condition->text));
    Text rest = condition->text;
    for (Text word; (word = word_take(&rest)).length;) {
        if (word_is_among(word, "dbt_internal_dest dbt_internal_source select") &&
            !text_starts_with(rest, ".")) {
            return false;
        }
    }
    return condition->kind == JSON_STRING &&
           symbols_place(settings->node->model->dialect, sql).plain;
}

static void add_predicates(const Settings *settings, const char *key, const Json *value) {
    add_value(settings, key, value, EFFECT_ROWS);
    for (const Json *one = value->first ? value->first : value; one;
         one = one == value ? NULL : one->next) {
        add(settings, "kept_by", names_its_columns(settings, one) ? one->text : text_of("*"),
            EFFECT_KEY);
    }
}

// Reads the settings whose columns decide which rows are kept. Returns whether this is one.
static bool read_row_keys(const Settings *settings, const Name *key, const Json *value) {
    const DbtNode *node = settings->node;
    Storage storage = node->model->storage;
    bool accumulates = storage == STORAGE_INCREMENTAL || storage == STORAGE_HISTORY;
    if (name_among(key, "partition_by partitioned_by")) {
        // BigQuery's is an object. Rows may be replaced by the partition.
        const Json *columns = value->kind == JSON_OBJECT ? json_get(value, "field") : value;
        add_value(settings, key->text, value, accumulates ? EFFECT_ROWS : EFFECT_LAYOUT);
        if (accumulates && columns) {
            add_key(settings, "partitioned_by", columns);
        }
    } else if (accumulates && name_is(key, "check_cols") && text_is(value->text, "all")) {
        add(settings, key->text, text_of("*"), EFFECT_KEY);
    } else if (accumulates && name_among(key, "unique_key updated_at check_cols")) {
        add_key(settings, key->text, value);
    } else if (name_is(key, "event_time") && name_is(node->strategy, "microbatch")) {
        add_key(settings, "time_column", value);
    } else if (name_among(key, "incremental_predicates predicates")) {
        add_predicates(settings, key->text, value);
    } else if (name_among(
                   key,
                   "merge_update_condition "
                   "matched_condition not_matched_condition merge_clauses "
                   "not_matched_by_source_condition insert_condition update_condition "
                   "delete_condition ttl partition_expiration_days row_access_policy row_filter") ||
               (name_is(key, "engine") && !text_starts_with(value->text, "MergeTree"))) {
        add_value(settings, key->text, value, EFFECT_ROWS);
        add(settings, "kept_by", text_of("*"), EFFECT_KEY);
    } else {
        return false;
    }
    return true;
}

static bool is_default(const Json *value) {
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (text_is(value->key, defaults[i].key)) {
            return text_is(text_trim(value->text), defaults[i].value);
        }
    }
    return false;
}

static bool python_gets(const Model *model, const Name *key) {
    Text rest = span_text(model->at);
    for (Text word, before = {0}; (word = word_take(&rest)).length; before = word) {
        if (text_is(before, "get") && text_is(word, key->text)) {
            return true;
        }
    }
    return false;
}

static void read_setting(const Settings *settings, const Json *value) {
    const Name *key = intern(settings->worker, value->key)->lower;
    const Model *model = settings->node->model;
    // Python code may read any setting that it names.
    bool is_read =
        model->language == LANGUAGE_PYTHON && (name_is(key, "meta") || python_gets(model, key));
    if (name_among(key, passed_keys) || is_default(value) || read_row_keys(settings, key, value)) {
        return;
    }
    if (name_is(key, "begin") && text_ends_with(value->text, "T00:00:00")) { // as a manifest has it
        add(settings, key->text, (Text){value->text.data, strcspn(value->text.data, "T")},
            EFFECT_ROWS);
    } else if (name_among(key, place_keys) || name_is(key, "enabled")) {
        add_value(settings, key->text, value,
                  name_is(key, "location") ? place_effect(settings->node) : EFFECT_LAYOUT);
    } else if (name_among(key, metadata_keys) && !is_read) {
        add_value(settings, key->text, value, EFFECT_METADATA);
    } else {
        add_value(settings, key->text, value,
                  name_among(key, layout_keys) ? EFFECT_LAYOUT : EFFECT_ROWS);
    }
}

static void add_history_columns(const Settings *settings) {
    static const char *const columns[] = {"dbt_scd_id", "dbt_updated_at", "dbt_valid_from",
                                          "dbt_valid_to", "dbt_is_deleted"};
    Model *model = settings->node->model;
    bool marks_deletes = text_is(json_get_text(settings->config, "hard_deletes"), "new_record");
    for (size_t i = 0; i < COUNT_OF(columns) - !marks_deletes; i++) {
        const Json *renamed =
            json_get(json_get(settings->config, "snapshot_meta_column_names"), columns[i]);
        const Name *name = intern(settings->worker, renamed ? renamed->text : text_of(columns[i]));
        PUSH(settings->worker->arena, model->added_columns,
             (DeclaredColumn){
                 .name = name,
                 .key = dialect_fold(settings->worker, model->dialect->column_case, name, false),
                 .at = node_setting_place(settings->node, "strategy")});
    }
}

static int compare_texts(const void *left, const void *right) {
    return strcmp((*(const Json *const *)left)->text.data,
                  (*(const Json *const *)right)->text.data);
}

static int compare_settings(const void *left, const void *right) {
    return strcmp((*(const Json *const *)left)->key.data, (*(const Json *const *)right)->key.data);
}

// Of those that it has in one target or another, the one that is rebuilt soonest.
static const Name *choose_materialization(Worker *worker, Object setting, const char *usual) {
    const Name *chosen = NULL;
    int most = 0;
    Objects values = choice_values(&setting);
    EACH (const Object, value, values) {
        const Name *name =
            object_is_given(*value) ? object_name(worker, *value) : intern_string(worker, usual);
        int rank = name_is(name, "ephemeral")     ? 1
                   : name_is(name, "table")       ? 2
                   : name_is(name, "view")        ? 3
                   : name_is(name, "incremental") ? 4
                                                  : 5;
        chosen = rank > most ? name : chosen;
        most = rank > most ? rank : most;
    }
    return chosen;
}

// dbt keeps each tag once, and not in any order that matters.
static void sort_tags(Arena *arena, Json *tags) {
    VECTOR(Json *) sorted = {0};
    for (Json *tag = tags ? tags->first : NULL; tag; tag = tag->next) {
        PUSH(arena, sorted, tag);
    }
    SORT(sorted, compare_texts);
    Json **last = tags ? &tags->first : NULL;
    EACH (Json *, tag, sorted) {
        if (tag == sorted.items || !text_equal((*tag)->text, tag[-1]->text)) {
            *last = *tag;
            last = &(*tag)->next;
            *last = NULL;
        }
    }
}

void config_read(Worker *worker, DbtNode *node) {
    Arena *scratch = worker->scratch;
    const Json *config = json_prune(scratch, json_of_object(scratch, node->config));
    Settings settings = {worker, node, config};
    Object materialized =
        node->type == DBT_MODEL ? dict_get(node->config, "materialized") : UNDEFINED;
    node->materialized = choose_materialization(
        worker, materialized, node->type == DBT_MODEL ? "view" : node_type_name(node->type));
    node->strategy =
        intern(worker, json_get_text(config, node->type == DBT_SNAPSHOT ? "strategy"
                                                                        : "incremental_strategy"));
    node->event_time = intern(worker, json_get_text(config, "event_time"));
    if (node->type == DBT_SOURCE) {
        node->model->storage = STORAGE_SOURCE;
        return;
    }
    sort_tags(scratch, (Json *)json_get(config, "tags"));
    read_kind(&settings);
    if (materialized.kind == OBJECT_NATIVE) {
        add(&settings, "materialized in each target", json_get_text(config, "materialized"),
            node->model->storage == STORAGE_INCREMENTAL ? EFFECT_ROWS : EFFECT_LAYOUT);
    }
    if (node->type == DBT_SNAPSHOT) {
        add_history_columns(&settings);
    }
    VECTOR(const Json *) sorted = {0};
    EACH_JSON (value, config) {
        PUSH(scratch, sorted, value);
    }
    SORT(sorted, compare_settings);
    EACH (const Json *, value, sorted) {
        read_setting(&settings, *value);
    }
}
