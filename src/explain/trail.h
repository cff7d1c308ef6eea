// Follows a model or a column across the project: upstream to the sources, or downstream to all
// that it feeds. The answer is a graph in which each column stands once.
#pragma once

#include "explain/target.h"

typedef struct TrailNode TrailNode;

typedef struct {
    TrailNode *node; // the input if the trail runs upstream, else the reader
    Role role;       // ROLE_POSSIBLE only between an unresolved model and what it may read
    Span at;         // where the reader names the input
} TrailLink;

struct TrailNode {
    Place place;
    uint32_t index; // in Trail.nodes
    uint32_t hops;  // from the nearest root
    bool cut;       // the depth limit kept it from being followed
    VECTOR(TrailLink) links;
};

typedef struct {
    const Analysis *analysis;
    Place target; // its column is NULL if the whole model was asked for
    bool downstream;
    VECTOR(TrailNode *) nodes; // nearest first. They may form cycles
    // The first nodes are the roots: the columns asked for, then the row set. Downstream of one
    // column, the row set is no root.
    uint32_t root_count;
} Trail;

// Downstream, the analysis must cover the whole project. A `depth` of 0 is no limit.
const Trail *trail_run(Worker *worker, const Analysis *analysis, Place target, bool downstream,
                       uint32_t depth);

// The type of a column or a field, or NULL if that is not known.
const Name *place_type(Worker *worker, Place place);

// What the place reads directly, without ROLE_POSSIBLE.
Edges place_inputs(Worker *worker, Place place);
