// JavaScript, cut into tokens.
#pragma once

#include "base/hash.h"
#include "base/source.h"

typedef enum {
    JS_END,
    JS_NAME,
    JS_NUMBER,
    JS_STRING,
    JS_TEMPLATE, // with all that is between its backticks
    JS_PATTERN,
    JS_SYMBOL,
} JsKind;

// Copy it to look ahead.
typedef struct {
    Span rest;
    JsKind kind;
    Span token, previous;
    unsigned depth; // of templates within templates
} JsCursor;

JsCursor js_over(Span text);
void js_next(JsCursor *cursor);
// `words` are separated by single spaces. Case counts.
bool js_at(const JsCursor *cursor, const char *words);
bool js_take(JsCursor *cursor, const char *words);
// Passes over one token, or a whole bracketed group.
void js_skip(JsCursor *cursor);
// The offset of the brace that closes the one before `text`, or else its end.
uint32_t js_closing_brace(Span text, unsigned depth);
// Leaves out spacing and comments.
Hash js_hash(Span text);
