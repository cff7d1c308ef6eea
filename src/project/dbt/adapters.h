// What templates see of each of dbt's adapters.
#pragma once

#include "files/files.h"
#include "sql/dialect.h"

typedef struct {
    const char *name;
    DialectId dialect;
    const char *parent; // whose macros it falls back on, or NULL
    const char *quotes; // the opening one and the closing one
    bool unquoted;      // it writes the names of relations as they are
    bool no_database;
    bool foreign;              // it is not known here, so `parent` is only a guess
    const char *column_quotes; // what adapter.quote uses, if that is not `quotes`
    const char *type_labels;   // each LABEL:TYPE, for Column.translate_type
} Adapter;

// By its name in any case, or by any name of its dialect. NULL if there is none.
const Adapter *adapter_find(Text name);
const Adapter *adapter_of_dialect(const Dialect *dialect);
// One that is not known here, and is taken to be like that of the dialect.
const Adapter *adapter_like(Arena *arena, Text name, const Dialect *dialect);
// The one that follows `key` in the file, as in `dbt-snowflake` or `dialect = bigquery`. Or NULL.
const Adapter *adapter_named_in(Files *files, File *file, const char *key);
