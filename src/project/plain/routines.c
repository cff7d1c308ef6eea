// The body of a procedure, a task or a function that writes, as a script of its own.
#include "project/assets.h"
#include "project/plain/script.h"

enum {
    LONGEST_HEAD = 8, // in lexemes
};

typedef struct {
    Target name;
    Span parameters, body;
} Routine;

static bool is_in_sql(Cursor cursor) {
    for (; cursor_seek(&cursor, "language returns begin"); cursor_next(&cursor)) {
        Cursor next = cursor_after(cursor);
        if (cursor_at(&cursor, "begin")) {
            return true;
        }
        if (cursor_at(&cursor, "language") ? !cursor_at(&next, "sql plpgsql 'sql' 'plpgsql'")
                                           : cursor_at(&next, "trigger event_trigger")) {
            return false;
        }
    }
    return true;
}

// Moves to the AS or the BEGIN with which the body starts.
static bool seek_body(Cursor *cursor) {
    while (cursor_seek(cursor, "as begin")) {
        if (!cursor_follows(cursor, "execute exec") && cursor->previous.kind != LEXEME_PARAMETER) {
            return true;
        }
        cursor_next(cursor);
    }
    return false;
}

static bool read_head(Cursor cursor, Routine *routine) {
    bool found = false;
    // A function of T-SQL writes only its own variables.
    const char *kinds = cursor.dialect->row_types ? "procedure function" : "procedure proc task";
    bool defines = cursor_take(&cursor, "create") ||
                   (cursor.dialect->id == DIALECT_TSQL && cursor_take(&cursor, "alter"));
    for (int i = 0; defines && !found && i < LONGEST_HEAD && !cursor_at(&cursor, "table view as (");
         i++) {
        found = cursor_at(&cursor, kinds);
        cursor_next(&cursor);
    }
    cursor_take_phrase(&cursor, "if not exists");
    if (!found || !cursor_take_target(&cursor, &routine->name) || !is_in_sql(cursor)) {
        return false;
    }
    uint32_t start = cursor.current.start;
    if (cursor_at(&cursor, "(") && cursor_skip(&cursor)) {
        routine->parameters = (Span){cursor.rest.source, start + 1, cursor.previous.start};
    }
    if (!seek_body(&cursor)) {
        return false;
    }
    cursor_take(&cursor, "as");
    cursor = cursor.current.kind == LEXEME_STRING ? cursor_inside(&cursor) : cursor;
    routine->body = (Span){cursor.rest.source, cursor.current.start, cursor.rest.end};
    return !cursor_done(&cursor) && !cursor_at(&cursor, "external");
}

static bool runs_strings(Cursor cursor) {
    for (; !cursor_done(&cursor); cursor_next(&cursor)) {
        Cursor next = cursor_after(cursor);
        if (cursor_at(&cursor, "sp_executesql") ||
            (cursor_at(&cursor, "exec execute") &&
             (cursor.dialect->id != DIALECT_TSQL || cursor_at(&next, "(")))) {
            return true;
        }
    }
    return false;
}

static const Name *current_name(const Cursor *cursor) {
    return intern(cursor->worker, cursor_text(cursor))->lower;
}

static bool at_table_variable(Cursor cursor) {
    bool named = cursor.current.kind == LEXEME_PARAMETER && cursor_follows(&cursor, "declare");
    cursor_next(&cursor);
    cursor_take(&cursor, "as");
    return named && cursor_at(&cursor, "table");
}

// T-SQL's table variables and the #tables that it makes, which end with the procedure.
static Map find_local_tables(Cursor cursor) {
    Map tables = {0};
    bool in_strings = runs_strings(cursor);
    for (Lexeme before = cursor.previous;
         cursor.dialect->id == DIALECT_TSQL && !cursor_done(&cursor);
         before = cursor.previous, cursor_next(&cursor)) {
        Text text = cursor_text(&cursor);
        Text verb = lexeme_text(cursor.rest.source, before);
        bool made = cursor_follows(&cursor, "table")
                        ? text_is(verb, "create")
                        : cursor_follows(&cursor, "into") && !word_is_among(verb, "insert merge");
        if (at_table_variable(cursor) ||
            (made && !in_strings && *text.data == '#' && !text_starts_with(text, "##"))) {
            *map_slot(cursor.worker->scratch, &tables, map_key(current_name(&cursor))) =
                cursor.worker;
        }
    }
    return tables;
}

static void add_part(Patchwork *text, const Cursor *cursor, uint32_t start, uint32_t end) {
    patchwork_add_span(text, (Span){cursor->rest.source, start, end});
}

// Copies the body, in which each local table gets the routine's name for its schema.
static void add_body(Patchwork *text, Cursor cursor, const Routine *routine, const Map *tables) {
    uint32_t done = cursor.current.start;
    for (; tables->count && !cursor_done(&cursor); cursor_next(&cursor)) {
        if (!map_get(tables, map_key(current_name(&cursor))) || cursor_follows(&cursor, ". as")) {
            continue;
        }
        Cursor next = cursor_after(cursor);
        bool declares = at_table_variable(cursor);
        const char *schema =
            text_format(cursor.worker->scratch, "[%s].", routine->name.shown->text);
        const char *name =
            text_format(cursor.worker->scratch, "%s%s[%.*s]", declares ? "CREATE TABLE " : "",
                        cursor_at(&next, ".") ? "" : schema, TEXT_ARGS(cursor_text(&cursor)));
        add_part(text, &cursor, done, declares ? cursor.previous.start : cursor.current.start);
        patchwork_add(text, text_of(name), cursor.current.start);
        while (declares && !cursor_at(&cursor, "table")) {
            cursor_next(&cursor);
        }
        done = cursor.current.end;
    }
    add_part(text, &cursor, done, cursor.rest.end);
}

// Returns them as declarations, with their places in `text`.
static Fragments add_parameters(Patchwork *text, Cursor cursor) {
    Fragments fragments = {0};
    while (cursor.rest.source && !cursor_done(&cursor)) {
        uint32_t start = cursor.current.start;
        for (int angles = 0; !cursor_done(&cursor) && (angles > 0 || !cursor_at(&cursor, ","));) {
            angles +=
                cursor_at(&cursor, "<") - cursor_at(&cursor, ">") - 2 * cursor_at(&cursor, ">>");
            cursor_skip(&cursor);
        }
        Fragment fragment = {{NULL, (uint32_t)text->text.length, 0}, true, true};
        patchwork_add_span(text, cursor_taken(&cursor, start));
        fragment.text.end = (uint32_t)text->text.length;
        PUSH(cursor.worker->scratch, fragments, fragment);
        patchwork_add(text, text_of(";\n"), cursor.current.start);
        cursor_next(&cursor);
    }
    return fragments;
}

Script *routine_script(Worker *worker, const Command *command, const Source *source,
                       Fragments fragments, uint32_t start) {
    Script *body = NEW(worker->arena, Script);
    *body = (Script){source, command->script->dialect, .routine = command, .body_start = start};
    EACH (Fragment, fragment, fragments) {
        fragment->text.source = source;
    }
    Span text = {source, start, (uint32_t)source->text.length};
    blocks_split(cursor_over(worker, body->dialect, text), true, worker->scratch, &fragments);
    script_read_fragments(worker, body, fragments);
    return body;
}

// Dropping a table that ends with the routine anyway changes nothing.
static void weigh_local_tables(Script *body, const Map *tables) {
    body->has_local_tables = tables->count;
    EACH (Command, command, body->commands) {
        const Write *write = command->writes.items;
        if (command->writes.count == 1 && write->action == ACTION_DROP &&
            map_get(tables, map_key(write->target.table.name->lower))) {
            command->writes.count = 0;
            command->kind = COMMAND_HARMLESS;
        }
    }
}

static bool may_write(const Script *body) {
    bool found = false;
    EACH (const Command, command, body->commands) {
        found |= command->writes.count || command->calls || command->unmodelled;
    }
    return found;
}

// The routine itself keeps the writes that no statement of its body shows.
static void keep_unseen_writes(Worker *worker, Command *routine, const Script *body,
                               bool in_strings) {
    routine->writes.count = 0;
    EACH (const Command, command, body->commands) {
        if ((command->kind != COMMAND_WRITE || command->calls) &&
            (in_strings || command->unmodelled || command->writes.count)) {
            writes_search(cursor_over(worker, body->dialect, command->text), routine, true);
        }
    }
}

void routine_settle(Worker *worker, Script *body) {
    EACH (Command, command, body->commands) {
        if (command->kind != COMMAND_WRITE || command->calls) {
            command->writes.count = command->kind == COMMAND_WRITE;
        }
        // After RETURNING, INTO names a variable.
        Cursor cursor = cursor_over(worker, body->dialect, command->text);
        uint32_t end = cursor_seek(&cursor, "returning") ? cursor.current.start : UINT32_MAX;
        while (command->writes.count > 1 &&
               command->writes.items[command->writes.count - 1].target.at.start > end) {
            command->writes.count--;
        }
    }
    script_finish(worker, body);
    body->diagnostics.count = 0; // a body that we cannot read may yet be right
}

void routine_follow(Cursor cursor, Command *command) {
    Worker *worker = cursor.worker;
    Routine routine = {0};
    if (command->script->routine || command->script->flaw || !read_head(cursor, &routine) ||
        strchr(routine.name.shown->text, ']')) {
        return;
    }
    Cursor start = cursor_over(worker, cursor.dialect, routine.body);
    if (cursor_at(&start, "select with") && !command->writes.count) {
        return;
    }
    Patchwork text = {worker->arena, command->text.source, {0}, {0}};
    Fragments parameters = {0};
    if (routine.parameters.source) {
        parameters = add_parameters(&text, cursor_over(worker, cursor.dialect, routine.parameters));
    }
    uint32_t body_start = (uint32_t)text.text.length;
    Map tables = find_local_tables(start);
    add_body(&text, start, &routine, &tables);
    Script *body = routine_script(worker, command, patchwork_finish(&text), parameters, body_start);
    if (!command->writes.count && !may_write(body)) {
        return;
    }
    weigh_local_tables(body, &tables);
    keep_unseen_writes(worker, command, body, runs_strings(start));
    // A body with escapes is another text, and then all of the routine counts as its head.
    Span head = command->text;
    Span tail = {head.source, head.end, head.end};
    if (routine.body.source == head.source) {
        head.end = routine.body.start;
        tail.start = routine.body.end;
    }
    body->head =
        hash_pair(hash_text(text_trim(span_text(tail))), sql_scan_hash(cursor.dialect, head));
    command->kind = COMMAND_ROUTINE;
    command->name = routine.name.table.name->lower;
    routine_adopt(worker, command, body);
}

void routine_adopt(Worker *worker, Command *command, Script *body) {
    routine_settle(worker, body);
    command->body = body;
    command->calls = true;
    command->unmodelled = false;
}
