// Engines in which the case of a table's name counts on some servers and not on others.
//
// Names are matched without case, which never loses a model's parent. What is here keeps that from
// making two tables one.
//
// Keys are folded in ASCII alone, so this also looks out for engines that fold any letter.
#include "lineage/bind/binder.h"

typedef struct {
    Binder *binder;
    // The spellings so far, by their lower case: of tables and CTEs, of what qualifies a column,
    // and of columns. `orders AS Orders` has one of each of the first two.
    Map tables, ranges, columns;
} Spellings;

static void note_spelling(const Spellings *seen, Map *kind, const Node *node) {
    if (!node || !node->name) {
        return;
    }
    void **first = map_slot(seen->binder->arena, kind, map_key(node->name->lower));
    *first = *first ? *first : (void *)node->name;
    if (*first != node->name && *first != seen) {
        binder_give_up(
            seen->binder, "unsupported", span_at(seen->binder, node),
            kind == &seen->columns
                ? "this name is also written in another case, and may mean another column"
                : "this name is also written in another case, and may mean another table");
    }
}

static bool note_spellings(const Node *node, void *context) {
    Spellings *seen = context;
    if (node->kind == NODE_CTE) {
        note_spelling(seen, &seen->tables, node->first);
        node_walk(node->first->next, note_spellings, seen);
        return false;
    }
    if (node->kind == NODE_TABLE) {
        note_spelling(seen, &seen->tables, node);
        note_spelling(seen, &seen->ranges, node_child(node, NODE_ALIAS) ? NULL : node);
    } else if (node->kind == NODE_ALIAS) {
        note_spelling(seen, &seen->ranges, node);
    } else if (node->kind == NODE_COLUMN) {
        note_spelling(seen, &seen->ranges, node->last);
    } else if (node->kind == NODE_STAR && node->first && node->first->kind == NODE_LIST) {
        note_spelling(seen, &seen->ranges, node->first->last);
    }
    return true;
}

static bool note_column_spellings(const Node *node, void *context) {
    Spellings *seen = context;
    if (node->kind == NODE_COLUMN || node->kind == NODE_ITEM) {
        note_spelling(seen, &seen->columns, node);
    }
    bool lists = node->kind == NODE_ALIAS || node->kind == NODE_LIST;
    for (const Node *name = lists ? node->first : NULL; name; name = name->next) {
        note_spelling(seen, &seen->columns, name->kind == NODE_NAME ? name : NULL);
    }
    return true;
}

// Names are told apart by their case, which gives the same as ignoring it while none is written in
// two. A table that has both shows that it counts.
void check_case_decides(Binder *binder, const Node *statement) {
    Spellings seen = {.binder = binder};
    Map holders = {0}; // the last parent with a column of each name
    EACH (const Parent, parent, binder->unit->parents) {
        const Resolved *read = parent->unit->resolved;
        EACH (const Output, column, read->columns) {
            uint64_t word = map_key(column->name->lower);
            void **first = map_slot(binder->arena, &seen.columns, word);
            if (*first && *first != column->name && *first != &seen) {
                *first = map_get(&holders, word) == read ? (void *)&seen : (void *)binder;
            }
            *first = *first ? *first : (void *)column->name;
            *map_slot(binder->arena, &holders, word) = (void *)read;
        }
    }
    node_walk(statement, note_spellings, &seen);
    node_walk(statement, note_column_spellings, &seen);
}

// Zero if the name of a TABLE node has no capital.
static Hash capitals_of(const Node *table) {
    bool capitals = table->name != table->name->lower;
    Hash spelling = table->name->hash;
    for (const Node *part = table->first; part && part->kind == NODE_NAME; part = part->next) {
        if (part->name) {
            capitals |= part->name != part->name->lower;
            spelling = hash_pair(spelling, part->name->hash);
        }
    }
    return capitals ? spelling : (Hash){0};
}

void check_table_spellings(Binder *binder, const Node *statement) {
    node_walk(statement, note_spellings, &(Spellings){.binder = binder});
    if (statement->kind == NODE_CREATE) {
        binder->capitals = capitals_of(statement->first);
    }
}

const Query *query_as_spelled(Binder *binder, const Query *query, const Node *table) {
    Hash capitals = capitals_of(table);
    return hash_is_zero(capitals) ? query : query_sealed(binder, query, capitals, NULL);
}

static void note_letters(Spellings *seen, const Name *name, Span at) {
    Binder *binder = seen->binder;
    if (!name || text_is_ascii(name_text(name))) {
        return;
    }
    void **first =
        map_slot(binder->arena, &seen->columns, map_key(name_without_case(binder->worker, name)));
    *first = *first ? *first : (void *)name->lower;
    if (*first != name->lower) {
        binder_give_up(
            binder, "unsupported", at,
            "a name is also written with an accented or non-Latin letter in another case");
    }
}

static bool note_node_letters(const Node *node, void *context) {
    Spellings *seen = context;
    if (node->kind != NODE_STRING) {
        note_letters(seen, node->name, span_at(seen->binder, node));
    }
    return true;
}

void check_letter_case(Binder *binder, const Node *statement) {
    Span all = span_at(binder, statement);
    if (text_is_ascii(span_text(all))) {
        return;
    }
    Spellings seen = {.binder = binder};
    EACH (const Parent, parent, binder->unit->parents) {
        EACH (const Output, column, parent->unit->resolved->columns) {
            note_letters(&seen, column->name, all);
        }
    }
    node_walk(statement, note_node_letters, &seen);
}
