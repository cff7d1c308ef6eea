// The exact route: the project's own SQLMesh renders it. This alone runs a project's code.
#pragma once

#include "project/load.h"

// `place` has the roots, and `read` is the project as sqlmesh_load gave it. Returns a finished
// project without its `root` and effects, or NULL with a diagnostic of that severity.
Project *sqlmesh_render(Pool *pool, ProjectPlace place, const Project *read,
                        const LoadOptions *options, Severity severity, Diagnostics *diagnostics);
