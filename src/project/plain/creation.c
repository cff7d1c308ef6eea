// Reads the columns and options of CREATE TABLE and CREATE VIEW. An option that is not known to be
// harmless counts as one that decides the rows, so no engine's DDL has to be known in full.
#include "project/plain/script.h"
#include "sql/parse.h"

#define TYPE_ENDS                                                                                  \
    "not null default primary unique references check constraint collate generated as comment "    \
    "identity auto_increment autoincrement options encode distkey sortkey materialized alias "     \
    "ephemeral codec ttl on masking invisible hidden"

typedef struct {
    Cursor cursor;
    Command *command;
    Creation *creation;
    Buffer others;         // the options that are not known
    Buffer constraints;    // of the table and of its columns
    Buffer column_options; // each after its column's name
    Buffer hidden;         // the columns that `*` does not give as they are declared
    uint32_t others_start; // in the source
    bool merges_rows, partitioned, unplaced;
    bool reads; // an option may name tables that fill it
} Reader;

static void add_property(Worker *worker, Creation *creation, const char *key, Text value,
                         Effect effect, Span at) {
    Model holder = {0};
    model_add_property(worker->arena, &holder, key, value, effect, at);
    PUSH(worker->arena, creation->properties, holder.properties.items[0]);
}

static void add_span(const Cursor *cursor, Span span, Buffer *out) {
    cursor_add_normal_form(cursor_over(cursor->worker, cursor->dialect, span), out);
}

// Adds what has been taken since `start`.
static void add_taken(const Cursor *cursor, Creation *creation, const char *key, Effect effect,
                      uint32_t start) {
    Buffer value = {0};
    add_span(cursor, cursor_taken(cursor, start), &value);
    add_property(cursor->worker, creation, key, buffer_text(&value), effect,
                 cursor_taken(cursor, start));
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
    Creation found = {.replaces = cursor_follows(&ahead, "replace")};
    if (cursor_take(&ahead, "or")) {
        found.replaces = cursor_take(&ahead, "replace alter refresh");
    }
    uint32_t start = ahead.current.start;
    bool stored = false;
    while (!cursor_at(&ahead, "table view")) {
        found.temporary |= cursor_at(&ahead, "temp temporary volatile");
        stored |= cursor_at(&ahead, "materialized");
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
            add_taken(&kind, creation, "table kind", EFFECT_LAYOUT, start);
        }
    }
    return true;
}

static bool at_constraint(Cursor cursor) {
    if (cursor_take(&cursor, "primary foreign")) {
        return cursor_at(&cursor, "key");
    }
    if (cursor_take(&cursor, "constraint unique")) {
        return true;
    }
    if (cursor_take(&cursor, "check exclude period")) {
        return cursor_at(&cursor, "( using for");
    }
    if (!cursor_take(&cursor, "key index fulltext spatial projection")) {
        return false;
    }
    // `KEY by_name (name)` is an index, and `key varchar(20)` is a column.
    if (cursor_at(&cursor, "( key index") ||
        cursor_has_word(cursor, "granularity clustered nonclustered btree")) {
        return true;
    }
    bool typed = cursor_take(&cursor, "struct map row array union nullable lowcardinality tuple "
                                      "varchar nvarchar varbinary enum geometry geography object");
    cursor_next(&cursor);
    return !typed && cursor_take(&cursor, "(") && cursor_at_name(&cursor);
}

// Angle brackets hold commas and words too: STRUCT<a INT, b INT NOT NULL>.
static void skip_type_part(Cursor *cursor) {
    int depth = 0;
    bool generic = cursor_follows(cursor, "struct array map range");
    do {
        Text text = cursor_text(cursor);
        for (size_t i = 0; generic && cursor->current.kind == LEXEME_SYMBOL && i < text.length;
             i++) {
            depth += (text.data[i] == '<') - (text.data[i] == '>');
        }
        cursor_skip(cursor);
    } while (depth > 0 && !cursor_done(cursor));
}

// A type's field names are data, so only a type without any is put in lower case.
static const Name *take_type(Cursor *cursor) {
    uint32_t start = cursor->current.start;
    Buffer type = {0};
    bool nested = false;
    while (!cursor_done(cursor) && !cursor_at(cursor, TYPE_ENDS)) {
        uint32_t part = cursor->current.start;
        bool is_word = cursor->current.kind == LEXEME_WORD;
        nested |= cursor_at(cursor, "struct row tuple union nested object map array");
        skip_type_part(cursor);
        Cursor inner = cursor_over(cursor->worker, cursor->dialect, cursor_taken(cursor, part));
        for (; !cursor_done(&inner); cursor_next(&inner)) {
            Text text = cursor_text(&inner);
            bool folds = inner.current.kind == LEXEME_WORD && (is_word || !nested);
            bool spaced = cursor_at_name(&inner) && type.length &&
                          !strchr("(<[.", type.data[type.length - 1]);
            buffer_add_string(&type, spaced ? " " : "");
            buffer_add(&type, folds ? name_text(intern(cursor->worker, text)->lower) : text);
        }
    }
    const Name *name =
        cursor->current.start == start ? NULL : intern(cursor->worker, buffer_text(&type));
    buffer_free(&type);
    return name;
}

static bool take_description(Cursor *cursor) {
    Cursor ahead = *cursor;
    if (cursor_take(&ahead, "comment")) {
        cursor_take(&ahead, "=");
        if (ahead.current.kind != LEXEME_STRING) {
            return false;
        }
        *cursor = cursor_after(ahead);
        return true;
    }
    if (!cursor_take_phrase(&ahead, "options (")) {
        return cursor_take_phrase(cursor, "copy grants");
    }
    do {
        if (!cursor_take(&ahead, "description friendly_name labels")) {
            return false;
        }
    } while (cursor_seek(&ahead, ", )") && cursor_take(&ahead, ","));
    *cursor = cursor_after(ahead);
    return true;
}

static bool take_description_of(Reader *reader, Cursor *cursor) {
    uint32_t start = cursor->current.start;
    bool found = take_description(cursor);
    if (found) {
        add_taken(cursor, reader->creation, "description", EFFECT_METADATA, start);
    }
    return found;
}

static bool at_computation(const Cursor *cursor) {
    if (!cursor_follows(cursor, "default")) {
        return cursor_at(cursor, "generated as identity auto_increment autoincrement materialized "
                                 "alias ttl");
    }
    Cursor next = cursor_after(*cursor);
    LexemeKind kind = cursor->current.kind;
    bool constant =
        kind == LEXEME_STRING || kind == LEXEME_NUMBER || cursor_at(cursor, "null true false");
    return !constant || (next.current.kind == LEXEME_SYMBOL && !cursor_at(&next, "::"));
}

// What follows a column's type. A constraint limits the values, and all else may decide them.
static Hash read_column_options(Reader *reader, Cursor *cursor, Span name) {
    Buffer content = {0};
    while (!cursor_done(cursor)) {
        uint32_t start = cursor->current.start;
        if (cursor_take_phrase(cursor, "not null") || cursor_take_phrase(cursor, "primary key") ||
            cursor_take_phrase(cursor, "unique")) {
            add_span(cursor, name, &reader->constraints);
            add_span(cursor, cursor_taken(cursor, start), &reader->constraints);
        } else if (!take_description_of(reader, cursor)) {
            reader->creation->computes |= at_computation(cursor);
            cursor_skip(cursor);
            add_span(cursor, cursor_taken(cursor, start), &content);
        }
    }
    if (content.length) {
        add_span(cursor, name, &reader->column_options);
        buffer_format(&reader->column_options, " %s,", content.data);
    }
    Hash hash = content.length ? hash_text(buffer_text(&content)) : hash_number(0);
    buffer_free(&content);
    return hash;
}

static bool read_item(Reader *reader, Span item) {
    Worker *worker = reader->cursor.worker;
    Cursor cursor = cursor_over(worker, reader->cursor.dialect, item);
    if (cursor_at(&cursor, "like")) {
        reader->creation->copies = true;
        return true;
    }
    if (at_constraint(cursor)) {
        cursor_add_normal_form(cursor, &reader->constraints);
        return true;
    }
    if (!cursor_at_name(&cursor)) {
        return false;
    }
    DeclaredColumn column = {.at = item};
    column.name = lexeme_name(worker, cursor.dialect, item.source, cursor.current);
    column.key = dialect_fold(worker, cursor.dialect->column_case, column.name,
                              cursor.current.kind == LEXEME_QUOTED);
    cursor_next(&cursor);
    Span name = cursor_taken(&cursor, item.start);
    column.type = take_type(&cursor);
    reader->creation->computes |= column.type && strstr(column.type->text, "serial");
    Cursor options = cursor;
    // Nested(a, b) is two columns, so the places of those after it are not known.
    reader->unplaced |= column.type && text_starts_with(name_text(column.type), "nested");
    column.content = read_column_options(reader, &cursor, name);
    if (reader->unplaced || (column.type && strstr(column.type->text, "column_set")) ||
        cursor_seek(&options, "materialized alias ephemeral invisible hidden")) {
        add_span(&cursor, item, &reader->hidden);
        buffer_add_char(&reader->hidden, ',');
    } else {
        PUSH(worker->arena, reader->creation->columns, column);
    }
    return true;
}

static bool read_columns(Reader *reader) {
    Cursor *cursor = &reader->cursor;
    for (cursor_next(cursor); !cursor_take(cursor, ")"); cursor_take(cursor, ",")) {
        uint32_t start = cursor->current.start;
        while (!cursor_done(cursor) && !cursor_at(cursor, ", )")) {
            skip_type_part(cursor);
        }
        if (cursor_done(cursor) || !read_item(reader, cursor_taken(cursor, start))) {
            return false;
        }
    }
    return true;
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
            add_taken(cursor, reader->creation, phrases[i], EFFECT_LAYOUT, start);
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
    add_span(cursor, cursor_taken(cursor, start), &reader->others);
    // FLOW AUTO CDC FROM t, REFRESH USING (INSERT ...)
    reader->reads |= cursor_has_word(
        cursor_over(cursor->worker, cursor->dialect, cursor_taken(cursor, start)), "from");
}

static bool says(const Reader *reader, const char *words) {
    return text_has_word(buffer_text(&reader->others), words) ||
           text_has_word(buffer_text(&reader->constraints), words) ||
           text_has_word(buffer_text(&reader->column_options), words);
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
    if ((guarded || creation->has_query) && reader->column_options.length) {
        add_property(worker, creation, "column options", buffer_text(&reader->column_options),
                     EFFECT_KEY, at);
    }
    if (reader->hidden.length) {
        creation->hides_columns = true;
        add_property(worker, creation, "hidden columns", buffer_text(&reader->hidden), EFFECT_KEY,
                     at);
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
    buffer_free(&reader->column_options);
    buffer_free(&reader->hidden);
}

static void finish(Reader *reader) {
    Worker *worker = reader->cursor.worker;
    Creation *creation = reader->creation;
    Span at = cursor_taken(&reader->cursor, reader->others_start);
    Text others = buffer_text(&reader->others);
    if (others.length) {
        add_property(worker, creation, "table options", others, EFFECT_ROWS, at);
    }
    if (reader->constraints.length) {
        add_property(worker, creation, "constraints", buffer_text(&reader->constraints),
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
    buffer_free(&reader->constraints);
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
static void add_value_column(Cursor cursor, Creation *creation) {
    const Property *kind = creation->properties.items;
    if (cursor.dialect->stages && kind && text_has_word(span_text(kind->value), "external")) {
        const Name *name = intern_string(cursor.worker, "VALUE");
        PUSH(cursor.worker->arena, creation->columns,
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

void creation_read_rest(Cursor cursor, Command *command) {
    Creation *creation = command->creation;
    Reader reader = {cursor, command, creation, .others_start = cursor.current.start};
    bool listed = false;
    bool readable = true;
    while (!cursor_done(&reader.cursor) && !at_query(reader.cursor)) {
        // ClickHouse's ON CLUSTER comes before the columns.
        bool leads = !reader.others.length || text_starts_with(buffer_text(&reader.others), "on ");
        if (!listed && leads && cursor_at(&reader.cursor, "(")) {
            Cursor list = reader.cursor;
            listed = true;
            add_value_column(cursor, creation);
            readable = read_columns(&reader);
            cursor_skip(&list);
            reader.cursor = list;
        } else if (cursor_take_phrase(&reader.cursor, "with partition columns")) {
            // Without a list, BigQuery finds them in the paths of the files.
            creation->hides_columns =
                !cursor_at(&reader.cursor, "(") || !read_columns(&reader) || !listed;
        } else if (!take_description_of(&reader, &reader.cursor) && !take_layout(&reader)) {
            take_other_option(&reader);
        }
    }
    creation->has_query = !cursor_done(&reader.cursor);
    creation->clones = !creation->has_query && !listed && only_clones(cursor);
    creation->copies |= !creation->has_query && (reader.reads || creation->storage == STORAGE_VIEW);
    finish(&reader);
    if (!creation->has_query && !readable) {
        creation->fault = find_fault(&cursor, command->text);
    }
}

void creation_read_tail(Cursor cursor, Creation *creation) {
    while (cursor_seek(&cursor, "with")) {
        uint32_t start = cursor.current.start;
        cursor_next(&cursor);
        if (cursor_take_phrase(&cursor, "no data")) {
            add_taken(&cursor, creation, "table options", EFFECT_ROWS, start);
        }
    }
}
