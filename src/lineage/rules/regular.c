// Which queries rules may change.
#include "lineage/rules/rewriter.h"

enum {
    IRREGULAR = HAS_EXPANSION | HAS_DOUBT | HAS_ROWS | HAS_OUTER | HAS_DRAW,
};

static unsigned exprs_flags(const Exprs *exprs) {
    unsigned flags = 0;
    EACH (const Expr *const, expr, *exprs) {
        flags |= (*expr)->flags;
    }
    return flags;
}

static bool reads_all_rows(const Expr *expr) {
    bool reads = expr->kind == EXPR_ROWS || expr->kind == EXPR_ORDER || expr->kind == EXPR_WINDOW ||
                 (expr->flags & HAS_ROWS && expr->size > LARGEST_COMPARED);
    for (uint32_t i = 0; !reads && expr->flags & (HAS_ROWS | HAS_WINDOW) && i < expr->count; i++) {
        reads = reads_all_rows(expr->operands[i]);
    }
    return reads;
}

// Whether an input sees more of the tables before it than one row, as FLATTEN's SEQ does.
static bool sees_rows_before(const Query *query) {
    bool sees = query->flags & QUERY_REACHES_OUT;
    if (query_is_function(query)) {
        sees |= query->detail && reads_all_rows(query->detail);
        EACH (const Expr *const, key, query->keys) {
            sees |= reads_all_rows(*key);
        }
        EACH (const Column, column, query->heading.columns) {
            sees |= reads_all_rows(column->expr);
        }
    }
    return sees;
}

static unsigned condition_flags(const Query *query) {
    unsigned flags = exprs_flags(&query->conditions);
    EACH (const Input, input, query->inputs) {
        flags |= exprs_flags(&input->on) | (sees_rows_before(input->query) ? HAS_ROWS : 0);
    }
    return flags;
}

static unsigned step_flags(const Query *query) {
    unsigned flags = exprs_flags(&query->keys) | (query->detail ? query->detail->flags : 0);
    EACH (const Column, column, query->heading.columns) {
        flags |= column->expr ? column->expr->flags : 0;
    }
    return flags;
}

bool query_is_regular(const Query *query) {
    bool modelled = (query->kind >= QUERY_SELECT && query->kind <= QUERY_LIMIT) ||
                    (query->kind >= QUERY_UNION && query->kind <= QUERY_EXCEPT) ||
                    query->kind == QUERY_VALUES;
    if (!modelled ||
        query->flags & (QUERY_IRREGULAR | QUERY_VERBATIM | QUERY_REDRAWS | QUERY_REACHES_OUT |
                        QUERY_SHUFFLES) ||
        (query_joins(query) ? !query->inputs.count : query->detail || !hash_is_zero(query->word))) {
        return false;
    }
    unsigned foreign = (query->kind == QUERY_AGGREGATE ? 0 : HAS_AGGREGATE) |
                       (query->kind == QUERY_WINDOW ? 0 : HAS_WINDOW);
    return !(condition_flags(query) & (IRREGULAR | HAS_AGGREGATE | HAS_WINDOW)) &&
           !(step_flags(query) & (IRREGULAR | foreign));
}

bool query_reads_order(const Query *query) {
    EACH (const Input, input, query->inputs) {
        if (input->by_order) {
            return true;
        }
    }
    return (query->kind == QUERY_LIMIT && !(query->flags & QUERY_SORTED) &&
            query_limit(query) != 0) ||
           (condition_flags(query) | step_flags(query)) & HAS_ORDER;
}

// The select's joins and conditions go into one of their own, where all rules reach them.
Query *split_irregular(Rewriter *rewriter, const Query *query) {
    if (query_is_regular(query) || query->inputs.count + query->conditions.count < 2 ||
        condition_flags(query) & (IRREGULAR | HAS_AGGREGATE | HAS_WINDOW) ||
        (step_flags(query) & HAS_OUTER) || query->flags & QUERY_REACHES_OUT) {
        return NULL;
    }
    Query *step = query_copy(rewriter->tree, query);
    query_enclose(rewriter->tree, step, step->inputs.count, NULL);
    return step;
}

int64_t query_limit(const Query *query) {
    const Expr *counts = query->kind == QUERY_LIMIT ? query->detail : NULL;
    int64_t rows = -1;
    bool plain = counts && counts->count == 2 && name_is(counts->operands[0]->name, "limit") &&
                 expr_is_literal(counts->operands[1], NODE_NUMBER) &&
                 expr_integer_literal(counts->operands[1], &rows);
    return plain ? rows : -1;
}
