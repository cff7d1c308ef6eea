// The breaking changes that lineage.yaml accepts. This bears on the gates, and on no verdict.
#pragma once

#include "diff/diff.h"

typedef struct {
    const Name *name; // of a model or a test
    const char *why;
} AcceptedChange;

typedef struct {
    VECTOR(AcceptedChange) changes; // in the order of the diff
    Map why;                        // the same reasons, by the address of a ModelChange
    uint32_t breaking, broken;      // how many of each are among them
} Accepted;

// Warns of an entry that accepts nothing.
Accepted diff_accepted(Worker *worker, const Diff *diff, Diagnostics *diagnostics);

bool change_is_breaking(const ModelChange *change);
