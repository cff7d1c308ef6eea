// The types that functions take and give, what nulls and repeats do to them, their other names, and
// what SQLMesh infers for them. tests/oracle/test_types.py and test_spellings.py run each row.
#include "grammar/functions/table.h"

#define TYPES(duckdb, postgres) RESULT_##duckdb, RESULT_##postgres, RESULT_UNKNOWN
#define ALWAYS(result) RESULT_##result, RESULT_##result, RESULT_##result
#define TAKES(both) TAKES_EACH(both, both)
#define TAKES_EACH(duckdb, postgres) .duckdb_takes = (duckdb), .postgres_takes = (postgres)
#define SQLMESH(result, dialects) .inferred = INFERRED_##result, .inferred_in = (dialects)
#define SAME_AS(name, count, dialects)                                                             \
    .same_as = (name), .same_with = (count), .same_in = (dialects)

enum {
    TIMES = MOMENTS | INTERVALS,
    STRICT = NULL_IF_FIRST | NULL_ONLY_SO,
    EXTREME = ALWAYS_AGGREGATE | SKIPS_NULLS | IGNORES_REPEATS,
    WAREHOUSES = ONLY(SNOWFLAKE) | ONLY(BIGQUERY) | ONLY(DATABRICKS),
};

const FunctionMeaning function_meanings[] = {
    // ---- Choices
    {"coalesce", ALWAYS(COMMON), NULL_IF_ALL | NULL_ONLY_SO | STANDARD_NULLS | PASSES_ARRAYS,
     SQLMESH(PASSED, EVERY_DIALECT)},
    {"ifnull", ALWAYS(COMMON), PASSES_ARRAYS, SQLMESH(PASSED, EVERY_DIALECT),
     SAME_AS("coalesce", 2, ONLY(DUCKDB) | WAREHOUSES)},
    {"nvl", ALWAYS(COMMON), SQLMESH(PASSED, EVERY_DIALECT),
     SAME_AS("coalesce", 2, ONLY(SNOWFLAKE) | ONLY(DATABRICKS) | ONLY(REDSHIFT))},
    {"if", ALWAYS(CHOICE), PASSES_ARRAYS, SQLMESH(PASSED, EVERY_DIALECT),
     SAME_AS("case", 3, ONLY(DUCKDB) | ONLY(BIGQUERY) | ONLY(DATABRICKS) | ONLY(TRINO))},
    {"iif", ALWAYS(CHOICE), SAME_AS("case", 3, ONLY(TSQL))},
    {"iff", ALWAYS(CHOICE), SAME_AS("case", 3, ONLY(SNOWFLAKE) | ONLY(DATABRICKS))},
    {"nullif", TYPES(NULLIF, NULLIF), NULL_IF_FIRST | STANDARD_NULLS | PASSES_ARRAYS,
     SQLMESH(PASSED, EVERY_DIALECT)},
    {"iferror nulliferror", .laws = PASSES_ARRAYS},
    {"greatest least", TYPES(COMMON, COMMON), NULL_IF_ALL, SQLMESH(PASSED, EVERY_DIALECT)},

    // ---- Numbers
    {"abs", TYPES(NUMBER, NUMBER), STRICT | STANDARD_NULLS, SQLMESH(PASSED, EVERY_DIALECT),
     TAKES(NUMBERS | INTERVALS)},
    {"ceil", TYPES(WHOLE, WHOLE), STRICT | STANDARD_NULLS, SQLMESH(CONVERTED, EVERY_DIALECT),
     TAKES(NUMBERS)},
    {"ceiling", TYPES(WHOLE, WHOLE), STRICT | STANDARD_NULLS, SQLMESH(CONVERTED, EVERY_DIALECT),
     SAME_AS("ceil", 1, TESTED | ONLY(BIGQUERY) | ONLY(DATABRICKS) | ONLY(TRINO)), TAKES(NUMBERS)},
    {"floor", TYPES(WHOLE, WHOLE), STRICT | STANDARD_NULLS, TAKES(NUMBERS)},
    {"round", TYPES(ROUNDED, ROUNDED), NULL_IF_FIRST | STANDARD_NULLS,
     SQLMESH(CONVERTED, EVERY_DIALECT), TAKES(NUMBERS)},
    {"sign", TYPES(UNKNOWN, MATH), NULL_IF_FIRST, TAKES(NUMBERS)},
    {"mod", TYPES(REMAINDER, REMAINDER), NULL_IF_FIRST, TAKES(NUMBERS)},
    {"power sqrt ln", TYPES(DOUBLE, MATH), NULL_IF_FIRST, SQLMESH(CONVERTED, EVERY_DIALECT),
     TAKES(NUMBERS)},
    {"pow", TYPES(DOUBLE, MATH), SQLMESH(CONVERTED, EVERY_DIALECT),
     SAME_AS("power", 2, TESTED | WAREHOUSES | ONLY(TRINO)), TAKES(NUMBERS)},
    {"exp", TYPES(DOUBLE, MATH), NULL_IF_FIRST, SQLMESH(CONVERTED, ONLY(DUCKDB)), TAKES(NUMBERS)},
    {"log10", TYPES(DOUBLE, MATH), TAKES(NUMBERS)},
    {"log log2", TYPES(DOUBLE, UNKNOWN), TAKES(NUMBERS)},
    {"acos asin atan atan2 cbrt cos degrees pi radians sin tan", TYPES(DOUBLE, DOUBLE),
     TAKES(NUMBERS)},
    {"random", TYPES(DOUBLE, MATH)},

    // ---- Text
    {"upper lower", TYPES(OF_TEXT, OF_TEXT), STRICT | STANDARD_NULLS,
     SQLMESH(ORDINARY, EVERY_DIALECT), TAKES(TEXTS)},
    {"trim substring md5", TYPES(OF_TEXT, OF_TEXT), NULL_IF_FIRST, SQLMESH(ORDINARY, EVERY_DIALECT),
     TAKES(TEXTS)},
    {"substr", TYPES(OF_TEXT, OF_TEXT), NULL_IF_FIRST, SQLMESH(ORDINARY, EVERY_DIALECT),
     SAME_AS("substring", 0, ONLY(DUCKDB) | WAREHOUSES | ONLY(TRINO)), TAKES(TEXTS)},
    {"ltrim rtrim", TYPES(OF_TEXT, OF_TEXT), NULL_IF_FIRST, SQLMESH(ORDINARY, ONLY(DUCKDB)),
     TAKES(TEXTS)},
    {"left right replace reverse", TYPES(OF_TEXT, OF_TEXT), NULL_IF_FIRST, SQLMESH(ORDINARY, 0),
     TAKES(TEXTS)},
    {"initcap lpad rpad regexp_replace split_part", TYPES(OF_TEXT, OF_TEXT), SQLMESH(ORDINARY, 0),
     TAKES(TEXTS)},
    {"btrim repeat translate", TYPES(OF_TEXT, OF_TEXT), TAKES(TEXTS)},
    {"concat", TYPES(OF_TEXT, TEXT), PASSES_ARRAYS, SQLMESH(JOINED, EVERY_DIALECT)},
    {"concat_ws", TYPES(TEXT, TEXT), SQLMESH(ORDINARY, EVERY_DIALECT)},
    {"strftime", TYPES(TEXT, UNKNOWN), SQLMESH(ORDINARY, ONLY(DUCKDB))},
    {"to_char", TYPES(UNKNOWN, TEXT), SQLMESH(ORDINARY, 0), TAKES_EACH(0, NUMBERS | TIMES)},
    {"array_to_string chr format", TYPES(TEXT, TEXT)},
    {"printf sha256 typeof dayname monthname", TYPES(TEXT, UNKNOWN)},
    {"length", TYPES(BIGINT, INT), STRICT, SQLMESH(CONVERTED, EVERY_DIALECT), TAKES(TEXTS)},
    {"len", TYPES(BIGINT, UNKNOWN), NULL_IF_FIRST, TAKES(TEXTS)},
    {"char_length character_length position strpos instr array_length", TYPES(BIGINT, INT)},
    {"ascii", TYPES(INT, INT)},
    {"starts_with", TYPES(BOOLEAN, BOOLEAN), TAKES(TEXTS)},
    {"contains ends_with list_contains array_contains regexp_matches regexp_full_match isnan",
     TYPES(BOOLEAN, UNKNOWN)},
    {"string_to_array regexp_split_to_array", TYPES(TEXTS, TEXTS), TAKES(TEXTS)},
    {"string_split str_split split", TYPES(TEXTS, UNKNOWN), TAKES(TEXTS)},
    {"gen_random_uuid uuid", TYPES(UUID, UUID)},

    // ---- Dates
    {"current_date", ALWAYS(DATE), NEVER_NULL},
    {"current_timestamp now", TYPES(INSTANT, INSTANT), NEVER_NULL},
    {"date", TYPES(DATE, DATE), SQLMESH(DATE, 0)},
    {"age", TAKES_EACH(0, MOMENTS)},
    {"make_date last_day to_date today", TYPES(DATE, DATE)},
    {"extract", TYPES(PART, PART), NULL_IF_LAST, SQLMESH(CONVERTED, EVERY_DIALECT), TAKES(TIMES)},
    {"date_part", TYPES(PART, DOUBLE), NULL_IF_LAST, TAKES(TIMES)},
    {"date_trunc", TYPES(TRUNCATED, TRUNCATED), NULL_IF_LAST, TAKES(TIMES)},
    {"year month", TYPES(BIGINT, UNKNOWN), NULL_IF_FIRST, SQLMESH(CONVERTED, EVERY_DIALECT),
     TAKES(TIMES)},
    {"day", TYPES(BIGINT, UNKNOWN), NULL_IF_FIRST, SQLMESH(CONVERTED, ONLY(DUCKDB)), TAKES(TIMES)},
    {"date_diff quarter", TYPES(BIGINT, UNKNOWN), SQLMESH(CONVERTED, ONLY(DUCKDB))},
    {"datediff dayofweek dayofyear hour minute second week", TYPES(BIGINT, UNKNOWN)},

    // ---- Arrays and JSON
    {"cardinality", TYPES(UNKNOWN, INT), NULL_IF_FIRST},
    {"list_sum", TYPES(ELEMENT_SUM, UNKNOWN), NULL_IF_FIRST},
    {"list_sort list_filter list_distinct list_reverse", TYPES(FIRST, UNKNOWN)},
    {"list_transform", TYPES(MAPPED, UNKNOWN)},
    {"unnest", TYPES(ELEMENT, ELEMENT)},
    {"generate_series", TYPES(UNKNOWN, SERIES)},
    {"json_object json_build_object json_agg row_to_json to_json", TYPES(JSON, JSON)},
    {"jsonb_build_object jsonb_agg to_jsonb", TYPES(UNKNOWN, JSONB)},

    // ---- Aggregates
    {"count", ALWAYS(BIGINT), ALWAYS_AGGREGATE | SKIPS_NULLS | NEVER_NULL | STANDARD_NULLS},
    {"count_star", TYPES(BIGINT, UNKNOWN), NEVER_NULL},
    {"count_if", TYPES(HUGEINT, UNKNOWN), SQLMESH(CONVERTED, ONLY(DUCKDB)), TAKES(BOOLEANS)},
    {"sum", TYPES(SUM, SUM), ALWAYS_AGGREGATE | SKIPS_NULLS,
     TAKES_EACH(NUMBERS | INTERVALS | BOOLEANS, NUMBERS | INTERVALS)},
    {"avg", TYPES(AVERAGE, AVERAGE), ALWAYS_AGGREGATE | SKIPS_NULLS,
     SQLMESH(CONVERTED, EVERY_DIALECT), TAKES_EACH(NUMBERS | TIMES, NUMBERS | INTERVALS)},
    {"min max", ALWAYS(EXTREME), EXTREME, SQLMESH(PASSED, EVERY_DIALECT), TAKES_EACH(0, ~BOOLEANS)},
    {"bool_and bool_or", TYPES(BOOLEAN, BOOLEAN), EXTREME, SQLMESH(ORDINARY, EVERY_DIALECT),
     TAKES(BOOLEANS)},
    {"bit_and bit_or", TYPES(NUMBER, NUMBER), SKIPS_NULLS | IGNORES_REPEATS, TAKES(INTEGERS)},
    {"stddev", TYPES(DOUBLE, STATISTIC), ALWAYS_AGGREGATE, SQLMESH(CONVERTED, EVERY_DIALECT),
     TAKES(NUMBERS)},
    {"variance", TYPES(DOUBLE, STATISTIC), ALWAYS_AGGREGATE, TAKES(NUMBERS)},
    {"stddev_pop stddev_samp var_pop var_samp", TYPES(DOUBLE, STATISTIC), TAKES(NUMBERS)},
    {"corr covar_pop covar_samp", TYPES(DOUBLE, DOUBLE), TAKES(NUMBERS)},
    {"array_agg", TYPES(ARRAY, ARRAY), ALWAYS_AGGREGATE},
    {"list", TYPES(ARRAY, UNKNOWN)},
    {"string_agg", TYPES(OF_TEXT, OF_TEXT), ALWAYS_AGGREGATE, SQLMESH(ORDINARY, EVERY_DIALECT),
     TAKES_EACH(0, TEXTS)},
    {"percentile_cont", .laws = ALWAYS_AGGREGATE},
    {"percentile_disc", TYPES(ORDERED, ORDERED), ALWAYS_AGGREGATE},
    {"any_value", TYPES(FIRST, FIRST), PASSES_ARRAYS, SQLMESH(PASSED, EVERY_DIALECT)},
    {"first last", TYPES(FIRST, UNKNOWN)},
    {"max_by min_by", .laws = PASSES_ARRAYS},
    {"grouping", TYPES(BIGINT, INT), NEVER_NULL},

    // ---- Windows
    {"row_number rank dense_rank", TYPES(BIGINT, BIGINT),
     NEVER_NULL | STANDARD_NULLS | COUNTS_FROM_ONE, SQLMESH(ORDINARY, 0)},
    {"ntile", TYPES(BIGINT, INT)},
    {"cume_dist percent_rank", TYPES(DOUBLE, DOUBLE)},
    {"first_value last_value", TYPES(FIRST, FIRST), PASSES_ARRAYS, SQLMESH(PASSED, EVERY_DIALECT)},
    {"lag lead", TYPES(FIRST, FIRST), PASSES_ARRAYS, SQLMESH(PASSED, 0)},
    {"nth_value", TYPES(FIRST, FIRST), PASSES_ARRAYS},
    {0},
};
