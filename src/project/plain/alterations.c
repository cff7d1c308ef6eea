// ALTER TABLE, and the statements that give a table another name or the rows of another.
#include "project/plain/script.h"

enum {
    LONGEST_ALTERATION = 400, // in lexemes
};

// A new name without a schema stays in that of the old one.
static bool add_new_name(Cursor *cursor, Command *command, Target old) {
    Target name;
    if (!writes_take_table(cursor, &name)) {
        return false;
    }
    command_add_write(cursor->worker, command, old, ACTION_DROP);
    if (old.table.schema && !name.table.schema) {
        name.table = (TableName){old.table.catalog, old.table.schema, name.table.name};
        int qualifiers = (int)(strrchr(old.shown->text, '.') - old.shown->text);
        name.shown = intern_string(cursor->worker,
                                   text_format(cursor->worker->scratch, "%.*s.%s", qualifiers,
                                               old.shown->text, name.shown->text));
    }
    command_add_write(cursor->worker, command, name, ACTION_RESHAPE);
    return true;
}

static Action alter_action(Cursor cursor) {
    Cursor ahead = cursor;
    if (cursor_take_phrase(&ahead, "set ( system_versioning") ||
        cursor_take_phrase(&ahead, "add period") || cursor_take_phrase(&ahead, "drop period")) {
        return ACTION_RESET;
    }
    if (cursor_seek(&ahead, ",")) {
        return ACTION_RESHAPE;
    }
    if (cursor_take(&cursor, "with")) { // WITH CHECK ADD CONSTRAINT
        cursor_take(&cursor, "check nocheck");
    }
    if (cursor_at(&cursor, "owner comment")) {
        return ACTION_NOTE;
    }
    if (cursor_at(&cursor, "cluster")) {
        return ACTION_LAYOUT;
    }
    bool constrains = cursor_take(&cursor, "add drop check nocheck") &&
                      cursor_at(&cursor, "constraint primary foreign unique check");
    return constrains ? ACTION_RESET : ACTION_RESHAPE;
}

static void add_moved(Worker *worker, Command *command, Target name, Target schema) {
    command_add_write(worker, command, name, ACTION_DROP);
    name.table.schema = schema.table.name;
    name.shown = intern_string(
        worker, text_format(worker->scratch, "%s.%s", schema.shown->text, name.table.name->text));
    command_add_write(worker, command, name, ACTION_RESHAPE);
}

// RENAME [TO | AS] b, and not RENAME [COLUMN] a TO b.
static bool takes_rename(Cursor *cursor) {
    if (!cursor_take(cursor, "rename")) {
        return false;
    }
    Cursor ahead = *cursor;
    return cursor_take(cursor, "to as") || (cursor_take_target(&ahead, &(Target){0}) &&
                                            (cursor_done(&ahead) || cursor_at(&ahead, "; ,")));
}

// The clauses that give rows to a second table, or take them from it.
static bool leads_to_partner(Cursor *cursor) {
    if (cursor_take(cursor, "switch")) { // SWITCH [PARTITION 1] TO b
        return cursor_seek(cursor, "to") && cursor_take(cursor, "to");
    }
    return cursor_take_phrase(cursor, "swap with") || cursor_take_phrase(cursor, "with table") ||
           cursor_take_phrase(cursor, "to table") || cursor_take_phrase(cursor, "append from") ||
           cursor_take(cursor, "inherit") ||
           (cursor->dialect->row_types && (cursor_take_phrase(cursor, "attach partition") ||
                                           cursor_take_phrase(cursor, "detach partition")));
}

static bool read_alter(Cursor cursor, Command *command) {
    Target name;
    Target schema;
    if (!writes_take_kind(&cursor) ||
        (cursor_take_phrase(&cursor, "if exists"), cursor_take(&cursor, "only"),
         !writes_take_table(&cursor, &name))) {
        return false;
    }
    Cursor ahead = cursor;
    if (takes_rename(&ahead)) {
        return add_new_name(&ahead, command, name);
    }
    ahead = cursor;
    if (cursor_take_phrase(&ahead, "set schema") && writes_take_table(&ahead, &schema)) {
        add_moved(cursor.worker, command, name, schema);
        return true;
    }
    command_add_write(cursor.worker, command, name, alter_action(cursor));
    for (int i = 0; i < LONGEST_ALTERATION && !cursor_done(&cursor) && !cursor_at(&cursor, ";");
         i++) {
        ahead = cursor;
        if (leads_to_partner(&ahead) || (ahead = cursor, takes_rename(&ahead))) {
            writes_add_table(&ahead, command, ACTION_RESHAPE);
        }
        cursor_skip(&cursor);
    }
    return true;
}

// ALTER SCHEMA b TRANSFER a.t
static bool read_transfer(Cursor cursor, Command *command) {
    Target schema;
    Target name;
    bool found = cursor_take_target(&cursor, &schema) && cursor_take(&cursor, "transfer") &&
                 (cursor_take_phrase(&cursor, "object ::"), cursor_take_target(&cursor, &name)) &&
                 !cursor_at(&cursor, "::");
    if (found) {
        add_moved(cursor.worker, command, name, schema);
    }
    return found;
}

// RENAME TABLE a TO b, c TO d
static bool read_rename(Cursor cursor, Command *command) {
    bool found = false;
    for (Target old; cursor_take(&cursor, found ? "," : "table view object dictionary") &&
                     (cursor_take(&cursor, "::"), writes_take_table(&cursor, &old));) {
        if (cursor_at(&cursor, "column")) {
            command_add_write(cursor.worker, command, old, ACTION_RESHAPE);
            return true;
        }
        if (!cursor_take(&cursor, "to") || !add_new_name(&cursor, command, old)) {
            break;
        }
        found = true;
    }
    return found;
}

static bool read_exchange(Cursor cursor, Command *command) {
    return cursor_take(&cursor, "tables dictionaries") &&
           writes_add_table(&cursor, command, ACTION_RESHAPE) && cursor_take(&cursor, "and") &&
           writes_add_table(&cursor, command, ACTION_RESHAPE);
}

// An argument of a procedure, by its name or else by its place. Done if it is not a plain name.
static Cursor argument_of(Cursor cursor, const char *name, int place) {
    for (int i = 0; !i || cursor_take(&cursor, ","); i++) {
        Cursor value = cursor_after(cursor);
        bool by_name = cursor_take(&value, "=");
        value = by_name ? value : cursor;
        if (by_name ? cursor_at(&cursor, name) : i == place) {
            return value.current.kind == LEXEME_STRING ? cursor_inside(&value) : value;
        }
        cursor = cursor_after(value);
    }
    return cursor_over(cursor.worker, cursor.dialect, (Span){cursor.rest.source, 0, 0});
}

// EXEC sp_rename 'old', 'new' [, 'COLUMN']
static bool read_sp_rename(Cursor cursor, Command *command) {
    Cursor old = argument_of(cursor, "@objname", 0);
    Cursor new_name = argument_of(cursor, "@newname", 1);
    Cursor kind = argument_of(cursor, "@objtype", 2);
    Cursor owner = old;
    Target name;
    if (!cursor_take_target(&old, &name)) {
        return false;
    }
    // All but the last part of the name, which is a table if that is a column.
    Target table = {0};
    for (Cursor ahead = owner; ahead.current.start < name.at.end && !cursor_done(&ahead);
         cursor_next(&ahead)) {
        owner.rest.end = cursor_at(&ahead, ".") ? ahead.current.start : owner.rest.end;
    }
    bool has_owner = name.table.schema && cursor_take_target(&owner, &table);
    if (cursor_at(&kind, "column index statistics") && has_owner) {
        command_add_write(cursor.worker, command, table,
                          cursor_at(&kind, "column") ? ACTION_RESHAPE : ACTION_LAYOUT);
        return true;
    }
    if (cursor_done(&kind) && has_owner) {
        command->may_reshape = table.table.name;
    }
    return (cursor_done(&kind) || cursor_at(&kind, "object")) &&
           add_new_name(&new_name, command, name);
}

bool alterations_read(Cursor cursor, Command *command) {
    Target procedure;
    if (cursor_follows(&cursor, "alter")) {
        return cursor_take(&cursor, "schema") ? read_transfer(cursor, command)
                                              : read_alter(cursor, command);
    }
    if (cursor_follows(&cursor, "rename")) {
        return read_rename(cursor, command);
    }
    if (cursor_follows(&cursor, "exchange")) {
        return read_exchange(cursor, command);
    }
    Cursor ahead = cursor_after(cursor); // EXEC @status = ...
    cursor = cursor_follows(&cursor, "exec execute") && cursor_take(&ahead, "=") ? ahead : cursor;
    return (cursor_follows(&cursor, "sp_rename") ||
            (cursor_take_target(&cursor, &procedure) &&
             name_is(procedure.table.name->lower, "sp_rename"))) &&
           read_sp_rename(cursor, command);
}
