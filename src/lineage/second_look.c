// A second look at a model whose fingerprints differ between the sides.
//
// Some rewrites make one pair of queries alike and another unlike: a left join that its own WHERE
// makes inner no longer matches the same join with that filter in its reader. So ordinary
// fingerprints use none of them. Here both versions are resolved once more, with the rewrites. If
// their rows then agree, the new version takes over the old one's fingerprints for all that agrees,
// and its readers see no change there.
//
// A step may also have moved between a model and its parent. So if both are edited, a further look
// sees the parent's two versions rewritten too.
#include "lineage/resolver.h"

struct Proof {
    const Resolved *old;
    const Column **twins; // for each new column, the old one that it equals, or NULL
    bool same_order, same_layout;
};

static const Column **pair_columns(Arena *arena, const Sight *before, const Sight *after,
                                   const Resolved *old) {
    const Columns *was = &before->relation->columns;
    const Columns *is = &after->relation->columns;
    const Column **twins = NEW_ARRAY(arena, const Column *, is->count);
    for (uint32_t i = 0; i < is->count; i++) {
        const Column *column = &is->items[i];
        const Column *twin = i < was->count && was->items[i].key == column->key ? &was->items[i]
                             : column->key ? relation_column(before->relation, column->key)
                                           : NULL;
        if (twin && hash_equal(twin->value.hash, column->value.hash)) {
            twins[i] = &old->relation->columns.items[twin - was->items];
        }
    }
    return twins;
}

// Whether it shows more to be clean than the first look did, and nothing less. The two cannot be
// combined, since each may pair the old rows with the new in its own way.
static bool is_better(const Proof *proof, const Resolved *first) {
    const Resolved *old = proof->old;
    if (!hash_equal(old->rows.hash, first->rows.hash)) {
        return true;
    }
    bool gains = proof->same_layout && !hash_equal(old->layout, first->layout);
    for (uint32_t i = 0; i < first->columns.count; i++) {
        const Column *column = &first->relation->columns.items[i];
        if (proof->twins[i]) {
            gains |= !hash_equal(proof->twins[i]->value.hash, column->value.hash);
            continue;
        }
        const Column *namesake = column->key ? relation_column(old->relation, column->key) : NULL;
        if (column->remainder || column->value.shape ||
            (namesake && hash_equal(namesake->value.hash, column->value.hash))) {
            return false;
        }
    }
    return gains;
}

// Which other looks may do better.
typedef struct {
    bool by_alias, further;
} Hopes;

static Hopes look(Worker *worker, Unit *unit, Look kind) {
    const Resolved *old = unit->twin->resolved;
    const Resolved *first = unit->resolved;
    Arena arena = {0};
    Sight before = unit_sight(worker, &arena, unit->twin, kind);
    Sight after = unit_sight(worker, &arena, unit, kind);
    bool agree =
        before.relation && after.relation && before.relation->columns.count == old->columns.count &&
        after.relation->columns.count == first->columns.count &&
        hash_equal(before.relation->stream.rows.value.hash, after.relation->stream.rows.value.hash);
    if (agree) {
        Proof proof = {
            .old = old,
            .twins = pair_columns(&arena, &before, &after, old),
            .same_order =
                hash_equal(before.relation->stream.order.hash, after.relation->stream.order.hash),
            .same_layout = hash_equal(before.layout, after.layout),
        };
        if (is_better(&proof, first)) {
            unit_resolve_proved(worker, unit, &proof);
        }
    }
    arena_free(&arena);
    return (Hopes){before.self_joined && after.self_joined,
                   before.sees_further || after.sees_further};
}

static bool is_settled(const Unit *unit) {
    const Resolved *resolved = unit->resolved;
    return resolved->status == STATUS_RESOLVED && !resolved->generates &&
           !resolved->volatile_view && !resolved_is_source(resolved) && !unit->reads_itself;
}

void unit_look_again(Worker *worker, Unit *unit, bool edited) {
    Unit *twin = unit->twin;
    const Resolved *first = unit->resolved;
    if (!twin || !is_settled(unit) || !is_settled(twin) ||
        first->inference != twin->resolved->inference || // a respelled query may be cast otherwise
        !(edited || first->ignores_repeats || twin->resolved->ignores_repeats)) {
        return;
    }
    Hopes hopes = look(worker, unit, LOOK_REWRITTEN);
    if (unit->resolved == first && hopes.by_alias) {
        look(worker, unit, LOOK_BY_ALIAS);
    }
    if (unit->resolved == first && hopes.further && edited) {
        look(worker, unit, LOOK_FURTHER);
    }
    if (edited && unit->feeds_edit) {
        const Resolved *before = unit_rewritten(worker, twin);
        unit->rewritten = before ? unit_rewritten(worker, unit) : NULL;
        twin->rewritten = unit->rewritten ? before : NULL;
    }
}

// `value` under the fingerprints of `old`, which is the same value. It keeps its own lineage.
static Value value_as(Resolver *resolver, Value value, Value old) {
    Value same = value_with_typing(old, value_typing(value));
    same.trace = value.trace;
    same.shape = NULL;
    if (!value.shape || !old.shape || value.shape->array != old.shape->array ||
        value.shape->fields.count != old.shape->fields.count) {
        return same;
    }
    Shape *shape = arena_copy(resolver->arena, old.shape, sizeof *shape);
    shape->fields = (Columns){0};
    for (uint32_t i = 0; i < value.shape->fields.count; i++) {
        Column field = value.shape->fields.items[i];
        const Column *was = &old.shape->fields.items[i];
        if (field.key != was->key) {
            return same;
        }
        field.value = value_as(resolver, field.value, was->value);
        PUSH(resolver->arena, shape->fields, field);
    }
    same.shape = shape;
    return same;
}

const Relation *proof_apply(Resolver *resolver, const Proof *proof, const Relation *relation,
                            Hash *layout) {
    const Stream *old = &proof->old->relation->stream;
    Relation *proved = relation_copy(resolver, relation);
    // What has no twin gets a fingerprint that nothing else has.
    const Hash parts[] = {hash_number(TAG_UNPROVED), resolver->unit->model->id->hash,
                          old->rows.value.hash, relation->stream.rows.value.hash};
    Hash own = hash_list(parts, COUNT_OF(parts));
    for (uint32_t i = 0; i < proved->columns.count; i++) {
        Column *column = &proved->columns.items[i];
        if (proof->twins[i]) {
            column->value = value_as(resolver, column->value, proof->twins[i]->value);
            column->remainder = proof->twins[i]->remainder;
        } else {
            *column = column_tagged(resolver, *column, own);
        }
    }
    proved->stream.rows = old->rows;
    proved->stream.rows.value.trace = relation->stream.rows.value.trace;
    proved->stream.order.hash =
        proof->same_order ? old->order.hash : hash_pair(own, relation->stream.order.hash);
    *layout = proof->same_layout ? proof->old->layout : hash_pair(own, *layout);
    return proved;
}
