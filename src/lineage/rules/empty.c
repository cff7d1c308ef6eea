// Queries without rows. Their normal form is SELECT NULL, ... WHERE FALSE.
#include "lineage/rules/rewriter.h"

static bool has_false(const Exprs *conditions) {
    EACH (const Expr *const, condition, *conditions) {
        if (expr_is_boolean(*condition, false)) {
            return true;
        }
    }
    return false;
}

bool query_is_empty(const Query *query) {
    return query->kind == QUERY_SELECT && has_false(&query->conditions) && query_is_regular(query);
}

// NULL unless all their types are known.
static const Expr **nulls_for(Tree *tree, const Query *query, const bool *needed) {
    const Columns *columns = &query->heading.columns;
    const Expr **nulls = NEW_ARRAY(tree->arena, const Expr *, columns->count);
    for (uint32_t i = 0; i < columns->count; i++) {
        nulls[i] = constant_null(tree, columns->items[i].type);
        if (!nulls[i] && (!needed || needed[i])) {
            return NULL;
        }
    }
    return nulls;
}

static Query *select_of(Tree *tree, const Expr *const *values, uint32_t count) {
    Query *select = query_new(tree, QUERY_SELECT);
    query_add_input(tree, select, query_finished(tree, query_new(tree, QUERY_UNIT)), JOIN_INNER);
    for (uint32_t i = 0; i < count; i++) {
        PUSH(tree->arena, select->heading.columns, (Column){.expr = values[i]});
    }
    return select;
}

static Query *empty_like(Tree *tree, const Query *query) {
    const Expr **nulls = nulls_for(tree, query, NULL);
    Query *empty = nulls ? select_of(tree, nulls, query->heading.columns.count) : NULL;
    if (empty) {
        PUSH(tree->arena, empty->conditions, constant_boolean(tree, false));
    }
    return empty && !queries_same(tree, query_finished(tree, empty), query) ? empty : NULL;
}

static bool joins_no_rows(const Query *query) {
    EACH (const Input, input, query->inputs) {
        bool needed = input->join == JOIN_INNER || input->join == JOIN_SEMI;
        if (needed && (uint32_t)(input - query->inputs.items) >= query_plain_from(query) &&
            (query_is_empty(input->query) || has_false(&input->on))) {
            return true;
        }
    }
    return has_false(&query->conditions);
}

static const Expr *over_no_rows(Tree *tree, const Expr *expr, void *context) {
    (void)context;
    if (expr->kind != EXPR_AGGREGATE) {
        return expr->kind == EXPR_SUBQUERY ? expr : NULL;
    }
    const Expr *value = expr_calls(expr, "count") ? constant_integer(tree, 0, expr->type)
                        : expr->marks & EXPR_BUILT_IN && function_has(expr->name, NULL_OF_NO_ROWS)
                            ? constant_null(tree, expr->type)
                            : NULL;
    return value ? value : expr;
}

// A scalar aggregate has its one row all the same.
static Query *aggregate_of_nothing(Tree *tree, const Query *query, bool no_rows) {
    const Expr **values = query_column_exprs(tree, query);
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        values[i] = no_rows ? expr_replace(tree, values[i], over_no_rows, NULL) : values[i];
        if (values[i]->flags & HAS_VARYING) {
            return NULL;
        }
    }
    return query->flags & QUERY_CLOSED ? select_of(tree, values, query->heading.columns.count)
                                       : NULL;
}

static Query *drop_empty_side(Tree *tree, const Query *query) {
    for (uint32_t i = 1; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        if ((input->join != JOIN_LEFT && input->join != JOIN_ANTI) ||
            !(query_is_empty(input->query) || has_false(&input->on))) {
            continue;
        }
        const Expr **nulls = nulls_for(tree, input->query, query_reads(tree, query, input));
        if (nulls) {
            Query *shorter = query_copy(tree, query);
            query_remove_input(shorter, i);
            query_substitute(tree, shorter,
                             (Substitution){input->id, nulls, constant_null(tree, &type_boolean)});
            return shorter;
        }
    }
    return NULL;
}

Query *propagate_empty(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (!query_joins(query)) {
        bool empty = query_is_empty(query->inputs.items->query);
        EACH (const Input, input, query->inputs) {
            empty |= query->kind == QUERY_INTERSECT && query_is_empty(input->query);
        }
        return empty ? empty_like(tree, query) : NULL;
    }
    bool no_rows = joins_no_rows(query) || query_limit(query) == 0;
    if (query->kind == QUERY_AGGREGATE && !(query->flags & QUERY_GROUPED) && GUARD(aggregate_row)) {
        Query *aggregate = aggregate_of_nothing(tree, query, no_rows);
        return aggregate ? aggregate : drop_empty_side(tree, query);
    }
    return no_rows ? empty_like(tree, query) : drop_empty_side(tree, query);
}

const Expr *fold_empty_subquery(const Site *site, const Expr *expr) {
    Operator symbol = plain_operator(expr);
    bool tests = (symbol == OP_IN || symbol == OP_NOT_IN) && expr->count == 2;
    const Expr *subquery = tests ? expr->operands[1] : expr;
    if (subquery->kind != EXPR_SUBQUERY || subquery->index != (tests ? USE_VALUES : USE_EXISTS) ||
        !expr_is_plain(subquery) || (!query_is_empty(subquery->query) && GUARD(empty_subquery))) {
        return NULL;
    }
    return constant_boolean(site->tree, symbol == OP_NOT_IN);
}
