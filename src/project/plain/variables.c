// What a table takes from the procedural SQL around its writes: the variables that they use, the
// conditions under which they run, and the routine that they are in.
#include "project/plain/assignment.h"
#include "project/plain/tables.h"

// The statements of one script that decide what it writes to one table.
typedef struct {
    Catalog *catalog;
    const Script *script;
    Table *table;
    Arena arena;
    Map used;       // variables
    bool *included; // for each command
    bool observes;  // one of them sees how other statements went
    bool has_same_named;
} Slice;

static void note_word(const Cursor *cursor, void *context) {
    Slice *slice = context;
    *map_slot(&slice->arena, &slice->used, map_key(cursor_variable(cursor))) = slice;
    const Table *named = map_get(&slice->catalog->by_word, map_key(cursor_word(cursor)));
    slice->has_same_named |= named && named->same_name &&
                             cursor_follows(cursor, "from join using into update merge insert ,");
}

static void include(Slice *slice, const Command *command) {
    slice->included[command - slice->script->commands.items] = true;
    slice->observes |= command->observes;
    cursor_walk(catalog_cursor(slice->catalog, command), false, note_word, slice);
}

// `next` is the first statement after it that counts for the table.
static bool is_needed(const Slice *slice, const Command *command, const Command *next) {
    const Assignment *assignment = command->assignment;
    for (uint32_t i = 0; assignment && i < assignment->names.count; i++) {
        if (map_get(&slice->used, map_key(assignment->names.items[i]))) {
            return true;
        }
    }
    return assignment && assignment->decides && (slice->script->loops || next <= command->governs);
}

static bool writes_table(const Slice *slice, const Command *command) {
    EACH (const Write, write, command->writes) {
        if (write_changes_data(write) && catalog_table_of(slice->catalog, write) == slice->table) {
            return true;
        }
    }
    return false;
}

static bool undoes(const Slice *slice, const Command *command) {
    Cursor cursor = catalog_cursor(slice->catalog, command);
    return command->jumps && !command->observes && cursor_at(&cursor, "rollback commit");
}

// Goes back from the table's last write, or from what may undo it. In a loop, what comes later
// comes before too.
static void find_slice(Slice *slice) {
    const Script *script = slice->script;
    const Command *next = NULL;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t i = script->commands.count; i-- > 0;) {
            const Command *command = &script->commands.items[i];
            if (!slice->included[i] &&
                (writes_table(slice, command) || (next && is_needed(slice, command, next))) &&
                catalog_may_follow(slice->catalog, slice->table, command)) {
                include(slice, command);
                again = script->loops;
            }
            next = slice->included[i] || (command->jumps && (next || undoes(slice, command)))
                       ? command
                       : next;
        }
    }
}

// A variable's value depends on where it is set among the table's own statements, among the heads
// and ends of blocks, and if it reads tables, among all writes.
static void add_slice(Slice *slice) {
    const Command *first = NULL;
    Hash places = {0};
    uint32_t structure = 0;
    uint32_t writes = 0;
    for (uint32_t i = 0; i < slice->script->commands.count; i++) {
        const Command *command = &slice->script->commands.items[i];
        if (slice->included[i] && command->assignment) {
            first = first ? first : command;
            table_add_statement(slice->catalog, slice->table, STATEMENT_VARIABLE, command);
            bool reads =
                memchr(span_text(command->text).data, '(', span_text(command->text).length) ||
                text_has_word(span_text(command->text), "from");
            places = hash_pair(places, (Hash){structure + 1, reads ? writes : 0});
        } else if (slice->included[i]) {
            places = hash_pair(places, hash_number(0));
        }
        structure +=
            command->kind == COMMAND_SETTING && (command->is_structure || !command->assignment);
        writes += command->writes.count > 0;
    }
    if (first) {
        table_add_digest(slice->catalog, slice->table, "statement that sets a variable",
                         EFFECT_ROWS, places, first->text);
    }
}

static void add_routine(Slice *slice) {
    const Script *body = slice->script;
    Hash head = body->head;
    // A stream shows only the changes that come after it.
    for (const Command *before = body->routine->script->commands.items;
         slice->table->model->storage == STORAGE_VIEW && before < body->routine; before++) {
        head = before->writes.count && !before->creation ? hash_pair(head, hash_number(0)) : head;
    }
    table_add_digest(slice->catalog, slice->table, "statement", EFFECT_ROWS, head,
                     body->routine->text);
    // A name without a schema may be in that of the routine.
    if (!body->is_understood || slice->observes || slice->has_same_named) {
        table_add_statement(slice->catalog, slice->table, STATEMENT_BEFORE, body->routine);
    }
}

static void add_whole_script(Slice *slice) {
    EACH (const Command, command, slice->script->commands) {
        if (command->kind != COMMAND_HARMLESS && command->kind != COMMAND_ROUTINE &&
            catalog_may_follow(slice->catalog, slice->table, command)) {
            table_add_statement(slice->catalog, slice->table, STATEMENT_BEFORE, command);
        }
    }
}

// A table that a routine writes without a schema may be in the routine's.
static void spread_to_same_named(Catalog *catalog, const Write *write) {
    const Command *routine = write->command->script->routine;
    const Table *own = catalog_table_of(catalog, write);
    Table *other = routine && own && !strchr(write->target.shown->text, '.')
                       ? map_get(&catalog->by_word, map_key(write->target.table.name->lower))
                       : NULL;
    for (; other; other = other->same_name) {
        if (other != own && !other->container && other->model->table.schema &&
            !strchr("#@", *other->model->table.name->text) &&
            catalog_may_follow(catalog, other, routine)) {
            table_add_statement(catalog, other, STATEMENT_AFTER, routine);
        }
    }
}

static void apply_to_script(Catalog *catalog, const Script *script) {
    Map done = {0};
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            Table *table = write_changes_data(write) ? catalog_table_of(catalog, write) : NULL;
            if (!table || map_get(&done, map_key(table))) {
                continue;
            }
            *map_slot(&catalog->arena, &done, map_key(table)) = table;
            Slice slice = {catalog, script, table, .observes = false};
            slice.included = NEW_ARRAY(&slice.arena, bool, script->commands.count);
            catalog->followed += script->commands.count;
            if (catalog_may_follow(catalog, table, NULL)) {
                find_slice(&slice);
                add_slice(&slice);
            }
            if (script->has_local_tables && !script->routine) { // its text is not the user's
                table_add_digest(catalog, table, "statement that makes a temporary table",
                                 EFFECT_ROWS, hash_number(0), command->text);
            }
            if (script->routine) {
                add_routine(&slice);
                spread_to_same_named(catalog, write);
            }
            if (!script->routine && slice.observes) {
                add_whole_script(&slice);
            }
            arena_free(&slice.arena);
        }
    }
}

void variables_apply(Catalog *catalog) {
    EACH (const Script *, script, catalog->scripts) {
        bool procedural =
            (*script)->routine || (*script)->has_blocks || (*script)->has_local_tables;
        EACH (const Command, command, (*script)->commands) {
            procedural |= command->assignment != NULL;
        }
        if (procedural) {
            apply_to_script(catalog, *script);
        }
    }
}
