// BigQuery's functions. Those in a namespace, such as net.host, go by their last part.
#include "grammar/functions/table.h"

const FunctionGroup functions_bigquery[] = {
    {SCALAR | CATCHES, "iferror iserror nulliferror"},
    {SCALAR | CLOCK | BARE, "current_datetime"},
    {SCALAR | GENERATOR, "generate_uuid new_keyset"},
    {SCALAR | READS_NAMES, "struct"},
    {SCALAR, "date_diff datetime_diff time_diff timestamp_diff", .words = ARGUMENT(2)},
    {SCALAR, "date_trunc datetime_trunc last_day normalize_and_casefold time_trunc timestamp_trunc",
     .words = ARGUMENT(1)},
    // The date part WEEK(MONDAY).
    {SCALAR, "week", .words = ARGUMENT(0)},
    {AGGREGATE | ORDERED, "approx_top_count approx_top_sum array_concat_agg"},
    {AGGREGATE,
     "approx_quantiles countif logical_and logical_or st_centroid_agg st_extent st_union_agg"},
    {WINDOW, "percentile_cont percentile_disc"},
    {WINDOW | ORDERED, "st_clusterdbscan"},
    {ROWS | NAMES_TABLES, "appends changes gap_fill range_sessionize vector_search"},
    {ROWS, "external_query"}, // its SQL runs in another database
    {SCALAR,
     "array_first array_last array_reverse array_slice bool bool_array byte_length "
     "code_points_to_bytes code_points_to_string collate contains_substr cosine_distance coth "
     "csc csch date_bucket date_from_unix_date datetime datetime_add datetime_bucket "
     "datetime_sub div edit_distance error euclidean_distance farm_fingerprint float64 "
     "float64_array format_date format_datetime format_time format_timestamp from_base32 "
     "from_hex generate_array generate_date_array generate_range_array generate_timestamp_array "
     "host ieee_divide int64 int64_array ip_from_string ip_net_mask ip_to_string "
     "ip_trunc ipv4_from_int64 ipv4_to_int64 is_inf is_nan json_array_append "
     "json_array_insert json_extract_array json_extract_scalar json_extract_string_array "
     "json_keys json_query_array json_remove json_set json_strip_nulls json_type "
     "json_value_array justify_days justify_hours justify_interval lax_bool lax_float64 "
     "lax_int64 lax_string make_interval nullifzero offset ordinal parse_bignumeric "
     "parse_date parse_datetime parse_json parse_numeric parse_time parse_timestamp "
     "public_suffix range range_bucket range_contains range_end range_intersect range_overlaps "
     "range_start reg_domain regexp_contains safe_add safe_convert_bytes_to_string safe_divide "
     "safe_ip_from_string safe_multiply safe_negate safe_offset safe_ordinal safe_subtract "
     "search sec sech st_geogfrom st_geogfromgeojson st_geogfromwkb st_makeline st_makepolygon "
     "st_union string string_array time_add time_sub timestamp_add timestamp_bucket "
     "timestamp_micros timestamp_millis timestamp_seconds timestamp_sub to_base32 to_code_points "
     "to_json_string unix_date unix_micros unix_millis unix_seconds zeroifnull"},
    {0},
};
