// The layers of a SQLMesh config, evaluated and merged into one tree: the project's file, the
// user's own, and the SQLMESH__ environment variables.
#pragma once

#include "project/sqlmesh/config.h"
#include "project/sqlmesh/environment.h"
#include "project/sqlmesh/setting.h"

// Start from the first three members.
typedef struct {
    Worker *worker;
    const Code *code;
    const Source *dotenv; // or NULL

    const Yaml *trees[VIEW_EMPTY + 1]; // for each View; may be NULL
    Hash effects;                      // of what config.py does beside making the config
    bool reads_environment;
} Layers;

// These lay a config over the trees. On failure they add a warning, which shows no credential.
bool layers_add_yaml(Layers *layers, const Source *source, Diagnostics *diagnostics);
bool layers_add_python(Layers *layers, const CodeFile *file, Diagnostics *diagnostics);
bool layers_add_environment(Layers *layers, Diagnostics *diagnostics);

// The tree of VIEW_SYMBOLS, with the value here in place of each symbol that no variable which is
// set has a part in.
const Yaml *layers_shown(const Layers *layers);

// ---- gateways.c

// Sets the config's gateways, and its defaults from the tree that is `shown`. `defaults` gets those
// of the first two views. Fails as config_load does.
bool gateways_read(const Layers *layers, const Yaml *shown, const LoadOptions *options,
                   bool first_root, Config *config, const Yaml **defaults, Diagnostics *errors);

// ---- config_py.c

// What the module calls `config`, in the worker's own arena. NULL if that is not known.
const Yaml *config_py_read(Render *render, Layers *layers, const CodeFile *file, View view,
                           bool decides, Hash *effects);
