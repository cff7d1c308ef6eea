#include "project/plain/script.h"

#include "files/decode.h"
#include "files/files.h"
#include "grammar/spelling.h"
#include "sql/functions.h"
#include "sql/parse.h"

#define SETTING_VERBS                                                                              \
    "set reset unset use pragma attach detach install load force import export create alter drop " \
    "rollback abort discard prepare deallocate copy unload put get add cache uncache msck insert " \
    "update delete merge truncate rename replace optimize restore system secret delimiter"
#define BLOCK_VERBS                                                                                \
    "call exec execute do begin declare if else elseif elsif while loop repeat for case "          \
    "exception "                                                                                   \
    "return raise leave break continue goto open fetch close throw raiserror explain end perform " \
    "foreach"
#define HARMLESS_VERBS                                                                             \
    "commit start savepoint release grant revoke deny comment analyze vacuum reindex checkpoint "  \
    "show describe desc summarize print lock unlock assert refresh"

static void give_query(Worker *worker, Command *command) {
    command->creation = NEW(worker->arena, Creation);
    command->creation->has_query = true;
}

static void read_write(Cursor cursor, Command *command) {
    bool fills = command->writes.items[0].action == ACTION_FILL;
    Cursor head = cursor;
    head.rest.end = command->writes.items[0].target.at.start;
    command->collides = fills && (cursor_has_word(head, "ignore replace upsert overwrite") ||
                                  cursor_has_word(cursor, "conflict duplicate"));
    command->calls |= fills && cursor_has_word(cursor, "exec execute");
    if (command->writes.items[0].action != ACTION_NOTE) {
        writes_search(cursor, command, command->calls);
    }
}

static void take_last_word(const Cursor *cursor, void *context) {
    *(const Name **)context = cursor_word(cursor);
}

// SELECT setval('s', 100) is part of the definition of s.
static void note_sequence(Cursor cursor, Command *command) {
    if (cursor.dialect->row_types && cursor_take(&cursor, "select") &&
        (cursor_take_phrase(&cursor, "pg_catalog ."), cursor_take_phrase(&cursor, "setval ("))) {
        cursor.rest.end = cursor.current.end;
        cursor_walk(cursor, true, take_last_word, &command->name);
    }
}

// A statement that starts as a query does, and may yet write: WITH ... INSERT, SELECT ... INTO.
static void read_query(Cursor cursor, Command *command) {
    command->kind = COMMAND_QUERY;
    note_sequence(cursor, command);
    if (!prefilter_finds_more(span_text(command->text))) {
        return;
    }
    Cursor verb = cursor;
    while (cursor_seek(&verb, "insert update delete merge into")) {
        Cursor after = cursor_after(verb);
        Target target;
        if (cursor_follows(&verb, ")") && writes_read(verb, command)) {
            command->kind = COMMAND_WRITE;
            read_write(cursor, command);
            return;
        }
        if (!cursor_follows(&verb, "insert") && writes_into(verb, &target)) {
            command->kind = COMMAND_WRITE;
            command_add_write(cursor.worker, command, target, ACTION_CREATE);
            give_query(cursor.worker, command);
            command->creation->temporary =
                cursor_at(&after, "temp temporary") || *target.shown->text == '#';
            break;
        }
        cursor_next(&verb);
    }
    // Spark: FROM t INSERT INTO a SELECT ... INSERT OVERWRITE b SELECT ...
    writes_search(cursor, command, cursor_at(&cursor, "from") && cursor_has_word(cursor, "insert"));
}

static bool read_creation(Cursor cursor, Command *command) {
    Cursor rest = cursor;
    Creation creation;
    Target target;
    if (!creation_take_head(&rest, &creation, &target)) {
        return false;
    }
    command->creation = arena_copy(cursor.worker->arena, &creation, sizeof creation);
    command_add_write(cursor.worker, command, target, ACTION_CREATE);
    flow_take_from_table(&rest, command, target);
    creation_read_rest(rest, command);
    if (!command->body && prefilter_finds_more(span_text(
                              (Span){command->text.source, target.at.end, command->text.end}))) {
        creation_read_tail(rest, command->creation);
        writes_search(rest, command, false);
    }
    return true;
}

// The words of another definition do not show a call of "my f". And DuckDB reads EXTRACT, `+` and
// the like as calls, which a macro of the same name takes over.
static bool is_called_unseen(const Dialect *dialect, const Name *routine) {
    Text rest = name_text(routine);
    return word_take(&rest).length != routine->length ||
           (dialect->method_calls &&
            (function_find(dialect, routine).traits || name_is(routine, "count_star")));
}

static bool read_implicit_definition(Cursor cursor, Command *command) {
    command->implicit = cursor.dialect->row_types && cursor_take(&cursor, "create") &&
                        cursor_at(&cursor, "operator cast");
    if (command->implicit) {
        command->kind = COMMAND_DEFINITION;
    }
    return command->implicit;
}

// CREATE or ALTER of something that is used by name.
static bool read_definition(Cursor cursor, Command *command) {
    Cursor rest = cursor;
    bool creates = cursor_at(&rest, "create");
    if (!cursor_take(&rest, "create alter")) {
        return false;
    }
    for (int i = 0;
         i < 12 && !cursor_at(&rest, "function macro procedure proc aggregate type domain "
                                     "sequence collation synonym stream on to set as");
         i++) {
        cursor_next(&rest);
    }
    bool routine = cursor_take(&rest, "function macro procedure proc aggregate");
    if (!routine && !cursor_take(&rest, "type domain sequence collation")) {
        return false;
    }
    cursor_take(&rest, "function");
    cursor_take_phrase(&rest, "if not exists");
    cursor_take_phrase(&rest, "if exists");
    Target target;
    if (!cursor_take_target(&rest, &target)) {
        return false;
    }
    command->name = target.table.name->lower;
    command->kind =
        routine && (creates || cursor_has_word(rest, "as")) ? COMMAND_ROUTINE : COMMAND_DEFINITION;
    command->reads = cursor_has_word(rest, "select from");
    if (command->kind == COMMAND_ROUTINE) {
        writes_search(rest, command, true);
        command->implicit = is_called_unseen(cursor.dialect, command->name);
    } else if (cursor_seek(&rest, "rename") && cursor_take_phrase(&rest, "rename to") &&
               cursor_at_name(&rest)) {
        command->new_name = cursor_word(&rest);
    }
    return true;
}

static bool is_harmless(Cursor cursor) {
    if (cursor_at(&cursor, HARMLESS_VERBS)) {
        return true;
    }
    if (cursor_take(&cursor, "begin end")) {
        return cursor_done(&cursor) ? cursor_follows(&cursor, "begin")
                                    : cursor_at(&cursor, "transaction tran work");
    }
    if (cursor_take(&cursor, "explain")) {
        return !cursor_has_word(cursor, "analyze analyse");
    }
    if (cursor_take(&cursor, "drop")) {
        return cursor_at(&cursor, "role index") ||
               (cursor_at(&cursor, "function macro procedure type sequence") &&
                !cursor_has_word(cursor, "cascade"));
    }
    if (!cursor_take(&cursor, "create")) {
        return false;
    }
    bool container = cursor_take(&cursor, "schema database");
    cursor_take_phrase(&cursor, "if not exists");
    Target name;
    return container ? cursor_take_target(&cursor, &name) &&
                           (cursor_done(&cursor) || cursor_at(&cursor, "authorization"))
                     : cursor_at(&cursor, "role user group");
}

static void read_other(Cursor cursor, Command *command) {
    if (is_harmless(cursor)) {
        command->kind = COMMAND_HARMLESS;
        return;
    }
    command->calls = cursor_at(&cursor, BLOCK_VERBS);
    bool known = command->calls || cursor_at(&cursor, SETTING_VERBS);
    command->kind = known ? COMMAND_SETTING : COMMAND_UNKNOWN;
    command->reads = !known || cursor_at(&cursor, "call exec execute do") ||
                     cursor_has_word(cursor, "select from table");
    Cursor name = cursor;
    if (cursor_take(&name, "set declare") &&
        (cursor_take(&name, "variable var"), !cursor_done(&name))) {
        command->name = cursor_word(&name);
    }
    // Whatever it is, it may fill a table: APPLY CHANGES INTO t, CREATE FLOW f AS AUTO CDC INTO t
    Cursor into = cursor;
    Target target;
    if (!command->calls && cursor_seek(&into, "into select") && writes_into(into, &target)) {
        command_add_write(cursor.worker, command, target, ACTION_RESHAPE);
    }
    writes_search(cursor, command, !cursor_at(&cursor, "set use pragma"));
}

static void read_command(Cursor cursor, Command *command) {
    if (cursor_at(&cursor, "select with from values table ( pivot unpivot")) {
        read_query(cursor, command);
    } else if (flow_read_semantic(cursor, command) || read_creation(cursor, command) ||
               flow_read(cursor, command)) {
        return;
    } else if (writes_read(cursor, command)) {
        read_write(cursor, command);
    } else if (!read_implicit_definition(cursor, command) && !read_definition(cursor, command)) {
        read_other(cursor, command);
    }
}

// The statements of the file. One that is alone needs no lexing to be found.
static Spans find_statements(Worker *worker, const Script *script) {
    Span all = span_of(script->source);
    const char *text = script->source->text.data;
    while (all.end && (ascii_is_space(text[all.end - 1]) || text[all.end - 1] == ';')) {
        all.end--;
    }
    if (memchr(text, ';', all.end) || (spelling_of(script->dialect)->lexical & SPELL_BATCHES)) {
        return sql_split(worker, worker->scratch, script->dialect, span_of(script->source));
    }
    Spans spans = {0};
    Cursor cursor = cursor_over(worker, script->dialect, all);
    if (!cursor_done(&cursor)) {
        PUSH(worker->scratch, spans, (Span){script->source, cursor.current.start, all.end});
    }
    return spans;
}

static const Diagnostic *flaw_at(Worker *worker, const Source *source, size_t offset,
                                 const char *message, const char *hint) {
    Span at = {source, (uint32_t)offset, (uint32_t)offset + 1};
    Diagnostic flaw = {SEVERITY_ERROR, "syntax", NULL, at, message, hint};
    return arena_copy(worker->arena, &flaw, sizeof flaw);
}

// A missing quote turns SQL into strings and strings into SQL, from wherever it is missing.
static const Diagnostic *find_flaw(Worker *worker, const Script *script, Spans spans) {
    const Source *source = script->source;
    const char *nul = strstr(source->text.data, DECODED_NUL);
    if (nul) {
        return flaw_at(worker, source, (size_t)(nul - source->text.data),
                       "the file has a NUL byte, where an engine may stop reading",
                       "save the file as UTF-8 text");
    }
    if (!spans.count || !memchr(source->text.data, ';', spans.items[spans.count - 1].end)) {
        return NULL;
    }
    Cursor cursor = cursor_over(worker, script->dialect, spans.items[spans.count - 1]);
    while (!cursor_done(&cursor)) {
        cursor_next(&cursor);
    }
    Lexeme last = cursor.previous;
    bool open = last.kind == LEXEME_INVALID && last.end - last.start > 1;
    return open ? flaw_at(worker, source, last.start,
                          "a quote or a comment in the file is never closed",
                          "the one that lacks its end may be further up")
                : NULL;
}

static Target target_of_file(Worker *worker, const Script *script) {
    const char *name = path_name(script->source->path);
    const char *extension = strrchr(name, '.');
    Text stem = {name, extension && extension != name ? (size_t)(extension - name) : strlen(name)};
    Target target = {.shown = intern(worker, stem)};
    const Name **parts[] = {&target.table.name, &target.table.schema, &target.table.catalog};
    for (size_t i = 0; i < COUNT_OF(parts) && stem.length; i++) {
        const char *dot = i + 1 < COUNT_OF(parts) ? memrchr(name, '.', stem.length - 1) : NULL;
        size_t start = dot ? (size_t)(dot + 1 - name) : 0;
        const Name *part = intern(worker, (Text){name + start, stem.length - start});
        *parts[i] = dialect_fold(worker, script->dialect->table_case, part, false);
        stem.length = start ? start - 1 : 0;
    }
    target.table.name = target.table.name ? target.table.name : target.shown;
    return target;
}

static bool is_same_table(const Script *script, TableName written, TableName own) {
    const char *usual = script->dialect->default_schema;
    return written.name->lower == own.name->lower &&
           (written.schema == own.schema ||
            (!own.schema && usual && name_is(written.schema, usual)));
}

static const Model *asset_of(const Script *script) {
    const Model *asset = script->prepared && script->prepared->assets.count
                             ? script->prepared->assets.items[0]
                             : NULL;
    return asset && asset->name ? asset : NULL;
}

static Target own_target(Worker *worker, const Script *script) {
    const Model *asset = asset_of(script);
    return asset ? (Target){.table = asset->table, .shown = asset->name}
                 : target_of_file(worker, script);
}

// The last bare query is the model that is named after the file. A file that has nothing else
// is that model too if it cannot be made out, so that it is reported and rebuilt like any other.
Command *script_find_query(Worker *worker, const Script *script) {
    const char *mark = script->prepared ? strstr(script->source->text.data, QUERY_END_MARK) : NULL;
    Command *chosen = NULL;
    Command *unknown = NULL;
    bool writes = false;
    EACH (Command, command, script->commands) {
        if (!mark || span_text(command->text).data < mark) {
            chosen = command->kind == COMMAND_QUERY && !command->is_conditional ? command : chosen;
            unknown = command->kind == COMMAND_UNKNOWN && !unknown ? command : unknown;
            writes |= command->writes.count > 0;
        }
    }
    chosen = chosen || writes ? chosen : unknown;
    if (!chosen) {
        return NULL;
    }
    TableName own = own_target(worker, script).table;
    // Around an asset's query, other statements may write its table too.
    Action making = asset_of(script) ? ACTION_CREATE : ACTION_FILL;
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            if (write->action <= making && is_same_table(script, write->target.table, own)) {
                return NULL; // a look at the table that the file builds
            }
        }
    }
    return chosen;
}

void script_store_query(Worker *worker, const Script *script, Command *query) {
    command_add_write(worker, query, own_target(worker, script), ACTION_CREATE);
    give_query(worker, query);
    query->kind = COMMAND_QUERY;
    query->creation->asset = asset_of(script);
    query->creation->storage = asset_of(script) ? asset_of(script)->storage : STORAGE_TABLE;
}

static void read_fragment(Worker *worker, const Script *script, Command *command,
                          const Fragment *fragment) {
    Span text = fragment->text;
    *command = (Command){.text = text, .digest = hash_text(span_text(text)), .script = script};
    Cursor cursor = cursor_over(worker, script->dialect, text);
    bool may_assign = script->has_several && !script->flaw;
    // What SET gives to the session is not the block's own.
    bool own = script->routine || script->dialect->local_variables || !cursor_at(&cursor, "set");
    if (fragment->in_block && may_assign && own &&
        blocks_read_fragment(cursor, fragment, command)) {
        return;
    }
    read_command(cursor, command);
    command->unmodelled |= !command->body && command_is_unmodelled(cursor, command);
    if (script->flaw) {
        writes_search(cursor, command, true);
    } else if (!command->body && cursor_at(&cursor, "create alter") && !command->creation) {
        routine_follow(cursor, command);
    } else if (may_assign && !command->writes.count &&
               cursor_at(&cursor, "declare set select with")) {
        Command variable = *command;
        blocks_read_fragment(cursor, fragment, &variable);
        command->assignment = variable.assignment;
        command->reads |= variable.assignment && command->kind == COMMAND_QUERY;
        command->kind = variable.kind;
    }
}

void command_read(Worker *worker, const Script *script, Command *command, Span text) {
    read_fragment(worker, script, command, &(Fragment){.text = text});
}

void script_read_fragments(Worker *worker, Script *script, Fragments fragments) {
    script->has_several = fragments.count > 1;
    script->commands.items = arena_take(worker->arena, fragments.count * sizeof(Command));
    script->commands.count = 0;
    EACH (const Fragment, fragment, fragments) {
        read_fragment(worker, script, &script->commands.items[script->commands.count++], fragment);
        Cursor header = cursor_over(worker, script->dialect, fragment->text);
        script->has_model_header |= cursor_take_phrase(&header, "model (");
    }
    blocks_weigh(worker, script);
    script_follow_path(worker, script);
}

// Takes the script's blocks apart. False if it must be read with each as one statement after all.
static bool read_blocks(Worker *worker, Script *script) {
    Fragments fragments = {0};
    blocks_split(cursor_over(worker, script->dialect, span_of(script->source)), false,
                 worker->scratch, &fragments);
    script_read_fragments(worker, script, fragments);
    bool writes = false;
    EACH (const Command, command, script->commands) {
        writes |= command->writes.count > 0;
        if (command->is_conditional &&
            (command->kind == COMMAND_ROUTINE || command->kind == COMMAND_DEFINITION)) {
            return false; // a condition is not followed to its users
        }
    }
    return writes;
}

// A statement that is not modelled makes the block that holds it one.
static void spread_unmodelled(Script *script, const Script *taken_apart) {
    Command *whole = script->commands.items;
    EACH (const Command, part, taken_apart->commands) {
        while (whole + 1 < script->commands.items + script->commands.count &&
               whole->text.end <= part->text.start) {
            whole++;
        }
        whole->unmodelled |= part->unmodelled;
    }
}

void script_read_commands(Worker *worker, Script *script) {
    Spans spans = find_statements(worker, script);
    script->flaw = script->flaw ? script->flaw : find_flaw(worker, script, spans);
    Fragments fragments = {0};
    bool has_blocks = false;
    EACH (const Span, text, spans) {
        PUSH(worker->scratch, fragments, (Fragment){.text = *text});
        has_blocks |= blocks_start_at(cursor_over(worker, script->dialect, *text));
    }
    // The forms of a template are merged statement by statement.
    bool merged = script->prepared && script->prepared->variants.count > 1;
    if (!has_blocks || script->flaw || merged || !read_blocks(worker, script)) {
        Script taken_apart = *script;
        script_read_fragments(worker, script, fragments);
        spread_unmodelled(script, &taken_apart);
    }
}

void script_finish(Worker *worker, Script *script) {
    script_weigh_neighbours(worker, script);
    EACH (const Command, command, script->commands) {
        if (command->kind == COMMAND_UNKNOWN && !script->flaw &&
            !text_has_symbol(span_text(command->text))) {
            sql_parse(worker, worker->scratch, script->dialect, command->text,
                      &script->diagnostics);
        }
    }
}

const Script *script_read(Worker *worker, const Dialect *dialect, const Source *source) {
    Script *script = NEW(worker->arena, Script);
    *script = (Script){.source = source, .dialect = dialect};
    script_read_commands(worker, script);
    Command *query = script_find_query(worker, script);
    if (query) {
        script_store_query(worker, script, query);
    }
    script_finish(worker, script);
    return script;
}
