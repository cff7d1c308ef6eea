// `lineage init`: writes what a repository needs, and never over a file that is there.
#pragma once

#include "lineage/analysis.h"
#include "project/load.h"

typedef enum {
    HOST_NONE,
    HOST_GITHUB,
    HOST_GITLAB,
} CodeHost;

// By CodeHost, from HOST_GITHUB on. Ends with NULL.
extern const char *const host_names[];

typedef struct {
    VECTOR(const char *) written; // paths
    VECTOR(const char *) notes;   // sentences: what was found and done, and what is offered
    const Project *project;       // as it is read afterwards
} Setup;

// Writes the workflow for `host` too, unless that is HOST_NONE. Returns NULL with an error.
const Setup *init_run(Pool *pool, ProjectPlace place, const LoadOptions *options, CodeHost host,
                      Diagnostics *diagnostics);

// ---- dialect.c

typedef struct {
    const char *name;     // for lineage.yaml, or NULL if the project needs none
    const char *evidence; // completes "the dialect is NAME, "
} DialectChoice;

// False with an error, if only the user can tell. `root` is the project's folder.
bool init_choose_dialect(Worker *worker, const char *root, bool is_dbt, const LoadOptions *options,
                         DialectChoice *choice, Diagnostics *diagnostics);

// ---- workflow.c

// Where the repository around `folder` is most likely kept.
CodeHost host_of_repository(Arena *arena, const char *folder);
// From the top of the repository.
const char *workflow_path(Arena *arena, CodeHost host, const char *top);
// `project` is the project's folder from the top. Empty if that name cannot be put in a workflow.
Text workflow_text(Arena *arena, CodeHost host, const char *project, bool has_packages);
