// The invariants of a complete query. Its inputs were checked when they were completed.
#include "lineage/tree/query.h"

#include <assert.h>

#ifdef NDEBUG

void query_check(Tree *tree, const Query *query) {
    (void)tree;
    (void)query;
}

#else

typedef struct {
    const Query *query;
    uint32_t visible; // how many of its inputs may be read
} Place;

static bool check_expr(const Expr *expr, void *context) {
    const Place *place = context;
    const Query *query = place->query;
    if (expr->kind == EXPR_COLUMN) {
        const Input *input = query_input(query, expr->input);
        assert(input || !(query->flags & QUERY_CLOSED));
        assert(!input || expr->index < input->query->heading.columns.count);
        assert(!input || (uint32_t)(input - query->inputs.items) < place->visible);
    }
    bool calls = expr->kind >= EXPR_CALL && expr->kind <= EXPR_WINDOW;
    for (uint32_t i = expr->index; calls && i < expr->count; i++) {
        assert(expr->operands[i]->kind == EXPR_CLAUSE);
    }
    Operator symbol = expr_operator_of(expr);
    assert(!symbol || (symbol < OP_NOT ? expr->count == 2 : expr->count > 0));
    assert(expr->kind != EXPR_LITERAL || (expr->name && !expr->count));
    assert(expr->kind != EXPR_CAST || expr->count >= 2);
    assert(expr->kind != EXPR_SUBQUERY || expr->query);
    assert(expr->kind != EXPR_CASE || expr->count >= 2);
    assert(expr->kind != EXPR_CONSTANT || expr->type);
    assert(expr->kind != EXPR_BRANCHES || query->kind == QUERY_VALUES ||
           (!query_joins(query) && expr->count == query->inputs.count));
    return true;
}

void query_check(Tree *tree, const Query *query) {
    uint64_t work = tree->work;
    assert(query->kind != QUERY_SCAN || query->parent);
    assert(query->kind > QUERY_PREVIOUS || !query->inputs.count);
    assert(query->kind != QUERY_RECURSION || query->inputs.count == 2);
    assert(query_joins(query) || !query->conditions.count);
    assert(!query->inputs.count || query->inputs.items->join == JOIN_INNER);
    assert(!query->inputs.count || !query->inputs.items->on.count);
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        assert(query_input(query, query->inputs.items[i].id) == &query->inputs.items[i]);
        EACH (const Expr *const, condition, query->inputs.items[i].on) {
            expr_walk(tree, *condition, check_expr, &(Place){query, i + 1});
        }
    }
    EACH (const Column, column, query->heading.columns) {
        assert(column->expr || query->kind == QUERY_SCAN || query->kind == QUERY_PREVIOUS);
        assert(!column->remainder || !column->key);
    }
    EACH (const Key, key, query->unique) {
        EACH (const uint32_t, index, key->columns) {
            assert(*index < query->heading.columns.count);
        }
    }
    query_walk(tree, query, check_expr, &(Place){query, query->inputs.count});
    tree->work = work;
}

#endif
