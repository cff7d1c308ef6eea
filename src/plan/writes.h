// What the statements of a model do to its table, and so where the rows of that table come from.
#pragma once

#include "lineage/resolved.h"

typedef enum {
    WRITE_CREATE,
    WRITE_FILL,   // INSERT, MERGE
    WRITE_COPY,   // loads a file
    WRITE_EMPTY,  // TRUNCATE, or a DELETE of every row
    WRITE_CHANGE, // UPDATE, DELETE
    WRITE_ALTER,
    WRITE_INDEX,
    WRITE_ATTACH, // a trigger, a policy, a rule
    WRITE_DROP,
    WRITE_NOTHING, // to no table that lasts: SET, SELECT, REFRESH
    WRITE_UNKNOWN, // a procedure, a block
} WriteKind;

typedef struct {
    WriteKind kind;
    Span text;
    bool elsewhere;                      // it writes another table, as well or instead
    bool adds_to_rows;                   // a fill that expects rows to be there
    bool has_query, if_absent, replaces; // of a CREATE
} TableWrite;

typedef VECTOR(TableWrite) TableWrites;

// What one statement does, seen from the model.
TableWrite write_read(Worker *worker, const Model *model, Span text);
// Those of a model of plain SQL, in the order in which they run.
TableWrites writes_of(Worker *worker, Arena *arena, const Model *model);

// Whether the project can put back the rows of a table. In order of doubt.
typedef enum {
    ROWS_MADE,       // each run makes all of them anew
    ROWS_REPLAYABLE, // its sources may still give them all, which only a run shows
    ROWS_GATHERED,   // runs add up, or top up what others load. It can start again without them
    ROWS_FOREIGN,    // the project cannot build the table
} Provenance;

Provenance provenance_of(Worker *worker, const Project *project, const Resolved *model);
