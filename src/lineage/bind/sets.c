// UNION, INTERSECT, EXCEPT and VALUES.
#include "lineage/bind/binder.h"

// A literal written in the branch takes the other branches' type, and a column does not.
static unsigned literal_kind(const Column *column) {
    return column->flags & COLUMN_LITERAL && GUARD(literal_tag)
               ? column->flags & (COLUMN_LITERAL | COLUMN_COMPARED)
               : 0;
}

static Range branch_range(const Input *branch) {
    return (Range){.heading = &branch->query->heading, .input = branch->id};
}

static const Expr *branch_value(Binder *binder, const Input *branch, uint32_t index) {
    const Column *column = &branch->query->heading.columns.items[index];
    const Expr *value = expr_column(binder->tree, branch->id, index, column->type);
    if (!literal_kind(column)) {
        return value;
    }
    Expr *literal = expr_under(binder->tree, value, hash_number(literal_kind(column)));
    literal->marks = EXPR_IN_BRANCH | EXPR_WHOLE;
    if (!(column->flags & COLUMN_COMPARED) && column->expr->kind == EXPR_SETTLED) {
        literal->index = 1;
        expr_add(binder->tree, literal, column->expr->operands[0], ROLE_UNSHOWN);
    }
    return literal;
}

// All that a branch may put at a position, when it is not known what lines up.
static Expr *any_value(Binder *binder, const Input *branch) {
    Range range = branch_range(branch);
    Columns columns = range_columns(binder, &range);
    Expr *value = columns_together(binder, &columns, true, ROLE_POSSIBLE);
    for (uint32_t i = 0; i < columns.count; i++) {
        expr_mix_number(value, literal_kind(&range.heading->columns.items[i]));
    }
    value->marks = EXPR_SHARED;
    return value;
}

static const Expr *value_at(Binder *binder, const Heading *first, const Input *branch,
                            uint32_t index, Expr **any) {
    const Heading *own = &branch->query->heading;
    uint32_t placed = heading_placed_count(own);
    // Closed sides of different widths have a column that stands for several.
    bool uneven = !first->open && !own->open && own->columns.count != first->columns.count;
    if (!uneven && index < placed && index < heading_placed_count(first)) {
        return branch_value(binder, branch, index);
    }
    // Past a remainder we do not know what lines up, but can guess for the edges.
    Range range = branch_range(branch);
    Expr *value = expr_opaque(binder->tree, "any column");
    *any = *any ? *any : any_value(binder, branch);
    expr_add(binder->tree, value, *any, ROLE_IDENTITY);
    if (own->columns.count == first->columns.count && placed == heading_placed_count(first)) {
        expr_add(binder->tree, value, range_read(binder, &range, index), ROLE_IDENTITY);
        return value;
    }
    expr_mix_number(value, index + 1);
    for (uint32_t i = placed; i < own->columns.count; i++) {
        expr_add(binder->tree, value, range_read(binder, &range, i),
                 own->columns.items[i].remainder ? ROLE_IDENTITY : ROLE_POSSIBLE);
    }
    return value;
}

static Column stacked_column(Binder *binder, const Column *like, Expr *branches) {
    Column column = *like;
    column.expr = expr_typed(binder->tree, branches);
    column.flags &= ~COLUMN_LITERAL;
    column.typing = 0;
    return like->remainder ? column_of_remainder(binder->tree, branches, like->at) : column;
}

static void stack_by_position(Binder *binder, Query *stack) {
    const Heading *first = &stack->inputs.items->query->heading;
    Expr **any = NEW_ARRAY(binder->arena, Expr *, stack->inputs.count);
    for (uint32_t i = 0; i < first->columns.count; i++) {
        Expr *branches = expr_new(binder->tree, EXPR_BRANCHES, NULL);
        for (uint32_t j = 0; j < stack->inputs.count; j++) {
            expr_add(binder->tree, branches,
                     value_at(binder, first, &stack->inputs.items[j], i, &any[j]), ROLE_IDENTITY);
        }
        PUSH(binder->arena, stack->heading.columns,
             stacked_column(binder, &first->columns.items[i], branches));
    }
}

static Expr *branches_by_name(Binder *binder, const Query *stack, const Name *key) {
    Expr *branches = expr_new(binder->tree, EXPR_BRANCHES, NULL);
    EACH (const Input, branch, stack->inputs) {
        Range range = branch_range(branch);
        Found found = range_find(binder, &range, key);
        Expr *absent = found.expr ? NULL : expr_absent(binder);
        if (absent) {
            absent->type = &type_null;
        }
        expr_add(binder->tree, branches,
                 found.exact ? branch_value(binder, branch, found.expr->index)
                 : absent    ? absent
                             : found.expr,
                 ROLE_IDENTITY);
    }
    return branches;
}

// It goes first, as no position after it is known. Where the names stand is its arrangement.
static void add_stacked_remainder(Binder *binder, Query *stack, const Expr *others, Span at) {
    Column column = column_of_remainder(binder->tree, others, at);
    Hash layout = hash_number(1);
    EACH (const Input, branch, stack->inputs) {
        EACH (const Column, input, branch->query->heading.columns) {
            layout = hash_pair(layout, input->key ? input->key->hash : hash_number(0));
        }
    }
    Columns *columns = &stack->heading.columns;
    EACH (const Column, named, *columns) {
        column = named->key ? column_without(binder->tree, column, named->key, layout) : column;
    }
    PUSH(binder->arena, *columns, column);
    memmove(columns->items + 1, columns->items, (columns->count - 1) * sizeof column);
    columns->items[0] = column;
}

static void stack_by_name(Binder *binder, Query *stack) {
    Map seen = {0};
    Expr *others = expr_new(binder->tree, EXPR_BRANCHES, NULL);
    const Column *remainder = NULL;
    EACH (const Input, branch, stack->inputs) {
        Range range = branch_range(branch);
        Expr *own = expr_opaque(binder->tree, "remainders");
        for (uint32_t i = 0; i < range.heading->columns.count; i++) {
            const Column *input = &range.heading->columns.items[i];
            if (input->remainder) {
                expr_add(binder->tree, own, range_read(binder, &range, i), ROLE_IDENTITY);
                remainder = remainder ? remainder : input;
                continue;
            }
            void **slot = input->key ? map_slot(binder->arena, &seen, map_key(input->key)) : NULL;
            if (slot && !*slot) {
                *slot = stack;
                Column column =
                    stacked_column(binder, input, branches_by_name(binder, stack, input->key));
                PUSH(binder->arena, stack->heading.columns, column);
            }
        }
        expr_add(binder->tree, others, own, ROLE_IDENTITY);
    }
    if (remainder) {
        add_stacked_remainder(binder, stack, others, remainder->at);
    }
}

Query *queries_stacked(Binder *binder, const Queries *branches, bool by_name) {
    Query *stack = query_new(binder->tree, QUERY_UNION);
    stack->flags = QUERY_CLOSED;
    EACH (const Query *const, branch, *branches) {
        query_add_input(binder->tree, stack, *branch, JOIN_INNER);
        stack->flags &= (*branch)->flags;
    }
    if (by_name) {
        stack_by_name(binder, stack);
    } else {
        stack_by_position(binder, stack);
    }
    return stack;
}

// The width, less that of the open tables behind it. It may wrap around.
static uint32_t known_width(const Heading *heading) {
    uint32_t width = 0;
    EACH (const Column, column, heading->columns) {
        width += column->remainder ? -column->remainder->count : 1;
    }
    return width;
}

static void check_width(Binder *binder, const Heading *first, const Heading *other,
                        const Node *step) {
    if (first->open && other->open && !(step->flags & FLAG_BY_NAME) &&
        known_width(first) != known_width(other)) {
        binder_require(binder, known_width(first) - known_width(other));
    }
    if (!first->expands && !other->expands && first->columns.count != other->columns.count &&
        !(step->flags & FLAG_BY_NAME)) {
        binder_break(binder, "column-count", span_at(binder, step), NULL,
                     "the two sides of this set operation have %u and %u columns",
                     first->columns.count, other->columns.count);
    }
}

// Whether a run of unions can take in the next at once.
static bool continues(const Node *step, const Node *next) {
    return next && next->name == step->name && name_is(step->name, "union") &&
           next->flags == step->flags && !step->first->next && !next->first->next;
}

// BigQuery's INNER and LEFT drop columns, by which names each side has.
static void apply_options(Binder *binder, Query *stack, const Node *step) {
    if (!step->first->next) {
        return;
    }
    Expr *detail = expr_opaque(binder->tree, "options");
    for (const Node *option = step->first->next; option; option = option->next) {
        expr_mix(detail, syntax_hash(binder, option, false));
    }
    EACH (const Input, branch, stack->inputs) {
        expr_add(binder->tree, detail, any_value(binder, branch), ROLE_IDENTITY);
    }
    stack->detail = detail;
    stack->flags |= QUERY_IRREGULAR;
}

static const Query *apply_operation(Binder *binder, const Env *env, const Queries *branches,
                                    const Node *step) {
    Query *stack = queries_stacked(binder, branches, step->flags & FLAG_BY_NAME);
    stack->what = "set operation";
    stack->at = span_at(binder, step);
    apply_options(binder, stack, step);
    EACH (const Column, column, stack->heading.columns) {
        binder_check_types(binder, column->expr, step);
    }
    if (!name_is(step->name, "union")) {
        stack->kind = name_is(step->name, "except") ? QUERY_EXCEPT : QUERY_INTERSECT;
        stack->flags |= step->flags & FLAG_ALL ? QUERY_ALL : QUERY_UNIQUE;
        binder->merges = true;
    }
    query_complete(binder->tree, stack);
    if (stack->kind != QUERY_UNION || step->flags & FLAG_ALL) {
        return stack;
    }
    Query *distinct = query_over(binder->tree, QUERY_AGGREGATE, stack);
    distinct_apply(binder, distinct, &distinct->heading.columns, step);
    return binder_complete(binder, env, distinct);
}

const Query *bind_sets(Binder *binder, Env env, const Query *first, const Node *step) {
    for (; step; step = step->next) {
        Queries branches = {0};
        PUSH(binder->arena, branches, first);
        for (;; step = step->next) {
            const Query *branch = bind_query(binder, env, step->first);
            check_width(binder, &first->heading, &branch->heading, step);
            PUSH(binder->arena, branches, branch);
            if (!continues(step, step->next)) {
                break;
            }
        }
        first = apply_operation(binder, &env, &branches, step);
    }
    return first;
}

static bool may_be_row_value(const Node *row, const Expr *value) {
    const Node *cell = row->kind == NODE_ROW && row->first ? row->first : row;
    return family_of(value->type) == FAMILY_STRUCT ||
           (cell->kind == NODE_CAST && name_among(cell->first->next->name, "row struct"));
}

const Query *bind_values(Binder *binder, Env env, const Node *values) {
    Scope scope = {.env = env};
    Query *query = query_new(binder->tree, QUERY_VALUES);
    query->id = node_child_count(values);
    query->what = "VALUES";
    query->at = span_at(binder, values);
    Candidates columns = {0};
    EACH_CHILD (row, values) {
        uint32_t index = 0;
        const Node *end = row->kind == NODE_ROW ? NULL : row->next;
        for (const Node *cell = row->kind == NODE_ROW ? row->first : row; cell != end;
             cell = cell->next) {
            if (index == columns.count) {
                PUSH(binder->arena, columns, expr_new(binder->tree, EXPR_BRANCHES, NULL));
            }
            const Expr *value = bind_expression(binder, &scope, cell);
            expr_add(binder->tree, columns.items[index++], value, ROLE_IDENTITY);
        }
    }
    if (scope.expansions.count || scope.aggregated) {
        binder_give_up(binder, "unsupported", query->at,
                       "a call that changes rows is not modelled within VALUES");
    }
    const Dialect *dialect = binder->dialect;
    if (columns.count == 1 && dialect->parentheses_vanish &&
        may_be_row_value(values->first, columns.items[0]->operands[0])) {
        binder_give_up(binder, "unsupported", query->at,
                       "a value of a row type, which VALUES spreads, is not modelled");
    }
    for (uint32_t i = 0; i < columns.count; i++) {
        Expr *value = expr_typed(binder->tree, columns.items[i]);
        value->type = family_of(value->type) == FAMILY_NULL && dialect->id != DIALECT_DUCKDB
                          ? NULL
                          : type_unfollowed(binder->tree, value->type);
        value->traits = VALUE_LOOSE;
        const char *name =
            text_format(binder->arena, "%s%u", dialect->values_prefix, i + dialect->values_start);
        PUSH(binder->arena, query->heading.columns,
             column_named(binder->tree, intern_string(binder->worker, name), false,
                          expr_step(binder, value, "VALUES", values), query->at));
    }
    return query_complete(binder->tree, query);
}
