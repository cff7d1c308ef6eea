// The tables that a properties file declares under `sources`.
#include "project/dbt/parse.h"

typedef struct {
    const Parser *parser;
    DbtNodes *tables; // of each source
} Sources;

// What the root project says in place of a package's source. Or NULL.
static const Yaml *find_override(const Parser *parser, const Patch *source) {
    for (uint32_t i = 0;
         source->file->package != parser->manifest->root && i < parser->sources.count; i++) {
        const Patch *other = &parser->sources.items[i];
        const char *package =
            other->name == source->name ? yaml_get_string(other->entry, "overrides") : NULL;
        if (package && !strcmp(package, source->file->package->name->text)) {
            return other->entry;
        }
    }
    return NULL;
}

static const Yaml *find_table(const Yaml *source, const Name *name) {
    const Yaml *tables = yaml_get(source, "tables");
    for (uint32_t i = 0; tables && i < tables->items.count; i++) {
        const char *own = yaml_get_string(tables->items.items[i].value, "name");
        if (own && !strcmp(own, name->text)) {
            return tables->items.items[i].value;
        }
    }
    return NULL;
}

// The first that one of the entries has under one of the keys.
static const Yaml *first_of(const Yaml *const entries[2], const char *key, const char *other_key) {
    const Yaml *value = NULL;
    for (int i = 0; i < 4 && !value; i++) {
        value = yaml_get(entries[i / 2], i % 2 ? other_key : key);
    }
    return value;
}

static Object place_of(Context *context, const Yaml *written, Object otherwise) {
    Object value = property_value(context, written);
    value = value.kind == OBJECT_NATIVE ? value.native->identity
            : object_is_number(value)
                ? object_string(name_text(object_name(context->render.worker, value)))
                : value;
    Text text = text_trim(object_text(object_copy(context->render.worker->arena, value)));
    return text.length                                                         ? object_string(text)
           : written && template_has_tags(written->text) && otherwise.symbolic ? NONE
                                                                               : otherwise;
}

static DbtNode *add_table(Context *context, const Patch *source, const Yaml *const sources[2],
                          const Yaml *table, const DbtRelation *shared) {
    Worker *worker = context->render.worker;
    Arena *arena = worker->arena;
    const Name *name = object_name(worker, property_value(context, yaml_get(table, "name")));
    const Yaml *const tables[] = {find_table(sources[0], name), table};
    DbtNode *node = node_new(worker, DBT_SOURCE, source->file->package, name,
                             text_format(worker->scratch, "%s.%s", source->name->text, name->text),
                             (Span){table->at.source, table->at.start, table->at.start});
    Object fqn = fqn_of(worker, source->file, false);
    list_add(arena, fqn, object_string(name_text(source->name)));
    list_add(arena, fqn, object_string(name_text(name)));
    node_set_file(arena, node, source->file, fqn);
    dict_set(arena, node->entry, "source_name", object_string(name_text(source->name)));
    node->relation = *shared;
    node->relation.parts[PART_IDENTIFIER] =
        place_of(context, first_of(tables, "identifier", ""), object_string(name_text(name)));
    Object quoting = property_value(context, first_of(tables, "quoting", ""));
    for (int part = 0; part < PART_COUNT; part++) {
        node->relation.quoted[part] =
            setting_may_hold(dict_get(quoting, part_name(part)), shared->quoted[part]);
    }
    config_set_from_project(worker, node, node->package);
    for (int own = 1; own >= 0; own--) {
        config_set_from_yaml(context, node, yaml_get(sources[own], "config"));
        config_set_from_yaml(context, node, yaml_get(tables[own], "config"));
        const Yaml *tags[] = {yaml_get(sources[own], "tags"), yaml_get(tables[own], "tags")};
        for (size_t i = 0; i < COUNT_OF(tags); i++) {
            if (tags[i]) {
                config_set(arena, node->config, text_of("tags"), property_value(context, tags[i]));
            }
        }
        if (yaml_get(sources[own], "meta") || yaml_get(tables[own], "meta")) {
            config_set(arena, node->config, text_of("meta"),
                       property_value(context, yaml_get(sources[own], "meta")));
            config_set(arena, node->config, text_of("meta"),
                       property_value(context, first_of((const Yaml *[]){tables[own], sources[own]},
                                                        "meta", "")));
        }
    }
    Patch patch = {.file = source->file, .name = name, .entry = table};
    patch_describe(context, node, &patch);
    if (tables[0]) {
        patch_describe(context, node, &(Patch){.entry = tables[0]});
    }
    node_take_config(context, node, UNDEFINED);
    patch_add_tests(worker, context->manifest, node, &patch);
    return node;
}

static void add_source(Worker *worker, void *data, size_t index) {
    const Sources *all = data;
    const Manifest *manifest = all->parser->manifest;
    const Patch *source = &all->parser->sources.items[index];
    const Yaml *tables =
        yaml_get(source->entry, "overrides") ? NULL : yaml_get(source->entry, "tables");
    const Yaml *const entries[] = {find_override(all->parser, source), source->entry};
    Context *context = context_new(worker, manifest, source->file->package, NULL, PHASE_PROPERTIES);
    const Yaml *database = first_of(entries, "database", "project");
    const Yaml *schema = first_of(entries, "schema", "dataset");
    Object parts[] = {
        place_of(context, database, object_copy(worker->arena, target_place(context, "database"))),
        place_of(context, schema, object_string(name_text(source->name))), NONE};
    DbtRelation shared = relation_at(manifest, parts);
    Object quoting = property_value(context, first_of(entries, "quoting", ""));
    for (int part = 0; part < PART_COUNT; part++) {
        shared.quoted[part] =
            setting_may_hold(dict_get(quoting, part_name(part)), !manifest->adapter->unquoted);
    }
    for (uint32_t i = 0; tables && i < tables->items.count; i++) {
        if (yaml_get(tables->items.items[i].value, "name")) {
            DbtNode *node =
                add_table(context, source, entries, tables->items.items[i].value, &shared);
            dict_set(worker->arena, node->entry, "unrendered_database",
                     database ? object_string(database->text) : NONE);
            dict_set(worker->arena, node->entry, "unrendered_schema",
                     schema ? object_string(schema->text) : NONE);
            PUSH(worker->arena, all->tables[index], node);
        }
    }
    context_free(context);
}

void sources_add(const Parser *parser) {
    Manifest *manifest = parser->manifest;
    Arena *arena = manifest->worker->arena;
    Sources all = {parser, NEW_ARRAY(arena, DbtNodes, parser->sources.count)};
    pool_run(manifest->pool, parser->sources.count, add_source, &all);
    for (uint32_t i = 0; i < parser->sources.count; i++) {
        EACH (DbtNode *, node, all.tables[i]) {
            PUSH(arena, manifest->nodes, *node);
        }
    }
}
