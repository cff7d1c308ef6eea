// The layers of a SQLMesh config, rendered and merged into one tree.
#pragma once

#include "files/files.h"
#include "files/yaml.h"

// An environment variable that the config asked for and that is not set.
typedef struct {
    Text name;
    const Source *rendered;
    uint32_t offset; // where its stand-in went
} UnsetVariable;

typedef struct {
    Worker *worker;
    const Source *dotenv; // or NULL
    const Yaml *tree;     // or NULL
    VECTOR(UnsetVariable) unset;
} Layers;

// Lays a YAML config over the tree. On failure adds a warning, which shows no credential.
bool layers_add_file(Layers *layers, const Source *source, Diagnostics *diagnostics);
// Lays the user's own config and the SQLMESH__ environment variables over the tree.
bool layers_add_environment(Layers *layers, Diagnostics *diagnostics);

// Maps are merged key by key; otherwise `over` wins, unless it is absent.
const Yaml *layers_merge(Arena *arena, const Yaml *under, const Yaml *over);

// Takes the next NAME=VALUE off the front of the text of a .env file. False at the end.
bool dotenv_next(Text *rest, Text *name, Text *value);
