#include "project/sqlmesh/modules.h"

#include "project/templates.h"

static const PythonModule *module_of(Python *python, const CodeFile *file) {
    Modules *modules = python->context;
    Render *render = python->render;
    void **slot = map_slot(render->arena, &modules->parsed, map_key(file));
    if (*slot) {
        return *slot;
    }
    PythonModule *module = *slot = NEW(render->arena, PythonModule);
    Hash dotenv =
        modules->dotenv ? secret_digest(text_of(".env"), modules->dotenv->text) : (Hash){0};
    *module = (PythonModule){file->file->path, file->source, file->tree,
                             hash_pair(file->data, dotenv), code_reached(render->arena, file)};
    if (!file->source) {
        render_fail(render, STOP_UNSUPPORTED, "%s cannot be read", module->path);
    } else if (!module->tree && render_spend(render, file->tokens.count)) {
        module->tree = python_parse(render->worker, render->arena, file->source, file->tokens);
    }
    return module;
}

const PythonModule *modules_find(Python *python, Text dotted) {
    Modules *modules = python->context;
    Render *render = python->render;
    char *path = text_copy(render->arena, dotted);
    for (char *dot; (dot = strchr(path, '.'));) {
        *dot = '/';
    }
    ModulePlace place = code_find_module(modules->code, intern_string(render->worker, path));
    if (place.file) {
        return module_of(python, place.file);
    }
    if (place.is_elsewhere) {
        render_fail(render, STOP_UNSUPPORTED, "it is not known which file %.*s is",
                    TEXT_ARGS(dotted));
    }
    if (!place.is_folder) {
        return NULL;
    }
    const Name *name = intern_string(render->worker, path);
    void **slot = map_slot(render->arena, &modules->parsed, map_key(name));
    *slot = *slot ? *slot
                  : arena_copy(render->arena, &(PythonModule){.path = name->text},
                               sizeof(PythonModule));
    return *slot;
}

Object modules_environment(Python *python, Text name, Object otherwise) {
    const Modules *modules = python->context;
    return environment_object(python->render, modules->dotenv, modules->view, name, otherwise);
}

Hash modules_digest(Python *python, Text name) {
    const Modules *modules = python->context;
    // In the other views an unknown is only ever compared with the same in another.
    return modules->view == VIEW_SYMBOLS && name.length > 1
               ? environment_digest(modules->dotenv, name)
               : hash_number(0);
}

Namespace *modules_import(Python *python, const CodeFile *file) {
    return python_import(python, module_of(python, file));
}
