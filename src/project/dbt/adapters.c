#include "project/dbt/adapters.h"

#define TEXT "STRING:TEXT"
#define MYSQL                                                                                      \
    "STRING:TEXT VAR_STRING:TEXT LONG:INTEGER LONGLONG:INTEGER INT:INTEGER TIMESTAMP:DATETIME"
#define TSQL                                                                                       \
    "STRING:VARCHAR(MAX) BOOLEAN:BIT INTEGER:INT TINYINT:SMALLINT TIMESTAMP:DATETIME2(6) "         \
    "DATETIME2:DATETIME2(6) TIME:TIME(6) CHAR:CHAR(1) MONEY:DECIMAL SMALLMONEY:DECIMAL "           \
    "VARBINARY:VARBINARY(MAX) BINARY:BINARY(1) "

// The first of a dialect is its usual one.
static const Adapter adapters[] = {
    {"duckdb", DIALECT_DUCKDB, .quotes = "\"\"", .type_labels = TEXT},
    {"postgres", DIALECT_POSTGRES, .quotes = "\"\"", .type_labels = TEXT},
    {"snowflake", DIALECT_SNOWFLAKE, .quotes = "\"\"", .unquoted = true, .type_labels = TEXT},
    {"bigquery", DIALECT_BIGQUERY, .quotes = "``",
     .type_labels = "TEXT:STRING FLOAT:FLOAT64 INTEGER:INT64"},
    {"databricks", DIALECT_DATABRICKS, "spark", .quotes = "``", .type_labels = "LONG:BIGINT"},
    {"spark", DIALECT_DATABRICKS, .quotes = "``", .unquoted = true, .no_database = true,
     .type_labels = ""},
    {"redshift", DIALECT_REDSHIFT, "postgres", .quotes = "\"\"", .type_labels = TEXT},
    {"trino", DIALECT_TRINO, .quotes = "\"\"", .type_labels = "STRING:VARCHAR FLOAT:DOUBLE"},
    {"athena", DIALECT_TRINO, .quotes = "\"\"", .type_labels = "STRING:VARCHAR TEXT:VARCHAR"},
    {"mysql", DIALECT_MYSQL, .quotes = "``", .no_database = true, .type_labels = MYSQL},
    {"mariadb", DIALECT_MYSQL, "mysql", .quotes = "``", .no_database = true, .type_labels = MYSQL},
    {"sqlserver", DIALECT_TSQL, "fabric", .quotes = "\"\"",
     .type_labels = TSQL "VARCHAR:VARCHAR(8000) NVARCHAR:NVARCHAR(4000) NCHAR:NCHAR(1)"},
    {"synapse", DIALECT_TSQL, "fabric", .quotes = "[]",
     .type_labels = TSQL "VARCHAR:VARCHAR(MAX) NVARCHAR:VARCHAR(MAX) NCHAR:CHAR(1)"},
    {"fabric", DIALECT_TSQL, .quotes = "[]",
     .type_labels = TSQL "VARCHAR:VARCHAR(MAX) NVARCHAR:VARCHAR(MAX) NCHAR:CHAR(1)"},
    {"clickhouse", DIALECT_CLICKHOUSE, .quotes = "``", .column_quotes = "\"\"", .no_database = true,
     .type_labels = "STRING:String TIMESTAMP:DateTime FLOAT:Float32 INTEGER:Int32"},
};

const Adapter *adapter_of_dialect(const Dialect *dialect) {
    const Adapter *adapter = adapters;
    while (adapter->dialect != dialect->id) {
        adapter++;
    }
    return adapter;
}

const Adapter *adapter_find(Text name) {
    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        if (text_is(name, adapters[i].name)) {
            return &adapters[i];
        }
    }
    const Dialect *dialect = dialect_find(name);
    return dialect ? adapter_of_dialect(dialect) : NULL;
}

const Adapter *adapter_like(Arena *arena, Text name, const Dialect *dialect) {
    Adapter adapter = *adapter_of_dialect(dialect);
    adapter.parent = adapter.name;
    adapter.name = text_copy(arena, name);
    adapter.foreign = true;
    return arena_copy(arena, &adapter, sizeof adapter);
}

const Adapter *adapter_named_in(Files *files, File *file, const char *key) {
    const Source *source = file ? files_source(files, file, &(Diagnostics){0}) : NULL;
    const Adapter *found = NULL;
    Text rest = source ? source->text : text_of("");
    for (Text word; (word = word_take(&rest)).length;) {
        Text ahead = rest;
        const Adapter *adapter = text_is(word, key) ? adapter_find(word_take(&ahead)) : NULL;
        if (adapter && found && adapter != found) {
            return NULL;
        }
        found = adapter ? adapter : found;
    }
    return found;
}
