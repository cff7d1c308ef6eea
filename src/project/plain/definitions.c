// What a model uses by name, other than tables. The resolver follows the functions that a query
// calls; types, sequences and variables, and what other statements call, are followed here.
#include "project/plain/tables.h"

enum {
    BYTES_FOR_A_SCAN = 4, // at a statement beside a call
};

typedef struct {
    Commands commands;
    Commands callers;     // of a routine: CALL, CREATE TRIGGER
    const Table *visitor; // the last that was found to use it
} Definition;

typedef struct {
    Catalog *catalog;
    Map by_name;        // to Definition
    Commands implicit;  // any model may use these
    Commands serials;   // they set a sequence that a table may have made for itself
    bool only_routines; // so a model that is just a query needs no look
    Hash procedures;    // of all that runs a procedure or is one
    Table *user;
    Commands found; // for the user
    const Command *caller;
} Definitions;

static void define(Definitions *definitions, const Name *name, const Command *command) {
    Arena *arena = &definitions->catalog->arena;
    void **slot = map_slot(arena, &definitions->by_name, map_key(name));
    Definition *definition = *slot = *slot ? *slot : NEW(arena, Definition);
    PUSH(arena, definition->commands, command);
    definitions->only_routines &= command->kind == COMMAND_ROUTINE;
}

// PostgreSQL makes an array of each type, and a multirange of each range.
static void define_derived_types(Definitions *definitions, const Command *command) {
    Catalog *catalog = definitions->catalog;
    const char *name = command->name->text;
    const char *range = strstr(name, "range");
    Cursor cursor = catalog_cursor(catalog, command);
    NameList names = {0};
    PUSH(&catalog->arena, names, command->name);
    if (cursor_has_word(cursor, "range")) {
        const char *multirange =
            range ? text_format(&catalog->arena, "%.*smulti%s", (int)(range - name), name, range)
                  : text_format(&catalog->arena, "%s_multirange", name);
        PUSH(&catalog->arena, names, intern_string(catalog->worker, multirange));
    }
    for (Target named; !cursor_done(&cursor); cursor_next(&cursor)) {
        if (cursor_take_phrase(&cursor, "multirange_type_name =") &&
            cursor_take_target(&cursor, &named)) {
            PUSH(&catalog->arena, names, named.table.name->lower);
        }
    }
    EACH (const Name *, each, names) {
        Text array = text_of(text_format(&catalog->arena, "_%s", (*each)->text));
        define(definitions, intern(catalog->worker, dialect_cut(cursor.dialect, array)), command);
        if (*each != command->name) {
            define(definitions, *each, command);
        }
    }
}

static void collect(Definitions *definitions, const Command *command) {
    Catalog *catalog = definitions->catalog;
    bool is_routine = command->kind == COMMAND_ROUTINE;
    // A routine whose body is followed counts where that body says so.
    bool followed = command->body || command->script->routine || command_is_followed(command);
    if (!followed &&
        (command->calls || (is_routine && (command->writes.count || command->reads)))) {
        definitions->procedures = hash_pair(
            definitions->procedures, sql_scan_hash(catalog->project->dialect, command->text));
    }
    if (command->implicit) {
        PUSH(&catalog->arena, definitions->implicit, command);
    }
    if (command->name && (command->kind != COMMAND_SETTING || command->reads) &&
        !command_is_followed(command)) {
        define(definitions, command->name, command);
    }
    if (command->name && command->kind == COMMAND_DEFINITION &&
        catalog->project->dialect->row_types) {
        define_derived_types(definitions, command);
    }
    if (command->new_name) {
        define(definitions, command->new_name, command);
    }
    if (command->name && !is_routine && text_ends_with(name_text(command->name), "_seq")) {
        PUSH(&catalog->arena, definitions->serials, command);
    }
}

static void visit_word(const Cursor *cursor, void *context) {
    Definitions *definitions = context;
    Definition *definition = map_get(&definitions->by_name, map_key(cursor_word(cursor)));
    if (definition && definition->visitor != definitions->user) {
        definition->visitor = definitions->user;
        EACH (const Command *, command, definition->commands) {
            PUSH(&definitions->catalog->arena, definitions->found, *command);
        }
    }
}

static bool is_just_a_query(const Table *table) {
    return table->model->statements.count == 1 && table->writes.count == 1 && table->creation &&
           !table->model->opaque && table->creation->command->creation->has_query;
}

static void add_followed(Catalog *catalog, Table *table, const Command *command) {
    Buffer text = {0};
    cursor_add_normal_form(catalog_cursor(catalog, command), &text);
    model_add_property(catalog->worker->arena, table->model, PROPERTY_FOLLOWED, buffer_text(&text),
                       EFFECT_ROWS, command->text);
    buffer_free(&text);
}

static void apply_implicit(const Definitions *definitions, Table *table) {
    EACH (const Command *, command, definitions->implicit) {
        if (table->model->storage != STORAGE_SOURCE &&
            catalog_may_follow(definitions->catalog, table, *command)) {
            add_followed(definitions->catalog, table, *command);
        }
    }
}

// A serial column of t draws from t_id_seq, which the table does not name.
static void find_serials(Definitions *definitions, Table *table) {
    if (!table->creation || !table->creation->command->creation->computes ||
        table->model->storage == STORAGE_SOURCE) {
        return;
    }
    EACH (const Command *, command, definitions->serials) {
        if (catalog_may_follow(definitions->catalog, table, NULL) &&
            text_starts_with(name_text((*command)->name), table->model->table.name->lower->text)) {
            PUSH(&definitions->catalog->arena, definitions->found, *command);
        }
    }
}

static void apply_definitions(Definitions *definitions, Table *table) {
    Catalog *catalog = definitions->catalog;
    bool resolver_follows = is_just_a_query(table);
    if (!definitions->by_name.count || (definitions->only_routines && resolver_follows)) {
        return;
    }
    definitions->user = table;
    definitions->found.count = 0;
    find_serials(definitions, table);
    EACH (const Write *, write, table->writes) {
        if (write_changes_data(*write)) {
            cursor_walk(catalog_cursor(catalog, (*write)->command), true, visit_word, definitions);
        }
    }
    EACH (const Statement, statement, table->model->statements) {
        if (statement->role == STATEMENT_VARIABLE) {
            cursor_walk(cursor_over(catalog->worker, table->model->dialect, statement->text), true,
                        visit_word, definitions);
        }
    }
    for (uint32_t i = 0; i < definitions->found.count; i++) {
        const Command *command = definitions->found.items[i];
        if (!catalog_may_follow(catalog, table, command)) {
            return;
        }
        cursor_walk(catalog_cursor(catalog, command), true, visit_word, definitions);
        if (command->kind == COMMAND_ROUTINE && resolver_follows) {
            continue;
        }
        if (command->new_name) {
            add_followed(catalog, table, command);
        } else if (command->reads) {
            table_add_statement(catalog, table, STATEMENT_BEFORE, command);
        } else {
            table_add_property(catalog, table, "definition used", EFFECT_ROWS, command);
        }
    }
}

static void note_call(const Cursor *cursor, void *context) {
    Definitions *definitions = context;
    Definition *definition = map_get(&definitions->by_name, map_key(cursor_word(cursor)));
    if (definition && definitions->caller->name != cursor_word(cursor)) {
        PUSH(&definitions->catalog->arena, definition->callers, definitions->caller);
    }
}

// It calls procedures with constants, and nothing that it reads decides whether it does.
static bool only_calls(const Catalog *catalog, const Command *command) {
    Cursor cursor = catalog_cursor(catalog, command);
    Target procedure;
    if (!cursor_take(&cursor, "call exec execute") || !cursor_take_target(&cursor, &procedure)) {
        return false;
    }
    for (; !cursor_done(&cursor); cursor_next(&cursor)) {
        Cursor next = cursor_after(cursor);
        if ((cursor_at_name(&cursor) || cursor.current.kind == LEXEME_PARAMETER) &&
            !cursor_at(&cursor, "null true false") && !cursor_at(&next, "= =>")) {
            return false;
        }
    }
    return true;
}

static bool reads_nothing(const Catalog *catalog, const Command *caller) {
    const Script *script = caller->body ? caller->body : caller->script;
    if (script->has_local_tables || (caller->body && caller->writes.count)) {
        return false;
    }
    EACH (const Command, command, script->commands) {
        Cursor cursor = catalog_cursor(catalog, command);
        bool decides = command->assignment ? command->assignment->decides
                                           : cursor_at(&cursor, "if while for case loop else goto");
        bool is_call = caller->body
                           ? command->calls || command->unmodelled || command->kind == COMMAND_QUERY
                           : command == caller;
        if (decides || (is_call && !only_calls(catalog, command))) {
            return false;
        }
    }
    return caller->body ? !caller->script->dialect->row_types : true;
}

// A script's variables may be among a call's arguments, and its conditions around the call.
static void add_arguments(Catalog *catalog, Table *table, const Command *caller) {
    for (const Command *command = caller->script->commands.items;
         caller->kind != COMMAND_ROUTINE && command < caller; command++) {
        if (command->kind == COMMAND_SETTING && (command->assignment || !command->writes.count) &&
            command->reads && !only_calls(catalog, command) &&
            catalog_may_follow(catalog, table, command)) {
            table_add_statement(catalog, table, STATEMENT_BEFORE, command);
        }
    }
}

// A trigger's table, or a query among a call's arguments, is read on the routine's behalf.
static void add_callers(const Definitions *definitions, Table *table, const Command *routine) {
    Arena arena = {0};
    Map seen = {0};
    Commands pending = {0};
    PUSH(&arena, pending, routine);
    for (uint32_t i = 0; i < pending.count; i++) {
        const Definition *definition =
            map_get(&definitions->by_name, map_key(pending.items[i]->name));
        EACH (const Command *, caller, definition->callers) {
            void **slot = map_slot(&arena, &seen, map_key(*caller));
            if (*slot || !catalog_may_follow(definitions->catalog, table, *caller)) {
                continue;
            }
            *slot = table;
            definitions->catalog->followed +=
                (size_t)(*caller)->script->commands.count * BYTES_FOR_A_SCAN;
            if (routine->body && reads_nothing(definitions->catalog, *caller)) {
                table_add_property(definitions->catalog, table, "statement", EFFECT_ROWS, *caller);
            } else {
                table_add_statement(definitions->catalog, table, STATEMENT_BEFORE, *caller);
                add_arguments(definitions->catalog, table, *caller);
            }
            if ((*caller)->kind == COMMAND_ROUTINE) {
                PUSH(&arena, pending, *caller);
            }
        }
    }
    arena_free(&arena);
}

// Whether, when and with what a procedure is called is not followed: every call counts for every
// table that a procedure writes.
static void apply_callers(const Definitions *definitions, Table *table) {
    const Command *routine = NULL;
    EACH (const Write *, write, table->writes) {
        const Command *command = (*write)->command;
        command = command->script->routine ? command->script->routine : command;
        if (command->kind == COMMAND_ROUTINE && command != routine) {
            routine = command;
            add_callers(definitions, table, routine);
        }
    }
    if (routine) {
        table_add_digest(definitions->catalog, table, "procedure calls", EFFECT_ROWS,
                         definitions->procedures, routine->text);
    }
}

void definitions_apply(Catalog *catalog) {
    Definitions definitions = {.catalog = catalog, .only_routines = true};
    Commands callers = {0};
    bool routines_write = false;
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            collect(&definitions, command);
            routines_write |=
                command->kind == COMMAND_ROUTINE && (command->writes.count || command->body);
            if (command->kind != COMMAND_HARMLESS && !command->script->routine &&
                (!command->writes.count || write_changes_data(command->writes.items))) {
                PUSH(&catalog->arena, callers, command);
            }
        }
    }
    for (uint32_t i = 0; routines_write && i < callers.count; i++) {
        definitions.caller = callers.items[i];
        cursor_walk(catalog_cursor(catalog, definitions.caller), true, note_call, &definitions);
    }
    EACH (Table *, table, catalog->tables) {
        apply_definitions(&definitions, *table);
        apply_implicit(&definitions, *table);
        apply_callers(&definitions, *table);
    }
}
