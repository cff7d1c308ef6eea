// Tables that a statement reads or writes without naming them: through a view, along a foreign key.
#include "project/plain/tables.h"

typedef struct {
    Catalog *catalog;
    Table *table;
    const Write *write;
    Arena *arena;
    Tables reached; // by this write, or those whose changes reach this table
    Map seen;
} Naming;

// False if it has been reached before.
static bool reach(Naming *naming, Table *table) {
    void **slot = map_slot(naming->arena, &naming->seen, map_key(table));
    if (*slot || table == naming->table) {
        return false;
    }
    *slot = table;
    PUSH(naming->arena, naming->reached, table);
    return true;
}

// What is written to a view lands in the tables that the view reads.
static void write_through(const Cursor *cursor, void *context) {
    Naming *naming = context;
    Table *table = map_get(&naming->catalog->by_word, map_key(cursor_word(cursor)));
    for (; table && cursor_follows(cursor, "from join table view only for . ,");
         table = table->same_name) {
        Table *whole = table->container ? table->container : table;
        if (reach(naming, whole)) {
            table_add_statement(naming->catalog, whole, STATEMENT_AFTER, naming->write->command);
            table_make_opaque(naming->catalog, whole, "statement", naming->write->command->text,
                              "it may be written through a view");
        }
    }
}

// T-SQL writes through a function that is one query: UPDATE f() SET ...
static void note_function(Catalog *catalog, Map *views, const Command *command) {
    bool may_take_writes = command->kind == COMMAND_ROUTINE && command->name && !command->body &&
                           catalog->project->dialect->id == DIALECT_TSQL;
    Table *table = may_take_writes ? map_get(&catalog->by_word, map_key(command->name)) : NULL;
    for (; table; table = table->same_name) {
        if (!table->creation) {
            table->function = command;
            *map_slot(&catalog->arena, views, map_key(table)) = table;
        }
    }
}

// The views of the project, under every name that they are given.
static Map find_views(Catalog *catalog) {
    Map views = {0};
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            note_function(catalog, &views, command);
            EACH (const Write, write, command->writes) {
                Table *table = write_redirects(write) ? catalog_table_of(catalog, write) : NULL;
                const Table *was = table ? catalog_table_of(catalog, command->writes.items) : NULL;
                if (table && (write_makes_view(write) || command->makes_synonym ||
                              (was && map_get(&views, map_key(was))))) {
                    // A write goes to the first of the tables that files make under one name.
                    const Table *first = map_get(&catalog->by_id, map_key(table->model->id));
                    *map_slot(&catalog->arena, &views, map_key(table)) = table;
                    *map_slot(&catalog->arena, &views, map_key(first)) = table;
                }
            }
        }
    }
    return views;
}

static bool alters(const Catalog *catalog, const Command *command) {
    Cursor cursor = catalog_cursor(catalog, command);
    return cursor_at(&cursor, "alter rename");
}

bool write_takes_views(const Catalog *catalog, const Write *write) {
    return catalog->project->dialect->views_follow_renames && write->action == ACTION_DROP &&
           alters(catalog, write->command);
}

static bool writes_view(const Catalog *catalog, const Map *views, const Write *write) {
    const Table *table = write->action == ACTION_CREATE || write->command->makes_synonym
                             ? NULL
                             : catalog_table_of(catalog, write);
    return table && map_get(views, map_key(table)) &&
           (write->action == ACTION_FILL || write->action == ACTION_CHANGE ||
            (write->action == ACTION_RESHAPE && !alters(catalog, write->command)));
}

// Such a write has no known place among the others, so the order of the whole file counts.
static void fix_order(Catalog *catalog, const Map *views, const Script *script) {
    const Command *through = NULL;
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            through = writes_view(catalog, views, write) ? command : through;
        }
    }
    if (!through) {
        return;
    }
    Hash digest = sql_scan_hash(script->dialect, span_of(script->source));
    Map done = {0};
    EACH (const Command, command, script->commands) {
        EACH (const Write, write, command->writes) {
            Table *table = catalog_table_of(catalog, write);
            if (table && table->model->storage != STORAGE_SOURCE &&
                !map_get(&done, map_key(table))) {
                *map_slot(&catalog->arena, &done, map_key(table)) = table;
                table_add_digest(catalog, table, "file that writes through a view", EFFECT_ROWS,
                                 digest, through->text);
            }
        }
    }
}

static void follow_views(Naming *naming) {
    const Model *model = naming->table->model;
    Table *rival = map_get(&naming->catalog->by_word, map_key(model->table.name->lower));
    for (; rival; rival = rival->same_name) {
        if (rival->model->id == model->id) {
            PUSH(naming->arena, naming->reached, rival);
        }
    }
    for (uint32_t i = 0; i < naming->reached.count; i++) {
        const Table *view = naming->reached.items[i];
        if (view->function && catalog_may_follow(naming->catalog, naming->table, view->function)) {
            cursor_walk(catalog_cursor(naming->catalog, view->function), false, write_through,
                        naming);
        }
        EACH (const Write *const, write, view->writes) {
            const Command *command = write_redirects(*write) ? (*write)->command : NULL;
            if (catalog_may_follow(naming->catalog, naming->table, command) && command) {
                cursor_walk(catalog_cursor(naming->catalog, command), false, write_through, naming);
            }
        }
    }
}

// The tables that one refers to.
typedef struct {
    Catalog *catalog;
    Tables all;
    Tables acting; // by a key with ON DELETE or ON UPDATE
} References;

static void find_reference(const Cursor *cursor, void *context) {
    References *references = context;
    Catalog *catalog = references->catalog;
    Cursor rest = *cursor;
    Target target;
    if (!cursor_take(&rest, "references") || !cursor_take_target(&rest, &target)) {
        return;
    }
    if (cursor_at(&rest, "(")) {
        cursor_skip(&rest);
    }
    Table *parent = map_get(&catalog->by_word, map_key(target.table.name->lower));
    for (; parent; parent = parent->same_name) {
        PUSH(&catalog->arena, references->all, parent);
        if (cursor_at(&rest, "on match")) {
            PUSH(&catalog->arena, references->acting, parent);
        }
    }
}

// A map from each Table that has foreign keys to its References.
static Map find_references(Catalog *catalog) {
    Map all = {0};
    EACH (Table *, table, catalog->tables) {
        References references = {.catalog = catalog};
        EACH (const Write *, item, (*table)->writes) {
            const Write *write = *item;
            if (write->action == ACTION_RESET ||
                (write->action == ACTION_CREATE && !write->command->creation->has_query)) {
                cursor_walk(catalog_cursor(catalog, write->command), false, find_reference,
                            &references);
            }
        }
        if (references.all.count) {
            *map_slot(&catalog->arena, &all, map_key(*table)) =
                arena_copy(&catalog->arena, &references, sizeof references);
        }
    }
    return all;
}

static void take_changes(const Naming *naming, const Table *from, const char *verbs) {
    EACH (const Write *, write, from->writes) {
        const Command *command = (*write)->command;
        if ((*write)->action == ACTION_CREATE) {
            continue;
        }
        Cursor cursor = catalog_cursor(naming->catalog, command);
        if (cursor_at(&cursor, verbs) &&
            catalog_may_follow(naming->catalog, naming->table, command)) {
            table_add_statement(naming->catalog, naming->table, STATEMENT_AFTER, command);
        }
    }
}

// ON DELETE CASCADE, and TRUNCATE ... CASCADE, carry a change to the tables that refer to its own,
// and on from those.
static void follow_references(Naming *naming, const Map *all, bool acting) {
    PUSH(naming->arena, naming->reached, naming->table);
    for (uint32_t i = 0;
         i < naming->reached.count && catalog_may_follow(naming->catalog, naming->table, NULL);
         i++) {
        const Table *table = naming->reached.items[i];
        const References *references = map_get(all, map_key(table));
        const Tables parents = !references ? (Tables){0}
                               : acting    ? references->acting
                                           : references->all;
        EACH (Table *const, parent, parents) {
            if (reach(naming, *parent)) {
                take_changes(naming, *parent,
                             acting ? "delete update merge with replace do" : "truncate");
            }
        }
    }
}

static void apply_names(Catalog *catalog, Table *table, const Map *views, const Map *references,
                        Arena *arena) {
    const Naming fresh = {.catalog = catalog, .table = table, .arena = arena};
    EACH (const Write *, item, table->writes) {
        const Write *write = *item;
        Naming naming = fresh;
        naming.write = write;
        if (writes_view(catalog, views, write)) {
            follow_views(&naming);
        }
        if (write_takes_views(catalog, write)) { // they read what is written under the new name
            table_add_statement(catalog, table, STATEMENT_AFTER, write->command);
        }
    }
    for (int acting = 0; map_get(references, map_key(table)) && acting <= 1; acting++) {
        Naming naming = fresh;
        follow_references(&naming, references, acting);
    }
}

static void reshape_owners(Catalog *catalog, const Script *script) {
    EACH (const Command, command, script->commands) {
        Table *table = command->may_reshape
                           ? map_get(&catalog->by_word, map_key(command->may_reshape->lower))
                           : NULL;
        for (; table; table = table->same_name) {
            table_add_statement(catalog, table, STATEMENT_AFTER, command);
            table_make_opaque(catalog, table, "statement", command->text,
                              "one of its columns may be renamed");
            table->model->columns_rule = COLUMNS_PARTIAL;
        }
    }
}

void indirect_apply(Catalog *catalog) {
    Arena arena = {0};
    Map views = find_views(catalog);
    Map references = find_references(catalog);
    EACH (Table *, table, catalog->tables) {
        apply_names(catalog, *table, &views, &references, &arena);
        arena_reset(&arena);
    }
    EACH (const Script *, script, catalog->scripts) {
        fix_order(catalog, &views, *script);
        reshape_owners(catalog, *script);
    }
    arena_free(&arena);
}
