// What a template did not know stands in its SQL as a symbol. In a table's name, it may be any
// text.
#include "project/plain/tables.h"
#include "project/templates.h"
#include "sql/parse.h"

enum {
    MOST_GUESSES = 64, // at a table, beyond which it may as well be any
};

typedef struct {
    Catalog *catalog;
    Tables unnamed; // those with a symbol in the last part of their names
    Table *reader;
    Map guessed;
} Guessing;

static bool is_open(const Name *name) {
    return name && text_has_symbol(name_text(name));
}

static bool parts_may_match(const Name *a, const Name *b) {
    return !a || !b || symbols_may_match(name_text(a), name_text(b));
}

// A name that is one symbol may have qualifiers within it.
static bool may_match(TableName a, TableName b) {
    return parts_may_match(a.name, b.name) && parts_may_match(a.schema, b.schema) &&
           parts_may_match(a.catalog, b.catalog);
}

static void guess(Guessing *guessing, TableName name) {
    Catalog *catalog = guessing->catalog;
    const Name *id = project_table_id(catalog->worker, catalog->project, name);
    const Table *exact = map_get(&catalog->by_id, map_key(id));
    if (exact && exact->creation) {
        return;
    }
    Tables candidates = is_open(name.name) ? catalog->tables : guessing->unnamed;
    EACH (Table *const, other, candidates) {
        if (*other != exact && *other != guessing->reader && !(*other)->container &&
            guessing->guessed.count <= MOST_GUESSES &&
            !map_get(&guessing->guessed, map_key(*other)) &&
            may_match(name, (*other)->model->table)) {
            *map_slot(&catalog->arena, &guessing->guessed, map_key(*other)) = guessing;
            PUSH(catalog->worker->arena, guessing->reader->model->side_inputs,
                 (SideInput){(*other)->model->table, "a table whose name is not known", true});
        }
    }
    guessing->reader->model->reads_anything |= guessing->guessed.count > MOST_GUESSES;
}

static bool guess_at_node(const Node *node, void *context) {
    Guessing *guessing = context;
    if (node->kind == NODE_TABLE && !(node->flags & FLAG_FILE)) {
        guess(guessing,
              table_name_of(guessing->catalog->worker, guessing->catalog->project->dialect, node));
    }
    return true;
}

static void guess_at_word(const Cursor *cursor, void *context) {
    Cursor rest = *cursor;
    Target target;
    if (cursor_follows(cursor, "from join using clone like ,") &&
        cursor_take_target(&rest, &target)) {
        guess(context, target.table);
    }
}

static void read_statement(Guessing *guessing, const Command *command, Arena *arena) {
    Catalog *catalog = guessing->catalog;
    const Dialect *dialect = catalog->project->dialect;
    Placement placement = symbols_place(dialect, command->text);
    if (placement.misplaced.source && command->kind != COMMAND_ROUTINE) {
        Symbol symbol;
        symbol_find(span_text(placement.misplaced), &symbol);
        model_make_opaque(catalog->worker->arena, guessing->reader->model, SEVERITY_WARNING,
                          "unknown-sql", placement.misplaced,
                          text_format(catalog->worker->arena,
                                      "%.*s is not known, and may be any SQL here",
                                      TEXT_ARGS(symbol.label)),
                          command->script->prepared && command->script->prepared->mentioned.source
                              ? NULL
                              : "give it a value with --var");
    }
    if (!guessing->unnamed.count && !text_has_symbol(span_text(command->text))) {
        return;
    }
    const Node *tree = sql_parse(catalog->worker, arena, dialect, command->text, &(Diagnostics){0});
    if (tree && tree->kind != NODE_COMMAND) {
        node_walk(tree, guess_at_node, guessing);
    } else {
        cursor_walk(catalog_cursor(catalog, command), true, guess_at_word, guessing);
    }
    arena_reset(arena);
}

// A table that is written and never created may be one that the project makes under a known name.
static void spread_writes(Catalog *catalog, const Table *table) {
    TableName name = table->model->table;
    for (uint32_t i = 0; i < catalog->tables.count; i++) {
        Table *other = catalog->tables.items[i];
        TableName own = other->model->table;
        if (other == table || other->container || other->model->storage == STORAGE_VIEW ||
            !(is_open(name.name) || is_open(name.schema) || is_open(name.catalog) ||
              is_open(own.name) || is_open(own.schema) || is_open(own.catalog)) ||
            !may_match(name, own) || !catalog_may_follow(catalog, other, NULL)) {
            continue;
        }
        EACH (const Write *const, write, table->writes) {
            if (write_changes_data(*write)) {
                table_add_statement(catalog, other, STATEMENT_AFTER, (*write)->command);
                table_make_opaque(catalog, other, "unknown-sql", (*write)->target.at,
                                  "it may be written under a name that is not known");
            }
        }
    }
}

// Unknown qualifiers are left out of a name that is clear without them.
static void shorten_name(const Catalog *catalog, Table *table) {
    const Name *name = table->model->name;
    const char *start = name->text;
    for (const char *dot;
         (dot = strchr(start, '.')) && text_has_symbol((Text){start, (size_t)(dot - start)});) {
        start = dot + 1;
    }
    const Table *first = map_get(&catalog->by_word, map_key(table->model->table.name->lower));
    if (start != name->text && !first->same_name) {
        table->model->name = intern_string(catalog->worker, start);
    }
}

void symbols_apply(Catalog *catalog) {
    bool any = false;
    EACH (const Script *, script, catalog->scripts) {
        any |= (*script)->prepared && text_has_symbol((*script)->source->text);
    }
    Guessing guessing = {.catalog = catalog};
    bool open_names = false;
    for (uint32_t i = 0; any && i < catalog->tables.count; i++) {
        Table *table = catalog->tables.items[i];
        open_names |= is_open(table->model->id);
        if (is_open(table->model->table.name)) {
            PUSH(&catalog->arena, guessing.unnamed, table);
        }
    }
    Arena arena = {0};
    for (uint32_t i = 0; any && i < catalog->tables.count; i++) {
        Table *table = guessing.reader = catalog->tables.items[i];
        guessing.guessed = (Map){0};
        EACH (const Write *const, write, table->writes) {
            if (write_changes_data(*write) && table->model->storage != STORAGE_SOURCE) {
                read_statement(&guessing, (*write)->command, &arena);
            }
        }
        if (open_names && !table->creation) {
            spread_writes(catalog, table);
        }
        shorten_name(catalog, table);
    }
    arena_free(&arena);
}
