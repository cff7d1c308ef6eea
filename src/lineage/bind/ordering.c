// ORDER BY, and the clauses that pick rows by their order.
#include "lineage/bind/binder.h"

static Expr *item_at_ordinal(Binder *binder, Scope *scope, const Node *number) {
    unsigned long ordinal = strtoul(number->name->text, NULL, 10);
    bool placed = ordinal >= 1 && ordinal <= scope->items.count;
    for (uint32_t i = 0; placed && i < ordinal; i++) {
        placed = !scope->items.items[i].column.remainder && !scope->items.items[i].unplaced;
    }
    if (placed && item_bind(binder, scope, &scope->items.items[ordinal - 1])) {
        Item *item = &scope->items.items[ordinal - 1];
        item->key |= scope->clause == CLAUSE_GROUP_BY;
        return item_read(binder, item);
    }
    const Heading *all = items_range(binder, scope).heading;
    if (!all->open && binder->dialect->numbers_sort_keys && ordinal &&
        ordinal <= scope->items.count + scope->sort_keys) {
        binder_give_up(binder, "unsupported", span_at(binder, number),
                       "the number may be that of an earlier sort key");
    } else if (!all->open) {
        binder_break(binder, "bad-ordinal", span_at(binder, number), NULL,
                     "the select list has no column number %s", number->name->text);
    }
    return expr_copy(binder->tree, heading_value_at(binder, all, (uint32_t)(ordinal - 1)));
}

// The output columns of that name. NULL if there is none for certain.
static Expr *find_output(Binder *binder, Scope *scope, const Node *name) {
    scope->outputs = scope->outputs ? scope->outputs : items_range(binder, scope).heading;
    const Name *key = key_of(binder, name);
    const Columns *columns = &scope->outputs->columns;
    // Engines differ on which of several they take.
    Candidates values = {0};
    for (const Column *column = heading_column(scope->outputs, key);
         column && column < columns->items + columns->count; column++) {
        if (column->key == key) {
            PUSH(binder->arena, values, expr_copy(binder->tree, column->expr));
            if (!scope->outputs->repeats) {
                break;
            }
        }
    }
    Expr *value = expr_either(binder, &values, true);
    return value ? expr_read_at(binder->tree, value, span_at(binder, name)) : NULL;
}

static bool is_ordinal(const Node *node) {
    return node->kind == NODE_NUMBER &&
           strspn(node->name->text, "0123456789") == node->name->length;
}

// ORDER BY -1 and GROUP BY AUTO name items in some engines, or in some versions of them.
static bool may_name_items(const Binder *binder, const Node *node) {
    if (symbol_may_be_number(node)) {
        return true;
    }
    if (node->kind == NODE_SYNTAX) {
        return name_among(node->name, "+ -") && is_ordinal(node->first);
    }
    return node->kind == NODE_COLUMN && binder->dialect->all_keys && !node->first &&
           !(node->flags & FLAG_QUOTED) && name_among(node->name, binder->dialect->all_keys);
}

// The key as an expression in which no name is an error, and what else it may mean.
static Expr *unsure_key(Binder *binder, Scope *scope, const Node *node, const Expr *other) {
    Expr *value = expr_opaque(binder->tree, "either");
    value->marks = EXPR_VERBATIM;
    binder->lenient++;
    expr_add(binder->tree, value, bind_expression(binder, scope, node), ROLE_IDENTITY);
    binder->lenient--;
    expr_add(binder->tree, value, other, ROLE_IDENTITY);
    return value;
}

static Expr *key_value(Binder *binder, Scope *scope, const Node *node, bool alias_first) {
    if (may_name_items(binder, node)) {
        const Heading *items = items_range(binder, scope).heading;
        return unsure_key(binder, scope, node,
                          columns_together(binder, &items->columns, true, ROLE_IDENTITY));
    }
    if (is_ordinal(node) || (node->kind == NODE_POSITION && alias_first && !node->first &&
                             binder->dialect->names_follow_input)) {
        return item_at_ordinal(binder, scope, node);
    }
    if (alias_first && node->kind == NODE_COLUMN && !node->first) {
        Expr *output = find_output(binder, scope, node);
        if (output) {
            return output;
        }
        Candidates called = {0}; // by a name that the engine makes up
        items_add_called(binder, scope, key_of(binder, node), &called);
        Expr *column = called.count ? probe_column(binder, scope, node) : NULL;
        if (column) {
            PUSH(binder->arena, called, column);
        }
        if (called.count) {
            return expr_either(binder, &called, true);
        }
    }
    // ORDER BY a COLLATE x means the output in DuckDB and the input in PostgreSQL.
    const Node *operand = node->first;
    bool collated = node->kind == NODE_SYNTAX  ? name_is(node->name, "collate")
                    : node->kind == NODE_CHAIN ? name_is(node->last->name, "collate")
                                               : false;
    if (collated && (is_ordinal(operand) || (operand->kind == NODE_COLUMN && !operand->first))) {
        return unsure_key(binder, scope, node, bind_key(binder, scope, operand, alias_first));
    }
    return bind_expression(binder, scope, node);
}

// PostgreSQL makes a string or NULL text once a key names it, so a union can no longer type it.
// Such keys are kept by the item's position, its name or its value, whichever they give.
void note_key_expression(Binder *binder, Scope *scope, const Expr *key) {
    if (!(key->flags & HAS_VARYING)) {
        PUSH(binder->arena, scope->constant_key_exprs, key);
    }
}

bool constant_is_key(Binder *binder, const Scope *scope, const Item *item) {
    const Map *keys = &scope->constant_keys;
    return map_get(keys, (uint64_t)(item - scope->items.items) + 1) ||
           (item->column.key && map_get(keys, map_key(item->column.key))) ||
           exprs_find(binder->tree, &scope->constant_key_exprs, item->column.expr) >= 0;
}

Expr *bind_key(Binder *binder, Scope *scope, const Node *node, bool alias_first) {
    Expr *value = key_value(binder, scope, node, alias_first);
    uint64_t named = is_ordinal(node)            ? strtoul(node->name->text, NULL, 10)
                     : node->kind == NODE_COLUMN ? map_key(key_of(binder, node))
                                                 : 0;
    if (!named) {
        note_key_expression(binder, scope, value);
    } else if (!(value->flags & HAS_VARYING)) {
        *map_slot(binder->arena, &scope->constant_keys, named) = scope;
    }
    return value;
}

void check_all_is_keyword(Binder *binder, const Scope *scope, const Node *clause) {
    if (!(clause->flags & FLAG_ALL)) {
        return;
    }
    const Name *key = dialect_fold(binder->worker, binder->dialect->column_case,
                                   intern_string(binder->worker, "all"), false);
    bool taken = map_get(&scope->aliases, map_key(key));
    EACH (const Range, range, scope->from.ranges) {
        taken |= heading_column(range->heading, key) != NULL;
    }
    if (taken) {
        binder_give_up(binder, "unsupported", span_at(binder, clause),
                       "ALL may mean the column of that name here");
    }
}

static bool is_selected(Binder *binder, const Scope *scope, const Expr *value) {
    tree_spend(binder->tree, scope->items.count);
    EACH (const Item, item, scope->items) {
        if (item->state == ITEM_DONE && exprs_same(binder->tree, item->column.expr, value)) {
            return true;
        }
    }
    return false;
}

Expr *bind_order(Binder *binder, Scope *scope, const Node *order) {
    check_all_is_keyword(binder, scope, order);
    Expr *keys = expr_part(binder->tree, PART_ORDER);
    EACH_CHILD (key, order) {
        const Expr *value =
            order->flags & FLAG_ALL
                ? columns_together(binder, &items_range(binder, scope).heading->columns, false,
                                   ROLE_IDENTITY)
                : bind_key(binder, scope, key->first, true);
        expr_add(binder->tree, keys,
                 expr_step(binder, bind_sort_key(binder, scope, key, value), "sort key", key),
                 ROLE_SORT);
        scope->sort_keys +=
            binder->dialect->numbers_sort_keys && !is_selected(binder, scope, value);
        scope->fills |= node_child(key, NODE_UNMODELLED) != NULL;
    }
    return keys;
}

static Expr *bind_counts(Binder *binder, Scope *scope, const Node *node) {
    Expr *counts = expr_part(binder->tree, PART_LIMIT);
    EACH_CHILD (part, node) {
        expr_add(binder->tree, counts, bind_expression(binder, scope, part), ROLE_FILTER);
    }
    return counts;
}

Expr *bind_limit(Binder *binder, Scope *scope, const Node *limit) {
    return bind_counts(binder, scope, limit->kind == NODE_LIMIT ? limit : limit->first);
}

void bind_sample(Binder *binder, Scope *scope, const Node *sample) {
    Expr *detail = expr_opaque(binder->tree, "sample");
    detail->marks = EXPR_VERBATIM;
    // A seeded sample follows the blocks of storage, which any column may move.
    expr_add(binder->tree, detail,
             sample->flags & FLAG_SEEDED ? from_everything(binder, &scope->from, ROLE_POSSIBLE)
                                         : expr_draw(binder, true),
             ROLE_IDENTITY);
    expr_add(binder->tree, detail, bind_counts(binder, scope, sample), ROLE_IDENTITY);
    expr_add(binder->tree, detail, expr_new(binder->tree, EXPR_ORDER, NULL), ROLE_IDENTITY);
    Query *sampled = from_enclose(binder, &scope->from, QUERY_OPAQUE);
    sampled->flags = QUERY_PASSES;
    sampled->detail = detail;
    sampled->what = "sample";
    sampled->at = span_at(binder, sample);
    from_reopen(binder, &scope->env, &scope->from, sampled);
}
