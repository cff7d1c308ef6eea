// GROUP BY and DISTINCT.
#include "lineage/resolver.h"
#include "sql/types.h"

bool grouping_blanks(const Node *group) {
    return node_child(group, NODE_GROUPING) && RULE(rollup_blanks);
}

static void add_keys(Resolver *resolver, Scope *scope, const Node *list, Grouping *grouping) {
    value_add_hash(&grouping->form, (Hash){list->kind, node_child_count(list)});
    value_add_name(&grouping->form, list->name);
    EACH_CHILD (node, list) {
        // In ClickHouse () is a key like any other, so no rows give no group.
        bool tuple =
            resolver->dialect->lists_are_tuples && list->kind == NODE_GROUP && !node->first;
        if (node->kind == NODE_GROUPING || (node->kind == NODE_ROW && !tuple)) {
            add_keys(resolver, scope, node, grouping);
            continue;
        }
        Value key =
            value_step(resolver, resolve_key(resolver, scope, node, false), "group key", node);
        PUSH(resolver->arena, grouping->keys, key);
        value_add_hash(&grouping->form, key.hash);
    }
}

Grouping grouping_resolve(Resolver *resolver, Scope *scope, const Node *group) {
    Grouping grouping = {.form = value_start(resolver, TAG_GROUP), .present = group != NULL};
    if (!group) {
        return grouping;
    }
    add_keys(resolver, scope, group, &grouping);
    // T-SQL's GROUP BY ALL a is something else: it keeps the groups that WHERE emptied.
    if (group->flags & FLAG_ALL && group->first) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, group),
                         "GROUP BY ALL with keys is not modelled");
    }
    check_all_is_keyword(resolver, scope, group);
    grouping.all = group->flags & FLAG_ALL;
    for (uint32_t i = 0; grouping.all && i < scope->items.count; i++) {
        Item *item = &scope->items.items[i];
        if (!item_evaluate(resolver, scope, item)) {
            continue;
        }
        // In `a + sum(b)`, engines that allow it make `a` a key: the item stands in for that.
        uint32_t flags = item->column.value.flags;
        if (flags & VALUE_BARE ||
            (flags & VALUE_VARIES && !(flags & (VALUE_AGGREGATE | VALUE_WINDOW)))) {
            item->key = true;
            PUSH(resolver->arena, grouping.keys,
                 value_step_at(resolver, item->column.value, "group key", item->column.at));
        } else if (!(flags & VALUE_VARIES)) {
            grouping.constant_items = true;
        }
    }
    // DuckDB does not group by the clock, a subquery or an outer column.
    grouping.unsure = grouping.all && grouping.keys.count;
    EACH (const Value, key, grouping.keys) {
        grouping.unsure &= !reads_own_tables(*key);
    }
    grouping.ignores_collation =
        grouping.all && resolver->dialect->all_ignores_collation &&
        (resolver->unit->under_setting || values_flags(&grouping.keys) & VALUE_COLLATED);
    return grouping;
}

// DuckDB's GROUP BY ALL also groups by the columns that HAVING reads outside aggregates, even in a
// copy of a key's expression. The condition stands in for those.
void grouping_add_having(Resolver *resolver, Grouping *grouping, const Values *conditions) {
    EACH (const Value, condition, *conditions) {
        if (grouping->all && condition->flags & (VALUE_BARE | VALUE_DOUBT)) {
            Value key = value_start(resolver, TAG_NODE + NODE_HAVING);
            value_add(resolver, &key, *condition, ROLE_IDENTITY);
            PUSH(resolver->arena, grouping->keys, key);
            grouping->unsure = true;
        }
    }
}

typedef struct {
    Resolver *resolver;
    Scope *scope;
    Hashes bases; // keys that are plain columns, whose equal values are alike
} Derivation;

static bool is_base(const Node *column, void *context) {
    Derivation *derivation = context;
    Value value;
    return probe_column(derivation->resolver, derivation->scope, column, &value) &&
           hashes_contain(&derivation->bases, value.hash);
}

static Hashes find_bases(Resolver *resolver, const Scope *scope, const Values *keys) {
    Hashes all = values_set(resolver, keys);
    Hashes bases = {0};
    EACH (const Item, item, scope->items) {
        if (item->state == ITEM_DONE &&
            (!item->expression || item->expression->kind == NODE_COLUMN) &&
            hashes_contain(&all, item->column.value.hash) &&
            (type_is_exact(resolver->dialect, item->column.type) || !RULE(key_types))) {
            PUSH(resolver->arena, bases, item->column.value.hash);
        }
    }
    hashes_make_set(&bases);
    return bases;
}

Hashes grouping_find_derived(Resolver *resolver, Scope *scope, const Values *keys) {
    const uint32_t beyond_arguments = VALUE_AGGREGATE | VALUE_WINDOW | VALUE_SPREAD | VALUE_DOUBT |
                                      VALUE_UNSURE | VALUE_RANDOM | VALUE_CLOCK;
    Scope own = *scope;
    own.clause = CLAUSE_SELECT;
    Derivation derivation = {.resolver = resolver, .scope = &own};
    Hashes derived = {0};
    bool searched = false;
    EACH (const Item, item, scope->items) {
        if (!item->expression || item->expression->kind == NODE_COLUMN ||
            item->state != ITEM_DONE || item->column.value.flags & beyond_arguments) {
            continue;
        }
        derivation.bases = searched ? derivation.bases : find_bases(resolver, scope, keys);
        searched = true;
        own.item = item;
        if (derivation.bases.count && !hashes_contain(&derivation.bases, item->column.value.hash) &&
            is_scalar_over(item->expression, is_base, &derivation)) {
            PUSH(resolver->arena, derived, item->column.value.hash);
        }
    }
    hashes_make_set(&derived);
    return derived;
}

// Whether it aggregates to exactly one row, whatever its input.
static bool is_total(const Resolver *resolver, const Scope *scope, const Rows *rows) {
    uint32_t flags = rows->value.flags;
    EACH (const Item, item, scope->items) {
        flags |= item->column.value.flags;
    }
    // BigQuery's WITH AGGREGATION_THRESHOLD may withhold the row.
    if (node_child(scope->select, NODE_OPTION) || node_child(scope->select, NODE_UNMODELLED)) {
        return false;
    }
    // Two reads of a random total must be told apart, which takes an atom.
    return scope->surely_aggregated && !node_child(scope->select, NODE_GROUP) &&
           !scope->spreads.count && !(flags & VALUE_RANDOM) &&
           !resolver->dialect->aggregates_by_block;
}

// DuckDB's GROUP BY ALL ignores collations, so it can keep keys apart that `=` finds equal.
static bool groups_as_compared(const Resolver *resolver, const Scope *scope,
                               const Grouping *grouping) {
    EACH (const Item, item, scope->items) {
        if (grouping->all && item->key && !type_is_exact(resolver->dialect, item->column.type)) {
            return false;
        }
    }
    return true;
}

void grouping_note_keys(Resolver *resolver, const Scope *scope, const Grouping *grouping,
                        const Values *keys, Rows *rows) {
    bool total = is_total(resolver, scope, rows);
    if (total && resolver->dialect->blanks_totals && rows->value.flags & VALUE_TOTAL &&
        value_leaving(rows->value, scope->env.level).levels) {
        rows_note_unique(resolver, rows, &(Values){0}); // it may have no row if its input has none
    } else if (total) {
        *rows = rows_single(resolver, rows->value);
    } else if (grouping->keys.count && !grouping->unsure && !scope->blanks &&
               groups_as_compared(resolver, scope, grouping)) {
        rows_note_unique(resolver, rows, keys);
    }
}

Stream stream_grouped(Resolver *resolver, const Stream *input, const Values *keys, Value context,
                      const char *what, const Node *node) {
    Value atom = context;
    Value order = input->order;
    value_add(resolver, &atom, input->rows.value, ROLE_IDENTITY);
    value_add_number(&atom, keys->count > 0); // without keys there is a row even for no input
    Values varying = {0};
    EACH (const Value, key, *keys) {
        if (key->flags & VALUE_VARIES) {
            PUSH(resolver->arena, varying, *key);
            value_add_hash(&order, key->hash);
        }
    }
    value_add_set(resolver, &atom, &varying, ROLE_GROUP_BY);
    atom.flags |= batch_flags_across(resolver, input->rows.value, keys);
    // Taken as a set, rows that are grouped again by the same keys would give their own atom, and
    // an aggregate over the groups would look like one over their input.
    atom = RULE(regrouping) ? rows_fresh_atom(&input->rows, atom) : atom;
    atom = value_step(resolver, atom, what, node);
    value_add_hash(&order, atom.hash);
    return (Stream){.rows = rows_over(resolver, &input->rows, atom), .order = order};
}

Stream stream_distinct(Resolver *resolver, const Stream *input, const Columns *columns,
                       const Node *node) {
    Values keys = {0};
    for (uint32_t i = 0; i < columns->count && RULE(distinct); i++) {
        const Column *column = &columns->items[i];
        Value key = column->value;
        if (column->at.source == resolver->source) {
            key = value_step_at(resolver, key, "compared column", column->at);
        }
        PUSH(resolver->arena, keys, key);
    }
    Stream set = stream_as_set(resolver, input, &keys, true);
    Stream distinct = stream_grouped(resolver, &set, &keys, value_start(resolver, TAG_GROUP),
                                     "removal of duplicates", node);
    if (!(node->flags & FLAG_ALL)) { // INTERSECT ALL compares rows too, but keeps their repeats
        rows_note_unique(resolver, &distinct.rows, &keys);
    }
    return distinct;
}
