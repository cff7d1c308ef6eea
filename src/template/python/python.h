// Evaluates the part of Python in which configs and macros are written, over the values of
// templates. Like a template it reaches only what its host gives it: it opens no file, and what it
// imports from outside the project is an unknown.
//
// A call gives Python's result or stops. An import goes on past a statement that it cannot follow,
// and takes all that the statement may have changed for unknown.
#pragma once

#include "base/map.h"
#include "template/python/syntax.h"
#include "template/render.h"

typedef struct Python Python;
typedef struct Namespace Namespace;

typedef struct {
    const char *path; // from the project's root
    const Source *source;
    const Py *tree; // NULL for a package without code
    Hash data;      // of the files that its code may read
    Hash code;      // of its tokens, and of those of all that it imports
} PythonModule;

// The last three may be NULL, and return undefined for what they do not know.
typedef struct {
    // NULL if the project has no such module.
    const PythonModule *(*find)(Python *python, Text dotted);
    // `otherwise` is undefined if the variable must be set.
    Object (*environment)(Python *python, Text name, Object otherwise);
    // Tells one value of an environment variable from another. Zero if it is not set.
    Hash (*digest)(Python *python, Text name);
    // Calls something from outside the project, such as sqlglot.exp.column.
    Object (*call)(Python *python, const Name *dotted, const Arguments *arguments);
    // An operator on one of the host's own objects. `b` is undefined for a unary one.
    Object (*operate)(Python *python, int op, Object a, Object b);
    Object (*is_instance)(Python *python, Object object, const Name *dotted);
} PythonHost;

// Start from the first three members. The state of one run of a template.
struct Python {
    Render *render;
    const PythonHost *host;
    void *context; // for the host

    bool decides; // an import may decide on unknowns, and does not pass over such a condition
    Hash effects; // of what has been run for the sake of something outside the project

    bool importing;
    Map modules;   // PythonModule to Namespace
    Map externals; // the hash of an unknown, to the dotted name that it was imported by
    VECTOR(const Namespace *) imported;
    Object environment; // what the code has set
};

// Runs the module, if that is not done yet.
Namespace *python_import(Python *python, const PythonModule *module);
// Undefined if the module binds no such name.
Object python_global(const Namespace *module, Text name);
Object python_evaluate(Python *python, Namespace *names, const Py *expression);
// Of all that the modules hold. It changes if a call leaves something behind for the next.
Hash python_state(const Python *python);

// The DEF of one of the project's functions, or NULL.
const Py *python_definition(Object function);
// The dotted name by which an unknown was imported, or NULL.
const Name *python_external(const Python *python, Object object);
// An object whose attributes are the keyword arguments.
Object python_record(Python *python, const Arguments *arguments);
