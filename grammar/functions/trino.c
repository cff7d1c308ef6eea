// The functions of Trino, Presto and Athena.
#include "grammar/functions/table.h"

const FunctionGroup functions_trino[] = {
    {SCALAR | CATCHES, "try"},
    {SCALAR | CLOCK | BARE, "current_catalog current_path current_schema"},
    {SCALAR | CLOCK, "current_groups current_timezone"},
    {SCALAR | GENERATOR, "secure_rand secure_random shuffle"},
    {AGGREGATE | ORDERED,
     "approx_most_frequent arbitrary map_agg map_union multimap_agg numeric_histogram reduce_agg "
     "set_agg set_union"},
    {AGGREGATE,
     "approx_distinct approx_set bitwise_and_agg bitwise_or_agg bitwise_xor_agg checksum "
     "convex_hull_agg entropy geometric_mean geometry_union_agg histogram make_set_digest "
     "map_union_sum merge merge_set_digest qdigest_agg tdigest_agg"},
    // An array in an expression, and rows in FROM.
    {SCALAR | ROWS, "sequence", .columns = "sequential_number"},
    {ROWS | NAMES_TABLES, "exclude_columns query table_changes"},
    {SCALAR,
     "all_match any_match array_average array_except array_first array_frequency array_histogram "
     "array_intersect array_join array_last array_max array_min array_sort array_sum array_union "
     "arrays_overlap at_timezone bar beta_cdf bitwise_and bitwise_left_shift bitwise_not "
     "bitwise_or bitwise_right_shift bitwise_right_shift_arithmetic bitwise_xor codepoint "
     "combinations contains contains_sequence cosine_similarity crc32 date_parse day_of_month "
     "day_of_week day_of_year dow doy e element_at fail filter flatten format_datetime "
     "format_number from_base from_base32 from_base64url from_big_endian_32 from_big_endian_64 "
     "from_hex from_ieee754_32 from_ieee754_64 from_iso8601_date from_iso8601_timestamp "
     "from_iso8601_timestamp_nanos from_unixtime_nanos from_utf8 hamming_distance hmac_md5 "
     "hmac_sha1 hmac_sha256 hmac_sha512 human_readable_seconds infinity inverse_beta_cdf "
     "inverse_normal_cdf is_finite is_infinite is_json_scalar is_nan json_array_contains "
     "json_array_get json_extract_scalar json_format json_parse json_size last_day_of_month "
     "levenshtein_distance luhn_check map map_concat map_entries map_filter map_from_entries "
     "map_keys map_values map_zip_with millisecond multimap_from_entries murmur3 nan ngrams "
     "none_match normal_cdf parse_data_size parse_datetime parse_duration quantile_at_value "
     "reduce regexp_position regexp_split slice split_to_map split_to_multimap spooky_hash_v2_32 "
     "spooky_hash_v2_64 timezone timezone_hour timezone_minute to_base to_base32 to_base64url "
     "to_big_endian_32 to_big_endian_64 to_ieee754_32 to_ieee754_64 to_iso8601 to_milliseconds "
     "to_unixtime to_utf8 transform transform_keys transform_values trim_array url_decode "
     "url_encode url_extract_fragment url_extract_host url_extract_parameter url_extract_path "
     "url_extract_port url_extract_protocol url_extract_query value_at_quantile "
     "values_at_quantiles week_of_year wilson_interval_lower wilson_interval_upper with_timezone "
     "word_stem xxhash64 year_of_week yow zip zip_with"},
    {SCALAR,
     "bing_tile bing_tile_at bing_tile_coordinates bing_tile_polygon bing_tile_quadkey "
     "bing_tile_zoom_level bing_tiles_around from_encoded_polyline from_geojson_geometry "
     "geometry_invalid_reason geometry_nearest_points geometry_to_bing_tiles geometry_union "
     "great_circle_distance line_interpolate_point line_interpolate_points line_locate_point "
     "simplify_geometry st_area st_asbinary st_astext st_boundary st_buffer st_centroid "
     "st_contains "
     "st_convexhull st_coorddim st_crosses st_difference st_dimension st_disjoint st_distance "
     "st_endpoint st_envelope st_envelopeaspts st_equals st_exteriorring st_geometries "
     "st_geometryfromtext st_geometryn st_geometrytype st_geomfrombinary st_interiorringn "
     "st_interiorrings st_intersection st_intersects st_isclosed st_isempty st_isring st_issimple "
     "st_isvalid st_length st_linefromtext st_linestring st_multipoint st_numgeometries "
     "st_numinteriorring st_numpoints st_overlaps st_point st_pointn st_points st_polygon "
     "st_relate "
     "st_startpoint st_symdifference st_touches st_union st_within st_x st_xmax st_xmin st_y "
     "st_ymax st_ymin to_encoded_polyline to_geojson_geometry to_geometry to_spherical_geography"},
    // Dune's.
    {SCALAR, "from_base58 to_base58 keccak "
             "varbinary_concat varbinary_length varbinary_ltrim varbinary_position "
             "varbinary_replace varbinary_reverse varbinary_rtrim varbinary_starts_with "
             "varbinary_substring varbinary_to_bigint varbinary_to_decimal varbinary_to_int256 "
             "varbinary_to_integer varbinary_to_uint256 "
             "bytearray_concat bytearray_length bytearray_ltrim bytearray_position "
             "bytearray_replace bytearray_reverse bytearray_rtrim bytearray_starts_with "
             "bytearray_substring bytearray_to_bigint bytearray_to_decimal bytearray_to_int256 "
             "bytearray_to_integer bytearray_to_uint256"},
    {0},
};
