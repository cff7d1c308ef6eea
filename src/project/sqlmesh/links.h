// Which models may read which, by the names in their text. The loader needs this before any query
// is parsed, but only for uncommon projects, so nothing is worked out until it is asked for.
#pragma once

#include "project/sqlmesh/draft.h"

typedef VECTOR(TableName) TableNames;

// Start from {worker, project}.
typedef struct {
    Worker *worker;
    Project *project;
    TableNames *named; // for each model, the tables in its FROM lists and its dependencies
    Map by_name;       // a table's own name in lower case, to Models
    Map shared;        // each model, paired with one whose statements it has been given
} Links;

// The names in the FROM lists of `sql`.
void tables_in_sql(Worker *worker, const Dialect *dialect, Span sql, TableNames *tables);
// Fills `named`, and sets each model's `index`.
void links_find_named(Links *links);
// The models that `table` may stand for.
Models links_models_of(Links *links, TableName table);
bool tables_may_be_same(TableName a, TableName b);

// hooks.c: statements that write other tables or define functions, before_all and after_all.
void links_spread_hooks(Links *links, const Root *roots, size_t root_count);
