// What a column's definition says of the values that no statement gives it.
#pragma once

#include "base/source.h"
#include "sql/dialect.h"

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
