// Walks over the tree: what a part of it reads, and whether two parts are the same.
#include "lineage/tree/query.h"

typedef struct {
    Tree *tree;
    ExprVisitor *visit;
    void *context;
    Map seen; // the shared expressions
} Walk;

static void walk_expr(Walk *walk, const Expr *expr) {
    if (expr->marks & EXPR_SHARED) {
        void **slot = map_slot(walk->tree->arena, &walk->seen, map_key(expr));
        if (*slot) {
            return;
        }
        *slot = walk;
    }
    if (walk->visit(expr, walk->context) && expr->count &&
        tree_enter(walk->tree, 4 * DEEPEST_TREE)) {
        EACH_OPERAND(operand, expr) {
            walk_expr(walk, *operand);
        }
        tree_leave(walk->tree);
    }
}

static void walk_all(Walk *walk, const Exprs *exprs) {
    EACH (const Expr *const, expr, *exprs) {
        walk_expr(walk, *expr);
    }
}

void expr_walk(Tree *tree, const Expr *expr, ExprVisitor *visit, void *context) {
    walk_expr(&(Walk){tree, visit, context, {0}}, expr);
}

void query_walk(Tree *tree, const Query *query, ExprVisitor *visit, void *context) {
    Walk walk = {tree, visit, context, {0}};
    EACH (const Input, input, query->inputs) {
        walk_all(&walk, &input->on);
    }
    walk_all(&walk, &query->conditions);
    walk_all(&walk, &query->keys);
    if (query->detail) {
        walk_expr(&walk, query->detail);
    }
    EACH (const Column, column, query->heading.columns) {
        if (column->expr) {
            walk_expr(&walk, column->expr);
        }
    }
}

// ---- What it reads

bool numbers_have(const Numbers *numbers, uint32_t number) {
    EACH (const uint32_t, each, *numbers) {
        if (*each == number) {
            return true;
        }
    }
    return false;
}

typedef struct {
    Tree *tree;
    const Query *own; // whose inputs do not count, or NULL
    Numbers *ids;
} Reads;

static void add_id(const Reads *reads, uint32_t id) {
    tree_spend(reads->tree, reads->ids->count);
    if (!(reads->own && query_input(reads->own, id)) && !numbers_have(reads->ids, id)) {
        PUSH(reads->tree->arena, *reads->ids, id);
    }
}

static void add_free(const Reads *reads, const Query *query) {
    const Numbers *ids = query_free(reads->tree, query);
    EACH (const uint32_t, id, *ids) {
        add_id(reads, *id);
    }
}

static bool add_read(const Expr *expr, void *context) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_MATCHED || expr->kind == EXPR_OUTER) {
        add_id(context, expr->input);
    } else if (expr->kind == EXPR_SUBQUERY) {
        add_free(context, expr->query);
    }
    return expr->flags & HAS_VARYING;
}

void expr_add_reads(Tree *tree, const Expr *expr, Numbers *ids) {
    expr_walk(tree, expr, add_read, &(Reads){tree, NULL, ids});
}

const Numbers *query_free(Tree *tree, const Query *query) {
    static const Numbers none;
    if (query->flags & QUERY_CLOSED || query->memo.free || !tree_enter(tree, 4 * DEEPEST_TREE)) {
        return query->memo.free ? query->memo.free : &none;
    }
    Reads reads = {tree, query, NEW(tree->arena, Numbers)};
    if (query->kind == QUERY_PREVIOUS) {
        add_id(&reads, query->id);
    }
    EACH (const Input, input, query->inputs) {
        add_free(&reads, input->query);
    }
    query_walk(tree, query, add_read, &reads);
    tree_leave(tree);
    ((Query *)query)->memo.free = reads.ids;
    return reads.ids;
}

bool input_is_lateral(Tree *tree, const Query *query, const Input *input) {
    if (input == query->inputs.items || !query_joins(query)) {
        return false;
    }
    const Numbers *ids = query_free(tree, input->query);
    EACH (const uint32_t, id, *ids) {
        if (query_input(query, *id)) {
            return true;
        }
    }
    return false;
}

// ---- Whether two are the same

enum {
    // The marks that leave the meaning as it is.
    INCIDENTAL = EXPR_SHARED | EXPR_OPEN_READ | EXPR_NAMED,
    MOST_UNORDERED = 64,
};

// The queries that are being compared, innermost first. Their inputs correspond by place.
typedef struct Pairing Pairing;
struct Pairing {
    const Query *first, *second;
    const Pairing *outer;
};

static bool same_query(Tree *tree, const Pairing *outer, const Query *first, const Query *second);
static bool same_expr(Tree *tree, const Pairing *pairing, const Expr *first, const Expr *second);

static bool same_id(const Pairing *pairing, uint32_t first, uint32_t second) {
    for (; pairing; pairing = pairing->outer) {
        const Input *one = query_input(pairing->first, first);
        const Input *other = query_input(pairing->second, second);
        if (one || other) {
            return one && other &&
                   one - pairing->first->inputs.items == other - pairing->second->inputs.items;
        }
    }
    return first == second;
}

static bool same_in_order(Tree *tree, const Pairing *pairing, const Expr *const *first,
                          const Expr *const *second, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!same_expr(tree, pairing, first[i], second[i])) {
            return false;
        }
    }
    return true;
}

static bool same_in_any_order(Tree *tree, const Pairing *pairing, const Expr *const *first,
                              const Expr *const *second, uint32_t count) {
    if (count > MOST_UNORDERED) {
        return same_in_order(tree, pairing, first, second, count);
    }
    uint64_t taken = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t j = 0;
        while (j < count && (taken >> j & 1 || !same_expr(tree, pairing, first[i], second[j]))) {
            j++;
        }
        if (j == count) {
            return false;
        }
        taken |= (uint64_t)1 << j;
    }
    return true;
}

static bool same_set(Tree *tree, const Pairing *pairing, const Exprs *first, const Exprs *second) {
    return first->count == second->count &&
           same_in_any_order(tree, pairing, first->items, second->items, first->count);
}

static bool same_operands(Tree *tree, const Pairing *pairing, const Expr *first,
                          const Expr *second) {
    Operator symbol = expr_operator_of(first);
    bool unordered =
        first->marks & EXPR_UNORDERED ||
        (symbol && operator_mirror(symbol) == symbol && !tree->dialect->ordered_equality);
    uint32_t fixed = !unordered ? first->count : symbol == OP_IN || symbol == OP_NOT_IN;
    return same_in_order(tree, pairing, first->operands, second->operands, fixed) &&
           same_in_any_order(tree, pairing, first->operands + fixed, second->operands + fixed,
                             first->count - fixed);
}

static bool same_expr(Tree *tree, const Pairing *pairing, const Expr *first, const Expr *second) {
    if (first->kind != second->kind || first->index != second->index ||
        first->count != second->count || first->name != second->name) {
        return false;
    }
    if (first->kind == EXPR_COLUMN || first->kind == EXPR_MATCHED) {
        return same_id(pairing, first->input, second->input);
    }
    if (!hash_equal(first->word, second->word) || (first->marks ^ second->marks) & ~INCIDENTAL ||
        first->traits != second->traits ||
        (first->kind == EXPR_OUTER ? !same_id(pairing, first->input, second->input)
                                   : first->input != second->input)) {
        return false;
    }
    if (first->kind == EXPR_SUBQUERY) {
        return same_query(tree, pairing, first->query, second->query);
    }
    if (!first->count || (first == second && !pairing) || !tree_enter(tree, 4 * DEEPEST_TREE)) {
        return !tree->exhausted;
    }
    bool same = same_operands(tree, pairing, first, second);
    tree_leave(tree);
    return same;
}

static bool same_parts(Tree *tree, const Pairing *pairing) {
    const Query *first = pairing->first;
    const Query *second = pairing->second;
    for (uint32_t i = 0; i < first->inputs.count; i++) {
        const Input *one = &first->inputs.items[i];
        const Input *other = &second->inputs.items[i];
        if (one->join != other->join || !hash_equal(one->word, other->word) ||
            one->on.count != other->on.count ||
            !same_query(tree, pairing, one->query, other->query) ||
            !(one->join == JOIN_OTHER ? same_in_order : same_in_any_order)(
                tree, pairing, one->on.items, other->on.items, one->on.count)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < first->heading.columns.count; i++) {
        const Expr *one = first->heading.columns.items[i].expr;
        if (one && !same_expr(tree, pairing, one, second->heading.columns.items[i].expr)) {
            return false;
        }
    }
    return same_set(tree, pairing, &first->conditions, &second->conditions) &&
           same_in_order(tree, pairing, first->keys.items, second->keys.items, first->keys.count) &&
           (!first->detail || same_expr(tree, pairing, first->detail, second->detail));
}

static bool same_query(Tree *tree, const Pairing *outer, const Query *first, const Query *second) {
    if (first == second && !query_free(tree, first)->count) {
        return true;
    }
    if (first->kind != second->kind || (first->flags ^ second->flags) & ~(unsigned)QUERY_CLOSED ||
        first->parent != second->parent || !hash_equal(first->word, second->word) ||
        first->inputs.count != second->inputs.count || first->keys.count != second->keys.count ||
        !first->detail != !second->detail ||
        first->heading.as_struct != second->heading.as_struct ||
        first->heading.columns.count != second->heading.columns.count ||
        (first->kind == QUERY_PREVIOUS ? !same_id(outer, first->id, second->id)
                                       : first->id != second->id) ||
        !tree_enter(tree, 4 * DEEPEST_TREE)) {
        return false;
    }
    bool same = same_parts(tree, &(Pairing){first, second, outer});
    tree_leave(tree);
    return same;
}

bool exprs_same(Tree *tree, const Expr *first, const Expr *second) {
    return same_expr(tree, NULL, first, second);
}

bool queries_same(Tree *tree, const Query *first, const Query *second) {
    return same_query(tree, NULL, first, second);
}

int exprs_find(Tree *tree, const Exprs *list, const Expr *expr) {
    tree_spend(tree, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        if (same_expr(tree, NULL, list->items[i], expr)) {
            return (int)i;
        }
    }
    return -1;
}
