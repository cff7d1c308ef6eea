#include "project/plain/assignment.h"

#include "project/assets.h"
#include "project/plain/cursor.h"

#define TYPE_WORDS                                                                                 \
    "as constant not null precision varying with without local time zone collate character set "   \
    "to "                                                                                          \
    "national unsigned signed"

typedef struct {
    Cursor cursor;
    Assignment *assignment;
    Patchwork query;
} Reader;

static bool take_variable(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    cursor_take(cursor, ":");
    Text text = cursor_text(cursor);
    bool is_parameter = cursor->current.kind == LEXEME_PARAMETER;
    if (is_parameter ? text_starts_with(text, "@@")
                     : !cursor_at_name(cursor) || cursor->dialect->id == DIALECT_TSQL) {
        return false;
    }
    PUSH(cursor->worker->arena, reader->assignment->names, cursor_variable(cursor));
    cursor_next(cursor);
    return true;
}

static bool take_variables(Reader *reader) {
    bool found = take_variable(reader);
    while (found && cursor_take(&reader->cursor, ",")) {
        found = take_variable(reader);
    }
    return found;
}

static void add_text(Reader *reader, const char *text, uint32_t place) {
    patchwork_add(&reader->query, text_of(text), place);
}

// Adds a column to the query. `value` is empty for a null.
static void add_value(Reader *reader, Span value) {
    bool bracketed = reader->assignment->decides; // in T-SQL, a = b would give an alias
    add_text(reader, reader->query.text.length ? ", " : "SELECT ", value.start);
    add_text(reader, bracketed ? "(" : "", value.start);
    if (value.end > value.start) {
        patchwork_copy(&reader->query, value.start, value.end);
    } else {
        add_text(reader, "NULL", value.start);
    }
    add_text(reader, bracketed ? ")" : "", value.end);
}

static Span take_until(Cursor *cursor, const char *words) {
    uint32_t start = cursor->current.start;
    cursor_seek(cursor, words);
    return cursor_taken(cursor, start);
}

// A query, or the name of the variable that holds one.
static bool read_rows(Reader *reader, Span rows) {
    Cursor cursor = cursor_over(reader->cursor.worker, reader->cursor.dialect, rows);
    reader->assignment->takes_rows = reader->assignment->decides = true;
    if (cursor_at(&cursor, "select with (")) {
        patchwork_copy(&reader->query, rows.start, rows.end);
        return true;
    }
    reader->assignment->cursor = cursor_at_name(&cursor) ? cursor_word(&cursor) : NULL;
    cursor_next(&cursor);
    return reader->assignment->cursor && cursor_done(&cursor);
}

static bool read_cursor(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    PUSH(cursor->worker->arena, reader->assignment->names, cursor_word(cursor));
    bool is_plain = cursor_seek(cursor, "cursor") && (cursor_next(cursor), !cursor_at(cursor, "("));
    return is_plain && cursor_seek(cursor, "for is") && (cursor_next(cursor), true) &&
           read_rows(reader, take_until(cursor, ";"));
}

static bool declares_cursor(Cursor cursor) {
    cursor_next(&cursor);
    while (cursor_take(&cursor, "no scroll insensitive")) {
    }
    return cursor_at(&cursor, "cursor");
}

// One name, with the words that may go with it.
static bool is_type(Cursor cursor) {
    uint32_t names = 0;
    for (; !cursor_done(&cursor) && !cursor_at(&cursor, "<"); cursor_skip(&cursor)) {
        names += cursor_at_name(&cursor) && !cursor_at(&cursor, TYPE_WORDS) &&
                 !cursor_follows(&cursor, ". % collate set interval to");
        if (cursor_at(&cursor, "(") && cursor_has_word(cursor, "select")) {
            return false;
        }
    }
    return names <= 1;
}

// a, b INT DEFAULT 0; @a INT = 1, @b INT; (a, b) = (1, 2); a := 1
static bool read_values(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    if (declares_cursor(*cursor)) {
        return read_cursor(reader);
    }
    do {
        uint32_t first = reader->assignment->names.count;
        cursor_take(cursor, "(");
        if (!take_variables(reader) || cursor_at(cursor, ". [ table handler condition alias")) {
            return false;
        }
        cursor_take(cursor, ")");
        bool listed = cursor->dialect->id == DIALECT_TSQL || cursor_at(cursor, "=");
        Span type = take_until(cursor, listed ? "= += -= *= /= ," : "= := default");
        if (!is_type(cursor_over(cursor->worker, cursor->dialect, type))) {
            return false;
        }
        Span value = {type.source, type.end, type.end};
        if (cursor_take(cursor, "= := += -= *= /= default")) {
            value = take_until(cursor, cursor->dialect->id == DIALECT_BIGQUERY ? ";" : ",");
        }
        reader->assignment->is_empty = !first && value.start == value.end;
        for (; first < reader->assignment->names.count; first++) {
            add_value(reader, value);
        }
    } while (cursor_take(cursor, ","));
    return true;
}

// SELECT @a = x, @b = y FROM t
static bool read_assigning_items(Reader *reader, uint32_t done) {
    Cursor *cursor = &reader->cursor;
    cursor_take(cursor, "distinct");
    if (cursor_take(cursor, "top")) {
        cursor_skip(cursor);
    }
    do {
        uint32_t start = cursor->current.start;
        if (!take_variable(reader) || !cursor_take(cursor, "= += -= *= /=")) {
            return false;
        }
        patchwork_copy(&reader->query, done, start);
        done = cursor->current.start;
    } while (cursor_seek(cursor, ", from") && cursor_take(cursor, ","));
    patchwork_copy(&reader->query, done, cursor->rest.end);
    return true;
}

static bool read_select(Reader *reader, bool in_block) {
    Cursor *cursor = &reader->cursor;
    uint32_t start = cursor->current.start;
    if (!cursor_seek(cursor, "select insert update delete merge") ||
        !cursor_take(cursor, "select")) {
        return false;
    }
    if (cursor->dialect->id == DIALECT_TSQL) {
        return read_assigning_items(reader, start);
    }
    if (!in_block || !cursor_seek(cursor, "into")) {
        return false;
    }
    patchwork_copy(&reader->query, start, cursor->current.start);
    cursor_next(cursor);
    cursor_take(cursor, "strict");
    if (cursor_at(cursor, "temp temporary table outfile") || *cursor_text(cursor).data == '#' ||
        !take_variables(reader) || cursor_at(cursor, ".")) {
        return false;
    }
    patchwork_copy(&reader->query, cursor->previous.end, cursor->rest.end);
    return true;
}

// FETCH NEXT FROM c INTO a, b
static bool read_fetch(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    while (cursor_take(cursor, "next prior first last from in")) {
    }
    reader->assignment->cursor = cursor_at_name(cursor) ? cursor_word(cursor) : NULL;
    cursor_next(cursor);
    return reader->assignment->cursor && cursor_take(cursor, "into") && take_variables(reader) &&
           cursor_done(cursor);
}

// The rest of a head, without the word that ends it.
static Span take_condition(Cursor *cursor) {
    uint32_t start = cursor->current.start;
    uint32_t end = start;
    for (; !cursor_done(cursor); cursor_next(cursor)) {
        end = cursor_at(cursor, "then loop do") ? cursor->previous.end : cursor->current.end;
    }
    return (Span){cursor->rest.source, start, end > start ? end : start};
}

// FOR r IN query, FOR r IN c, FOR i IN 1 TO n
static bool read_for(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    if (!take_variables(reader) || !cursor_take(cursor, "in as")) {
        return false;
    }
    cursor_take(cursor, "reverse");
    Span range = take_condition(cursor);
    Cursor bound = cursor_over(cursor->worker, cursor->dialect, range);
    const char *dots = memmem(span_text(range).data, span_text(range).length, "..", 2);
    if (cursor_at(&bound, "select with") || !(dots || cursor_seek(&bound, "to"))) {
        bool found = read_rows(reader, range);
        reader->assignment->takes_rows = reader->assignment->names.count == 1;
        return found;
    }
    uint32_t middle = dots ? (uint32_t)(dots - range.source->text.data) : bound.current.start;
    add_text(reader, "SELECT (", range.start);
    patchwork_copy(&reader->query, range.start, middle);
    add_text(reader, ") + (", middle);
    patchwork_copy(&reader->query, middle + 2, range.end);
    add_text(reader, ")", range.end);
    return true;
}

static bool read_head(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    reader->assignment->decides = true;
    reader->assignment->loops = cursor_follows(cursor, "while until for loop repeat");
    if (cursor_follows(cursor, "for")) {
        return read_for(reader);
    }
    if (cursor_follows(cursor, "exit continue")) {
        cursor_seek(cursor, "when");
        cursor_next(cursor);
    }
    add_value(reader, take_condition(cursor));
    return true;
}

// SET x = 1 is a setting in most dialects.
static bool sets_variable(Cursor *cursor, bool in_block) {
    return cursor_take(cursor, "variable var") || cursor->current.kind == LEXEME_PARAMETER ||
           cursor->dialect->sets_variables || (in_block && !cursor->dialect->declares_in_section);
}

static bool read_statement(Reader *reader, bool in_block) {
    Cursor *cursor = &reader->cursor;
    if (cursor_at(cursor, "select with")) {
        return read_select(reader, in_block);
    }
    if (cursor_take(cursor,
                    "if elsif elseif when case while until for loop repeat exit continue")) {
        return read_head(reader);
    }
    if (cursor_take(cursor, "fetch")) {
        return read_fetch(reader);
    }
    if (cursor_take(cursor, "set")) {
        Cursor value = *cursor;
        return sets_variable(cursor, in_block) && cursor_seek(&value, "= += -= *= /= :=") &&
               read_values(reader);
    }
    if (cursor_take(cursor, "declare let")) {
        cursor_take_phrase(cursor, "or replace");
        cursor_take(cursor, "variable var");
        return !cursor_at(cursor, "continue exit undo global") && read_values(reader);
    }
    cursor_take(cursor, "in out inout variadic");
    return in_block &&
           !cursor_at(cursor, "insert update delete merge create drop alter truncate") &&
           read_values(reader);
}

bool assignment_read(Worker *worker, const Dialect *dialect, Span text, bool in_block,
                     Assignment *assignment) {
    Cursor cursor = cursor_over(worker, dialect, text);
    *assignment = (Assignment){0};
    Reader reader = {cursor, assignment, {cursor.worker->arena, cursor.rest.source, {0}, {0}}};
    bool found = read_statement(&reader, in_block);
    if (found && reader.query.text.length) {
        assignment->query = span_of(patchwork_finish(&reader.query));
    }
    buffer_free(&reader.query.text);
    return found;
}
