// CREATE VIEW name WITH METRICS LANGUAGE YAML AS $$ ... $$
#include "files/yaml.h"
#include "project/plain/semantic/semantic.h"

#define DESCRIPTIONS "comment display_name synonyms format"

typedef struct {
    SemanticModel model;
    Span yaml; // where it stands in the statement
} Reader;

static Span as_sql(const Reader *reader, Text text) {
    return semantic_text(reader->model.worker, text);
}

static uint32_t place_of(const Reader *reader, const Yaml *value) {
    return reader->yaml.start + value->at.start;
}

static Hash digest_of(const Yaml *value) {
    Hash digest = hash_pair(hash_number(value->kind), hash_text(value->text));
    EACH (const YamlItem, item, value->items) {
        digest = hash_pair(hash_pair(digest, item->key ? digest_of(item->key) : digest),
                           digest_of(item->value));
    }
    return digest;
}

// Of what it has under other keys. Zero if that is nothing.
static Hash digest_of_others(const Yaml *map, const char *known) {
    Hash digest = {0};
    EACH (const YamlItem, item, map->items) {
        if (!item->key || (!word_is_among(item->key->text, known) &&
                           !word_is_among(item->key->text, DESCRIPTIONS))) {
            digest = hash_pair(hash_pair(digest, item->key ? digest_of(item->key) : digest),
                               digest_of(item->value));
        }
    }
    return digest;
}

static bool read_name(const Reader *reader, const char *name, Text *quoted, const Name **key) {
    Worker *worker = reader->model.worker;
    if (!name || strchr(name, '`')) {
        return false;
    }
    *quoted = text_of(text_format(worker->scratch, "`%s`", name));
    *key = intern_string(worker, name)->lower;
    return true;
}

// A table's name, or a query.
static bool read_source(const Reader *reader, const char *source, LogicalTable *table) {
    if (!source) {
        return false;
    }
    Worker *worker = reader->model.worker;
    Cursor cursor = cursor_over(worker, reader->model.dialect, as_sql(reader, text_of(source)));
    bool is_query = cursor_at(&cursor, "select with (");
    table->source = text_of(text_format(worker->scratch, is_query ? "(%s\n)" : "%s\n", source));
    return is_query || (cursor_take_target(&cursor, &(Target){0}) && cursor_done(&cursor));
}

// USING (k) as an expression that reads the same.
static Span using_as_sql(const Reader *reader, const Yaml *columns, Text left) {
    Buffer text = {0};
    EACH (const YamlItem, item, columns->items) {
        buffer_format(&text, "%s%.*s.%s = %s", text.length ? " AND " : "", TEXT_ARGS(left),
                      item->value->text.data, item->value->text.data);
    }
    Span sql = as_sql(reader, buffer_text(&text));
    buffer_free(&text);
    return sql;
}

static bool read_joins(Reader *reader, const Yaml *joins, Text left) {
    SemanticModel *model = &reader->model;
    for (uint32_t i = 0; joins && i < joins->items.count; i++) {
        const Yaml *join = joins->items.items[i].value;
        const char *on = yaml_get_string(join, "on");
        const Yaml *columns = yaml_get(join, "using");
        LogicalTable table = {.join = {.settings = digest_of_others(join, "name source on joins"),
                                       .table = model->tables.count,
                                       .place = place_of(reader, join)}};
        if (!read_name(reader, yaml_get_string(join, "name"), &table.alias, &table.key) ||
            !read_source(reader, yaml_get_string(join, "source"), &table) || !on == !columns) {
            return false;
        }
        table.join.text = on ? as_sql(reader, text_of(on)) : using_as_sql(reader, columns, left);
        PUSH(model->worker->scratch, model->tables, table);
        if (!read_joins(reader, yaml_get(join, "joins"), table.alias)) {
            return false;
        }
    }
    return !joins || joins->kind == YAML_LIST;
}

static bool read_fields(Reader *reader, const Yaml *fields) {
    SemanticModel *model = &reader->model;
    for (uint32_t i = 0; fields && i < fields->items.count; i++) {
        const Yaml *item = fields->items.items[i].value;
        const Yaml *formula = yaml_get(item, "expr");
        SemanticField field = {0};
        if (!formula ||
            !read_name(reader, yaml_get_string(item, "name"), &field.name, &field.key)) {
            return false;
        }
        Hash others = digest_of_others(item, "name expr");
        field.formula = (Formula){as_sql(reader, formula->text), others, 0,
                                  place_of(reader, formula), .reads_all = !hash_is_zero(others)};
        PUSH(model->worker->scratch, model->fields, field);
    }
    return !fields || fields->kind == YAML_LIST;
}

static bool read_model(Reader *reader, const Yaml *yaml) {
    SemanticModel *model = &reader->model;
    const Yaml *source = yaml_get(yaml, "source");
    const Yaml *filter = yaml_get(yaml, "filter");
    LogicalTable first = {0};
    if (!source || !read_name(reader, "source", &first.alias, &first.key) ||
        !read_source(reader, source->text.data, &first) ||
        !hash_is_zero(digest_of_others(
            yaml, "version source filter joins dimensions fields measures materialization"))) {
        return false;
    }
    first.join.place = place_of(reader, source);
    PUSH(model->worker->scratch, model->tables, first);
    if (filter) {
        model->filter = (Formula){as_sql(reader, filter->text), .place = place_of(reader, filter)};
    }
    return read_joins(reader, yaml_get(yaml, "joins"), first.alias) &&
           read_fields(reader, yaml_get(yaml, "dimensions")) &&
           read_fields(reader, yaml_get(yaml, "fields")) &&
           read_fields(reader, yaml_get(yaml, "measures"));
}

bool metric_view_translate(Cursor cursor, Patchwork *text, Hash *rest) {
    Arena *scratch = cursor.worker->scratch;
    uint32_t start = cursor.current.start;
    if (!cursor_seek(&cursor, "with as")) {
        return false;
    }
    Span head = cursor_taken(&cursor, start);
    if (!cursor_take_phrase(&cursor, "with metrics language yaml")) {
        return false;
    }
    if (cursor_take(&cursor, "comment")) {
        cursor_next(&cursor);
    }
    Cursor end = cursor_after(cursor_after(cursor));
    if (!cursor_take(&cursor, "as") || cursor.current.kind != LEXEME_STRING || !cursor_done(&end)) {
        return false;
    }
    Reader reader = {{.worker = cursor.worker, .dialect = cursor.dialect},
                     lexeme_value(scratch, cursor.dialect, cursor.rest.source, cursor.current)};
    const Yaml *yaml =
        yaml_read(scratch, as_sql(&reader, span_text(reader.yaml)).source, &(Diagnostics){0});
    if (reader.yaml.source != cursor.rest.source || !read_model(&reader, yaml)) {
        return false;
    }
    *rest = digest_of_others(yaml, "source filter joins dimensions fields measures");
    patchwork_add_span(text, head);
    return semantic_add_query(&reader.model, text);
}
