// The values that SQLMesh computes with, which are Python's.
#pragma once

#include "files/yaml.h"
#include "project/sqlmesh/pieces.h"

typedef enum {
    VALUE_UNKNOWN, // only known at run time, or not understood
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_COLUMN, // a bare name in SQL
} ValueKind;

typedef struct {
    ValueKind kind;
    double number; // also of a boolean; an integer is small enough to be exact
    Text text;     // of a string or a column
} Value;

// Evaluates a condition or a constant, whose macros are already expanded.
Value value_evaluate(Arena *arena, const Dialect *dialect, Pieces pieces);
// A list or a map is unknown, and so are a symbol and an integer that is too long.
Value value_of_yaml(const Yaml *yaml);
// `value` must be known.
bool value_is_true(Value value);
bool value_equal(Value a, Value b);

// As a literal of SQL.
void value_write_sql(Buffer *out, const Dialect *dialect, Value value);
// As Python prints it.
void value_write_text(Buffer *out, Value value);
// A variable as SQL: a list is a tuple, but an array inside another value.
void value_write_yaml(Buffer *out, const Dialect *dialect, const Yaml *yaml, bool nested);
