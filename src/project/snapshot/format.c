// Writes a project as JSON, one model or text to a line. What has its default value is left out.
#include "files/document.h"
#include "project/snapshot/snapshot.h"
#include "project/snapshot/words.h"
#include "sql/scan.h"

typedef struct {
    Document document;
    Arena arena;
    Map numbers; // of the sources in `texts`
    VECTOR(const Source *) texts;
} Writer;

static void add_string(Writer *writer, const char *key, const char *string) {
    if (string) {
        document_text(&writer->document, key, text_of(string));
    }
}

static void add_name(Writer *writer, const char *key, const Name *name) {
    if (name) {
        document_text(&writer->document, key, name_text(name));
    }
}

static void add_flag(Writer *writer, const char *key, bool set) {
    if (set) {
        document_bool(&writer->document, key, true);
    }
}

static void add_hash(Writer *writer, const char *key, Hash hash) {
    if (!hash_is_zero(hash)) {
        add_string(writer, key,
                   text_format(&writer->arena, "%016llx%016llx", (unsigned long long)hash.high,
                               (unsigned long long)hash.low));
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
        document_array(&writer->document, key);
        document_number(&writer->document, NULL, number_of(writer, span.source));
        document_number(&writer->document, NULL, span.start);
        document_number(&writer->document, NULL, span.end);
        document_end_array(&writer->document);
    }
}

static void add_table(Writer *writer, const char *key, TableName table) {
    document_object(&writer->document, key);
    add_name(writer, "catalog", table.catalog);
    add_name(writer, "schema", table.schema);
    add_name(writer, "name", table.name);
    document_end_object(&writer->document);
}

static void add_diagnostic(Writer *writer, const char *key, const Diagnostic *diagnostic) {
    document_object(&writer->document, key);
    add_string(writer, "severity", snapshot_severities[diagnostic->severity]);
    add_string(writer, "code", diagnostic->code);
    add_name(writer, "model", diagnostic->model);
    add_span(writer, "at", diagnostic->span);
    add_string(writer, "message", diagnostic->message);
    add_string(writer, "hint", diagnostic->hint);
    document_end_object(&writer->document);
}

static void add_statement(Writer *writer, const Dialect *dialect, const Statement *statement) {
    document_object(&writer->document, NULL);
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
    document_end_object(&writer->document);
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
    document_object(&writer->document, NULL);
    add_string(writer, "key", property->key);
    if (stands_alone(property)) {
        document_text(&writer->document, "value", span_text(property->value));
    } else {
        add_span(writer, "value", property->value);
    }
    add_string(writer, "effect", snapshot_effects[property->effect]);
    add_span(writer, "at", property->at);
    document_end_object(&writer->document);
}

static void add_column(Writer *writer, const DeclaredColumn *column) {
    document_object(&writer->document, NULL);
    add_name(writer, "name", column->name);
    add_name(writer, "key", column->key);
    add_name(writer, "type", column->type);
    add_hash(writer, "content", column->content);
    add_span(writer, "at", column->at);
    document_end_object(&writer->document);
}

static void add_dependency(Writer *writer, const Dependency *dependency) {
    document_object(&writer->document, NULL);
    add_table(writer, "table", dependency->table);
    add_flag(writer, "guessed", !dependency->certain);
    document_end_object(&writer->document);
}

static void add_side_input(Writer *writer, const SideInput *input) {
    document_object(&writer->document, NULL);
    add_table(writer, "table", input->table);
    add_string(writer, "through", input->through);
    add_flag(writer, "upstream", input->upstream);
    document_end_object(&writer->document);
}

// Adds the array `key`, unless it is empty. `add` writes `*item`.
#define ADD_LIST(writer, key, vector, type, add)                                                   \
    if ((vector).count) {                                                                          \
        document_array(&(writer)->document, key);                                                  \
        EACH (type, item, vector) {                                                                \
            add;                                                                                   \
        }                                                                                          \
        document_end_array(&(writer)->document);                                                   \
    }

static void add_consumer(Writer *writer, const Consumer *consumer) {
    document_object(&writer->document, NULL);
    add_string(writer, "kind", consumer->kind);
    add_name(writer, "name", consumer->name);
    ADD_LIST(writer, "columns", consumer->columns, const Name *, add_name(writer, NULL, *item))
    add_span(writer, "at", consumer->at);
    add_string(writer, "owner", consumer->owner);
    add_span(writer, "query", consumer->query);
    add_string(writer, "selector", consumer->selector);
    add_hash(writer, "digest", consumer->digest);
    document_end_object(&writer->document);
}

static void add_cause(Writer *writer, const Cause *cause) {
    document_object(&writer->document, NULL);
    add_name(writer, "what", cause->what);
    add_string(writer, "value", cause->value);
    add_hash(writer, "digest", cause->digest);
    add_span(writer, "at", cause->at);
    document_end_object(&writer->document);
}

static void add_model(Writer *writer, const Project *project, const Model *model) {
    document_object(&writer->document, NULL);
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
    document_end_object(&writer->document);
}

// Written in place: the rest of its file may be in no model, and may hold a role's password.
static void add_access(Writer *writer, Span statement) {
    document_object(&writer->document, NULL);
    add_string(writer, "text", text_copy(&writer->arena, span_text(statement)));
    document_end_object(&writer->document);
}

static void add_function(Writer *writer, const ProjectFunction *function) {
    document_object(&writer->document, NULL);
    add_name(writer, "name", function->name);
    add_span(writer, "definition", function->definition);
    document_array(&writer->document, "traits");
    for (unsigned bit = 0; snapshot_traits[bit]; bit++) {
        add_string(writer, NULL, function->traits >> bit & 1 ? snapshot_traits[bit] : NULL);
    }
    document_end_array(&writer->document);
    document_end_object(&writer->document);
}

static void add_segment(Writer *writer, const SourceSegment *segment) {
    document_array(&writer->document, NULL);
    document_number(&writer->document, NULL, segment->offset);
    document_number(&writer->document, NULL, segment->origin_offset);
    document_bool(&writer->document, NULL, segment->verbatim);
    document_end_array(&writer->document);
}

static void add_source(Writer *writer, const Source *source) {
    document_object(&writer->document, NULL);
    add_string(writer, "path", source->path);
    document_text(&writer->document, "text", source->text);
    if (source->origin) {
        document_number(&writer->document, "origin", number_of(writer, source->origin));
    }
    ADD_LIST(writer, "segments", source->segments, const SourceSegment, add_segment(writer, item))
    document_end_object(&writer->document);
}

void snapshot_format(const Project *project, Buffer *out) {
    Writer state = {0};
    Writer *writer = &state;
    document_open(&writer->document, out);
    writer->document.keeps_bytes = true;
    add_string(writer, "format", SNAPSHOT_FORMAT);
    document_number(&writer->document, "format_version", SNAPSHOT_FORMAT_VERSION);
    add_string(writer, "kind", snapshot_kinds[project->kind]);
    add_string(writer, "root", project->root);
    add_string(writer, "dialect", project->dialect->name);
    add_name(writer, "default_catalog", project->default_catalog);
    add_name(writer, "default_schema", project->default_schema);
    add_flag(writer, "leaves_defaults", project->leaves_defaults);
    add_flag(writer, "effects_applied", project->effects_applied);
    add_flag(writer, "rendered", project->rendered);
    document_array(&writer->document, "models");
    EACH (Model *, model, project->models) {
        add_model(writer, project, *model);
    }
    document_end_array(&writer->document);
    ADD_LIST(writer, "functions", project->functions, const ProjectFunction,
             add_function(writer, item))
    ADD_LIST(writer, "access", project->access, const Span, add_access(writer, *item))
    ADD_LIST(writer, "consumers", project->consumers, const Consumer, add_consumer(writer, item))
    ADD_LIST(writer, "diagnostics", project->diagnostics, const Diagnostic,
             add_diagnostic(writer, NULL, item))
    ADD_LIST(writer, "texts", writer->texts, const Source *, add_source(writer, *item))
    document_close(&writer->document);
    arena_free(&writer->arena);
}
