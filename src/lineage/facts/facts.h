// What is known of expressions and queries: types, nulls and keys. They are derived bottom up, as
// each node is completed. Any of them may be unknown, and none may be wrong.
#pragma once

#include "lineage/tree/query.h"

// Indexes the heading and derives the facts of the query and of each column.
const Query *query_complete(Tree *tree, Query *query);

// ---- types.c, results.c

// Gives an expression the type that follows from its operands', and returns it.
Expr *expr_typed(Tree *tree, Expr *expr);
// The type that all of these are cast to where any may be the result. `nullable` says that it may
// also be a NULL that is not written.
const Type *exprs_common_type(Tree *tree, const Exprs *choices, bool nullable);
// That type for choices of which the planner may drop some. PostgreSQL then gives a table, but not
// a view, the size of those that are left.
const Type *type_unless_folded(Tree *tree, const Type *common, const Exprs *choices);
const Type *type_array_of(Tree *tree, const Type *element);
// Of a struct that is built from these. NULL if it is too large to follow.
const Type *type_of_struct(Tree *tree, Fields fields);
// Only the names of its fields, if it is built here.
const Type *type_names_alone(Tree *tree, const Type *type);
// The same type, no longer followed field by field.
const Type *type_unfollowed(Tree *tree, const Type *type);
// What PostgreSQL leaves of a type that has been through a function: NUMERIC for NUMERIC(7, 2).
const Type *type_without_size(Tree *tree, const Type *type);
// Whether a field is sure to be matched with the one called `key` in the same place.
bool field_lines_up(const Tree *tree, const Field *field, const Name *key);
const Type *call_type(Tree *tree, const Expr *call);
const Type *arithmetic_type(Tree *tree, Operator symbol, const Expr *left, const Expr *right);
// Text that is computed from the operands, and so has any collation that they have.
const Type *text_from(Tree *tree, const Expr *expr);
// Whether it is a whole number as it is written, perhaps with a sign, that fits 64 bits.
bool expr_integer_literal(const Expr *expr, int64_t *value);
bool integer_fits(int64_t value, const Type *type);
// Whether it takes its type from its context, as a string or a NULL does.
bool expr_is_untyped(const Expr *expr);
// Whether the value may be an array, or hold one.
bool expr_may_be_array(const Tree *tree, const Expr *expr);
// Whether IS NULL may look at the fields of its value.
bool expr_may_be_row(const Tree *tree, const Expr *expr);

// ---- refusals.c, for DuckDB and PostgreSQL alone

// What the engine surely cannot do at the top of the expression, such as "take sum of text". Or
// NULL.
const char *expr_refusal(Tree *tree, const Expr *expr);
// The same for its use as a condition.
const char *condition_refusal(Tree *tree, const Expr *condition);

// ---- identity.c

// Equal for expressions that surely have one type and collation. Zero if nothing is sure.
Hash expr_type_identity(Tree *tree, const Query *query, const Expr *expr);
bool exprs_share_type(Tree *tree, const Query *query, const Expr *first, const Expr *second);
// Whether its values are alike where they are equal.
bool expr_is_exact(const Tree *tree, const Expr *expr);
// Whether `=` between the two keeps apart the values of `key` that a grouping would. Under a cast
// or another collation it may not: 1 equals both '1' and '01'.
bool compares_as_grouped(Tree *tree, const Query *query, const Expr *key, const Expr *other);

// ---- nulls.c

// A bit for each operand whose being null makes the expression null. Sets `only_so` to whether
// nothing else does.
uint32_t expr_strict_operands(const Tree *tree, const Expr *expr, bool *only_so);
// Whether an operand is NULL or a variable. Under some settings `x = NULL` means `x IS NULL`.
bool may_compare_with_null(const Tree *tree, const Expr *expr);
// Adds the columns that cannot be null where the condition holds.
void condition_add_present(Tree *tree, const Expr *condition, Exprs *present);
// Those of all the conditions that hold for the query's joined rows.
Exprs query_present(Tree *tree, const Query *query);
// Whether it may be semi-structured, and give null where it is counted, added up or converted.
bool may_turn_null(const Tree *tree, const Expr *value);
// `present` are columns that are taken not to be null.
bool expr_never_null(Tree *tree, const Query *query, const Exprs *present, const Expr *expr);
// Whether it is null where the input is null-extended.
bool expr_null_without(Tree *tree, const Expr *expr, uint32_t input);
// Whether the condition then cannot hold.
bool condition_fails_without(Tree *tree, const Expr *condition, uint32_t input);

// ---- keys.c

// Whether it is computed from its operands alone, row by row.
static inline bool expr_is_scalar(const Expr *expr) {
    return !(expr->flags & (HAS_AGGREGATE | HAS_WINDOW | HAS_EXPANSION | HAS_DOUBT | HAS_ROWS |
                            HAS_OUTER | HAS_DRAW));
}

// Whether no two of the query's joined rows agree in all of these.
bool rows_differ_in(Tree *tree, const Query *query, const Exprs *values);
// Whether joined rows that agree in all of `values` are alike in `expr`.
bool values_determine(Tree *tree, const Query *query, const Exprs *values, const Expr *expr);
// Whether the optional side of a left or a right join has at most one row for each of the other.
bool join_matches_once(Tree *tree, const Query *query, const Input *join);
bool query_has_one_row_at_most(Tree *tree, const Query *query);
Keys query_find_keys(Tree *tree, const Query *query);
// One name for the tests that were trusted from `first` on, or NULL. They are forgotten.
const Name *tests_take(Tree *tree, uint32_t first);
