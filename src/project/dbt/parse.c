// Makes nodes of a project's files, each with its config.
#include "project/dbt/parse.h"

static const Name *stem_of(Worker *worker, const DbtFile *file) {
    const char *name = path_name(file->inner);
    return intern(worker, (Text){name, (size_t)(strrchr(name, '.') - name)});
}

// ---- Properties files

static uint64_t patch_key(DbtNodeType type, const Package *package, const Name *name) {
    return hash_pair(hash_pair(name->hash, hash_number(type)),
                     package ? package->name->hash : hash_number(0))
               .low |
           1;
}

static void index_patch(Parser *parser, DbtNodeType type, const Name *file_name, Patch patch) {
    Arena *arena = parser->manifest->worker->arena;
    Patch *own = arena_copy(arena, &patch, sizeof patch);
    *map_slot(arena, &parser->patches, patch_key(type, patch.file->package, file_name)) = own;
    if (patch.file->package == parser->manifest->root) { // which may describe a package's node
        *map_slot(arena, &parser->patches, patch_key(type, NULL, file_name)) = own;
    }
}

static const Patch *find_patch(const Parser *parser, DbtNodeType type, const Package *package,
                               const Name *name) {
    const Patch *patch = map_get(&parser->patches, patch_key(type, package, name));
    return patch ? patch : map_get(&parser->patches, patch_key(type, NULL, name));
}

static Object latest_version(Context *context, const Yaml *entry) {
    Object latest = property_value(context, yaml_get(entry, "latest_version"));
    const Yaml *versions = yaml_get(entry, "versions");
    for (uint32_t i = 0; !yaml_get(entry, "latest_version") && i < versions->items.count; i++) {
        Object own = property_value(context, yaml_get(versions->items.items[i].value, "v"));
        const Name *names[] = {object_name(context->render.worker, own),
                               object_name(context->render.worker, latest)};
        Object numbers[] = {number_read_float(context->render.arena, name_text(names[0])),
                            number_read_float(context->render.arena, name_text(names[1]))};
        bool later = object_is_number(numbers[0]) && object_is_number(numbers[1])
                         ? object_real(numbers[0]) > object_real(numbers[1])
                         : strcmp(names[0]->text, names[1]->text) > 0;
        latest = later ? own : latest;
    }
    return latest;
}

static void index_versions(Parser *parser, Context *context, Patch patch) {
    Worker *worker = parser->manifest->worker;
    const Yaml *versions = yaml_get(patch.entry, "versions");
    patch.latest = latest_version(context, patch.entry);
    EACH (const YamlItem, item, versions->items) {
        patch.version = item->value;
        patch.number = property_value(context, yaml_get(item->value, "v"));
        const Name *file =
            object_name(worker, property_value(context, yaml_get(item->value, "defined_in")));
        const Name *number = object_name(worker, patch.number);
        if (!file->length && number == object_name(worker, patch.latest)) {
            index_patch(parser, DBT_MODEL, patch.name, patch);
        }
        index_patch(parser, DBT_MODEL,
                    file->length
                        ? file
                        : intern_string(worker, text_format(worker->scratch, "%s_v%s",
                                                            patch.name->text, number->text)),
                    patch);
    }
}

// A snapshot may be all in YAML, as everything of one relation.
static void add_yaml_snapshot(Parser *parser, const Patch *patch, const Yaml *relation) {
    Worker *worker = parser->manifest->worker;
    Arena *arena = worker->arena;
    Source *source = source_at(
        arena, text_of(text_format(worker->scratch, "select * from {{ %s }}", relation->text.data)),
        relation->at);
    DbtNode *node = node_new(worker, DBT_SNAPSHOT, patch->file->package, patch->name,
                             patch->name->text, span_of(source));
    Object fqn = fqn_of(worker, patch->file, true);
    list_add(arena, fqn, object_string(name_text(patch->name)));
    node_set_file(arena, node, patch->file, fqn);
    Diagnostics errors = {0};
    node->template = template_parse(worker, arena, span_of(source), &errors);
    node->fault = errors.items;
    PUSH(arena, parser->manifest->nodes, node);
}

static void index_properties(Parser *parser, const DbtFile *file) {
    static const char *const sections[] = {
        [DBT_MODEL] = "models",   [DBT_SNAPSHOT] = "snapshots", [DBT_FUNCTION] = "functions",
        [DBT_SEED] = "seeds",     [DBT_SOURCE] = "sources",     [DBT_OPERATION] = "",
        [DBT_TEST] = "data_tests"};
    Manifest *manifest = parser->manifest;
    Context *context =
        context_new(manifest->worker, manifest, file->package, NULL, PHASE_PROPERTIES);
    for (DbtNodeType type = 0; type < COUNT_OF(sections); type++) {
        const Yaml *section = yaml_get(file->parsing->yaml, sections[type]);
        for (uint32_t i = 0; section && i < section->items.count; i++) {
            Patch patch = {.file = file, .entry = section->items.items[i].value};
            patch.name = object_name(manifest->worker,
                                     property_value(context, yaml_get(patch.entry, "name")));
            const Yaml *versions = yaml_get(patch.entry, "versions");
            if (type == DBT_SOURCE) {
                PUSH(manifest->worker->arena, parser->sources, patch);
            } else if (type == DBT_MODEL && versions && versions->items.count) {
                index_versions(parser, context, patch);
            } else {
                index_patch(parser, type, patch.name, patch);
            }
            if (type == DBT_SNAPSHOT && yaml_get_string(patch.entry, "relation")) {
                add_yaml_snapshot(parser, &patch, yaml_get(patch.entry, "relation"));
            }
        }
    }
    context_free(context);
}

// ---- Nodes

static DbtNode *node_of_file(Worker *worker, const Parser *parser, const DbtFile *file,
                             DbtNodeType type, const Term *block) {
    Arena *arena = worker->arena;
    const Parsing *parsing = file->parsing;
    const Name *stem = block ? block->name : stem_of(worker, file);
    const Patch *patch = find_patch(parser, type, file->package, stem);
    const char *version = patch && patch->version
                              ? text_format(arena, "v%s", object_name(worker, patch->number)->text)
                              : NULL;
    const Name *name = version ? patch->name : stem;
    Span at =
        type == DBT_SEED ? span_of(source_new(arena, file->path, text_of(""))) : parsing->text;
    if (block) {
        const Term *body = block->first ? block->first : block;
        Text text = text_trim(span_text((Span){parsing->source, body->start, body->end}));
        at = (Span){parsing->source, (uint32_t)(text.data - parsing->source->text.data), 0};
        at.end = at.start + (uint32_t)text.length;
    }
    DbtNode *node =
        node_new(worker, type, file->package, name,
                 version ? text_format(arena, "%s.%s", name->text, version) : name->text, at);
    Object fqn = fqn_of(worker, file, block != NULL);
    list_add(arena, fqn, object_string(name_text(name)));
    if (version) {
        list_add(arena, fqn, object_word(version));
        dict_set(arena, node->entry, "version", patch->number);
        dict_set(arena, node->entry, "latest_version", patch->latest);
    }
    node_set_file(arena, node, file, fqn);
    node->template = block ? (Template){parsing->source, block->first} : parsing->template;
    node->fault = node->template.term ? NULL : parsing->errors.items;
    node->fails = node->fault != NULL;
    node->patch = patch;
    node->model->language =
        path_has_extension(file->path, ".py") ? LANGUAGE_PYTHON : node->model->language;
    return node;
}

static void make_file_node(Worker *worker, void *data, size_t index) {
    static const DbtNodeType types[] = {[FILE_MODEL] = DBT_MODEL,
                                        [FILE_FUNCTION] = DBT_FUNCTION,
                                        [FILE_SEED] = DBT_SEED,
                                        [FILE_TEST] = DBT_TEST};
    const Parser *parser = data;
    const DbtFile *file = &parser->manifest->files.items[index];
    if (file->kind <= FILE_TEST && file->kind != FILE_SNAPSHOT) {
        parser->file_nodes[index] = node_of_file(worker, parser, file, types[file->kind], NULL);
    }
}

static void add_definitions(Parser *parser, const DbtFile *file) {
    Manifest *manifest = parser->manifest;
    Arena *arena = manifest->worker->arena;
    Template all = file->parsing->template;
    EACH_TERM (term, all.term) {
        if (term->kind == TERM_MACRO && file->kind == FILE_MACROS) {
            macros_add(manifest, file->package, (Template){all.source, term});
        } else if (term->kind == TERM_SNAPSHOT && file->kind == FILE_SNAPSHOT) {
            DbtNode *node = node_of_file(manifest->worker, parser, file, DBT_SNAPSHOT, term);
            PUSH(arena, manifest->nodes, node);
        } else if (term->kind == TERM_DOCS && term->first) {
            void **slot = map_slot(arena, &manifest->docs, map_key(term->name));
            *slot = *slot && file->package != manifest->root
                        ? *slot
                        : arena_copy(arena, &(Template){all.source, term->first}, sizeof all);
        }
    }
    if (file->kind == FILE_MACROS) {
        diagnostics_append(arena, &manifest->project->diagnostics, &file->parsing->errors);
    }
}

static void add_operations(Manifest *manifest, const Package *package, const char *key) {
    Worker *worker = manifest->worker;
    const Yaml *hooks = yaml_get(package->project, key);
    for (uint32_t i = 0; hooks && i < (hooks->kind == YAML_LIST ? hooks->items.count : 1); i++) {
        const Yaml *hook = hooks->kind == YAML_LIST ? hooks->items.items[i].value : hooks;
        Source *source = source_at(worker->arena, hook->text, hook->at);
        const Name *name = intern_string(
            worker, text_format(worker->scratch, "%s-%s-%u", package->name->text, key, i));
        DbtNode *node = node_new(worker, DBT_OPERATION, package, name, name->text, span_of(source));
        Diagnostics unwanted = {0};
        node->template = template_parse(worker, worker->arena, span_of(source), &unwanted);
        PUSH(worker->arena, manifest->operations, node);
    }
}

// A flag that is not known to be about the command itself may change what any table holds.
static bool is_weighty_flag(Text name) {
    Text rest = text_of("log_ use_colors warn_error state_modified_ require_ send_anonymous_ "
                        "partial_parse static_parser use_experimental_parser printer_width debug "
                        "fail_fast write_json version_check indirect_selection cache_selected_only "
                        "populate_cache source_freshness_ skip_nodes_ validate_macro_args");
    for (Text start; (start = word_take(&rest)).length;) {
        if (name.length >= start.length && text_equal((Text){name.data, start.length}, start)) {
            return text_ends_with(name, "_materializations") || text_ends_with(name, "_strategy");
        }
    }
    return true;
}

void package_read_settings(Manifest *manifest, Package *package) {
    static const char *const sections[] = {"models",  "snapshots", "functions", "seeds",
                                           "sources", "",          "data_tests"};
    Context *context = context_new(manifest->worker, manifest, package, NULL, PHASE_PROJECT);
    for (DbtNodeType type = 0; type < COUNT_OF(sections); type++) {
        const Yaml *section = yaml_get(package->project, sections[type]);
        package->levels[type] = config_level(
            context, section || type != DBT_TEST ? section : yaml_get(package->project, "tests"));
    }
    if (package == manifest->root) {
        manifest->dispatch = property_value(context, yaml_get(package->project, "dispatch"));
        Object flags = property_value(context, yaml_get(package->project, "flags"));
        manifest->prefers_own_package = setting_may_hold(
            dict_get(flags, "require_ref_searches_node_package_before_root"), false);
        EACH_ENTRY (flag, flags) {
            Summary both = object_summary(flag->key);
            summary_add(&both, flag->value);
            manifest->flags.low +=
                is_weighty_flag(object_text(flag->key)) ? both.symbol.hash.low : 0;
        }
        Object quoting = property_value(context, yaml_get(package->project, "quoting"));
        for (int part = 0; part < PART_COUNT; part++) {
            manifest->quoted[part] =
                setting_may_hold(dict_get(quoting, part_name(part)), !manifest->adapter->unquoted);
            manifest->flags.low += (uint64_t)(manifest->quoted[part] == manifest->adapter->unquoted)
                                   << part;
        }
    }
    context_free(context);
}

static void parse_node(Worker *worker, void *data, size_t index) {
    const Parser *parser = data;
    const Manifest *manifest = parser->manifest;
    DbtNode *node = index < manifest->nodes.count
                        ? manifest->nodes.items[index]
                        : manifest->operations.items[index - manifest->nodes.count];
    node->patch =
        node->patch ? node->patch : find_patch(parser, node->type, node->package, node->name);
    config_set_from_project(worker, node, node->package);
    if (node->patch) {
        patch_apply(worker, manifest, node);
    }
    Context *context = context_new(worker, manifest, node->package, node, PHASE_PARSE);
    Template template =
        node->model->language == LANGUAGE_PYTHON ? python_calls(context, node) : node->template;
    node_take_config(context, node,
                     template.term ? node_parse(context, node, template) : UNDEFINED);
    context_free(context);
    if (node->patch && node->type != DBT_TEST) {
        patch_add_tests(worker, manifest, node, node->patch);
    }
}

// Tests are kept apart from what is built.
static void gather_tests(Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    DbtNodes all = manifest->nodes;
    manifest->nodes.count = 0;
    EACH (DbtNode *, item, all) {
        DbtNode *node = *item;
        if (node->type != DBT_TEST) {
            manifest->nodes.items[manifest->nodes.count++] = node;
        } else if (!node->disabled) {
            PUSH(arena, manifest->tests, node);
        }
        for (uint32_t i = 0; !node->disabled && i < node->tests.count; i++) {
            PUSH(arena, manifest->tests, node->tests.items[i]);
        }
    }
}

void source_parse(Manifest *manifest) {
    Parser parser = {.manifest = manifest};
    EACH (Package *, package, manifest->packages) {
        package_read_settings(manifest, *package);
        add_operations(manifest, *package, "on-run-start");
        add_operations(manifest, *package, "on-run-end");
    }
    EACH (const DbtFile, file, manifest->files) {
        if (file->kind == FILE_PROPERTIES && file->parsing->yaml) {
            index_properties(&parser, file);
            readers_find(manifest, file);
        } else if (file->kind == FILE_PROPERTIES) { // it may have set anything for any node
            manifest->unreadable = hash_pair(manifest->unreadable, file->file->digest);
            diagnostics_append(manifest->worker->arena, &manifest->project->diagnostics,
                               &file->parsing->errors);
        }
    }
    parser.file_nodes = NEW_ARRAY(manifest->worker->scratch, DbtNode *, manifest->files.count);
    pool_run(manifest->pool, manifest->files.count, make_file_node, &parser);
    EACH (const DbtFile, file, manifest->files) {
        DbtNode *node = parser.file_nodes[file - manifest->files.items];
        if (file->kind == FILE_MACROS || file->kind == FILE_SNAPSHOT || file->kind == FILE_DOCS) {
            add_definitions(&parser, file);
        } else if (node) {
            PUSH(manifest->worker->arena, manifest->nodes, node);
        }
    }
    macros_finish(manifest);
    pool_run(manifest->pool, manifest->nodes.count + manifest->operations.count, parse_node,
             &parser);
    sources_add(&parser);
    gather_tests(manifest);
}
