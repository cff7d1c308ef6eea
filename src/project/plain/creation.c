// Reads CREATE TABLE and CREATE VIEW, with columns.c for their lists. An option that is not known
// to be harmless counts as one that decides the rows, so no engine's DDL has to be known in full.
#include "project/plain/script.h"
#include "sql/parse.h"

typedef struct {
    Cursor cursor;
    Command *command;
    Creation *creation;
    ColumnList list;
    Buffer others;         // the options that are not known
    uint32_t others_start; // in the source
    bool merges_rows, partitioned;
    bool reads; // an option may name tables that fill it
} Reader;

static void add_property(Worker *worker, Creation *creation, const char *key, Text value,
                         Effect effect, Span at) {
    Model holder = {0};
    model_add_property(worker->arena, &holder, key, value, effect, at);
    PUSH(worker->arena, creation->properties, holder.properties.items[0]);
}

static void add_written(const Cursor *cursor, Creation *creation, const char *key, Effect effect,
                        Span at) {
    Buffer value = {0};
    cursor_add_span(cursor, at, &value);
    add_property(cursor->worker, creation, key, buffer_text(&value), effect, at);
    buffer_free(&value);
}

// MySQL: ALGORITHM = MERGE DEFINER = user@host SQL SECURITY INVOKER
static bool take_view_setting(Cursor *cursor) {
    if (!cursor_at(cursor, "algorithm definer sql")) {
        return false;
    }
    Cursor ahead = *cursor;
    for (int i = 0; i < 16 && !cursor_at(&ahead, "view"); i++) {
        cursor_next(&ahead);
    }
    *cursor = ahead;
    return cursor_at(cursor, "view");
}

// CREATE VIRTUAL TABLE
static bool take_unknown_kind(Cursor *cursor) {
    Cursor next = cursor_after(*cursor);
    bool found = cursor->current.kind == LEXEME_WORD && cursor_at(&next, "table view") &&
                 !cursor_at(cursor, "on any from as");
    *cursor = found ? next : *cursor;
    return found;
}

bool creation_take_head(Cursor *cursor, Creation *creation, Target *target) {
    Cursor ahead = *cursor;
    if (!cursor_take(&ahead, "create replace") && !cursor_take_phrase(&ahead, "declare global")) {
        return false;
    }
    Creation found = {.replaces = cursor_follows(&ahead, "replace"), .ordinary = true};
    if (cursor_take(&ahead, "or")) {
        found.ordinary = cursor_at(&ahead, "replace");
        found.replaces = cursor_take(&ahead, "replace alter refresh");
    }
    uint32_t start = ahead.current.start;
    bool stored = false;
    while (!cursor_at(&ahead, "table view")) {
        found.temporary |= cursor_at(&ahead, "temp temporary volatile");
        stored |= cursor_at(&ahead, "materialized");
        found.secure |= cursor_at(&ahead, "secure");
        found.ordinary &= cursor_at(&ahead, "secure materialized transient unlogged");
        if (!cursor_take(&ahead,
                         "temp temporary volatile global local materialized unlogged "
                         "transient secure external foreign dynamic iceberg hybrid event "
                         "recursive streaming live private incremental snapshot force managed") &&
            !take_view_setting(&ahead) && !take_unknown_kind(&ahead)) {
            return false;
        }
    }
    Cursor kind = ahead;
    found.storage = cursor_at(&ahead, "view") && !stored ? STORAGE_VIEW : STORAGE_TABLE;
    cursor_next(&ahead);
    found.if_absent = cursor_take_phrase(&ahead, "if not exists");
    Cursor next = cursor_after(ahead);
    bool is_function =
        cursor_at(&ahead, "function") && cursor_at_name(&next) && !cursor_at(&next, "as");
    if (is_function || !cursor_take_target(&ahead, target)) {
        return false;
    }
    *cursor = ahead;
    if (creation) {
        *creation = found;
        creation->temporary |= *target->shown->text == '#';
        if (kind.current.start != start) {
            add_written(&kind, creation, "table kind", EFFECT_LAYOUT, cursor_taken(&kind, start));
        }
    }
    return true;
}

static bool read_columns(Reader *reader) {
    bool readable = column_list_read(&reader->cursor, &reader->list);
    EACH (const Span, at, reader->list.descriptions) {
        add_written(&reader->cursor, reader->creation, "description", EFFECT_METADATA, *at);
    }
    reader->list.descriptions.count = 0;
    return readable;
}

static bool at_query(Cursor cursor) {
    if (cursor_at(&cursor, "as")) {
        Cursor next = cursor_after(cursor);
        return !cursor_follows(&cursor, "stored defined") &&
               !cursor_at(&next, "of node edge replica");
    }
    while (cursor_take(&cursor, "(")) {
    }
    return cursor_at(&cursor, "select");
}

static void skip_keys(Cursor *cursor) {
    do {
        bool called = cursor_at_name(cursor);
        cursor_skip(cursor);
        if (called && cursor_at(cursor, "(") && !at_query(*cursor)) {
            cursor_skip(cursor);
        }
    } while (cursor_take(cursor, ","));
}

// Hive declares further columns here: PARTITIONED BY (day date).
static bool at_typed_columns(Cursor cursor) {
    if (!cursor_take(&cursor, "(")) {
        return false;
    }
    cursor_next(&cursor);
    return cursor_at_name(&cursor);
}

static bool take_layout(Reader *reader) {
    static const char *const phrases[] = {
        "partition by", "partitioned by", "cluster by",       "clustered by",
        "order by",     "sorted by",      "distributed by",   "distkey",
        "sortkey",      "diststyle",      "compound sortkey", "interleaved sortkey",
    };
    Cursor *cursor = &reader->cursor;
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (cursor_take_phrase(cursor, phrases[i])) {
            uint32_t start = cursor->current.start;
            bool hive = strcmp(phrases[i], "partitioned by") == 0;
            reader->partitioned |= hive;
            if (hive && at_typed_columns(*cursor)) {
                read_columns(reader);
            } else {
                skip_keys(cursor);
            }
            add_written(cursor, reader->creation, phrases[i], EFFECT_LAYOUT,
                        cursor_taken(cursor, start));
            return true;
        }
    }
    return false;
}

static void take_other_option(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    uint32_t start = cursor->current.start;
    Cursor ahead = *cursor;
    Target other;
    if (cursor_take_phrase(&ahead, "partition of") || cursor_take_phrase(&ahead, "inherits (")) {
        reader->creation->copies = true;
        cursor_take_target(&ahead, &reader->creation->container);
        while (cursor_take(&ahead, ",") && cursor_take_target(&ahead, &other)) {
            command_add_write(cursor->worker, reader->command, other, ACTION_RESHAPE);
        }
    } else if (cursor_take(&ahead, "to") && cursor_take_target(&ahead, &other)) {
        command_add_write(cursor->worker, reader->command, other, ACTION_RESHAPE); // ClickHouse
    }
    // A temporal table moves its earlier rows to another.
    for (Cursor inner = *cursor; cursor_at(cursor, "(") && cursor_follows(cursor, "with") &&
                                 !cursor_done(&inner) && !at_query(inner);
         cursor_next(&inner)) {
        if (cursor_take_phrase(&inner, "history_table =") && cursor_take_target(&inner, &other)) {
            command_add_write(cursor->worker, reader->command, other, ACTION_CHANGE);
        }
    }
    bool engine = cursor_follows(cursor, "= engine");
    reader->creation->copies |= cursor_at(cursor, "like clone copy of") ||
                                (engine && cursor_at(cursor, "distributed merge buffer"));
    reader->creation->reads_anything |= engine && cursor_at(cursor, "merge"); // by a pattern
    Text word = cursor_at_name(cursor) ? name_text(cursor_word(cursor)) : text_of("");
    reader->merges_rows |=
        cursor_at(cursor, "ttl key ignore replace") || (engine && cursor_at(cursor, "join set")) ||
        (text_ends_with(word, "mergetree") && !cursor_at(cursor, "mergetree replicatedmergetree"));
    reader->others_start = reader->others.length ? reader->others_start : start;
    cursor_skip(cursor);
    cursor_add_span(cursor, cursor_taken(cursor, start), &reader->others);
    // FLOW AUTO CDC FROM t, REFRESH USING (INSERT ...)
    reader->reads |= cursor_has_word(
        cursor_over(cursor->worker, cursor->dialect, cursor_taken(cursor, start)), "from");
}

static bool says(const Reader *reader, const char *words) {
    return text_has_word(buffer_text(&reader->others), words) ||
           text_has_word(buffer_text(&reader->list.constraints), words) ||
           text_has_word(buffer_text(&reader->list.options), words);
}

// The options that read columns, or that a query's columns do not carry.
static void add_column_readers(Reader *reader) {
    Worker *worker = reader->cursor.worker;
    Creation *creation = reader->creation;
    Span at = reader->command->text;
    bool guarded = says(reader, "policy filter mask immutable");
    if (guarded && reader->others.length) {
        add_property(worker, creation, "policies", buffer_text(&reader->others), EFFECT_KEY, at);
    }
    if ((guarded || creation->has_query) && reader->list.options.length) {
        add_property(worker, creation, "column options", buffer_text(&reader->list.options),
                     EFFECT_KEY, at);
    }
    if (reader->list.hidden.length) {
        creation->hides_columns = true;
        add_property(worker, creation, "hidden columns", buffer_text(&reader->list.hidden),
                     EFFECT_KEY, at);
    }
    // The engine adds columns of its own to these.
    creation->hides_columns |=
        text_has_word(buffer_text(&reader->others), "ledger enable_schema_evolution");
    reader->merges_rows |= says(reader, "violation ignore_dup_key");
    EACH (Property, property, creation->properties) {
        if (strcmp(property->key, "partition by") == 0 &&
            says(reader, "partition_expiration_days")) {
            property->effect = EFFECT_KEY;
        }
    }
    buffer_free(&reader->list.options);
    buffer_free(&reader->list.hidden);
}

static void finish(Reader *reader) {
    Worker *worker = reader->cursor.worker;
    Creation *creation = reader->creation;
    creation->columns = reader->list.columns;
    creation->keys = reader->list.keys;
    creation->computes = reader->list.computes;
    creation->copies |= reader->list.copies;
    Span at = cursor_taken(&reader->cursor, reader->others_start);
    Text others = buffer_text(&reader->others);
    if (others.length) {
        add_property(worker, creation, "table options", others, EFFECT_ROWS, at);
    }
    if (reader->list.constraints.length) {
        add_property(worker, creation, "constraints", buffer_text(&reader->list.constraints),
                     EFFECT_METADATA, reader->command->text);
    }
    add_column_readers(reader);
    // An engine that merges rows does so by its sorting key, and Spark moves partition columns to
    // the end of a table of plain files.
    bool moves_columns = reader->partitioned && others.length &&
                         !strcasestr(others.data, "delta") && !strcasestr(others.data, "iceberg");
    EACH (Property, property, creation->properties) {
        if (property->effect == EFFECT_LAYOUT && (reader->merges_rows || moves_columns)) {
            property->effect = EFFECT_ROWS;
        }
    }
    if (reader->merges_rows) {
        add_property(worker, creation, "engine key", text_of("*"), EFFECT_KEY, at);
    }
    // A computed column changes with the definitions of the others.
    Hash all = hash_number(0);
    EACH (const DeclaredColumn, column, creation->columns) {
        all = hash_pair(hash_pair(all, column->content), column->type ? column->type->hash : all);
    }
    EACH (DeclaredColumn, column, creation->columns) {
        if (creation->computes && !hash_is_zero(column->content)) {
            column->content = hash_pair(column->content, all);
        }
    }
    buffer_free(&reader->others);
    buffer_free(&reader->list.constraints);
}

static const Diagnostic *find_fault(const Cursor *cursor, Span text) {
    Worker *worker = cursor->worker;
    Diagnostics errors = {0};
    if (sql_parse(worker, worker->scratch, cursor->dialect, text, &errors)) {
        diagnose(worker->arena, &errors, SEVERITY_WARNING, "syntax", text,
                 "its list of columns is not understood");
    }
    return arena_copy(worker->arena, errors.items, sizeof(Diagnostic));
}

// Each row of an external table is in a column that its list leaves out.
static void add_value_column(Cursor cursor, const Creation *creation, ColumnList *list) {
    const Property *kind = creation->properties.items;
    if (cursor.dialect->stages && kind && text_has_word(span_text(kind->value), "external")) {
        const Name *name = intern_string(cursor.worker, "VALUE");
        PUSH(cursor.worker->arena, list->columns,
             (DeclaredColumn){name,
                              dialect_fold(cursor.worker, cursor.dialect->column_case, name, false),
                              intern_string(cursor.worker, "variant"), .at = {0}});
    }
}

static bool only_clones(Cursor cursor) {
    Target original;
    cursor_take(&cursor, "shallow deep");
    if (!cursor_take(&cursor, "clone copy") || !cursor_take_target(&cursor, &original)) {
        return false;
    }
    cursor_take_phrase(&cursor, "copy grants");
    return cursor_done(&cursor) || (cursor_at(&cursor, "for at before version timestamp") &&
                                    !cursor_has_word(cursor, "select"));
}

// False if its list is not understood.
static bool read_rest(Cursor cursor, Command *command) {
    Creation *creation = command->creation;
    Reader reader = {cursor, command, creation, .others_start = cursor.current.start};
    bool listed = false;
    bool readable = true;
    while (!cursor_done(&reader.cursor) && !at_query(reader.cursor)) {
        // ClickHouse's ON CLUSTER comes before the columns.
        bool leads = !reader.others.length || text_starts_with(buffer_text(&reader.others), "on ");
        uint32_t start = reader.cursor.current.start;
        if (!listed && leads && cursor_at(&reader.cursor, "(")) {
            Cursor list = reader.cursor;
            listed = true;
            add_value_column(cursor, creation, &reader.list);
            readable = read_columns(&reader);
            cursor_skip(&list);
            reader.cursor = list;
        } else if (cursor_take_phrase(&reader.cursor, "with partition columns")) {
            // Without a list, BigQuery finds them in the paths of the files.
            creation->hides_columns =
                !cursor_at(&reader.cursor, "(") || !read_columns(&reader) || !listed;
        } else if (description_take(&reader.cursor)) {
            add_written(&cursor, creation, "description", EFFECT_METADATA,
                        cursor_taken(&reader.cursor, start));
        } else if (!take_layout(&reader)) {
            take_other_option(&reader);
        }
    }
    creation->has_query = !cursor_done(&reader.cursor);
    creation->definition = cursor_taken(&reader.cursor, cursor.previous.end);
    creation->query_start =
        (cursor_at(&reader.cursor, "as") ? cursor_after(reader.cursor) : reader.cursor)
            .current.start;
    creation->clones = !creation->has_query && !listed && only_clones(cursor);
    creation->copies |= !creation->has_query && (reader.reads || creation->storage == STORAGE_VIEW);
    finish(&reader);
    return readable;
}

void creation_read_rest(Cursor cursor, Command *command) {
    if (!read_rest(cursor, command) && !command->creation->has_query) {
        command->creation->fault = find_fault(&cursor, command->text);
    }
}

Creation creation_read(Worker *worker, const Dialect *dialect, Span text) {
    Cursor cursor = cursor_over(worker, dialect, text);
    Creation creation = {0};
    if (creation_take_head(&cursor, &creation, &(Target){0})) {
        read_rest(cursor, &(Command){.text = text, .creation = &creation});
    }
    return creation;
}

void creation_read_tail(Cursor cursor, Creation *creation) {
    while (cursor_seek(&cursor, "with")) {
        uint32_t start = cursor.current.start;
        cursor_next(&cursor);
        if (cursor_take_phrase(&cursor, "no data")) {
            add_written(&cursor, creation, "table options", EFFECT_ROWS,
                        cursor_taken(&cursor, start));
        }
    }
}
