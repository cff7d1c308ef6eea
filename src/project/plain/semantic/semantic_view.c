// CREATE SEMANTIC VIEW name TABLES (...) RELATIONSHIPS (...) FACTS (...) DIMENSIONS (...) METRICS
// (...)
#include "project/plain/semantic/semantic.h"

typedef struct {
    SemanticModel model;
    Buffer keys; // the columns that keys and relationships name, with AND between them
    Hash links;  // what the keys and the relationships are
    bool in_facts;
} Reader;

typedef bool ItemReader(Reader *reader, Cursor item);

static const Name *key_at(const Cursor *cursor) {
    const Name *name =
        lexeme_name(cursor->worker, cursor->dialect, cursor->rest.source, cursor->current);
    return dialect_fold(cursor->worker, cursor->dialect->column_case, name,
                        cursor->current.kind == LEXEME_QUOTED);
}

static bool at_description(Cursor cursor) {
    Cursor next = cursor_after(cursor);
    return (cursor_at(&cursor, "comment") && cursor_at(&next, "=")) ||
           cursor_take_phrase(&cursor, "with synonyms") ||
           cursor_take_phrase(&cursor, "with cortex");
}

// They end an item. False if anything else does.
static bool take_descriptions(Cursor *cursor) {
    while (at_description(*cursor)) {
        do {
            cursor_skip(cursor);
        } while (!cursor_done(cursor) && !at_description(*cursor) &&
                 (cursor_at(cursor, "synonyms cortex search service using = ( .") ||
                  cursor_follows(cursor, "service using = .")));
    }
    return cursor_done(cursor);
}

static const LogicalTable *take_table(const Reader *reader, Cursor *cursor) {
    EACH (const LogicalTable, table, reader->model.tables) {
        if (cursor_at_name(cursor) && table->key == key_at(cursor)) {
            cursor_next(cursor);
            return table;
        }
    }
    return NULL;
}

// (a, b)
static bool take_key(Reader *reader, Cursor *cursor, const LogicalTable *table) {
    for (bool more = cursor_take(cursor, "("); more && cursor_at_name(cursor);
         more = cursor_take(cursor, ",")) {
        buffer_format(&reader->keys, "%s%.*s.%.*s", reader->keys.length ? " AND " : "",
                      TEXT_ARGS(table->alias), TEXT_ARGS(cursor_text(cursor)));
        cursor_next(cursor);
    }
    return cursor_take(cursor, ")");
}

static void add_link(Reader *reader, const Cursor *cursor, uint32_t start) {
    reader->links =
        hash_pair(reader->links, sql_scan_hash(cursor->dialect, cursor_taken(cursor, start)));
}

// orders AS sales.orders PRIMARY KEY (id)
static bool read_table(Reader *reader, Cursor cursor) {
    uint32_t start = cursor.current.start;
    Cursor alias = cursor;
    Cursor next = cursor_after(cursor);
    bool aliased = cursor_take(&next, "as");
    cursor = aliased ? next : cursor;
    Target source;
    if (!cursor_at_name(&alias) || !cursor_take_target(&cursor, &source)) {
        return false;
    }
    while (!aliased && alias.current.end < source.at.end) {
        cursor_next(&alias);
    }
    LogicalTable table = {key_at(&alias),
                          cursor_text(&alias),
                          span_text(source.at),
                          {.place = start},
                          source.table.name};
    PUSH(cursor.worker->scratch, reader->model.tables, table);
    while (cursor_take_phrase(&cursor, "primary key") || cursor_take(&cursor, "unique")) {
        if (!take_key(reader, &cursor, &table)) {
            return false;
        }
    }
    add_link(reader, &cursor, start);
    return take_descriptions(&cursor);
}

// placed_by AS orders (customer_id) REFERENCES customers (id)
static bool read_relationship(Reader *reader, Cursor cursor) {
    uint32_t start = cursor.current.start;
    Cursor next = cursor_after(cursor);
    cursor = cursor_take(&next, "as") ? next : cursor;
    const LogicalTable *table = take_table(reader, &cursor);
    if (!table || !take_key(reader, &cursor, table) || !cursor_take(&cursor, "references")) {
        return false;
    }
    table = take_table(reader, &cursor);
    if (!table || (cursor_at(&cursor, "(") && !take_key(reader, &cursor, table))) {
        return false;
    }
    add_link(reader, &cursor, start);
    return cursor_done(&cursor);
}

// orders.total AS sum(amount). A metric that is made of others may have no table.
static bool read_field(Reader *reader, Cursor cursor) {
    Cursor next = cursor_after(cursor);
    SemanticField field = {.formula.is_fact = reader->in_facts};
    if (!cursor_at(&next, ". as") && cursor_take(&cursor, "public private")) {
        next = cursor_after(cursor);
    }
    const LogicalTable *table = cursor_at(&next, ".") ? take_table(reader, &cursor) : NULL;
    if ((table && !cursor_take(&cursor, ".")) || !cursor_at_name(&cursor)) {
        return false;
    }
    field.key = key_at(&cursor);
    field.name = cursor_text(&cursor);
    field.formula.table = table ? (uint32_t)(table - reader->model.tables.items) : NO_TABLE;
    cursor_next(&cursor);
    uint32_t start = cursor.current.start;
    if (!cursor_seek(&cursor, "as")) {
        return false;
    }
    if (cursor.current.start != start) { // NON ADDITIVE BY (day), USING (relationship)
        field.formula.settings = sql_scan_hash(cursor.dialect, cursor_taken(&cursor, start));
        field.formula.reads_all = true;
    }
    cursor_next(&cursor);
    field.formula.place = cursor.current.start;
    while (!cursor_done(&cursor) && !at_description(cursor)) {
        cursor_skip(&cursor);
    }
    if (cursor.previous.end <= field.formula.place) {
        return false;
    }
    field.formula.text = cursor_taken(&cursor, field.formula.place);
    PUSH(cursor.worker->scratch, reader->model.fields, field);
    return take_descriptions(&cursor);
}

static bool read_list(Reader *reader, Cursor *cursor, ItemReader *read) {
    for (bool more = cursor_take(cursor, "("); more; more = cursor_take(cursor, ",")) {
        uint32_t start = cursor->current.start;
        if (cursor_at(cursor, ", )") || !cursor_seek(cursor, ", )") ||
            !read(reader,
                  cursor_over(cursor->worker, cursor->dialect, cursor_taken(cursor, start)))) {
            return false;
        }
    }
    return cursor_take(cursor, ")");
}

static bool read_model(Reader *reader, Cursor *cursor) {
    bool read =
        cursor_take(cursor, "tables") && read_list(reader, cursor, read_table) &&
        (!cursor_take(cursor, "relationships") || read_list(reader, cursor, read_relationship));
    while (read && cursor_take(cursor, "facts dimensions metrics")) {
        reader->in_facts = cursor_follows(cursor, "facts");
        read = read_list(reader, cursor, read_field);
    }
    while (cursor_take_phrase(cursor, "comment =") ||
           cursor_take(cursor, "ai_sql_generation ai_question_categorization copy")) {
        cursor_next(cursor);
    }
    return read && !cursor_has_word(*cursor, "tables relationships facts dimensions metrics");
}

bool semantic_view_translate(Cursor cursor, Patchwork *text, Hash *rest) {
    uint32_t start = cursor.current.start;
    cursor_next(&cursor);
    cursor_take_phrase(&cursor, "or replace");
    Span verb = cursor_taken(&cursor, start);
    if (!cursor_take_phrase(&cursor, "semantic view")) {
        return false;
    }
    start = cursor.previous.start;
    cursor_take_phrase(&cursor, "if not exists");
    if (!cursor_take_target(&cursor, &(Target){0})) {
        return false;
    }
    Span name = cursor_taken(&cursor, start);
    Reader reader = {.model = {cursor.worker, cursor.dialect, .fields_in_tables = true}};
    bool read = read_model(&reader, &cursor);
    // Which rows meet depends on every key, whichever fields a reader takes.
    Text keys = reader.keys.length ? buffer_text(&reader.keys) : text_of("TRUE");
    reader.model.filter =
        (Formula){semantic_text(cursor.worker, keys), reader.links, .place = name.end};
    buffer_free(&reader.keys);
    *rest = sql_scan_hash(cursor.dialect,
                          (Span){cursor.rest.source, cursor.current.start, cursor.rest.end});
    patchwork_add_span(text, verb);
    patchwork_add(text, text_of(" "), verb.end);
    patchwork_add_span(text, name);
    return read && semantic_add_query(&reader.model, text);
}
