// An expression of SQLGlot's, as its text and what Python can ask about it. Private to the two
// files that make them.
#pragma once

#include "project/sqlmesh/python_macros.h"

typedef enum {
    SQL_UNKNOWN, // a value of a variable that is not known
    SQL_COLUMN,
    SQL_IDENTIFIER,
    SQL_STRING,
    SQL_NUMBER,
    SQL_BOOLEAN,
    SQL_NULL,
    SQL_ARRAY,
    SQL_TUPLE,
    SQL_CALL, // or anything else that no operator beside it can take apart
    SQL_CASE, // that is being built
    SQL_TYPE,
    SQL_BINARY,   // with an operator that is known
    SQL_COMPOUND, // anything else
} SqlShape;

typedef struct {
    Python *python;
    SqlShape shape;
    Text text;
    Text name, table;   // of a column; the value of a literal
    const char *symbol; // of a SQL_BINARY
    Objects items;      // of an array or a tuple
} Sql;

extern const Class sql_class;
extern const Builtin sql_methods[];

Object sql_new(Python *python, Sql sql);

static inline const Sql *sql_of(Object object) {
    return object_data(object, &sql_class);
}
