// Queries: WITH, recursion, pipes, and the clauses after a body that is not a plain SELECT.
#include "lineage/bind/binder.h"

static const Node *query_body(const Node *query) {
    return query->first->kind == NODE_WITH ? query->first->next : query->first;
}

// The clauses after the body apply to it as they would to SELECT * FROM (body).
static const Query *apply_clauses(Binder *binder, Env env, const Query *body, const Node *query) {
    if (!query_body(query)->next) {
        return body;
    }
    Node *parts = NEW_ARRAY(binder->arena, Node, 6);
    const NodeKind kinds[] = {NODE_SELECT, NODE_ITEMS, NODE_ITEM, NODE_STAR, NODE_FROM, NODE_INPUT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        parts[i] = (Node){.kind = kinds[i], .start = query->start, .end = query->end};
        if (kinds[i] != NODE_STAR && kinds[i] != NODE_INPUT) {
            parts[i].first = parts[i].last = &parts[i + 1];
        }
    }
    parts[0].last = parts[1].next = &parts[4];
    Piped input = {body, &body->heading, {0}};
    env.input = &input;
    // If ORDER BY may use the names within a branch, what we cannot find may be any column.
    bool lenient = query_body(query)->kind == NODE_SETS && binder->dialect->sorts_by_branches;
    binder->lenient += lenient;
    uint32_t missed = binder->names_missed;
    const Query *result = bind_select(binder, env, parts, query, NULL);
    binder->lenient -= lenient;
    return missed == binder->names_missed
               ? result
               : query_sealed(binder, result, syntax_hash(binder, query, false),
                              expr_whole_query(binder, result, ROLE_SORT));
}

const Query *recursion_start(Binder *binder, Query *recursion, const Query *like) {
    Query *previous = query_new(binder->tree, QUERY_PREVIOUS);
    previous->id = query_add_input(binder->tree, recursion, like, JOIN_INNER)->id;
    previous->heading.first_wins = like->heading.first_wins;
    static const NameList none;
    EACH (const Column, first, like->heading.columns) {
        // The first round gives the types, unless the model's own table does.
        bool typed = !(recursion->flags & QUERY_OWN_ROWS) &&
                     dialect_among(binder->dialect, TESTED) &&
                     family_of(first->type) != FAMILY_NULL;
        const Type *type = typed ? type_unfollowed(binder->tree, first->type) : NULL;
        PUSH(binder->arena, previous->heading.columns,
             (Column){.name = first->name,
                      .key = first->key,
                      .remainder = first->remainder ? &none : NULL,
                      .name_hash = first->name_hash,
                      .at = first->at,
                      .flags = first->flags &
                               ~(COLUMN_LITERAL | COLUMN_NOT_NULL | COLUMN_POSITIVE | COLUMN_ECHO),
                      .type = type_flagged(binder->arena, type, 0, TYPE_BINARY)});
    }
    heading_finish(binder->arena, &previous->heading);
    recursion->id = binder->recursions++;
    return previous;
}

const Query *recursion_finish(Binder *binder, Query *recursion, const Query *rounds) {
    binder->recursions--;
    const Input *all = query_add_input(binder->tree, recursion, rounds, JOIN_INNER);
    const Columns *like = &recursion->inputs.items->query->heading.columns;
    recursion->heading.first_wins = rounds->heading.first_wins;
    static const NameList none;
    for (uint32_t i = 0; i < rounds->heading.columns.count; i++) {
        Column column = input_column(binder->tree, all, i);
        bool kept = recursion->flags & QUERY_OWN_ROWS ||
                    (i < like->count && types_same(like->items[i].type, column.type));
        ((Expr *)column.expr)->type = kept ? type_unfollowed(binder->tree, column.type) : NULL;
        column.remainder = column.remainder ? &none : NULL;
        PUSH(binder->arena, recursion->heading.columns, column);
    }
    return query_complete(binder->tree, recursion);
}

static const Query *bind_recursion(Binder *binder, Cte *cte, const Node *query) {
    Env env = bind_with(binder, cte->env, node_child(query, NODE_WITH));
    const Node *sets = query_body(query);
    const Query *anchor = query_as_table(
        binder, query_renamed(binder, bind_query(binder, env, sets->first), cte->node->first));
    Query *recursion = query_new(binder->tree, QUERY_RECURSION);
    cte->query = recursion_start(binder, recursion, anchor);
    const Query *rounds = bind_sets(binder, env, anchor, sets->first->next);
    return recursion_finish(binder, recursion, apply_clauses(binder, env, rounds, query));
}

// SEARCH, CYCLE and USING KEY read any column, and may add some.
static const Query *apply_cte_clause(Binder *binder, const Cte *cte, const Query *query,
                                     const Node *clause) {
    Scope scope = {.env = cte->env, .from = from_single(binder, query, NULL)};
    Query *sealed = from_enclose(binder, &scope.from, QUERY_OPAQUE);
    sealed->detail = bind_unmodelled(binder, &scope, clause);
    sealed->heading.first_wins = query->heading.first_wins;
    PUSH(binder->arena, sealed->heading.columns,
         column_of_remainder(binder->tree, expr_new(binder->tree, EXPR_STEP, NULL),
                             span_at(binder, clause)));
    return binder_complete(binder, &cte->env, sealed);
}

// Whether it is MATERIALIZED decides whether two reads see the same draws.
static const Query *apply_cte_option(Binder *binder, const Cte *cte, const Query *query,
                                     const Node *option) {
    if (!binder->tree->draws) {
        return query;
    }
    Query *drawn = query_over(binder->tree, QUERY_SELECT, query);
    drawn->flags = QUERY_REDRAWS;
    drawn->word = syntax_hash(binder, option, false);
    return binder_complete(binder, &cte->env, drawn);
}

const Query *cte_query(Binder *binder, Cte *cte) {
    if (cte->query) {
        binder->refusal = binder->refusal ? binder->refusal : cte->refusal;
        return cte->query;
    }
    const Node *body = cte->node->first->next;
    if (cte->binding || body->kind != NODE_QUERY) {
        binder_give_up(binder, "unsupported", span_at(binder, cte->node->first),
                       cte->binding ? "this CTE reads itself in a way that is not modelled"
                                    : "a CTE that writes is not modelled");
        return query_unknown(binder, expr_absent(binder), (Span){0});
    }
    cte->binding = true;
    const Query *query = cte->recursive ? bind_recursion(binder, cte, body)
                                        : query_renamed(binder, bind_query(binder, cte->env, body),
                                                        cte->node->first);
    query = query_as_table(binder, query);
    for (const Node *clause = body->next; clause; clause = clause->next) {
        query = clause->kind == NODE_UNMODELLED ? apply_cte_clause(binder, cte, query, clause)
                                                : apply_cte_option(binder, cte, query, clause);
    }
    cte->binding = false;
    cte->query = query;
    if (query->flags & QUERY_CLOSED) { // what it names must exist, even if nothing reads it
        PUSH(binder->arena, binder->tree->roots, query);
    }
    return query;
}

Env bind_with(Binder *binder, Env env, const Node *with) {
    if (!with) {
        return env;
    }
    Cte *ctes = NEW_ARRAY(binder->arena, Cte, node_child_count(with));
    uint32_t count = 0;
    EACH_CHILD (node, with) {
        if (node->kind != NODE_CTE && !(node->kind == NODE_ITEM && node->name)) {
            binder_give_up(binder, "unsupported", span_at(binder, node),
                           "this part of WITH is not modelled");
            continue;
        }
        Cte *cte = &ctes[count++];
        *cte = (Cte){.node = node, .env = env, .next = env.ctes};
        cte->key = key_of(binder, node->kind == NODE_CTE ? node->first : node);
        cte->recursive =
            node->kind == NODE_CTE && cte_reads_itself(binder->worker, binder->dialect, with, node);
        cte->any_named = node->kind == NODE_ITEM || (env.ctes && env.ctes->any_named);
        env.ctes = cte;
        if (binder->dialect->dynamic_ctes && node->kind == NODE_CTE) {
            note_table_name(binder, node->first, cte);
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
            const Diagnostic *refusal = binder->refusal;
            cte_query(binder, &ctes[i]);
            if (binder->dialect->id == DIALECT_DUCKDB) { // which does not look at their types
                ctes[i].refusal = binder->refusal;
                binder->refusal = refusal;
            }
        }
    }
    return env;
}

static const Query *bind_pipe(Binder *binder, Env env, const Node *pipe) {
    const Query *query = NULL;
    EACH_CHILD (stage, pipe) {
        Piped *piped = NEW(binder->arena, Piped);
        if (stage->next && query_body(stage)->kind == NODE_SELECT) {
            Env own = bind_with(binder, env, node_child(stage, NODE_WITH));
            query = bind_select(binder, own, query_body(stage), stage, piped);
        } else {
            query = bind_query(binder, env, stage);
            piped->heading = &query->heading;
        }
        piped->query = query;
        env.input = piped;
    }
    return query;
}

static bool find_json(const Node *node, void *found) {
    *(bool *)found |= (node->kind == NODE_CALL || node->kind == NODE_UNMODELLED) && node->name &&
                      strstr(node->name->lower->text, "json");
    return true;
}

// FOR JSON nests what is JSON as it is written, and quotes a column that holds the same text. AUTO
// names its elements as FROM spells the tables.
static const Query *apply_format(Binder *binder, const Query *query, const Node *node) {
    const Node *format = binder->dialect->json_is_text ? node_child(node, NODE_UNMODELLED) : NULL;
    const Node *from = node_child(query_body(node), NODE_FROM);
    const Node *items = node_child(query_body(node), NODE_ITEMS);
    Hash written = {0};
    if (!format || !format->name || !items) {
        return query;
    }
    EACH_CHILD (item, items) {
        bool json = false;
        node_walk(item, find_json, &json);
        written = json ? hash_pair(written, syntax_hash(binder, item, false)) : written;
    }
    if (from && text_ends_with(name_text(format->name), " auto")) {
        written = hash_pair(written, syntax_hash(binder, from, true));
    }
    return hash_is_zero(written) ? query : query_sealed(binder, query, written, NULL);
}

static const Query *bind_by_kind(Binder *binder, Env env, const Node *node) {
    switch (node->kind) {
    case NODE_SELECT:
        return bind_select(binder, env, node, NULL, NULL);
    case NODE_SETS:
        return bind_sets(binder, env, bind_query(binder, env, node->first), node->first->next);
    case NODE_VALUES:
        return bind_values(binder, env, node);
    case NODE_PIPE:
        return bind_pipe(binder, env, node);
    case NODE_QUERY:
        env = bind_with(binder, env, node_child(node, NODE_WITH));
        if (query_body(node)->kind == NODE_SELECT) {
            return apply_format(binder, bind_select(binder, env, query_body(node), node, NULL),
                                node);
        }
        return apply_clauses(binder, env, bind_query(binder, env, query_body(node)), node);
    default:
        binder_give_up(binder, "unsupported", span_at(binder, node),
                       "this kind of query is not modelled");
        return NULL;
    }
}

const Query *bind_query(Binder *binder, Env env, const Node *node) {
    const Query *query = NULL;
    if (binder_enter(binder, node)) {
        query = bind_by_kind(binder, env, node);
        tree_leave(binder->tree);
    }
    return query ? query : query_unknown(binder, expr_absent(binder), (Span){0});
}
