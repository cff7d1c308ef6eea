// What every format says of a diff, in words.
#pragma once

#include "diff/diff.h"
#include "diff/opaque_cost.h"

// What a change means for a reviewer, the most pressing first.
typedef enum {
    SECTION_BROKEN,
    SECTION_SOURCES,
    SECTION_EDITED,
    SECTION_DOWNSTREAM,
    SECTION_REMOVED,
    SECTION_REDEFINED,
    SECTION_SKIPPED,
    SECTION_COUNT,
} Section;

typedef VECTOR(const ModelChange *) Changes;

Section verdict_section(const ModelChange *change);

// The names of the model's columns that have this status.
NameList verdict_columns(Arena *arena, const ModelChange *change, ColumnStatus status);

// "amount from integer to text", for each column whose type changed.
NameList verdict_retyped(Worker *worker, const ModelChange *change);

// Ends with NULL.
extern const char *const consumer_kinds[];

// The affected consumers of one kind, each once.
Readers verdict_consumers(Arena *arena, const Diff *diff, const char *kind);

// "rebuild 2, skip 2, where a table-level tool rebuilds 4", then what is broken or opaque.
void verdict_headline(const Diff *diff, Buffer *out);

// A sentence with verdict_opaque_cost and the remedy, or NULL if it is 0.
const char *verdict_opaque_advice(Arena *arena, const Diff *diff);

// Why the model's verdict needs review before it is deployed, or NULL.
const char *verdict_warning(const Diff *diff, const ModelChange *change);

// The side on which the model exists, the new one if it can be.
static inline const Resolved *verdict_side(const ModelChange *change) {
    return change->after ? change->after : change->before;
}

// Its definition on that side, or nowhere.
Span verdict_place(const ModelChange *change);

// Where to look for a reason: on the new side if it has a place there, else at the definition.
Span verdict_reason_place(const ModelChange *change, const Reason *reason);
