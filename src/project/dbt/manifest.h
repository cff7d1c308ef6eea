// What is kept of a manifest while it is turned into a project. Its sections may come in any
// order, so whatever needs the dialect, the macros or other nodes waits until all are read.
#pragma once

#include "project/dbt/dbt.h"
#include "project/dbt/macros.h"

typedef enum {
    DBT_MODEL,
    DBT_SNAPSHOT,
    DBT_FUNCTION,
    DBT_SEED,
    DBT_SOURCE,
    DBT_OPERATION, // an on-run-start or on-run-end hook
} DbtNodeType;

typedef struct {
    StatementRole role;
    const char *key; // the config that it is written under
    Text text;       // Jinja
} Hook;

// An ephemeral model as dbt pasted it into a reader.
typedef struct {
    const Name *id;
    Text sql; // ` name as (query)`
} PastedCte;

typedef struct DbtNode DbtNode;
typedef VECTOR(DbtNode *) DbtNodes;

struct DbtNode {
    DbtNodeType type;
    Model *model;
    const Name *name, *package;
    const Name *database, *schema, *alias; // as spelled; empty if absent
    Text compiled;                         // `data` is NULL if it was not compiled
    Text own_sql;                          // the same without what was pasted into it
    VECTOR(PastedCte) ctes;
    NameList parent_ids, macros;
    VECTOR(Hook) hooks;
    const Name *materialized, *strategy, *event_time; // empty if absent
    bool content_hashed;                              // a seed's checksum covers its content
    bool built;                                       // a current catalog lists it
    bool shares_table;                                // with another node
    DeclaredColumns catalog_columns;
    Hash described; // all that a hook can read of it, if it has hooks
    Hash writers;   // of the hooks of other nodes that write to it
};

typedef struct {
    const Name *parent_id;
    Consumer consumer; // its columns as spelled
} DbtReader;

// From the `metadata` of a manifest or a catalog. Each is empty if it is absent.
typedef struct {
    Text schema_version, adapter, invocation, generated_at, project_name;
} ArtifactInfo;

typedef struct {
    Worker *worker;
    Arena arena; // for what is not needed after the load
    ArtifactInfo info;
    Hash digest; // of the file
    DbtNodes nodes, operations;
    Map by_id;
    VECTOR(DbtReader) readers;
    Macros macros;
    bool catalog_current;

    // Set before the nodes are completed.
    const Dialect *dialect;
    Map by_word;           // DbtNodes, by name and by alias in lower case
    const char *variables; // see PROPERTY_VARIABLES
} Manifest;

bool manifest_read(Manifest *manifest, JsonInput input, Diagnostics *diagnostics);

// Keeps `entry`, a member of `metadata`, if it is one that ArtifactInfo has.
void artifact_info_add(Arena *arena, ArtifactInfo *info, const Json *entry);

static inline DbtNode *manifest_find(const Manifest *manifest, const Name *id) {
    return map_get(&manifest->by_id, map_key(id));
}

// Gives the node its storage, hooks and properties from the `config` of its entry.
void config_read(Worker *worker, DbtNode *node, const Json *entry);

// Notes which nodes are built, and the columns of seeds and sources. One that cannot be read is
// passed over with a warning.
void catalog_read(Manifest *manifest, JsonInput input, Diagnostics *diagnostics);

// Gives each seed its content from its CSV file, where that can be read.
void seeds_read(Pool *pool, const Manifest *manifest, const DbtInput *input);
