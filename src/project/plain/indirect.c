// Tables that a statement reads or writes without naming them exactly: by the search path, through
// a view, along a foreign key.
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

// Under USE or SET search_path, a bare name may mean another table than it does elsewhere.
static void check_name(const Cursor *cursor, void *context) {
    const Naming *naming = context;
    Cursor next = cursor_after(*cursor);
    const Table *table = map_get(&naming->catalog->by_word, map_key(cursor_word(cursor)));
    if (table && table->namesake && cursor->current.start != naming->write->target.at.start &&
        !cursor_follows(cursor, ". as") && !cursor_at(&next, ".")) {
        Span at = {cursor->rest.source, cursor->current.start, cursor->current.end};
        table_make_opaque(naming->catalog, naming->table, "search-path", at,
                          "which table it reads depends on the search path");
    }
}

// What is written to a view lands in the tables that the view reads.
static void write_through(const Cursor *cursor, void *context) {
    Naming *naming = context;
    Table *table = map_get(&naming->catalog->by_word, map_key(cursor_word(cursor)));
    for (; table && cursor_follows(cursor, "from join table only . ,"); table = table->namesake) {
        if (!table->container && reach(naming, table)) {
            table_add_statement(naming->catalog, table, STATEMENT_AFTER, naming->write->command);
            table_make_opaque(naming->catalog, table, "statement", naming->write->command->text,
                              "it may be written through a view");
        }
    }
}

static bool is_view(const Table *table) {
    return table->creation && table->creation->command->creation->storage == STORAGE_VIEW;
}

static void follow_views(Naming *naming) {
    PUSH(naming->arena, naming->reached, naming->table);
    for (uint32_t i = 0; i < naming->reached.count; i++) {
        const Table *view = naming->reached.items[i];
        if (is_view(view) &&
            catalog_may_follow(naming->catalog, naming->table, view->creation->command)) {
            cursor_walk(catalog_cursor(naming->catalog, view->creation->command), false,
                        write_through, naming);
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
    for (; parent; parent = parent->namesake) {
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

static void apply_names(Catalog *catalog, Table *table, const Map *references, Arena *arena) {
    const Naming fresh = {.catalog = catalog, .table = table, .arena = arena};
    EACH (const Write *, item, table->writes) {
        const Write *write = *item;
        Naming naming = fresh;
        naming.write = write;
        if (write->command->path && table->model->storage != STORAGE_SOURCE &&
            write->action <= ACTION_FILL) {
            cursor_walk(catalog_cursor(catalog, write->command), false, check_name, &naming);
        }
        if (is_view(table) && (write->action == ACTION_FILL || write->action == ACTION_CHANGE)) {
            follow_views(&naming);
        }
    }
    for (int acting = 0; map_get(references, map_key(table)) && acting <= 1; acting++) {
        Naming naming = fresh;
        follow_references(&naming, references, acting);
    }
}

void indirect_apply(Catalog *catalog) {
    Arena arena = {0};
    Map references = find_references(catalog);
    EACH (Table *, table, catalog->tables) {
        apply_names(catalog, *table, &references, &arena);
        arena_reset(&arena);
    }
    arena_free(&arena);
}
