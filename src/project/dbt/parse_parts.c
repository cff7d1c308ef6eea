// What models, sources and patches share as they become nodes.
#include "project/dbt/parse.h"

// The parts of a path, after the package, and without the file's ending.
Object fqn_of(Worker *worker, const DbtFile *file, bool with_file) {
    Object fqn = list_new(worker->arena, LIST_LIST);
    list_add(worker->arena, fqn, object_string(name_text(file->package->name)));
    const char *rest = file->inner;
    for (const char *slash; (slash = strchr(rest, '/')); rest = slash + 1) {
        list_add(worker->arena, fqn, object_string((Text){rest, (size_t)(slash - rest)}));
    }
    if (with_file) {
        list_add(worker->arena, fqn,
                 object_string((Text){rest, (size_t)(strrchr(rest, '.') - rest)}));
    }
    return fqn;
}

void node_set_file(Arena *arena, DbtNode *node, const DbtFile *file, Object fqn) {
    const char *folder = file->package->installed
                             ? path_join(arena, "dbt_packages", file->package->folder)
                             : file->package->folder;
    bool within = *folder && text_starts_with(text_of(file->path), folder);
    node->file = file;
    dict_set(arena, node->entry, "fqn", fqn);
    dict_set(arena, node->entry, "path", object_word(file->inner));
    dict_set(arena, node->entry, "original_file_path",
             object_word(file->path + (within ? strlen(folder) + 1 : 0)));
}

void node_take_config(Context *context, DbtNode *node, Object config) {
    Arena *arena = context->render.worker->arena;
    const Manifest *manifest = context->manifest;
    EACH_ENTRY (entry, config) {
        node_set(arena, node, object_text(entry->key), entry->value, context->config_at);
    }
    if (node->package != manifest->root) {
        config_set_from_project(context->render.worker, node, manifest->root);
    }
    node->disabled = !setting_may_hold(dict_get(node->config, "enabled"), true);
    EACH (const Cause *const, cause, context->reads.causes) {
        PUSH(arena, node->causes, *cause);
    }
    EACH (const Package *const, package, context->reads.packages) {
        PUSH(arena, node->packages, *package);
    }
}

Object property_value(Context *context, const Yaml *yaml) {
    return yaml ? context_settle(context, object_of_yaml(context->render.worker->arena, yaml),
                                 yaml->at)
                : UNDEFINED;
}
