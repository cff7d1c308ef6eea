// The state of resolving one model, and the steps of it. Private to src/lineage.
#pragma once

#include "lineage/relation.h"
#include "lineage/rules.h"
#include "lineage/unit.h"
#include "sql/functions.h"

typedef enum {
    LOOK_FIRST,
    LOOK_REWRITTEN, // see second_look.c
    LOOK_BY_ALIAS,  // the same, with the tables of a join told apart by their aliases
    LOOK_FURTHER,   // the same, through edited parents and the equalities of joins
} Look;

typedef struct Proof Proof;
typedef VECTOR(const Node *) Nodes;

// What may make SQLMesh give up on a whole query's types.
typedef enum {
    HURDLE_NATURAL = 1 << 0,
    HURDLE_TABLE_FUNCTION = 1 << 1,
    HURDLE_PSEUDO_COLUMN = 1 << 2,
    HURDLE_WHOLE_ROW = 1 << 3,
    HURDLE_COLUMNS = 1 << 4,
    HURDLE_REPEATED_NAME = 1 << 5,
    HURDLE_BORROWED_COLUMNS = 1 << 6,
} Hurdle;

typedef struct {
    const Node *node;
    Typing typing;
} LeafTyping;

struct Resolver {
    Worker *worker;
    Arena *arena; // emptied once the model is stored
    Arena walk_arena;
    const Dialect *dialect;
    const Unit *unit;
    Resolved *resolved;
    const Source *source; // of the statement at hand
    bool tracing;
    Look look;
    const Proof *proof;     // of a second look, to be applied to the result
    const Node *bare_total; // the last QUERY whose one total was its last step, or NULL
    bool self_joined, ignores_repeats;
    bool sees_further;    // LOOK_FURTHER would find something that this look does not
    bool auditing;        // any table but the model's own is open, and no parent
    bool loose_text;      // its symbols may stand for more than they show, so no error is sure
    const Name *spelling; // of the name being looked up, for the edges

    Hash salt;             // of this build, if its generators draw new values
    uint32_t generators;   // calls so far
    const Relation *self;  // what the model sees when it reads itself
    uint32_t recursions;   // how many are being resolved, one within another
    uint32_t lenient;      // above zero, a name that cannot be found is no error
    uint32_t names_missed; // so far, in that way
    VECTOR(const Resolved *) parents;
    bool read_remainder;
    Value open_reads;
    Hash capitals;   // of the model's own name, where they may count. See case.c
    Hash fit;        // see Resolved
    Map table_names; // key to the Cte that it first meant, or to the resolver for a table
    Map read;        // the parents that its SQL has read, and the functions noted as unknown

    bool infers_types;          // SQLMesh builds it. See inferred_types.c
    bool lacks_schema;          // SQLMesh does not know the columns of all that it reads
    bool may_be_qualified;      // by SQLMesh, which writes out aliases and USING before it runs
    bool opens_sources;         // it names a column that a source's declaration leaves out
    unsigned hurdles;           // Hurdle
    Hashes rare_syntax;         // in the query, which may be a hurdle too
    VECTOR(LeafTyping) typings; // of the columns and subqueries in the items at hand

    bool is_batched;      // its query may be run batch by batch. See batches.c
    bool spans_intervals; // and which rows it gives depends on the batches
    Map interval_keys;    // the values that tell which interval a row is in

    uint32_t depth, sequence, walks;
    uint64_t work;
    uint64_t walked; // by trace_flatten
    Status status;
    Diagnostics diagnostics, notes;
};

// A table in FROM.
struct Range {
    const Name *alias;  // key; the table's own name if it has no alias; or NULL
    const Name *schema; // in lower case, if it was written
    const Relation *relation;
    Hashes tags;         // from the joins around it, applied when a column is read
    bool by_table_name;  // it has no alias, so a schema may stand before its name
    bool qualified_only; // an unqualified name and `*` do not reach it
    const Name *stored;  // the name of a real table, which has pseudo-columns
    const Name *label;   // for messages
    NameList merged;     // the keys of its columns that USING made of two
    NameList unlisted;   // the keys that its own star leaves out
    bool element;        // its alias is its first column: UNNEST(a) AS x
};

// The tables of a FROM, or of a part of one.
typedef struct {
    Ranges ranges;
    Stream stream;
    const Node *used_alias; // that already went into its columns
} From;

typedef struct Scope Scope;
typedef struct Cte Cte;

// What a query sees of the queries around it.
typedef struct {
    Scope *outer;
    Cte *ctes;             // innermost first
    const Relation *input; // the stage before, in a pipe
    bool piped;            // the input's tables keep their aliases
    Cte *later;            // the CTEs that follow the one that it is in
    uint32_t later_count;
    bool later_seen;
    uint32_t level; // how many scopes are outside it
} Env;

struct Cte {
    const Name *key;
    const Node *node; // a CTE or, for a named expression, an ITEM
    Env env;
    const Relation *relation; // NULL until it is resolved
    bool recursive, resolving;
    bool any_named; // it, or one further down the list, is a named expression
    Cte *next;
};

typedef enum {
    CLAUSE_FROM,
    CLAUSE_WHERE,
    CLAUSE_GROUP_BY,
    CLAUSE_SELECT,
    CLAUSE_HAVING,
    CLAUSE_QUALIFY,
    CLAUSE_ORDER_BY,
} Clause;

typedef enum {
    ITEM_WAITING,
    ITEM_EVALUATING,
    ITEM_TOO_EARLY, // WHERE asked for it, but it needs the rows that WHERE leaves
    ITEM_DONE,
} ItemState;

// One column of a select list. It is evaluated when it is first needed.
typedef struct Item Item;
struct Item {
    Column column;
    const Node *expression; // NULL if a star gave it
    const Column *matched;  // what COLUMNS(...) in the expression stands for
    ItemState state;
    bool aliased, key;
    bool renamed;              // by its star, whose other modifiers mean the old names
    bool unplaced;             // it gives columns that cannot be named
    const Name *symbolic_name; // if that is why
    const Range *range;        // that a star took it from
    Item *same_alias;          // the one before it with this alias
};

typedef VECTOR(Item) Items;

typedef struct Parameter Parameter;
struct Parameter {
    const Name *key;
    Value value;
    const Parameter *next;
};

typedef struct {
    Hash rows, identity;
} SpreadCall;

// One SELECT.
struct Scope {
    Env env;
    From from;
    const Node *select;
    Items items;
    const Node *excluded;     // Redshift's EXCLUDE of the whole list
    const Relation *outputs;  // the items, once ORDER BY asks for one by name
    Map aliases;              // key to the last Item with that alias
    VECTOR(Item *) unaliased; // the items that may answer to a name which no input has
    Hash bounded;             // the column that its conditions hold against a batch's bounds
    Map constant_keys;        // see ordering.c
    Map used_windows;         // its WINDOW nodes that a call has named
    Map present; // the keys that the open tables of `from` must have, since they were read

    Clause clause;
    bool before_grouping;        // WHERE is not done, so aggregates and windows have no rows yet
    const Item *item;            // being evaluated
    const Node *early_item;      // being evaluated for a join
    const Parameter *parameters; // of the lambdas around the expression at hand
    uint32_t lambda_depth;
    const Column *last_read;    // by the column reference just resolved, if it is certain
    const Column *last_exact;   // the same, if no open table or alias could stand in for it
    const Relation *last_query; // of the subquery just resolved

    bool has_symbolic_items;
    bool aggregated;
    bool surely_aggregated;          // by a function that every engine knows, over its own columns
    bool aggregates_set;             // some aggregate of it may be taken over unmerged rows
    uint32_t sort_keys;              // how many are resolved
    bool fills;                      // its ORDER BY adds rows
    bool blanks;                     // it has grouping sets
    Values spreads;                  // its calls that return rows
    VECTOR(SpreadCall) spread_calls; // those of them that multiply
    bool spreads_first;              // they do so before aggregates and windows are computed
    Values doubts;                   // its calls that may be aggregates
};

// ---- resolver.c

static inline Span span_at(const Resolver *resolver, const Node *node) {
    return (Span){resolver->source, node->start, node->end};
}

static inline const Name *key_of(Resolver *resolver, const Node *node) {
    return dialect_fold(resolver->worker, resolver->dialect->column_case, node->name,
                        node->flags & FLAG_QUOTED);
}

static inline bool resolver_rewrites(const Resolver *resolver) {
    return resolver->look != LOOK_FIRST && !resolver->dialect->irregular_logic &&
           resolver->status == STATUS_RESOLVED;
}

// For a value that a join, a grouping set or a null struct may blank.
static inline uint32_t null_array_flag(const Resolver *resolver) {
    return resolver->dialect->storage_empties ? VALUE_NULL_ARRAY : 0;
}

// Whether it surely reads a column of the tables of the SELECT at hand.
static inline bool reads_own_tables(Value value) {
    return (value.flags & (VALUE_BARE | VALUE_UNSURE)) == VALUE_BARE;
}

// Each records why the model cannot be resolved, and lets resolving go on.
void resolver_break(Resolver *resolver, const char *code, Span at, const char *hint,
                    const char *format, ...) PRINTF_LIKE(5, 6);
void resolver_give_up(Resolver *resolver, const char *code, Span at, const char *message);
void resolver_note_unknown(Resolver *resolver, const Node *call);
// Guards recursion, time and memory. If it returns true, resolver_leave must follow.
bool resolver_enter(Resolver *resolver, const Node *node);
void resolver_leave(Resolver *resolver);
// Charges for a pass over `count` columns or tables, which wide queries repeat for each name.
void resolver_spend(Resolver *resolver, uint64_t count);
// Notes a number of columns with which the query would stop running if it changed.
static inline void resolver_require(Resolver *resolver, uint32_t width) {
    resolver->fit = hash_pair(resolver->fit, hash_number(width));
}
// One draw from a generator, over the given rows.
Value resolver_draw(Resolver *resolver, Value rows);

// ---- syntax.c

// A hash of the tree as written, but for the case of names where `spelled` is false.
Hash syntax_hash(Resolver *resolver, const Node *node, bool spelled);
// Whether a call may be of a generator, in whichever schema.
bool call_may_draw(const Resolver *resolver, const Node *call);
// A TYPE, WORD, NAME or OPTION, with any queries inside it.
Value resolve_syntax(Resolver *resolver, Scope *scope, const Node *node);
// Syntax as it is written, with all the columns that it names: a table function's column
// definitions, or the argument of TRY.
Value resolve_definitions(Resolver *resolver, Scope *scope, const Node *list);
// Syntax that reads everything in scope.
Value resolve_unmodelled(Resolver *resolver, Scope *scope, const Node *node);

// ---- scope.c

Value range_value(Resolver *resolver, const Range *range, Value value);
Column range_column(Resolver *resolver, const Range *range, const Column *column);
// What a name means among those of the ranges that unqualified names reach.
Found ranges_find(Resolver *resolver, const Ranges *ranges, const Name *key);
// The range that NAME nodes from `first` on qualify, and in `rest` the node after them.
const Range *ranges_named(Resolver *resolver, const Ranges *ranges, const Node *first,
                          const Node **rest);
// The columns that `*` lists, as one relation.
const Relation *from_relation(Resolver *resolver, const From *from);
From from_single(Resolver *resolver, const Relation *relation, const Name *alias);
Value from_everything(Resolver *resolver, const From *from, Role role);
// A value of `owner`, as it is seen from `reader`.
Value scope_read(Resolver *resolver, const Scope *reader, const Scope *owner, Value value);
// What a query inside the scope sees.
Env scope_inside(Scope *scope);

// ---- reference.c

Value resolve_column(Resolver *resolver, Scope *scope, const Node *column);
// The same for a name that need not be a column: false instead of an error if there is none.
bool probe_column(Resolver *resolver, Scope *scope, const Node *column, Value *value);
// The COLUMN's qualifiers and name as one list of NAME nodes.
Node *column_parts(Resolver *resolver, const Node *column);
// A COLUMN node for the dotted name that the NAME nodes from `first` on spell.
const Node *column_from_names(Resolver *resolver, const Node *first);

// ---- expression.c, call.c, fields.c

Value resolve_expression(Resolver *resolver, Scope *scope, const Node *node);
Value value_operation(Resolver *resolver, const char *symbol, Value left, Value right);
// Adds the parts of a condition that are joined by AND.
void resolve_conjuncts(Resolver *resolver, Scope *scope, const Node *node, const char *what,
                       Values *conjuncts);
// Adds the WORDs of a sort KEY to its value.
Value resolve_sort_key(Resolver *resolver, Scope *scope, const Node *key, Value value);

Value resolve_call(Resolver *resolver, Scope *scope, const Node *node);
Value resolve_field(Resolver *resolver, Scope *scope, const Node *node);
// Adds the KEYs of an ORDER BY within a call or a window.
void add_sort_keys(Resolver *resolver, Scope *scope, Value *value, const Node *keys, Role role);
// The call's name and arguments alone, as in FROM. Sets what the function is.
Value resolve_call_plainly(Resolver *resolver, Scope *scope, const Node *node, FunctionInfo *info,
                           Values *arguments);

Value value_struct(Resolver *resolver, Columns fields);
Value value_field(Resolver *resolver, Value value, const Node *name);
// An array of `element`s; `spine` decides which there are.
Value value_array_of(Resolver *resolver, Value whole, Value element, Value spine, Role role);
// The element of `array` that `place` picks.
Value value_element(Resolver *resolver, Value array, Value place);
// What decides how many elements an array has.
Value value_spine(Value array);
// The shape of a value that is always one of these, if they have the same fields.
const Shape *shape_merge(Resolver *resolver, const Values *values, Value context, Role role);
Value resolve_struct(Resolver *resolver, Scope *scope, const Node *node);
Value resolve_array(Resolver *resolver, Scope *scope, const Node *node);
Value resolve_row(Resolver *resolver, Scope *scope, const Node *node);
// Adds a result that a CASE or an IF may give to `results`, or a NULL to `context`.
void shape_offer(Resolver *resolver, const Node *node, Value result, Values *results,
                 Value *context);
// A scalar call's value with the shape that it has, or the field that it takes from one.
Value shape_call(Resolver *resolver, const Node *call, const Values *arguments, Value value);
// Gives a cast's value the shape that it has.
void shape_cast(Resolver *resolver, const Node *type, Value operand, Value *value);

// ---- window.c

typedef struct {
    Value value; // its partition, order and frame
    Values partition;
    bool sorted, framed;
} Window;

// With the named windows that it builds on.
Window resolve_window(Resolver *resolver, Scope *scope, const Node *over);
// PostgreSQL computes the keys of a named window even if no call uses it.
void check_unused_windows(Resolver *resolver, const Scope *scope);

// ---- items.c, star.c, naming.c

void items_expand(Resolver *resolver, Scope *scope, const Node *items);
// False if it cannot be evaluated yet.
bool item_evaluate(Resolver *resolver, Scope *scope, Item *item);
// All the items, evaluated, as an unfinished relation.
Relation *items_relation(Resolver *resolver, Scope *scope);
// Applies an EXCLUDE node.
void star_exclude(Resolver *resolver, Items *items, const Node *exclude);
// The columns of a STAR or a COLUMNS node. Those that REPLACE computes are still waiting.
Items star_expand(Resolver *resolver, Scope *scope, const Node *star);
// The same, all evaluated.
Items star_evaluate(Resolver *resolver, Scope *scope, const Node *star);
// The same as columns.
Columns star_columns(Resolver *resolver, Scope *scope, const Node *star);
// The same as one value, with the names.
Value star_value(Resolver *resolver, Scope *scope, const Node *star);
// The column that an expression without an alias gives. `query` is its last subquery, or NULL.
Column column_unaliased(Resolver *resolver, const Node *expression, const Column *read,
                        const Relation *query, uint32_t position);
// Notes the items that the engine names by itself, where later clauses can use those names.
void items_note_unaliased(Resolver *resolver, Scope *scope);
// The values of those that may be called `key`.
Values items_called(Resolver *resolver, Scope *scope, const Name *key);
// Where the engine may keep a table's name in a column's, that name depends on all that decides it.
void items_note_clashes(Resolver *resolver, Scope *scope);
const Name *type_name(Resolver *resolver, const Node *type);

// ---- select.c, grouping.c, ordering.c, query.c, sets.c

// `query` is the QUERY whose ORDER BY and LIMIT go with it, or NULL.
const Relation *resolve_select(Resolver *resolver, Env env, const Node *node, const Node *query);

typedef struct {
    Values keys;
    Value form; // the keys in order, within their grouping sets
    bool present, all;
    bool constant_items;    // that GROUP BY ALL may or may not take for keys
    bool ignores_collation; // that its keys may have
    bool unsure;            // the same of some other keys, or of all
} Grouping;

bool grouping_blanks(const Node *group);
Grouping grouping_resolve(Resolver *resolver, Scope *scope, const Node *group);
void grouping_add_having(Resolver *resolver, Grouping *grouping, const Values *conditions);
// The hashes of those items that are computed from the others among `keys`, and so split no group.
Hashes grouping_find_derived(Resolver *resolver, Scope *scope, const Values *keys);
// Notes what the grouped `rows` are unique in. A total becomes exactly one row.
void grouping_note_keys(Resolver *resolver, const Scope *scope, const Grouping *grouping,
                        const Values *keys, Rows *rows);
// The stream with one row for each combination of the keys.
Stream stream_grouped(Resolver *resolver, const Stream *input, const Values *keys, Value context,
                      const char *what, const Node *node);
Stream stream_distinct(Resolver *resolver, const Stream *input, const Columns *columns,
                       const Node *node);

// A key of ORDER BY, DISTINCT ON or GROUP BY: an ordinal, an alias or an expression.
Value resolve_key(Resolver *resolver, Scope *scope, const Node *node, bool alias_first);
// Notes a key that is no ordinal or alias, as a window's never is.
void note_key_expression(Resolver *resolver, Scope *scope, Value key);
// Whether a key of any clause names this item, which is a constant.
bool constant_is_key(const Scope *scope, const Item *item);
// Gives up on GROUP BY ALL or ORDER BY ALL beside a column called `all`.
void check_all_is_keyword(Resolver *resolver, const Scope *scope, const Node *clause);
Value resolve_order(Resolver *resolver, Scope *scope, const Node *order);
Stream stream_sorted(Resolver *resolver, const Stream *input, Value keys);
// What picking some rows by their order depends on.
Value stream_ranking(Resolver *resolver, const Stream *input, bool sorted);
Stream stream_limited(Resolver *resolver, Scope *scope, const Stream *input, const Node *limit,
                      bool sorted);
Stream stream_sampled(Resolver *resolver, Scope *scope, const Stream *input, const Node *sample);

// A QUERY or any of its bodies.
const Relation *resolve_query(Resolver *resolver, Env env, const Node *node);
Env resolve_with(Resolver *resolver, Env env, const Node *with);
const Relation *cte_relation(Resolver *resolver, Cte *cte);
// The relation under the column list of an ALIAS or a LIST, if that has names.
const Relation *relation_renamed(Resolver *resolver, const Relation *relation, const Node *names);

typedef VECTOR(const Relation *) Relations;
// Applies the SET nodes from `step` on to `first`.
const Relation *resolve_sets(Resolver *resolver, Env env, const Relation *first, const Node *step);
const Relation *relations_stacked(Resolver *resolver, const Relations *branches, bool by_name,
                                  Value context);
const Relation *resolve_values(Resolver *resolver, Env env, const Node *values);

// ---- feedback.c

// What the previous round of a recursion looks like to the next. `seed` tells recursions apart.
Relation *feedback_symbols(Resolver *resolver, const Relation *like, Value seed, bool by_name);
// `result` was resolved over `symbols`; returns it with all that is fed back taken in.
const Relation *feedback_close(Resolver *resolver, const Relation *symbols, const Relation *result);

// ---- from.c, join.c, unique.c, tables.c, table_function.c, pivot.c

void resolve_from(Resolver *resolver, Scope *scope, const Node *from);
// One table of a FROM, beside those that `scope` has so far.
From resolve_table(Resolver *resolver, Scope *scope, const Node *table);
// Makes `from` one atom. `atom` must include its rows.
void from_seal(Resolver *resolver, From *from, Value atom);
bool join_is_inner(const Node *join);
// Joins `right` to the scope's tables.
void join_tables(Resolver *resolver, Scope *scope, From right, const Node *node);
// Seals the tables of a SELECT that joins them with (+).
void join_seal_marked(Resolver *resolver, Scope *scope);
// Adds the equalities among the parts of a condition. `scope` has the tables of both sides.
void match_add_equalities(Resolver *resolver, Scope *scope, const From *kept, const Node *node,
                          Match *match);
// The CTE, model or source that a TABLE node names.
const Relation *read_table(Resolver *resolver, Env env, const Node *table, const Name **stored);
// The same without any effect, or NULL if that is not possible.
const Relation *peek_table(Resolver *resolver, Env env, const Node *table);
// For what sees how a table is stored: adds the layouts of the parents that were read so far.
void add_layouts(const Resolver *resolver, Value *value);
// Gives up if a name may mean a CTE that cannot be seen from where it stands. `cte` may be NULL.
void note_table_name(Resolver *resolver, const Node *name, const Cte *cte);
const Relation *read_parent(Resolver *resolver, const Unit *parent);
// Adds all of each CTE that the words of `sql` may name: a macro reads those of its caller.
void add_mentioned_ctes(Resolver *resolver, Env env, Span sql, Value *value);
From resolve_table_function(Resolver *resolver, Scope *scope, const Node *function);
// UNNEST of a path, as in `FROM t, t.tags AS tag`.
From resolve_table_path(Resolver *resolver, Scope *scope, const Node *table);
void join_arrays(Resolver *resolver, Scope *scope, const Node *join);
const Relation *resolve_pivot(Resolver *resolver, Scope *scope, const Node *pivot);
const Relation *resolve_unpivot(Resolver *resolver, Scope *scope, const Node *node);

// ---- symbols.c

bool name_has_symbol(const Name *name);
bool symbol_may_be_number(const Node *node);
// Gives up if a symbol stands where it is not modelled.
void symbols_check(Resolver *resolver, const Node *statement);
// The same for a table that is no CTE by its spelling, but may be one.
void symbols_check_table(Resolver *resolver, Env env, const Node *table);
// Adds the columns of parents that the symbols in a name follow from.
void symbols_add_columns(Resolver *resolver, const Name *name, Value *value);
// False unless the COLUMN's name, or that of its table, has a symbol.
bool symbols_resolve(Resolver *resolver, Scope *scope, const Node *column, Value *value);
// The name of an ITEM's column if that has a symbol, else NULL.
const Name *symbols_name_of_item(const Node *item);
// Adds the values of such items that may be called `key`.
void symbols_add_items(Resolver *resolver, Scope *scope, const Name *key, Values *values);

// ---- forms.c

// The relation that is any one of the forms of a query.
const Relation *forms_stacked(Resolver *resolver, const Relations *forms, Value context);
void forms_add_inputs(Resolver *resolver, Value *atom);
// Reports the columns that only one of the query and the model's contract has.
void check_contract(Resolver *resolver, const Relation *relation);

// ---- case.c

// Gives up if two tables, CTEs or aliases have names that differ only by case.
void check_table_spellings(Resolver *resolver, const Node *statement);
// The same for columns too, where case counts by default but need not.
void check_case_decides(Resolver *resolver, const Node *statement);
// Gives up if two names differ only by the case of a letter beyond ASCII.
void check_letter_case(Resolver *resolver, const Node *statement);
// The relation that a TABLE node reads, told apart from that of its name in any other case.
const Relation *relation_as_spelled(Resolver *resolver, const Relation *relation,
                                    const Node *table);

// ---- conditions.c, moved_filters.c

void conjuncts_collect(Resolver *resolver, const Node *condition, Nodes *conjuncts);
typedef bool ColumnTest(const Node *column, void *context);
// Whether it is made of operators, calls, literals and columns that pass the test, and no more.
bool is_scalar_over(const Node *node, ColumnTest *test, void *context);
// Whether an operand is NULL or a variable. Under some settings `x = NULL` means `x IS NULL`.
bool may_compare_with_null(const Node *node);
// Whether it only compares columns with literals, and so treats their equal values alike.
bool respects_equality(const Dialect *dialect, const Node *node);

// The kind that an outer join comes to, as later conditions remove the rows that it blanks.
const Name *join_narrowed(Resolver *resolver, const Scope *scope, const From *left,
                          const From *right, const Node *join);
// Filters `optional` by those parts of a join's condition that read it alone. Returns the others.
Nodes join_filter_optional(Resolver *resolver, const Scope *scope, From *optional,
                           const Node *condition);

// Conditions of WHERE that wait until the rows are grouped.
typedef struct {
    Values conditions;
    Hashes subjects; // what they read, which must turn out to be keys
} Lifted;

// Resolves WHERE. The conditions that are not lifted are added to `where`.
Lifted where_lift(Resolver *resolver, Scope *scope, const Node *query, Values *where);
// Applies and removes them, if these are the keys that they need.
void lifted_apply(Resolver *resolver, Lifted *lifted, const Values *keys, Rows *rows);

// ---- equalities.c

// Whether `=` between these columns holds only for values that are alike. Takes NULL.
bool columns_of_one_type(Resolver *resolver, const Column *a, const Column *b);
// One fingerprint for the column just read and all those that the scope's rows equate with it.
Value value_among_equals(Resolver *resolver, const Scope *scope, Value value);

// ---- nulls.c

// Some columns, supposed to be null.
typedef struct {
    Resolver *resolver;
    ColumnTest *has;
    void *context;
} Nulls;

// Whether the condition then cannot be true.
bool nulls_fail(const Nulls *nulls, const Node *condition);
// The chain without its last operator, or NULL if it is too long to take apart.
const Node *chain_beginning(Resolver *resolver, const Node *chain);
// Resolves an expression over one table as a column of that table, if a blank row makes it null.
bool resolve_before_joins(Resolver *resolver, Scope *scope, const Node *node, Value *value);
// Whether IS NOT NULL may look at the fields of a value of this type. Takes NULL.
bool may_be_row(const Resolver *resolver, const Name *type);
// Adds `operand IS NOT NULL`.
void conditions_add_present(Resolver *resolver, Values *conditions, Value operand);
// Adds that for each operand of which the condition `node` implies it.
void conditions_add_implied(Resolver *resolver, Scope *scope, const Node *node, Values *conditions);

// ---- inferred_types.c

void typing_start(Resolver *resolver);
// Of a column with this declared type, or of a seed's if that is NULL.
Typing typing_of_type(const Resolver *resolver, const Name *type);
// One spelling for the names that mean this type, to the engine and to SQLMesh. Takes NULL.
const Name *type_as_compared(const Resolver *resolver, const Name *type);
// Of a column of a set operation, from what each branch puts in it.
Typing typing_of_stack(const Resolver *resolver, const Values *parts);
// The value of a USING column, which is that of `kept`.
Value value_coalesced(Resolver *resolver, Value value, const Found *kept, const Found *other);
// Of a column that the SQL reads. Its name may be NULL.
Typing typing_as_read(const Resolver *resolver, Value value, const Name *column);
// The relation of a model's whole query.
const Relation *relation_typed_at_top(Resolver *resolver, const Relation *relation,
                                      const Node *query);
// `value`, just resolved from `expression`, with its typing. Takes the typings from `first` on.
Value value_typed(Resolver *resolver, Value value, const Node *expression, uint32_t first);
// The relation as SQLMesh may cast it.
const Relation *relation_as_inferred(Resolver *resolver, const Relation *relation);

// ---- batches.c

void batch_note_expression(Resolver *resolver, Scope *scope, const Node *node, Value *value);
void batch_note_stack(Resolver *resolver, const Values *parts, Value stacked);
// For a join of two tables that both come from the batch, once the scope has them.
void batch_note_join(Resolver *resolver, Scope *scope, const Node *join);
// The flags of a step that brings together the `rows` that agree in `keys`, or all if that is NULL.
uint32_t batch_flags_across(const Resolver *resolver, Value rows, const Values *keys);
// The relation with what depends on the batches told apart for each build.
const Relation *relation_as_batched(Resolver *resolver, const Relation *relation);

// ---- simplifier.c

// Whether SQLMesh may take a CASE or a call for one of its results, whose type it then has.
bool simplifier_may_choose(const Node *node);
// Whether it is a comparison whose meaning SQLMesh may change.
bool simplifier_may_misread(const Resolver *resolver, const Node *node);
// Of how it is written, whatever its columns are called.
Hash comparison_shape(const Node *comparison);

// ---- second_look.c, respell.c

// A model as a second look sees it.
typedef struct {
    const Relation *relation; // NULL if it cannot be resolved in that way
    Hash layout;
    bool self_joined, sees_further;
} Sight;

Sight unit_sight(Worker *worker, Arena *arena, const Unit *unit, Look look);
// The unit as LOOK_FURTHER sees it, for its readers. NULL if it cannot be resolved in that way.
const Resolved *unit_rewritten(Worker *worker, const Unit *unit);
// Resolves the unit again, and gives it the fingerprints that the proof allows.
void unit_resolve_proved(Worker *worker, Unit *unit, const Proof *proof);
const Relation *proof_apply(Resolver *resolver, const Proof *proof, const Relation *relation,
                            Hash *layout);
const Node *tree_respelled(Resolver *resolver, const Node *node);

// ---- model.c, statement.c, merge.c, kind.c, storage.c, store.c

const Node *statement_tree(Resolver *resolver, const Parsed *statement);
// The relation that the model's statements give, before it is stored.
const Relation *resolve_statements(Resolver *resolver);
// The columns that a MERGE sets, over the rows that it leaves.
const Relation *resolve_merge(Resolver *resolver, const Node *node);
Column column_declared(Resolver *resolver, const DeclaredColumn *declared, Value value);
// Of a source, a seed or an undeclared table.
const Relation *relation_of_source(Resolver *resolver);
// With what the model's kind, hooks and hidden reads do to it.
const Relation *relation_under_kind(Resolver *resolver, const Relation *relation);
// Adds all of each parent that may be read unseen, or of every parent.
void add_hidden_reads(Resolver *resolver, Value *value, bool all);
// Reports the audits and checks that name columns which the model lacks.
void check_audits(Resolver *resolver, const Relation *relation);
// The same for one test. Only the status and the diagnostics tell.
void check_consumer(Resolver *resolver, const Relation *relation, const Consumer *consumer);
// Whether the model is a table.
bool is_stored(const Resolver *resolver);
// Whether an expression's value may be an array, or hold one.
bool may_be_array(const Resolver *resolver, const Node *node);
// The relation as storing changes it, and what only that storage depends on.
const Relation *relation_stored(Resolver *resolver, const Relation *relation);
Hash relation_layout(const Resolver *resolver, const Relation *relation);
// Copies the relation out of the resolver's arena into its Resolved.
void store_relation(Resolver *resolver, const Relation *relation);
// Makes the symbols of a model's own rows lead to the model in its edges.
void trace_to_self(Resolver *resolver, Relation *symbols);
