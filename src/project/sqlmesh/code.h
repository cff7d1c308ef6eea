// The project's Python and its Jinja macros, cut into definitions, so that a model can be tied to
// the code that it may call and to no other.
#pragma once

#include "files/files.h"
#include "project/sqlmesh/python.h"
#include "template/python/python.h"

typedef struct CodeFile CodeFile;

// A top-level statement of Python, or a Jinja macro.
typedef struct {
    const CodeFile *file;
    uint32_t order;   // among all definitions
    const Name *name; // what it defines, or NULL
    bool always;      // it may have an effect without being named: a loop, a call, a registration
    bool foreign;     // it imports a package that may do anything
    Span text;        // without comments, followed by a digest of each data file that it names
    PythonTokens tokens;
    Macro macro; // of Jinja
} Definition;

typedef VECTOR(const Definition *) Definitions;
typedef VECTOR(const CodeFile *) CodeFiles;

struct CodeFile {
    const File *file;
    const Source *source; // NULL if it cannot be read
    bool is_python, is_config;
    PythonTokens tokens;
    const Py *tree; // NULL for Jinja, and for a model's file until it is needed
    Definitions definitions;
    CodeFiles imports; // of the project's own modules
    Hash data;         // of the data files that it names
    Hash meaning;      // of those and of its definitions
};

// Start from the first two members.
typedef struct {
    Files *folder;
    const char *prefix; // of every path that is shown

    VECTOR(CodeFile *) files;
    Map by_file;        // File to CodeFile
    Map by_name;        // name to Definitions, in Python
    Map python_macros;  // lower-case name to Definitions
    Map jinja_macros;   // the same
    CodeFiles meddlers; // of macros/, which may change other modules as they are imported
    Hash digest;        // of everything

    bool indexed;
    Map modules;    // each tail of a module's path without its extension, to a FileList
    Map packages;   // the folders that hold modules
    Map data_files; // a file's own name, to a FileList
    FileList all_modules;
    uint32_t files_done, definition_count;
} Code;

// Reads `entries` (config.py, Python models, the files of macros/ and materializations/), and the
// modules of the project that they import.
void code_add(Worker *worker, Code *code, FileList entries);

static inline bool code_defines_macro(const Code *code, const Name *name) {
    return map_get(&code->python_macros, map_key(name->lower));
}

// A hash of the `meaning` of the file and of all that it imports.
Hash code_reached(Arena *scratch, const CodeFile *file);

// What an import of `a/b` finds.
typedef struct {
    const CodeFile *file;
    bool is_folder;    // a package without code
    bool is_elsewhere; // there is such a module, if a folder other than the root is searched
} ModulePlace;

ModulePlace code_find_module(const Code *code, const Name *path);

// The same text under a path that starts with `prefix`.
const Source *source_with_prefix(Arena *arena, const char *prefix, const Source *source);
