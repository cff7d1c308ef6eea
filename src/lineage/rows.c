#include "lineage/resolver.h"

enum {
    // Past this, copying the sets from step to step would make long chains of models quadratic.
    MOST_FACTORS = 96,
    ROWS_FLAGS = VALUE_VARIES | VALUE_RANDOM | VALUE_CLOCK | VALUE_MERGED | VALUE_TOTAL |
                 VALUE_BATCH | VALUE_ACROSS,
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

Rows rows_of_atom(Resolver *resolver, Value atom) {
    Hashes one = set_of_one(resolver->arena, atom.hash);
    atom.flags = (flags_derived(atom.flags) & ROWS_FLAGS) | VALUE_VARIES;
    atom.shape = NULL;
    atom.doubt = NULL;
    return (Rows){.value = atom, .factors = one, .mentions = one};
}

Rows rows_over(Resolver *resolver, const Rows *input, Value atom) {
    Rows rows = rows_of_atom(resolver, atom);
    rows.mentions = set_union(resolver->arena, &input->mentions, &rows.mentions);
    return rows;
}

static Rows rows_rehashed(Rows rows) {
    rows.value.hash = hash_list(rows.factors.items, rows.factors.count);
    rows.value.flags &= ROWS_FLAGS;
    return rows;
}

static const Hashes *unmerged_factors(const Rows *rows) {
    return rows->unmerged ? &rows->unmerged->factors : &rows->factors;
}

// The unmerged version of `rows`, which is made of those two.
static const Rows *unmerged_of(Resolver *resolver, const Rows *rows, const Hashes *some,
                               const Hashes *others) {
    if (rows->value.flags & VALUE_MERGED) {
        return NULL;
    }
    Rows unmerged = rows_rehashed((Rows){.factors = set_union(resolver->arena, some, others)});
    return arena_copy(resolver->arena, &unmerged, sizeof unmerged);
}

Rows rows_unchanged_by(Resolver *resolver, const Rows *rows, Value step) {
    Rows same = *rows;
    value_absorb(resolver, &same.value, step, ROLE_IDENTITY);
    same.value.flags &= ROWS_FLAGS;
    same.unmerged = same.value.flags & VALUE_MERGED ? NULL : same.unmerged;
    return same;
}

Rows rows_single(Resolver *resolver, Value step) {
    Rows one = rows_rehashed((Rows){.value.flags = VALUE_VARIES});
    rows_note_unique(resolver, &one, &(Values){0});
    return rows_unchanged_by(resolver, &one, step);
}

static Hash filter_factor(Hash condition) {
    return hash_pair(hash_number(TAG_FILTER), condition);
}

bool rows_have_filter(const Rows *rows, Hash condition) {
    return hashes_contain(&rows->factors, filter_factor(condition));
}

Rows rows_filtered(Resolver *resolver, const Rows *rows, const Values *conditions, Role role) {
    bool ignored =
        (role == ROLE_JOIN && !RULE(join_condition)) || (role != ROLE_JOIN && !RULE(filter));
    if (!conditions->count || ignored) {
        return *rows;
    }
    Rows filtered = *rows;
    Hashes added = {0};
    EACH (const Value, condition, *conditions) {
        PUSH(resolver->arena, added, filter_factor(condition->hash));
        value_absorb(resolver, &filtered.value, *condition, role);
    }
    hashes_make_set(&added);
    filtered.factors = set_union(resolver->arena, &rows->factors, &added);
    if (rows->unmerged) {
        filtered.unmerged = unmerged_of(resolver, &filtered, unmerged_factors(rows), &added);
    }
    return rows_rehashed(filtered);
}

Rows rows_product(Resolver *resolver, const Rows *left, const Rows *right) {
    if (!left->factors.count || !right->factors.count) {
        return right->factors.count ? rows_unchanged_by(resolver, right, left->value)
                                    : rows_unchanged_by(resolver, left, right->value);
    }
    Rows product = {.value = left->value,
                    .factors = set_union(resolver->arena, &left->factors, &right->factors),
                    .mentions = set_union(resolver->arena, &left->mentions, &right->mentions)};
    value_absorb(resolver, &product.value, right->value, ROLE_IDENTITY);
    if (left->unmerged || right->unmerged) {
        product.unmerged =
            unmerged_of(resolver, &product, unmerged_factors(left), unmerged_factors(right));
    }
    return rows_rehashed(product);
}

Rows rows_extended(Resolver *resolver, const Rows *kept, Value atom) {
    Rows added = rows_of_atom(resolver, atom);
    Rows product = rows_product(resolver, kept, &added);
    if (!(product.value.flags & VALUE_RANDOM)) {
        product.unmerged = unmerged_of(resolver, &product, unmerged_factors(kept), &(Hashes){0});
    }
    return product;
}

bool rows_guard_total(Resolver *resolver, Rows *rows, uint32_t level, NodeKind step) {
    if (!(rows->value.flags & VALUE_TOTAL) || !value_leaving(rows->value, level).levels) {
        return false;
    }
    Value atom = value_start(resolver, TAG_NODE + step);
    value_add(resolver, &atom, rows->value, ROLE_IDENTITY);
    *rows = rows_over(resolver, rows, atom);
    return true;
}

bool rows_bury_total(const Resolver *resolver, const Rows *rows, uint32_t level,
                     const Node *query) {
    return resolver->dialect->blanks_totals && RULE(buried_total) &&
           rows->value.flags & VALUE_TOTAL && rows->value.levels & level_bit(level) &&
           resolver->bare_total != query;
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
