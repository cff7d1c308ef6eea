// Python as tokens.
#pragma once

#include "base/source.h"

typedef enum {
    PYTHON_WORD, // also a number
    PYTHON_STRING,
    PYTHON_FORMAT, // an f-string
    PYTHON_SYMBOL, // one character
} PythonKind;

typedef struct {
    Text text;
    Text value;     // of a string, between its quotes; else the text
    uint32_t start; // in the source
    int32_t indent; // if it starts a logical line, else -1
    uint8_t kind;   // PythonKind
} PythonToken;

typedef VECTOR(PythonToken) PythonTokens;

// Comments are left out. Never fails: a string that does not end takes the rest of its line or
// text.
PythonTokens python_read(Arena *arena, Span text);

static inline PythonTokens python_slice(PythonTokens tokens, uint32_t start, uint32_t end) {
    return start < end ? (PythonTokens){tokens.items + start, end - start, 0} : (PythonTokens){0};
}

// Whether there is a token at `at`, spelled exactly so.
static inline bool python_is(PythonTokens tokens, uint32_t at, const char *spelling) {
    return at < tokens.count && text_equal(tokens.items[at].text, text_of(spelling));
}

static inline bool python_is_string(const PythonToken *token) {
    return token->kind == PYTHON_STRING || token->kind == PYTHON_FORMAT;
}

// Whether the token is a string that is a whole statement, and so does nothing.
static inline bool python_is_docstring(PythonTokens tokens, uint32_t at) {
    const PythonToken *token = &tokens.items[at];
    return token->kind == PYTHON_STRING && token->indent >= 0 &&
           (at + 1 == tokens.count || token[1].indent >= 0);
}

// The end of the item that starts at `at`: the next comma or closing bracket at its level.
uint32_t python_item_end(PythonTokens tokens, uint32_t at);
// The index of the bracket that closes the one at `open`, or the count if none does.
uint32_t python_closer(PythonTokens tokens, uint32_t open);

// The parts of the code that can name a table or a function of SQL: its strings, a line each.
Text python_strings(Arena *arena, Span code);
