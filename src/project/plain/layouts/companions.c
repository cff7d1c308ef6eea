// The files that go with a script: the YAML beside it, and the Python that it imports.
#include "project/assets.h"
#include "project/plain/layouts/layout.h"

const File *layout_find(Worker *worker, const Layout *layout, Text folder, const char *name) {
    const char *path =
        text_format(worker->scratch, "%.*s%s%s", TEXT_ARGS(folder), folder.length ? "/" : "", name);
    return map_get(&layout->by_path, map_key(intern_string(worker, path)));
}

const Yaml *layout_yaml(Worker *worker, const Source *source, Prepared *prepared) {
    Diagnostics errors = {0};
    const Yaml *yaml = source ? yaml_read_loosely(worker->scratch, source, &errors) : NULL;
    if (errors.count) {
        Diagnostic fault = *errors.items;
        fault.severity = SEVERITY_WARNING;
        fault.message = text_copy(worker->arena, text_of(fault.message));
        fault.hint = NULL;
        prepared->fault = arena_copy(worker->arena, &fault, sizeof fault);
        prepared->unseen = hash_pair(prepared->unseen, hash_text(source->text));
    }
    return yaml;
}

void layout_as_python(Worker *worker, const Layout *layout, Model *asset, Prepared *prepared) {
    Span code = span_of(prepared->file);
    asset->language = LANGUAGE_PYTHON;
    model_make_opaque(worker->arena, asset, SEVERITY_NOTE, "python", code, "it is a Python model",
                      "nothing to do: it is rebuilt when its code or any of its parents changes");
    FileList imported = code_reaches(worker, layout->modules, ".py", span_text(code));
    prepared->unseen =
        imported.count ? hash_pair(prepared->unseen, code_digest(imported)) : prepared->unseen;
    Buffer words = {0};
    EACH (File *const, file, imported) {
        buffer_format(&words, "%s\n", (*file)->source->text.data);
    }
    prepared->mentioned = span_of(source_at(worker->arena, buffer_text(&words), code));
    buffer_free(&words);
}
