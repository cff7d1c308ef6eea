// Finds a name among tables that may not know all their columns.
#include "lineage/bind/sighted.h"

Expr *expr_only_possible(Binder *binder, const Expr *expr) {
    return expr_of(binder->tree, EXPR_POSSIBLE, expr, ROLE_POSSIBLE);
}

Expr *expr_either(Binder *binder, const Candidates *candidates, bool ordered) {
    if (!candidates->count) {
        return NULL;
    }
    Expr *last = candidates->items[candidates->count - 1];
    bool all_same = true;
    for (uint32_t i = 0; all_same && i + 1 < candidates->count; i++) {
        const Expr *other = candidates->items[i];
        all_same = exprs_same(binder->tree,
                              other->kind == EXPR_POSSIBLE ? other->operands[0] : other, last);
        last->flags |= all_same ? other->flags & HAS_BARE : 0;
    }
    if (all_same || !GUARD(open_candidates)) {
        return last;
    }
    binder->has_either = true;
    Expr *either = expr_new(binder->tree, EXPR_EITHER, NULL);
    EACH (Expr *const, candidate, *candidates) {
        expr_add(binder->tree, either, *candidate, ROLE_IDENTITY);
    }
    either->marks = ordered ? 0 : EXPR_UNORDERED;
    // A field of the last candidate is that field, or something of the others.
    either->type = ordered ? type_names_alone(binder->tree, last->type) : NULL;
    return either;
}

static Expr *remainder_read(Binder *binder, const Range *range, uint32_t index, const Name *key) {
    Tree *tree = binder->tree;
    Expr *member = expr_of(tree, EXPR_MEMBER, range_read(binder, range, index), ROLE_IDENTITY);
    member->name = key;
    // Engines that fold to upper case would otherwise show names that nobody wrote so.
    if (tree->tracing && binder->spelling) {
        member->note = arena_copy(tree->arena, &(Note){.spelling = binder->spelling}, sizeof(Note));
    }
    return member;
}

// Whether an engine could have given this name to an expression: sum(x), f0_, _col1, btrim.
static bool looks_made_up(const Binder *binder, const Name *key) {
    bool plain = key->length && !ascii_is_digit(key->text[key->length - 1]) &&
                 key->text[key->length - 1] != '_';
    for (uint32_t i = 0; i < key->length; i++) {
        plain &= ascii_is_word(key->text[i]);
    }
    return !plain || binder->dialect->unnamed == UNNAMED_FUNCTION;
}

// Adds what the remainders and other elastic columns before `end` may hold under the name.
static void add_elastic(Binder *binder, const Range *range, const Name *key, const Column *end,
                        Candidates *candidates) {
    EACH (const uint32_t, index, range->heading->elastic) {
        const Column *column = &range->heading->columns.items[*index];
        if (end && column >= end) {
            break;
        }
        if (column->remainder && !keys_have(column->remainder, key)) {
            Expr *member = remainder_read(binder, range, *index, key);
            PUSH(binder->arena, *candidates, end ? expr_only_possible(binder, member) : member);
        } else if (!column->remainder && !end &&
                   (column->flags & COLUMN_EXPANDS || looks_made_up(binder, key))) {
            Expr *part = expr_opaque(binder->tree, "by another name");
            expr_add(binder->tree, part, range_read(binder, range, *index), ROLE_TRANSFORMATION);
            expr_mix(part, hash_pair(key->hash, column->name_hash));
            expr_mix_number(part, *index);
            binder->guesses = hash_pair(binder->guesses, hash_pair(key->hash, column->name_hash));
            PUSH(binder->arena, *candidates, part);
        }
    }
}

// `age` for `age_1`, or nothing.
static Text stem_text(const Name *key) {
    uint32_t length = key->length;
    while (length && ascii_is_digit(key->text[length - 1])) {
        length--;
    }
    bool numbered = length > 1 && length < key->length && key->text[length - 1] == '_';
    return (Text){key->text, numbered ? length - 1 : 0};
}

static const Name *stem_of(Binder *binder, const Name *key) {
    Text stem = stem_text(key);
    return stem.length ? intern(binder->worker, stem) : NULL;
}

// In `SELECT *, age + 1 AS age FROM open`, the sum may end up being called age_1.
static void add_renamed(Binder *binder, const Range *range, const Name *key,
                        Candidates *candidates) {
    const Columns *columns = &range->heading->columns;
    for (const Name *stem = stem_of(binder, key); stem; stem = stem_of(binder, stem)) {
        Candidates holders = {0};
        add_elastic(binder, range, stem, NULL, &holders);
        tree_spend(binder->tree, columns->count);
        uint32_t remainders = 0;
        for (uint32_t i = 0; i < columns->count; i++) {
            const Name *own = columns->items[i].key;
            remainders += columns->items[i].remainder != NULL;
            if (own && (own == stem || text_equal(stem_text(own), name_text(stem)))) {
                // The later one gets the suffix.
                PUSH(binder->arena, holders,
                     expr_under(binder->tree, range_read(binder, range, i), (Hash){remainders, 1}));
            }
        }
        for (uint32_t i = 0; holders.count > 1 && i < holders.count; i++) {
            PUSH(binder->arena, *candidates, expr_only_possible(binder, holders.items[i]));
        }
    }
}

static bool is_ambiguous(const Binder *binder, const Heading *heading, const Column *first) {
    const Column *end = heading->columns.items + heading->columns.count;
    for (const Column *other = first + 1; heading->repeats && !heading->first_wins &&
                                          !binder->dialect->first_match_wins && other < end;
         other++) {
        if (other->key == first->key && !(other->flags & COLUMN_ECHO)) {
            return true;
        }
    }
    return false;
}

// The one remainder that surely gives the name its value, or NULL.
static const Column *sighted_remainder(const Binder *binder, const Heading *heading,
                                       const Name *key, const Column *named) {
    const Column *sighted = NULL;
    EACH (const uint32_t, index, heading->elastic) {
        const Column *column = &heading->columns.items[*index];
        if (column->remainder && keys_have(column->remainder, key)) {
            continue;
        }
        bool has = column->remainder && remainder_is_sighted(binder, column, key);
        if (heading->first_wins) {
            return has && (!named || column < named) && !stem_text(key).length ? column : NULL;
        }
        if (has ? sighted != NULL : !dialect_among(binder->dialect, TESTED)) {
            return NULL;
        }
        sighted = has ? column : sighted;
    }
    return named ? NULL : sighted;
}

Found range_find(Binder *binder, const Range *range, const Name *key) {
    const Heading *heading = range->heading;
    Found found = {.column = heading_column(heading, key)};
    const Column *sighted =
        binder->sighted ? sighted_remainder(binder, heading, key, found.column) : NULL;
    if (sighted) {
        return (Found){.expr = remainder_read(binder, range,
                                              (uint32_t)(sighted - heading->columns.items), key),
                       .sighted = true};
    }
    Candidates candidates = {0};
    if (heading->first_wins && heading->open && heading->columns.count > 1) {
        add_renamed(binder, range, key, &candidates);
    }
    // Where a repeated name is an error, a query that runs has no second one in a remainder.
    if (heading->elastic.count && (!found.column || heading->first_wins)) {
        add_elastic(binder, range, key, found.column, &candidates);
    }
    tree_spend(binder->tree, heading->repeats ? heading->columns.count : heading->elastic.count);
    if (found.column) {
        found.expr = range_read(binder, range, (uint32_t)(found.column - heading->columns.items));
        found.exact = !candidates.count;
        found.ambiguous = is_ambiguous(binder, heading, found.column);
        if (found.exact) {
            return found;
        }
        PUSH(binder->arena, candidates, found.expr);
    }
    // Where a name that two remainders have is known to be an error, their order does not matter.
    bool ordered = found.column || heading->first_wins || !dialect_among(binder->dialect, TESTED);
    for (uint32_t i = 0; i < candidates.count; i++) {
        ordered |= candidates.items[i]->kind != EXPR_MEMBER;
    }
    found.expr = expr_either(binder, &candidates, ordered);
    return found;
}

// In FROM t, UNNEST(tags) AS tags, the name is the element's.
static const Range *element_called(const Binder *binder, const Ranges *ranges, const Name *key) {
    const Range *element = NULL;
    for (uint32_t i = 0; binder->dialect->unnest == UNNEST_ELEMENT && i < ranges->count; i++) {
        const Range *range = &ranges->items[i];
        element = range->element && range->alias == key && !range->qualified_only ? range : element;
    }
    return element;
}

// a JOIN b USING (x) JOIN c USING (y): the x of the first USING still wins over that of c.
static const Range *range_that_merged(const Ranges *ranges, const Range *last, const Name *key) {
    for (const Range *range = last; range != ranges->items; range--) {
        if (keys_have(&range->merged, key)) {
            return range;
        }
    }
    return last;
}

Found ranges_find(Binder *binder, const Ranges *ranges, const Name *key, bool ordered) {
    const Dialect *dialect = binder->dialect;
    const Range *element = element_called(binder, ranges, key);
    Found found = {0};
    Candidates open = {0};
    Candidates sighted = {0};
    bool merged = false;
    tree_spend(binder->tree, ranges->count);
    EACH (const Range, range, *ranges) {
        Found here = range->qualified_only || (element && range != element)
                         ? (Found){0}
                         : range_find(binder, range, key);
        if (!here.expr) {
            continue;
        }
        if (here.ambiguous && dialect->using_wins && range->merged.count) {
            here = range_find(binder, range_that_merged(ranges, range, key), key);
            here.contested = found.contested = true;
        }
        bool wins = dialect->using_wins && keys_have(&range->merged, key);
        if (merged && !wins) {
            found.contested |= here.column != NULL;
            continue;
        }
        if (wins && !merged) {
            found = (Found){.contested = found.column != NULL};
            open.count = sighted.count = 0;
            merged = true;
        }
        if (!here.column) {
            PUSH(binder->arena, open, here.expr);
            if (here.sighted) {
                PUSH(binder->arena, sighted, here.expr);
            }
        } else if (found.column) {
            found.ambiguous |= !dialect->first_match_wins;
        } else {
            here.contested = found.contested;
            found = here;
            if (dialect->first_match_wins) {
                break;
            }
        }
    }
    // Were the name in an open table too, it would be ambiguous and the query would not run.
    if (!open.count || (found.column && !dialect->first_match_wins)) {
        return found;
    }
    if (found.column) {
        PUSH(binder->arena, open, found.expr);
    }
    found.sighted = sighted.count == 1 && !dialect->first_match_wins;
    open = found.sighted ? sighted : open;
    found.exact = false;
    found.expr = expr_either(binder, &open, ordered);
    return found;
}
