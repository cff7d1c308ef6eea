// MERGE: a full join of the table's earlier rows with a source, and actions that set columns.
#include "lineage/resolver.h"

typedef struct {
    Scope scope;
    const Relation *target, *source;
    Value atom;      // the join, and which action each row gets
    Columns columns; // those that are set
    Map positions;   // key to its index + 1
    uint32_t action;
} Merge;

static void assign(Resolver *resolver, Merge *merge, Column column, Value value) {
    void **slot = map_slot(resolver->arena, &merge->positions, map_key(column.key));
    if (!*slot) {
        *slot = arena_copy(resolver->arena, &merge->columns.count, sizeof merge->columns.count);
        column.value = value_start(resolver, TAG_WRITE);
        column.flags = 0;
        PUSH(resolver->arena, merge->columns, column);
    }
    Value *assigned = &merge->columns.items[*(uint32_t *)*slot].value;
    value_add_number(assigned, merge->action);
    value_add(resolver, assigned, value, ROLE_IDENTITY);
}

static void assign_named(Resolver *resolver, Merge *merge, const Node *name,
                         const Node *expression) {
    Value value = resolve_expression(resolver, &merge->scope, expression);
    Column column = column_named(resolver, name->name, name->flags & FLAG_QUOTED, value,
                                 span_at(resolver, name));
    if (name->first) { // a qualifier, or else a struct of which this sets a field
        value_add_hash(&merge->atom, syntax_hash(resolver, name, false));
        if (relation_column(merge->target, key_of(resolver, name->last))) {
            value_add(resolver, &merge->atom, value, ROLE_POSSIBLE);
        }
    }
    assign(resolver, merge, column, value_step(resolver, value, "expression", expression));
}

// SET *, INSERT ROW: by name or by position, as the engine has it.
static void assign_all(Resolver *resolver, Merge *merge) {
    value_add(resolver, &merge->atom, relation_values(resolver, merge->source, true, ROLE_POSSIBLE),
              ROLE_IDENTITY);
    EACH (const Column, column, merge->source->columns) {
        if (column->key) {
            assign(resolver, merge, *column, column->value);
        }
    }
}

static void assign_row(Resolver *resolver, Merge *merge, const Node *names, const Node *row) {
    const Node *name = names ? names->first : NULL;
    uint32_t position = 0;
    EACH_CHILD (cell, row) {
        if (name && name->name) {
            assign_named(resolver, merge, name, cell);
            name = name->next;
        } else if (!merge->target->open && position < merge->target->columns.count) {
            assign(resolver, merge, merge->target->columns.items[position],
                   resolve_expression(resolver, &merge->scope, cell));
        } else {
            value_add(resolver, &merge->atom, resolve_expression(resolver, &merge->scope, cell),
                      ROLE_POSSIBLE);
        }
        position++;
    }
}

static void resolve_action(Resolver *resolver, Merge *merge, const Node *action) {
    Scope *scope = &merge->scope;
    value_add_name(&merge->atom, action->name);
    merge->action++;
    // A row that is not matched has only one side, so a bare name is that side's.
    Ranges all = scope->from.ranges;
    scope->from.ranges.items = arena_copy(resolver->arena, all.items, all.count * sizeof(Range));
    for (uint32_t i = 0; i < all.count && !name_is(action->name, "matched"); i++) {
        scope->from.ranges.items[i].qualified_only |=
            (i == 0) != name_is(action->name, "not matched by source");
    }
    EACH_CHILD (part, action) {
        if (part->kind == NODE_ASSIGN && part->first->kind == NODE_COLUMN) {
            assign_named(resolver, merge, part->first, part->last);
        } else if (part->kind == NODE_ROW) {
            assign_row(resolver, merge, node_child(action, NODE_LIST), part);
        } else if (part->kind == NODE_STAR) {
            value_add_hash(&merge->atom, syntax_hash(resolver, part, false));
            assign_all(resolver, merge);
        } else if (part->kind == NODE_WHERE) {
            Value condition = resolve_expression(resolver, scope, part->first);
            value_add(resolver, &merge->atom, value_step(resolver, condition, "condition", part),
                      ROLE_FILTER);
        } else if (part->kind == NODE_WORD) {
            value_add_name(&merge->atom, part->name);
        } else if (part->kind != NODE_LIST) {
            value_add(resolver, &merge->atom, resolve_unmodelled(resolver, scope, part),
                      ROLE_FILTER);
        }
    }
    scope->from.ranges = all;
}

const Relation *resolve_merge(Resolver *resolver, const Node *node) {
    Merge merge = {.scope.env = resolve_with(resolver, (Env){0}, node_child(node, NODE_WITH))};
    Scope *scope = &merge.scope;
    const Node *target = node_child(node, NODE_TABLE);
    From source = resolve_table(resolver, scope, target->next);
    scope->from = resolve_table(resolver, scope, target);
    merge.target = from_relation(resolver, &scope->from);
    merge.source = from_relation(resolver, &source);

    Node join = {.kind = NODE_JOIN, .start = target->start, .end = target->next->end};
    join.name = intern_string(resolver->worker, "full");
    join.first = target->next; // followed by ON or USING
    join_tables(resolver, scope, source, &join);
    merge.atom = scope->from.stream.rows.value;
    EACH_CHILD (action, node) {
        if (action->kind == NODE_ACTION) {
            resolve_action(resolver, &merge, action);
        }
    }
    if (!node_child(node, NODE_ACTION)) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, node),
                         "a MERGE without WHEN is not modelled");
    }
    Relation *relation =
        relation_new(resolver, stream_of_atom(resolver, value_leaving(merge.atom, 0)));
    relation->columns = merge.columns;
    EACH (Column, column, relation->columns) {
        column->value = value_leaving(value_tagged(resolver, column->value, merge.atom.hash), 0);
    }
    return relation_finish(resolver->arena, relation);
}
