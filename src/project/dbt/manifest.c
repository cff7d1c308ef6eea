// Streams a manifest, keeping of each entry only what the project needs.
#include "project/dbt/manifest.h"

#include "project/dbt/properties.h"

static bool is_among(Text text, const char *const *words) {
    while (*words && !text_equal(text, text_of(*words))) {
        words++;
    }
    return *words != NULL;
}

static bool wants(Text section, Text field) {
    static const char *const sections[] = {"metadata",  "nodes",     "sources",    "macros",
                                           "exposures", "functions", "unit_tests", NULL};
    static const char *const bulky[] = {"docs",          "refs",       "sources",    "metrics",
                                        "compiled_path", "path",       "doc_blocks", "patch_path",
                                        "build_path",    "created_at", NULL};
    return field.length ? !is_among(field, bulky) : is_among(section, sections);
}

void artifact_info_add(Arena *arena, ArtifactInfo *info, const Json *entry) {
    const struct {
        const char *key;
        Text *value;
    } fields[] = {
        {"dbt_schema_version", &info->schema_version}, {"adapter_type", &info->adapter},
        {"invocation_id", &info->invocation},          {"generated_at", &info->generated_at},
        {"project_name", &info->project_name},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (text_is(entry->key, fields[i].key)) {
            *fields[i].value = (Text){text_copy(arena, entry->text), entry->text.length};
        }
    }
}

static const Name *get_name(Manifest *manifest, const Json *object, const char *key) {
    return intern(manifest->worker, json_get_text(object, key));
}

static const Json *get_either(const Json *object, const char *key, const char *other_key) {
    const Json *value = json_get(object, key);
    return value ? value : json_get(object, other_key);
}

// Jinja renders every line break as LF, so a template is kept that way too.
static Text keep_template(Arena *arena, Text text) {
    char *copy = text_copy(arena, text);
    if (!memchr(text.data, '\r', text.length)) {
        return (Text){copy, text.length};
    }
    size_t length = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] != '\r' || text.data[at + 1] != '\n') {
            copy[length++] = (char)(text.data[at] == '\r' ? '\n' : text.data[at]);
        }
    }
    copy[length] = '\0';
    return (Text){copy, length};
}

// A hash of the strings within `value`, whatever the order of an object's members.
static Hash hash_strings(const Json *value) {
    Hash sum = value && value->kind == JSON_STRING && value->text.length ? hash_text(value->text)
                                                                         : (Hash){0};
    EACH_JSON (member, value) {
        Hash hash = hash_strings(member);
        sum.low += hash_is_zero(hash) ? 0 : hash_pair(hash_text(member->key), hash).low;
    }
    return sum;
}

// Only whether the documentation changed matters, and it can be most of a manifest.
static void read_documentation(Arena *arena, Model *model, const Json *entry) {
    static const char *const described[] = {"description", "data_type", "tags", "meta"};
    Hash columns = {0};
    EACH_JSON (column, json_get(entry, "columns")) {
        Hash hash = hash_text(column->key);
        for (size_t i = 0; i < COUNT_OF(described); i++) {
            hash = hash_pair(hash, hash_strings(json_get(column, described[i])));
        }
        columns.low += hash.low;
    }
    property_add_hash(arena, model, "description", hash_strings(json_get(entry, "description")),
                      EFFECT_METADATA);
    property_add_hash(arena, model, "column_descriptions", columns, EFFECT_METADATA);
}

static Hash hash_description(Manifest *manifest, const Json *entry) {
    static const char *const fields[] = {"alias",       "config", "columns",
                                         "description", "meta",   "tags"};
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const Json *value = json_prune(&manifest->arena, json_get(entry, fields[i]));
        buffer_add_string(&text, fields[i]);
        if (value) {
            json_add_value(&text, value);
        }
    }
    Hash hash = hash_text(buffer_text(&text));
    buffer_free(&text);
    return hash;
}

static void read_contract(Manifest *manifest, Model *model, const Json *entry) {
    Arena *arena = manifest->worker->arena;
    const Json *contract = json_get(json_get(entry, "config"), "contract");
    if (!json_is_true(json_get(contract, "enforced")) &&
        !json_is_true(json_get(json_get(entry, "contract"), "enforced"))) {
        return;
    }
    Hash terms = hash_pair(hash_strings(json_get(entry, "constraints")),
                           hash_text(json_get_text(contract, "alias_types")));
    EACH_JSON (column, json_get(entry, "columns")) {
        const Name *name = intern(manifest->worker, column->key);
        const Name *type = get_name(manifest, column, "data_type")->lower;
        terms = hash_pair(terms, hash_strings(json_get(column, "constraints")));
        // A view's contract is only checked: it neither orders nor casts the columns.
        if (model->storage != STORAGE_VIEW) {
            DeclaredColumn declared = {.name = name, .type = type->length ? type : NULL};
            declared.key = json_is_true(json_get(column, "quote")) ? name : NULL;
            declared.at = (Span){model->at.source, 0, 0};
            PUSH(arena, model->columns, declared);
        }
    }
    property_add_hash(arena, model, "contract", terms, EFFECT_LAYOUT);
}

static void add_field(Manifest *manifest, Model *model, const Json *entry, const char *key,
                      Effect effect) {
    const Json *value = json_prune(&manifest->arena, json_get(entry, key));
    if (value && value->first) {
        Buffer text = {0};
        json_add_value(&text, value);
        property_add(manifest->worker->arena, model, key, buffer_text(&text), effect);
        buffer_free(&text);
    } else if (value) {
        property_add(manifest->worker->arena, model, key, value->text, effect);
    }
}

static void read_source(Manifest *manifest, DbtNode *node, const Json *entry) {
    Arena *arena = manifest->worker->arena;
    Model *model = node->model;
    model->storage = STORAGE_SOURCE;
    property_add(arena, model, "database", name_text(node->database), EFFECT_ROWS);
    property_add(arena, model, "schema", name_text(node->schema), EFFECT_ROWS);
    property_add(arena, model, "identifier", name_text(node->alias), EFFECT_ROWS);
    add_field(manifest, model, entry, "external", EFFECT_ROWS);
    add_field(manifest, model, entry, "unrendered_database", EFFECT_METADATA);
    add_field(manifest, model, entry, "unrendered_schema", EFFECT_METADATA);
    node->event_time = get_name(manifest, json_get(entry, "config"), "event_time");
}

static void read_code(Manifest *manifest, DbtNode *node, const Json *entry) {
    const Json *compiled = get_either(entry, "compiled_code", "compiled_sql");
    if (text_is(json_get_text(entry, "language"), "python")) {
        node->model->language = LANGUAGE_PYTHON;
    } else if (compiled && compiled->kind == JSON_STRING && compiled->text.length) {
        node->compiled =
            (Text){text_copy(manifest->worker->arena, compiled->text), compiled->text.length};
    }
    EACH_JSON (cte, json_get(entry, "extra_ctes")) {
        Text sql = json_get_text(cte, "sql");
        PUSH(&manifest->arena, node->ctes,
             (PastedCte){get_name(manifest, cte, "id"),
                         {text_copy(&manifest->arena, sql), sql.length}});
    }
    const Json *depends_on = json_get(entry, "depends_on");
    EACH_JSON (parent, json_get(depends_on, "nodes")) {
        PUSH(&manifest->arena, node->parent_ids, intern(manifest->worker, parent->text));
    }
    EACH_JSON (macro, json_get(depends_on, "macros")) {
        // Old manifests also list those of dbt's that ran the model.
        if (!macro_is_built_in(macro->text)) {
            PUSH(&manifest->arena, node->macros, macro_name(manifest->worker, macro->text));
        }
    }
}

static void read_fqn(Arena *arena, Model *model, const Json *entry) {
    Buffer fqn = {0};
    EACH_JSON (part, json_get(entry, "fqn")) {
        buffer_add_string(&fqn, fqn.length ? "." : "");
        buffer_add(&fqn, part->text);
    }
    property_add(arena, model, PROPERTY_FQN, buffer_text(&fqn), EFFECT_METADATA);
    buffer_free(&fqn);
}

// What follows the type and the package in a unique id: orders, orders.v2, raw.orders.
static const Name *shown_name(Worker *worker, const Name *id) {
    const char *dot = strchr(id->text, '.');
    dot = dot ? strchr(dot + 1, '.') : NULL;
    return dot ? intern_string(worker, dot + 1) : id;
}

static DbtNode *begin_node(Manifest *manifest, DbtNodeType type, const Json *entry) {
    Worker *worker = manifest->worker;
    DbtNode *node = NEW(&manifest->arena, DbtNode);
    Model *model = node->model = NEW(worker->arena, Model);
    node->type = type;
    model->id = intern(worker, entry->key);
    model->name = shown_name(worker, model->id);
    node->name = json_get(entry, "name") ? get_name(manifest, entry, "name") : model->name;
    node->package = get_name(manifest, entry, "package_name");
    node->database = get_name(manifest, entry, "database");
    node->schema = get_name(manifest, entry, "schema");
    node->alias = intern(worker, json_text(get_either(entry, "alias", "identifier")));
    node->alias = node->alias->length ? node->alias : node->name;
    node->materialized = node->strategy = node->event_time = intern_string(worker, "");
    Text relation = json_get_text(entry, "relation_name");
    model->relation = relation.length ? text_copy(worker->arena, relation) : NULL;
    const Name *path = get_name(manifest, entry, "original_file_path");
    Text raw = keep_template(worker->arena, json_text(get_either(entry, "raw_code", "raw_sql")));
    model->at = span_of(source_new(worker->arena, (path->length ? path : model->id)->text, raw));
    return node;
}

static void read_node(Manifest *manifest, DbtNodeType type, const Json *entry) {
    Arena *arena = manifest->worker->arena;
    DbtNode *node = begin_node(manifest, type, entry);
    Model *model = node->model;
    read_code(manifest, node, entry);
    if (type == DBT_OPERATION) {
        PUSH(&manifest->arena, manifest->operations, node);
        return;
    }
    // A public model of another project comes with no file and no code.
    const Json *path = json_get(entry, "original_file_path");
    if (type == DBT_MODEL && path && !path->text.length && !model->at.end && !node->compiled.data) {
        node->type = DBT_SOURCE;
    }
    if (node->type == DBT_SOURCE) {
        read_source(manifest, node, entry);
    } else {
        config_read(manifest->worker, node, entry);
        read_contract(manifest, model, entry);
        read_fqn(arena, model, entry);
        node->described = node->hooks.count ? hash_description(manifest, entry) : (Hash){0};
    }
    if (type == DBT_SEED) {
        const Json *checksum = json_get(entry, "checksum");
        model->language = LANGUAGE_SEED;
        node->content_hashed = text_starts_with(json_get_text(checksum, "name"), "sha");
        add_field(manifest, model, checksum, PROPERTY_CHECKSUM, EFFECT_ROWS);
    } else if (type == DBT_FUNCTION) {
        add_field(manifest, model, entry, "arguments", EFFECT_ROWS);
        add_field(manifest, model, entry, "returns", EFFECT_ROWS);
    }
    add_field(manifest, model, entry, "latest_version", EFFECT_METADATA);
    add_field(manifest, model, entry, "deprecation_date", EFFECT_METADATA);
    read_documentation(arena, model, entry);
    PUSH(&manifest->arena, manifest->nodes, node);
    *map_slot(&manifest->arena, &manifest->by_id, map_key(model->id)) = node;
}

// Adds a test's argument if it is just a column. Returns whether it is.
static bool add_tested_column(Manifest *manifest, NameList *columns, Text argument) {
    Text rest = argument;
    if (!argument.length || word_take(&rest).length != argument.length) {
        return false;
    }
    PUSH(manifest->worker->arena, *columns, intern(manifest->worker, argument));
    return true;
}

// The columns that one of dbt's own tests reads of `parent`. None for any other test.
static NameList tested_columns(Manifest *manifest, const Json *entry, const Json *parent) {
    const Json *test = json_get(entry, "test_metadata");
    const Json *arguments = json_get(test, "kwargs");
    const Name *name = get_name(manifest, test, "name");
    NameList columns = {0};
    if (json_get(test, "namespace") || json_get(json_get(entry, "config"), "where") ||
        !name_among(name, "unique not_null accepted_values relationships")) {
        return columns;
    }
    // A relationship may lead back to its own model, and old manifests do not say which that is.
    const Json *attached = json_get(entry, "attached_node");
    const Json *first = json_first(json_get(json_get(entry, "depends_on"), "nodes"));
    bool own = !attached || text_equal(attached->text, parent->text);
    bool other = name_is(name, "relationships") && (!attached || !own || !first->next);
    Text column = json_text(json_get(arguments, "column_name") ? json_get(arguments, "column_name")
                                                               : json_get(entry, "column_name"));
    if ((own && !add_tested_column(manifest, &columns, column)) ||
        (other && !add_tested_column(manifest, &columns, json_get_text(arguments, "field")))) {
        columns.count = 0;
    }
    return columns;
}

static void read_reader(Manifest *manifest, const char *kind, const Json *entry) {
    const Name *name = intern(manifest->worker,
                              json_get(entry, "name") ? json_get_text(entry, "name") : entry->key);
    EACH_JSON (parent, json_get(json_get(entry, "depends_on"), "nodes")) {
        DbtReader reader = {intern(manifest->worker, parent->text),
                            {kind, name, tested_columns(manifest, entry, parent)}};
        PUSH(&manifest->arena, manifest->readers, reader);
    }
}

static void visit(void *context, Text section, const Json *entry) {
    static const char *const prefixes[] = {
        [DBT_MODEL] = "model.", [DBT_SNAPSHOT] = "snapshot.", [DBT_FUNCTION] = "function.",
        [DBT_SEED] = "seed.",   [DBT_SOURCE] = "source.",     [DBT_OPERATION] = "operation.",
    };
    Manifest *manifest = context;
    if (text_is(section, "metadata")) {
        artifact_info_add(&manifest->arena, &manifest->info, entry);
    } else if (text_is(section, "macros")) {
        macros_add(manifest->worker, &manifest->arena, &manifest->macros, entry);
    } else if (text_is(section, "exposures")) {
        read_reader(manifest, "exposure", entry);
    } else if (text_is(section, "unit_tests") || text_starts_with(entry->key, "test.")) {
        read_reader(manifest, "test", entry);
    }
    for (DbtNodeType type = 0; type < COUNT_OF(prefixes); type++) {
        if (text_starts_with(entry->key, prefixes[type])) {
            read_node(manifest, type, entry);
        }
    }
}

bool manifest_read(Manifest *manifest, JsonInput input, Diagnostics *diagnostics) {
    JsonVisitor visitor = {.wants = wants, .visit = visit, .context = manifest};
    bool read = json_stream(manifest->worker, input, &visitor, diagnostics);
    manifest->digest = visitor.digest;
    macros_finish(&manifest->arena, &manifest->macros);
    return read;
}
