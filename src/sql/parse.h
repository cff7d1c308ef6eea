// From text to trees.
#pragma once

#include "base/diagnostic.h"
#include "sql/ast.h"
#include "sql/dialect.h"

// The statements of a text, split at semicolons and at T-SQL's GO. Empty ones are left out.
// Spans run from a statement's first token to its last. This never fails: a string or a comment
// that does not end takes the rest of the text into its statement, which then does not parse.
typedef VECTOR(Span) Spans;
Spans sql_split(Worker *worker, Arena *arena, const Dialect *dialect, Span text);

// Takes the first off the front of `rest`, which may be within a block: in T-SQL the head of an IF
// or a WHILE is then a statement of its own, as are ELSE and END. It is empty if none is left.
Span sql_take_statement(const Dialect *dialect, Span *rest);

// One statement, which may be followed by semicolons. The tree is allocated in `arena`.
// On failure returns NULL and adds one error, whose strings are in the worker's own arena.
const Node *sql_parse(Worker *worker, Arena *arena, const Dialect *dialect, Span text,
                      Diagnostics *diagnostics);

// The same for one expression.
const Node *sql_parse_expression(Worker *worker, Arena *arena, const Dialect *dialect, Span text,
                                 Diagnostics *diagnostics);
