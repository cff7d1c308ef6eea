#include "lineage/bind/named.h"

static Cte *with_name(Binder *binder, Cte *ctes, const Node *node, const Name *key) {
    Cte named = {.key = key, .node = node, .next = ctes, .any_named = true};
    return arena_copy(binder->arena, &named, sizeof named);
}

// (x + 1 AS y) * y
static void add_inner(Binder *binder, Scope *scope, const Node *parent) {
    EACH_CHILD (node, parent) {
        if (node->kind == NODE_ITEM && node->name && parent->kind != NODE_ITEMS &&
            parent->kind != NODE_REPLACE) {
            scope->env.ctes = with_name(binder, scope->env.ctes, node, key_of(binder, node));
        }
        if (node->kind != NODE_QUERY) {
            add_inner(binder, scope, node);
        }
    }
}

void named_add_inner(Binder *binder, Scope *scope, const Node *query) {
    add_inner(binder, scope, scope->select);
    for (const Node *clause = query ? query->first : NULL; clause; clause = clause->next) {
        if (clause->kind == NODE_ORDER || clause->kind == NODE_LIMIT_BY) {
            add_inner(binder, scope, clause);
        }
    }
}

Cte *named_with_aliases(Binder *binder, const Scope *scope) {
    const Node *items = node_child(scope->select, NODE_ITEMS);
    if (!items) {
        return scope->env.ctes;
    }
    Cte *list = with_name(binder, scope->env.ctes, items, intern_string(binder->worker, "*"));
    EACH_CHILD (item, items) {
        if (item->kind == NODE_ITEM && item->name) {
            const Name *key = key_of(binder, item);
            *map_slot(binder->arena, &list->aliases, map_key(key)) =
                with_name(binder, NULL, item, key);
        }
    }
    return list;
}

static Cte *find(const Scope *scope, const Name *key, bool last_resort) {
    for (Cte *cte = scope->env.ctes; cte && cte->any_named; cte = cte->next) {
        Cte *named = last_resort ? map_get(&cte->aliases, map_key(key)) : cte;
        if (named && named->node->kind == NODE_ITEM && named->key == key && !named->binding) {
            return named;
        }
    }
    return NULL;
}

static Expr *bind_named(Binder *binder, Scope *scope, Cte *named) {
    named->binding = true;
    Expr *value = bind_expression(binder, scope, named->node->first);
    named->binding = false;
    return value;
}

Expr *named_value(Binder *binder, Scope *scope, const Name *key) {
    Cte *named = find(scope, key, false);
    return named ? bind_named(binder, scope, named) : NULL;
}

static bool find_input(const Node *node, void *context) {
    bool *found = context;
    *found |= node->kind == NODE_COLUMN || node->kind == NODE_STAR || node->kind == NODE_QUERY ||
              node->kind == NODE_OVER || (node->kind == NODE_CALL && !node->first);
    return !*found;
}

Expr *named_last_resort(Binder *binder, Scope *scope, const Name *key, bool rivalled) {
    Cte *named = find(scope, key, true);
    bool reads = false;
    if (named && rivalled) { // sum(x) AS x over SELECT x FROM t
        node_walk(named->node->first, find_input, &reads);
    }
    return named && !reads ? bind_named(binder, scope, named) : NULL;
}

Expr *named_lambda(Binder *binder, Scope *scope, const Name *key) {
    Cte *named = find(scope, key, false);
    return named && named->node->first->kind == NODE_LAMBDA ? bind_named(binder, scope, named)
                                                            : NULL;
}
