// What is known of a model once it is resolved: its columns, their fingerprints and their inputs.
#pragma once

#include "project/project.h"
#include "sql/types.h"

typedef struct Resolved Resolved;
typedef struct Output Output;
typedef struct Heading Heading;
typedef struct Key Key;
typedef struct Relation Relation;
typedef VECTOR(Key) Keys;

// How an input is used. The first three are in order of strength.
typedef enum {
    ROLE_IDENTITY,
    ROLE_TRANSFORMATION,
    ROLE_AGGREGATION,
    ROLE_CONDITIONAL,
    ROLE_WINDOW,
    ROLE_FILTER,
    ROLE_JOIN,
    ROLE_GROUP_BY,
    ROLE_SORT,
    ROLE_ROWS,
    // Read only if an undeclared table lacks a column that it seems to have. It counts in
    // fingerprints and reasons; reports of lineage leave it out.
    ROLE_POSSIBLE,
    ROLE_COUNT,
    ROLE_UNSHOWN, // of an operand that counts in fingerprints alone
} Role;

// One thing that a column or a row set reads directly from another model or source.
typedef struct {
    const Resolved *model;
    const Name *column;   // NULL for the row set; `*` for the unnamed remainder
    const Name *field;    // the path within a struct column, such as "address.city", or NULL
    const Output *output; // that column or field, to follow further. For a name that was read
                          // from the remainder, the remainder. NULL for the row set
    Role role;
    Span at; // where the reader names it
} Edge;

typedef VECTOR(Edge) Edges;

// A piece of a model's SQL that computes a value or decides rows. Reasons quote them.
typedef struct {
    Hash hash;
    const char *what; // "expression", "filter", "join"...
    Span at;
} Step;

typedef VECTOR(const Step *) Steps;

// The columns that a remainder stands for.
typedef struct {
    NameList absent; // the keys that it is known to lack
    Hash each;       // of any one of the rest
} Others;

// A column of a model, or a field of one.
struct Output {
    const Name *name; // as spelled; `*` for the remainder of an open relation
    const Name *key;  // NULL for the remainder
    const Type *type; // or NULL
    Hash hash;
    Hash type_identity;   // of a column: equal if the types surely are. See facts/identity.c
    uint32_t spelling;    // a short hash of the name that the engine stores, for reasons alone
    bool name_guessed;    // the engine makes the name up, and may spell it otherwise
    const Others *others; // if it has no key
    Span at;
    Edges inputs;          // sorted by model, column, field and role, without repeats
    Steps steps;           // innermost first
    VECTOR(Output) fields; // of a struct, or of an array's structs, built in the project
};

typedef VECTOR(Output) Outputs;

typedef enum {
    STATUS_RESOLVED,
    STATUS_OPAQUE,
    STATUS_BROKEN,
} Status;

// A test that names a column which its model lacks.
typedef struct {
    const Consumer *consumer;
    Diagnostic why;
} Failure;

struct Resolved {
    const Name *name;
    const Model *model; // NULL for a table that the project reads but does not declare
    const Dialect *dialect;
    uint32_t level; // above those of its parents
    Status status;
    bool fails;           // an audit names a column that it lacks, or the engine refuses its types
    bool open;            // `columns` has a remainder
    Outputs columns;      // in order
    Output rows;          // the row-set pseudo-column; it has no name
    Output open_reads;    // has as inputs all the names that it reads from remainders, used or not
    Hash order;           // of the order in which rows are stored
    Hash layout;          // of what only this model's storage depends on
    Hash fit;             // of the widths and made-up names that it needs to run, read or not
    Span guessed;         // where it last reads a name that can only be such a one, or nowhere
    uint32_t inference;   // on what terms SQLMesh may cast it, or zero; see model/inferred.c
    bool volatile_view;   // it is not stored, and comes out differently each time it is read
    bool generates;       // it stores values that come out differently at each build
    bool merges;          // somewhere it reads rows without regard to their repeats
    bool batched;         // its batches enter its fingerprints
    bool stored_as_is;    // storing it leaves its rows as its query gives them
    bool has_left_join;   // which a tested key may show to keep the rows
    bool near_tested_key; // it or an ancestor has a key that a test checks
    bool spans_intervals; // some of those depend on how it is cut into batches; see batches.c
    bool borrows_columns; // it has some from a source that only the other side declares
    VECTOR(const Resolved *) parents; // sorted by name; itself too if it reads itself
    Diagnostics diagnostics;          // if it is not resolved, the first tells why
    VECTOR(Failure) failures;
    const Name *tests; // that its fingerprints rest on, separated by commas. Or NULL
    const Name *rules; // that proved more of it the same as its old version, likewise

    // For the models that read it, if there are any, and for comparing it with its twin.
    const Heading *heading;
    Keys keys;
    const Relation *relation;
};

static inline bool resolved_is_source(const Resolved *resolved) {
    return !resolved->model || resolved->model->storage == STORAGE_SOURCE;
}

const char *role_name(Role role);
const char *status_name(Status status);
