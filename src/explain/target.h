// Finds what a user means by MODEL or MODEL.COLUMN.
#pragma once

#include "lineage/analysis.h"

// A column, a field of one, or a row set. The members are as in Edge.
typedef struct {
    const Resolved *model;
    const Name *column, *field;
    const Output *output;
} Place;

static inline Place place_of_edge(const Edge *edge) {
    return (Place){edge->model, edge->column, edge->field, edge->output};
}

static inline Place place_of_column(const Resolved *model, const Output *column) {
    return (Place){model, column->name, NULL, column};
}

static inline bool place_is_remainder(Place place) {
    return place.output && !place.output->key;
}

// The column of that name in any case, preferring the exact spelling, or NULL.
const Output *outputs_find(const Output *outputs, uint32_t count, const Name *name);

// The model that all of `typed` names, as below. NULL with an error if there is none.
Model *target_find_model(Worker *worker, const Project *project, const char *typed,
                         Diagnostics *diagnostics);

// Resolves as much of the project as `typed` needs, or all of it if `whole`, and finds the place.
// The whole string is tried as a model first. Names match in any case, and by their last parts if
// those are unique. Returns NULL, with an error, if there is no such model or column.
const Analysis *target_find(Pool *pool, const Project *project, const char *typed, bool whole,
                            Place *place, Diagnostics *diagnostics);
