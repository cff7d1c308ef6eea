// Recursion: a CTE or a model that reads its own earlier rows.
//
// The query is folded once, over variables that stand for the previous round. Each value notes
// which variables it read. Following those notes to their end gives all that unrolling the
// recursion would, and does not depend on columns that are never fed back.
#include "lineage/fingerprint/folder.h"

enum {
    COLUMN_BITS = 63, // columns share these
    ORDER_BIT = 63,
    BITS = 64,
};

static uint64_t bit(uint32_t number) {
    return (uint64_t)1 << number;
}

// What the previous round looks like to the next. `seed` tells recursions apart.
static Relation *previous_round(Folder *folder, const Query *recursion, const Relation *first,
                                Value seed) {
    const Columns *columns = &recursion->inputs.items->query->heading.columns;
    Arena *lasting = folder->tree->worker->arena;
    bool own = recursion->flags & QUERY_OWN_ROWS;
    Relation *previous = NEW(folder->arena, Relation);
    previous->stream = stream_of_atom(folder, seed);
    previous->stream.order.feedback |= bit(ORDER_BIT);
    if (own) {
        previous->stream.rows.value.trace = trace_leaf(lasting, folder->own, NULL, NULL, NULL);
    }
    Map uses = {0}; // of each first value, so that two equal columns get two variables
    for (uint32_t i = 0; i < columns->count; i++) {
        const Column *column = &columns->items[i];
        Hash identity = !own          ? first->values.items[i].hash
                        : column->key ? column->key->hash
                                      : hash_number(0);
        void **slot = map_slot(folder->arena, &uses, identity.low | 1);
        uint32_t *count = *slot = *slot ? *slot : NEW(folder->arena, uint32_t);
        Value value = {.hash = hash_pair(hash_pair(seed.hash, identity), hash_number((*count)++)),
                       .flags =
                           VALUE_COLUMN | VALUE_VARIES | (column->remainder ? VALUE_COLLATED : 0),
                       .feedback = bit(i % COLUMN_BITS)};
        const Name *name = column->name ? column->name : intern_string(folder->tree->worker, "*");
        value.trace = own ? trace_leaf(lasting, folder->own, name, NULL, NULL) : trace_new(folder);
        PUSH(folder->arena, previous->values,
             column->remainder
                 ? value_with_remainder(folder, value, (Remainder){.base = value.hash})
                 : value);
    }
    return previous;
}

// What each bit stands for: the variables that have it, each beside the value that it is fed.
typedef struct {
    Values fed[BITS];
    Value summary[BITS];
} Loop;

static Value close_value(Folder *folder, const Loop *loop, Value value) {
    uint64_t reached = GUARD(feedback) ? value.feedback : 0;
    for (uint64_t before = 0; reached != before;) {
        before = reached;
        for (uint32_t i = 0; i < BITS; i++) {
            reached |= reached & bit(i) ? loop->summary[i].feedback : 0;
        }
    }
    Values fed = {0};
    for (uint32_t i = 0; i < BITS; i++) {
        if (reached & bit(i) && loop->fed[i].count) {
            PUSH(folder->arena, fed, loop->summary[i]);
        }
    }
    Value closure = value_start(folder, TAG_FEEDBACK);
    value_add_set(folder, &closure, &fed, ROLE_IDENTITY);
    closure.trace = NULL; // the variables' own traces lead there
    value.remainder = NULL;
    value.shape = NULL;
    value = value_under(folder, value, closure, ROLE_IDENTITY);
    // Within another recursion, some of the bits may be that one's.
    value.feedback = folder->recursions ? value.feedback : 0;
    return value;
}

static void feed(Folder *folder, Loop *loop, uint32_t index, Hash variable, Value value) {
    value_add_hash(&value, variable);
    PUSH(folder->arena, loop->fed[index], value);
}

static const Loop *follow_loop(Folder *folder, const Query *recursion, const Relation *previous,
                               const Relation *rounds) {
    const Columns *before = &recursion->inputs.items[0].query->heading.columns;
    const Columns *after = &recursion->inputs.items[1].query->heading.columns;
    Loop *loop = NEW(folder->arena, Loop);
    bool aligned = before->count == after->count;
    for (uint32_t i = 0; aligned && i < before->count; i++) {
        aligned = before->items[i].key == after->items[i].key;
    }
    Value everything = {0};
    for (uint32_t i = 0; !aligned && i < after->count; i++) {
        value_add(folder, &everything, rounds->values.items[i], ROLE_IDENTITY);
        value_add_hash(&everything, after->items[i].name_hash);
    }
    for (uint32_t i = 0; i < before->count; i++) {
        Value variable = previous->values.items[i];
        Value value = aligned ? rounds->values.items[i] : everything;
        feed(folder, loop, i % COLUMN_BITS, variable.hash, value);
        if (variable.trace && !variable.trace->model) {
            trace_link(folder, variable.trace, value.trace, ROLE_IDENTITY);
        }
    }
    feed(folder, loop, ORDER_BIT, hash_number(0), rounds->stream.order);
    for (uint32_t i = 0; i < BITS; i++) {
        value_add_set(folder, &loop->summary[i], &loop->fed[i], ROLE_IDENTITY);
    }
    return loop;
}

const Relation *fold_recursion(Folder *folder, const Query *query) {
    const Input *first = query->inputs.items;
    const Relation *start = query->flags & QUERY_OWN_ROWS ? NULL : fold_query(folder, first->query);
    Value seed = value_start(folder, TAG_SELF);
    value_add_hash(&seed, hash_pair(query->word, hash_number(query->id)));
    if (start) {
        value_add(folder, &seed, start->stream.rows.value, ROLE_IDENTITY);
    }
    const Relation *previous = previous_round(folder, query, start, seed);
    folder->bindings[first->id].previous = previous;
    folder->recursions++;
    const Relation *rounds = fold_query(folder, first[1].query);
    folder->recursions--;

    const Loop *loop = follow_loop(folder, query, previous, rounds);
    Value atom = close_value(folder, loop, rounds->stream.rows.value);
    Relation *closed = relation_copy(folder, rounds);
    closed->stream.rows = rows_of_atom(folder, atom);
    closed->stream.order = close_value(folder, loop, rounds->stream.order);
    EACH (Value, value, closed->values) {
        bool open = value->remainder;
        *value = value_tagged(folder, close_value(folder, loop, *value), atom.hash);
        *value =
            open ? value_with_remainder(folder, *value, (Remainder){.base = value->hash}) : *value;
    }
    return closed;
}
