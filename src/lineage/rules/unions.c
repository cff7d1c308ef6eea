// UNION ALL. Its columns have the type that all the branches are cast to, so a rule may move
// something through it only where no branch needs a cast.
#include "lineage/rules/rewriter.h"

enum {
    MOST_BRANCHES = 32, // that joining unions may multiply out to
};

// A branch's column, without the mark that it is a literal there.
static const Expr *branch_value(const Expr *value) {
    return value->marks & EXPR_IN_BRANCH ? value->operands[0] : value;
}

bool union_column_is_uniform(Tree *tree, const Query *query, uint32_t index) {
    const Expr *branches = query->heading.columns.items[index].expr;
    if (branches->kind != EXPR_BRANCHES) {
        return false;
    }
    Hash first = expr_type_identity(tree, query, branch_value(branches->operands[0]));
    EACH_OPERAND(entry, branches) {
        const Expr *value = branch_value(*entry);
        if (!expr_as_column(value) ||
            (!hash_equal(first, expr_type_identity(tree, query, value)) && GUARD(branch_types))) {
            return false;
        }
    }
    return !hash_is_zero(first);
}

bool union_is_uniform(Tree *tree, const Query *query) {
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        if (!union_column_is_uniform(tree, query, i)) {
            return false;
        }
    }
    return query_is_regular(query);
}

static Query *branch_select(Tree *tree, const Query *query, uint32_t place) {
    Query *select = query_new(tree, QUERY_SELECT);
    PUSH(tree->arena, select->inputs, query->inputs.items[place]);
    EACH (const Column, column, query->heading.columns) {
        PUSH(tree->arena, select->heading.columns,
             (Column){.expr = branch_value(column->expr->operands[place])});
    }
    return query_renumbered(tree, select);
}

static bool is_taken_as_it_is(const Query *query, uint32_t place) {
    const Columns *columns = &query->heading.columns;
    for (uint32_t i = 0; i < columns->count; i++) {
        const Expr *value = branch_value(columns->items[i].expr->operands[place]);
        if (value->kind != EXPR_COLUMN || value->index != i) {
            return false;
        }
    }
    return columns->count == query->inputs.items[place].query->heading.columns.count;
}

Queries union_branches(Tree *tree, const Query *query) {
    Queries branches = {0};
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        const Query *branch = is_taken_as_it_is(query, i)
                                  ? query->inputs.items[i].query
                                  : query_finished(tree, branch_select(tree, query, i));
        PUSH(tree->arena, branches, branch);
    }
    return branches;
}

Query *union_of(Tree *tree, const Queries *branches) {
    const Columns *columns = &branches->items[0]->heading.columns;
    if (branches->count == 1) {
        return query_over(tree, QUERY_SELECT, branches->items[0]);
    }
    Query *stack = query_new(tree, QUERY_UNION);
    EACH (const Query *const, branch, *branches) {
        query_add_input(tree, stack, *branch, JOIN_INNER);
    }
    for (uint32_t i = 0; i < columns->count; i++) {
        Expr *value = expr_new(tree, EXPR_BRANCHES, NULL);
        EACH (const Input, input, stack->inputs) {
            expr_add(tree, value, input_column(tree, input, i).expr, ROLE_IDENTITY);
        }
        PUSH(tree->arena, stack->heading.columns, (Column){.expr = expr_typed(tree, value)});
    }
    return stack;
}

// ---- The rules

// What a branch gives for a column, in that column's type. NULL if that is not known.
static const Expr *typed_value(Tree *tree, const Expr *value, const Type *type) {
    bool literal = value->marks & EXPR_IN_BRANCH && value->index;
    if (family_of(value->type) == FAMILY_NULL || (literal && expr_is_null(value->operands[1]))) {
        return constant_null(tree, type);
    }
    return expr_as_column(branch_value(value)) ? expr_converted(tree, branch_value(value), type)
                                               : NULL;
}

// NULL AS total in one branch is a null of the type that the others give it.
Query *type_branches(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    const Columns *columns = &query->heading.columns;
    if (!is_tested(tree) || union_is_uniform(tree, query)) {
        return NULL;
    }
    EACH (const Column, column, *columns) {
        if (column->expr->kind != EXPR_BRANCHES) {
            return NULL;
        }
    }
    Queries branches = {0};
    for (uint32_t place = 0; place < query->inputs.count; place++) {
        Query *select = query_new(tree, QUERY_SELECT);
        PUSH(tree->arena, select->inputs, query->inputs.items[place]);
        for (uint32_t i = 0; i < columns->count; i++) {
            const Expr *all = columns->items[i].expr;
            const Expr *value = union_column_is_uniform(tree, query, i)
                                    ? branch_value(all->operands[place])
                                    : typed_value(tree, all->operands[place], all->type);
            if (!value) {
                return NULL;
            }
            PUSH(tree->arena, select->heading.columns, (Column){.expr = value});
        }
        const Query *branch = query_finished(tree, query_renumbered(tree, select));
        PUSH(tree->arena, branches, branch);
    }
    Query *typed = union_of(tree, &branches);
    typed->kind = query->kind;
    typed->flags = query->flags;
    return typed;
}

// Whether `inner` may stand in `query`, at that place, as its own branches.
static bool continues(const Query *query, uint32_t place, const Query *inner) {
    if (query->kind == QUERY_EXCEPT && place) {
        return inner->kind == QUERY_UNION;
    }
    return inner->kind == query->kind &&
           !((inner->flags ^ query->flags) & (QUERY_ALL | QUERY_UNIQUE));
}

Query *flatten_union(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (!union_is_uniform(tree, query)) {
        return NULL;
    }
    bool changed = false;
    EACH (const Column, column, query->heading.columns) {
        EACH_OPERAND(value, column->expr) {
            changed |= (*value)->marks & EXPR_IN_BRANCH;
        }
    }
    Queries all = union_branches(tree, query);
    Queries flat = {0};
    for (uint32_t i = 0; i < all.count; i++) {
        const Query *branch = all.items[i];
        bool opens = continues(query, i, branch) && union_is_uniform(tree, branch);
        bool needless = query_is_empty(branch) &&
                        (query->kind == QUERY_UNION ? flat.count || i + 1 < all.count
                                                    : query->kind == QUERY_EXCEPT && i);
        Queries parts =
            opens ? union_branches(tree, branch) : (Queries){&all.items[i], !needless, 0};
        EACH (const Query *const, part, parts) {
            PUSH(tree->arena, flat, *part);
        }
        changed |= opens || needless || branch != query->inputs.items[i].query;
    }
    Query *result = changed ? union_of(tree, &flat) : NULL;
    if (result && flat.count > 1) {
        result->kind = query->kind;
        result->flags = query->flags;
    } else if (result && query->flags & QUERY_UNIQUE) {
        result->kind = QUERY_AGGREGATE;
        result->flags = QUERY_GROUPED | QUERY_UNIQUE;
        result->keys = (Exprs){query_column_exprs(tree, result), result->heading.columns.count, 0};
    }
    return result;
}

Query *order_branches(Rewriter *rewriter, const Query *query) {
    if (query->flags & QUERY_ANY_ORDER || !union_is_uniform(rewriter->tree, query)) {
        return NULL;
    }
    Query *unordered = query_copy(rewriter->tree, query);
    unordered->flags |= QUERY_ANY_ORDER;
    return unordered;
}

// The place of an input that is a union over which the query's joins can be multiplied out, or -1.
static int union_to_open(Tree *tree, const Query *query) {
    uint64_t product = 1;
    uint32_t unions = 0;
    int found = -1;
    for (uint32_t i = 0; i < query->inputs.count && product <= UINT32_MAX; i++) {
        const Input *input = &query->inputs.items[i];
        if (input->query->kind == QUERY_UNION && input->join == JOIN_INNER &&
            !input_is_optional(query, input) && union_is_uniform(tree, input->query)) {
            product *= input->query->inputs.count;
            unions++;
            found = (int)i;
        }
    }
    return unions > 1 && product > MOST_BRANCHES ? -1 : found;
}

static Query *distribute(Tree *tree, const Query *select, uint32_t place) {
    Queries branches = union_branches(tree, select->inputs.items[place].query);
    EACH (const Query *, branch, branches) {
        Query *own = query_copy(tree, select);
        own->inputs.items[place].query = *branch;
        *branch = query_finished(tree, query_renumbered(tree, own));
    }
    Query *stack = union_of(tree, &branches);
    for (uint32_t i = 0; i < stack->heading.columns.count; i++) {
        if (!union_column_is_uniform(tree, stack, i)) {
            return NULL;
        }
        ((Expr *)stack->heading.columns.items[i].expr)->type =
            select->heading.columns.items[i].type;
    }
    return stack;
}

// What a grouping computes for each row: its keys, and the arguments of its aggregates.
static Exprs computed_by_row(Tree *tree, const Query *query) {
    Exprs values = {0};
    Exprs calls = query_calls(tree, query, EXPR_AGGREGATE);
    EACH (const Expr *const, call, calls) {
        exprs_append(
            tree, &values,
            &(Exprs){(*call)->operands, (*call)->marks & EXPR_BUILT_IN ? (*call)->index : 0, 0});
    }
    exprs_append(tree, &values, &query->keys);
    Exprs computed = {0};
    EACH (const Expr *const, value, values) {
        Numbers ids = {0};
        expr_add_reads(tree, *value, &ids);
        if ((*value)->kind != EXPR_COLUMN && ids.count && query->flags & QUERY_CLOSED) {
            PUSH(tree->arena, computed, *value);
        }
    }
    return computed;
}

Query *distribute_over_union(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    int place = union_to_open(tree, query);
    if (place < 0 || query->kind == QUERY_SELECT) {
        return place < 0 ? NULL : distribute(tree, query, (uint32_t)place);
    }
    Exprs computed = query->kind == QUERY_AGGREGATE ? computed_by_row(tree, query) : (Exprs){0};
    if (query->inputs.count + query->conditions.count + computed.count == 1) {
        return NULL;
    }
    Query *step = query_copy(tree, query);
    query_enclose(tree, step, step->inputs.count, &computed);
    Query *stack = distribute(tree, step->inputs.items->query, (uint32_t)place);
    step->inputs.items->query = stack ? query_finished(tree, stack) : NULL;
    return stack ? step : NULL;
}

Query *values_as_union(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    const Query *unit = query_finished(tree, query_new(tree, QUERY_UNIT));
    Queries rows = {0};
    for (uint32_t i = 0; is_tested(tree) && i < query->id && query->id <= MOST_BRANCHES; i++) {
        Query *row = query_new(tree, QUERY_SELECT);
        query_add_input(tree, row, unit, JOIN_INNER);
        EACH (const Column, column, query->heading.columns) {
            const Expr *cell = column->expr->count == query->id ? column->expr->operands[i] : NULL;
            cell = cell && !(cell->flags & HAS_VARYING) ? expr_converted(tree, cell, column->type)
                                                        : NULL;
            if (!cell) {
                return NULL;
            }
            PUSH(tree->arena, row->heading.columns, (Column){.expr = cell});
        }
        const Query *finished = query_finished(tree, row);
        PUSH(tree->arena, rows, finished);
    }
    return rows.count ? union_of(tree, &rows) : NULL;
}
