// The select list: its columns, their names, and their values on demand.
#include "lineage/bind/binder.h"

enum {
    MOST_COLUMNS = 100 * 1000,
};

// ROW(a, b) = ... and PostgreSQL's ARRAY[a, b]::text[] are forms of their own. They do not mean
// what they would with a column that holds the same.
static bool is_constructor(const Binder *binder, const Node *node) {
    return node->kind == NODE_ROW || (node->kind == NODE_CALL && name_is(node->name, "row")) ||
           (node->kind == NODE_ARRAY && binder->dialect->row_types);
}

static void item_finish(Binder *binder, Scope *scope, Item *item, Expr *value) {
    const Node *expression = item->expression;
    Column *column = &item->column;
    if (is_constructor(binder, expression)) {
        value = expr_under(binder->tree, value, hash_number(NODE_ITEM));
        value->marks |= EXPR_WHOLE;
    }
    if (expression->kind != NODE_COLUMN || name_has_symbol(expression->name)) {
        expr_step(binder, value, "expression", expression);
    }
    if (item->unplaced) {
        if (item->symbolic_name) {
            value = expr_under(binder->tree, value, item->symbolic_name->hash);
            symbols_add_columns(binder, item->symbolic_name, value);
        }
        *column = column_of_remainder(binder->tree, value, column->at);
        return;
    }
    if (!column->name) {
        Span at = column->at;
        *column = column_unaliased(binder, expression,
                                   expression->kind == NODE_COLUMN ? scope->last_read : NULL,
                                   scope->last_query ? &scope->last_query->heading : NULL,
                                   (uint32_t)(item - scope->items.items));
        column->at = at;
        // DuckDB's unnest(struct) and Spark's inline() give several columns.
        bool expands = expression->kind == NODE_CALL &&
                       (value->flags & (HAS_EXPANSION | HAS_DOUBT)) == HAS_EXPANSION;
        column->flags |= expands ? COLUMN_EXPANDS : 0;
    }
    column->expr = value;
}

bool item_bind(Binder *binder, Scope *scope, Item *item) {
    bool early = scope->before_grouping;
    if (item->state == ITEM_DONE || item->state == ITEM_BINDING ||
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
    item->state = ITEM_BINDING;
    Expr *value = bind_expression(binder, scope, item->expression);
    scope->clause = clause;
    scope->item = outside;
    scope->parameters = parameters;
    item->state = early && value->flags & (HAS_AGGREGATE | HAS_WINDOW) ? ITEM_TOO_EARLY : ITEM_DONE;
    if (item->state == ITEM_DONE) {
        item_finish(binder, scope, item, value);
    }
    return item->state == ITEM_DONE;
}

static bool find_columns_call(const Node *node, void *context) {
    const Node **found = context;
    if (node->kind == NODE_COLUMNS && !(node->flags & FLAG_UNPACKED) && !*found) {
        *found = node;
    }
    return node->kind != NODE_QUERY && !*found;
}

static Item item_waiting(Binder *binder, const Node *node) {
    Item item = {.expression = node->first, .column.at = span_at(binder, node)};
    if (node->name) {
        item.column =
            column_named(binder->tree, node->name, node->flags & FLAG_QUOTED, NULL, item.column.at);
        item.aliased = true;
        if (binder->dialect->unnamed == UNNAMED_VERBATIM && node->name->text[0] == ' ') {
            item.column.flags = COLUMN_GUESSED | COLUMN_EXPANDS; // MySQL trims it
        }
    }
    return item;
}

// min(COLUMNS(*)) is one item for each column.
static void expand_columns_call(Binder *binder, Scope *scope, const Node *node, const Node *call) {
    Columns matches = star_columns(binder, scope, call);
    bool open = false;
    EACH (const Column, match, matches) {
        open |= match->remainder != NULL;
    }
    if (node->name || (node->first != call && (open || !binder->dialect->names_follow_input))) {
        // We cannot tell what the columns are called. Without `matched`, the call is all of them.
        Item item = item_waiting(binder, node);
        item.aliased = false;
        item.unplaced = true;
        item.expression = node;
        PUSH(binder->arena, scope->items, item);
        return;
    }
    EACH (const Column, match, matches) {
        Item item = {.column = *match, .state = ITEM_DONE};
        if (node->first != call) {
            item = (Item){.column = *match, .expression = node->first, .matched = match};
        }
        PUSH(binder->arena, scope->items, item);
    }
}

static Node *append_copy(Binder *binder, Node *parent, const Node *child) {
    Node *copy = arena_copy(binder->arena, child, sizeof *child);
    copy->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = copy;
    return parent->last = copy;
}

Node *stack_column(Binder *binder, const Node *call, uint32_t index, uint32_t width) {
    if (call->kind != NODE_CALL || !name_is(call->name, "stack") || !call->first ||
        call->first->kind != NODE_NUMBER || side_routine(binder->unit->side, call->name)) {
        return NULL;
    }
    unsigned long rows = strtoul(call->first->name->text, NULL, 10);
    if (!rows || (node_child_count(call) - 2) / rows + 1 != width) {
        return NULL;
    }
    Node *list = NEW(binder->arena, Node);
    *list = (Node){.kind = NODE_LIST, .start = call->start, .end = call->end};
    Node *bare = append_copy(binder, list, call);
    bare->first = bare->last = NULL;
    append_copy(binder, bare, call->first);
    uint32_t place = 0;
    for (const Node *argument = call->first->next; argument; argument = argument->next) {
        if (place++ % width == index) {
            append_copy(binder, list, argument);
        }
    }
    return list;
}

// explode(m) AS (k, v)
static void expand_alias_list(Binder *binder, Scope *scope, const Node *node, const Node *names) {
    uint32_t position = 0;
    EACH_CHILD (name, names) {
        Node *number = NEW(binder->arena, Node);
        *number = (Node){.kind = NODE_NUMBER};
        number->name = intern_string(binder->worker, text_format(binder->arena, "%u", position++));
        Node *call = arena_copy(binder->arena, node->first, sizeof *call);
        call->next = number;
        Node *pair = NEW(binder->arena, Node);
        *pair = (Node){.kind = NODE_LIST, .start = node->start, .end = node->end};
        pair->first = call;
        pair->last = number;
        Item item = item_waiting(binder, name);
        Node *stacked = stack_column(binder, node->first, position - 1, node_child_count(names));
        item.expression = stacked ? stacked : pair;
        PUSH(binder->arena, scope->items, item);
    }
}

// DuckDB's unnest(s) of a struct is s.*, and ignores any alias. Else returns the expression.
static const Node *struct_as_star(Binder *binder, Scope *scope, const Node *expression) {
    const Node *column = expression->first;
    if (expression->kind != NODE_CALL || binder->dialect->unnest != UNNEST_NAMED_UNNEST ||
        !name_is(expression->name, "unnest") || !column || column->next ||
        column->kind != NODE_COLUMN) {
        return expression;
    }
    const Expr *value = probe_column(binder, scope, column);
    if (!value || !value->type || !(value->type->flags & TYPE_BUILT)) {
        return expression;
    }
    Node *star = arena_copy(binder->arena, expression, sizeof *expression);
    star->kind = NODE_STAR;
    return star;
}

// t.* AS (a, b)
static void expand_renamed_star(Binder *binder, Scope *scope, const Node *star) {
    Range listed = range_of(binder, star_columns(binder, scope, star), false);
    Heading renamed = heading_renamed(binder, listed.heading, star->next);
    EACH (const Column, column, renamed.columns) {
        PUSH(binder->arena, scope->items,
             (Item){.column = *column, .state = ITEM_DONE, .aliased = column->key != NULL});
    }
}

static void expand_item(Binder *binder, Scope *scope, const Node *node) {
    const Node *expression = struct_as_star(binder, scope, node->first);
    const Node *picker = NULL;
    if (binder->unit->picks_columns && expression->kind != NODE_STAR) {
        node_walk(expression, find_columns_call, &picker);
    }
    if (expression->kind == NODE_STAR && expression->next && expression->next->first) {
        expand_renamed_star(binder, scope, expression);
    } else if (expression->kind == NODE_STAR ||
               (expression->kind == NODE_CALL && name_is(expression->name, "@star"))) {
        Items items = star_expand(binder, scope, expression);
        if (!scope->items.count && !node->next) {
            scope->items = items;
            return;
        }
        EACH (const Item, item, items) {
            PUSH(binder->arena, scope->items, *item);
        }
    } else if (picker) {
        expand_columns_call(binder, scope, node, picker);
    } else if (expression->next && expression->next->first) {
        expand_alias_list(binder, scope, node, expression->next);
    } else if (symbols_name_of_item(node)) {
        Item item = {.expression = node->first,
                     .column.at = span_at(binder, node),
                     .unplaced = true,
                     .symbolic_name = symbols_name_of_item(node)};
        scope->has_symbolic_items = true;
        PUSH(binder->arena, scope->items, item);
    } else {
        PUSH(binder->arena, scope->items, item_waiting(binder, node));
    }
}

void items_expand(Binder *binder, Scope *scope, const Node *items) {
    uint32_t written = node_child_count(items);
    scope->items = (Items){arena_take(binder->arena, written * sizeof(Item)), 0, written};
    EACH_CHILD (node, items) {
        if (node->kind == NODE_ITEM) {
            expand_item(binder, scope, node);
        } else {
            scope->excluded = node;
        }
        if (scope->items.count > MOST_COLUMNS) {
            binder_give_up(binder, "too-large", span_at(binder, node),
                           "the select list has more than 100,000 columns");
            scope->items.count = 0;
            return;
        }
    }
    EACH (Item, item, scope->items) {
        if (item->aliased) {
            void **slot = map_slot(binder->arena, &scope->aliases, map_key(item->column.key));
            item->same_alias = *slot;
            *slot = item;
        }
    }
    items_note_unaliased(binder, scope);
}

Range items_range(Binder *binder, Scope *scope) {
    uint32_t count = scope->items.count;
    Columns columns = {arena_take(binder->arena, count * sizeof(Column)), 0, count};
    EACH (Item, item, scope->items) {
        if (item_bind(binder, scope, item)) {
            PUSH(binder->arena, columns, item->column);
        }
    }
    return range_of(binder, columns, true);
}
