#include "report/html_graph.h"

#include "report/verdict.h"

enum {
    // Each name read from a `*` gets a slot in every model that the `*` passed through, which is
    // quadratic in a long chain. Past this many, the `*` stands for the name.
    MOST_INFERRED = 200000,
};

static uint64_t key_of_model(const Resolved *model) {
    return map_key(model->model ? model->model->id : model->name);
}

Card *card_find(const CardGraph *graph, const Resolved *model) {
    return map_get(&graph->by_model, key_of_model(model));
}

static uint32_t number_of(const Card *card, const void *key) {
    const uint32_t *number = map_get(&card->numbers, map_key(key));
    return number ? *number : SLOT_ROWS;
}

uint32_t card_slot_named(const Card *card, const Name *name) {
    if (!name) {
        return SLOT_ROWS;
    }
    uint32_t exact = number_of(card, name);
    return exact != SLOT_ROWS ? exact : number_of(card, name->lower);
}

static uint32_t add_slot(CardGraph *graph, Card *card, Slot slot) {
    Arena *arena = graph->worker->arena;
    uint32_t *number = arena_copy(arena, &card->slots.count, sizeof *number);
    PUSH(arena, card->slots, arena_copy(arena, &slot, sizeof slot));
    PUSH(arena, graph->slots, card->slots.items[*number]);
    const Name *name = slot.place.column;
    const void *keys[] = {slot.before, slot.after, name, name ? name->lower : NULL};
    for (size_t i = 0; name && i < COUNT_OF(keys); i++) {
        if (keys[i] && !map_get(&card->numbers, map_key(keys[i]))) {
            *map_slot(arena, &card->numbers, map_key(keys[i])) = number;
        }
    }
    return *number;
}

static Slot slot_of_rows(const Card *card) {
    const ModelChange *change = card->change;
    Slot slot = {.place = {.model = card->model}, .after = &card->model->rows};
    if (change) {
        slot.before = change->before ? &change->before->rows : NULL;
        slot.after = change->after ? slot.after : NULL;
        slot.status = !change->before      ? COLUMN_ADDED
                      : !change->after     ? COLUMN_REMOVED
                      : change->rows_dirty ? COLUMN_DIRTY
                                           : COLUMN_CLEAN;
    }
    return slot;
}

static void add_column_change(CardGraph *graph, Card *card, const ColumnChange *column) {
    uint32_t number = column->after ? number_of(card, column->after) : SLOT_ROWS;
    if (number == SLOT_ROWS) {
        const Resolved *side = column->before ? card->change->before : card->model;
        number = add_slot(
            graph, card,
            (Slot){.place = {side, column->name, NULL, column->before}, .before = column->before});
    }
    card->slots.items[number]->before = column->before;
    card->slots.items[number]->status = column->status;
}

static Card *add_card(CardGraph *graph, const Resolved *model, const ModelChange *change) {
    Arena *arena = graph->worker->arena;
    Card *card = card_find(graph, model);
    if (card && !change) {
        return card;
    }
    card = NEW(arena, Card);
    *card = (Card){.index = graph->cards.count, .model = model, .change = change};
    PUSH(arena, graph->cards, card);
    *map_slot(arena, &graph->by_model, key_of_model(model)) = card;

    add_slot(graph, card, slot_of_rows(card));
    for (uint32_t i = 0; (!change || change->after) && i < model->columns.count; i++) {
        const Output *column = &model->columns.items[i];
        add_slot(graph, card, (Slot){.place = place_of_column(model, column), .after = column});
    }
    for (uint32_t i = 0; change && i < change->columns.count; i++) {
        add_column_change(graph, card, &change->columns.items[i]);
    }
    return card;
}

// Gives the place a slot if it has none.
static uint32_t slot_at(CardGraph *graph, Card *card, Place place) {
    if (!place.column) {
        return SLOT_ROWS;
    }
    bool named = place.output && !place_is_remainder(place);
    uint32_t number = named ? number_of(card, place.output) : SLOT_ROWS;
    number = number != SLOT_ROWS ? number : card_slot_named(card, place.column);
    if (number != SLOT_ROWS) {
        return number;
    }
    uint32_t star = card_slot_named(card, intern_string(graph->worker, "*"));
    if (graph->inferred_count == MOST_INFERRED) {
        return star;
    }
    graph->inferred_count++;
    const Slot *supplier = card->slots.items[star];
    Slot slot = {.place = supplier->place, .status = supplier->status, .inferred = true};
    slot.place.column = place.column;
    return add_slot(graph, card, slot);
}

// Linking a slot may add others, at the end of the list.
static void link_slots(CardGraph *graph) {
    for (uint32_t i = 0; i < graph->slots.count; i++) {
        Slot *slot = graph->slots.items[i];
        bool known = slot->place.model->status == STATUS_RESOLVED;
        Edges edges = known ? place_inputs(graph->worker, slot->place) : (Edges){0};
        EACH (const Edge, edge, edges) {
            Card *card = card_find(graph, edge->model);
            if (card) {
                uint32_t number = slot_at(graph, card, place_of_edge(edge));
                PUSH(graph->worker->arena, slot->inputs,
                     (SlotInput){card->index, number, edge->role});
            }
        }
    }
}

// Whether only the old side can tell what the slot reads: it is removed, or no longer resolves.
static bool needs_old_side(const Card *card, const Slot *slot) {
    return slot->before && card->change->before->status == STATUS_RESOLVED &&
           (!slot->after || card->model->status != STATUS_RESOLVED);
}

static void take_old_place(Card *card, Place place) {
    Slot *slot = card->slots.items[card_slot_named(card, place.column)];
    if (!slot->place.column == !place.column && needs_old_side(card, slot)) {
        slot->place.model = place.model;
        slot->place.output = place.output;
    }
}

static void take_old_places(CardGraph *graph, const Analysis *before) {
    EACH (const Resolved *const, model, before->models) {
        Card *card = card_find(graph, *model);
        if (card) {
            take_old_place(card, (Place){.model = *model});
            EACH (const Output, column, (*model)->columns) {
                take_old_place(card, place_of_column(*model, column));
            }
        }
    }
}

static void add_diff(CardGraph *graph, const Report *report) {
    EACH (const ModelChange *const, change, report->diff->models) {
        add_card(graph, verdict_side(*change), *change);
    }
    if (report->old_analysis) {
        take_old_places(graph, report->old_analysis);
    }
    EACH (const Resolved *const, model, report->analysis->models) {
        add_card(graph, *model, NULL);
    }
}

CardGraph card_graph_of(const Report *report) {
    CardGraph graph = {.worker = report->worker};
    if (report->diff) {
        add_diff(&graph, report);
    } else {
        EACH (TrailNode *const, node, report->trail->nodes) {
            slot_at(&graph, add_card(&graph, (*node)->place.model, NULL), (*node)->place);
        }
    }
    link_slots(&graph);
    return graph;
}
