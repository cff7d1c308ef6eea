// What a table name reads: a CTE, a model or a source.
#include "lineage/bind/binder.h"
#include "lineage/mentions.h"

static Cte *find_cte(Binder *binder, Env env, const Node *table) {
    if (node_child(table, NODE_NAME) || table->flags & FLAG_FILE) {
        return NULL;
    }
    const Name *key = key_of(binder, table);
    for (Cte *cte = env.ctes; cte; cte = cte->next) {
        if (cte->key == key && cte->node->kind == NODE_CTE) {
            return cte;
        }
    }
    return NULL;
}

// Under WITH RECURSIVE, a CTE may read one that follows it.
static Cte *find_later_cte(Binder *binder, Env env, const Node *table) {
    for (uint32_t i = 0; env.later_seen && i < env.later_count; i++) {
        if (!node_child(table, NODE_NAME) && env.later[i].node->kind == NODE_CTE &&
            env.later[i].key == key_of(binder, table)) {
            return &env.later[i];
        }
    }
    return NULL;
}

static bool is_parent(const Unit *unit, const Unit *other) {
    EACH (const Parent, parent, unit->parents) {
        if (parent->unit == other) {
            return true;
        }
    }
    return false;
}

const Query *query_scan(Tree *tree, const Resolved *parent) {
    Query *scan = query_new(tree, QUERY_SCAN);
    scan->flags = QUERY_CLOSED;
    scan->parent = parent;
    scan->heading = *parent->heading;
    scan->unique = parent->keys;
    // Such a view draws anew for each reader, each time that it is read.
    scan->id = parent->volatile_view ? tree->draws++ : 0;
    return scan;
}

const Query *read_parent(Binder *binder, const Unit *parent) {
    const Resolved *resolved = parent->resolved;
    void **slot = map_slot(binder->arena, &binder->read, map_key(resolved));
    if (*slot && !resolved->volatile_view) {
        return *slot;
    }
    if (!*slot) {
        PUSH(binder->arena, binder->parents, resolved);
    }
    const Query *inlined =
        binder->inliner ? binder->inliner(binder->inliner_context, parent) : NULL;
    *slot = (void *)(inlined ? inlined : query_scan(binder->tree, resolved));
    return *slot;
}

Hash layouts_hash(const Binder *binder) {
    Hash layouts = hash_number(0);
    EACH (const Resolved *const, parent, binder->parents) {
        layouts = hash_pair(layouts, (*parent)->layout);
    }
    return layouts;
}

void note_table_name(Binder *binder, const Node *name, const Cte *cte) {
    void **slot = map_slot(binder->arena, &binder->table_names, map_key(key_of(binder, name)));
    *slot = *slot ? *slot : cte ? (void *)cte : binder;
    const Cte *first = *slot == binder ? NULL : *slot;
    // WITH t AS (SELECT * FROM t) reads the table.
    if (first ? !(cte ? cte->node == first->node : first->binding) : cte != NULL) {
        binder_give_up(binder, "unsupported", span_at(binder, name),
                       "this name may mean a CTE from elsewhere in the query");
    }
}

// A table that may be one of these models, or one outside the project.
static const Query *read_doubtful(Binder *binder, const Resolved *outside, const TableMatch *match,
                                  Span at) {
    Tree *tree = binder->tree;
    const Side *side = binder->unit->side;
    Expr *any = expr_opaque(tree, "any of these tables");
    any->word = outside->rows.hash;
    const Query *only = NULL;
    EACH (const Model *, model, match->possible) {
        const Unit *unit = side->units[(*model)->index];
        if (unit != binder->unit && is_parent(binder->unit, unit)) {
            only = read_parent(binder, unit);
            expr_add(tree, any, expr_whole_query(binder, only, ROLE_IDENTITY), ROLE_IDENTITY);
        }
    }
    if (any->count != 1) {
        return only ? query_unknown(binder, any, at) : NULL;
    }
    Query *either = query_over(tree, QUERY_OPAQUE, only);
    either->word = outside->rows.hash;
    binder->doubts_columns = true;
    PUSH(binder->arena, either->heading.columns,
         (Column){.name = intern_string(binder->worker, "*"),
                  .expr = expr_new(tree, EXPR_STEP, NULL),
                  .at = at,
                  .flags = COLUMN_EXPANDS | COLUMN_HIDDEN});
    return query_complete(tree, either);
}

static const Query *read_undeclared(Binder *binder, const Referent *target, TableName name,
                                    const Node *table) {
    const Side *side = binder->unit->side;
    const Unit *unit = map_get(&side->undeclared_tables,
                               map_key(project_table_id(binder->worker, side->project, name)));
    if (!unit || !is_parent(binder->unit, unit)) {
        return NULL;
    }
    const Query *doubtful =
        read_doubtful(binder, unit->resolved, &target->match, span_at(binder, table));
    return doubtful ? doubtful : read_parent(binder, unit);
}

// A model's settings reach what it computes and what its views do, but not what a table has stored.
static const Query *read_model(Binder *binder, const Unit *parent) {
    const Query *query = read_parent(binder, parent);
    Storage storage = parent->model->storage;
    if (binder->opens_sources && storage == STORAGE_SOURCE && !query->heading.open) {
        Query *open = query_over(binder->tree, QUERY_WINDOW, query);
        PUSH(binder->arena, open->heading.columns,
             column_of_remainder(binder->tree, expr_new(binder->tree, EXPR_ROWS, NULL),
                                 parent->model->at));
        open->flags |= QUERY_CLOSED;
        query = query_complete(binder->tree, open);
    }
    bool reached =
        storage == STORAGE_SOURCE || storage == STORAGE_VIEW || storage == STORAGE_INLINE;
    return binder->unit->under_setting && !reached
               ? query_sealed(binder, query, hash_number(STORAGE_TABLE + 1), NULL)
               : query;
}

// For a model that it is in a cycle with. See order.c.
static const Query *read_stand_in(Binder *binder, const Model *model) {
    const Unit *unit = map_get(&binder->unit->side->undeclared_tables, map_key(model->id));
    return unit && is_parent(binder->unit, unit) ? read_parent(binder, unit) : NULL;
}

const Query *read_table(Binder *binder, Env env, const Node *table, const Name **stored) {
    Cte *cte = find_cte(binder, env, table);
    if (cte) {
        return cte_query(binder, cte);
    }
    symbols_check_table(binder, env, table);
    if (binder->dialect->dynamic_ctes && !node_child(table, NODE_NAME)) {
        note_table_name(binder, table, NULL);
    }
    Span at = span_at(binder, table);
    TableName name = table_name_of(binder->worker, binder->dialect, table);
    Referent target = unit_find_table(binder->worker, binder->unit, name);
    cte = find_later_cte(binder, env, table);
    if (cte && !target.unit) {
        return cte_query(binder, cte);
    }
    *stored = name.name;
    const Query *query = NULL;
    if (binder->auditing && target.unit != binder->unit) {
        query = query_unknown(binder, expr_absent(binder), at);
    } else if (target.removed) {
        binder_break(binder, "removed-model", at, NULL, "%s is removed by this change",
                     target.removed->name->text);
    } else if (target.unit == binder->unit) {
        query = binder->self;
    } else if (target.unit) {
        query = is_parent(binder->unit, target.unit) ? read_model(binder, target.unit)
                                                     : read_stand_in(binder, target.unit->model);
    } else {
        query = read_undeclared(binder, &target, name, table);
    }
    if (!query || cte) {
        binder_give_up(binder, "unsupported", at, "cannot tell which table this is");
        return query_unknown(binder, expr_absent(binder), at);
    }
    bool spelled = binder->dialect->table_case_varies && target.unit != binder->unit;
    return spelled ? query_as_spelled(binder, query, table) : query;
}

void add_mentioned_ctes(Binder *binder, Env env, Span sql, Expr *value) {
    Map words = {0};
    Text text = span_text(sql);
    for (uint64_t word; env.ctes && (word = word_next(&text));) {
        *map_slot(binder->arena, &words, word) = binder;
    }
    for (const Cte *cte = env.ctes; cte; cte = cte->next) {
        uint64_t word = word_last(name_text(cte->key));
        binder->tree->work++;
        if (cte->query && (word == WORD_NONE || map_get(&words, word))) {
            expr_mix_name(value, cte->key);
            expr_add(binder->tree, value, expr_whole_query(binder, cte->query, ROLE_FILTER),
                     ROLE_IDENTITY);
        }
    }
}
