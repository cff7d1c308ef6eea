// The shape of the function tables in this folder. They are constant text, searched in place, so
// nothing is built when the program starts.
//
// List a function only if its kind is certain. One that is left out is read cautiously, which may
// cost a rebuild; one that is listed wrongly may cost a wrong skip.
#pragma once

#include "sql/functions.h"

// Functions that are alike. A table ends with a zeroed group, and names a function once.
typedef struct {
    unsigned traits;
    const char *names; // in lower case, separated by spaces
    unsigned words;    // FunctionInfo.word_arguments
    const char *columns;
} FunctionGroup;

// A group leaves out the fields that it has no use for.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define ARGUMENT(index) (1U << (index))

enum {
    SCALAR = FUNCTION_SCALAR,
    AGGREGATE = FUNCTION_AGGREGATE,
    WINDOW = FUNCTION_WINDOW,
    ROWS = FUNCTION_ROWS,
    GENERATOR = FUNCTION_GENERATOR,
    CLOCK = FUNCTION_CLOCK,
    ORDERED = FUNCTION_ORDERED,
    BARE = FUNCTION_BARE,
    NAMES_TABLES = FUNCTION_NAMES_TABLES,
    READS_NAMES = FUNCTION_READS_NAMES,
    CONDITIONAL = FUNCTION_CONDITIONAL,
    CATCHES = FUNCTION_CATCHES,
};

extern const FunctionGroup functions_common[], functions_duckdb[], functions_postgres[],
    functions_snowflake[], functions_bigquery[], functions_databricks[], functions_redshift[],
    functions_trino[], functions_mysql[], functions_tsql[], functions_clickhouse[];

// Each name once. It ends with a zeroed row.
extern const FunctionMeaning function_meanings[];

// The bare words that some functions take, in lower case and separated by spaces.
extern const char function_words[];
// The suffixes that make one ClickHouse aggregate out of another, likewise.
extern const char clickhouse_combinators[];
