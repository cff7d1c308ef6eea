// Queries: WITH, recursion, pipes, and the clauses after a body that is not a plain SELECT.
#include "lineage/resolver.h"

const Relation *relation_renamed(Resolver *resolver, const Relation *relation, const Node *names) {
    if (!names || !names->first) {
        return relation;
    }
    Relation *renamed = relation_new(resolver, relation->stream);
    bool overlong =
        relation->spreads && !relation->open && node_child_count(names) > relation->columns.count;
    uint32_t placed = overlong ? 0 : relation_placed_count(relation);
    uint32_t count = 0;
    EACH_CHILD (name, names) {
        if (name->kind != NODE_NAME && name->kind != NODE_DEFINITION) {
            continue;
        }
        // DuckDB ignores a name too many, and a struct may spread into more columns than we see.
        if (count >= relation->columns.count && !relation->spreads) {
            break;
        }
        Value value = count < placed || relation->open
                          ? relation_value_at(resolver, relation, count)
                          : relation_values(resolver, relation, false, ROLE_TRANSFORMATION);
        if (count >= placed) {
            value_add_number(&value, count);
        }
        const Node *type = node_child(name, NODE_TYPE);
        if (type) {
            value = value_under(resolver, value, (Value){.hash = syntax_hash(resolver, type, true)},
                                ROLE_IDENTITY);
            value.shape = NULL;
        }
        Column column = column_named(resolver, name->name, name->flags & FLAG_QUOTED, value,
                                     span_at(resolver, name));
        column.type = type             ? type_name(resolver, type)
                      : count < placed ? relation->columns.items[count].type
                                       : NULL;
        PUSH(resolver->arena, renamed->columns, column);
        count++;
    }
    if (relation->open && count > placed) {
        PUSH(resolver->arena, renamed->columns,
             column_of_remainder(resolver, relation_value_at(resolver, relation, count),
                                 span_at(resolver, names)));
    }
    for (uint32_t i = count; count <= placed && i < relation->columns.count; i++) {
        PUSH(resolver->arena, renamed->columns, relation->columns.items[i]);
    }
    return relation_finish(resolver->arena, renamed);
}

static const Node *query_body(const Node *query) {
    return query->first->kind == NODE_WITH ? query->first->next : query->first;
}

// The clauses after the body apply to it as they would to SELECT * FROM (body).
static const Relation *apply_clauses(Resolver *resolver, Env env, const Relation *body,
                                     const Node *query) {
    if (!query_body(query)->next) {
        return body;
    }
    Node *parts = NEW_ARRAY(resolver->arena, Node, 6);
    const NodeKind kinds[] = {NODE_SELECT, NODE_ITEMS, NODE_ITEM, NODE_STAR, NODE_FROM, NODE_INPUT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        parts[i] = (Node){.kind = kinds[i], .start = query->start, .end = query->end};
        if (kinds[i] != NODE_STAR && kinds[i] != NODE_INPUT) {
            parts[i].first = parts[i].last = &parts[i + 1];
        }
    }
    parts[0].last = parts[1].next = &parts[4];
    env.input = body;
    // DuckDB lets ORDER BY use the names of any branch, and what we cannot find may be any column.
    bool lenient = query_body(query)->kind == NODE_SETS && resolver->dialect->names_follow_input;
    resolver->lenient += lenient;
    uint32_t missed = resolver->names_missed;
    const Relation *result = resolve_select(resolver, env, parts, query);
    resolver->lenient -= lenient;
    if (missed == resolver->names_missed) {
        return result;
    }
    Value atom = relation_everything(resolver, result, ROLE_SORT);
    value_add_hash(&atom, syntax_hash(resolver, query, false));
    return relation_sealed(resolver, result, atom);
}

static const Relation *resolve_recursion(Resolver *resolver, Cte *cte, const Node *query) {
    Env env = resolve_with(resolver, cte->env, node_child(query, NODE_WITH));
    const Node *sets = query_body(query);
    const Relation *anchor = relation_as_table(
        resolver,
        relation_renamed(resolver, resolve_query(resolver, env, sets->first), cte->node->first));
    Value seed = value_start(resolver, TAG_SELF);
    value_add(resolver, &seed, anchor->stream.rows.value, ROLE_IDENTITY);
    value_add_number(&seed, resolver->recursions++);
    const Relation *symbols = feedback_symbols(resolver, anchor, seed, false);
    cte->relation = symbols;
    const Relation *result = resolve_sets(resolver, env, anchor, sets->first->next);
    result = apply_clauses(resolver, env, result, query);
    resolver->recursions--;
    return feedback_close(resolver, symbols, result);
}

// SEARCH, CYCLE and USING KEY read any column, and may add some.
static const Relation *apply_cte_clause(Resolver *resolver, const Cte *cte,
                                        const Relation *relation, const Node *clause) {
    Scope scope = {.env = cte->env, .from = from_single(resolver, relation, NULL)};
    Value atom = value_leaving(resolve_unmodelled(resolver, &scope, clause), cte->env.level);
    Relation *sealed = relation_copy(resolver, relation_sealed(resolver, relation, atom));
    PUSH(resolver->arena, sealed->columns,
         column_of_remainder(resolver, atom, span_at(resolver, clause)));
    return relation_finish(resolver->arena, sealed);
}

const Relation *cte_relation(Resolver *resolver, Cte *cte) {
    if (cte->relation) {
        return cte->relation;
    }
    const Node *body = cte->node->first->next;
    if (cte->resolving || body->kind != NODE_QUERY) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, cte->node->first),
                         cte->resolving ? "this CTE reads itself in a way that is not modelled"
                                        : "a CTE that writes is not modelled");
        return relation_unknown(resolver, value_start(resolver, TAG_ABSENT), (Span){0});
    }
    cte->resolving = true;
    uint32_t generators = resolver->generators;
    const Relation *relation =
        cte->recursive
            ? resolve_recursion(resolver, cte, body)
            : relation_renamed(resolver, resolve_query(resolver, cte->env, body), cte->node->first);
    relation = relation_as_table(resolver, relation);
    for (const Node *clause = body->next; clause; clause = clause->next) {
        if (clause->kind == NODE_UNMODELLED) {
            relation = apply_cte_clause(resolver, cte, relation, clause);
        } else if (generators != resolver->generators || relation_draws(relation)) {
            // Whether it is MATERIALIZED decides whether two reads see the same draws.
            relation = relation_redrawn(resolver, relation, syntax_hash(resolver, clause, false));
        }
    }
    cte->resolving = false;
    cte->relation = relation;
    return relation;
}

Env resolve_with(Resolver *resolver, Env env, const Node *with) {
    if (!with) {
        return env;
    }
    Cte *ctes = NEW_ARRAY(resolver->arena, Cte, node_child_count(with));
    uint32_t count = 0;
    EACH_CHILD (node, with) {
        if (node->kind != NODE_CTE && !(node->kind == NODE_ITEM && node->name)) {
            resolver_give_up(resolver, "unsupported", span_at(resolver, node),
                             "this part of WITH is not modelled");
            continue;
        }
        Cte *cte = &ctes[count++];
        *cte = (Cte){.node = node, .env = env, .next = env.ctes};
        cte->key = key_of(resolver, node->kind == NODE_CTE ? node->first : node);
        cte->recursive = node->kind == NODE_CTE &&
                         cte_reads_itself(resolver->worker, resolver->dialect, with, node);
        cte->any_named = node->kind == NODE_ITEM || (env.ctes && env.ctes->any_named);
        env.ctes = cte;
        if (resolver->dialect->dynamic_ctes && node->kind == NODE_CTE) {
            note_table_name(resolver, node->first, cte);
        }
        if (cte->recursive) {
            cte->env.ctes = cte;
        }
    }
    for (uint32_t i = 0; i + 1 < count; i++) {
        ctes[i].env.later = &ctes[i + 1];
        ctes[i].env.later_count = count - i - 1;
        ctes[i].env.later_seen = with->flags & FLAG_RECURSIVE;
    }
    // Also those that nothing reads: a name that they lack stops the query from running.
    for (uint32_t i = 0; i < count; i++) {
        if (ctes[i].node->kind == NODE_CTE) {
            cte_relation(resolver, &ctes[i]);
        }
    }
    return env;
}

static const Relation *resolve_pipe(Resolver *resolver, Env env, const Node *pipe) {
    const Relation *relation = resolve_query(resolver, env, pipe->first);
    for (const Node *stage = pipe->first->next; stage; stage = stage->next) {
        env.input = relation;
        env.piped = true;
        relation = resolve_query(resolver, env, stage);
    }
    return relation;
}

static const Relation *resolve_by_kind(Resolver *resolver, Env env, const Node *node) {
    switch (node->kind) {
    case NODE_SELECT:
        return resolve_select(resolver, env, node, NULL);
    case NODE_SETS:
        return resolve_sets(resolver, env, resolve_query(resolver, env, node->first),
                            node->first->next);
    case NODE_VALUES:
        return resolve_values(resolver, env, node);
    case NODE_PIPE:
        return resolve_pipe(resolver, env, node);
    case NODE_QUERY:
        env = resolve_with(resolver, env, node_child(node, NODE_WITH));
        if (query_body(node)->kind == NODE_SELECT) {
            return resolve_select(resolver, env, query_body(node), node);
        }
        return apply_clauses(resolver, env, resolve_query(resolver, env, query_body(node)), node);
    default:
        resolver_give_up(resolver, "unsupported", span_at(resolver, node),
                         "this kind of query is not modelled");
        return NULL;
    }
}

const Relation *resolve_query(Resolver *resolver, Env env, const Node *node) {
    const Relation *relation = NULL;
    if (resolver_enter(resolver, node)) {
        relation = resolve_by_kind(resolver, env, node);
        resolver_leave(resolver);
    }
    return relation ? relation
                    : relation_unknown(resolver, value_start(resolver, TAG_ABSENT), (Span){0});
}
