// Loads a dbt project, from its source or from a manifest.json. Either way its templates are
// evaluated here, so that like is compared with like.
#pragma once

#include "files/files.h"
#include "files/json.h"
#include "project/load.h"

#include <time.h>

#define DBT_PROJECT "dbt_project.yml"

typedef struct {
    // The folder of dbt_project.yml, and what is in it. A manifest has one only if it lies in the
    // target folder of its project.
    const char *folder;
    Files *files;
    const char *files_folder; // the same folder, from the root of `files`
    const char *revision;     // of `files`, or NULL

    const Project *earlier; // from whose loading work may be taken over, or NULL

    JsonInput manifest;      // zeroed for source
    JsonInput catalog;       // zeroed if there is none
    bool catalog_stale;      // some file of the source is newer
    struct timespec written; // when the manifest was, if known

    const Dialect *dialect; // of --dialect or lineage.yaml, or NULL
    const char *adapter; // as that was spelled, or what an old manifest in target/ names, or NULL
} DbtInput;

// Whether a file that starts with `head` (JSON_HEAD_SIZE bytes, or all of it) is a manifest.
bool dbt_is_manifest(Text head);

static inline bool moment_after(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

// Whether the folder has models. Raises `changed` to when its files on disk last did.
bool dbt_has_source(Pool *pool, const DbtInput *input, struct timespec *changed);

// Loads one project, or the old and the new side of a diff. Each is finished, and its `root` is for
// the caller to set. Returns false, with an error, if one cannot be read. Not for use inside a
// task.
bool dbt_load(Pool *pool, const DbtInput *inputs, size_t count, const LoadOptions *options,
              Project **projects, Diagnostics *diagnostics);

// Settles what takes both sides of a diff to know, and finishes both again. Call it on every
// loaded pair, also of snapshots. It does nothing unless both are dbt projects.
void dbt_reconcile(Pool *pool, Project *old_project, Project *new_project);

// Adds a statement of the model as dbt would send it, with its ephemeral parents pasted in.
void dbt_add_with_ctes(Worker *worker, const Project *project, const Model *model, Span sql,
                       Buffer *out);
