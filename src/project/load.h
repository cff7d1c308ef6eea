// Recognises what a path holds and loads it.
#pragma once

#include "project/project.h"

// A model's columns in order, as they are stored. NULL stands for any that are not known.
typedef NameList ColumnNames;

// Resolves some models of a project that is not complete yet, for templates that ask for columns.
typedef void ColumnFinder(Pool *pool, const Project *project, Models models, ColumnNames *columns);

typedef struct {
    const Dialect *dialect;       // --dialect, or NULL
    const char *dialect_name;     // as it was given
    const char *gateway;          // --gateway, or NULL
    const char *target;           // --target, or NULL
    ColumnFinder *describe;       // or NULL, to leave them unknown
    const char *const *variables; // each --var, as NAME=VALUE
    size_t variable_count;
    bool exact;           // --exact
    bool no_exact;        // --no-exact, which prevails
    const char *base_tip; // where the branch that a git diff compares with is now, or NULL
} LoadOptions;

// A project on disk, or as a git revision has it.
typedef struct {
    const char *const
        *paths; // a folder or a file; several for a SQLMesh project with several roots
    size_t path_count;
    const char *revision; // NULL for the working tree
} ProjectPlace;

// Returns a finished project, whose own diagnostics tell of bad models. Returns NULL, with an
// error in `diagnostics`, only if there is nothing that can safely be called the project.
Project *project_load(Pool *pool, ProjectPlace place, const LoadOptions *options,
                      Diagnostics *diagnostics);

typedef struct {
    Project *before, *after;
    bool trusts_tests; // as the new side's lineage.yaml says
} ProjectPair;

// As project_load, with that project on both sides.
ProjectPair project_load_as_pair(Pool *pool, ProjectPlace place, const LoadOptions *options,
                                 Diagnostics *diagnostics);

// Loads both sides of a diff, doing once what is the same in both. False if either fails.
bool project_load_pair(Pool *pool, ProjectPlace old_place, ProjectPlace new_place,
                       const LoadOptions *options, ProjectPair *pair, Diagnostics *diagnostics);

// A project as one commit after another has it. Each load takes over what it can from the last.
typedef struct History History;

// The working tree's lineage.yaml, if it has one, serves for every commit, and the adapter of
// `usual` for those that name none. Returns NULL with an error.
History *history_open(Pool *pool, ProjectPlace place, const LoadOptions *options,
                      const Dialect *usual, Diagnostics *diagnostics);
// As project_load, at the commit with that id. Where that lacks the project it has no models.
const Project *history_load(History *history, const char *commit, Diagnostics *diagnostics);
// Copies of two of its projects, as project_load_pair would have given them.
ProjectPair history_pair(History *history, const Project *before, const Project *after);
// Takes NULL.
void history_close(History *history);

// A plain SQL project of one file that is already in memory. `sql` is copied.
Project *project_from_sql(Pool *pool, const char *path, Text sql, const Dialect *dialect);
