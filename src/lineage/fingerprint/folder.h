// The parts of the fold.
#pragma once

#include "lineage/facts/facts.h"
#include "lineage/fingerprint/fingerprint.h"
#include "lineage/switches.h"

// The first word of each hash, which keeps different constructs apart.
typedef enum {
    TAG_OPAQUE = 1,
    TAG_UNIT,
    TAG_OUTER,
    TAG_LITERAL,
    TAG_FILTER,
    TAG_SEALED,
    TAG_JOIN,
    TAG_PROVISIONAL,
    TAG_GROUP,
    TAG_EXPANSION,
    TAG_LIMIT,
    TAG_SET,
    TAG_VALUES,
    TAG_SELF,
    TAG_FEEDBACK,
    TAG_EXPR, // plus an ExprKind
} Tag;

// A query that is being folded.
struct Frame {
    const Query *query;
    uint32_t level;
    uint64_t version; // changes whenever its columns or its rows come to look otherwise
    Stream stream;    // of the inputs that are joined so far, and then of those that are kept
    Value step;       // the atom of its step
    bool in_conditions;
    Hash bounded; // the column that its conditions hold against a batch's bounds
};

struct Binding {
    const Relation *relation; // NULL until it is joined
    const Relation *previous; // if it starts a recursion
    Hashes tags;              // from the joins around it, applied when a column is read
    Frame *frame;
};

static inline void frame_touch(Folder *folder, Frame *frame) {
    frame->version = ++folder->versions;
}

// For a value that a join, a grouping set or a null struct may make null.
static inline uint32_t null_array_flag(const Folder *folder) {
    return folder->tree->dialect->storage_empties ? VALUE_NULL_ARRAY : 0;
}

// ---- value.c

// A value is built by starting it and adding its parts, in order.
static inline Value value_start(const Folder *folder, unsigned tag) {
    // The same text can mean something else to another engine.
    return (Value){.hash = {tag, (uint64_t)folder->tree->dialect->id + 1}};
}

static inline void value_add_hash(Value *value, Hash hash) {
    value->hash = hash_pair(value->hash, hash);
}

static inline void value_add_number(Value *value, uint64_t number) {
    value_add_hash(value, hash_number(number));
}

void value_add(Folder *folder, Value *value, Value part, Role role);
// Adds the parts in no order and without repeats.
void value_add_set(Folder *folder, Value *value, const Values *parts, Role role);
// The flags that any of them has.
uint32_t values_flags(const Values *values);
// `value` with this remainder, and the hash of all its columns together.
Value value_with_remainder(Folder *folder, Value value, Remainder remainder);
// The shape of a value that is always one of these, if they all have one.
const Shape *shape_merge(Folder *folder, const Values *values, Value context, Role role);
// One draw from a generator.
Value value_draw(Folder *folder, uint32_t number);
// The relation with all that comes from generators tagged as another draw.
const Relation *relation_redrawn(Folder *folder, const Relation *relation, Hash draw);

// ---- trace.c

// A new inner node, or NULL if edges are not wanted.
Trace *trace_new(Folder *folder);
void trace_link(Folder *folder, Trace *trace, Trace *input, Role role);
// `value`, with the place that names it for the edges.
Value value_named_at(Folder *folder, Value value, Span at);
// `value`, noted as computed at that place for the reasons. Takes a NULL `what`.
Value value_step(Folder *folder, Value value, const char *what, Span at);

// ---- rows.c

// The rows of one new atom.
Rows rows_of_atom(Folder *folder, Value atom);
// The same, for an atom that values of `input` pass through.
Rows rows_over(Folder *folder, const Rows *input, Value atom);
// The rows as they are. They take on what `step` reads, which changes values but no rows.
Rows rows_unchanged_by(Folder *folder, const Rows *rows, Value step);
// Exactly one row, which `step` makes.
Rows rows_single(Folder *folder, Value step);
Rows rows_filtered(Folder *folder, const Rows *rows, const Values *conditions, Role role);
// The two must not overlap.
Rows rows_product(Folder *folder, const Rows *left, const Rows *right);
bool rows_overlap(const Rows *left, const Rows *right);
// `atom`, told apart from any like it that `rows` already has.
Value rows_fresh_atom(const Rows *rows, Value atom);
// Whether the sets have grown so large that they should be sealed into one atom.
bool rows_are_crowded(const Rows *rows);
// A stream of one new atom, in its own order.
Stream stream_of_atom(Folder *folder, Value atom);
// What picking some rows by their order depends on.
Value stream_ranking(Folder *folder, const Stream *input, bool sorted);

// ---- expression.c, query.c, join.c, sets.c, feedback.c

Value fold_expr(Folder *folder, const Expr *expr);
// Whether a constant is known to have the same type in a table as in a subquery.
bool constant_keeps_type(const Tree *tree, const Expr *constant);
Values fold_exprs(Folder *folder, const Exprs *exprs);
const Relation *fold_query(Folder *folder, const Query *query);
// A subquery, or a lateral table. Sets whether it reads the query at hand.
const Relation *fold_inside(Folder *folder, const Query *query, bool *correlated);
// A function in FROM, beside the tables of the query at hand.
const Relation *fold_function(Folder *folder, const Query *function);
// The values of the query's columns, in the frame at hand.
Values fold_columns(Folder *folder, const Query *query);
// The stream with one row for each combination of the keys.
Stream stream_grouped(Folder *folder, const Stream *input, const Values *keys, Value context,
                      bool grouped);
// Binds the inputs of the query at hand, and sets its stream.
void fold_joins(Folder *folder);
const Relation *fold_set(Folder *folder, const Query *query);
const Relation *fold_recursion(Folder *folder, const Query *query);

// ---- batches.c

void batch_note_expr(Folder *folder, const Expr *expr, Value *value);
void batch_note_branches(Folder *folder, const Values *parts, Value stacked);
// For a join of two tables that both come from the batch.
void batch_note_join(Folder *folder, const Input *join);
// The flags of a step that brings together the `rows` that agree in `keys`, or all if that is NULL.
uint32_t batch_flags_across(const Folder *folder, Value rows, const Values *keys);
// The relation with what depends on the batches told apart for each build.
const Relation *relation_as_batched(Folder *folder, const Query *query, const Relation *relation);
