// Aggregates, and groupings that have needless keys or merge nothing.
#include "lineage/rules/rewriter.h"

unsigned aggregate_laws(const Expr *call) {
    return call->marks & EXPR_BUILT_IN ? function_meaning(call->name)->laws : 0;
}

bool aggregate_is_simple(const Expr *call) {
    return call->kind == EXPR_AGGREGATE && call->marks & EXPR_BUILT_IN &&
           call->index == call->count && call->count <= 1;
}

const Expr *aggregate_call(Tree *tree, const char *name, const Expr *argument) {
    Expr *call = expr_new(tree, EXPR_AGGREGATE, intern_string(tree->worker, name));
    call->marks = EXPR_BUILT_IN;
    if (argument) {
        expr_add(tree, call, argument, ROLE_AGGREGATION);
    }
    call->index = call->count;
    return expr_typed(tree, call);
}

bool aggregate_ignores_repeats(const Expr *call) {
    return call->marks & EXPR_BUILT_IN && !(call->marks & EXPR_ORDERED) &&
           (aggregate_laws(call) & IGNORES_REPEATS ||
            (call->marks & EXPR_DISTINCT && aggregate_laws(call) & SKIPS_NULLS));
}

bool query_is_grouping(const Query *query) {
    return query->kind == QUERY_AGGREGATE && query->flags & QUERY_UNIQUE && query_is_regular(query);
}

static const Expr *choice_of(Tree *tree, const Expr *condition, const Expr *value,
                             const Expr *otherwise) {
    Expr *choice = expr_of(tree, EXPR_CASE, condition, ROLE_CONDITIONAL);
    expr_add(tree, choice, value, ROLE_TRANSFORMATION);
    if (otherwise) {
        expr_add(tree, choice, otherwise, ROLE_TRANSFORMATION);
    }
    return expr_typed(tree, choice);
}

// ---- Calls

// sum(x) FILTER (WHERE c) as sum(CASE WHEN c THEN x END).
const Expr *filter_as_case(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    const Expr *filter = call->index < call->count ? call->operands[call->index] : NULL;
    if (!is_tested(tree) || !filter || filter->index != PART_FILTER || filter->count != 1 ||
        call->index > 1 ||
        !(aggregate_laws(call) & SKIPS_NULLS ||
          (call->marks & EXPR_BUILT_IN && !GUARD(skipped_nulls))) ||
        (call->index &&
         (expr_is_untyped(call->operands[0]) || call->operands[0]->kind == EXPR_STRUCT))) {
        return NULL;
    }
    Exprs operands = {0};
    const Expr *value = call->index ? call->operands[0] : constant_integer(tree, 1, &type_int);
    PUSH(tree->arena, operands, choice_of(tree, filter->operands[0], value, NULL));
    exprs_append(tree, &operands,
                 &(Exprs){call->operands + call->index + 1, call->count - call->index - 1, 0});
    Expr *other = expr_with(tree, call, &operands);
    other->index = 1;
    return other;
}

// With the types that follow once each such name is the column.
static const Expr *without_aggregate_alias(Tree *tree, const Expr *expr) {
    if (expr->marks & EXPR_VERBATIM || expr->flags & HAS_OUTER || expr->size > LARGEST_COMPARED) {
        return expr;
    }
    if (expr->kind == EXPR_EITHER && expr->count == 2 && expr->operands[1]->flags & HAS_AGGREGATE) {
        const Expr *column = expr->operands[0];
        return column->kind == EXPR_POSSIBLE ? column->operands[0] : column;
    }
    Exprs operands = {0};
    bool changed = false;
    EACH_OPERAND(operand, expr) {
        const Expr *own =
            (*operand)->flags & HAS_AGGREGATE ? without_aggregate_alias(tree, *operand) : *operand;
        changed |= own != *operand;
        PUSH(tree->arena, operands, own);
    }
    Expr *settled = changed ? expr_with(tree, expr, &operands) : NULL;
    bool retypes = !expr->type && expr->kind >= EXPR_OPERATOR && expr->kind <= EXPR_AGGREGATE &&
                   expr->kind != EXPR_CAST;
    return !settled ? expr : retypes ? expr_typed(tree, settled) : settled;
}

// HAVING max(n) > 1, beside sum(n) AS n.
const Expr *settle_argument(const Site *site, const Expr *call) {
    const Expr *settled =
        call->marks & EXPR_BUILT_IN ? without_aggregate_alias(site->tree, call) : call;
    return settled == call ? NULL : settled;
}

static const Expr *without_distinct(Tree *tree, const Expr *call) {
    Expr *all = expr_copy(tree, call);
    all->marks &= ~EXPR_DISTINCT;
    return all;
}

// It counts the rows in which its argument is not null, whatever that is.
static const Expr *simplify_count(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    const Expr *value = call->operands[0];
    Query rows = *site->query;
    rows.kind = QUERY_SELECT;
    if ((expr_never_null(tree, &rows, site->present, value) || !GUARD(counted_nulls)) &&
        value->kind != EXPR_STRUCT && !may_turn_null(tree, value)) {
        return aggregate_call(tree, "count", NULL);
    }
    const Expr *one = constant_integer(tree, 1, &type_int);
    bool flags = value->kind == EXPR_CASE && value->count == 2 && expr_is_plain(value) &&
                 is_tested(tree) && !exprs_same(tree, value->operands[1], one) &&
                 expr_never_null(tree, &rows, site->present, value->operands[1]);
    return flags ? aggregate_call(tree, "count", choice_of(tree, value->operands[0], one, NULL))
                 : NULL;
}

const Expr *simplify_aggregate(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    if (!aggregate_is_simple(call) || !call->count || !(aggregate_laws(call) & SKIPS_NULLS)) {
        return NULL;
    }
    const Expr *value = call->operands[0];
    bool counts = name_is(call->name, "count");
    if (expr_is_null(value)) {
        return counts ? constant_integer(tree, 0, call->type) : constant_null(tree, call->type);
    }
    // A group has one value of its keys.
    const Query *query = site->query;
    const Expr *only = (function_meaning(call->name)->others == RESULT_EXTREME ||
                        (name_is(call->name, "sum") && call->marks & EXPR_DISTINCT)) &&
                               query->flags & QUERY_UNIQUE && !(query->flags & QUERY_ONE_ROW) &&
                               exprs_find(tree, &query->keys, value) >= 0 &&
                               expr_is_exact(tree, value)
                           ? expr_converted(tree, value, call->type)
                           : NULL;
    if (only) {
        return only;
    }
    if (!(call->marks & EXPR_DISTINCT)) {
        return counts ? simplify_count(site, call) : NULL;
    }
    Exprs values = {0};
    exprs_append(tree, &values, &site->query->keys);
    PUSH(tree->arena, values, value);
    bool needless =
        aggregate_laws(call) & IGNORES_REPEATS ||
        (!(site->query->flags & QUERY_BY_ALL) && rows_differ_in(tree, site->query, &values));
    return needless ? without_distinct(tree, call) : NULL;
}

// ---- Keys

Query *drop_determined_key(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (!(query->flags & QUERY_GROUPED) || query->keys.count > 4 * LONGEST_LIST) {
        return NULL;
    }
    bool has_keys = false;
    EACH (const Input, input, query->inputs) {
        has_keys |= input->query->unique.count;
    }
    Query *fewer = query_copy(tree, query);
    for (uint32_t i = query->keys.count; i--;) {
        const Expr *key = query->keys.items[i];
        if (key->kind == EXPR_COLUMN && !has_keys && !query->conditions.count) {
            continue;
        }
        Exprs others = {0};
        exprs_append(tree, &others, &fewer->keys);
        exprs_remove(&others, i);
        if (values_determine(tree, query, &others, key)) {
            fewer->keys = others;
        }
    }
    return fewer->keys.count < query->keys.count ? fewer : NULL;
}

// ---- The names of columns under grouping sets

typedef struct {
    const Query *query;
    Hashes names; // that the keys read, in the order in which they first do
    bool unnamed; // they also read a column in some other way
    bool found;
} KeyNames;

static bool is_own_name(const KeyNames *names, const Expr *expr) {
    const Expr *column = expr->kind == EXPR_UNDER && expr->index == UNDER_KEY_NAME
                             ? expr_as_column(expr->operands[0])
                             : NULL;
    return column && query_input(names->query, column->input);
}

// From 1 up, or zero.
static uint32_t place_of_name(const KeyNames *names, Hash name) {
    uint32_t place = names->names.count;
    while (place && !hash_equal(names->names.items[place - 1], name)) {
        place--;
    }
    return place;
}

static const Expr *note_name(Tree *tree, const Expr *expr, void *context) {
    KeyNames *names = context;
    if (!is_own_name(names, expr)) {
        names->unnamed |= expr->kind == EXPR_COLUMN || expr->kind == EXPR_SUBQUERY;
        return NULL;
    }
    if (!place_of_name(names, expr->word)) {
        PUSH(tree->arena, names->names, expr->word);
    }
    return expr;
}

static const Expr *number_name(Tree *tree, const Expr *expr, void *context) {
    KeyNames *names = context;
    if (!is_own_name(names, expr)) {
        return NULL;
    }
    Expr *numbered = expr_copy(tree, expr);
    numbered->index = 0;
    numbered->word =
        (Hash){UNDER_KEY_NAME, GUARD(key_names) ? place_of_name(names, expr->word) : 0};
    names->found = true;
    return numbered;
}

Query *number_key_names(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (!(query->flags & QUERY_SETS) || query->keys.count > LONGEST_LIST) {
        return NULL;
    }
    KeyNames names = {.query = query};
    EACH (const Expr *const, key, query->keys) {
        expr_replace(tree, *key, note_name, &names);
    }
    Query *numbered = names.unnamed ? NULL : query_copy(tree, query);
    if (numbered) {
        query_replace(tree, numbered, number_name, &names);
    }
    return names.found ? numbered : NULL;
}

// ---- Groups of one row

static const Expr *of_one_row(Tree *tree, const Expr *expr, void *context) {
    (void)context;
    if (expr->kind != EXPR_AGGREGATE || !aggregate_is_simple(expr)) {
        return expr->kind == EXPR_SUBQUERY || expr->kind == EXPR_AGGREGATE ? expr : NULL;
    }
    const Expr *value = expr->count ? expr->operands[0] : NULL;
    const Expr *one = constant_integer(tree, 1, expr->type);
    const Expr *result = NULL;
    if (name_is(expr->name, "count")) {
        result = !value || !one ? one
                 : expr_may_be_row(tree, value)
                     ? NULL
                     : choice_of(tree, expr_test(tree, OP_IS_NULL, value, NULL),
                                 constant_integer(tree, 0, expr->type), one);
    } else if (value && function_has(expr->name, KEEPS_ONE_ROW)) {
        result = expr_converted(tree, value, expr->type);
    }
    return result ? result : expr;
}

Query *drop_needless_grouping(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (!query_is_grouping(query) ||
        (!rows_differ_in(tree, query, &query->keys) && GUARD(distinct_key))) {
        return NULL;
    }
    Query *select = query_copy(tree, query);
    query_drop_step(select);
    EACH (Column, column, select->heading.columns) {
        column->expr = expr_replace(tree, column->expr, of_one_row, NULL);
        if (column->expr->flags & HAS_AGGREGATE) {
            return NULL;
        }
    }
    return select;
}
