// Comparisons of a count or a rank, which is at least 1.
#include "lineage/rules/rewriter.h"

// Whether it is a whole number from 1 up, or null.
static bool is_positive(const Query *query, const Expr *expr) {
    const Column *column = query_source(query, expr);
    const Query *counted = column ? query_input(query, expr->input)->query : NULL;
    return column && (column->flags & COLUMN_POSITIVE ||
                      (column->expr && expr_calls(column->expr, "count") &&
                       column->expr->kind == EXPR_AGGREGATE &&
                       (!column->expr->count || !GUARD(positive_count)) &&
                       counted->flags & QUERY_GROUPED && query_is_grouping(counted)));
}

const Expr *compare_count(const Site *site, const Expr *test) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(test);
    int64_t bound = 0;
    if (!operator_compares(symbol) || test->operands[1]->kind != EXPR_CONSTANT ||
        !expr_integer(test->operands[1], &bound) || !is_positive(site->query, test->operands[0])) {
        return NULL;
    }
    const Expr *count = test->operands[0];
    if (symbol == OP_LESS && bound == 2) {
        return expr_test(tree, OP_EQUAL, count, constant_integer(tree, 1, &type_bigint));
    }
    if (!site->as_condition || bound > (symbol == OP_LESS)) {
        return NULL;
    }
    return symbol == OP_GREATER || symbol == OP_UNEQUAL
               ? expr_test(tree, OP_IS_NOT_NULL, count, NULL)
           : symbol == OP_LESS || symbol == OP_EQUAL ? constant_boolean(tree, false)
                                                     : NULL;
}
