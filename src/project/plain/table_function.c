#include "project/plain/table_function.h"

#include "project/plain/cursor.h"
#include "sql/parse.h"

enum {
    LONGEST_HEAD = 8, // in lexemes
};

// Moves to the next item of a list. Angle brackets hold commas too.
static bool next_item(Cursor *cursor) {
    for (int angles = 0; !cursor_done(cursor) && !cursor_at(cursor, ")"); cursor_skip(cursor)) {
        if (angles <= 0 && cursor_take(cursor, ",")) {
            return true;
        }
        angles += cursor_at(cursor, "<") - cursor_at(cursor, ">") - 2 * cursor_at(cursor, ">>");
    }
    return false;
}

static bool read_parameters(Cursor *cursor, TableFunction *function) {
    Cursor list = *cursor;
    if (!cursor_at(cursor, "(") || !cursor_skip(cursor)) {
        return false;
    }
    list.rest.end = cursor->previous.end;
    if (cursor_has_word(list, "table readonly select out inout variadic")) {
        return false;
    }
    for (bool more = (cursor_next(&list), !cursor_at(&list, ")")); more; more = next_item(&list)) {
        cursor_take(&list, "in");
        PUSH(list.worker->arena, function->parameters, cursor_variable(&list));
    }
    return true;
}

static const Node *read_columns(Cursor cursor) {
    Node *list = NEW(cursor.worker->arena, Node);
    list->kind = NODE_LIST;
    for (bool more = cursor_take(&cursor, "(") && cursor_at_name(&cursor); more;
         more = next_item(&cursor)) {
        Node *name = NEW(cursor.worker->arena, Node);
        *name = (Node){
            NODE_NAME, cursor.current.kind == LEXEME_QUOTED ? FLAG_QUOTED : 0,
            .start = cursor.current.start, .end = cursor.current.end,
            .name = lexeme_name(cursor.worker, cursor.dialect, cursor.rest.source, cursor.current)};
        *(list->last ? &list->last->next : &list->first) = name;
        list->last = name;
    }
    return list;
}

// Moves past AS TABLE, AS, RETURN or AS RETURN. False if it returns no table.
static bool take_result(Cursor *cursor, bool is_table, TableFunction *function) {
    if (cursor_take_phrase(cursor, "returns table")) {
        is_table = true;
        function->columns = read_columns(*cursor);
    }
    while (cursor_seek(cursor, "as return") && cursor_follows(cursor, "execute")) {
        cursor_next(cursor);
    }
    cursor_take(cursor, "as");
    cursor_take(cursor, "return");
    return cursor_take(cursor, "table") || is_table;
}

const TableFunction *table_function_read(Worker *worker, const Dialect *dialect, Span definition) {
    Cursor cursor = cursor_over(worker, dialect, definition);
    for (int i = 0; i < LONGEST_HEAD && !cursor_at(&cursor, "function macro"); i++) {
        cursor_next(&cursor);
    }
    bool is_table = cursor_follows(&cursor, "table");
    TableFunction function = {0};
    Target name;
    if (!cursor_take(&cursor, "function macro") ||
        (cursor_take_phrase(&cursor, "if not exists"), !cursor_take_target(&cursor, &name)) ||
        !read_parameters(&cursor, &function) || !take_result(&cursor, is_table, &function)) {
        return NULL;
    }
    function.schema = name.table.schema;
    function.head = sql_scan_hash(dialect, cursor_taken(&cursor, definition.start));
    Span body = {definition.source, cursor.current.start, definition.end};
    if (cursor.current.kind == LEXEME_STRING) {
        Span tail = {definition.source, cursor.current.end, definition.end};
        function.head = hash_pair(function.head, sql_scan_hash(dialect, tail));
        body = lexeme_value(worker->arena, dialect, definition.source, cursor.current);
    }
    // A setting of its own may change what its names mean.
    Cursor options = cursor_over(worker, dialect, definition);
    function.source = body.source;
    function.query = cursor_seek(&options, "set")
                         ? NULL
                         : sql_parse(worker, worker->arena, dialect, body, &(Diagnostics){0});
    return function.query && function.query->kind == NODE_QUERY
               ? arena_copy(worker->arena, &function, sizeof function)
               : NULL;
}
