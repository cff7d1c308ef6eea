// PIVOT and UNPIVOT, which read the columns that they do not name as well.
#include "lineage/resolver.h"

enum {
    MOST_PIVOTED = 20 * 1000,
};

typedef struct {
    Resolver *resolver;
    const Scope *scope;
    NameList keys;
} Named;

static bool note_column(const Node *node, void *context) {
    Named *named = context;
    if (node->kind == NODE_COLUMN) {
        const Node *rest = node->first; // in s.x, s is the column unless it is the table
        if (rest) {
            ranges_named(named->resolver, &named->scope->from.ranges, node->first, &rest);
        }
        const Name *key = key_of(named->resolver, rest ? rest : node);
        PUSH(named->resolver->arena, named->keys, key);
    }
    return node->kind != NODE_QUERY;
}

// The input's columns but those with these keys.
static Columns other_columns(Resolver *resolver, const Relation *input, const NameList *keys) {
    Map taken = {0};
    EACH (const Name *, key, *keys) {
        *map_slot(resolver->arena, &taken, map_key(*key)) = &taken;
    }
    Columns others = {0};
    EACH (const Column, source, input->columns) {
        Column column = *source;
        for (uint32_t i = 0; column.remainder && i < keys->count; i++) {
            column = column_without(resolver, column, keys->items[i], hash_number(0));
        }
        if (!column.key || !map_get(&taken, map_key(column.key))) {
            PUSH(resolver->arena, others, column);
        }
    }
    return others;
}

// One combination of the listed values.
typedef struct {
    const char *name;
    Hash hash;
    bool exact; // the engine is sure to use this name
} Heading;

typedef VECTOR(Heading) Headings;

static Heading heading_of(Resolver *resolver, const Node *item) {
    const Node *value = item->first;
    Heading heading = {item->name ? item->name->text : NULL, syntax_hash(resolver, value, true),
                       true};
    if (heading.name) {
        return heading;
    }
    bool quoted = resolver->dialect->pivot_names == PIVOT_QUOTED;
    if (value->kind == NODE_STRING && quoted) {
        heading.name = text_format(resolver->arena, "'%s'", value->name->text);
    } else if (value->kind == NODE_STRING || value->kind == NODE_COLUMN) {
        heading.name = value->name->text;
    } else {
        heading.name = text_excerpt(resolver->arena, span_text(span_at(resolver, value)), 200);
        heading.exact =
            value->kind == NODE_NUMBER && resolver->dialect->pivot_names != PIVOT_PREFIXED;
    }
    heading.exact &= !quoted;
    return heading;
}

// Empty if the values are only known at run time.
static Headings list_headings(Resolver *resolver, const Node *pivot) {
    Headings headings = {0};
    PUSH(resolver->arena, headings, (Heading){.exact = true});
    EACH_CHILD (clause, pivot) {
        if (clause->kind != NODE_FOR) {
            continue;
        }
        Headings combined = {0};
        EACH (const Heading, before, headings) {
            for (const Node *item = clause->first->next; item; item = item->next) {
                if (item->kind != NODE_ITEM || combined.count > MOST_PIVOTED) {
                    return (Headings){0};
                }
                Heading own = heading_of(resolver, item);
                own.name = before->name
                               ? text_format(resolver->arena, "%s_%s", before->name, own.name)
                               : own.name;
                PUSH(resolver->arena, combined,
                     (Heading){own.name, hash_pair(before->hash, own.hash),
                               before->exact && own.exact});
            }
        }
        headings = combined;
    }
    return headings;
}

static Column pivoted_column(Resolver *resolver, const Heading *heading, const Node *aggregate,
                             Value value, bool several) {
    const char *own = aggregate && aggregate->name ? aggregate->name->text : NULL;
    bool exact = heading->exact && (own || !several);
    if (!own && (several || !heading->name) && aggregate) {
        own = text_excerpt(resolver->arena, span_text(span_at(resolver, aggregate)), 200);
        exact = false;
    }
    bool prefixed = resolver->dialect->pivot_names == PIVOT_PREFIXED;
    const char *name = !own ? heading->name
                       : !heading->name
                           ? own
                           : text_format(resolver->arena, "%s_%s", prefixed ? own : heading->name,
                                         prefixed ? heading->name : own);
    value_add_hash(&value, heading->hash);
    value.shape = NULL;
    Column column =
        column_named(resolver, intern_string(resolver->worker, name ? name : "count_star()"),
                     !exact, value, aggregate ? span_at(resolver, aggregate) : (Span){0});
    // Engines differ on whether a lone aggregate's alias is part of the name.
    column.flags = !exact ? COLUMN_GUESSED | COLUMN_SPREADS
                   : own && !several && !resolver->dialect->names_follow_input ? COLUMN_SPREADS
                                                                               : 0;
    return column;
}

// What the FOR clauses read. Their lists also filter the input in some engines.
static Value resolve_spreading(Resolver *resolver, Scope *scope, const Node *pivot, Named *named) {
    Value value = value_start(resolver, TAG_PIVOT);
    EACH_CHILD (clause, pivot) {
        if (clause->kind == NODE_FOR) {
            node_walk(clause->first, note_column, named);
            value_add(resolver, &value, resolve_expression(resolver, scope, clause->first),
                      ROLE_GROUP_BY);
        }
        for (const Node *part = clause->kind == NODE_FOR ? clause->first->next : NULL; part;
             part = part->next) {
            value_add(resolver, &value,
                      resolve_syntax(resolver, scope, part->kind == NODE_ITEM ? part->first : part),
                      ROLE_GROUP_BY);
        }
        if (clause->kind == NODE_OPTION || clause->kind == NODE_UNMODELLED) {
            value_add(resolver, &value, resolve_unmodelled(resolver, scope, clause), ROLE_POSSIBLE);
        }
    }
    return value;
}

static Columns pivot_keys(Resolver *resolver, Scope *scope, const Node *group, const Named *named) {
    if (!group) {
        return other_columns(resolver, from_relation(resolver, &scope->from), &named->keys);
    }
    Columns keys = {0};
    EACH_CHILD (key, group) {
        Value value = resolve_expression(resolver, scope, key);
        Column column = column_unaliased(
            resolver, key, key->kind == NODE_COLUMN ? scope->last_read : NULL, NULL, 0);
        column.value = value;
        column.at = span_at(resolver, key);
        PUSH(resolver->arena, keys, column);
    }
    return keys;
}

static const Relation *finish(Resolver *resolver, const Scope *scope, Relation *relation) {
    EACH (Column, column, relation->columns) {
        column->value = value_leaving(column->value, scope->env.level);
        column->value.flags |= VALUE_COLUMN;
    }
    stream_leave(&relation->stream, scope->env.level);
    return relation_as_table(resolver, relation_finish(resolver->arena, relation));
}

const Relation *resolve_pivot(Resolver *resolver, Scope *scope, const Node *pivot) {
    Named named = {.resolver = resolver, .scope = scope};
    Value spreading = resolve_spreading(resolver, scope, pivot, &named);
    const Node *items = node_child(pivot, NODE_ITEMS);
    Values aggregates = {0};
    for (const Node *item = items ? items->first : NULL; item; item = item->next) {
        node_walk(item, note_column, &named);
        Value value = value_step(resolver, resolve_expression(resolver, scope, item->first),
                                 "expression", item);
        PUSH(resolver->arena, aggregates,
             value_under(resolver, value, spreading, ROLE_AGGREGATION));
    }
    if (!aggregates.count) {
        PUSH(resolver->arena, aggregates, spreading); // it counts rows
    }

    Relation *result = relation_new(resolver, scope->from.stream);
    result->columns = pivot_keys(resolver, scope, node_child(pivot, NODE_GROUP), &named);
    Values keys = {0};
    for (uint32_t i = 0; i < result->columns.count && RULE(pivot_keys); i++) {
        PUSH(resolver->arena, keys, result->columns.items[i].value);
    }
    result->stream =
        stream_grouped(resolver, &scope->from.stream, &keys, spreading, "PIVOT", pivot);
    Hash groups = result->stream.rows.value.hash;

    Headings headings = list_headings(resolver, pivot);
    if (!headings.count || (uint64_t)headings.count * aggregates.count > MOST_PIVOTED) {
        Value base = {.hash = groups};
        value_add_hash(&base, syntax_hash(resolver, pivot, true));
        EACH (const Value, aggregate, aggregates) {
            value_add(resolver, &base, *aggregate, ROLE_AGGREGATION);
        }
        PUSH(resolver->arena, result->columns,
             column_of_remainder(resolver, base, span_at(resolver, pivot)));
        return finish(resolver, scope, result);
    }
    EACH (const Heading, heading, headings) {
        const Node *item = items ? items->first : NULL;
        EACH (const Value, aggregate, aggregates) {
            Column column =
                pivoted_column(resolver, heading, item, value_tagged(resolver, *aggregate, groups),
                               aggregates.count > 1);
            PUSH(resolver->arena, result->columns, column);
            item = item ? item->next : NULL;
        }
    }
    return finish(resolver, scope, result);
}

typedef struct {
    Named named;
    Value atom;       // which columns become rows, and their labels
    Values values;    // one for each value column
    bool keeps_nulls; // else a null drops its row
    bool open;        // it takes columns that we cannot name
} Unpivot;

static void add_cell(Resolver *resolver, Unpivot *unpivot, uint32_t index, Value value,
                     Hash label) {
    if (!unpivot->keeps_nulls) {
        value_add(resolver, &unpivot->atom, value, ROLE_FILTER);
    }
    value_add_hash(&unpivot->atom, RULE(names_as_data) ? label : hash_number(0));
    value_add(resolver, &unpivot->values.items[index % unpivot->values.count], value,
              ROLE_TRANSFORMATION);
}

static void add_unpivoted(Resolver *resolver, Scope *scope, Unpivot *unpivot, const Node *item) {
    const Node *source = item->first;
    value_add_name(&unpivot->atom, item->name);
    value_add_hash(&unpivot->atom,
                   source->next ? syntax_hash(resolver, source->next, true) : hash_number(0));
    uint32_t index = 0;
    const Node *end = source->kind == NODE_ROW ? NULL : source->next;
    for (const Node *cell = source->kind == NODE_ROW ? source->first : source; cell != end;
         cell = cell->next) {
        if (cell->kind != NODE_STAR && cell->kind != NODE_COLUMNS) {
            node_walk(cell, note_column, &unpivot->named);
            Value value = resolve_expression(resolver, scope, cell);
            const Column *read = cell->kind == NODE_COLUMN ? scope->last_read : NULL;
            add_cell(resolver, unpivot, index++, value,
                     hash_pair(syntax_hash(resolver, cell, true),
                               read ? read->name_hash : hash_number(0)));
            unpivot->open |= cell->kind != NODE_COLUMN && resolver->unit->picks_columns;
            continue;
        }
        Items items = star_evaluate(resolver, scope, cell);
        EACH (const Item, picked, items) {
            add_cell(resolver, unpivot, index++, picked->column.value, picked->column.name_hash);
            unpivot->open |= !picked->column.key;
            if (picked->column.key) {
                PUSH(resolver->arena, unpivot->named.keys, picked->column.key);
            }
        }
    }
}

const Relation *resolve_unpivot(Resolver *resolver, Scope *scope, const Node *node) {
    const Node *names = node->first;
    const Node *label = names->next;
    Unpivot unpivot = {.named = {.resolver = resolver, .scope = scope},
                       .atom = value_start(resolver, TAG_PIVOT)};
    EACH_CHILD (name, names) {
        Value value = {.hash = hash_number(unpivot.values.count + 1)};
        PUSH(resolver->arena, unpivot.values, value);
    }
    const Node *nulls = node_child(node, NODE_OPTION);
    unpivot.keeps_nulls = nulls && name_is(nulls->name, "include nulls");
    value_add_number(&unpivot.atom, unpivot.values.count);
    for (const Node *part = label->next; part && unpivot.values.count; part = part->next) {
        if (part->kind == NODE_ITEM) {
            add_unpivoted(resolver, scope, &unpivot, part);
        } else {
            value_add(resolver, &unpivot.atom, resolve_syntax(resolver, scope, part), ROLE_FILTER);
        }
    }
    const Stream *input = &scope->from.stream;
    Value atom = rows_fresh_atom(&input->rows, value_step(resolver, unpivot.atom, "UNPIVOT", node));
    Rows added = rows_of_atom(resolver, atom);
    Relation *result = relation_new(resolver, *input);
    result->stream.rows = rows_product(resolver, &input->rows, &added);
    value_add_hash(&result->stream.order, atom.hash);
    result->columns =
        other_columns(resolver, from_relation(resolver, &scope->from), &unpivot.named.keys);
    if (unpivot.open) { // some of the columns that we keep may be gone, so no position is known
        PUSH(resolver->arena, result->columns,
             column_of_remainder(resolver, atom, span_at(resolver, node)));
        Column *items = result->columns.items;
        Column unknown = items[result->columns.count - 1];
        memmove(items + 1, items, (result->columns.count - 1) * sizeof *items);
        items[0] = unknown;
    }

    Column labels =
        column_named(resolver, label->name, label->flags & FLAG_QUOTED,
                     value_tagged(resolver, (Value){0}, atom.hash), span_at(resolver, label));
    if (!resolver->dialect->unpivot_label_last) {
        PUSH(resolver->arena, result->columns, labels);
    }
    const Value *value = unpivot.values.items;
    EACH_CHILD (name, names) {
        PUSH(resolver->arena, result->columns,
             column_named(resolver, name->name, name->flags & FLAG_QUOTED,
                          value_tagged(resolver, *value++, atom.hash), span_at(resolver, name)));
    }
    if (resolver->dialect->unpivot_label_last) {
        PUSH(resolver->arena, result->columns, labels);
    }
    return finish(resolver, scope, result);
}
