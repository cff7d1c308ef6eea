// Conditions that others imply or rule out.
#include "lineage/rules/rewriter.h"

// The whole numbers for which a comparison with a constant holds.
typedef struct {
    const Expr *subject;
    int64_t bound;
    Operator symbol; // =, <>, < or >
} Range;

static bool range_of(const Expr *test, Range *range) {
    Operator symbol = plain_operator(test);
    if (!operator_compares(symbol) || symbol == OP_AT_MOST || symbol == OP_AT_LEAST ||
        (family_of(test->operands[0]->type) != FAMILY_INTEGER && GUARD(whole_range))) {
        return false;
    }
    *range = (Range){.subject = test->operands[0], .symbol = symbol};
    return expr_integer(test->operands[1], &range->bound);
}

static bool range_has(const Range *range, int64_t value) {
    return range->symbol == OP_EQUAL     ? value == range->bound
           : range->symbol == OP_UNEQUAL ? value != range->bound
           : range->symbol == OP_LESS    ? value < range->bound
                                         : value > range->bound;
}

static bool range_within(const Range *inner, const Range *outer) {
    if (inner->symbol == OP_EQUAL || outer->symbol == OP_UNEQUAL) {
        return inner->symbol == OP_EQUAL ? range_has(outer, inner->bound)
                                         : !range_has(inner, outer->bound);
    }
    return inner->symbol == outer->symbol &&
           (!range_has(inner, outer->bound) || !GUARD(narrower_range));
}

static bool ranges_apart(const Range *first, const Range *second) {
    if (first->symbol == OP_EQUAL || second->symbol == OP_EQUAL) {
        return first->symbol == OP_EQUAL ? !range_has(second, first->bound)
                                         : !range_has(first, second->bound);
    }
    const Range *low = first->symbol == OP_GREATER ? first : second;
    const Range *high = low == first ? second : first;
    return low->symbol == OP_GREATER && high->symbol == OP_LESS &&
           (low->bound >= high->bound || low->bound + 1 == high->bound);
}

static bool ranges_of_one(Tree *tree, const Expr *first, const Expr *second, Range ranges[2]) {
    return range_of(first, &ranges[0]) && range_of(second, &ranges[1]) &&
           exprs_same(tree, ranges[0].subject, ranges[1].subject);
}

static bool needs_value(Tree *tree, const Expr *condition, const Expr *value) {
    Exprs present = {0};
    condition_add_present(tree, condition, &present);
    return exprs_find(tree, &present, value) >= 0;
}

static bool is_logic(const Expr *expr, ExprKind kind) {
    return expr->kind == kind && expr->count <= LONGEST_LIST;
}

typedef bool Relates(Tree *tree, const Expr *first, const Expr *second);

// Whether it holds of all the operands of `logic`, or else of any. The other is `fixed`.
static bool holds_of(Tree *tree, Relates *relates, const Expr *logic, const Expr *fixed,
                     bool logic_first, bool all) {
    EACH_OPERAND(part, logic) {
        if (relates(tree, logic_first ? *part : fixed, logic_first ? fixed : *part) != all) {
            return !all;
        }
    }
    return all;
}

bool condition_implies(Tree *tree, const Expr *first, const Expr *second) {
    Range ranges[2];
    if (first->size + second->size > LARGEST_COMPARED || ++tree->work >= tree->most_work) {
        return false;
    }
    if (is_logic(second, EXPR_AND)) {
        return holds_of(tree, condition_implies, second, first, false, true);
    }
    if (is_logic(first, EXPR_OR)) {
        return holds_of(tree, condition_implies, first, second, true, GUARD(every_branch));
    }
    if (is_logic(second, EXPR_OR) &&
        holds_of(tree, condition_implies, second, first, false, false)) {
        return true;
    }
    if (is_logic(first, EXPR_AND)) {
        return holds_of(tree, condition_implies, first, second, true, false);
    }
    if (plain_operator(second) == OP_IS_NOT_NULL &&
        (!expr_may_be_row(tree, second->operands[0]) || !GUARD(partial_rows)) &&
        needs_value(tree, first, second->operands[0])) {
        return true;
    }
    return ranges_of_one(tree, first, second, ranges) ? range_within(&ranges[0], &ranges[1])
                                                      : exprs_same(tree, first, second);
}

static bool is_opposite(Tree *tree, const Expr *first, const Expr *second) {
    Operator symbol = plain_operator(first);
    if (symbol == OP_NOT || symbol == OP_IS_NOT_TRUE) {
        return exprs_same(tree, first->operands[0], second);
    }
    return symbol != OP_OTHER && operator_opposite(symbol) == plain_operator(second) &&
           exprs_same(tree, expr_negated(tree, first), second);
}

static bool rules_out(Tree *tree, const Expr *test, const Expr *other) {
    return is_opposite(tree, test, other) ||
           (plain_operator(test) == OP_IS_NULL && !expr_may_be_row(tree, test->operands[0]) &&
            needs_value(tree, other, test->operands[0]));
}

// Whether they are never both true.
static bool excludes(Tree *tree, const Expr *first, const Expr *second) {
    Range ranges[2];
    if (first->size + second->size > LARGEST_COMPARED || ++tree->work >= tree->most_work) {
        return false;
    }
    if (is_logic(first, EXPR_AND) || is_logic(first, EXPR_OR)) {
        return holds_of(tree, excludes, first, second, true, first->kind == EXPR_OR);
    }
    if (is_logic(second, EXPR_AND) || is_logic(second, EXPR_OR)) {
        return holds_of(tree, excludes, second, first, false, second->kind == EXPR_OR);
    }
    return ranges_of_one(tree, first, second, ranges)
               ? ranges_apart(&ranges[0], &ranges[1])
               : rules_out(tree, first, second) || rules_out(tree, second, first);
}

// Whether one of them is always true.
static bool covers(const Site *site, const Expr *first, const Expr *second) {
    Tree *tree = site->tree;
    Range ranges[2];
    if (first->size + second->size > LARGEST_COMPARED) {
        return false;
    }
    bool opposite = is_opposite(tree, first, second) || is_opposite(tree, second, first);
    if (!opposite && ranges_of_one(tree, first, second, ranges)) {
        const Range *low = &ranges[ranges[0].symbol != OP_GREATER];
        const Range *high = &ranges[ranges[0].symbol == OP_GREATER];
        opposite = low->symbol == OP_GREATER && high->symbol == OP_LESS && low->bound < high->bound;
    }
    return opposite &&
           (site_never_null(site, first) || site_never_null(site, second) || !GUARD(third_value));
}

static const Expr *without_operand(Tree *tree, const Expr *logic, uint32_t place,
                                   const Expr *instead) {
    Exprs operands = {0};
    for (uint32_t i = 0; i < logic->count; i++) {
        if (i != place || instead) {
            PUSH(tree->arena, operands, i == place ? instead : logic->operands[i]);
        }
    }
    return expr_logic(tree, logic->kind, &operands);
}

// What is left of `operand` of an AND or an OR beside `other`, or NULL if all of it is.
static const Expr *beside(const Site *site, ExprKind kind, const Expr *operand, const Expr *other) {
    Tree *tree = site->tree;
    bool both = kind == EXPR_AND;
    if (both ? condition_implies(tree, other, operand) : condition_implies(tree, operand, other)) {
        return constant_boolean(tree, both);
    }
    if (both ? excludes(tree, other, operand) : covers(site, other, operand)) {
        return constant_boolean(tree, !both);
    }
    for (uint32_t i = 0; is_logic(operand, both ? EXPR_OR : EXPR_AND) && i < operand->count; i++) {
        if (both ? excludes(tree, other, operand->operands[i])
                 : covers(site, other, operand->operands[i])) {
            return without_operand(tree, operand, i, NULL);
        }
    }
    return NULL;
}

static const Expr *range_test(Tree *tree, const Expr *subject, Operator symbol, int64_t bound) {
    return expr_test(tree, symbol, subject, constant_integer(tree, bound, &type_bigint));
}

// The one comparison that says as much as these two, joined by AND or else by OR. Or NULL.
static const Expr *ranges_merged(const Site *site, const Range *open, const Range *other,
                                 bool both) {
    Tree *tree = site->tree;
    if ((open->symbol != OP_GREATER && open->symbol != OP_LESS) || open->bound > INT64_MAX - 2 ||
        open->bound < INT64_MIN + 2) {
        return NULL;
    }
    int64_t step = open->symbol == OP_GREATER ? 1 : -1;
    bool facing = other->symbol == operator_mirror(open->symbol);
    if (both) {
        return facing && other->bound == open->bound + 2 * step
                   ? range_test(tree, open->subject, OP_EQUAL, open->bound + step)
               : other->symbol == OP_UNEQUAL && other->bound == open->bound + step
                   ? range_test(tree, open->subject, open->symbol, other->bound)
                   : NULL;
    }
    if (other->bound == open->bound && (facing || other->symbol == OP_EQUAL)) {
        return facing ? range_test(tree, open->subject, OP_UNEQUAL, open->bound)
                      : range_test(tree, open->subject, open->symbol, open->bound - step);
    }
    return facing && site->as_condition && range_has(open, other->bound)
               ? expr_test(tree, OP_IS_NOT_NULL, open->subject, NULL)
               : NULL;
}

// a < b OR a = b
static const Expr *or_equal(Tree *tree, const Expr *strict, const Expr *equal) {
    Operator symbol = plain_operator(strict);
    if ((symbol != OP_LESS && symbol != OP_GREATER) || plain_operator(equal) != OP_EQUAL ||
        !types_compare_exactly(strict->operands[0]->type, strict->operands[1]->type)) {
        return NULL;
    }
    return exprs_same(tree, equal,
                      expr_test(tree, OP_EQUAL, strict->operands[0], strict->operands[1]))
               ? expr_test(tree, symbol == OP_LESS ? OP_AT_MOST : OP_AT_LEAST, strict->operands[0],
                           strict->operands[1])
               : NULL;
}

const Expr *merge_ranges(const Site *site, const Expr *logic) {
    Tree *tree = site->tree;
    bool both = logic->kind == EXPR_AND;
    for (uint32_t i = 0; is_tested(tree) && logic->count <= LONGEST_LIST && i < logic->count; i++) {
        const Expr *first = logic->operands[i];
        Operator symbol = plain_operator(first);
        for (uint32_t j = 0; (symbol == OP_LESS || symbol == OP_GREATER) &&
                             first->size <= LARGEST_COMPARED && j < logic->count;
             j++) {
            Range ranges[2];
            const Expr *merged = ranges_of_one(tree, first, logic->operands[j], ranges)
                                     ? ranges_merged(site, &ranges[0], &ranges[1], both)
                                 : both ? NULL
                                        : or_equal(tree, first, logic->operands[j]);
            if (merged) {
                return without_operand(tree, without_operand(tree, logic, i, merged), j, NULL);
            }
        }
    }
    return NULL;
}

// (a AND b) OR (a AND c) is a AND (b OR c).
static const Expr *factored(Tree *tree, const Expr *either) {
    const Expr *first = either->operands[0];
    for (uint32_t i = 0; is_logic(first, EXPR_AND) && i < first->count; i++) {
        Exprs rest = {0};
        EACH_OPERAND(branch, either) {
            Exprs parts = is_logic(*branch, EXPR_AND) ? expr_operands(*branch) : (Exprs){0};
            int place = exprs_find(tree, &parts, first->operands[i]);
            if (place < 0) {
                break;
            }
            PUSH(tree->arena, rest, without_operand(tree, *branch, (uint32_t)place, NULL));
        }
        if (rest.count == either->count) {
            return expr_both(tree, EXPR_AND, first->operands[i], expr_logic(tree, EXPR_OR, &rest));
        }
    }
    return NULL;
}

const Expr *absorb_conditions(const Site *site, const Expr *logic) {
    if (logic->count > LONGEST_LIST) {
        return NULL;
    }
    for (uint32_t i = 0; site->as_condition && i < logic->count; i++) {
        for (uint32_t j = 0; j < logic->count; j++) {
            const Expr *rest =
                i == j ? NULL : beside(site, logic->kind, logic->operands[i], logic->operands[j]);
            if (rest) {
                return without_operand(site->tree, logic, i, rest);
            }
        }
    }
    return logic->kind == EXPR_OR && logic->size <= LARGEST_COMPARED ? factored(site->tree, logic)
                                                                     : NULL;
}
