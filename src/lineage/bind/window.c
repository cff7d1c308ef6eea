// OVER and WINDOW.
#include "lineage/bind/binder.h"

static const Node *find_window(Binder *binder, Scope *scope, const Node *over) {
    for (const Node *clause = scope->select ? scope->select->first : NULL; clause;
         clause = clause->next) {
        if (clause->kind == NODE_WINDOW && key_of(binder, clause) == key_of(binder, over)) {
            *map_slot(binder->arena, &scope->used_windows, map_key(clause)) = scope;
            return clause->first;
        }
    }
    binder_give_up(binder, "unknown-window", span_at(binder, over),
                   "the window that this names is not defined here");
    return NULL;
}

Expr *bind_sort_keys(Binder *binder, Scope *scope, const Node *keys, Part part, Role role) {
    Expr *order = expr_part(binder->tree, part);
    order->word = hash_number(keys->flags);
    EACH_CHILD (key, keys) {
        const Expr *sorted = bind_expression(binder, scope, key->first);
        if (role == ROLE_WINDOW) {
            note_key_expression(binder, scope, sorted);
        }
        expr_add(binder->tree, order, bind_sort_key(binder, scope, key, sorted), role);
    }
    return order;
}

void bind_window(Binder *binder, Scope *scope, const Node *over, Expr *call) {
    Tree *tree = binder->tree;
    Expr *partition = expr_part(tree, PART_PARTITION);
    partition->marks = EXPR_UNORDERED;
    Exprs orders = {0};
    Exprs frames = {0};
    for (int hops = 0; over && hops < 64; hops++) {
        EACH_CHILD (part, over) {
            if (part->kind == NODE_PARTITION) {
                EACH_CHILD (key, part) {
                    const Expr *value = bind_expression(binder, scope, key);
                    note_key_expression(binder, scope, value);
                    expr_add(tree, partition, value, ROLE_WINDOW);
                }
            } else if (part->kind == NODE_ORDER) {
                const Expr *order =
                    bind_sort_keys(binder, scope, part, PART_WINDOW_ORDER, ROLE_WINDOW);
                PUSH(binder->arena, orders, order);
            } else {
                Expr *frame = bind_expression(binder, scope, part);
                if (frame->kind != EXPR_CLAUSE) {
                    frame = expr_of(tree, EXPR_CLAUSE, frame, ROLE_IDENTITY);
                    frame->index = PART_OTHER;
                }
                PUSH(binder->arena, frames, frame);
            }
        }
        over = over->name ? find_window(binder, scope, over) : NULL;
    }
    if (over) {
        binder_give_up(binder, "too-large", span_at(binder, over),
                       "too many named windows build on one another");
    }
    call->marks |= (orders.count ? EXPR_SORTED : 0) | (frames.count ? EXPR_ORDERED : 0);
    if (!GUARD(window_keys)) {
        return;
    }
    if (partition->count) {
        expr_add(tree, call, partition, ROLE_IDENTITY);
    }
    EACH (const Expr *const, order, orders) {
        expr_add(tree, call, *order, ROLE_IDENTITY);
    }
    EACH (const Expr *const, frame, frames) {
        expr_add(tree, call, *frame, ROLE_WINDOW);
    }
}

typedef struct {
    const Binder *binder;
    const Node *call; // the first that may change the rows
} RowChanger;

static bool find_row_changer(const Node *node, void *context) {
    RowChanger *search = context;
    if (!search->call && node->kind == NODE_CALL &&
        (side_routine(search->binder->unit->side, node->name) ||
         (function_find(search->binder->dialect, node->name).traits &
          (FUNCTION_SCALAR | FUNCTION_AGGREGATE | FUNCTION_ROWS)) != FUNCTION_SCALAR)) {
        search->call = node;
    }
    return true;
}

// Its keys aggregate or return rows as hidden items of the select list would.
static void bind_unused_window(Binder *binder, Scope *scope, const Node *over) {
    Expr *keys = expr_opaque(binder->tree, "unused window");
    Clause clause = scope->clause;
    scope->clause = CLAUSE_SELECT;
    bind_window(binder, scope, over, keys);
    scope->clause = clause;
    if (keys->flags & HAS_EXPANSION) { // what stands around such a call can cancel it
        PUSH(binder->arena, scope->expansions, keys);
    }
}

void check_unused_windows(Binder *binder, Scope *scope) {
    EACH_CHILD (clause, scope->select) {
        RowChanger search = {binder, NULL};
        if (clause->kind == NODE_WINDOW && !map_get(&scope->used_windows, map_key(clause))) {
            node_walk(clause, find_row_changer, &search);
        }
        if (search.call && binder->dialect->id == DIALECT_POSTGRES) {
            bind_unused_window(binder, scope, clause->first);
        } else if (search.call) {
            binder_give_up(binder, "unsupported", span_at(binder, search.call),
                           "this call may change the rows, though nothing uses its window");
        }
    }
}
