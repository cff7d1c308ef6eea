// A symbol stands in text for a value that the files do not tell: an environment variable, the
// target, a query's result. It is written «label·code», which every dialect reads as part of a
// name, and the code holds all of it. So equal texts mean the same, and no table goes with them.
#pragma once

#include "base/hash.h"

typedef enum {
    SYMBOL_NUMBER = 1 << 0,   // it prints as a number
    SYMBOL_WORD = 1 << 1,     // it prints as one name, or a part of one
    SYMBOL_EACH = 1 << 2,     // it stands for each item of a list of unknown length
    SYMBOL_COLUMNS = 1 << 3,  // it follows from the columns of a parent: see `column`
    SYMBOL_VARIABLE = 1 << 4, // it follows from a variable that a manifest does not hold
} SymbolTrait;

enum {
    SYMBOL_ALL_COLUMNS = 0,
    SYMBOL_UNNAMED_COLUMNS = 1, // the remainder of an open relation
    SYMBOL_SIZE = 112,          // the longest text of one, and a NUL
};

typedef struct {
    Text label; // for people
    Hash hash;  // of what its value depends on
    unsigned traits;
    uint32_t column; // under SYMBOL_COLUMNS: one of the two above, or a symbol_column
} Symbol;

// The number that stands for a column, from its name in lower case. Names may share one.
uint32_t symbol_column(Text lower_name);

// Returns the length. The label is cut short, and keeps only letters, digits and underscores.
size_t symbol_write(Symbol symbol, char text[static SYMBOL_SIZE]);

// The first symbol's part of `text`, in any case. Its `data` is NULL if there is none.
// `symbol` may be NULL.
Text symbol_find(Text text, Symbol *symbol);

static inline bool text_has_symbol(Text text) {
    return symbol_find(text, NULL).data != NULL;
}

// Takes the text up to the next symbol, and that symbol's own, off the front of `rest`. False, with
// all the rest in `before`, if there is none.
bool symbol_take(Text *rest, Text *before, Text *written, Symbol *symbol);

// The label of the condition in `case when «...» then a else b end`, which stands for the two arms
// of a template's `if`. It means the same as they do only where it is read as an expression.
#define MERGED_LABEL "either_arm"
bool text_has_merged_arms(Text text);

// Adds the text as people are shown it: «label».
void symbols_show(Buffer *out, Text text);

// Whether some values of their symbols could make the two equal, ignoring ASCII case.
bool symbols_may_match(Text a, Text b);

// Whether a symbol or a placeholder in the text is more than a qualifier, so that it may stand for
// a table's own name.
bool text_leaves_name_open(Text text);
