// The columns and models that nothing reads.
#pragma once

#include "lineage/analysis.h"

typedef struct {
    const Resolved *model;
    const Output *column; // NULL for all of the model
} Unread;

typedef struct {
    VECTOR(Unread) columns, models; // by model's name, then in order
    uint32_t leaves;                // models that are taken as used, since nothing here reads them
    uint32_t all_columns;           // that the models name
} Unused;

// Deleting all that it finds, or any part, changes no other column or model. With `leaves`, a model
// that nothing in the project reads is not taken to have readers elsewhere.
const Unused *unused_find(Pool *pool, const Analysis *analysis, bool leaves,
                          Diagnostics *diagnostics);

// ---- needs.c

// Whether it may take the columns of what it reads by their number or their place.
bool counts_columns(Worker *worker, const Model *model);

// Sets `needed[i]` if the model's own rows, storage or other columns may turn on its column i.
void find_own_needs(Worker *worker, const Resolved *resolved, bool *needed);

// Adds the names in the SQL to a set, in lower case. A string counts by its words.
void names_mentioned(Worker *worker, const Dialect *dialect, Span sql, Map *names);
