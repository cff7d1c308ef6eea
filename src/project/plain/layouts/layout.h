// The ways in which repositories keep SQL. Each turns a file into a Prepared.
#pragma once

#include "files/files.h"
#include "files/yaml.h"
#include "project/dataform/dataform.h"
#include "project/load.h"
#include "project/plain/prepared.h"
#include "template/forms.h"

// What the project's files say of one another. It does not change once it is open.
typedef struct {
    const Dialect *dialect;
    FileList files;
    Map by_path;      // an interned path to its File
    Object variables; // those of --var
    const Dataform *dataform;

    Map macros;       // a name to its macro, or to the layout itself if there are several
    Hash macro_files; // of all that have macros
    Hash macro_rest;  // of what they hold besides

    Map table_folders; // a folder's own name to the Files in such folders that make their table
    // The folder of datasets to its project's Name, or to the layout itself if they disagree.
    Map folder_projects;

    FileList modules;   // of Python, which an asset may import
    FileList projects;  // of SQL Server
    FileList includers; // the scripts that have sqlcmd's commands
} Layout;

// ---- layout.c

Layout *layout_open(Worker *worker, Project *project, FileList files, const LoadOptions *options);
// Whether the file is read in the same way whatever other files there are.
bool layout_is_standalone(Worker *worker, const Layout *layout, const File *file);
// False if the file is no script.
bool layout_prepare(Worker *worker, const Layout *layout, const File *file, Prepared *prepared);

// ---- companions.c

// The file at `name` in `folder`, or NULL.
const File *layout_find(Worker *worker, const Layout *layout, Text folder, const char *name);
// NULL, with a fault in `prepared`, if it cannot be read. Takes NULL.
const Yaml *layout_yaml(Worker *worker, const Source *source, Prepared *prepared);
// Makes the asset an opaque model whose code is the whole file.
void layout_as_python(Worker *worker, const Layout *layout, Model *asset, Prepared *prepared);

// What precedes the last slash, or nothing.
static inline Text folder_of(Text path) {
    const char *slash = path.length ? memrchr(path.data, '/', path.length) : NULL;
    return (Text){path.data, slash ? (size_t)(slash - path.data) : 0};
}

// What follows it.
static inline Text last_part_of(Text path) {
    size_t start = folder_of(path).length ? folder_of(path).length + 1 : 0;
    return (Text){path.data + start, path.length - start};
}

// ---- jinja.c

// Whether SQL has Jinja elsewhere than within its strings.
bool jinja_is_template(Worker *worker, const Dialect *dialect, const Source *source);
void jinja_collect_macros(Worker *worker, Layout *layout, const File *file);
// Adds the variants of `source`. `names` is a dict of what the template knows, or undefined.
void jinja_prepare(Worker *worker, const Layout *layout, const Source *source, Object names,
                   Prepared *prepared);

// ---- notebook.c

bool notebook_is(const Source *source);
// The SQL that a notebook runs, or else the source itself.
const Source *notebook_as_sql(Arena *arena, const Source *source);

// ---- delimiters.c

bool delimiters_may_be_in(const Dialect *dialect, Text text);
// The source with a semicolon for each other delimiter that ends a line.
const Source *delimiters_replace(Arena *arena, const Source *source);

// ---- multi_insert.c

bool multi_inserts_may_be_in(const Dialect *dialect, Text text);
// The source with an INSERT for each target of an INSERT ALL or FIRST, where that does the same.
const Source *multi_inserts_split(Worker *worker, const Dialect *dialect, const Source *source);

// ---- placeholders.c

bool placeholders_may_be_in(const Dialect *dialect, Text text);
bool sqlcmd_has_commands(Text text);
// The source with values or symbols for ${name} and $(name), and without sqlcmd's commands.
const Source *placeholders_fill(Worker *worker, const Layout *layout, const Source *source);
// Of what decides whether and when a script of a SQL Server project is run.
Hash sqlcmd_context(Worker *worker, const Layout *layout, const File *file);

// ---- table_folders.c

void table_folders_add(Worker *worker, Layout *layout, const File *file);
// Whether a file of that name has a meaning of its own in a table's folder.
bool table_folders_know(const char *path);
// Whether the file is in a folder that another makes a table's.
bool table_folders_hold(Worker *worker, const Layout *layout, const File *file);
// Sets the asset, if the file has one. Returns what its template knows.
Object table_folders_prepare(Worker *worker, const Layout *layout, const File *file,
                             Prepared *prepared);

// ---- bruin.c

#define BRUIN_PIPELINES "pipeline.yml pipeline.yaml"
// Whether it is an asset in YAML alone.
bool bruin_is_definition(const char *path);
bool bruin_is_asset(const File *file);
// That of the asset's type, or NULL.
const Dialect *bruin_dialect(Worker *worker, const File *file);
// False if it is none that concerns tables.
bool bruin_prepare(Worker *worker, const Layout *layout, const File *file, Prepared *prepared);
