#include "init/init.h"

#include "files/git.h"
#include "project/load_side.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Worker *worker;
    Setup *setup;
    Diagnostics *diagnostics;
    const char *root;
    const char *top, *inner; // the repository, or NULL, and the way from there to `root`
    Content content;
    bool has_settings, has_packages;
} Init;

PRINTF_LIKE(2, 3) static void note(const Init *init, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PUSH(init->worker->arena, init->setup->notes,
         text_vformat(init->worker->arena, format, arguments));
    va_end(arguments);
}

static bool refuse(const Init *init, const char *message, const char *hint) {
    diagnose(init->worker->arena, init->diagnostics, SEVERITY_ERROR, "init", (Span){0}, "%s",
             message)
        ->hint = hint;
    return false;
}

// Makes the folders on the way from `folder`, and leaves a file that is there as it is.
static bool create(const Init *init, const char *folder, const char *name, Text text) {
    Arena *arena = init->worker->arena;
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        const char *part = text_copy(arena, (Text){name, (size_t)(slash - name)});
        (void)mkdir(path_join(arena, folder, part), 0777);
    }
    const char *path = path_join(arena, folder, name);
    FILE *stream = fopen(path, "wx");
    if (!stream && errno == EEXIST) {
        note(init, "Kept %s as it is.", path);
        return true;
    }
    bool written = stream && fwrite(text.data, 1, text.length, stream) == text.length;
    if (!stream || fclose(stream) != 0 || !written) {
        refuse(init, text_format(arena, "cannot write %s: %s", path, strerror(errno)), NULL);
        if (stream) {
            (void)remove(path);
        }
        return false;
    }
    PUSH(arena, init->setup->written, path);
    note(init, "Wrote %s.", path);
    return true;
}

static bool find_project(Init *init, ProjectPlace place) {
    Arena *arena = init->worker->arena;
    Side side = {.pool = init->worker->pool, .place = place, .diagnostics = init->diagnostics};
    bool found = side_open(&side, NULL) && side_recognise(&side, NULL);
    if (found) {
        Files *files = side.roots.items[0];
        init->root = side.root;
        init->top = git_top(arena, side.root, &init->inner);
        init->content = side.content;
        init->has_settings = side.settings.source != NULL;
        init->has_packages = side.content == CONTENT_DBT && (files_find(files, "packages.yml") ||
                                                             files_find(files, "dependencies.yml"));
    }
    side_close(&side);
    if (found && (!side.content || side.file_name || side.document || place.path_count > 1)) {
        return refuse(init, text_format(arena, "%s is not the source of one project", side.root),
                      "name a dbt or SQLMesh folder, or one with .sql files");
    }
    return found;
}

static bool write_settings(const Init *init, const LoadOptions *options) {
    DialectChoice dialect = {0};
    if (init->has_settings) {
        note(init, "Kept its " SETTINGS_FILE " as it is.");
        return true;
    }
    if (!init_choose_dialect(init->worker, init->root, init->content == CONTENT_DBT, options,
                             &dialect, init->diagnostics)) {
        return false;
    }
    if (dialect.name) {
        note(init, "The dialect is %s, %s.", dialect.name, dialect.evidence);
        return create(
            init, init->root, SETTINGS_FILE,
            text_of(text_format(init->worker->arena, "version: 1\ndialect: %s\n", dialect.name)));
    }
    // Plain SQL has no other mark of where the project starts.
    if (init->content == CONTENT_PLAIN && init->top && *init->inner) {
        return create(init, init->root, SETTINGS_FILE, text_of("version: 1\n"));
    }
    note(init, "It needs no " SETTINGS_FILE ".");
    return true;
}

static bool write_workflow(const Init *init, CodeHost host) {
    Arena *arena = init->worker->arena;
    if (!init->top) {
        return refuse(init, "a workflow needs a git repository", "run `git init` first");
    }
    const char *path = workflow_path(arena, host, init->top);
    Text text = workflow_text(arena, host, *init->inner ? init->inner : ".", init->has_packages);
    if (!text.length) {
        return refuse(init, text_format(arena, "a workflow cannot name the folder %s", init->inner),
                      "take quotes, backslashes and dollar signs out of its name");
    }
    if (!create(init, init->top, path, text)) {
        return false;
    }
    if (text_starts_with(text_of(path), ".gitlab/")) {
        note(init, "To run it, add `include: %s` to .gitlab-ci.yml.", path);
    }
    return true;
}

static void offer_workflow(const Init *init) {
    Arena *arena = init->worker->arena;
    CodeHost host = host_of_repository(arena, init->top);
    const char *path = workflow_path(arena, host, init->top);
    if (access(path_join(arena, init->top, path), F_OK) != 0) {
        note(init, "To check each pull request, add `--workflow %s`, which writes %s.",
             host_names[host - HOST_GITHUB], path);
    }
}

const Setup *init_run(Pool *pool, ProjectPlace place, const LoadOptions *options, CodeHost host,
                      Diagnostics *diagnostics) {
    static const char *const kinds[] = {
        [CONTENT_PLAIN] = "plain SQL", [CONTENT_SQLMESH] = "SQLMesh", [CONTENT_DBT] = "dbt"};
    Worker *worker = pool_worker(pool);
    Init init = {worker, NEW(worker->arena, Setup), .diagnostics = diagnostics};
    if (!find_project(&init, place)) {
        return NULL;
    }
    note(&init, "Found a %s project in %s.", kinds[init.content],
         strcmp(init.root, ".") == 0 ? "this folder" : init.root);
    if (!write_settings(&init, options)) {
        return NULL;
    }
    const Project *project =
        project_load(pool, (ProjectPlace){&init.root, 1, NULL}, options, diagnostics);
    if (!project || (host && !write_workflow(&init, host))) {
        return NULL;
    }
    if (init.content == CONTENT_PLAIN && !init.has_settings && !options->dialect) {
        note(&init, "It is read as %s. If it is not, set `dialect` in " SETTINGS_FILE ".",
             project->dialect->name);
    }
    if (!host && init.top) {
        offer_workflow(&init);
    }
    init.setup->project = project;
    return init.setup;
}
