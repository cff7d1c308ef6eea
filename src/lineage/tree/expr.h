// Expressions of the relational tree. Names are gone: a column is an input's id and a number.
//
// An expression is built by making it and adding its operands, and does not change once it is part
// of another. So subexpressions may be shared.
#pragma once

#include "lineage/tree/tree.h"

// clang-format off
#define EXPR_KINDS(X)                                                                              \
    X(COLUMN, "column")       /* column `index` of `input` */                                      \
    X(MEMBER, "member")       /* the column `name` among those of a remainder */                   \
    X(LITERAL, "literal")     /* `name`, of the NodeKind `index`. Its context gives it a type */   \
    X(CONSTANT, "constant")   /* `name` in the normal form of its type, or a null */               \
    X(WORD, "word")           /* `name`, which is no value: the DAY of EXTRACT */                  \
    X(OPERATOR, "operator")   /* the Operator `index`, or else `name` */                           \
    X(AND, "and")                                                                                  \
    X(OR, "or")                                                                                    \
    X(CASE, "case")           /* a subject if EXPR_SIMPLE; conditions and results; perhaps ELSE */ \
    X(CAST, "cast")           /* a value, its type as written, then any options */                 \
    X(CALL, "call")           /* `index` arguments, then CLAUSEs */                                \
    X(AGGREGATE, "aggregate") /* the same, over the rows of a group */                             \
    X(WINDOW, "window")       /* the same, over the rows of its query */                           \
    X(CLAUSE, "clause")       /* of the Part `index`. It is no value, but a list of some */        \
    X(STRUCT, "struct")       /* its fields, whose names are in `word` and the type */             \
    X(ARRAY, "array")                                                                              \
    X(FIELD, "field")         /* `name`; if the struct is built here, field `index` - 1 */         \
    X(ELEMENT, "element")     /* an array, then what picks one of its elements */                  \
    X(SPINE, "spine")         /* which elements an array has, whatever their fields hold */        \
    X(SUBQUERY, "subquery")   /* `query`, for the Use `index` */                                   \
    X(BRANCHES, "branches")   /* what each branch of a set operation, or row of VALUES, gives */   \
    X(SETTLED, "settled")     /* a constant that has become a column, and so has a type */         \
    X(EITHER, "either")       /* a name that may mean any of these */                              \
    X(POSSIBLE, "possible")   /* its operand, which is not shown as an input */                    \
    X(UNDER, "under")         /* the first operand, changed by `word` and by the others */         \
    X(OPAQUE, "opaque")       /* some function of `word` and the operands */                       \
    X(REMAINDER, "remainder") /* unnamed columns that follow from the operand */                   \
    X(WITHOUT, "without")     /* a remainder without `name`, rearranged as `word` says */          \
    X(ROWS, "rows")           /* the rows that its query has at this point */                      \
    X(ORDER, "order")         /* their order; if EXPR_SORTED, only what ORDER BY says of it */     \
    X(STEP, "step")           /* what an opaque query or an expansion does to those rows */        \
    X(DRAW, "draw")           /* call number `index` of a generator */                             \
    X(OUTER, "outer")         /* the operand, in the query that has `input` */                     \
    X(MATCHED, "matched")     /* true if `input` has a row here, and null if null-extended */      \
    X(EQUALS, "equals")       /* any of these, which are alike in every row */
// clang-format on

typedef enum {
#define X(kind, label) EXPR_##kind,
    EXPR_KINDS(X)
#undef X
} ExprKind;

// What an expression or any part of it does. These end at a subquery, unless noted.
typedef enum {
    HAS_VARYING = 1 << 0, // it may not be the same in every row
    HAS_AGGREGATE = 1 << 1,
    HAS_WINDOW = 1 << 2,
    HAS_EXPANSION = 1 << 3, // a set-returning function, or one that may be
    HAS_DOUBT = 1 << 4,     // a function that may be an aggregate
    HAS_BARE = 1 << 5,      // it reads a column outside any aggregate
    HAS_UNSURE = 1 << 6,    // it reads a name that may be an outer query's
    HAS_ROWS = 1 << 7,      // it reads ROWS, ORDER or STEP
    HAS_ORDER = 1 << 8,     // it depends on the order of its query's rows
    HAS_OUTER = 1 << 9,     // it holds an OUTER, also within a subquery
    HAS_SUBQUERY = 1 << 10,
    HAS_MEMBER = 1 << 11,
    HAS_DRAW = 1 << 12,
    HAS_PARAMETER = 1 << 13, // of a lambda
    // Those that tell of the SELECT at hand.
    HAS_LOCAL = HAS_AGGREGATE | HAS_WINDOW | HAS_EXPANSION | HAS_DOUBT | HAS_BARE | HAS_UNSURE,
} ExprFlag;

// What one node is.
typedef enum {
    EXPR_UNORDERED = 1 << 0, // the operands are a set; those of IN from the second on
    EXPR_SIMPLE = 1 << 1,
    EXPR_BUILT_IN = 1 << 2, // a call of the engine's own function, or an operator
    EXPR_DISTINCT = 1 << 3,
    EXPR_ORDERED = 1 << 4,  // it depends on the order of its input
    EXPR_SORTED = 1 << 5,   // but says in which order it wants that
    EXPR_VERBATIM = 1 << 6, // how its operands are written counts, so no rule looks inside
    EXPR_BY_STEP = 1 << 7,  // UNDER what its query does to the rows
    EXPR_BY_ORDER = 1 << 8, // and their order
    EXPR_SHARED = 1 << 9,   // an alias: it may be reached in very many ways
    EXPR_UNKNOWN =
        1 << 10, // a literal or SQL that is still to come; a member that may be no column
    EXPR_OPEN_READ = 1 << 11, // the query runs only if a remainder has this name
    EXPR_IN_BRANCH = 1 << 12, // UNDER that marks a literal which a set operation gives a type
    EXPR_FOLLOWED = 1 << 13,  // a cast with a WORD for each field after its type
    EXPR_WHOLE = 1 << 14,     // UNDER that leaves the fields as they are
    EXPR_NAMED = 1 << 15,     // the SQL reads it by a name or a star
} ExprMark;

// What is true of a value and of all that is computed from it, across queries and models.
typedef enum {
    VALUE_VARIES = 1 << 0,     // it is not the same in every row
    VALUE_RANDOM = 1 << 1,     // it comes from a generator and has not been stored yet
    VALUE_CLOCK = 1 << 2,      // it comes from the clock and has not been stored yet
    VALUE_LOOSE = 1 << 3,      // storing it may change its type, collation or digits
    VALUE_COLUMN = 1 << 4,     // it has left a select list. This alone does not pass on
    VALUE_NULL_ARRAY = 1 << 5, // it may be a null array, where storing makes that an empty one
    VALUE_UNTYPED = 1 << 6,    // it may have the type of NULL, which a table does not keep
    VALUE_COLLATED = 1 << 7,   // it may be text with a collation of its own
    // See batches.c.
    VALUE_BOUND = 1 << 8,   // it is computed from the start or the end of a batch
    VALUE_BATCH = 1 << 9,   // it comes from rows that those select
    VALUE_ACROSS = 1 << 10, // it brings together such rows from several intervals
} ValueTrait;

typedef enum {
    OP_OTHER,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MODULO,
    OP_CONCAT,
    OP_DISTINCT,
    OP_NOT_DISTINCT,
    OP_LIKE,
    OP_NOT_LIKE,
    OP_ILIKE,
    OP_NOT_ILIKE,
    // Those above have two operands.
    OP_NOT,
    OP_NEGATE,
    OP_IS_NULL,
    OP_IS_NOT_NULL,
    OP_IS_TRUE,
    OP_IS_NOT_TRUE,
    OP_IS_FALSE,
    OP_IS_NOT_FALSE,
    OP_IN,
    OP_NOT_IN,
    OP_BETWEEN,
    OP_NOT_BETWEEN,
    OP_LIKE_ESCAPE,
    OP_NOT_LIKE_ESCAPE,
    OP_INTERVAL,
    OP_COUNT,
} Operator;

typedef enum {
    PART_FILTER,
    PART_ORDER,  // of a call or a query: KEYs
    PART_WITHIN, // the same, in WITHIN GROUP
    PART_KEY,    // an expression, then WORDs
    PART_PARTITION,
    PART_WINDOW_ORDER,
    PART_FRAME, // `name`, and its bounds
    PART_LIMIT,
    PART_LAMBDA,
    PART_OTHER,
} Part;

typedef enum {
    USE_SCALAR,
    USE_VALUES, // IN, ANY and ALL ask only which values it has
    USE_EXISTS, // and EXISTS only whether there are rows
    USE_ARRAY,  // its values in their order
    USE_WHOLE,  // all of it: rows, order, values and names. `role` is that of the values
    USE_COLUMN, // the name and the type of the column `input`
} Use;

enum {
    // The `index` of an UNDER whose `word` is the name by which grouping sets know the column.
    UNDER_KEY_NAME = 2,
};

// Where an expression was written. Only kept for edges and reasons.
typedef struct Note Note;
struct Note {
    const char *what; // makes it a Step. NULL where a name was read
    Span at;
    const Name *spelling; // of a MEMBER
    const Note *earlier;
};

struct Expr {
    uint8_t kind;    // ExprKind
    uint8_t role;    // see USE_WHOLE
    uint16_t flags;  // ExprFlag
    uint16_t marks;  // ExprMark
    uint16_t traits; // ValueTrait: those that it adds to its operands'
    uint32_t input, index;
    uint32_t count, capacity; // of operands. After them comes the Role of each, as a byte
    uint16_t size, depth;     // as a tree, up to UINT16_MAX
    const Expr **operands;
    const Name *name;
    const Type *type;
    union {
        const Query *query;
        const Node *node; // of a CASE, a call or a parameter, or NULL
    };
    const Note *note;
    Hash word; // all else that tells it from another
};

#define EACH_OPERAND(operand, expr)                                                                \
    for (const Expr *const *operand = (expr)->operands;                                            \
         operand && operand != (expr)->operands + (expr)->count; operand++)

static inline Role expr_role(const Expr *expr, uint32_t index) {
    return (Role)((const uint8_t *)(expr->operands + expr->capacity))[index];
}

// ---- Building

Expr *expr_new(Tree *tree, ExprKind kind, const Name *name);
void expr_add(Tree *tree, Expr *expr, const Expr *operand, Role role);
// A node that may be changed. It shares the operands, but more can be added.
Expr *expr_copy(Tree *tree, const Expr *expr);
// The same without operands, and without the flags that follow from them.
Expr *expr_shell(Tree *tree, const Expr *expr);

static inline void expr_mix(Expr *expr, Hash hash) {
    expr->word = hash_pair(expr->word, hash);
}

static inline void expr_mix_number(Expr *expr, uint64_t number) {
    expr_mix(expr, hash_number(number));
}

static inline void expr_mix_name(Expr *expr, const Name *name) {
    expr_mix(expr, name ? name->hash : hash_number(0));
}

Expr *expr_column(Tree *tree, uint32_t input, uint32_t index, const Type *type);
// With one operand.
Expr *expr_of(Tree *tree, ExprKind kind, const Expr *operand, Role role);
// `second` may be NULL. It has no type yet.
Expr *expr_operator(Tree *tree, Operator symbol, const Expr *first, const Expr *second);
Expr *expr_part(Tree *tree, Part part);
// `what` names it when the tree is printed, and keeps it apart from others.
Expr *expr_opaque(Tree *tree, const char *what);
// It keeps the type and the fields of `value`.
Expr *expr_under(Tree *tree, const Expr *value, Hash word);
// The same for what is no longer the same in every row.
Expr *expr_tagged(Tree *tree, const Expr *value, Hash tag);
Expr *expr_subquery(Tree *tree, const Query *query, Use use);

// Each returns `expr`, which must not be part of another yet.
Expr *expr_read_at(Tree *tree, Expr *expr, Span at);
Expr *expr_step_at(Tree *tree, Expr *expr, const char *what, Span at);

// ---- Asking

Operator operator_find(const Name *name, bool infix);
const char *operator_name(Operator symbol);
// The one that holds where this one is false, or OP_OTHER.
Operator operator_opposite(Operator symbol);
// The one that means the same with its operands swapped, or OP_OTHER.
Operator operator_mirror(Operator symbol);

static inline Operator expr_operator_of(const Expr *expr) {
    return expr->kind == EXPR_OPERATOR ? (Operator)expr->index : OP_OTHER;
}

static inline bool operator_compares(Operator symbol) {
    return symbol >= OP_EQUAL && symbol <= OP_AT_LEAST;
}

// Whether it is a call of that built-in function, of any kind.
static inline bool expr_calls(const Expr *expr, const char *name) {
    return expr->kind >= EXPR_CALL && expr->kind <= EXPR_WINDOW && expr->marks & EXPR_BUILT_IN &&
           name_is(expr->name, name);
}

// A NULL as it is written, or a null of some type.
static inline bool expr_is_null(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT
               ? !expr->name
               : expr->kind == EXPR_LITERAL && expr->index == NODE_CONSTANT &&
                     name_is(expr->name, "null");
}

// A literal of that kind whose value is what it says.
static inline bool expr_is_literal(const Expr *expr, NodeKind kind) {
    return expr->kind == EXPR_LITERAL && expr->index == kind && !(expr->marks & EXPR_UNKNOWN);
}

// The COLUMN that it is, or whose MEMBER it is. Else NULL.
static inline const Expr *expr_as_column(const Expr *expr) {
    expr = expr->kind == EXPR_MEMBER && !(expr->marks & EXPR_UNKNOWN) ? expr->operands[0] : expr;
    return expr->kind == EXPR_COLUMN ? expr : NULL;
}

// MySQL settles every column of a select list. One that is only passed on keeps its values.
static inline const Expr *expr_passed_on(const Expr *expr) {
    return expr->kind == EXPR_SETTLED && expr_as_column(expr->operands[0]) ? expr->operands[0]
                                                                           : expr;
}

// The clause of a call, or NULL.
const Expr *expr_find_part(const Expr *call, Part part);

// Whether operand `index` of a CASE is a result.
static inline bool case_gives(const Expr *choice, uint32_t index) {
    uint32_t first = choice->marks & EXPR_SIMPLE ? 1 : 0;
    return index > first && ((index - first) % 2 || index == choice->count - 1);
}

static inline bool case_has_else(const Expr *choice) {
    return choice->count % 2 != (choice->marks & EXPR_SIMPLE ? 1U : 0U);
}
