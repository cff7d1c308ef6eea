// The other half is integrations/python/lineage/sqlmesh/_exact.py.
#include "project/sqlmesh/exact.h"

#include "files/files.h"
#include "files/process.h"
#include "project/snapshot/snapshot.h"

#include <limits.h>
#include <unistd.h>

// From cmake/Renderer.cmake.
extern const unsigned char renderer_zip[];
extern const unsigned renderer_zip_size;

// Takes the package off standard input. The current folder is not searched for modules, since it
// holds the new side's.
static const char bootstrap[] = "import sys\n"
                                "sys.path[:] = filter(None, sys.path)\n"
                                "import tempfile\n"
                                "with tempfile.NamedTemporaryFile(suffix='.zip') as package:\n"
                                "    package.write(sys.stdin.buffer.read(int(sys.argv.pop(1))))\n"
                                "    package.flush()\n"
                                "    sys.path.insert(0, package.name)\n"
                                "    from lineage.sqlmesh._exact import main\n"
                                "    sys.exit(main())\n";

// The one beside the `sqlmesh` that a shell would run, or NULL.
static const char *python_of_sqlmesh(Arena *arena) {
    for (const char *at = getenv("PATH"); at && *at; at += strspn(at, ":")) {
        int length = (int)strcspn(at, ":");
        char real[PATH_MAX];
        if (*at == '/' && realpath(text_format(arena, "%.*s/sqlmesh", length, at), real)) {
            const char *python = path_join(arena, path_folder(arena, real), "python3");
            return access(python, X_OK) == 0 ? python : NULL;
        }
        at += length;
    }
    return NULL;
}

static const char *find_python(Arena *arena, const char *root) {
    const char *python = getenv("LINEAGE_PYTHON");
    python = python && *python ? python : python_of_sqlmesh(arena);
    const char *own = path_join(arena, root, ".venv/bin/python3");
    return python ? python : access(own, X_OK) == 0 ? own : "python3";
}

static Process *start(Arena *arena, ProjectPlace place, const LoadOptions *options, size_t size) {
    VECTOR(const char *) words = {0};
    PUSH(arena, words, find_python(arena, place.paths[0]));
    PUSH(arena, words, "-c");
    PUSH(arena, words, bootstrap);
    PUSH(arena, words, text_format(arena, "%u", renderer_zip_size));
    PUSH(arena, words, text_format(arena, "--snapshot-size=%zu", size));
    for (size_t i = 0; i < place.path_count; i++) {
        PUSH(arena, words, text_format(arena, "--root=%s", place.paths[i]));
    }
    for (size_t i = 0; i < options->variable_count; i++) {
        PUSH(arena, words, text_format(arena, "--var=%s", options->variables[i]));
    }
    if (place.revision) {
        PUSH(arena, words, text_format(arena, "--revision=%s", place.revision));
    }
    if (options->gateway) {
        PUSH(arena, words, text_format(arena, "--gateway=%s", options->gateway));
    }
    PUSH(arena, words, NULL);
    return process_start(words.items);
}

Project *sqlmesh_render(Pool *pool, ProjectPlace place, const Project *read,
                        const LoadOptions *options, Severity severity, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(pool)->arena;
    Buffer own = {0};
    snapshot_format(read, &own);
    Process *python = start(arena, place, options, own.length);
    process_send(python, (Text){(const char *)renderer_zip, renderer_zip_size});
    process_send(python, buffer_text(&own));
    buffer_free(&own);
    Text answer = {0};
    answer = process_read_until(python, '\0', &answer) ? text_of(text_copy(arena, answer)) : answer;
    const char *complaint = process_finish(python, arena);
    if (!complaint && answer.length) {
        return snapshot_load(pool, (JsonInput){"what SQLMesh rendered", answer}, diagnostics);
    }
    diagnose(arena, diagnostics, severity, "not-rendered", (Span){0},
             "SQLMesh did not render %s%s%.12s%s: %s", place.paths[0], place.revision ? " at " : "",
             place.revision ? place.revision : "",
             severity == SEVERITY_ERROR ? "" : ", so both sides are read without it",
             complaint ? complaint : "it gave no answer")
        ->hint = "`sqlmesh` must load the project here; LINEAGE_PYTHON names another Python";
    return NULL;
}
