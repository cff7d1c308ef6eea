#include "plan/writes.h"

#include "plan/traits.h"
#include "project/plain/script.h"

static bool is_own(const Model *model, TableName table) {
    TableName own = model->table;
    return table.name && own.name && table.name->lower == own.name->lower &&
           (!table.schema || !own.schema || table.schema == own.schema);
}

static bool reads_own_table(const Model *model, Cursor cursor) {
    uint32_t hidden_from = UINT32_MAX; // by a CTE of its name
    for (; !cursor_done(&cursor) && cursor.current.start < hidden_from; cursor_next(&cursor)) {
        Cursor name = cursor_after(cursor);
        Target read;
        if (!cursor_at(&cursor, "from join with ,") || !cursor_take_target(&name, &read) ||
            !is_own(model, read.table) || !model->table.schema != !read.table.schema) {
            continue;
        }
        if (cursor_at(&cursor, "from join")) {
            return true;
        }
        if (cursor_take(&name, "as") && cursor_at(&name, "(") && cursor_skip(&name)) {
            hidden_from = name.previous.end;
        }
    }
    return false;
}

static bool is_own_parent(const Resolved *model) {
    EACH (const Resolved *const, parent, model->parents) {
        if ((*parent)->model == model->model) {
            return true;
        }
    }
    return model->status != STATUS_RESOLVED;
}

static bool deletes_all(Cursor cursor) {
    Target table;
    if (!cursor_take(&cursor, "delete") ||
        (cursor_take(&cursor, "from"), !cursor_take_target(&cursor, &table))) {
        return false;
    }
    if (!cursor_take_phrase(&cursor, "where true")) {
        cursor_take_phrase(&cursor, "where 1 = 1");
    }
    return cursor_done(&cursor);
}

static WriteKind kind_of(const Command *command, Cursor cursor) {
    if (!command->writes.count || command->kind != COMMAND_WRITE) {
        bool idle = !command->writes.count && !command->calls && command->kind != COMMAND_UNKNOWN;
        return idle ? WRITE_NOTHING : WRITE_UNKNOWN;
    }
    Action action = command->writes.items->action;
    if (action == ACTION_CREATE || action == ACTION_FILL || action == ACTION_DROP) {
        return action == ACTION_CREATE ? WRITE_CREATE
               : action == ACTION_FILL ? WRITE_FILL
                                       : WRITE_DROP;
    }
    if (cursor_at(&cursor, "create")) {
        return action == ACTION_CHANGE    ? WRITE_ATTACH
               : action == ACTION_RESHAPE ? WRITE_UNKNOWN
                                          : WRITE_INDEX;
    }
    return cursor_at(&cursor, "truncate") || deletes_all(cursor) ? WRITE_EMPTY
           : cursor_at(&cursor, "alter")                         ? WRITE_ALTER
           : action == ACTION_CHANGE                             ? WRITE_CHANGE
           : action == ACTION_RESET                              ? WRITE_COPY
           : action == ACTION_RESHAPE                            ? WRITE_UNKNOWN
                                                                 : WRITE_NOTHING;
}

TableWrite write_read(Worker *worker, const Model *model, Span text) {
    Text copy = {text_copy(worker->arena, span_text(text)), span_text(text).length};
    const Source *alone = source_new(worker->arena, "query.sql", copy);
    const Script *script = script_read(worker, model->dialect, alone);
    if (script->commands.count != 1) {
        return (TableWrite){WRITE_UNKNOWN, text, .elsewhere = true};
    }
    const Command *command = script->commands.items;
    const Creation *creation = command->creation;
    Cursor cursor = cursor_over(worker, model->dialect, text);
    TableWrite write = {kind_of(command, cursor), text, .elsewhere = false};
    if (command->kind == COMMAND_QUERY && command->writes.count <= 1) {
        write.kind = WRITE_NOTHING;
        return write;
    }
    EACH (const Write, each, command->writes) {
        bool passing = each->action == ACTION_CREATE && creation && creation->temporary;
        write.elsewhere |= !passing && !is_own(model, each->target.table);
    }
    if (write.kind == WRITE_CREATE) {
        write.has_query = creation->has_query;
        write.if_absent = creation->if_absent;
        write.replaces = creation->replaces;
    }
    write.adds_to_rows =
        write.kind <= WRITE_FILL &&
        (command->collides || cursor_at(&cursor, "merge") || reads_own_table(model, cursor));
    return write;
}

static const char *path_of(Span span) {
    return span.source->path ? span.source->path : "";
}

static bool is_before(Span a, Span b) {
    return a.source == b.source && a.start < b.start;
}

static int compare_writes(const void *left, const void *right) {
    Span a = ((const TableWrite *)left)->text;
    Span b = ((const TableWrite *)right)->text;
    int order = strcmp(path_of(a), path_of(b));
    return order ? order : (a.start > b.start) - (a.start < b.start);
}

static void add_write(Worker *worker, Arena *arena, const Model *model, TableWrites *writes,
                      Span text) {
    if (text.source) {
        PUSH(arena, *writes, write_read(worker, model, text));
    }
}

TableWrites writes_of(Worker *worker, Arena *arena, const Model *model) {
    TableWrites found = {0};
    EACH (const Statement, statement, model->statements) {
        add_write(worker, arena, model, &found, statement->text);
    }
    if (!found.count || found.items->text.source != model->at.source ||
        found.items->text.start != model->at.start) {
        add_write(worker, arena, model, &found, model->relation ? model->at : (Span){0});
    }
    if (!model->relation && found.count && found.items->kind == WRITE_NOTHING) { // a bare query
        *found.items = (TableWrite){WRITE_CREATE, found.items->text, .has_query = true};
    }
    EACH (const Property, property, model->properties) {
        if (strcmp(property->key, "statement") == 0 || strcmp(property->key, "index") == 0) {
            add_write(worker, arena, model, &found, property->at);
        }
    }
    SORT(found, compare_writes);
    TableWrites writes = {0};
    EACH (const TableWrite, write, found) {
        if (write->kind == WRITE_NOTHING ||
            (write > found.items && !compare_writes(write - 1, write))) {
            continue;
        }
        PUSH(arena, writes, *write);
        // The CREATE comes first, unless its own file says otherwise.
        for (uint32_t i = writes.count - 1; write->kind == WRITE_CREATE && i; i--) {
            if (writes.items[i - 1].text.source == write->text.source ||
                writes.items[i - 1].kind == WRITE_CREATE) {
                break;
            }
            writes.items[i] = writes.items[i - 1];
            writes.items[i - 1] = *write;
        }
    }
    return writes;
}

// FALSE, 0, 1 = 2: a condition of constants, other than the customary 1 = 1.
static bool at_idle_condition(Cursor cursor) {
    if (cursor_take_phrase(&cursor, "1 = 1") || cursor_at(&cursor, "true")) {
        return false;
    }
    uint32_t start = cursor.current.start;
    while (cursor.current.kind == LEXEME_NUMBER || cursor.current.kind == LEXEME_STRING ||
           cursor_at(&cursor, "false true null not = <> != < > <= >= (")) {
        cursor_next(&cursor);
    }
    return cursor.current.start != start &&
           (cursor_done(&cursor) || cursor_at(&cursor, ") and group order limit union"));
}

// Such a query may only lend its columns to a table that something else fills.
static bool gives_no_rows(Cursor cursor) {
    bool filters = false;
    for (; !cursor_done(&cursor); cursor_next(&cursor)) {
        filters = cursor_at(&cursor, "where") || (filters && !cursor_at(&cursor, "between select"));
        if (cursor_take_phrase(&cursor, "with no data") || cursor_take_phrase(&cursor, "limit 0") ||
            (filters && cursor_at(&cursor, "where and") &&
             at_idle_condition(cursor_after(cursor)))) {
            return true;
        }
    }
    return false;
}

static bool is_dropped_first(Worker *worker, const Model *model, Span creation) {
    EACH (const Property, property, model->properties) {
        if (word_is_among(text_of(property->key), "annotation statement") &&
            is_before(property->at, creation) &&
            write_read(worker, model, property->at).kind == WRITE_DROP) {
            return true;
        }
    }
    return false;
}

// What a model's writes add up to.
typedef struct {
    const TableWrite *creation, *first_fill;
    const TableWrite *emptying; // that comes before any fill
    bool needs_rows;            // to be there before it gives any
    bool scattered;             // its fills are in several files
    bool unclear;               // rows may come from a file or a procedure, or leave their source
} Life;

static Life life_of(TableWrites writes) {
    Life life = {0};
    EACH (const TableWrite, write, writes) {
        bool has_rows = life.first_fill || (life.creation && life.creation->has_query);
        life.needs_rows |= !has_rows && (write->adds_to_rows || write->kind == WRITE_CHANGE);
        life.unclear |= write->kind == WRITE_COPY || write->kind == WRITE_UNKNOWN ||
                        (write->kind <= WRITE_FILL && write->elsewhere);
        if (write->elsewhere && write->kind != WRITE_EMPTY && write->kind != WRITE_CREATE) {
            continue;
        }
        if (write->kind == WRITE_CREATE && !life.creation) {
            life.creation = write;
        } else if (write->kind == WRITE_EMPTY && !life.first_fill) {
            life.emptying = write;
        } else if (write->kind == WRITE_FILL) {
            life.first_fill = life.first_fill ? life.first_fill : write;
            life.scattered |= life.first_fill->text.source != write->text.source;
        }
    }
    return life;
}

// Whether the project deletes rows of a parent that it does not make, as after archiving them.
static bool loses_its_source(Worker *worker, Arena *arena, const Resolved *resolved) {
    EACH (const Resolved *const, parent, resolved->parents) {
        const Model *model = (*parent)->model;
        if (!model || model == resolved->model ||
            (model->statements.count == 1 && model->statements.items->role == STATEMENT_QUERY &&
             !model_property(model, "statement"))) {
            continue;
        }
        TableWrites writes = writes_of(worker, arena, model);
        EACH (const TableWrite, write, writes) {
            Cursor cursor = cursor_over(worker, model->dialect, write->text);
            if (!writes.items->has_query && cursor_at(&cursor, "delete truncate drop")) {
                return true;
            }
        }
    }
    return false;
}

static Provenance plain_provenance(Worker *worker, Arena *arena, const Resolved *resolved) {
    const Model *model = resolved->model;
    Life life = life_of(writes_of(worker, arena, model));
    const TableWrite *creation = life.creation;
    const TableWrite *fill = life.first_fill;
    if (!creation || (!creation->has_query && !fill)) {
        return ROWS_FOREIGN;
    }
    if (life.unclear || (creation->adds_to_rows && is_own_parent(resolved))) {
        return ROWS_GATHERED;
    }
    bool anew = creation->replaces || is_dropped_first(worker, model, creation->text);
    if (!fill) {
        bool frozen = !anew && (creation->if_absent || loses_its_source(worker, arena, resolved));
        return frozen || gives_no_rows(cursor_over(worker, model->dialect, creation->text))
                   ? ROWS_REPLAYABLE
                   : ROWS_MADE;
    }
    if (!life.scattered && life.emptying && is_before(life.emptying->text, fill->text)) {
        return ROWS_MADE;
    }
    if (!life.scattered && anew && is_before(creation->text, fill->text)) {
        // A schema's dump also starts so, and goes on with a few first rows.
        bool reads = cursor_has_word(cursor_over(worker, model->dialect, fill->text), "from");
        return life.needs_rows || !reads ? ROWS_REPLAYABLE : ROWS_MADE;
    }
    return creation->if_absent || life.needs_rows ? ROWS_GATHERED : ROWS_REPLAYABLE;
}

static bool query_reads_itself(Worker *worker, const Model *model) {
    EACH (const Statement, statement, model->statements) {
        Cursor cursor = cursor_over(worker, model->dialect, statement->text);
        if (statement->role == STATEMENT_QUERY && model->language == LANGUAGE_SQL &&
            (reads_own_table(model, cursor) || cursor_has_word(cursor, "@this_model"))) {
            return true;
        }
    }
    return false;
}

Provenance provenance_of(Worker *worker, const Project *project, const Resolved *model) {
    const Model *own = model->model;
    if (own->storage == STORAGE_SOURCE || own->storage == STORAGE_HISTORY) {
        return ROWS_FOREIGN;
    }
    if (own->storage == STORAGE_INCREMENTAL) {
        return model_setting_is(own, "full_refresh", "false") ? ROWS_FOREIGN : ROWS_REPLAYABLE;
    }
    if (!model_is_table(own)) {
        return ROWS_MADE;
    }
    if (project->kind != PROJECT_PLAIN) {
        return project->kind == PROJECT_SQLMESH && is_own_parent(model) &&
                       query_reads_itself(worker, own)
                   ? ROWS_GATHERED
                   : ROWS_MADE;
    }
    Arena arena = {0};
    Provenance provenance = plain_provenance(worker, &arena, model);
    arena_free(&arena);
    return provenance;
}
