// What SQLMesh's own names look like in Python.
#pragma once

#include "template/python/tokens.h"

// The remedy for all that takes running the project's code to find out.
#define EXACT_ROUTE "let SQLMesh render the project with --exact"

// The variable that stands in a model's name for what only running the code would give.
#define COMPUTED_IN_PYTHON "computed_in_python"

// The kind that Python calls `name`, in any case and with or without underscores, or NULL.
const char *kind_named_like(Text name);

// The index of the next `(` after `from` that calls sqlmesh's `function`, or the count. `alias` is
// what python_alias gave for the file.
uint32_t python_next_call(PythonTokens tokens, uint32_t from, const char *function, Text alias);
// The name under which a file imports `function`.
Text python_alias(PythonTokens file, const char *function);

// Whether the text was taken from a file of Python.
bool python_is_code(Span text);
// Whether two definitions, as code.c writes them, differ at most as a formatter would make them:
// in their quotes, and in commas before a closing bracket.
bool python_same_but_for_format(Span a, Span b);
