#include "project/plain/columns.h"

#include "project/plain/cursor.h"

#define AFTER_EXPRESSION                                                                           \
    "persisted stored virtual not null constraint primary unique comment check options"

static bool at_literal(Cursor cursor) {
    while (cursor_take(&cursor, "( -")) {
    }
    LexemeKind kind = cursor.current.kind;
    bool literal =
        kind == LEXEME_STRING || kind == LEXEME_NUMBER || cursor_at(&cursor, "null true false");
    cursor_next(&cursor);
    while (cursor_take(&cursor, ")")) {
    }
    return literal && cursor.current.kind != LEXEME_SYMBOL;
}

static Filling read_generation(Cursor cursor) {
    if (cursor_at(&cursor, "identity")) {
        return (Filling){.kind = FILLING_IDENTITY};
    }
    if (cursor_at(&cursor, "row transaction_id sequence_number")) {
        return (Filling){.kind = FILLING_STAMP};
    }
    uint32_t start = cursor.current.start;
    for (uint32_t cases = 0;
         !cursor_done(&cursor) && (cases || !cursor_at(&cursor, AFTER_EXPRESSION));) {
        cases += cursor_at(&cursor, "case");
        cases -= cases && cursor_at(&cursor, "end");
        cursor_skip(&cursor);
    }
    return (Filling){FILLING_GENERATED, cursor_taken(&cursor, start)};
}

Filling column_filling(Worker *worker, const Dialect *dialect, Span definition) {
    Cursor cursor = cursor_after(cursor_over(worker, dialect, definition));
    const char *type = cursor_at_name(&cursor) ? cursor_word(&cursor)->text : "";
    if (dialect->id == DIALECT_TSQL && word_is_among(text_of(type), "rowversion timestamp")) {
        return (Filling){.kind = FILLING_STAMP};
    }
    Filling filling = {.kind = strstr(type, "serial") ? FILLING_IDENTITY : FILLING_CONSTANT};
    for (; !cursor_done(&cursor); cursor_skip(&cursor)) {
        Cursor next = cursor_after(cursor);
        if (cursor_at(&cursor, "as")) {
            return read_generation(next);
        }
        if (cursor_at(&cursor, "identity auto_increment autoincrement")) {
            return (Filling){.kind = FILLING_IDENTITY};
        }
        if (cursor_at(&cursor, "ttl") ||
            (cursor_at(&cursor, "on") && cursor_take(&next, "update") &&
             !cursor_at(&next, "cascade restrict no set"))) {
            return (Filling){.kind = FILLING_STAMP};
        }
        if (cursor_at(&cursor, "default") && !cursor_follows(&cursor, "set") && !at_literal(next)) {
            filling.kind = FILLING_DEFAULT;
        }
    }
    return filling;
}
