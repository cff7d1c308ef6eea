// Rules: named rewrites of the relational tree, run until none applies. Each keeps the rows, the
// values and the types of what it rewrites, so two queries with one normal form are the same.
//
// A rule that makes two queries alike can make two others unlike. So ordinary fingerprints use
// none, and a normal form serves only to compare the two versions of a model.
#pragma once

#include "lineage/tree/query.h"

// How far a rule goes. A rewrite at one level uses those before it too.
typedef enum {
    LEVEL_SPELLING,   // another way to write the same operation on the same operands
    LEVEL_EXPRESSION, // it may drop operands
    LEVEL_QUERY,      // it moves expressions from query to query
    LEVEL_REORDERING, // the rows may come in another order
    LEVEL_COUNT,
} Level;

typedef struct Rewriter Rewriter;
typedef struct Site Site;

// Each returns what to put in its place, or NULL if it does not apply. A query has the same
// columns in the same order, and is not yet completed.
typedef const Expr *ExprRule(const Site *site, const Expr *expr);
typedef Query *QueryRule(Rewriter *rewriter, const Query *query);

typedef struct {
    const char *name;
    Level level;
    uint64_t kinds; // a bit for each ExprKind or QueryKind that it looks at
    ExprRule *on_expr;
    QueryRule *on_query;
    const char *before, *after; // an example, over the tables of docs/rewrites.md
    const char *precondition;
    const char *guard; // the switch that lifts it, or NULL; see switches.h
} Rule;

enum {
    MOST_RULES = 80,
};

// In the order in which they are tried. It ends with a row without a name.
extern const Rule rules[];

struct Rewriter {
    Tree *tree;
    Level level;               // for the query at hand
    bool unnests;              // subqueries become joins, now that the other rules are done
    uint32_t uses[MOST_RULES]; // how often each rule has applied
    Numbers recursions;        // the ids that stand for their previous rounds
};

// If the tree is exhausted afterwards, the result means nothing.
const Query *query_normal_form(Rewriter *rewriter, const Query *query);
// The names of those that did not apply as often in `other`, separated by commas. Or NULL.
const Name *rules_used(const Rewriter *rewriter, const Rewriter *other);
// Whether the rows or the values of the query itself depend on the order of its input.
bool query_reads_order(const Query *query);
bool aggregate_ignores_repeats(const Expr *call);
