// ClickHouse's named expressions: WITH x + 1 AS y, and an alias on any part of an expression. Each
// is bound where it is used.
#pragma once

#include "lineage/bind/binder.h"

// Makes the aliases inside the scope's SELECT, and in the clauses of its QUERY or NULL, names.
void named_add_inner(Binder *binder, Scope *scope, const Node *query);
// What the subqueries of FROM see: also the aliases of the select list, as a last resort.
Cte *named_with_aliases(Binder *binder, const Scope *scope);
// The value of the name, or NULL.
Expr *named_value(Binder *binder, Scope *scope, const Name *key);
// The same for an alias of a query around. `rivalled` if an open table may have such a column.
Expr *named_last_resort(Binder *binder, Scope *scope, const Name *key, bool rivalled);
// The lambda that a call of this name applies, or NULL.
Expr *named_lambda(Binder *binder, Scope *scope, const Name *key);
