#include "project/load.h"

#include "files/decode.h"
#include "files/git.h"
#include "project/effects/effects.h"
#include "project/load_exact.h"
#include "project/plain/plain.h"
#include "project/snapshot/snapshot.h"
#include "project/sqlmesh/sqlmesh.h"

// What the two sides of a diff share.
typedef struct {
    const LoadOptions *options;
    const Dialect *usual_dialect; // for plain SQL that names none
    const Dialect *usual_adapter; // for a dbt project that names none, or NULL
    const Project *first;         // the side that is loaded, if one is
} Loading;

static Project *project_new(Worker *worker, ProjectKind kind, const Dialect *dialect) {
    Project project = {.kind = kind, .root = ".", .dialect = dialect};
    return arena_copy(worker->arena, &project, sizeof project);
}

static const Dialect *chosen_dialect(const Loading *loading, const Side *side) {
    return loading->options->dialect ? loading->options->dialect : side->settings.dialect;
}

// Read as plain SQL, its models would get the wrong names and lose their readers.
static void refuse_sqlmesh_model(const Side *side, const File *file) {
    Arena *arena = pool_worker(side->pool)->arena;
    const char *path = path_join(arena, side->root, file->path);
    diagnose(arena, side->diagnostics, SEVERITY_ERROR, "no-project", (Span){0},
             "%s is a SQLMesh model, but %s is not a SQLMesh project", path,
             side->file_name ? "a single file" : side->root)
        ->hint = "name the folder that holds models/ as the project";
}

// A file that cannot be read may define anything, so there is no project without it.
static bool read_scripts(const Side *side, FileList scripts) {
    Files *files = side->roots.items[0];
    files_read(files, scripts);
    bool readable = true;
    EACH (File *, file, scripts) {
        if ((*file)->error) {
            files_report(files, *file, side->diagnostics);
            readable = false;
        }
    }
    return readable;
}

static Project *load_plain(const Loading *loading, const Side *side) {
    Worker *worker = pool_worker(side->pool);
    const Dialect *dialect = chosen_dialect(loading, side);
    FileList files = side->scripts.count && !side->file_name
                         ? plain_files(worker->arena, files_list(side->roots.items[0]), dialect)
                         : side->scripts;
    if (!read_scripts(side, files)) {
        return NULL;
    }
    dialect = dialect ? dialect : plain_dialect(worker, files);
    Project *project =
        project_new(worker, PROJECT_PLAIN, dialect ? dialect : loading->usual_dialect);
    settings_apply(worker, &side->settings, project);
    plain_load(side->pool, project, files, loading->options);
    EACH (File *, file, side->scripts) {
        if (plain_has_model_header(*file) && !(*file)->ignored) {
            refuse_sqlmesh_model(side, *file);
            return NULL;
        }
    }
    project_finish(worker, project);
    return project;
}

static Project *load_sqlmesh(const Loading *loading, const Side *side) {
    LoadOptions options = *loading->options;
    options.dialect = chosen_dialect(loading, side);
    Project *project = sqlmesh_load(side->pool, side->roots.items, side->place.paths,
                                    side->roots.count, &options, side->diagnostics);
    if (project) {
        settings_apply(pool_worker(side->pool), &side->settings, project);
        project_finish(pool_worker(side->pool), project);
    }
    return project;
}

// dbt and a snapshot name their tables in full, so only the functions are for them.
static void declare_functions(const Side *side, Project *project) {
    EACH (const ProjectFunction, function, project->functions) {
        if (function->traits) {
            return;
        }
    }
    Settings functions = side->settings;
    functions.default_catalog = functions.default_schema = (Span){0};
    settings_apply(pool_worker(side->pool), &functions, project);
}

static bool is_dbt(const Side *side) {
    return side->content == CONTENT_DBT || side->content == CONTENT_MANIFEST;
}

static Project *load_snapshot(const Side *side) {
    JsonInput snapshot;
    return side_json(side, side->document, &snapshot)
               ? snapshot_load(side->pool, snapshot, side->diagnostics)
               : NULL;
}

// A snapshot, and a manifest by itself, have no files around them.
static DataRoots data_roots(const Side *side) {
    DataRoots roots = {0};
    for (uint32_t i = 0; (!side->document || side->dbt_folder) && i < side->roots.count; i++) {
        PUSH(pool_worker(side->pool)->arena, roots,
             (DataRoot){side->roots.items[i], side->dbt_folder ? side->dbt_folder : ""});
    }
    return roots;
}

static void complete(Loading *loading, const Side *side, Project *project) {
    if (side->document || is_dbt(side)) {
        declare_functions(side, project);
    }
    if (!is_dbt(side) && (side->content != CONTENT_SNAPSHOT || !project->root)) {
        project->root = side->roots.count > 1 ? "." : side->root;
    }
    effects_apply(side->pool, project, data_roots(side), loading->first);
    loading->first = project;
}

// One side, or both.
static void load_dbt(Loading *loading, Side *sides, size_t count, Project **projects) {
    DbtInput inputs[2];
    for (size_t i = 0; i < count; i++) {
        if (!side_dbt_input(&sides[i], loading->options, &inputs[i])) {
            return;
        }
        const Project *first = loading->first;
        inputs[i].earlier = first && first->kind == PROJECT_DBT && first->memo ? first : NULL;
        const Dialect *usual =
            first && first->kind == PROJECT_DBT ? first->dialect : loading->usual_adapter;
        if (!inputs[i].dialect && !inputs[i].adapter && usual) {
            inputs[i].adapter = usual->name;
        }
    }
    dbt_load(sides->pool, inputs, count, loading->options, projects, sides->diagnostics);
    for (size_t i = count; i-- && projects[i];) {
        projects[i]->root = inputs[i].folder ? inputs[i].folder : sides[i].root;
        complete(loading, &sides[i], projects[i]);
    }
}

static Project *load_side(Loading *loading, Side *side) {
    Project *project = NULL;
    if (is_dbt(side)) {
        load_dbt(loading, side, 1, &project);
        return project;
    }
    project = side->document                     ? load_snapshot(side)
              : side->content == CONTENT_SQLMESH ? load_sqlmesh(loading, side)
                                                 : load_plain(loading, side);
    if (project) {
        complete(loading, side, project);
    }
    return project;
}

// What one loader made of a file means nothing to another.
static void forget_memos(const Side *side) {
    EACH (Files *const, root, side->roots) {
        FileList all = files_list(*root);
        EACH (File *, file, all) {
            (*file)->memo = (*file)->twin = NULL;
        }
    }
}

static void load_sides(Loading *loading, Side *sides, size_t first, Project **projects) {
    if (is_dbt(&sides[0]) && is_dbt(&sides[1])) {
        load_dbt(loading, sides, 2, projects);
        return;
    }
    projects[first] = load_side(loading, &sides[first]);
    if (projects[first] && sides[first].content == CONTENT_SNAPSHOT) {
        loading->usual_dialect = projects[first]->dialect;
    }
    if (sides[0].content != sides[1].content) {
        forget_memos(&sides[first]);
    }
    projects[1 - first] = projects[first] ? load_side(loading, &sides[1 - first]) : NULL;
}

static void report_nothing(const Side *side, Severity severity) {
    diagnose(pool_worker(side->pool)->arena, side->diagnostics, severity, "no-project", (Span){0},
             "%s holds no project", side->root)
        ->hint = "a project is a dbt or SQLMesh folder, a dbt manifest, a snapshot, or .sql files";
}

static Loading start_loading(const LoadOptions *options) {
    static const LoadOptions none = {0};
    return (Loading){options ? options : &none, dialect_get(DIALECT_DUCKDB), NULL, NULL};
}

Project *project_load(Pool *pool, ProjectPlace place, const LoadOptions *options,
                      Diagnostics *diagnostics) {
    return project_load_as_pair(pool, place, options, diagnostics).after;
}

ProjectPair project_load_as_pair(Pool *pool, ProjectPlace place, const LoadOptions *options,
                                 Diagnostics *diagnostics) {
    Side side = {.pool = pool, .place = place, .diagnostics = diagnostics};
    Project *project = NULL;
    if (side_open(&side, NULL) && side_recognise(&side, NULL)) {
        if (side.content) {
            project = side_load_after(&side, options, NULL, NULL, NULL);
        } else {
            report_nothing(&side, SEVERITY_ERROR);
        }
    }
    side_close(&side);
    return (ProjectPair){project, project, side.settings.trust_tests};
}

Project *side_load_after(Side *side, const LoadOptions *options, const Dialect *usual,
                         const Side *earlier, const Project *earlier_project) {
    Loading loading = start_loading(options);
    loading.usual_adapter = usual;
    loading.first = earlier_project;
    if (earlier && earlier->content != side->content) {
        forget_memos(earlier);
    }
    Project *project = load_side(&loading, side);
    return project && load_exactly(side, &project, 1, loading.options) ? project : NULL;
}

static bool recognise_pair(Side *old_side, Side *new_side, Side *first, Side *second) {
    if (!side_open(first, NULL) || !side_open(second, first)) {
        return false;
    }
    // Adding lineage.yaml tells how the project was to be read all along.
    if (!old_side->settings.source) {
        old_side->settings = new_side->settings;
        old_side->settings.acceptances = (Acceptances){0};
    }
    if (!side_recognise(first, NULL) || !side_recognise(second, first)) {
        return false;
    }
    bool neither = !old_side->content && !new_side->content;
    if (!new_side->content || (!old_side->content && !old_side->place.revision)) {
        report_nothing(new_side->content ? old_side : new_side,
                       neither ? SEVERITY_ERROR : SEVERITY_WARNING);
    }
    return !neither;
}

// An absent project is an empty one of the other's kind.
static void take_kind(const Side *side, Project *project, const Project *other) {
    if (!side->content) {
        project->kind = other->kind;
        project->dialect = other->dialect;
    }
}

// Plain SQL has no mark of its root, so the current folder may be only a part of the project.
static bool is_whole(const Side *side, const Project *project) {
    Arena *arena = pool_worker(side->pool)->arena;
    const char *inner = "";
    if (side->content != CONTENT_PLAIN || side->settings.source ||
        strcmp(side->place.paths[0], ".") != 0 || !git_top(arena, ".", &inner) || !*inner) {
        return true;
    }
    Files *files = side->roots.items[0];
    Text paths = git_scripts_outside(arena, ".");
    FileList others = {0};
    for (const char *path = paths.data; path < paths.data + paths.length;
         path += strlen(path) + 1) {
        File *file = files_find(files, path);
        if (file && files_source(files, file, &(Diagnostics){0})) {
            PUSH(arena, others, file);
        }
    }
    const Name *table = NULL;
    const File *linked =
        plain_find_linked(side->pool, project->dialect, side->scripts, others, &table);
    if (linked) {
        diagnose(arena, side->diagnostics, SEVERITY_ERROR, "no-project", (Span){0},
                 "this folder is only a part of a project: it shares the table %s with %s",
                 table->text, linked->path)
            ->hint = "put a " SETTINGS_FILE " in the project's folder, or name that with --project";
    }
    return !linked;
}

void projects_reconcile(Pool *pool, Project *pair[static 2]) {
    dbt_reconcile(pool, pair[0], pair[1]);
    sqlmesh_reconcile(pool_worker(pool), pair[0], pair[1]);
}

bool project_load_pair(Pool *pool, ProjectPlace old_place, ProjectPlace new_place,
                       const LoadOptions *options, ProjectPair *pair, Diagnostics *diagnostics) {
    Loading loading = start_loading(options);
    Side sides[] = {{.pool = pool, .place = old_place, .diagnostics = diagnostics, .is_base = true},
                    {.pool = pool, .place = new_place, .diagnostics = diagnostics}};
    Project *projects[] = {NULL, NULL};
    // Once the working tree is read, git has to be asked only for the files that differ.
    size_t first = old_place.revision ? 1 : 0;
    size_t second = 1 - first;
    if (recognise_pair(&sides[0], &sides[1], &sides[first], &sides[second])) {
        load_sides(&loading, sides, first, projects);
    }
    if (old_place.revision && projects[1] && !is_whole(&sides[1], projects[1])) {
        projects[1] = NULL;
    }
    if (projects[0] && projects[1] && !load_exactly(sides, projects, 2, loading.options)) {
        projects[1] = NULL;
    }
    side_close(&sides[second]);
    side_close(&sides[first]);
    *pair = (ProjectPair){projects[0], projects[1], sides[1].settings.trust_tests};
    if (!projects[0] || !projects[1]) {
        return false;
    }
    projects_reconcile(pool, projects);
    projects[1]->acceptances =
        settings_new_acceptances(pool_worker(pool)->arena, &sides[0].settings, &sides[1].settings);
    take_kind(&sides[0], projects[0], projects[1]);
    take_kind(&sides[1], projects[1], projects[0]);
    return true;
}

Project *project_from_sql(Pool *pool, const char *path, Text sql, const Dialect *dialect) {
    Worker *worker = pool_worker(pool);
    File *file = NEW(worker->arena, File);
    file->path = text_copy(worker->arena, text_of(path));
    file->source = source_new(worker->arena, file->path, decode_text(worker->arena, sql));
    Project *project =
        project_new(worker, PROJECT_PLAIN, dialect ? dialect : dialect_get(DIALECT_DUCKDB));
    plain_load(pool, project, (FileList){&file, 1, 0}, NULL);
    project_finish(worker, project);
    effects_apply(pool, project, (DataRoots){0}, NULL);
    return project;
}
