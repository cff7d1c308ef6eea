// What a table name reads: a CTE, a model or a source.
#include "lineage/mentions.h"
#include "lineage/resolver.h"

static Cte *find_cte(Resolver *resolver, Env env, const Node *table) {
    if (node_child(table, NODE_NAME) || table->flags & FLAG_FILE) {
        return NULL;
    }
    const Name *key = key_of(resolver, table);
    for (Cte *cte = env.ctes; cte; cte = cte->next) {
        if (cte->key == key && cte->node->kind == NODE_CTE) {
            return cte;
        }
    }
    return NULL;
}

// Under WITH RECURSIVE, a CTE may read one that follows it.
static Cte *find_later_cte(Resolver *resolver, Env env, const Node *table) {
    for (uint32_t i = 0; env.later_seen && i < env.later_count; i++) {
        if (!node_child(table, NODE_NAME) && env.later[i].node->kind == NODE_CTE &&
            env.later[i].key == key_of(resolver, table)) {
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

static const Unit *newer(const Unit *unit) {
    return unit->twin && !unit->side->is_new ? unit->twin : unit;
}

static const Resolved *parent_as_seen(Resolver *resolver, const Unit *parent) {
    // Only a parent of the new version is sure to be done, whatever the threads do.
    if (resolver->look == LOOK_FIRST || !is_parent(newer(resolver->unit), newer(parent)) ||
        !parent->rewritten) {
        return parent->resolved;
    }
    resolver->sees_further = true;
    return resolver->look == LOOK_FURTHER ? parent->rewritten : parent->resolved;
}

const Relation *read_parent(Resolver *resolver, const Unit *parent) {
    const Resolved *resolved = parent_as_seen(resolver, parent);
    void **slot = map_slot(resolver->arena, &resolver->read, map_key(resolved));
    if (!*slot) {
        *slot = resolver;
        PUSH(resolver->arena, resolver->parents, resolved);
    }
    const Relation *relation = resolved->relation;
    if (resolved->volatile_view) { // it draws anew for each reader, each time that it is read
        Value draw = resolver_draw(resolver, (Value){0});
        relation = relation_redrawn(resolver, relation, draw.hash);
    }
    return relation;
}

void add_layouts(const Resolver *resolver, Value *value) {
    EACH (const Resolved *const, parent, resolver->parents) {
        value_add_hash(value, (*parent)->layout);
    }
}

void note_table_name(Resolver *resolver, const Node *name, const Cte *cte) {
    void **slot =
        map_slot(resolver->arena, &resolver->table_names, map_key(key_of(resolver, name)));
    *slot = *slot ? *slot : cte ? (void *)cte : resolver;
    const Cte *first = *slot == resolver ? NULL : *slot;
    // WITH t AS (SELECT * FROM t) reads the table.
    if (first ? !(cte ? cte->node == first->node : first->resolving) : cte != NULL) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, name),
                         "this name may mean a CTE from elsewhere in the query");
    }
}

// A table that may be one of these models, or one outside the project.
static const Relation *read_doubtful(Resolver *resolver, const Relation *outside,
                                     const TableMatch *match, Span at) {
    const Side *side = resolver->unit->side;
    Value atom = outside->stream.rows.value;
    const Relation *only = NULL;
    uint32_t count = 0;
    EACH (const Model *, model, match->possible) {
        const Unit *unit = side->units[(*model)->index];
        if (unit != resolver->unit && is_parent(resolver->unit, unit)) {
            only = read_parent(resolver, unit);
            value_add(resolver, &atom, relation_everything(resolver, only, ROLE_IDENTITY),
                      ROLE_IDENTITY);
            count++;
        }
    }
    if (count != 1) {
        return count ? relation_unknown(resolver, atom, at) : NULL;
    }
    atom = value_start(resolver, TAG_EITHER);
    value_add_hash(&atom, outside->stream.rows.value.hash);
    value_add(resolver, &atom, only->stream.rows.value, ROLE_IDENTITY);
    Relation *relation = relation_copy(resolver, relation_sealed(resolver, only, atom));
    Column others = {.name = intern_string(resolver->worker, "*"), .value = atom, .at = at};
    others.flags = COLUMN_SPREADS | COLUMN_HIDDEN;
    PUSH(resolver->arena, relation->columns, others);
    return relation_finish(resolver->arena, relation);
}

static const Relation *read_stranger(Resolver *resolver, const Target *target, TableName name,
                                     const Node *table) {
    const Side *side = resolver->unit->side;
    const Unit *unit =
        map_get(&side->strangers, map_key(project_table_id(resolver->worker, side->project, name)));
    if (!unit || !is_parent(resolver->unit, unit)) {
        return NULL;
    }
    const Relation *doubtful =
        read_doubtful(resolver, unit->resolved->relation, &target->match, span_at(resolver, table));
    return doubtful ? doubtful : read_parent(resolver, unit);
}

// A model's settings reach what it computes and what its views do, but not what a table has stored.
static const Relation *read_model(Resolver *resolver, const Unit *parent) {
    const Relation *relation = read_parent(resolver, parent);
    Storage storage = parent->model->storage;
    if (resolver->opens_sources && storage == STORAGE_SOURCE && !relation->open) {
        Relation *open = relation_copy(resolver, relation);
        Column others =
            column_of_remainder(resolver, relation->stream.rows.value, parent->model->at);
        PUSH(resolver->arena, open->columns, others);
        relation = relation_finish(resolver->arena, open);
    }
    if (!resolver->unit->under_setting || storage == STORAGE_SOURCE || storage == STORAGE_VIEW ||
        storage == STORAGE_INLINE) {
        return relation;
    }
    Value atom = value_start(resolver, TAG_STORED);
    value_add(resolver, &atom, relation->stream.rows.value, ROLE_IDENTITY);
    return relation_sealed(resolver, relation, atom);
}

const Relation *read_table(Resolver *resolver, Env env, const Node *table, const Name **stored) {
    Cte *cte = find_cte(resolver, env, table);
    if (cte) {
        return cte_relation(resolver, cte);
    }
    symbols_check_table(resolver, env, table);
    if (resolver->dialect->dynamic_ctes && !node_child(table, NODE_NAME)) {
        note_table_name(resolver, table, NULL);
    }
    Span at = span_at(resolver, table);
    TableName name = table_name_of(resolver->worker, resolver->dialect, table);
    Target target = unit_find_table(resolver->worker, resolver->unit, name);
    cte = find_later_cte(resolver, env, table);
    if (cte && !target.unit) {
        return cte_relation(resolver, cte);
    }
    *stored = name.name;
    const Relation *relation = NULL;
    if (resolver->auditing && target.unit != resolver->unit) {
        relation = relation_unknown(resolver, value_start(resolver, TAG_ABSENT), at);
    } else if (target.removed) {
        resolver_break(resolver, "removed-model", at, NULL, "%s is removed by this change",
                       target.removed->name->text);
    } else if (target.unit == resolver->unit) {
        relation = resolver->self;
    } else if (target.unit) {
        relation =
            is_parent(resolver->unit, target.unit) ? read_model(resolver, target.unit) : NULL;
    } else {
        relation = read_stranger(resolver, &target, name, table);
    }
    if (!relation || cte) {
        resolver_give_up(resolver, "unsupported", at, "cannot tell which table this is");
        return relation_unknown(resolver, value_start(resolver, TAG_ABSENT), at);
    }
    bool spelled = resolver->dialect->table_case_varies && target.unit != resolver->unit;
    return spelled ? relation_as_spelled(resolver, relation, table) : relation;
}

const Relation *peek_table(Resolver *resolver, Env env, const Node *table) {
    const Cte *cte = find_cte(resolver, env, table);
    if (cte) {
        return cte->relation;
    }
    const Side *side = resolver->unit->side;
    TableName name = table_name_of(resolver->worker, resolver->dialect, table);
    const Unit *unit = unit_find_table(resolver->worker, resolver->unit, name).unit;
    if (!unit) {
        const Name *id = project_table_id(resolver->worker, side->project, name);
        unit = map_get(&side->strangers, map_key(id));
    }
    return unit && is_parent(resolver->unit, unit) ? parent_as_seen(resolver, unit)->relation
                                                   : NULL;
}

void add_mentioned_ctes(Resolver *resolver, Env env, Span sql, Value *value) {
    Map words = {0};
    Text text = span_text(sql);
    for (uint64_t word; env.ctes && (word = word_next(&text));) {
        *map_slot(resolver->arena, &words, word) = resolver;
    }
    for (const Cte *cte = env.ctes; cte; cte = cte->next) {
        uint64_t word = word_last(name_text(cte->key));
        resolver->work++;
        if (cte->relation && (word == WORD_NONE || map_get(&words, word))) {
            value_add_name(value, cte->key);
            value_add(resolver, value, relation_everything(resolver, cte->relation, ROLE_FILTER),
                      ROLE_IDENTITY);
        }
    }
}
