// Builds the graph from the models that are wanted up to their sources, and resolves it.
#include "lineage/mentions.h"
#include "lineage/unit.h"

enum {
    MOST_LINKED_TO_ALL = 16, // models of one side that may read any other
};

static void index_word(Arena *arena, Side *side, Model *model, const Name *name) {
    void **slot = map_slot(arena, &side->by_word, word_last_in(model->dialect, name_text(name)));
    Models *models = *slot = *slot ? *slot : NEW(arena, Models);
    if (!models->count || models->items[models->count - 1] != model) {
        PUSH(arena, *models, model);
    }
}

Side *side_new(Graph *graph, const Project *project, Side *other) {
    Arena *arena = pool_worker(graph->pool)->arena;
    Side *side = NEW(arena, Side);
    *side = (Side){.graph = graph, .project = project, .other = other, .is_new = other != NULL};
    if (other) {
        other->other = side;
    }
    uint32_t count = project->models.count;
    Unit *units = NEW_ARRAY(arena, Unit, count);
    side->units = NEW_ARRAY(arena, Unit *, count);
    map_reserve(arena, &side->by_word, count);
    for (uint32_t i = 0; i < count; i++) {
        Model *model = project->models.items[i];
        side->units[i] = &units[i];
        units[i].side = side;
        units[i].model = model;
        index_word(arena, side, model, model->table.name ? model->table.name : model->name);
        EACH (const TableName, table, model->other_tables) {
            index_word(arena, side, model, table->name);
        }
    }
    return side;
}

static void link_task(Worker *worker, void *context, size_t index) {
    Unit *unit = ((Unit **)context)[index];
    // Twins are linked in turn, so that the old one can take the trees of the new.
    if (unit->model && (unit->side->is_new || !unit->twin)) {
        unit_link(worker, unit);
        if (unit->twin) {
            unit_link(worker, unit->twin);
        }
    }
}

// Undeclared tables get their units on one thread, so that the first spelling is always the same.
static void adopt_undeclared_tables(Arena *arena, Unit *unit) {
    EACH (const UndeclaredTable, undeclared, unit->undeclared_tables) {
        void **slot = map_slot(arena, &unit->side->undeclared_tables, map_key(undeclared->id));
        if (!*slot) {
            Unit fresh = {.side = unit->side, .undeclared = *undeclared};
            *slot = arena_copy(arena, &fresh, sizeof fresh);
        }
        PUSH(arena, unit->parents, (Parent){*slot, EDGE_CERTAIN, false});
    }
}

static Units units_of(const Side *side) {
    return (Units){side->units, side->project->models.count, 0};
}

// Models that may read any other may read one another, so they are in a cycle. If there are many,
// one of them is linked to all, and the rest to that one, which makes the same cycle.
static void link_to_all(Worker *worker, Units readers) {
    EACH (Unit *, reader, readers) {
        bool few = readers.count <= MOST_LINKED_TO_ALL;
        Units parents = few || reader == readers.items ? units_of((*reader)->side)
                                                       : (Units){readers.items, 1, 0};
        unit_link_unseen(worker, *reader, parents, few ? EDGE_GUESSED : EDGE_HOOK);
    }
}

void graph_link(Graph *graph) {
    Arena *arena = pool_worker(graph->pool)->arena;
    Units reading_all[2] = {0}; // by side
    for (uint32_t start = 0, end; start < (end = graph->units.count); start = end) {
        pool_run(graph->pool, end - start, link_task, graph->units.items + start);
        for (uint32_t i = start; i < end; i++) {
            Unit *unit = graph->units.items[i];
            adopt_undeclared_tables(arena, unit);
            EACH (const Parent, parent, unit->parents) {
                graph_want(graph, parent->unit);
            }
            Units *readers = &reading_all[unit->side->is_new];
            Units all = unit->reads_anything && !readers->count ? units_of(unit->side) : (Units){0};
            EACH (Unit *, other, all) {
                graph_want(graph, *other);
            }
            if (unit->reads_anything) {
                PUSH(arena, *readers, unit);
            }
        }
    }
    link_to_all(pool_worker(graph->pool), reading_all[0]);
    link_to_all(pool_worker(graph->pool), reading_all[1]);
}

typedef struct {
    Unit **units;
    UnitHook *then;
} Wave;

static void resolve_task(Worker *worker, void *context, size_t index) {
    const Wave *wave = context;
    unit_resolve(worker, wave->units[index], hash_number(0));
    if (wave->then) {
        wave->then(worker, wave->units[index]);
    }
}

void graph_resolve(Graph *graph, UnitHook *then) {
    graph_order(graph);
    const Units *units = &graph->units;
    for (uint32_t i = units->count; i--;) {
        Unit *unit = units->items[i];
        unit->is_compared |= unit->twin || (unit->judged ? !unit->was : !unit->is_read);
        EACH (const Parent, parent, unit->parents) {
            parent->unit->is_read = true;
            parent->unit->is_compared |= unit->is_compared;
            parent->unit->is_traced_to |= unit->traced || unit->twin;
        }
    }
    for (uint32_t start = 0, end = 0; start < units->count; start = end) {
        while (end < units->count && units->items[end]->level == units->items[start]->level) {
            end++;
        }
        Wave wave = {units->items + start, then};
        pool_run(graph->pool, end - start, resolve_task, &wave);
    }
}
