#include "lineage/fingerprint/folder.h"

enum {
    // Past this, copying the sets from step to step would make long chains of models quadratic.
    MOST_FACTORS = 96,
    ROWS_FLAGS = VALUE_VARIES | VALUE_RANDOM | VALUE_CLOCK | VALUE_BATCH | VALUE_ACROSS,
};

static Hashes set_union(Arena *arena, const Hashes *a, const Hashes *b) {
    Hashes all = {.items = arena_take(arena, ((size_t)a->count + b->count) * sizeof(Hash))};
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && !hash_before(b->items[j], a->items[i]));
        Hash next = from_a ? a->items[i++] : b->items[j++];
        if (!all.count || !hash_equal(all.items[all.count - 1], next)) {
            all.items[all.count++] = next;
        }
    }
    return all;
}

static Hashes set_of_one(Arena *arena, Hash hash) {
    return (Hashes){arena_copy(arena, &hash, sizeof hash), 1, 0};
}

Rows rows_of_atom(Folder *folder, Value atom) {
    Hashes one = set_of_one(folder->arena, atom.hash);
    atom.flags = (atom.flags & ROWS_FLAGS) | VALUE_VARIES;
    atom.shape = NULL;
    atom.remainder = NULL;
    return (Rows){atom, one, one, atom.hash.low};
}

Rows rows_over(Folder *folder, const Rows *input, Value atom) {
    Rows rows = rows_of_atom(folder, atom);
    rows.mentions = set_union(folder->arena, &input->mentions, &rows.mentions);
    return rows;
}

static Rows rows_rehashed(Rows rows) {
    rows.value.hash = hash_list(rows.factors.items, rows.factors.count);
    rows.value.flags &= ROWS_FLAGS;
    return rows;
}

Rows rows_unchanged_by(Folder *folder, const Rows *rows, Value step) {
    Rows same = *rows;
    value_absorb(folder, &same.value, &step, ROLE_IDENTITY);
    same.value.flags &= ROWS_FLAGS;
    return same;
}

Rows rows_single(Folder *folder, Value step) {
    Rows one = rows_rehashed((Rows){.value.flags = VALUE_VARIES});
    return rows_unchanged_by(folder, &one, step);
}

Rows rows_filtered(Folder *folder, const Rows *rows, const Values *conditions, Role role) {
    if (!conditions->count) {
        return *rows;
    }
    Rows filtered = *rows;
    Hashes added = {0};
    EACH (const Value, condition, *conditions) {
        PUSH(folder->arena, added, hash_pair(hash_number(TAG_FILTER), condition->hash));
        value_absorb(folder, &filtered.value, condition, role);
        filtered.support += condition->hash.low;
    }
    hashes_make_set(&added);
    filtered.factors = set_union(folder->arena, &rows->factors, &added);
    return rows_rehashed(filtered);
}

Rows rows_product(Folder *folder, const Rows *left, const Rows *right) {
    if (!left->factors.count || !right->factors.count) {
        return right->factors.count ? rows_unchanged_by(folder, right, left->value)
                                    : rows_unchanged_by(folder, left, right->value);
    }
    Rows product = {left->value, set_union(folder->arena, &left->factors, &right->factors),
                    set_union(folder->arena, &left->mentions, &right->mentions),
                    left->support + right->support};
    value_absorb(folder, &product.value, &right->value, ROLE_IDENTITY);
    return rows_rehashed(product);
}

bool rows_overlap(const Rows *left, const Rows *right) {
    EACH (const Hash, atom, right->mentions) {
        if (hashes_contain(&left->mentions, *atom)) {
            return true;
        }
    }
    return false;
}

Value rows_fresh_atom(const Rows *rows, Value atom) {
    while (hashes_contain(&rows->mentions, atom.hash)) {
        value_add_number(&atom, 1);
    }
    return atom;
}

bool rows_are_crowded(const Rows *rows) {
    return rows->factors.count > MOST_FACTORS || rows->mentions.count > MOST_FACTORS;
}

Stream stream_of_atom(Folder *folder, Value atom) {
    Stream stream = {.rows = rows_of_atom(folder, atom)};
    stream.order = stream.rows.value;
    stream.order.trace = NULL;
    return stream;
}

Value stream_ranking(Folder *folder, const Stream *input, bool sorted) {
    // Given its own sort keys, a step is free to break ties in any way; but an ORDER BY that the
    // model puts before it is there to break them.
    return sorted               ? input->sort
           : GUARD(input_order) ? input->order
                                : value_start(folder, TAG_LIMIT);
}
