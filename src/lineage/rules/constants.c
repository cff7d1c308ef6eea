// Constants, casts and arithmetic.
//
// A literal takes its type from its context, and a CONSTANT has one. So a rule never makes a
// literal, and turns one into a constant only where it is known what type it would get.
#include "lineage/rules/rewriter.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_TEXT = 1024, // that is put together
};

static const Expr *constant(Tree *tree, const Name *value, const Type *type) {
    if (hash_is_zero(type_hash(type)) || type->family == FAMILY_NULL) {
        return NULL;
    }
    Expr *expr = expr_new(tree, EXPR_CONSTANT, value);
    expr->type = type;
    expr->word = type_hash(type);
    return expr;
}

const Expr *constant_boolean(Tree *tree, bool value) {
    return constant(tree, intern_string(tree->worker, value ? "true" : "false"), &type_boolean);
}

const Expr *constant_null(Tree *tree, const Type *type) {
    return constant(tree, NULL, type);
}

bool type_is_signed_integer(const Type *type) {
    return family_of(type) == FAMILY_INTEGER && !(type->flags & (TYPE_BY_NAME | TYPE_VAGUE));
}

const Expr *constant_integer(Tree *tree, int64_t value, const Type *type) {
    char digits[sizeof "-9223372036854775808"];
    (void)snprintf(digits, sizeof digits, "%" PRId64, value);
    return type_is_signed_integer(type) && integer_fits(value, type)
               ? constant(tree, intern_string(tree->worker, digits), type)
               : NULL;
}

bool expr_is_boolean(const Expr *expr, bool value) {
    return family_of(expr->type) == FAMILY_BOOLEAN &&
           (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_LITERAL) &&
           name_is(expr->name, value ? "true" : "false");
}

bool expr_integer(const Expr *expr, int64_t *value) {
    if (expr->kind != EXPR_CONSTANT || !expr->name || expr->type->family != FAMILY_INTEGER) {
        return type_is_signed_integer(expr->type) && expr_integer_literal(expr, value);
    }
    *value = strtoll(expr->name->text, NULL, 10);
    return true;
}

static bool is_plain_text(const Tree *tree, const Type *type) {
    return is_tested(tree) && !tree->under_setting && family_of(type) == FAMILY_TEXT &&
           type_is_exact(type) && !(type->flags & (TYPE_BY_NAME | TYPE_VAGUE));
}

// One that can be written in only one way.
static bool is_plain_string(const Expr *expr) {
    bool text = expr->kind == EXPR_CONSTANT ? expr->name && expr->type->family == FAMILY_TEXT
                                            : expr_is_literal(expr, NODE_STRING);
    return text && !strpbrk(expr->name->text, "\\'");
}

// The constant as one of that type, or NULL.
static const Expr *constant_as(Tree *tree, const Expr *expr, const Type *type) {
    int64_t value = 0;
    if (expr_is_null(expr)) {
        return constant_null(tree, type);
    }
    if (expr_integer(expr, &value)) {
        return constant_integer(tree, value, type);
    }
    if (expr->kind == EXPR_LITERAL && family_of(expr->type) == FAMILY_BOOLEAN &&
        family_of(type) == FAMILY_BOOLEAN) {
        return constant_boolean(tree, name_is(expr->name, "true"));
    }
    return is_plain_string(expr) && is_plain_text(tree, type) && type->size == UNLIMITED
               ? constant(tree, expr->name, type)
               : NULL;
}

static bool has_type(const Expr *expr, const Type *type) {
    return !hash_is_zero(type_hash(type)) && hash_equal(type_hash(type), type_hash(expr->type));
}

static bool is_exact_number(const Type *type) {
    return type_is_signed_integer(type) ||
           (family_of(type) == FAMILY_DECIMAL && !(type->flags & (TYPE_BY_NAME | TYPE_VAGUE)));
}

// A cast between exact numbers, however its type was spelled.
static const Expr *numeric_cast(Tree *tree, const Expr *value, const Type *type) {
    Expr *target = expr_opaque(tree, "type");
    target->word = type_hash(type);
    Expr *cast = expr_of(tree, EXPR_CAST, value, ROLE_TRANSFORMATION);
    expr_add(tree, cast, target, ROLE_TRANSFORMATION);
    cast->name = intern_string(tree->worker, "cast");
    cast->type = type;
    return cast;
}

// PostgreSQL's NUMERIC without a size keeps the digits that it is given.
static bool widens(const Type *from, const Type *to) {
    return is_exact_number(from) && is_exact_number(to) && type_holds(to, from);
}

const Expr *expr_converted(Tree *tree, const Expr *expr, const Type *type) {
    const Expr *known = constant_as(tree, expr, type);
    int64_t value = 0;
    if (known || expr->kind == EXPR_LITERAL || expr_integer_literal(expr, &value)) {
        return known;
    }
    return has_type(expr, type)                          ? expr
           : is_tested(tree) && widens(expr->type, type) ? numeric_cast(tree, expr, type)
                                                         : NULL;
}

// ---- Literals whose type is known

// The operator with each constant operand in that type. NULL if that changes nothing.
static const Expr *with_operands_as(Tree *tree, const Expr *expr, const Type *type) {
    Exprs operands = {0};
    bool changed = false;
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *operand = expr->operands[i];
        bool settled = (operand->kind == EXPR_CONSTANT && has_type(operand, type)) ||
                       (expr->kind == EXPR_CASE && !case_gives(expr, i));
        const Expr *typed = settled ? NULL : constant_as(tree, operand, type);
        PUSH(tree->arena, operands, typed ? typed : operand);
        changed |= typed != NULL;
    }
    return changed ? expr_with(tree, expr, &operands) : NULL;
}

// x >= 5 is x > 4, and 5 <= x is too.
static const Expr *with_strict_bound(Tree *tree, const Expr *comparison) {
    Operator symbol = expr_operator_of(comparison);
    const Expr *left = comparison->operands[0];
    const Expr *right = comparison->operands[1];
    int64_t bound = 0;
    if (left->kind == EXPR_CONSTANT && right->kind != EXPR_CONSTANT) {
        return expr_test(tree, operator_mirror(symbol), right, left);
    }
    if ((symbol != OP_AT_LEAST && symbol != OP_AT_MOST) || !expr_integer(right, &bound) ||
        bound == INT64_MAX || bound == INT64_MIN) {
        return NULL;
    }
    return expr_test(
        tree, symbol == OP_AT_MOST ? OP_LESS : OP_GREATER, left,
        constant_integer(tree, symbol == OP_AT_MOST ? bound + 1 : bound - 1, &type_bigint));
}

static const Expr *type_comparison(Tree *tree, const Expr *comparison) {
    const Type *left = comparison->operands[0]->type;
    const Type *right = comparison->operands[1]->type;
    if (type_is_signed_integer(left) && type_is_signed_integer(right)) {
        const Expr *typed = with_operands_as(tree, comparison, &type_bigint);
        return typed ? typed : with_strict_bound(tree, comparison);
    }
    return is_plain_text(tree, left) && is_plain_text(tree, right)
               ? with_operands_as(tree, comparison, &type_text)
               : NULL;
}

const Expr *type_constants(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(expr);
    if (expr->kind == EXPR_LITERAL) {
        return family_of(expr->type) == FAMILY_BOOLEAN
                   ? constant_boolean(tree, name_is(expr->name, "true"))
                   : NULL;
    }
    if (expr->kind == EXPR_SETTLED) {
        return expr->operands[0]->kind == EXPR_CONSTANT
                   ? expr->operands[0]
                   : constant_as(tree, expr->operands[0], expr->type);
    }
    if (!is_tested(tree) || !expr_is_plain(expr)) {
        return NULL;
    }
    if (operator_compares(symbol)) {
        return type_comparison(tree, expr);
    }
    bool computes = symbol >= OP_ADD && symbol <= OP_MODULO && type_is_signed_integer(expr->type);
    return computes || expr->kind == EXPR_CASE || expr_calls(expr, "coalesce")
               ? with_operands_as(tree, expr, expr->type)
               : NULL;
}

// ---- Operators over constants

static const Expr *compare(Tree *tree, Operator symbol, int order) {
    return constant_boolean(tree, symbol == OP_EQUAL     ? order == 0
                                  : symbol == OP_UNEQUAL ? order != 0
                                  : symbol == OP_LESS    ? order < 0
                                  : symbol == OP_AT_MOST ? order <= 0
                                  : symbol == OP_GREATER ? order > 0
                                                         : order >= 0);
}

static const Expr *fold_integers(Tree *tree, const Expr *expr, int64_t left, int64_t right) {
    Operator symbol = expr_operator_of(expr);
    int64_t result = 0;
    if (operator_compares(symbol)) {
        return compare(tree, symbol, (left > right) - (left < right));
    }
    // Engines differ on negative operands, and DuckDB's `/` gives no whole number.
    if (symbol == OP_MODULO || symbol == OP_DIVIDE) {
        return left >= 0 && right > 0
                   ? constant_integer(tree, symbol == OP_MODULO ? left % right : left / right,
                                      expr->type)
                   : NULL;
    }
    bool fails = symbol == OP_ADD        ? __builtin_add_overflow(left, right, &result)
                 : symbol == OP_SUBTRACT ? __builtin_sub_overflow(left, right, &result)
                 : symbol == OP_MULTIPLY ? __builtin_mul_overflow(left, right, &result)
                                         : true;
    return fails ? NULL : constant_integer(tree, result, expr->type);
}

// 'a' || 'b', and s LIKE 'a'.
static const Expr *fold_text(Tree *tree, const Expr *expr) {
    Operator symbol = plain_operator(expr);
    const Expr *left = expr->operands[0];
    const Expr *right = expr->operands[1];
    if (!is_plain_string(right) || !is_plain_text(tree, left->type) ||
        !is_plain_text(tree, right->type)) {
        return NULL;
    }
    if (symbol == OP_CONCAT) {
        return is_plain_string(left) && left->name->length + right->name->length <= LONGEST_TEXT
                   ? constant(tree,
                              intern_string(tree->worker,
                                            text_format(tree->arena, "%s%s", left->name->text,
                                                        right->name->text)),
                              &type_text)
                   : NULL;
    }
    return !strpbrk(right->name->text, "%_") || !GUARD(wildcards)
               ? expr_test(tree, symbol == OP_LIKE ? OP_EQUAL : OP_UNEQUAL, left, right)
               : NULL;
}

const Expr *fold_constants(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    bool only_so = false;
    uint32_t strict = expr_is_plain(expr) ? expr_strict_operands(tree, expr, &only_so) : 0;
    for (uint32_t i = 0; strict; i++, strict >>= 1) {
        if (strict & 1 && expr_is_null(expr->operands[i])) {
            return constant_null(tree, expr->type);
        }
    }
    Operator symbol = plain_operator(expr);
    int64_t values[2];
    if (symbol == OP_NEGATE && expr->operands[0]->kind == EXPR_CONSTANT &&
        expr_integer(expr->operands[0], &values[0]) && values[0] != INT64_MIN) {
        return constant_integer(tree, -values[0], expr->type);
    }
    if (symbol == OP_CONCAT || symbol == OP_LIKE || symbol == OP_NOT_LIKE) {
        return fold_text(tree, expr);
    }
    if (symbol == OP_OTHER || expr->count != 2 || expr->operands[0]->kind != EXPR_CONSTANT ||
        expr->operands[1]->kind != EXPR_CONSTANT) {
        return NULL;
    }
    const Expr *left = expr->operands[0];
    const Expr *right = expr->operands[1];
    if (expr_integer(left, &values[0]) && expr_integer(right, &values[1])) {
        return fold_integers(tree, expr, values[0], values[1]);
    }
    bool texts = is_plain_string(left) && is_plain_string(right) &&
                 is_plain_text(tree, left->type) && is_plain_text(tree, right->type);
    return texts && (symbol == OP_EQUAL || symbol == OP_UNEQUAL)
               ? compare(tree, symbol, left->name != right->name)
               : NULL;
}

// ---- Casts

const Expr *drop_needless_cast(const Site *site, const Expr *cast) {
    Tree *tree = site->tree;
    if (!name_is(cast->name, "cast") || cast->count != 2 || !expr_is_plain(cast) ||
        hash_is_zero(type_hash(cast->type))) {
        return NULL;
    }
    const Expr *value = cast->operands[0];
    const Expr *known = is_tested(tree) ? constant_as(tree, value, cast->type) : NULL;
    int64_t number = 0;
    if (known || value->kind == EXPR_LITERAL || expr_integer_literal(value, &number)) {
        return known;
    }
    bool collates = tree->under_setting && cast->type->family == FAMILY_TEXT;
    if ((has_type(value, cast->type) && !collates) ||
        (!GUARD(cast_type) && family_of(value->type) == cast->type->family)) {
        return value;
    }
    if (!is_tested(tree) || !is_exact_number(cast->type) || !is_exact_number(value->type)) {
        return NULL;
    }
    // A whole number is the same after a cast that has room for it.
    bool passes = value->kind == EXPR_CAST && value->count == 2 && name_is(value->name, "cast") &&
                  type_is_signed_integer(value->operands[0]->type) &&
                  type_is_signed_integer(cast->type) &&
                  widens(value->operands[0]->type, value->type);
    const Expr *normal = numeric_cast(tree, passes ? value->operands[0] : value, cast->type);
    return exprs_same(tree, normal, cast) ? NULL : normal;
}

// ---- a + b for b + a

static bool is_number(const Expr *expr) {
    return type_is_number(expr->type) || expr_is_literal(expr, NODE_NUMBER);
}

const Expr *swap_operands(const Site *site, const Expr *expr) {
    Operator symbol = plain_operator(expr);
    if ((symbol != OP_ADD && symbol != OP_MULTIPLY) || expr->marks & EXPR_UNORDERED) {
        return NULL;
    }
    const Tree *tree = site->tree;
    bool first = is_number(expr->operands[0]);
    bool second = is_number(expr->operands[1]);
    // Elsewhere + also joins lists or text, in Redshift even text with a number. PostgreSQL's users
    // may define either.
    bool arithmetic =
        symbol == OP_MULTIPLY || dialect_among(tree->dialect, ONLY(SNOWFLAKE) | ONLY(BIGQUERY) |
                                                                  ONLY(TRINO) | ONLY(DATABRICKS));
    bool strict = tree->dialect->id == DIALECT_POSTGRES
                      ? tree->routines != NULL
                      : tree->dialect->id == DIALECT_REDSHIFT && symbol == OP_ADD;
    bool commutes = strict ? first && second : arithmetic || first || second;
    if (!commutes && GUARD(numeric_operands)) {
        return NULL;
    }
    Expr *unordered = expr_copy(site->tree, expr);
    unordered->marks |= EXPR_UNORDERED;
    return unordered;
}
