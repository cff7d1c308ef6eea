// OVER and WINDOW.
#include "lineage/resolver.h"

static const Node *find_window(Resolver *resolver, Scope *scope, const Node *over) {
    for (const Node *clause = scope->select ? scope->select->first : NULL; clause;
         clause = clause->next) {
        if (clause->kind == NODE_WINDOW && key_of(resolver, clause) == key_of(resolver, over)) {
            *map_slot(resolver->arena, &scope->used_windows, map_key(clause)) = scope;
            return clause->first;
        }
    }
    resolver_give_up(resolver, "unknown-window", span_at(resolver, over),
                     "the window that this names is not defined here");
    return NULL;
}

Window resolve_window(Resolver *resolver, Scope *scope, const Node *over) {
    Window window = {.value = value_start(resolver, TAG_NODE + NODE_OVER)};
    Value order = {0};
    Value frame = {0};
    for (int hops = 0; over && hops < 64; hops++) {
        EACH_CHILD (part, over) {
            if (part->kind == NODE_PARTITION) {
                EACH_CHILD (key, part) {
                    Value value = resolve_expression(resolver, scope, key);
                    note_key_expression(resolver, scope, value);
                    PUSH(resolver->arena, window.partition, value);
                }
            } else if (part->kind == NODE_ORDER) {
                add_sort_keys(resolver, scope, &order, part, ROLE_WINDOW);
                window.sorted = true;
            } else {
                value_add(resolver, &frame, resolve_expression(resolver, scope, part), ROLE_WINDOW);
                window.framed = true;
            }
        }
        over = over->name ? find_window(resolver, scope, over) : NULL;
    }
    if (over) {
        resolver_give_up(resolver, "too-large", span_at(resolver, over),
                         "too many named windows build on one another");
    }
    if (RULE(window_keys)) {
        value_add_set(resolver, &window.value, &window.partition, ROLE_WINDOW);
        value_add(resolver, &window.value, order, ROLE_IDENTITY);
        value_add(resolver, &window.value, frame, ROLE_IDENTITY);
    }
    return window;
}

static bool find_row_changer(const Node *node, void *context) {
    Resolver *resolver = context;
    if (node->kind == NODE_CALL &&
        (side_routine(resolver->unit->side, node->name) ||
         (function_find(resolver->dialect, node->name).traits &
          (FUNCTION_SCALAR | FUNCTION_AGGREGATE | FUNCTION_ROWS)) != FUNCTION_SCALAR)) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, node),
                         "this call may change the rows, though nothing uses its window");
    }
    return true;
}

void check_unused_windows(Resolver *resolver, const Scope *scope) {
    EACH_CHILD (clause, scope->select) {
        if (clause->kind == NODE_WINDOW && !map_get(&scope->used_windows, map_key(clause))) {
            node_walk(clause, find_row_changer, resolver);
        }
    }
}
