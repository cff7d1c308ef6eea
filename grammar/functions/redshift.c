// Redshift's functions, where PostgreSQL's table lacks them or says otherwise.
#include "grammar/functions/table.h"

const FunctionGroup functions_redshift[] = {
    {SCALAR | CLOCK | BARE, "current_aws_account current_namespace current_user_id sysdate"},
    {SCALAR | GENERATOR, "pg_last_copy_count pg_last_copy_id pg_last_query_id pg_last_unload_count "
                         "pg_last_unload_id slice_num"},
    {ROWS | NAMES_TABLES, "pg_get_cols pg_get_late_binding_view_cols"},
    {SCALAR, "date_add date_diff date_part dateadd datediff datepart pgdate_part",
     .words = ARGUMENT(0)},
    {WINDOW, "cume_dist dense_rank percent_rank rank ratio_to_report"},
    {AGGREGATE, "hll hll_combine hll_create_sketch"},
    {SCALAR,
     "add_months array_flatten bpcharcmp can_json_parse charindex checksum collate "
     "convert_timezone date_cmp date_cmp_timestamp date_cmp_timestamptz date_part_year "
     "decimal_precision decimal_scale dexp difference dlog1 dlog10 farmfingerprint64 fnv_hash "
     "from_hex from_varbyte func_sha1 get_array_length getbit hll_cardinality "
     "hll_combine_sketches interval_cmp is_array is_bigint is_boolean is_char is_decimal "
     "is_float is_integer is_object is_scalar is_smallint is_valid_json is_valid_json_array "
     "is_varchar json_extract_array_element_text json_parse json_serialize_to_varbyte json_size "
     "months_between murmur3_32_hash next_day object octetindex replicate sha split_to_array "
     "strtol subarray text_to_int_alt text_to_numeric_alt timestamp_cmp timestamp_cmp_date "
     "timestamp_cmp_timestamptz timestamptz_cmp to_varbyte"},
    {0},
};
