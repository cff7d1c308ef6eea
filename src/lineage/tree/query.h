// The relational tree: a small algebra between the syntax and the fingerprints.
//
// A query joins its inputs, keeps the rows for which its conditions hold, takes one step over them,
// and computes its columns. Any of its expressions may read a column of one of its inputs, or of an
// input of a query around it. A query does not change once it is complete, and a CTE is one query
// that several inputs share.
#pragma once

#include "lineage/tree/expr.h"

// clang-format off
#define QUERY_KINDS(X)                                                                             \
    /* ---- These have no inputs */                                                                \
    X(SCAN, "scan")           /* `parent`, a model or a source */                                  \
    X(UNIT, "unit")           /* one row without columns */                                        \
    X(VALUES, "values")                                                                            \
    X(PREVIOUS, "previous")   /* the round before, of the recursion whose first input is `id` */   \
    /* ---- These join their inputs, and then: */                                                  \
    X(SELECT, "select")       /* nothing more */                                                   \
    X(AGGREGATE, "aggregate") /* make groups by `keys`. A column outside an aggregate call has */  \
                              /* the value of any one row of the group */                          \
    X(WINDOW, "window")       /* compute columns that see all the rows */                          \
    X(SORT, "sort")           /* by `detail` */                                                    \
    X(LIMIT, "limit")         /* keep some rows by `detail` and their order, for each of `keys` */ \
    X(EXPAND, "expand")       /* repeat each row for each that `keys` return. Without inputs it */ \
                              /* is a function in FROM, and part of the query that reads it */     \
    X(OPAQUE, "opaque")       /* do something that depends on `word` and `detail` */               \
    X(BATCHES, "batches")     /* run batch by batch; see batches.c */                              \
    /* ---- These take their inputs one by one */                                                  \
    X(UNION, "union all")                                                                          \
    X(INTERSECT, "intersect")                                                                      \
    X(EXCEPT, "except")                                                                            \
    X(RECURSION, "recursion") /* of the first round, and all rounds in terms of PREVIOUS */
// clang-format on

typedef enum {
#define X(kind, label) QUERY_##kind,
    QUERY_KINDS(X)
#undef X
} QueryKind;

typedef enum {
    QUERY_GROUPED = 1 << 0, // it has no row for no input, as a scalar aggregate has
    QUERY_ONE_ROW = 1 << 1, // it is surely a scalar aggregate
    QUERY_SETS = 1 << 2,    // grouping sets, which `word` and the order of the keys describe
    QUERY_BY_ALL = 1 << 3,  // a GROUP BY ALL that may ignore its keys' collations
    // What it does to the rows is not wholly modelled, so no rule changes its step or its columns.
    QUERY_IRREGULAR = 1 << 4,
    QUERY_ALL = 1 << 5,       // INTERSECT ALL, EXCEPT ALL
    QUERY_SORTED = 1 << 6,    // a limit with an ORDER BY of its own
    QUERY_UNIQUE = 1 << 7,    // it leaves one row for each of its keys
    QUERY_PASSES = 1 << 8,    // an opaque step that leaves the values as they are
    QUERY_SHUFFLES = 1 << 9,  // an opaque step or an expansion that moves the rows about
    QUERY_OWN_ROWS = 1 << 10, // a recursion through the model's own table, whose columns go by name
    QUERY_VERBATIM = 1 << 11, // no rule looks inside
    QUERY_REACHES_OUT = 1 << 12, // it holds an OUTER that is not its own
    QUERY_ANY_ORDER = 1 << 13,   // the order of its inputs means nothing
    QUERY_REDRAWS = 1 << 15,     // a select whose `word` decides which draws its readers see
    QUERY_CLOSED = 1 << 14,      // it is known to read no query around it
} QueryFlag;

typedef enum {
    JOIN_INNER, // the first input too
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_OTHER, // ASOF, positional and the rest, which `word` describes
} JoinKind;

typedef struct {
    uint32_t id;
    JoinKind join; // with all the inputs before it
    const Query *query;
    Exprs on;
    Hash word;
    bool filters;  // it only keeps or drops the rows of one side
    bool by_order; // which rows the join matches depends on their order
    Span at;       // the join, or the first table
    Span named;    // where a table's name was read, or nowhere
} Input;

typedef VECTOR(Input) Inputs;

typedef enum {
    COLUMN_GUESSED = 1 << 0,  // the engine makes its name up
    COLUMN_EXPANDS = 1 << 1,  // it may stand for columns of other names, as an unnested struct does
    COLUMN_LITERAL = 1 << 2,  // a constant of this very select list, which a union may still type
    COLUMN_HIDDEN = 1 << 3,   // no star lists it
    COLUMN_COMPARED = 1 << 4, // a literal that its query compares, which may fix its type sooner
    COLUMN_QUALIFIED = 1 << 5, // the engine may put its table's name before its own
    COLUMN_ECHO = 1 << 6,      // it repeats the name and the value of an earlier one
    COLUMN_ALTERED = 1 << 7,   // of a model: storing may have changed what its query gives
    // Facts. See facts.h.
    COLUMN_NOT_NULL = 1 << 8,
    COLUMN_POSITIVE = 1 << 9, // a whole number from 1 up, or null
    // A remainder that has all the columns of a source, but for those that it is known to lack. Its
    // `type_identity` tells which source.
    COLUMN_OF_SOURCE = 1 << 10,
} ColumnFlag;

// What SQLMesh knows of a column's type. See model/inferred.c. With no flag set, nothing is sure.
typedef enum {
    TYPING_KNOWN = 1 << 0,
    TYPING_UNKNOWN = 1 << 1,
    TYPING_FAITHFUL = 1 << 2, // a cast to the inferred type changes nothing
    TYPING_PLAIN = 1 << 3,    // that still holds after arithmetic, or a choice between two such
    TYPING_GIVEN = 1 << 4,    // it has been worked out, or declared
} TypingFlag;

typedef struct {
    const Name *name, *key; // both NULL for a remainder
    // If it stands for "all the other columns" of a table that is not wholly known: the keys that
    // those are known to lack. Else NULL.
    const NameList *remainder;
    const Expr *expr; // NULL in a scan
    Hash name_hash;   // of the name as the engine stores it
    Span at;
    uint16_t flags; // ColumnFlag

    // Facts.
    uint16_t typing;   // TypingFlag
    const Name *doubt; // stands for all that may keep SQLMesh from knowing the type. Or NULL
    const Type *type;
    Hash type_identity; // equal for columns of one type and collation, known or not. Or zero
    const Name *test;   // that COLUMN_NOT_NULL rests on, or NULL
} Column;

typedef VECTOR(Column) Columns;

// Columns, ready to be found by name.
struct Heading {
    Columns columns;
    bool first_wins; // of two columns with one name the first keeps it; else it is ambiguous
    bool as_struct;  // SELECT AS STRUCT

    // Set by heading_finish.
    bool open, repeats;
    bool expands;             // it may have more columns than we see
    uint32_t slot_count;      // a power of two, or zero if it is narrow
    uint32_t *slots;          // a hash table of the first column with each key, counted from 1
    VECTOR(uint32_t) elastic; // the columns that can answer to names other than their own
};

typedef VECTOR(uint32_t) Numbers;

// Columns in which no two rows agree. Without any, there is at most one row.
struct Key {
    Numbers columns;
    bool nulls_repeat; // except where one of them is null
    const Name *test;  // that it rests on, or NULL if the SQL or the engine makes it so
};

// What other stages have worked out about a query. It is no part of its meaning.
typedef struct {
    const Numbers *free; // the ids that it reads of the queries around it
    const void *folded;
    uint64_t folded_at;
    void *normalized;
} QueryMemo;

struct Query {
    QueryKind kind;
    unsigned flags; // QueryFlag
    Inputs inputs;
    Exprs conditions;
    Exprs keys;
    const Expr *detail; // or NULL
    Hash word;
    Heading heading;
    const Resolved *parent;
    uint32_t id;      // see PREVIOUS; the draw of a scan that makes one; the rows of VALUES
    Exprs checked;    // what must exist for it to run, although nothing reads it
    const char *what; // names its step in reasons, or NULL
    Span at;

    // Set by query_complete.
    Keys unique;
    uint32_t depth;
    QueryMemo memo;
};

// ---- heading.c

void heading_finish(Arena *arena, Heading *heading);
// The first column with that key, or NULL.
const Column *heading_column(const Heading *heading, const Name *key);
// How many columns stand before the first whose position is not known.
uint32_t heading_placed_count(const Heading *heading);
bool keys_have(const NameList *keys, const Name *key);

Column column_named(Tree *tree, const Name *name, bool quoted, const Expr *expr, Span at);
// The unnamed columns that follow from `base`.
Column column_of_remainder(Tree *tree, const Expr *base, Span at);
// A remainder that lacks one more name, and has been rearranged if `arrangement` is not zero.
Column column_without(Tree *tree, Column column, const Name *key, Hash arrangement);
// Merges the remainders into one if there are many, as repeated self-joins make them.
void columns_merge_remainders(Tree *tree, Columns *columns);

// ---- query.c

Query *query_new(Tree *tree, QueryKind kind);
// Returns the new input, valid until the next is added.
Input *query_add_input(Tree *tree, Query *query, const Query *input, JoinKind join);
// Column `index` of an input, under the same name.
Column input_column(Tree *tree, const Input *input, uint32_t index);
// A query that passes on all the columns of its one input.
Query *query_over(Tree *tree, QueryKind kind, const Query *input);
// A copy whose lists can be changed. It must be completed again.
Query *query_copy(Tree *tree, const Query *query);
// The input with that id, or NULL.
const Input *query_input(const Query *query, uint32_t id);
// The column of one of the query's own inputs that the expression is, or NULL.
const Column *query_source(const Query *query, const Expr *expr);

static inline bool query_joins(const Query *query) {
    return query->kind >= QUERY_SELECT && query->kind <= QUERY_BATCHES;
}

static inline bool query_is_function(const Query *query) {
    return query->kind == QUERY_EXPAND && !query->inputs.count;
}

// Whether a join may give a row in which the input's columns are all null.
bool input_is_optional(const Query *query, const Input *input);
// The place from which on there are only inner, left, semi and anti joins.
uint32_t query_plain_from(const Query *query);

// ---- walk.c

// Calls `visit` on the expression and, unless it returns false, on its operands. It does not enter
// subqueries.
typedef bool ExprVisitor(const Expr *expr, void *context);
void expr_walk(Tree *tree, const Expr *expr, ExprVisitor *visit, void *context);
// The same for every expression of the query itself.
void query_walk(Tree *tree, const Query *query, ExprVisitor *visit, void *context);

bool numbers_have(const Numbers *numbers, uint32_t number);
// Adds the ids of the inputs that it reads, also from within its subqueries.
void expr_add_reads(Tree *tree, const Expr *expr, Numbers *ids);
// Those that a query reads of the queries around it.
const Numbers *query_free(Tree *tree, const Query *query);
// Whether it reads the inputs before it.
bool input_is_lateral(Tree *tree, const Query *query, const Input *input);

// Whether they are built alike, but for the order of operands that have none, and for the ids of
// the inputs within subqueries.
bool exprs_same(Tree *tree, const Expr *first, const Expr *second);
bool queries_same(Tree *tree, const Query *first, const Query *second);
// The place of the first that is the same as `expr`, or -1.
int exprs_find(Tree *tree, const Exprs *list, const Expr *expr);

// ---- check.c, print.c

// Asserts what every stage relies on. It does nothing in a release build.
void query_check(Tree *tree, const Query *query);
void query_print(Tree *tree, const Query *query, Buffer *out);
