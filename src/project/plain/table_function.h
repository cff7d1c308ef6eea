// A function that is one query with parameters: a table function, or DuckDB's table macro.
#pragma once

#include "sql/ast.h"
#include "sql/dialect.h"

typedef struct {
    const Name *schema;  // or NULL
    NameList parameters; // see variable_key
    const Node *columns; // a LIST of the NAMEs that it gives the query's columns, or NULL
    const Node *query;
    const Source *source; // of those
    Hash head;            // of all that it says before its query
} TableFunction;

// NULL if the CREATE statement defines anything else, or if its query does not parse.
const TableFunction *table_function_read(Worker *worker, const Dialect *dialect, Span definition);
