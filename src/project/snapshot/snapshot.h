// A project saved as one JSON file of rendered models. docs/snapshots.md describes the format.
#pragma once

#include "files/json.h"
#include "project/project.h"

enum {
    SNAPSHOT_FORMAT_VERSION = 1,
};

// Whether a file that starts with `head` (JSON_HEAD_SIZE bytes, or all of it) is a snapshot.
bool snapshot_recognise(Text head);

// Returns a finished project, or NULL with an error in `diagnostics`. Not for use inside a task.
Project *snapshot_load(Pool *pool, JsonInput input, Diagnostics *diagnostics);

// Adds the snapshot of a finished project to `out`.
void snapshot_format(const Project *project, Buffer *out);

// Replaces the file at `path` in one step. On failure it stays as it was, and false is returned
// with an error in `diagnostics`.
bool snapshot_write(Worker *worker, const Project *project, const char *path,
                    Diagnostics *diagnostics);
