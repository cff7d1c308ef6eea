// Tables whose names end in the same word, where it is not certain which of them a name means.
// A model that has such a name in its SQL is made opaque, and so depends on them all.
#include "project/plain/tables.h"

#define PATH_WORDS                                                                                 \
    "use set reset create or replace if not exists schema database catalog search_path to default"

typedef struct {
    Catalog *catalog;
    Map confusable;  // the last words of their names
    Map rivals;      // such words, to why the schema or database in use decides it
    Map in_catalogs; // the last words of several tables, of which some name a catalog
    Map in_none;     // and of which some name none
    Map used;        // the catalogs that a USE names beside a schema
    Map left;        // the names after USE that a file moves on from, which may be catalogs
    Map apart;       // the schemas that the project creates and the databases that it attaches
    Map on_path;     // those that any file moves the session to
    Map left_on;     // those in which a file leaves it
    bool outlasts;   // the move at hand does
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

static bool is_confusable(const Doubts *doubts, const Table *table, const Table *same_named) {
    const Catalog *catalog = doubts->catalog;
    TableName name = table->model->table;
    if (is_under_path(table) && strchr(table->model->name->text, '.') &&
        (is_main_of_used(catalog->project, name) || may_start_with_catalog(doubts, name) ||
         (!name.catalog && map_get(&doubts->used, map_key(name.schema))))) {
        return true;
    }
    // After USE db and, in another file, USE s, db.t is s.t if db is a catalog.
    if (catalog->project->dialect->short_catalogs && same_named->same_name && name.schema &&
        !name.catalog && table->writes.count > 1 && doubts->left_on.count > 1 &&
        map_get(&doubts->left_on, map_key(name.schema->lower))) {
        return true;
    }
    // Two files that make a table of one name may do so in different schemas.
    if (doubts->left_on.count && table->creation &&
        table->creation->command->kind != COMMAND_QUERY &&
        map_get(&catalog->by_id, map_key(table->model->id)) != table) {
        return true;
    }
    bool all_in_full = name.catalog && !map_get(&doubts->in_none, map_key(name.name->lower)) &&
                       !is_found_by_path(table) && !is_made(table, true);
    for (const Table *other = !all_in_full && is_suspect(catalog->project, table) ? same_named
                                                                                  : NULL;
         other; other = other->same_name) {
        if (may_be_mistaken(catalog, table, other)) {
            return true;
        }
    }
    return false;
}

// Of two tables that are each made once and for all, neither can be the other.
static bool may_overwrite(const Table *table) {
    EACH (const Write *, write, table->writes) {
        const Creation *creation =
            (*write)->action == ACTION_CREATE ? (*write)->command->creation : NULL;
        if (creation ? creation->replaces || creation->if_absent
                     : (*write)->action == ACTION_DROP ||
                           (!table->creation && write_changes_data(*write))) {
            return true;
        }
    }
    return false;
}

static bool is_among(const Map *names, const Name *name) {
    return name && map_get(names, map_key(name->lower));
}

// DuckDB's database.t is then one of its names.
static bool is_in_moved_schema(const Doubts *doubts, const Table *table) {
    return table->model->dialect->short_catalogs &&
           is_among(&doubts->on_path, table->model->table.schema);
}

// Whether `full` may be `bare` with a qualifier that the session gives anyway.
static bool may_be_longer_name(const Doubts *doubts, const Table *full, const Table *bare) {
    Worker *worker = doubts->catalog->worker;
    const Project *project = doubts->catalog->project;
    TableName a = project_qualify(worker, project, full->model->table);
    TableName b = project_qualify(worker, project, bare->model->table);
    TableName usual = project_qualify(worker, project, (TableName){0});
    const Name *extra =
        a.schema != b.schema ? full->model->table.schema : full->model->table.catalog;
    bool shorter = a.schema != b.schema ? b.schema == usual.schema : !bare->model->table.catalog;
    shorter |= is_in_moved_schema(doubts, bare) && !is_among(&doubts->on_path, extra);
    if (!extra || !shorter || full->model->id == bare->model->id || is_made(bare, true)) {
        return false;
    }
    if (is_among(&doubts->left_on, extra)) {
        return true;
    }
    bool only_declared = (full->model->storage == STORAGE_SOURCE && bare->creation) ||
                         (bare->model->storage == STORAGE_SOURCE && full->creation);
    return !is_among(&doubts->apart, extra) && !only_declared &&
           (may_overwrite(full) || may_overwrite(bare) ||
            (doubts->left_on.count && !bare->model->table.schema)) &&
           project_may_complete(worker, project, full->model->table, bare->model->table) &&
           !(a.schema != b.schema && model_reads_table(worker, bare->model, full->model->table));
}

static void note_rivals(Doubts *doubts, Table *table, const Table *same_named) {
    Catalog *catalog = doubts->catalog;
    uint64_t word = map_key(table->model->table.name->lower);
    TableName name = table->model->table;
    // The shorter name of such a pair is in the default schema, or lacks the other's catalog.
    bool is_bare = !strchr(table->model->id->text, '.') || is_in_moved_schema(doubts, table);
    bool compares = is_bare || (!name.catalog && map_get(&doubts->in_catalogs, word));
    for (const Table *other = compares ? same_named : NULL;
         other && !map_get(&doubts->rivals, word); other = other->same_name) {
        if ((is_bare || other->model->table.catalog) && may_be_longer_name(doubts, other, table)) {
            *map_slot(&catalog->arena, &doubts->rivals, word) =
                text_format(catalog->worker->arena, "%s and %s may be one table",
                            table->model->name->text, other->model->name->text);
        }
    }
}

static void note_table(Doubts *doubts, Table *table) {
    Catalog *catalog = doubts->catalog;
    uint64_t word = map_key(table->model->table.name->lower);
    const Table *same_named = map_get(&catalog->by_word, word);
    if (same_named->same_name) {
        note_rivals(doubts, table, same_named);
    }
    if (!map_get(&doubts->confusable, word) && is_confusable(doubts, table, same_named)) {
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
        return table && table->same_name;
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
    const char *hint = NULL;
    if (map_get(&doubts->confusable, map_key(cursor_word(cursor)))) {
        why = "tables of this name are spelled in ways that may mean the same one";
    } else if (write->command->path && write->action <= ACTION_FILL &&
               cursor->current.start != write->target.at.start && !cursor_follows(cursor, ". as") &&
               depends_on_path(doubts, *cursor)) {
        why = "which table it reads depends on the search path";
    } else if ((why = map_get(&doubts->rivals, map_key(cursor_word(cursor))))) {
        hint = "qualify both in full, or set default_catalog and default_schema in lineage.yaml";
    }
    if (why) {
        Span at = {cursor->rest.source, cursor->current.start, cursor->current.end};
        model_make_opaque(cursor->worker->arena, doubts->table->model, SEVERITY_NOTE, "search-path",
                          at, why, hint);
    }
}

static void note_on_path(const Cursor *cursor, void *context) {
    Doubts *doubts = context;
    Project *project = doubts->catalog->project;
    const Name *word = cursor_word(cursor);
    const Name *schema = project->default_schema ? project->default_schema->lower : NULL;
    const Name *catalog = project->default_catalog ? project->default_catalog->lower : NULL;
    if (word != schema && word != catalog && !cursor_at(cursor, PATH_WORDS)) {
        *map_slot(&doubts->catalog->arena, &doubts->on_path, map_key(word)) = doubts;
        project->leaves_defaults = true;
        if (doubts->outlasts && !(project->dialect->default_schema && !schema &&
                                  name_is(word, project->dialect->default_schema))) {
            *map_slot(&doubts->catalog->arena, &doubts->left_on, map_key(word)) = doubts;
        }
    }
}

static bool undoes_path(const Catalog *catalog, const Command *command) {
    Cursor cursor = catalog_cursor(catalog, command);
    return cursor_at(&cursor, "use") ||
           (cursor_take(&cursor, "set reset") && cursor_at(&cursor, "search_path schema"));
}

static void note_containers(Doubts *doubts, const Command *command) {
    Catalog *catalog = doubts->catalog;
    Cursor cursor = catalog_cursor(catalog, command);
    const Dialect *dialect = cursor.dialect;
    Cursor ahead = cursor;
    Target name;
    bool moves = cursor_take(&ahead, "use") ? !cursor_at(&ahead, "role warehouse secondary")
                 : cursor_at(&ahead, "create")
                     ? dialect->creation_uses && command->kind == COMMAND_SETTING &&
                           cursor_has_word(cursor, "schema database")
                     : cursor_take_phrase(&ahead, "set schema") ||
                           cursor_take_phrase(&ahead, "set @@dataset_id") ||
                           text_has_word(span_text(command->text), "search_path");
    bool creates = cursor_take_phrase(&ahead, "create schema");
    if (moves) {
        // A later move undoes one that names a schema alone.
        const Command *last = &command->script->commands.items[command->script->commands.count - 1];
        doubts->outlasts = command == last || command[1].path != command ||
                           dialect->uses_catalogs ||
                           (last->path == command && !undoes_path(catalog, last)) ||
                           (last->path && text_has_word(span_text(last->path->text), "local"));
        cursor_walk(cursor, true, note_on_path, doubts);
    } else if (creates ? dialect->default_schema && !dialect->creation_uses
                       : cursor_at(&ahead, "attach") && cursor_seek(&ahead, "as") &&
                             cursor_take(&ahead, "as")) {
        cursor_take_phrase(&ahead, "if not exists");
        if (cursor_take_target(&ahead, &name)) {
            *map_slot(&catalog->arena, &doubts->apart, map_key(name.table.name->lower)) = doubts;
        }
    }
}

void ambiguities_apply(Catalog *catalog) {
    Doubts doubts = {.catalog = catalog};
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            if (!command->writes.count && command->kind != COMMAND_ROUTINE) {
                note_containers(&doubts, command);
            }
            if (command->left_schema) {
                *map_slot(&catalog->arena, &doubts.left, map_key(command->left_schema)) = catalog;
            }
            if (command->used_catalog) {
                *map_slot(&catalog->arena, &doubts.used, map_key(command->used_catalog)) = catalog;
            }
        }
    }
    EACH (Table *, table, catalog->tables) {
        TableName name = (*table)->model->table;
        const Table *same_named = map_get(&catalog->by_word, map_key(name.name->lower));
        if (same_named->same_name) {
            *map_slot(&catalog->arena, name.catalog ? &doubts.in_catalogs : &doubts.in_none,
                      map_key(name.name->lower)) = *table;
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
                (doubts.confusable.count || doubts.rivals.count || command->path)) {
                doubts.write = *write;
                cursor_walk(catalog_cursor(catalog, command), false, check_name, &doubts);
            }
        }
    }
}
