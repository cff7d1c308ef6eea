// Plain SQL projects: a folder of .sql files, or a single file. See docs/plain-sql.md.
#pragma once

#include "files/files.h"
#include "project/load.h"

// Whether a file of that name makes a folder a project.
bool plain_is_script(const char *path);
// Those, and the other files that their layouts need. `dialect` is NULL unless the user names one.
FileList plain_files(Arena *arena, FileList listed, const Dialect *dialect);
// The dialect that the layout of these files implies, or NULL. They are read.
const Dialect *plain_dialect(Worker *worker, FileList files);

// Adds the models of `files`, which are read and sorted by path, to a project that has its dialect
// and its defaults. `options` may be NULL. The caller calls project_finish.
void plain_load(Pool *pool, Project *project, FileList files, const LoadOptions *options);

// Whether a file that plain_load was given starts as a SQLMesh model does.
bool plain_has_model_header(const File *file);

// One of `others` that makes a table which `own` use, or uses one that they make, or NULL. `own`
// have been through plain_load, and `others` are read.
const File *plain_find_linked(Pool *pool, const Dialect *dialect, FileList own, FileList others,
                              const Name **table);
