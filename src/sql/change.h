// An UPDATE or a DELETE as a query: of the rows that it picks, and the values that it gives them.
#pragma once

#include "sql/ast.h"
#include "sql/dialect.h"

typedef struct {
    const Node *table; // that it changes, as it stands in the query
    const Node *query; // has one item for each of `columns`, or else a constant
    VECTOR(const Node *) columns;
    Hash form; // all that the query does not show: which of its tables is changed, and how
} Change;

// False for any other statement, and for one that does more: it changes several tables, a part of a
// column or a variable, or only some of the rows that it picks. The nodes are made in `arena`.
bool change_read(Worker *worker, Arena *arena, const Dialect *dialect, const Node *statement,
                 Change *change);
