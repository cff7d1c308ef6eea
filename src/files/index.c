// What git's index has and the working tree lacks: files outside a sparse checkout, and submodules
// that are not checked out. They are still part of the project, so they are read from git.
#include "files/commit.h"
#include "files/git.h"

#include <fcntl.h>
#include <unistd.h>

static bool exists(Arena *arena, const char *folder, const char *name) {
    return access(path_join(arena, folder, name), F_OK) == 0;
}

// Most working trees have neither mark, and for them no git is run.
static bool may_lack_files(Arena *arena, const char *top) {
    if (exists(arena, top, ".gitmodules") || exists(arena, top, ".git/info/sparse-checkout")) {
        return true;
    }
    bool linked = !exists(arena, top, ".git/HEAD"); // a worktree or a submodule
    const char *rules =
        linked ? git_output(arena, top,
                            GIT_ARGUMENTS("rev-parse", "--git-path", "info/sparse-checkout"), NULL)
               : NULL;
    return rules && exists(arena, top, rules);
}

// The path from the root, for one from the top of the working tree.
static const char *path_from_root(Arena *arena, const char *prefix, const char *path) {
    const char *up = "";
    for (; strcmp(prefix, ".") != 0; prefix = path_folder(arena, prefix)) {
        const char *folder = path_join(arena, prefix, "");
        if (text_starts_with(text_of(path), folder)) {
            path += strlen(folder);
            break;
        }
        up = path_join(arena, up, "..");
    }
    return path_join(arena, up, path);
}

// Each record is "TAG MODE ID STAGE\tPATH". `folder` is where the repository is, from the top.
static void find_lacks(Files *files, Revision *index, Repository *repository, const char *folder) {
    Arena *arena = index->arena;
    VECTOR(Lack) marked = {0};
    Process *git = git_start(repository->top, GIT_ARGUMENTS("ls-files", "-z", "-t", "-s"));
    for (Text record; process_read_until(git, '\0', &record) && strchr(record.data, '\t');) {
        const char *mode = record.data + strlen("S ");
        if (*record.data == 'S' || text_starts_with(text_of(mode), "160")) {
            const char *id = mode + strlen("100644 ");
            const char *inner_path = text_copy(arena, text_of(strchr(id, '\t') + 1));
            PUSH(arena, marked,
                 (Lack){repository, text_copy(arena, (Text){mode, 3}),
                        text_copy(arena, (Text){id, strcspn(id, " ")}),
                        path_from_root(arena, index->prefix, path_join(arena, folder, inner_path)),
                        inner_path});
        }
    }
    process_finish(git, arena);
    EACH (const Lack, lack, marked) {
        const char *top = path_join(arena, repository->top, lack->inner_path);
        bool submodule = strcmp(lack->mode, "160") == 0;
        if (submodule) {
            *map_slot(arena, &index->submodules, text_key(text_of(lack->path))) = (void *)lack->id;
        }
        if (submodule ? !exists(arena, top, ".git")
                      : faccessat(files->folder, lack->path, F_OK, AT_SYMLINK_NOFOLLOW) != 0) {
            PUSH(arena, index->lacks, *lack);
        } else if (submodule && may_lack_files(arena, top)) {
            find_lacks(files, index, repository_add(index, top, NULL),
                       path_join(arena, folder, lack->inner_path));
        }
    }
}

Revision *index_open(Files *files) {
    Arena *arena = pool_worker(files->pool)->arena;
    const char *prefix = NULL;
    const char *top = git_top(arena, files->root, &prefix);
    if (!top || !may_lack_files(arena, top)) {
        return NULL;
    }
    Revision *index = NEW(arena, Revision);
    *index = (Revision){.arena = arena, .repository.top = top, .prefix = *prefix ? prefix : "."};
    find_lacks(files, index, &index->repository, "");
    return index;
}

bool index_list(Files *files, Diagnostics *diagnostics) {
    for (uint32_t i = 0; files->index && i < files->index->lacks.count; i++) {
        const Lack *lack = &files->index->lacks.items[i];
        Arena *arena = files->index->arena;
        bool is_file = strcmp(lack->mode, "100") == 0;
        if (path_is_passed_over(files, is_file ? lack->path : path_join(arena, lack->path, ""))) {
            continue;
        }
        if (is_file) {
            PUSH(arena, files->list, &entry_of_lack(files, lack)->file);
        } else if (strcmp(lack->mode, "160") != 0) {
            diagnose(arena, diagnostics, SEVERITY_ERROR, "git", (Span){0},
                     "the symbolic link %s is outside the sparse checkout",
                     path_join(arena, files->root, lack->path))
                ->hint = "add it with `git sparse-checkout add`";
            return false;
        } else if (!submodule_list(
                       files,
                       (Tree){lack->repository, lack->id, lack->inner_path, lack->path, NULL},
                       diagnostics)) {
            return false;
        }
    }
    return true;
}
