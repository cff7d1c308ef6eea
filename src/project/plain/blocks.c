// Procedural SQL as a flat list of statements. The head of an IF, a loop or a block is a statement
// of its own, and so is its end. Nothing follows how they nest: any statement may run or not.
#include "project/plain/assignment.h"
#include "project/plain/script.h"

#define OPENING_WORDS "begin if while loop repeat for foreach case"
#define JUMPS                                                                                      \
    "return throw raise raiserror signal resignal leave exit goto rollback commit save savepoint"
// What a statement sees of how those before it went.
#define STATUS_WORDS                                                                               \
    "rowcount rowcount_big row_count found sqlrowcount sqlfound sqlnotfound sqlid scope_identity " \
    "ident_current last_insert_id found_rows result_scan last_query_id last_job_id"

typedef struct {
    bool in_body;    // of a routine or a DO
    bool in_section; // after DECLARE and before BEGIN
    uint32_t blocks; // that are open
} Splitter;

static bool at_transaction(Cursor cursor) {
    cursor_next(&cursor);
    Cursor next = cursor_after(cursor);
    return cursor_done(&cursor) ||
           (cursor_at(&cursor,
                      "; transaction tran work isolation read name distributed deferrable") &&
            !cursor_at(&next, ":= ="));
}

// Moves past the first of `words` that is outside brackets and outside CASE.
static void skip_condition(Cursor *cursor, const char *words) {
    for (uint32_t cases = 0; !cursor_done(cursor) && !cursor_at(cursor, ";"); cursor_skip(cursor)) {
        if (!cases && cursor_at(cursor, words) && !cursor_follows(cursor, ".")) {
            if (!cursor_at(cursor, "when end")) { // which start the next fragment
                cursor_next(cursor);
            }
            return;
        }
        cases += cursor_at(cursor, "case");
        cases -= cases && cursor_at(cursor, "end");
    }
}

// Takes what stands before a statement without a semicolon between.
static bool take_head(Splitter *splitter, Cursor *cursor) {
    Cursor next = cursor_after(*cursor);
    if (cursor_take(cursor, "if elsif elseif when")) {
        skip_condition(cursor, "then");
    } else if (cursor_take(cursor, "while for foreach")) {
        skip_condition(cursor, "loop do");
    } else if (cursor_take(cursor, "case until")) {
        skip_condition(cursor, "when end");
    } else if (cursor_at(cursor, "begin") && !at_transaction(*cursor)) {
        *cursor = next;
        cursor_take(cursor, "not");
        cursor_take(cursor, "atomic");
        splitter->in_section = false;
    } else if (cursor_at(cursor, "declare") && cursor->dialect->declares_in_section &&
               (splitter->in_body || cursor->dialect->sets_variables)) {
        *cursor = next;
        splitter->in_section = true;
    } else if (cursor_take(cursor, "<<")) {
        skip_condition(cursor, ">>");
    } else if (cursor_at_name(cursor) && cursor_take(&next, ":") &&
               cursor_at(&next, OPENING_WORDS)) {
        *cursor = next;
    } else {
        return cursor_take(cursor, "else loop repeat exception");
    }
    return true;
}

// DO $$ ... $$ and EXECUTE IMMEDIATE $$ ... $$, unless it puts SQL together.
static bool find_quoted_block(Cursor cursor, Span *body) {
    if (!cursor_take(&cursor, "do") && !cursor_take_phrase(&cursor, "execute immediate")) {
        return false;
    }
    cursor_take_phrase(&cursor, "language plpgsql");
    if (cursor.current.kind != LEXEME_STRING) {
        return false;
    }
    Cursor inside = cursor_inside(&cursor);
    *body = (Span){inside.rest.source, inside.current.start, inside.rest.end};
    cursor_next(&cursor);
    cursor_take_phrase(&cursor, "language plpgsql");
    return cursor_done(&cursor) && body->source == cursor.rest.source &&
           cursor_at(&inside, "begin declare") && !cursor_has_word(inside, "execute");
}

void blocks_split(Cursor cursor, bool in_body, Arena *arena, Fragments *fragments) {
    Splitter splitter = {in_body, false, 0};
    bool has_heads = cursor.dialect->id != DIALECT_TSQL;
    while (!cursor_done(&cursor)) {
        if (cursor_take(&cursor, ";")) {
            continue;
        }
        uint32_t start = cursor.current.start;
        bool opens = cursor_at(&cursor, OPENING_WORDS);
        Fragment fragment = {.declares = splitter.in_section};
        if (has_heads && (!fragment.declares || cursor_at(&cursor, "begin")) &&
            take_head(&splitter, &cursor)) {
            fragment = (Fragment){cursor_taken(&cursor, start), true, false};
            splitter.blocks += opens;
        } else {
            Span rest = {cursor.rest.source, start, cursor.rest.end};
            fragment.text = sql_take_statement(cursor.dialect, &rest);
            fragment.in_block = in_body || splitter.blocks || splitter.in_section || !has_heads;
            splitter.blocks -= splitter.blocks && cursor_at(&cursor, "end");
            cursor = cursor_over(cursor.worker, cursor.dialect, rest);
        }
        Span body;
        if (!in_body &&
            find_quoted_block(cursor_over(cursor.worker, cursor.dialect, fragment.text), &body)) {
            blocks_split(cursor_over(cursor.worker, cursor.dialect, body), true, arena, fragments);
        } else if (fragment.text.end > fragment.text.start) {
            PUSH(arena, *fragments, fragment);
        }
    }
}

bool blocks_start_at(Cursor cursor) {
    Span body;
    return cursor_at(&cursor, "do execute") ? find_quoted_block(cursor, &body)
           : cursor_at(&cursor, "begin")    ? !at_transaction(cursor)
           : cursor_at(&cursor, "declare")
               ? cursor.dialect->declares_in_section && cursor.dialect->sets_variables
               : cursor_at(&cursor, OPENING_WORDS);
}

// ---- What each fragment is

static bool is_structure(Cursor cursor, const Fragment *fragment) {
    Cursor next = cursor_after(cursor);
    if (cursor_at(&cursor, "begin")) {
        return cursor_at(&next, "try catch atomic not") ||
               (fragment->in_block && cursor_done(&next));
    }
    if (cursor_at(&cursor, "open")) { // but for OPEN c FOR query, OPEN c USING (x)
        return cursor_next(&next), cursor_done(&next);
    }
    return cursor_at(&cursor, "end else exception << return throw raise raiserror signal resignal "
                              "leave iterate break close deallocate null") ||
           (cursor_at(&cursor, "declare") && cursor_done(&next)) || cursor_at(&next, ":");
}

// It starts as no statement that may be a declaration or `x := 1` does.
static bool has_other_verb(Cursor cursor, const Fragment *fragment) {
    Cursor next = cursor_after(cursor);
    return !fragment->declares && !cursor_at(&next, ":= =") &&
           !cursor_at(&cursor, "select with if elsif elseif when case while until for loop repeat "
                               "exit continue fetch set declare let");
}

bool blocks_read_fragment(Cursor cursor, const Fragment *fragment, Command *command) {
    Assignment assignment;
    if (!has_other_verb(cursor, fragment) &&
        !(fragment->in_block && is_structure(cursor, fragment) && !fragment->declares) &&
        assignment_read(cursor.worker, cursor.dialect, fragment->text, fragment->in_block,
                        &assignment) &&
        (!assignment.query.source ||
         sql_parse(cursor.worker, cursor.worker->scratch, cursor.dialect, assignment.query,
                   &(Diagnostics){0}))) {
        command->assignment = arena_copy(cursor.worker->arena, &assignment, sizeof assignment);
        command->is_structure = assignment.decides;
        command->reads =
            text_has_word(span_text(command->text), "select from") && assignment.query.source;
    } else if (fragment->in_block && is_structure(cursor, fragment)) {
        command->is_structure = true;
    } else {
        return false;
    }
    command->kind = COMMAND_SETTING;
    return true;
}

static Cursor cursor_of(Worker *worker, const Command *command) {
    return cursor_over(worker, command->script->dialect, command->text);
}

static void note_status(const Cursor *cursor, void *context) {
    Text text = cursor_text(cursor);
    *(bool *)context |= text_starts_with(text, "@@") ? !text_is(text, "@@fetch_status")
                                                     : cursor_at(cursor, STATUS_WORDS);
}

// Marks what runs only after an error. False if a handler lets the rest go on after one.
static bool follow_handlers(Worker *worker, Script *script) {
    bool handles = false;
    bool swallows = false;
    bool all_raise = true;
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_of(worker, command);
        if (cursor_take_phrase(&cursor, "begin catch") || cursor_take(&cursor, "exception")) {
            all_raise &= !swallows;
            handles = swallows = true;
        } else if (cursor_take_phrase(&cursor, "end catch")) {
            handles = false;
        } else if (handles && cursor_take(&cursor, "throw raise resignal signal")) {
            swallows &= cursor_at(&cursor, "notice warning info log debug");
        }
        command->observes = handles;
        cursor_walk(cursor_of(worker, command), false, note_status, &command->observes);
    }
    return all_raise && !swallows;
}

typedef struct {
    Map variables;
    bool found;
} Use;

static void note_variable(const Cursor *cursor, void *context) {
    Use *use = context;
    use->found |= map_get(&use->variables, map_key(cursor_variable(cursor))) != NULL;
}

// INSERT ... RETURNING id INTO x, UPDATE t SET @x = a
static bool assigns_too(Cursor cursor) {
    Cursor clause = cursor;
    if (cursor_seek(&clause, "returning") && cursor_seek(&clause, "into")) {
        return true;
    }
    while (cursor_seek(&cursor, "set ,")) {
        cursor_next(&cursor);
        clause = cursor_after(cursor);
        if (cursor.current.kind == LEXEME_PARAMETER && cursor_at(&clause, "= += -= *= /= :=")) {
            return true;
        }
    }
    return false;
}

// Whether all that the statement takes from variables, and gives to them, is followed.
static bool is_understood(Worker *worker, const Command *command, const Map *variables) {
    Cursor cursor = cursor_of(worker, command);
    if (command->assignment || command->is_structure) { // x t.a%TYPE follows the table t
        Cursor sign = cursor;
        return !cursor_seek(&sign, "%") || !cursor_has_word(sign, "type rowtype");
    }
    if (cursor_at(&cursor, "goto") ||
        (command->script->routine && (command->calls || command->unmodelled))) {
        return false;
    }
    if (command->kind == COMMAND_ROUTINE) { // its variables are its own
        return true;
    }
    if (command->kind == COMMAND_HARMLESS) {
        return true;
    }
    if (command->kind == COMMAND_QUERY) {
        return !cursor_has_word(cursor, ":= into set_config setseed setval");
    }
    Action action = command->writes.count ? command->writes.items->action : ACTION_RESHAPE;
    if (command->kind == COMMAND_WRITE && action <= ACTION_CHANGE && !command->unmodelled &&
        !command->calls) {
        return true;
    }
    Use use = {*variables, false};
    cursor_walk(cursor, false, note_variable, &use);
    return !use.found &&
           !(command->script->routine && command->kind == COMMAND_SETTING && command->reads);
}

// Whether it does no more than write tables of its script, to which conditions are followed.
static bool is_contained(Cursor cursor, const Command *command) {
    if (command->kind == COMMAND_WRITE) {
        return !command->unmodelled && !command->calls;
    }
    return command->assignment || command->is_structure || command->kind == COMMAND_QUERY ||
           command->kind == COMMAND_HARMLESS || cursor_at(&cursor, "rollback") ||
           cursor_take_phrase(&cursor, "set nocount") ||
           cursor_take_phrase(&cursor, "set xact_abort");
}

// The conditions whose statements have not ended yet, each with the number of blocks around those.
typedef struct {
    Command *head;
    uint32_t depth;
} Open;

static void mark_conditional(Worker *worker, Script *script) {
    bool needs_begin = script->dialect->id == DIALECT_TSQL; // to put several under a condition
    VECTOR(Open) open = {0};
    bool follows_head = false;
    bool may_have_left = false;
    uint32_t depth = 0;
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_of(worker, command);
        Cursor next = cursor_after(cursor);
        bool goes_on = needs_begin &&
                       (follows_head || cursor_at(&cursor, "else") || cursor_at(&next, "catch"));
        while (open.count && !goes_on && depth < open.items[open.count - 1].depth) {
            open.items[--open.count].head->governs = command - 1;
        }
        command->is_conditional = depth || follows_head || may_have_left;
        command->jumps =
            cursor_at(&cursor, JUMPS) && !cursor_at(&next, "notice warning info log debug");
        follows_head = command->is_structure && cursor_at(&cursor, "if while else");
        may_have_left |= cursor_at(&cursor, "return");
        script->loops |= cursor_at(&cursor, "goto");
        if (command->is_structure) {
            depth += cursor_at(&cursor, needs_begin ? "begin" : OPENING_WORDS);
            depth -= depth && cursor_at(&cursor, "end");
        }
        if (command->assignment && command->assignment->decides) {
            command->governs = script->commands.items + script->commands.count - 1;
            PUSH(worker->scratch, open, (Open){command, depth + needs_begin});
        }
    }
}

void blocks_weigh(Worker *worker, Script *script) {
    Map variables = {0};
    script->has_blocks = script->loops = false;
    EACH (const Command, command, script->commands) {
        for (uint32_t i = 0; command->assignment && i < command->assignment->names.count; i++) {
            const Name *name = command->assignment->names.items[i];
            *map_slot(worker->scratch, &variables, map_key(name)) = script;
        }
        script->has_blocks |= command->is_structure;
        script->loops |= command->assignment && command->assignment->loops;
    }
    script->is_understood = true;
    if (!script->routine && !script->has_blocks && !variables.count) {
        return;
    }
    mark_conditional(worker, script);
    bool entangled = !follow_handlers(worker, script);
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_of(worker, command);
        entangled |= command->kind == COMMAND_WRITE && variables.count && assigns_too(cursor);
        bool understood = is_understood(worker, command, &variables);
        // In T-SQL a call says which variables it sets.
        entangled |= !understood && (script->dialect->id != DIALECT_TSQL || command->observes ||
                                     cursor_has_word(cursor, "out output"));
        script->is_understood &= understood && (script->routine || !command->is_conditional ||
                                                is_contained(cursor, command));
    }
    script->is_understood &= !entangled;
    EACH (Command, command, script->commands) {
        command->observes |= entangled && !script->routine;
        // It may decide whether a procedure is called, and with what.
        command->calls |= !script->is_understood && (command->assignment || command->is_structure);
    }
}
