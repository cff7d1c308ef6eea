// CASE and COALESCE. Their type is the one that all their results are cast to, so a result may go
// only if the type stays.
#include "lineage/rules/rewriter.h"

typedef struct {
    Exprs conditions, results;
    const Expr *otherwise; // or NULL
} Arms;

static Arms arms_of(Tree *tree, const Expr *choice) {
    Arms arms = {0};
    uint32_t i = choice->marks & EXPR_SIMPLE ? 1 : 0;
    for (; i + 1 < choice->count; i += 2) {
        PUSH(tree->arena, arms.conditions, choice->operands[i]);
        PUSH(tree->arena, arms.results, choice->operands[i + 1]);
    }
    arms.otherwise = i < choice->count ? choice->operands[i] : NULL;
    return arms;
}

static void add_arm(Tree *tree, Arms *arms, const Expr *condition, const Expr *result) {
    PUSH(tree->arena, arms->conditions, condition);
    PUSH(tree->arena, arms->results, result);
}

static Expr *case_of(Tree *tree, const Arms *arms, const Type *type) {
    Expr *choice = expr_new(tree, EXPR_CASE, NULL);
    for (uint32_t i = 0; i < arms->conditions.count; i++) {
        expr_add(tree, choice, arms->conditions.items[i], ROLE_CONDITIONAL);
        expr_add(tree, choice, arms->results.items[i], ROLE_TRANSFORMATION);
    }
    if (arms->otherwise) {
        expr_add(tree, choice, arms->otherwise, ROLE_TRANSFORMATION);
    }
    choice->type = type;
    return choice;
}

// These arms in the place of `choice`, or NULL if they might have another type.
static const Expr *in_place_of(Tree *tree, const Expr *choice, const Arms *arms) {
    if (!arms->conditions.count) {
        return arms->otherwise ? expr_converted(tree, arms->otherwise, choice->type)
                               : constant_null(tree, choice->type);
    }
    Expr *other = expr_typed(tree, case_of(tree, arms, NULL));
    return types_same(other->type, choice->type) && !hash_is_zero(type_hash(choice->type)) ? other
           : GUARD(choice_type)                                                            ? NULL
                                                                                           : other;
}

static bool is_searched(const Expr *expr) {
    return expr->kind == EXPR_CASE && expr_is_plain(expr) && !(expr->marks & EXPR_SIMPLE);
}

// Whether all the results are literals of one kind, or have the type of the whole.
static bool results_are_settled(const Tree *tree, const Expr *choice, const Expr *except) {
    for (uint32_t i = 0; i < choice->count; i++) {
        const Expr *result = choice->operands[i];
        if (case_gives(choice, i) && result != except &&
            (result->kind == EXPR_LITERAL || !types_same(result->type, choice->type))) {
            return false;
        }
    }
    return is_tested(tree) && type_is_exact(choice->type);
}

const Expr *search_case(const Site *site, const Expr *choice) {
    Tree *tree = site->tree;
    if (!expr_is_plain(choice)) {
        return NULL;
    }
    Arms arms = arms_of(tree, choice);
    if (choice->marks & EXPR_SIMPLE) {
        if (!compares_one_by_one(tree, choice->operands[0], &arms.conditions)) {
            return NULL;
        }
        EACH (const Expr *, value, arms.conditions) {
            *value = expr_test(tree, OP_EQUAL, choice->operands[0], *value);
        }
        return case_of(tree, &arms, choice->type);
    }
    if (!arms.otherwise || !expr_is_null(arms.otherwise)) {
        return NULL;
    }
    bool untyped = arms.otherwise->kind == EXPR_LITERAL;
    arms.otherwise = NULL;
    return untyped ? case_of(tree, &arms, choice->type) : in_place_of(tree, choice, &arms);
}

static bool same_result(Tree *tree, const Expr *first, const Expr *second) {
    return first && second ? first->size <= LARGEST_COMPARED && exprs_same(tree, first, second)
                           : expr_is_null(first ? first : second);
}

// The arms that can be reached, with neighbours that give the same as one.
static Arms live_arms(Tree *tree, const Arms *all) {
    Arms arms = {.otherwise = all->otherwise};
    for (uint32_t i = 0; i < all->conditions.count; i++) {
        const Expr *condition = all->conditions.items[i];
        const Expr *result = all->results.items[i];
        uint32_t count = arms.conditions.count;
        if (expr_is_boolean(condition, true)) {
            arms.otherwise = result;
            break;
        }
        if (expr_is_boolean(condition, false)) {
            continue;
        }
        if (count && same_result(tree, arms.results.items[count - 1], result)) {
            arms.conditions.items[count - 1] =
                expr_both(tree, EXPR_OR, arms.conditions.items[count - 1], condition);
        } else {
            add_arm(tree, &arms, condition, result);
        }
    }
    while (arms.conditions.count &&
           same_result(tree, arms.results.items[arms.conditions.count - 1], arms.otherwise)) {
        arms.results.count = --arms.conditions.count;
    }
    return arms;
}

const Expr *simplify_case(const Site *site, const Expr *choice) {
    Tree *tree = site->tree;
    if (choice->count == 2 && !hash_is_zero(choice->word)) { // see lift_expressions
        return expr_is_boolean(choice->operands[0], true)    ? choice->operands[1]
               : expr_is_boolean(choice->operands[0], false) ? constant_null(tree, choice->type)
                                                             : NULL;
    }
    if (!is_searched(choice)) {
        return NULL;
    }
    Arms all = arms_of(tree, choice);
    const Expr *inner = all.otherwise;
    if (inner && is_searched(inner) && types_same(inner->type, choice->type) &&
        results_are_settled(tree, choice, inner) && results_are_settled(tree, inner, NULL)) {
        Arms rest = arms_of(tree, inner);
        for (uint32_t i = 0; i < rest.conditions.count; i++) {
            add_arm(tree, &all, rest.conditions.items[i], rest.results.items[i]);
        }
        all.otherwise = rest.otherwise;
        return case_of(tree, &all, choice->type);
    }
    Arms live = live_arms(tree, &all);
    return live.conditions.count == all.conditions.count ? NULL : in_place_of(tree, choice, &live);
}

const Expr *expr_coalesce(Tree *tree, const Expr *first, const Expr *second, const Type *type) {
    Expr *call = expr_new(tree, EXPR_CALL, intern_string(tree->worker, "coalesce"));
    expr_add(tree, call, first, ROLE_TRANSFORMATION);
    expr_add(tree, call, second, ROLE_TRANSFORMATION);
    call->index = 2;
    call->marks = EXPR_BUILT_IN;
    call->type = type;
    return tree->routines && map_get(tree->routines, map_key(call->name)) ? NULL : call;
}

// CASE WHEN x IS NOT NULL THEN x ELSE y END. The other way round only for a literal, since the
// order of two columns may decide their common type.
const Expr *case_as_coalesce(const Site *site, const Expr *choice) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(choice->operands[0]);
    if (!is_searched(choice) || choice->count != 3 ||
        (symbol != OP_IS_NULL && symbol != OP_IS_NOT_NULL)) {
        return NULL;
    }
    const Expr *kept = choice->operands[symbol == OP_IS_NULL ? 2 : 1];
    const Expr *other = choice->operands[symbol == OP_IS_NULL ? 1 : 2];
    bool same_type = is_tested(tree) && type_is_exact(choice->type) &&
                     types_same(kept->type, choice->type) && types_same(other->type, choice->type);
    bool defined_so =
        dialect_among(tree->dialect, ONLY(DUCKDB) | ONLY(BIGQUERY) | ONLY(TSQL)) &&
        (symbol == OP_IS_NOT_NULL || other->kind == EXPR_LITERAL || other->kind == EXPR_CONSTANT);
    if (!(same_type || defined_so) || kept->kind == EXPR_LITERAL ||
        kept->flags & (HAS_EXPANSION | HAS_DOUBT) || type_built(choice->type) ||
        (!exprs_same(tree, kept, choice->operands[0]->operands[0]) && GUARD(tested_value))) {
        return NULL;
    }
    return expr_coalesce(tree, kept, other, choice->type);
}

const Expr *nullif_as_case(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    if (!expr_calls(call, "nullif") || call->count != 2 || !is_tested(tree)) {
        return NULL;
    }
    const Expr *value = call->operands[0];
    const Expr *null = constant_null(tree, call->type);
    if (!null || !(value->flags & HAS_VARYING) || value->size > LARGEST_COMPARED / 8 ||
        value->flags & (HAS_EXPANSION | HAS_DOUBT | HAS_DRAW) ||
        !types_same(value->type, call->type) ||
        !types_compare_exactly(value->type, call->operands[1]->type)) {
        return NULL;
    }
    Arms arms = {.otherwise = value};
    add_arm(tree, &arms, expr_test(tree, OP_EQUAL, value, call->operands[1]), null);
    return in_place_of(tree, call, &arms);
}

const Expr *case_as_logic(const Site *site, const Expr *choice) {
    Tree *tree = site->tree;
    if (!is_searched(choice) || family_of(choice->type) != FAMILY_BOOLEAN ||
        choice->size > LARGEST_COMPARED) {
        return NULL;
    }
    Arms arms = arms_of(tree, choice);
    const Expr *rest = arms.otherwise ? arms.otherwise : constant_null(tree, &type_boolean);
    for (uint32_t i = arms.conditions.count; i--;) {
        const Expr *condition = arms.conditions.items[i];
        const Expr *result = arms.results.items[i];
        if (family_of(result->type) != FAMILY_BOOLEAN || family_of(rest->type) != FAMILY_BOOLEAN ||
            family_of(condition->type) != FAMILY_BOOLEAN) {
            return NULL;
        }
        const Expr *taken = expr_test(tree, OP_IS_TRUE, condition, NULL);
        const Expr *passed = expr_test(tree, OP_IS_NOT_TRUE, condition, NULL);
        rest = expr_is_boolean(result, true) ? expr_both(tree, EXPR_OR, taken, rest)
               : expr_is_boolean(rest, true)
                   ? expr_both(tree, EXPR_OR, passed, result)
                   : expr_both(tree, EXPR_OR, expr_both(tree, EXPR_AND, taken, result),
                               expr_both(tree, EXPR_AND, passed, rest));
    }
    return rest;
}

// coalesce(x, 0) as the CASE that it stands for. Anything else stays as it is.
static const Expr *opened_coalesce(Tree *tree, const Expr *call) {
    if (!expr_calls(call, "coalesce") || call->count != 2 ||
        call->operands[1]->kind != EXPR_CONSTANT || !expr_is_scalar(call)) {
        return call;
    }
    Arms arms = {.otherwise = call->operands[1]};
    add_arm(tree, &arms, expr_test(tree, OP_IS_NOT_NULL, call->operands[0], NULL),
            call->operands[0]);
    return case_of(tree, &arms, call->type);
}

// (CASE WHEN c THEN a ELSE b END) = 2 is CASE WHEN c THEN a = 2 ELSE b = 2 END.
const Expr *test_inside_case(const Site *site, const Expr *test) {
    Tree *tree = site->tree;
    Operator symbol = plain_operator(test);
    bool compares = operator_compares(symbol) && test->operands[1]->kind == EXPR_CONSTANT;
    if (!compares && symbol != OP_IS_NULL && symbol != OP_IS_NOT_NULL) {
        return NULL;
    }
    const Expr *choice = opened_coalesce(tree, test->operands[0]);
    if (!is_searched(choice) || choice->size > LARGEST_COMPARED / 8 ||
        !results_are_settled(tree, choice, NULL)) {
        return NULL;
    }
    Arms arms = arms_of(tree, choice);
    const Expr *bound = compares ? test->operands[1] : NULL;
    const Expr *otherwise = arms.otherwise ? arms.otherwise : constant_null(tree, choice->type);
    EACH (const Expr *, result, arms.results) {
        *result = expr_test(tree, symbol, *result, bound);
    }
    arms.otherwise = otherwise ? expr_test(tree, symbol, otherwise, bound) : NULL;
    return otherwise ? case_of(tree, &arms, &type_boolean) : NULL;
}

const Expr *simplify_coalesce(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    if (!expr_calls(call, "coalesce") || call->index != call->count || !type_is_exact(call->type)) {
        return NULL;
    }
    Exprs kept = {0};
    bool changed = call->count == 1;
    bool reached = true;
    EACH_OPERAND(entry, call) {
        const Expr *value = *entry;
        bool opens = expr_calls(value, "coalesce") && value->index == value->count &&
                     types_same(value->type, call->type);
        bool needless = !reached || expr_is_null(value);
        for (uint32_t i = 0; !needless && i < (opens ? value->count : 1); i++) {
            PUSH(tree->arena, kept, opens ? value->operands[i] : value);
        }
        changed |= opens || needless;
        reached &= !site_never_null(site, value) && GUARD(later_choices);
    }
    if (!changed || kept.count < 2) {
        return !changed     ? NULL
               : kept.count ? expr_converted(tree, kept.items[0], call->type)
                            : constant_null(tree, call->type);
    }
    Expr *shorter = expr_with(tree, call, &kept);
    shorter->index = kept.count;
    return types_same(expr_typed(tree, shorter)->type, call->type) ? shorter : NULL;
}
