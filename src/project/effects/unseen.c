// Finds the statements whose tables cannot be read off their text: SQL that is put together at run
// time, and calls of procedures.
#include "project/effects/unseen.h"

#include "base/symbol.h"
#include "sql/functions.h"

static bool is_quote(char c) {
    return c == '"' || c == '`' || c == '[' || c == ']';
}

Pattern pattern_read(Worker *worker, Text rest) {
    Text after = rest;
    for (Text word; (word = word_take(&after)).length &&
                    word_is_among(word, "table into from only if not exists overwrite") &&
                    text_trim((Text){rest.data, (size_t)(word.data - rest.data)}).length == 0;) {
        rest = after;
    }
    rest = text_trim(rest);
    size_t start = 0;
    size_t at = 0;
    size_t hole = SIZE_MAX;
    unsigned quotes = 0;
    bool earlier_hole = false;
    for (; at < rest.length && !ascii_is_space(rest.data[at]) && !strchr(",;)", rest.data[at]);
         at++) {
        char c = rest.data[at];
        if (c == '(' && !(at && rest.data[at - 1] == '$')) { // IDENTIFIER(name)
            hole = text_is((Text){rest.data, at}, "identifier") ? start = 0 : hole;
            break;
        }
        quotes += c == '"' || c == '`';
        if (c == '.') {
            earlier_hole |= hole != SIZE_MAX;
            start = at + 1;
            hole = SIZE_MAX;
        } else if (hole == SIZE_MAX &&
                   (strchr("'%{\\", c) ||
                    (strchr("$:&", c) && (at == start || strchr("{(", rest.data[at + 1]))))) {
            hole = at;
        }
        if (c == '\'') {
            break;
        }
    }
    Text name = {rest.data + start, (hole < at ? hole : at) - start};
    while (name.length && is_quote(*name.data)) {
        name = (Text){name.data + 1, name.length - 1};
    }
    while (name.length && is_quote(name.data[name.length - 1])) {
        name.length--;
    }
    return (Pattern){intern(worker, name)->lower, hole == SIZE_MAX && quotes % 2 == 0,
                     earlier_hole};
}

// 'FROM ' || dataset || '.INFORMATION_SCHEMA.TABLES' reads the catalog, whatever is put in. Returns
// the catalog's table, or nothing.
static Text catalog_after_hole(Text rest) {
    rest = text_trim(rest);
    const char *end = rest.data + rest.length;
    const char *at = rest.data;
    while (at < end && (ascii_is_word(*at) || strchr("`.-", *at))) {
        at++;
    }
    if (at == end || !strchr("'\"", *at)) {
        return (Text){0};
    }
    char quote = *at;
    while (at < end && *at == quote) {
        at++;
    }
    while (at < end && *at != quote && *at != ';') {
        at++;
    }
    while (at < end && *at == quote) {
        at++;
    }
    Text after = {at, (size_t)(end - at)};
    bool shown = text_starts_with(after, ".") && text_is(word_take(&after), "information_schema") &&
                 text_starts_with(after, ".");
    return shown && word_take(&after).length ? (Text){at + 1, (size_t)(after.data - at - 1)}
                                             : (Text){0};
}

static void find_reads(const Place *place) {
    Text rest = span_text(place->activity->text);
    for (Text word, previous = {0}; (word = word_take(&rest)).length; previous = word) {
        if (word_is_among(word, "from join") &&
            !word_is_among(previous, "delete distinct revoke") && rest.length &&
            !ascii_is_word(*rest.data)) {
            Pattern pattern = pattern_read(place->cursor.worker, rest);
            Text catalog = catalog_after_hole(rest);
            if (catalog.length) {
                use_add(place, USE_CATALOG, intern(place->cursor.worker, catalog)->lower)
                    ->feeds_sql = true;
            } else if (!pattern.whole) {
                use_add(place, USE_TABLES, pattern.start);
            }
        }
    }
}

static bool takes_literal(Cursor argument) {
    Target name;
    if (argument.current.kind == LEXEME_STRING) {
        if (text_leaves_name_open(cursor_text(&argument))) {
            return false;
        }
        cursor_next(&argument);
    } else if (!cursor_at(&argument, "[ table") && !cursor_take_target(&argument, &name)) {
        return cursor_at(&argument, ")");
    }
    return cursor_at(&argument, ") , [ table => :=");
}

static void add_execute(const Place *place) {
    if (!activity_has_use(place->activity, USE_EXECUTE)) {
        use_add(place, USE_EXECUTE, NULL);
        find_reads(place);
    }
}

static bool passes_variable(Cursor cursor) {
    for (bool more = true; more; more = cursor_take(&cursor, ",")) {
        Cursor next = cursor_after(cursor);
        cursor = cursor_take(&next, "=") ? next : cursor;
        if (cursor.current.kind == LEXEME_PARAMETER) {
            return true;
        }
        cursor_next(&cursor);
    }
    return false;
}

static void find_call(const Place *place, Cursor cursor) {
    Cursor ahead = cursor_after(cursor);
    cursor = cursor.current.kind == LEXEME_PARAMETER && cursor_take(&ahead, "=") ? ahead : cursor;
    Target procedure;
    bool named = cursor_take_target(&cursor, &procedure);
    bool runs_names = cursor_at(&place->cursor, "call") || cursor.dialect->id == DIALECT_TSQL;
    if (named && runs_names &&
        !name_among(procedure.table.name, "sp_executesql sp_msforeachtable") &&
        !(name_is(procedure.table.name->lower, "sp_rename") && passes_variable(cursor))) {
        use_add(place, USE_CALL, procedure.table.name->lower);
    } else if (!cursor_at(&place->cursor, "call")) {
        add_execute(place);
    }
}

bool statement_has_open_target(Cursor cursor) {
    if (cursor_take(&cursor, "create")) {
        while (cursor_take(&cursor, "or replace temp temporary transient materialized unlogged")) {
        }
        if (!cursor_at(&cursor, "table view")) {
            return false;
        }
    } else if (!cursor_at(&cursor, "insert update delete merge truncate")) {
        return false;
    }
    Text rest = span_text((Span){cursor.rest.source, cursor.current.end, cursor.rest.end});
    return !pattern_read(cursor.worker, rest).whole;
}

void unseen_find(const Place *place) {
    const Cursor *cursor = &place->cursor;
    Cursor next = cursor_after(*cursor);
    bool called = cursor_at(&next, "(");
    unsigned traits = called && !place->activity->is_python
                          ? function_find(cursor->dialect, cursor_word(cursor)).traits
                          : 0;
    bool names_tables =
        traits & FUNCTION_NAMES_TABLES
            ? traits & FUNCTION_ROWS || cursor_at(cursor, "identifier query_to_xml table_to_xml")
            : called && cursor_at(cursor, "table") &&
                  cursor_after(next).current.kind == LEXEME_STRING;
    if (names_tables && !takes_literal(cursor_after(next))) {
        if (cursor_follows(cursor, "into update table view exists overwrite") ||
            text_is(place->verb, "delete")) {
            add_execute(place);
        } else {
            use_add(place, USE_TABLES, intern_string(cursor->worker, ""));
        }
    }
    if (called && cursor_at(cursor, "dblink_exec")) {
        add_execute(place);
    }
    if (!place->runs || word_is_among(place->verb, "grant revoke deny")) {
        return;
    }
    if (cursor_follows(cursor, ".")) { // snowflake.execute(...), session.sql(...)
        if (called && place->in_body && cursor_at(cursor, "execute sql createstatement")) {
            add_execute(place);
        }
    } else if (cursor_at(cursor, "exec execute")
                   ? !cursor_at(&next, "as function procedure task on = , )")
                   : cursor_at(cursor, "call") && place->starts) {
        find_call(place, next);
    } else if (place->starts &&
               (cursor_at(cursor, "prepare") ? (cursor_next(&next), cursor_at(&next, "from"))
                                             : place->activity->is_loose && !place->in_body &&
                                                   statement_has_open_target(*cursor))) {
        add_execute(place);
    }
}
