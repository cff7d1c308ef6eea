#include "sql/settings.h"

#include <string.h>

// Each by the last word of its name, or by its value.
static const char *const reading_settings[DIALECT_COUNT] = {
    [DIALECT_DUCKDB] = "preserve_identifier_case",
    [DIALECT_POSTGRES] = "standard_conforming_strings",
    [DIALECT_SNOWFLAKE] = "quoted_identifiers_ignore_case",
    [DIALECT_DATABRICKS] = "casesensitive groupbyordinal orderbyordinal groupbyaliases "
                           "quotedregexcolumnnames doublequotedidentifiers escapedstringliterals "
                           "lateralcolumnalias cteprecedencepolicy setopsprecedence",
    [DIALECT_REDSHIFT] = "enable_case_sensitive_identifier enable_case_sensitive_super_attribute "
                         "describe_field_name_in_uppercase",
    [DIALECT_MYSQL] = "ansi ansi_quotes pipes_as_concat high_not_precedence no_backslash_escapes",
    [DIALECT_TSQL] = "ansi_nulls quoted_identifier rowcount ansi_defaults",
    [DIALECT_CLICKHOUSE] =
        "prefer_column_name_to_alias union_default_mode except_default_mode "
        "intersect_default_mode join_default_strictness any_join_distinct_right_table_keys "
        "enable_positional_arguments enable_order_by_all enable_global_with_statement "
        "enable_scopes_for_with_statement asterisk_include_alias_columns "
        "asterisk_include_materialized_columns enable_analyzer allow_experimental_analyzer "
        "additional_table_filters additional_result_filter limit offset dialect compatibility "
        "empty_result_for_aggregation_by_empty_set",
};

bool setting_is_default(Text name, Text value) {
    return text_is(value, "on") &&
           word_is_among(name,
                         "standard_conforming_strings ansi_nulls quoted_identifier ansi_padding "
                         "ansi_warnings arithabort concat_null_yields_null");
}

static bool is_default(Text name, Text rest) {
    Text value = word_take(&rest);
    return setting_is_default(name, text_is(value, "to") ? word_take(&rest) : value);
}

bool setting_changes_no_result(Text name) {
    static const char *const parts[] = {
        "timeout",       "memory",      "_mem",         "thread",     "parallel",   "worker",
        "progress",      "profil",      "buffer",       "cache",      "_cost",      "log_",
        "logging",       "messages",    "statistics",   "temp_dir",   "tablespace", "checkpoint",
        "retries",       "keep_alive",  "secret",       "access_key", "token",      "password",
        "credential",    "account.key", "extension",    "shuffle",    "adaptive",   "broadcast",
        "optimizewrite", "autocompact", "autooptimize", "retention",  "showplan",   "deadlock"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (memmem(name.data, name.length, parts[i], strlen(parts[i]))) {
            return true;
        }
    }
    return word_is_among(
        name, "nocount xact_abort identity_insert noexec application_name query_tag query_group "
              "query_label synchronous_commit check_function_bodies jit autocommit comment tag "
              "foreign_key_checks unique_checks sql_notes sql_safe_updates s3_region s3_url_style "
              "s3_use_ssl "
              "enable_seqscan enable_nestloop enable_hashjoin enable_mergejoin enable_indexscan "
              "default_table_access_method wlm_query_slot_count recovery single_user multi_user "
              "query_store");
}

bool settings_change_reading(const Dialect *dialect, Text text) {
    const char *names = reading_settings[dialect->id];
    const char *start = text.data;
    for (Text word; names && (word = word_take(&text)).length;) {
        if (dialect->id == DIALECT_TSQL && word.length > 3 &&
            (memmem(word.data, word.length, "_CS_", 4) ||
             memmem(word.data, word.length, "_BIN", 4)) &&
            text_has_word((Text){start, (size_t)(word.data - start)}, "database")) {
            return true; // the collation of a database is that of its names too
        }
        bool is_read = word.data > start && word.data[-1] == '@'; // @@ROWCOUNT
        if (!is_read && word_is_among(word, names) && !is_default(word, text)) {
            return true;
        }
    }
    return false;
}

bool setting_is_plain(const Name *key) {
    static const char *const prefixes[] = {
        "max_",    "min_",           "allow_",         "use_",          "optimize_",
        "log_",    "insert_",        "async_insert",   "input_format_", "output_format_",
        "format_", "date_time_",     "parallel_",      "preferred_",    "grace_hash_",
        "s3_",     "join_algorithm", "join_use_nulls", "final",         "priority",
        "readonly"};
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        known |= text_starts_with(name_text(key), prefixes[i]);
    }
    return known && !strstr(key->text, "analyzer");
}
