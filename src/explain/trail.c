#include "explain/trail.h"

// An edge, seen from its input.
typedef struct {
    Place reader;
    const Edge *edge; // NULL if the reader is not resolved, and so may read anything
} Reading;

typedef VECTOR(Reading) Readings;

// The ways in which a model's readings are filed.
typedef enum {
    SHELF_PLACE,      // by column or row set
    SHELF_REMAINDER,  // all that read the remainder or a name from it
    SHELF_UNRESOLVED, // the readers that are not resolved
} Shelf;

typedef struct {
    Worker *worker;
    Trail *trail;
    Map nodes, links, readings;
    const Name *star;
} Walker;

static uint64_t key_of(const void *a, const void *b, const void *c, uint64_t number) {
    const Hash parts[] = {{map_key(a), map_key(b)}, {map_key(c), number}};
    return hash_list(parts, COUNT_OF(parts)).low | 1;
}

// A name read from a remainder has no one spelling.
static const Name *column_key(Place place) {
    return place_is_remainder(place) ? place.column->lower : place.column;
}

static TrailNode *node_at(Walker *walker, Place place, uint32_t hops) {
    Arena *arena = walker->worker->arena;
    uint64_t key =
        key_of(place.model, column_key(place), place.field ? place.field->lower : NULL, 0);
    void **slot = map_slot(arena, &walker->nodes, key);
    if (!*slot) {
        TrailNode node = {.place = place, .index = walker->trail->nodes.count, .hops = hops};
        *slot = arena_copy(arena, &node, sizeof node);
        PUSH(arena, walker->trail->nodes, *slot);
    }
    return *slot;
}

static void add_link(Walker *walker, TrailNode *from, Place to, Role role, Span at) {
    TrailNode *node = node_at(walker, to, from->hops + 1);
    void **seen = map_slot(walker->worker->arena, &walker->links, key_of(from, node, NULL, role));
    if (!*seen) {
        *seen = node;
        PUSH(walker->worker->arena, from->links, (TrailLink){node, role, at});
    }
}

// ---- Upstream

const Name *place_type(Worker *worker, Place place) {
    return place.output ? type_show(worker, place.model->dialect, place.output->type) : NULL;
}

Edges place_inputs(Worker *worker, Place place) {
    Edges all = {0};
    if (!place.column) {
        all = place.model->rows.inputs;
    } else if (place_is_remainder(place) && place.column != place.output->name) {
        all = resolved_remainder_inputs(worker, place.model, place.column);
    } else if (place.output) {
        all = place.output->inputs;
    }
    // A struct that is only passed along keeps its fields.
    bool passes_field = place.field && place.output && !place.output->fields.count &&
                        (place_is_remainder(place) || place.output->name == place.column);
    Edges inputs = {0};
    EACH (const Edge, edge, all) {
        if (edge->role == ROLE_POSSIBLE) {
            continue;
        }
        Edge input = *edge;
        if (passes_field && input.role == ROLE_IDENTITY && !input.field) {
            input.field = place.field;
        }
        PUSH(worker->arena, inputs, input);
    }
    return inputs;
}

static void follow_inputs(Walker *walker, TrailNode *node) {
    const Resolved *model = node->place.model;
    if (model->status != STATUS_RESOLVED) {
        EACH (const Resolved *const, parent, model->parents) {
            add_link(walker, node, (Place){.model = *parent}, ROLE_POSSIBLE, (Span){0});
        }
        return;
    }
    Edges inputs = place_inputs(walker->worker, node->place);
    EACH (const Edge, edge, inputs) {
        add_link(walker, node, place_of_edge(edge), edge->role, edge->at);
    }
}

// ---- Downstream

static void shelve(Walker *walker, const Resolved *model, Shelf shelf, const Name *column,
                   Reading reading) {
    Arena *arena = walker->worker->arena;
    void **slot = map_slot(arena, &walker->readings, key_of(model, column, NULL, shelf));
    *slot = *slot ? *slot : NEW(arena, Readings);
    PUSH(arena, *(Readings *)*slot, reading);
}

static Readings shelved(const Walker *walker, const Resolved *model, Shelf shelf,
                        const Name *column) {
    const Readings *readings = map_get(&walker->readings, key_of(model, column, NULL, shelf));
    return readings ? *readings : (Readings){0};
}

// Files what `output` reads. What goes into a struct's field is filed as that field's, so that the
// trail does not run on to the readers of the other fields.
static void shelve_inputs(Walker *walker, Place reader, const Output *output) {
    Worker *worker = walker->worker;
    Map in_fields = {0};
    EACH (const Output, field, output->fields) {
        if (!field->name) {
            continue;
        }
        const char *path = reader.field ? text_format(worker->arena, "%s.%s", reader.field->text,
                                                      field->name->text)
                                        : field->name->text;
        shelve_inputs(walker,
                      (Place){reader.model, reader.column, intern_string(worker, path), field},
                      field);
        EACH (const Edge, edge, field->inputs) {
            *map_slot(worker->arena, &in_fields,
                      key_of(edge->model, edge->column, edge->field, 0)) = walker;
        }
    }
    EACH (const Edge, edge, output->inputs) {
        bool value = edge->role <= ROLE_AGGREGATION;
        if (edge->role == ROLE_POSSIBLE ||
            (value && map_get(&in_fields, key_of(edge->model, edge->column, edge->field, 0)))) {
            continue;
        }
        Place input = place_of_edge(edge);
        shelve(walker, input.model, SHELF_PLACE, column_key(input), (Reading){reader, edge});
        if (place_is_remainder(input)) {
            shelve(walker, input.model, SHELF_REMAINDER, NULL, (Reading){reader, edge});
        }
    }
}

static void shelve_model(Walker *walker, const Resolved *model) {
    Place rows = {.model = model};
    if (model->status != STATUS_RESOLVED) {
        EACH (const Resolved *const, parent, model->parents) {
            shelve(walker, *parent, SHELF_UNRESOLVED, NULL, (Reading){rows, NULL});
        }
        return;
    }
    EACH (const Output, column, model->columns) {
        shelve_inputs(walker, place_of_column(model, column), column);
    }
    shelve_inputs(walker, rows, &model->rows);
}

// Whether one path within a struct lies inside the other. NULL is the whole struct.
static bool fields_overlap(const Name *a, const Name *b) {
    if (!a || !b) {
        return true;
    }
    const Name *shorter = a->length < b->length ? a : b;
    const Name *longer = a->length < b->length ? b : a;
    return text_starts_with(name_text(longer->lower), shorter->lower->text) &&
           (longer->length == shorter->length || longer->text[shorter->length] == '.');
}

// `node` is a name in its model's remainder, which travels on wherever the remainder does.
static void follow_remainder(Walker *walker, TrailNode *node) {
    Readings readings = shelved(walker, node->place.model, SHELF_PLACE, walker->star);
    EACH (const Reading, reading, readings) {
        Place reader = reading->reader;
        if (place_is_remainder(reader)) {
            const Outputs *columns = &reader.model->columns;
            if (outputs_find(columns->items, columns->count, node->place.column)) {
                continue;
            }
            reader.column = node->place.column;
        }
        add_link(walker, node, reader, reading->edge->role, reading->edge->at);
    }
}

static void follow_readers(Walker *walker, TrailNode *node) {
    Place place = node->place;
    bool whole_remainder = place_is_remainder(place) && place.column == walker->star;
    Readings readings = whole_remainder
                            ? shelved(walker, place.model, SHELF_REMAINDER, NULL)
                            : shelved(walker, place.model, SHELF_PLACE, column_key(place));
    EACH (const Reading, reading, readings) {
        if (fields_overlap(place.field, reading->edge->field)) {
            add_link(walker, node, reading->reader, reading->edge->role, reading->edge->at);
        }
    }
    if (place_is_remainder(place) && !whole_remainder) {
        follow_remainder(walker, node);
    }
    readings = shelved(walker, place.model, SHELF_UNRESOLVED, NULL);
    EACH (const Reading, reading, readings) {
        add_link(walker, node, reading->reader, ROLE_POSSIBLE, (Span){0});
    }
}

const Trail *trail_run(Worker *worker, const Analysis *analysis, Place target, bool downstream,
                       uint32_t depth) {
    Trail *trail = NEW(worker->arena, Trail);
    *trail = (Trail){.analysis = analysis, .target = target, .downstream = downstream};
    Walker walker = {.worker = worker, .trail = trail, .star = intern_string(worker, "*")};
    if (target.column) {
        node_at(&walker, target, 0);
    } else {
        EACH (const Output, column, target.model->columns) {
            node_at(&walker, place_of_column(target.model, column), 0);
        }
    }
    if (!target.column || !downstream) {
        node_at(&walker, (Place){.model = target.model}, 0);
    }
    trail->root_count = trail->nodes.count;

    for (uint32_t i = 0; downstream && i < analysis->models.count; i++) {
        shelve_model(&walker, analysis->models.items[i]);
    }
    for (uint32_t i = 0; i < trail->nodes.count; i++) {
        TrailNode *node = trail->nodes.items[i];
        node->cut = depth && node->hops >= depth;
        if (!node->cut) {
            (downstream ? follow_readers : follow_inputs)(&walker, node);
        }
    }
    return trail;
}
