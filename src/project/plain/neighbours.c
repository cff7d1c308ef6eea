// Statements that are harmless by themselves, and may not be beside the others of their file.
#include "project/plain/script.h"

static Cursor cursor_of(Worker *worker, const Command *command) {
    return cursor_over(worker, command->script->dialect, command->text);
}

static void note_assignment(const Cursor *cursor, void *context) {
    bool *assigns = context;
    *assigns |= cursor->current.kind == LEXEME_PARAMETER
                    ? cursor->dialect->queries_assign || cursor_follows(cursor, "into")
                    : cursor_at(cursor, "set_config setseed setval");
}

// Beside other statements, a query may be run for its effect: SELECT @n = count(*) FROM t.
static void find_effects(Worker *worker, Script *script) {
    uint32_t writers = 0;
    EACH (const Command, command, script->commands) {
        writers += command->writes.count > 0;
    }
    EACH (Command, command, script->commands) {
        if (command->kind == COMMAND_QUERY && writers > (command->writes.count > 0)) {
            cursor_walk(cursor_of(worker, command), false, note_assignment, &command->reads);
        }
    }
}

static bool ends_with_transaction(Cursor cursor, const Command *command) {
    if (command->kind == COMMAND_SETTING) {
        return cursor_at(&cursor, "rollback abort") || cursor_take_phrase(&cursor, "set local");
    }
    return command->creation && command->creation->temporary && cursor_has_word(cursor, "commit");
}

// Where something is undone at the end of a transaction, its bounds decide what is left.
static void weigh_transactions(Worker *worker, Script *script) {
    bool undone = false;
    EACH (const Command, command, script->commands) {
        undone |= ends_with_transaction(cursor_of(worker, command), command);
    }
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_of(worker, command);
        if (undone && command->kind == COMMAND_HARMLESS &&
            cursor_at(&cursor, "begin start commit savepoint release")) {
            command->kind = COMMAND_SETTING;
        }
    }
}

// Among writes, a REFRESH decides which of them the view shows.
static void weigh_refreshes(Worker *worker, Script *script) {
    bool changes = false;
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            changes |= write->action >= ACTION_FILL && write->action <= ACTION_RESHAPE &&
                       write->action != ACTION_DROP;
        }
    }
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_of(worker, command);
        if (changes && command->writes.count &&
            cursor_take_phrase(&cursor, "refresh materialized")) {
            command->writes.items[0].action = ACTION_RESET;
            command->refreshes = true;
        }
    }
}

// A function that is dropped and not made again leaves its callers to another of its name.
static void weigh_drops(Worker *worker, Script *script) {
    Map defined_later = {0};
    for (uint32_t i = script->commands.count; i-- > 0;) {
        Command *command = &script->commands.items[i];
        Cursor cursor = cursor_of(worker, command);
        Target dropped;
        if (command->kind == COMMAND_ROUTINE) {
            *map_slot(worker->scratch, &defined_later, map_key(command->name)) = command;
        } else if (command->kind == COMMAND_HARMLESS && cursor_take(&cursor, "drop") &&
                   cursor_take(&cursor, "function macro") &&
                   (cursor_take_phrase(&cursor, "if exists"),
                    cursor_take_target(&cursor, &dropped)) &&
                   !map_get(&defined_later, map_key(dropped.table.name->lower))) {
            command->kind = COMMAND_DEFINITION;
            command->name = dropped.table.name->lower;
        }
    }
}

// Where the arms of a condition each make a table, its query has several forms.
static void weigh_arms(Worker *worker, Script *script) {
    Map made = {0}; // a table to the last statement that writes it
    const Command *arm = NULL;
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_of(worker, command);
        arm = command->is_structure && cursor_at(&cursor, "else elsif elseif when") ? command : arm;
        EACH (const Write, write, command->writes) {
            void **slot = map_slot(worker->scratch, &made, map_key(write->target.shown->lower));
            const Command *before = *slot;
            if (before && arm > before && before->creation && before->creation->has_query &&
                command->creation && command->creation->has_query && command->writes.count == 1 &&
                command->creation->storage == before->creation->storage) {
                command->creation->is_branch = true;
            }
            *slot = command;
        }
    }
}

void script_weigh_neighbours(Worker *worker, Script *script) {
    if (script->commands.count == 1 && script->commands.items[0].creation) {
        return;
    }
    find_effects(worker, script);
    weigh_transactions(worker, script);
    weigh_refreshes(worker, script);
    weigh_drops(worker, script);
    weigh_arms(worker, script);
}
