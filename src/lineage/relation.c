#include "lineage/resolver.h"

enum {
    WIDE = 12,           // columns from which a hash table beats a scan
    MOST_REMAINDERS = 8, // side by side in one relation
    MOST_TAGS = 8,       // kept apart on a remainder
    MOST_ABSENT = 256,
};

Relation *relation_new(Resolver *resolver, Stream stream) {
    Relation *relation = NEW(resolver->arena, Relation);
    relation->stream = stream;
    return relation;
}

Stream stream_of_atom(Resolver *resolver, Value atom) {
    Stream stream = {.rows = rows_of_atom(resolver, atom)};
    stream.order = stream.rows.value;
    stream.order.trace = NULL;
    return stream;
}

// Whether a column before this one has its key.
static bool index_column(Relation *relation, uint32_t index) {
    const Column *column = &relation->columns.items[index];
    if (!relation->slot_count) {
        return relation_column(relation, column->key) != column;
    }
    uint32_t *slot = relation_slot(relation, column->key);
    *slot = *slot ? *slot : index + 1;
    return *slot != index + 1;
}

const Relation *relation_finish(Arena *arena, Relation *relation) {
    relation->slot_count = 0;
    memset(&relation->elastic, 0, sizeof relation->elastic);
    relation->open = relation->repeats = relation->spreads = false;
    relation->levels = relation->stream.rows.value.levels | relation->stream.order.levels;
    if (relation->columns.count >= WIDE) {
        relation->slot_count = 32;
        while (relation->slot_count < 2 * relation->columns.count) {
            relation->slot_count *= 2;
        }
        relation->slots = NEW_ARRAY(arena, uint32_t, relation->slot_count);
    }
    for (uint32_t i = 0; i < relation->columns.count; i++) {
        Column *column = &relation->columns.items[i];
        relation->levels |= column->value.levels;
        relation->open |= column->remainder != NULL;
        relation->spreads |= column->remainder || column->flags & COLUMN_SPREADS;
        relation->repeats |= column->key && index_column(relation, i);
        if (column->remainder || column->flags & (COLUMN_GUESSED | COLUMN_SPREADS)) {
            PUSH(arena, relation->elastic, i);
        }
    }
    return relation;
}

Relation *relation_copy(Resolver *resolver, const Relation *relation) {
    Relation *copy = arena_copy(resolver->arena, relation, sizeof *relation);
    copy->columns.items = arena_copy(resolver->arena, relation->columns.items,
                                     relation->columns.count * sizeof(Column));
    copy->columns.capacity = copy->columns.count;
    copy->piped = (Ranges){0};
    copy->slot_count = 0;
    return copy;
}

const Relation *relation_sealed(Resolver *resolver, const Relation *relation, Value atom) {
    Relation *sealed = relation_copy(resolver, relation);
    sealed->stream.rows = rows_of_atom(resolver, atom);
    EACH (Column, column, sealed->columns) {
        *column = column_tagged(resolver, *column, atom.hash);
    }
    return relation_finish(resolver->arena, sealed);
}

bool relation_draws(const Relation *relation) {
    uint32_t flags = relation->stream.rows.value.flags | relation->stream.order.flags;
    EACH (const Column, column, relation->columns) {
        flags |= column->value.flags;
    }
    return flags & VALUE_RANDOM;
}

const Relation *relation_redrawn(Resolver *resolver, const Relation *relation, Hash draw) {
    Value rows = relation->stream.rows.value;
    value_add_hash(&rows, draw);
    Relation *redrawn = relation_copy(
        resolver, rows.flags & VALUE_RANDOM ? relation_sealed(resolver, relation, rows) : relation);
    EACH (Column, column, redrawn->columns) {
        if (column->value.flags & VALUE_RANDOM) {
            *column = column_tagged(resolver, *column, draw);
        }
    }
    if (redrawn->stream.order.flags & VALUE_RANDOM) {
        value_add_hash(&redrawn->stream.order, draw);
    }
    return relation_finish(resolver->arena, redrawn);
}

const Relation *relation_unknown(Resolver *resolver, Value base, Span at) {
    Relation *relation = relation_new(resolver, stream_of_atom(resolver, base));
    PUSH(resolver->arena, relation->columns, column_of_remainder(resolver, base, at));
    return relation_finish(resolver->arena, relation);
}

static void rename_repeats(Resolver *resolver, Relation *table) {
    Map taken = {0}; // key to the suffix that its next repeat tries
    EACH (Column, column, table->columns) {
        if (!column->key) {
            continue;
        }
        uint32_t *suffix = map_get(&taken, map_key(column->key));
        for (const Name *stem = column->name; suffix && map_get(&taken, map_key(column->key));) {
            const char *text = text_format(resolver->arena, "%s_%u", stem->text, ++*suffix);
            column->name = intern_string(resolver->worker, text);
            column->key = column->name->lower;
            column->name_hash =
                column->flags & COLUMN_GUESSED ? column->name_hash : column->name->hash;
        }
        *map_slot(resolver->arena, &taken, map_key(column->key)) = NEW(resolver->arena, uint32_t);
    }
}

const Relation *relation_as_table(Resolver *resolver, const Relation *relation) {
    if (!resolver->dialect->renames_duplicates || relation->first_wins ||
        !(relation->repeats || relation->open)) {
        return relation;
    }
    Relation *table = relation_copy(resolver, relation);
    table->first_wins = true;
    if (relation->repeats) {
        rename_repeats(resolver, table);
    }
    return relation_finish(resolver->arena, table);
}

Values columns_values(Resolver *resolver, const Columns *columns) {
    Values values = {0};
    EACH (const Column, column, *columns) {
        PUSH(resolver->arena, values, column->value);
    }
    return values;
}

Value relation_values(Resolver *resolver, const Relation *relation, bool named, Role role) {
    Value all = value_start(resolver, TAG_EVERYTHING);
    EACH (const Column, column, relation->columns) {
        value_add(resolver, &all, column->value, role);
        if (named && RULE(names_as_data)) {
            value_add_hash(&all, column->name_hash);
        }
    }
    return all;
}

Value relation_everything(Resolver *resolver, const Relation *relation, Role role) {
    Value all = relation_values(resolver, relation, true, role);
    value_add(resolver, &all, relation->stream.rows.value, ROLE_IDENTITY);
    value_add(resolver, &all, relation->stream.order, ROLE_POSSIBLE);
    return all;
}

uint32_t relation_placed_count(const Relation *relation) {
    EACH (const uint32_t, index, relation->elastic) {
        if (relation->columns.items[*index].remainder) {
            return *index;
        }
    }
    return relation->columns.count;
}

Value relation_value_at(Resolver *resolver, const Relation *relation, uint32_t index) {
    uint32_t placed = relation_placed_count(relation);
    if (index < placed) {
        return relation->columns.items[index].value;
    }
    Value value = value_start(resolver, TAG_EVERYTHING);
    value_add_number(&value, index - placed);
    for (uint32_t i = placed; i < relation->columns.count; i++) {
        value_add(resolver, &value, relation->columns.items[i].value, ROLE_TRANSFORMATION);
    }
    return value;
}

Column column_named(Resolver *resolver, const Name *name, bool quoted, Value value, Span at) {
    CaseRule rule = resolver->dialect->column_case;
    const Name *key = dialect_fold(resolver->worker, rule, name, quoted);
    // An engine that ignores case still stores it.
    Hash stored = rule == CASE_INSENSITIVE ? name->hash : key->hash;
    return (Column){.name = name, .key = key, .value = value, .name_hash = stored, .at = at};
}

// Sets the remainder, and the hash of all its columns together.
static Column with_remainder(Resolver *resolver, Column column, Remainder remainder) {
    Hashes absent = {0};
    EACH (const Name *, key, remainder.absent) {
        PUSH(resolver->arena, absent, (*key)->hash);
    }
    hashes_make_set(&absent);
    const Hash parts[] = {remainder.base, hash_list(remainder.tags.items, remainder.tags.count),
                          hash_list(absent.items, absent.count), remainder.arrangement};
    column.value.hash = hash_list(parts, COUNT_OF(parts));
    column.remainder = arena_copy(resolver->arena, &remainder, sizeof remainder);
    return column;
}

Column column_of_remainder(Resolver *resolver, Value base, Span at) {
    base.flags |= VALUE_VARIES | VALUE_COLLATED;
    base.shape = NULL;
    return with_remainder(resolver, (Column){.value = base, .at = at},
                          (Remainder){.base = base.hash});
}

Column column_tagged(Resolver *resolver, Column column, Hash tag) {
    if (!column.remainder) {
        column.value = value_tagged(resolver, column.value, tag);
        return column;
    }
    Remainder remainder = *column.remainder;
    if (remainder.tags.count == MOST_TAGS) {
        remainder.base = hash_pair(remainder.base, hash_list(remainder.tags.items, MOST_TAGS));
        remainder.tags.count = 0;
    }
    remainder.tags.capacity = 0; // shared, so pushing must copy
    PUSH(resolver->arena, remainder.tags, tag);
    return with_remainder(resolver, column, remainder);
}

Column column_without(Resolver *resolver, Column column, const Name *key, Hash arrangement) {
    Remainder remainder = *column.remainder;
    if (remainder.absent.count == MOST_ABSENT) {
        remainder = (Remainder){.base = column.value.hash};
    }
    remainder.absent.capacity = 0;
    PUSH(resolver->arena, remainder.absent, key);
    if (!hash_is_zero(arrangement)) {
        remainder.arrangement = hash_pair(hash_pair(remainder.arrangement, key->hash), arrangement);
    }
    return with_remainder(resolver, column, remainder);
}

void columns_merge_remainders(Resolver *resolver, Columns *columns) {
    uint32_t count = 0;
    EACH (const Column, column, *columns) {
        count += column->remainder != NULL;
    }
    if (count <= MOST_REMAINDERS) {
        return;
    }
    Value base = value_start(resolver, TAG_REMAINDER);
    Column *first = NULL;
    uint32_t kept = 0;
    EACH (const Column, column, *columns) {
        if (column->remainder) {
            value_add(resolver, &base, column->value, ROLE_IDENTITY);
            value_add_number(&base, kept);
            if (first) {
                continue;
            }
            first = &columns->items[kept];
        }
        columns->items[kept++] = *column;
    }
    columns->count = kept;
    if (first) {
        *first = column_of_remainder(resolver, base, first->at);
    }
}
