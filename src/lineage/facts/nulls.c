// What a null does to an expression or a condition, and which values cannot be one.
#include "lineage/facts/facts.h"
#include "lineage/switches.h"
#include "sql/functions.h"

enum {
    FIRST = 1,
    BOTH = 3,
    LARGEST_STUDIED = 512,
    MOST_PRESENT = 64,
};

static bool is_scalar_type(const Type *type) {
    return family_of(type) != FAMILY_OTHER && type->family < FAMILY_NULL;
}

bool may_turn_null(const Tree *tree, const Expr *value) {
    return tree->dialect->variants_hold_nulls && !is_scalar_type(value->type) &&
           value->kind != EXPR_LITERAL && value->kind != EXPR_CONSTANT;
}

bool may_compare_with_null(const Tree *tree, const Expr *expr) {
    if (dialect_among(tree->dialect, TESTED) && !tree->under_setting) {
        return false;
    }
    EACH_OPERAND(operand, expr) {
        if (expr_is_null(*operand) || ((*operand)->kind == EXPR_OPAQUE && !(*operand)->count)) {
            return true;
        }
    }
    return false;
}

static unsigned laws_of(const Tree *tree, const Expr *call) {
    unsigned laws = call->marks & EXPR_BUILT_IN ? function_meaning(call->name)->laws : 0;
    return laws & STANDARD_NULLS || dialect_among(tree->dialect, TESTED) ? laws : 0;
}

static bool is_list_of_values(const Expr *in) {
    return in->count > 1 && in->operands[1]->kind != EXPR_SUBQUERY &&
           (in->operands[1]->kind == EXPR_LITERAL || in->operands[1]->kind == EXPR_CONSTANT);
}

static uint32_t strict_operands_of(const Tree *tree, const Expr *expr, bool *only_so) {
    const Dialect *dialect = tree->dialect;
    Operator symbol = expr_operator_of(expr);
    if (symbol == OP_OTHER || may_compare_with_null(tree, expr)) {
        return 0;
    }
    const Type *left = expr->operands[0]->type;
    const Type *right = expr->operands[expr->count - 1]->type;
    bool scalars = is_scalar_type(left) && is_scalar_type(right);
    if (operator_compares(symbol) || (symbol >= OP_LIKE && symbol <= OP_NOT_ILIKE)) {
        *only_so = scalars;
        return dialect->unequal_types && symbol <= OP_UNEQUAL ? 0 : BOTH;
    }
    switch (symbol) {
    case OP_ADD: // a setting makes T-SQL's take a null text for an empty one
    case OP_SUBTRACT:
    case OP_MULTIPLY:
        *only_so = scalars && dialect_among(dialect, TESTED);
        return symbol == OP_ADD && dialect->id == DIALECT_TSQL ? 0 : BOTH;
    case OP_DIVIDE:
    case OP_MODULO:
        return BOTH;
    case OP_CONCAT: // it takes a null array for an empty one
        *only_so = true;
        return scalars && dialect_among(dialect, TESTED) ? BOTH : 0;
    case OP_NOT:
    case OP_NEGATE:
        *only_so = scalars;
        return FIRST;
    case OP_IN: // a null is not in an empty set, and certainly so
    case OP_NOT_IN:
        return is_list_of_values(expr) && !dialect->unequal_types ? FIRST : 0;
    default:
        return symbol == OP_BETWEEN || symbol == OP_NOT_BETWEEN ? FIRST : 0;
    }
}

uint32_t expr_strict_operands(const Tree *tree, const Expr *expr, bool *only_so) {
    *only_so = false;
    if (tree->dialect->irregular_logic || !expr->count) {
        return 0;
    }
    const Expr *first = expr->operands[0];
    unsigned laws = expr->kind == EXPR_CALL && expr->index == expr->count ? laws_of(tree, expr) : 0;
    switch ((ExprKind)expr->kind) {
    case EXPR_OPERATOR:
        return strict_operands_of(tree, expr, only_so);
    case EXPR_CALL:
        *only_so = laws & NULL_ONLY_SO && expr->count == 1 && is_scalar_type(first->type);
        return laws & NULL_IF_FIRST || (laws & NULL_IF_ALL && !GUARD(strict_calls)) ? FIRST
               : laws & NULL_IF_LAST && expr->count < 32 ? 1U << (expr->count - 1)
                                                         : 0;
    case EXPR_CAST:
        *only_so = name_is(expr->name, "cast") && is_scalar_type(first->type) &&
                   dialect_among(tree->dialect, TESTED);
        return is_scalar_type(expr->type) && expr->count == 2 ? FIRST : 0;
    case EXPR_SETTLED:
        *only_so = true;
        return FIRST;
    case EXPR_FIELD: // in PostgreSQL it may be a call
        return tree->dialect->id == DIALECT_DUCKDB ? FIRST : 0;
    case EXPR_ELEMENT:
        return dialect_among(tree->dialect, TESTED) ? FIRST : 0;
    default:
        return 0;
    }
}

// ---- Where an input is null-extended

static bool all_null_without(Tree *tree, const Expr *expr, uint32_t input) {
    EACH_OPERAND(operand, expr) {
        if (!expr_null_without(tree, *operand, input)) {
            return false;
        }
    }
    return expr->count;
}

static bool case_null_without(Tree *tree, const Expr *choice, uint32_t input) {
    for (uint32_t i = 0; i < choice->count; i++) {
        bool guarded = !(choice->marks & EXPR_SIMPLE) && i % 2;
        if (case_gives(choice, i) && !expr_null_without(tree, choice->operands[i], input) &&
            !(guarded && condition_fails_without(tree, choice->operands[i - 1], input))) {
            return false;
        }
    }
    return true;
}

bool expr_null_without(Tree *tree, const Expr *expr, uint32_t input) {
    const Expr *column = expr->kind == EXPR_MATCHED ? expr : expr_as_column(expr);
    if (column || expr_is_null(expr) || expr->size > LARGEST_STUDIED) {
        return column ? column->input == input : expr_is_null(expr);
    }
    if (expr->kind == EXPR_CASE) {
        return case_null_without(tree, expr, input);
    }
    bool only_so = false;
    uint32_t strict = expr_strict_operands(tree, expr, &only_so);
    for (uint32_t i = 0; strict; i++, strict >>= 1) {
        if (strict & 1 && expr_null_without(tree, expr->operands[i], input)) {
            return true;
        }
    }
    bool by_all =
        expr->kind == EXPR_AND || expr->kind == EXPR_OR ||
        (expr->kind == EXPR_EITHER && expr->flags & HAS_MEMBER && !(expr->marks & EXPR_UNKNOWN)) ||
        (expr->kind == EXPR_CALL && laws_of(tree, expr) & NULL_IF_ALL);
    return by_all && all_null_without(tree, expr, input);
}

// The operands that must not be null for a test to hold, beyond those that make it null.
static uint32_t needed_operands(const Tree *tree, const Expr *test) {
    Operator symbol = expr_operator_of(test);
    if (symbol == OP_OTHER || may_compare_with_null(tree, test)) {
        return 0;
    }
    return symbol == OP_EQUAL ? BOTH
           : symbol == OP_IN || symbol == OP_IS_NOT_NULL || symbol == OP_IS_TRUE ||
                   symbol == OP_IS_FALSE || (symbol >= OP_NOT && !GUARD(null_rejection))
               ? FIRST
               : 0;
}

bool condition_fails_without(Tree *tree, const Expr *condition, uint32_t input) {
    if (condition->size > LARGEST_STUDIED || tree->dialect->irregular_logic) {
        return false;
    }
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        bool any = condition->kind == EXPR_AND || !GUARD(every_branch);
        EACH_OPERAND(part, condition) {
            if (condition_fails_without(tree, *part, input) == any) {
                return any;
            }
        }
        return !any;
    }
    uint32_t needed = needed_operands(tree, condition);
    return (needed & FIRST && expr_null_without(tree, condition->operands[0], input)) ||
           (needed == BOTH && expr_null_without(tree, condition->operands[1], input)) ||
           expr_null_without(tree, condition, input);
}

// ---- What cannot be null

static void add_present(Tree *tree, const Expr *value, uint32_t needed, Exprs *present) {
    if (expr_as_column(value)) {
        if (present->count < MOST_PRESENT) {
            PUSH(tree->arena, *present, value);
        }
        return;
    }
    bool only_so = false;
    needed |= expr_strict_operands(tree, value, &only_so);
    for (uint32_t i = 0; needed; i++, needed >>= 1) {
        if (needed & 1) {
            add_present(tree, value->operands[i], 0, present);
        }
    }
}

void condition_add_present(Tree *tree, const Expr *condition, Exprs *present) {
    if (condition->size > LARGEST_STUDIED || tree->dialect->irregular_logic) {
        return;
    }
    if (condition->kind != EXPR_AND) {
        add_present(tree, condition, needed_operands(tree, condition), present);
        return;
    }
    EACH_OPERAND(part, condition) {
        condition_add_present(tree, *part, present);
    }
}

Exprs query_present(Tree *tree, const Query *query) {
    Exprs present = {0};
    EACH (const Expr *const, condition, query->conditions) {
        condition_add_present(tree, *condition, &present);
    }
    for (uint32_t i = query_plain_from(query); i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        for (uint32_t j = 0; input->join == JOIN_INNER && j < input->on.count; j++) {
            condition_add_present(tree, input->on.items[j], &present);
        }
    }
    return present;
}

typedef struct {
    Tree *tree;
    const Query *query;
    const Exprs *present;
} Site;

static bool never_null(const Site *site, const Expr *expr);

static bool column_never_null(const Site *site, const Expr *expr) {
    if (exprs_find(site->tree, site->present, expr) >= 0) {
        return true;
    }
    const Column *source = query_source(site->query, expr);
    return source && source->flags & COLUMN_NOT_NULL &&
           !(GUARD(optional_nulls) &&
             input_is_optional(site->query, query_input(site->query, expr->input))) &&
           tree_trusts(site->tree, source->test);
}

static bool stays_present(const Site *site, const Expr *operand) {
    const Expr *value = operand->kind == EXPR_UNDER ? operand->operands[0] : operand;
    return !may_turn_null(site->tree, value) && never_null(site, operand);
}

static bool all_never_null(const Site *site, const Expr *expr, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if ((expr->kind != EXPR_CASE || case_gives(expr, i)) &&
            !stays_present(site, expr->operands[i])) {
            return false;
        }
    }
    return true;
}

static bool call_never_null(const Site *site, const Expr *call) {
    unsigned laws = laws_of(site->tree, call);
    if (laws & NEVER_NULL) {
        return !(call->kind == EXPR_AGGREGATE && site->tree->dialect->loses_empty_aggregate &&
                 !(site->query->flags & (QUERY_CLOSED | QUERY_GROUPED)));
    }
    if (call->kind == EXPR_AGGREGATE) { // each group has a row
        return site->query->flags & QUERY_GROUPED && call->count == 1 &&
               function_meaning(call->name)->laws & SKIPS_NULLS && call->marks & EXPR_BUILT_IN &&
               stays_present(site, call->operands[0]);
    }
    for (uint32_t i = 0; i < call->index && call->kind == EXPR_CALL; i++) {
        if (may_turn_null(site->tree, call->operands[i])) {
            return false;
        }
    }
    // A cast to their common type may make another null, where a failed one does.
    for (uint32_t i = 0; (laws & (NULL_IF_ALL | NULL_ONLY_SO)) == (NULL_IF_ALL | NULL_ONLY_SO) &&
                         call->kind == EXPR_CALL && i < call->index;
         i++) {
        if (never_null(site, call->operands[call->index - 1 - i])) {
            return true;
        }
    }
    return false;
}

static bool never_null(const Site *site, const Expr *expr) {
    // Without keys, an aggregate's one row may stand for no row of its input.
    bool rowless = site->query->kind == QUERY_AGGREGATE && !(site->query->flags & QUERY_GROUPED);
    Operator symbol = expr_operator_of(expr);
    bool only_so = false;
    switch ((ExprKind)expr->kind) {
    case EXPR_COLUMN:
    case EXPR_MEMBER:
        return !rowless && column_never_null(site, expr);
    case EXPR_LITERAL:
    case EXPR_CONSTANT:
        return !expr_is_null(expr) && !name_is(expr->name, "default");
    case EXPR_SUBQUERY:
        return expr->index == USE_EXISTS;
    case EXPR_UNDER:
        return expr->marks & EXPR_IN_BRANCH && never_null(site, expr->operands[0]);
    case EXPR_CASE:
        return case_has_else(expr) && all_never_null(site, expr, expr->count);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_BRANCHES:
    case EXPR_EQUALS:
        return all_never_null(site, expr, expr->count);
    default:
        break;
    }
    if ((symbol >= OP_IS_NULL && symbol <= OP_IS_NOT_FALSE) || symbol == OP_DISTINCT ||
        symbol == OP_NOT_DISTINCT ||
        (expr->kind >= EXPR_CALL && expr->kind <= EXPR_WINDOW && call_never_null(site, expr))) {
        return true;
    }
    return expr_strict_operands(site->tree, expr, &only_so) && only_so &&
           all_never_null(site, expr, expr->kind == EXPR_CAST ? 1 : expr->count);
}

bool expr_never_null(Tree *tree, const Query *query, const Exprs *present, const Expr *expr) {
    uint32_t tests = tree->tests.count;
    bool never = expr->size <= LARGEST_STUDIED && !tree->dialect->irregular_logic &&
                 never_null(&(Site){tree, query, present}, expr);
    tree->tests.count = never ? tree->tests.count : tests;
    return never;
}
