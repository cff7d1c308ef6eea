// IN becomes EXISTS, EXISTS a semi or an anti join, and a semi join an inner join to the keys.
#include "lineage/rules/rewriter.h"

// Whether `x IN (SELECT y ...)` compares as `x = y` does.
static bool compares_as_equality(const Site *site, const Expr *subject, const Query *query) {
    const Column *column = query->heading.columns.items;
    Hash identity = expr_type_identity(site->tree, site->query, subject);
    return types_compare_exactly(subject->type, column->type) ||
           (site->tree->dialect->id != DIALECT_DUCKDB && !hash_is_zero(identity) &&
            hash_equal(identity, column->type_identity)) ||
           dialect_among(site->tree->dialect,
                         ONLY(POSTGRES) | ONLY(SNOWFLAKE) | ONLY(BIGQUERY) | ONLY(TRINO));
}

// The comparison in `x > ANY (...)`, or OP_OTHER.
static Operator quantified(Tree *tree, const Expr *expr, const char *quantifiers) {
    const char *space = expr->name && expr_is_plain(expr) ? strchr(expr->name->text, ' ') : NULL;
    if (!space || expr->count != 2 || expr->operands[1]->kind != EXPR_SUBQUERY ||
        expr->operands[1]->index != USE_VALUES || !word_is_among(text_of(space + 1), quantifiers)) {
        return OP_OTHER;
    }
    Text symbol = {expr->name->text, (size_t)(space - expr->name->text)};
    return operator_find(intern(tree->worker, symbol), true);
}

const Expr *quantifier_as_in(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    bool any = quantified(tree, expr, "any some") == OP_EQUAL;
    return is_tested(tree) && (any || quantified(tree, expr, "all") == OP_UNEQUAL)
               ? expr_test(tree, any ? OP_IN : OP_NOT_IN, expr->operands[0], expr->operands[1])
               : NULL;
}

// EXISTS (SELECT ... FROM values WHERE each subject compares so with its column)
static const Expr *exists_match(Tree *tree, Exprs subjects, Operator comparison,
                                const Query *values) {
    Query *matches = query_new(tree, QUERY_SELECT);
    const Input *input = query_add_input(tree, matches, values, JOIN_INNER);
    for (uint32_t i = 0; i < subjects.count; i++) {
        PUSH(tree->arena, matches->conditions,
             expr_test(tree, comparison, subjects.items[i], input_column(tree, input, i).expr));
    }
    Expr *exists = expr_subquery(tree, query_finished(tree, matches), USE_EXISTS);
    exists->type = &type_boolean;
    return exists;
}

// (a, b) IN (SELECT x, y ...)
static bool compares_by_field(const Expr *row, const Query *values) {
    const Columns *columns = &values->heading.columns;
    bool exact = row->kind == EXPR_STRUCT && row->count > 1 && row->count == columns->count &&
                 !values->heading.as_struct && !values->heading.expands &&
                 !(values->flags & QUERY_REACHES_OUT);
    for (uint32_t i = 0; exact && i < row->count; i++) {
        exact = row->operands[i]->kind == EXPR_COLUMN &&
                !(columns->items[i].flags & COLUMN_LITERAL) &&
                types_compare_exactly(row->operands[i]->type, columns->items[i].type);
    }
    return exact;
}

const Expr *in_as_exists(const Site *site, const Expr *in) {
    Tree *tree = site->tree;
    Operator comparison = is_tested(tree) ? quantified(tree, in, "any some") : OP_OTHER;
    Operator symbol = operator_compares(comparison) ? OP_IN : plain_operator(in);
    comparison = operator_compares(comparison) ? comparison : OP_EQUAL;
    if ((symbol != OP_IN && symbol != OP_NOT_IN) || in->count != 2 ||
        in->operands[1]->kind != EXPR_SUBQUERY || in->operands[1]->index != USE_VALUES ||
        !expr_is_plain(in->operands[1])) {
        return NULL;
    }
    const Expr *subject = in->operands[0];
    const Query *values = in->operands[1]->query;
    const Column *column = values->heading.columns.items;
    if (plain_operator(in) == OP_IN && site->as_condition && is_tested(tree) &&
        compares_by_field(subject, values)) {
        return exists_match(tree, expr_operands(subject), OP_EQUAL, values);
    }
    if (values->heading.columns.count != 1 || values->heading.as_struct || column->remainder ||
        column->flags & (COLUMN_EXPANDS | COLUMN_LITERAL) || !expr_is_scalar(subject) ||
        subject->flags & (HAS_SUBQUERY | HAS_PARAMETER) || subject->kind == EXPR_LITERAL ||
        subject->kind == EXPR_STRUCT || subject->kind == EXPR_OPAQUE ||
        family_of(subject->type) > FAMILY_UUID || values->flags & QUERY_REACHES_OUT ||
        !compares_as_equality(site, subject, values)) {
        return NULL;
    }
    // Where a null may make it neither true nor false, only its being true is the same.
    bool two_valued = column->flags & COLUMN_NOT_NULL && !expr_may_be_row(tree, subject) &&
                      site_never_null(site, subject) && tree_trusts(tree, column->test);
    if (!two_valued && !(site->as_condition && (symbol == OP_IN || !GUARD(null_in_list)))) {
        return NULL;
    }
    const Expr *exists = exists_match(tree, (Exprs){&subject, 1, 0}, comparison, values);
    return symbol == OP_IN ? exists : expr_test(tree, OP_NOT, exists, NULL);
}

// The query whose rows a condition asks for, or NULL.
static const Query *rows_asked_for(const Expr *condition, JoinKind *join) {
    Operator symbol = plain_operator(condition);
    *join = symbol == OP_NOT ? JOIN_ANTI : JOIN_SEMI;
    const Expr *exists = symbol == OP_NOT ? condition->operands[0] : condition;
    return exists->kind == EXPR_SUBQUERY && exists->index == USE_EXISTS && expr_is_plain(exists)
               ? exists->query
               : NULL;
}

bool expr_reads_outside(Tree *tree, const Query *query, const Expr *expr) {
    Numbers ids = {0};
    expr_add_reads(tree, expr, &ids);
    EACH (const uint32_t, id, ids) {
        if (!query_input(query, *id)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    Query *inner;
    uint32_t id;
} Exposure;

static const Expr *read_through(Tree *tree, const Expr *expr, void *context) {
    const Exposure *exposure = context;
    bool own = (expr->kind == EXPR_COLUMN || expr->kind == EXPR_MATCHED) &&
               query_input(exposure->inner, expr->input);
    return own ? query_expose(tree, exposure->inner, exposure->id, expr) : NULL;
}

bool subquery_decorrelate(Tree *tree, const Query *subquery, Input *input, const Expr **value) {
    input->id = ++tree->inputs;
    input->query = subquery;
    if (value) {
        *value = input_column(tree, input, 0).expr;
    }
    if (subquery->kind == QUERY_SELECT && query_is_regular(subquery)) {
        Query *inner = query_renumbered(tree, subquery);
        Exprs all = inner->conditions;
        inner->conditions = (Exprs){0};
        const Column *first = inner->heading.columns.items;
        inner->heading = (Heading){0};
        if (value) {
            *value = expr_replace(tree, first->expr, read_through, &(Exposure){inner, input->id});
        }
        EACH (const Expr *const, condition, all) {
            if (expr_reads_outside(tree, inner, *condition)) {
                const Expr *outside =
                    expr_replace(tree, *condition, read_through, &(Exposure){inner, input->id});
                PUSH(tree->arena, input->on, outside);
            } else {
                PUSH(tree->arena, inner->conditions, *condition);
            }
        }
        input->query = query_finished(tree, inner);
    }
    return !query_free(tree, input->query)->count;
}

Query *exists_as_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 0; i < query->conditions.count; i++) {
        Input input = {.filters = true};
        const Query *subquery = rows_asked_for(query->conditions.items[i], &input.join);
        if (subquery && subquery_decorrelate(tree, subquery, &input, NULL)) {
            Query *joined = query_copy(tree, query);
            exprs_remove(&joined->conditions, i);
            PUSH(tree->arena, joined->inputs, input);
            return joined;
        }
    }
    return NULL;
}

// What the condition equates in the input with something outside, so that one value alone can
// match.
static const Expr *joined_key(Tree *tree, const Query *query, const Input *input,
                              const Expr *condition) {
    for (uint32_t side = 0; side < 2 && plain_operator(condition) == OP_EQUAL; side++) {
        const Expr *key = condition->operands[side];
        const Expr *other = condition->operands[1 - side];
        if (expr_reads_only(tree, key, input->id) && !(key->flags & HAS_SUBQUERY) &&
            !expr_reads_input(tree, other, input->id) &&
            (compares_as_grouped(tree, query, key, other) || !GUARD(key_types))) {
            return key;
        }
    }
    return NULL;
}

// Makes `joined` an inner join to the distinct keys by which `input` matches, if it has such.
static bool keys_of(Tree *tree, const Query *query, const Input *input, Input *joined) {
    Query *keys = query_new(tree, QUERY_AGGREGATE);
    keys->flags = QUERY_GROUPED | QUERY_UNIQUE;
    PUSH(tree->arena, keys->inputs, (Input){.id = input->id, .query = input->query});
    *joined = (Input){.id = ++tree->inputs};
    EACH (const Expr *const, entry, input->on) {
        const Expr *condition = *entry;
        const Expr *key = joined_key(tree, query, input, condition);
        if (expr_reads_only(tree, condition, input->id)) {
            PUSH(tree->arena, keys->conditions, condition);
        } else if (key) {
            PUSH(tree->arena, keys->keys, key);
            const Expr *value = query_expose(tree, keys, joined->id, key);
            bool left = key == condition->operands[0];
            PUSH(tree->arena, joined->on,
                 expr_test(tree, OP_EQUAL, left ? value : condition->operands[0],
                           left ? condition->operands[1] : value));
        } else if (expr_reads_input(tree, condition, input->id)) {
            return false;
        } else {
            PUSH(tree->arena, joined->on, condition);
        }
    }
    joined->query = query_finished(tree, query_renumbered(tree, keys));
    return true;
}

Query *semi_join_as_inner(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    EACH (const Input, input, query->inputs) {
        bool plain = input->join == JOIN_SEMI && !query_free(tree, input->query)->count &&
                     !query_is_function(input->query);
        Input joined;
        if (plain && keys_of(tree, query, input, &joined)) {
            Query *inner = query_copy(tree, query);
            inner->inputs.items[input - query->inputs.items] = joined;
            return inner;
        }
    }
    return NULL;
}

const Expr *exists_as_lookup(Tree *tree, const Query *query, const Query *subquery, Input *lookup) {
    Input rows = {0};
    if (!subquery_decorrelate(tree, subquery, &rows, NULL)) {
        return NULL;
    }
    Query *joined = query_copy(tree, query);
    PUSH(tree->arena, joined->inputs, rows);
    if (!keys_of(tree, joined, &rows, lookup)) {
        return NULL;
    }
    lookup->join = JOIN_LEFT;
    return expr_test(tree, OP_IS_NOT_NULL, expr_matched(tree, lookup->id), NULL);
}
