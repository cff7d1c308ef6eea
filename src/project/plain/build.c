// Makes a model out of the statements that write one table.
#include "project/plain/tables.h"

enum {
    LONGEST_QUOTED_STATEMENT = 200,
};

void table_add_statement(Catalog *catalog, Table *table, StatementRole role,
                         const Command *command) {
    Statement statement = {.role = role, .text = command->text, .digest = command->digest};
    if (!hash_is_zero(command->when)) {
        statement.when = command->when;
        statement.condition = command->condition;
        statement.doubtful = true;
    }
    statement.repeats = command->script->routine || command->script->loops;
    // What is not understood of a routine may declare a name.
    statement.doubtful |= command->script->routine &&
                          (!command->script->is_understood || command->observes) &&
                          catalog->project->dialect->id != DIALECT_TSQL;
    if (role > STATEMENT_BRANCH) {
        statement.digest = sql_scan_hash(catalog->project->dialect, command->text);
    }
    Model *model = table->model;
    if (role == STATEMENT_AFTER && model->storage == STORAGE_SOURCE) {
        model->storage = STORAGE_TABLE;
    }
    if (!model->statements.capacity) { // most models have one
        model->statements.items = NEW(catalog->worker->arena, Statement);
        model->statements.capacity = 1;
    }
    PUSH(catalog->worker->arena, model->statements, statement);
}

void table_add_digest(Catalog *catalog, Table *table, const char *key, Effect effect, Hash digest,
                      Span at) {
    const char *value =
        text_format(&catalog->arena, "#%016llx%016llx", (unsigned long long)digest.high,
                    (unsigned long long)digest.low);
    model_add_property(catalog->worker->arena, table->model, key, text_of(value), effect, at);
}

// A statement that names other tables is given as a digest, or they would count as read.
void table_add_property(Catalog *catalog, Table *table, const char *key, Effect effect,
                        const Command *command) {
    if (command->reads || command->writes.count > 1 ||
        (command->writes.count && catalog_table_of(catalog, command->writes.items) != table) ||
        span_text(command->text).length > LONGEST_QUOTED_STATEMENT) {
        table_add_digest(catalog, table, key, effect,
                         sql_scan_hash(catalog->project->dialect, command->text), command->text);
        return;
    }
    Buffer value = {0};
    cursor_add_normal_form(catalog_cursor(catalog, command), &value);
    model_add_property(catalog->worker->arena, table->model, key, buffer_text(&value), effect,
                       command->text);
    buffer_free(&value);
}

void table_make_opaque(Catalog *catalog, Table *table, const char *code, Span at, const char *why) {
    model_make_opaque(catalog->worker->arena, table->model, SEVERITY_NOTE, code, at, why, NULL);
}

static void blame(Catalog *catalog, Table *table, const Diagnostic *why) {
    if (why) {
        model_make_opaque(catalog->worker->arena, table->model, why->severity, why->code, why->span,
                          why->message, why->hint);
    }
}

// What the table's writes add up to.
typedef struct {
    const Creation *creation; // or NULL
    bool filled, changed, collides;
    bool updated;  // by a statement that the resolver can follow
    bool cascades; // a foreign key may carry a change to other rows of the same table
    bool has_rows; // so far
} Summary;

static bool precedes_creation(const Table *table, const Write *write) {
    const Command *creation = table->creation ? table->creation->command : NULL;
    return creation && write->command->script == creation->script && write->command < creation;
}

static bool is_direct(const Write *write) {
    const Command *command = write->command;
    return write->action == ACTION_CHANGE && command->kind == COMMAND_WRITE && !command->calls &&
           !command->unmodelled && !command->creation && write == command->writes.items;
}

static bool refers_to_itself(Catalog *catalog, const Table *table, const Command *command) {
    Target parent;
    for (Cursor cursor = catalog_cursor(catalog, command); !cursor_done(&cursor);
         cursor_next(&cursor)) {
        if (cursor_take(&cursor, "references") && cursor_take_target(&cursor, &parent) &&
            parent.table.name->lower == table->model->table.name->lower) {
            return cursor_has_word(cursor, "cascade set");
        }
    }
    return false;
}

static Summary summarise(Catalog *catalog, const Table *table) {
    Summary summary = {.creation = table->creation ? table->creation->command->creation : NULL};
    EACH (const Write *, item, table->writes) {
        const Write *write = *item;
        summary.filled |= write->action == ACTION_FILL;
        summary.changed |= write->action == ACTION_CHANGE || write->action == ACTION_RESHAPE;
        summary.collides |= write->action == ACTION_FILL && write->command->collides;
        summary.updated |= is_direct(write);
    }
    EACH (const Write *, write, table->writes) {
        summary.cascades |= summary.updated && !is_direct(*write) &&
                            (*write)->action != ACTION_FILL &&
                            refers_to_itself(catalog, table, (*write)->command);
    }
    return summary;
}

static void add_creation(Catalog *catalog, Table *table, Summary *summary) {
    Model *model = table->model;
    const Command *command = table->creation->command;
    const Creation *creation = command->creation;
    bool built = creation->has_query || creation->copies || summary->filled || summary->changed;
    model->storage = built ? creation->storage : STORAGE_SOURCE;
    EACH (const Property, item, creation->properties) {
        Property property = *item;
        // A constraint may skip or coerce what is inserted, and OVERWRITE goes by partitions.
        if ((built && strcmp(property.key, "constraints") == 0) ||
            (summary->collides && property.effect == EFFECT_LAYOUT)) {
            property.effect = EFFECT_ROWS;
        }
        PUSH(catalog->worker->arena, model->properties, property);
    }
    // A clone has the defaults and constraints of its original, which decide what a write does.
    bool is_query =
        creation->has_query || (creation->clones && !summary->filled && !summary->changed);
    const char *hidden = creation->copies && !is_query ? "it takes its columns from another table"
                         : creation->computes && creation->has_query
                             ? "its table computes some of its columns itself"
                         : creation->hides_columns && built && !creation->has_query
                             ? "its table has columns that `*` leaves out"
                             : NULL;
    model->reads_anything |= creation->reads_anything;
    if (is_query && !creation->has_query) {
        model_add_property(catalog->worker->arena, model, PROPERTY_DEPLOYED_BY, text_of("cloning"),
                           EFFECT_METADATA, command->text);
    }
    if (is_query) {
        table_add_statement(catalog, table, STATEMENT_QUERY, command);
    } else if (hidden || creation->fault) {
        table_add_statement(catalog, table, STATEMENT_BEFORE, command);
    }
    if (!creation->has_query && !creation->copies && !creation->fault && !creation->asset) {
        model->columns = creation->columns;
        model->columns.capacity = 0;
        model->columns_rule = model->columns.count && !creation->hides_columns ? COLUMNS_BY_POSITION
                                                                               : COLUMNS_PARTIAL;
    }
    blame(catalog, table, creation->fault);
    if (hidden) {
        table_make_opaque(catalog, table, "table-definition", command->text, hidden);
    }
    summary->has_rows = creation->has_query;
}

static void add_fill(Catalog *catalog, Table *table, const Write *write, Summary *summary) {
    const Command *command = write->command;
    if (precedes_creation(table, write) && summary->creation->replaces) {
        table_add_statement(catalog, table, STATEMENT_BEFORE, command);
        return;
    }
    table_add_statement(catalog, table, STATEMENT_QUERY, command);
    summary->has_rows = true;
    if (command->calls) {
        table_make_opaque(catalog, table, "procedure", command->text,
                          "it is filled from a procedure");
    }
}

static void add_change(Catalog *catalog, Table *table, const Write *write, const Summary *summary) {
    bool follows = summary->has_rows || !summary->filled;
    table_add_statement(catalog, table, follows ? STATEMENT_AFTER : STATEMENT_BEFORE,
                        write->command);
    Model *model = table->model;
    Statement *statement = &model->statements.items[model->statements.count - 1];
    const Creation *creation = summary->creation;
    statement->direct = is_direct(write) && !summary->cascades && model->storage == STORAGE_TABLE &&
                        !precedes_creation(table, write) && !(creation && creation->hides_columns);
    // Only a table that is made anew has none of the rows that an earlier run has changed.
    statement->repeats |= !creation || !creation->has_query || creation->if_absent;
}

static void add_reshape(Catalog *catalog, Table *table, const Write *write, const char *why) {
    table_add_statement(catalog, table, STATEMENT_AFTER, write->command);
    table_make_opaque(catalog, table, "statement", write->command->text, why);
    table->model->columns_rule = COLUMNS_PARTIAL;
}

static void add_branch(Catalog *catalog, Table *table, const Command *command) {
    table_add_statement(catalog, table, STATEMENT_BRANCH, command);
    EACH (const Property, property, command->creation->properties) {
        PUSH(catalog->worker->arena, table->model->properties, *property);
    }
}

static void add_write(Catalog *catalog, Table *table, const Write *write, Summary *summary) {
    const Command *command = write->command;
    switch (write->action) {
    case ACTION_CREATE:
        if (command->creation->is_branch && table->creation &&
            command->script == table->creation->command->script) {
            add_branch(catalog, table, command);
        } else if (command->creation->container.shown || !table->creation ||
                   write->target.table.name !=
                       table->model->table.name || // an earlier life of a part
                   command->script == table->creation->command->script ||
                   command->script->routine) {
            add_reshape(catalog, table, write, "it is created by more than one statement");
        }
        break;
    case ACTION_FILL:
        add_fill(catalog, table, write, summary);
        break;
    case ACTION_CHANGE:
        add_change(catalog, table, write, summary);
        break;
    case ACTION_RESHAPE:
        add_reshape(catalog, table, write,
                    "a statement that is not analysed may change its columns");
        break;
    case ACTION_RESET:
    case ACTION_DROP:
        table_add_property(catalog, table, "statement", EFFECT_ROWS, command);
        summary->collides |= text_has_word(span_text(command->text), "ignore_dup_key");
        break;
    case ACTION_LAYOUT:
        table_add_property(catalog, table, "index", EFFECT_LAYOUT, command);
        break;
    case ACTION_NOTE:
        table_add_property(catalog, table, "annotation", EFFECT_METADATA, command);
        break;
    }
}

// DROP TABLE IF EXISTS t; CREATE TABLE t ... is CREATE OR REPLACE.
static bool clears_the_way(const Table *table, const Write *write) {
    return write->action == ACTION_DROP && precedes_creation(table, write) &&
           !table->creation->command->creation->if_absent && *table->writes.items == write;
}

// What a reader saw between two writes may be gone from the final table, so all of it counts.
static void keep_every_state(Catalog *catalog, Table *table) {
    EACH (const Write *, write, table->writes) {
        const Command *command = (*write)->command;
        if ((*write)->action == ACTION_FILL ||
            ((*write)->action == ACTION_CREATE && command->creation->has_query)) {
            table_add_statement(catalog, table, STATEMENT_BEFORE, command);
        }
    }
}

static void add_order(Catalog *catalog, Table *table) {
    static const char *const names[] = {"create", "insert", "update", "reset", "drop", "alter"};
    Buffer order = {0};
    bool matters = false;
    EACH (const Write *, write, table->writes) {
        // The CREATE comes first, unless its own file says otherwise.
        bool implied = *write == table->creation &&
                       (write == table->writes.items || !precedes_creation(table, write[-1]) ||
                        clears_the_way(table, write[-1]));
        implied |= (*write)->action == ACTION_CREATE && (*write)->command->creation->is_branch;
        if (write_changes_data(*write) && !clears_the_way(table, *write) && !implied) {
            matters |= (*write)->action > ACTION_FILL;
            buffer_format(&order, "%s%s", order.length ? ", " : "", names[(*write)->action]);
        }
    }
    if (matters && strchr(order.data, ',')) {
        model_add_property(catalog->worker->arena, table->model, "order of statements",
                           buffer_text(&order), EFFECT_ROWS, table->model->at);
    }
    buffer_free(&order);
}

void table_build(Catalog *catalog, Table *table) {
    Model *model = table->model;
    Summary summary = summarise(catalog, table);
    EACH (const Write *, write, table->writes) {
        blame(catalog, table, (*write)->command->script->flaw);
    }
    if (summary.creation) {
        add_creation(catalog, table, &summary);
    } else if (!summary.filled && !summary.updated) {
        model->columns_rule = COLUMNS_PARTIAL;
        table_make_opaque(catalog, table, "statement", model->at,
                          "no statement that is analysed creates it");
    }
    EACH (const Write *, write, table->writes) {
        if (clears_the_way(table, *write)) {
            table_add_property(catalog, table, "annotation", EFFECT_METADATA, (*write)->command);
        } else if (*write != table->creation) {
            add_write(catalog, table, *write, &summary);
        }
    }
    if (summary.collides && (!summary.creation || model->properties.count)) {
        model_add_property(catalog->worker->arena, model, "conflict key", text_of("*"), EFFECT_KEY,
                           model->at);
    }
    if (table->read_midway) {
        keep_every_state(catalog, table);
    }
    if (table->writes.count > 1) {
        add_order(catalog, table);
    }
}
