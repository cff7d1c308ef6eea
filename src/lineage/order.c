// Puts the units in order, parents first, and opens any cycles among them.
//
// A guessed edge to a descendant is as a rule wrong, and is dropped. Any other edge that closes a
// cycle is replaced by a dependence on the whole cycle: on its members' definitions, and on all
// that they read from outside it.
#include "lineage/unit.h"

enum {
    MOST_EDGES_FOR_A_CYCLE = 1 << 12,
};

typedef struct {
    uint32_t number, lowest; // Tarjan's; zero while unvisited
    uint32_t component;      // zero while on the stack
    uint32_t next_parent;
    uint32_t mark;
    Units children; // by certain edges within its component
} Vertex;

typedef struct {
    Arena *arena, *kept;
    Vertex *vertices;
    uint32_t numbered, components, marks;
    Units path, stack;
    Units stand_ins;
    Units finished; // parents first, each component together
} Search;

static Vertex *vertex_of(const Search *search, const Unit *unit) {
    return &search->vertices[unit->index];
}

static void enter(Search *search, Unit *unit) {
    Vertex *vertex = vertex_of(search, unit);
    vertex->number = vertex->lowest = ++search->numbered;
    PUSH(search->arena, search->path, unit);
    PUSH(search->arena, search->stack, unit);
}

static void leave(Search *search, const Unit *unit) {
    const Vertex *vertex = vertex_of(search, unit);
    if (--search->path.count) {
        Vertex *child = vertex_of(search, search->path.items[search->path.count - 1]);
        child->lowest = vertex->lowest < child->lowest ? vertex->lowest : child->lowest;
    }
    if (vertex->lowest == vertex->number) {
        search->components++;
        for (Unit *member = NULL; member != unit;) {
            member = search->stack.items[--search->stack.count];
            vertex_of(search, member)->component = search->components;
            PUSH(search->arena, search->finished, member);
        }
    }
}

static void search_from(Search *search, Unit *root) {
    enter(search, root);
    while (search->path.count) {
        Unit *unit = search->path.items[search->path.count - 1];
        Vertex *vertex = vertex_of(search, unit);
        if (vertex->next_parent == unit->parents.count) {
            leave(search, unit);
            continue;
        }
        Unit *parent = unit->parents.items[vertex->next_parent++].unit;
        const Vertex *other = vertex_of(search, parent);
        if (!other->number) {
            enter(search, parent);
        } else if (!other->component && other->number < vertex->lowest) {
            vertex->lowest = other->number;
        }
    }
}

// The old side goes first, so that a unit's twin is finished before it.
static Search find_components(Graph *graph, Arena *arena) {
    Search search = {.arena = arena, .kept = pool_worker(graph->pool)->arena};
    search.vertices = NEW_ARRAY(arena, Vertex, graph->units.count);
    for (int is_new = 0; is_new <= 1; is_new++) {
        EACH (Unit *, unit, graph->units) {
            if ((*unit)->side->is_new == is_new && !vertex_of(&search, *unit)->number) {
                search_from(&search, *unit);
            }
        }
    }
    return search;
}

static bool together(const Search *search, const Unit *a, const Unit *b) {
    return vertex_of(search, a)->component == vertex_of(search, b)->component;
}

static bool has_inner_edge(const Search *search, const Unit *unit, Certainty most) {
    EACH (const Parent, parent, unit->parents) {
        if (parent->certainty <= most && together(search, unit, parent->unit)) {
            return true;
        }
    }
    return false;
}

static void mark_descendants(Search *search, Unit *unit) {
    search->marks++;
    search->stack.count = 0;
    PUSH(search->arena, search->stack, unit);
    while (search->stack.count) {
        const Vertex *vertex = vertex_of(search, search->stack.items[--search->stack.count]);
        EACH (Unit *, child, vertex->children) {
            if (vertex_of(search, *child)->mark != search->marks) {
                vertex_of(search, *child)->mark = search->marks;
                PUSH(search->arena, search->stack, *child);
            }
        }
    }
}

static void drop_wrong_guesses(Search *search, Units members) {
    EACH (Unit *, member, members) {
        EACH (const Parent, parent, (*member)->parents) {
            if (parent->certainty == EDGE_CERTAIN && together(search, *member, parent->unit)) {
                PUSH(search->arena, vertex_of(search, parent->unit)->children, *member);
            }
        }
    }
    EACH (Unit *, member, members) {
        if (!has_inner_edge(search, *member, EDGE_GUESSED)) {
            continue;
        }
        mark_descendants(search, *member);
        uint32_t kept = 0;
        EACH (const Parent, parent, (*member)->parents) {
            if (parent->certainty != EDGE_GUESSED ||
                vertex_of(search, parent->unit)->mark != search->marks) {
                (*member)->parents.items[kept++] = *parent;
            }
        }
        (*member)->parents.count = kept;
    }
}

static void report_cycle(const Search *search, Unit *unit) {
    const Parent *parent = unit->parents.items;
    while (!together(search, unit, parent->unit)) {
        parent++;
    }
    const char *message =
        text_format(search->kept, "%s is in a cycle: it reads %s, which depends on it",
                    unit_name(unit)->text, unit_name(parent->unit)->text);
    Diagnostic why = {SEVERITY_ERROR,  "cycle", NULL,
                      unit->model->at, message, "remove one of the references"};
    unit->opaque = arena_copy(search->kept, &why, sizeof why);
    unit->in_cycle = true;
}

static bool has_only_inner_edges_up_to(const Search *search, const Unit *unit, Certainty most) {
    EACH (const Parent, parent, unit->parents) {
        if (parent->certainty > most && together(search, unit, parent->unit)) {
            return false;
        }
    }
    return true;
}

// In a large cycle, one member reads all that is outside it, and the others read that member. It is
// one that will read no other, and the same on both sides. NULL for a small cycle.
static Unit *choose_relay(const Search *search, Units members, uint32_t outside, Certainty most) {
    Unit *relay = NULL;
    EACH (Unit *, member, members) {
        if ((uint64_t)members.count * outside > MOST_EDGES_FOR_A_CYCLE &&
            has_only_inner_edges_up_to(search, *member, most) &&
            (!relay || strcmp(unit_name(*member)->text, unit_name(relay)->text) < 0)) {
            relay = *member;
        }
    }
    return relay;
}

// A write is bound against a table from outside the project in place of one that comes later.
static Unit *stand_in_for(Search *search, const Unit *unit, const Model *model) {
    Side *side = unit->side;
    void **slot = map_slot(search->kept, &side->undeclared_tables, map_key(model->id));
    if (!*slot) {
        Unit fresh = {
            .side = side, .undeclared = {model->id, model->name, model->table}, .stands_in = true};
        *slot = arena_copy(search->kept, &fresh, sizeof fresh);
        PUSH(search->kept, search->stand_ins, *slot);
    }
    return *slot;
}

// Opens the cycle at every edge that is at most this certain.
static void open_cycle(Search *search, Units members, Certainty most) {
    Hashes definitions = {0};
    Units outside = {0};
    search->marks++;
    EACH (Unit *, member, members) {
        const Unit *unit = *member;
        const Hash parts[] = {unit->model->id->hash, unit->model->definition,
                              unit->side->all_routines, unit->cycle_hash,
                              hash_number(unit->model->unknowable ? 1U + unit->side->is_new : 0)};
        PUSH(search->arena, definitions, hash_list(parts, COUNT_OF(parts)));
        EACH (const Parent, parent, unit->parents) {
            Vertex *vertex = vertex_of(search, parent->unit);
            if (!together(search, unit, parent->unit) && vertex->mark != search->marks) {
                vertex->mark = search->marks;
                PUSH(search->arena, outside, parent->unit);
            }
        }
    }
    hashes_make_set(&definitions);
    Hash cycle = hash_list(definitions.items, definitions.count);
    Unit *relay = choose_relay(search, members, outside.count, most);
    EACH (Unit *, member, members) {
        Unit *unit = *member;
        if (!has_inner_edge(search, unit, most)) {
            continue;
        }
        if (most == EDGE_CERTAIN) {
            report_cycle(search, unit);
        }
        unit->cycle_hash = cycle;
        bool relayed = relay && unit != relay;
        uint32_t kept = 0;
        EACH (const Parent, parent, unit->parents) {
            bool inner = together(search, unit, parent->unit);
            if (inner ? parent->certainty > most : relayed) {
                unit->parents.items[kept++] = *parent;
            } else if (inner && parent->certainty == EDGE_WRITE) {
                unit->parents.items[kept++] =
                    (Parent){stand_in_for(search, unit, parent->unit->model), EDGE_CERTAIN, false};
            }
        }
        unit->parents.count = kept;
        Units parents = relayed ? (Units){&relay, 1, 0} : outside;
        EACH (Unit *, parent, parents) {
            PUSH(search->kept, unit->parents, (Parent){*parent, EDGE_CERTAIN, true});
        }
    }
}

// A script's table can take rows from what was made of its earlier rows, so a cycle through it may
// be real.
static bool has_script(Units members) {
    EACH (Unit *, member, members) {
        const Model *model = (*member)->model;
        if ((*member)->side->project->kind == PROJECT_PLAIN && model &&
            model->statements.count > 1) {
            return true;
        }
    }
    return false;
}

// Such a table may also be loaded run by run, from what the runs before gave to its readers.
static void take_loads_as_writes(const Search *search, Units members) {
    EACH (Unit *, member, members) {
        const Unit *unit = *member;
        EACH (Parent, parent, unit->parents) {
            if (unit->side->project->kind == PROJECT_PLAIN &&
                unit->model->storage == STORAGE_INCREMENTAL &&
                together(search, unit, parent->unit)) {
                parent->certainty = EDGE_WRITE;
            }
        }
    }
}

static void open_cycles(Search *search, Certainty round) {
    const Units *all = &search->finished;
    for (uint32_t start = 0, end = 0; start < all->count; start = end) {
        while (end < all->count && together(search, all->items[start], all->items[end])) {
            end++;
        }
        Units members = {all->items + start, end - start, 0};
        if (members.count > 1 && round == EDGE_WRITE) {
            take_loads_as_writes(search, members);
        }
        if (members.count > 1 && round == EDGE_GUESSED && !has_script(members)) {
            drop_wrong_guesses(search, members);
        } else if (members.count > 1) {
            open_cycle(search, members, round);
        }
    }
}

static int compare_units(const void *left, const void *right) {
    const Unit *a = *(Unit *const *)left;
    const Unit *b = *(Unit *const *)right;
    if (a->level != b->level) {
        return a->level < b->level ? -1 : 1;
    }
    int order = strcmp(unit_name(a)->text, unit_name(b)->text);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void graph_order(Graph *graph) {
    for (uint32_t i = 0; i < graph->units.count; i++) {
        graph->units.items[i]->index = i;
    }
    Arena arena = {0};
    Search search = find_components(graph, &arena);
    for (int round = EDGE_GUESSED; round <= EDGE_CERTAIN && search.components < graph->units.count;
         round++) {
        open_cycles(&search, (Certainty)round);
        EACH (Unit *, stand_in, search.stand_ins) {
            (*stand_in)->index = graph->units.count;
            graph_want(graph, *stand_in);
        }
        arena_reset(&arena);
        search = find_components(graph, &arena);
    }
    EACH (Unit *, entry, search.finished) {
        Unit *unit = *entry;
        unit->level = unit->twin && unit->side->is_new ? unit->twin->level + 1 : 0;
        EACH (const Parent, parent, unit->parents) {
            unit->level = parent->unit->level < unit->level ? unit->level : parent->unit->level + 1;
        }
    }
    arena_free(&arena);
    SORT(graph->units, compare_units);
}

void graph_want(Graph *graph, Unit *unit) {
    if (!unit->wanted) {
        unit->wanted = true;
        PUSH(pool_worker(graph->pool)->arena, graph->units, unit);
    }
}
