// Compares two projects: what changed, what must be rebuilt, and why.
#pragma once

#include "lineage/resolved.h"

typedef enum {
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_DIRECT,
    CHANGE_INDIRECT,
    CHANGE_METADATA,
} ChangeKind;

typedef enum {
    CATEGORY_NONE, // of a removed model
    CATEGORY_BREAKING,
    CATEGORY_NON_BREAKING,
    CATEGORY_METADATA,
    CATEGORY_INDIRECT_BREAKING,
    CATEGORY_INDIRECT_NON_BREAKING,
} Category;

typedef enum {
    COLUMN_CLEAN,
    COLUMN_DIRTY,
    COLUMN_ADDED,
    COLUMN_REMOVED,
} ColumnStatus;

typedef struct {
    const Name *name;
    ColumnStatus status;
    const Output *before, *after; // NULL on a side that does not name it
} ColumnChange;

typedef struct {
    const char *message; // a clause that a reviewer can check; names one hop
    const Name *column;  // that it is about, or NULL
    Span at;             // the cause on the new side, or nowhere
    Span before;         // the cause on the old side, or nowhere
} Reason;

typedef VECTOR(const Consumer *) Readers;

typedef struct ModelChange ModelChange;
struct ModelChange {
    const Name *name;
    const Resolved *before, *after; // NULL on the side that lacks it
    ChangeKind change;
    Category category;
    Status status;
    bool source; // never rebuilt, and not counted as a skip
    bool rebuild;
    bool redefine; // a view whose data stays, but which must be deployed again
    bool rows_dirty;
    bool reads_dirty;  // it names something dirty. If it is skipped, it may no longer bind
    bool table_level;  // a tool that sees only tables would rebuild it
    bool misfit;       // a parent changed the width of a star where the SQL needs a certain one
    bool below_broken; // a descendant of a model that is broken, or may be
    // A column that it reads is no longer named by its parent, and only a `*` could supply it.
    const Edge *lost_column;
    VECTOR(ColumnChange) columns;        // in the new order, then those removed
    VECTOR(Reason) reasons;              // at least one, also for a skip
    VECTOR(const ModelChange *) parents; // those that are listed
    NameList tests;                      // trusted for it or for those, as phrases
    Readers consumers;                   // those that read something changed
};

typedef struct {
    const Project *before, *after;
    bool trusts_tests;
    // Every model that changed or has a changed ancestor, parents first.
    VECTOR(const ModelChange *) models;
    uint32_t rebuilt, skipped, table_level, broken, opaque, removed; // among those listed
    uint32_t untouched;                                              // models that are not listed
    Readers tests;                                                   // that are new or edited
    VECTOR(Failure) failures; // the tests that the change breaks
    Diagnostics diagnostics;
    const struct Side *side; // the new one; see lineage/syntax.h
} Diff;

const Diff *diff_run(Pool *pool, const Project *before, const Project *after, bool trusts_tests);

// How many fewer models would be rebuilt if tested keys were trusted.
uint32_t diff_saving_by_trust(Pool *pool, const Diff *diff);

// The types of a column as its dialects write them, or NULL where they are not known.
typedef struct {
    const Name *before, *after;
    bool differ; // surely
} ColumnTypes;

ColumnTypes column_types(Worker *worker, const ModelChange *change, const Output *before,
                         const Output *after);

const char *change_name(ChangeKind change);
const char *category_name(Category category); // NULL for CATEGORY_NONE
const char *column_status_name(ColumnStatus status);
