// The order of statements matters where one reads a table that the same file writes again later:
//
//     CREATE TABLE t AS ...;  CREATE TABLE copy AS FROM t;  UPDATE t ...;
#include "project/plain/tables.h"

// A table, as far as one file goes.
typedef struct {
    const Command *created_by, *last_written_by, *last_reshaped_by;
    uint32_t writes_done, reshapes_done;
} Progress;

typedef struct {
    Catalog *catalog;
    Arena arena;
    Map progress;          // by Table
    const Command *reader; // the statement at hand
    Table *written;        // by it
    Map visitors;          // for each Table and function, the last write that was found to read it
    const Write *write;
    const Map *routines; // by name, to the Commands that define them
    Commands behind;     // the views and functions that it uses, which are still to be looked into
} Walk;

// Whether a view that is made before this differs from one that is made after it.
static bool alters_views(const Walk *walk, const Write *write) {
    return write->action == ACTION_RESHAPE || write_takes_views(walk->catalog, write);
}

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
            if (alters_views(walk, write)) {
                progress->last_reshaped_by = command;
            }
            broken |= write != table->creation && command != expected;
        }
    }
    return broken;
}

// A view reads rows when it is read, but may fix its columns when it is made.
static bool reads_midway(const Walk *walk, const Progress *progress) {
    const Command *last =
        write_makes_view(walk->write) ? progress->last_reshaped_by : progress->last_written_by;
    return last && walk->reader < last &&
           (!progress->created_by || progress->created_by < walk->reader || progress->writes_done);
}

static void note_state(Walk *walk, Table *table, const Progress *progress) {
    const Progress *own = map_get(&walk->progress, map_key(walk->written));
    bool view = write_makes_view(walk->write);
    table->read_midway = true;
    const char *by = walk->reader->refreshes ? ", by a refresh" : "";
    if (own->writes_done) {
        by = text_format(&walk->arena, "%s, in statement %u", by, own->writes_done + 1);
    }
    const char *state =
        text_format(&walk->arena, "%s after %u of its %s%s", table->model->name->text,
                    view ? progress->reshapes_done : progress->writes_done,
                    view ? "alterations" : "statements", by);
    model_add_property(walk->catalog->worker->arena, walk->written->model, "state read",
                       text_of(state), EFFECT_ROWS, walk->reader->text);
}

static void note_read(Walk *walk, Table *table) {
    const Progress *progress = map_get(&walk->progress, map_key(table));
    if (progress && reads_midway(walk, progress)) {
        note_state(walk, table, progress);
    }
    for (uint32_t i = 0;
         i < table->writes.count && catalog_may_follow(walk->catalog, walk->written, NULL); i++) {
        if (write_redirects(table->writes.items[i])) {
            PUSH(&walk->arena, walk->behind, table->writes.items[i]->command);
        }
    }
}

static void note_call(Walk *walk, const Name *word) {
    const Commands *definitions = map_get(walk->routines, map_key(word));
    void **visitor =
        definitions ? map_slot(&walk->arena, &walk->visitors, map_key(definitions)) : NULL;
    if (visitor && *visitor != walk->write) {
        *visitor = (void *)walk->write;
        EACH (const Command *const, command, *definitions) {
            PUSH(&walk->arena, walk->behind, *command);
        }
    }
}

static void visit_word(const Cursor *cursor, void *context) {
    Walk *walk = context;
    note_call(walk, cursor_word(cursor));
    Table *table = map_get(&walk->catalog->by_word, map_key(cursor_word(cursor)));
    for (; table && catalog_may_follow(walk->catalog, walk->written, NULL);
         table = table->same_name) {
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
        PUSH(&walk->arena, walk->behind, walk->written->creation->command);
    }
    while (walk->behind.count) {
        const Command *used = walk->behind.items[--walk->behind.count];
        if (catalog_may_follow(walk->catalog, walk->written, used)) {
            cursor_walk(catalog_cursor(walk->catalog, used), used->kind == COMMAND_ROUTINE,
                        visit_word, walk);
        }
    }
}

static bool reads_now(const Write *write) {
    const Creation *creation = write->command->creation;
    return write->action == ACTION_CREATE
               ? creation->has_query || creation->copies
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
            progress->reshapes_done += alters_views(walk, write);
        }
    }
}

static Map find_routines(Catalog *catalog) {
    Map routines = {0};
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            if (command->kind == COMMAND_ROUTINE && command->name) {
                void **slot = map_slot(&catalog->arena, &routines, map_key(command->name));
                Commands *definitions = *slot = *slot ? *slot : NEW(&catalog->arena, Commands);
                PUSH(&catalog->arena, *definitions, command);
            }
        }
    }
    return routines;
}

void order_apply(Catalog *catalog) {
    Map routines = find_routines(catalog);
    EACH (const Script *, script, catalog->scripts) {
        Walk walk = {.catalog = catalog, .routines = &routines};
        if ((*script)->commands.count > 1 && plan_writes(&walk, *script)) {
            follow_writes(&walk, *script);
        }
        arena_free(&walk.arena);
    }
}
