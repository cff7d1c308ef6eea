// Statements, what they use besides tables, and the steps that follow it. Private to this folder.
#pragma once

#include "base/sieve.h"
#include "project/effects/effects.h"
#include "project/plain/cursor.h"
#include "sql/parse.h"

typedef enum {
    USE_FILE,     // `name` is a path, in which `*` stands for what is not known
    USE_SEQUENCE, // `name` is NULL if it may be any
    USE_CATALOG,  // `name` is the catalog's table
    USE_SETTING,  // that outlasts its statement
    USE_OBJECT,   // it makes or changes what other statements use by this name: a variable, a stage
    USE_ALIAS,    // the tables of this schema or database get the names of those of another
    USE_CALL,     // of a procedure
    USE_EXECUTE,  // of SQL in a string
    USE_TABLES,   // it reads those whose names start with `name`
} UseKind;

typedef struct {
    UseKind kind;
    const Name *name; // in lower case, but for a path
    Span at;
    bool writes;   // of a file
    bool remote;   // of a file: it is in a bucket or a stage, and not in the repository
    bool restores; // of a setting: it gives the default
    bool rereads;  // of a setting: it changes how SQL is read
    // Of the catalog: all that it is asked about, if that is known. A symbol fits any text.
    NameList tables, schemas;
    const Name *database; // or NULL
    const Name *dataset;  // the only schema that this catalog shows, or NULL
    bool feeds_sql;       // it is read by SQL that is put together, and so reaches what that writes
    bool one_schema;      // which is written out
} Use;

// A statement that is run, however many models hold it.
typedef struct Activity Activity;
typedef VECTOR(Activity *) Activities;

struct Activity {
    Span text;
    const Dialect *dialect;
    Models owners;      // that it is a part of
    NameList names;     // by which other statements use what it makes
    bool is_query;      // it gives its owners their rows
    bool is_loose;      // it is a statement of a script, and no model's
    bool has_body;      // it is a routine or a block, whose strings may be SQL that is run
    bool is_temporary;  // it makes or writes a temporary table, which is no model
    bool is_local;      // its names are variables that end with its script
    bool is_unmodelled; // as in LooseStatement
    bool is_strings;    // likewise
    Activity *context;  // likewise, or NULL
    bool is_routine, is_python, global;
    VECTOR(Use) uses;
    // Set when it is first followed; see inputs.c.
    bool followed;
    Activities used;
    Models named;
    Hash digest;
};

// A statement's place in a run of the scripts.
typedef struct {
    Span text;
    Hash identity;
} Turn;

typedef VECTOR(Turn) Turns;

// All that decides what some statements do.
typedef struct {
    Hash digest;
    Models parents;
    Turns turns;     // of the statements and of those of the parents, in order
    bool anything;   // any model may
    bool unknowable; // a file that cannot be read may
} Inputs;

// A property that is to take in the whole project.
typedef struct {
    Model *model;
    const char *key;
    Hash digest;
    Span at;
    bool as_written; // comments and layout count
} Pending;

typedef struct {
    Worker *worker;
    Arena arena;
    Project *project;
    DataRoots roots;
    Activities activities;
    Map definitions;  // a name to its Definers, in order
    Map models;       // the last part of a name, in lower case, to Models
    Map containers;   // a schema or a catalog, in lower case, to Models
    Map mentions;     // a word to where it stands; see users.c
    Sieve indexed;    // the words that `mentions` has; zeroed for all
    Map writers;      // a part of a path to the uses that write it; see data_files.c
    Map data;         // a path and its folder to what is there
    Map by_file_name; // in lower case, to the listed files
    Map given;
    Models touched;
    VECTOR(Pending) pending;
    size_t steps, edges;
} Effects;

// A statement that makes what others use by a name.
typedef struct {
    Span text;
    Activity *activity;
} Definer;

typedef VECTOR(Definer) Definers;

// A place in a statement.
typedef struct {
    const Project *project;
    Activity *activity;
    Cursor cursor;
    Text verb;    // of the statement that it is in, which may be in a body
    bool starts;  // that statement starts here
    bool runs;    // it is in a statement that is no query, and not in a string that is only data
    bool in_body; // of a routine or a block
} Place;

static inline void list_add(Arena *arena, Map *lists, uint64_t key, void *item) {
    void **slot = map_slot(arena, lists, key);
    VECTOR(void *) *list = *slot = *slot ? *slot : arena_zeroed(arena, sizeof *list);
    PUSH(arena, *list, item);
}

// Whether the set lacked it.
static inline bool set_add(Arena *arena, Map *set, uint64_t key) {
    void **slot = map_slot(arena, set, key);
    bool added = !*slot;
    *slot = set;
    return added;
}

static inline bool model_is_built(const Model *model) {
    return model->storage != STORAGE_SOURCE;
}

// Whether it stands for a statement that changes the model's rows, and is not among its statements.
static inline bool property_is_write(const Property *property) {
    return !strcmp(property->key, "statement") ||
           (!strcmp(property->key, "annotation") &&
            text_starts_with(span_text(property->value), "refresh materialized"));
}

// Whether that is its schema or its catalog.
static inline bool model_is_in(const Model *model, const Name *container) {
    return (model->table.schema && model->table.schema->lower == container) ||
           (model->table.catalog && model->table.catalog->lower == container);
}

static inline const Definers *definers_of(const Effects *effects, const Activity *activity) {
    return map_get(&effects->definitions, map_key(activity->names.items[0]));
}

// ---- uses.c

// Valid until the next is added.
Use *use_add(const Place *place, UseKind kind, const Name *name);
bool activity_has_use(const Activity *activity, UseKind kind);
// The order of statements: by path, then within the file.
int compare_spans(Span a, Span b);
// How many come before `text`, of a sorted list whose items each start with a Span.
uint32_t spans_before(const void *items, uint32_t count, size_t size, Span text);
// The last name in the string at the cursor, as the `t` of 'public."t"', or NULL.
const Name *cursor_name_in_string(const Cursor *cursor);
// Following references could take time quadratic in the size of the project. This counts steps, and
// is false past a limit. What has been found is then of no account: every model depends on all.
bool effects_may_spend(Effects *effects, size_t steps);

// ---- users.c

Models effects_models_named(Effects *effects, const Name *name);
// Those with this schema or catalog.
Models effects_models_in(Effects *effects, const Name *container);
// The models that hold the word, or use a function or a variable that does. With `through_views`,
// also those that read a view which does. That is implied in scripts, where it matters when.
Models effects_users(Effects *effects, NameList words, bool through_views);
// The owners of the statement, and the users of what it makes.
Models effects_affected(Effects *effects, const Activity *activity, bool through_views);
// The texts that hold the word.
typedef struct {
    Span text;
    Model *model;       // if it is one of its queries
    Activity *activity; // otherwise
} Mention;

typedef VECTOR(Mention) Mentions;
Mentions effects_mentions(Effects *effects, const Name *word);

// ---- inputs.c

// The statements with all that they use by name: functions, variables, temporary tables.
Activities effects_closure(Effects *effects, Activities activities);
// `catalog` says whether what they read of the catalog counts.
Inputs effects_inputs(Effects *effects, Activities activities, bool catalog);
// Adds the models that a USE_TABLES may read.
void inputs_add_tables(Effects *effects, Inputs *inputs, const Use *use);

// ---- give.c

// Makes the inputs part of the model. `what` names their way to it: "the file a.csv". It starts
// with "statement " if the model cannot be built again without one that is not its own.
void effects_give(Effects *effects, Model *model, const char *what, const Inputs *inputs, Span at);
void effects_add_property(Effects *effects, Model *model, const char *key, Hash digest, Span at);
void effects_add_side_input(Effects *effects, Model *model, const Model *parent, const char *what,
                            bool upstream);
// Notes that the model's hashes must be made again.
void effects_touch(Effects *effects, Model *model);
// Gives the pending properties their values, and hashes the models that changed.
void effects_finish(Effects *effects);

// ---- order.c

// Adds the order of the statements and of those of `inputs->parents`, in a project of scripts.
void inputs_add_order(Effects *effects, Inputs *inputs, Activities statements);
// Their digest, with the places of the model's own statements among them.
Hash inputs_digest_for(const Inputs *inputs, const Model *model);

// ---- One pair for each kind of use: to find it at a place, and to apply all that were found.

#define FILE_FUNCTIONS                                                                             \
    "glob sniff_csv parquet_scan parquet_metadata parquet_schema parquet_file_metadata "           \
    "delta_scan iceberg_scan sqlite_scan st_read cloud_files load_file lo_import pg_read_file "    \
    "pg_read_binary_file pg_ls_dir openrowset file s3 s3cluster gcs hdfs url deltalake iceberg "   \
    "azureblobstorage sqlite to_csv to_parquet"
#define DATA_EXTENSIONS "csv tsv parquet json jsonl ndjson xlsx avro orc arrow duckdb db sqlite"
#define PATH_FORMATS "csv json parquet delta text orc avro binaryfile"
#define PATH_WORDS "outfile dumpfile location external_location"
void paths_find(const Place *place);
// Whether the name of a file ends as those of data do.
bool path_is_data(Text path);
// Whether two paths may lead to one file.
bool paths_may_meet(const char *a, const char *b);
// Every script may attach the same database under the same name. False for all but the first.
bool files_is_first_alike(Effects *effects, const Activity *activity, const Use *use);
void files_index_writer(Effects *effects, Activity *activity, const Use *use);
// The statements that may write what the use reads.
Activities files_writers(Effects *effects, const Activity *reader, const Use *use);
// Adds the files of the repository that it reads. False if there is none.
bool files_add_content(Effects *effects, const Activity *reader, const Use *use, Inputs *inputs);
// Of all files of the repository that any statement reads.
Inputs files_all_content(Effects *effects);
void files_apply(Effects *effects);

#define SEQUENCE_WORDS "nextval currval setval lastval getnextval generateserialid setseed"
void sequences_find(const Place *place);
void sequences_apply(Effects *effects);

#define CATALOG_TABLES                                                                             \
    "pg_class pg_attribute pg_attrdef pg_tables pg_views pg_matviews pg_indexes pg_index "         \
    "pg_constraint pg_description pg_namespace pg_proc pg_type pg_enum pg_trigger pg_inherits "    \
    "pg_depend pg_rewrite pg_sequences pg_stats pg_stat_user_tables pg_stat_all_tables "           \
    "pg_table_def pg_policies sqlite_master sqlite_schema sysobjects syscolumns __tables__ "       \
    "__partitions_summary__"
#define CATALOG_SCHEMAS "information_schema sys system account_usage"
#define CATALOG_FUNCTIONS                                                                          \
    "get_ddl obj_description col_description pg_get_viewdef pg_get_indexdef pg_get_functiondef "   \
    "pg_get_constraintdef object_definition"
#define CATALOG_PREFIXES "duckdb_ pragma_ svv_"
void catalog_find(const Place *place);
void catalog_apply(Effects *effects);

void sessions_find(const Place *place);
void sessions_apply(Effects *effects);

void objects_find(const Place *place);
void objects_apply(Effects *effects);
void objects_apply_order(Effects *effects);

void unseen_find(const Place *place);
void unseen_apply(Effects *effects);

void states_apply(Effects *effects);
