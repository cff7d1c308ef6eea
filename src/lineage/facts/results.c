// The types of what functions and arithmetic give.
#include "lineage/facts/facts.h"
#include "sql/functions.h"

enum {
    NARROW_DECIMAL = 18, // DuckDB keeps a decimal in 64 bits for as long as it can
    WIDEST_DECIMAL = 38,
};

static bool is_duckdb(const Tree *tree) {
    return tree->dialect->id == DIALECT_DUCKDB;
}

static int32_t larger(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static const Type *decimal_type(Tree *tree, int32_t size, int32_t scale) {
    Type type = {.family = FAMILY_DECIMAL, .scale = scale};
    type.size = size > WIDEST_DECIMAL ? WIDEST_DECIMAL : size;
    return scale > type.size ? NULL : type_copy(tree->arena, type);
}

// DuckDB replaces a call over a constant null by a NULL, which may not have the call's type.
static bool may_be_constant_null(const Expr *expr) {
    if (expr->flags & HAS_VARYING) {
        return family_of(expr->type) == FAMILY_NULL;
    }
    bool may = expr_is_null(expr) || expr->kind == EXPR_CALL || expr->kind == EXPR_CASE ||
               expr->kind == EXPR_ELEMENT || name_is(expr->name, "try_cast") ||
               expr_operator_of(expr) == OP_MODULO || name_is(expr->name, "//") || expr->size > 64;
    for (uint32_t i = 0; !may && i < expr->count; i++) {
        may = may_be_constant_null(expr->operands[i]);
    }
    return may;
}

static const Type *common_of_two(Tree *tree, const Expr *left, const Expr *right) {
    const Expr *both[] = {left, right};
    return exprs_common_type(tree, &(Exprs){both, 2, 0}, false);
}

// ---- Arithmetic

static const Type *decimal_arithmetic(Tree *tree, Operator symbol, const Type *a, const Type *b) {
    int32_t first = a->size > WIDEST_DECIMAL ? WIDEST_DECIMAL : a->size;
    int32_t second = b->size > WIDEST_DECIMAL ? WIDEST_DECIMAL : b->size;
    bool narrow = larger(first, second) <= NARROW_DECIMAL;
    if (symbol == OP_MULTIPLY) {
        int32_t scale = a->scale + b->scale;
        bool capped = narrow && first + second > NARROW_DECIMAL && scale < NARROW_DECIMAL;
        return decimal_type(tree, capped ? NARROW_DECIMAL : first + second, scale);
    }
    int32_t scale = larger(a->scale, b->scale);
    int32_t size = scale + larger(first - a->scale, second - b->scale) + 1;
    // A sum that outgrows 64 bits is kept in them before DuckDB 2.0, and since then is not.
    return symbol == OP_MODULO || (narrow && size > NARROW_DECIMAL)
               ? NULL
               : decimal_type(tree, size, scale);
}

static const Type *number_arithmetic(Tree *tree, Operator symbol, const Expr *left,
                                     const Expr *right) {
    const Type *a = left->type;
    const Type *b = right->type;
    bool floats = a->family == FAMILY_FLOAT || b->family == FAMILY_FLOAT;
    bool decimals = !floats && (a->family == FAMILY_DECIMAL || b->family == FAMILY_DECIMAL);
    if (!is_duckdb(tree)) {
        bool real = a->size == SIZE_REAL && b->size == SIZE_REAL && a->family == b->family;
        return floats     ? real ? &type_real : &type_double
               : decimals ? &type_numeric
                          : common_of_two(tree, left, right);
    }
    if (floats || (!decimals && symbol != OP_DIVIDE)) {
        return common_of_two(tree, left, right);
    }
    return symbol == OP_DIVIDE                  ? &type_double
           : (a->flags | b->flags) & TYPE_VAGUE ? NULL
                                                : decimal_arithmetic(tree, symbol, a, b);
}

static const Type *date_arithmetic(const Tree *tree, Operator symbol, TypeFamily a, TypeFamily b) {
    if (symbol == OP_ADD && (a == FAMILY_INTEGER || (a == FAMILY_INTERVAL && b != a))) {
        TypeFamily first = a;
        a = b;
        b = first;
    }
    if (symbol == OP_MULTIPLY || symbol == OP_DIVIDE) {
        return a == FAMILY_INTERVAL && b == FAMILY_INTEGER ? &type_interval : NULL;
    }
    if (symbol == OP_MODULO || a < FAMILY_DATE || a > FAMILY_INTERVAL) {
        return NULL;
    }
    if (b == FAMILY_INTERVAL) {
        return a == FAMILY_INTERVAL  ? &type_interval
               : a == FAMILY_INSTANT ? &type_instant
                                     : &type_timestamp;
    }
    if (a == FAMILY_DATE && b == FAMILY_INTEGER) {
        return &type_date;
    }
    return symbol != OP_SUBTRACT || a != b ? NULL
           : a != FAMILY_DATE              ? &type_interval
           : is_duckdb(tree)               ? &type_bigint
                                           : &type_int;
}

static const Type *concatenation(Tree *tree, const Expr *left, const Expr *right) {
    TypeFamily a = family_of(left->type);
    TypeFamily b = family_of(right->type);
    if (a == FAMILY_ARRAY && b == FAMILY_ARRAY) {
        const Type *common = type_unfollowed(tree, common_of_two(tree, left, right));
        return is_duckdb(tree) ? common : type_without_size(tree, common);
    }
    bool scalars = a != FAMILY_OTHER && a < FAMILY_NULL && b != FAMILY_OTHER && b < FAMILY_NULL;
    return scalars && (a == FAMILY_TEXT || b == FAMILY_TEXT) ? &type_text : NULL;
}

const Type *arithmetic_type(Tree *tree, Operator symbol, const Expr *left, const Expr *right) {
    if (!left->type || !right->type || !dialect_among(tree->dialect, TESTED) ||
        (left->type->flags | right->type->flags) & TYPE_BY_NAME) {
        return NULL;
    }
    const Type *type = symbol == OP_CONCAT ? concatenation(tree, left, right)
                       : type_is_number(left->type) && type_is_number(right->type)
                           ? number_arithmetic(tree, symbol, left, right)
                           : date_arithmetic(tree, symbol, left->type->family, right->type->family);
    bool erased = is_duckdb(tree) && (symbol == OP_CONCAT || family_of(type) == FAMILY_DECIMAL) &&
                  (may_be_constant_null(left) || may_be_constant_null(right));
    return erased ? NULL : type;
}

// ---- Calls

static const Type *sum_type(Tree *tree, const Type *type) {
    if (!type_is_number(type) || type->flags & TYPE_BY_NAME) {
        return is_duckdb(tree) && family_of(type) == FAMILY_BOOLEAN ? &type_hugeint : NULL;
    }
    if (!is_duckdb(tree)) {
        return type->family == FAMILY_FLOAT                                 ? type
               : type->family == FAMILY_INTEGER && type->size < SIZE_BIGINT ? &type_bigint
                                                                            : &type_numeric;
    }
    return type->family == FAMILY_INTEGER ? &type_hugeint
           : type->family == FAMILY_FLOAT ? &type_double
           : type->flags & TYPE_VAGUE     ? NULL
                                          : decimal_type(tree, WIDEST_DECIMAL, type->scale);
}

static const Type *math_type(const Expr *call) {
    bool decimal = false;
    for (uint32_t i = 0; i < call->index; i++) {
        const Type *type = call->operands[i]->type;
        if (!type_is_number(type) || type->family == FAMILY_FLOAT) {
            return type_is_number(type) ? &type_double : NULL;
        }
        decimal |= type->family == FAMILY_DECIMAL;
    }
    return decimal ? &type_numeric : &type_double;
}

static const Type *rounded_type(Tree *tree, const Expr *call, ResultRule rule) {
    const Type *type = call->operands[0]->type;
    if (!is_duckdb(tree)) {
        return call->index == 2 || type->family == FAMILY_DECIMAL ? &type_numeric : &type_double;
    }
    if (type->family != FAMILY_DECIMAL) {
        return rule == RESULT_WHOLE && type->family == FAMILY_INTEGER ? &type_double : type;
    }
    int64_t places = 0;
    if (type->flags & TYPE_VAGUE ||
        (call->index == 2 && !expr_integer_literal(call->operands[1], &places))) {
        return NULL;
    }
    return places >= type->scale ? type
                                 : decimal_type(tree, type->size, larger((int32_t)places, 0));
}

static const Type *number_result(Tree *tree, const Expr *call, ResultRule rule) {
    const Type *first = call->operands[0]->type;
    if (!type_is_number(first) || first->flags & TYPE_BY_NAME) {
        return NULL;
    }
    switch (rule) {
    case RESULT_NUMBER:
        return is_duckdb(tree) ? first : type_without_size(tree, first);
    case RESULT_AVERAGE:
    case RESULT_STATISTIC:
        return is_duckdb(tree) || first->family == FAMILY_FLOAT ? &type_double : &type_numeric;
    case RESULT_REMAINDER:
        return call->index == 2
                   ? arithmetic_type(tree, OP_MODULO, call->operands[0], call->operands[1])
                   : NULL;
    default:
        return rounded_type(tree, call, rule);
    }
}

static const Type *part_type(const Tree *tree, const Expr *call) {
    const Expr *part = call->operands[0];
    if (!is_duckdb(tree)) {
        return &type_numeric;
    }
    bool named = part->kind == EXPR_WORD || expr_is_literal(part, NODE_STRING);
    return !named                         ? NULL
           : name_is(part->name, "epoch") ? &type_double
           : name_among(part->name, "year quarter month week day dow doy hour minute second")
               ? &type_bigint
               : NULL;
}

static const Type *truncated_type(const Tree *tree, const Expr *call) {
    const Type *type = call->index == 2 ? call->operands[1]->type : NULL;
    TypeFamily family = type && !(type->flags & TYPE_BY_NAME) ? family_of(type) : FAMILY_OTHER;
    return family == FAMILY_INSTANT     ? &type_instant
           : family == FAMILY_TIMESTAMP ? &type_timestamp
           : family != FAMILY_DATE      ? NULL
           : is_duckdb(tree)            ? &type_timestamp
                                        : &type_instant;
}

// PostgreSQL has no min of its own for VARCHAR.
static const Type *extreme_type(Tree *tree, const Expr *call) {
    const Type *type = call->index == 1 ? call->operands[0]->type : NULL;
    if (!dialect_among(tree->dialect, TESTED)) {
        return type_is_exact(type) ? type : NULL;
    }
    bool varying = type && type->flags & TYPE_VARYING;
    return is_duckdb(tree)                   ? type
           : varying                         ? text_from(tree, call)
           : family_of(type) == FAMILY_OTHER ? NULL
                                             : type_without_size(tree, type);
}

static const Type *first_type(Tree *tree, const Expr *call) {
    const Type *type = call->operands[0]->type;
    // The default of lag and lead is a choice too.
    if (call->index > 2 && !types_same(type, call->operands[2]->type)) {
        return NULL;
    }
    type = call->index > 2 ? type_flagged(tree->arena, type, 0, TYPE_BINARY) : type;
    return is_duckdb(tree) ? type : type_without_size(tree, type);
}

static const Type *nullif_type(Tree *tree, const Expr *call) {
    const Expr *first = call->operands[0];
    const Expr *second = call->operands[call->index - 1];
    // In PostgreSQL it is that of the left side of the `=` that compares them.
    bool kept =
        family_of(first->type) == FAMILY_INTEGER
            ? family_of(second->type) == FAMILY_INTEGER
            : first->type && !(first->type->flags & TYPE_VARYING) &&
                  family_of(first->type) != FAMILY_OTHER &&
                  (expr_is_untyped(second) || types_same(first->type, second->type) ||
                   (type_is_number(first->type) && family_of(second->type) == FAMILY_INTEGER));
    return is_duckdb(tree) || kept ? first->type : NULL;
}

static const Type *element_of(const Type *array) {
    return family_of(array) == FAMILY_ARRAY ? array->element : NULL;
}

static const Type *nested_result(Tree *tree, const Expr *call, ResultRule rule) {
    const Type *first = call->operands[0]->type;
    const Expr *last = call->operands[call->count - 1];
    switch (rule) {
    case RESULT_ARRAY:
        return type_array_of(tree, is_duckdb(tree) ? first : type_without_size(tree, first));
    case RESULT_ELEMENT:
        return call->index != 1  ? NULL
               : is_duckdb(tree) ? element_of(first)
                                 : type_without_size(tree, element_of(first));
    case RESULT_ELEMENT_SUM:
        return sum_type(tree, element_of(first));
    case RESULT_MAPPED:
        return last->kind == EXPR_CLAUSE && last->index == PART_LAMBDA
                   ? type_array_of(tree, last->operands[last->count - 1]->type)
                   : NULL;
    default: // a percentile
        last = expr_find_part(call, PART_WITHIN);
        last = last && type_is_number(first) ? last->operands[0]->operands[0] : NULL;
        return !last ? NULL : is_duckdb(tree) ? last->type : type_without_size(tree, last->type);
    }
}

static const Type *common_result(Tree *tree, const Exprs *arguments) {
    const Type *common = exprs_common_type(tree, arguments, false);
    bool folds = !(arguments->items[0]->flags & HAS_VARYING);
    EACH (const Expr *const, argument, *arguments) {
        folds |= may_be_constant_null(*argument);
    }
    return folds ? type_unless_folded(tree, common, arguments) : common;
}

static const Type *result_of_arguments(Tree *tree, const Expr *call, ResultRule rule) {
    const Type *first = call->operands[0]->type;
    Exprs arguments = {call->operands, call->index, 0};
    switch (rule) {
    case RESULT_FIRST:
        return first_type(tree, call);
    case RESULT_EXTREME:
        return extreme_type(tree, call);
    case RESULT_COMMON:
        return common_result(tree, &arguments);
    case RESULT_NULLIF:
        return nullif_type(tree, call);
    case RESULT_OF_TEXT: // TRIM(BOTH FROM s) starts with a word
        first =
            call->operands[0]->kind == EXPR_WORD ? call->operands[call->index - 1]->type : first;
        return family_of(first) == FAMILY_TEXT ? text_from(tree, call) : NULL;
    case RESULT_SUM:
        return sum_type(tree, first);
    case RESULT_MATH:
        return math_type(call);
    case RESULT_PART:
        return part_type(tree, call);
    case RESULT_TRUNCATED:
        return truncated_type(tree, call);
    case RESULT_SERIES:
        first = exprs_common_type(tree, &arguments, false);
        return family_of(first) == FAMILY_INTEGER && first->size >= SIZE_INT ? first : NULL;
    default:
        return rule >= RESULT_ORDERED ? nested_result(tree, call, rule)
                                      : number_result(tree, call, rule);
    }
}

static const Type *fixed_result(Tree *tree, const Expr *call, ResultRule rule) {
    static const Type *const types[] = {
        [RESULT_BOOLEAN] = &type_boolean, [RESULT_INT] = &type_int,
        [RESULT_BIGINT] = &type_bigint,   [RESULT_HUGEINT] = &type_hugeint,
        [RESULT_DOUBLE] = &type_double,   [RESULT_DATE] = &type_date,
        [RESULT_INSTANT] = &type_instant, [RESULT_INTERVAL] = &type_interval,
        [RESULT_UUID] = &type_uuid,
    };
    if (rule == RESULT_TEXT || rule == RESULT_TEXTS) {
        return rule == RESULT_TEXT ? text_from(tree, call)
                                   : type_array_of(tree, text_from(tree, call));
    }
    if (rule == RESULT_JSON || rule == RESULT_JSONB) {
        return type_read(tree->worker, tree->dialect,
                         intern_string(tree->worker, rule == RESULT_JSON ? "JSON" : "JSONB"));
    }
    if (rule == RESULT_INSTANT && call->index) { // current_timestamp(3) has that precision
        return NULL;
    }
    // Snowflake counts in NUMBER(18, 0), and T-SQL in INT.
    bool counts_otherwise =
        rule == RESULT_BIGINT && dialect_among(tree->dialect, ONLY(SNOWFLAKE) | ONLY(TSQL));
    return counts_otherwise ? NULL : types[rule];
}

// DISTINCT and IGNORE NULLS look at the whole struct. So does collect_list, which drops nulls.
static bool collects_every_row(const Expr *call) {
    return call->kind == EXPR_AGGREGATE && call->index == 1 && !(call->marks & EXPR_DISTINCT) &&
           !expr_find_part(call, PART_OTHER) &&
           (function_has(call->name, COLLECTS_NULLS) ||
            (call->operands[0]->kind == EXPR_STRUCT && name_is(call->name, "collect_list")));
}

const Type *call_type(Tree *tree, const Expr *call) {
    if (!(call->marks & EXPR_BUILT_IN)) {
        return NULL;
    }
    const Type *first = call->index ? call->operands[0]->type : NULL;
    if (first && first->flags & TYPE_BUILT && collects_every_row(call)) {
        return type_array_of(tree, first);
    }
    const FunctionMeaning *meaning = function_meaning(call->name);
    ResultRule rule = is_duckdb(tree)                         ? meaning->duckdb
                      : tree->dialect->id == DIALECT_POSTGRES ? meaning->postgres
                                                              : meaning->others;
    if (rule == RESULT_CHOICE && call->index == 3) {
        const Type *common = common_of_two(tree, call->operands[1], call->operands[2]);
        return name_is(call->name, "if") ? common : type_unfollowed(tree, common);
    }
    if (rule == RESULT_UNKNOWN || rule == RESULT_CHOICE || tree->dialect->irregular_logic) {
        return NULL;
    }
    if (rule < RESULT_FIRST || !call->index) {
        return rule < RESULT_FIRST   ? fixed_result(tree, call, rule)
               : rule == RESULT_MATH ? &type_double
                                     : NULL;
    }
    const Type *type = type_unfollowed(tree, result_of_arguments(tree, call, rule));
    bool nested = family_of(type) == FAMILY_DECIMAL || family_of(type) >= FAMILY_NULL ||
                  rule >= RESULT_ORDERED;
    for (uint32_t i = 0; is_duckdb(tree) && nested && rule != RESULT_COMMON && i < call->index;
         i++) {
        type = may_be_constant_null(call->operands[i]) ? NULL : type;
    }
    return type;
}

// ---- Arrays, where only that is asked

// BigQuery's functions that build an array or a struct, by a part of their names.
static bool builds_array(const Name *function) {
    static const char *const parts[] = {"array", "split", "_all",        "quantiles",
                                        "top_",  "keys",  "code_points", "struct"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(function->lower->text, parts[i])) {
            return !name_among(function, "array_length array_to_string");
        }
    }
    return false;
}

// The results of a choice have one type, so one that is no array speaks for all.
static bool call_may_be_array(const Tree *tree, const Expr *call) {
    if (!(call->marks & EXPR_BUILT_IN) || builds_array(call->name)) {
        return true;
    }
    bool may = function_meaning(call->name)->laws & PASSES_ARRAYS && call->index;
    uint32_t end = call->kind == EXPR_CALL ? call->index : 1;
    for (uint32_t i = name_is(call->name, "if"); may && i < end; i++) {
        may = expr_may_be_array(tree, call->operands[i]);
    }
    return may;
}

bool expr_may_be_array(const Tree *tree, const Expr *expr) {
    if (expr->size == UINT16_MAX) {
        return true;
    }
    switch ((ExprKind)expr->kind) {
    case EXPR_LITERAL:
        return expr_is_null(expr);
    case EXPR_AND:
    case EXPR_OR:
        return false;
    case EXPR_SUBQUERY:
        return expr->index != USE_EXISTS;
    case EXPR_SETTLED:
        return expr_may_be_array(tree, expr->operands[0]);
    case EXPR_OPERATOR:
        return expr->index == OP_CONCAT ? expr_may_be_array(tree, expr->operands[0]) &&
                                              expr_may_be_array(tree, expr->operands[1])
                                        : name_among(expr->name, "with ungrouped");
    case EXPR_CAST:
        return !expr->type || expr->type->family >= FAMILY_ARRAY ||
               (expr->type->name &&
                (text_starts_with(name_text(expr->type->name->lower), "array") ||
                 text_starts_with(name_text(expr->type->name->lower), "struct")));
    case EXPR_CASE:
        for (uint32_t i = 0; i < expr->count; i++) {
            if (case_gives(expr, i) && !expr_may_be_array(tree, expr->operands[i])) {
                return false;
            }
        }
        return true;
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
        return call_may_be_array(tree, expr);
    default:
        return family_of(expr->type) == FAMILY_OTHER || expr->type->family >= FAMILY_NULL;
    }
}
