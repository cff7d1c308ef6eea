// Values: a fingerprint, with what is known about where it comes from.
//
// A row set is a filtered product of *atoms*: sources, and steps that cannot be seen through, such
// as a grouping or a union. A value is a function of one row of that product. Equal hashes mean
// the same function, so a value passes unchanged through filters, joins, CTEs and models.
#pragma once

#include "lineage/resolved.h"

typedef struct Resolver Resolver;
typedef struct Shape Shape;
typedef struct Trace Trace;

// The first word of each hash, which keeps different constructs apart.
typedef enum {
    TAG_SYNTAX = 1,
    TAG_SOURCE,
    TAG_OPAQUE,
    TAG_STORED,
    TAG_NO_TABLE,
    TAG_REMAINDER,
    TAG_EITHER,
    TAG_EVERYTHING,
    TAG_OUTER,
    TAG_SUBQUERY,
    TAG_LAMBDA,
    TAG_CALL,
    TAG_GENERATOR,
    TAG_LITERAL,
    TAG_FIELD,
    TAG_ELEMENT,
    TAG_FILTER,
    TAG_SEALED,
    TAG_JOIN,
    TAG_PROVISIONAL,
    TAG_USING,
    TAG_GROUP,
    TAG_DOUBT,
    TAG_SPREAD,
    TAG_SORT,
    TAG_LIMIT,
    TAG_SAMPLE,
    TAG_SET,
    TAG_VALUES,
    TAG_PIVOT,
    TAG_SELF,
    TAG_FEEDBACK,
    TAG_UNMODELLED,
    TAG_WRITE,
    TAG_ABSENT,
    TAG_UNPROVED,
    TAG_INFERRED,
    TAG_NODE, // plus a NodeKind
} Tag;

typedef enum {
    // These travel with the value.
    VALUE_VARIES = 1 << 0, // it is not the same in every row
    VALUE_RANDOM = 1 << 1, // it comes from a generator and has not been stored yet
    VALUE_CLOCK = 1 << 2,  // it comes from the clock and has not been stored yet
    VALUE_LOOSE = 1 << 3,  // storing it may change its type, collation or digits
    VALUE_COLUMN = 1 << 4, // it has left a select list, so its type is settled
    // These tell of the expression in the SELECT at hand, and end there.
    VALUE_AGGREGATE = 1 << 5,
    VALUE_WINDOW = 1 << 6,
    VALUE_SPREAD = 1 << 7,  // it calls something that returns rows, or may
    VALUE_DOUBT = 1 << 8,   // it calls something that may be an aggregate
    VALUE_BARE = 1 << 9,    // it reads a column outside any aggregate
    VALUE_UNSURE = 1 << 10, // it reads a name that may be an outer scope's
    VALUE_LOCAL_FLAGS =
        VALUE_AGGREGATE | VALUE_WINDOW | VALUE_SPREAD | VALUE_DOUBT | VALUE_BARE | VALUE_UNSURE,
    // These travel too. See repeats.c.
    VALUE_PICKED = 1 << 11, // it is the one that was kept of several equal values, which may differ
    VALUE_MERGED = 1 << 12, // it depends on a picked value or on how rows were merged
    VALUE_NULL_ARRAY = 1 << 13, // it may be a null array, where storing makes that an empty one
    VALUE_TOTAL = 1 << 14,      // it comes from a correlated total. See rows_guard_total
    VALUE_UNTYPED = 1 << 15,    // it may have the type of NULL, which a table does not keep
    VALUE_COLLATED = 1 << 16,   // it may be text with a collation of its own
    // See batches.c.
    VALUE_BOUND = 1 << 17,  // it is computed from the start or the end of a batch
    VALUE_BATCH = 1 << 18,  // it comes from rows that those select
    VALUE_ACROSS = 1 << 19, // it brings together such rows from several intervals
} ValueFlag;

// What SQLMesh knows of a column's type. See inferred_types.c. These stay with a value that is
// tagged, and do not pass to what is computed from it. With none set, nothing is sure.
typedef enum {
    TYPING_KNOWN = 1 << 20,
    TYPING_UNKNOWN = 1 << 21,
    TYPING_FAITHFUL = 1 << 22, // a cast to the inferred type changes nothing
    TYPING_PLAIN = 1 << 23,    // that still holds after arithmetic, or a choice between two such
    TYPING_FLAGS = TYPING_KNOWN | TYPING_UNKNOWN | TYPING_FAITHFUL | TYPING_PLAIN,
} TypingFlag;

typedef struct {
    uint32_t flags;    // TypingFlag
    const Name *doubt; // stands for all that may keep the type from being known. Or NULL
} Typing;

typedef struct {
    Hash hash;
    uint32_t flags;     // ValueFlag and TypingFlag
    uint32_t levels;    // a bit for each nesting level whose current row it reads
    uint64_t feedback;  // a bit for each column that it reads from a recursion's previous round
    Trace *trace;       // NULL if it reads nothing, or lineage is not wanted
    const Shape *shape; // its fields, if it is a struct or an array of structs that we saw built
    const Name *doubt;  // of its Typing
} Value;

typedef VECTOR(Value) Values;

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

// Levels from this one on share a bit, which is never cleared.
enum {
    DEEPEST_LEVEL = 31,
};

static inline uint32_t level_bit(uint32_t level) {
    return 1U << (level < DEEPEST_LEVEL ? level : DEEPEST_LEVEL);
}

// The value as it is seen once the scope at `level` has ended.
static inline Value value_leaving(Value value, uint32_t level) {
    value.flags &= ~(uint32_t)VALUE_LOCAL_FLAGS;
    value.levels &= (level_bit(level) - 1) | level_bit(DEEPEST_LEVEL);
    return value;
}

// The flags that a value passes on to what is computed from it.
static inline uint32_t flags_derived(uint32_t flags) {
    return (flags & ~(uint32_t)(VALUE_COLUMN | VALUE_PICKED | TYPING_FLAGS)) |
           (flags & VALUE_PICKED ? VALUE_MERGED : 0);
}

static inline Typing value_typing(Value value) {
    return (Typing){value.flags & TYPING_FLAGS, value.doubt};
}

static inline Value value_with_typing(Value value, Typing typing) {
    value.flags = (value.flags & ~(uint32_t)TYPING_FLAGS) | typing.flags;
    value.doubt = typing.doubt;
    return value;
}

// A value is built by starting it and adding its parts, in order.
Value value_start(const Resolver *resolver, unsigned tag);
void value_add(Resolver *resolver, Value *value, Value part, Role role);
// Adds the parts in no order and without repeats.
void value_add_set(Resolver *resolver, Value *value, const Values *parts, Role role);
// The flags that any of them has.
uint32_t values_flags(const Values *values);
// For a value that is always one of `choices`: any of them that has a type gives it one.
void value_type_by(Value *value, const Values *choices);
Hashes values_set(Resolver *resolver, const Values *values);
// Takes on what the part reads, but not its hash.
void value_absorb(Resolver *resolver, Value *value, Value part, Role role);

static inline void value_add_hash(Value *value, Hash hash) {
    value->hash = hash_pair(value->hash, hash);
    value->flags |= flags_derived(value->flags);
}

static inline void value_add_number(Value *value, uint64_t number) {
    value_add_hash(value, hash_number(number));
}

static inline void value_add_name(Value *value, const Name *name) {
    value_add_hash(value, name ? name->hash : hash_number(0));
}

// `value` as seen through `context`, field by field. What `context` reads keeps its roles.
Value value_under(Resolver *resolver, Value value, Value context, Role role);
// `value` as a column of the atom `tag`.
Value value_tagged(Resolver *resolver, Value value, Hash tag);
// `value` once it is a column or a field, whose type no longer depends on where it is used.
Value value_settled(Resolver *resolver, Value value);
// `value`, with the place that names it for the edges.
Value value_named_at(Resolver *resolver, Value value, const Node *node);
// `value`, noted as computed by `node` for the reasons.
Value value_step(Resolver *resolver, Value value, const char *what, const Node *node);
Value value_step_at(Resolver *resolver, Value value, const char *what, Span at);

// A new inner node, or NULL if lineage is not wanted.
Trace *trace_new(Resolver *resolver);
void trace_link(Resolver *resolver, Trace *trace, Trace *input, Role role);
// Fills in an output's edges and steps from its trace.
void trace_flatten(Resolver *resolver, Trace *trace, Output *output);
// Whether flattening has stopped short, because the model has too many edges to list.
bool trace_exhausted(const Resolver *resolver);
