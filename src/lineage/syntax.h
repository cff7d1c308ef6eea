// The syntax trees of a graph's statements, for a stage that must run them as they were written.
#pragma once

#include "base/map.h"
#include "sql/ast.h"
#include "sql/dialect.h"

struct Side;

// A zeroed one is empty.
typedef struct {
    Map statements; // by dialect and text
} Syntax;

// Adds the statements of each model in the side's graph, in both its versions. Those that linking
// had no need for are parsed now: an opaque model's, and the old text of one that was reformatted.
void syntax_add(Worker *worker, Syntax *syntax, const struct Side *side);

// False if no statement has that text. Else `text` is moved to the one that `tree` is about, which
// is NULL if it does not parse.
bool syntax_find(const Syntax *syntax, Arena *arena, const Dialect *dialect, Span *text,
                 const Node **tree);
