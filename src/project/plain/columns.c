#include "project/plain/columns.h"

#define TYPE_ENDS                                                                                  \
    COLUMN_CONSTRAINTS                                                                             \
    " constraint collate as identity autoincrement encode distkey "                                \
    "sortkey materialized alias ephemeral codec ttl on masking invisible hidden"
#define AFTER_EXPRESSION                                                                           \
    "persisted stored virtual not null constraint primary unique comment check options"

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

bool description_take(Cursor *cursor) {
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

static bool take_key(Cursor *cursor, ColumnKey *key) {
    bool primary = cursor_take_phrase(cursor, "primary key");
    *key = (ColumnKey){.unique = primary || cursor_take(cursor, "unique")};
    key->not_null = primary || (!key->unique && cursor_take_phrase(cursor, "not null"));
    return key->unique || key->not_null;
}

static void read_constraint(ColumnList *list, Cursor cursor) {
    cursor_add_normal_form(cursor, &list->constraints);
    if (cursor_take(&cursor, "constraint")) {
        cursor_next(&cursor);
    }
    ColumnKey key;
    if (take_key(&cursor, &key)) {
        key.columns = cursor_take_columns(&cursor, cursor.worker->arena);
        PUSH(cursor.worker->arena, list->keys, key);
    }
}

// What follows a column's type. A constraint limits the values, and all else may decide them.
static Hash read_column_options(ColumnList *list, Cursor *cursor, Span name, const Name *key) {
    Arena *arena = cursor->worker->arena;
    Buffer content = {0};
    while (!cursor_done(cursor)) {
        uint32_t start = cursor->current.start;
        ColumnKey found;
        if (take_key(cursor, &found)) {
            PUSH(arena, found.columns, key);
            PUSH(arena, list->keys, found);
            cursor_add_span(cursor, name, &list->constraints);
            cursor_add_span(cursor, cursor_taken(cursor, start), &list->constraints);
        } else if (description_take(cursor)) {
            PUSH(arena, list->descriptions, cursor_taken(cursor, start));
        } else {
            list->computes |= at_computation(cursor);
            cursor_skip(cursor);
            cursor_add_span(cursor, cursor_taken(cursor, start), &content);
        }
    }
    if (content.length) {
        cursor_add_span(cursor, name, &list->options);
        buffer_format(&list->options, " %s,", content.data);
    }
    Hash hash = content.length ? hash_text(buffer_text(&content)) : hash_number(0);
    buffer_free(&content);
    return hash;
}

static bool read_item(ColumnList *list, Cursor cursor, Span item) {
    Worker *worker = cursor.worker;
    if (cursor_at(&cursor, "like")) {
        list->copies = true;
        return true;
    }
    if (at_constraint(cursor)) {
        read_constraint(list, cursor);
        return true;
    }
    if (!cursor_at_name(&cursor)) {
        return false;
    }
    DeclaredColumn column = {.at = item};
    column.name = lexeme_name(worker, cursor.dialect, item.source, cursor.current);
    column.key = cursor_take_column(&cursor);
    Span name = cursor_taken(&cursor, item.start);
    column.type = take_type(&cursor);
    list->computes |= column.type && strstr(column.type->text, "serial");
    Cursor options = cursor;
    // Nested(a, b) is two columns, so the places of those after it are not known.
    list->unplaced |= column.type && text_starts_with(name_text(column.type), "nested");
    column.content = read_column_options(list, &cursor, name, column.key);
    if (list->unplaced || (column.type && strstr(column.type->text, "column_set")) ||
        cursor_seek(&options, "materialized alias ephemeral invisible hidden")) {
        cursor_add_span(&cursor, item, &list->hidden);
        buffer_add_char(&list->hidden, ',');
    } else {
        PUSH(worker->arena, list->columns, column);
    }
    return true;
}

bool column_list_read(Cursor *cursor, ColumnList *list) {
    for (cursor_next(cursor); !cursor_take(cursor, ")"); cursor_take(cursor, ",")) {
        uint32_t start = cursor->current.start;
        while (!cursor_done(cursor) && !cursor_at(cursor, ", )")) {
            skip_type_part(cursor);
        }
        Span item = cursor_taken(cursor, start);
        if (cursor_done(cursor) ||
            !read_item(list, cursor_over(cursor->worker, cursor->dialect, item), item)) {
            return false;
        }
    }
    return true;
}

// ---- Values that no statement gives

static bool at_literal(Cursor cursor) {
    while (cursor_take(&cursor, "( -")) {
    }
    LexemeKind kind = cursor.current.kind;
    bool literal =
        kind == LEXEME_STRING || kind == LEXEME_NUMBER || cursor_at(&cursor, "null true false");
    cursor_next(&cursor);
    while (cursor_take(&cursor, ")")) {
    }
    return literal && cursor.current.kind != LEXEME_SYMBOL;
}

static Filling read_generation(Cursor cursor) {
    if (cursor_at(&cursor, "identity")) {
        return (Filling){.kind = FILLING_IDENTITY};
    }
    if (cursor_at(&cursor, "row transaction_id sequence_number")) {
        return (Filling){.kind = FILLING_STAMP};
    }
    uint32_t start = cursor.current.start;
    for (uint32_t cases = 0;
         !cursor_done(&cursor) && (cases || !cursor_at(&cursor, AFTER_EXPRESSION));) {
        cases += cursor_at(&cursor, "case");
        cases -= cases && cursor_at(&cursor, "end");
        cursor_skip(&cursor);
    }
    return (Filling){FILLING_GENERATED, cursor_taken(&cursor, start)};
}

Filling column_filling(Worker *worker, const Dialect *dialect, Span definition) {
    Cursor cursor = cursor_after(cursor_over(worker, dialect, definition));
    const char *type = cursor_at_name(&cursor) ? cursor_word(&cursor)->text : "";
    if (dialect->id == DIALECT_TSQL && word_is_among(text_of(type), "rowversion timestamp")) {
        return (Filling){.kind = FILLING_STAMP};
    }
    Filling filling = {.kind = strstr(type, "serial") ? FILLING_IDENTITY : FILLING_CONSTANT};
    for (; !cursor_done(&cursor); cursor_skip(&cursor)) {
        Cursor next = cursor_after(cursor);
        if (cursor_at(&cursor, "as")) {
            return read_generation(next);
        }
        if (cursor_at(&cursor, "identity auto_increment autoincrement")) {
            return (Filling){.kind = FILLING_IDENTITY};
        }
        if (cursor_at(&cursor, "ttl") ||
            (cursor_at(&cursor, "on") && cursor_take(&next, "update") &&
             !cursor_at(&next, "cascade restrict no set"))) {
            return (Filling){.kind = FILLING_STAMP};
        }
        if (cursor_at(&cursor, "default") && !cursor_follows(&cursor, "set") && !at_literal(next)) {
            filling.kind = FILLING_DEFAULT;
        }
    }
    return filling;
}
