// Resolves the models of one project, parents first.
#pragma once

#include "lineage/resolved.h"
#include "project/load.h"

typedef struct {
    const Project *project;
    // Parents first, ties by name: models, and the sources that are declared or read.
    VECTOR(const Resolved *) models;
    Diagnostics diagnostics; // the project's, then each model's
    const struct Side *side;
} Analysis;

// Resolves `only` and its ancestors, or the whole project if `only` is NULL.
const Analysis *analysis_run(Pool *pool, const Project *project, const Model *only);
// The whole project, more quickly: its columns have no inputs or steps.
const Analysis *analysis_without_edges(Pool *pool, const Project *project);

// The model's relational tree as text, then its normal form if rules change it.
const char *analysis_show_tree(Worker *worker, const Analysis *analysis, const Resolved *model);

ColumnFinder analysis_find_columns;

// The inputs of `column` when it is read from the remainder of the open model `model`: the
// remainder's inputs, with each `*` narrowed to that name.
Edges resolved_remainder_inputs(Worker *worker, const Resolved *model, const Name *column);
