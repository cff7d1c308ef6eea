#include "lineage/fingerprint/folder.h"

enum {
    MOST_TAGS = 8, // kept apart on a remainder
};

void value_absorb(Folder *folder, Value *value, const Value *part, Role role) {
    value->flags |= part->flags & ~(uint32_t)VALUE_COLUMN;
    value->feedback |= part->feedback;
    if (!part->trace || !folder->tree->tracing || role == ROLE_UNSHOWN) {
        return;
    }
    // Nodes are shared, so a value that gains an input gets a new one.
    if (!value->trace && role == ROLE_IDENTITY) {
        value->trace = part->trace;
        return;
    }
    Trace *trace = trace_new(folder);
    trace_link(folder, trace, value->trace, ROLE_IDENTITY);
    trace_link(folder, trace, part->trace, role);
    value->trace = trace;
}

void value_add(Folder *folder, Value *value, Value part, Role role) {
    value_add_hash(value, part.hash);
    value_absorb(folder, value, &part, role);
}

uint32_t values_flags(const Values *values) {
    uint32_t flags = 0;
    EACH (const Value, value, *values) {
        flags |= value->flags;
    }
    return flags;
}

void value_add_set(Folder *folder, Value *value, const Values *parts, Role role) {
    Hashes set = {.items = arena_take(folder->arena, parts->count * sizeof(Hash))};
    EACH (const Value, part, *parts) {
        value_absorb(folder, value, part, role);
        set.items[set.count++] = part->hash;
    }
    hashes_make_set(&set);
    value_add_hash(value, hash_list(set.items, set.count));
}

Value value_with_remainder(Folder *folder, Value value, Remainder remainder) {
    const Hash parts[] = {remainder.base, hash_list(remainder.tags.items, remainder.tags.count),
                          remainder.absent, remainder.arrangement};
    value.hash = hash_list(parts, COUNT_OF(parts));
    value.remainder = arena_copy(folder->arena, &remainder, sizeof remainder);
    return value;
}

Value value_under(Folder *folder, Value value, Value context, Role role) {
    Value result = {.hash = hash_pair(context.hash, value.hash),
                    .flags = value.flags & VALUE_COLUMN};
    value_absorb(folder, &result, &context, ROLE_IDENTITY);
    value_absorb(folder, &result, &value, role);
    if (value.remainder) {
        Remainder remainder = *value.remainder;
        if (remainder.tags.count == MOST_TAGS) {
            remainder.base = hash_pair(remainder.base, hash_list(remainder.tags.items, MOST_TAGS));
            remainder.tags.count = 0;
        }
        remainder.tags.capacity = 0; // shared, so pushing must copy
        PUSH(folder->arena, remainder.tags, context.hash);
        return value_with_remainder(folder, result, remainder);
    }
    if (value.shape) {
        Shape *shape = arena_copy(folder->arena, value.shape, sizeof *shape);
        shape->spine = value_under(folder, shape->spine, context, role);
        shape->fields = (Values){0};
        EACH (const Value, field, value.shape->fields) {
            PUSH(folder->arena, shape->fields, value_under(folder, *field, context, role));
        }
        result.shape = shape;
    }
    return result;
}

Value value_tagged(Folder *folder, Value value, Hash tag) {
    if (value.shape || value.remainder) {
        return value_under(folder, value, (Value){.hash = tag, .flags = VALUE_VARIES},
                           ROLE_IDENTITY);
    }
    value.hash = hash_pair(tag, value.hash);
    value.flags |= VALUE_VARIES;
    return value;
}

const Shape *shape_merge(Folder *folder, const Values *values, Value context, Role role) {
    const Shape *first = values->count ? values->items[0].shape : NULL;
    Value spine = context;
    EACH (const Value, value, *values) {
        if (!value->shape || value->shape->array != first->array ||
            value->shape->fields.count != first->fields.count) {
            return NULL;
        }
        value_add(folder, &spine, value->shape->spine, role);
    }
    if (!first) {
        return NULL;
    }
    Shape merged = {first->array, spine, {0}};
    for (uint32_t i = 0; i < first->fields.count; i++) {
        Value field = context;
        Values parts = {0};
        EACH (const Value, value, *values) {
            PUSH(folder->arena, parts, value->shape->fields.items[i]);
            value_add(folder, &field, value->shape->fields.items[i], role);
        }
        field.flags |= VALUE_COLUMN | VALUE_VARIES;
        field.shape = shape_merge(folder, &parts, context, role);
        PUSH(folder->arena, merged.fields, field);
    }
    return arena_copy(folder->arena, &merged, sizeof merged);
}

Value value_draw(Folder *folder, uint32_t number) {
    Value draw = value_start(folder, TAG_EXPR + EXPR_DRAW);
    value_add_hash(&draw, folder->model->id->hash);
    value_add_number(&draw, GUARD(generator_calls) ? number : 0);
    value_add_hash(&draw, GUARD(generator_salt) ? folder->salt : hash_number(0));
    draw.flags |= VALUE_RANDOM | VALUE_VARIES;
    return draw;
}

Relation *relation_copy(Folder *folder, const Relation *relation) {
    Relation *copy = arena_copy(folder->arena, relation, sizeof *relation);
    copy->values.items =
        arena_copy(folder->arena, relation->values.items, relation->values.count * sizeof(Value));
    copy->values.capacity = copy->values.count;
    return copy;
}

Relation *relation_sealed(Folder *folder, const Relation *relation, Value atom) {
    Relation *sealed = relation_copy(folder, relation);
    sealed->stream.rows = rows_of_atom(folder, atom);
    EACH (Value, value, sealed->values) {
        *value = value_tagged(folder, *value, atom.hash);
    }
    return sealed;
}

const Relation *fingerprint_by_name(Folder *folder, const Query *query) {
    folder->arena = folder->tree->arena;
    Value atom = {.hash = folder->model->id->hash, .flags = VALUE_VARIES | VALUE_COLLATED};
    uint32_t count = query->heading.columns.count;
    Relation relation = {.stream = {.rows = rows_of_atom(folder, atom), .order = atom},
                         .values = {arena_take(folder->arena, count * sizeof(Value)), count, 0}};
    for (uint32_t i = 0; i < count; i++) {
        atom.hash.low++;
        relation.values.items[i] = atom;
    }
    return arena_copy(folder->arena, &relation, sizeof relation);
}

bool relation_draws(const Relation *relation) {
    return (relation->stream.rows.value.flags | relation->stream.order.flags |
            values_flags(&relation->values)) &
           VALUE_RANDOM;
}

const Relation *relation_redrawn(Folder *folder, const Relation *relation, Hash draw) {
    Value rows = relation->stream.rows.value;
    value_add_hash(&rows, draw);
    Relation *redrawn = rows.flags & VALUE_RANDOM ? relation_sealed(folder, relation, rows)
                                                  : relation_copy(folder, relation);
    EACH (Value, value, redrawn->values) {
        *value = value->flags & VALUE_RANDOM ? value_tagged(folder, *value, draw) : *value;
    }
    if (redrawn->stream.order.flags & VALUE_RANDOM) {
        value_add_hash(&redrawn->stream.order, draw);
    }
    return redrawn;
}
