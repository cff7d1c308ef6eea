// What the stages share while they work on the relational tree of one model.
#pragma once

#include "lineage/resolved.h"
#include "sql/types.h"

typedef struct Expr Expr;
typedef struct Query Query;
typedef VECTOR(const Expr *) Exprs;
typedef VECTOR(const Query *) Queries;

typedef struct {
    Worker *worker;
    Arena *arena; // holds the tree
    const Dialect *dialect;
    bool tracing;        // edges are wanted, so expressions note where they were written
    bool under_setting;  // such as a time zone or a collation, which may change what it computes
    const Map *routines; // the functions that the project defines, by name. NULL if there are none

    uint32_t inputs; // the last id that was given to one
    uint32_t draws;  // calls of generators so far
    uint32_t folds;  // over it so far
    // Queries to fold first, in this order: those that nothing reads, and enough of a long chain
    // that no walk goes deep.
    Queries roots;
    bool deep;                // there is such a chain
    bool has_scalar_subquery; // rules have come upon one, or upon EXISTS

    bool trusts;        // facts that are only tested may be used
    bool has_left_join; // where such a fact is of most use
    NameList tests;     // those whose facts were used

    uint32_t depth;
    uint64_t work, most_work;
    size_t most_memory;
    bool exhausted;
} Tree;

enum {
    // Aliases and CTEs that refer to one another nest deeper than the syntax does.
    DEEPEST_TREE = NODE_DEPTH_LIMIT + 200,
};

// Guards recursion, time and memory. If it returns true, tree_leave must follow.
static inline bool tree_enter(Tree *tree, uint32_t deepest) {
    tree->exhausted |= tree->depth >= deepest || ++tree->work >= tree->most_work ||
                       tree->arena->reserved >= tree->most_memory;
    tree->depth += !tree->exhausted;
    return !tree->exhausted;
}

static inline void tree_leave(Tree *tree) {
    tree->depth--;
}

// Charges for a pass over `count` columns or tables, which wide queries repeat for each name.
static inline void tree_spend(Tree *tree, uint64_t count) {
    tree->work += count / 16;
}

// Whether a fact may be used that rests on `test`, or on nothing if that is NULL.
bool tree_trusts(Tree *tree, const Name *test);
