// Snowflake's INSERT ALL and INSERT FIRST, as one INSERT for each target.
#include "project/assets.h"
#include "project/plain/cursor.h"
#include "project/plain/layouts/layout.h"
#include "sql/functions.h"
#include "sql/parse.h"

enum {
    MOST_TARGETS = 64,
};

typedef struct {
    Span into;        // INTO t (a, b)
    Span values;      // within their parentheses, or nowhere for all the query's columns
    uint32_t arm;     // how many WHENs come before its own
    bool is_fallback; // it follows ELSE
} InsertTarget;

typedef struct {
    Span verb, query;
    bool first_only;
    Spans conditions;
    VECTOR(InsertTarget) targets;
} MultiInsert;

static bool at_query(Cursor cursor) {
    while (cursor_take(&cursor, "(")) {
    }
    return cursor_at(&cursor, "select with");
}

// A CASE within it has a THEN too.
static bool take_condition(Cursor *cursor, MultiInsert *insert) {
    uint32_t start = cursor->current.start;
    for (int cases = 0; !cursor_done(cursor) && (cases || !cursor_at(cursor, "then"));
         cursor_skip(cursor)) {
        cases += cursor_at(cursor, "case") - cursor_at(cursor, "end");
    }
    if (cursor->current.start == start) {
        return false;
    }
    PUSH(cursor->worker->scratch, insert->conditions, cursor_taken(cursor, start));
    return cursor_take(cursor, "then");
}

static bool take_target(Cursor *cursor, MultiInsert *insert, bool is_fallback) {
    uint32_t start = cursor->current.start;
    Target table;
    if (!cursor_take(cursor, "into") || !cursor_take_target(cursor, &table)) {
        return false;
    }
    if (cursor_at(cursor, "(") && !at_query(*cursor)) {
        cursor_skip(cursor);
    }
    InsertTarget target = {cursor_taken(cursor, start),
                           .arm = insert->conditions.count - !is_fallback,
                           .is_fallback = is_fallback};
    if (cursor_take(cursor, "values")) {
        start = cursor->current.end;
        if (!cursor_at(cursor, "(") || !cursor_skip(cursor)) {
            return false;
        }
        target.values = (Span){cursor->rest.source, start, cursor->previous.start};
    }
    PUSH(cursor->worker->scratch, insert->targets, target);
    return !target.values.source ||
           !cursor_has_word(cursor_over(cursor->worker, cursor->dialect, target.values), "default");
}

// Its targets must not see one another's rows, and would draw other values than they do together.
static bool may_be_split(Cursor cursor, const MultiInsert *insert, Span statement) {
    Map names = {0};
    bool apart = insert->targets.count && insert->targets.count <= MOST_TARGETS &&
                 !text_may_draw(cursor.worker, cursor.dialect, span_text(statement));
    EACH (const InsertTarget, target, insert->targets) {
        Cursor into = cursor_after(cursor_over(cursor.worker, cursor.dialect, target->into));
        Target table;
        cursor_take_target(&into, &table);
        void **slot = map_slot(cursor.worker->scratch, &names, map_key(table.table.name->lower));
        apart &= !(*slot && text_has_word(span_text(insert->verb), "overwrite"));
        *slot = &names;
    }
    for (; !cursor_done(&cursor); cursor_next(&cursor)) {
        apart &= !(cursor_at_name(&cursor) && map_get(&names, map_key(cursor_word(&cursor))));
    }
    return apart;
}

static bool read_insert(Cursor cursor, Span statement, MultiInsert *insert) {
    if (!cursor_take(&cursor, "insert")) {
        return false;
    }
    cursor_take(&cursor, "overwrite");
    insert->verb = cursor_taken(&cursor, statement.start);
    insert->first_only = cursor_at(&cursor, "first");
    bool read = cursor_take(&cursor, "all first");
    bool is_fallback = !cursor_at(&cursor, "when");
    while (read && !at_query(cursor)) {
        is_fallback |= cursor_take(&cursor, "else");
        read =
            (!cursor_take(&cursor, "when") || (!is_fallback && take_condition(&cursor, insert))) &&
            take_target(&cursor, insert, is_fallback);
    }
    insert->query = (Span){statement.source, cursor.current.start, statement.end};
    return read && may_be_split(cursor, insert, statement);
}

static void add_between(Patchwork *out, const char *before, Span text, const char *after) {
    patchwork_add(out, text_of(before), text.start);
    patchwork_add_span(out, text);
    patchwork_add(out, text_of(after), text.end);
}

static void add_insert(Patchwork *out, const MultiInsert *insert, const InsertTarget *target) {
    add_between(out, target == insert->targets.items ? "" : ";\n", insert->verb, " ");
    add_between(out, "", target->into, target->values.source ? " SELECT " : " SELECT *");
    if (target->values.source) {
        patchwork_add_span(out, target->values);
    }
    add_between(out, " FROM (", insert->query, ")");
    const char *lead = " WHERE (";
    for (uint32_t i = 0; i < insert->conditions.count && i <= target->arm; i++) {
        if (i == target->arm || insert->first_only || target->is_fallback) {
            add_between(out, lead, insert->conditions.items[i],
                        i == target->arm ? ")" : ")::BOOLEAN IS DISTINCT FROM TRUE");
            lead = " AND (";
        }
    }
}

bool multi_inserts_may_be_in(const Dialect *dialect, Text text) {
    bool found = false;
    for (Text word, previous = {0}; dialect->stages && !found && (word = word_take(&text)).length;
         previous = word) {
        found = (text_is(word, "all") || text_is(word, "first")) &&
                word_is_among(previous, "insert overwrite");
    }
    return found;
}

const Source *multi_inserts_split(Worker *worker, const Dialect *dialect, const Source *source) {
    Patchwork out = {worker->arena, source, {0}, {0}};
    uint32_t done = 0;
    Spans statements = sql_split(worker, worker->scratch, dialect, span_of(source));
    EACH (const Span, statement, statements) {
        MultiInsert insert = {0};
        if (read_insert(cursor_over(worker, dialect, *statement), *statement, &insert)) {
            patchwork_copy(&out, done, statement->start);
            EACH (const InsertTarget, target, insert.targets) {
                add_insert(&out, &insert, target);
            }
            done = statement->end;
        }
    }
    if (!done) {
        return source;
    }
    patchwork_copy(&out, done, (uint32_t)source->text.length);
    return patchwork_finish(&out);
}
