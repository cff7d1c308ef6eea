// Questions about the repository around a folder.
#pragma once

#include "base/diagnostic.h"
#include "base/pool.h"

// The id of the commit that `revision` names, or NULL.
const char *git_commit_id(Arena *arena, const char *folder, const char *revision);

// The working tree that holds `path`, and in `inner` the path from there. NULL outside any. Runs no
// git, and only the file's folder need exist.
const char *git_top(Arena *arena, const char *path, const char **inner);

// The file's path from the top of the working tree that holds it, with links followed. Outside any,
// it is `path` without a leading "./".
const char *git_path_from_top(Arena *arena, const char *path);

// The paths, from `folder`, of the .sql files that its repository has elsewhere. Each ends with a
// NUL.
Text git_scripts_outside(Arena *arena, const char *folder);

// The one folder below `folder` in which git tracks a file of that name, leaving out those within
// another. NULL if there are none, or several.
const char *git_sole_folder_with(Arena *arena, const char *folder, const char *name);

// Whether git tracks a file of that name in `folder` or below.
bool git_tracks(Arena *arena, const char *folder, const char *name);

// The address of the remote `origin`, or NULL. It may hold a password, so it is never shown.
const char *git_origin(Arena *arena, const char *folder);

typedef struct {
    const char *id, *date, *subject;
} Commit;

typedef VECTOR(Commit) Commits;

// The last `most` commits that changed any of the `paths` on the first-parent line of HEAD, newest
// first. The paths lead from `folder`. False with an error.
bool git_history(Arena *arena, const char *folder, const char *const *paths, size_t path_count,
                 uint32_t most, Commits *commits, Diagnostics *diagnostics);
bool git_is_shallow(Arena *arena, const char *folder);

// The commit where the work in the repository around `path` left `base`, or the main branch if
// `base` is NULL. `tip` gets a name of where that branch is now. Returns NULL with an error that
// says what to do.
const char *git_merge_base(Worker *worker, const char *path, const char *base, const char **tip,
                           Diagnostics *diagnostics);
