// The types of expressions. Those of DuckDB and PostgreSQL are held against the engines by
// tests/oracle/test_types.py. Other dialects get only what their manuals leave no doubt of.
#include "lineage/facts/facts.h"
#include "sql/functions.h"

#include <errno.h>

enum {
    LARGEST_STRUCT = 512, // fields at all depths
    WIDEST_DECIMAL = 38,
};

static bool is_duckdb(const Tree *tree) {
    return tree->dialect->id == DIALECT_DUCKDB;
}

static bool is_tested(const Tree *tree) {
    return dialect_among(tree->dialect, TESTED);
}

// ---- Literals

bool expr_integer_literal(const Expr *expr, int64_t *value) {
    bool negative = expr_operator_of(expr) == OP_NEGATE && hash_is_zero(expr->word);
    const Expr *digits = negative ? expr->operands[0] : expr;
    if (!expr_is_literal(digits, NODE_NUMBER) ||
        strspn(digits->name->text, "0123456789") != digits->name->length) {
        return false;
    }
    errno = 0;
    *value = strtoll(digits->name->text, NULL, 10);
    *value = negative ? -*value : *value;
    return !errno;
}

// DuckDB reads -(1) and - -1 as literals, which take their type from what they stand beside.
static bool is_hidden_literal(const Tree *tree, const Expr *negation) {
    int64_t value = 0;
    return tree->dialect->id == DIALECT_DUCKDB && !expr_integer_literal(negation, &value) &&
           expr_integer_literal(negation->operands[0], &value);
}

bool integer_fits(int64_t value, const Type *type) {
    int64_t most = type->size == SIZE_TINYINT    ? INT8_MAX
                   : type->size == SIZE_SMALLINT ? INT16_MAX
                   : type->size == SIZE_INT      ? INT32_MAX
                                                 : INT64_MAX;
    return value <= most && value >= -most - 1;
}

static const Type *number_type(Tree *tree, const Expr *literal) {
    const char *text = literal->name->text;
    int64_t value = 0;
    if (expr_integer_literal(literal, &value)) {
        // With a sign before it, the first that is too large may or may not be.
        return value == (int64_t)INT32_MAX + 1 ? NULL
               : value <= INT32_MAX            ? &type_int
                                               : &type_bigint;
    }
    const char *point = strchr(text, '.');
    size_t length = literal->name->length;
    if (strspn(text, "0123456789.e+-") != length || (!point && !strchr(text, 'e'))) {
        return NULL;
    }
    if (!is_duckdb(tree) || strchr(text, 'e')) {
        return is_duckdb(tree) ? &type_double : &type_numeric;
    }
    Type decimal = {.family = FAMILY_DECIMAL, .size = (int32_t)length - 1};
    decimal.scale = (int32_t)(text + length - point) - 1;
    return length <= WIDEST_DECIMAL ? type_copy(tree->arena, decimal) : NULL;
}

static const Type *literal_type(Tree *tree, const Expr *literal) {
    if (literal->index == NODE_CONSTANT) {
        return expr_is_null(literal)                     ? &type_null
               : name_among(literal->name, "true false") ? &type_boolean
                                                         : NULL;
    }
    return !is_tested(tree)                ? NULL
           : literal->index == NODE_STRING ? &type_text
                                           : number_type(tree, literal);
}

bool expr_is_untyped(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && (expr->index == NODE_STRING || expr_is_null(expr));
}

// ---- Arrays and structs

const Type *type_array_of(Tree *tree, const Type *element) {
    if (!element || element->family == FAMILY_NULL ||
        (!is_tested(tree) && !(element->flags & TYPE_BUILT))) {
        return NULL;
    }
    if (element->family == FAMILY_ARRAY) { // PostgreSQL's have no number of dimensions
        element = type_unfollowed(tree, element);
        if (!is_duckdb(tree)) {
            return element;
        }
    }
    return type_copy(tree->arena, (Type){.family = FAMILY_ARRAY, .element = element});
}

const Type *type_of_struct(Tree *tree, Fields fields) {
    Type type = {.family = FAMILY_STRUCT, .flags = TYPE_BUILT, .fields = fields};
    EACH (const Field, field, fields) {
        const Type *inner = type_built(field->type);
        type.size += 1 + (inner ? inner->size : 0);
        if (type.size > LARGEST_STRUCT) {
            return NULL;
        }
    }
    return fields.count ? type_copy(tree->arena, type) : NULL;
}

const Type *type_names_alone(Tree *tree, const Type *type) {
    const Type *built = type_built(type);
    if (!built) {
        return NULL;
    }
    Fields fields = {0};
    EACH (const Field, field, built->fields) {
        Field named = *field;
        named.type = type_names_alone(tree, field->type);
        PUSH(tree->arena, fields, named);
    }
    const Type *names = type_of_struct(tree, fields);
    return built == type ? names : type_array_of(tree, names);
}

const Type *type_unfollowed(Tree *tree, const Type *type) {
    if (!type_built(type)) {
        return type;
    }
    Type copy = *type;
    copy.flags &= ~TYPE_BUILT;
    copy.element = type_unfollowed(tree, type->element);
    copy.fields = (Fields){0};
    EACH (const Field, field, type->fields) {
        Field plain = *field;
        plain.type = type_unfollowed(tree, field->type);
        PUSH(tree->arena, copy.fields, plain);
    }
    return type_copy(tree->arena, copy);
}

bool field_lines_up(const Tree *tree, const Field *field, const Name *key) {
    return !field->key || field->key == key || (key && tree->dialect->structs_by_place);
}

// ---- The common type

typedef VECTOR(const Type *) Types;

static const Type *common_type(Tree *tree, const Types *all);

static const Type *common_struct(Tree *tree, const Types *types) {
    const Type *first = types->items[0];
    bool built = true;
    EACH (const Type *const, type, *types) {
        built &= ((*type)->flags & TYPE_BUILT) != 0;
        if ((*type)->fields.count != first->fields.count) {
            return NULL;
        }
    }
    Fields fields = {0};
    for (uint32_t i = 0; i < first->fields.count; i++) {
        Field field = first->fields.items[i];
        Types parts = {0};
        bool spelled_alike = true;
        EACH (const Type *const, type, *types) {
            const Field *other = &(*type)->fields.items[i];
            if (!field_lines_up(tree, other, field.key)) {
                return NULL;
            }
            spelled_alike &= other->name == field.name;
            PUSH(tree->arena, parts, other->type);
        }
        field.type = common_type(tree, &parts);
        field.type = spelled_alike ? field.type : type_names_alone(tree, field.type);
        PUSH(tree->arena, fields, field);
    }
    const Type *common = type_of_struct(tree, fields);
    return built ? common : type_unfollowed(tree, common);
}

const Type *type_without_size(Tree *tree, const Type *type) {
    if (family_of(type) == FAMILY_ARRAY) {
        return type_array_of(tree, type_without_size(tree, type->element));
    }
    if (family_of(type) == FAMILY_TEXT && type->size != UNLIMITED) {
        return type_copy(tree->arena,
                         (Type){.family = FAMILY_TEXT, .flags = type->flags, .size = UNLIMITED});
    }
    bool sized = type && (type->family == FAMILY_OTHER || type->flags & TYPE_BY_NAME) &&
                 strchr(type->name->text, '(');
    return family_of(type) == FAMILY_DECIMAL ? &type_numeric : sized ? NULL : type;
}

static const Type *common_number(Tree *tree, const Type *a, const Type *b) {
    if (a->family == b->family && a->family != FAMILY_DECIMAL) {
        return a->size >= b->size ? a : b;
    }
    if (a->family == FAMILY_FLOAT || b->family == FAMILY_FLOAT) {
        return a->family == FAMILY_FLOAT ? a : b;
    }
    if (!is_duckdb(tree)) {
        return &type_numeric;
    }
    int32_t scale = a->scale > b->scale ? a->scale : b->scale;
    int32_t whole =
        a->size - a->scale > b->size - b->scale ? a->size - a->scale : b->size - b->scale;
    bool both = a->family == b->family;
    if (whole + scale > WIDEST_DECIMAL && both) {
        return NULL;
    }
    int32_t size = whole + scale > WIDEST_DECIMAL ? WIDEST_DECIMAL : whole + scale;
    return type_copy(tree->arena, (Type){.family = FAMILY_DECIMAL, .size = size, .scale = scale});
}

static const Type *common_scalar(Tree *tree, const Type *a, const Type *b) {
    if (!a || !b || (a->flags | b->flags) & TYPE_VAGUE) {
        return NULL;
    }
    unsigned collated = a->flags & b->flags & TYPE_BINARY ? 0 : TYPE_BINARY;
    if (types_same(a, b) || !is_tested(tree) || (a->flags | b->flags) & TYPE_BY_NAME) {
        return types_same(a, b) ? type_flagged(tree->arena, a, 0, collated) : NULL;
    }
    if (type_is_number(a) && type_is_number(b)) {
        return common_number(tree, a, b);
    }
    if (a->family == FAMILY_TEXT && b->family == FAMILY_TEXT &&
        !((a->flags ^ b->flags) & (TYPE_VARYING | TYPE_PADDED))) {
        return type_flagged(tree->arena, type_without_size(tree, a), 0, collated);
    }
    bool moments = a->family >= FAMILY_DATE && a->family <= FAMILY_INSTANT &&
                   b->family >= FAMILY_DATE && b->family <= FAMILY_INSTANT;
    return !moments ? NULL : a->family > b->family ? a : b;
}

static const Type *common_type(Tree *tree, const Types *all) {
    Types types = {0};
    Types elements = {0};
    uint32_t structs = 0;
    EACH (const Type *const, type, *all) {
        if (!*type) {
            return NULL;
        }
        if ((*type)->family != FAMILY_NULL) {
            PUSH(tree->arena, types, *type);
        }
        if ((*type)->family == FAMILY_ARRAY) {
            PUSH(tree->arena, elements, (*type)->element);
        }
        structs += (*type)->family == FAMILY_STRUCT;
    }
    if (!types.count || elements.count || structs) {
        return !types.count                    ? &type_null
               : elements.count == types.count ? type_array_of(tree, common_type(tree, &elements))
               : structs == types.count        ? common_struct(tree, &types)
                                               : NULL;
    }
    const Type *common = tree->dialect->irregular_logic ? NULL : types.items[0];
    for (uint32_t i = 1; i < types.count; i++) {
        common = common_scalar(tree, common, types.items[i]);
    }
    return common;
}

// The literals among some choices, which adapt to the others.
typedef struct {
    uint32_t strings, nulls, integers;
    int64_t least, most;
} Literals;

static const Type *with_integers(Tree *tree, const Type *type, const Literals *literals) {
    bool small =
        integer_fits(literals->least, &type_int) && integer_fits(literals->most, &type_int);
    const Type *own = small ? &type_int : &type_bigint;
    if (!is_tested(tree)) {
        bool holds = small && type && !(type->flags & TYPE_VAGUE) && !type->scale &&
                     type->family != FAMILY_FLOAT && type_holds(type, &type_int);
        return holds ? type : NULL;
    }
    if (is_duckdb(tree) && family_of(type) == FAMILY_INTEGER && type->size < SIZE_INT) {
        // One takes its neighbour's type if it fits, and two that meet first are an INTEGER.
        return literals->integers + literals->nulls > 1 ? NULL
               : integer_fits(literals->most, type)     ? type
                                                        : own;
    }
    return family_of(type) == FAMILY_NULL ? own : common_scalar(tree, type, own);
}

// In PostgreSQL a literal that is all of a branch's column still adapts.
static const Expr *as_choice(const Tree *tree, const Expr *expr) {
    bool adapts = expr->marks & EXPR_IN_BRANCH && expr->index && !is_duckdb(tree);
    return adapts ? expr->operands[1] : expr;
}

const Type *exprs_common_type(Tree *tree, const Exprs *choices, bool nullable) {
    EACH (const Expr *const, choice, *choices) {
        if (!(*choice)->type && (*choice)->flags & HAS_VARYING) {
            return NULL;
        }
    }
    Literals literals = {.nulls = nullable};
    Types types = {0};
    EACH (const Expr *const, entry, *choices) {
        const Expr *choice = as_choice(tree, *entry);
        int64_t value = 0;
        if (expr_is_untyped(choice)) {
            ++*(expr_is_null(choice) ? &literals.nulls : &literals.strings);
        } else if (expr_integer_literal(choice, &value) && value != INT32_MIN) {
            literals.least = literals.integers && literals.least < value ? literals.least : value;
            literals.most = literals.integers++ && literals.most > value ? literals.most : value;
        } else {
            PUSH(tree->arena, types, choice->type);
        }
    }
    const Type *type = common_type(tree, &types);
    type = literals.integers ? with_integers(tree, type, &literals) : type;
    if (family_of(type) == FAMILY_NULL) {
        return !is_tested(tree) ? NULL : literals.strings || !is_duckdb(tree) ? &type_text : type;
    }
    if (literals.strings && (!is_tested(tree) || type_built(type) ||
                             (is_duckdb(tree) && literals.strings + literals.nulls > 1 &&
                              family_of(type) != FAMILY_TEXT))) {
        return NULL;
    }
    bool resized = tree->dialect->id == DIALECT_POSTGRES && literals.strings + literals.nulls;
    return resized && !type_built(type) ? type_without_size(tree, type) : type;
}

// ---- By the kind of expression

const Type *text_from(Tree *tree, const Expr *expr) {
    bool binary = true;
    EACH_OPERAND(operand, expr) {
        const Type *type = (*operand)->type;
        binary &= (*operand)->kind == EXPR_WORD ||
                  (family_of(type) != FAMILY_OTHER && type->family < FAMILY_ARRAY &&
                   (type->family != FAMILY_TEXT || type->flags & TYPE_BINARY));
    }
    return type_flagged(tree->arena, &type_text, 0, binary ? 0 : TYPE_BINARY);
}

static const Type *other_operator_type(Tree *tree, const Expr *expr) {
    const Name *name = expr->name;
    const Type *first = expr->count ? expr->operands[0]->type : NULL;
    const Expr *last = expr->count ? expr->operands[expr->count - 1] : NULL;
    if (!is_tested(tree) || !last) {
        return NULL;
    }
    if ((last->kind == EXPR_SUBQUERY && last->index == USE_VALUES) || name_is(name, "= any")) {
        return &type_boolean;
    }
    if (name_is(name, "collate")) {
        return family_of(first) == FAMILY_TEXT ? type_flagged(tree->arena, first, 0, TYPE_BINARY)
                                               : NULL;
    }
    if (name_is(name, "comprehension")) {
        const Expr *lambda = expr->operands[1];
        return type_array_of(tree,
                             type_unfollowed(tree, lambda->operands[lambda->count - 1]->type));
    }
    if (name_is(name, "//") && expr->count == 2 && family_of(first) == FAMILY_INTEGER &&
        family_of(last->type) == FAMILY_INTEGER) {
        return arithmetic_type(tree, OP_MODULO, expr->operands[0], last);
    }
    return name_is(name, "->>") ? type_flagged(tree->arena, &type_text, 0, TYPE_BINARY)
           : name_is(name, "slice") && family_of(first) == FAMILY_ARRAY
               ? type_unfollowed(tree, first)
               : NULL;
}

static const Type *operator_type(Tree *tree, const Expr *expr) {
    Operator symbol = expr_operator_of(expr);
    if (symbol >= OP_ADD && symbol <= OP_CONCAT) {
        const Type *type = arithmetic_type(tree, symbol, expr->operands[0], expr->operands[1]);
        return family_of(type) == FAMILY_TEXT ? text_from(tree, expr) : type;
    }
    if (symbol == OP_NEGATE) {
        const Type *type = expr->operands[0]->type;
        return !is_tested(tree) || !type_is_number(type) || is_hidden_literal(tree, expr) ? NULL
               : is_duckdb(tree)                                                          ? type
                                 : type_without_size(tree, type);
    }
    if (symbol == OP_INTERVAL) { // in PostgreSQL the fields after the string are part of the type
        return is_duckdb(tree) || (is_tested(tree) && expr->count == 1) ? &type_interval : NULL;
    }
    return symbol == OP_OTHER               ? other_operator_type(tree, expr)
           : tree->dialect->irregular_logic ? NULL
                                            : &type_boolean;
}

const Type *type_unless_folded(Tree *tree, const Type *common, const Exprs *choices) {
    EACH (const Expr *const, choice, *choices) {
        const Type *own = (*choice)->type;
        if (tree->dialect->id == DIALECT_POSTGRES && own && !types_same(own, common) &&
            !types_same(own, type_without_size(tree, own)) && own->family == family_of(common)) {
            return NULL;
        }
    }
    return common;
}

static const Type *case_type(Tree *tree, const Expr *choice) {
    Exprs results = {0};
    bool folds = false;
    for (uint32_t i = 0; i < choice->count; i++) {
        bool is_value = choice->marks & EXPR_SIMPLE && i && !expr_is_null(choice->operands[i]);
        folds |= !case_gives(choice, i) && !is_value && !(choice->operands[i]->flags & HAS_VARYING);
        if (case_gives(choice, i)) {
            if (!choice->operands[i]->type && choice->operands[i]->flags & HAS_VARYING) {
                return NULL;
            }
            PUSH(tree->arena, results, choice->operands[i]);
        }
    }
    const Type *common = exprs_common_type(tree, &results, !case_has_else(choice));
    return folds ? type_unless_folded(tree, common, &results) : common;
}

static const Type *element_type(Tree *tree, const Expr *expr) {
    const Type *array = expr->operands[0]->type;
    if (family_of(array) != FAMILY_ARRAY) {
        return NULL;
    }
    return expr->count > 2 ? type_names_alone(tree, array->element) : array->element;
}

// A constant has the type that nothing around it has changed.
static const Type *settled_type(const Tree *tree, const Expr *constant) {
    return family_of(constant->type) != FAMILY_NULL || is_duckdb(tree) ? constant->type
           : is_tested(tree)                                           ? &type_text
                                                                       : NULL;
}

static const Type *type_of(Tree *tree, const Expr *expr) {
    Exprs operands = {expr->operands, expr->count, 0};
    switch ((ExprKind)expr->kind) {
    case EXPR_LITERAL:
        return literal_type(tree, expr);
    case EXPR_OPERATOR:
        return operator_type(tree, expr);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_MATCHED:
        return tree->dialect->irregular_logic ? NULL : &type_boolean;
    case EXPR_CASE:
        return case_type(tree, expr);
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
        return call_type(tree, expr);
    case EXPR_ARRAY:
        return expr->count ? type_array_of(tree, exprs_common_type(tree, &operands, false)) : NULL;
    case EXPR_BRANCHES:
        return exprs_common_type(tree, &operands, false);
    case EXPR_ELEMENT:
        return element_type(tree, expr);
    case EXPR_SETTLED:
        return settled_type(tree, expr->operands[0]);
    case EXPR_OUTER:
    case EXPR_EQUALS:
        return expr->operands[0]->type;
    default:
        return expr->type;
    }
}

Expr *expr_typed(Tree *tree, Expr *expr) {
    expr->type = type_of(tree, expr);
    return expr;
}

bool expr_may_be_row(const Tree *tree, const Expr *expr) {
    TypeFamily family = family_of(expr->type);
    return tree->dialect->row_types && (family == FAMILY_OTHER || family == FAMILY_STRUCT);
}
