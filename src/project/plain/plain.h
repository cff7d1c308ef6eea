// Plain SQL projects: a folder of .sql files, or a single file. See docs/plain-sql.md.
#pragma once

#include "files/files.h"
#include "project/project.h"

// Adds the models of `files`, which are read and sorted by path, to a project that has its dialect
// and its defaults. The caller calls project_finish.
void plain_load(Pool *pool, Project *project, FileList files);

// Whether a file that plain_load was given starts as a SQLMesh model does.
bool plain_has_model_header(const File *file);

// One of `others` that makes a table which `own` use, or uses one that they make, or NULL. `own`
// have been through plain_load, and `others` are read.
const File *plain_find_linked(Pool *pool, const Dialect *dialect, FileList own, FileList others,
                              const Name **table);
