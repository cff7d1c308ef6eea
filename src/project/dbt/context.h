// What a template can name in a dbt project, and the record of what it has read.
#pragma once

#include "project/dbt/manifest.h"
#include "project/dbt/values.h"
#include "project/templates.h"

// The labels of the symbols that tell one kind of run from another.
#define INCREMENTAL_RUN "is_incremental"
#define FULL_REFRESH "flags_FULL_REFRESH"
#define THIS_EXISTS "this_exists"
// Before a symbol among those that a manifest has learned: its value is empty if the symbol is
// false.
#define TRUTH_OF "if "

typedef enum {
    PHASE_PROFILE,    // profiles.yml and packages.yml, where secrets are allowed
    PHASE_PROJECT,    // dbt_project.yml, which sees only the variables of the command line
    PHASE_PROPERTIES, // which see the project's too, as they are written
    PHASE_NAMING,     // the macros that say where a node is built
    PHASE_PARSE,      // a node's first pass, for its config and what it refers to
    PHASE_RUN,
} Phase;

typedef enum {
    ENVIRONMENT_DIGEST,  // a symbol that changes with the value
    ENVIRONMENT_NAME,    // a symbol that does not, for where a table is: that follows the target
    ENVIRONMENT_DEFAULT, // the default, as plain text
    ENVIRONMENT_VALUE,   // the value, for what is never shown
} EnvironmentUse;

typedef enum {
    ASKS_NAME,    // which nodes a reference of that name may mean
    ASKS_WORD,    // which nodes have that word for a name or an alias
    ASKS_TABLE,   // whether some node is that table
    ASKS_COLUMNS, // of the node with that id
    ASKS_ALL,     // which nodes there are, and where
} QuestionKind;

typedef struct {
    QuestionKind kind;
    TableName table; // or just a name
} Question;

// Over all the runs of a context. The lists are in the render's arena.
typedef struct {
    Objects references; // see nodes_resolve
    Objects missing;    // those of them that only a package which is not installed can answer
    DbtNodes parents, awaited;
    Objects statements; // that it sends to the warehouse
    Objects read_as;    // see DbtNode
    VECTOR(const Cause *) causes;
    VECTOR(const Package *) packages;
    NameList variables; // that a manifest leaves in doubt
    Objects inputs;     // the symbols that are just a variable whose value compiled SQL may show
    bool unproved;      // one of `variables` may have been otherwise, whatever that SQL shows
    bool environment;
    bool asks;     // the warehouse or the graph, so that dbt may have compiled it otherwise
    bool lists;    // and for a list, which may be empty
    bool anything; // it refers to a node that cannot be told
    bool renders;  // it calls render() on a relation
    bool defaults; // it took a variable's default, which --vars may override
    VECTOR(Question) questions;
    bool untracked; // it read more of the project than its causes and questions tell
} Reads;

typedef struct {
    Render render;
    const Manifest *manifest;
    const Package *package;
    DbtNode *node; // or NULL
    Phase phase;
    EnvironmentUse environment;
    const DbtTarget *target; // that it takes for chosen, or NULL
    bool in_hook;
    Reads reads;
    Map seen; // what `reads` has, by address

    // Of the run at hand.
    Object config;      // what config() has been given
    Span config_at;     // and where
    Object last_config; // of the last run that gave any
    Object own_config;  // the node's, as the template has it
    Object results;     // of statements, by name
    Object graph[2];    // its nodes and its sources, once they have been asked for
    Object variables;   // the lists and dicts that var() has given, which the template may change
    bool exists;        // `this` has been taken to exist
} Context;

// It allocates in the worker's scratch arena. End it with context_free.
Context *context_new(Worker *worker, const Manifest *manifest, const Package *package,
                     DbtNode *node, Phase phase);
void context_free(Context *context);
// All the forms of the template, or of what `run` gives.
Forms context_render(Context *context, Template template);
Forms context_explore(Context *context, FormRun *run, const void *data);
// A value of a YAML file with each string in it rendered, in the worker's own arena.
Object context_settle(Context *context, Object value, Span at);
// The same for a value that sees no variable of the project. Undefined for NULL.
Object setting_plain(const Manifest *manifest, const Yaml *yaml, EnvironmentUse use);
// Parses a string that is a template. Its term is NULL, and the run has failed, if it is not valid.
Template context_parse(Context *context, Text text, Span at);

// Whether the thing, known by its address, is new to the context's reads.
bool context_first_sees(Context *context, const void *thing);
// Empties `reads.variables`, so that each is listed again when it is next read.
void context_forget_doubts(Context *context);
// Whatever looks at another node while one is compiled must say so, or else set `reads.untracked`.
// Otherwise a stale result would be reused: see reuse.h.
void context_ask(Context *context, QuestionKind kind, TableName table);
void context_add_cause(Context *context, const Cause *cause);
void context_add_package(Context *context, const Package *package);

static inline Context *context_of(const Render *render) {
    return render->context;
}

// ---- variables.c

Object variables_function(Render *render);
Object environment_variable(Call *call);
// The value that a package's `vars`, or the root's, give a name. Undefined if none does.
Object variable_find(const Manifest *manifest, const Package *package, Text name, Span *at);
// Whether it has the value of one of the environment variables that dbt keeps secret.
bool text_holds_secret(Text text);
// The symbol that a variable is while a manifest is learning it.
Object variable_symbol(Arena *arena, const Package *package, Text name);

// ---- macros.c

void macros_add(Manifest *manifest, Package *package, Template template);
// Adds dbt's own, and the digests of all.
void macros_finish(Manifest *manifest);
const DbtMacro *macro_in(const Package *package, const Name *name);
// What a bare name means in the context: a macro, a package, or one of dbt's own. Or undefined.
Object macros_look_up(Context *context, const Name *name);
Object macros_dispatch(Call *call);
void macros_note_call(Render *render, const Macro *macro);

static inline Object macro_object(const DbtMacro *macro) {
    return (Object){.kind = OBJECT_NATIVE, .native = &macro->native};
}

// ---- reach.c

// All that some code may do, judged by the names in it. It stands in where code cannot be run.
typedef struct {
    Hash digest;    // of the project's macros, variables and environment that it may read
    NameList names; // the strings in it that are names of nodes
    VECTOR(const Cause *) causes;
    VECTOR(const Package *) packages;
    NameList variables; // that a manifest leaves in doubt
    bool reads_graph, reads_meta, reads_columns, reads_environment, reads_warehouse, reads_run;
    bool reads_place;         // its file's, or its labels
    bool computes_references; // the name that it gives ref or source is no literal
    bool has_macros;          // of the project
} Reach;

// In the context's arena. A template that did not parse may do anything.
Reach reach_of(Context *context, Template template);
// Of the packages that are not installed.
Reach reach_of_missing(Context *context);
Reach reach_of_text(Context *context, Text text);
// Of the macros that any package has under one of `names`, and of those that stand in for one of
// `builtins`, which are dbt's. Spaces separate them.
Reach reach_of_overrides(Context *context, const char *names, const char *builtins);

// ---- relations.c, warehouse.c, graph.c

Object relation_object(Render *render, const DbtRelation *relation);
Object relation_text(Arena *arena, const Manifest *manifest, const DbtRelation *relation);
// NULL, with a fault, if the object is none.
const DbtRelation *relation_of(Call *call, Object object);
DbtRelation relation_at(const Manifest *manifest, const Object parts[PART_COUNT]);
Object relation_api(Render *render);
// `this`, or in the first pass what stands in for any relation.
Object relation_of_this(Context *context);
// ref, source and function.
Object relation_refer(Call *call);
Object quote_name(Render *render, Object name);

// dbt's macros that ask the warehouse.
extern const Builtin warehouse_functions[];
Object adapter_object(Render *render);
Object column_api(Render *render);
Object columns_merge(Render *render, Object condition, Object then, Object otherwise);
bool run_is_full_refresh(Context *context);

Object node_object(Render *render, const DbtNode *node);
Object config_object(Render *render);
Object graph_object(Render *render);
// Of all that `graph` shows.
Hash graph_digest(const Manifest *manifest);
// The target's "database" or "schema", as it stands in the names of tables.
Object target_place(Context *context, const char *key);
Object target_object(Render *render);

// ---- layers.c

// Lays one setting over a config, which appends, merges or replaces as its key has it.
void config_set(Arena *arena, Object config, Text key, Object value);
void node_set(Arena *arena, DbtNode *node, Text key, Object value, Span at);
// The value of a setting as it is written in YAML.
Object config_settle(Context *context, Text key, Object value, Span at);
ConfigLevel *config_level(Context *context, const Yaml *yaml);
// The config that the dbt_project.yml of `owner` gives a node.
void config_set_from_project(Worker *worker, DbtNode *node, const Package *owner);
// The same from a `config` in a properties file.
void config_set_from_yaml(Context *context, DbtNode *node, const Yaml *config);
// Runs the node's first pass. Returns what its config() calls set, in the worker's own arena.
Object node_parse(Context *context, DbtNode *node, Template template);

// ---- placement.c, hooks.c

// Makes one select item of the arms of an `if`.
Object items_merge(Render *render, Object condition, Text then, Text otherwise);
