// Whether SQL is what a form comes to for some values of its symbols.
#pragma once

#include "base/symbol.h"
#include "sql/scan.h"

typedef struct {
    Text symbol, value;
    bool quoted; // it stands within a string
    bool wide;   // it may be any SQL
} Capture;

typedef VECTOR(Capture) Captures;

// Spacing, comments and the case and quotes of names are passed over. Both texts end with a NUL.
bool sql_matches(Arena *arena, const Dialect *dialect, Text form, Text sql, Captures *captures);
// For SQL that is only in parts like the form: what it has wherever the lexemes around one of the
// form's variables recur.
Captures sql_find_variables(Arena *arena, const Dialect *dialect, Text form, Text sql);
