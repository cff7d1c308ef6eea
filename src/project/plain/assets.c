// What a file's header, its config or its folder says of the tables that it writes.
#include "project/plain/tables.h"

// Whether the order in which files are run can decide anything.
static bool has_shared_table(const Catalog *catalog) {
    EACH (Table *const, table, catalog->tables) {
        const Script *writer = NULL;
        EACH (const Write *const, write, (*table)->writes) {
            const Command *command = (*write)->command;
            if (write_changes_data(*write) &&
                (!command->creation || command->creation->has_query)) {
                if (writer && writer != command->script) {
                    return true;
                }
                writer = command->script;
            }
        }
    }
    return false;
}

static bool is_its_own(const Table *table, const Model *asset) {
    const Creation *creation = table->creation ? table->creation->command->creation : NULL;
    return creation && creation->asset
               ? creation->asset == asset
               : asset->name && table->model->table.name == asset->table.name;
}

// A query may have another's table as its destination. That table then depends on it, and keeps its
// name to itself. False if there is no such table.
static bool add_to_destination(Catalog *catalog, const Table *writer, TableName destination) {
    bool found = false;
    for (const Table *other = map_get(&catalog->by_word, map_key(destination.name->lower));
         other && destination.name != writer->model->table.name; other = other->same_name) {
        TableName own = other->model->table;
        if (own.name == destination.name && own.schema == destination.schema &&
            other->model->storage != STORAGE_SOURCE) {
            PUSH(catalog->worker->arena, other->model->side_inputs,
                 (SideInput){writer->model->table, "the query that is written to it", false});
            found = true;
        }
    }
    return found;
}

static void add_asset(Catalog *catalog, Table *table, const Model *asset, bool ordered) {
    Arena *arena = catalog->worker->arena;
    Model *model = table->model;
    EACH (const Property, item, asset->properties) {
        Property property = *item;
        bool orders = ordered && !strcmp(property.key, PROPERTY_RUNS_AFTER);
        property.effect = orders ? EFFECT_ROWS : property.effect;
        PUSH(arena, model->properties, property);
    }
    EACH (const SideInput, input, asset->side_inputs) {
        PUSH(arena, model->side_inputs, *input);
    }
    model->opaque = model->opaque ? model->opaque : asset->opaque;
    if (!is_its_own(table, asset)) {
        return;
    }
    EACH (const TableName, other, asset->other_tables) {
        if ((other->schema != model->table.schema || other->catalog != model->table.catalog ||
             other->name != model->table.name) &&
            !add_to_destination(catalog, table, *other)) {
            PUSH(arena, model->other_tables, *other);
        }
    }
    if (table->creation && table->creation->command->creation->asset) {
        model->language = asset->language;
        model->dependencies = asset->dependencies;
        model->columns = asset->columns;
        model->added_columns = asset->added_columns;
        model->columns_rule =
            model->columns_rule == COLUMNS_PARTIAL ? COLUMNS_PARTIAL : asset->columns_rule;
        model->at = span_of(table->creation->command->script->prepared->file);
    }
}

static void add_mentioned(Catalog *catalog, Table *table, Text words) {
    Map seen = {0};
    for (Text word; (word = word_take(&words)).length;) {
        const Table *other =
            map_get(&catalog->by_word, map_key(intern(catalog->worker, word)->lower));
        for (; other && !map_get(&seen, map_key(other)); other = other->same_name) {
            *map_slot(&catalog->arena, &seen, map_key(other)) = table;
            if (other != table && model_may_see(table->model, other->model)) {
                PUSH(catalog->worker->arena, table->model->side_inputs,
                     (SideInput){other->model->table, "code that is not evaluated", true});
            }
        }
    }
}

// Code that makes tables under names which it computes.
typedef struct {
    const Table *table;
    NameList names;
} Publisher;

typedef VECTOR(Publisher) Publishers;

typedef struct {
    Catalog *catalog;
    Publishers publishers;
    Table *reader;
} Publishing;

// A table that the project does not seem to have may be one of those.
static void add_publishers(const Cursor *cursor, void *context) {
    const Publishing *publishing = context;
    Catalog *catalog = publishing->catalog;
    Cursor rest = *cursor;
    Target read;
    if (!cursor_follows(cursor, "from join using ,") || !cursor_take_target(&rest, &read) ||
        !read.table.schema ||
        map_get(&catalog->by_id,
                map_key(project_table_id(catalog->worker, catalog->project, read.table)))) {
        return;
    }
    EACH (const Publisher, publisher, publishing->publishers) {
        bool fits = false;
        EACH (const Name *const, name, publisher->names) {
            fits |= symbols_may_match(name_text(*name), name_text(read.table.name));
        }
        if (fits && publisher->table != publishing->reader) {
            PUSH(catalog->worker->arena, publishing->reader->model->side_inputs,
                 (SideInput){publisher->table->model->table, "an action that JavaScript defines",
                             true});
        }
    }
}

static void apply_publishers(Catalog *catalog, Publishers publishers) {
    for (uint32_t i = 0; publishers.count && i < catalog->tables.count; i++) {
        Publishing publishing = {catalog, publishers, catalog->tables.items[i]};
        EACH (const Write *const, write, publishing.reader->writes) {
            if (catalog_may_follow(catalog, publishing.reader, (*write)->command)) {
                cursor_walk(catalog_cursor(catalog, (*write)->command), true, add_publishers,
                            &publishing);
            }
        }
    }
}

static void apply_to_table(Catalog *catalog, const Script *script, Table *table, bool ordered,
                           Publishers *publishers) {
    const Prepared *prepared = script->prepared;
    Model *model = table->model;
    Span at = {prepared->file, 0, 0};
    EACH (Model *const, asset, prepared->assets) {
        if (prepared->assets.count == 1 || is_its_own(table, *asset)) {
            add_asset(catalog, table, *asset, ordered);
        }
    }
    if (model->storage == STORAGE_SOURCE && table->creation &&
        table->creation->command->creation->asset) {
        return;
    }
    if (!hash_is_zero(prepared->unseen)) {
        table_add_digest(catalog, table, "what its file depends on", EFFECT_ROWS, prepared->unseen,
                         at);
    }
    if (!hash_is_zero(script->arrangement)) {
        table_add_digest(catalog, table, "which statements its template gives", EFFECT_ROWS,
                         script->arrangement, at);
    }
    if (model->storage != STORAGE_SOURCE) {
        model->reads_anything |= prepared->reads_anything;
        add_mentioned(catalog, table, span_text(prepared->mentioned));
        if (prepared->runs.source) {
            PUSH(catalog->worker->arena, catalog->project->loose,
                 (LooseStatement){prepared->runs, model, .is_strings = true});
        }
        if (prepared->published.count) {
            PUSH(&catalog->arena, *publishers, (Publisher){table, prepared->published});
        }
    }
}

void assets_apply(Catalog *catalog) {
    int ordered = -1;
    Publishers publishers = {0};
    Map done = {0}; // a Table to the last Script that was applied to it
    EACH (const Script *, script, catalog->scripts) {
        for (uint32_t i = 0; (*script)->prepared && i < (*script)->commands.count; i++) {
            ordered = ordered < 0 ? has_shared_table(catalog) : ordered;
            EACH (const Write, write, (*script)->commands.items[i].writes) {
                Table *table = write_changes_data(write) ? catalog_table_of(catalog, write) : NULL;
                if (table && map_get(&done, map_key(table)) != *script) {
                    *map_slot(&catalog->arena, &done, map_key(table)) = (void *)*script;
                    apply_to_table(catalog, *script, table, ordered, &publishers);
                }
            }
        }
    }
    apply_publishers(catalog, publishers);
}
