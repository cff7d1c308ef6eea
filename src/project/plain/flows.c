// What keeps a table up to date from others: a flow of a Databricks pipeline, and Snowflake's
// streams and REFRESH USING. Each is read as a routine whose body is the write that it stands for,
// and so is a metric view or a semantic view.
#include "project/assets.h"
#include "project/plain/script.h"
#include "project/plain/semantic/semantic.h"

#define CDC_CLAUSES "keys where ignore apply sequence system columns stored track"

// The clauses of AUTO CDC.
typedef struct {
    Span source, columns, sequence;
    Spans deciding; // the expressions that decide which rows are kept
    bool keeps_history;
} Capture;

static Span take_clause(Cursor *cursor) {
    uint32_t start = cursor->current.start;
    cursor_skip(cursor);
    cursor_seek(cursor, CDC_CLAUSES);
    return cursor_taken(cursor, start);
}

static bool read_capture(Cursor cursor, Capture *capture) {
    Arena *arena = cursor.worker->scratch;
    if (!cursor_take(&cursor, "from")) {
        return false;
    }
    capture->source = take_clause(&cursor);
    while (!cursor_done(&cursor)) {
        if (cursor_take_phrase(&cursor, "sequence by")) {
            capture->sequence = take_clause(&cursor);
            PUSH(arena, capture->deciding, capture->sequence);
        } else if (cursor_take(&cursor, "keys where") ||
                   cursor_take_phrase(&cursor, "apply as delete when") ||
                   cursor_take_phrase(&cursor, "apply as truncate when")) {
            Span clause = take_clause(&cursor);
            PUSH(arena, capture->deciding, clause);
        } else if (!capture->columns.source && cursor_take(&cursor, "columns")) {
            capture->columns = take_clause(&cursor);
        } else if (cursor_take_phrase(&cursor, "stored as scd type")) {
            capture->keeps_history = !cursor_at(&cursor, "1");
            cursor_next(&cursor);
        } else if (cursor_take_phrase(&cursor, "track history on") ||
                   cursor_take_phrase(&cursor, "ignore null")) {
            take_clause(&cursor);
        } else {
            return false;
        }
    }
    return capture->sequence.source;
}

static void add_text(Patchwork *text, const char *words, Span before) {
    patchwork_add(text, text_of(words), before.start);
    patchwork_add_span(text, before);
}

// Each column comes from the one of its name. Which rows there are is some function of the keys,
// the sequence and the conditions, and where history is kept, of whether any column has changed.
static bool add_capture(Patchwork *text, Cursor cursor, Target target) {
    Capture capture = {0};
    if (!read_capture(cursor, &capture)) {
        return false;
    }
    Span columns = capture.columns;
    if (columns.source && *span_text(columns).data == '(') {
        columns = (Span){columns.source, columns.start + 1, columns.end - 1};
    }
    add_text(text, "INSERT INTO ", target.at);
    add_text(text, columns.source ? " BY NAME SELECT " : " BY NAME SELECT *",
             columns.source ? columns : (Span){target.at.source, target.at.end, target.at.end});
    if (capture.keeps_history) {
        add_text(text, ", ", capture.sequence);
        add_text(text, " AS __START_AT, ", capture.sequence);
        patchwork_add(text, text_of(" AS __END_AT"), capture.sequence.end);
    }
    add_text(text, " FROM ", capture.source);
    const char *lead = capture.keeps_history ? " WHERE hash(*, " : " WHERE hash(";
    EACH (const Span, expression, capture.deciding) {
        add_text(text, expression == capture.deciding.items ? lead : ", ", *expression);
    }
    patchwork_add(text, text_of(") = 0"), capture.source.start);
    return true;
}

// LIVE.t is the table t of the pipeline.
static bool take_table(Cursor *cursor, Target *target) {
    cursor_take_phrase(cursor, "live .");
    return cursor_take_target(cursor, target);
}

// `cursor` is at what the flow does. `own` is the table that it belongs to, if it does not name
// one.
static bool add_flow(Patchwork *text, Cursor cursor, const Target *own) {
    Target target = own ? *own : (Target){0};
    if (cursor_take_phrase(&cursor, "auto cdc") || cursor_take_phrase(&cursor, "apply changes")) {
        return (own || (cursor_take(&cursor, "into") && take_table(&cursor, &target))) &&
               add_capture(text, cursor, target);
    }
    bool inserts = cursor_take(&cursor, "insert");
    while (cursor_take(&cursor, "once into")) {
    }
    if (!inserts || !(own || take_table(&cursor, &target))) {
        return false;
    }
    add_text(text, "INSERT INTO ", target.at);
    add_text(text, " ", (Span){cursor.rest.source, cursor.current.start, cursor.rest.end});
    return true;
}

// (INSERT INTO SELF ...), (MERGE INTO SELF ...)
static bool add_refresh(Patchwork *text, Cursor cursor, Target own) {
    Cursor end = cursor;
    if (!cursor_at(&cursor, "(") || !cursor_skip(&end) || !cursor_done(&end)) {
        return false;
    }
    cursor_next(&cursor);
    uint32_t done = cursor.current.start;
    for (; cursor.current.start < end.previous.start; cursor_next(&cursor)) {
        if (cursor_at(&cursor, "self") && cursor_follows(&cursor, "into from join")) {
            Cursor next = cursor_after(cursor);
            patchwork_copy(text, done, cursor.current.start);
            patchwork_add_span(text, own.at);
            patchwork_add(text, text_of(cursor_at(&next, "using on where") ? " AS self" : ""),
                          cursor.current.start);
            done = cursor.current.end;
        }
    }
    patchwork_copy(text, done, end.previous.start);
    return true;
}

// `from` is where the part of the statement starts that the body stands for. What a stream or a
// capture says does not all show in its body.
static bool adopt(Cursor from, Command *command, Patchwork *text, bool complete) {
    Script *body =
        complete ? routine_script(from.worker, command, patchwork_finish(text), (Fragments){0}, 0)
                 : NULL;
    buffer_free(&text->text);
    const Command *write = body && body->commands.count == 1 ? body->commands.items : NULL;
    if (!write || write->kind != COMMAND_WRITE || write->unmodelled) {
        return false;
    }
    Span head = {from.rest.source, from.current.start, from.rest.end};
    body->head = cursor_has_word(from, "keys") || write->creation
                     ? sql_scan_hash(from.dialect, head)
                     : hash_number(cursor_has_word(from, "once"));
    routine_adopt(from.worker, command, body);
    return true;
}

// A stream has the columns of its table, and a row wherever any of them has changed.
static bool read_stream(Cursor cursor, Command *command) {
    Cursor head = cursor;
    Target stream;
    Target table;
    cursor_take_phrase(&cursor, "or replace");
    if (!cursor.dialect->stages || !cursor_take(&cursor, "stream") ||
        (cursor_take_phrase(&cursor, "if not exists"), !cursor_take_target(&cursor, &stream)) ||
        !cursor_seek(&cursor, "table view") ||
        (cursor_next(&cursor), !cursor_take_target(&cursor, &table))) {
        return false;
    }
    Patchwork text = {cursor.worker->arena, cursor.rest.source, {0}, {0}};
    add_text(&text, "CREATE VIEW ", stream.at);
    add_text(&text,
             " AS SELECT *, hash(*) AS METADATA$ACTION, hash(*) AS METADATA$ISUPDATE, hash(*) AS "
             "METADATA$ROW_ID FROM ",
             table.at);
    patchwork_add(&text, text_of(" WHERE hash(*) = 0"), table.at.end);
    return adopt(head, command, &text, true);
}

bool flow_read_semantic(Cursor cursor, Command *command) {
    Cursor kind = cursor_after(cursor);
    cursor_take_phrase(&kind, "or replace");
    bool semantic = cursor.dialect->stages && cursor_at(&kind, "semantic");
    if (command->script->routine || !cursor_at(&cursor, "create") ||
        !(semantic ||
          (cursor.dialect->id == DIALECT_DATABRICKS && cursor_at(&kind, "view temporary")))) {
        return false;
    }
    Patchwork text = {cursor.worker->arena, cursor.rest.source, {0}, {0}};
    Hash rest = {0};
    bool complete =
        (semantic ? semantic_view_translate : metric_view_translate)(cursor, &text, &rest);
    // SQL within it that does not parse must not hide which tables it names.
    Span written = semantic_text(cursor.worker, buffer_text(&text.text));
    complete = complete && sql_parse(cursor.worker, cursor.worker->scratch, cursor.dialect, written,
                                     &(Diagnostics){0});
    if (!adopt(cursor, command, &text, complete)) {
        return false;
    }
    ((Script *)command->body)->head = rest;
    command->kind = COMMAND_DEFINITION;
    return true;
}

bool flow_read(Cursor cursor, Command *command) {
    Cursor rest = cursor_after(cursor);
    if (command->script->routine) {
        return false;
    }
    if (cursor_at(&cursor, "create") && read_stream(rest, command)) {
        command->kind = COMMAND_DEFINITION;
        return true;
    }
    if (cursor_take_phrase(&cursor, "create flow") && cursor_seek(&cursor, "as")) {
        cursor_next(&cursor);
    } else if (!cursor_at(&cursor, "apply auto")) {
        return false;
    }
    Patchwork text = {cursor.worker->arena, cursor.rest.source, {0}, {0}};
    if (!adopt(cursor, command, &text, add_flow(&text, cursor, NULL))) {
        return false;
    }
    command->kind = COMMAND_DEFINITION;
    return true;
}

void flow_take_from_table(Cursor *cursor, Command *command, Target own) {
    Cursor flow = *cursor;
    if (command->script->routine || !cursor_seek(&flow, "flow as select using") ||
        !(cursor_at(&flow, "flow") ||
          (cursor_at(&flow, "using") && cursor_follows(&flow, "refresh")))) {
        return;
    }
    Patchwork text = {cursor->worker->arena, cursor->rest.source, {0}, {0}};
    bool refreshes = cursor_at(&flow, "using");
    if (adopt(flow, command, &text,
              refreshes ? add_refresh(&text, cursor_after(flow), own)
                        : add_flow(&text, cursor_after(flow), &own))) {
        Span head = {flow.rest.source, own.at.end,
                     refreshes ? flow.previous.start : flow.current.start};
        *cursor = cursor_over(cursor->worker, cursor->dialect, head);
    }
}
