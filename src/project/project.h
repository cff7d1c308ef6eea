// One side of a comparison: models and sources, and how SQL finds them.
#pragma once

#include "base/map.h"
#include "project/model.h"

typedef enum {
    PROJECT_PLAIN,
    PROJECT_SQLMESH,
    PROJECT_DBT,
} ProjectKind;

// A function that the project defines, or whose kind lineage.yaml declares.
typedef struct {
    const Name *name; // lower case, without its schema. May repeat
    Span definition;  // the CREATE statement, or nowhere
    unsigned traits;  // FunctionTrait if declared, else 0
} ProjectFunction;

// A statement that the project runs, and that is not among a model's own.
typedef struct {
    Span text;
    const Model *owner;  // whose table it makes or loads, or NULL
    const Name *defines; // the type or the temporary table that it makes or fills, or NULL
    bool temporary;      // what it defines is such a table
    bool global;         // a change to it already counts for every model
    bool unmodelled;     // its syntax is not known, so it may write any table that it names
    Span context;        // the routine or the script whose variables and conditions count for it
    bool is_strings;     // it only holds the strings that its owner's code may run as SQL
} LooseStatement;

// An entry under `accept` in lineage.yaml.
typedef struct {
    const Name *name; // of a model, a column or a test
    const char *why;
} Acceptance;

typedef VECTOR(Acceptance) Acceptances;

typedef struct {
    ProjectKind kind; // a snapshot has the kind of the project that it was made from
    const char *root; // for display, before each Source's path
    const Dialect *dialect;
    const Name *default_catalog, *default_schema; // keys, or NULL if unknown
    bool leaves_defaults;                         // a statement moves the session away from those
    Models models;                                // and sources
    VECTOR(ProjectFunction) functions;
    VECTOR(Span) access; // every GRANT and REVOKE of plain SQL or of a config, in order
    Consumers consumers; // that read no model
    Diagnostics diagnostics;
    VECTOR(LooseStatement) loose; // for effects_apply; a snapshot keeps only what follows from them
    Acceptances acceptances;      // of the new side of a diff: those that the old side lacks
    bool effects_applied;
    bool rendered;    // by SQLMesh itself
    const void *memo; // what its loader made on the way, for loading another version of it

    // Set by project_finish.
    Map by_id, by_table;
} Project;

// Sorts the models by name, indexes them and computes their hashes. Two models with one name are
// an error, and become one opaque model that covers both.
void project_finish(Worker *worker, Project *project);

// For a model that has gained a property since.
void project_rehash(Model *model);

const Model *project_find_id(const Project *project, const Name *id);

// As Name.lower, but for any letter.
const Name *name_without_case(Worker *worker, const Name *name);

// Its table by its `relation`, which has a dbt target's own names where `table` has symbols.
TableName model_real_table(Worker *worker, const Model *model);

// The name in a TABLE node.
TableName table_name_of(Worker *worker, const Dialect *dialect, const Node *table);

// What a table name in SQL stands for.
typedef struct {
    const Model *model;             // if it is certain
    VECTOR(const Model *) possible; // otherwise: it depends on a search path or a case setting
} TableMatch;

TableMatch project_find_table(Worker *worker, Arena *arena, const Project *project, TableName name);
// Whether two names that end alike may be one table, as `memory.t` and `t` are in DuckDB.
bool project_may_alias(const Project *project, TableName a, TableName b);

// Whether they are one table for some schema and database in use, which lineage.yaml leaves open.
bool project_may_complete(Worker *worker, const Project *project, TableName a, TableName b);
// Whether the model's own SQL reads from a table of this schema and name.
bool model_reads_table(Worker *worker, const Model *model, TableName table);

// The name with the project's defaults filled in.
TableName project_qualify(Worker *worker, const Project *project, TableName name);
// The id that a model gets from its table name. It leaves out parts that are the defaults, so that
// it does not depend on the environment.
const Name *project_table_id(Worker *worker, const Project *project, TableName name);
