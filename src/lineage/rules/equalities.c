// Columns that a join or a filter has made alike: after `ON o.user = u.id` it is all one which of
// the two is read, and after `WHERE k = 1` that is 1.
#include "lineage/rules/rewriter.h"

enum {
    MOST_EQUALS = 16,
    LARGEST_TERM = 32,
};

// Whether it is computed from the query's own columns alone.
static bool is_term(Tree *tree, const Query *query, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        return query_source(query, expr);
    }
    Numbers ids = {0};
    if (expr_is_scalar(expr) && !(expr->flags & (HAS_SUBQUERY | HAS_PARAMETER)) &&
        expr->size <= LARGEST_TERM) {
        expr_add_reads(tree, expr, &ids);
    }
    return ids.count == 1 && query_input(query, ids.items[0]);
}

static bool equates_columns(Tree *tree, const Query *query, const Expr *condition) {
    if (plain_operator(condition) != OP_EQUAL) {
        return false;
    }
    const Expr *left = condition->operands[0];
    const Expr *right = condition->operands[1];
    return ((expr_is_exact(tree, left) && exprs_share_type(tree, query, left, right)) ||
            !GUARD(equal_types)) &&
           is_term(tree, query, left) && is_term(tree, query, right);
}

static Exprs equals_under(Tree *tree, const Query *query, const Exprs *conditions,
                          const Expr *column) {
    Exprs equals = {0};
    PUSH(tree->arena, equals, column);
    bool may = column->size <= LARGEST_TERM && conditions->count <= LONGEST_LIST &&
               (type_is_exact(column->type) || !GUARD(equal_types));
    for (uint32_t i = 0; may && i < equals.count; i++) {
        EACH (const Expr *const, condition, *conditions) {
            for (uint32_t side = 0; side < 2 && plain_operator(*condition) == OP_EQUAL; side++) {
                const Expr *other = (*condition)->operands[1 - side];
                if (equals.count < MOST_EQUALS &&
                    exprs_same(tree, (*condition)->operands[side], equals.items[i]) &&
                    exprs_find(tree, &equals, other) < 0 &&
                    equates_columns(tree, query, *condition)) {
                    PUSH(tree->arena, equals, other);
                }
            }
        }
    }
    return equals;
}

Exprs query_equals(Tree *tree, const Query *query, const Expr *column) {
    return equals_under(tree, query, &query->conditions, column);
}

// ---- A column that equals a constant

typedef struct {
    const Expr *column, *value;
    bool found;
} Fixed;

static const Expr *put_value(Tree *tree, const Expr *expr, void *context) {
    Fixed *fixed = context;
    bool same = exprs_same(tree, expr, fixed->column);
    fixed->found |= same;
    return same ? fixed->value : NULL;
}

// What the condition fixes. The column is NULL if there is nothing.
static Fixed fixed_by(Tree *tree, const Query *query, const Expr *condition) {
    for (uint32_t side = 0; side < 2 && plain_operator(condition) == OP_EQUAL; side++) {
        const Expr *column = condition->operands[side];
        const Expr *value = condition->operands[1 - side];
        if (value->kind == EXPR_CONSTANT && expr_is_exact(tree, column) &&
            is_term(tree, query, column)) {
            value = expr_converted(tree, value, column->type);
            return (Fixed){value && value->kind == EXPR_CONSTANT ? column : NULL, value, false};
        }
    }
    return (Fixed){0};
}

static Query *propagate_in_join(Tree *tree, const Query *query, uint32_t place) {
    const Input *input = &query->inputs.items[place];
    for (uint32_t i = 0; input->join != JOIN_OTHER && i < input->on.count; i++) {
        Fixed fixed = fixed_by(tree, query, input->on.items[i]);
        Query *other = fixed.column ? query_copy(tree, query) : NULL;
        for (uint32_t j = 0; other && j < input->on.count; j++) {
            const Expr **condition = &other->inputs.items[place].on.items[j];
            *condition = j == i ? *condition : expr_replace(tree, *condition, put_value, &fixed);
        }
        // After a left join it is that value where there is a match.
        if (other && !fixed.found && input->join == JOIN_LEFT && !query_plain_from(query) &&
            fixed.column->kind == EXPR_COLUMN && fixed.column->input == input->id) {
            Inputs inputs = other->inputs;
            other->inputs = (Inputs){inputs.items + place + 1, inputs.count - place - 1, 0};
            fixed.value = expr_null_extended(tree, fixed.value, input->id);
            query_replace(tree, other, put_value, &fixed);
            other->inputs = inputs;
        }
        if (fixed.found) {
            return other;
        }
    }
    return NULL;
}

Query *propagate_constant(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 0; i < query->conditions.count; i++) {
        Fixed fixed = fixed_by(tree, query, query->conditions.items[i]);
        if (!fixed.column) {
            continue;
        }
        // A condition holds for the joined rows. A join before it sees others too, which is
        // harmless only if it keeps the rows of the left side as they are.
        Query *other = query_copy(tree, query);
        Inputs inputs = other->inputs;
        exprs_remove(&other->conditions, i);
        Numbers ids = {0};
        expr_add_reads(tree, fixed.column, &ids);
        if (query_plain_from(query) || input_is_optional(query, query_input(query, ids.items[0]))) {
            other->inputs.count = 0;
        }
        query_replace(tree, other, put_value, &fixed);
        other->inputs = inputs;
        PUSH(tree->arena, other->conditions, query->conditions.items[i]);
        if (fixed.found) {
            return other;
        }
    }
    Query *other = NULL;
    for (uint32_t i = 1; i < query->inputs.count && !other; i++) {
        other = propagate_in_join(tree, query, i);
    }
    return other;
}

// ---- A condition of a left join that its other conditions imply

typedef struct {
    const Query *query;
    const Input *input;
} Crossing;

static const Expr *on_other_side(Tree *tree, const Expr *expr, void *context) {
    const Crossing *crossing = context;
    Exprs equals = equals_under(tree, crossing->query, &crossing->input->on, expr);
    EACH (const Expr *const, equal, equals) {
        if (!expr_reads_input(tree, *equal, crossing->input->id)) {
            return *equal;
        }
    }
    return NULL;
}

static bool is_implied(Tree *tree, const Query *query, const Input *input, const Expr *condition) {
    const Expr *crossed =
        equates_columns(tree, query, condition)
            ? condition
            : expr_replace(tree, condition, on_other_side, &(Crossing){query, input});
    if (expr_reads_input(tree, crossed, input->id)) {
        return false;
    }
    EACH (const Expr *const, known, query->conditions) {
        if (condition_implies(tree, *known, crossed)) {
            return true;
        }
    }
    EACH (const Expr *const, known, input->on) {
        if (*known != condition && crossed != condition &&
            condition_implies(tree, *known, crossed)) {
            return true;
        }
    }
    return false;
}

Query *drop_implied_join_condition(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t place = 1; place < query->inputs.count && !query_plain_from(query); place++) {
        const Input *input = &query->inputs.items[place];
        for (uint32_t i = 0; i < input->on.count && input->on.count <= LONGEST_LIST; i++) {
            if (is_implied(tree, query, input, input->on.items[i])) {
                Query *shorter = query_copy(tree, query);
                exprs_remove(&shorter->inputs.items[place].on, i);
                return shorter;
            }
        }
    }
    return NULL;
}

// ---- Columns that equal one another

static const Expr *first_equal(Tree *tree, const Expr *expr, void *context) {
    Exprs equals = expr->kind == EXPR_COLUMN ? query_equals(tree, context, expr) : (Exprs){0};
    const Expr *first = NULL;
    EACH (const Expr *const, equal, equals) {
        bool earlier = !first || (*equal)->input < first->input ||
                       ((*equal)->input == first->input && (*equal)->index < first->index);
        first = (*equal)->kind == EXPR_COLUMN && earlier ? *equal : first;
    }
    return first;
}

// a = b AND a > 9 AND b > 7
Query *drop_implied_filter(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    const Exprs *conditions = &query->conditions;
    if (conditions->count < 3 || conditions->count > LONGEST_LIST) {
        return NULL;
    }
    Numbers filters = {0};
    for (uint32_t i = 0; i < conditions->count; i++) {
        if (!equates_columns(tree, query, conditions->items[i])) {
            PUSH(tree->arena, filters, i);
        }
    }
    Exprs alike = {0};
    for (uint32_t i = 0; filters.count < conditions->count && i < filters.count; i++) {
        const Expr *filter = conditions->items[filters.items[i]];
        PUSH(tree->arena, alike, expr_replace(tree, filter, first_equal, (void *)query));
    }
    for (uint32_t i = 0; i < alike.count; i++) {
        for (uint32_t j = 0; j < alike.count; j++) {
            if (i != j && condition_implies(tree, alike.items[j], alike.items[i])) {
                Query *shorter = query_copy(tree, query);
                exprs_remove(&shorter->conditions, filters.items[i]);
                return shorter;
            }
        }
    }
    return NULL;
}

static const Expr *any_equal(Tree *tree, const Expr *expr, void *context) {
    const Query *query = context;
    Exprs equals = query_equals(tree, query, expr);
    if (equals.count < 2 || equals.count == MOST_EQUALS) {
        return NULL;
    }
    Expr *any = expr_new(tree, EXPR_EQUALS, NULL);
    any->marks = EXPR_UNORDERED;
    return expr_typed(tree, expr_with(tree, any, &equals));
}

// `a = b AND b = c` becomes one condition on all three, whichever pairs were written.
Query *merge_equal_columns(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    Query *merged = query_copy(tree, query);
    Exprs classes = {0};
    merged->conditions.count = 0;
    EACH (const Expr *const, entry, query->conditions) {
        const Expr *condition = *entry;
        const Expr *any = equates_columns(tree, query, condition)
                              ? any_equal(tree, condition->operands[0], (void *)query)
                              : NULL;
        if (!any) {
            PUSH(tree->arena, merged->conditions, condition);
            continue;
        }
        Expr *equal = expr_opaque(tree, "all equal");
        expr_add(tree, equal, any, ROLE_IDENTITY);
        PUSH(tree->arena, classes, equal);
    }
    if (!classes.count) {
        return NULL;
    }
    Inputs inputs = merged->inputs;
    merged->inputs.count = 0;
    query_replace(tree, merged, any_equal, (void *)query);
    merged->inputs = inputs;
    exprs_append(tree, &merged->conditions, &classes);
    return merged;
}
