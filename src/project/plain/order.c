// The order of statements matters where one reads a table that the same file writes again later:
//
//     CREATE TABLE t AS ...;  CREATE TABLE copy AS FROM t;  UPDATE t ...;
#include "project/plain/tables.h"

// A table, as far as one file goes.
typedef struct {
    const Command *created_by, *last_written_by;
    uint32_t writes_done;
} Progress;

typedef struct {
    Catalog *catalog;
    Arena arena;
    Map progress;          // by Table
    const Command *reader; // the statement at hand
    Table *written;        // by it
    Map visitors;          // for each Table, the last write that was found to read it
    const Write *write;
    Commands views; // that it reads, and that are still to be looked into
} Walk;

// False if every table's writes are one unbroken run from its creation.
static bool plan_writes(Walk *walk, const Script *script) {
    bool broken = false;
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            Table *table =
                write_changes_data(write) ? catalog_table_of(walk->catalog, write) : NULL;
            if (!table) {
                continue;
            }
            void **slot = map_slot(&walk->arena, &walk->progress, map_key(table));
            Progress *progress = *slot = *slot ? *slot : NEW(&walk->arena, Progress);
            const Command *expected =
                progress->last_written_by ? progress->last_written_by + 1 : script->commands.items;
            progress->created_by = write == table->creation ? command : progress->created_by;
            progress->last_written_by = command;
            broken |= write != table->creation && command != expected;
        }
    }
    return broken;
}

static void note_read(Walk *walk, Table *table) {
    const Progress *progress = map_get(&walk->progress, map_key(table));
    if (progress && walk->reader < progress->last_written_by &&
        (!progress->created_by || progress->created_by < walk->reader)) {
        table->read_midway = true;
        const char *state =
            text_format(&walk->arena, "%s after %u of its statements%s", table->model->name->text,
                        progress->writes_done, walk->reader->refreshes ? ", by a refresh" : "");
        model_add_property(walk->catalog->worker->arena, walk->written->model, "state read",
                           text_of(state), EFFECT_ROWS, walk->reader->text);
    }
    const Command *creation = table->creation ? table->creation->command : NULL;
    if (creation && creation->creation->storage == STORAGE_VIEW) {
        PUSH(&walk->arena, walk->views, creation);
    }
}

static void visit_word(const Cursor *cursor, void *context) {
    Walk *walk = context;
    Table *table = map_get(&walk->catalog->by_word, map_key(cursor_word(cursor)));
    for (; table && catalog_may_follow(walk->catalog, walk->written, NULL);
         table = table->namesake) {
        Table *whole = table->container ? table->container : table;
        void **visitor = map_slot(&walk->arena, &walk->visitors, map_key(whole));
        if (*visitor != walk->write && whole != walk->written) {
            *visitor = (void *)walk->write;
            note_read(walk, whole);
        }
    }
}

static void find_reads(Walk *walk, const Write *write) {
    walk->write = write;
    walk->reader = write->command;
    cursor_walk(catalog_cursor(walk->catalog, write->command), true, visit_word, walk);
    if (write->command->refreshes && walk->written->creation) {
        PUSH(&walk->arena, walk->views, walk->written->creation->command);
    }
    while (walk->views.count) {
        const Command *view = walk->views.items[--walk->views.count];
        if (catalog_may_follow(walk->catalog, walk->written, view)) {
            cursor_walk(catalog_cursor(walk->catalog, view), false, visit_word, walk);
        }
    }
}

// A view reads when it is read, not when it is made.
static bool reads_now(const Write *write) {
    const Creation *creation = write->command->creation;
    return write->action == ACTION_CREATE
               ? creation->storage != STORAGE_VIEW && (creation->has_query || creation->copies)
               : write->command->refreshes ||
                     (write->action != ACTION_RESET && write->action != ACTION_DROP);
}

static void follow_writes(Walk *walk, const Script *script) {
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            walk->written =
                write_changes_data(write) ? catalog_table_of(walk->catalog, write) : NULL;
            if (!walk->written) {
                continue;
            }
            if (reads_now(write)) {
                find_reads(walk, write);
            }
            Progress *progress = map_get(&walk->progress, map_key(walk->written));
            progress->writes_done++;
        }
    }
}

void order_apply(Catalog *catalog) {
    EACH (const Script *, script, catalog->scripts) {
        Walk walk = {.catalog = catalog};
        if ((*script)->commands.count > 1 && plan_writes(&walk, *script)) {
            follow_writes(&walk, *script);
        }
        arena_free(&walk.arena);
    }
}
