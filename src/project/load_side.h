// One project on its way from a path to models: first opened, then recognised, then loaded.
#pragma once

#include "files/files.h"
#include "files/json.h"
#include "project/dbt/dbt.h"
#include "project/load.h"
#include "project/settings.h"

typedef enum {
    CONTENT_NOTHING,
    CONTENT_PLAIN,
    CONTENT_SQLMESH,
    CONTENT_DBT,
    CONTENT_MANIFEST,
    CONTENT_SNAPSHOT,
} Content;

typedef struct Side Side;
struct Side {
    Pool *pool;
    ProjectPlace place;
    Diagnostics *diagnostics;
    bool is_base;    // the old side of a diff
    const Side *kin; // another revision of the same place that stays open as long, or NULL

    // Set by side_open.
    VECTOR(Files *) roots;
    const char *root;      // the first
    const char *file_name; // in `root`, if the project is a single file
    Settings settings;

    // Set by side_recognise.
    Content content;
    FileList scripts;        // of plain SQL
    File *document;          // a manifest or a snapshot
    const char *dbt_folder;  // where dbt_project.yml is, from `root`, or NULL
    File *old_manifest;      // of a dbt project that is read from source, or NULL
    struct timespec changed; // when its source last did, if that was looked up
};

// These return false with an error. `other` is NULL, or the side that is worked on first.
bool side_open(Side *side, const Side *other);
bool side_recognise(Side *side, const Side *other);
void side_close(Side *side);

// From load.c. `earlier` and its project are NULL, or another version that has been loaded. `usual`
// is the dialect of a dbt project that names none.
Project *side_load_after(Side *side, const LoadOptions *options, const Dialect *usual,
                         const Side *earlier, const Project *earlier_project);
// Settles what takes both sides of a diff to know.
void projects_reconcile(Pool *pool, Project *pair[static 2]);

// A JSON file, to be streamed if it can be.
bool side_json(const Side *side, File *file, JsonInput *input);

// For a dbt project or a manifest.
bool side_dbt_input(Side *side, const LoadOptions *options, DbtInput *input);
