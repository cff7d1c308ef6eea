// Reads a statement lexeme by lexeme. This is enough to tell what it writes, parsed or not.
#pragma once

#include "project/project.h"
#include "sql/scan.h"

// Copy it to look ahead.
typedef struct {
    Worker *worker;
    const Dialect *dialect;
    Span rest;
    Lexeme current, previous;
} Cursor;

// A table as a statement names it.
typedef struct {
    TableName table;
    const Name *shown;
    Span at;
} Target;

Cursor cursor_over(Worker *worker, const Dialect *dialect, Span text);
void cursor_next(Cursor *cursor);
Cursor cursor_after(Cursor cursor);
// Over the value of the string at the cursor, read as SQL.
Cursor cursor_inside(const Cursor *cursor);

static inline bool cursor_done(const Cursor *cursor) {
    return cursor->current.kind == LEXEME_END;
}

static inline bool cursor_at_name(const Cursor *cursor) {
    return cursor->current.kind == LEXEME_WORD || cursor->current.kind == LEXEME_QUOTED;
}

static inline Text cursor_text(const Cursor *cursor) {
    return lexeme_text(cursor->rest.source, cursor->current);
}

// `words` are words and symbols in lower case, separated by single spaces.
bool cursor_at(const Cursor *cursor, const char *words);
bool cursor_follows(const Cursor *cursor, const char *words);
bool cursor_take(Cursor *cursor, const char *words);
// Takes all of `words`, one after the other, or nothing.
bool cursor_take_phrase(Cursor *cursor, const char *words);
// Passes over one lexeme, or a whole bracketed group. False if the group never closes.
bool cursor_skip(Cursor *cursor);
// Moves to the first of `words` that is outside brackets. False at the end.
bool cursor_seek(Cursor *cursor, const char *words);
// From `start` to the end of what has been taken.
Span cursor_taken(const Cursor *cursor, uint32_t start);

// The name at the cursor in lower case, without quotes or the sign of a variable.
const Name *cursor_word(const Cursor *cursor);
// The same as a variable's key, which keeps the @ that some have.
const Name *cursor_variable(const Cursor *cursor);
bool cursor_take_target(Cursor *cursor, Target *target);
// The key of a column's name, or NULL.
const Name *cursor_take_column(Cursor *cursor);
// Those of (a, b). None if the list has anything but names.
NameList cursor_take_columns(Cursor *cursor, Arena *arena);

// Calls `visit` at each word, quoted name and variable, and with `in_strings` also at those in
// strings, read as SQL. What follows a quote that never closes is always read as SQL.
typedef void CursorVisitor(const Cursor *cursor, void *context);
void cursor_walk(Cursor cursor, bool in_strings, CursorVisitor *visit, void *context);
bool cursor_has_word(Cursor cursor, const char *words);

// Adds the lexemes with even spacing and without comments, in lower case where case means nothing.
void cursor_add_normal_form(Cursor cursor, Buffer *out);
// The same for another span in its dialect.
void cursor_add_span(const Cursor *cursor, Span span, Buffer *out);
