// Sorts and limits that change nothing.
#include "lineage/rules/rewriter.h"

static Query *without_step(Tree *tree, const Query *query) {
    Query *select = query_copy(tree, query);
    query_drop_step(select);
    return select;
}

// Elsewhere a number that is written in a window may be an ordinal.
static bool is_constant(const Tree *tree, const Expr *value) {
    return !(value->flags & HAS_VARYING) &&
           (value->kind == EXPR_CONSTANT || value->kind == EXPR_SETTLED ||
            (value->kind == EXPR_LITERAL && is_tested(tree)));
}

// The keys that decide anything: no constant, and none that came before.
static Exprs deciding_keys(Tree *tree, const Expr *order) {
    Exprs keys = {0};
    Exprs values = {0};
    EACH_OPERAND(key, order) {
        const Expr *value =
            (*key)->kind == EXPR_CLAUSE && (*key)->count ? (*key)->operands[0] : *key;
        bool repeats = order->count <= LONGEST_LIST && value->size <= LARGEST_COMPARED &&
                       expr_is_exact(tree, value) && exprs_find(tree, &values, value) >= 0;
        if (!repeats && !is_constant(tree, value) && (GUARD(deciding_key) || !keys.count)) {
            PUSH(tree->arena, keys, *key);
            PUSH(tree->arena, values, value);
        }
    }
    return keys;
}

const Expr *drop_needless_keys(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    const Expr *list = expr->kind == EXPR_WINDOW   ? expr_find_part(expr, PART_PARTITION)
                       : expr->index == PART_ORDER ? expr
                                                   : NULL;
    Exprs keys = list ? deciding_keys(tree, list) : (Exprs){0};
    if (!list || keys.count == list->count || (list == expr && !keys.count)) {
        return NULL;
    }
    const Expr *shorter = expr_with(tree, list, &keys);
    Exprs operands = {0};
    for (uint32_t i = 0; list != expr && i < expr->count; i++) {
        if (expr->operands[i] != list || keys.count) {
            PUSH(tree->arena, operands, expr->operands[i] == list ? shorter : expr->operands[i]);
        }
    }
    return list == expr ? shorter : expr_with(tree, expr, &operands);
}

// Whether a limit further down leaves the query no more rows than so many.
static bool is_limited_to(const Query *query, int64_t rows) {
    while (query->inputs.count == 1 && query_joins(query) && query_is_regular(query) &&
           (query->kind != QUERY_AGGREGATE || query->flags & QUERY_GROUPED)) {
        query = query->inputs.items->query;
        if (query_limit(query) >= 0 && !query->keys.count && query_is_regular(query)) {
            return query_limit(query) <= rows || !GUARD(narrower_limit);
        }
    }
    return false;
}

Query *drop_needless_order(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    bool sorts = query->kind == QUERY_SORT;
    if (!sorts && query_limit(query) <= 0) {
        return NULL;
    }
    bool needless = sorts ? query->detail->kind == EXPR_CLAUSE && query->detail->count &&
                                !deciding_keys(tree, query->detail).count
                          : !query->keys.count && is_limited_to(query, query_limit(query));
    return needless || rows_differ_in(tree, query, &(Exprs){0}) || !GUARD(single_row)
               ? without_step(tree, query)
               : NULL;
}

// ---- A limit under another

// Only the first `rows` by `order` are wanted. `order` is NULL if any will do.
typedef struct {
    int64_t rows;
    const Expr *order;
} Wanted;

static const Query *unlimited_input(Tree *tree, const Input *input, Wanted wanted);

// The sort keys in terms of what `query`, which stands for that input, reads.
static const Expr *order_inside(Tree *tree, const Expr *order, uint32_t input, const Query *query) {
    return order ? expr_substitute(tree, order,
                                   (Substitution){input, query_column_exprs(tree, query),
                                                  constant_boolean(tree, true)})
                 : NULL;
}

// Each row of its first input gives at least one row, which sorts as that does.
static Query *over_unlimited(Tree *tree, const Query *query, Wanted wanted) {
    const Input *first = query->inputs.items;
    bool keeps_rows = !query->conditions.count || !GUARD(wider_limit);
    for (uint32_t i = 1; i < query->inputs.count; i++) {
        keeps_rows &= query->inputs.items[i].join == JOIN_LEFT;
    }
    const Query *inner = keeps_rows && query_is_regular(query) &&
                                 (!wanted.order || (!(wanted.order->flags & HAS_SUBQUERY) &&
                                                    expr_reads_only(tree, wanted.order, first->id)))
                             ? unlimited_input(tree, first, wanted)
                             : NULL;
    Query *other = inner ? query_copy(tree, query) : NULL;
    if (other) {
        other->inputs.items->query = inner;
    }
    return other;
}

// The ORDER BY that a limit goes by, or NULL.
static const Query *sort_of(const Query *limit) {
    const Query *inner = limit->inputs.items->query;
    return limit->flags & QUERY_SORTED && limit->inputs.count == 1 && !limit->conditions.count &&
                   inner->kind == QUERY_SORT && query_is_regular(inner)
               ? inner
               : NULL;
}

static Query *without_limit(Tree *tree, const Query *limit, Wanted wanted) {
    if (limit->keys.count || query_limit(limit) < wanted.rows) {
        return NULL;
    }
    if (!wanted.order) {
        return limit->flags & QUERY_SORTED ? NULL : without_step(tree, limit);
    }
    const Query *sort = sort_of(limit);
    if (!sort || !exprs_same(tree, order_inside(tree, wanted.order, limit->inputs.items->id, sort),
                             sort->detail)) {
        return NULL;
    }
    Query *select = without_step(tree, limit);
    select->inputs.items->query = query_finished(tree, without_step(tree, sort));
    return select;
}

static Query *union_of_unlimited(Tree *tree, const Input *input, Wanted wanted) {
    Queries branches = union_branches(tree, input->query);
    bool changed = false;
    EACH (const Query *, branch, branches) {
        const Query *other =
            unlimited_input(tree, &(Input){.id = input->id, .query = *branch}, wanted);
        changed |= other != NULL;
        *branch = other ? other : *branch;
    }
    return changed ? union_of(tree, &branches) : NULL;
}

// The input's query without a limit that leaves all the wanted rows. NULL if it has none.
static const Query *unlimited_input(Tree *tree, const Input *input, Wanted wanted) {
    const Query *query = input->query;
    if (!query_is_regular(query) || !tree_enter(tree, DEEPEST_TREE)) {
        return NULL;
    }
    Query *other = NULL;
    if (query->kind == QUERY_UNION && union_is_uniform(tree, query)) {
        other = union_of_unlimited(tree, input, wanted);
    } else if (query->kind == QUERY_SELECT || query->kind == QUERY_LIMIT) {
        query = query_renumbered(tree, query);
        wanted.order = order_inside(tree, wanted.order, input->id, query);
        other = (query->kind == QUERY_LIMIT ? without_limit : over_unlimited)(tree, query, wanted);
    }
    tree_leave(tree);
    return other ? query_finished(tree, other) : NULL;
}

Query *drop_inner_limit(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    Wanted wanted = {query_limit(query), NULL};
    const Query *sort = sort_of(query);
    if (wanted.rows <= 0 || query->keys.count || (query->flags & QUERY_SORTED && !sort)) {
        return NULL;
    }
    if (!sort) {
        return over_unlimited(tree, query, wanted);
    }
    wanted.order = sort->detail;
    Query *wider = over_unlimited(tree, sort, wanted);
    Query *other = wider ? query_copy(tree, query) : NULL;
    if (other) {
        other->inputs.items->query = query_finished(tree, wider);
    }
    return other;
}
