// DuckDB's query_table('t') and query('SELECT ...'), which stand for the subquery in their string.
#pragma once

#include "lineage/unit.h"

// That subquery, with the FUNCTION's alias and its other modifiers. NULL for any other function,
// and unless the string is a constant that stands in `source` as it is meant.
const Node *function_unquoted(Worker *worker, Arena *arena, const Unit *unit, const Source *source,
                              const Node *function);
