// The graph of what each value reads, and the flat list of edges that is made of it.
#include "lineage/fingerprint/folder.h"

enum {
    // Each of thousands of columns may depend on thousands of inputs.
    LONGEST_WALKS = 80 * 1000 * 1000,
    COST_OF_KEEPING = 20, // of an edge, a step or a mark, in visits
};

Trace *trace_new(Folder *folder) {
    return folder->tree->tracing ? NEW(folder->arena, Trace) : NULL;
}

void trace_link(Folder *folder, Trace *trace, Trace *input, Role role) {
    if (trace && input) {
        TraceLink *link = arena_take(folder->arena, sizeof *link);
        *link = (TraceLink){input, role, trace->inner.inputs};
        trace->inner.inputs = link;
    }
}

Trace *trace_leaf(Arena *arena, const Resolved *model, const Name *column, const Name *field,
                  const Output *output) {
    // There is one for each column of the project, so it gets no room for an inner node.
    Trace *leaf = arena_take(arena, offsetof(Trace, leaf) + sizeof leaf->leaf);
    leaf->model = model;
    leaf->leaf.column = column;
    leaf->leaf.field = field;
    leaf->leaf.output = output;
    return leaf;
}

Value value_named_at(Folder *folder, Value value, Span at) {
    if (folder->tree->tracing && value.trace && at.source) {
        Trace *trace = trace_new(folder);
        trace_link(folder, trace, value.trace, ROLE_IDENTITY);
        trace->inner.source = at.source;
        trace->inner.start = at.start;
        trace->inner.end = at.end;
        value.trace = trace;
    }
    return value;
}

Value value_step(Folder *folder, Value value, const char *what, Span at) {
    if (folder->tree->tracing && what && at.source) {
        Step step = {value.hash, what, at};
        Trace *trace = trace_new(folder);
        trace_link(folder, trace, value.trace, ROLE_IDENTITY);
        trace->inner.step = arena_copy(folder->tree->worker->arena, &step, sizeof step);
        trace->inner.sequence = folder->sequence++;
        value.trace = trace;
    }
    return value;
}

typedef struct {
    Trace *trace;
    Role role;
    const Name *narrow;
    Span at;
} Visit;

typedef VECTOR(const Trace *) Traces;

// The role of an input that is used as `inner` by something that is used as `outer`.
static Role role_through(Role outer, Role inner) {
    if (outer == ROLE_POSSIBLE || inner == ROLE_POSSIBLE) {
        return ROLE_POSSIBLE;
    }
    if (outer == ROLE_ROWS || inner == ROLE_ROWS) {
        return ROLE_ROWS;
    }
    return outer > ROLE_CONDITIONAL || outer > inner ? outer : inner;
}

static int compare_names(const Name *a, const Name *b) {
    return a == b ? 0 : !a ? -1 : !b ? 1 : strcmp(a->text, b->text);
}

static int compare_targets(const Edge *a, const Edge *b) {
    int order = compare_names(a->model->name, b->model->name);
    order = order ? order : compare_names(a->column, b->column);
    return order ? order : compare_names(a->field, b->field);
}

static int compare_edges(const void *left, const void *right) {
    const Edge *a = left;
    const Edge *b = right;
    int order = compare_targets(a, b);
    order = order ? order : (int)a->role - (int)b->role;
    return order ? order : (a->at.start > b->at.start) - (a->at.start < b->at.start);
}

static int compare_sequence(const void *left, const void *right) {
    uint32_t a = (*(const Trace *const *)left)->inner.sequence;
    uint32_t b = (*(const Trace *const *)right)->inner.sequence;
    return (a > b) - (a < b);
}

static void reach_leaf(Folder *folder, Visit visit, Edges *edges) {
    const Trace *leaf = visit.trace;
    Edge edge = {leaf->model,       leaf->leaf.column, leaf->leaf.field,
                 leaf->leaf.output, visit.role,        visit.at};
    if (!edge.column) {
        edge.role = visit.role == ROLE_POSSIBLE ? ROLE_POSSIBLE : ROLE_ROWS;
    } else if (visit.role == ROLE_ROWS) {
        return; // an aggregate lists its parent's rows, not each filter
    } else if (visit.narrow && name_is(edge.column, "*")) {
        edge.column = visit.narrow;
    }
    PUSH(folder->arena, *edges, edge);
}

// Marks the node as reached in this way. False if it already was.
// A node keeps the marks for the first name that is read through it, and `others` the rest.
static bool mark(const Folder *folder, Visit visit, Map *others) {
    Trace *trace = visit.trace;
    if (trace->inner.walk != folder->walks) {
        trace->inner.walk = folder->walks;
        trace->inner.narrow_seen = visit.narrow;
        trace->inner.roles_seen = 0;
    }
    if (trace->inner.narrow_seen != visit.narrow) {
        Hash way =
            hash_pair((Hash){map_key(trace), map_key(visit.narrow)}, hash_number(visit.role));
        void **slot = map_slot(folder->arena, others, way.low | 1);
        bool first = !*slot;
        *slot = trace;
        return first;
    }
    bool seen = trace->inner.roles_seen & (1U << visit.role);
    trace->inner.roles_seen |= 1U << visit.role;
    return !seen;
}

// Drops repeats. Of identity, transformation and aggregation the strongest stays.
static Edges keep_edges(Arena *arena, Edges edges) {
    SORT(edges, compare_edges);
    uint32_t kept = 0;
    EACH (const Edge, edge, edges) {
        Edge *last = kept ? &edges.items[kept - 1] : NULL;
        bool same = last && compare_targets(last, edge) == 0;
        if (same && (last->role == edge->role || edge->role == ROLE_POSSIBLE)) {
            continue;
        }
        kept -= same && edge->role <= ROLE_AGGREGATION;
        edges.items[kept++] = *edge;
    }
    return (Edges){arena_copy(arena, edges.items, kept * sizeof(Edge)), kept, kept};
}

static Steps keep_steps(Arena *arena, Traces traces) {
    SORT(traces, compare_sequence);
    Steps steps = {.items = NEW_ARRAY(arena, const Step *, traces.count)};
    EACH (const Trace *, trace, traces) {
        if (!steps.count || steps.items[steps.count - 1] != (*trace)->inner.step) {
            steps.items[steps.count++] = (*trace)->inner.step;
        }
    }
    return steps;
}

bool trace_exhausted(const Folder *folder) {
    return folder->walked >= LONGEST_WALKS;
}

void trace_flatten(Folder *folder, Trace *trace, Output *output) {
    if (!trace || !folder->tree->tracing) {
        return;
    }
    // The lists of one output are not needed for the next, and a model can have thousands.
    Arena *kept_arena = folder->arena;
    folder->arena = &folder->walk_arena;
    VECTOR(Visit) stack = {0};
    Edges edges = {0};
    Traces steps = {0};
    Map marks = {0};
    folder->walks++;
    PUSH(folder->arena, stack, (Visit){trace, ROLE_IDENTITY, NULL, output->at});
    uint64_t walked = folder->walked;
    while (stack.count && !trace_exhausted(folder)) {
        uint64_t kept = (uint64_t)edges.count + steps.count + marks.count;
        folder->walked = ++walked + kept * COST_OF_KEEPING;
        Visit visit = stack.items[--stack.count];
        const Trace *node = visit.trace;
        if (node->model) {
            reach_leaf(folder, visit, &edges);
            continue;
        }
        if (!mark(folder, visit, &marks)) {
            continue;
        }
        if (node->inner.step && visit.role < ROLE_ROWS) {
            PUSH(folder->arena, steps, node);
        }
        if (node->inner.source) {
            visit.at = (Span){node->inner.source, node->inner.start, node->inner.end};
        }
        const Name *narrow = node->inner.narrow ? node->inner.narrow : visit.narrow;
        for (const TraceLink *link = node->inner.inputs; link; link = link->next) {
            bool passes = link->role == ROLE_IDENTITY;
            PUSH(folder->arena, stack,
                 (Visit){link->trace, role_through(visit.role, link->role), passes ? narrow : NULL,
                         visit.at});
        }
    }
    output->inputs = keep_edges(folder->tree->worker->arena, edges);
    output->steps = keep_steps(folder->tree->worker->arena, steps);
    arena_reset(folder->arena);
    folder->arena = kept_arena;
}
