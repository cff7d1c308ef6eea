// Conditions go as far down as they can.
#include "lineage/rules/rewriter.h"

static bool is_key(Tree *tree, const Exprs *keys, const Expr *expr) {
    const Expr *all = expr->kind == EXPR_MEMBER ? expr_as_column(expr) : NULL;
    return exprs_find(tree, keys, expr) >= 0 || (all && exprs_find(tree, keys, all) >= 0);
}

// A key is compared with it in the key's own type: a number, a string or a date.
static bool is_plain_value(const Expr *expr) {
    if (expr->kind == EXPR_CAST) {
        return expr->operands[0]->kind == EXPR_LITERAL && family_of(expr->type) >= FAMILY_DATE;
    }
    const Expr *digits = expr_operator_of(expr) == OP_NEGATE ? expr->operands[0] : expr;
    return digits->kind == EXPR_LITERAL || digits->kind == EXPR_CONSTANT;
}

bool respects_equality(Tree *tree, const Expr *condition, const Exprs *keys) {
    Operator symbol = plain_operator(condition);
    bool logic = condition->kind == EXPR_AND || condition->kind == EXPR_OR || symbol == OP_NOT;
    bool test = operator_compares(symbol) || symbol == OP_IS_NULL || symbol == OP_IS_NOT_NULL ||
                (symbol >= OP_IN && symbol <= OP_NOT_BETWEEN);
    uint32_t subjects = 0;
    for (uint32_t i = 0; (logic || test) && i < condition->count; i++) {
        const Expr *operand = condition->operands[i];
        bool subject = test && is_key(tree, keys, operand);
        subjects += subject;
        if (logic ? !respects_equality(tree, operand, keys)
                  : !subject && !is_plain_value(operand)) {
            return false;
        }
    }
    return logic || (test && subjects == 1);
}

// Whether it holds for all or for none of the rows that agree in `keys`.
static bool keeps_whole_groups(Tree *tree, const Query *query, const Exprs *keys,
                               const Expr *condition) {
    return expr_is_scalar(condition) &&
           (respects_equality(tree, condition, keys) ||
            (!(query->flags & QUERY_BY_ALL) && values_determine(tree, query, keys, condition)) ||
            !GUARD(whole_groups));
}

static bool keeps_whole_partitions(Tree *tree, const Query *query, const Expr *condition) {
    Exprs windows = query_calls(tree, query, EXPR_WINDOW);
    EACH (const Expr *const, window, windows) {
        const Expr *partition = expr_find_part(*window, PART_PARTITION);
        Exprs keys = partition ? expr_operands(partition) : (Exprs){0};
        if (!((*window)->marks & EXPR_BUILT_IN) ||
            !keeps_whole_groups(tree, query, &keys, condition)) {
            return false;
        }
    }
    return true;
}

// INTERSECT or EXCEPT with the condition in each branch, if it cannot tell equal rows apart.
static const Query *compared_with_filter(Tree *tree, const Input *input, const Expr *condition) {
    const Query *query = input->query;
    Query rows = *query; // of the branches, in which equal ones repeat
    rows.unique = (Keys){0};
    Query *select = query_new(tree, QUERY_SELECT);
    PUSH(tree->arena, select->inputs, (Input){.id = input->id, .query = &rows});
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        PUSH(tree->arena, select->heading.columns, input_column(tree, input, i));
    }
    Exprs columns = {query_column_exprs(tree, select), select->heading.columns.count, 0};
    if (condition->flags & HAS_SUBQUERY || !keeps_whole_groups(tree, select, &columns, condition)) {
        return NULL;
    }
    PUSH(tree->arena, select->conditions, condition);
    Queries branches = union_branches(tree, query);
    EACH (const Query *, branch, branches) {
        select->inputs.items->query = *branch;
        *branch = query_finished(tree, query_renumbered(tree, select));
    }
    Query *filtered = union_of(tree, &branches);
    filtered->kind = query->kind;
    filtered->flags = query->flags;
    return query_finished(tree, filtered);
}

// The query behind `input` with the condition inside, or NULL.
static const Query *with_filter(Rewriter *rewriter, const Input *input, const Expr *condition,
                                bool optional) {
    Tree *tree = rewriter->tree;
    const Query *query = input->query;
    bool takes = query->kind == QUERY_SELECT ? optional && query->inputs.count > 1
                 : query->kind == QUERY_AGGREGATE
                     ? query->flags & QUERY_GROUPED
                     : query->kind == QUERY_WINDOW || query->kind == QUERY_SORT;
    if (query->kind == QUERY_UNION && rewriter->level == LEVEL_REORDERING &&
        union_is_uniform(tree, query)) {
        Query *select = query_new(tree, QUERY_SELECT);
        PUSH(tree->arena, select->inputs, (Input){.id = input->id, .query = query});
        for (uint32_t i = 0; i < query->heading.columns.count; i++) {
            PUSH(tree->arena, select->heading.columns, input_column(tree, input, i));
        }
        PUSH(tree->arena, select->conditions, condition);
        Query *stack =
            distribute_over_union(rewriter, query_finished(tree, query_renumbered(tree, select)));
        return stack ? query_finished(tree, stack) : NULL;
    }
    if ((query->kind == QUERY_INTERSECT || query->kind == QUERY_EXCEPT) &&
        rewriter->level == LEVEL_REORDERING && union_is_uniform(tree, query)) {
        return compared_with_filter(tree, input, condition);
    }
    if (!takes || !query_is_regular(query)) {
        return NULL;
    }
    Query *filtered = query_renumbered(tree, query);
    const Expr *inside =
        expr_substitute(tree, condition,
                        (Substitution){input->id, query_column_exprs(tree, filtered),
                                       constant_boolean(tree, true)});
    if (!expr_is_scalar(inside) ||
        (inside->flags & HAS_SUBQUERY && query->kind != QUERY_SELECT &&
         query->kind != QUERY_SORT) ||
        (query->kind == QUERY_AGGREGATE &&
         !keeps_whole_groups(tree, filtered, &filtered->keys, inside)) ||
        (query->kind == QUERY_WINDOW && !keeps_whole_partitions(tree, filtered, inside))) {
        return NULL;
    }
    PUSH(tree->arena, filtered->conditions, inside);
    return query_finished(tree, filtered);
}

typedef struct {
    const Query *query;
    uint32_t input;
} Transfer;

static const Expr *equal_in_input(Tree *tree, const Expr *expr, void *context) {
    const Transfer *transfer = context;
    Exprs equals = query_equals(tree, transfer->query, expr);
    for (uint32_t i = 0; equals.count > 1 && i < equals.count; i++) {
        if (expr_reads_only(tree, equals.items[i], transfer->input)) {
            return equals.items[i];
        }
    }
    return NULL;
}

static bool joins_columns(const Expr *condition) {
    return plain_operator(condition) == OP_EQUAL &&
           condition->operands[0]->flags & condition->operands[1]->flags & HAS_VARYING;
}

// The condition goes into each input that has all its columns, or columns that equal them.
static Query *push_condition(Rewriter *rewriter, const Query *query, uint32_t place) {
    Tree *tree = rewriter->tree;
    const Expr *condition = query->conditions.items[place];
    Query *pushed = NULL;
    EACH (const Input, input, query->inputs) {
        if (input->query->kind == QUERY_SCAN || input->join != JOIN_INNER ||
            input_is_optional(query, input)) {
            continue;
        }
        const Expr *own = joins_columns(condition) ? condition
                                                   : expr_replace(tree, condition, equal_in_input,
                                                                  &(Transfer){query, input->id});
        const Query *filtered =
            expr_reads_only(tree, own, input->id) ? with_filter(rewriter, input, own, false) : NULL;
        if (filtered) {
            pushed = pushed ? pushed : query_copy(tree, query);
            pushed->inputs.items[input - query->inputs.items].query = filtered;
        }
    }
    if (pushed) {
        exprs_remove(&pushed->conditions, place);
    }
    return pushed;
}

Query *push_filter(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 0; i < query->conditions.count && query->conditions.count <= LONGEST_LIST;
         i++) {
        Query *pushed = push_condition(rewriter, query, i);
        if (pushed) {
            return pushed;
        }
    }
    EACH (const Input, input, query->inputs) {
        bool one_sided =
            input->join == JOIN_LEFT || input->join == JOIN_SEMI || input->join == JOIN_ANTI;
        for (uint32_t i = 0; one_sided && input->query->kind != QUERY_SCAN && i < input->on.count;
             i++) {
            const Query *filtered = expr_reads_only(tree, input->on.items[i], input->id)
                                        ? with_filter(rewriter, input, input->on.items[i], true)
                                        : NULL;
            if (filtered) {
                Query *pushed = query_copy(tree, query);
                Input *own = &pushed->inputs.items[input - query->inputs.items];
                own->query = filtered;
                exprs_remove(&own->on, i);
                return pushed;
            }
        }
    }
    return NULL;
}
