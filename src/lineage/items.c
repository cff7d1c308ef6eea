// The select list: its columns, their names, and their values on demand.
#include "lineage/resolver.h"

enum {
    MOST_COLUMNS = 100 * 1000,
};

// ROW(a, b) = ... and PostgreSQL's ARRAY[a, b]::text[] are forms of their own. They do not mean
// what they would with a column that holds the same.
static bool is_constructor(const Resolver *resolver, const Node *node) {
    return node->kind == NODE_ROW || (node->kind == NODE_CALL && name_is(node->name, "row")) ||
           (node->kind == NODE_ARRAY && resolver->dialect->row_types);
}

bool item_evaluate(Resolver *resolver, Scope *scope, Item *item) {
    bool early = scope->before_grouping;
    if (item->state == ITEM_DONE || item->state == ITEM_EVALUATING ||
        (item->state == ITEM_TOO_EARLY && early)) {
        return item->state == ITEM_DONE;
    }
    Clause clause = scope->clause;
    const Item *outside = scope->item;
    const Parameter *parameters = scope->parameters;
    scope->clause = CLAUSE_SELECT;
    scope->item = item;
    scope->parameters = NULL;
    scope->last_query = NULL;
    item->state = ITEM_EVALUATING;
    uint32_t typings = resolver->typings.count;
    Value value = resolve_expression(resolver, scope, item->expression);
    if (resolver->infers_types) {
        value = value_typed(resolver, value, item->expression, typings);
    }
    scope->clause = clause;
    scope->item = outside;
    scope->parameters = parameters;

    if (early && value.flags & (VALUE_AGGREGATE | VALUE_WINDOW)) {
        item->state = ITEM_TOO_EARLY;
        return false;
    }
    item->state = ITEM_DONE;
    const Node *expression = item->expression;
    Column *column = &item->column;
    const Column *read = expression->kind == NODE_COLUMN ? scope->last_read : NULL;
    if (is_constructor(resolver, expression)) {
        value_add_number(&value, NODE_ITEM);
    }
    if (expression->kind != NODE_COLUMN || name_has_symbol(expression->name)) {
        value = value_step(resolver, value, "expression", expression);
    }
    if (expression->kind != NODE_COLUMN && null_array_flag(resolver)) {
        value.flags &= ~(uint32_t)VALUE_NULL_ARRAY;
        value.flags |= may_be_array(resolver, expression) ? VALUE_NULL_ARRAY : 0;
    }
    if (item->unplaced) {
        if (item->symbolic_name) {
            value_add_name(&value, item->symbolic_name);
            symbols_add_columns(resolver, item->symbolic_name, &value);
        }
        *column = column_of_remainder(resolver, value, column->at);
        return true;
    }
    if (!column->name) {
        Span at = column->at;
        *column = column_unaliased(resolver, expression, read, scope->last_query,
                                   (uint32_t)(item - scope->items.items));
        column->at = at;
        // DuckDB's unnest(struct) and Spark's inline() give several columns.
        column->flags |= expression->kind == NODE_CALL && value.flags & VALUE_SPREAD &&
                                 !(value.flags & VALUE_DOUBT)
                             ? COLUMN_SPREADS
                             : 0;
    }
    column->value = value;
    column->type = read && scope->last_exact       ? read->type
                   : expression->kind == NODE_CAST ? type_name(resolver, expression->first->next)
                                                   : NULL;
    return true;
}

static bool find_columns_call(const Node *node, void *context) {
    const Node **found = context;
    if (node->kind == NODE_COLUMNS && !(node->flags & FLAG_UNPACKED) && !*found) {
        *found = node;
    }
    return node->kind != NODE_QUERY && !*found;
}

static Item item_waiting(Resolver *resolver, const Node *node) {
    Item item = {.expression = node->first, .column.at = span_at(resolver, node)};
    if (node->name) {
        item.column = column_named(resolver, node->name, node->flags & FLAG_QUOTED, (Value){0},
                                   item.column.at);
        item.aliased = true;
    }
    return item;
}

// min(COLUMNS(*)) is one item for each column.
static void expand_columns_call(Resolver *resolver, Scope *scope, const Node *node,
                                const Node *call) {
    Items matches = star_evaluate(resolver, scope, call);
    bool open = false;
    EACH (const Item, match, matches) {
        open |= match->column.remainder != NULL;
    }
    if (node->name || (node->first != call && (open || !resolver->dialect->names_follow_input))) {
        // We cannot tell what the columns are called. Without `matched`, the call is all of them.
        Item item = item_waiting(resolver, node);
        item.aliased = false;
        item.unplaced = true;
        item.expression = node;
        PUSH(resolver->arena, scope->items, item);
        return;
    }
    EACH (const Item, match, matches) {
        Item item = *match;
        if (node->first != call) {
            item = (Item){.column = match->column, .expression = node->first};
            item.matched = &match->column;
        }
        PUSH(resolver->arena, scope->items, item);
    }
}

// explode(m) AS (k, v)
static void expand_alias_list(Resolver *resolver, Scope *scope, const Node *node,
                              const Node *names) {
    uint32_t position = 0;
    EACH_CHILD (name, names) {
        Node *number = NEW(resolver->arena, Node);
        *number = (Node){.kind = NODE_NUMBER};
        number->name =
            intern_string(resolver->worker, text_format(resolver->arena, "%u", position++));
        Node *call = arena_copy(resolver->arena, node->first, sizeof *call);
        call->next = number;
        Node *pair = NEW(resolver->arena, Node);
        *pair = (Node){.kind = NODE_LIST, .start = node->start, .end = node->end};
        pair->first = call;
        pair->last = number;
        Item item = item_waiting(resolver, name);
        item.expression = pair;
        PUSH(resolver->arena, scope->items, item);
    }
}

// DuckDB's unnest(s) of a struct is s.*, and ignores any alias. Else returns the expression.
static const Node *struct_as_star(Resolver *resolver, Scope *scope, const Node *expression) {
    const Node *column = expression->first;
    Value value;
    if (expression->kind != NODE_CALL || resolver->dialect->unnest != UNNEST_NAMED_UNNEST ||
        !name_is(expression->name, "unnest") || !column || column->next ||
        column->kind != NODE_COLUMN || !probe_column(resolver, scope, column, &value) ||
        !value.shape || value.shape->array) {
        return expression;
    }
    Node *star = arena_copy(resolver->arena, expression, sizeof *expression);
    star->kind = NODE_STAR;
    return star;
}

// t.* AS (a, b)
static void expand_renamed_star(Resolver *resolver, Scope *scope, const Node *star) {
    Relation *listed = relation_new(resolver, scope->from.stream);
    listed->columns = star_columns(resolver, scope, star);
    const Relation *renamed =
        relation_renamed(resolver, relation_finish(resolver->arena, listed), star->next);
    EACH (const Column, column, renamed->columns) {
        PUSH(resolver->arena, scope->items,
             (Item){.column = *column, .state = ITEM_DONE, .aliased = column->key != NULL});
    }
}

static void expand_item(Resolver *resolver, Scope *scope, const Node *node) {
    const Node *expression = struct_as_star(resolver, scope, node->first);
    const Node *picker = NULL;
    if (resolver->unit->picks_columns && expression->kind != NODE_STAR) {
        node_walk(expression, find_columns_call, &picker);
    }
    if (expression->kind == NODE_STAR && expression->next && expression->next->first) {
        expand_renamed_star(resolver, scope, expression);
    } else if (expression->kind == NODE_STAR ||
               (expression->kind == NODE_CALL && name_is(expression->name, "@star"))) {
        Items items = star_expand(resolver, scope, expression);
        EACH (const Item, item, items) {
            PUSH(resolver->arena, scope->items, *item);
        }
    } else if (picker) {
        expand_columns_call(resolver, scope, node, picker);
    } else if (expression->next && expression->next->first) {
        expand_alias_list(resolver, scope, node, expression->next);
    } else if (symbols_name_of_item(node)) {
        Item item = {.expression = node->first,
                     .column.at = span_at(resolver, node),
                     .unplaced = true,
                     .symbolic_name = symbols_name_of_item(node)};
        scope->has_symbolic_items = true;
        PUSH(resolver->arena, scope->items, item);
    } else {
        PUSH(resolver->arena, scope->items, item_waiting(resolver, node));
    }
}

void items_expand(Resolver *resolver, Scope *scope, const Node *items) {
    uint32_t written = node_child_count(items);
    scope->items = (Items){arena_take(resolver->arena, written * sizeof(Item)), 0, written};
    EACH_CHILD (node, items) {
        if (node->kind == NODE_ITEM) {
            expand_item(resolver, scope, node);
        } else {
            scope->excluded = node;
        }
        if (scope->items.count > MOST_COLUMNS) {
            resolver_give_up(resolver, "too-large", span_at(resolver, node),
                             "the select list has more than 100,000 columns");
            scope->items.count = 0;
            return;
        }
    }
    EACH (Item, item, scope->items) {
        if (item->aliased) {
            void **slot = map_slot(resolver->arena, &scope->aliases, map_key(item->column.key));
            item->same_alias = *slot;
            *slot = item;
        }
    }
    items_note_unaliased(resolver, scope);
}

Relation *items_relation(Resolver *resolver, Scope *scope) {
    Relation *relation = relation_new(resolver, scope->from.stream);
    uint32_t count = scope->items.count;
    relation->columns = (Columns){arena_take(resolver->arena, count * sizeof(Column)), 0, count};
    EACH (Item, item, scope->items) {
        if (item_evaluate(resolver, scope, item)) {
            Column column = item->column;
            if (resolver->infers_types && !item->expression) {
                column.value = value_with_typing(
                    column.value, typing_as_read(resolver, column.value, column.key));
            }
            PUSH(resolver->arena, relation->columns, column);
        }
    }
    return relation;
}
