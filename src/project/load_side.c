// Recognises a project by its content.
#include "project/load_side.h"

#include "files/decode.h"
#include "files/git.h"
#include "files/yaml.h"
#include "project/plain/plain.h"
#include "project/snapshot/snapshot.h"
#include "project/sqlmesh/sqlmesh.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static Arena *arena_of(const Side *side) {
    return pool_worker(side->pool)->arena;
}

PRINTF_LIKE(3, 4) static bool fail(const Side *side, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(arena_of(side), format, arguments);
    va_end(arguments);
    diagnose(arena_of(side), side->diagnostics, SEVERITY_ERROR, "no-project", (Span){0}, "%s",
             message)
        ->hint = hint;
    return false;
}

static bool has(Arena *arena, const char *folder, const char *name) {
    return access(path_join(arena, folder, name), F_OK) == 0;
}

static bool is_project_root(Arena *arena, const char *folder) {
    return has(arena, folder, SETTINGS_FILE) || has(arena, folder, DBT_PROJECT) ||
           has(arena, folder, "manifest.json") || has(arena, folder, "workflow_settings.yaml") ||
           has(arena, folder, "dataform.json") ||
           (has(arena, folder, "models") &&
            (has(arena, folder, "config.yaml") || has(arena, folder, "config.yml") ||
             has(arena, folder, "config.py")));
}

// The root of the project that the current folder is in, or else of the one dbt project below it.
// Only a repository is searched.
static const char *enclosing_root(Arena *arena) {
    const char *found = NULL;
    const char *folder = ".";
    for (int level = 0; level < 32; level++, folder = path_join(arena, folder, "..")) {
        found = !found && is_project_root(arena, folder) ? folder : found;
        if (found == folder && !level) {
            break;
        }
        if (has(arena, folder, ".git")) {
            found = found ? found : git_sole_folder_with(arena, ".", DBT_PROJECT);
            return found ? found : ".";
        }
    }
    return ".";
}

static bool open_root(Side *side, const char *path, Files *other) {
    Arena *arena = arena_of(side);
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail(side, NULL, "cannot open %s: %s", path, strerror(errno));
    }
    Files *kin = side->kin ? side->kin->roots.items[side->roots.count] : NULL;
    const char *root = kin && !side->roots.count ? side->kin->root
                       : strcmp(path, ".") == 0  ? enclosing_root(arena)
                                                 : path;
    if (!S_ISDIR(status.st_mode)) {
        if (side->place.path_count > 1) {
            return fail(side, NULL, "%s is not a folder, as each of several roots must be", path);
        }
        side->file_name = path_name(path);
        root = path_folder(arena, path);
    }
    const char *revision = side->place.revision;
    Files *files = kin ? files_attach_kin(kin, "", revision, other, side->diagnostics)
                       : files_attach(side->pool, root, revision, other, side->diagnostics);
    if (files) {
        side->root = side->root ? side->root : text_copy(arena, text_of(root));
        PUSH(arena, side->roots, files);
    }
    return files != NULL;
}

static File *find_in(const Side *side, const char *folder, const char *name) {
    return files_find(side->roots.items[0], path_join(arena_of(side), folder, name));
}

static bool read_settings(Side *side) {
    File *file = find_in(side, "", SETTINGS_FILE);
    file = file ? file : find_in(side, "", "lineage.yml");
    if (!file && find_in(side, "", "manifest.json") && find_in(side, "..", DBT_PROJECT)) {
        file = find_in(side, "..", SETTINGS_FILE);
    }
    if (!file) {
        return true;
    }
    const Source *source = files_source(side->roots.items[0], file, side->diagnostics);
    if (!source) {
        return false;
    }
    // There is no project yet whose root could be shown before the path.
    source = source_new(arena_of(side), path_join(arena_of(side), side->root, source->path),
                        source->text);
    return settings_read(pool_worker(side->pool), source, &side->settings, side->diagnostics);
}

bool side_open(Side *side, const Side *other) {
    for (size_t i = 0; i < side->place.path_count; i++) {
        if (!open_root(side, side->place.paths[i],
                       other && i < other->roots.count ? other->roots.items[i] : NULL)) {
            return false;
        }
    }
    return side->roots.count ? side->settings.source || read_settings(side)
                             : fail(side, NULL, "no project is given");
}

void side_close(Side *side) {
    EACH (Files *, files, side->roots) {
        files_close(*files);
    }
}

static Text read_head(Arena *arena, const char *path) {
    char *head = arena_take(arena, JSON_HEAD_SIZE);
    FILE *stream = fopen(path, "rbe");
    size_t length = stream ? fread(head, 1, JSON_HEAD_SIZE, stream) : 0;
    if (stream) {
        (void)fclose(stream);
    }
    return (Text){head, length};
}

// Also gives the file's first bytes.
static bool open_json(const Side *side, File *file, JsonInput *input, Text *head) {
    Files *files = side->roots.items[0];
    Arena *arena = arena_of(side);
    *input = (JsonInput){.path = files_disk_path(files, file)};
    *head = input->path ? read_head(arena, input->path) : (Text){0};
    if (head->length && !decode_is_needed(*head)) {
        return true;
    }
    input->path = path_join(arena, side->root, file->path);
    if (!files_bytes(files, file, &input->bytes)) {
        files_report(files, file, side->diagnostics);
        return false;
    }
    input->bytes = decode_is_needed(input->bytes) ? decode_text(arena, input->bytes) : input->bytes;
    *head = input->bytes;
    head->length = head->length < JSON_HEAD_SIZE ? head->length : JSON_HEAD_SIZE;
    return true;
}

bool side_json(const Side *side, File *file, JsonInput *input) {
    Text head;
    return open_json(side, file, input, &head);
}

static const char *target_folder(const Side *side, File *dbt_project) {
    Diagnostics unwanted = {0}; // it is dbt's file to judge
    const Source *source =
        dbt_project ? files_source(side->roots.items[0], dbt_project, &unwanted) : NULL;
    const Yaml *root = source ? yaml_read_loosely(arena_of(side), source, &unwanted) : NULL;
    const char *folder = yaml_get_string(root, "target-path");
    return folder && !strchr(folder, '{') ? folder : "target";
}

static bool is_same_folder(const Side *side, const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return strcmp(a, b) == 0 || (stat(path_join(arena_of(side), side->root, a), &first) == 0 &&
                                 stat(path_join(arena_of(side), side->root, b), &second) == 0 &&
                                 first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

// The dbt project that wrote the manifest. A copy of production's manifest that lies in a project
// has none: the seeds around it are newer than it is.
static const char *find_dbt_folder(const Side *side, const File *manifest) {
    Arena *arena = arena_of(side);
    const char *folder = find_in(side, "", DBT_PROJECT) ? "." : "..";
    File *dbt_project = find_in(side, folder, DBT_PROJECT);
    if (!dbt_project || strcmp(path_name(manifest->path), "manifest.json") != 0) {
        return NULL;
    }
    const char *target = path_join(arena, folder, target_folder(side, dbt_project));
    const char *expected = find_in(side, target, "manifest.json") ? target : folder;
    return is_same_folder(side, path_folder(arena, manifest->path), expected) ? folder : NULL;
}

// Sets `content` if the file is a manifest or a snapshot.
static bool recognise_document(Side *side, File *file, Text *head) {
    JsonInput input;
    if (!open_json(side, file, &input, head)) {
        return false;
    }
    side->content = snapshot_recognise(*head) ? CONTENT_SNAPSHOT
                    : dbt_is_manifest(*head)  ? CONTENT_MANIFEST
                                              : CONTENT_NOTHING;
    side->document = side->content ? file : NULL;
    side->dbt_folder = side->content == CONTENT_MANIFEST ? find_dbt_folder(side, file) : NULL;
    return true;
}

static bool fail_for_manifest(const Side *side) {
    return fail(side, "run `lineage diff` in the folder of dbt_project.yml, or give both manifests",
                "the manifest in %s is not in git, so there is none to compare with", side->root);
}

static const char *dbt_root(const Side *side) {
    Arena *arena = arena_of(side);
    if (strcmp(side->dbt_folder, ".") == 0) {
        return side->root;
    }
    return strcmp(path_name(side->root), "target") == 0 ? path_folder(arena, side->root)
                                                        : path_join(arena, side->root, "..");
}

static struct timespec written_at(const Side *side, const File *file) {
    const char *path = files_disk_path(side->roots.items[0], file);
    struct stat status;
    return path && stat(path, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

static DbtInput folder_input(const Side *side) {
    return (DbtInput){.folder = side->dbt_folder ? dbt_root(side) : NULL,
                      .files = side->roots.items[0],
                      .files_folder = side->dbt_folder,
                      .revision = side->place.revision};
}

// A manifest that is named as the project gives way to the source around it once that is edited.
// The old side's is most likely from before the edit on purpose.
static void check_age(Side *side) {
    DbtInput input = folder_input(side);
    bool stale = side->content == CONTENT_MANIFEST && side->dbt_folder && !side->is_base &&
                 !side->place.revision && dbt_has_source(side->pool, &input, &side->changed) &&
                 moment_after(side->changed, written_at(side, side->document));
    if (stale) {
        diagnose(arena_of(side), side->diagnostics, SEVERITY_WARNING, "stale-manifest", (Span){0},
                 "%s is older than the project's files, so those are read in its place",
                 path_join(arena_of(side), side->root, side->document->path));
        side->content = CONTENT_DBT;
        side->old_manifest = side->document;
        side->document = NULL;
    }
}

// For a revision that lacks the manifest which the working tree has.
static bool stand_in_for_manifest(Side *side, const Side *other) {
    if (!side->place.revision || !other ||
        !(other->content == CONTENT_MANIFEST || other->old_manifest)) {
        return true;
    }
    if (other->dbt_folder && find_in(side, other->dbt_folder, DBT_PROJECT)) {
        side->content = CONTENT_DBT;
        side->dbt_folder = other->dbt_folder;
    }
    return side->content || other->dbt_folder || fail_for_manifest(side);
}

static bool recognise_file(Side *side, const Side *other) {
    File *file = find_in(side, "", side->file_name);
    const char *path = side->place.paths[0];
    if (!file) { // the revision lacks it
        return stand_in_for_manifest(side, other);
    }
    if (path_has_extension(path, ".yaml") || path_has_extension(path, ".yml") ||
        path_has_extension(path, ".py")) {
        return fail(side, "give the project's folder", "%s is not a project", path);
    }
    Text head = {0};
    bool is_sql = plain_is_script(path) && files_disk_path(side->roots.items[0], file);
    if (!is_sql && !recognise_document(side, file, &head)) {
        return false;
    }
    if (!side->content && path_has_extension(path, ".json")) {
        return fail(side, NULL, "%s is neither a dbt manifest nor a lineage snapshot", path);
    }
    if (!side->content) {
        side->content = CONTENT_PLAIN;
        PUSH(arena_of(side), side->scripts, file);
    }
    check_age(side);
    return true;
}

static bool recognise_dbt(Side *side, const Side *other) {
    File *dbt_project = find_in(side, "", DBT_PROJECT);
    // Beside dbt_project.yml, a manifest is more likely a copy of production's than dbt's output.
    const char *target = target_folder(side, dbt_project);
    File *manifest = find_in(side, dbt_project ? target : "", "manifest.json");
    manifest = manifest ? manifest : find_in(side, dbt_project ? "" : target, "manifest.json");
    side->dbt_folder = dbt_project ? "." : NULL;
    DbtInput input = folder_input(side);
    if (dbt_project && (!manifest || dbt_has_source(side->pool, &input, &side->changed))) {
        side->content = CONTENT_DBT;
        side->old_manifest = find_in(side, target, "manifest.json");
        return true;
    }
    Text head;
    if (manifest && !recognise_document(side, manifest, &head)) {
        return false;
    }
    if (dbt_project && !side->content) {
        return fail(side, "run `dbt compile` again", "%s is not a dbt manifest",
                    path_join(arena_of(side), side->root, manifest->path));
    }
    check_age(side);
    return side->content || stand_in_for_manifest(side, other);
}

bool side_dbt_input(Side *side, const LoadOptions *options, DbtInput *input) {
    Arena *arena = arena_of(side);
    *input = folder_input(side);
    input->dialect = options->dialect ? options->dialect : side->settings.dialect;
    input->adapter = options->dialect ? options->dialect_name : side->settings.dialect_name;
    File *manifest = side->document ? side->document : side->old_manifest;
    File *catalog =
        manifest ? find_in(side, path_folder(arena, manifest->path), "catalog.json") : NULL;
    if (side->document) {
        input->written = written_at(side, manifest);
        return side_json(side, manifest, &input->manifest) &&
               (!catalog || side_json(side, catalog, &input->catalog));
    }
    char adapter[128];
    const char *path = manifest ? files_disk_path(input->files, manifest) : NULL;
    if (!input->dialect && path && json_peek(read_head(arena, path), "adapter_type", 2, adapter)) {
        input->adapter = text_copy(arena, text_of(adapter));
    }
    input->catalog_stale =
        catalog && (side->place.revision || moment_after(side->changed, written_at(side, catalog)));
    return !catalog || side_json(side, catalog, &input->catalog);
}

static bool is_ignored(const void *settings, const char *path) {
    return settings_ignore(settings, path);
}

static bool recognise_plain(Side *side) {
    FileList listed = files_list(side->roots.items[0]);
    const char *outermost = NULL;
    EACH (File *, item, listed) {
        File *file = *item;
        const char *name = path_name(file->path);
        if (strcmp(name, DBT_PROJECT) == 0 && !file->ignored &&
            (!outermost || strlen(file->path) < strlen(outermost))) {
            outermost = file->path;
        }
        if (plain_is_script(file->path)) {
            PUSH(arena_of(side), side->scripts, file);
        }
    }
    if (outermost) {
        const char *folder =
            path_folder(arena_of(side), path_join(arena_of(side), side->root, outermost));
        return fail(side, "name that folder as the project, or ignore it in " SETTINGS_FILE,
                    "%s is not plain SQL: it holds a dbt project in %s", side->root, folder);
    }
    side->content = side->scripts.count ? CONTENT_PLAIN : CONTENT_NOTHING;
    return true;
}

static bool has_absent(AbsentFolders folders, const AbsentFolder *wanted) {
    EACH (const AbsentFolder, folder, folders) {
        if (strcmp(folder->path, wanted->path) == 0 &&
            strcmp(folder->commit, wanted->commit) == 0) {
            return true;
        }
    }
    return false;
}

// A submodule that cannot be read may hold models. Where it cannot, it may still hold code or data,
// which is known to be the same only if its commit is.
static bool check_absent(const Side *side, const Files *files, const Files *other, bool plain) {
    AbsentFolders folders = files_absent(files);
    EACH (const AbsentFolder, folder, folders) {
        Text top = {folder->path, strcspn(folder->path, "/")};
        if (plain ||
            word_is_among(top, "models macros seeds audits external_models materializations") ||
            (other && !has_absent(files_absent(other), folder))) {
            return fail(side, SUBMODULE_HINT ", or ignore it in " SETTINGS_FILE,
                        "the submodule %s is not checked out, so what it holds is not known",
                        path_join(arena_of(side), side->root, folder->path));
        }
    }
    return true;
}

bool side_recognise(Side *side, const Side *other) {
    if (side->file_name) {
        return recognise_file(side, other);
    }
    if (side->roots.count == 1 && !recognise_dbt(side, other)) {
        return false;
    }
    if (side->content) {
        return true;
    }
    bool empty = true;
    bool sqlmesh = false;
    EACH (Files *, files, side->roots) {
        files_exclude(*files, is_ignored, &side->settings);
        if (!files_scan(*files, side->diagnostics)) {
            return false;
        }
        empty &= !files_list(*files).count;
        sqlmesh = sqlmesh || sqlmesh_recognise(*files);
    }
    for (uint32_t i = 0; i < side->roots.count; i++) {
        const Files *first =
            other && i < other->roots.count && !other->document ? other->roots.items[i] : NULL;
        if (!check_absent(side, side->roots.items[i], first, !sqlmesh) ||
            (first && !check_absent(other, first, side->roots.items[i], false))) {
            return false;
        }
    }
    if (sqlmesh) {
        side->content = CONTENT_SQLMESH;
        return true;
    }
    return side->roots.count == 1 || empty
               ? recognise_plain(side)
               : fail(side, "give one folder", "only a SQLMesh project can have several roots");
}
