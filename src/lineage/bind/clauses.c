#include "lineage/bind/clauses.h"

#include "lineage/bind/named.h"
#include "sql/settings.h"

static void seal_input(Binder *binder, Scope *scope, const Expr *detail, const Node *clause) {
    Query *sealed = from_enclose(binder, &scope->from, QUERY_OPAQUE);
    sealed->flags = QUERY_SHUFFLES;
    sealed->detail = detail;
    sealed->what = "clause";
    sealed->at = span_at(binder, clause);
    if (clause->kind == NODE_UNMODELLED) { // CONNECT BY brings LEVEL
        Column any = column_named(binder->tree, clause->name, false,
                                  expr_new(binder->tree, EXPR_STEP, NULL), sealed->at);
        any.key = NULL;
        any.flags = COLUMN_EXPANDS | COLUMN_HIDDEN;
        PUSH(binder->arena, sealed->heading.columns, any);
        PUSH(binder->arena, scope->from.ranges,
             range_of(binder, (Columns){arena_copy(binder->arena, &any, sizeof any), 1, 1}, false));
    }
    from_reopen(binder, &scope->env, &scope->from, sealed);
}

void clauses_bind_input(Binder *binder, Scope *scope, const Node *query) {
    if (binder->dialect->aliases_everywhere) {
        named_add_inner(binder, scope, query);
    }
    Cte *own = scope->env.ctes;
    scope->env.ctes = binder->dialect->aliases_everywhere ? named_with_aliases(binder, scope) : own;
    bind_from(binder, scope, node_child(scope->select, NODE_FROM));
    scope->env.ctes = own;
    if (binder->dialect->join_marks) {
        join_seal_marked(binder, scope);
    }
    EACH_CHILD (clause, scope->select) {
        if (clause->kind == NODE_SAMPLE) {
            bind_sample(binder, scope, clause);
        } else if (clause->kind == NODE_UNMODELLED) {
            seal_input(binder, scope, bind_unmodelled(binder, scope, clause), clause);
            scope->fills = true; // it may also name the select list's aliases
        } else if (clause->kind == NODE_OPTION && !name_is(clause->name, "as struct") &&
                   !name_is(clause->name, "as value")) {
            seal_input(binder, scope, bind_syntax(binder, scope, clause), clause);
        }
    }
    if (scope->expands_over && scope->expands_over != scope->from.inputs.items->id) {
        binder_give_up(binder, "unsupported", span_at(binder, scope->select),
                       "a call that returns rows within this FROM is not modelled");
        scope->expansions.count = 0;
    }
    scope->has_sets =
        node_child(node_child(scope->select, NODE_GROUP), NODE_GROUPING) && GUARD(rollup_nulls);
    scope->clause = CLAUSE_SELECT;
    items_expand(binder, scope, node_child(scope->select, NODE_ITEMS));
}

Exprs clauses_bind_conditions(Binder *binder, Scope *scope, NodeKind kind, Clause clause) {
    Exprs conditions = {0};
    scope->clause = clause;
    EACH_CHILD (node, scope->select) {
        uint32_t at = conditions.count;
        if (node->kind == kind) {
            bind_conjuncts(binder, scope, node->first, "filter", &conditions);
        }
        // PREWHERE comes before FINAL and the joins, so it is no ordinary filter.
        for (; at < conditions.count && name_is(node->name, "prewhere"); at++) {
            Expr *early = expr_new(binder->tree, EXPR_OPAQUE, node->name);
            expr_add(binder->tree, early, conditions.items[at], ROLE_IDENTITY);
            expr_add(binder->tree, early, expr_new(binder->tree, EXPR_ROWS, NULL), ROLE_POSSIBLE);
            conditions.items[at] = early;
        }
    }
    return GUARD(filter) ? conditions : (Exprs){0};
}

Exprs clauses_bind_keys(Binder *binder, Scope *scope, const Node *first, const char *what) {
    Exprs keys = {0};
    for (const Node *key = first; key; key = key->next) {
        Expr *value = bind_key(binder, scope, key, true);
        PUSH(binder->arena, keys, what ? expr_step(binder, value, what, key) : value);
    }
    return keys;
}

// These read the select list alone. FOR XML AUTO and FOR JSON AUTO read the tables' aliases too.
static bool formats_output(const Node *clause) {
    return clause->kind == NODE_UNMODELLED &&
           (name_is(clause->name, "for xml path") || name_is(clause->name, "for json path"));
}

// ClickHouse's SETTINGS can change what a name, a join or a union means, and can filter and limit.
static bool changes_reading(const Node *settings) {
    for (const Node *setting = name_is(settings->name, "settings") ? settings->first : NULL;
         setting; setting = setting->next) {
        if (!setting_is_plain(setting->first->last->name)) {
            return true;
        }
    }
    return false;
}

Exprs clauses_bind_tail(Binder *binder, Scope *scope, const Node *query) {
    Exprs tail = {0};
    for (const Node *clause = query ? query->first : NULL; clause; clause = clause->next) {
        Expr *detail = NULL;
        if (clause->kind == NODE_LIMIT || clause->kind == NODE_LIMIT_BY) {
            detail = bind_limit(binder, scope, clause);
            Exprs keys = clauses_bind_keys(
                binder, scope, clause->kind == NODE_LIMIT ? NULL : clause->first->next, NULL);
            EACH (const Expr *const, key, keys) {
                expr_add(binder->tree, detail, *key, ROLE_GROUP_BY);
            }
        } else if (clause->kind == NODE_OPTION || formats_output(clause)) {
            detail = bind_syntax(binder, scope, clause);
        } else if (clause->kind == NODE_UNMODELLED) {
            detail = bind_unmodelled(binder, scope, clause);
        }
        if (clause->kind == NODE_OPTION && changes_reading(clause)) {
            binder_give_up(binder, "unsupported", span_at(binder, clause),
                           "one of these settings may change what the query means");
        }
        if (detail) {
            PUSH(binder->arena, tail, detail);
        }
    }
    return tail;
}
