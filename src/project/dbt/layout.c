// Which files make up a dbt project and its packages, and what each parses to.
#include "project/dbt/context.h"
#include "project/settings.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

typedef enum {
    FOLDER_MODELS,
    FOLDER_SEEDS,
    FOLDER_SNAPSHOTS,
    FOLDER_FUNCTIONS,
    FOLDER_TESTS,
    FOLDER_MACROS,
    FOLDER_ANALYSES,
    FOLDER_DOCS,
} FolderKind;

static const struct {
    const char *key, *old_key, *usual;
} folder_keys[] = {
    {"model-paths", "source-paths", "models"},
    {"seed-paths", "data-paths", "seeds"},
    {"snapshot-paths", "", "snapshots"},
    {"function-paths", "", "functions"},
    {"test-paths", "", "tests"},
    {"macro-paths", "", "macros"},
    {"analysis-paths", "", "analyses"},
    {"docs-paths", "", NULL},
};

typedef struct {
    Package *package;
    FolderKind kind;
    const char *prefix; // from the tree's root: empty, or with a slash at the end
} Folder;

// The folders that are listed from one root.
struct Tree {
    const char *shown; // that root from the project's: "", "../..", or where packages are
    bool installed;
    Files *files;
    VECTOR(Folder) folders;
};

static Arena *arena_of(const Manifest *manifest) {
    return manifest->worker->arena;
}

File *project_file(const Manifest *manifest, const char *path) {
    const DbtInput *input = manifest->input;
    return input->folder
               ? files_find(input->files, path_join(arena_of(manifest), input->files_folder, path))
               : NULL;
}

bool project_file_is_current(const Manifest *manifest, const File *file) {
    const char *path = files_disk_path(manifest->input->files, file);
    struct stat status;
    return !path ||
           (stat(path, &status) == 0 && !moment_after(status.st_mtim, manifest->input->written));
}

static const Yaml *read_yaml(const Manifest *manifest, Files *files, File *file, const char *shown,
                             Diagnostics *diagnostics) {
    const Source *source = file ? files_source(files, file, diagnostics) : NULL;
    Arena *arena = arena_of(manifest);
    return source ? yaml_read_loosely(arena, source_new(arena, shown, source->text), diagnostics)
                  : NULL;
}

const Yaml *project_yaml(const Manifest *manifest, const char *path, Diagnostics *diagnostics) {
    return read_yaml(manifest, manifest->input->files, project_file(manifest, path), path,
                     diagnostics);
}

Object setting_plain(const Manifest *manifest, const Yaml *yaml, EnvironmentUse use) {
    Context *context = context_new(manifest->worker, manifest, NULL, NULL, PHASE_PROFILE);
    context->environment = use;
    Object value = yaml
                       ? context_settle(context, object_of_yaml(arena_of(manifest), yaml), yaml->at)
                       : UNDEFINED;
    context_free(context);
    return value;
}

// ---- Trees

static bool is_unwanted(const void *context, const char *path) {
    const Tree *tree = context;
    EACH (const Folder, folder, tree->folders) {
        if (text_starts_with(text_of(path), folder->prefix) ||
            text_starts_with(text_of(folder->prefix), path)) {
            return false;
        }
    }
    return true;
}

static Tree *find_tree(const Manifest *manifest, const char *shown, bool installed) {
    for (uint32_t i = 0; manifest && i < manifest->trees.count; i++) {
        if (manifest->trees.items[i]->installed == installed &&
            (installed || !strcmp(manifest->trees.items[i]->shown, shown))) {
            return manifest->trees.items[i];
        }
    }
    return NULL;
}

// NULL if there is no such folder.
static Tree *open_tree(Manifest *manifest, const char *shown, bool installed) {
    Arena *arena = arena_of(manifest);
    Tree *tree = find_tree(manifest, shown, installed);
    const char *root = installed ? manifest->install_folder
                       : *shown  ? path_join(arena, manifest->input->folder, shown)
                                 : manifest->input->folder;
    struct stat status;
    if (tree || stat(root, &status) != 0) {
        return tree;
    }
    const Tree *other = find_tree(manifest->other, shown, installed);
    const DbtInput *input = manifest->input;
    Files *earlier = other ? other->files : NULL;
    bool above = !installed && !shown[strspn(shown, "./")] && *shown != '/' &&
                 !strcmp(input->files_folder, ".");
    Files *files = above ? files_attach_kin(input->files, shown, NULL, earlier, manifest->errors)
                         : files_attach(manifest->pool, root,
                                        installed || *shown == '/' ? NULL : input->revision,
                                        earlier, manifest->errors);
    if (files) {
        tree = arena_copy(arena, &(Tree){.shown = shown, .installed = installed, .files = files},
                          sizeof(Tree));
        files_exclude(files, is_unwanted, tree);
        PUSH(arena, manifest->trees, tree);
    }
    return tree;
}

// `path` leads from the project, or for an installed package from where those are.
static void want_folder(Manifest *manifest, Package *package, FolderKind kind, const char *path) {
    Arena *arena = arena_of(manifest);
    path = path_normal(arena, path);
    size_t outside = *path == '/' ? strlen(path) : 0;
    while (!package->installed && text_starts_with(text_of(path + outside), "..") &&
           strchr("/", path[outside + 2])) {
        outside += 2 + (path[outside + 2] != '\0');
    }
    // A listing passes over hidden folders, so one that is asked for is a root of its own.
    for (const char *part = path + outside; !package->installed && *part;) {
        bool hidden = *part == '.';
        part += strcspn(part, "/");
        part += *part == '/';
        outside = hidden ? (size_t)(part - path) : outside;
    }
    const char *shown = package->installed
                            ? "dbt_packages"
                            : path_normal(arena, text_copy(arena, (Text){path, outside}));
    Tree *tree = open_tree(manifest, shown, package->installed);
    if (tree) {
        PUSH(arena, tree->folders,
             (Folder){package, kind,
                      text_format(arena, "%s%s", path + outside, path[outside] ? "/" : "")});
    }
}

static void want_folders(Manifest *manifest, Package *package) {
    Arena *arena = arena_of(manifest);
    for (FolderKind kind = 0; kind < COUNT_OF(folder_keys); kind++) {
        const Yaml *written = yaml_get(package->project, folder_keys[kind].key);
        written = written ? written : yaml_get(package->project, folder_keys[kind].old_key);
        Object paths = written ? setting_plain(manifest, written, ENVIRONMENT_DEFAULT)
                       : folder_keys[kind].usual ? object_word(folder_keys[kind].usual)
                                                 : NONE;
        Objects items = object_as_items(&paths);
        EACH (const Object, path, items) {
            if (path->kind != OBJECT_STRING || path->symbolic) {
                diagnose(arena, manifest->errors, SEVERITY_ERROR, "dbt-project", written->at,
                         "cannot tell which folders %s names", folder_keys[kind].key);
            } else {
                want_folder(
                    manifest, package, kind,
                    path_join(arena, package->folder, text_copy(arena, object_text(*path))));
            }
        }
    }
}

// ---- Packages

// NULL if the file names none, or one that is there already.
static Package *add_package(Manifest *manifest, const Yaml *project, const char *folder,
                            bool installed) {
    const Name *name = object_name(
        manifest->worker, setting_plain(manifest, yaml_get(project, "name"), ENVIRONMENT_DEFAULT));
    if (!name->length || map_get(&manifest->packages_by_name, map_key(name))) {
        return NULL;
    }
    Package *package = manifest_package(manifest, name);
    *package =
        (Package){.name = name, .project = project, .folder = folder, .installed = installed};
    package->vars = object_of_yaml(arena_of(manifest), yaml_get(project, "vars"));
    return package;
}

bool layout_read_project(Manifest *manifest) {
    Arena *arena = arena_of(manifest);
    Diagnostics errors = {0};
    const Yaml *project = project_yaml(manifest, DBT_PROJECT, &errors);
    manifest->root = project ? add_package(manifest, project, "", false) : NULL;
    if (project && !manifest->root) {
        diagnose(arena, &errors, SEVERITY_ERROR, "dbt-project", project->at,
                 "the project has no name")
            ->hint = "add a line such as `name: shop`";
    }
    const Yaml *apart =
        manifest->root ? yaml_get(project_yaml(manifest, "vars.yml", &errors), "vars") : NULL;
    if (apart && !manifest->root->vars.kind) {
        manifest->root->vars = object_of_yaml(arena, apart);
    }
    // There is no project yet whose root could be shown before the path.
    EACH (Diagnostic, error, errors) {
        const Source *source = error->span.source;
        error->span.source =
            source ? source_new(arena, path_join(arena, manifest->input->folder, source->path),
                                source->text)
                   : NULL;
    }
    diagnostics_append(arena, manifest->errors, &errors);
    Object install =
        setting_plain(manifest, yaml_get(project, "packages-install-path"), ENVIRONMENT_VALUE);
    manifest->install_path =
        install.kind == OBJECT_STRING ? text_copy(arena, object_text(install)) : "dbt_packages";
    manifest->install_folder = path_join(arena, manifest->input->folder, manifest->install_path);
    return !errors.count;
}

// The entries of package-lock.yml, packages.yml and dependencies.yml.
static Objects packages_requested(Manifest *manifest) {
    static const char *const names[] = {"package-lock.yml", "packages.yml", "dependencies.yml"};
    Arena *arena = manifest->worker->arena;
    Objects requests = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Yaml *file = project_yaml(manifest, names[i], &manifest->project->diagnostics);
        Objects listed = object_items(object_of_yaml(arena, yaml_get(file, "packages")));
        EACH (const Object, request, listed) {
            PUSH(arena, requests, *request);
        }
        Objects others = object_items(object_of_yaml(arena, yaml_get(file, "projects")));
        EACH (const Object, other, others) {
            const Name *name = object_name(manifest->worker, dict_get(*other, "name"));
            PUSH(arena, manifest->other_projects, name);
        }
    }
    return requests;
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// Returns the packages that they ask for in turn.
static Objects add_installed(Manifest *manifest) {
    Objects indirect = {0};
    Arena *arena = arena_of(manifest);
    struct dirent **entries = NULL;
    int count = scandir(manifest->install_folder, &entries, NULL, compare_names);
    Tree *tree = count > 0 ? open_tree(manifest, "dbt_packages", true) : NULL;
    for (int i = 0; i < count; i++) {
        const char *name = text_copy(arena, text_of(entries[i]->d_name));
        const char *path = path_join(arena, name, DBT_PROJECT);
        const char *committed = path_join(arena, manifest->install_path, path);
        if (*name != '.' && manifest->input->revision && project_file(manifest, committed)) {
            add_package(manifest,
                        project_yaml(manifest, committed, &manifest->project->diagnostics),
                        path_folder(arena, committed), false);
        } else if (*name != '.' && tree) {
            add_package(manifest,
                        read_yaml(manifest, tree->files, files_find(tree->files, path),
                                  path_join(arena, tree->shown, path),
                                  &manifest->project->diagnostics),
                        name, true);
            File *file = files_find(tree->files, path_join(arena, name, "packages.yml"));
            const Yaml *own = read_yaml(manifest, tree->files, file, name, &(Diagnostics){0});
            Objects listed = object_items(object_of_yaml(arena, yaml_get(own, "packages")));
            EACH (const Object, request, listed) {
                PUSH(arena, indirect, *request);
            }
        }
        free(entries[i]);
    }
    free((void *)entries);
    return indirect;
}

void layout_find_packages(Manifest *manifest) {
    Arena *arena = arena_of(manifest);
    Objects requests = packages_requested(manifest);
    EACH (const Object, request, requests) {
        const char *folder = text_copy(arena, object_text(dict_get(*request, "local")));
        const Yaml *project = *folder
                                  ? project_yaml(manifest, path_join(arena, folder, DBT_PROJECT),
                                                 &manifest->project->diagnostics)
                                  : NULL;
        if (project) {
            add_package(manifest, project, folder, false);
        }
    }
    packages_pin(manifest, requests, add_installed(manifest));
}

void layout_read_installed(Manifest *manifest) {
    Arena *arena = arena_of(manifest);
    EACH (Package *, package, manifest->packages) {
        Diagnostics unwanted = {0};
        const char *folder = path_join(arena, manifest->install_path, (*package)->name->text);
        if (!(*package)->project) {
            (*package)->project =
                project_yaml(manifest, path_join(arena, folder, DBT_PROJECT), &unwanted);
            (*package)->vars = object_of_yaml(arena, yaml_get((*package)->project, "vars"));
        }
    }
}

// ---- Files

static bool kind_of_file(FolderKind folder, const char *inner, DbtFileKind *kind) {
    static const DbtFileKind of_sql[] = {[FOLDER_MODELS] = FILE_MODEL,
                                         [FOLDER_SNAPSHOTS] = FILE_SNAPSHOT,
                                         [FOLDER_FUNCTIONS] = FILE_FUNCTION,
                                         [FOLDER_TESTS] = FILE_TEST,
                                         [FOLDER_MACROS] = FILE_MACROS};
    bool is_sql = path_has_extension(inner, ".sql");
    bool is_csv = path_has_extension(inner, ".csv");
    if (strchr(".#~", *path_name(inner))) {
        return false;
    }
    if (path_has_extension(inner, ".md")) {
        *kind = FILE_DOCS;
    } else if (path_has_extension(inner, ".yml") || path_has_extension(inner, ".yaml")) {
        *kind = FILE_PROPERTIES;
        return folder != FOLDER_DOCS;
    } else if (folder == FOLDER_TESTS && text_starts_with(text_of(inner), "fixtures/")) {
        *kind = FILE_FIXTURE;
        return is_sql || is_csv;
    } else if (folder == FOLDER_SEEDS || folder >= FOLDER_ANALYSES) {
        *kind = FILE_SEED;
        return is_csv && folder == FOLDER_SEEDS;
    } else {
        *kind = folder == FOLDER_TESTS && text_starts_with(text_of(inner), "generic/")
                    ? FILE_MACROS
                    : of_sql[folder];
        return is_sql || (path_has_extension(inner, ".py") &&
                          (*kind == FILE_MODEL || *kind == FILE_FUNCTION));
    }
    return true;
}

// The last line of .dbtignore that matches decides.
static bool is_ignored(const Source *rules, Arena *arena, const char *path) {
    bool ignored = false;
    for (const char *rest = rules ? rules->text.data : ""; *rest; rest += *rest != '\0') {
        Text line = text_trim((Text){rest, strcspn(rest, "\r\n")});
        rest += strcspn(rest, "\r\n");
        bool negated = text_starts_with(line, "!");
        const char *pattern =
            line.length && *line.data != '#' ? text_copy(arena, line) + negated : NULL;
        ignored = pattern && settings_ignore(&(Settings){.ignore = {&pattern, 1, 0}}, path)
                      ? !negated
                      : ignored;
    }
    return ignored;
}

// Under a flag of dbt's, orders.sql.j2 is orders.sql.
static const char *without_jinja_suffix(const Manifest *manifest, const char *path) {
    const Yaml *flag =
        yaml_get(yaml_get(manifest->root->project, "flags"), "allow_jinja_file_extensions");
    const char *dot =
        flag && !word_is_among(flag->text, "false no off") ? strrchr(path, '.') : NULL;
    if (!dot || !word_is_among(text_of(dot + 1), "j2 jinja jinja2")) {
        return path;
    }
    const char *bare = text_copy(arena_of(manifest), (Text){path, (size_t)(dot - path)});
    return path_has_extension(bare, ".sql") || path_has_extension(bare, ".md") ? bare : path;
}

// As the innermost folder that wants it has it. Its `inner` is NULL if none does.
static DbtFile file_in(const Manifest *manifest, const Tree *tree, File *file) {
    DbtFile own = {.files = tree->files, .file = file};
    const char *path = without_jinja_suffix(manifest, file->path);
    EACH (const Folder, folder, tree->folders) {
        const char *inner =
            text_starts_with(text_of(path), folder->prefix) ? path + strlen(folder->prefix) : NULL;
        DbtFileKind kind;
        if (inner && (!own.inner || inner > own.inner) &&
            kind_of_file(folder->kind, inner, &kind)) {
            own = (DbtFile){kind, folder->package, tree->files, file, .inner = inner};
        }
    }
    return own;
}

static bool list_tree(Manifest *manifest, const Tree *tree, const Source *ignored) {
    Arena *arena = arena_of(manifest);
    if (!files_scan(tree->files, manifest->errors)) {
        return false;
    }
    FileList files = files_list(tree->files);
    EACH (File *, file, files) {
        DbtFile own = file_in(manifest, tree, *file);
        own.path = own.inner && *tree->shown ? path_join(arena, tree->shown, (*file)->path)
                                             : (*file)->path;
        if (own.inner && (own.package != manifest->root ||
                          !is_ignored(ignored, manifest->worker->scratch, own.path))) {
            PUSH(arena, manifest->files, own);
        }
    }
    return true;
}

static bool list_files(Manifest *manifest) {
    EACH (Package *, package, manifest->packages) {
        want_folders(manifest, *package);
    }
    File *rules = project_file(manifest, ".dbtignore");
    const Source *ignored =
        rules ? files_source(manifest->input->files, rules, manifest->errors) : NULL;
    EACH (Tree *, tree, manifest->trees) {
        if (diagnostics_have_error(manifest->errors) || !list_tree(manifest, *tree, ignored)) {
            return false;
        }
    }
    return !diagnostics_have_error(manifest->errors);
}

static Span trimmed(const Source *source) {
    Text text = text_trim(source->text);
    uint32_t start = (uint32_t)(text.data - source->text.data);
    return (Span){source, start, start + (uint32_t)text.length};
}

static void parse_file(Worker *worker, void *context, size_t index) {
    DbtFile *own = (DbtFile *)context + index;
    const Parsing *known = own->file->twin ? own->file->twin->memo : NULL;
    if (known && known->kind == own->kind) {
        own->parsing = known;
        return;
    }
    Parsing *parsing = NEW(worker->arena, Parsing);
    own->file->memo = own->parsing = parsing;
    parsing->kind = own->kind;
    parsing->source = arena_copy(worker->arena, own->file->source, sizeof(Source));
    ((Source *)parsing->source)->path = own->path;
    parsing->text = trimmed(parsing->source);
    if (own->kind == FILE_PROPERTIES) {
        parsing->yaml = yaml_read_loosely(worker->arena, parsing->source, &parsing->errors);
    } else if (own->kind == FILE_MACROS || own->kind == FILE_SNAPSHOT || own->kind == FILE_DOCS) {
        parsing->template =
            template_parse_definitions(worker, worker->arena, parsing->source, &parsing->errors);
    } else if (path_has_extension(own->inner, ".sql") && own->kind != FILE_FIXTURE) {
        parsing->template = template_parse(worker, worker->arena, parsing->text, &parsing->errors);
    }
}

bool layout_read_files(Manifest *manifest) {
    if (!list_files(manifest)) {
        return false;
    }
    EACH (Tree *, tree, manifest->trees) {
        FileList wanted = {0};
        EACH (const DbtFile, own, manifest->files) {
            if (own->files == (*tree)->files) {
                PUSH(manifest->worker->scratch, wanted, own->file);
            }
        }
        files_read((*tree)->files, wanted);
    }
    // A file that cannot be read may define anything. Only of a seed is it known what it is.
    uint32_t kept = 0;
    EACH (DbtFile, own, manifest->files) {
        if (own->file->error && own->kind == FILE_SEED) {
            own->file = arena_copy(arena_of(manifest), own->file, sizeof(File));
            own->file->source = source_new(arena_of(manifest), own->path, text_of(""));
        } else if (own->file->error && own->kind != FILE_DOCS) {
            files_report(own->files, own->file, manifest->errors);
        }
        own->package->content = hash_pair(own->package->content, own->file->digest);
        manifest->files.items[kept] = *own;
        kept += own->file->source != NULL;
    }
    manifest->files.count = kept;
    pool_run(manifest->pool, manifest->files.count, parse_file, manifest->files.items);
    return !diagnostics_have_error(manifest->errors);
}

void layout_close(Manifest *manifest) {
    EACH (Tree *, tree, manifest->trees) {
        files_close((*tree)->files);
    }
}

static void take_latest(struct timespec *latest, const char *path) {
    struct stat status;
    if (path && stat(path, &status) == 0 && moment_after(status.st_ctim, *latest)) {
        *latest = status.st_ctim;
    }
}

bool dbt_has_source(Pool *pool, const DbtInput *input, struct timespec *changed) {
    Diagnostics errors = {0};
    Manifest manifest = {.pool = pool,
                         .worker = pool_worker(pool),
                         .input = input,
                         .options = &(LoadOptions){0},
                         .errors = &errors};
    bool listed = layout_read_project(&manifest) && list_files(&manifest);
    bool has_models = !listed;
    take_latest(changed, path_join(arena_of(&manifest), input->folder, DBT_PROJECT));
    EACH (const DbtFile, own, manifest.files) {
        const char *path = files_disk_path(own->files, own->file);
        has_models |= own->kind == FILE_MODEL || own->kind == FILE_SNAPSHOT;
        take_latest(changed, path);
        // A file that was removed leaves its mark on its folder.
        take_latest(changed, path ? path_folder(arena_of(&manifest), path) : NULL);
    }
    layout_close(&manifest);
    return has_models;
}
