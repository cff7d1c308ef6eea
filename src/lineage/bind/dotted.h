// Where a dot may be part of a column's name, as in ClickHouse: `s.a` is a column, a field of s, or
// a column of the table s. Such an engine also puts dots into the names that it makes up.
#pragma once

#include "lineage/bind/binder.h"

// ---- dotted.c

// A value that the parts of a name up to `last` may mean.
typedef struct {
    Expr *value;
    const Node *last;
} Reading;

typedef VECTOR(Reading) Readings;

// What the NAME nodes from `first` on may mean, beside what they would in standard SQL.
Readings dotted_readings(Binder *binder, Scope *scope, const Node *first);
// The NAME nodes from `first` up to `end`, with dots between them.
const Name *dotted_name(Binder *binder, const Node *first, const Node *end);
// Whether `key` is a column of the nested table `nest`, as g.a is of g.
bool is_nested_in(const Name *key, const Name *nest);
// The table of that name, if it has an alias.
const Range *range_behind_alias(const Scope *scope, const Name *key);

// ---- clashes.c

// Calls the columns of `path.*` path.a and so on.
void items_name_by_path(Binder *binder, Items *items, const Node *path);
