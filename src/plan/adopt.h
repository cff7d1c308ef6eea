// Plans how a model takes over a table that exists, without losing or repeating its rows.
#pragma once

#include "plan/plan.h"

typedef enum {
    METHOD_UNION,   // the table is left as it is, and a view joins it to a new one
    METHOD_REPLACE, // the table becomes the model's
    METHOD_MOVE,    // the table keeps its name, and the model replaces its writer
} Method;

typedef struct {
    const char *table, *schema; // its name as SQL, and the path of a file that lists its columns
    const char *not_before;
    Method method;
} AdoptOptions;

typedef enum {
    FIT_SAME,
    FIT_WIDER, // the table's type holds all of the model's
    FIT_ADD,
    FIT_WIDEN,
    FIT_INCOMPATIBLE,
    FIT_UNKNOWN,
    FIT_EXTRA, // the model lacks it
} Fit;

typedef struct {
    const Name *name, *key;
    const Name *table_type, *model_type; // or NULL
    Fit fit;
} ColumnFit;

typedef struct {
    const char *path; // from the project's root
    const char *text;
    bool replaces; // the model's present file
} AdoptionFile;

typedef struct {
    Plan plan;     // has the refusals and the script, and no steps
    PlanStep step; // the model's load from the cut-over on, with the warnings
    AdoptOptions options;
    TableName table;
    const Name *table_shown;
    bool same_name; // as the model
    DeclaredColumns table_columns;
    VECTOR(ColumnFit) columns; // the model's, then those that only the table has
    const char *rename, *fill; // SQL that hands the table to SQLMesh, or NULL
    Sentences steps;
    VECTOR(AdoptionFile) files;
} Adoption;

#define HISTORICAL_SUFFIX "_historical"
#define STAGING_SUFFIX "_staging"

// Whether the table has the name that a view is to get.
static inline bool adoption_makes_way(const Adoption *adoption) {
    return adoption->same_name || adoption->options.method == METHOD_MOVE;
}

// NULL, with an error, if the model, the table's name or its columns cannot be read.
Adoption *adoption_make(Pool *pool, const Project *project, const char *model,
                        const AdoptOptions *options, const PlanOptions *plan_options,
                        Diagnostics *diagnostics);
// Adds its steps, its files and its script.
void adoption_finish(Worker *worker, Adoption *adoption, const Syntax *syntax);

const char *method_name(Method method);
const char *fit_name(Fit fit);

// ---- adopt_schema.c

// Sets table_columns from the file that the options name. False with an error.
bool adoption_read_schema(Worker *worker, Adoption *adoption, Diagnostics *diagnostics);

// ---- adopt_sql.c

// Sets the files, the statements for SQLMesh and the script.
void adoption_write(Worker *worker, Adoption *adoption, const Syntax *syntax);
