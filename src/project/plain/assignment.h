// The statements of procedural SQL that compute a value: they set variables, or decide what runs
// next. Each is read as a query, which the resolver binds as it does any other.
#pragma once

#include "base/source.h"
#include "sql/dialect.h"

typedef struct {
    NameList names;     // the variables that take the query's columns in turn; see variable_key
    Span query;         // or nowhere
    const Name *cursor; // the variable that holds the query in its place, or NULL
    bool takes_rows;    // its one variable is a cursor or a record, and stands for whole rows
    bool is_empty;      // it declares one variable, and gives it no value
    bool decides;       // which statements run
    bool loops;         // and how often
} Assignment;

// False if the statement is none of these: DECLARE, SET or LET of variables, `x := 1`, SELECT into
// variables, FETCH, and the heads of IF, CASE and the loops. Only `in_block` is a statement that
// starts with any other word a declaration, and SELECT ... INTO x not the making of a table.
bool assignment_read(Worker *worker, const Dialect *dialect, Span text, bool in_block,
                     Assignment *assignment);

// A variable's name in lower case, without the colon or the dollar sign that some uses need.
const Name *variable_key(Worker *worker, Text written);
