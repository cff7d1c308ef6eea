// Reads the list in CREATE TABLE: its columns, with their types and defaults, and its constraints.
#pragma once

#include "project/plain/cursor.h"

// The words that end a column's type, for SQLMesh as for any engine.
#define COLUMN_CONSTRAINTS                                                                         \
    "not null default primary unique check references auto_increment comment options generated"

// PRIMARY KEY, UNIQUE or NOT NULL.
typedef struct {
    NameList columns; // none if it is not on plain columns
    bool unique, not_null;
} ColumnKey;

typedef VECTOR(ColumnKey) ColumnKeys;

// The buffers hold normal forms, and are the caller's to free.
typedef struct {
    DeclaredColumns columns;
    ColumnKeys keys;
    VECTOR(Span) descriptions;
    Buffer constraints;    // of the table and of its columns
    Buffer options;        // each after its column's name
    Buffer hidden;         // the columns that `*` does not give as they are declared
    bool computes, copies; // as in Creation
    bool unplaced;         // the places of further columns are not known
} ColumnList;

// Adds the list at the cursor. False if it is not understood.
bool column_list_read(Cursor *cursor, ColumnList *list);
// Takes an option of a column or a table that only describes it.
bool description_take(Cursor *cursor);

// What a column's definition says of the values that no statement gives it.
typedef enum {
    FILLING_CONSTANT,  // a null, or a default that is a literal
    FILLING_DEFAULT,   // any other default
    FILLING_IDENTITY,  // the table numbers its rows
    FILLING_STAMP,     // it is set anew whenever its row is written: ON UPDATE, rowversion
    FILLING_GENERATED, // `expression` of the other columns
} FillingKind;

typedef struct {
    FillingKind kind;
    Span expression;
} Filling;

// `definition` starts with the column's name.
Filling column_filling(Worker *worker, const Dialect *dialect, Span definition);
