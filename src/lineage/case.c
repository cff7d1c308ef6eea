// Engines in which the case of a table's name counts on some servers and not on others.
//
// Names are matched without case, which never loses a model's parent. What is here keeps that from
// making two tables one.
//
// Keys are folded in ASCII alone, so this also looks out for engines that fold any letter.
#include "lineage/resolver.h"

typedef struct {
    Resolver *resolver;
    Map spellings; // of the tables, CTEs and aliases so far, by their lower case
} Spellings;

static void note_spelling(Spellings *seen, const Node *node) {
    if (!node || !node->name) {
        return;
    }
    void **first = map_slot(seen->resolver->arena, &seen->spellings, map_key(node->name->lower));
    *first = *first ? *first : (void *)node->name;
    if (*first != node->name) {
        resolver_give_up(seen->resolver, "unsupported", span_at(seen->resolver, node),
                         "this name is also written in another case, and may mean another table");
    }
}

static bool note_spellings(const Node *node, void *context) {
    if (node->kind == NODE_TABLE || node->kind == NODE_ALIAS) {
        note_spelling(context, node);
    } else if (node->kind == NODE_COLUMN) {
        note_spelling(context, node->last);
    } else if (node->kind == NODE_STAR && node->first && node->first->kind == NODE_LIST) {
        note_spelling(context, node->first->last);
    }
    return true;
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

void check_table_spellings(Resolver *resolver, const Node *statement) {
    node_walk(statement, note_spellings, &(Spellings){.resolver = resolver});
    if (statement->kind == NODE_CREATE) {
        resolver->capitals = capitals_of(statement->first);
    }
}

const Relation *relation_as_spelled(Resolver *resolver, const Relation *relation,
                                    const Node *table) {
    Value atom = value_start(resolver, TAG_SOURCE);
    Hash capitals = capitals_of(table);
    value_add_hash(&atom, capitals);
    value_add(resolver, &atom, relation->stream.rows.value, ROLE_IDENTITY);
    return hash_is_zero(capitals) ? relation : relation_sealed(resolver, relation, atom);
}

static void note_letters(Spellings *seen, const Name *name, Span at) {
    Resolver *resolver = seen->resolver;
    if (!name || text_is_ascii(name_text(name))) {
        return;
    }
    void **first = map_slot(resolver->arena, &seen->spellings,
                            map_key(name_without_case(resolver->worker, name)));
    *first = *first ? *first : (void *)name->lower;
    if (*first != name->lower) {
        resolver_give_up(
            resolver, "unsupported", at,
            "a name is also written with an accented or non-Latin letter in another case");
    }
}

static bool note_node_letters(const Node *node, void *context) {
    Spellings *seen = context;
    if (node->kind != NODE_STRING) {
        note_letters(seen, node->name, span_at(seen->resolver, node));
    }
    return true;
}

void check_letter_case(Resolver *resolver, const Node *statement) {
    Span all = span_at(resolver, statement);
    if (text_is_ascii(span_text(all))) {
        return;
    }
    Spellings seen = {.resolver = resolver};
    EACH (const Parent, parent, resolver->unit->parents) {
        EACH (const Output, column, parent->unit->resolved->columns) {
            note_letters(&seen, column->name, all);
        }
    }
    node_walk(statement, note_node_letters, &seen);
}
