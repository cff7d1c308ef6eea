// What the rules are made of.
#pragma once

#include "lineage/facts/facts.h"
#include "lineage/rules/rules.h"
#include "lineage/switches.h"
#include "sql/functions.h"

enum {
    LARGEST_COMPARED = 512, // nodes of an expression that is held against others
    LONGEST_LIST = 64,      // of operands or conditions that are compared in pairs
    LARGEST_MOVED = 4096,   // nodes of an expression that is put in place of a column
};

// Where an expression stands.
struct Site {
    Rewriter *rewriter;
    Tree *tree;
    const Query *query;
    const Exprs *present; // columns that are not null here
    bool as_condition;    // only whether it is true counts, so null is as good as false
    bool in_join;         // in an ON
};

static inline bool is_tested(const Tree *tree) {
    return dialect_among(tree->dialect, TESTED);
}

static inline bool site_never_null(const Site *site, const Expr *expr) {
    return expr_never_null(site->tree, site->query, site->present, expr);
}

// Whether it is nothing more than its kind and its operands say.
static inline bool expr_is_plain(const Expr *expr) {
    return hash_is_zero(expr->word) && !(expr->marks & EXPR_VERBATIM);
}

static inline Operator plain_operator(const Expr *expr) {
    return expr_is_plain(expr) ? expr_operator_of(expr) : OP_OTHER;
}

static inline Exprs expr_operands(const Expr *expr) {
    return (Exprs){expr->operands, expr->count, 0};
}

// ---- regular.c

// Whether all that it does is modelled, so that rules may change its step.
bool query_is_regular(const Query *query);
// The count of a plain LIMIT, without an offset or ties. Else -1.
int64_t query_limit(const Query *query);

// ---- replace.c

// Completes a query that a rule has built.
const Query *query_finished(Tree *tree, Query *query);
const Expr *expr_test(Tree *tree, Operator symbol, const Expr *first, const Expr *second);

// A walk that rebuilds what it changes, and visits a shared expression once for each `position`:
// a number below 8 that tells the visitor where the expression stands.
typedef struct Rebuilder Rebuilder;
struct Rebuilder {
    Tree *tree;
    const Expr *(*visit)(Rebuilder *rebuilder, const Expr *expr, unsigned position);
    const Query *(*visit_subquery)(Rebuilder *rebuilder, const Expr *subquery);
    unsigned (*position_of)(const Expr *expr, uint32_t operand, unsigned position); // or NULL
    Map done;
};

const Expr *rebuild_expr(Rebuilder *rebuilder, const Expr *expr, unsigned position);
// The expression over what its operands or its subquery become.
const Expr *rebuild_operands(Rebuilder *rebuilder, const Expr *expr, unsigned position);

// Gives what to put in place of `expr`, or NULL to go on to its operands.
typedef const Expr *Replacer(Tree *tree, const Expr *expr, void *context);
// It also reaches into correlated subqueries.
const Expr *expr_replace(Tree *tree, const Expr *expr, Replacer *replacer, void *context);
// The same for all of a query that may still be changed, and for its lateral inputs.
void query_replace(Tree *tree, Query *query, Replacer *replacer, void *context);
// The same node over other operands.
Expr *expr_with(Tree *tree, const Expr *expr, const Exprs *operands);

// What stands for the columns of one input.
typedef struct {
    uint32_t input;
    const Expr *const *columns;
    const Expr *matched; // or NULL to leave that as it is
} Substitution;

const Expr *expr_substitute(Tree *tree, const Expr *expr, Substitution substitution);
void query_substitute(Tree *tree, Query *query, Substitution substitution);
const Expr **query_column_exprs(Tree *tree, const Query *query);
const Expr *expr_matched(Tree *tree, uint32_t input);
// A copy whose inputs have new ids, so that it can take in expressions from elsewhere.
Query *query_renumbered(Tree *tree, const Query *query);
// Reads `expr` as a column of `input`, whose query is `inner`. Adds that column if need be.
const Expr *query_expose(Tree *tree, Query *inner, uint32_t input, const Expr *expr);
// Puts the first `count` inputs in a select, which is then the first input. With all of them go
// the conditions. Of `whole`, each is computed inside. `query` may still be changed.
void query_enclose(Tree *tree, Query *query, uint32_t count, const Exprs *whole);
void query_remove_input(Query *query, uint32_t place);
void exprs_remove(Exprs *exprs, uint32_t place);
// For each column of the input, whether the query reads it.
bool *query_reads(Tree *tree, const Query *query, const Input *input);
// The same for some expressions. It adds to `read`, which has one more place, for MATCHED.
void exprs_note_reads(Tree *tree, const Exprs *exprs, const Input *input, bool *read);
bool query_reads_input(Tree *tree, const Query *query, const Input *input);
bool expr_reads_input(Tree *tree, const Expr *expr, uint32_t input);
bool expr_reads_only(Tree *tree, const Expr *expr, uint32_t input);
bool query_has_lateral(Tree *tree, const Query *query);
bool query_has_other_join(const Query *query);
void exprs_append(Tree *tree, Exprs *list, const Exprs *more);
// The aggregates or the windows in its columns.
Exprs query_calls(Tree *tree, const Query *query, ExprKind kind);
// Makes a grouping or a window a plain select.
void query_drop_step(Query *query);

// ---- constants.c

const Expr *constant_boolean(Tree *tree, bool value);
// These give NULL unless the type is known and holds the value.
const Expr *constant_null(Tree *tree, const Type *type);
const Expr *constant_integer(Tree *tree, int64_t value, const Type *type);
bool expr_is_boolean(const Expr *expr, bool value);
bool expr_integer(const Expr *expr, int64_t *value);
// A cast that loses nothing, or the expression itself. NULL if there is no such thing.
const Expr *expr_converted(Tree *tree, const Expr *expr, const Type *type);
bool type_is_signed_integer(const Type *type);
ExprRule type_constants, fold_constants, drop_needless_cast, swap_operands;

// ---- arithmetic.c

ExprRule simplify_arithmetic, isolate_column;

// ---- logic.c

// With one operand it is that, and with none a constant.
const Expr *expr_logic(Tree *tree, ExprKind kind, const Exprs *operands);
const Expr *expr_both(Tree *tree, ExprKind kind, const Expr *first, const Expr *second);
// `second` may be NULL.
const Expr *expr_negated(Tree *tree, const Expr *expr);
// Whether comparing `subject` with all the values at once casts as it does with each alone.
bool compares_one_by_one(const Tree *tree, const Expr *subject, const Exprs *values);
ExprRule push_not, expand_list, simplify_logic, simplify_truth_test, simplify_null_test,
    compare_with_itself, expand_null_test;

// ---- counts.c

ExprRule compare_count;

// ---- implication.c

// Whether `second` is true wherever `first` is.
bool condition_implies(Tree *tree, const Expr *first, const Expr *second);
ExprRule absorb_conditions, merge_ranges;

// ---- spellings.c, choices.c, aggregates.c, regrouping.c

ExprRule normalize_call, normalize_literal, normalize_field, normalize_window;
// NULL if the project has a function of that name.
const Expr *expr_coalesce(Tree *tree, const Expr *first, const Expr *second, const Type *type);
ExprRule nullif_as_case, search_case, simplify_case, case_as_coalesce, case_as_logic,
    test_inside_case, simplify_coalesce;
// A call of the engine's own aggregate. `argument` may be NULL.
const Expr *aggregate_call(Tree *tree, const char *name, const Expr *argument);
// FunctionLaw, if it is the engine's own.
unsigned aggregate_laws(const Expr *call);
// Of one argument or none, and without clauses.
bool aggregate_is_simple(const Expr *call);
// Whether it is a GROUP BY or a DISTINCT that has one row for each value of its keys.
bool query_is_grouping(const Query *query);
ExprRule settle_argument, filter_as_case, simplify_aggregate;
QueryRule number_key_names, drop_determined_key, drop_needless_grouping, merge_groupings;

// ---- selects.c, joins.c, filters.c, subqueries.c, scalars.c, repeats.c, unions.c, empty.c

// Without the columns that nothing reads, from the top down. That spares the rules their work.
const Query *query_pruned(Tree *tree, const Query *query);
// CASE WHEN the input has a row THEN the value END, but without a type of its own.
const Expr *expr_null_extended(Tree *tree, const Expr *value, uint32_t input);
QueryRule split_irregular, merge_projection, merge_select, lift_expressions;
QueryRule narrow_outer_join, mirror_right_join, find_anti_join, drop_unread_join, drop_self_join;
// Whether the condition cannot tell apart values of `keys` that are equal.
bool respects_equality(Tree *tree, const Expr *condition, const Exprs *keys);
QueryRule push_filter;
ExprRule quantifier_as_in, in_as_exists;
// Whether it reads a query around this one.
bool expr_reads_outside(Tree *tree, const Query *query, const Expr *expr);
// Makes `input` the subquery as a table that reads nothing around it, joined on the conditions that
// did. `value`, unless NULL, gets what then stands for its first column.
bool subquery_decorrelate(Tree *tree, const Query *subquery, Input *input, const Expr **value);
// What stands for EXISTS once `lookup` is joined to the query. NULL if nothing does.
const Expr *exists_as_lookup(Tree *tree, const Query *query, const Query *subquery, Input *lookup);
QueryRule exists_as_join, semi_join_as_inner, lateral_total_as_join, subquery_as_join;
ExprRule ignore_repeats_in_subquery;
QueryRule ignore_repeats;

// Whether all the branches give that column one type, so that none is cast.
bool union_column_is_uniform(Tree *tree, const Query *query, uint32_t index);
bool union_is_uniform(Tree *tree, const Query *query);
// Each branch as a query with the columns of the union, which must be uniform.
Queries union_branches(Tree *tree, const Query *query);
Query *union_of(Tree *tree, const Queries *branches);
QueryRule type_branches, flatten_union, order_branches, distribute_over_union, values_as_union;

bool query_is_empty(const Query *query);
ExprRule fold_empty_subquery;
QueryRule propagate_empty;

// ---- limits.c, lookups.c

ExprRule drop_needless_keys;
QueryRule drop_needless_order, drop_inner_limit;
QueryRule join_after_grouping, drop_implied_semi_join;

// ---- equalities.c

// The columns that the query's conditions make alike to `column`, with itself first.
Exprs query_equals(Tree *tree, const Query *query, const Expr *column);
QueryRule propagate_constant, drop_implied_join_condition, drop_implied_filter;
// It runs once, after all the others, as none of them can see through what it makes.
QueryRule merge_equal_columns;
