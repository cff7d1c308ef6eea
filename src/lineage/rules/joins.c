// Joins that are narrower than they are written, and joins that do nothing.
#include "lineage/rules/rewriter.h"

enum {
    MOST_JOINS = 64, // of one query, for each of which all its conditions are searched
};

static bool any_fails_without(Tree *tree, const Exprs *conditions, uint32_t input) {
    EACH (const Expr *const, condition, *conditions) {
        if (condition_fails_without(tree, *condition, input)) {
            return true;
        }
    }
    return false;
}

// Whether a condition after the join at `place` drops the rows in which `input` is null-extended.
static bool rejects_nulls(Tree *tree, const Query *query, uint32_t place, uint32_t input) {
    for (uint32_t i = place + 1; i < query->inputs.count; i++) {
        const Input *later = &query->inputs.items[i];
        if ((later->join == JOIN_INNER || later->join == JOIN_SEMI) &&
            any_fails_without(tree, &later->on, input)) {
            return true;
        }
    }
    return any_fails_without(tree, &query->conditions, input);
}

Query *narrow_outer_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (query->inputs.count > MOST_JOINS || query_has_other_join(query)) {
        return NULL;
    }
    for (uint32_t i = 1; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        if (input->join < JOIN_LEFT || input->join > JOIN_FULL) {
            continue;
        }
        bool matches = input->query->flags & QUERY_ONE_ROW && !input->on.count &&
                       !query_free(tree, input->query)->count;
        bool extends_right = input->join != JOIN_RIGHT && !matches &&
                             !(i == 1 && query_is_empty(query->inputs.items->query)) &&
                             !rejects_nulls(tree, query, i, input->id);
        bool extends_left = input->join != JOIN_LEFT && !query_is_empty(input->query);
        for (uint32_t j = 0; j < i && extends_left; j++) {
            extends_left = !rejects_nulls(tree, query, i, query->inputs.items[j].id);
        }
        static const JoinKind kinds[2][2] = {{JOIN_INNER, JOIN_LEFT}, {JOIN_RIGHT, JOIN_FULL}};
        if (kinds[extends_left][extends_right] != input->join) {
            Query *narrowed = query_copy(tree, query);
            narrowed->inputs.items[i].join = kinds[extends_left][extends_right];
            return narrowed;
        }
    }
    return NULL;
}

Query *mirror_right_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    uint32_t place = 1;
    while (place < query->inputs.count && query->inputs.items[place].join != JOIN_RIGHT) {
        place++;
    }
    if (place >= query->inputs.count || query_has_lateral(tree, query) ||
        query_has_other_join(query)) {
        return NULL;
    }
    Query *mirrored = query_copy(tree, query);
    if (place > 1) {
        query_enclose(tree, mirrored, place, NULL);
    }
    Input *inputs = mirrored->inputs.items;
    Input optional = inputs[0];
    optional.join = JOIN_LEFT;
    optional.on = inputs[1].on;
    inputs[0] = (Input){.id = inputs[1].id, .query = inputs[1].query};
    inputs[1] = optional;
    return mirrored;
}

// LEFT JOIN u ON ... WHERE u.id IS NULL
Query *find_anti_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 0; i < query->conditions.count && !query_plain_from(query); i++) {
        const Expr *condition = query->conditions.items[i];
        const Input *input =
            plain_operator(condition) == OP_IS_NULL && condition->operands[0]->kind == EXPR_MATCHED
                ? query_input(query, condition->operands[0]->input)
                : NULL;
        if (!input || input->join != JOIN_LEFT) {
            continue;
        }
        Query *anti = query_copy(tree, query);
        Input *own = &anti->inputs.items[input - query->inputs.items];
        exprs_remove(&anti->conditions, i);
        if (!query_reads_input(tree, anti, own)) {
            own->join = JOIN_ANTI;
            own->filters = true;
            return anti;
        }
    }
    return NULL;
}

Query *drop_unread_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    for (uint32_t i = 1; i < query->inputs.count && query->inputs.count <= MOST_JOINS; i++) {
        const Input *input = &query->inputs.items[i];
        bool one_row = input->join == JOIN_INNER && !input->on.count &&
                       input->query->flags & QUERY_ONE_ROW && input->query->flags & QUERY_CLOSED;
        if ((one_row || (input->join == JOIN_LEFT && input->query->unique.count)) &&
            !query_reads_input(tree, query, input) &&
            (one_row || join_matches_once(tree, query, input))) {
            Query *shorter = query_copy(tree, query);
            query_remove_input(shorter, i);
            return shorter;
        }
    }
    return NULL;
}

// Whether the conditions equate each column of some key between two reads of one query.
static bool share_key(Tree *tree, const Query *query, const Input *first, const Input *second) {
    EACH (const Key, key, first->query->unique) {
        bool whole = key->columns.count;
        EACH (const uint32_t, index, key->columns) {
            const Type *type = first->query->heading.columns.items[*index].type;
            Exprs equals = query_equals(tree, query, expr_column(tree, first->id, *index, type));
            whole &= exprs_find(tree, &equals, expr_column(tree, second->id, *index, type)) >= 0 ||
                     !GUARD(same_row);
        }
        if (whole && tree_trusts(tree, key->test)) {
            return true;
        }
    }
    return false;
}

static bool may_be_dropped(Tree *tree, const Input *input) {
    return input->join == JOIN_INNER && input->query->unique.count &&
           !query_free(tree, input->query)->count;
}

Query *drop_self_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    const Input *inputs = query->inputs.items;
    for (uint32_t i = 1;
         i < query->inputs.count && query->inputs.count <= MOST_JOINS && !query_plain_from(query);
         i++) {
        for (uint32_t j = 0; j < i && may_be_dropped(tree, &inputs[i]); j++) {
            // A limit may keep other rows each time that it is read.
            if (!may_be_dropped(tree, &inputs[j]) || inputs[i].query->kind != QUERY_SCAN ||
                inputs[i].query->parent != inputs[j].query->parent ||
                !share_key(tree, query, &inputs[j], &inputs[i])) {
                continue;
            }
            const Columns *columns = &inputs[j].query->heading.columns;
            const Expr **same = NEW_ARRAY(tree->arena, const Expr *, columns->count);
            for (uint32_t k = 0; k < columns->count; k++) {
                same[k] = expr_column(tree, inputs[j].id, k, columns->items[k].type);
            }
            Query *shorter = query_copy(tree, query);
            query_substitute(tree, shorter,
                             (Substitution){inputs[i].id, same, constant_boolean(tree, true)});
            query_remove_input(shorter, i);
            return shorter;
        }
    }
    return NULL;
}
