// The functions of Databricks and Spark.
#include "grammar/functions/table.h"

const FunctionGroup functions_databricks[] = {
    {SCALAR | CLOCK | BARE, "session_user user"},
    {SCALAR | CLOCK,
     "current_metastore current_timezone current_version is_account_group_member is_member "
     "secret unix_timestamp"},
    {SCALAR | GENERATOR,
     "aes_encrypt input_file_block_length input_file_block_start input_file_name java_method "
     "monotonically_increasing_id randn randstr reflect shuffle spark_partition_id try_reflect "
     "uniform"},
    // A model of a language answers anew each time.
    {SCALAR | GENERATOR,
     "ai_analyze_sentiment ai_classify ai_extract ai_fix_grammar ai_gen ai_generate_text ai_mask "
     "ai_parse_document ai_query ai_similarity ai_summarize ai_translate http_request"},
    {SCALAR | READS_NAMES, "arrays_zip struct"},
    {SCALAR | NAMES_TABLES, "identifier"},
    {SCALAR, "date_add date_diff dateadd datediff timediff timestampadd timestampdiff",
     .words = ARGUMENT(0)},
    {AGGREGATE | ORDERED, "approx_top_k collect_list collect_set first histogram_numeric last"},
    {AGGREGATE,
     "any bitmap_construct_agg bitmap_or_agg count_min_sketch hll_sketch_agg hll_union_agg mean "
     "measure "
     "percentile percentile_approx schema_of_json_agg schema_of_variant_agg some std try_avg "
     "try_sum"},
    // Of an array. Of a map, `key` and `value` take the place of `col`.
    {ROWS, "explode explode_outer", .columns = "col"},
    {ROWS, "posexplode posexplode_outer", .columns = "pos col"},
    {ROWS, "variant_explode variant_explode_outer", .columns = "pos key value"},
    {ROWS, "range", .columns = "id"},
    {ROWS,
     "cloud_files inline inline_outer json_tuple parse_url_tuple read_files read_kafka stack"},
    // A time window repeats or merges rows, and adds a column.
    {ROWS | GENERATOR, "session_window window"},
    {ROWS | NAMES_TABLES, "event_log table_changes"},
    {SCALAR,
     "add_months aes_decrypt aggregate array_compact array_except array_insert array_intersect "
     "array_join array_max array_min array_repeat array_size array_sort array_union "
     "arrays_overlap assert_true base64 bigint bin binary bit_get bit_reverse bitmap_count "
     "boolean bround charindex collate contains conv convert_timezone crc32 csc "
     "date_from_unix_date datepart dayname decimal double e element_at elt encode endswith "
     "equal_null exists expm1 factorial filter find_in_set flatten float forall format_number "
     "format_string from_csv from_json from_utc_timestamp from_xml get get_json_object getbit "
     "hash hll_sketch_estimate hll_union hypot ilike int isnan isnotnull json_object_keys "
     "levenshtein like locate log1p luhn_check make_date make_dt_interval make_interval "
     "make_timestamp make_timestamp_ltz make_timestamp_ntz make_ym_interval map map_concat "
     "map_contains_key map_entries map_filter map_from_arrays map_from_entries map_keys "
     "map_values map_zip_with mask monthname months_between named_struct nanvl negative next_day "
     "nullifzero parse_json parse_url pmod positive printf raise_error reduce regexp rint rlike "
     "schema_of_csv schema_of_json schema_of_variant sec sentences sequence sha shiftleft "
     "shiftright shiftrightunsigned signum size slice smallint sort_array startswith str_to_map "
     "string substring_index timestamp_micros timestamp_millis timestamp_seconds tinyint "
     "to_binary to_csv to_timestamp_ltz to_timestamp_ntz to_unix_timestamp to_utc_timestamp "
     "to_varchar to_xml transform transform_keys transform_values try_add try_aes_decrypt "
     "try_divide try_element_at try_mod try_multiply try_parse_json try_subtract try_to_binary "
     "try_to_date try_to_number try_to_timestamp try_variant_get unbase64 unix_date unix_micros "
     "unix_millis unix_seconds url_decode url_encode variant_get weekday xpath xpath_boolean "
     "xpath_double xpath_float xpath_int xpath_long xpath_number xpath_short xpath_string "
     "xxhash64 zeroifnull zip_with"},
    {0},
};
