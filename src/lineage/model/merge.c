// MERGE: a full join of the table's earlier rows with a source, and actions that set columns.
#include "lineage/model/model.h"

typedef struct {
    Scope scope;
    const Heading *target;
    Ranges source;
    Expr *step;        // which action each row gets
    Columns columns;   // those that are set
    Candidates values; // what each of them is set to
    Map positions;     // key to its index
    uint32_t action;
} Merge;

static void assign(Binder *binder, Merge *merge, Column column, const Expr *value) {
    void **slot = map_slot(binder->arena, &merge->positions, map_key(column.key));
    if (!*slot) {
        *slot = arena_copy(binder->arena, &merge->columns.count, sizeof merge->columns.count);
        Expr *written = expr_opaque(binder->tree, "written");
        PUSH(binder->arena, merge->values, written);
        PUSH(binder->arena, merge->columns,
             (Column){.name = column.name,
                      .key = column.key,
                      .expr = written,
                      .name_hash = column.name_hash,
                      .at = column.at});
    }
    Expr *assigned = merge->values.items[*(uint32_t *)*slot];
    expr_mix_number(assigned, merge->action);
    expr_add(binder->tree, assigned, value, ROLE_IDENTITY);
}

static void assign_named(Binder *binder, Merge *merge, const Node *name, const Node *expression) {
    Expr *value = expr_step(binder, bind_expression(binder, &merge->scope, expression),
                            "expression", expression);
    Column column = column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, value,
                                 span_at(binder, name));
    if (name->first) { // a qualifier, or else a struct of which this sets a field
        expr_mix(merge->step, syntax_hash(binder, name, false));
        if (heading_column(merge->target, key_of(binder, name->last))) {
            expr_add(binder->tree, merge->step, value, ROLE_POSSIBLE);
        }
    }
    assign(binder, merge, column, value);
}

// SET *, INSERT ROW: by name or by position, as the engine has it.
static void assign_all(Binder *binder, Merge *merge) {
    const Heading *source = from_star(binder, &(From){.ranges = merge->source}).heading;
    expr_add(binder->tree, merge->step,
             columns_together(binder, &source->columns, true, ROLE_POSSIBLE), ROLE_IDENTITY);
    EACH (const Column, column, source->columns) {
        if (column->key) {
            assign(binder, merge, *column, column->expr);
        }
    }
}

static void assign_row(Binder *binder, Merge *merge, const Node *names, const Node *row) {
    const Node *name = names ? names->first : NULL;
    const DeclaredColumns *declared = &binder->unit->model->columns;
    uint32_t position = 0;
    EACH_CHILD (cell, row) {
        while (!names && position < declared->count &&
               is_passed_over(binder, &declared->items[position])) {
            position++;
        }
        if (name && name->name) {
            assign_named(binder, merge, name, cell);
            name = name->next;
        } else if (!merge->target->open && position < merge->target->columns.count) {
            assign(binder, merge, merge->target->columns.items[position],
                   bind_expression(binder, &merge->scope, cell));
        } else {
            expr_add(binder->tree, merge->step, bind_expression(binder, &merge->scope, cell),
                     ROLE_POSSIBLE);
        }
        position++;
    }
}

static void bind_action(Binder *binder, Merge *merge, const Node *action) {
    Scope *scope = &merge->scope;
    expr_mix_name(merge->step, action->name);
    merge->action++;
    // A row that is not matched has only one side, so a bare name is that side's.
    Ranges all = scope->from.ranges;
    scope->from.ranges.items = arena_copy(binder->arena, all.items, all.count * sizeof(Range));
    for (uint32_t i = 0; i < all.count && !name_is(action->name, "matched"); i++) {
        scope->from.ranges.items[i].qualified_only |=
            (i == 0) != name_is(action->name, "not matched by source");
    }
    EACH_CHILD (part, action) {
        if (part->kind == NODE_ASSIGN && part->first->kind == NODE_COLUMN) {
            assign_named(binder, merge, part->first, part->last);
        } else if (part->kind == NODE_ROW) {
            assign_row(binder, merge, node_child(action, NODE_LIST), part);
        } else if (part->kind == NODE_STAR) {
            expr_mix(merge->step, syntax_hash(binder, part, false));
            assign_all(binder, merge);
        } else if (part->kind == NODE_WHERE) {
            Expr *condition = bind_expression(binder, scope, part->first);
            expr_add(binder->tree, merge->step, expr_step(binder, condition, "condition", part),
                     ROLE_FILTER);
        } else if (part->kind == NODE_WORD) {
            expr_mix_name(merge->step, part->name);
        } else if (part->kind != NODE_LIST) {
            expr_add(binder->tree, merge->step, bind_unmodelled(binder, scope, part), ROLE_FILTER);
        }
    }
    scope->from.ranges = all;
}

// Redshift's REMOVE DUPLICATES gives each column the source's in its place.
static void assign_by_place(Binder *binder, Merge *merge, const Node *node) {
    const Heading *source = from_star(binder, &(From){.ranges = merge->source}).heading;
    const Columns *columns = &merge->target->columns;
    if (merge->target->open || (!source->open && source->columns.count != columns->count)) {
        binder_give_up(binder, "unsupported", span_at(binder, node),
                       "a MERGE without WHEN needs a table whose columns are declared, and a "
                       "source with as many");
        return;
    }
    for (uint32_t i = 0; i < columns->count; i++) {
        assign(binder, merge, columns->items[i], heading_value_at(binder, source, i));
    }
}

const Query *bind_merge(Binder *binder, const Node *node) {
    Merge merge = {.scope.env = bind_with(binder, (Env){0}, node_child(node, NODE_WITH)),
                   .step = expr_opaque(binder->tree, "merge")};
    Scope *scope = &merge.scope;
    const Node *target = node_child(node, NODE_TABLE);
    From source = bind_table(binder, scope, target->next);
    if (source.inputs.count > 1) {
        from_reopen(binder, &scope->env, &source, from_enclose(binder, &source, QUERY_SELECT));
    }
    scope->from = bind_table(binder, scope, target);
    merge.target = from_star(binder, &scope->from).heading;
    merge.source = source.ranges;
    merge.source.items =
        arena_copy(binder->arena, source.ranges.items, source.ranges.count * sizeof(Range));

    Node join = {.kind = NODE_JOIN, .start = target->start, .end = target->next->end};
    join.name = intern_string(binder->worker, "full");
    join.first = target->next; // followed by ON or USING
    join_tables(binder, scope, source, &join);
    EACH_CHILD (action, node) {
        if (action->kind == NODE_ACTION) {
            bind_action(binder, &merge, action);
        }
    }
    if (!node_child(node, NODE_ACTION)) {
        assign_by_place(binder, &merge, node);
    }
    Query *query = query_new(binder->tree, QUERY_OPAQUE);
    query->flags = QUERY_VERBATIM | QUERY_SHUFFLES; // which side a row lacks decides its action
    query->inputs = scope->from.inputs;
    query->detail = merge.step;
    query->heading.columns = merge.columns;
    return model_step(binder, query);
}
