// NOT, AND, OR, and the tests for null and for truth.
#include "lineage/rules/rewriter.h"

enum {
    LARGEST_REPEATED = 32, // nodes of an operand that is written out for each comparison
    MOST_DIGITS = 6,       // any type of number holds so many exactly
};

const Expr *expr_logic(Tree *tree, ExprKind kind, const Exprs *operands) {
    if (operands->count < 2) {
        return operands->count ? operands->items[0] : constant_boolean(tree, kind == EXPR_AND);
    }
    Expr *logic = expr_new(tree, kind, NULL);
    logic->marks = EXPR_UNORDERED;
    EACH (const Expr *const, operand, *operands) {
        expr_add(tree, logic, *operand, ROLE_TRANSFORMATION);
    }
    return expr_typed(tree, logic);
}

const Expr *expr_both(Tree *tree, ExprKind kind, const Expr *first, const Expr *second) {
    const Expr *both[] = {first, second};
    return expr_logic(tree, kind, &(Exprs){both, 2, 0});
}

static bool is_boolean(const Expr *expr) {
    return family_of(expr->type) == FAMILY_BOOLEAN;
}

// ---- NOT

static bool has_opposite(const Tree *tree, const Expr *expr) {
    Operator symbol = plain_operator(expr);
    if (operator_opposite(symbol) == OP_OTHER || may_compare_with_null(tree, expr)) {
        return false;
    }
    if (symbol == OP_IS_NULL || symbol == OP_IS_NOT_NULL) { // a row with some nulls is neither
        return !expr_may_be_row(tree, expr->operands[0]) || !GUARD(partial_rows);
    }
    if (symbol >= OP_LESS && symbol <= OP_AT_LEAST) { // elsewhere a NaN may be neither
        return is_tested(tree) ||
               types_compare_exactly(expr->operands[0]->type, expr->operands[1]->type);
    }
    return !tree->dialect->unequal_types ||
           (symbol > OP_UNEQUAL && symbol != OP_IN && symbol != OP_NOT_IN);
}

const Expr *expr_negated(Tree *tree, const Expr *expr) {
    if (expr_is_boolean(expr, true) || expr_is_boolean(expr, false)) {
        return constant_boolean(tree, expr_is_boolean(expr, false));
    }
    if (plain_operator(expr) == OP_NOT && is_boolean(expr->operands[0])) {
        return expr->operands[0];
    }
    if (has_opposite(tree, expr)) {
        Expr *opposite = expr_copy(tree, expr);
        opposite->index = operator_opposite(expr->index);
        return opposite;
    }
    if (expr->kind != EXPR_AND && expr->kind != EXPR_OR) {
        return expr_test(tree, OP_NOT, expr, NULL);
    }
    Exprs parts = {0};
    EACH_OPERAND(part, expr) {
        PUSH(tree->arena, parts, expr_test(tree, OP_NOT, *part, NULL));
    }
    return expr_logic(tree, expr->kind == EXPR_AND ? EXPR_OR : EXPR_AND, &parts);
}

const Expr *push_not(const Site *site, const Expr *expr) {
    if (plain_operator(expr) != OP_NOT) {
        return NULL;
    }
    const Expr *operand = expr->operands[0];
    if (site->as_condition && plain_operator(operand) == OP_NOT) {
        return operand->operands[0];
    }
    const Expr *negated = expr_negated(site->tree, operand);
    return plain_operator(negated) == OP_NOT && negated->operands[0] == operand ? NULL : negated;
}

// ---- BETWEEN and IN

typedef enum {
    CLASS_OTHER,
    CLASS_SMALL_INTEGER,
    CLASS_STRING,
    CLASS_DATE,
} LiteralClass;

static LiteralClass class_of(const Expr *value) {
    if (value->kind == EXPR_CAST) {
        return family_of(value->type) == FAMILY_DATE &&
                       expr_is_literal(value->operands[0], NODE_STRING)
                   ? CLASS_DATE
                   : CLASS_OTHER;
    }
    if (expr_is_literal(value, NODE_NUMBER)) {
        return value->name->length <= MOST_DIGITS &&
                       strspn(value->name->text, "0123456789") == value->name->length
                   ? CLASS_SMALL_INTEGER
                   : CLASS_OTHER;
    }
    return value->kind == EXPR_LITERAL && value->index == NODE_STRING ? CLASS_STRING : CLASS_OTHER;
}

bool compares_one_by_one(const Tree *tree, const Expr *subject, const Exprs *values) {
    bool alike = class_of(values->items[0]) != CLASS_OTHER;
    bool exact = is_tested(tree) && family_of(subject->type) != FAMILY_TEXT;
    EACH (const Expr *const, value, *values) {
        alike &= class_of(*value) == class_of(values->items[0]);
        exact &= (*value)->kind != EXPR_SUBQUERY &&
                 (types_compare_exactly(subject->type, (*value)->type) ||
                  (expr_is_null(*value) && type_is_exact(subject->type)));
    }
    // A literal takes its type from each place where it stands.
    return subject->kind != EXPR_LITERAL && subject->size <= LARGEST_REPEATED &&
           subject->kind != EXPR_STRUCT && values->count <= LONGEST_LIST &&
           !(subject->flags & (HAS_EXPANSION | HAS_DOUBT)) &&
           (alike || exact || (!GUARD(common_type) && values->items[0]->kind == EXPR_LITERAL));
}

const Expr *expand_list(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(expr);
    if (symbol < OP_IN || symbol > OP_NOT_BETWEEN || expr->count < 2) {
        return NULL;
    }
    const Expr *subject = expr->operands[0];
    Exprs values = {expr->operands + 1, expr->count - 1, 0};
    if (!compares_one_by_one(tree, subject, &values)) {
        return NULL;
    }
    if (symbol >= OP_BETWEEN) {
        // Spark pads a CHAR for a comparison, but not for BETWEEN.
        if (values.count != 2 ||
            (tree->dialect->pads_columns && class_of(values.items[0]) == CLASS_STRING)) {
            return NULL;
        }
        const Expr *within =
            expr_both(tree, EXPR_AND, expr_test(tree, OP_AT_LEAST, subject, values.items[0]),
                      expr_test(tree, OP_AT_MOST, subject, values.items[1]));
        return symbol == OP_BETWEEN ? within : expr_negated(tree, within);
    }
    Exprs tests = {0};
    for (uint32_t i = 0; is_tested(tree) && i < values.count; i++) {
        PUSH(tree->arena, tests,
             expr_test(tree, symbol == OP_IN ? OP_EQUAL : OP_UNEQUAL, subject, values.items[i]));
    }
    return tests.count ? expr_logic(tree, symbol == OP_IN ? EXPR_OR : EXPR_AND, &tests) : NULL;
}

// ---- AND and OR

const Expr *simplify_logic(const Site *site, const Expr *logic) {
    Tree *tree = site->tree;
    bool deciding = logic->kind == EXPR_OR;
    Exprs kept = {0};
    bool changed = false;
    EACH_OPERAND(entry, logic) {
        const Expr *operand = *entry;
        if (expr_is_null(operand) && (site->as_condition || !GUARD(null_as_false))) {
            operand = constant_boolean(tree, false);
        } else if (expr_is_null(operand) && !is_boolean(operand)) {
            operand = constant_null(tree, &type_boolean);
        }
        if (expr_is_boolean(operand, deciding)) {
            return constant_boolean(tree, deciding);
        }
        bool opens = operand->kind == logic->kind;
        bool needless = expr_is_boolean(operand, !deciding) ||
                        (logic->count <= LONGEST_LIST && operand->size <= LARGEST_COMPARED &&
                         exprs_find(tree, &kept, operand) >= 0);
        changed |= opens || needless || operand != *entry;
        for (uint32_t i = 0; !needless && i < (opens ? operand->count : 1); i++) {
            PUSH(tree->arena, kept, opens ? operand->operands[i] : operand);
        }
    }
    // TRUE AND 5 is not 5.
    bool retypes = kept.count == 1 && !is_boolean(kept.items[0]) && !site->as_condition;
    return changed && !retypes ? expr_logic(tree, logic->kind, &kept) : NULL;
}

// ---- Tests

static bool is_truth_value(const Expr *expr) {
    return expr_is_boolean(expr, true) || expr_is_boolean(expr, false);
}

// b = TRUE, b IS DISTINCT FROM FALSE and the like.
static const Expr *compared_with_truth(Tree *tree, Operator symbol, const Expr *value,
                                       const Expr *truth) {
    bool holds = expr_is_boolean(truth, true);
    if (symbol == OP_EQUAL || symbol == OP_UNEQUAL) {
        return holds == (symbol == OP_EQUAL) ? value : expr_test(tree, OP_NOT, value, NULL);
    }
    Operator test = holds ? OP_IS_TRUE : OP_IS_FALSE;
    return expr_test(tree, symbol == OP_DISTINCT ? operator_opposite(test) : test, value, NULL);
}

const Expr *simplify_truth_test(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    if (expr->kind != EXPR_OPERATOR) {
        return site->as_condition && expr_is_null(expr) ? constant_boolean(tree, false) : NULL;
    }
    Operator symbol = plain_operator(expr);
    if (symbol == OP_OTHER) {
        return NULL;
    }
    const Expr *first = expr->operands[0];
    const Expr *last = expr->operands[expr->count - 1];
    if (symbol <= OP_UNEQUAL || symbol == OP_DISTINCT || symbol == OP_NOT_DISTINCT) {
        return is_boolean(first) && is_truth_value(last)
                   ? compared_with_truth(tree, symbol, first, last)
               : is_boolean(last) && is_truth_value(first)
                   ? compared_with_truth(tree, symbol, last, first)
                   : NULL;
    }
    if ((symbol == OP_IS_FALSE || symbol == OP_IS_NOT_FALSE) && is_boolean(first)) {
        return expr_test(tree, symbol == OP_IS_FALSE ? OP_IS_TRUE : OP_IS_NOT_TRUE,
                         expr_test(tree, OP_NOT, first, NULL), NULL);
    }
    if ((symbol != OP_IS_TRUE && symbol != OP_IS_NOT_TRUE) || !is_boolean(first)) {
        return NULL;
    }
    if (site_never_null(site, first)) {
        return symbol == OP_IS_TRUE ? first : expr_test(tree, OP_NOT, first, NULL);
    }
    return symbol == OP_IS_TRUE && (site->as_condition || !GUARD(truth_as_value)) ? first : NULL;
}

// Whether it is null only where the left join has no match.
static bool tells_match(const Site *site, const Input *input, const Expr *expr) {
    if (input->join != JOIN_LEFT || query_plain_from(site->query) ||
        !expr_reads_only(site->tree, expr, input->id) ||
        !expr_null_without(site->tree, expr, input->id)) {
        return false;
    }
    if (expr->kind == EXPR_CASE && expr->operands[0]->kind == EXPR_MATCHED) {
        expr = expr->operands[1];
    }
    Input matched = *input;
    matched.join = JOIN_INNER;
    Query alone = {.kind = QUERY_SELECT, .inputs = {&matched, 1, 0}};
    Exprs present = query_present(site->tree, &alone);
    return expr_never_null(site->tree, &alone, &present, expr) || !GUARD(null_in_match);
}

const Expr *simplify_null_test(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    if (expr->kind == EXPR_MATCHED) {
        const Input *input = query_input(site->query, expr->input);
        return input && !input_is_optional(site->query, input) ? constant_boolean(tree, true)
                                                               : NULL;
    }
    Operator symbol = plain_operator(expr);
    if (symbol != OP_IS_NULL && symbol != OP_IS_NOT_NULL) {
        return NULL;
    }
    const Expr *value = expr->operands[0];
    if (expr_is_null(value) || (!expr_may_be_row(tree, value) && site_never_null(site, value))) {
        return constant_boolean(tree, expr_is_null(value) == (symbol == OP_IS_NULL));
    }
    // Within a join's own ON there is a row, and the condition does not hold yet.
    if (value->kind == EXPR_MATCHED || expr_may_be_row(tree, value) || site->in_join) {
        return NULL;
    }
    EACH (const Input, input, site->query->inputs) {
        if (tells_match(site, input, value)) {
            return expr_test(tree, symbol, expr_matched(tree, input->id), NULL);
        }
    }
    return NULL;
}

const Expr *compare_with_itself(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(expr);
    bool null_safe = symbol == OP_DISTINCT || symbol == OP_NOT_DISTINCT;
    if ((!null_safe && !operator_compares(symbol)) ||
        !types_compare_exactly(expr->operands[0]->type, expr->operands[1]->type)) {
        return NULL;
    }
    const Expr *value = expr->operands[0];
    if (value->size > LARGEST_COMPARED || !exprs_same(tree, value, expr->operands[1])) {
        return null_safe && site_never_null(site, value) && site_never_null(site, expr->operands[1])
                   ? expr_test(tree, symbol == OP_DISTINCT ? OP_UNEQUAL : OP_EQUAL, value,
                               expr->operands[1])
                   : NULL;
    }
    bool holds = symbol == OP_EQUAL || symbol == OP_AT_MOST || symbol == OP_AT_LEAST ||
                 symbol == OP_NOT_DISTINCT;
    if (null_safe || site_never_null(site, value) || (site->as_condition && !holds) ||
        !GUARD(null_with_itself)) {
        return constant_boolean(tree, holds);
    }
    return site->as_condition ? expr_test(tree, OP_IS_NOT_NULL, value, NULL) : NULL;
}

// ---- Tests for null, taken apart

// The same test of each operand. NULL unless their types are exact.
static const Expr *test_each(Tree *tree, Operator symbol, ExprKind kind, const Expr *value) {
    Exprs tests = {0};
    EACH_OPERAND(operand, value) {
        if (value->kind == EXPR_CAST && operand != value->operands) {
            break;
        }
        if (!type_is_exact((*operand)->type)) {
            return NULL;
        }
        PUSH(tree->arena, tests, expr_test(tree, symbol, *operand, NULL));
    }
    return expr_logic(tree, kind, &tests);
}

static const Expr *expand_null_safe(const Site *site, const Expr *test) {
    Tree *tree = site->tree;
    const Expr *left = test->operands[0];
    const Expr *right = test->operands[1];
    bool same = expr_operator_of(test) == OP_NOT_DISTINCT;
    const Expr *other = expr_is_null(left) ? right : expr_is_null(right) ? left : NULL;
    if (other && type_is_exact(other->type)) {
        return expr_test(tree, same ? OP_IS_NULL : OP_IS_NOT_NULL, other, NULL);
    }
    if (test->size > LARGEST_REPEATED || !types_compare_exactly(left->type, right->type)) {
        return NULL;
    }
    other = site_never_null(site, left) ? right : site_never_null(site, right) ? left : NULL;
    if (other) {
        return expr_both(tree, same ? EXPR_AND : EXPR_OR,
                         expr_test(tree, same ? OP_EQUAL : OP_UNEQUAL, left, right),
                         expr_test(tree, same ? OP_IS_NOT_NULL : OP_IS_NULL, other, NULL));
    }
    if (!same || !(site->as_condition || !GUARD(null_safe))) {
        return NULL;
    }
    return expr_both(tree, EXPR_OR, expr_test(tree, OP_EQUAL, left, right),
                     test_each(tree, OP_IS_NULL, EXPR_AND, test));
}

const Expr *expand_null_test(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(expr);
    if (!is_tested(tree)) {
        return NULL;
    }
    if (expr_calls(expr, "coalesce")) {
        return site->as_condition && expr->count == 2 && is_boolean(expr->operands[0]) &&
                       expr_is_boolean(expr->operands[1], false)
                   ? expr->operands[0]
                   : NULL;
    }
    if (symbol == OP_DISTINCT || symbol == OP_NOT_DISTINCT) {
        return expand_null_safe(site, expr);
    }
    const Expr *value = symbol == OP_IS_NULL || symbol == OP_IS_NOT_NULL ? expr->operands[0] : NULL;
    if (!value || !expr_is_plain(value) || !type_is_exact(value->type)) {
        return NULL;
    }
    bool any = symbol == OP_IS_NULL;
    if (expr_calls(value, "coalesce") && value->index == value->count) {
        return test_each(tree, symbol, any ? EXPR_AND : EXPR_OR, value);
    }
    bool only_so = false;
    bool strict = (value->kind == EXPR_OPERATOR || value->kind == EXPR_CAST) &&
                  expr_strict_operands(tree, value, &only_so);
    return strict && only_so ? test_each(tree, symbol, any ? EXPR_OR : EXPR_AND, value) : NULL;
}
