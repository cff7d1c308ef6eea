#include "lineage/tree/query.h"

bool tree_trusts(Tree *tree, const Name *test) {
    if (!test || !tree->trusts) {
        return !test;
    }
    PUSH(tree->arena, tree->tests, test);
    return true;
}

// The flags that a node has by its kind.
static unsigned own_flags(ExprKind kind) {
    switch (kind) {
    case EXPR_COLUMN:
    case EXPR_MATCHED:
    case EXPR_REMAINDER:
    case EXPR_BRANCHES:
        return HAS_VARYING;
    case EXPR_MEMBER:
        return HAS_VARYING | HAS_MEMBER;
    case EXPR_AGGREGATE:
        return HAS_VARYING | HAS_AGGREGATE;
    case EXPR_WINDOW:
        return HAS_VARYING | HAS_WINDOW;
    case EXPR_SUBQUERY:
        return HAS_VARYING | HAS_SUBQUERY;
    case EXPR_ROWS:
    case EXPR_STEP:
        return HAS_VARYING | HAS_ROWS;
    case EXPR_ORDER:
        return HAS_VARYING | HAS_ROWS | HAS_ORDER;
    case EXPR_DRAW:
        return HAS_VARYING | HAS_DRAW;
    case EXPR_OUTER:
        return HAS_VARYING | HAS_OUTER;
    default:
        return 0;
    }
}

Expr *expr_new(Tree *tree, ExprKind kind, const Name *name) {
    Expr *expr = arena_take(tree->arena, sizeof *expr);
    *expr = (Expr){.kind = kind, .flags = own_flags(kind), .size = 1, .depth = 1, .name = name};
    return expr;
}

void expr_add(Tree *tree, Expr *expr, const Expr *operand, Role role) {
    if (expr->count == expr->capacity) {
        uint32_t capacity = expr->count < 3 ? 3 : 2 * expr->count;
        const Expr **operands = arena_take(tree->arena, capacity * (sizeof(const Expr *) + 1));
        if (expr->count) {
            memcpy(operands, expr->operands, expr->count * sizeof(const Expr *));
            memcpy(operands + capacity, expr->operands + expr->capacity, expr->count);
        }
        expr->operands = operands;
        expr->capacity = capacity;
    }
    ((uint8_t *)(expr->operands + expr->capacity))[expr->count] = (uint8_t)role;
    expr->operands[expr->count++] = operand;
    expr->flags |= operand->flags;
    expr->size = expr->size + operand->size < UINT16_MAX ? expr->size + operand->size : UINT16_MAX;
    if (operand->depth >= expr->depth) {
        expr->depth = operand->depth + (operand->depth < UINT16_MAX);
    }
}

Expr *expr_copy(Tree *tree, const Expr *expr) {
    Expr *copy = arena_take(tree->arena, sizeof *copy);
    *copy = *expr;
    if (expr->count < expr->capacity) { // or two copies could add in the same place
        copy->operands =
            arena_copy(tree->arena, expr->operands, expr->capacity * (sizeof(const Expr *) + 1));
    }
    return copy;
}

Expr *expr_shell(Tree *tree, const Expr *expr) {
    Expr *shell = arena_take(tree->arena, sizeof *shell);
    *shell = *expr;
    shell->operands = NULL;
    shell->count = shell->capacity = 0;
    shell->size = shell->depth = 1;
    shell->marks &= ~EXPR_SHARED;
    shell->flags = own_flags(expr->kind) |
                   (expr->flags & (HAS_EXPANSION | HAS_DOUBT | HAS_OUTER | HAS_PARAMETER));
    shell->flags |= expr->traits & VALUE_VARIES ? HAS_VARYING : 0;
    shell->flags |= expr->marks & (EXPR_BY_STEP | EXPR_BY_ORDER) ? HAS_ROWS : 0;
    if (expr->marks & EXPR_BY_ORDER ||
        (expr->marks & (EXPR_ORDERED | EXPR_SORTED)) == EXPR_ORDERED) {
        shell->flags |= HAS_ORDER;
    }
    return shell;
}

Expr *expr_column(Tree *tree, uint32_t input, uint32_t index, const Type *type) {
    Expr *column = expr_new(tree, EXPR_COLUMN, NULL);
    column->input = input;
    column->index = index;
    column->type = type;
    return column;
}

Expr *expr_of(Tree *tree, ExprKind kind, const Expr *operand, Role role) {
    Expr *expr = expr_new(tree, kind, NULL);
    expr_add(tree, expr, operand, role);
    return expr;
}

Expr *expr_operator(Tree *tree, Operator symbol, const Expr *first, const Expr *second) {
    Expr *expr = expr_of(tree, EXPR_OPERATOR, first, ROLE_TRANSFORMATION);
    expr->index = symbol;
    if (second) {
        expr_add(tree, expr, second, ROLE_TRANSFORMATION);
    }
    return expr;
}

Expr *expr_part(Tree *tree, Part part) {
    Expr *clause = expr_new(tree, EXPR_CLAUSE, NULL);
    clause->index = part;
    return clause;
}

Expr *expr_opaque(Tree *tree, const char *what) {
    return expr_new(tree, EXPR_OPAQUE, intern_string(tree->worker, what));
}

Expr *expr_under(Tree *tree, const Expr *value, Hash word) {
    Expr *under = expr_of(tree, EXPR_UNDER, value, ROLE_IDENTITY);
    under->word = word;
    under->type = value->type;
    return under;
}

Expr *expr_tagged(Tree *tree, const Expr *value, Hash tag) {
    Expr *tagged = expr_under(tree, value, tag);
    tagged->traits = VALUE_VARIES;
    tagged->flags |= HAS_VARYING;
    return tagged;
}

Expr *expr_subquery(Tree *tree, const Query *query, Use use) {
    Expr *subquery = expr_new(tree, EXPR_SUBQUERY, NULL);
    subquery->query = query;
    subquery->index = use;
    subquery->flags |= query->flags & QUERY_REACHES_OUT ? HAS_OUTER : 0;
    return subquery;
}

Expr *expr_step_at(Tree *tree, Expr *expr, const char *what, Span at) {
    if (tree->tracing) {
        Note note = {.what = what, .at = at, .earlier = expr->note};
        expr->note = arena_copy(tree->arena, &note, sizeof note);
    }
    return expr;
}

Expr *expr_read_at(Tree *tree, Expr *expr, Span at) {
    return expr_step_at(tree, expr, NULL, at);
}

const Expr *expr_find_part(const Expr *call, Part part) {
    for (uint32_t i = call->index; i < call->count; i++) {
        if (call->operands[i]->index == part) {
            return call->operands[i];
        }
    }
    return NULL;
}

#define WORD(text)                                                                                 \
    { text, sizeof(text) - 1 }

static const struct {
    Text name;
    Operator opposite, mirror;
} operators[OP_COUNT] = {
    [OP_OTHER] = {WORD(""), OP_OTHER, OP_OTHER},
    [OP_EQUAL] = {WORD("="), OP_UNEQUAL, OP_EQUAL},
    [OP_UNEQUAL] = {WORD("<>"), OP_EQUAL, OP_UNEQUAL},
    [OP_LESS] = {WORD("<"), OP_AT_LEAST, OP_GREATER},
    [OP_AT_MOST] = {WORD("<="), OP_GREATER, OP_AT_LEAST},
    [OP_GREATER] = {WORD(">"), OP_AT_MOST, OP_LESS},
    [OP_AT_LEAST] = {WORD(">="), OP_LESS, OP_AT_MOST},
    [OP_ADD] = {WORD("+"), OP_OTHER, OP_OTHER},
    [OP_SUBTRACT] = {WORD("-"), OP_OTHER, OP_OTHER},
    [OP_MULTIPLY] = {WORD("*"), OP_OTHER, OP_OTHER},
    [OP_DIVIDE] = {WORD("/"), OP_OTHER, OP_OTHER},
    [OP_MODULO] = {WORD("%"), OP_OTHER, OP_OTHER},
    [OP_CONCAT] = {WORD("||"), OP_OTHER, OP_OTHER},
    [OP_DISTINCT] = {WORD("is distinct from"), OP_NOT_DISTINCT, OP_OTHER},
    [OP_NOT_DISTINCT] = {WORD("is not distinct from"), OP_DISTINCT, OP_OTHER},
    [OP_LIKE] = {WORD("like"), OP_NOT_LIKE, OP_OTHER},
    [OP_NOT_LIKE] = {WORD("not like"), OP_LIKE, OP_OTHER},
    [OP_ILIKE] = {WORD("ilike"), OP_NOT_ILIKE, OP_OTHER},
    [OP_NOT_ILIKE] = {WORD("not ilike"), OP_ILIKE, OP_OTHER},
    [OP_NOT] = {WORD("not"), OP_OTHER, OP_OTHER},
    [OP_NEGATE] = {WORD("-"), OP_OTHER, OP_OTHER},
    [OP_IS_NULL] = {WORD("is null"), OP_IS_NOT_NULL, OP_OTHER},
    [OP_IS_NOT_NULL] = {WORD("is not null"), OP_IS_NULL, OP_OTHER},
    [OP_IS_TRUE] = {WORD("is true"), OP_IS_NOT_TRUE, OP_OTHER},
    [OP_IS_NOT_TRUE] = {WORD("is not true"), OP_IS_TRUE, OP_OTHER},
    [OP_IS_FALSE] = {WORD("is false"), OP_IS_NOT_FALSE, OP_OTHER},
    [OP_IS_NOT_FALSE] = {WORD("is not false"), OP_IS_FALSE, OP_OTHER},
    [OP_IN] = {WORD("in"), OP_NOT_IN, OP_OTHER},
    [OP_NOT_IN] = {WORD("not in"), OP_IN, OP_OTHER},
    [OP_BETWEEN] = {WORD("between"), OP_NOT_BETWEEN, OP_OTHER},
    [OP_NOT_BETWEEN] = {WORD("not between"), OP_BETWEEN, OP_OTHER},
    [OP_LIKE_ESCAPE] = {WORD("like escape"), OP_NOT_LIKE_ESCAPE, OP_OTHER},
    [OP_NOT_LIKE_ESCAPE] = {WORD("not like escape"), OP_LIKE_ESCAPE, OP_OTHER},
    [OP_INTERVAL] = {WORD("interval"), OP_OTHER, OP_OTHER},
};

Operator operator_find(const Name *name, bool infix) {
    for (unsigned symbol = infix ? OP_EQUAL : OP_NOT; symbol < (infix ? OP_NOT : OP_COUNT);
         symbol++) {
        const Text *own = &operators[symbol].name;
        if (own->data[0] == name->text[0] && text_equal(*own, name_text(name))) {
            return (Operator)symbol;
        }
    }
    return OP_OTHER;
}

const char *operator_name(Operator symbol) {
    return operators[symbol].name.data;
}

Operator operator_opposite(Operator symbol) {
    return operators[symbol].opposite;
}

Operator operator_mirror(Operator symbol) {
    return operators[symbol].mirror;
}
