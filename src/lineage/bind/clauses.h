// The clauses of one SELECT, bound over the tables of its FROM. select.c makes steps of them.
#pragma once

#include "lineage/bind/binder.h"

// FROM and what acts on its rows, and then the stars of the select list. `query` may be NULL.
void clauses_bind_input(Binder *binder, Scope *scope, const Node *query);
// The conjuncts of each clause of that kind.
Exprs clauses_bind_conditions(Binder *binder, Scope *scope, NodeKind kind, Clause clause);
// `first` and its siblings. Reasons call each `what`, unless that is NULL.
Exprs clauses_bind_keys(Binder *binder, Scope *scope, const Node *first, const char *what);
// One expression for each clause after ORDER BY that is a step.
Exprs clauses_bind_tail(Binder *binder, Scope *scope, const Node *query);
