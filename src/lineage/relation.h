// Relations: columns over a row set.
#pragma once

#include "lineage/value.h"

// "All its other columns", of a relation whose columns are not all known. Reading a name from it
// gives the hash that reading the name first and tagging it afterwards would.
typedef struct {
    Hash base;
    Hashes tags;
    NameList absent;  // keys that it is known to lack
    Hash arrangement; // how named columns stand among its own
} Remainder;

typedef enum {
    COLUMN_GUESSED = 1 << 0,  // the engine makes its name up
    COLUMN_SPREADS = 1 << 1,  // it may stand for columns of other names, as an unnested struct does
    COLUMN_LITERAL = 1 << 2,  // a constant of this very select list, which a union may still type
    COLUMN_HIDDEN = 1 << 3,   // no star lists it
    COLUMN_COMPARED = 1 << 4, // a literal that its query compares, which may fix its type sooner
    COLUMN_QUALIFIED = 1 << 5, // the engine may put its table's name before its own
} ColumnFlag;

typedef struct {
    const Name *name, *key;     // both NULL for a remainder
    const Name *type;           // if known
    const Remainder *remainder; // or NULL. Its `value` is that of all its columns together
    Value value;
    Hash name_hash; // of the name as the engine stores it
    unsigned flags; // ColumnFlag
    Span at;
} Column;

typedef VECTOR(Column) Columns;

struct Shape {
    bool array;  // the fields are those of its elements
    Value spine; // of an array: how many elements it has, and which
    Columns fields;
    uint32_t size; // fields at all depths
};

// Values in which no two rows agree. Without any, there is at most one row.
typedef struct {
    Hashes values;
    Hash numbering; // a row_number() within them that completes the key, or zero
} Key;

// A set of atoms and filters, so that neither the order of inner joins nor the place of a filter
// among them matters. The empty set is exactly one row.
typedef struct Rows Rows;
struct Rows {
    Value value;
    Hashes factors;
    // The atoms that values over these rows can refer to. A grouping or a limit hides its input's
    // atoms from `factors`, but values still pass through it.
    Hashes mentions;
    VECTOR(Key) keys;
    // The hash and factors that they would have without the steps that only merge or repeat rows,
    // if there are such and that is of use. See repeats.c.
    const Rows *unmerged;
};

// The rows of a relation, and their order.
typedef struct {
    Rows rows;
    Value order; // all that decides it
    Value sort;  // the ORDER BY clauses of this model that are still in effect; zero if none
} Stream;

static inline void stream_leave(Stream *stream, uint32_t level) {
    stream->rows.value = value_leaving(stream->rows.value, level);
    stream->order = value_leaving(stream->order, level);
    stream->sort = value_leaving(stream->sort, level);
}

typedef struct Range Range;
typedef VECTOR(Range) Ranges;

struct Relation {
    Stream stream;
    Columns columns;
    bool first_wins; // of two columns with one name the first keeps it; else it is ambiguous
    bool as_struct;  // SELECT AS STRUCT
    Ranges piped;    // the tables that the next stage of a pipe still sees

    // Set by relation_finish.
    bool open, repeats;
    bool spreads; // it may have more columns than we see
    uint32_t levels;
    uint32_t slot_count;      // a power of two, or zero if the relation is narrow
    uint32_t *slots;          // a hash table of the first column with each key, counted from 1
    VECTOR(uint32_t) elastic; // the columns that can answer to names other than their own
};

// ---- rows.c

// The rows of one new atom.
Rows rows_of_atom(Resolver *resolver, Value atom);
// The same, for an atom that values of `input` pass through.
Rows rows_over(Resolver *resolver, const Rows *input, Value atom);
// The rows as they are. They take on what `step` reads, which changes values but no rows.
Rows rows_unchanged_by(Resolver *resolver, const Rows *rows, Value step);
// Exactly one row, which `step` makes.
Rows rows_single(Resolver *resolver, Value step);
bool rows_have_filter(const Rows *rows, Hash condition);
Rows rows_filtered(Resolver *resolver, const Rows *rows, const Values *conditions, Role role);
// The two must not overlap.
Rows rows_product(Resolver *resolver, const Rows *left, const Rows *right);
// The product with an atom that has at least one row for each of `kept`, as a left join's has.
Rows rows_extended(Resolver *resolver, const Rows *kept, Value atom);
// DuckDB 1.5 can lose what a correlated total gives for no rows, if a DISTINCT, a sort or a join
// follows. So there such a step, in the query at `level`, changes the rows. Returns whether it did.
bool rows_guard_total(Resolver *resolver, Rows *rows, uint32_t level, NodeKind step);
// Whether it does lose it turns on any expression in the subquery, even one that nothing reads. So
// unless the total is the last step of `query`, which has just been resolved for the scope at
// `level`, that is the same only if it is written the same.
bool rows_bury_total(const Resolver *resolver, const Rows *rows, uint32_t level, const Node *query);
bool rows_overlap(const Rows *left, const Rows *right);
// `atom`, told apart from any like it that `rows` already has.
Value rows_fresh_atom(const Rows *rows, Value atom);
// Whether the sets have grown so large that they should be sealed into one atom.
bool rows_are_crowded(const Rows *rows);

// ---- repeats.c

// The rows, for a reader that ignores repeats and reads values with these flags.
Value rows_as_set(Resolver *resolver, const Rows *rows, uint32_t flags);
// The input of a step that merges by these keys. `as_compared`: it does so by their own equality.
Stream stream_as_set(Resolver *resolver, const Stream *input, Values *keys, bool as_compared);
// A branch of a set operation that removes repeats.
const Relation *relation_as_set(Resolver *resolver, const Relation *relation);
// Notes that `rows` are those of `input`, one for each combination of the keys.
void rows_note_merged(Resolver *resolver, Rows *rows, const Rows *input, const Values *keys,
                      Columns *columns);

// ---- unique.c

// A condition of an outer join that equates a column of each side.
typedef struct {
    Hash kept_value, optional_value;
    const Column *kept, *optional; // NULL if it is not certain which column is read
} Equality;

// How an outer join finds the rows of its optional side.
typedef struct {
    Hash tag; // that the optional side's values have in the conditions
    const Values *conditions;
    VECTOR(Equality) equalities;
} Match;

void rows_note_unique(Resolver *resolver, Rows *rows, const Values *values);
// `number` counts the rows of each partition from 1.
void rows_note_numbered(Resolver *resolver, Rows *rows, const Values *partition, Value number);
bool rows_match_at_most_once(Resolver *resolver, const Rows *rows, const Match *match);
// Whether no two rows agree in all these values.
bool rows_differ_in(Resolver *resolver, const Rows *rows, const Values *values);

// ---- relation.c

Relation *relation_new(Resolver *resolver, Stream stream);
// A stream of one new atom, in its own order.
Stream stream_of_atom(Resolver *resolver, Value atom);
// Call when the columns are complete.
const Relation *relation_finish(Arena *arena, Relation *relation);
// An unfinished copy whose columns can be changed.
Relation *relation_copy(Resolver *resolver, const Relation *relation);
// The relation as one atom, with every column tagged by it. `atom` must include its rows.
const Relation *relation_sealed(Resolver *resolver, const Relation *relation, Value atom);
// Whether any of it comes from a generator whose values are not stored.
bool relation_draws(const Relation *relation);
// The relation with all that comes from generators tagged as another draw.
const Relation *relation_redrawn(Resolver *resolver, const Relation *relation, Hash draw);
// A relation of which nothing is known but that it depends on `base`.
const Relation *relation_unknown(Resolver *resolver, Value base, Span at);
// As a subquery, a CTE or a model shows it: repeated names renamed, where the engine does that.
const Relation *relation_as_table(Resolver *resolver, const Relation *relation);
Values columns_values(Resolver *resolver, const Columns *columns);
// All the columns, in order, and their names if `named`.
Value relation_values(Resolver *resolver, const Relation *relation, bool named, Role role);
// The same with the rows and their order.
Value relation_everything(Resolver *resolver, const Relation *relation, Role role);
// How many columns stand before the first whose position is not known.
uint32_t relation_placed_count(const Relation *relation);
// The value at a position, which past the placed columns depends on all of them.
Value relation_value_at(Resolver *resolver, const Relation *relation, uint32_t index);

Column column_named(Resolver *resolver, const Name *name, bool quoted, Value value, Span at);
Column column_of_remainder(Resolver *resolver, Value base, Span at);
Column column_tagged(Resolver *resolver, Column column, Hash tag);
// A remainder that lacks one more name, and has been rearranged if `arrangement` is not zero.
Column column_without(Resolver *resolver, Column column, const Name *key, Hash arrangement);
// Merges the remainders into one if there are many, as repeated self-joins make them.
void columns_merge_remainders(Resolver *resolver, Columns *columns);

// ---- lookup.c

// What a name means in one relation.
typedef struct {
    Values values;        // all that it may be, in order
    const Column *column; // the named column, if there is one
    bool ambiguous;
    bool contested; // a USING column has won over another of its name
    bool exact;     // it can be nothing but that column
} Found;

// The one column that the name can mean, or NULL.
static inline const Column *exact_column(const Found *found) {
    return found->exact ? found->column : NULL;
}

// The slot of a wide relation that has that key, or where it would go.
uint32_t *relation_slot(const Relation *relation, const Name *key);
// The first column with that key, or NULL.
const Column *relation_column(const Relation *relation, const Name *key);
Found relation_find(Resolver *resolver, const Relation *relation, const Name *key);
// One value that depends on all the candidates; at least one is needed.
Value value_either(Resolver *resolver, const Values *candidates, bool ordered);
// A value that counts in hashes, but is not shown as an input.
Value value_only_possible(Resolver *resolver, Value value);
