// What passes between models outside their queries: files, sequences, settings, the catalog, and
// SQL that is put together at run time. See "Outside a query" in docs/verdicts.md.
//
// This works on any finished project, from the words of its statements. It leaves properties and
// side inputs on the models, so nothing after loading knows of it.
#pragma once

#include "files/files.h"
#include "project/project.h"

// Ends the key of a property that follows the whole project, because it may read any of it.
#define BEHIND_IT ", or what is behind it,"

// Where relative paths start.
typedef struct {
    Files *files;
    const char *folder; // within them, or ""
} DataRoot;

typedef VECTOR(DataRoot) DataRoots;

// Without `roots`, data files are not compared. `other` is NULL, or the other side of a diff if
// that has been through this.
void effects_apply(Pool *pool, Project *project, DataRoots roots, const Project *other);

// Whether the statement has a name that a search path or USE would complete. `catalogs` says that a
// name needs a catalog too.
bool statement_leans_on_path(Worker *worker, const Dialect *dialect, Span text, bool catalogs);

// Whether it is one of the vendors' procedures that change no data.
bool procedure_is_harmless(const Name *name);
