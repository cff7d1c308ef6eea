// USE and SET search_path give their schema to the tables that the file writes after them.
#include "project/effects/effects.h"
#include "project/plain/script.h"

typedef struct {
    const Name *schema;
    const Command *path;
} Reader;

// Snowflake's CREATE SCHEMA and CREATE DATABASE are a USE too.
static bool moves_by_creating(Cursor *cursor) {
    if (!cursor->dialect->creation_uses || !cursor_take(cursor, "create")) {
        return false;
    }
    cursor_take_phrase(cursor, "or replace");
    cursor_take(cursor, "transient");
    return cursor_take(cursor, "schema database");
}

// The first schema of a value such as 'sales, public'.
static const Name *take_schema(Cursor cursor) {
    if (cursor.current.kind == LEXEME_STRING) {
        cursor = cursor_inside(&cursor);
    }
    cursor_take_phrase(&cursor, "\"$user\" ,");
    Target schema;
    return !cursor_at(&cursor, "default") && cursor_take_target(&cursor, &schema)
               ? schema.table.name
               : NULL;
}

static void follow_path(Reader *reader, Cursor cursor, Command *command) {
    const Name *before = reader->schema;
    if (cursor_take(&cursor, "use")) {
        bool schema = cursor_take(&cursor, "schema") || !cursor.dialect->uses_catalogs ||
                      cursor_has_word(cursor, ".");
        if (!cursor_at(&cursor, "role warehouse secondary")) {
            schema = schema && !cursor_take(&cursor, "catalog");
            cursor_take(&cursor, "database");
            reader->schema = schema ? take_schema(cursor) : NULL;
            Target used;
            if (cursor.dialect->short_catalogs && cursor_take_target(&cursor, &used)) {
                command->used_catalog = used.table.schema;
            }
            reader->path = command;
        }
    } else if (cursor_take(&cursor, "set reset")) {
        cursor_take(&cursor, "session local");
        if (cursor_take(&cursor, "search_path schema @@dataset_id")) {
            cursor_take(&cursor, "to =");
            reader->schema = take_schema(cursor);
            reader->path = command;
        }
    } else if (moves_by_creating(&cursor)) {
        reader->schema = cursor_follows(&cursor, "schema")
                             ? (cursor_take_phrase(&cursor, "if not exists"), take_schema(cursor))
                             : NULL;
        reader->path = command;
    }
    if (cursor.dialect->short_catalogs && before != reader->schema) {
        command->left_schema = before;
    }
}

static bool leans_on_path(Worker *worker, const Command *command, bool catalogs) {
    EACH (const Write, write, command->writes) {
        if (!(catalogs ? write->target.table.catalog : write->target.table.schema)) {
            return true;
        }
    }
    return command->kind != COMMAND_HARMLESS &&
           !(command->creation && !command->creation->has_query && !command->creation->copies) &&
           statement_leans_on_path(worker, command->script->dialect, command->text, catalogs);
}

// Such a CREATE is a setting only if a later statement leaves out what it gives.
static void weigh_creations(Worker *worker, Script *script) {
    Command *end = script->commands.items + script->commands.count;
    Command *leaning[] = {end - 1, end - 1}; // the last that may, on a schema and on a catalog
    bool found[] = {false, false};
    EACH (Command, command, script->commands) {
        Cursor cursor = cursor_over(worker, script->dialect, command->text);
        if (command->kind != COMMAND_HARMLESS || !moves_by_creating(&cursor)) {
            continue;
        }
        bool catalogs = cursor_follows(&cursor, "database") || cursor_has_word(cursor, ".");
        while (!found[catalogs] && leaning[catalogs] > command) {
            found[catalogs] = leans_on_path(worker, leaning[catalogs], catalogs);
            leaning[catalogs] -= !found[catalogs];
        }
        command->kind = leaning[catalogs] > command ? COMMAND_SETTING : command->kind;
    }
}

void script_follow_path(Worker *worker, Script *script) {
    if (script->dialect->creation_uses && script->commands.count > 1) {
        weigh_creations(worker, script);
    }
    Reader reader = {0};
    EACH (Command, command, script->commands) {
        command->path = reader.path;
        if (command->kind == COMMAND_SETTING) {
            follow_path(&reader, cursor_over(worker, script->dialect, command->text), command);
        }
        bool temporary = command->creation && command->creation->temporary;
        const Name *used = reader.path ? reader.path->used_catalog : NULL;
        EACH (Write, write, command->writes) {
            TableName *table = &write->target.table;
            // Under USE db.s, db.t names no schema either.
            bool unplaced = !table->schema || (!table->catalog && table->schema == used);
            table->schema = unplaced && !temporary ? reader.schema : table->schema;
        }
    }
}
