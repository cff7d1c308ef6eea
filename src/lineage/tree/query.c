#include "lineage/tree/query.h"

Query *query_new(Tree *tree, QueryKind kind) {
    Query *query = NEW(tree->arena, Query);
    query->kind = kind;
    return query;
}

Input *query_add_input(Tree *tree, Query *query, const Query *input, JoinKind join) {
    PUSH(tree->arena, query->inputs, (Input){.id = ++tree->inputs, .join = join, .query = input});
    return &query->inputs.items[query->inputs.count - 1];
}

Column input_column(Tree *tree, const Input *input, uint32_t index) {
    Column column = input->query->heading.columns.items[index];
    column.expr = expr_column(tree, input->id, index, column.type);
    column.flags &= ~COLUMN_LITERAL;
    column.typing = 0;
    return column;
}

Query *query_over(Tree *tree, QueryKind kind, const Query *input) {
    Query *query = query_new(tree, kind);
    const Input *only = query_add_input(tree, query, input, JOIN_INNER);
    uint32_t count = input->heading.columns.count;
    query->heading.first_wins = input->heading.first_wins;
    query->heading.as_struct = input->heading.as_struct;
    query->heading.columns =
        (Columns){arena_take(tree->arena, count * sizeof(Column)), count, count};
    for (uint32_t i = 0; i < count; i++) {
        query->heading.columns.items[i] = input_column(tree, only, i);
    }
    return query;
}

#define OWN(arena, vector)                                                                         \
    ((vector).items = arena_copy(arena, (vector).items, (vector).count * sizeof *(vector).items),  \
     (vector).capacity = (vector).count)

Query *query_copy(Tree *tree, const Query *query) {
    Query *copy = arena_copy(tree->arena, query, sizeof *query);
    copy->memo = (QueryMemo){0};
    OWN(tree->arena, copy->inputs);
    EACH (Input, input, copy->inputs) {
        OWN(tree->arena, input->on);
    }
    OWN(tree->arena, copy->conditions);
    OWN(tree->arena, copy->keys);
    OWN(tree->arena, copy->heading.columns);
    tree_spend(tree, query->heading.columns.count);
    return copy;
}

const Input *query_input(const Query *query, uint32_t id) {
    const Input *first = query->inputs.items;
    // As bound, the ids rise, and a FROM may have thousands.
    for (uint32_t count = query->inputs.count; count > 8;) {
        uint32_t half = count / 2;
        first += first[half].id <= id ? half : 0;
        count -= half;
    }
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        uint32_t at = (uint32_t)(first - query->inputs.items) + i;
        const Input *input =
            &query->inputs.items[at < query->inputs.count ? at : at - query->inputs.count];
        if (input->id == id) {
            return input;
        }
    }
    return NULL;
}

const Column *query_source(const Query *query, const Expr *expr) {
    const Input *input = expr->kind == EXPR_COLUMN ? query_input(query, expr->input) : NULL;
    return input ? &input->query->heading.columns.items[expr->index] : NULL;
}

uint32_t query_plain_from(const Query *query) {
    uint32_t place = query->inputs.count;
    for (; place; place--) {
        JoinKind join = query->inputs.items[place - 1].join;
        if (join == JOIN_RIGHT || join == JOIN_FULL || join == JOIN_OTHER) {
            break;
        }
    }
    return place;
}

bool input_is_optional(const Query *query, const Input *input) {
    if (input->join != JOIN_INNER && input->join != JOIN_RIGHT) {
        return true;
    }
    return query_plain_from(query) > (uint32_t)(input - query->inputs.items) + 1;
}
