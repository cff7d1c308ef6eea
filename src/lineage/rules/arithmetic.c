// The algebra of whole numbers. DuckDB and PostgreSQL fail where one overflows, so two queries that
// run compute as mathematics does.
#include "lineage/rules/rewriter.h"

// x + c, in whichever order.
typedef struct {
    const Expr *term;
    int64_t constant;
} Sum;

static bool is_whole(const Expr *expr) {
    return type_is_signed_integer(expr->type);
}

static bool constant_of(const Expr *expr, int64_t *value) {
    return expr->kind == EXPR_CONSTANT && expr_integer(expr, value);
}

// Whether it is that operator over a constant and a whole number that is none.
static bool split(const Expr *expr, Operator symbol, Sum *sum) {
    for (uint32_t side = 0; plain_operator(expr) == symbol && is_whole(expr) && side < 2; side++) {
        sum->term = expr->operands[side];
        if (is_whole(sum->term) && sum->term->flags & HAS_VARYING &&
            constant_of(expr->operands[1 - side], &sum->constant)) {
            return symbol != OP_SUBTRACT || !side;
        }
    }
    return false;
}

// NULL unless it has that type.
static const Expr *sum_of(Tree *tree, Sum sum, const Type *type) {
    const Expr *constant = constant_integer(tree, sum.constant, type);
    const Expr *expr = constant ? expr_test(tree, OP_ADD, sum.term, constant) : NULL;
    return expr && types_same(expr->type, type) ? expr : NULL;
}

const Expr *simplify_arithmetic(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    Sum outer;
    Sum inner;
    if (!is_tested(tree)) {
        return NULL;
    }
    if (plain_operator(expr) == OP_NEGATE && is_whole(expr) && expr->flags & HAS_VARYING &&
        plain_operator(expr->operands[0]) == OP_NEGATE) {
        return expr_converted(tree, expr->operands[0]->operands[0], expr->type);
    }
    if (split(expr, OP_SUBTRACT, &outer) && outer.constant != INT64_MIN) {
        return sum_of(tree, (Sum){outer.term, -outer.constant}, expr->type);
    }
    if (split(expr, OP_MULTIPLY, &outer) || split(expr, OP_ADD, &outer)) {
        if (outer.constant == (expr_operator_of(expr) == OP_MULTIPLY)) {
            return GUARD(sum_type) ? expr_converted(tree, outer.term, expr->type) : outer.term;
        }
        return expr_operator_of(expr) == OP_ADD && split(outer.term, OP_ADD, &inner) &&
                       !__builtin_add_overflow(inner.constant, outer.constant, &inner.constant)
                   ? sum_of(tree, inner, expr->type)
                   : NULL;
    }
    return NULL;
}

// What a cast only gives more room. Else the expression itself.
static const Expr *before_widening(const Expr *expr) {
    const Expr *value = expr->kind == EXPR_CAST && expr->count == 2 && expr_is_plain(expr) &&
                                name_is(expr->name, "cast")
                            ? expr->operands[0]
                            : NULL;
    return value && value->flags & HAS_VARYING &&
                   ((is_whole(value) && type_holds(expr->type, value->type)) || !GUARD(wider_cast))
               ? value
               : expr;
}

const Expr *isolate_column(const Site *site, const Expr *test) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(test);
    if (!is_tested(tree) || !operator_compares(symbol) || !is_whole(test->operands[0]) ||
        !is_whole(test->operands[1])) {
        return NULL;
    }
    const Expr *left = before_widening(test->operands[0]);
    const Expr *right = before_widening(test->operands[1]);
    Sum sum;
    int64_t bound = 0;
    if (split(left, OP_ADD, &sum) && constant_of(right, &bound) &&
        !__builtin_sub_overflow(bound, sum.constant, &bound)) {
        left = sum.term;
        right = constant_integer(tree, bound, &type_bigint);
    }
    return left != test->operands[0] || right != test->operands[1]
               ? expr_test(tree, symbol, left, right)
               : NULL;
}
