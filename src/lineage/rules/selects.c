// Selects that only pass rows on. In the normal form each expression stands as far up as it can,
// and no select reads another unless an outer join keeps them apart.
#include "lineage/rules/rewriter.h"

static bool is_small(const Query *query) {
    EACH (const Column, column, query->heading.columns) {
        if (column->expr->size > LARGEST_MOVED) {
            return false;
        }
    }
    return true;
}

static bool is_plain_select(const Query *query) {
    return query->kind == QUERY_SELECT && query_is_regular(query) && is_small(query);
}

// SELECT total + 1 FROM (SELECT sum(x) AS total ...) is SELECT sum(x) + 1 ...
Query *merge_projection(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    const Input *input = query->inputs.items;
    const Query *step = input->query;
    if (query->inputs.count > 1 || (query->conditions.count && GUARD(outer_filter)) ||
        step->kind == QUERY_SELECT || !query_joins(step) || !query_is_regular(step) ||
        !is_small(step)) {
        return NULL;
    }
    EACH (const Column, column, query->heading.columns) {
        if (column->expr->flags & HAS_SUBQUERY) { // an aggregate in there would be the subquery's
            return NULL;
        }
    }
    Query *merged = query_renumbered(tree, step);
    Substitution values = {input->id, query_column_exprs(tree, merged),
                           constant_boolean(tree, true)};
    merged->heading.columns = (Columns){0};
    EACH (const Column, column, query->heading.columns) {
        PUSH(tree->arena, merged->heading.columns,
             (Column){.expr = expr_substitute(tree, column->expr, values)});
    }
    return merged;
}

static Query *splice_inputs(Tree *tree, const Query *query, uint32_t place) {
    const Input *input = &query->inputs.items[place];
    Query *inner = query_renumbered(tree, input->query);
    Query *merged = query_copy(tree, query);
    query_substitute(
        tree, merged,
        (Substitution){input->id, query_column_exprs(tree, inner), constant_boolean(tree, true)});
    Inputs outer = merged->inputs;
    merged->inputs = (Inputs){0};
    for (uint32_t i = 0; i < outer.count; i++) {
        for (uint32_t j = 0; j < (i == place ? inner->inputs.count : 1); j++) {
            PUSH(tree->arena, merged->inputs, i == place ? inner->inputs.items[j] : outer.items[i]);
        }
    }
    exprs_append(tree, &merged->conditions, &outer.items[place].on);
    exprs_append(tree, &merged->conditions, &inner->conditions);
    return merged;
}

// The optional side of a join gives its conditions to the join.
static Query *unwrap_input(Tree *tree, const Query *query, uint32_t place) {
    const Input *input = &query->inputs.items[place];
    const Query *select = input->query;
    bool takes_conditions =
        input->join == JOIN_LEFT || input->join == JOIN_SEMI || input->join == JOIN_ANTI;
    if (select->inputs.count > 1 ||
        (select->conditions.count && !takes_conditions && GUARD(own_side))) {
        return NULL;
    }
    EACH (const Column, column, select->heading.columns) {
        if (!query_source(select, column->expr)) {
            return NULL;
        }
    }
    Query *inner = query_renumbered(tree, select);
    Query *merged = query_copy(tree, query);
    uint32_t id = inner->inputs.items->id;
    query_substitute(
        tree, merged,
        (Substitution){input->id, query_column_exprs(tree, inner), expr_matched(tree, id)});
    Input *own = &merged->inputs.items[place];
    own->id = id;
    own->query = inner->inputs.items->query;
    exprs_append(tree, place ? &own->on : &merged->conditions, &inner->conditions);
    return merged;
}

// Only the first input can bring a full or a right join with it.
static bool may_come_first(const Rewriter *rewriter, const Query *query, uint32_t place) {
    bool may = rewriter->level == LEVEL_REORDERING && !query_plain_from(query);
    for (uint32_t i = 0; i <= place; i++) {
        may &= query->inputs.items[i].join == JOIN_INNER && !query->inputs.items[i].on.count;
    }
    return may && !query_has_lateral(rewriter->tree, query);
}

Query *merge_select(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        const Query *inner = input->query;
        bool kept = input->join == JOIN_INNER && !input_is_optional(query, input);
        Query *merged = NULL;
        if (kept && inner->kind == QUERY_UNIT && query->inputs.count > 1 &&
            (i || input[1].join == JOIN_INNER) && !query_reads_input(tree, query, input)) {
            merged = query_copy(tree, query);
            query_remove_input(merged, i);
        } else if (kept && is_plain_select(inner) && (!i || !query_plain_from(inner))) {
            merged = splice_inputs(tree, query, i);
        } else if (kept && is_plain_select(inner) && may_come_first(rewriter, query, i)) {
            merged = query_copy(tree, query);
            merged->inputs.items[i] = query->inputs.items[0];
            merged->inputs.items[0] = *input;
        } else if (!kept && is_plain_select(inner) && !query_has_other_join(query) &&
                   !query_is_function(inner->inputs.items->query)) {
            merged = unwrap_input(tree, query, i);
        }
        if (merged) {
            return merged;
        }
    }
    return NULL;
}

// ---- Expressions that the reader can compute itself

typedef struct {
    Query *inner;
    uint32_t id;
} Lifting;

// Whether only the query itself can compute it, or it is what makes its rows differ.
static bool stays_inside(Tree *tree, const Query *query, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_MATCHED) {
        return query_input(query, expr->input);
    }
    return !query_joins(query) || expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_WINDOW ||
           expr->kind == EXPR_SUBQUERY || expr->kind == EXPR_REMAINDER ||
           expr->kind == EXPR_WITHOUT || expr->flags & HAS_PARAMETER ||
           expr->marks & EXPR_VERBATIM || expr->size > LARGEST_MOVED ||
           (expr->flags & HAS_VARYING && exprs_find(tree, &query->keys, expr) >= 0);
}

static const Expr *lift(Tree *tree, const Expr *expr, void *context) {
    const Lifting *lifting = context;
    return stays_inside(tree, lifting->inner, expr)
               ? query_expose(tree, lifting->inner, lifting->id, expr)
               : NULL;
}

const Expr *expr_null_extended(Tree *tree, const Expr *value, uint32_t input) {
    if (expr_null_without(tree, value, input) || !GUARD(null_when_extended)) {
        return value;
    }
    Expr *choice = expr_of(tree, EXPR_CASE, expr_matched(tree, input), ROLE_CONDITIONAL);
    expr_add(tree, choice, value, ROLE_TRANSFORMATION);
    choice->word = hash_number(EXPR_MATCHED);
    choice->type = value->type;
    return choice;
}

// A name that may be an outer table's is null-extended by itself, as it is when it is a column.
static const Expr *extend_name(Tree *tree, const Expr *expr, void *input) {
    return expr->kind == EXPR_EITHER ? expr_null_extended(tree, expr, *(uint32_t *)input) : NULL;
}

static bool is_bare(Tree *tree, const Query *query, const bool *read) {
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        if (!read[i] || !stays_inside(tree, query, query->heading.columns.items[i].expr)) {
            return false;
        }
    }
    return true;
}

static Query *lift_from(Tree *tree, const Query *query, uint32_t place, const bool *read) {
    const Input *input = &query->inputs.items[place];
    const Columns *columns = &input->query->heading.columns;
    Lifting lifting = {query_copy(tree, input->query), ++tree->inputs};
    lifting.inner->heading = (Heading){0};
    const Expr **present = NEW_ARRAY(tree->arena, const Expr *, columns->count);
    const Expr **extended = NEW_ARRAY(tree->arena, const Expr *, columns->count);
    bool optional = query_joins(query) && input_is_optional(query, input);
    for (uint32_t i = 0; i < columns->count; i++) {
        const Expr *value = columns->items[i].expr;
        if (read[i]) {
            present[i] = lift(tree, value, &lifting);
            present[i] = present[i] ? present[i] : expr_replace(tree, value, lift, &lifting);
            extended[i] = optional
                              ? expr_null_extended(
                                    tree, expr_replace(tree, present[i], extend_name, &lifting.id),
                                    lifting.id)
                              : present[i];
        }
    }
    Query *lifted = query_copy(tree, query);
    const Expr *matched = expr_matched(tree, lifting.id);
    // The first join that it takes part in sees its rows as they are.
    Exprs *first =
        query->inputs.count > 1 ? &lifted->inputs.items[place ? place : 1].on : &(Exprs){0};
    EACH (const Expr *, condition, *first) {
        *condition = expr_substitute(tree, *condition, (Substitution){input->id, present, matched});
    }
    query_substitute(tree, lifted, (Substitution){input->id, extended, matched});
    lifted->inputs.items[place].id = lifting.id;
    lifted->inputs.items[place].query = query_finished(tree, lifting.inner);
    return lifted;
}

// The input only loses the columns that are not read.
static Query *prune_input(Tree *tree, const Query *query, uint32_t place, const bool *read) {
    const Input *input = &query->inputs.items[place];
    const Columns *columns = &input->query->heading.columns;
    Query *branch = query_copy(tree, input->query);
    branch->heading = (Heading){0};
    const Expr **kept = NEW_ARRAY(tree->arena, const Expr *, columns->count);
    for (uint32_t i = 0; i < columns->count; i++) {
        if (read[i]) {
            kept[i] =
                expr_column(tree, input->id, branch->heading.columns.count, columns->items[i].type);
            PUSH(tree->arena, branch->heading.columns, columns->items[i]);
        }
    }
    Query *pruned = query_copy(tree, query);
    query_substitute(tree, pruned, (Substitution){input->id, kept, NULL});
    pruned->inputs.items[place].query = query_finished(tree, branch);
    return pruned;
}

Query *lift_expressions(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (query->kind == QUERY_WINDOW && !query_calls(tree, query, EXPR_WINDOW).count) {
        Query *select = query_copy(tree, query);
        query_drop_step(select);
        return select;
    }
    for (uint32_t i = 0; i < query->inputs.count && !query_has_other_join(query); i++) {
        const Query *inner = query->inputs.items[i].query;
        if ((!query_joins(inner) && inner->kind != QUERY_UNION) || !query_is_regular(inner)) {
            continue;
        }
        const bool *read = query_reads(tree, query, &query->inputs.items[i]);
        bool lifts = query_joins(query) && query_joins(inner);
        if (lifts ? !is_bare(tree, inner, read)
                  : memchr(read, false, inner->heading.columns.count) != NULL) {
            return lifts ? lift_from(tree, query, i, read) : prune_input(tree, query, i, read);
        }
    }
    return NULL;
}

const Query *query_pruned(Tree *tree, const Query *query) {
    if (!query_is_regular(query) || !tree_enter(tree, DEEPEST_TREE)) {
        return query;
    }
    Query *pruned = NULL;
    for (uint32_t i = 0; i < query->inputs.count && !tree->exhausted; i++) {
        const Query *inner = query->inputs.items[i].query;
        const bool *read =
            (query_joins(inner) || inner->kind == QUERY_UNION) && query_is_regular(inner)
                ? query_reads(tree, query, &query->inputs.items[i])
                : NULL;
        if (read && memchr(read, false, inner->heading.columns.count)) {
            query = pruned = prune_input(tree, query, i, read);
            pruned->inputs.items[i].query = query_pruned(tree, pruned->inputs.items[i].query);
        }
    }
    tree_leave(tree);
    return pruned ? query_finished(tree, pruned) : query;
}
