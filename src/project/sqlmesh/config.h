// What a SQLMesh project's config says about its models. Nothing here holds a credential.
#pragma once

#include "base/map.h"
#include "files/files.h"
#include "files/yaml.h"
#include "project/load.h"

typedef struct {
    const Name *name; // in lower case
    const Yaml *value;
    const char *unset; // the environment variables that it asked for in vain, or NULL
} Variable;

typedef struct {
    const Name *name;    // in lower case; NULL if the config cannot say
    const Name *catalog; // the default one, as spelled, or NULL
    Span connection;     // a digest of the settings that decide which data is reached, or nowhere
    Text settings;       // the names of those that it gives to each session
    VECTOR(Variable) variables;
    Map variables_by_name;
} Gateway;

typedef struct {
    const Dialect *dialect;
    const char *dialect_options; // what follows the comma, or NULL
    const Yaml *defaults;        // model_defaults, or NULL
    VECTOR(Gateway) gateways;    // the selected one first; never empty
    bool infer_names;
    const char *time_column_format;
    const char *environment_mode; // virtual_environment_mode unless it is the default, or NULL
    const Yaml *ignore_patterns, *schema_mapping, *before_all, *after_all; // or NULL
    const Source *dotenv;                                                  // or NULL

    // A config that is not understood: config.py, or YAML that does not load. Any variable may
    // then exist, and any change to the file may change any model.
    const File *unread;
    Hash digest; // of all the above
} Config;

// The config file of the folder, not read yet, or NULL.
File *config_file(Files *files);

// Faults that spoil only the config go to `notes`. Returns false, with an error in `errors`, if it
// is unclear what the project is. An unknown --gateway is such a fault only in the first root.
bool config_load(Worker *worker, Files *files, const char *prefix, const LoadOptions *options,
                 bool first_root, Config *config, Diagnostics *notes, Diagnostics *errors);

// NULL if the config has no such gateway.
const Gateway *config_gateway(const Config *config, const Name *name);

static inline const Variable *gateway_variable(const Gateway *gateway, const Name *name) {
    return map_get(&gateway->variables_by_name, map_key(name->lower));
}

// Whether `ignore_patterns` leaves out the file.
bool config_ignores(const Config *config, const char *path);

// The same text under a path that starts with `prefix`.
const Source *source_with_prefix(Arena *arena, const char *prefix, const Source *source);
