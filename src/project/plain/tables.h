// The statements of all files, gathered by the table that they write.
#pragma once

#include "project/plain/script.h"

typedef struct Table Table;
typedef VECTOR(Table *) Tables;
typedef VECTOR(const Command *) Commands;

struct Table {
    Model *model;
    const Write *creation;        // the first, or NULL
    VECTOR(const Write *) writes; // by file, then in the order written
    Table *same_name;             // the next table whose name ends in the same word
    const Target *part_of;   // the table that any of its creations makes it a partition or heir of
    Table *container;        // that takes this one's writes
    const Command *function; // of that name, which is what is written, or NULL
    bool created_again;
    bool read_midway; // something reads it between two of its writes
};

typedef struct {
    Worker *worker;
    Arena arena; // for the duration of the load
    Project *project;
    VECTOR(const Script *) scripts;
    Tables tables;
    Map by_id;       // to Table
    Map by_word;     // to the first Table
    Map by_write;    // to Table; absent if the write belongs to no model
    Map temporaries; // by id
    size_t followed; // bytes of views and functions that were read on behalf of their users
} Catalog;

static inline bool write_changes_data(const Write *write) {
    return write->action != ACTION_NOTE && write->action != ACTION_LAYOUT;
}

static inline bool write_makes_view(const Write *write) {
    return write->action == ACTION_CREATE && write->command->creation->storage == STORAGE_VIEW;
}

// Whether the resolver sees all that the statement's variables do, and so it counts nowhere else.
static inline bool command_is_followed(const Command *command) {
    const Script *script = command->script;
    return command->assignment && script->is_understood &&
           (script->routine || script->dialect->local_variables || !command->name);
}

// Whether its table may then stand for what the statement names: as a view or a synonym, or by
// being renamed.
static inline bool write_redirects(const Write *write) {
    const Command *command = write->command;
    return write_makes_view(write) || command->makes_synonym ||
           (write->action == ACTION_RESHAPE && command->writes.count > 1 &&
            command->writes.items[0].action == ACTION_DROP);
}

static inline Table *catalog_table_of(const Catalog *catalog, const Write *write) {
    return map_get(&catalog->by_write, map_key(write));
}

// The catalog of the USE under which it is created, or NULL.
static inline const Name *table_used_catalog(const Table *table) {
    const Command *path = table->creation ? table->creation->command->path : NULL;
    return path ? path->used_catalog : NULL;
}

static inline Cursor catalog_cursor(const Catalog *catalog, const Command *command) {
    return cursor_over(catalog->worker, catalog->project->dialect, command->text);
}

// Whether it renames its table away, and the views of that table go with it.
bool write_takes_views(const Catalog *catalog, const Write *write);

// Replaces the scripts whose temporary tables only share their names.
void temporaries_set_apart(Catalog *catalog);
// Fills the catalog's tables from its scripts.
void catalog_gather(Catalog *catalog);
// Adds to each model what the other statements of its files and of the project do to it.
void context_apply(Catalog *catalog);
// Marks the tables that are read between two of their writes, and tells their readers which state
// they see.
void order_apply(Catalog *catalog);
// Makes opaque the models in which a name may mean one of several tables.
void ambiguities_apply(Catalog *catalog);
// Adds what reaches a model through a view or along a foreign key.
void indirect_apply(Catalog *catalog);
// Adds what models take from types, sequences, variables and procedures.
void definitions_apply(Catalog *catalog);
// Adds what models take from the variables, the conditions and the routine around their writes.
void variables_apply(Catalog *catalog);
// Adds what the layout of a file says of the tables that it writes.
void assets_apply(Catalog *catalog);
// Adds what follows from the symbols in statements.
void symbols_apply(Catalog *catalog);
// Adds to the table's model what its own statements say.
void table_build(Catalog *catalog, Table *table);

// Makes a statement part of a model. As a statement, what it names counts as read.
void table_add_statement(Catalog *catalog, Table *table, StatementRole role,
                         const Command *command);
void table_add_property(Catalog *catalog, Table *table, const char *key, Effect effect,
                        const Command *command);
void table_add_digest(Catalog *catalog, Table *table, const char *key, Effect effect, Hash digest,
                      Span at);
void table_make_opaque(Catalog *catalog, Table *table, const char *code, Span at, const char *why);

// Following references could take time quadratic in the size of the project. Past a limit this
// returns false, and `user` never counts as unchanged. `command` is what is to be read, or NULL.
bool catalog_may_follow(Catalog *catalog, Table *user, const Command *command);
