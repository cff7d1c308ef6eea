// Derives the facts of a query from those of its inputs.
#include "lineage/facts/facts.h"
#include "sql/functions.h"

enum {
    DEEPEST_CHAIN = 48, // of queries, between two that are folded beforehand
    LARGEST_STUDIED = 512,
};

static bool is_echo(Tree *tree, const Query *query, const Column *first, const Column *later) {
    const Column *one = query_source(query, first->expr);
    const Column *other = query_source(query, later->expr);
    return exprs_same(tree, first->expr, later->expr) ||
           (one && other && first->expr->input == later->expr->input && one->key == other->key &&
            (one->flags | other->flags) & COLUMN_ECHO);
}

static bool counts_from_one(const Expr *expr) {
    expr = expr->kind == EXPR_SETTLED ? expr->operands[0] : expr;
    return expr->kind == EXPR_WINDOW && expr->marks & EXPR_BUILT_IN &&
           function_meaning(expr->name)->laws & COUNTS_FROM_ONE;
}

static void derive_column(Tree *tree, const Query *query, const Exprs *present, Column *column) {
    const Expr *expr = expr_passed_on(column->expr);
    const Column *source = query_source(query, expr);
    bool studied = expr->size <= LARGEST_STUDIED;
    column->type = expr->type;
    column->type_identity = source    ? source->type_identity
                            : studied ? expr_type_identity(tree, query, expr)
                                      : hash_number(0);
    column->flags &= ~(COLUMN_NOT_NULL | COLUMN_POSITIVE | COLUMN_ECHO);
    column->test = NULL;
    if (query->flags & QUERY_SETS || query->kind == QUERY_RECURSION ||
        query->kind == QUERY_OPAQUE) {
        return;
    }
    column->flags |=
        source ? source->flags & COLUMN_POSITIVE : counts_from_one(expr) * COLUMN_POSITIVE;
    bool hopeless = !studied || (source && !(source->flags & COLUMN_NOT_NULL) && !present->count);
    uint32_t tests = tree->tests.count;
    if (!hopeless && expr_never_null(tree, query, present, expr)) {
        column->flags |= COLUMN_NOT_NULL;
        column->test = tests_take(tree, tests);
    }
    tree->tests.count = tests;
}

static bool find_outer(const Expr *expr, void *found) {
    *(bool *)found |= expr->flags & HAS_OUTER;
    return false;
}

static void note_reach(Tree *tree, Query *query) {
    bool reaches = false;
    query->depth = 0;
    EACH (const Input, input, query->inputs) {
        reaches |= input->query->flags & QUERY_REACHES_OUT;
        query->depth = input->query->depth > query->depth ? input->query->depth : query->depth;
    }
    query->flags &= ~(unsigned)QUERY_REACHES_OUT;
    if (!(query->flags & QUERY_CLOSED)) {
        query_walk(tree, query, find_outer, &reaches);
        query->flags |= reaches && query_free(tree, query)->count ? QUERY_REACHES_OUT : 0;
    }
    if (++query->depth > DEEPEST_CHAIN && !query_free(tree, query)->count) {
        PUSH(tree->arena, tree->roots, query);
        tree->deep = true;
        query->depth = 0;
    }
}

const Query *query_complete(Tree *tree, Query *query) {
    query->memo = (QueryMemo){0};
    heading_finish(tree->arena, &query->heading);
    // Each fact remembers the test that it rests on, and is trusted or not where it is used.
    bool trusts = tree->trusts;
    uint32_t tests = tree->tests.count;
    tree->trusts = true;
    Exprs present = query_present(tree, query);
    EACH (Column, column, query->heading.columns) {
        derive_column(tree, query, &present, column);
        const Column *first = query->heading.repeats && column->key
                                  ? heading_column(&query->heading, column->key)
                                  : column;
        column->flags |= first != column && is_echo(tree, query, first, column) ? COLUMN_ECHO : 0;
    }
    query->unique = query_find_keys(tree, query);
    tree->trusts = trusts;
    tree->tests.count = tests;
    note_reach(tree, query);
    query_check(tree, query);
    return query;
}
