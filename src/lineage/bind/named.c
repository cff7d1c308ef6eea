#include "lineage/bind/named.h"

static Cte *with_name(Binder *binder, Cte *ctes, const Node *item, bool last_resort) {
    Cte named = {.key = key_of(binder, item), .node = item, .next = ctes};
    named.any_named = true;
    named.last_resort = last_resort;
    return arena_copy(binder->arena, &named, sizeof named);
}

// (x + 1 AS y) * y
static void add_inner(Binder *binder, Scope *scope, const Node *parent) {
    EACH_CHILD (node, parent) {
        if (node->kind == NODE_ITEM && node->name && parent->kind != NODE_ITEMS &&
            parent->kind != NODE_REPLACE) {
            scope->env.ctes = with_name(binder, scope->env.ctes, node, false);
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
    Cte *ctes = scope->env.ctes;
    const Node *items = node_child(scope->select, NODE_ITEMS);
    for (const Node *item = items ? items->first : NULL; item; item = item->next) {
        if (item->kind == NODE_ITEM && item->name) {
            ctes = with_name(binder, ctes, item, true);
        }
    }
    return ctes;
}

static Cte *find(Binder *binder, const Scope *scope, const Name *key, bool last_resort) {
    for (Cte *cte = scope->env.ctes; cte && cte->any_named; cte = cte->next) {
        tree_spend(binder->tree, 1);
        if (cte->node->kind == NODE_ITEM && cte->key == key && !cte->binding &&
            cte->last_resort == last_resort) {
            return cte;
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
    Cte *named = find(binder, scope, key, false);
    return named ? bind_named(binder, scope, named) : NULL;
}

static bool find_input(const Node *node, void *context) {
    bool *found = context;
    *found |= node->kind == NODE_COLUMN || node->kind == NODE_STAR || node->kind == NODE_QUERY ||
              node->kind == NODE_OVER || (node->kind == NODE_CALL && !node->first);
    return !*found;
}

Expr *named_last_resort(Binder *binder, Scope *scope, const Name *key, bool rivalled) {
    Cte *named = find(binder, scope, key, true);
    bool reads = false;
    if (named && rivalled) { // sum(x) AS x over SELECT x FROM t
        node_walk(named->node->first, find_input, &reads);
    }
    return named && !reads ? bind_named(binder, scope, named) : NULL;
}

Expr *named_lambda(Binder *binder, Scope *scope, const Name *key) {
    Cte *named = find(binder, scope, key, false);
    return named && named->node->first->kind == NODE_LAMBDA ? bind_named(binder, scope, named)
                                                            : NULL;
}
