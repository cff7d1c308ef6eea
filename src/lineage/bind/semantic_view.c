#include "lineage/bind/semantic_view.h"

typedef struct {
    Binder *binder;
    const Range *view;
    Expr *value;
    Role role;
    bool unknown;
} Gathering;

static bool add_field(const Node *node, void *context) {
    Gathering *fields = context;
    fields->unknown |= node->kind == NODE_STAR || node->kind == NODE_QUERY ||
                       node->kind == NODE_LAMBDA || node->kind == NODE_POSITION;
    if (node->kind == NODE_COLUMN) {
        Found found = range_find(fields->binder, fields->view, key_of(fields->binder, node));
        fields->unknown |= !found.exact || node->first != node->last;
        if (found.exact) {
            expr_add(fields->binder->tree, fields->value,
                     expr_read_at(fields->binder->tree, found.expr, span_at(fields->binder, node)),
                     fields->role);
        }
    }
    return !fields->unknown;
}

// A value that reads the fields that the item names. NULL if they are not all known.
static Expr *bind_fields(Binder *binder, Scope *scope, const Range *view, const Node *item,
                         Role role) {
    Gathering fields = {binder, view, bind_syntax(binder, scope, item->first), role, false};
    node_walk(item->first, add_field, &fields);
    return fields.unknown ? NULL : fields.value;
}

const Query *bind_semantic_view(Binder *binder, Scope *scope, const Node *call) {
    const Name *stored = NULL;
    const Query *view = read_table(binder, scope->env, call->first, &stored);
    From from = from_single(binder, view, NULL);
    Query *query = query_new(binder->tree, QUERY_OPAQUE);
    Expr *grain = expr_opaque(binder->tree, "semantic view");
    query->inputs = from.inputs;
    query->flags = QUERY_SHUFFLES;
    for (const Node *part = call->first->next; part; part = part->next) {
        bool filters = name_is(part->name, "where");
        bool measures = name_is(part->name, "metrics");
        EACH_CHILD (item, part) {
            const Node *named = item->name ? item : item->first;
            Expr *value = bind_fields(binder, scope, from.ranges.items, item,
                                      measures ? ROLE_AGGREGATION : ROLE_TRANSFORMATION);
            if (!value || (!filters && !item->name && named->kind != NODE_COLUMN)) {
                return NULL;
            }
            // A metric's table decides which rows there are, and its value does not.
            expr_mix(grain, hash_pair(part->name->hash, syntax_hash(binder, item->first, false)));
            if (!measures) {
                expr_add(binder->tree, grain, expr_copy(binder->tree, value),
                         filters ? ROLE_FILTER : ROLE_GROUP_BY);
            }
            if (!filters) {
                PUSH(binder->arena, query->heading.columns,
                     column_named(binder->tree, named->name, named->flags & FLAG_QUOTED, value,
                                  span_at(binder, item)));
            }
        }
    }
    query->detail = expr_step(binder, grain, "semantic view", call);
    return query->heading.columns.count ? binder_complete(binder, &scope->env, query) : NULL;
}
