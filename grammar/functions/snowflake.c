// Snowflake's functions.
#include "grammar/functions/table.h"

const FunctionGroup functions_snowflake[] = {
    {SCALAR | CLOCK,
     "current_account current_account_name current_available_roles current_client "
     "current_ip_address current_organization_name current_region current_schemas "
     "current_secondary_roles current_session current_version current_warehouse getvariable "
     "invoker_role invoker_share is_database_role_in_session is_granted_to_invoker_role "
     "is_role_in_session systimestamp"},
    {SCALAR | GENERATOR,
     "build_scoped_file_url current_statement current_transaction encrypt encrypt_raw "
     "get_presigned_url getnextval last_query_id "
     "last_transaction normal randstr seq1 seq2 seq4 seq8 uniform uuid_string zipf"},
    // A model of a language answers anew each time.
    {SCALAR | GENERATOR, "ai_classify ai_complete ai_extract ai_filter ai_parse_document "
                         "ai_sentiment ai_transcribe ai_translate"},
    {AGGREGATE | GENERATOR, "ai_agg ai_summarize_agg"},
    {SCALAR | NAMES_TABLES, "get_ddl identifier system$query_reference system$reference"},
    {SCALAR, "date_part date_trunc dateadd datediff timeadd timediff timestampadd timestampdiff",
     .words = ARGUMENT(0)},
    {SCALAR, "last_day trunc", .words = ARGUMENT(1)},
    {AGGREGATE | ORDERED,
     "approx_top_k approx_top_k_accumulate approx_top_k_combine array_union_agg array_unique_agg "
     "arrayagg object_agg st_collect"},
    {AGGREGATE,
     "agg approx_percentile_accumulate approx_percentile_combine approximate_jaccard_index "
     "approximate_similarity bitand_agg bitmap_construct_agg bitmap_or_agg bitor_agg bitxor_agg "
     "booland_agg boolor_agg boolxor_agg hash_agg hll hll_accumulate hll_combine minhash "
     "minhash_combine skew st_union_agg variance_pop variance_samp"},
    {WINDOW, "ratio_to_report"},
    {WINDOW | ORDERED, "conditional_change_event conditional_true_event"},
    {ROWS, "flatten", .columns = "seq key path index value this"},
    {ROWS, "split_to_table strtok_split_to_table", .columns = "seq index value"},
    {ROWS, "generator"},
    {ROWS | NAMES_TABLES, "infer_schema result_scan to_query"},
    {SCALAR,
     "add_months approx_percentile_estimate approx_top_k_estimate array_cat array_compact "
     "array_construct array_construct_compact array_except array_flatten array_generate_range "
     "array_insert array_intersection array_max array_min array_remove_at array_reverse "
     "array_size array_slice array_sort arrays_overlap arrays_to_object arrays_zip as_array "
     "as_binary as_boolean as_char as_date as_decimal as_double as_integer as_number as_object "
     "as_real as_time as_timestamp_ltz as_timestamp_ntz as_timestamp_tz as_varchar "
     "base64_decode_binary base64_decode_string base64_encode bitand bitmap_bit_position "
     "bitmap_bucket_number bitmap_count bitnot bitor bitshiftleft bitshiftright bitxor booland "
     "boolnot boolor boolxor charindex check_json check_xml collate collation compress contains "
     "convert_timezone date_from_parts datefromparts dayname dayofweekiso decompress_binary "
     "decompress_string decrypt div0 div0null editdistance endswith equal_null factorial filter "
     "get get_ignore_case get_path getbit greatest_ignore_nulls hash haversine hex_decode_binary "
     "hex_decode_string hex_encode hll_estimate hll_export hll_import ilike insert is_array "
     "is_binary is_boolean is_char is_date is_date_value is_decimal is_double is_integer "
     "is_null_value is_object is_real is_time is_timestamp_ltz is_timestamp_ntz is_timestamp_tz "
     "is_varchar jarowinkler_similarity json_extract_path_text least_ignore_nulls like map_cat "
     "map_contains_key map_delete map_insert map_keys map_pick map_size md5_binary md5_hex "
     "md5_number_lower64 md5_number_upper64 monthname months_between next_day nullifzero "
     "object_construct object_construct_keep_null object_delete object_insert object_keys "
     "object_pick parse_ip parse_json parse_url parse_xml previous_day reduce regexp "
     "regexp_substr_all regr_valx regr_valy rlike rtrimmed_length search sha1_binary sha1_hex "
     "sha2_binary sha2_hex square startswith strip_null_value strtok strtok_to_array "
     "time_from_parts time_slice timefromparts timestamp_from_parts timestamp_ltz_from_parts "
     "timestamp_ntz_from_parts timestamp_tz_from_parts timestampfromparts to_array to_binary "
     "to_boolean to_decimal to_double to_geography to_geometry to_numeric to_object to_time "
     "to_timestamp_ltz to_timestamp_ntz to_timestamp_tz to_varchar to_variant to_xml transform "
     "try_base64_decode_binary try_base64_decode_string try_hex_decode_binary "
     "try_hex_decode_string try_parse_json try_to_binary try_to_boolean try_to_date "
     "try_to_decimal try_to_double try_to_geography try_to_geometry try_to_number try_to_numeric "
     "try_to_time try_to_timestamp try_to_timestamp_ltz try_to_timestamp_ntz try_to_timestamp_tz "
     "vector_cosine_similarity vector_inner_product vector_l1_distance vector_l2_distance "
     "weekiso xmlget yearofweek yearofweekiso zeroifnull"},
    {0},
};
