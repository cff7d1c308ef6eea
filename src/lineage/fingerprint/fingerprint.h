// Fingerprints: a fold over the relational tree.
//
// A row set is a filtered product of *atoms*: sources, and steps that cannot be seen through, such
// as a grouping or a union. A value is a function of one row of that product. Equal hashes mean
// the same function, so a value passes unchanged through filters, joins, CTEs and models.
//
// The same fold, over the tree as it was bound, traces what each value reads.
#pragma once

#include "lineage/tree/query.h"

typedef struct Shape Shape;
typedef struct Trace Trace;

// Reading a name from a remainder gives the hash that reading the name first and tagging it
// afterwards would.
typedef struct {
    Hash base;
    Hashes tags;
    Hash absent;      // the sum of the keys that it is known to lack
    Hash arrangement; // how named columns stand among its own
} Remainder;

typedef struct {
    Hash hash;
    uint32_t flags;     // ValueTrait
    uint64_t feedback;  // a bit for each column that it reads from a recursion's previous round
    Trace *trace;       // NULL if it reads nothing, or edges are not wanted
    const Shape *shape; // its fields, if it is a struct or an array of structs that we saw built
    const Remainder *remainder; // or NULL. The hash is then that of all its columns together
} Value;

typedef VECTOR(Value) Values;

struct Shape {
    bool array;  // the fields are those of its elements
    Value spine; // of an array: how many elements it has, and which
    Values fields;
};

// A set of atoms and filters, so that neither the order of inner joins nor the place of a filter
// among them matters. The empty set is exactly one row.
typedef struct {
    Value value;
    Hashes factors;
    // The atoms that values over these rows can refer to. A grouping or a limit hides its input's
    // atoms from `factors`, but values still pass through it.
    Hashes mentions;
    // Leaves out the steps that only merge or repeat rows. It proves nothing, but tells where a
    // proof is worth trying.
    uint64_t support;
} Rows;

// The rows of a query, and their order.
typedef struct {
    Rows rows;
    Value order; // all that decides it
    Value sort;  // the ORDER BY clauses of this model that are still in effect; zero if none
} Stream;

// The fingerprints of a query.
struct Relation {
    Stream stream;
    Values values; // one for each column
};

typedef struct TraceLink TraceLink;
struct TraceLink {
    Trace *trace;
    Role role;
    TraceLink *next;
};

// A node of the graph from a model's outputs to the columns of its parents.
struct Trace {
    const Resolved *model; // set on a leaf, which is shared between threads and never written
    union {
        struct {
            const Name *column, *field;
            const Output *output;
        } leaf;
        struct {
            TraceLink *inputs;
            const Name *narrow; // the one name that is read from the remainders below
            const Step *step;
            const Source *source;
            uint32_t start, end;
            uint32_t sequence;
            uint32_t walk, roles_seen; // marks of trace_flatten
            const Name *narrow_seen;
        } inner;
    };
};

typedef struct Frame Frame;
typedef struct Binding Binding;

// The state of one fold. Set what is above the blank line, and leave the rest zero.
typedef struct {
    Tree *tree;
    const Model *model;  // or NULL
    const Resolved *own; // what the model is being resolved to
    Hash salt;           // of this build, if its generators draw new values
    bool batched;        // its query may be run batch by batch. See batches.c
    bool canonical;      // tables that are joined with themselves may stand in any order

    Arena *arena;
    Binding *bindings; // by the id of an input
    Frame *frame;      // of the query at hand
    uint32_t level;    // how many queries around it a column can be read from
    uint64_t fold, versions;
    uint32_t recursions;
    Value stacked;          // the BRANCHES of the column at hand, in a set operation
    Map shared;             // to the last value of each such expression
    Map interval_keys;      // the values that tell which interval a row is in
    bool crosses_intervals; // which rows it gives depends on the batches
    bool tagged_by_batches, drawn_by_batches;
    Value open_reads;
    uint32_t sequence, walks;
    uint64_t walked; // by trace_flatten
    Arena walk_arena;
} Folder;

// If the tree is exhausted afterwards, the result means nothing.
const Relation *fingerprint(Folder *folder, const Query *query);

// ---- value.c

// Takes the model for a source, which is sound where both sides of a diff share it.
const Relation *fingerprint_by_name(Folder *folder, const Query *query);
// `value` as a column of the atom `tag`.
Value value_tagged(Folder *folder, Value value, Hash tag);
// `value` as seen through `context`, field by field. What `context` reads keeps its roles.
Value value_under(Folder *folder, Value value, Value context, Role role);
// Takes on what the part reads, but not its hash.
void value_absorb(Folder *folder, Value *value, const Value *part, Role role);
Relation *relation_copy(Folder *folder, const Relation *relation);
// The relation as one atom, with every column tagged by it. `atom` must include its rows.
Relation *relation_sealed(Folder *folder, const Relation *relation, Value atom);
// Whether any of it comes from a generator whose values are not stored.
bool relation_draws(const Relation *relation);

// ---- trace.c

// The leaf for a column of a model, a field of that, or with neither for its rows.
Trace *trace_leaf(Arena *arena, const Resolved *model, const Name *column, const Name *field,
                  const Output *output);
// Fills in an output's edges and steps from its trace.
void trace_flatten(Folder *folder, Trace *trace, Output *output);
// Whether flattening has stopped short, because the model has too many edges to list.
bool trace_exhausted(const Folder *folder);
