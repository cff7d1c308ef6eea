// SQLMesh runs an incremental model's query once for each batch of intervals, and a backfill cuts
// other batches than the daily runs did. That changes nothing for a query that goes row by row, or
// that brings together only rows of one interval. It does change
//
//     SELECT day, sum(x) OVER (ORDER BY day) FROM t WHERE day BETWEEN @start_date AND @end_date
//
// Such values are like a generator's: they differ when the model is rebuilt, or batched anew.
#include "lineage/resolver.h"
#include "sql/scan.h"

static bool is_bound(const Node *node) {
    if (node->kind != NODE_PARAMETER && node->kind != NODE_STRING && node->kind != NODE_COLUMN) {
        return false;
    }
    const char *name = node->name->text;
    // What a template makes of one is a symbol that is called after it.
    return strstr(name, "@start_") || strstr(name, "@end_") || strstr(name, "«start_") ||
           strstr(name, "«end_");
}

static bool tells_interval(const Resolver *resolver, Value value) {
    return map_get(&resolver->interval_keys, value.hash.low | 1);
}

static void note_key(Resolver *resolver, Value value) {
    *map_slot(resolver->arena, &resolver->interval_keys, value.hash.low | 1) = resolver;
}

static bool is_within_interval(const Resolver *resolver, const Node *unit) {
    const Property *own = model_property(resolver->unit->model, "interval_unit");
    Text interval = own ? span_text(own->value) : text_of("day");
    return unit->name && !unit->first &&
           (text_is(interval, unit->name->lower->text) ||
            (name_among(unit->name, "day hour") && word_is_among(interval, "day month year")));
}

// The column under any casts, and under truncations that stay within an interval. Or NULL.
static const Node *column_within(const Resolver *resolver, const Node *node) {
    while (node && node->kind != NODE_COLUMN) {
        bool call = node->kind == NODE_CALL && node->first;
        if (node->kind == NODE_CAST || (call && name_among(node->name, "date to_date todate"))) {
            node = node->first;
        } else if (call && strstr(node->name->lower->text, "trunc")) {
            node = is_within_interval(resolver, node->first)  ? node->last
                   : is_within_interval(resolver, node->last) ? node->first
                                                              : NULL;
        } else {
            node = NULL;
        }
    }
    return node;
}

static bool probe_within(Resolver *resolver, Scope *scope, const Node *node, Value *value) {
    const Node *column = column_within(resolver, node);
    Scope own = *scope;
    return column && probe_column(resolver, &own, column, value);
}

// The column that a comparison holds against the bounds tells a row's interval.
static void note_subject(Resolver *resolver, Scope *scope, const Node *comparison) {
    Value subject;
    if (!probe_within(resolver, scope, comparison->first, &subject) &&
        !(comparison->kind == NODE_CHAIN &&
          probe_within(resolver, scope, comparison->last->first, &subject))) {
        return;
    }
    // With a second one, a row may fall in one batch by this and in another by that.
    resolver->spans_intervals |=
        !hash_is_zero(scope->bounded) && !hash_equal(scope->bounded, subject.hash);
    scope->bounded = subject.hash;
    note_key(resolver, subject);
}

void batch_note_expression(Resolver *resolver, Scope *scope, const Node *node, Value *value) {
    Value column;
    if (is_bound(node)) {
        value->flags |= VALUE_BOUND | VALUE_BATCH;
    } else if (value->flags & VALUE_BOUND) {
        if (scope->clause <= CLAUSE_WHERE && node->first &&
            (node->kind == NODE_CHAIN || node->kind == NODE_SYNTAX)) {
            note_subject(resolver, scope, node);
        }
    } else if (node->kind == NODE_QUERY || node->kind == NODE_EXISTS ||
               (node->last && node->last->kind == NODE_QUERY)) {
        value->flags |= value->flags & VALUE_BATCH ? VALUE_ACROSS : 0;
    } else if (node->kind != NODE_COLUMN && resolver->interval_keys.count &&
               probe_within(resolver, scope, node, &column) && tells_interval(resolver, column)) {
        note_key(resolver, *value);
    }
}

void batch_note_stack(Resolver *resolver, const Values *parts, Value stacked) {
    EACH (const Value, part, *parts) {
        if (!tells_interval(resolver, *part)) {
            return;
        }
    }
    note_key(resolver, stacked);
}

uint32_t batch_flags_across(const Resolver *resolver, Value rows, const Values *keys) {
    for (uint32_t i = 0; rows.flags & VALUE_BATCH && keys && i < keys->count; i++) {
        if (tells_interval(resolver, keys->items[i])) {
            return 0;
        }
    }
    return rows.flags & VALUE_BATCH ? VALUE_ACROSS : 0;
}

static bool equates_intervals(Resolver *resolver, Scope *scope, const Node *node) {
    Value value;
    if (node->kind == NODE_NAME) { // in USING
        Node name = *node;
        name.next = NULL;
        node = column_from_names(resolver, &name);
    } else if (node->kind == NODE_CHAIN && node->first->next == node->last &&
               name_is(node->last->name, "=")) {
        return (probe_within(resolver, scope, node->first, &value) &&
                tells_interval(resolver, value)) ||
               (probe_within(resolver, scope, node->last->first, &value) &&
                tells_interval(resolver, value));
    } else if (node->kind == NODE_ON || node->kind == NODE_USING || node->kind == NODE_AND) {
        EACH_CHILD (part, node) {
            if (equates_intervals(resolver, scope, part)) {
                return true;
            }
        }
    }
    return probe_within(resolver, scope, node, &value) && tells_interval(resolver, value);
}

void batch_note_join(Resolver *resolver, Scope *scope, const Node *join) {
    resolver->spans_intervals |=
        !join->first->next || !equates_intervals(resolver, scope, join->first->next);
}

// SQLMesh keeps only the rows whose time column is in the batch. That drops none if the query's own
// bounds are on the same.
static bool may_drop_rows(Resolver *resolver, const Relation *relation) {
    const Property *named = model_property(resolver->unit->model, "time_column");
    if (!named || !(relation->stream.rows.value.flags & VALUE_BATCH)) {
        return false;
    }
    Span text = named->value;
    Lexeme lexeme = sql_scan(resolver->dialect, &text);
    const Name *key =
        dialect_fold(resolver->worker, resolver->dialect->column_case,
                     lexeme_name(resolver->worker, resolver->dialect, text.source, lexeme),
                     lexeme.kind == LEXEME_QUOTED);
    Found found = relation_find(resolver, relation, key);
    return !found.values.count ||
           !tells_interval(resolver, value_either(resolver, &found.values, true));
}

const Relation *relation_as_batched(Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    if (resolver->spans_intervals) {
        Relation *marked = relation_copy(resolver, relation);
        marked->stream.rows.value.flags |= VALUE_ACROSS; // for the readers of an embedded model too
        relation = relation_finish(resolver->arena, marked);
    }
    if (!resolver->is_batched || model->storage != STORAGE_INCREMENTAL) {
        return relation;
    }
    const Property *size = model_property(model, "batch_size");
    bool rows = relation->stream.rows.value.flags & VALUE_ACROSS;
    Values values = columns_values(resolver, &relation->columns);
    bool spans = rows || values_flags(&values) & (VALUE_BOUND | VALUE_ACROSS);
    rows |= size && may_drop_rows(resolver, relation);
    if (!rows && !spans) {
        return relation;
    }
    Value batches = {.hash = hash_text(size ? span_text(size->value) : text_of("all"))};
    // One interval at a time is cut in the same way every time.
    if (spans && !(size && text_is(span_text(size->value), "1"))) {
        value_add(resolver, &batches, resolver_draw(resolver, (Value){0}), ROLE_IDENTITY);
        resolver->resolved->spans_intervals = true;
    }
    if (rows) {
        value_add(resolver, &batches, relation->stream.rows.value, ROLE_IDENTITY);
        return relation_sealed(resolver, relation, batches);
    }
    Relation *result = relation_copy(resolver, relation);
    EACH (Column, column, result->columns) {
        if (column->value.flags & (VALUE_BOUND | VALUE_ACROSS)) {
            *column = column_tagged(resolver, *column, batches.hash);
        }
    }
    return relation_finish(resolver->arena, result);
}
