// Tells the statements whose syntax we do not know in full. What such a one writes cannot be read
// off it, so effects/unseen.c takes it to write every table that it may.
#include "project/plain/script.h"
#include "sql/parse.h"

#define WRITING_VERBS                                                                              \
    "create alter drop copy unload insert update delete merge truncate rename replace optimize "   \
    "restore msck"
// What holds no rows, and so is no table under another name.
#define OTHER_KINDS                                                                                \
    "schema database catalog session system account role user group login warehouse stage file "   \
    "format server extension sequence type domain function macro procedure proc index statistics " \
    "policy secret integration storage tag share task publication subscription default trigger "   \
    "partition security fulltext master credential data event resource network masking row "       \
    "authorization owned"
#define ALTERATIONS                                                                                \
    "add drop alter modify change rename set reset unset owner comment cluster enable disable "    \
    "check nocheck with validate replica no force suspend resume refresh rebuild update delete"
#define ENDINGS                                                                                    \
    "cascade restrict purge restart continue partition with on sync settings no if for default"

static bool parses(Cursor cursor, const Command *command) {
    Arena arena = {0};
    bool parsed =
        sql_parse(cursor.worker, &arena, cursor.dialect, command->text, &(Diagnostics){0});
    arena_free(&arena);
    return parsed;
}

static bool is_about_other_kind(Cursor cursor) {
    if (!cursor_take(&cursor, "create alter drop")) {
        return false;
    }
    while (cursor_take(&cursor, "or replace alter temp temporary transient secure external")) {
    }
    return cursor_at(&cursor, OTHER_KINDS);
}

// What follows the tables that it is known to write.
static Cursor after_targets(Cursor cursor, const Command *command) {
    Span last = command->writes.items[command->writes.count - 1].target.at;
    while (!cursor_done(&cursor) && cursor.current.start < last.end) {
        cursor_next(&cursor);
    }
    return cursor;
}

static bool has_unknown_options(const Creation *creation) {
    EACH (const Property, property, creation->properties) {
        if (strcmp(property->key, "table options") == 0) {
            return true;
        }
    }
    return creation->fault;
}

static bool is_unmodelled_write(Cursor cursor, const Command *command) {
    if (command->creation) {
        return (has_unknown_options(command->creation) || !cursor_at(&cursor, "create")) &&
               !parses(cursor, command);
    }
    if (cursor_at(&cursor, "insert update delete merge replace upsert with")) {
        return !parses(cursor, command);
    }
    if (!cursor_at(&cursor, "alter drop truncate rename")) {
        return false;
    }
    Cursor rest = after_targets(cursor, command);
    bool alters = cursor_at(&cursor, "alter") && command->writes.count == 1;
    return !cursor_done(&rest) && !cursor_at(&rest, alters ? ALTERATIONS : ENDINGS);
}

bool command_is_unmodelled(Cursor cursor, const Command *command) {
    if (text_has_symbol(span_text(command->text))) { // see symbols.c
        return false;
    }
    switch (command->kind) {
    case COMMAND_UNKNOWN:
        return true;
    case COMMAND_SETTING:
        return cursor_at(&cursor, WRITING_VERBS) && !is_about_other_kind(cursor) &&
               !(cursor_at(&cursor, "copy unload") && cursor_has_word(cursor, "to @"));
    case COMMAND_WRITE:
        return is_unmodelled_write(cursor, command);
    case COMMAND_QUERY: // WITH changes AS (...) UPSERT t
        return (command->script->routine ||
                (cursor_at(&cursor, "with") && command->script->has_several)) &&
               !parses(cursor, command);
    default:
        return false;
    }
}
