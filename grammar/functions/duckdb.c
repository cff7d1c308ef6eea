// DuckDB's functions and built-in macros. A test compares them with its catalog.
#include "grammar/functions/table.h"

const FunctionGroup functions_duckdb[] = {
    {SCALAR | CATCHES, "try"},
    {SCALAR | CLOCK | BARE, "current_catalog current_role current_schema session_user user"},
    {SCALAR | CLOCK,
     "age ago current_localtime current_localtimestamp current_schemas current_setting "
     "get_current_time get_current_timestamp getenv getvariable in_search_path pg_conf_load_time "
     "pg_postmaster_start_time today transaction_timestamp txid_current"},
    {SCALAR | GENERATOR,
     "current_connection_id current_query current_query_id current_transaction_id pg_sleep "
     "setseed sleep_ms stats uuidv4 uuidv7 vector_type write_log"},
    {SCALAR | READS_NAMES, "alias make_type struct_insert struct_pack struct_update union_value"},
    {SCALAR | NAMES_TABLES,
     "format_type get_block_size json_serialize_plan pg_get_constraintdef pg_get_viewdef"},
    {AGGREGATE | ORDERED,
     "approx_top_k arbitrary first json_group_array json_group_object json_group_structure last "
     "list"},
    {AGGREGATE | GENERATOR, "reservoir_quantile"},
    {AGGREGATE,
     "approx_quantile arg_max arg_max_null arg_max_nulls_last arg_min arg_min_null "
     "arg_min_nulls_last argmax argmin bitstring_agg count_star countif entropy favg fsum "
     "geomean geometric_mean histogram histogram_exact kahan_sum kurtosis_pop mad mean product "
     "quantile quantile_cont quantile_disc sem sum_no_overflow sumkahan wavg weighted_avg"},
    {WINDOW, "rank_dense"},
    {WINDOW | ORDERED, "fill"},
    // A list or a string in an expression, and rows in FROM.
    {SCALAR | ROWS, "generate_series", .columns = "generate_series"},
    {SCALAR | ROWS, "range", .columns = "range"},
    {SCALAR | ROWS, "repeat"},
    {ROWS, "json_each json_tree", .columns = "key value type atom id parent fullkey path"},
    {ROWS,
     "delta_scan generate_subscripts glob iceberg_scan icu_calendar_names parquet_bloom_probe "
     "parquet_file_metadata parquet_full_metadata parquet_kv_metadata parquet_metadata "
     "parquet_scan parquet_schema pg_timezone_names read_avro read_blob read_csv read_csv_auto "
     "read_json read_json_auto read_json_objects read_json_objects_auto read_ndjson "
     "read_ndjson_auto read_ndjson_objects read_parquet read_text read_xlsx "
     "regexp_split_to_table repeat_row sniff_csv st_read unlist"},
    {ROWS | NAMES_TABLES,
     "describe duckdb_table_sample histogram_values json_execute_serialized_sql mysql_query "
     "postgres_query postgres_scan pragma_show pragma_storage_info pragma_table_info query "
     "query_table read_duckdb sqlite_scan summarize summary"},
    // The catalog shows every table.
    {ROWS | NAMES_TABLES,
     "duckdb_columns duckdb_connection_count duckdb_constraints duckdb_databases "
     "duckdb_dependencies duckdb_functions duckdb_indexes duckdb_schemas duckdb_sequences "
     "duckdb_tables duckdb_types duckdb_views"},
    {SCALAR,
     "add aggregate apply array_aggr array_aggregate array_apply array_cat array_cosine_distance "
     "array_cosine_similarity array_cross_product array_distance array_dot_product array_extract "
     "array_filter array_grade_up array_has array_has_all array_has_any array_indexof "
     "array_inner_product array_intersect array_negative_dot_product "
     "array_negative_inner_product array_pop_back array_pop_front array_push_back "
     "array_push_front array_reduce array_resize array_reverse array_reverse_sort array_select "
     "array_slice array_sort array_to_json array_to_string_comma_default array_transform "
     "array_unique array_value array_where array_zip bar base64 bin bit_position bitstring "
     "can_cast_implicitly cast_to_type century col_description combine constant_or_null contains "
     "create_sort_key damerau_levenshtein datepart datesub datetrunc dayname days_in_month "
     "decade divide editdist3 element_at encode enum_code enum_first enum_last enum_range "
     "enum_range_boundary epoch epoch_ms epoch_ns epoch_us equi_width_bins era error even "
     "factorial fdiv filter finalize flatten fmod format_bytes format_pg_type "
     "formatreadabledecimalsize formatreadablesize from_binary from_hex from_json "
     "from_json_strict gamma gcd get_bit get_type grade_up greatest_common_divisor hamming hash "
     "icu_sort_key ilike_escape is_histogram_other_bin isfinite isinf isnan isodow isoyear "
     "jaccard jaro_similarity jaro_winkler_similarity json json_contains json_deserialize_sql "
     "json_extract_path json_extract_path_text json_extract_string json_keys json_merge_patch "
     "json_pretty json_quote json_serialize_sql json_structure json_transform "
     "json_transform_strict json_type json_valid julian lcm least_common_multiple left_grapheme "
     "length_grapheme levenshtein lgamma like_escape list_aggr list_aggregate list_any_value "
     "list_append list_apply list_approx_count_distinct list_avg list_bit_and list_bit_or "
     "list_bit_xor list_bool_and list_bool_or list_cat list_concat list_contains "
     "list_cosine_distance list_cosine_similarity list_count list_distance list_distinct "
     "list_dot_product list_element list_entropy list_extract list_filter list_first "
     "list_grade_up list_has list_has_all list_has_any list_histogram list_indexof "
     "list_inner_product list_intersect list_kurtosis list_kurtosis_pop list_last list_mad "
     "list_max list_median list_min list_mode list_negative_dot_product "
     "list_negative_inner_product list_pack list_position list_prepend list_product list_reduce "
     "list_resize list_reverse list_reverse_sort list_select list_sem list_skewness list_slice "
     "list_sort list_stddev_pop list_stddev_samp list_string_agg list_sum list_transform "
     "list_unique list_value list_var_pop list_var_samp list_where list_zip make_date make_time "
     "make_timestamp make_timestamp_ms make_timestamp_ns make_timestamptz map map_concat "
     "map_contains map_contains_entry map_contains_value map_entries map_extract "
     "map_extract_value map_from_entries map_keys map_to_pg_oid map_values md5_number "
     "md5_number_lower md5_number_upper microsecond millennium millisecond mismatches monthname "
     "multiply nanosecond nextafter nfc_normalize normalized_interval not_ilike_escape "
     "not_like_escape obj_description ord parse_dirname parse_dirpath parse_duckdb_log_message "
     "parse_filename parse_formatted_bytes parse_path pg_size_pretty pg_typeof prefix printf "
     "reduce regexp_escape regexp_full_match regexp_matches regexp_split_to_array remap_struct "
     "replace_type right_grapheme round_even roundbankers row_to_json set_bit shobj_description "
     "signbit st_crs st_intersects_extent st_setcrs str_split str_split_regex strftime "
     "string_split string_split_regex string_to_array strip_accents strlen strptime "
     "struct_concat struct_contains struct_extract struct_extract_at struct_has struct_indexof "
     "struct_keys struct_position struct_values substring_grapheme subtract suffix switch "
     "time_bucket timetz_byte_comparable timezone timezone_hour timezone_minute to_base "
     "to_binary to_centuries to_days to_decades to_hours to_microseconds to_millennia "
     "to_milliseconds to_minutes to_months to_quarters to_seconds to_weeks to_years "
     "try_strptime unbin union_extract union_tag unpivot_list url_decode url_encode "
     "uuid_extract_timestamp uuid_extract_version variant_bytes_to_variant variant_extract "
     "variant_normalize variant_to_parquet_variant variant_typeof weekday xor yearweek"},
    {0},
};
