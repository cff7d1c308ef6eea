// The project's Python as modules that can be evaluated.
#pragma once

#include "project/sqlmesh/code.h"
#include "project/sqlmesh/environment.h"

// The context of a Python, or the first member of that. Start from the first three members.
typedef struct {
    const Code *code;
    const Source *dotenv; // or NULL
    View view;
    Map parsed; // the CodeFiles that had no tree, to their PythonModule
} Modules;

const PythonModule *modules_find(Python *python, Text dotted);
Object modules_environment(Python *python, Text name, Object otherwise);
Hash modules_digest(Python *python, Text name);

// The first members of a PythonHost.
#define MODULES_HOST modules_find, modules_environment, modules_digest

Namespace *modules_import(Python *python, const CodeFile *file);
