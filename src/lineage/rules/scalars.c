// A subquery that gives one value for each row becomes a left join that cannot match twice.
#include "lineage/rules/rewriter.h"

// ---- A scalar aggregate

typedef struct {
    Query *groups;
    Input *lookup;
    bool failed;
} Grouped;

static const Expr *zero_if_null(Tree *tree, const Expr *count) {
    const Expr *zero = constant_integer(tree, 0, count->type);
    if (!zero || !GUARD(empty_count)) {
        return zero ? count : NULL;
    }
    return expr_coalesce(tree, count, zero, count->type);
}

// Where the join finds no group, each aggregate must be what it is of no rows.
static const Expr *read_aggregate(Tree *tree, const Expr *expr, void *context) {
    Grouped *grouped = context;
    if (expr->kind != EXPR_AGGREGATE) {
        grouped->failed |= expr->kind == EXPR_SUBQUERY || expr->marks & EXPR_VERBATIM;
        return grouped->failed ? expr : NULL;
    }
    const Expr *value = query_expose(tree, grouped->groups, grouped->lookup->id, expr);
    bool null_if_empty = aggregate_laws(expr) & (IGNORES_REPEATS | NULL_OF_NO_ROWS);
    if (grouped->lookup->on.count && !null_if_empty) {
        value = expr_calls(expr, "count") ? zero_if_null(tree, value) : NULL;
    }
    grouped->failed |= !value;
    return value ? value : expr;
}

static bool reads_inside(Tree *tree, const Query *query, const Expr *expr) {
    EACH (const Input, input, query->inputs) {
        if (expr_reads_input(tree, expr, input->id)) {
            return true;
        }
    }
    return false;
}

// Makes a condition that reads the outer query one of the join. `all` has the inputs of both.
static bool join_by(Tree *tree, const Query *all, Grouped *grouped, const Expr *condition) {
    Query *groups = grouped->groups;
    for (uint32_t side = 0; side < 2 && plain_operator(condition) == OP_EQUAL; side++) {
        const Expr *key = condition->operands[side];
        const Expr *other = condition->operands[1 - side];
        if (reads_inside(tree, groups, key) && !expr_reads_outside(tree, groups, key) &&
            !(key->flags & HAS_SUBQUERY) && !reads_inside(tree, groups, other) &&
            (compares_as_grouped(tree, all, key, other) || !GUARD(key_types))) {
            PUSH(tree->arena, groups->keys, key);
            const Expr *value = query_expose(tree, groups, grouped->lookup->id, key);
            condition = expr_test(tree, OP_EQUAL, side ? other : value, side ? value : other);
            break;
        }
    }
    PUSH(tree->arena, grouped->lookup->on, condition);
    return !reads_inside(tree, groups, condition);
}

static bool is_total(const Query *query) {
    bool total = query->flags & QUERY_ONE_ROW && query_is_regular(query);
    EACH (const Column, column, query->heading.columns) {
        total = total && column->expr->flags & HAS_AGGREGATE;
    }
    return total;
}

// What stands for its columns after the join `lookup`, or NULL.
static const Expr **total_as_lookup(Tree *tree, const Query *query, const Query *subquery,
                                    Input *lookup) {
    Query *groups = query_renumbered(tree, subquery);
    const Expr **values = query_column_exprs(tree, groups);
    Exprs conditions = groups->conditions;
    groups->heading = (Heading){0};
    groups->conditions = (Exprs){0};
    Query *all = query_copy(tree, query);
    EACH (const Input, input, groups->inputs) {
        PUSH(tree->arena, all->inputs, *input);
    }
    *lookup = (Input){.id = ++tree->inputs, .join = JOIN_LEFT};
    Grouped grouped = {groups, lookup, false};
    EACH (const Expr *const, condition, conditions) {
        if (!expr_reads_outside(tree, groups, *condition)) {
            PUSH(tree->arena, groups->conditions, *condition);
        } else if (!join_by(tree, all, &grouped, *condition)) {
            return NULL;
        }
    }
    groups->flags = groups->keys.count ? QUERY_GROUPED | QUERY_UNIQUE : groups->flags;
    for (uint32_t i = 0; i < subquery->heading.columns.count; i++) {
        values[i] = expr_replace(tree, values[i], read_aggregate, &grouped);
    }
    lookup->query = query_finished(tree, groups);
    return grouped.failed || query_free(tree, lookup->query)->count ? NULL : values;
}

Query *lateral_total_as_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 1; i < query->inputs.count && !query_plain_from(query); i++) {
        const Input *input = &query->inputs.items[i];
        Input lookup;
        const Expr **values = (input->join == JOIN_INNER || input->join == JOIN_LEFT) &&
                                      !input->on.count && is_total(input->query) &&
                                      input_is_lateral(tree, query, input)
                                  ? total_as_lookup(tree, query, input->query, &lookup)
                                  : NULL;
        if (values) {
            Query *joined = query_copy(tree, query);
            query_substitute(tree, joined,
                             (Substitution){input->id, values, constant_boolean(tree, true)});
            joined->inputs.items[i] = lookup;
            return joined;
        }
    }
    return NULL;
}

// ---- Any scalar subquery

static const Expr *scalar_as_lookup(Tree *tree, const Query *query, const Query *subquery,
                                    Input *lookup) {
    const Heading *heading = &subquery->heading;
    if (heading->as_struct || heading->columns.count != 1 || heading->expands) {
        return NULL;
    }
    if (is_total(subquery)) {
        const Expr **values = total_as_lookup(tree, query, subquery, lookup);
        return values ? values[0] : NULL;
    }
    const Expr *value = NULL;
    *lookup = (Input){.join = JOIN_LEFT};
    if (!subquery_decorrelate(tree, subquery, lookup, &value)) {
        return NULL;
    }
    Query *joined = query_copy(tree, query);
    PUSH(tree->arena, joined->inputs, *lookup);
    bool once = join_matches_once(tree, joined, &joined->inputs.items[query->inputs.count]);
    return once || !GUARD(scalar_row) ? expr_null_extended(tree, value, lookup->id) : NULL;
}

// ---- Finding one, and putting the join in its place

typedef struct {
    Tree *tree;
    const Query *query;
    const Expr *subquery, *value;
    Input lookup;
    bool replaced;
} Unnesting;

static bool find_subquery(const Expr *expr, void *context) {
    Unnesting *unnesting = context;
    if (unnesting->value || expr->marks & EXPR_VERBATIM || !(expr->flags & HAS_SUBQUERY)) {
        return false;
    }
    if (expr->kind == EXPR_SUBQUERY && expr_is_plain(expr) &&
        !(expr->query->flags & QUERY_REACHES_OUT) &&
        (expr->index == USE_SCALAR || expr->index == USE_EXISTS)) {
        unnesting->subquery = expr;
        unnesting->value = (expr->index == USE_SCALAR ? scalar_as_lookup : exists_as_lookup)(
            unnesting->tree, unnesting->query, expr->query, &unnesting->lookup);
    }
    return true;
}

static const Expr *put_value(Tree *tree, const Expr *expr, void *context) {
    Unnesting *unnesting = context;
    if (expr->kind != EXPR_SUBQUERY) {
        return expr->marks & EXPR_VERBATIM ? expr : NULL;
    }
    bool same = exprs_same(tree, expr, unnesting->subquery);
    unnesting->replaced |= same;
    return same ? unnesting->value : expr;
}

// A grouping computes only its keys and the arguments of its aggregates for each row.
static const Expr *put_value_in_rows(Tree *tree, const Expr *expr, void *context) {
    const Unnesting *unnesting = context;
    if (expr->kind == EXPR_AGGREGATE || exprs_find(tree, &unnesting->query->keys, expr) >= 0) {
        return expr_replace(tree, expr, put_value, context);
    }
    return expr->kind == EXPR_SUBQUERY || expr->marks & EXPR_VERBATIM ? expr : NULL;
}

Query *subquery_as_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (!rewriter->unnests || query->inputs.count >= LONGEST_LIST) {
        return NULL;
    }
    // The joins before the new one cannot read it.
    Query *joined = query_copy(tree, query);
    Inputs inputs = joined->inputs;
    Columns columns = joined->heading.columns;
    bool groups = query->kind == QUERY_AGGREGATE;
    joined->inputs = (Inputs){0};
    joined->heading.columns = groups ? (Columns){0} : columns;
    Unnesting unnesting = {.tree = tree, .query = query};
    query_walk(tree, joined, find_subquery, &unnesting);
    Exprs calls = groups ? query_calls(tree, query, EXPR_AGGREGATE) : (Exprs){0};
    EACH (const Expr *const, call, calls) {
        expr_walk(tree, *call, find_subquery, &unnesting);
    }
    if (!unnesting.value) {
        return NULL;
    }
    query_replace(tree, joined, put_value, &unnesting);
    for (uint32_t i = 0; groups && i < columns.count; i++) {
        columns.items[i].expr =
            expr_replace(tree, columns.items[i].expr, put_value_in_rows, &unnesting);
    }
    joined->heading.columns = columns;
    joined->inputs = inputs;
    PUSH(tree->arena, joined->inputs, unnesting.lookup);
    return unnesting.replaced ? joined : NULL;
}
