// CREATE TABLE and CREATE VIEW as plain data. They are scanned, so loading need parse nothing.
#pragma once

#include "project/plain/columns.h"

// What a CREATE TABLE or CREATE VIEW says besides its query.
typedef struct {
    Storage storage;
    bool has_query, temporary, replaces, if_absent;
    bool secure;
    bool
        ordinary; // nothing but OR REPLACE, SECURE and the way that it is stored comes before TABLE
    bool computes;       // the table works out some values itself: generated columns, sequences
    bool copies;         // its columns come from another table: LIKE, CLONE, a view without a query
    bool reads_anything; // as in Model
    bool hides_columns;  // it has some that are not in `columns`
    bool clones;         // and its rows too, and it says no more
    bool is_branch;      // it is another variant's form of the statement before it
    const Model *asset;  // what the file's layout says of the table, or NULL
    Target container;    // the table that it is a partition of, if `shown` is set
    Span definition;     // all between its name and its query
    uint32_t query_start;
    DeclaredColumns columns;
    ColumnKeys keys;
    VECTOR(Property) properties;
    const Diagnostic *fault; // why it cannot be read
} Creation;

// One statement by itself. Zeroed if it is no CREATE TABLE or CREATE VIEW.
Creation creation_read(Worker *worker, const Dialect *dialect, Span text);
