// What a SQLMesh project's config says about its models. Nothing here holds a credential.
#pragma once

#include "files/yaml.h"
#include "project/load.h"
#include "project/sqlmesh/code.h"

typedef struct {
    const Name *name;  // in lower case
    const Yaml *value; // with symbols for what the files do not tell: see setting.h
    const Yaml *usual; // what it is here if that may be shown, or NULL
    const Yaml *here;  // what it is here, which may not; or NULL
} Variable;

typedef struct {
    const Name *name;           // in lower case; NULL if the config cannot say
    const Dialect *engine;      // or NULL
    const Name *catalog;        // the default one, as spelled, or NULL
    const Name *hidden_catalog; // if the environment gives it, and `catalog` is its symbol
    Span connection; // a digest of the settings that decide which data is reached, or nowhere
    VECTOR(Property) catalogs; // the same for each further catalog
    Text settings;             // the names of those that it gives to each session
    VECTOR(Variable) variables;
    Map variables_by_name;
    Hash unlisted; // of what may set further variables; zero if nothing does
} Gateway;

typedef struct {
    const char *path; // of its file, or ""
    const Dialect *dialect;
    const char *dialect_name;    // as it is written
    const char *dialect_options; // what follows the comma, or NULL
    bool dialect_assumed;        // the config does not tell it
    const Yaml *defaults;        // model_defaults, or NULL
    VECTOR(Gateway) gateways;    // the selected one first; never empty
    bool infer_names;
    const char *time_column_format;
    const char *environment_mode; // virtual_environment_mode unless it is the default, or NULL
    const Yaml *ignore_patterns, *schema_mapping, *before_all, *after_all; // or NULL
    const Source *dotenv;                                                  // or NULL

    const File *unread; // its file, if that is not understood at all
    Span shared;        // a digest of what is not understood and may change any model, or nowhere
    Hash digest;        // of all the above
} Config;

// The config file of the folder, not read yet, or NULL.
File *config_file(Files *files);

// Reads the config in the folder of `code`, to which it adds config.py. Faults that spoil only the
// config go to `notes`. Returns false, with an error in `errors`, if it is unclear what the project
// is. An unknown --gateway is such a fault only in the first root.
bool config_load(Worker *worker, Code *code, const LoadOptions *options, bool first_root,
                 Config *config, Diagnostics *notes, Diagnostics *errors);

// NULL if the config has no such gateway.
const Gateway *config_gateway(const Config *config, const Name *name);

static inline const Variable *gateway_variable(const Gateway *gateway, const Name *name) {
    return map_get(&gateway->variables_by_name, map_key(name->lower));
}

// Whether `ignore_patterns` leaves out the file.
bool config_ignores(const Config *config, const char *path);

// ---- connection.c

// The default catalog as it is spelled, or NULL.
const Name *connection_catalog(Worker *worker, const Yaml *connection);
// Sets the gateway's `connection`, `catalogs` and `settings`. Takes NULL.
void connection_read(Worker *worker, const Yaml *connection, Gateway *gateway);
