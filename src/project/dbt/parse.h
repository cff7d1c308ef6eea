// What the files that parse a project's source share.
#pragma once

#include "project/dbt/context.h"

// What a properties file says of one node.
struct Patch {
    const DbtFile *file;
    const Name *name;
    const Yaml *entry;
    const Yaml *version; // the entry's for this version of a model, or NULL
    Object number, latest;
};

typedef struct {
    Manifest *manifest;
    Map patches;
    VECTOR(Patch) sources;
    DbtNode **file_nodes; // for each file that is one node
} Parser;

// ---- parse_parts.c

// The package and the folders of the file, and maybe its name without the ending.
Object fqn_of(Worker *worker, const DbtFile *file, bool with_file);
void node_set_file(Arena *arena, DbtNode *node, const DbtFile *file, Object fqn);
// The rendered value. Undefined for NULL.
Object property_value(Context *context, const Yaml *yaml);
// Adds the last layers of a node's config: its own, and for a package's node the root project's.
void node_take_config(Context *context, DbtNode *node, Object config);

// ---- patches.c, sources.c, python.c, readers.c

// Gives the node the config, columns and so on of its patch.
void patch_apply(Worker *worker, const Manifest *manifest, DbtNode *node);
// The same for just what documents it.
void patch_describe(Context *context, DbtNode *node, const Patch *patch);
// Gives it its `tests`.
void patch_add_tests(Worker *worker, const Manifest *manifest, DbtNode *node, const Patch *patch);
void sources_add(const Parser *parser);
// A template that makes the calls of dbt.ref, dbt.source and dbt.config that a Python model has.
Template python_calls(Context *context, DbtNode *node);
void readers_find(Manifest *manifest, const DbtFile *file);
