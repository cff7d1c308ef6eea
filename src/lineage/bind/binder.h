// Binding: from syntax to the relational tree. Aliases, stars, ordinals, USING, pipes and each
// dialect's scoping end here. Private to src/lineage.
#pragma once

#include "lineage/facts/facts.h"
#include "lineage/switches.h"
#include "lineage/unit.h"
#include "sql/functions.h"

#define TOO_LARGE "the query is too large or too deeply nested to resolve"

// What may make SQLMesh give up on a whole query's types.
typedef enum {
    OBSTACLE_NATURAL = 1 << 0,
    OBSTACLE_TABLE_FUNCTION = 1 << 1,
    OBSTACLE_PSEUDO_COLUMN = 1 << 2,
    OBSTACLE_WHOLE_ROW = 1 << 3,
    OBSTACLE_COLUMNS = 1 << 4,
    OBSTACLE_REPEATED_NAME = 1 << 5,
    OBSTACLE_BORROWED_COLUMNS = 1 << 6,
} Obstacle;

typedef struct Binder Binder;

// Gives the tree to put in place of a scan of that parent, or NULL.
typedef const Query *Inliner(void *context, const Unit *parent);

struct Binder {
    Tree *tree;
    Worker *worker;
    Arena *arena;
    const Dialect *dialect;
    const Unit *unit;
    const Name *name;     // of the model
    const Source *source; // of the statement at hand
    bool says_default;    // that statement may leave a value to its column
    bool has_symbols;     // in that source
    const Query *self;    // what the model sees when it reads itself
    Inliner *inliner;     // or NULL
    void *inliner_context;
    const Hashes *sighted; // a set of what undeclared sources surely have, or NULL. See sighted.h
    bool proving;          // the tree is for rules, and will not be stored
    bool auditing;         // any table but the model's own is open, and no parent

    bool infers_types;     // SQLMesh builds it. See model/inferred.c
    bool lacks_schema;     // SQLMesh does not know the columns of all that it reads
    bool may_be_qualified; // by SQLMesh, which writes out aliases and USING before it runs
    bool opens_sources;    // it names a column that a source's declaration leaves out
    bool checks_types;     // it is known which engine runs its text as written
    bool is_batched;       // its query may be run batch by batch. See fingerprint/batches.c

    const Name *spelling;       // of the name being looked up, for the edges
    uint32_t recursions;        // how many are being bound, one within another
    uint32_t lenient;           // above zero, a name that cannot be found is no error
    uint32_t names_missed;      // so far, in that way
    Queries correlated;         // the correlated scalar aggregates so far. See correlated.c
    const Node *bare_aggregate; // the last QUERY whose last step was one, or NULL
    Map table_names;            // key to the Cte that it first meant, or to the binder for a table
    Map read;         // the parents that its SQL has read, and the functions noted as unknown
    Map scripts;      // each source to a Map of its Variables
    Map *variables;   // those that the statement at hand sees, or NULL
    Expr *conditions; // that decide which statements run, or NULL
    Map types;        // by their one word

    // What it has found.
    VECTOR(const Resolved *) parents;
    bool doubts_columns; // it reads a table that may be a model, and so may lack that one's columns
    bool has_either;     // it has a name that may mean one of several things
    bool loose_text;     // its symbols may stand for more than they show, so no error is sure
    bool verbatim; // its text has a meaning that the tree does not show, so no rule may be used
    bool merges;   // somewhere it reads rows without regard to their repeats
    Hash capitals; // of the model's own name, where they may count. See case.c
    Hash fit;      // see Resolved
    Span guessed;  // likewise
    Hash guesses;  // the made-up names that the name at hand may be one of
    uint32_t inference;   // see Resolved
    unsigned obstacles;   // Obstacle
    bool borrows_columns; // see Resolved
    Map asked_about;      // see symbols.c
    Hashes rare_syntax;   // in the query, which may be an obstacle too
    Status status;
    Diagnostics diagnostics, notes;
    const Diagnostic *refusal; // the first, by the engine, of the types in it
};

// A table in FROM. Its columns are those of an input from `offset` on.
typedef struct {
    const Name *alias;  // key; the table's own name if it has no alias; or NULL
    const Name *schema; // in lower case, if it was written
    const Heading *heading;
    uint32_t input, offset; // without an input, the columns are their own expressions
    bool by_table_name;     // it has no alias, so a schema may stand before its name
    bool qualified_only;    // an unqualified name and `*` do not reach it
    bool enclosed;          // its input has other tables too
    bool element;           // its alias is its first column: UNNEST(a) AS x
    const Name *stored;     // the name of a real table, which has pseudo-columns
    const Query *table;     // that table
    const Name *label;      // for messages
    NameList merged;        // the keys of its columns that USING made of two
    NameList unlisted;      // the keys that its own star leaves out
} Range;

typedef VECTOR(Range) Ranges;

// The tables of a FROM, or of a part of one.
typedef struct {
    Ranges ranges;
    Inputs inputs;
    const Node *used_alias; // that already went into its columns
} From;

// What a stage of a pipe hands to the next.
typedef struct {
    const Query *query;
    const Heading *heading; // of the columns that are its own, which come first
    Ranges ranges;          // the tables that the next stage still sees, without their input
} Piped;

typedef struct Scope Scope;
typedef struct Cte Cte;

// What a query sees of the queries around it.
typedef struct {
    Scope *outer;
    Cte *ctes;          // innermost first
    const Piped *input; // the stage before, in a pipe
    Cte *later;         // the CTEs that follow the one that it is in
    uint32_t later_count;
    bool later_seen;
} Env;

struct Cte {
    const Name *key;
    const Node *node; // a CTE; an ITEM for a named expression; or the ITEMS of a query around
    Env env;
    const Query *query;        // NULL until it is bound
    const Diagnostic *refusal; // that counts once it is read
    bool recursive, binding;
    Map aliases;    // of those ITEMS: key to a named expression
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
    ITEM_BINDING,
    ITEM_TOO_EARLY, // WHERE asked for it, but it needs the rows that WHERE leaves
    ITEM_DONE,
} ItemState;

// One column of a select list. It is bound when it is first needed.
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
    const Expr *expr;
    const Parameter *next;
};

// One SELECT.
struct Scope {
    Env env;
    From from;
    const Node *select;
    Items items;
    const Node *excluded;     // Redshift's EXCLUDE of the whole list
    const Heading *outputs;   // the items, once ORDER BY asks for one by name
    Map aliases;              // key to the last Item with that alias
    VECTOR(Item *) unaliased; // the items that may answer to a name which no input has
    Map constant_keys;        // the places and names of the constant items that a key names
    Exprs constant_key_exprs; // and the constants that are keys
    Map used_windows;         // its WINDOW nodes that a call has named
    Map present;   // the keys that the open tables of `from` must have, since they were read
    Exprs checked; // see Query

    Clause clause;
    bool before_grouping;        // WHERE is not done, so aggregates and windows have no rows yet
    const Item *item;            // being bound
    const Node *early_item;      // being bound for a join
    const Parameter *parameters; // of the lambdas around the expression at hand
    uint32_t lambda_depth;
    const Type *element;     // that the next lambda is given, if it is known
    const Column *last_read; // by the column reference just bound, if it is certain
    const Query *last_query; // of the subquery just bound

    bool has_symbolic_items;
    bool aggregated;
    bool may_aggregate;     // by an aggregate in the subquery at hand
    bool surely_aggregated; // by a function that every engine knows, over its own columns
    uint32_t sort_keys;     // how many are bound
    bool fills;             // its ORDER BY adds rows
    bool has_sets;          // it has grouping sets, which null-extend its keys
    Exprs expansions;       // its set-returning calls
    Hashes multiplying;     // what tells apart those of them that multiply
    uint32_t expands_over;  // the first input, if one of them stands in FROM
    bool expands_first;     // they do so before aggregates and windows are computed
    Exprs doubts;           // its calls that may be aggregates
};

// Every function here that returns an `Expr *` gives a node of its own, which the caller may
// change.

// ---- errors.c

static inline Span span_at(const Binder *binder, const Node *node) {
    return (Span){binder->source, node->start, node->end};
}

static inline const Name *key_of(Binder *binder, const Node *node) {
    return dialect_fold(binder->worker, binder->dialect->column_case, node->name,
                        node->flags & FLAG_QUOTED);
}

// Each records why the model cannot be resolved, and lets binding go on.
void binder_break(Binder *binder, const char *code, Span at, const char *hint, const char *format,
                  ...) PRINTF_LIKE(5, 6);
void binder_give_up(Binder *binder, const char *code, Span at, const char *message);
void binder_note_unknown(Binder *binder, const Node *call);
// Notes if the engine refuses the operands of `expr`, or `condition` as one. Binding is not
// affected.
void binder_check_types(Binder *binder, const Expr *expr, const Node *node);
void binder_check_condition(Binder *binder, const Expr *condition, const Node *node);
// As tree_enter.
bool binder_enter(Binder *binder, const Node *node);
// Notes a number of columns with which the query would stop running if it changed.
static inline void binder_require(Binder *binder, uint32_t width) {
    binder->fit = hash_pair(binder->fit, hash_number(width));
}

// ---- build.c

static inline Expr *expr_step(Binder *binder, Expr *expr, const char *what, const Node *node) {
    return binder->tree->tracing ? expr_step_at(binder->tree, expr, what, span_at(binder, node))
                                 : expr;
}

Expr *expr_absent(Binder *binder);
// One draw from a generator, for each row of the query at hand or just once.
Expr *expr_draw(Binder *binder, bool each_row);
// `value`, with its fields, as it depends on `other` too. Its type is no longer known.
Expr *expr_depending(Binder *binder, const Expr *value, const Expr *other, Role role);
// `value` as the step of its query changes it.
Expr *expr_by_step(Binder *binder, const Expr *value, unsigned more_marks);
// `value` once it is a column or a field, whose type no longer depends on where it is used.
const Expr *expr_settled(Binder *binder, const Expr *value);
// All of a query: its rows, their order, its values and their names.
Expr *expr_whole_query(Binder *binder, const Query *query, Role role);
// The columns in order, and their names if `named`.
Expr *columns_together(Binder *binder, const Columns *columns, bool named, Role role);
// The value at a position, which past the placed columns depends on all of them.
const Expr *heading_value_at(Binder *binder, const Heading *heading, uint32_t index);

// Completes a query that is bound under `env`.
const Query *binder_complete(Binder *binder, const Env *env, Query *query);
// A query of which nothing is known but that it depends on `base`.
const Query *query_unknown(Binder *binder, const Expr *base, Span at);
// The query after a step that is not modelled. `detail` reads none of its columns, or is NULL.
const Query *query_sealed(Binder *binder, const Query *query, Hash word, const Expr *detail);
// As a subquery, a CTE or a model shows it: repeated names renamed, where the engine does that.
const Query *query_as_table(Binder *binder, const Query *query);
// The query under the column list of an ALIAS or a LIST, if that has names.
const Query *query_renamed(Binder *binder, const Query *query, const Node *names);
// The same for columns that are their own expressions.
Heading heading_renamed(Binder *binder, const Heading *heading, const Node *names);

// ---- ranges.c

From from_single(Binder *binder, const Query *query, const Name *alias);
Expr *range_read(Binder *binder, const Range *range, uint32_t index);
Column range_column(Binder *binder, const Range *range, uint32_t index);
Columns range_columns(Binder *binder, const Range *range);
// A range of these columns, which are their own expressions.
Range range_of(Binder *binder, Columns columns, bool first_wins);
// The range that NAME nodes from `first` on qualify, and in `rest` the node after them.
const Range *ranges_named(Binder *binder, const Ranges *ranges, const Node *first,
                          const Node **rest);
// The columns that `*` lists.
Range from_star(Binder *binder, const From *from);
// All its columns with their names, its rows and their order.
Expr *from_everything(Binder *binder, const From *from, Role role);
// A query over the inputs of `from` that has all the columns of its ranges.
Query *from_enclose(Binder *binder, const From *from, QueryKind kind);
// Completes that query, and makes it the one input of `from`.
void from_reopen(Binder *binder, const Env *env, From *from, Query *enclosed);
// An expression of `owner`, as it is seen from `reader`.
Expr *scope_read(Binder *binder, const Scope *reader, const Scope *owner, Expr *expr);
// What a query inside the scope sees.
Env scope_inside(Scope *scope);
// Whether any of these ids is of one of its tables.
bool scope_has_any(const Scope *scope, const Numbers *ids);

// ---- lookup.c

typedef VECTOR(Expr *) Candidates;

// What a name means.
typedef struct {
    Expr *expr;           // which depends on all that it may be. NULL if it can be nothing
    const Column *column; // the named column, if there is one
    bool ambiguous;
    bool contested; // a USING column has won over another of its name
    bool exact;     // it can be nothing but that column
    bool sighted;   // it has no `column`, but an open table is known to have the name
} Found;

Found range_find(Binder *binder, const Range *range, const Name *key);
// Among those of the ranges that unqualified names reach. `ordered` is as for expr_either.
Found ranges_find(Binder *binder, const Ranges *ranges, const Name *key, bool ordered);
// One value that depends on all the candidates, and on their order if that decides. Or NULL.
Expr *expr_either(Binder *binder, const Candidates *candidates, bool ordered);
// A value that counts in fingerprints, but is not shown as an input.
Expr *expr_only_possible(Binder *binder, const Expr *expr);

// ---- syntax.c

// One spelling for the names that mean this type, to the engine and to SQLMesh. Takes NULL.
const Name *type_as_compared(const Binder *binder, const Name *type);
// A hash of the syntax as written, but for the case of names where `spelled` is false.
Hash syntax_hash(Binder *binder, const Node *node, bool spelled);
// Whether a call may be of a generator, in whichever schema.
bool call_may_draw(const Binder *binder, const Node *call);
// A TYPE, WORD, NAME or OPTION, with any queries inside it.
Expr *bind_syntax(Binder *binder, Scope *scope, const Node *node);
// Syntax as it is written, with all the columns that it names: a table function's column
// definitions, or the argument of TRY.
Expr *bind_definitions(Binder *binder, Scope *scope, const Node *list);
// Syntax that reads everything in scope.
Expr *bind_unmodelled(Binder *binder, Scope *scope, const Node *node);

// ---- reference.c

Expr *bind_column(Binder *binder, Scope *scope, const Node *column);
// The same for a name that need not be a column: NULL instead of an error if there is none.
Expr *probe_column(Binder *binder, Scope *scope, const Node *column);
// The COLUMN's qualifiers and name as one list of NAME nodes.
Node *column_parts(Binder *binder, const Node *column);
// A COLUMN node for the dotted name that the NAME nodes from `first` on spell.
const Node *column_from_names(Binder *binder, const Node *first);

// ---- expression.c, call.c, window.c, fields.c

Expr *bind_expression(Binder *binder, Scope *scope, const Node *node);
// Adds the parts of a condition that are joined by AND.
void bind_conjuncts(Binder *binder, Scope *scope, const Node *node, const char *what,
                    Exprs *conjuncts);
// The KEY whose expression is `value`, with its WORDs.
Expr *bind_sort_key(Binder *binder, Scope *scope, const Node *key, const Expr *value);

Expr *bind_call(Binder *binder, Scope *scope, const Node *node);
Expr *bind_field(Binder *binder, Scope *scope, const Node *node);
// The call's name and arguments alone, as in FROM. Sets what the function is.
Expr *bind_call_plainly(Binder *binder, Scope *scope, const Node *node, FunctionInfo *info);

// The KEYs of an ORDER BY within a call or a window.
Expr *bind_sort_keys(Binder *binder, Scope *scope, const Node *keys, Part part, Role role);
// Adds the partition, order and frame, with those of the named windows that it builds on.
void bind_window(Binder *binder, Scope *scope, const Node *over, Expr *call);
// PostgreSQL computes the keys of a named window even if no call uses it.
void check_unused_windows(Binder *binder, Scope *scope);

Expr *expr_struct(Binder *binder, const Columns *columns);
Expr *expr_field(Binder *binder, const Expr *value, const Node *name);
// Field `index` of a struct that is built here, as a column.
Column field_column(Binder *binder, const Expr *value, uint32_t index);
// The element of `array` that `place` picks.
Expr *expr_element(Binder *binder, const Expr *array, Hash place);
// What decides how many elements an array has.
const Expr *expr_spine(Binder *binder, const Expr *array);
Expr *bind_struct(Binder *binder, Scope *scope, const Node *node);
Expr *bind_array(Binder *binder, Scope *scope, const Node *node);
Expr *bind_row(Binder *binder, Scope *scope, const Node *node);
// The struct, the array or the field that a scalar call stands for, or else the call.
Expr *call_as_constructor(Binder *binder, const Node *node, Expr *call);
// A cast of `value` to the TYPE.
Expr *bind_cast_to(Binder *binder, Scope *scope, const Name *how, const Expr *value,
                   const Node *type);

// ---- items.c, star.c, naming.c

void items_expand(Binder *binder, Scope *scope, const Node *items);
// False if it cannot be bound yet.
bool item_bind(Binder *binder, Scope *scope, Item *item);
// The item's value, for a name that means it.
static inline Expr *item_read(Binder *binder, const Item *item) {
    Expr *read = expr_copy(binder->tree, item->column.expr);
    read->marks |= read->count ? EXPR_SHARED : 0;
    return read;
}
// All the items, bound.
Range items_range(Binder *binder, Scope *scope);
// A call of Spark's stack() as one that only makes its rows, in a LIST with the arguments that
// column `index` of `width` takes. NULL for any other node.
Node *stack_column(Binder *binder, const Node *call, uint32_t index, uint32_t width);
// Applies an EXCLUDE node.
void star_exclude(Binder *binder, Scope *scope, Items *items, const Node *exclude);
// Adds the columns of a STAR or a COLUMNS node. Those that REPLACE computes are still waiting.
Items star_expand(Binder *binder, Scope *scope, const Node *star);
// The same as columns, all bound.
Columns star_columns(Binder *binder, Scope *scope, const Node *star);
// The same as one value, with the names.
Expr *star_value(Binder *binder, Scope *scope, const Node *star);
// The column that an expression without an alias gives. `query` is of its last subquery, or NULL.
Column column_unaliased(Binder *binder, const Node *expression, const Column *read,
                        const Heading *query, uint32_t position);
// Notes the items that the engine names by itself, where later clauses can use those names.
void items_note_unaliased(Binder *binder, Scope *scope);
// Adds the values of those that may be called `key`.
void items_add_called(Binder *binder, Scope *scope, const Name *key, Candidates *candidates);
// Where the engine may keep a table's name in a column's, that name depends on all that decides it.
void items_note_clashes(Binder *binder, Scope *scope);
const Type *type_written(Binder *binder, const Node *type);

// ---- select.c, grouping.c, ordering.c, query.c, sets.c, correlated.c

// `query` is the QUERY whose ORDER BY and LIMIT go with it, or NULL. `piped` is NULL, or gets what
// the next stage of a pipe sees.
const Query *bind_select(Binder *binder, Env env, const Node *node, const Node *query,
                         Piped *piped);

typedef struct {
    Exprs keys;
    Hash form; // how the keys stand within their grouping sets
    bool present, all;
    bool constant_items; // that GROUP BY ALL may or may not take for keys
    bool unsure;         // the same of some other keys, or of all
} Grouping;

Grouping bind_grouping(Binder *binder, Scope *scope, const Node *group);
void grouping_add_having(Binder *binder, Grouping *grouping, const Exprs *conditions);
// Makes `query` the aggregation that the SELECT does.
void grouping_apply(Binder *binder, Scope *scope, const Grouping *grouping, Query *query);
// Makes `query` keep one row for each combination of the columns.
void distinct_apply(Binder *binder, Query *query, const Columns *columns, const Node *node);

// A key of ORDER BY, DISTINCT ON or GROUP BY: an ordinal, an alias or an expression.
Expr *bind_key(Binder *binder, Scope *scope, const Node *node, bool alias_first);
// Notes a key that is no ordinal or alias, as a window's never is.
void note_key_expression(Binder *binder, Scope *scope, const Expr *key);
// Whether a key of any clause names this item, which is a constant.
bool constant_is_key(Binder *binder, const Scope *scope, const Item *item);
// Gives up on GROUP BY ALL or ORDER BY ALL beside a column called `all`.
void check_all_is_keyword(Binder *binder, const Scope *scope, const Node *clause);
Expr *bind_order(Binder *binder, Scope *scope, const Node *order);
// The counts of a LIMIT or a LIMIT_BY.
Expr *bind_limit(Binder *binder, Scope *scope, const Node *limit);
void bind_sample(Binder *binder, Scope *scope, const Node *sample);

// A QUERY or any of its bodies.
const Query *bind_query(Binder *binder, Env env, const Node *node);
Env bind_with(Binder *binder, Env env, const Node *with);
const Query *cte_query(Binder *binder, Cte *cte);
// What the previous round of a recursion looks like to the next. Adds `like` to the recursion.
const Query *recursion_start(Binder *binder, Query *recursion, const Query *like);
// Completes it with `rounds`, which was bound over that.
const Query *recursion_finish(Binder *binder, Query *recursion, const Query *rounds);

// Applies the SET nodes from `step` on to `first`.
const Query *bind_sets(Binder *binder, Env env, const Query *first, const Node *step);
// Their union, not yet completed.
Query *queries_stacked(Binder *binder, const Queries *branches, bool by_name);
const Query *bind_values(Binder *binder, Env env, const Node *values);

// Whether a subquery or a lateral table is the same only if it is written the same. `first` is how
// many such aggregates there were before it was bound.
bool aggregates_are_buried(Binder *binder, const Scope *scope, const Query *query, const Node *node,
                           uint32_t first, bool null_extended);
// Forgets those from `first` on that read no query beyond the scope.
void aggregates_leave(Binder *binder, const Scope *scope, uint32_t first);

// ---- from.c, join.c, tables.c, table_function.c, pivot.c

void bind_from(Binder *binder, Scope *scope, const Node *from);
// One table of a FROM, beside those that `scope` has so far.
From bind_table(Binder *binder, Scope *scope, const Node *table);
bool join_is_inner(const Node *join);
// Joins `right` to the scope's tables.
void join_tables(Binder *binder, Scope *scope, From right, const Node *node);
// Seals the tables of a SELECT that joins them with (+).
void join_seal_marked(Binder *binder, Scope *scope);
// The CTE, model or source that a TABLE node names.
const Query *read_table(Binder *binder, Env env, const Node *table, const Name **stored);
// For what sees how a table is stored: of the layouts of the parents that were read so far.
Hash layouts_hash(const Binder *binder);
// Gives up if a name may mean a CTE that cannot be seen from where it stands. `cte` may be NULL.
void note_table_name(Binder *binder, const Node *name, const Cte *cte);
const Query *query_scan(Tree *tree, const Resolved *parent);
const Query *read_parent(Binder *binder, const Unit *parent);
// Adds all of each CTE that the words of `sql` may name: a macro reads those of its caller.
void add_mentioned_ctes(Binder *binder, Env env, Span sql, Expr *value);
From bind_table_function(Binder *binder, Scope *scope, const Node *function);
// UNNEST of a path, as in `FROM t, t.tags AS tag`.
From bind_table_path(Binder *binder, Scope *scope, const Node *table);
void join_arrays(Binder *binder, Scope *scope, const Node *join);
const Query *bind_pivot(Binder *binder, Scope *scope, const Node *pivot);
const Query *bind_unpivot(Binder *binder, Scope *scope, const Node *node);

// ---- variables.c

typedef struct {
    const Expr *value;
    const Query *rows;  // if it is a cursor or a record over this query alone, or NULL
    const Scope *owner; // whose columns the value may read, or NULL
    bool assigned;
} Variable;

Variable *variable_declare(Binder *binder, const Name *key);
const Variable *variable_named(const Binder *binder, const Name *key);
// `field` is NULL, or has the NAME that follows its own. It is moved on if that is read too.
Expr *variable_read(Binder *binder, Scope *scope, const Variable *variable, const Node **field);
// What a call of the function gives, beside the tables that `scope` has so far.
const Query *bind_function_body(Binder *binder, Scope *scope, const Node *call,
                                const TableFunction *function);

// ---- symbols.c

bool name_has_symbol(const Name *name);
bool symbol_may_be_number(const Node *node);
// Gives up if a symbol stands where it is not modelled.
void symbols_check(Binder *binder, const Node *statement);
// The same for a table that is no CTE by its spelling, but may be one.
void symbols_check_table(Binder *binder, Env env, const Node *table);
// Adds the columns of parents that the symbols in a name follow from.
void symbols_add_columns(Binder *binder, const Name *name, Expr *value);
// NULL unless the COLUMN's name, or that of its table, has a symbol.
Expr *symbols_bind(Binder *binder, Scope *scope, const Node *column);
// The name of an ITEM's column if that has a symbol, else NULL.
const Name *symbols_name_of_item(const Node *item);
// Adds the values of such items that may be called `key`.
void symbols_add_items(Binder *binder, Scope *scope, const Name *key, Candidates *candidates);

// ---- case.c

// Gives up if two tables, CTEs or aliases have names that differ only by case.
void check_table_spellings(Binder *binder, const Node *statement);
// The same for columns too, where case counts by default but need not.
void check_case_decides(Binder *binder, const Node *statement);
// Gives up if two names differ only by the case of a letter beyond ASCII.
void check_letter_case(Binder *binder, const Node *statement);
// What a TABLE node reads, told apart from the table of its name in any other case.
const Query *query_as_spelled(Binder *binder, const Query *query, const Node *table);
