// A node's resolved config, as properties. A key that is not listed here may change anything.
#include "project/dbt/manifest.h"
#include "project/dbt/properties.h"

static const char metadata_keys[] =
    "tags meta group access persist_docs grants full_refresh on_configuration_change labels "
    "labels_from_meta freshness static_analysis query_tag snowflake_warehouse copy_grants "
    "databricks_compute databricks_tags concurrent_batches event_time latest_version_pointer";

// Where a node is stored. These count as they are written if they follow the target.
static const char place_keys[] = "alias schema database target_schema target_database location "
                                 "location_root external_location s3_data_dir";

static const char layout_keys[] =
    "cluster_by clustered_by liquid_clustered_by automatic_clustering buckets bucketed_by "
    "bucket_count indexes sort sort_type dist zorder unlogged transient secure bind backup "
    "as_columnstore require_partition_filter kms_key_name quoting";

// Dealt with elsewhere, or of no consequence.
static const char passed_keys[] = "enabled docs contract materialized";

// What newer versions of dbt write where older ones wrote nothing.
static const struct {
    const char *key, *value;
} defaults[] = {
    {"access", "protected"},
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
    const Json *config, *unrendered;
} Settings;

static void add(const Settings *settings, const char *key, Text value, Effect effect) {
    property_add(settings->worker->arena, settings->node->model, key, value, effect);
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

static void read_hooks(const Settings *settings, StatementRole role, const char *key,
                       const Json *value) {
    Arena *arena = settings->worker->arena;
    bool listed = value->kind == JSON_ARRAY;
    for (const Json *hook = listed ? value->first : value; hook;
         hook = listed ? hook->next : NULL) {
        Text sql = text_trim(hook->first ? json_get_text(hook, "sql") : hook->text);
        if (sql.length) {
            PUSH(arena, settings->node->hooks,
                 (Hook){role, key, {text_copy(arena, sql), sql.length}});
        }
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
    } else if (name_among(
                   key,
                   "incremental_predicates predicates merge_update_condition "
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

// The value as written, if it depends on the target or the environment and not on the project's
// variables; else as resolved.
static const Json *across_targets(const Settings *settings, const Json *value) {
    const Json *written = json_get(settings->unrendered, value->key.data);
    const char *text = json_text(written).data;
    const char *variable = strstr(text, "var(");
    while (variable && variable > text && variable[-1] == '_') {
        variable = strstr(variable + 1, "var(");
    }
    return (strstr(text, "target.") || strstr(text, "env_var(")) && !variable ? written : value;
}

static bool is_default(const Json *value) {
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (text_is(value->key, defaults[i].key)) {
            return text_is(value->text, defaults[i].value);
        }
    }
    return false;
}

static void read_setting(const Settings *settings, const Json *value) {
    const Name *key = intern(settings->worker, value->key)->lower;
    // Python code may read any setting.
    bool is_python = settings->node->model->language == LANGUAGE_PYTHON;
    if (name_among(key, passed_keys) || is_default(value) || read_row_keys(settings, key, value)) {
        return;
    }
    if (name_among(key, "pre-hook pre_hook sql_header")) {
        read_hooks(settings, STATEMENT_BEFORE, key->text, value);
    } else if (name_among(key, "post-hook post_hook")) {
        read_hooks(settings, STATEMENT_AFTER, key->text, value);
    } else if (name_among(key, place_keys)) {
        add_value(settings, key->text, across_targets(settings, value),
                  name_is(key, "location") ? place_effect(settings->node) : EFFECT_LAYOUT);
    } else if (name_among(key, metadata_keys) && !(is_python && name_is(key, "meta"))) {
        add_value(settings, key->text, across_targets(settings, value), EFFECT_METADATA);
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
             (DeclaredColumn){.name = name, .at = {model->at.source, 0, 0}});
    }
}

static int compare_settings(const void *left, const void *right) {
    return strcmp((*(const Json *const *)left)->key.data, (*(const Json *const *)right)->key.data);
}

void config_read(Worker *worker, DbtNode *node, const Json *entry) {
    static const char *const usual[] = {[DBT_MODEL] = "view",
                                        [DBT_SNAPSHOT] = "snapshot",
                                        [DBT_FUNCTION] = "function",
                                        [DBT_SEED] = "seed"};
    Arena scratch = {0};
    const Json *config = json_prune(&scratch, json_get(entry, "config"));
    Settings settings = {worker, node, config, json_get(entry, "unrendered_config")};
    const Json *materialized = node->type == DBT_MODEL ? json_get(config, "materialized") : NULL;
    node->materialized =
        intern(worker, materialized ? materialized->text : text_of(usual[node->type]));
    node->strategy =
        intern(worker, json_get_text(config, node->type == DBT_SNAPSHOT ? "strategy"
                                                                        : "incremental_strategy"));
    node->event_time = intern(worker, json_get_text(config, "event_time"));
    read_kind(&settings);
    if (node->type == DBT_SNAPSHOT) {
        add_history_columns(&settings);
    }
    VECTOR(const Json *) sorted = {0};
    EACH_JSON (value, config) {
        PUSH(&scratch, sorted, value);
    }
    SORT(sorted, compare_settings);
    EACH (const Json *, value, sorted) {
        read_setting(&settings, *value);
    }
    arena_free(&scratch);
}
