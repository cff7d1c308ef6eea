// What passes between scripts depends on their order: a file may be read before it is written
// again. Files count in the order of their paths.
#include "project/effects/state.h"

typedef struct {
    Effects *effects;
    Arena arena;
    Map seen;
    Models tables;
    Turns turns;
} Ordering;

static void add_turn(Ordering *ordering, Span text, Hash identity) {
    if (text.source && set_add(&ordering->arena, &ordering->seen, map_key(span_text(text).data))) {
        PUSH(&ordering->effects->arena, ordering->turns, (Turn){text, identity});
    }
}

static void add_tables(Ordering *ordering, Models tables) {
    EACH (Model *, table, tables) {
        if (set_add(&ordering->arena, &ordering->seen, map_key(*table))) {
            PUSH(&ordering->arena, ordering->tables, *table);
        }
    }
}

static void add_table_turns(Ordering *ordering, const Model *table) {
    add_turn(ordering, table->at, table->id->hash);
    Hash identity = table->id->hash;
    EACH (const Statement, statement, table->statements) {
        add_turn(ordering, statement->text, identity = hash_pair(identity, hash_number(0)));
    }
    EACH (const Property, property, table->properties) {
        if (property_is_write(property)) {
            add_turn(ordering, property->at, identity = hash_pair(identity, hash_number(1)));
        }
    }
}

static void add_named(const Cursor *cursor, void *context) {
    Ordering *ordering = context;
    add_tables(ordering, effects_models_named(ordering->effects, cursor_word(cursor)));
}

// A view shows its tables as they then are, and a trigger writes when its own table is written.
static void add_tables_behind(Ordering *ordering, const Model *table) {
    EACH (const Statement, statement, table->statements) {
        if (table->storage == STORAGE_VIEW ||
            (statement->role != STATEMENT_QUERY &&
             text_has_word(span_text(statement->text), "trigger rule"))) {
            cursor_walk(cursor_over(ordering->effects->worker, table->dialect, statement->text),
                        false, add_named, ordering);
        }
    }
}

static int compare_turns(const void *left, const void *right) {
    return compare_spans(((const Turn *)left)->text, ((const Turn *)right)->text);
}

void inputs_add_order(Effects *effects, Inputs *inputs, Activities statements) {
    if (effects->project->kind != PROJECT_PLAIN) {
        return;
    }
    Ordering ordering = {.effects = effects};
    add_tables(&ordering, inputs->parents);
    for (uint32_t i = 0; i < ordering.tables.count &&
                         effects_may_spend(effects, 1 + ordering.tables.items[i]->statements.count);
         i++) {
        add_table_turns(&ordering, ordering.tables.items[i]);
        add_tables_behind(&ordering, ordering.tables.items[i]);
    }
    EACH (Activity *, activity, statements) {
        if (!(*activity)->is_routine || definers_of(effects, *activity)->count > 1) {
            add_turn(&ordering, (*activity)->text,
                     sql_scan_hash((*activity)->dialect, (*activity)->text));
        }
    }
    SORT(ordering.turns, compare_turns);
    inputs->turns = ordering.turns;
    for (uint32_t i = 0; ordering.turns.count > 1 && i < ordering.turns.count; i++) {
        inputs->digest = hash_pair(inputs->digest, ordering.turns.items[i].identity);
    }
    arena_free(&ordering.arena);
}

static Hash place_among(Turns turns, Span text, Hash digest) {
    return hash_pair(digest,
                     hash_number(spans_before(turns.items, turns.count, sizeof(Turn), text)));
}

Hash inputs_digest_for(const Inputs *inputs, const Model *model) {
    if (!inputs->turns.count) {
        return inputs->digest;
    }
    Hash digest = place_among(inputs->turns, model->at, inputs->digest);
    EACH (const Statement, statement, model->statements) {
        digest = place_among(inputs->turns, statement->text, digest);
    }
    EACH (const Property, property, model->properties) {
        if (property_is_write(property)) {
            digest = place_among(inputs->turns, property->at, digest);
        }
    }
    return digest;
}
