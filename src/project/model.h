// A model as every loader leaves it: macros rendered, nothing resolved. It is plain data, all of
// which a snapshot can store, and it does not change once its project is finished.
#pragma once

#include "base/diagnostic.h"
#include "sql/ast.h"
#include "sql/dialect.h"

// The parts are keys (see dialect_fold). Parts that were left out are NULL.
typedef struct {
    const Name *catalog, *schema, *name;
} TableName;

typedef enum {
    LANGUAGE_SQL,
    LANGUAGE_PYTHON,
    LANGUAGE_SEED,
} Language;

// How a model's rows are kept.
typedef enum {
    STORAGE_TABLE,       // replaced whole; also a materialized view and a seed
    STORAGE_VIEW,        // computed when read
    STORAGE_INLINE,      // pasted into its readers: embedded, ephemeral
    STORAGE_INCREMENTAL, // built up run by run; a rebuild replays it from the sources
    STORAGE_HISTORY,     // built up run by run from states that the sources no longer have
    STORAGE_SOURCE,      // not built by the project
} Storage;

typedef enum {
    // Gives the model rows: a query, CREATE ... AS, INSERT or MERGE. Several add up, in order.
    // Under STORAGE_TABLE the model starts empty only if it has a query or declared columns.
    STATEMENT_QUERY,
    // Another form that the query may take at run time: a branch of @IF or of is_incremental().
    // Each column depends on the column of that name in every branch.
    STATEMENT_BRANCH,
    // Runs before or after, and may change rows in any way: a hook, UPDATE, SET. It need not
    // parse, and may hold Jinja. The models that its words name count as read.
    STATEMENT_BEFORE,
    STATEMENT_AFTER,
    // A query over the model, which it calls by name or @this_model: an audit. It changes no data,
    // but naming a column that the model lacks is an error.
    STATEMENT_AUDIT,
    // A query that a template ran to make the others. All that it gives counts for their symbols.
    STATEMENT_INPUT,
    // Sets variables for the statements of the same source, or decides which of them run. See
    // plain/assignment.h.
    STATEMENT_VARIABLE,
} StatementRole;

typedef struct {
    StatementRole role;
    Span text;        // rendered SQL, or the code of a Python model
    const Node *tree; // if the loader had to parse it anyway, else NULL
    // Equal on two sides if the statement is the same. Left zero, it becomes the hash of the text.
    // A loader sets it where equal statements differ in text, as dbt's do between targets.
    Hash digest;
    // Of a form of the query. See template/forms.h.
    Hash when; // of the conditions under which it runs, unless its role and place tell that
    const char *condition; // those in words, or NULL
    bool doubtful;         // it may never run, so a name that it lacks is no error
    // An UPDATE or a DELETE of the model's own table that changes no more than it says.
    bool direct;
    bool repeats; // it may run many times, and in any order with the model's other statements
} Statement;

// What a change to a property changes.
typedef enum {
    EFFECT_METADATA, // no data: owner, description, cron
    EFFECT_LAYOUT,   // this model's storage alone: clustering, partitioning
    EFFECT_ROWS,     // anything: the kind, `start`, a session setting, code that may be called
    // As ROWS, and the value is SQL whose columns decide which rows are kept: a time column, a
    // unique key, a merge filter. The value `*` means every column.
    EFFECT_KEY,
    // As ROWS, and the value is SQL that computes stored columns from one another without adding
    // or deleting rows: when_matched.
    EFFECT_MERGE,
    // As METADATA, and the value is a list of columns that must exist: not_null(columns := (a, b)).
    EFFECT_CHECK,
} Effect;

typedef struct {
    const char *key; // lower case; SQLMesh's own where it has one. May repeat
    Span value;      // compared as text, so loaders put it in a normal form
    Effect effect;
    Span at; // where the user wrote it, if known
} Property;

typedef struct {
    const Name *name; // as spelled, without quotes
    const Name *key;  // see dialect_fold
    const Name *type; // in a normal form of spacing and case, or NULL
    Hash content;     // of a seed's cells, in order; of a DEFAULT or generated expression
    Span at;
} DeclaredColumn;

typedef VECTOR(DeclaredColumn) DeclaredColumns;

typedef enum {
    COLUMNS_BY_NAME,     // the declared columns are the schema, and take the query's by name
    COLUMNS_BY_POSITION, // the same, by position
    COLUMNS_PARTIAL,     // there may be others; those declared only add their types
} ColumnsRule;

// A table that the model reads although its statements may not show it.
typedef struct {
    TableName table;
    bool certain; // declared, as by depends_on or ref(); else only guessed from its code
} Dependency;

// A model that this one depends on, all of it, by other means than reading its table.
typedef struct {
    TableName table;
    const char *through; // such as "the file orders.parquet"
    bool upstream;       // it counts only if it is not below this one
} SideInput;

// Something outside the DAG that reads a model.
typedef struct {
    const char *kind; // "test", "exposure", "semantic model" or "metric"
    const Name *name;
    NameList columns;     // keys; none means that it may read all
    Span at;              // or nowhere
    const char *owner;    // or NULL
    Span query;           // that must bind, or nowhere
    const char *selector; // the method by which dbt selects it to run it, or NULL
    Hash digest;          // of what it checks, if it has one
} Consumer;

typedef VECTOR(Consumer) Consumers;

// Something outside a model's file that its template read. It only serves to tell why the model
// changed.
typedef struct {
    const Name *what;  // such as "macro `to_dollars`"
    const char *value; // if it can be shown, else NULL
    Hash digest;
    Span at;
} Cause;

// The key of a property whose value is SQL, with all the functions and models that it names.
#define PROPERTY_FOLLOWED "definition that may apply"

// The key of a property that a model has if its dialect is a guess, so that no error in it is sure.
#define PROPERTY_ASSUMED_DIALECT "assumed dialect"

typedef struct Model {
    const Name *name; // as shown
    const Name *id;   // the same for this model on both sides of a diff; left NULL, made from table
    TableName table;  // what SQL calls it
    const char *relation; // that name as SQL text, quoted as the project quotes it, or NULL
    VECTOR(TableName) other_tables; // further names that mean this model

    Language language;
    Storage storage;
    const Dialect *dialect;
    Span at; // the definition as the user wrote it: a whole file, or a statement

    VECTOR(Statement) statements;
    VECTOR(Property) properties;
    DeclaredColumns columns;
    ColumnsRule columns_rule;
    NameList contract;             // the keys of all the columns that its query must give, if any
    DeclaredColumns added_columns; // that the kind appends: valid_from, dbt_scd_id
    VECTOR(Dependency) dependencies;
    VECTOR(SideInput) side_inputs;
    Consumers consumers;
    VECTOR(const Cause *) causes;

    // Why the statements cannot be analysed, or NULL. The model is then opaque: all that it may
    // call must be among its statements and EFFECT_ROWS properties, and it may read every model
    // that their words name.
    const Diagnostic *opaque;
    bool fails;          // that is an error which its build would meet too
    bool reads_anything; // it computes table names, so it may read any model that is not below it
    bool unknowable;     // its definition could not be read, so it never counts as unchanged

    bool self_contained; // its queries have no word of a file, a sequence or the like: effects.h

    // Set by project_finish.
    uint32_t index;
    Hash definition; // of all that can affect data or layout
    Hash metadata;   // of the rest, and of the text as written
    Hash setting;    // of all but the statements
} Model;

typedef VECTOR(Model *) Models;

// The first property with that key, or NULL.
const Property *model_property(const Model *model, const char *key);

// Whether it is a table or a view that ends with the session which makes it.
bool model_is_temporary(const Model *model);

// False if `table` is temporary, and `reader` is a program with a session of its own.
bool model_may_see(const Model *reader, const Model *table);

// Whether the text of one of its statements or properties is Python, and not SQL.
bool model_has_as_python(const Model *model, Span text);

// Adds a property whose value is a copy of `value`.
void model_add_property(Arena *arena, Model *model, const char *key, Text value, Effect effect,
                        Span at);

// Marks the model opaque, unless it already is. `code` and `hint` are as in Diagnostic.
void model_make_opaque(Arena *arena, Model *model, Severity severity, const char *code, Span at,
                       const char *message, const char *hint);

const char *language_name(Language language);
const char *storage_name(Storage storage);
