// The tables of a FROM, and how their columns look from an expression.
#include "lineage/resolver.h"

Value range_value(Resolver *resolver, const Range *range, Value value) {
    EACH (const Hash, tag, range->tags) {
        value = value_tagged(resolver, value, *tag);
        value.flags |= null_array_flag(resolver);
    }
    return value;
}

Column range_column(Resolver *resolver, const Range *range, const Column *column) {
    Column seen = *column;
    seen.flags &= ~(unsigned)COLUMN_LITERAL;
    EACH (const Hash, tag, range->tags) {
        seen = column_tagged(resolver, seen, *tag);
        seen.value.flags |= null_array_flag(resolver);
    }
    return seen;
}

static bool is_merged_in(const Range *range, const Name *key) {
    EACH (const Name *const, merged, range->merged) {
        if (*merged == key) {
            return true;
        }
    }
    return false;
}

Found ranges_find(Resolver *resolver, const Ranges *ranges, const Name *key) {
    Found found = {0};
    Value certain = {0};
    bool merged = false;
    resolver_spend(resolver, ranges->count);
    // In FROM t, UNNEST(tags) AS tags, the name is the element's.
    const Range *element = NULL;
    for (uint32_t i = 0; resolver->dialect->unnest == UNNEST_ELEMENT && i < ranges->count; i++) {
        const Range *range = &ranges->items[i];
        element = range->element && range->alias == key && !range->qualified_only ? range : element;
    }
    EACH (const Range, range, *ranges) {
        if (range->qualified_only || (element && range != element)) {
            continue;
        }
        Found here = relation_find(resolver, range->relation, key);
        if (!here.values.count) {
            continue;
        }
        Value value = range_value(resolver, range, value_either(resolver, &here.values, true));
        bool wins = resolver->dialect->using_wins && is_merged_in(range, key);
        if (merged && !wins) {
            found.contested |= here.column != NULL;
            continue;
        }
        if (wins && !merged) {
            found = (Found){.contested = found.column != NULL};
            merged = true;
        }
        if (!here.column) {
            PUSH(resolver->arena, found.values, value);
        } else if (found.column) {
            found.ambiguous |= !resolver->dialect->first_match_wins;
        } else {
            found.column = here.column;
            found.ambiguous = here.ambiguous;
            found.exact = here.exact;
            certain = value;
            if (resolver->dialect->first_match_wins) {
                break;
            }
        }
    }
    if (found.column) {
        // Were the name in an open table too, it would be ambiguous and the query would not run.
        found.values.count = resolver->dialect->first_match_wins ? found.values.count : 0;
        found.exact &= !found.values.count;
        PUSH(resolver->arena, found.values, certain);
    }
    return found;
}

const Range *ranges_named(Resolver *resolver, const Ranges *ranges, const Node *first,
                          const Node **rest) {
    const Name *before = NULL;
    int parts = 0;
    for (const Node *part = first; part && part->name && parts < 4; part = part->next, parts++) {
        const Name *key = key_of(resolver, part);
        EACH (const Range, range, *ranges) {
            if (range->alias == key && (!before || (range->by_table_name &&
                                                    (!range->schema || range->schema == before)))) {
                *rest = part->next;
                return range;
            }
        }
        before = key->lower;
    }
    return NULL;
}

const Relation *from_relation(Resolver *resolver, const From *from) {
    Relation *relation = relation_new(resolver, from->stream);
    EACH (const Range, range, from->ranges) {
        for (uint32_t i = 0; !range->qualified_only && i < range->relation->columns.count; i++) {
            PUSH(resolver->arena, relation->columns,
                 range_column(resolver, range, &range->relation->columns.items[i]));
        }
    }
    relation->first_wins = from->ranges.count == 1 && from->ranges.items[0].relation->first_wins;
    return relation_finish(resolver->arena, relation);
}

From from_single(Resolver *resolver, const Relation *relation, const Name *alias) {
    From from = {.stream = relation->stream};
    PUSH(resolver->arena, from.ranges, (Range){.alias = alias, .relation = relation});
    return from;
}

void from_seal(Resolver *resolver, From *from, Value atom) {
    from->stream.rows = rows_of_atom(resolver, atom);
    EACH (Range, range, from->ranges) {
        PUSH(resolver->arena, range->tags, atom.hash);
    }
}

Value from_everything(Resolver *resolver, const From *from, Role role) {
    Value all = value_start(resolver, TAG_EVERYTHING);
    EACH (const Range, range, from->ranges) {
        Value values = relation_values(resolver, range->relation, true, role);
        value_add(resolver, &all, range_value(resolver, range, values), ROLE_IDENTITY);
        value_add_name(&all, range->alias);
    }
    value_add(resolver, &all, from->stream.rows.value, ROLE_ROWS);
    value_add(resolver, &all, from->stream.order, ROLE_POSSIBLE);
    return all;
}

Value scope_read(Resolver *resolver, const Scope *reader, const Scope *owner, Value value) {
    if (reader != owner) {
        value.flags &= ~(uint32_t)VALUE_BARE;
        if (RULE(outer_reference)) {
            value = value_tagged(resolver, value,
                                 hash_pair(hash_number(TAG_OUTER), hash_number(owner->env.level)));
        }
    }
    value.levels |= level_bit(owner->env.level);
    return value;
}

Env scope_inside(Scope *scope) {
    return (Env){.outer = scope,
                 .ctes = scope->env.ctes,
                 .input = scope->env.input,
                 .level = scope->env.level + 1};
}
