// Whether two expressions have one type, even if nobody knows which: `raw.orders.id` has the same
// wherever it is read, and so has anything that is computed from it in the same way.
#include "lineage/facts/facts.h"

enum {
    LARGEST_STUDIED = 512,
    LONGEST_PLAIN_NUMBER = 9,
};

// What a literal adds to the type of a sum or a choice, whatever its value.
static Hash literal_class(const Tree *tree, const Expr *literal) {
    const char *text = literal->name->text;
    size_t length = literal->name->length;
    if (literal->index == NODE_STRING) { // VARCHAR(n)
        return (Hash){NODE_STRING,
                      dialect_among(tree->dialect, TESTED | ONLY(BIGQUERY)) ? 0 : length};
    }
    if (strspn(text, "0123456789.") != length || length > LONGEST_PLAIN_NUMBER) {
        return literal->name->hash;
    }
    // DuckDB gives a whole number the type of its neighbour, if it fits.
    long value = strtol(text, NULL, 10);
    uint64_t width =
        (value > INT8_MAX) + (value > UINT8_MAX) + (value > INT16_MAX) + (value > UINT16_MAX);
    return (Hash){NODE_NUMBER | width << 8, length << 8 | strcspn(text, ".")};
}

static bool decides_no_type(const Expr *expr, uint32_t index) {
    const Expr *operand = expr->operands[index];
    return expr->kind == EXPR_CASE
               ? !case_gives(expr, index)
               : operand->kind == EXPR_CLAUSE && operand->index <= PART_LIMIT &&
                     operand->index != PART_WITHIN && operand->index != PART_KEY;
}

static bool takes_any_literal(const Expr *expr, const Expr *operand) {
    Operator symbol = expr_operator_of(expr);
    return operand->kind == EXPR_LITERAL && !(operand->marks & EXPR_UNKNOWN) &&
           (expr->kind == EXPR_CASE || expr->kind == EXPR_SETTLED || expr_calls(expr, "coalesce") ||
            (operand->index == NODE_NUMBER && symbol >= OP_EQUAL && symbol <= OP_MODULO));
}

static Hash identity_of_subquery(const Expr *subquery) {
    const Heading *heading = &subquery->query->heading;
    bool one = heading->columns.count == 1 && !heading->as_struct;
    Hash column = one ? heading->columns.items->type_identity : hash_number(0);
    return hash_is_zero(column) || subquery->index == USE_SCALAR ? column
           : subquery->index == USE_WHOLE                        ? hash_number(0)
                                          : hash_pair(column, hash_number(subquery->index));
}

// A set operation over one type gives that type.
static Hash identity_of_branches(Tree *tree, const Query *query, const Expr *expr) {
    Hash first = expr_type_identity(tree, query, expr->operands[0]);
    Hash all = first;
    bool alike = true;
    for (uint32_t i = 1; i < expr->count && !hash_is_zero(all); i++) {
        Hash own = expr_type_identity(tree, query, expr->operands[i]);
        alike &= hash_equal(own, first);
        all = hash_is_zero(own) ? own : hash_pair(all, own);
    }
    return alike && !(expr->operands[0]->marks & EXPR_IN_BRANCH) ? first : all;
}

Hash expr_type_identity(Tree *tree, const Query *query, const Expr *expr) {
    Hash known = expr->type && expr->kind != EXPR_LITERAL ? type_hash(expr->type) : hash_number(0);
    if (!hash_is_zero(known) || expr->size > LARGEST_STUDIED) {
        return known;
    }
    switch ((ExprKind)expr->kind) {
    case EXPR_COLUMN: {
        const Column *source = query_source(query, expr);
        return source ? source->type_identity : hash_number(0);
    }
    case EXPR_WITHOUT:
    case EXPR_EQUALS:
        return expr_type_identity(tree, query, expr->operands[0]);
    case EXPR_SUBQUERY:
        return identity_of_subquery(expr);
    case EXPR_BRANCHES:
        return identity_of_branches(tree, query, expr);
    case EXPR_STEP: // that of a source is its name
        return query->inputs.count || query->kind != QUERY_OPAQUE || query->detail ? hash_number(0)
                                                                                   : query->word;
    case EXPR_ROWS: // the columns of a PIVOT may come from the data
    case EXPR_ORDER:
    case EXPR_OUTER:
        return hash_number(0);
    default:
        break;
    }
    Hash identity = {expr->kind | (uint64_t)expr->index << 8, tree->dialect->id + 1};
    identity = expr->name ? hash_pair(identity, expr->name->hash) : identity;
    identity = hash_is_zero(expr->word) ? identity : hash_pair(identity, expr->word);
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *operand = expr->operands[i];
        Hash own = decides_no_type(expr, i)           ? hash_number(1)
                   : takes_any_literal(expr, operand) ? literal_class(tree, operand)
                                                      : expr_type_identity(tree, query, operand);
        if (hash_is_zero(own)) {
            return own;
        }
        identity = hash_pair(identity, own);
    }
    return identity;
}

bool exprs_share_type(Tree *tree, const Query *query, const Expr *first, const Expr *second) {
    Hash identity = expr_type_identity(tree, query, first);
    return !hash_is_zero(identity) && first->kind != EXPR_LITERAL &&
           hash_equal(identity, expr_type_identity(tree, query, second));
}

bool expr_is_exact(const Tree *tree, const Expr *expr) {
    return type_is_exact(expr->type) && !(tree->under_setting && expr->type->family == FAMILY_TEXT);
}

bool compares_as_grouped(Tree *tree, const Query *query, const Expr *key, const Expr *other) {
    int64_t value = 0;
    bool whole =
        type_is_number(key->type) && key->type->family != FAMILY_FLOAT && !key->type->scale;
    const Column *column = query_source(query, key);
    return (expr_is_exact(tree, key) && types_compare_exactly(key->type, other->type)) ||
           (expr_integer_literal(other, &value) &&
            (whole || (column && column->flags & COLUMN_POSITIVE))) ||
           exprs_share_type(tree, query, key, other);
}
