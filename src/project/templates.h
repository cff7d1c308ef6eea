// What the loaders that evaluate templates share.
#pragma once

#include "sql/dialect.h"
#include "template/forms.h"

// A digest that does not give the text away.
Hash secret_digest(Text name, Text value);
// SYMBOL_NUMBER or SYMBOL_WORD if the text prints so, else 0.
unsigned traits_of_text(Arena *arena, Text text);

// When the form is the one that runs, for people. NULL if it always is.
const char *form_in_words(Worker *worker, const Form *form);

enum {
    MOST_NAME_ENDS = 32,
};

// Where symbols have landed in SQL, and whether the resolver can reckon with them there.
typedef struct {
    Span misplaced; // a symbol that may be any SQL where it stands, or nowhere
    Summary
        columns; // of those that follow from a parent's columns where the resolver does not look
    uint32_t name_count;                // how many lexemes with a symbol may end a name
    uint32_t name_ends[MOST_NAME_ENDS]; // where the first of them end
    bool plain;                         // every symbol is a literal, or a unit of time
} Placement;

Placement symbols_place(const Dialect *dialect, Span sql);
