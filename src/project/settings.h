// lineage.yaml: what the user tells lineage about a project. See docs/configuration.md.
#pragma once

#include "project/project.h"

#define SETTINGS_FILE "lineage.yaml"

// A zeroed Settings is that of a project without the file.
typedef struct {
    const Source *source;
    const Dialect *dialect;               // or NULL
    const char *dialect_name;             // as it is written
    Span default_catalog, default_schema; // identifiers as SQL writes them, or nowhere
    bool exact, trust_tests;
    VECTOR(const char *) ignore;
    VECTOR(ProjectFunction) functions;
    Acceptances acceptances;
} Settings;

// Returns false, with an error for each fault, if the file is not valid.
bool settings_read(Worker *worker, const Source *source, Settings *settings,
                   Diagnostics *diagnostics);

// Whether a pattern under `ignore` matches the path or a folder above it.
bool settings_ignore(const Settings *settings, const char *path);

// What the new settings accept and the old ones do not, so that an entry serves one change only.
Acceptances settings_new_acceptances(Arena *arena, const Settings *before, const Settings *after);

// Gives a project that has its dialect the declared functions, and the defaults that it lacks.
void settings_apply(Worker *worker, const Settings *settings, Project *project);
