// Files as a commit has them. `git ls-tree` lists them and one `git cat-file` gives their bytes.
// Against the working tree, only the files that git sees as changed are fetched.
#include "files/commit.h"

#include "files/git.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum {
    OBJECT_ABSENT,
    OBJECT_BLOB,
    OBJECT_TREE,
    OBJECT_OUTSIDE, // a link leads out of the repository; `bytes` says where
    OBJECT_UNREADABLE,
} ObjectKind;

typedef struct {
    ObjectKind kind;
    const char *id, *error;
    Text bytes;
} Object;

static Process *reader_of(Repository *repository) {
    repository = repository->lender ? repository->lender : repository;
    if (!repository->reader) {
        repository->reader =
            git_start(repository->top, GIT_ARGUMENTS("cat-file", "--batch", "--follow-symlinks"));
    }
    return repository->reader;
}

static void request(Repository *repository, const char *name) {
    process_send(reader_of(repository), text_of(name));
    process_send(reader_of(repository), text_of("\n"));
}

static Object unreadable(const char *error) {
    return (Object){.kind = OBJECT_UNREADABLE, .error = error};
}

// From the line that opens an answer: "ID blob SIZE", "symlink SIZE", "loop SIZE"...
static Object object_of(Arena *arena, Text line) {
    Text first = {line.data, strcspn(line.data, " ")};
    if (text_is(first, "symlink")) {
        return (Object){.kind = OBJECT_OUTSIDE};
    }
    if (text_is(first, "loop")) {
        return unreadable("its symbolic links form a loop");
    }
    if (text_is(first, "dangling")) {
        return unreadable("it is a symbolic link to nothing");
    }
    ObjectKind kind = strstr(line.data, " blob ")   ? OBJECT_BLOB
                      : strstr(line.data, " tree ") ? OBJECT_TREE
                                                    : OBJECT_ABSENT;
    return (Object){.kind = kind, .id = text_copy(arena, first)};
}

static Object receive(Arena *arena, Repository *repository, size_t limit) {
    Text line;
    if (!process_read_until(reader_of(repository), '\n', &line) || !strchr(line.data, ' ')) {
        return unreadable("git cat-file gave no answer");
    }
    if (text_ends_with(line, " missing")) {
        return (Object){.kind = OBJECT_ABSENT};
    }
    Object object = object_of(arena, line);
    size_t size = strtoull(strrchr(line.data, ' '), NULL, 10);
    char *data = size <= limit ? arena_take(arena, size + 1) : NULL;
    if (!process_read(reader_of(repository), data, size + 1)) {
        return unreadable("git cat-file stopped halfway");
    }
    if (!data) {
        return unreadable(too_large_message(arena, limit));
    }
    data[size] = '\0';
    object.bytes = (Text){data, size};
    return object;
}

static Object look_up(Arena *arena, Repository *repository, const char *inner_path) {
    if (strchr(inner_path, '\n')) {
        return unreadable("its name has a line break");
    }
    request(repository, *inner_path ? text_format(arena, "%s:%s", repository->commit, inner_path)
                                    : text_format(arena, "%s^{tree}", repository->commit));
    return receive(arena, repository, LARGEST_RAW_FILE);
}

static bool fail(const Files *files, Diagnostics *diagnostics, const char *path, const char *why) {
    Arena *arena = pool_worker(files->pool)->arena;
    diagnose(arena, diagnostics, SEVERITY_ERROR, "git", (Span){0}, "cannot list %s%s: %s",
             *path ? path_join(arena, files->root, path) : files->root,
             files->index ? "" : " as it was at the base", why);
    return false;
}

Revision *revision_open(Files *files, const char *name, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(files->pool)->arena;
    const char *complaint;
    const char *places =
        git_output(arena, files->root,
                   GIT_ARGUMENTS("rev-parse", "--show-toplevel", "--show-prefix"), &complaint);
    const char *commit = places ? git_commit_id(arena, files->root, name) : NULL;
    if (!commit) {
        fail(files, diagnostics, "",
             places ? text_format(arena, "there is no commit called %s", name) : complaint);
        return NULL;
    }
    size_t length = strcspn(places, "\n");
    Text prefix = text_of(places + length + (places[length] != '\0'));
    prefix.length -= text_ends_with(prefix, "/");
    Revision revision = {
        .arena = arena,
        .repository = {.top = text_copy(arena, (Text){places, length}), .commit = commit},
        .prefix = text_copy(arena, prefix),
    };
    return arena_copy(arena, &revision, sizeof revision);
}

// NULL if it leads out of the repository.
static const char *path_from_top(const Revision *revision, const char *path) {
    const char *inner =
        path_normal(revision->arena, path_join(revision->arena, revision->prefix, path));
    return *inner == '/' || strcmp(inner, "..") == 0 || text_starts_with(text_of(inner), "../")
               ? NULL
               : inner;
}

Revision *revision_open_kin(Revision *kin, const char *up, const char *commit) {
    Repository *own = &kin->repository;
    Revision revision = {
        .arena = kin->arena,
        .repository = {.top = own->top,
                       .commit = commit ? commit : own->commit,
                       .lender = own->lender ? own->lender : own},
        .prefix = path_from_top(kin, up),
    };
    return revision.prefix ? arena_copy(kin->arena, &revision, sizeof revision) : NULL;
}

void revision_close(Revision *revision) {
    for (Repository *each = revision ? &revision->repository : NULL; each; each = each->next) {
        if (each->reader) {
            process_finish(each->reader, revision->arena);
        }
    }
}

// ---- The working tree on the other side

static bool faces_working_tree(const Files *files) {
    return files->revision && files->other && !files->other->revision &&
           strcmp(files->other->root, files->root) == 0;
}

static bool working_tree_has(Files *files, const char *path) {
    return files_known(files, path) || disk_find(files, path, path) || index_find(files, path);
}

static uint64_t content_key(const char *path, Text id) {
    return hash_pair(hash_text(text_of(path)), hash_text(id)).low | 1;
}

// Each record is "TAG MODE ID STAGE\tPATH". H is a file in the index; a second record tagged C
// follows if it was modified. Other tags mean that git does not watch the file.
static void compare_with_working_tree(const Files *files) {
    Revision *revision = files->revision;
    Process *git = git_start(files->root, GIT_ARGUMENTS("ls-files", "-z", "-v", "-s", "-m"));
    for (Text record; process_read_until(git, '\0', &record);) {
        const char *tab = strchr(record.data, '\t');
        size_t id_start = strlen("H 100644 ");
        if (tab && tab > record.data + id_start) {
            Text id = {record.data + id_start, strcspn(record.data + id_start, " ")};
            *map_slot(revision->arena, &revision->checked_out, content_key(tab + 1, id)) =
                text_starts_with(record, "H 100") ? revision : NULL;
            if (strchr("Ssh", *record.data) && !revision->unwatched &&
                !path_is_passed_over(files, tab + 1) && !files_is_excluded(files, tab + 1) &&
                !working_tree_has(files->other, tab + 1) &&
                text_starts_with(text_of(record.data + 2), "100")) {
                revision->unwatched = text_copy(revision->arena, text_of(tab + 1));
            }
        }
    }
    if (process_finish(git, revision->arena)) {
        revision->checked_out = (Map){0};
    }
    revision->compared = true;
}

static Entry *blob_entry(const Files *files, Repository *repository, const char *path,
                         const char *id) {
    Revision *revision = revision_of(files);
    Entry *entry = entry_new(revision->arena, path, id);
    entry->repository = repository;
    if (faces_working_tree(files)) {
        if (!revision->compared) {
            compare_with_working_tree(files);
        }
        entry->checked_out = map_get(&revision->checked_out, content_key(path, text_of(id)));
    }
    return entry;
}

// Whether the set has the path, or a folder above it with its slash.
static bool is_within(const Map *set, const char *path) {
    for (const char *slash = path; set->count && (slash = strchr(slash, '/'));) {
        if (map_get(set, text_key((Text){path, (size_t)(++slash - path)}))) {
            return true;
        }
    }
    return set->count && map_get(set, text_key(text_of(path)));
}

static void add_ignored_files(Files *files) {
    Arena *arena = revision_of(files)->arena;
    Map ignored = {0};
    Process *git = git_start(files->root, GIT_ARGUMENTS("ls-files", "-z", "--others", "--ignored",
                                                        "--exclude-standard", "--directory"));
    for (Text record; process_read_until(git, '\0', &record);) {
        *map_slot(arena, &ignored, text_key(record)) = files;
    }
    if (process_finish(git, arena) || !ignored.count) {
        return;
    }
    Map committed = {0};
    EACH (File *, file, files->list) {
        *map_slot(arena, &committed, text_key(text_of((*file)->path))) = *file;
    }
    EACH (File *, file, files->other->list) {
        const char *path = (*file)->path;
        if (is_within(&ignored, path) && !is_within(&committed, path)) {
            (*file)->ignored = true;
            Entry *copy = arena_copy(arena, *file, sizeof(Entry));
            copy->file = (File){.path = path, .error = (*file)->error, .ignored = true};
            PUSH(arena, files->list, &copy->file);
        }
    }
}

// ---- Listing

static bool list_tree(Files *files, const Tree *tree, Diagnostics *diagnostics);

// The entry for what a path was found to be, or NULL if that is a folder or nothing.
static Entry *entry_of(Files *files, Repository *repository, const char *path, Object object) {
    Arena *arena = revision_of(files)->arena;
    Entry *entry = NULL;
    if (object.kind == OBJECT_BLOB) {
        entry = blob_entry(files, repository, path, object.id);
        entry->bytes = entry->checked_out ? (Text){0} : object.bytes;
    } else if (object.kind == OBJECT_OUTSIDE) {
        entry = disk_find(files, path_join(arena, repository->top, object.bytes.data), path);
    } else if (object.kind == OBJECT_UNREADABLE) {
        entry = entry_new(arena, path, path);
        entry->file.error = object.error;
    }
    return entry;
}

static bool list_link(Files *files, Tree link, Diagnostics *diagnostics) {
    Arena *arena = revision_of(files)->arena;
    Object object = look_up(arena, link.repository, link.inner_path);
    Entry *entry = entry_of(files, link.repository, link.path, object);
    if (entry) {
        PUSH(arena, files->list, &entry->file);
        return true;
    }
    if (object.kind == OBJECT_ABSENT || folder_is_passed_over(text_of(path_name(link.path)))) {
        return true;
    }
    if (object.kind == OBJECT_OUTSIDE) {
        const char *location = path_join(arena, link.repository->top, object.bytes.data);
        return access(location, F_OK) != 0 || disk_list(files, location, link.path, diagnostics);
    }
    for (const Tree *outer = link.outer; outer; outer = outer->outer) {
        if (strcmp(outer->id, object.id) == 0) {
            return fail(files, diagnostics, link.path, "its symbolic links form a loop");
        }
    }
    link.id = object.id;
    return ++revision_of(files)->links <= MOST_FOLDER_LINKS
               ? list_tree(files, &link, diagnostics)
               : fail(files, diagnostics, link.path, "too many symbolic links lead to folders");
}

Repository *repository_add(Revision *revision, const char *top, const char *commit) {
    Repository repository = {.top = top, .commit = commit, .next = revision->repository.next};
    revision->repository.next = arena_copy(revision->arena, &repository, sizeof repository);
    return revision->repository.next;
}

// The change moves the submodule, and its files on disk have not followed.
static bool is_left_behind(const Files *files, const Tree *module, const char *top) {
    Arena *arena = revision_of(files)->arena;
    const Revision *index = faces_working_tree(files) ? files->other->index : NULL;
    const char *recorded =
        index ? map_get(&index->submodules, text_key(text_of(module->path))) : NULL;
    if (!recorded || strcmp(recorded, module->id) == 0) {
        return false;
    }
    const char *head = git_commit_id(arena, top, "HEAD");
    return !head || strcmp(head, module->id) == 0 ||
           !git_output(arena, top, GIT_ARGUMENTS("merge-base", "--is-ancestor", recorded, head),
                       NULL);
}

// Where git keeps a submodule that was once checked out, if that has the commit. Or NULL.
static const char *stored_submodule(Arena *arena, const Tree *module) {
    const char *outer = module->repository->top;
    const char *name = path_join(arena, "modules", module->inner_path);
    const char *store =
        git_output(arena, outer, GIT_ARGUMENTS("rev-parse", "--git-path", name), NULL);
    store = store ? path_join(arena, outer, store) : NULL;
    return store && access(path_join(arena, store, "HEAD"), F_OK) == 0 &&
                   git_commit_id(arena, store, module->id)
               ? store
               : NULL;
}

bool submodule_list(Files *files, Tree module, Diagnostics *diagnostics) {
    Arena *arena = revision_of(files)->arena;
    if (folder_is_passed_over(text_of(path_name(module.path)))) {
        return true;
    }
    const char *top = path_join(arena, module.repository->top, module.inner_path);
    if (access(path_join(arena, top, ".git"), F_OK) != 0) {
        top = stored_submodule(arena, &module);
    } else if (is_left_behind(files, &module, top)) {
        diagnose(arena, diagnostics, SEVERITY_ERROR, "git", (Span){0},
                 "the submodule %s is not checked out at the commit that this branch records",
                 module.path)
            ->hint = SUBMODULE_HINT;
        return false;
    } else if (!git_commit_id(arena, top, module.id)) {
        return fail(
            files, diagnostics, module.path,
            text_format(arena, "the submodule lacks commit %s; run `git fetch` in it", module.id));
    }
    if (!top) {
        PUSH(arena, files->absent, (AbsentFolder){module.path, module.id});
        return true;
    }
    module.repository = repository_add(revision_of(files), top, module.id);
    module.inner_path = "";
    return list_tree(files, &module, diagnostics);
}

bool path_is_passed_over(const Files *files, const char *path) {
    for (const char *name = path, *slash; (slash = strchr(name, '/')); name = slash + 1) {
        const char *folder =
            text_copy(revision_of(files)->arena, (Text){path, (size_t)(slash + 1 - path)});
        if (folder_is_passed_over((Text){name, (size_t)(slash - name)}) ||
            files_is_excluded(files, folder)) {
            return true;
        }
    }
    return false;
}

static bool is_passed_over(const Map *environments, const char *path) {
    for (const char *name = path, *slash; (slash = strchr(name, '/')); name = slash + 1) {
        if (folder_is_passed_over((Text){name, (size_t)(slash - name)})) {
            return true;
        }
    }
    return is_within(environments, path);
}

// A record is "MODE TYPE ID\tPATH".
static bool list_record(Files *files, const Tree *tree, char *record, Diagnostics *diagnostics) {
    Arena *arena = revision_of(files)->arena;
    char *tab = strchr(record, '\t');
    *tab = '\0';
    const char *id = strrchr(record, ' ') + 1;
    const char *path = *tree->path ? path_join(arena, tree->path, tab + 1) : tab + 1;
    if (text_starts_with(text_of(record), "100")) {
        PUSH(arena, files->list, &blob_entry(files, tree->repository, path, id)->file);
        return true;
    }
    if (path_is_passed_over(files, path) || files_is_excluded(files, path_join(arena, path, ""))) {
        return true;
    }
    Tree inner = {tree->repository, id, path_join(arena, tree->inner_path, tab + 1), path, tree};
    return text_starts_with(text_of(record), "120") ? list_link(files, inner, diagnostics)
                                                    : submodule_list(files, inner, diagnostics);
}

static bool list_tree(Files *files, const Tree *tree, Diagnostics *diagnostics) {
    Arena *arena = revision_of(files)->arena;
    VECTOR(char *) records = {0};
    Map environments = {0};
    Process *git = git_start(tree->repository->top, GIT_ARGUMENTS("ls-tree", "-r", "-z", tree->id));
    for (Text record; process_read_until(git, '\0', &record) && strchr(record.data, '\t');) {
        PUSH(arena, records, text_copy(arena, record));
        if (text_ends_with(record, "/" ENVIRONMENT_MARK)) {
            const char *path = strchr(record.data, '\t') + 1;
            Text folder = {path, (size_t)(path_name(path) - path)};
            *map_slot(arena, &environments, text_key(folder)) = files;
        }
    }
    const char *complaint = process_finish(git, arena);
    if (complaint) {
        return fail(files, diagnostics, tree->path, complaint);
    }
    EACH (char *, record, records) {
        if (!is_passed_over(&environments, strchr(*record, '\t') + 1) &&
            !list_record(files, tree, *record, diagnostics)) {
            return false;
        }
    }
    return true;
}

bool revision_list(Files *files, Diagnostics *diagnostics) {
    Revision *revision = files->revision;
    Object root = look_up(revision->arena, &revision->repository, revision->prefix);
    if (root.kind == OBJECT_UNREADABLE) {
        return fail(files, diagnostics, "", root.error);
    }
    Tree tree = {&revision->repository, root.id, revision->prefix, "", NULL};
    if (root.kind == OBJECT_TREE && !list_tree(files, &tree, diagnostics)) {
        return false;
    }
    if (files->list.count && faces_working_tree(files)) {
        add_ignored_files(files);
    }
    if (revision->unwatched) {
        diagnose(revision->arena, diagnostics, SEVERITY_ERROR, "git", (Span){0},
                 "%s is not on disk, but git is told to take it as unchanged",
                 path_join(revision->arena, files->root, revision->unwatched))
            ->hint = "restore it, or clear the mark with `git update-index --no-skip-worktree "
                     "--no-assume-unchanged`";
    }
    return !revision->unwatched;
}

// ---- Single files

// Adds to the list the files at or below `path` that git ignores, which a checkout leaves in place.
static void list_ignored_under(Files *files, const char *path) {
    Arena *arena = files->revision->arena;
    if (!faces_working_tree(files) || faccessat(files->folder, *path ? path : ".", F_OK, 0) != 0) {
        return;
    }
    Process *git = git_start(
        files->root, GIT_ARGUMENTS("--literal-pathspecs", "ls-files", "-z", "--others", "--ignored",
                                   "--exclude-standard", "--", *path ? path : "."));
    for (Text record; process_read_until(git, '\0', &record);) {
        const char *found = text_copy(arena, record);
        Entry *entry = disk_find(files, found, found);
        if (entry) {
            entry->checked_out = true;
            PUSH(arena, files->list, &entry->file);
        }
    }
    process_finish(git, arena);
}

Entry *revision_find(Files *files, const char *path) {
    Revision *revision = files->revision;
    const char *inner_path = path_from_top(revision, path);
    if (!inner_path) {
        return disk_find(files, path, path);
    }
    Object object = look_up(revision->arena, &revision->repository, inner_path);
    return entry_of(files, &revision->repository, path, object);
}

void revision_list_under(Files *files, const char *path) {
    Revision *revision = files->revision;
    Diagnostics unwanted = {0}; // what is not listed differs from the other side
    const char *inner_path = path_from_top(revision, path);
    if (!inner_path) {
        disk_list(files, path, path, &unwanted);
        return;
    }
    Object folder = look_up(revision->arena, &revision->repository, inner_path);
    if (folder.kind == OBJECT_TREE) {
        list_tree(files, &(Tree){&revision->repository, folder.id, inner_path, path, NULL},
                  &unwanted);
    }
    list_ignored_under(files, path);
}

static bool needs_fetching(const Entry *entry) {
    return entry->repository && !entry->bytes.data && !entry->file.error;
}

void revision_fetch(Files *files, FileList wanted, size_t limit) {
    EACH (File *, file, wanted) {
        Entry *entry = (Entry *)*file;
        if (needs_fetching(entry)) {
            request(entry->repository, entry->location);
        }
    }
    EACH (File *, file, wanted) {
        Entry *entry = (Entry *)*file;
        if (needs_fetching(entry)) {
            Object object = receive(revision_of(files)->arena, entry->repository, limit);
            entry->bytes = object.bytes;
            entry->file.error =
                object.kind == OBJECT_ABSENT ? "the repository lacks its content" : object.error;
            entry->file.digest =
                entry->file.error ? hash_text(text_of(entry->location)) : (Hash){0};
        }
    }
}
