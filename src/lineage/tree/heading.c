// Columns and their names.
#include "lineage/tree/query.h"

enum {
    WIDE = 12,           // columns from which a hash table beats a scan
    MOST_REMAINDERS = 8, // side by side in one heading
    MOST_ABSENT = 256,
};

// The slot of a wide heading that has that key, or where it would go.
static uint32_t *slot_of(const Heading *heading, const Name *key) {
    uint32_t at = (uint32_t)((map_key(key) * 0x9E3779B97F4A7C15U) >> 32);
    for (;; at++) {
        uint32_t *slot = &heading->slots[at & (heading->slot_count - 1)];
        if (!*slot || heading->columns.items[*slot - 1].key == key) {
            return slot;
        }
    }
}

const Column *heading_column(const Heading *heading, const Name *key) {
    if (heading->slot_count) {
        uint32_t place = *slot_of(heading, key);
        return place ? &heading->columns.items[place - 1] : NULL;
    }
    EACH (const Column, column, heading->columns) {
        if (column->key == key) {
            return column;
        }
    }
    return NULL;
}

// Whether a column before this one has its key.
static bool index_column(Heading *heading, uint32_t index) {
    const Column *column = &heading->columns.items[index];
    if (!heading->slot_count) {
        return heading_column(heading, column->key) != column;
    }
    uint32_t *slot = slot_of(heading, column->key);
    *slot = *slot ? *slot : index + 1;
    return *slot != index + 1;
}

void heading_finish(Arena *arena, Heading *heading) {
    heading->slot_count = 0;
    memset(&heading->elastic, 0, sizeof heading->elastic);
    heading->open = heading->repeats = heading->expands = false;
    if (heading->columns.count >= WIDE) {
        heading->slot_count = 32;
        while (heading->slot_count < 2 * heading->columns.count) {
            heading->slot_count *= 2;
        }
        heading->slots = NEW_ARRAY(arena, uint32_t, heading->slot_count);
    }
    for (uint32_t i = 0; i < heading->columns.count; i++) {
        const Column *column = &heading->columns.items[i];
        heading->open |= column->remainder != NULL;
        heading->expands |= column->remainder || column->flags & COLUMN_EXPANDS;
        heading->repeats |= column->key && index_column(heading, i);
        if (column->remainder || column->flags & (COLUMN_GUESSED | COLUMN_EXPANDS)) {
            PUSH(arena, heading->elastic, i);
        }
    }
}

uint32_t heading_placed_count(const Heading *heading) {
    EACH (const uint32_t, index, heading->elastic) {
        if (heading->columns.items[*index].remainder) {
            return *index;
        }
    }
    return heading->columns.count;
}

bool keys_have(const NameList *keys, const Name *key) {
    EACH (const Name *const, each, *keys) {
        if (*each == key) {
            return true;
        }
    }
    return false;
}

Column column_named(Tree *tree, const Name *name, bool quoted, const Expr *expr, Span at) {
    CaseRule rule = tree->dialect->column_case;
    const Name *key = dialect_fold(tree->worker, rule, name, quoted);
    // An engine that ignores case still stores it.
    Hash stored = rule == CASE_INSENSITIVE ? name->hash : key->hash;
    return (Column){.name = name, .key = key, .expr = expr, .name_hash = stored, .at = at};
}

Column column_of_remainder(Tree *tree, const Expr *base, Span at) {
    static const NameList none;
    Expr *all = expr_of(tree, EXPR_REMAINDER, base, ROLE_IDENTITY);
    all->traits = VALUE_COLLATED;
    return (Column){.remainder = &none, .expr = all, .at = at};
}

Column column_without(Tree *tree, Column column, const Name *key, Hash arrangement) {
    if (column.remainder->count == MOST_ABSENT) {
        column = column_of_remainder(tree, column.expr, column.at);
    }
    Expr *without = expr_of(tree, EXPR_WITHOUT, column.expr, ROLE_IDENTITY);
    without->name = key;
    without->word = arrangement;
    without->index = !keys_have(column.remainder, key);
    column.expr = without;
    if (without->index) {
        NameList absent = *column.remainder;
        absent.capacity = 0; // shared, so pushing must copy
        PUSH(tree->arena, absent, key);
        column.remainder = arena_copy(tree->arena, &absent, sizeof absent);
    }
    return column;
}

void columns_merge_remainders(Tree *tree, Columns *columns) {
    uint32_t count = 0;
    EACH (const Column, column, *columns) {
        count += column->remainder != NULL;
    }
    if (count <= MOST_REMAINDERS) {
        return;
    }
    Expr *base = expr_opaque(tree, "remainders");
    Column *first = NULL;
    uint32_t kept = 0;
    EACH (const Column, column, *columns) {
        if (column->remainder) {
            expr_add(tree, base, column->expr, ROLE_IDENTITY);
            expr_mix_number(base, kept);
            if (first) {
                continue;
            }
            first = &columns->items[kept];
        }
        columns->items[kept++] = *column;
    }
    columns->count = kept;
    if (first) {
        *first = column_of_remainder(tree, base, first->at);
    }
}
