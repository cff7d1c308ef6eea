#include "sql/dialect.h"

#include <strings.h>

#define TSQL_TRAITS                                                                                \
    .id = DIALECT_TSQL, .default_schema = "dbo", .unnamed = UNNAMED_POSITION,                      \
    .unnest = UNNEST_NAMED_BY_ALIAS, .implicit_recursion = true, .values_prefix = "_col",          \
    .unpivot_label_last = true, .typed_methods = true, .pseudo_columns = "identitycol rowguidcol", \
    .keywords_win = true, .folds_any_letter = true, .json_is_text = true, .uses_catalogs = true,   \
    .local_variables = true, .inserts_skip = true, .queries_assign = true,                         \
    .functions_stand_apart = true, .sorts_by_branches = true

// One for each id, in order, and then the variants.
static const Dialect dialects[] = {
    {
        .id = DIALECT_DUCKDB,
        .name = "duckdb",
        .other_names = "motherduck",
        .default_schema = "main",
        .short_catalogs = true,
        .temporary_schemas = "temp",
        .alias_in_select = ALIAS_LOSES,
        .alias_in_where = ALIAS_LOSES,
        .alias_in_group_by = ALIAS_LOSES,
        .alias_in_having = ALIAS_UNSURE,
        .alias_in_qualify = ALIAS_LOSES,
        .alias_in_order_by = ALIAS_LOSES,
        .unnamed = UNNAMED_PRINTED,
        .unnest = UNNEST_NAMED_UNNEST,
        .implicit_lateral = true,
        .renames_duplicates = true,
        .numbers_sort_keys = true,
        .using_keeps_place = true,
        .row_values = true,
        .method_calls = true,
        .select_list_rows = true,
        .values_prefix = "col",
        .using_wins = true,
        .using_keeps_type = true,
        .names_follow_input = true,
        .sorts_by_branches = true,
        .loses_empty_aggregate = true,
        .all_ignores_collation = true,
        .storage_types_nulls = true,
        .pseudo_columns = "rowid",
        .inserts_skip = true,
    },
    {
        .id = DIALECT_POSTGRES,
        .name = "postgres",
        .other_names = "postgresql pg",
        .longest_name = 63,
        .temporary_schemas = "pg_temp",
        .views_follow_renames = true,
        .default_schema = "public",
        .column_case = CASE_LOWER_UNQUOTED,
        .table_case = CASE_LOWER_UNQUOTED,
        .alias_in_group_by = ALIAS_LOSES,
        .unnamed = UNNAMED_FUNCTION,
        .unnest = UNNEST_NAMED_BY_ALIAS,
        .row_values = true,
        .select_list_rows = true,
        .values_prefix = "column",
        .values_start = 1,
        .folds_set_returning = true,
        .fields_call_functions = true,
        .row_types = true,
        .pseudo_columns = "ctid xmin xmax cmin cmax tableoid",
        .keywords_win = true,
        .declares_in_section = true,
    },
    {
        .id = DIALECT_SNOWFLAKE,
        .name = "snowflake",
        .other_names = "",
        .default_schema = "public",
        .using_prefers_left = true, // or an error, under its behaviour change 2256
        .column_case = CASE_UPPER_UNQUOTED,
        .table_case = CASE_UPPER_UNQUOTED,
        .alias_in_select = ALIAS_LOSES,
        .alias_in_where = ALIAS_LOSES,
        .alias_in_group_by = ALIAS_LOSES,
        .alias_in_having = ALIAS_UNSURE,
        .alias_in_qualify = ALIAS_LOSES,
        .alias_in_order_by = ALIAS_UNSURE,
        .unnamed = UNNAMED_TEXT,
        .unnest = UNNEST_NAMED_BY_ALIAS,
        .implicit_recursion = true,
        .implicit_lateral = true,
        .pivot_names = PIVOT_QUOTED,
        .aliases_in_joins = true,
        .values_prefix = "column",
        .values_start = 1,
        .pseudo_columns =
            "metadata$action metadata$isupdate metadata$row_id metadata$filename "
            "metadata$file_row_number metadata$file_content_key metadata$file_last_modified "
            "metadata$start_scan_time metadata$external_table_partition metadata$partition_id "
            "metadata$row_last_commit_time",
        .variants_hold_nulls = true,
        .join_marks = true,
        .stateful_tables = true,
        .structs_are_json = true,
        .sequence_fields = true,
        .stages = true,
        .uses_catalogs = true,
        .creation_uses = true,
        .sets_variables = true,
        .keywords_win = true,
        .declares_in_section = true,
    },
    {
        .id = DIALECT_BIGQUERY,
        .name = "bigquery",
        .other_names = "googlesql bq",
        .temporary_schemas = "_session",
        .table_case = CASE_SENSITIVE,
        // An alias wins as a whole key, but not inside an expression or an aggregate.
        .alias_in_group_by = ALIAS_UNSURE,
        .alias_in_having = ALIAS_UNSURE,
        .alias_in_qualify = ALIAS_UNSURE,
        .alias_in_order_by = ALIAS_UNSURE,
        .unnamed = UNNAMED_POSITION,
        .unnest = UNNEST_ELEMENT,
        .row_values = true,
        .pivot_names = PIVOT_PREFIXED,
        .structs_by_place = true,
        .values_prefix = "_col",
        .path_unnests = true,
        .unpivot_label_last = true,
        .pseudo_columns = "_partitiontime _partitiondate _table_suffix _file_name",
        .storage_empties = true,
        .functions_stand_apart = true,
        .catalog_per_schema = true,
        .sets_variables = true,
        .local_variables = true,
        .folds_any_letter = true,
    },
    {
        .id = DIALECT_DATABRICKS,
        .name = "databricks",
        .other_names = "spark spark2 sparksql hive",
        .temporary_schemas = "global_temp session",
        .default_schema = "default",
        .alias_in_select = ALIAS_LOSES,
        .alias_in_group_by = ALIAS_LOSES,
        .alias_in_having = ALIAS_UNSURE,
        .alias_in_qualify = ALIAS_UNSURE,
        .alias_in_order_by = ALIAS_UNSURE,
        .unnamed = UNNAMED_TEXT,
        .unnest = UNNEST_NAMED_BY_ALIAS,
        .select_list_rows = true,
        .values_prefix = "col",
        .values_start = 1,
        .pseudo_columns = "_metadata",
        .stateful_tables = true,
        .partitions_lose_empty = true,
        .rows_have_names = true,
        .casts_keep_names = true,
        .pads_columns = true,
        .grouping_column = "grouping__id",
        .assigns_in_turn = true,
        .set_returning = SET_RETURNING_MULTIPLIED,
        .parentheses_vanish = true,
        .folds_any_letter = true,
    },
    {
        .id = DIALECT_REDSHIFT,
        .name = "redshift",
        .other_names = "",
        .longest_name = 127,
        .temporary_schemas = "pg_temp",
        .views_follow_renames = true,
        .default_schema = "public",
        .alias_in_select = ALIAS_LOSES,
        .alias_in_where = ALIAS_LOSES,
        .alias_in_group_by = ALIAS_LOSES,
        .alias_in_having = ALIAS_UNSURE,
        .alias_in_qualify = ALIAS_UNSURE,
        .alias_in_order_by = ALIAS_UNSURE,
        .unnamed = UNNAMED_FUNCTION,
        .unnest = UNNEST_NAMED_BY_ALIAS,
        .values_prefix = "column",
        .values_start = 1,
        .path_unnests = true,
        .column_unnests = true,
        .aliases_in_joins = true,
        .pseudo_columns =
            "oid tableoid xmin xmax cmin cmax ctid insertxid deletexid $path $size $spectrum_oid",
        .variants_hold_nulls = true,
        .join_marks = true,
        .unequal_types = true,
        .keywords_win = true,
        .declares_in_section = true,
    },
    {
        .id = DIALECT_TRINO,
        .name = "trino",
        .other_names = "athena presto",
        .alias_in_order_by = ALIAS_UNSURE, // it wins, except inside an aggregate
        .unnamed = UNNAMED_POSITION,
        .unnest = UNNEST_FIELDS,
        .structs_by_place = true,
        .values_prefix = "_col",
        .pseudo_columns = "$path $bucket $partition $file_size $file_modified_time",
        .all_keys = "auto",
        .using_hides = true,
        .only_views_sort = true,
        .parentheses_vanish = true,
        .keywords_win = true,
        .folds_any_letter = true,
        .quotes_keep_case = true,
        .tables_fold_names = true,
        .json_is_text = true,
    },
    {
        .id = DIALECT_MYSQL,
        .name = "mysql",
        .other_names = "mariadb",
        .table_case_varies = true,
        .alias_in_select = ALIAS_LOSES, // SELECT 1 AS a, (SELECT a)
        .alias_in_group_by = ALIAS_UNSURE,
        .alias_in_having = ALIAS_UNSURE,
        .alias_in_qualify = ALIAS_UNSURE,
        .alias_in_order_by = ALIAS_UNSURE,
        .unnamed = UNNAMED_VERBATIM,
        .unnest = UNNEST_NAMED_BY_ALIAS,
        .loose_grouping = true,
        .storage_rounds = true,
        .irregular_logic = true, // a zero date IS NULL
        .values_prefix = "column_",
        .pseudo_columns = "_rowid",
        .using_follows_first = true,
        .keywords_win = true,
        .folds_any_letter = true,
        .updates_in_turn = true,
        .queries_assign = true,
    },
    {
        TSQL_TRAITS,
        .name = "tsql",
        .other_names = "mssql sqlserver synapse",
    },
    {
        .id = DIALECT_CLICKHOUSE,
        .name = "clickhouse",
        .other_names = "",
        .default_schema = "default",
        .column_case = CASE_SENSITIVE,
        .table_case = CASE_SENSITIVE,
        .alias_in_select = ALIAS_WINS,
        .alias_in_where = ALIAS_WINS,
        .alias_in_group_by = ALIAS_WINS,
        .alias_in_having = ALIAS_WINS,
        .alias_in_qualify = ALIAS_WINS,
        .alias_in_order_by = ALIAS_WINS,
        .unnamed = UNNAMED_TEXT,
        .unnest = UNNEST_NAMED_BY_ALIAS,
        .aliases_everywhere = true,
        .aggregates_by_block = true,
        .irregular_logic = true, // an outer join fills in zeros
        .aliases_in_joins = true,
        .first_match_wins = true,
        .select_list_rows = true,
        .values_prefix = "c",
        .values_start = 1,
        .pseudo_columns = "_part _part_index _part_offset _partition_id _table _path _file",
        .qualifies_clashes = true,
        .using_casts_sides = true,
        .dynamic_ctes = true,
        .lists_are_tuples = true,
        .casts_text = true,
        .views_are_triggers = true,
        .set_returning = SET_RETURNING_BY_TEXT,
        .all_keys = "all",
    },
    {
        TSQL_TRAITS,
        .name = "fabric",
        .other_names = "",
        .column_case = CASE_SENSITIVE,
        .table_case = CASE_SENSITIVE,
        .case_may_not_count = true,
    },
};

const Dialect *dialect_get(DialectId id) {
    return &dialects[id];
}

const Dialect *dialect_find(Text name) {
    for (const Dialect *dialect = dialects; dialect < dialects + COUNT_OF(dialects); dialect++) {
        if (text_is(name, dialect->name)) {
            return dialect;
        }
        for (const char *other = dialect->other_names; *other; other += *other == ' ') {
            size_t length = strcspn(other, " ");
            if (length == name.length && strncasecmp(other, name.data, length) == 0) {
                return dialect;
            }
            other += length;
        }
    }
    return NULL;
}

static const Name *intern_upper(Worker *worker, const Name *name) {
    char small[128];
    char *upper = name->length <= sizeof small ? small : arena_take(worker->scratch, name->length);
    for (uint32_t i = 0; i < name->length; i++) {
        upper[i] = ascii_upper(name->text[i]);
    }
    return intern(worker, (Text){upper, name->length});
}

const Name *dialect_fold(Worker *worker, CaseRule rule, const Name *name, bool quoted) {
    if (rule == CASE_INSENSITIVE || (rule == CASE_LOWER_UNQUOTED && !quoted)) {
        return name->lower;
    }
    return rule == CASE_UPPER_UNQUOTED && !quoted ? intern_upper(worker, name) : name;
}
