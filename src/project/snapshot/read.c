// Turns a snapshot back into a project. The first fault is recorded, and reading goes on with
// defaults, so that no step has to check for one.
#include "project/dotted.h"
#include "project/snapshot/snapshot.h"
#include "project/snapshot/words.h"

enum {
    MAX_ORIGINS = 64, // behind one text
};

typedef struct {
    Worker *worker;
    Arena *arena;
    Project *project;
    VECTOR(const Source *) texts;
    const Name *model; // that is being read, or NULL
    const char *file;  // of its texts that are written in place
    const char *fault;
} Reader;

static void complain(Reader *reader, const char *key, const char *problem) {
    if (!reader->fault) {
        const char *where =
            reader->model ? text_format(reader->arena, " of model %s", reader->model->text) : "";
        reader->fault = text_format(reader->arena, "\"%s\"%s %s", key, where, problem);
    }
}

// `value` if it is of that kind or absent. `key` names it in the message.
static const Json *expect(Reader *reader, const Json *value, const char *key, JsonKind kind) {
    static const char *const demands[] = {
        [JSON_BOOLEAN] = "must be true or false", [JSON_NUMBER] = "must be a number",
        [JSON_STRING] = "must be a string",       [JSON_ARRAY] = "must be an array",
        [JSON_OBJECT] = "must be an object",
    };
    if (value && value->kind != kind) {
        complain(reader, key, demands[kind]);
        return NULL;
    }
    return value;
}

static const Json *member(Reader *reader, const Json *object, const char *key, JsonKind kind) {
    return expect(reader, json_get(object, key), key, kind);
}

// An array of objects, or NULL.
static const Json *objects(Reader *reader, const Json *object, const char *key) {
    const Json *array = member(reader, object, key, JSON_ARRAY);
    EACH_JSON (item, array) {
        if (item->kind != JSON_OBJECT) {
            complain(reader, key, "must hold only objects");
            return NULL;
        }
    }
    return array;
}

static const Name *read_name(Reader *reader, const Json *object, const char *key) {
    const Json *value = member(reader, object, key, JSON_STRING);
    return value ? intern(reader->worker, value->text) : NULL;
}

static const Name *need_name(Reader *reader, const Json *object, const char *key) {
    const Name *name = read_name(reader, object, key);
    if (!name) {
        complain(reader, key, "is missing");
    }
    return name ? name : intern_string(reader->worker, "");
}

static const char *read_string(Reader *reader, const Json *object, const char *key) {
    const Json *value = member(reader, object, key, JSON_STRING);
    return value ? text_copy(reader->arena, value->text) : NULL;
}

static bool read_flag(Reader *reader, const Json *object, const char *key) {
    return json_is_true(member(reader, object, key, JSON_BOOLEAN));
}

// A whole number below `limit`.
static uint32_t read_index(Reader *reader, const Json *value, const char *key, size_t limit) {
    char *end = NULL;
    long long number = strtoll(json_text(value).data, &end, 10);
    if (!value || value->kind != JSON_NUMBER || *end || number < 0 || (size_t)number >= limit) {
        complain(reader, key, "has a number that is missing or out of range");
        return 0;
    }
    return (uint32_t)number;
}

static unsigned find_word(Reader *reader, const Json *value, const char *key,
                          const char *const *words) {
    Buffer choices = {0};
    for (unsigned i = 0; words[i]; i++) {
        if (text_equal(value->text, text_of(words[i]))) {
            return i;
        }
    }
    for (unsigned i = 0; words[i]; i++) {
        buffer_format(&choices, "%s %s", i ? "," : "must be one of", words[i]);
    }
    complain(reader, key, buffer_finish(&choices, reader->arena).data);
    return 0;
}

static unsigned read_word(Reader *reader, const Json *object, const char *key,
                          const char *const *words, unsigned otherwise) {
    const Json *value = json_get(object, key);
    return value ? find_word(reader, value, key, words) : otherwise;
}

static const Dialect *read_dialect(Reader *reader, const Json *object, const Dialect *otherwise) {
    const Json *value = member(reader, object, "dialect", JSON_STRING);
    const Dialect *dialect = value ? dialect_find(value->text) : otherwise;
    if (!dialect) {
        complain(reader, "dialect", "is not a dialect that lineage knows");
    }
    return dialect ? dialect : otherwise;
}

// 32 hexadecimal digits are a hash; any other string stands for its own hash.
static Hash read_hash(Reader *reader, const Json *object, const char *key) {
    Text text = json_text(member(reader, object, key, JSON_STRING));
    if (text.length != 32 || strspn(text.data, "0123456789abcdef") != 32) {
        return text.length ? hash_text(text) : (Hash){0};
    }
    char high[17] = {0};
    memcpy(high, text.data, 16);
    return (Hash){strtoull(text.data + 16, NULL, 16), strtoull(high, NULL, 16)};
}

static Source *keep_text(Reader *reader, const char *path, Text text) {
    return source_new(reader->arena, path, (Text){text_copy(reader->arena, text), text.length});
}

static Span read_span(Reader *reader, const Json *object, const char *key) {
    const Json *value = json_get(object, key);
    if (!value || value->kind == JSON_STRING) {
        return value ? span_of(keep_text(reader, reader->file, value->text)) : (Span){0};
    }
    const Json *first = value->kind == JSON_ARRAY ? value->first : NULL;
    if (!first || !first->next) {
        complain(reader, key, "must be a string or [text, start, end]");
        return (Span){0};
    }
    uint32_t number = read_index(reader, first, key, reader->texts.count);
    if (reader->fault) {
        return (Span){0};
    }
    const Source *source = reader->texts.items[number];
    uint32_t end = read_index(reader, first->next->next, key, source->text.length + 1);
    return (Span){source, read_index(reader, first->next, key, (size_t)end + 1), end};
}

static void read_origin(Reader *reader, const Json *object, Source *source) {
    uint32_t number = read_index(reader, json_get(object, "origin"), "origin", reader->texts.count);
    if (reader->fault) {
        return;
    }
    source->origin = reader->texts.items[number];
    unsigned origins = 0;
    for (const Source *behind = source->origin; behind; behind = behind->origin) {
        origins++;
    }
    if (origins > MAX_ORIGINS) {
        complain(reader, "origin", "leads through too many texts");
    }
    EACH_JSON (item, member(reader, object, "segments", JSON_ARRAY)) {
        const Json *second = item->first ? item->first->next : NULL;
        SourceSegment segment = {read_index(reader, item->first, "segments", UINT32_MAX),
                                 read_index(reader, second, "segments", UINT32_MAX),
                                 second && json_is_true(second->next)};
        PUSH(reader->arena, source->segments, segment);
    }
}

static void read_text(Reader *reader, const Json *object) {
    Source *source = keep_text(reader, read_string(reader, object, "path"),
                               json_text(member(reader, object, "text", JSON_STRING)));
    if (json_get(object, "origin")) {
        read_origin(reader, object, source);
    }
    PUSH(reader->arena, reader->texts, source);
}

static TableName read_table(Reader *reader, const Dialect *dialect, const Json *value,
                            const char *key) {
    if (value && value->kind == JSON_OBJECT) {
        return (TableName){read_name(reader, value, "catalog"), read_name(reader, value, "schema"),
                           read_name(reader, value, "name")};
    }
    return dotted_parse(reader->worker, dialect,
                        json_text(expect(reader, value, key, JSON_STRING)));
}

static TableName need_table(Reader *reader, const Dialect *dialect, const Json *value,
                            const char *key) {
    TableName table = read_table(reader, dialect, value, key);
    if (!table.name) {
        complain(reader, key, "must name a table");
    }
    return table;
}

static Diagnostic read_diagnostic(Reader *reader, const Json *object) {
    const char *code = read_string(reader, object, "code");
    return (Diagnostic){
        .severity = read_word(reader, object, "severity", snapshot_severities, SEVERITY_NOTE),
        .code = code ? code : "snapshot",
        .model = read_name(reader, object, "model"),
        .span = read_span(reader, object, "at"),
        .message = need_name(reader, object, "message")->text,
        .hint = read_string(reader, object, "hint"),
    };
}

static void read_statement(Reader *reader, Model *model, const Json *object) {
    Statement statement = {
        .role = read_word(reader, object, "role", snapshot_roles, STATEMENT_QUERY),
        .text = read_span(reader, object, "text"),
        .digest = read_hash(reader, object, "digest"),
        .when = read_hash(reader, object, "when"),
        .doubtful = read_flag(reader, object, "doubtful"),
        .direct = read_flag(reader, object, "direct"),
        .repeats = read_flag(reader, object, "repeats"),
        .condition = read_string(reader, object, "condition"),
    };
    if (!statement.text.source) {
        complain(reader, "text", "is missing");
    } else if (text_is(json_get_text(object, "digest"), SNAPSHOT_TOKENS)) {
        statement.digest = sql_scan_hash(model->dialect, statement.text);
    }
    PUSH(reader->arena, model->statements, statement);
}

static void read_property(Reader *reader, Model *model, const Json *object) {
    const char *key = need_name(reader, object, "key")->text;
    Effect effect = read_word(reader, object, "effect", snapshot_effects, EFFECT_ROWS);
    Span at = read_span(reader, object, "at");
    const Json *value = json_get(object, "value");
    if (value && (value->kind == JSON_ARRAY || value->kind == JSON_OBJECT)) {
        Property property = {key, read_span(reader, object, "value"), effect, at};
        PUSH(reader->arena, model->properties, property);
    } else {
        model_add_property(reader->arena, model, key, json_text(value), effect, at);
    }
}

static DeclaredColumns read_columns(Reader *reader, const Dialect *dialect, const Json *array) {
    DeclaredColumns columns = {0};
    EACH_JSON (object, array) {
        DeclaredColumn column = {
            .name = need_name(reader, object, "name"),
            .key = read_name(reader, object, "key"),
            .type = read_name(reader, object, "type"),
            .content = read_hash(reader, object, "content"),
            .at = read_span(reader, object, "at"),
        };
        if (!column.key) {
            column.key = dialect_fold(reader->worker, dialect->column_case, column.name, false);
        }
        PUSH(reader->arena, columns, column);
    }
    return columns;
}

static void read_consumer(Reader *reader, Consumers *consumers, const Json *object) {
    Consumer consumer = {.kind = need_name(reader, object, "kind")->text,
                         .name = need_name(reader, object, "name"),
                         .at = read_span(reader, object, "at"),
                         .owner = read_string(reader, object, "owner"),
                         .query = read_span(reader, object, "query"),
                         .selector = read_string(reader, object, "selector"),
                         .digest = read_hash(reader, object, "digest")};
    EACH_JSON (column, member(reader, object, "columns", JSON_ARRAY)) {
        PUSH(reader->arena, consumer.columns, intern(reader->worker, column->text));
    }
    PUSH(reader->arena, *consumers, consumer);
}

static void read_cause(Reader *reader, Model *model, const Json *object) {
    Cause cause = {need_name(reader, object, "what"), read_string(reader, object, "value"),
                   read_hash(reader, object, "digest"), read_span(reader, object, "at")};
    PUSH(reader->arena, model->causes, arena_copy(reader->arena, &cause, sizeof cause));
}

static void read_tables(Reader *reader, Model *model, const Json *object) {
    const Dialect *dialect = model->dialect;
    const Json *table =
        json_get(object, "table") ? json_get(object, "table") : json_get(object, "name");
    // A model that SQL cannot name has an id and an empty table.
    model->table = model->id ? read_table(reader, dialect, table, "table")
                             : need_table(reader, dialect, table, "table");
    EACH_JSON (other, member(reader, object, "other_tables", JSON_ARRAY)) {
        PUSH(reader->arena, model->other_tables,
             need_table(reader, dialect, other, "other_tables"));
    }
    EACH_JSON (item, objects(reader, object, "dependencies")) {
        Dependency dependency = {need_table(reader, dialect, json_get(item, "table"), "table"),
                                 !read_flag(reader, item, "guessed")};
        PUSH(reader->arena, model->dependencies, dependency);
    }
    EACH_JSON (item, objects(reader, object, "side_inputs")) {
        const char *through = read_string(reader, item, "through");
        SideInput input = {need_table(reader, dialect, json_get(item, "table"), "table"),
                           through ? through : "other means", read_flag(reader, item, "upstream")};
        PUSH(reader->arena, model->side_inputs, input);
    }
}

static Model *read_model(Reader *reader, const Json *object) {
    Model *model = NEW(reader->arena, Model);
    reader->model = NULL;
    reader->model = model->name = need_name(reader, object, "name");
    reader->file = read_string(reader, object, "file");
    reader->file = reader->file ? reader->file : model->name->text;
    model->id = read_name(reader, object, "id");
    model->relation = read_string(reader, object, "relation");
    model->language = read_word(reader, object, "language", snapshot_languages, LANGUAGE_SQL);
    model->storage = read_word(reader, object, "storage", snapshot_storages, STORAGE_TABLE);
    model->dialect = read_dialect(reader, object, reader->project->dialect);
    model->at = read_span(reader, object, "at");
    read_tables(reader, model, object);
    EACH_JSON (item, objects(reader, object, "statements")) {
        read_statement(reader, model, item);
    }
    EACH_JSON (item, objects(reader, object, "properties")) {
        read_property(reader, model, item);
    }
    model->columns = read_columns(reader, model->dialect, objects(reader, object, "columns"));
    model->columns_rule =
        read_word(reader, object, "columns_rule", snapshot_column_rules, COLUMNS_BY_NAME);
    model->added_columns =
        read_columns(reader, model->dialect, objects(reader, object, "added_columns"));
    EACH_JSON (item, objects(reader, object, "consumers")) {
        read_consumer(reader, &model->consumers, item);
    }
    EACH_JSON (key, member(reader, object, "contract", JSON_ARRAY)) {
        PUSH(reader->arena, model->contract, intern(reader->worker, key->text));
    }
    EACH_JSON (item, objects(reader, object, "causes")) {
        read_cause(reader, model, item);
    }
    if (member(reader, object, "opaque", JSON_OBJECT)) {
        Diagnostic why = read_diagnostic(reader, json_get(object, "opaque"));
        why.model = why.model ? why.model : model->name;
        model->opaque = arena_copy(reader->arena, &why, sizeof why);
    } else if (model->language == LANGUAGE_PYTHON) {
        model_make_opaque(reader->arena, model, SEVERITY_NOTE, "python", model->at,
                          "it is a Python model", NULL);
    }
    model->fails = model->opaque && read_flag(reader, object, "fails");
    model->reads_anything = read_flag(reader, object, "reads_anything");
    model->unknowable = read_flag(reader, object, "unknowable");
    return model;
}

static void read_function(Reader *reader, const Json *object) {
    ProjectFunction function = {.name = need_name(reader, object, "name")->lower,
                                .definition = read_span(reader, object, "definition")};
    EACH_JSON (trait, member(reader, object, "traits", JSON_ARRAY)) {
        function.traits |= 1U << find_word(reader, trait, "traits", snapshot_traits);
    }
    PUSH(reader->arena, reader->project->functions, function);
}

static void read_project(Reader *reader, const Json *document) {
    Project *project = reader->project;
    project->kind = read_word(reader, document, "kind", snapshot_kinds, PROJECT_PLAIN);
    project->root = read_string(reader, document, "root");
    project->root = project->root ? project->root : "";
    project->dialect = read_dialect(reader, document, dialect_get(DIALECT_DUCKDB));
    project->default_catalog = read_name(reader, document, "default_catalog");
    project->default_schema = read_name(reader, document, "default_schema");
    EACH_JSON (item, objects(reader, document, "texts")) {
        read_text(reader, item);
    }
    EACH_JSON (item, objects(reader, document, "functions")) {
        read_function(reader, item);
    }
    project->leaves_defaults = read_flag(reader, document, "leaves_defaults");
    project->effects_applied = read_flag(reader, document, "effects_applied");
    project->rendered = read_flag(reader, document, "rendered");
    EACH_JSON (item, objects(reader, document, "access")) {
        Span statement = read_span(reader, item, "text");
        if (statement.source) {
            PUSH(reader->arena, project->access, statement);
        }
    }
    EACH_JSON (item, objects(reader, document, "consumers")) {
        read_consumer(reader, &project->consumers, item);
    }
    EACH_JSON (item, objects(reader, document, "diagnostics")) {
        PUSH(reader->arena, project->diagnostics, read_diagnostic(reader, item));
    }
    if (!json_get(document, "models")) {
        complain(reader, "models", "is missing");
    }
    EACH_JSON (item, objects(reader, document, "models")) {
        PUSH(reader->arena, project->models, read_model(reader, item));
    }
}

static bool can_read(Reader *reader, const Json *document, const char *path,
                     Diagnostics *diagnostics) {
    uint32_t version =
        read_index(reader, json_get(document, "format_version"), "format_version", UINT32_MAX);
    if (version > SNAPSHOT_FORMAT_VERSION) {
        diagnose(reader->arena, diagnostics, SEVERITY_ERROR, "snapshot-version", (Span){0},
                 "%s is a snapshot of format version %u, which is newer than this lineage can "
                 "read (version %d)",
                 path, version, SNAPSHOT_FORMAT_VERSION)
            ->hint = "upgrade lineage, or make the snapshot again with this one";
    } else if (!version) {
        complain(reader, "format_version", "must be at least 1");
    }
    return version <= SNAPSHOT_FORMAT_VERSION;
}

bool snapshot_recognise(Text head) {
    char format[128];
    return json_peek(head, "format", 1, format) && strcmp(format, SNAPSHOT_FORMAT) == 0;
}

Project *snapshot_load(Pool *pool, JsonInput input, Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Reader reader = {.worker = worker, .arena = worker->arena};
    Arena values = {0};
    const Json *document = json_read(worker, &values, input, diagnostics);
    if (document && can_read(&reader, document, input.path, diagnostics)) {
        reader.project = NEW(worker->arena, Project);
        read_project(&reader, document);
    }
    arena_free(&values);
    if (reader.fault) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "invalid-snapshot", (Span){0},
                 "%s is not a valid snapshot: %s", input.path, reader.fault);
        return NULL;
    }
    if (reader.project) {
        project_finish(worker, reader.project);
    }
    return reader.project;
}
