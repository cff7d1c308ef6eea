// Tables whose names end in the same word, where it is not certain which of them a name means.
// A model that has such a name in its SQL is made opaque, and so depends on them all.
#include "project/plain/tables.h"

typedef struct {
    Catalog *catalog;
    Map confusable;  // the last words of their names
    Map in_catalogs; // the last words of several tables, of which some name a catalog
    Map used;        // the catalogs that a USE names beside a schema
    Map left;        // the names after USE that a file moves on from, which may be catalogs
    Table *table;
    const Write *write;
} Doubts;

static bool is_made(const Table *table, bool temporarily) {
    EACH (const Write *, write, table->writes) {
        if ((*write)->action == ACTION_CREATE &&
            (*write)->command->creation->temporary == temporarily) {
            return true;
        }
    }
    return false;
}

static bool is_under_path(const Table *table) {
    EACH (const Write *, write, table->writes) {
        if ((*write)->command->path) {
            return true;
        }
    }
    return false;
}

// A search path decides whether some change is to this table at all.
static bool is_found_by_path(const Table *table) {
    EACH (const Write *, write, table->writes) {
        if ((*write)->command->path && (*write)->action != ACTION_CREATE &&
            write_changes_data(*write) && !(*write)->target.table.catalog) {
            return true;
        }
    }
    return false;
}

// Its file writes it before creating it, when a search path can only lead to another table.
static bool is_written_early(const Table *table) {
    const Write *first = table->creation && table->writes.count ? table->writes.items[0] : NULL;
    return first && (first->action == ACTION_FILL || first->action == ACTION_CHANGE) &&
           first->command->script == table->creation->command->script;
}

// The catalog that any of its statements gives it, or NULL.
static const Name *any_catalog(const Table *table) {
    EACH (const Write *, write, table->writes) {
        if ((*write)->target.table.catalog) {
            return (*write)->target.table.catalog;
        }
    }
    return table_used_catalog(table);
}

static bool has_loose_name(const Project *project, const Table *table) {
    return project_may_alias(project, table->model->table, (TableName){0});
}

// After DuckDB's USE x, where x is a catalog, main.t is x.t.
static bool is_main_of_used(const Project *project, TableName name) {
    return project->dialect->short_catalogs && !name.catalog && name_is(name.schema, "main");
}

// Whether `bare` leaves out a catalog that may well be that of `full`.
static bool may_share_catalog(const Catalog *catalog, const Table *full, const Table *bare) {
    TableName a = full->model->table;
    TableName b = bare->model->table;
    if (!a.catalog || b.catalog || !(name_is(a.catalog, "memory") || is_under_path(bare))) {
        return false;
    }
    return project_qualify(catalog->worker, catalog->project, a).schema ==
           project_qualify(catalog->worker, catalog->project, b).schema;
}

static bool may_be_mistaken(const Catalog *catalog, const Table *table, const Table *other) {
    const Project *project = catalog->project;
    if (table->model->id == other->model->id) { // a temporary table hides a lasting one
        return is_made(table, true) && is_made(other, false);
    }
    // Any search path takes in temporary tables, and in DuckDB a catalog's default schema.
    TableName name = table->model->table;
    bool strays =
        is_found_by_path(table) &&
        (is_made(other, true) || has_loose_name(project, other) || is_written_early(table) ||
         (project->dialect->short_catalogs && (!table->creation || name.catalog)));
    name.catalog = name.catalog ? name.catalog : any_catalog(table);
    return strays || may_share_catalog(catalog, table, other) ||
           project_may_alias(project, name, other->model->table);
}

// Of two tables that may be mistaken, one is like this. Most are not, and need not be compared.
static bool is_suspect(const Project *project, const Table *table) {
    return any_catalog(table) || is_found_by_path(table) || is_made(table, true) ||
           has_loose_name(project, table);
}

static bool may_start_with_catalog(const Doubts *doubts, TableName name) {
    return name.schema && !name.catalog && map_get(&doubts->left, map_key(name.schema));
}

static bool is_confusable(const Doubts *doubts, const Table *table, const Table *namesakes) {
    const Catalog *catalog = doubts->catalog;
    TableName name = table->model->table;
    if (is_under_path(table) && strchr(table->model->name->text, '.') &&
        (is_main_of_used(catalog->project, name) || may_start_with_catalog(doubts, name) ||
         (!name.catalog && map_get(&doubts->used, map_key(name.schema))))) {
        return true;
    }
    for (const Table *other = is_suspect(catalog->project, table) ? namesakes : NULL; other;
         other = other->namesake) {
        if (may_be_mistaken(catalog, table, other)) {
            return true;
        }
    }
    return false;
}

static void note_table(Doubts *doubts, Table *table) {
    Catalog *catalog = doubts->catalog;
    uint64_t word = map_key(table->model->table.name->lower);
    const Table *namesakes = map_get(&catalog->by_word, word);
    if (table->model->table.catalog && namesakes->namesake) {
        *map_slot(&catalog->arena, &doubts->in_catalogs, word) = table;
    }
    if (!map_get(&doubts->confusable, word) && is_confusable(doubts, table, namesakes)) {
        *map_slot(&catalog->arena, &doubts->confusable, word) = table;
    }
}

// Whether the name that starts here may mean another table under USE or SET search_path than it
// does elsewhere.
static bool depends_on_path(const Doubts *doubts, Cursor cursor) {
    Target target;
    if (!cursor_take_target(&cursor, &target) || target.table.catalog) {
        return false;
    }
    const Catalog *catalog = doubts->catalog;
    uint64_t word = map_key(target.table.name->lower);
    const Table *table = map_get(&catalog->by_word, word);
    if (!table || !target.table.schema) {
        return table && table->namesake;
    }
    const Name *id = project_table_id(catalog->worker, catalog->project, target.table);
    return map_get(&doubts->in_catalogs, word) ||
           (may_start_with_catalog(doubts, target.table) &&
            !map_get(&catalog->by_id, map_key(id))) ||
           map_get(&doubts->used, map_key(target.table.schema)) ||
           (table->model->storage != STORAGE_SOURCE &&
            is_main_of_used(catalog->project, target.table));
}

static void check_name(const Cursor *cursor, void *context) {
    const Doubts *doubts = context;
    const Write *write = doubts->write;
    const char *why = NULL;
    if (map_get(&doubts->confusable, map_key(cursor_word(cursor)))) {
        why = "tables of this name are spelled in ways that may mean the same one";
    } else if (write->command->path && write->action <= ACTION_FILL &&
               cursor->current.start != write->target.at.start && !cursor_follows(cursor, ". as") &&
               depends_on_path(doubts, *cursor)) {
        why = "which table it reads depends on the search path";
    }
    if (why) {
        Span at = {cursor->rest.source, cursor->current.start, cursor->current.end};
        table_make_opaque(doubts->catalog, doubts->table, "search-path", at, why);
    }
}

void namesakes_apply(Catalog *catalog) {
    Doubts doubts = {.catalog = catalog};
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            if (command->left_schema) {
                *map_slot(&catalog->arena, &doubts.left, map_key(command->left_schema)) = catalog;
            }
            if (command->used_catalog) {
                *map_slot(&catalog->arena, &doubts.used, map_key(command->used_catalog)) = catalog;
            }
        }
    }
    EACH (Table *, table, catalog->tables) {
        note_table(&doubts, *table);
    }
    EACH (Table *, table, catalog->tables) {
        doubts.table = *table;
        EACH (const Write *, write, (*table)->writes) {
            const Command *command = (*write)->command;
            if ((*table)->model->storage != STORAGE_SOURCE && write_changes_data(*write) &&
                (doubts.confusable.count || command->path)) {
                doubts.write = *write;
                cursor_walk(catalog_cursor(catalog, command), false, check_name, &doubts);
            }
        }
    }
}
