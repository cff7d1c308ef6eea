// Statements that write no model of their own become part of every model in their file, or, if the
// file has none, of every model in the project.
#include "project/plain/tables.h"
#include "sql/settings.h"

enum {
    // More statements than this are given as one digest, so that the work stays linear.
    MOST_LISTED = 8,
    MOST_READING = 64,
};

typedef struct {
    Commands commands;
    Hash digest;
    const Command *rereading; // one that changes how SQL is read, or NULL
} Group;

// A model, as far as one file goes.
typedef struct {
    Table *table;
    const Command *last;
    Hash places; // how many loose statements precede each of its own
} Member;

typedef struct {
    Catalog *catalog;
    Group loose, harmless;
    Commands reading; // of the loose ones
    VECTOR(Member *) members;
    Map member_of;
    Map repeated; // the names that the project defines more than once
} Context;

static void group_add(Catalog *catalog, Group *group, const Command *command) {
    PUSH(&catalog->arena, group->commands, command);
    Cursor cursor = catalog_cursor(catalog, command);
    if (command->kind == COMMAND_SETTING && cursor_at(&cursor, "set alter pragma") &&
        settings_change_reading(cursor.dialect, span_text(command->text))) {
        group->rereading = command;
    }
    group->digest =
        hash_pair(group->digest, sql_scan_hash(catalog->project->dialect, command->text));
}

static void group_apply(Catalog *catalog, const Group *group, Table *table, const char *key,
                        Effect effect) {
    if (group->rereading && table->model->storage != STORAGE_SOURCE) {
        table_make_opaque(catalog, table, "setting", group->rereading->text,
                          SETTING_CHANGES_READING);
    }
    if (group->commands.count > MOST_LISTED) {
        table_add_digest(catalog, table, key, effect, group->digest,
                         group->commands.items[0]->text);
        return;
    }
    EACH (const Command *, command, group->commands) {
        table_add_property(catalog, table, key, effect, *command);
    }
}

// It writes a temporary table that is no model.
static bool writes_privately(const Catalog *catalog, const Command *command) {
    EACH (const Write, write, command->writes) {
        if (write_changes_data(write) && !catalog_table_of(catalog, write)) {
            return true;
        }
    }
    return false;
}

static bool is_loose(const Context *context, const Command *command) {
    if (command_is_followed(command)) {
        return command->is_structure;
    }
    switch (command->kind) {
    case COMMAND_QUERY:
        return command->reads || !command->creation;
    case COMMAND_ROUTINE: // where it stands decides which of its definitions is used
    case COMMAND_DEFINITION:
        return command->name && map_get(&context->repeated, map_key(command->name));
    case COMMAND_SETTING:
    case COMMAND_UNKNOWN:
        return true;
    default:
        return writes_privately(context->catalog, command);
    }
}

static void note_member(Context *context, Table *table, const Write *write) {
    Arena *arena = &context->catalog->arena;
    void **slot = map_slot(arena, &context->member_of, map_key(table));
    if (!*slot) {
        *slot = arena_copy(arena, &(Member){.table = table}, sizeof(Member));
        PUSH(arena, context->members, *slot);
    }
    Member *member = *slot;
    member->last = write->command;
    member->places = hash_pair(member->places, hash_number(context->loose.commands.count));
}

static void sort_command(Context *context, const Command *command) {
    Catalog *catalog = context->catalog;
    bool placed = command->kind == COMMAND_ROUTINE || command->kind == COMMAND_DEFINITION;
    EACH (const Write, write, command->writes) {
        Table *table = catalog_table_of(catalog, write);
        placed |= table != NULL;
        if (table && write_changes_data(write)) {
            note_member(context, table, write);
        }
    }
    if (is_loose(context, command)) {
        group_add(catalog, &context->loose, command);
        // A routine that is not understood is read as a whole.
        bool reads = command->reads && !command_is_followed(command) && !command->script->routine;
        if ((reads && command->kind != COMMAND_ROUTINE) || writes_privately(catalog, command)) {
            PUSH(&catalog->arena, context->reading, command);
        }
    } else if (!placed) {
        group_add(catalog, &context->harmless, command);
    }
}

typedef struct {
    const Catalog *catalog;
    const Command *latest;
} Start;

static void delay_start(const Cursor *cursor, void *context) {
    Start *start = context;
    const Table *table = map_get(&start->catalog->by_word, map_key(cursor_word(cursor)));
    const Command *creation = table && table->creation ? table->creation->command : NULL;
    if (creation && creation->script == start->latest->script && creation > start->latest) {
        start->latest = creation;
    }
}

// What a statement reads can reach only the models after it, and after those that it reads.
static void apply_reading(Context *context, const Command *command) {
    Catalog *catalog = context->catalog;
    bool private = writes_privately(catalog, command);
    Start start = {catalog, command};
    if (!private) {
        cursor_walk(catalog_cursor(catalog, command), true, delay_start, &start);
    }
    EACH (Member *, member, context->members) {
        if ((*member)->last > start.latest || command->script->loops) {
            table_add_statement(catalog, (*member)->table, STATEMENT_BEFORE, command);
            if (private) {
                table_make_opaque(catalog, (*member)->table, "temporary-table", command->text,
                                  "it may read a temporary table whose name other files use too");
            }
        }
    }
}

static void apply_to_members(Context *context) {
    Catalog *catalog = context->catalog;
    bool too_many = context->reading.count > MOST_READING;
    EACH (Member *, item, context->members) {
        Table *table = (*item)->table;
        group_apply(catalog, &context->harmless, table, "statement in its file", EFFECT_METADATA);
        group_apply(catalog, &context->loose, table, "statement in its file", EFFECT_ROWS);
        if (context->loose.commands.count) {
            table_add_digest(catalog, table, "place in its file", EFFECT_ROWS, (*item)->places,
                             table->model->at);
        }
        if (too_many && (*item)->last > context->reading.items[0]) {
            table->model->reads_anything = true;
            table_make_opaque(catalog, table, "limit", context->reading.items[0]->text,
                              "its file has too many statements that are not analysed");
        }
    }
    for (uint32_t i = 0; !too_many && i < context->reading.count; i++) {
        apply_reading(context, context->reading.items[i]);
    }
}

static bool defines(const Catalog *catalog, const Command *command) {
    return command->kind == COMMAND_ROUTINE ||
           (command->kind == COMMAND_DEFINITION && command->name &&
            !cursor_has_word(catalog_cursor(catalog, command), "owner owned"));
}

static Map find_repeated(Catalog *catalog) {
    Map seen = {0};
    Map repeated = {0};
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            void **slot = defines(catalog, command)
                              ? map_slot(&catalog->arena, &seen, map_key(command->name))
                              : NULL;
            if (slot && *slot) {
                *map_slot(&catalog->arena, &repeated, map_key(command->name)) = catalog;
            } else if (slot) {
                *slot = catalog;
            }
        }
    }
    return repeated;
}

// Hands on the statements that no model holds in full, for what else they may do.
static void list_loose(const Context *context, const Command *command) {
    Catalog *catalog = context->catalog;
    Arena *arena = catalog->worker->arena;
    LooseStatement loose = {.text = command->text, .unmodelled = command->unmodelled};
    if (command->script->routine) {
        loose.context = command->script->routine->text;
    } else if (!command->script->is_understood && !command->assignment && !command->is_structure &&
               (command->script->has_blocks || command->unmodelled)) {
        loose.context = span_of(command->text.source);
    }
    EACH (const Write, write, command->writes) {
        const Table *table = catalog_table_of(catalog, write);
        if (!write_changes_data(write)) {
            return;
        }
        loose.owner = table ? table->model : NULL;
        loose.defines = table ? NULL : write->target.table.name->lower;
        loose.temporary = !table;
        if (!table || loose.unmodelled ||
            (write->action == ACTION_CREATE ? !command->creation->has_query
                                            : write->action == ACTION_RESET)) {
            PUSH(arena, catalog->project->loose, loose);
        }
    }
    if (!command->writes.count && command->kind != COMMAND_ROUTINE && !command->body &&
        !(command->script->routine && !command->unmodelled)) {
        loose.defines = command->kind == COMMAND_DEFINITION ? command->name : NULL;
        loose.global = !context->members.count && command->kind != COMMAND_DEFINITION &&
                       !command->script->routine && is_loose(context, command);
        PUSH(arena, catalog->project->loose, loose);
    }
}

void context_apply(Catalog *catalog) {
    Map repeated = find_repeated(catalog);
    Group everywhere = {0};
    EACH (const Script *, script, catalog->scripts) {
        const Command *first = (*script)->commands.items;
        Context context = {.catalog = catalog, .repeated = repeated};
        if ((*script)->commands.count == 1 && first->creation) {
            list_loose(&context, first);
            continue;
        }
        EACH (const Command, command, (*script)->commands) {
            sort_command(&context, command);
        }
        apply_to_members(&context);
        EACH (const Command, command, (*script)->commands) {
            list_loose(&context, command);
        }
        EACH (const Command *, command, context.loose.commands) {
            if (!context.members.count && !(*script)->routine &&
                (*command)->kind != COMMAND_ROUTINE && (*command)->kind != COMMAND_DEFINITION) {
                group_add(catalog, &everywhere, *command);
            }
        }
    }
    EACH (Table *, table, catalog->tables) {
        group_apply(catalog, &everywhere, *table, "statement for the project", EFFECT_ROWS);
    }
}
