// A dbt project on its way to a Project. As in dbt, it is first *parsed* into nodes with their
// config, from source (parse.c) or from JSON (manifest_json.c), and these are then *compiled*.
#pragma once

#include "base/map.h"
#include "files/yaml.h"
#include "project/dbt/adapters.h"
#include "project/dbt/dbt.h"
#include "project/dbt/tables.h"
#include "template/render.h"

typedef struct Archive Archive;
typedef struct Attempt Attempt;
typedef struct Manifest Manifest;
typedef struct Package Package;
typedef struct DbtNode DbtNode;
typedef struct Patch Patch;
typedef struct Tree Tree;
typedef VECTOR(DbtNode *) DbtNodes;

typedef enum {
    FILE_MODEL,
    FILE_SNAPSHOT,
    FILE_FUNCTION,
    FILE_SEED,
    FILE_TEST,
    FILE_FIXTURE,
    FILE_MACROS,
    FILE_DOCS,
    FILE_PROPERTIES,
} DbtFileKind;

// What a file was parsed to. Equal files of two sides share it.
typedef struct {
    DbtFileKind kind;
    const Source *source; // under its path from the root project
    Span text;            // without the spacing around it
    Template template;    // of a model or a test all of it, else its definitions
    const Yaml *yaml;
    Diagnostics errors;
} Parsing;

typedef struct {
    DbtFileKind kind;
    Package *package;
    Files *files;
    File *file;
    const char *path;  // from the root project
    const char *inner; // from the folder that dbt_project.yml names
    const Parsing *parsing;
} DbtFile;

typedef enum {
    DBT_MODEL,
    DBT_SNAPSHOT,
    DBT_FUNCTION,
    DBT_SEED,
    DBT_SOURCE,
    DBT_OPERATION, // an on-run-start or on-run-end hook
    DBT_TEST,
} DbtNodeType;

typedef struct {
    Text key;
    Object value;
    Span at;
} ConfigSetting;

// What dbt_project.yml sets for one folder.
typedef struct {
    VECTOR(ConfigSetting) settings;
    Map inner; // names to ConfigLevel
} ConfigLevel;

struct Package {
    const Name *name;
    const Yaml *project; // its dbt_project.yml, or NULL
    Object vars;         // not rendered
    const char *folder;  // from the root project, or from where packages are installed
    const ConfigLevel *levels[DBT_TEST + 1];
    Map macros;     // to DbtMacro
    bool installed; // so that git does not have it
    Hash pin;       // if so, of what asks for it in the lock or packages.yml
    Hash content;   // and of its files
};

typedef VECTOR(Package *) Packages;

typedef struct {
    Macro macro;
    Native native;
    const Package *package; // NULL for one of dbt's own
    Cause cause;
} DbtMacro;

typedef VECTOR(DbtMacro *) DbtMacros;

enum {
    PART_DATABASE,
    PART_SCHEMA,
    PART_IDENTIFIER,
    PART_COUNT,
};

// What `ref` gives.
typedef struct {
    Object parts[PART_COUNT]; // strings, or none
    bool quoted[PART_COUNT], omitted[PART_COUNT];
    Object type;
    DbtNode *node; // that it was made from, or NULL
} DbtRelation;

// An ephemeral model as dbt pasted it into a reader.
typedef struct {
    const Name *id;
    Text sql; // ` name as (query)`
} PastedCte;

typedef struct {
    Text key;
    Span at;
} ConfigPlace;

typedef struct {
    const Name *package; // or NULL
    const Name *name;    // NULL for a singular test
    Object kwargs;       // not rendered
    const Name *owner;   // the id of the node that it is attached to
} GenericTest;

// Digests of a node's description and columns.
typedef struct {
    Hash description, columns; // of what they say
    Hash unread;               // of all of both, if its entry lacks them: see node_documented
} Documentation;

struct DbtNode {
    DbtNodeType type;
    Model *model;
    const Name *name;
    const Package *package;
    // As in a manifest: a dict of `config`, `fqn`, `columns` and so on. It is `model` to templates.
    Object entry;
    Object config;
    VECTOR(ConfigPlace) places; // where the config was set; the last for a key counts
    const DbtFile *file;        // if it was read from source
    const Patch *patch;         // or NULL
    Template template;
    const Diagnostic *fault; // why it could not be parsed, or NULL
    bool fails;              // dbt is sure to have that fault too
    bool disabled;
    DbtNode *rival; // the next of the same name, where targets enable one or another
    DbtNodes tests; // the generic ones that are attached to it
    GenericTest generic;

    // What the parse found it to refer to: the arguments of each ref, source and function.
    Objects references;
    NameList parent_ids;
    DbtNodes parents;
    VECTOR(const Cause *) causes; // of its config
    VECTOR(const Package *) packages;

    // Of a node of a manifest.json.
    Text compiled; // without the ephemeral models that dbt pasted in. `data` is NULL if there is
                   // none
    Documentation documentation;
    DbtRelation built_as; // with the names that it had in that target
    bool hides_place;     // those come from the environment
    NameList doubts;      // the variables that are behind its config
    bool plain_config;    // its config() calls turn on no variable that is not known
    bool confirmed;       // its compiled SQL shows all that its variables do to any of its forms
    bool shows_results;   // but of some only what was computed from them

    // Set by nodes_name.
    DbtRelation relation;
    Object written;                                   // that as text
    Objects spellings[PART_COUNT];                    // each that the part may have
    const Name *materialized, *strategy, *event_time; // empty if absent

    // Set while compiling.
    DbtNodes read;    // its parents, with those that only the second pass finds
    DbtNodes awaited; // whose columns its template needs
    bool unready, described;
    ColumnNames columns;
    Objects read_as; // the other names under which it prints sources: pairs of id and text
    bool reads_graph;
    VECTOR(Span) writes; // the hooks of its own that may change other tables
    Hash writers;        // of the hooks of other nodes that write to it

    // See reuse.h.
    Hash face, digest;                // of what other nodes can see of it, and what it can itself
    VECTOR(const Attempt *) attempts; // at compiling it, one for each round
    NameList named;                   // see tables_settle
};

// An entry of `unit_tests`, `exposures`, `semantic_models` or `metrics`.
typedef struct {
    const char *section;
    const Package *package;
    Object entry;
    Span at;
} DbtReader;

// From the `metadata` of a manifest or a catalog. Each is empty if it is absent.
typedef struct {
    Text schema_version, adapter, invocation, generated_at, project_name, project_id;
} ArtifactInfo;

typedef struct {
    const Name *name;
    Object settings;    // rendered, and only those that tell where and how tables are built
    Object environment; // those of them that come from variables which are set here
    Object others;      // a digest of each further one but its credentials, if the project has it
    Hash written;       // of the settings that can change data, if the project has the file
} DbtTarget;

typedef enum {
    VARIABLES_KNOWN,   // from its own dbt_project.yml
    VARIABLES_ASSUMED, // from another, until the compiled SQL bears them out
    VARIABLES_UNKNOWN,
} VariableKnowledge;

struct Manifest {
    Pool *pool;
    Worker *worker; // of the main thread
    const DbtInput *input;
    const LoadOptions *options;
    Project *project;
    Diagnostics *errors;   // that leave no project
    const Manifest *other; // the side that is worked on first, or NULL

    const Adapter *adapter;
    const Adapter *suggested; // by the manifest that it is compared with, or NULL
    const Dialect *dialect;
    VECTOR(DbtTarget) targets; // of the profile; with --target only that one
    const DbtTarget *usual;    // the one that dbt takes unless it is told, or NULL
    Hash targets_digest;       // of their settings, for a template that may read any
    Text profile;              // see PROPERTY_PROFILE
    Object overrides;          // --var
    Object dispatch;
    bool quoted[PART_COUNT];
    Hash flags;               // of its quoting, and of the flags that can change data
    bool prefers_own_package; // a package's ref() looks there before the root project

    Package *root;
    Packages packages;
    Map packages_by_name;
    NameList other_projects;    // whose public models it may refer to
    const char *install_path;   // from the project
    const char *install_folder; // on disk
    bool lacks_packages;
    Hash pins; // of all that are asked for
    VECTOR(Tree *) trees;
    VECTOR(DbtFile) files;
    Hash unreadable; // of the properties files that are not valid

    DbtMacros macros; // of the packages
    Map builtins;     // names to DbtMacro: dbt's own that are written in Jinja
    Map by_suffix;    // a name without its adapter, to all the DbtMacros that may answer to it
    Map docs;         // names to Template

    DbtNodes nodes, operations, tests;
    VECTOR(DbtReader) readers;
    Map by_id, by_name; // to DbtNode, and to DbtNodes whether enabled or not
    Map by_word;        // to DbtNodes, by name and by alias in lower case
    Map built_by_alias; // the same for the nodes that are built, by each alias that they may have
    Tables tables;
    Hash graph; // see graph_digest; zero unless some node needs it

    // See reuse.h.
    bool keeps_attempts; // another side may be compiled after it, or was before
    Hash settings;       // all that is the same for every node
    Hash faces;          // of all its nodes

    // Of a manifest.json.
    ArtifactInfo info;
    Archive *archive; // see documentation.c
    Hash digest;
    bool was_built; // the catalog is of the same run, so the SQL was compiled over real tables
    VariableKnowledge knowledge;
    bool learning;  // every variable is a symbol, to find its value in the compiled SQL
    Object learned; // those values by the text of their symbols; none if it showed several
    Object learned_in_strings; // a set of those that it showed within quotes
    bool faces_source;         // the other side is a project's source
};

static inline bool manifest_is_json(const Manifest *manifest) {
    return manifest->input->manifest.path != NULL;
}

static inline DbtNode *manifest_find(const Manifest *manifest, const Name *id) {
    return map_get(&manifest->by_id, map_key(id));
}

// ---- nodes.c

// The package of that name, which is added if there is none.
Package *manifest_package(Manifest *manifest, const Name *name);
// `local` is what follows the type and the package in its id: orders, orders.v2, raw.orders.
DbtNode *node_new(Worker *worker, DbtNodeType type, const Package *package, const Name *name,
                  const char *local, Span at);
const char *node_type_name(DbtNodeType type);
// Indexes the nodes by id and by name, drops the disabled ones and gives the rest their parents.
void nodes_index(Manifest *manifest);
void nodes_index_under(Arena *arena, Map *index, const Name *name, DbtNode *node);
void nodes_sort(DbtNodes *nodes);
// What it is sought under in `by_name`.
const Name *reference_name(Worker *worker, Object reference);
// The node that `ref`, `source` or `function` means in a package, also if it is disabled. Or NULL.
// `reference` is a list of that word and its arguments: a package or a source, a name, a version.
DbtNode *nodes_resolve(const Manifest *manifest, Worker *worker, const Package *package,
                       Object reference);
void nodes_add_once(Arena *arena, DbtNodes *nodes, DbtNode *node);

// ---- documentation.c

// A hash of the strings within `value`, whatever the order of an object's members.
Hash json_hash_strings(const Json *value);
Documentation documentation_of(const Json *entry);
// Takes what is needed of the node's entry in a manifest.json.
void documentation_read(Manifest *manifest, DbtNode *node, const Json *entry);
// A dict with the node's `description` and `columns`, if it has them. Undefined if the manifest had
// to be read again for them, and has changed.
Object node_documented(Worker *worker, const Manifest *manifest, const DbtNode *node);

// ---- The stages, in order. Those that return false have added an error.

bool layout_read_project(Manifest *manifest); // the root's dbt_project.yml
bool manifest_read(Manifest *manifest);       // manifest_json.c
bool profile_read(Manifest *manifest);        // the adapter and the targets
void layout_find_packages(Manifest *manifest);
void layout_read_installed(Manifest *manifest); // just their variables, for a manifest
bool layout_read_files(Manifest *manifest);
void source_parse(Manifest *manifest);   // parse.c
void manifest_parse(Manifest *manifest); // manifest_config.c
void nodes_name(Manifest *manifest);     // naming.c
void catalog_read(Manifest *manifest);
void seeds_read(Manifest *manifest);
void variables_learn_from_sql(Manifest *manifest);               // learning.c
void nodes_compile(Manifest *manifest, const Manifest *earlier); // compile.c
void tests_add(Manifest *manifest);
void readers_add(Manifest *manifest);
void layout_close(Manifest *manifest);

// ---- Their helpers

// Keeps `entry`, a member of `metadata`, if it is one that ArtifactInfo has.
void artifact_info_add(Arena *arena, ArtifactInfo *info, const Json *entry);
void variables_learn_from_config(Manifest *manifest);
// Where only one side knows the columns of a source or a seed, gives them to the other.
void columns_share(Model *old_model, Model *new_model);
// Give the node its storage and properties.
void config_read(Worker *worker, DbtNode *node);
void entry_read(Worker *worker, const Manifest *manifest, DbtNode *node);
// Whether a name that has symbols fits the node's table. Unless `by_symbols`, some part that is
// written out must show that.
bool node_may_be_table(Worker *worker, const Manifest *manifest, const DbtNode *node,
                       TableName name, bool by_symbols);
// Where the setting was last given, or else the start of the node's file.
Span node_setting_place(const DbtNode *node, const char *key);
// The file at a path from the folder of dbt_project.yml, or NULL.
File *project_file(const Manifest *manifest, const char *path);
// Whether it has not changed since the manifest was written.
bool project_file_is_current(const Manifest *manifest, const File *file);
// The YAML in that file. NULL if there is none, or with an error if it cannot be read.
const Yaml *project_yaml(const Manifest *manifest, const char *path, Diagnostics *diagnostics);
// `indirect` are the requests of the installed packages.
void packages_pin(Manifest *manifest, Objects requests, Objects indirect);
// Its config by folder, and the root's settings for all.
void package_read_settings(Manifest *manifest, Package *package);
const char *part_name(int part);
