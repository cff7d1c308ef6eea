// Decides which table each write is to.
#include "project/plain/tables.h"

#include "files/files.h"

enum {
    MOST_BYTES_FOLLOWED = 128 << 20,
    BYTES_FOR_A_STEP = 32,
    FARTHEST_DROP = 1000, // in statements before the CREATE that it makes way for
};

bool catalog_may_follow(Catalog *catalog, Table *user, const Command *command) {
    catalog->followed += BYTES_FOR_A_STEP + (command ? span_text(command->text).length : 0);
    if (catalog->followed > MOST_BYTES_FOLLOWED) {
        user->model->unknowable = true;
        table_make_opaque(catalog, user, "limit", user->model->at,
                          "there are too many views and functions behind it to follow");
    }
    return catalog->followed <= MOST_BYTES_FOLLOWED;
}

static const Name *id_of(const Catalog *catalog, const Target *target) {
    return project_table_id(catalog->worker, catalog->project, target->table);
}

static Table *add_table(Catalog *catalog, const Write *write, const Name *id) {
    Model *model = NEW(catalog->worker->arena, Model);
    *model = (Model){.name = write->target.shown,
                     .id = id,
                     .table = write->target.table,
                     .dialect = catalog->project->dialect,
                     .at = write->command->text};
    Text spelled = span_text(write->target.at);
    model->relation = spelled.length ? text_copy(catalog->worker->arena, spelled) : NULL;
    Table *table = NEW(&catalog->arena, Table);
    table->model = model;
    void **first = map_slot(&catalog->arena, &catalog->by_word, map_key(model->table.name->lower));
    table->same_name = *first;
    *first = table;
    PUSH(&catalog->arena, catalog->tables, table);
    return table;
}

static void assign(Catalog *catalog, const Write *write, Table *table) {
    *map_slot(&catalog->arena, &catalog->by_write, map_key(write)) = table;
}

typedef void WriteVisitor(Catalog *catalog, const Write *write);

static void each_write(Catalog *catalog, WriteVisitor *visit) {
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            EACH (const Write, write, command->writes) {
                visit(catalog, write);
            }
        }
    }
}

// A temporary table belongs to its file. If its name is used in another too, it is no model.
typedef struct {
    Map files;   // that make a temporary table of this name
    bool shared; // a second file makes a table of this name
} Temporary;

static void note_temporary(Catalog *catalog, const Write *write) {
    if (write->action == ACTION_CREATE && write->command->creation->temporary) {
        void **slot = map_slot(&catalog->arena, &catalog->temporaries,
                               map_key(id_of(catalog, &write->target)));
        Temporary *temporary = *slot = *slot ? *slot : NEW(&catalog->arena, Temporary);
        *map_slot(&catalog->arena, &temporary->files, map_key(write->command->script)) = temporary;
        temporary->shared |= temporary->files.count > 1;
    }
}

static Temporary *temporary_of(const Catalog *catalog, const Write *write) {
    return catalog->temporaries.count
               ? map_get(&catalog->temporaries, map_key(id_of(catalog, &write->target)))
               : NULL;
}

static void note_same_name_of_temporary(Catalog *catalog, const Write *write) {
    Temporary *temporary = write->action == ACTION_CREATE ? temporary_of(catalog, write) : NULL;
    if (temporary && !map_get(&temporary->files, map_key(write->command->script))) {
        temporary->shared = true;
    }
}

static bool is_private(const Catalog *catalog, const Write *write) {
    const Temporary *temporary = temporary_of(catalog, write);
    return temporary && temporary->shared &&
           map_get(&temporary->files, map_key(write->command->script));
}

// Whether a second CREATE is a later step in the life of the same table, and not a rival.
static bool continues(const Catalog *catalog, const Table *table, const Write *second) {
    const Command *a = table->creation->command;
    const Command *b = second->command;
    if (b->script->routine) {
        return true;
    }
    if (a->script != b->script) {
        const Dialect *dialect = catalog->project->dialect;
        return b->creation->if_absent &&
               hash_equal(sql_scan_hash(dialect, a->text), sql_scan_hash(dialect, b->text));
    }
    if (b->creation->replaces || b->creation->if_absent || b->creation->is_branch ||
        table->created_again || b - a > FARTHEST_DROP) {
        return true;
    }
    for (const Command *between = b; --between > a;) {
        EACH (const Write, write, between->writes) {
            if (write->target.table.name == second->target.table.name &&
                write->action != ACTION_FILL) {
                return write->action != ACTION_CREATE;
            }
        }
    }
    return false;
}

static void place_creation(Catalog *catalog, const Write *write) {
    if (write->action != ACTION_CREATE || is_private(catalog, write)) {
        return;
    }
    const Name *id = id_of(catalog, &write->target);
    void **slot = map_slot(&catalog->arena, &catalog->by_id, map_key(id));
    Table *table = *slot;
    bool is_new = !table || !continues(catalog, table, write);
    if (table && !write->command->creation->is_branch) {
        table->created_again = true;
    }
    if (is_new) {
        table = add_table(catalog, write, id); // project_finish reports a rival
        table->creation = write;
        *slot = *slot ? *slot : table;
    }
    if (write->command->creation->container.shown) {
        table->part_of = &write->command->creation->container;
    }
    assign(catalog, write, table);
}

static void place_own_creation(Catalog *catalog, const Write *write) {
    if (!write->command->script->routine) {
        place_creation(catalog, write);
    }
}

static void place_routine_creation(Catalog *catalog, const Write *write) {
    if (write->command->script->routine) {
        place_creation(catalog, write);
    }
}

static bool may_be_same(const Name *a, const Name *b) {
    return !a || !b || a->lower == b->lower;
}

static void cross_off(const Cursor *cursor, void *context) {
    const Name **wanted = context;
    *wanted = *wanted == cursor_word(cursor) ? NULL : *wanted;
}

static bool is_on_path(const Catalog *catalog, const Write *write, const Name *schema) {
    if (!schema || !write->command->path || strchr(write->target.shown->text, '.')) {
        return false;
    }
    const Name *wanted = schema->lower;
    cursor_walk(catalog_cursor(catalog, write->command->path), true, cross_off, &wanted);
    return !wanted;
}

// The one created table that a name may mean, although it is not written the same way. An INSERT
// into `orders` is not taken for one into `raw.orders`: it makes a model of its own.
static Table *find_loosely(const Catalog *catalog, const Write *write) {
    TableName written = write->target.table;
    bool exact = write->action == ACTION_FILL && !write->command->script->routine;
    if (exact) {
        written = project_qualify(catalog->worker, catalog->project, written);
    }
    Table *found = NULL;
    Table *table = map_get(&catalog->by_word, map_key(written.name->lower));
    for (; table; table = table->same_name) {
        if (!table->creation ||
            (!write->command->path && !may_be_same(written.schema, table->model->table.schema))) {
            continue;
        }
        TableName own = project_qualify(catalog->worker, catalog->project, table->model->table);
        if ((may_be_same(written.schema, own.schema) || is_on_path(catalog, write, own.schema)) &&
            may_be_same(written.catalog, own.catalog) &&
            (own.schema || !written.schema || !exact)) {
            if (found) {
                return NULL;
            }
            found = table;
        }
    }
    return found;
}

static void place_write(Catalog *catalog, const Write *write, bool may_add) {
    if (write->action == ACTION_CREATE || catalog_table_of(catalog, write) ||
        is_private(catalog, write)) {
        return;
    }
    const Name *id = id_of(catalog, &write->target);
    Table *table = map_get(&catalog->by_id, map_key(id));
    table = table ? table : find_loosely(catalog, write);
    if (!table && may_add) {
        table = add_table(catalog, write, id);
        *map_slot(&catalog->arena, &catalog->by_id, map_key(id)) = table;
    }
    if (table) {
        assign(catalog, write, table);
    }
}

static void place_fill(Catalog *catalog, const Write *write) {
    if (write->action == ACTION_FILL) {
        place_write(catalog, write, true);
    }
}

static void place_change(Catalog *catalog, const Write *write) {
    if (write_changes_data(write)) {
        place_write(catalog, write, true);
    }
}

static void record(Catalog *catalog, const Write *write) {
    if (!write_changes_data(write)) {
        place_write(catalog, write, false);
    }
    Table *table = catalog_table_of(catalog, write);
    if (table && table->container) {
        table = table->container;
        assign(catalog, write, table);
    }
    if (table) {
        PUSH(&catalog->arena, table->writes, write);
    }
}

static Table *container_of(const Catalog *catalog, const Table *table) {
    return table->part_of ? map_get(&catalog->by_id, map_key(id_of(catalog, table->part_of)))
                          : NULL;
}

// A partition and its table hold the same rows, so they are one model with several names.
static void join_partitions(Catalog *catalog, Table *table) {
    Table *outer = container_of(catalog, table);
    for (int depth = 0; outer && depth < 16; depth++) {
        if (!container_of(catalog, outer)) {
            table->container = outer;
            PUSH(catalog->worker->arena, outer->model->other_tables, table->model->table);
            return;
        }
        outer = container_of(catalog, outer);
    }
}

static void add_other_names(Catalog *catalog, const Table *table) {
    Worker *worker = catalog->worker;
    Model *model = table->model;
    const Command *command = table->creation ? table->creation->command : NULL;
    const char *path = command && command->kind == COMMAND_QUERY && !command->creation->asset
                           ? command->text.source->path
                           : "";
    if (strchr(path, '/') && !model->table.schema) { // staging/orders.sql may be staging.orders
        const Name *folder = intern_string(worker, path_name(path_folder(&catalog->arena, path)));
        const Name *schema = dialect_fold(worker, model->dialect->table_case, folder, false);
        TableName name = {NULL, schema, model->table.name};
        PUSH(worker->arena, model->other_tables, name);
        const Table *first = map_get(&catalog->by_id, map_key(model->id));
        if (first != table) { // it will stand for both
            PUSH(worker->arena, first->model->other_tables, name);
        }
    }
    if (table_used_catalog(table) && !model->table.catalog &&
        name_is(model->table.schema, "main")) {
        PUSH(worker->arena, model->other_tables,
             (TableName){NULL, table_used_catalog(table), model->table.name});
    }
    bool unique =
        !table->same_name && map_get(&catalog->by_word, map_key(model->table.name->lower)) == table;
    if (unique && model->table.schema && !strchr(model->name->text, '.')) { // placed by USE
        PUSH(worker->arena, model->other_tables, (TableName){.name = model->table.name});
    }
}

void catalog_gather(Catalog *catalog) {
    Map *maps[] = {&catalog->by_id, &catalog->by_word, &catalog->by_write};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        map_reserve(&catalog->arena, maps[i], catalog->scripts.count);
    }
    each_write(catalog, note_temporary);
    each_write(catalog, note_same_name_of_temporary);
    each_write(catalog, place_own_creation);
    each_write(catalog, place_routine_creation);
    each_write(catalog, place_fill);
    each_write(catalog, place_change);
    EACH (Table *, table, catalog->tables) {
        join_partitions(catalog, *table);
        add_other_names(catalog, *table);
    }
    each_write(catalog, record);
}
