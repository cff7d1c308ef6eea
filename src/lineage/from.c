// FROM: its tables, their aliases and what is applied to them.
#include "lineage/resolver.h"

enum {
    MOST_PLANNED = 24, // tables of one FROM whose order is made not to matter
};

static Value sealing_atom(Resolver *resolver, const From *from) {
    Value atom = value_start(resolver, TAG_SEALED);
    value_add(resolver, &atom, from->stream.rows.value, ROLE_IDENTITY);
    return atom;
}

// The relation under the one range that `from` is reduced to.
static From from_replaced(Resolver *resolver, const From *from, const Relation *relation) {
    From replaced = from_single(resolver, relation, NULL);
    if (from->ranges.count == 1) {
        const Range *old = from->ranges.items;
        replaced.ranges.items[0] = *old;
        replaced.ranges.items[0].relation = relation;
        replaced.ranges.items[0].tags = (Hashes){0};
    }
    return replaced;
}

// The table's own alias, if it stands before any PIVOT or other reshaping.
static void apply_alias(Resolver *resolver, From *from, const Node *alias) {
    const Range *only = from->ranges.count == 1 ? from->ranges.items : NULL;
    if (!only || alias->first) {
        const Relation *all = relation_as_table(resolver, from_relation(resolver, from));
        *from = from_replaced(resolver, from,
                              relation_as_table(resolver, relation_renamed(resolver, all, alias)));
    }
    if (alias->name) {
        Range *range = from->ranges.items;
        range->alias = key_of(resolver, alias);
        range->by_table_name = false;
        range->label = range->label ? range->label : alias->name;
    }
}

static void apply_modifier(Resolver *resolver, const Scope *scope, From *from, const Node *node) {
    Scope own = {.env = scope->env, .from = *from};
    if (node->kind == NODE_ALIAS) {
        apply_alias(resolver, from, node);
    } else if (node->kind == NODE_SAMPLE) {
        from->stream = stream_sampled(resolver, &own, &from->stream, node);
    } else if (node->kind == NODE_PIVOT || node->kind == NODE_UNPIVOT) {
        *from = from_replaced(resolver, from,
                              node->kind == NODE_PIVOT ? resolve_pivot(resolver, &own, node)
                                                       : resolve_unpivot(resolver, &own, node));
    } else if (node->kind == NODE_OPTION) {
        Value atom = sealing_atom(resolver, from);
        value_add(resolver, &atom, resolve_syntax(resolver, &own, node), ROLE_FILTER);
        if (name_is(node->name, "partition")) {
            add_layouts(resolver, &atom);
        }
        if (name_among(node->name, "final partition")) { // by columns that we do not know
            value_add(resolver, &atom, from_everything(resolver, from, ROLE_POSSIBLE),
                      ROLE_IDENTITY);
        }
        from_seal(resolver, from, value_step(resolver, atom, "clause", node));
    } else if (node->kind == NODE_UNMODELLED) {
        Value base = value_step(resolver, resolve_unmodelled(resolver, &own, node), "clause", node);
        *from = from_replaced(resolver, from,
                              relation_unknown(resolver, value_leaving(base, scope->env.level),
                                               span_at(resolver, node)));
    }
}

static From resolve_named(Resolver *resolver, Scope *scope, const Node *table) {
    const Node *qualifier = node_child(table, NODE_NAME);
    for (Scope *owner = scope; owner && qualifier && resolver->dialect->path_unnests;
         owner = owner->env.outer) {
        const Node *rest = NULL;
        Node head = *qualifier;
        head.next = NULL;
        if (qualifier->name && ranges_named(resolver, &owner->from.ranges, &head, &rest)) {
            return resolve_table_path(resolver, scope, table);
        }
    }
    const Name *stored = NULL;
    const Relation *relation = read_table(resolver, scope->env, table, &stored);
    From from = from_single(resolver, relation, key_of(resolver, table));
    from.stream.rows.value = value_named_at(resolver, from.stream.rows.value, table);
    Range *range = from.ranges.items;
    range->stored = stored;
    range->label = table->name;
    range->by_table_name = true;
    for (; qualifier && qualifier->kind == NODE_NAME; qualifier = qualifier->next) {
        range->schema = qualifier->name ? qualifier->name->lower : NULL;
    }
    if (table->flags & FLAG_FILE) { // DuckDB calls 'data/x.csv' x
        const char *slash = strrchr(table->name->text, '/');
        const char *stem = slash ? slash + 1 : table->name->text;
        range->alias = intern(resolver->worker, (Text){stem, strcspn(stem, ".")})->lower;
    }
    return from;
}

static From resolve_input(Resolver *resolver, const Scope *scope) {
    const Relation *input = scope->env.input;
    From from = from_single(resolver, input, NULL);
    for (uint32_t i = 0; scope->env.piped && i < input->piped.count; i++) {
        Range range = input->piped.items[i];
        range.qualified_only = true;
        range.tags.capacity = 0;
        if (range.alias) {
            PUSH(resolver->arena, from.ranges, range);
        }
    }
    return from;
}

// A table that was resolved one level in, and turns out to read the tables before it, is one atom
// that says which level that was.
static void settle_lateral(Resolver *resolver, const Scope *scope, From *from) {
    uint32_t levels = from->stream.rows.value.levels;
    EACH (const Range, range, from->ranges) {
        levels |= range->relation->levels;
    }
    if (levels & level_bit(scope->env.level)) {
        Value atom = sealing_atom(resolver, from);
        value_add_number(&atom, scope->env.level + 1);
        Rows rows = from->stream.rows;
        from_seal(resolver, from, rows_fresh_atom(&scope->from.stream.rows, atom));
        if (!rows.factors.count) {
            from->stream.rows = rows;
        } else if (rows_match_at_most_once(resolver, &rows, &(Match){0})) {
            rows_note_unique(resolver, &from->stream.rows, &(Values){0});
        }
    }
}

static From resolve_derived(Resolver *resolver, Scope *scope, const Node *table) {
    bool lateral = scope->from.ranges.count &&
                   (table->flags & FLAG_LATERAL || resolver->dialect->implicit_lateral);
    Env env = lateral ? scope_inside(scope) : scope->env;
    const Relation *relation = resolve_query(resolver, env, table->first);
    From from = from_single(resolver, relation_as_table(resolver, relation), NULL);
    if (lateral) {
        settle_lateral(resolver, scope, &from);
    }
    return from;
}

static From resolve_nested(Resolver *resolver, Scope *scope, const Node *table) {
    Scope inner = {.env = scope->from.ranges.count ? scope_inside(scope) : scope->env};
    resolve_from(resolver, &inner, table->first);
    if (scope->from.ranges.count) {
        stream_leave(&inner.from.stream, inner.env.level);
        settle_lateral(resolver, scope, &inner.from);
    }
    return inner.from;
}

static From resolve_primary(Resolver *resolver, Scope *scope, const Node *table) {
    if (table->kind == NODE_TABLE) {
        return resolve_named(resolver, scope, table);
    }
    if (table->kind == NODE_DERIVED) {
        return resolve_derived(resolver, scope, table);
    }
    if (table->kind == NODE_FUNCTION) {
        return resolve_table_function(resolver, scope, table);
    }
    if (table->kind == NODE_NESTED) {
        return resolve_nested(resolver, scope, table);
    }
    if (table->kind == NODE_INPUT && scope->env.input) {
        return resolve_input(resolver, scope);
    }
    Value base = value_leaving(resolve_unmodelled(resolver, scope, table), scope->env.level);
    return from_single(resolver, relation_unknown(resolver, base, span_at(resolver, table)), NULL);
}

From resolve_table(Resolver *resolver, Scope *scope, const Node *table) {
    if (!resolver_enter(resolver, table)) {
        Value nothing = value_start(resolver, TAG_ABSENT);
        return from_single(resolver, relation_unknown(resolver, nothing, (Span){0}), NULL);
    }
    From from = resolve_primary(resolver, scope, table);
    if (rows_are_crowded(&from.stream.rows)) {
        from_seal(resolver, &from, sealing_atom(resolver, &from));
    }
    EACH_CHILD (child, table) {
        if (child != from.used_alias) {
            apply_modifier(resolver, scope, &from, child);
        }
    }
    resolver_leave(resolver);
    return from;
}

static bool is_plain_table(const Node *table) {
    bool plain = table->kind == NODE_TABLE;
    EACH_CHILD (child, table) {
        plain &= child->kind == NODE_NAME || child->kind == NODE_ALIAS;
    }
    return plain;
}

typedef struct {
    const Node *table;
    const Rows *rows;
    bool sealed;
} Planned;

// Of two tables over the same atoms, one must be sealed to keep them apart. Choosing it by hash
// and not by place lets inner joins be reordered. Joining checks again, so this is only a hint.
static uint32_t plan_sealing(Resolver *resolver, const Scope *scope, const Node *from,
                             Planned *plan) {
    uint32_t count = 0;
    for (const Node *node = from->first; node && from->first->next && count < MOST_PLANNED;
         node = node->next) {
        const Node *table = node == from->first ? node : node->first;
        if (!is_plain_table(table) || (node != table && !join_is_inner(node))) {
            continue;
        }
        const Relation *relation = peek_table(resolver, scope->env, table);
        if (!relation) {
            continue;
        }
        uint32_t at = count++;
        for (; at && hash_before(relation->stream.rows.value.hash, plan[at - 1].rows->value.hash);
             at--) {
            plan[at] = plan[at - 1];
        }
        plan[at] = (Planned){table, &relation->stream.rows, false};
    }
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < i && !plan[i].sealed; j++) {
            plan[i].sealed = !plan[j].sealed && rows_overlap(plan[j].rows, plan[i].rows);
        }
    }
    return count;
}

void resolve_from(Resolver *resolver, Scope *scope, const Node *from) {
    if (!from) {
        scope->from.stream = stream_of_atom(resolver, value_start(resolver, TAG_NO_TABLE));
        rows_note_unique(resolver, &scope->from.stream.rows, &(Values){0});
        return;
    }
    Planned *plan = from->first->next ? NEW_ARRAY(resolver->arena, Planned, MOST_PLANNED) : NULL;
    bool by_alias = plan && resolver->look == LOOK_BY_ALIAS;
    uint32_t planned =
        plan && !by_alias && RULE(self_join) ? plan_sealing(resolver, scope, from, plan) : 0;
    EACH_CHILD (node, from) {
        const Node *table = node == from->first ? node : node->first;
        if (table->kind == NODE_ITEMS) {
            join_arrays(resolver, scope, node);
            continue;
        }
        From right = resolve_table(resolver, scope, table);
        for (uint32_t i = 0; i < planned; i++) {
            if (plan[i].table == table && plan[i].sealed) {
                resolver->self_joined = true;
                from_seal(
                    resolver, &right,
                    rows_fresh_atom(&scope->from.stream.rows, sealing_atom(resolver, &right)));
            }
        }
        if (by_alias && right.ranges.count == 1) {
            Value atom = sealing_atom(resolver, &right);
            value_add_name(&atom, right.ranges.items->alias);
            from_seal(resolver, &right, atom);
        }
        if (node == table) {
            right.stream.rows.value = value_step(resolver, right.stream.rows.value, "table", table);
            scope->from = right;
        } else {
            join_tables(resolver, scope, right, node);
            if (node->next && rows_are_crowded(&scope->from.stream.rows)) {
                from_seal(resolver, &scope->from, sealing_atom(resolver, &scope->from));
            }
        }
    }
}
