// Writes a project as JSON, one model or text to a line. What has its default value is left out.
#include "project/snapshot/snapshot.h"
#include "project/snapshot/words.h"
#include "sql/scan.h"

typedef struct {
    Buffer *out;
    Arena arena;
    Map numbers; // of the sources in `texts`
    VECTOR(const Source *) texts;
} Writer;

static void separate(Writer *writer) {
    char last = writer->out->data[writer->out->length - 1];
    if (last != '{' && last != '[' && last != ':' && last != '\n') {
        buffer_add_char(writer->out, ',');
    }
}

static void add_key(Writer *writer, const char *key) {
    separate(writer);
    if (key) {
        json_add_string(writer->out, text_of(key));
        buffer_add_char(writer->out, ':');
    }
}

// `key` is NULL for an item of an array.
static void begin(Writer *writer, const char *key, char bracket) {
    add_key(writer, key);
    buffer_add_char(writer->out, bracket);
}

static void end(Writer *writer, char bracket) {
    buffer_add_char(writer->out, bracket);
}

static void begin_line(Writer *writer) {
    separate(writer);
    buffer_add_string(writer->out, "\n{");
}

static void add_text(Writer *writer, const char *key, Text text) {
    add_key(writer, key);
    json_add_string(writer->out, text);
}

static void add_string(Writer *writer, const char *key, const char *string) {
    if (string) {
        add_text(writer, key, text_of(string));
    }
}

static void add_name(Writer *writer, const char *key, const Name *name) {
    if (name) {
        add_text(writer, key, name_text(name));
    }
}

static void add_flag(Writer *writer, const char *key, bool set) {
    if (set) {
        add_key(writer, key);
        buffer_add_string(writer->out, "true");
    }
}

static void add_hash(Writer *writer, const char *key, Hash hash) {
    if (!hash_is_zero(hash)) {
        add_key(writer, key);
        buffer_format(writer->out, "\"%016llx%016llx\"", (unsigned long long)hash.high,
                      (unsigned long long)hash.low);
    }
}

// A text is numbered after its origin, so that a reader meets no cycles.
static uint32_t number_of(Writer *writer, const Source *source) {
    const uint32_t *known = map_get(&writer->numbers, map_key(source));
    if (known) {
        return *known;
    }
    if (source->origin) {
        number_of(writer, source->origin);
    }
    uint32_t number = writer->texts.count;
    PUSH(&writer->arena, writer->texts, source);
    *map_slot(&writer->arena, &writer->numbers, map_key(source)) =
        arena_copy(&writer->arena, &number, sizeof number);
    return number;
}

static void add_span(Writer *writer, const char *key, Span span) {
    if (span.source) {
        add_key(writer, key);
        buffer_format(writer->out, "[%u,%u,%u]", number_of(writer, span.source), span.start,
                      span.end);
    }
}

static void add_table(Writer *writer, const char *key, TableName table) {
    begin(writer, key, '{');
    add_name(writer, "catalog", table.catalog);
    add_name(writer, "schema", table.schema);
    add_name(writer, "name", table.name);
    end(writer, '}');
}

static void add_diagnostic(Writer *writer, const char *key, const Diagnostic *diagnostic) {
    begin(writer, key, '{');
    add_string(writer, "severity", snapshot_severities[diagnostic->severity]);
    add_string(writer, "code", diagnostic->code);
    add_name(writer, "model", diagnostic->model);
    add_span(writer, "at", diagnostic->span);
    add_string(writer, "message", diagnostic->message);
    add_string(writer, "hint", diagnostic->hint);
    end(writer, '}');
}

static void add_statement(Writer *writer, const Dialect *dialect, const Statement *statement) {
    begin(writer, NULL, '{');
    add_string(writer, "role", snapshot_roles[statement->role]);
    add_span(writer, "text", statement->text);
    if (!hash_equal(statement->digest, hash_text(span_text(statement->text)))) {
        if (statement->text.source &&
            hash_equal(statement->digest, sql_scan_hash(dialect, statement->text))) {
            add_string(writer, "digest", SNAPSHOT_TOKENS);
        } else {
            add_hash(writer, "digest", statement->digest);
        }
    }
    add_hash(writer, "when", statement->when);
    add_flag(writer, "doubtful", statement->doubtful);
    add_flag(writer, "direct", statement->direct);
    add_flag(writer, "repeats", statement->repeats);
    add_string(writer, "condition", statement->condition);
    end(writer, '}');
}

// Whether model_add_property would make the same value from its text.
static bool stands_alone(const Property *property) {
    const Source *source = property->value.source;
    if (!source || span_text(property->value).length != source->text.length ||
        source->origin != property->at.source) {
        return !source;
    }
    const SourceSegment *first = source->segments.items;
    return source->origin ? source->segments.count == 1 && !first->verbatim && !first->offset &&
                                first->origin_offset == property->at.start
                          : !source->path;
}

static void add_property(Writer *writer, const Property *property) {
    begin(writer, NULL, '{');
    add_string(writer, "key", property->key);
    if (stands_alone(property)) {
        add_text(writer, "value", span_text(property->value));
    } else {
        add_span(writer, "value", property->value);
    }
    add_string(writer, "effect", snapshot_effects[property->effect]);
    add_span(writer, "at", property->at);
    end(writer, '}');
}

static void add_column(Writer *writer, const DeclaredColumn *column) {
    begin(writer, NULL, '{');
    add_name(writer, "name", column->name);
    add_name(writer, "key", column->key);
    add_name(writer, "type", column->type);
    add_hash(writer, "content", column->content);
    add_span(writer, "at", column->at);
    end(writer, '}');
}

static void add_dependency(Writer *writer, const Dependency *dependency) {
    begin(writer, NULL, '{');
    add_table(writer, "table", dependency->table);
    add_flag(writer, "guessed", !dependency->certain);
    end(writer, '}');
}

static void add_side_input(Writer *writer, const SideInput *input) {
    begin(writer, NULL, '{');
    add_table(writer, "table", input->table);
    add_string(writer, "through", input->through);
    add_flag(writer, "upstream", input->upstream);
    end(writer, '}');
}

// Adds the array `key`, unless it is empty. `add` writes `*item`.
#define ADD_LIST(writer, key, vector, type, add)                                                   \
    if ((vector).count) {                                                                          \
        begin(writer, key, '[');                                                                   \
        EACH (type, item, vector) {                                                                \
            add;                                                                                   \
        }                                                                                          \
        end(writer, ']');                                                                          \
    }

static void add_consumer(Writer *writer, const Consumer *consumer) {
    begin(writer, NULL, '{');
    add_string(writer, "kind", consumer->kind);
    add_name(writer, "name", consumer->name);
    ADD_LIST(writer, "columns", consumer->columns, const Name *, add_name(writer, NULL, *item))
    add_span(writer, "at", consumer->at);
    add_string(writer, "owner", consumer->owner);
    add_span(writer, "query", consumer->query);
    add_string(writer, "selector", consumer->selector);
    add_hash(writer, "digest", consumer->digest);
    end(writer, '}');
}

static void add_cause(Writer *writer, const Cause *cause) {
    begin(writer, NULL, '{');
    add_name(writer, "what", cause->what);
    add_string(writer, "value", cause->value);
    add_hash(writer, "digest", cause->digest);
    add_span(writer, "at", cause->at);
    end(writer, '}');
}

static void add_model(Writer *writer, const Project *project, const Model *model) {
    begin_line(writer);
    add_name(writer, "name", model->name);
    add_name(writer, "id", model->id);
    add_table(writer, "table", model->table);
    add_string(writer, "relation", model->relation);
    ADD_LIST(writer, "other_tables", model->other_tables, const TableName,
             add_table(writer, NULL, *item))
    add_string(writer, "language", snapshot_languages[model->language]);
    add_string(writer, "storage", snapshot_storages[model->storage]);
    add_string(writer, "dialect", model->dialect == project->dialect ? NULL : model->dialect->name);
    add_span(writer, "at", model->at);
    ADD_LIST(writer, "statements", model->statements, const Statement,
             add_statement(writer, model->dialect, item))
    ADD_LIST(writer, "properties", model->properties, const Property, add_property(writer, item))
    ADD_LIST(writer, "columns", model->columns, const DeclaredColumn, add_column(writer, item))
    if (model->columns_rule != COLUMNS_BY_NAME) {
        add_string(writer, "columns_rule", snapshot_column_rules[model->columns_rule]);
    }
    ADD_LIST(writer, "added_columns", model->added_columns, const DeclaredColumn,
             add_column(writer, item))
    ADD_LIST(writer, "dependencies", model->dependencies, const Dependency,
             add_dependency(writer, item))
    ADD_LIST(writer, "side_inputs", model->side_inputs, const SideInput,
             add_side_input(writer, item))
    ADD_LIST(writer, "consumers", model->consumers, const Consumer, add_consumer(writer, item))
    ADD_LIST(writer, "contract", model->contract, const Name *, add_name(writer, NULL, *item))
    ADD_LIST(writer, "causes", model->causes, const Cause *, add_cause(writer, *item))
    add_flag(writer, "fails", model->fails);
    if (model->opaque) {
        add_diagnostic(writer, "opaque", model->opaque);
    }
    add_flag(writer, "reads_anything", model->reads_anything);
    add_flag(writer, "unknowable", model->unknowable);
    end(writer, '}');
}

// Written in place: the rest of its file may be in no model, and may hold a role's password.
static void add_access(Writer *writer, Span statement) {
    begin_line(writer);
    add_string(writer, "text", text_copy(&writer->arena, span_text(statement)));
    end(writer, '}');
}

static void add_function(Writer *writer, const ProjectFunction *function) {
    begin_line(writer);
    add_name(writer, "name", function->name);
    add_span(writer, "definition", function->definition);
    begin(writer, "traits", '[');
    for (unsigned bit = 0; snapshot_traits[bit]; bit++) {
        add_string(writer, NULL, function->traits >> bit & 1 ? snapshot_traits[bit] : NULL);
    }
    end(writer, ']');
    end(writer, '}');
}

static void add_segment(Writer *writer, const SourceSegment *segment) {
    separate(writer);
    buffer_format(writer->out, "[%u,%u,%s]", segment->offset, segment->origin_offset,
                  segment->verbatim ? "true" : "false");
}

static void add_source(Writer *writer, const Source *source) {
    begin_line(writer);
    add_string(writer, "path", source->path);
    add_text(writer, "text", source->text);
    if (source->origin) {
        add_key(writer, "origin");
        buffer_format(writer->out, "%u", number_of(writer, source->origin));
    }
    ADD_LIST(writer, "segments", source->segments, const SourceSegment, add_segment(writer, item))
    end(writer, '}');
}

void snapshot_format(const Project *project, Buffer *out) {
    Writer state = {.out = out};
    Writer *writer = &state;
    buffer_format(out, "{\"format\":\"%s\",\"format_version\":%d", SNAPSHOT_FORMAT,
                  SNAPSHOT_FORMAT_VERSION);
    add_string(writer, "kind", snapshot_kinds[project->kind]);
    add_string(writer, "root", project->root);
    add_string(writer, "dialect", project->dialect->name);
    add_name(writer, "default_catalog", project->default_catalog);
    add_name(writer, "default_schema", project->default_schema);
    add_flag(writer, "leaves_defaults", project->leaves_defaults);
    add_flag(writer, "effects_applied", project->effects_applied);
    add_flag(writer, "rendered", project->rendered);
    begin(writer, "models", '[');
    EACH (Model *, model, project->models) {
        add_model(writer, project, *model);
    }
    end(writer, ']');
    ADD_LIST(writer, "functions", project->functions, const ProjectFunction,
             add_function(writer, item))
    ADD_LIST(writer, "access", project->access, const Span, add_access(writer, *item))
    ADD_LIST(writer, "consumers", project->consumers, const Consumer, add_consumer(writer, item))
    ADD_LIST(writer, "diagnostics", project->diagnostics, const Diagnostic,
             add_diagnostic(writer, NULL, item))
    ADD_LIST(writer, "texts", writer->texts, const Source *, add_source(writer, *item))
    buffer_add_string(out, "}\n");
    arena_free(&writer->arena);
}
