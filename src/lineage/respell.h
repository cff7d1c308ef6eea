// One spelling for expressions that an engine defines to be the same. For the second look alone.
#pragma once

#include "lineage/resolver.h"

// Only DuckDB and PostgreSQL are run in the tests, so the others get a rule only
// where the SQL standard or their own manual defines the one form by the other.
#define TESTED (ONLY(DUCKDB) | ONLY(POSTGRES))

static inline bool speaks(const Resolver *resolver, unsigned dialects) {
    return dialects >> resolver->dialect->id & 1;
}

// Takes NULL.
static inline bool is_word(const Node *node, const char *word) {
    return node && node->kind == NODE_WORD && name_is(node->name, word);
}

// A node that stands where `at` does, over copies of the given children. Any of them may be NULL.
Node *node_make(Resolver *resolver, NodeKind kind, const char *name, const Node *at,
                const Node *first, const Node *second);
// Adds a copy of `child`, which shares its children.
void node_append(Resolver *resolver, Node *parent, const Node *child);

// Each takes a copy whose children are done, and returns it or what stands for it.
const Node *respell_predicate(Resolver *resolver, Node *syntax);
const Node *respell_case(Resolver *resolver, Node *choice);
const Node *respell_window(Resolver *resolver, Node *over);
const Node *respell_aggregate(Resolver *resolver, const Node *call);
