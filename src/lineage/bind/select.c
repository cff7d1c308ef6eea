// One SELECT with its ORDER BY and LIMIT.
//
// First every clause is bound over the tables of FROM. Only then is it known which steps it takes.
// Each step is a query of its own, which computes the expressions that are still to be used and
// hands them to the next as columns.
#include "lineage/bind/clauses.h"

// An expression that a later step, or the select list, has yet to use.
typedef struct {
    const Expr *expr; // NULL once it is used
    unsigned flags;   // as it was bound
    bool compares;    // a condition, whose comparison stays with it
} Carried;

// Some of those, side by side.
typedef struct {
    uint32_t first, count;
} Run;

typedef struct {
    Scope scope;
    const Node *query;
    Query *step; // the one at hand
    VECTOR(Carried) carried;
    Columns columns; // of the result. Their expressions are carried as `items`
    Run items, piped, having, qualify, expansions, distinct_on, order, tail;
    bool regrouped;    // the tables of FROM no longer have rows of their own
    bool sorts_by_all; // its ORDER BY leaves its DISTINCT ON no choice
} Select;

// ---- Carrying expressions from step to step

static Run carry(Binder *binder, Select *select, const Exprs *exprs, bool compare) {
    Run run = {select->carried.count, exprs->count};
    EACH (const Expr *const, expr, *exprs) {
        PUSH(binder->arena, select->carried, (Carried){*expr, (*expr)->flags, compare});
    }
    return run;
}

// The expressions as they now stand, which are then no longer carried.
static Exprs take(Binder *binder, Select *select, Run run) {
    Exprs exprs = {0};
    for (uint32_t i = run.first; i < run.first + run.count; i++) {
        PUSH(binder->arena, exprs, select->carried.items[i].expr);
        select->carried.items[i].expr = NULL;
    }
    return exprs;
}

// What the next step has in place of `expr`, whose parts without `later` flags this one computes.
static const Expr *hand_on(Binder *binder, Query *step, uint32_t id, const Expr *expr,
                           unsigned later, bool split) {
    Tree *tree = binder->tree;
    if (!(expr->flags & HAS_VARYING) &&
        (step->kind != QUERY_OPAQUE || step->flags & QUERY_PASSES || expr->kind == EXPR_WORD)) {
        return expr;
    }
    split |= expr->kind == EXPR_CLAUSE || (expr->flags & later && expr->kind != EXPR_OUTER);
    if ((split || (later && expr->flags & HAS_PARAMETER)) && tree_enter(tree, 2 * DEEPEST_TREE)) {
        Expr *rest = expr_shell(tree, expr);
        for (uint32_t i = 0; i < expr->count; i++) {
            expr_add(tree, rest, hand_on(binder, step, id, expr->operands[i], later, false),
                     expr_role(expr, i));
        }
        tree_leave(tree);
        return rest;
    }
    // An unknown function may be an aggregate, which then depends on the groups and their order.
    bool doubted = later && expr->flags & HAS_DOUBT;
    PUSH(tree->arena, step->heading.columns,
         (Column){.expr = doubted ? expr_by_step(binder, expr, EXPR_BY_ORDER) : expr});
    return expr_column(tree, id, step->heading.columns.count - 1, expr->type);
}

// Completes the step at hand, and starts the next. That computes what has any of the `later` flags.
static void advance(Binder *binder, Select *select, unsigned later) {
    Query *step = select->step;
    Query *next = query_new(binder->tree, QUERY_SELECT);
    uint32_t id = query_add_input(binder->tree, next, step, JOIN_INNER)->id;
    for (uint32_t i = 0; i < select->carried.count; i++) {
        Carried *carried = &select->carried.items[i];
        if (!carried->expr) {
            continue;
        }
        bool split = carried->compares && operator_compares(expr_operator_of(carried->expr));
        carried->expr = hand_on(binder, step, id, carried->expr, later, split);
        if (i < select->items.count && carried->expr->kind == EXPR_COLUMN) {
            Column *handed = &step->heading.columns.items[carried->expr->index];
            const Expr *value = handed->expr;
            *handed = select->columns.items[i];
            handed->expr = value;
        }
    }
    binder_complete(binder, &select->scope.env, step);
    select->step = next;
}

// The step at hand, or a new one if that already does something.
static Query *next_step(Binder *binder, Select *select, QueryKind kind) {
    if (select->step->kind != QUERY_SELECT) {
        advance(binder, select, 0);
    }
    select->step->kind = kind;
    return select->step;
}

static unsigned carried_flags(const Select *select) {
    unsigned flags = 0;
    EACH (const Carried, carried, select->carried) {
        flags |= carried->expr ? carried->expr->flags : 0;
    }
    return flags;
}

// Makes what has any of these flags depend on the step at hand.
static void tag_carried(Binder *binder, Select *select, unsigned flags, unsigned marks) {
    EACH (Carried, carried, select->carried) {
        if (carried->expr && carried->flags & flags && carried->expr->kind == EXPR_CLAUSE) {
            Expr *clause = expr_copy(binder->tree, carried->expr);
            expr_add(binder->tree, clause, expr_by_step(binder, expr_absent(binder), marks),
                     ROLE_IDENTITY);
            carried->expr = clause;
        } else if (carried->expr && carried->flags & flags) {
            carried->expr = expr_by_step(binder, carried->expr, marks);
        }
    }
}

static const Columns *current_columns(Select *select) {
    for (uint32_t i = 0; i < select->items.count; i++) {
        select->columns.items[i].expr = select->carried.items[i].expr;
    }
    return &select->columns;
}

// ---- The steps

static void apply_filter(Binder *binder, Select *select, Run conditions) {
    if (conditions.count) {
        Query *step = next_step(binder, select, QUERY_SELECT);
        Exprs taken = take(binder, select, conditions);
        EACH (const Expr *const, condition, taken) {
            PUSH(binder->arena, step->conditions, *condition);
        }
    }
}

static void note_aggregate(Binder *binder, const Select *select, const Query *aggregate) {
    if (!binder->dialect->loses_empty_aggregate || !select->scope.env.outer ||
        (aggregate->flags & (QUERY_GROUPED | QUERY_SETS)) == QUERY_GROUPED ||
        !query_free(binder->tree, aggregate)->count) {
        return;
    }
    PUSH(binder->arena, binder->correlated, aggregate);
    bool last = !node_child(select->scope.select, NODE_DISTINCT) &&
                !node_child(select->query, NODE_ORDER) && !node_child(select->query, NODE_LIMIT);
    binder->bare_aggregate = last ? select->query : NULL;
}

static bool reads_bare_column(const Select *select) {
    for (uint32_t i = 0; i < select->items.count; i++) {
        if (select->carried.items[i].flags & HAS_BARE) {
            return true;
        }
    }
    return false;
}

// An unknown function would make the query aggregate, unless a bare column rules that out.
static void apply_doubts(Binder *binder, Select *select) {
    const Exprs *doubts = &select->scope.doubts;
    if (!doubts->count || (reads_bare_column(select) && !binder->dialect->loose_grouping)) {
        return;
    }
    Expr *detail = expr_opaque(binder->tree, "may aggregate");
    detail->marks = EXPR_UNORDERED | EXPR_VERBATIM;
    EACH (const Expr *const, doubt, *doubts) {
        expr_add(binder->tree, detail, *doubt, ROLE_POSSIBLE);
    }
    select->step->kind = QUERY_OPAQUE;
    select->step->flags |= QUERY_PASSES;
    select->step->detail = detail;
    tag_carried(binder, select, HAS_DOUBT | HAS_WINDOW, EXPR_BY_ORDER);
}

static void apply_expansions(Binder *binder, Select *select) {
    if (!select->expansions.count) {
        return;
    }
    Query *step = next_step(binder, select, QUERY_EXPAND);
    step->flags |= QUERY_SHUFFLES;
    step->keys = take(binder, select, select->expansions);
    for (uint32_t i = 0; binder->dialect->folds_set_returning && i < select->items.count; i++) {
        const Carried *item = &select->carried.items[i];
        if ((item->flags & (HAS_EXPANSION | HAS_DOUBT)) == HAS_EXPANSION) {
            PUSH(binder->arena, step->keys, item->expr);
        }
    }
    tag_carried(binder, select,
                HAS_EXPANSION | (select->scope.expands_first ? HAS_AGGREGATE | HAS_WINDOW : 0), 0);
}

static void apply_windows(Binder *binder, Select *select) {
    unsigned flags = carried_flags(select);
    if (select->step->kind == QUERY_AGGREGATE &&
        (flags & HAS_WINDOW || select->having.count || select->step->flags & QUERY_IRREGULAR)) {
        advance(binder, select, HAS_WINDOW);
        flags &= HAS_WINDOW;
    }
    apply_filter(binder, select, select->having);
    if (select->step->kind == QUERY_SELECT && flags & (HAS_WINDOW | HAS_ROWS)) {
        select->step->kind = QUERY_WINDOW;
    }
}

// Everything that the select has goes through a step that is not modelled.
static void seal_output(Binder *binder, Select *select, Run own, const Node *clause) {
    Query *step = next_step(binder, select, QUERY_OPAQUE);
    Expr *detail = expr_opaque(binder->tree, "clause");
    detail->marks = EXPR_VERBATIM;
    if (own.count) {
        expr_add(binder->tree, detail, take(binder, select, own).items[0], ROLE_IDENTITY);
    }
    if (clause->kind != NODE_OPTION) {
        expr_add(binder->tree, detail,
                 columns_together(binder, current_columns(select), true, ROLE_FILTER),
                 ROLE_IDENTITY);
        expr_add(binder->tree, detail, expr_new(binder->tree, EXPR_ORDER, NULL), ROLE_POSSIBLE);
    }
    step->flags |= QUERY_SHUFFLES;
    step->detail = detail;
    step->what = "clause";
    step->at = span_at(binder, clause);
    select->regrouped = true;
}

// LIMIT 1, with no ties and no percent.
static bool takes_one_row(const Node *limit) {
    return limit->kind == NODE_LIMIT && node_child_count(limit) == 2 &&
           name_is(limit->first->name, "limit") && limit->last->kind == NODE_NUMBER &&
           name_is(limit->last->name, "1");
}

static void apply_limit(Binder *binder, Select *select, Run own, const Node *clause) {
    Query *step = next_step(binder, select, QUERY_LIMIT);
    step->detail = take(binder, select, own).items[0];
    step->flags |=
        (select->order.count ? QUERY_SORTED : 0) | (takes_one_row(clause) ? QUERY_UNIQUE : 0);
    step->what = "limit";
    step->at = span_at(binder, clause);
}

// Whether the rows that tie in the ORDER BY are equal in all that is selected.
static bool sorts_by_all_items(Binder *binder, const Select *select) {
    const Expr *order =
        select->order.count ? select->carried.items[select->order.first].expr : NULL;
    Exprs keys = {0};
    for (uint32_t i = 0; order && i < order->count; i++) {
        PUSH(binder->arena, keys, order->operands[i]->operands[0]);
    }
    bool all = order;
    for (uint32_t i = 0; all && i < select->items.count; i++) {
        tree_spend(binder->tree, keys.count);
        const Expr *item = select->carried.items[i].expr;
        all = !(item->flags & HAS_VARYING) || exprs_find(binder->tree, &keys, item) >= 0 ||
              !GUARD(sorted_choice);
    }
    return all;
}

static void apply_tail(Binder *binder, Select *select) {
    Scope *scope = &select->scope;
    const Node *distinct = node_child(scope->select, NODE_DISTINCT);
    if (distinct && !distinct->first) {
        Query *step = next_step(binder, select, QUERY_SELECT);
        distinct_apply(binder, step, current_columns(select), distinct);
        select->regrouped = true;
    }
    if (select->order.count) {
        Query *step = next_step(binder, select, QUERY_SORT);
        step->detail = take(binder, select, select->order).items[0];
    }
    if (distinct && distinct->first) {
        Query *step = next_step(binder, select, QUERY_LIMIT);
        step->keys = take(binder, select, select->distinct_on);
        // PostgreSQL may return the rows of its calls afterwards.
        step->flags |= scope->expansions.count ? QUERY_IRREGULAR : QUERY_UNIQUE;
        step->flags |= select->sorts_by_all ? QUERY_SORTED : 0;
        step->what = "DISTINCT ON";
        step->at = span_at(binder, distinct);
    }
    if (scope->fills) {
        seal_output(binder, select, (Run){0}, scope->select);
    }
    Run own = {select->tail.first, 1};
    for (const Node *clause = select->query ? select->query->first : NULL; clause;
         clause = clause->next) {
        if (clause->kind == NODE_LIMIT || clause->kind == NODE_LIMIT_BY) {
            apply_limit(binder, select, own, clause);
            own.first++;
        } else if (clause->kind == NODE_OPTION || clause->kind == NODE_UNMODELLED) {
            seal_output(binder, select, own, clause);
            own.first++;
        }
    }
}

// ---- The result

static void carry_items(Binder *binder, Select *select) {
    Scope *scope = &select->scope;
    if (scope->excluded) {
        star_exclude(binder, scope, &scope->items, scope->excluded);
    }
    if (binder->dialect->qualifies_clashes) {
        items_note_clashes(binder, scope);
    }
    const Node *distinct = node_child(scope->select, NODE_DISTINCT);
    uint32_t count = scope->items.count;
    Columns *columns = &select->columns;
    *columns = (Columns){arena_take(binder->arena, count * sizeof(Column)), 0, count};
    bool open = false;
    EACH (const Item, item, scope->items) {
        if (item->state != ITEM_DONE || item->column.flags & COLUMN_HIDDEN) {
            continue;
        }
        Column *column = &columns->items[columns->count++];
        *column = item->column;
        open |= column->remainder != NULL;
        if (!(column->expr->flags & HAS_VARYING)) {
            bool compared = (distinct && !distinct->first) || constant_is_key(binder, scope, item);
            column->flags |=
                COLUMN_LITERAL | (compared && GUARD(literal_key) ? COLUMN_COMPARED : 0);
        }
        column->expr = column->remainder ? column->expr : expr_settled(binder, column->expr);
    }
    if (open) {
        columns_merge_remainders(binder->tree, columns);
    }
    select->carried.items = arena_take(binder->arena, (columns->count + 4) * sizeof(Carried));
    select->carried.capacity = columns->count + 4;
    EACH (const Column, column, *columns) {
        select->carried.items[select->carried.count++] =
            (Carried){column->expr, column->expr->flags, false};
    }
    select->items = (Run){0, columns->count};
}

// Table aliases pass through a stage of a pipe that selects `*`.
static void carry_ranges(Binder *binder, Select *select, Piped *piped) {
    const Node *first = node_child(node_child(select->scope.select, NODE_ITEMS), NODE_ITEM);
    Exprs values = {0};
    for (uint32_t i = 0;
         first && first->first->kind == NODE_STAR && i < select->scope.from.ranges.count; i++) {
        Range range = select->scope.from.ranges.items[i];
        for (uint32_t j = 0; range.alias && j < range.heading->columns.count; j++) {
            PUSH(binder->arena, values, range_read(binder, &range, j));
        }
        if (range.alias) {
            range.offset = values.count - range.heading->columns.count;
            range.enclosed = true;
            PUSH(binder->arena, piped->ranges, range);
        }
    }
    select->piped = carry(binder, select, &values, false);
}

// SELECT AS STRUCT, and SELECT AS VALUE, whose struct's fields are the table's columns.
static void apply_form(Binder *binder, const Node *select, Heading *heading) {
    EACH_CHILD (option, select) {
        if (option->kind != NODE_OPTION) {
            continue;
        }
        heading->as_struct |= name_is(option->name, "as struct");
        if (!name_is(option->name, "as value") || heading->columns.count != 1) {
            continue;
        }
        Column only = heading->columns.items[0];
        Expr *value = expr_copy(binder->tree, only.expr);
        value->marks |= EXPR_SHARED;
        heading->columns = (Columns){0};
        heading->as_struct = value->type && value->type->flags & TYPE_BUILT;
        for (uint32_t i = 0; heading->as_struct && i < value->type->fields.count; i++) {
            PUSH(binder->arena, heading->columns, field_column(binder, value, i));
        }
        if (!heading->as_struct) {
            Expr *base = expr_opaque(binder->tree, "fields");
            expr_add(binder->tree, base, value, ROLE_TRANSFORMATION);
            PUSH(binder->arena, heading->columns, column_of_remainder(binder->tree, base, only.at));
        }
    }
}

static const Query *finish(Binder *binder, Select *select, Piped *piped) {
    Heading *heading = &select->step->heading;
    heading->columns = *current_columns(select);
    apply_form(binder, select->scope.select, heading);
    if (piped) {
        Heading *own = arena_copy(binder->arena, heading, sizeof *heading);
        Exprs more = take(binder, select, select->piped);
        piped->ranges.count = select->regrouped ? 0 : piped->ranges.count;
        EACH (Range, range, piped->ranges) {
            range->offset += own->columns.count;
        }
        heading->columns.capacity = 0;
        for (uint32_t i = 0; i < more.count && !select->regrouped; i++) {
            PUSH(binder->arena, heading->columns, (Column){.expr = more.items[i]});
        }
        piped->heading = range_of(binder, own->columns, false).heading;
    }
    return binder_complete(binder, &select->scope.env, select->step);
}

const Query *bind_select(Binder *binder, Env env, const Node *node, const Node *query,
                         Piped *piped) {
    Select *select = NEW(binder->arena, Select);
    Scope *scope = &select->scope;
    scope->env = env;
    scope->select = node;
    select->query = query;
    clauses_bind_input(binder, scope, query);
    Query *first = select->step = query_new(binder->tree, QUERY_SELECT);
    first->inputs = scope->from.inputs;

    scope->before_grouping = true;
    first->conditions = clauses_bind_conditions(binder, scope, NODE_WHERE, CLAUSE_WHERE);
    scope->before_grouping = false;
    scope->clause = CLAUSE_SELECT;
    EACH (Item, item, scope->items) {
        item_bind(binder, scope, item);
    }
    scope->clause = CLAUSE_GROUP_BY;
    Grouping grouping = bind_grouping(binder, scope, node_child(node, NODE_GROUP));
    Exprs having = clauses_bind_conditions(binder, scope, NODE_HAVING, CLAUSE_HAVING);
    grouping_add_having(binder, &grouping, &having);
    Exprs qualify = clauses_bind_conditions(binder, scope, NODE_QUALIFY, CLAUSE_QUALIFY);
    scope->clause = CLAUSE_ORDER_BY;
    const Node *distinct = node_child(node, NODE_DISTINCT);
    Exprs distinct_on = clauses_bind_keys(binder, scope, distinct ? distinct->first : NULL, "key");
    const Node *sort = node_child(query, NODE_ORDER);
    const Expr *order = sort ? bind_order(binder, scope, sort) : NULL;
    Exprs tail = clauses_bind_tail(binder, scope, query);
    check_unused_windows(binder, scope);

    select->regrouped = grouping.present || ((scope->aggregated || node_child(node, NODE_HAVING)) &&
                                             GUARD(aggregation));
    if (select->regrouped) {
        grouping_apply(binder, scope, &grouping, first);
    }
    carry_items(binder, select);
    if (piped && !select->regrouped) {
        carry_ranges(binder, select, piped);
    }
    select->having = carry(binder, select, &having, false);
    select->qualify = carry(binder, select, &qualify, true);
    select->expansions =
        carry(binder, select, GUARD(set_returning) ? &scope->expansions : &(Exprs){0}, false);
    select->distinct_on = carry(binder, select, &distinct_on, false);
    select->order = carry(binder, select, &(Exprs){&order, order != NULL, 0}, false);
    select->tail = carry(binder, select, &tail, false);
    first->checked = scope->checked;
    // Outside a proof this would make the rows depend on which columns are selected.
    select->sorts_by_all = binder->proving && distinct_on.count && !scope->expansions.count &&
                           sorts_by_all_items(binder, select);

    if (!select->regrouped) {
        apply_doubts(binder, select);
    }
    apply_windows(binder, select);
    if (scope->expands_first) {
        apply_expansions(binder, select);
    }
    apply_filter(binder, select, select->qualify);
    if (!scope->expands_first) {
        apply_expansions(binder, select);
    }
    apply_tail(binder, select);
    const Query *result = finish(binder, select, piped);
    if (first->kind == QUERY_AGGREGATE) {
        note_aggregate(binder, select, first);
    }
    return result;
}
