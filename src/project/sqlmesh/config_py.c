// config.py, read as the tree that config.yaml would be.
#include "project/sqlmesh/layers.h"
#include "project/sqlmesh/modules.h"

enum {
    DEEPEST_SETTING = 20,
};

// SQLMesh's classes of settings keep their keyword arguments.
static Object construct(Python *python, const Name *dotted, const Arguments *arguments) {
    const char *class = strrchr(dotted->text, '.');
    if (!text_starts_with(name_text(dotted), "sqlmesh.") || class[1] == ascii_lower(class[1]) ||
        arguments->positional.count) {
        return UNDEFINED;
    }
    Arena *arena = python->render->arena;
    Object record = python_record(python, arguments);
    Text name = text_of(class + 1);
    if (text_ends_with(name, "ConnectionConfig")) {
        name.length -= strlen("ConnectionConfig");
        dict_set(arena, record, "type",
                 object_string(name_text(intern(python->render->worker, name)->lower)));
    } else if (text_ends_with(name, "Kind")) {
        const char *kind = kind_named_like(name);
        dict_set(arena, record, "name", kind ? object_word(kind) : object_string(name));
    }
    return record;
}

typedef struct {
    Python *python;
    Arena *arena;
    bool doubts; // what code that was not followed may have changed is a symbol, and not as it was
} Converter;

static const Yaml *convert_scalar(const Converter *converter, Object value) {
    const Name *dotted = python_external(converter->python, value);
    const char *member = dotted ? strrchr(dotted->text, '.') : NULL;
    // ModelKindName.FULL
    if (member && text_starts_with(name_text(dotted), "sqlmesh.") &&
        member[strspn(member, "._ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")] == '\0') {
        const Name *word = intern_string(converter->python->render->worker, member + 1);
        return setting_scalar(converter->arena, name_text(word->lower), true);
    }
    if (!object_is_given(value)) {
        return setting_container(converter->arena, YAML_NULL);
    }
    return setting_scalar(converter->arena,
                          object_text(render_string(converter->python->render, value)),
                          value.kind == OBJECT_STRING);
}

// `doubt` is what makes a container around it unsure, or undefined.
static const Yaml *convert(const Converter *converter, Object value, Text label, Object doubt,
                           unsigned depth) {
    Render *render = converter->python->render;
    if (converter->doubts && object_unsure(value).kind) {
        doubt = render_derive(render, "doubt", OPERANDS(doubt, object_unsure(value)), 0);
    }
    bool unknown = value.kind == OBJECT_NATIVE || depth > DEEPEST_SETTING ||
                   (value.kind != OBJECT_DICT && (doubt.kind || object_unsure(value).kind));
    if (unknown || !render_spend(render, 1)) {
        Object symbol = render_derive(render, "setting", OPERANDS(value, doubt), 0);
        return setting_unknown(converter->arena, label, object_hash(symbol));
    }
    if (!object_container(value)) {
        return convert_scalar(converter, value);
    }
    Yaml *tree =
        setting_container(converter->arena, value.kind == OBJECT_LIST ? YAML_LIST : YAML_MAP);
    EACH (const Object, item, object_items(value)) {
        YamlItem own = {NULL, convert(converter, *item, label, doubt, depth + 1)};
        PUSH(converter->arena, tree->items, own);
    }
    EACH_ENTRY (entry, value) {
        const Yaml *key = convert_scalar(converter, entry->key);
        YamlItem own = {key, convert(converter, entry->value, key->text, doubt, depth + 1)};
        PUSH(converter->arena, tree->items, own);
    }
    if (doubt.kind) {
        setting_add(converter->arena, tree, text_of(FURTHER_ENTRIES),
                    setting_unknown(converter->arena, label, object_hash(doubt)));
    }
    return tree;
}

const Yaml *config_py_read(Render *render, Layers *layers, const CodeFile *file, View view,
                           bool decides, Hash *effects) {
    static const PythonHost host = {MODULES_HOST, .call = construct};
    Modules modules = {.code = layers->code, .dotenv = layers->dotenv, .view = view};
    Python python = {render, &host, &modules, .decides = decides};
    Object config = python_global(modules_import(&python, file), text_of("config"));
    *effects = python.effects;
    Converter converter = {&python, render->worker->arena, view == VIEW_SYMBOLS};
    return config.kind == OBJECT_DICT && config.dict->is_namespace && !render->stop
               ? convert(&converter, config, text_of("config"), UNDEFINED, 0)
               : NULL;
}
