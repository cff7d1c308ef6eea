// Streams a manifest.json into nodes and macros, keeping of each only what a project needs.
#include "project/dbt/context.h"

#include <md5.h>

typedef struct {
    Package *package;
    Source *source;
} MacroText;

typedef struct {
    Manifest *manifest;
    VECTOR(MacroText) macros;
} Reading;

static bool wants(Text section, Text field) {
    if (!field.length) {
        return word_is_among(section, "metadata nodes sources macros functions disabled exposures "
                                      "unit_tests semantic_models metrics");
    }
    return text_is(section, "macros")
               ? word_is_among(field, "package_name original_file_path macro_sql")
               : !word_is_among(field, "docs refs sources metrics compiled_path doc_blocks "
                                       "patch_path build_path created_at");
}

void artifact_info_add(Arena *arena, ArtifactInfo *info, const Json *entry) {
    const struct {
        const char *key;
        Text *value;
    } fields[] = {
        {"dbt_schema_version", &info->schema_version}, {"adapter_type", &info->adapter},
        {"invocation_id", &info->invocation},          {"generated_at", &info->generated_at},
        {"project_name", &info->project_name},         {"project_id", &info->project_id},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (text_is(entry->key, fields[i].key)) {
            *fields[i].value = (Text){text_copy(arena, entry->text), entry->text.length};
        }
    }
}

static const Json *get_either(const Json *object, const char *key, const char *other_key) {
    const Json *value = json_get(object, key);
    return value ? value : json_get(object, other_key);
}

// An id is a type, a package and a name such as orders, orders.v2 or raw.orders.
static Package *package_of(Manifest *manifest, Text id, const char **local) {
    const char *start = id.data + strcspn(id.data, ".");
    start += *start != '\0';
    Text name = {start, strcspn(start, ".")};
    *local = start[name.length] ? start + name.length + 1 : id.data;
    return manifest_package(manifest, intern(manifest->worker, name));
}

static Source *keep_code(Worker *worker, const Json *entry, Text id, Text code) {
    Text path = json_get_text(entry, "original_file_path");
    return source_new(worker->arena, intern(worker, path.length ? path : id)->text,
                      (Text){text_copy(worker->arena, code), code.length});
}

// ---- Nodes

// dbt writes `with<ctes> ` before a query that has no WITH, and `<ctes>, ` after its own.
static Text without_pasted(Arena *arena, Text sql, const Json *ctes) {
    Buffer pasted = {0};
    EACH_JSON (cte, ctes) {
        buffer_format(&pasted, "%s%s", cte == ctes->first ? "" : ", ",
                      json_get_text(cte, "sql").data);
    }
    const char *found =
        pasted.length ? memmem(sql.data, sql.length, pasted.data, pasted.length) : NULL;
    Text before = {sql.data, found ? (size_t)(found - sql.data) : 0};
    const char *after = found ? found + pasted.length : "";
    buffer_free(&pasted);
    bool has_own = text_starts_with(text_of(after), ", ");
    if (!has_own && !(text_ends_with(before, "with") && *after == ' ')) {
        return (Text){text_copy(arena, sql), sql.length};
    }
    before.length -= has_own ? 0 : strlen("with");
    return text_of(text_format(arena, "%.*s%s", TEXT_ARGS(before), after + 1 + has_own));
}

static void read_place(Arena *arena, DbtNode *node, const Json *entry) {
    DbtRelation *place = &node->built_as;
    const Json *parts[] = {json_get(entry, "database"), json_get(entry, "schema"),
                           get_either(entry, "alias", "identifier")};
    for (int part = 0; part < PART_COUNT; part++) {
        place->parts[part] =
            json_text(parts[part]).length ? object_of_json(arena, parts[part]) : NONE;
    }
    if (!place->parts[PART_IDENTIFIER].length) {
        place->parts[PART_IDENTIFIER] = object_string(name_text(node->name));
    }
}

static void read_test(Worker *worker, DbtNode *test, const Json *entry) {
    const Json *generic = json_get(entry, "test_metadata");
    const Json *package = json_get(generic, "namespace");
    const Json *owner = json_get(entry, "attached_node");
    if (!json_get(generic, "name") || !test->parent_ids.count) {
        return;
    }
    test->generic = (GenericTest){
        package ? intern(worker, package->text) : NULL,
        intern(worker, json_get_text(generic, "name")),
        dict_clone(worker->arena, object_of_json(worker->arena, json_get(generic, "kwargs"))),
        owner ? intern(worker, owner->text) : test->parent_ids.items[test->parent_ids.count - 1]};
    dict_remove(test->generic.kwargs, object_word("model"));
    if (json_get(entry, "column_name") && !dict_get(test->generic.kwargs, "column_name").kind) {
        dict_set(worker->arena, test->generic.kwargs, "column_name",
                 object_of_json(worker->arena, json_get(entry, "column_name")));
    }
}

static const char kept_fields[] =
    "fqn path original_file_path source_name version latest_version constraints "
    "deprecation_date external arguments returns checksum relation_name quoting unrendered_config "
    "unrendered_database unrendered_schema";

static void read_fields(Arena *arena, DbtNode *node, const Json *entry) {
    EACH_JSON (field, entry) {
        bool wanted = node->type == DBT_TEST ? text_is(field->key, "fqn")
                                             : word_is_among(field->key, kept_fields);
        if (wanted && (field->kind != JSON_NULL || text_starts_with(field->key, "unrendered_"))) {
            dict_set(arena, node->entry, text_copy(arena, field->key),
                     object_of_json(arena, field));
        }
    }
    EACH_JSON (setting, json_get(entry, "config")) {
        if (setting->first || setting->text.length) {
            config_set(arena, node->config, text_of(text_copy(arena, setting->key)),
                       object_of_json(arena, setting));
        }
    }
    // Old manifests have these beside the config.
    for (int i = 0; i < 3 && node->type == DBT_SOURCE; i++) {
        const Json *meta = i < 2 ? json_get(entry, i ? "meta" : "source_meta")
                                 : json_get(json_get(entry, "config"), "meta");
        if (json_first(meta)) {
            config_set(arena, node->config, text_of("meta"), object_of_json(arena, meta));
        }
    }
}

static void read_node(Manifest *manifest, DbtNodeType type, Text id, const Json *entry) {
    Worker *worker = manifest->worker;
    Arena *arena = worker->arena;
    const char *local = NULL;
    const Package *package = package_of(manifest, id, &local);
    Text code = text_trim(json_text(get_either(entry, "raw_code", "raw_sql")));
    const Json *compiled = get_either(entry, "compiled_code", "compiled_sql");
    const Json *path = json_get(entry, "original_file_path");
    const Name *name = json_get(entry, "name") ? intern(worker, json_get_text(entry, "name"))
                                               : intern_string(worker, local);
    DbtNode *node =
        node_new(worker, type, package, name, local, span_of(keep_code(worker, entry, id, code)));
    // A public model of another project comes with no file and no code.
    node->type = type == DBT_MODEL && path && !path->text.length && !code.length && !compiled
                     ? DBT_SOURCE
                     : type;
    if (text_is(json_get_text(entry, "language"), "python")) {
        node->model->language = LANGUAGE_PYTHON;
    } else if (json_text(compiled).length && type != DBT_TEST) {
        node->compiled = without_pasted(arena, compiled->text, json_get(entry, "extra_ctes"));
    }
    EACH_JSON (parent, json_get(json_get(entry, "depends_on"), "nodes")) {
        PUSH(arena, node->parent_ids, intern(worker, parent->text));
    }
    read_fields(arena, node, entry);
    if (type == DBT_TEST) {
        read_test(worker, node, entry);
    } else {
        read_place(arena, node, entry);
        documentation_read(manifest, node, entry);
    }
    PUSH(arena,
         *(type == DBT_TEST        ? &manifest->tests
           : type == DBT_OPERATION ? &manifest->operations
                                   : &manifest->nodes),
         node);
}

static void read_reader(Manifest *manifest, Text section, const Json *entry) {
    Arena *arena = manifest->worker->arena;
    const char *local = NULL;
    DbtReader reader = {text_copy(arena, section), package_of(manifest, entry->key, &local),
                        object_of_json(arena, entry),
                        span_of(keep_code(manifest->worker, entry, entry->key, text_of("")))};
    if (reader.entry.kind == OBJECT_DICT && !json_get(entry, "name")) {
        dict_set(arena, reader.entry, "name", object_word(text_copy(arena, entry->key)));
    }
    PUSH(arena, manifest->readers, reader);
}

// dbt's own macros, and an adapter's, are written here in their place.
static bool is_built_in(Text package) {
    return text_is(package, "dbt") || (text_starts_with(package, "dbt_") &&
                                       adapter_find((Text){package.data + 4, package.length - 4}));
}

static void visit(void *context, Text section, const Json *entry) {
    Reading *reading = context;
    Manifest *manifest = reading->manifest;
    const char *local = NULL;
    if (text_is(section, "metadata")) {
        artifact_info_add(manifest->worker->arena, &manifest->info, entry);
    } else if (text_is(section, "macros") && !is_built_in(json_get_text(entry, "package_name"))) {
        MacroText macro = {
            package_of(manifest, entry->key, &local),
            keep_code(manifest->worker, entry, entry->key, json_get_text(entry, "macro_sql"))};
        PUSH(manifest->worker->arena, reading->macros, macro);
    } else if (word_is_among(section, "exposures unit_tests semantic_models metrics")) {
        read_reader(manifest, section, entry);
    }
    Text kind = {entry->key.data, strcspn(entry->key.data, ".")};
    for (DbtNodeType type = 0; type <= DBT_TEST; type++) {
        bool disabled = text_is(section, "disabled"); // in its target, but maybe not in every one
        const Json *own = disabled ? entry->first : entry;
        for (; own && text_is(kind, node_type_name(type)) && !(disabled && type >= DBT_OPERATION);
             own = disabled ? own->next : NULL) {
            read_node(manifest, type, entry->key, own);
        }
    }
}

// ---- Afterwards

static Package *find_root(Manifest *manifest) {
    if (manifest->info.project_name.length) {
        return manifest_package(manifest, intern(manifest->worker, manifest->info.project_name));
    }
    EACH (Package *, package, manifest->packages) {
        char digits[MD5_DIGEST_STRING_LENGTH];
        if (text_is(manifest->info.project_id, MD5Data((const uint8_t *)(*package)->name->text,
                                                       (*package)->name->length, digits))) {
            return *package;
        }
    }
    return manifest_package(manifest, manifest->nodes.count
                                          ? manifest->nodes.items[0]->package->name
                                          : intern_string(manifest->worker, ""));
}

bool manifest_read(Manifest *manifest) {
    Worker *worker = manifest->worker;
    Reading reading = {.manifest = manifest};
    JsonVisitor visitor = {.wants = wants, .visit = visit, .context = &reading};
    if (!json_stream(worker, manifest->input->manifest, &visitor, manifest->errors)) {
        return false;
    }
    manifest->digest = visitor.digest;
    manifest->root = manifest->root ? manifest->root : find_root(manifest);
    EACH (Package *, package, manifest->packages) {
        (*package)->installed = *package != manifest->root;
    }
    const char *own = text_format(worker->scratch, "dbt_%.*s", TEXT_ARGS(manifest->info.adapter));
    EACH (MacroText, macro, reading.macros) {
        Diagnostics unwanted = {0}; // the macro tells of its own fault when it is called
        Template all = template_parse_definitions(worker, worker->arena, macro->source, &unwanted);
        EACH_TERM (term, all.term) {
            if (term->kind == TERM_MACRO && !name_is(macro->package->name, own)) {
                macros_add(manifest, macro->package, (Template){all.source, term});
            }
        }
    }
    return true;
}
