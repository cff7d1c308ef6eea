// What a project has in place of the macros with which dbt builds a node. They are not run.
#include "project/dbt/draft.h"

// Those of dbt's macros that have a say in what is stored.
#define MAKING_ANY "statement run_hooks get_column_schema_from_query "
#define MAKING_TABLES                                                                              \
    MAKING_ANY "create_table_as get_create_table_as_sql get_select_subquery get_column_names "     \
               "get_table_columns_and_constraints table_columns_and_constraints "                  \
               "get_create_materialized_view_as_sql py_script_postfix "
#define ADDING_ROWS                                                                                \
    MAKING_TABLES "should_full_refresh get_columns_in_relation get_quoted_csv equals "             \
                  "alter_column_type "

static const char making_views[] = MAKING_ANY "create_view_as get_create_view_as_sql ";
static const char loading[] = MAKING_ANY "create_csv_table load_csv_rows reset_csv_table "
                                         "get_csv_sql get_seed_column_quoted_csv get_binding_char ";
static const char merging[] =
    ADDING_ROWS "get_merge_sql get_delete_insert_merge_sql get_insert_overwrite_merge_sql "
                "get_insert_into_sql get_merge_update_columns get_merge_unique_key_match "
                "get_incremental_default_sql get_incremental_append_sql get_incremental_merge_sql "
                "get_incremental_delete_insert_sql get_incremental_insert_overwrite_sql "
                "process_schema_changes check_for_schema_changes sync_column_schemas diff_columns "
                "diff_column_data_types alter_relation_add_remove_columns ";
static const char keeping[] = ADDING_ROWS
    "snapshot_merge_sql snapshot_staging_table snapshot_hash_arguments snapshot_get_time "
    "snapshot_string_as_time current_timestamp build_snapshot_table "
    "build_snapshot_staging_table snapshot_check_all_get_existing_columns get_true_sql "
    "get_dbt_valid_to_current get_snapshot_table_column_names create_columns post_snapshot "
    "unique_key_fields unique_key_join_on unique_key_is_null unique_key_is_not_null ";
// What the adapter's own methods call.
static const char asking[] = "get_columns_in_relation list_relations_without_caching";

static const char *builtins_of(const DbtNode *node) {
    Storage storage = node->model->storage;
    return node->type == DBT_SEED           ? loading
           : storage == STORAGE_INLINE      ? ""
           : storage == STORAGE_VIEW        ? making_views
           : storage == STORAGE_INCREMENTAL ? merging
           : storage == STORAGE_HISTORY     ? keeping
                                            : MAKING_TABLES;
}

static Object strategy_of(const DbtNode *node) {
    return dict_get(node->config, node->type == DBT_SNAPSHOT ? "strategy" : "incremental_strategy");
}

// Adds the macro that each value of the setting names. One that is not known may name any.
static void add_named(Buffer *names, const Manifest *manifest, const char *start, Object setting,
                      const char *end) {
    Objects values = choice_values(&setting);
    EACH (const Object, value, values) {
        buffer_format(names, "%s%.*s%s ", start, TEXT_ARGS(object_text(*value)), end);
        for (uint32_t i = 0; value->symbolic && i < manifest->macros.count; i++) {
            const Name *name = manifest->macros.items[i]->macro.template.term->name;
            if (text_starts_with(name_text(name), start) && text_ends_with(name_text(name), end)) {
                buffer_format(names, "%s ", name->text);
            }
        }
    }
}

// Nodes that agree in this are built by the same macros.
static uint64_t building_key(const DbtNode *node) {
    Summary summary = object_summary(dict_get(node->config, "materialized"));
    summary_add(&summary, strategy_of(node));
    Hash parts[] = {summary.symbol.hash, node->materialized->hash, node->package->name->hash};
    return hash_list(parts, COUNT_OF(parts)).low | 1;
}

void buildings_add(Buildings *buildings, const Manifest *manifest, const DbtNode *node) {
    Worker *worker = manifest->worker;
    void **slot = map_slot(worker->scratch, &buildings->reaches, building_key(node));
    if (*slot) {
        return;
    }
    Object materialized = dict_get(node->config, "materialized");
    bool is_snapshot = node->type == DBT_SNAPSHOT;
    Buffer names = {0};
    buffer_format(&names, "materialization_%s ", node->materialized->text);
    add_named(&names, manifest, "materialization_", materialized, "");
    add_named(&names, manifest, is_snapshot ? "snapshot_" : "get_incremental_", strategy_of(node),
              is_snapshot ? "_strategy" : "_sql");
    const char *builtins =
        object_has_unknown(materialized)
            ? text_format(worker->scratch, "%s%s%s", builtins_of(node), making_views, MAKING_TABLES)
            : builtins_of(node);
    Context *context = context_new(worker, manifest, node->package, NULL, PHASE_RUN);
    Reach reach = reach_of_overrides(context, names.data, builtins);
    *slot = arena_copy(worker->scratch, &reach, sizeof reach);
    context_free(context);
    buffer_free(&names);
}

void draft_add_building(Draft *draft, const Buildings *buildings) {
    const Reach *own = draft->node->type == DBT_OPERATION
                           ? NULL
                           : map_get(&buildings->reaches, building_key(draft->node));
    if (own && own->has_macros) {
        draft_add_reach(draft, own, "macros that build it");
    }
    Reach asked =
        draft->context->reads.asks ? reach_of_overrides(draft->context, "", asking) : (Reach){0};
    if (asked.has_macros) {
        draft_add_reach(draft, &asked, "macros that ask the warehouse");
    }
}
