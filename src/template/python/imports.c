// Modules: the project's own are run, and any other is an unknown that keeps its dotted name.
#include "template/python/interpreter.h"

const Class python_module_class = {.name = "module"};

Object external_named(Python *python, Text dotted) {
    Render *render = python->render;
    Symbol symbol = {dotted, hash_text(dotted), 0, 0};
    *map_slot(render->arena, &python->externals, symbol.hash.low | 1) =
        (void *)intern(render->worker, dotted);
    return object_unknown(render->arena, symbol);
}

const Name *python_external(const Python *python, Object object) {
    return object.kind == OBJECT_UNKNOWN
               ? map_get(&python->externals, object_symbol(object).hash.low | 1)
               : NULL;
}

// a/b.py and a/b/__init__.py are both a.b.
static Text dotted_name(Arena *arena, const char *path, bool of_package) {
    Text name = text_of(path);
    name.length -= text_ends_with(name, ".py") ? strlen(".py") : 0;
    if (of_package || text_ends_with(name, "/__init__")) {
        const char *slash = memrchr(name.data, '/', name.length);
        name.length = slash ? (size_t)(slash - name.data) : 0;
    }
    char *dotted = text_copy(arena, name);
    for (char *slash; (slash = strchr(dotted, '/'));) {
        *slash = '.';
    }
    return text_of(dotted);
}

Namespace *python_import(Python *python, const PythonModule *module) {
    Render *render = python->render;
    void **slot = map_slot(render->arena, &python->modules, map_key(module));
    if (*slot) {
        return *slot;
    }
    Namespace *names = *slot = NEW(render->arena, Namespace);
    *names = (Namespace){python, module, render_dict(render), NULL, false};
    PUSH(render->arena, python->imported, names);
    namespace_set(names, text_of("__name__"),
                  object_string(dotted_name(render->arena, module->path, false)));
    namespace_set(names, text_of("__file__"),
                  render_derive(render, "path", OPERANDS(object_word(module->path)), GIVES_TEXT));
    bool importing = python->importing;
    python->importing = true;
    if (++render->depth > DEEPEST_CALL) {
        UNSUPPORTED(python, "its imports nest too deeply");
    } else if (module->tree) {
        python_execute(names, module->tree);
    }
    render->depth--;
    python->importing = importing;
    return names;
}

Hash python_state(const Python *python) {
    Summary summary = {.symbol.hash = python->effects};
    EACH (const Namespace *const, module, python->imported) {
        summary_add(&summary, (*module)->names);
    }
    return summary.symbol.hash;
}

// Undefined unless it is the project's.
static Object own_module(Python *python, Text dotted) {
    const PythonModule *module = python->host->find(python, dotted);
    return module ? object_native(python->render->arena, &python_module_class,
                                  python_import(python, module), object_string(dotted))
                  : UNDEFINED;
}

// The packages on the way to it are run first.
static Object import_module(Python *python, Text dotted) {
    for (size_t at = 0; at < dotted.length; at++) {
        if (dotted.data[at] == '.') {
            own_module(python, (Text){dotted.data, at});
        }
    }
    Object module = own_module(python, dotted);
    return module.kind ? module : external_named(python, dotted);
}

Object module_attribute(Namespace *module, const Name *name) {
    Python *python = module->python;
    Object value = python_global(module, name_text(name));
    Text own = object_text(python_global(module, text_of("__name__")));
    return value.kind ? value
                      : own_module(python, text_of(text_format(python->render->arena, "%.*s.%s",
                                                               TEXT_ARGS(own), name->text)));
}

// `from ..a import b` starts at the package of the importer.
static Text absolute_name(const Namespace *names, Text written) {
    Arena *arena = names->python->render->arena;
    size_t dots = strspn(written.data, ".");
    Text package = dots ? dotted_name(arena, names->module->path, true) : text_of("");
    for (size_t up = 1; up < dots; up++) {
        const char *dot = memrchr(package.data, '.', package.length);
        package.length = dot ? (size_t)(dot - package.data) : 0;
    }
    const char *between = package.length && dots < written.length ? "." : "";
    return text_of(
        text_format(arena, "%.*s%s%s", TEXT_ARGS(package), between, written.data + dots));
}

void python_execute_import(Namespace *names, const Py *statement) {
    Python *python = names->python;
    Text dotted = absolute_name(names, object_text(statement->constant));
    Object module = import_module(python, dotted);
    const Namespace *own = object_data(module, &python_module_class);
    if (!statement->name) {
        Text first = {dotted.data, strcspn(dotted.data, ".")};
        namespace_set(names, first, import_module(python, first));
    } else if (!name_is(statement->name, "*")) {
        namespace_set(names, name_text(statement->name),
                      statement->first ? python_attribute(python, module, statement->first->name)
                                       : module);
    } else if (own && own != names) { // any other name that is not bound is an unknown anyway
        Object listed = python_global(own, text_of("__all__"));
        EACH_ENTRY (entry, own->names) {
            if (listed.kind ? render_truth(python->render,
                                           compare(python->render, OPERATOR_IN, entry->key, listed))
                            : entry->key.data[0] != '_') {
                namespace_set(names, object_text(entry->key), entry->value);
            }
        }
    }
}
