// Steps that only merge or repeat rows, under a reader to which that makes no difference.
//
// `SELECT DISTINCT a, b` has the same values of `a` as its input has, only fewer times. DISTINCT,
// GROUP BY, min, max, IN and EXISTS ask only which values there are. Of equal values that are not
// alike, such as 1.0 and 1.00, a merge keeps one; so the reader may do no more than group by those.
#include "lineage/rules/rewriter.h"

static const Query *as_set(Tree *tree, const Query *query, const bool *examined);

static bool is_one_of(Tree *tree, const Exprs *keys, const Expr *expr) {
    const Expr *whole = expr;
    while (whole->kind == EXPR_MEMBER || whole->kind == EXPR_WITHOUT) {
        whole = whole->operands[0];
    }
    return exprs_find(tree, keys, expr) >= 0 || exprs_find(tree, keys, whole) >= 0;
}

static bool only_merges(Tree *tree, const Query *query, const bool *examined) {
    if (!query_is_grouping(query) || query_calls(tree, query, EXPR_AGGREGATE).count) {
        return false;
    }
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        const Expr *value = query->heading.columns.items[i].expr;
        bool picked =
            (!examined[i] || !GUARD(picked_values)) && is_one_of(tree, &query->keys, value);
        if (!picked && !values_determine(tree, query, &query->keys, value)) {
            return false;
        }
    }
    return true;
}

static bool is_passed_on(const Expr *expr) {
    return expr_as_column(expr) || (expr->kind == EXPR_WITHOUT && is_passed_on(expr->operands[0]));
}

// `query` asks only which rows its inputs have, and looks closely at no more than `examined` and
// its conditions. NULL if none of them has repeats to lose.
static Query *over_sets(Tree *tree, const Query *query, Exprs examined) {
    if (query_has_other_join(query) || query_has_lateral(tree, query)) {
        return NULL;
    }
    exprs_append(tree, &examined, &query->conditions);
    EACH (const Input, input, query->inputs) {
        exprs_append(tree, &examined, &input->on);
    }
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        bool repeats = input->join == JOIN_LEFT || (input->filters && !GUARD(filtering_join));
        if (repeats && !query_reads_input(tree, query, input)) {
            Query *shorter = query_copy(tree, query);
            query_remove_input(shorter, i);
            return shorter;
        }
        bool *read = NEW_ARRAY(tree->arena, bool, input->query->heading.columns.count + 1);
        exprs_note_reads(tree, &examined, input, read);
        const Query *set = as_set(tree, input->query, read);
        if (set || input->join == JOIN_SEMI) {
            Query *other = query_copy(tree, query);
            Input *own = &other->inputs.items[i];
            own->query = set ? set : own->query;
            own->join = own->join == JOIN_SEMI ? JOIN_INNER : own->join;
            own->filters = own->join == JOIN_ANTI;
            return other;
        }
    }
    return NULL;
}

// What a select or a union does with the columns of its inputs, if its reader examines these.
static Exprs examined_through(Tree *tree, const Query *query, const bool *examined) {
    Exprs exprs = {0};
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        const Expr *value = query->heading.columns.items[i].expr;
        if (examined[i] ||
            !(query_joins(query) ? is_passed_on(value) : union_column_is_uniform(tree, query, i))) {
            PUSH(tree->arena, exprs, value);
        }
    }
    return exprs;
}

// SELECT ... UNION ALL the same again.
static Query *without_repeated_branch(Tree *tree, const Query *query) {
    if (query->kind != QUERY_UNION || query->inputs.count > LONGEST_LIST ||
        !union_is_uniform(tree, query)) {
        return NULL;
    }
    Queries all = union_branches(tree, query);
    Queries kept = {0};
    EACH (const Query *const, branch, all) {
        bool repeats = false;
        EACH (const Query *const, earlier, kept) {
            repeats |= queries_same(tree, *earlier, *branch);
        }
        if (!repeats) {
            PUSH(tree->arena, kept, *branch);
        }
    }
    return kept.count < all.count ? union_of(tree, &kept) : NULL;
}

// A query with the same rows, but perhaps not as often. NULL if there is no plainer one.
static const Query *as_set(Tree *tree, const Query *query, const bool *examined) {
    // Each merge that goes may open a union under a join, and so double the branches.
    if (query->inputs.count > 2 * LONGEST_LIST || !query_is_regular(query) ||
        !tree_enter(tree, DEEPEST_TREE)) {
        return NULL;
    }
    Query *set = NULL;
    if (query->kind == QUERY_SELECT || query->kind == QUERY_UNION || query->kind == QUERY_SORT) {
        set = over_sets(tree, query, examined_through(tree, query, examined));
        set = set ? set : without_repeated_branch(tree, query);
    } else if (only_merges(tree, query, examined)) {
        set = query_copy(tree, query);
        query_drop_step(set);
    }
    tree_leave(tree);
    return set ? query_finished(tree, set) : NULL;
}

static const bool *all_columns(Tree *tree, const Query *query) {
    uint32_t count = query->heading.columns.count;
    return memset(NEW_ARRAY(tree->arena, bool, count), true, count * sizeof(bool));
}

const Expr *ignore_repeats_in_subquery(const Site *site, const Expr *subquery) {
    Tree *tree = site->tree;
    const Query *query = subquery->query;
    if ((subquery->index != USE_VALUES && subquery->index != USE_EXISTS) ||
        !expr_is_plain(subquery)) {
        return NULL;
    }
    const Query *set = NULL;
    if (subquery->index == USE_EXISTS && query->heading.columns.count && query_is_regular(query) &&
        (query->kind == QUERY_SELECT || query->kind == QUERY_UNION || query_is_grouping(query))) {
        Query *bare = query_copy(tree, query);
        bare->heading = (Heading){0};
        set = query_finished(tree, bare);
    } else if (subquery->index == USE_EXISTS && query_limit(query) > 0 && query_is_regular(query)) {
        Query *all = query_copy(tree, query);
        query_drop_step(all);
        set = query_finished(tree, all);
    } else {
        set = as_set(tree, query, all_columns(tree, query));
    }
    Expr *other = set ? expr_copy(tree, subquery) : NULL;
    if (other) {
        other->query = set;
    }
    return other;
}

static Query *group_over_sets(Tree *tree, const Query *query) {
    Exprs examined = query_calls(tree, query, EXPR_AGGREGATE);
    EACH (const Expr *const, call, examined) {
        if (!aggregate_ignores_repeats(*call)) {
            return NULL;
        }
    }
    EACH (const Expr *const, key, query->keys) {
        if (!is_passed_on(*key) || query->flags & QUERY_BY_ALL) {
            PUSH(tree->arena, examined, *key);
        }
    }
    return over_sets(tree, query, examined);
}

Query *ignore_repeats(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    Query *other = query->kind == QUERY_AGGREGATE ? group_over_sets(tree, query) : NULL;
    bool compares = !query_joins(query) && query->flags & QUERY_UNIQUE;
    for (uint32_t i = 0; !other && i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        const Query *set = compares || input->join == JOIN_SEMI || input->join == JOIN_ANTI
                               ? as_set(tree, input->query, all_columns(tree, input->query))
                               : NULL;
        if (set) {
            other = query_copy(tree, query);
            other->inputs.items[i].query = set;
        }
    }
    return other;
}
