// What DuckDB and PostgreSQL surely refuse to bind, given the types of its operands. What fails
// only on some values, as DuckDB's `text = integer` does, is not among it.
// tests/oracle/test_types.py holds this against the engines.
#include "lineage/facts/facts.h"
#include "sql/functions.h"

static bool is_duckdb(const Tree *tree) {
    return tree->dialect->id == DIALECT_DUCKDB;
}

// Its family as a set. That is empty if the type is not known, nests, or may adapt to its context.
static unsigned family_set(const Expr *expr) {
    TypeFamily family = family_of(expr->type);
    bool constant = expr->kind != EXPR_CAST && !(expr->flags & (HAS_VARYING | HAS_SUBQUERY));
    bool adapts = family == FAMILY_TEXT && (constant || expr->marks & EXPR_IN_BRANCH);
    return adapts || family == FAMILY_OTHER || family >= FAMILY_NULL ? 0 : 1U << family;
}

// The families that the engine casts among by itself.
static unsigned category_of(const Tree *tree, unsigned family) {
    unsigned numbers = NUMBERS | (is_duckdb(tree) ? BOOLEANS : 0);
    return family & numbers ? numbers : family & MOMENTS ? MOMENTS : family;
}

static bool is_outside(const Expr *expr, unsigned families) {
    return family_set(expr) & ~families;
}

static bool clash(const Tree *tree, const Expr *first, const Expr *second) {
    return family_set(first) && is_outside(second, category_of(tree, family_set(first)));
}

static const char *shown(Tree *tree, const Expr *expr) {
    return type_show(tree->worker, tree->dialect, expr->type)->text;
}

static const char *of_two(Tree *tree, const char *verb, const Expr *first, const Expr *second) {
    return text_format(tree->arena, "%s %s with %s", verb, shown(tree, first), shown(tree, second));
}

const char *condition_refusal(Tree *tree, const Expr *condition) {
    return !is_duckdb(tree) && is_outside(condition, BOOLEANS)
               ? text_format(tree->arena, "take %s for a condition", shown(tree, condition))
               : NULL;
}

// Of operands that need a common type: the results of a CASE, or else all.
static const char *choice_refusal(Tree *tree, const Expr *expr) {
    const Expr *first = NULL;
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *choice = expr->operands[i];
        if (!family_set(choice) || (expr->kind == EXPR_CASE && !case_gives(expr, i))) {
            continue;
        }
        first = first ? first : choice;
        if (clash(tree, first, choice)) {
            return of_two(tree, "mix", first, choice);
        }
    }
    return NULL;
}

static const char *comparison_refusal(Tree *tree, const Expr *expr) {
    for (uint32_t i = 1; i < expr->count; i++) {
        if (clash(tree, expr->operands[0], expr->operands[i])) {
            return of_two(tree, "compare", expr->operands[0], expr->operands[i]);
        }
    }
    return NULL;
}

static const char *conditions_refusal(Tree *tree, const Expr *expr) {
    const char *refusal = NULL;
    for (uint32_t i = 0; !refusal && i < expr->count; i++) {
        const Expr *operand = expr->operands[i];
        if (expr->kind == EXPR_CASE && case_gives(expr, i)) {
            continue;
        }
        if (!(expr->marks & EXPR_SIMPLE)) {
            refusal = condition_refusal(tree, operand);
        } else if (!is_duckdb(tree) && clash(tree, expr->operands[0], operand)) {
            refusal = of_two(tree, "compare", expr->operands[0], operand);
        }
    }
    return refusal;
}

static bool has_operator(const Tree *tree, Operator symbol, unsigned left, unsigned right) {
    static const struct {
        Operator symbol;
        unsigned left, right;
    } operators[] = {
        {OP_ADD, NUMBERS, NUMBERS},
        {OP_ADD, DATES, INTEGERS},
        {OP_ADD, INTEGERS, DATES},
        {OP_ADD, MOMENTS | INTERVALS, INTERVALS},
        {OP_ADD, INTERVALS, MOMENTS},
        {OP_SUBTRACT, NUMBERS, NUMBERS},
        {OP_SUBTRACT, DATES, INTEGERS},
        {OP_SUBTRACT, MOMENTS, MOMENTS},
        {OP_SUBTRACT, MOMENTS | INTERVALS, INTERVALS},
        {OP_MULTIPLY, NUMBERS | INTERVALS, NUMBERS},
        {OP_MULTIPLY, NUMBERS, INTERVALS},
        {OP_DIVIDE, NUMBERS | INTERVALS, NUMBERS},
        {OP_MODULO, NUMBERS, NUMBERS},
    };
    if (symbol == OP_CONCAT) {
        return is_duckdb(tree) || (left | right) & TEXTS;
    }
    if (symbol >= OP_LIKE) {
        return left & right & TEXTS;
    }
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].symbol == symbol && operators[i].left & left &&
            operators[i].right & right) {
            return true;
        }
    }
    return false;
}

static const char *infix_refusal(Tree *tree, Operator symbol, const Expr *left, const Expr *right) {
    unsigned others = expr_is_literal(right, NODE_STRING) && symbol >= OP_LIKE ? TEXTS : 0;
    others |= family_set(right);
    return !family_set(left) || !others || has_operator(tree, symbol, family_set(left), others)
               ? NULL
               : text_format(tree->arena, "compute %s %s %s", shown(tree, left),
                             operator_name(symbol), shown(tree, right));
}

static const char *operator_refusal(Tree *tree, const Expr *expr) {
    Operator symbol = expr_operator_of(expr);
    switch (symbol) {
    case OP_OTHER:
    case OP_IS_NULL:
    case OP_IS_NOT_NULL:
    case OP_LIKE_ESCAPE:
    case OP_NOT_LIKE_ESCAPE:
    case OP_INTERVAL:
        return NULL;
    case OP_EQUAL:
    case OP_UNEQUAL:
    case OP_DISTINCT:
    case OP_NOT_DISTINCT:
        return is_duckdb(tree) ? NULL : comparison_refusal(tree, expr);
    case OP_IN:
    case OP_NOT_IN: {
        const Expr *last = expr->operands[expr->count - 1];
        bool of_query = last->kind == EXPR_SUBQUERY && last->index == USE_VALUES;
        return is_duckdb(tree) && !of_query ? NULL : comparison_refusal(tree, expr);
    }
    case OP_NEGATE:
        return is_outside(expr->operands[0], NUMBERS | INTERVALS)
                   ? text_format(tree->arena, "negate %s", shown(tree, expr->operands[0]))
                   : NULL;
    default:
        return operator_compares(symbol) || symbol >= OP_BETWEEN ? comparison_refusal(tree, expr)
               : symbol >= OP_NOT
                   ? conditions_refusal(tree, expr)
                   : infix_refusal(tree, symbol, expr->operands[0], expr->operands[1]);
    }
}

static const char *call_refusal(Tree *tree, const Expr *call) {
    const FunctionMeaning *meaning = function_meaning(call->name);
    ResultRule rule = is_duckdb(tree) ? meaning->duckdb : meaning->postgres;
    if (rule == RESULT_COMMON) {
        return choice_refusal(tree, call);
    }
    unsigned takes = is_duckdb(tree) ? meaning->duckdb_takes : meaning->postgres_takes;
    uint32_t place = rule == RESULT_PART || rule == RESULT_TRUNCATED;
    if (!takes || place >= call->index) {
        return NULL;
    }
    const Expr *subject = call->operands[place];
    if (rule == RESULT_ROUNDED && !is_duckdb(tree) && call->index == 2 &&
        family_of(subject->type) == FAMILY_FLOAT) {
        return text_format(tree->arena, "round %s to a number of places", shown(tree, subject));
    }
    return is_outside(subject, takes)
               ? text_format(tree->arena, "take %s of %s", call->name->text, shown(tree, subject))
               : NULL;
}

// Anything can be cast to and from text, and an INTEGER to and from a boolean.
static const char *cast_refusal(Tree *tree, const Expr *cast) {
    unsigned both = family_set(cast) | family_set(cast->operands[0]);
    return !(both & TEXTS) && both != (BOOLEANS | INTEGERS) && clash(tree, cast->operands[0], cast)
               ? text_format(tree->arena, "cast %s to %s", shown(tree, cast->operands[0]),
                             shown(tree, cast))
               : NULL;
}

const char *expr_refusal(Tree *tree, const Expr *expr) {
    switch ((ExprKind)expr->kind) {
    case EXPR_OPERATOR:
        return operator_refusal(tree, expr);
    case EXPR_AND:
    case EXPR_OR:
        return conditions_refusal(tree, expr);
    case EXPR_CASE: {
        const char *refusal = conditions_refusal(tree, expr);
        return refusal ? refusal : choice_refusal(tree, expr);
    }
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
        return expr->marks & EXPR_BUILT_IN ? call_refusal(tree, expr) : NULL;
    case EXPR_CAST:
        return is_duckdb(tree) ? NULL : cast_refusal(tree, expr);
    case EXPR_BRANCHES:
        return is_duckdb(tree) ? NULL : choice_refusal(tree, expr);
    default:
        return NULL;
    }
}
