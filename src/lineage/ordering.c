// ORDER BY, and the clauses that pick rows by their order.
#include "lineage/resolver.h"

static Value item_at_ordinal(Resolver *resolver, Scope *scope, const Node *number) {
    unsigned long ordinal = strtoul(number->name->text, NULL, 10);
    bool placed = ordinal >= 1 && ordinal <= scope->items.count;
    for (uint32_t i = 0; placed && i < ordinal; i++) {
        placed = !scope->items.items[i].column.remainder && !scope->items.items[i].unplaced;
    }
    if (placed && item_evaluate(resolver, scope, &scope->items.items[ordinal - 1])) {
        Item *item = &scope->items.items[ordinal - 1];
        item->key |= scope->clause == CLAUSE_GROUP_BY;
        return item->column.value;
    }
    const Relation *all = relation_finish(resolver->arena, items_relation(resolver, scope));
    if (!all->open && resolver->dialect->numbers_sort_keys && ordinal &&
        ordinal <= scope->items.count + scope->sort_keys) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, number),
                         "the number may be that of an earlier sort key");
    } else if (!all->open) {
        resolver_break(resolver, "bad-ordinal", span_at(resolver, number), NULL,
                       "the select list has no column number %s", number->name->text);
    }
    return relation_value_at(resolver, all, (uint32_t)(ordinal - 1));
}

// The output columns of that name. False if there is none for certain.
static bool find_output(Resolver *resolver, Scope *scope, const Node *name, Value *value) {
    if (!scope->outputs) {
        Relation *outputs = items_relation(resolver, scope);
        outputs->first_wins = true;
        scope->outputs = relation_finish(resolver->arena, outputs);
    }
    const Name *key = key_of(resolver, name);
    const Column *column = relation_column(scope->outputs, key);
    if (!column) {
        return false;
    }
    // Engines differ on which of several they take.
    Values values = {0};
    const Columns *columns = &scope->outputs->columns;
    for (; column < columns->items + columns->count; column++) {
        if (column->key == key) {
            PUSH(resolver->arena, values, column->value);
            if (!scope->outputs->repeats) {
                break;
            }
        }
    }
    *value = value_named_at(resolver, value_either(resolver, &values, true), name);
    return true;
}

static bool is_ordinal(const Node *node) {
    return node->kind == NODE_NUMBER &&
           strspn(node->name->text, "0123456789") == node->name->length;
}

// ORDER BY -1 and GROUP BY AUTO name items in some engines, or in some versions of them.
static bool may_name_items(const Resolver *resolver, const Node *node) {
    if (symbol_may_be_number(node)) {
        return true;
    }
    if (node->kind == NODE_SYNTAX) {
        return name_among(node->name, "+ -") && is_ordinal(node->first);
    }
    return node->kind == NODE_COLUMN && resolver->dialect->all_keys && !node->first &&
           !(node->flags & FLAG_QUOTED) && name_among(node->name, resolver->dialect->all_keys);
}

static Value key_value(Resolver *resolver, Scope *scope, const Node *node, bool alias_first) {
    Value value;
    if (may_name_items(resolver, node)) {
        resolver->lenient++;
        value = resolve_expression(resolver, scope, node);
        resolver->lenient--;
        value_add(resolver, &value,
                  relation_values(resolver, items_relation(resolver, scope), true, ROLE_IDENTITY),
                  ROLE_IDENTITY);
        return value;
    }
    if (is_ordinal(node) || (node->kind == NODE_POSITION && alias_first && !node->first &&
                             resolver->dialect->names_follow_input)) {
        return item_at_ordinal(resolver, scope, node);
    }
    if (alias_first && node->kind == NODE_COLUMN && !node->first &&
        find_output(resolver, scope, node, &value)) {
        return value;
    }
    Values called = alias_first && node->kind == NODE_COLUMN && !node->first
                        ? items_called(resolver, scope, key_of(resolver, node))
                        : (Values){0};
    if (called.count) { // by a name that the engine makes up
        if (probe_column(resolver, scope, node, &value)) {
            PUSH(resolver->arena, called, value);
        }
        return value_either(resolver, &called, true);
    }
    // ORDER BY a COLLATE x means the output in DuckDB and the input in PostgreSQL.
    const Node *operand = node->first;
    bool collated = node->kind == NODE_SYNTAX  ? name_is(node->name, "collate")
                    : node->kind == NODE_CHAIN ? name_is(node->last->name, "collate")
                                               : false;
    if (collated && (is_ordinal(operand) || (operand->kind == NODE_COLUMN && !operand->first))) {
        value = resolve_key(resolver, scope, operand, alias_first);
        resolver->lenient++;
        value_add(resolver, &value, resolve_expression(resolver, scope, node), ROLE_IDENTITY);
        resolver->lenient--;
        return value;
    }
    return resolve_expression(resolver, scope, node);
}

// PostgreSQL makes a string or NULL text once a key names it, so a union can no longer type it.
// Such keys are kept by the item's position, its name or its value, whichever they give.
static uint64_t by_value(Value value) {
    return value.hash.low | (uint64_t)1 << 63;
}

static void note_key(Resolver *resolver, Scope *scope, Value value, uint64_t named) {
    if (named && !(value.flags & VALUE_VARIES)) {
        *map_slot(resolver->arena, &scope->constant_keys, named) = scope;
    }
}

void note_key_expression(Resolver *resolver, Scope *scope, Value key) {
    note_key(resolver, scope, key, by_value(key));
}

bool constant_is_key(const Scope *scope, const Item *item) {
    const Map *keys = &scope->constant_keys;
    return map_get(keys, (uint64_t)(item - scope->items.items) + 1) ||
           (item->column.key && map_get(keys, map_key(item->column.key))) ||
           map_get(keys, by_value(item->column.value));
}

Value resolve_key(Resolver *resolver, Scope *scope, const Node *node, bool alias_first) {
    Value value = key_value(resolver, scope, node, alias_first);
    note_key(resolver, scope, value,
             is_ordinal(node)            ? strtoul(node->name->text, NULL, 10)
             : node->kind == NODE_COLUMN ? map_key(key_of(resolver, node))
                                         : by_value(value));
    return value;
}

void check_all_is_keyword(Resolver *resolver, const Scope *scope, const Node *clause) {
    if (!(clause->flags & FLAG_ALL)) {
        return;
    }
    const Name *key = dialect_fold(resolver->worker, resolver->dialect->column_case,
                                   intern_string(resolver->worker, "all"), false);
    bool taken = map_get(&scope->aliases, map_key(key));
    EACH (const Range, range, scope->from.ranges) {
        taken |= relation_column(range->relation, key) != NULL;
    }
    if (taken) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, clause),
                         "ALL may mean the column of that name here");
    }
}

Value resolve_order(Resolver *resolver, Scope *scope, const Node *order) {
    check_all_is_keyword(resolver, scope, order);
    Value keys = value_start(resolver, TAG_SORT);
    EACH_CHILD (key, order) {
        Value value =
            order->flags & FLAG_ALL
                ? relation_values(resolver, items_relation(resolver, scope), false, ROLE_IDENTITY)
                : resolve_key(resolver, scope, key->first, true);
        value =
            value_step(resolver, resolve_sort_key(resolver, scope, key, value), "sort key", key);
        value_add(resolver, &keys, value, ROLE_SORT);
        scope->sort_keys++;
        scope->fills |= node_child(key, NODE_UNMODELLED) != NULL;
    }
    return keys;
}

Stream stream_sorted(Resolver *resolver, const Stream *input, Value keys) {
    Stream sorted = {input->rows, keys, keys};
    value_add(resolver, &sorted.order, input->order, ROLE_POSSIBLE);
    if (!hash_is_zero(input->sort.hash)) {
        value_add(resolver, &sorted.sort, input->sort, ROLE_IDENTITY);
    }
    return sorted;
}

Value stream_ranking(Resolver *resolver, const Stream *input, bool sorted) {
    // Given its own sort keys, a step is free to break ties in any way; but an ORDER BY that the
    // model puts before it is there to break them.
    return sorted              ? input->sort
           : RULE(input_order) ? input->order
                               : value_start(resolver, TAG_SORT);
}

// LIMIT 1, with no ties and no percent.
static bool takes_one_row(const Node *limit) {
    return limit->kind == NODE_LIMIT && node_child_count(limit) == 2 &&
           name_is(limit->first->name, "limit") && limit->last->kind == NODE_NUMBER &&
           name_is(limit->last->name, "1");
}

Stream stream_limited(Resolver *resolver, Scope *scope, const Stream *input, const Node *limit,
                      bool sorted) {
    Value atom = value_start(resolver, TAG_LIMIT);
    value_add(resolver, &atom, input->rows.value, ROLE_IDENTITY);
    atom.flags |= batch_flags_across(resolver, input->rows.value, NULL);
    const Node *counts = limit->kind == NODE_LIMIT ? limit : limit->first;
    EACH_CHILD (part, counts) {
        value_add(resolver, &atom, resolve_expression(resolver, scope, part), ROLE_FILTER);
    }
    for (const Node *key = counts == limit ? NULL : counts->next; key; key = key->next) {
        value_add(resolver, &atom, resolve_key(resolver, scope, key, true), ROLE_GROUP_BY);
    }
    if (RULE(limit_keys)) {
        value_add(resolver, &atom, stream_ranking(resolver, input, sorted), ROLE_IDENTITY);
    }
    Stream limited = *input;
    limited.rows = rows_over(resolver, &input->rows, value_step(resolver, atom, "limit", limit));
    limited.rows.keys = input->rows.keys;
    if (takes_one_row(limit)) {
        rows_note_unique(resolver, &limited.rows, &(Values){0});
    }
    return limited;
}

Stream stream_sampled(Resolver *resolver, Scope *scope, const Stream *input, const Node *sample) {
    Value atom = value_start(resolver, TAG_SAMPLE);
    value_add(resolver, &atom, input->rows.value, ROLE_IDENTITY);
    value_add(resolver, &atom, input->order, ROLE_IDENTITY);
    // A seeded sample follows the blocks of storage, which any column may move.
    value_add(resolver, &atom,
              sample->flags & FLAG_SEEDED ? from_everything(resolver, &scope->from, ROLE_POSSIBLE)
                                          : resolver_draw(resolver, input->rows.value),
              ROLE_IDENTITY);
    EACH_CHILD (part, sample) {
        value_add(resolver, &atom, resolve_expression(resolver, scope, part), ROLE_FILTER);
    }
    Stream sampled = *input;
    sampled.rows = rows_over(resolver, &input->rows, value_step(resolver, atom, "sample", sample));
    return sampled;
}
