// The tables of a FROM, and how their columns look from an expression.
#include "lineage/bind/binder.h"

From from_single(Binder *binder, const Query *query, const Name *alias) {
    From from = {0};
    Input input = {.id = ++binder->tree->inputs, .query = query};
    Range range = {.alias = alias, .heading = &query->heading, .input = input.id};
    from.inputs.items = arena_copy(binder->arena, &input, sizeof input);
    from.ranges.items = arena_copy(binder->arena, &range, sizeof range);
    from.inputs.count = from.inputs.capacity = from.ranges.count = from.ranges.capacity = 1;
    return from;
}

Expr *range_read(Binder *binder, const Range *range, uint32_t index) {
    const Column *column = &range->heading->columns.items[index];
    return range->input
               ? expr_column(binder->tree, range->input, range->offset + index, column->type)
               : expr_copy(binder->tree, column->expr);
}

Column range_column(Binder *binder, const Range *range, uint32_t index) {
    Column column = range->heading->columns.items[index];
    column.expr = range_read(binder, range, index);
    column.flags &= ~COLUMN_LITERAL;
    column.typing = 0;
    return column;
}

static void add_columns(Binder *binder, const Range *range, Columns *columns) {
    tree_spend(binder->tree, range->heading->columns.count);
    for (uint32_t i = 0; i < range->heading->columns.count; i++) {
        PUSH(binder->arena, *columns, range_column(binder, range, i));
    }
}

Columns range_columns(Binder *binder, const Range *range) {
    Columns columns = {0};
    add_columns(binder, range, &columns);
    return columns;
}

Range range_of(Binder *binder, Columns columns, bool first_wins) {
    Heading *heading = NEW(binder->arena, Heading);
    heading->columns = columns;
    heading->first_wins = first_wins;
    EACH (Column, column, heading->columns) {
        column->type = column->expr->type;
    }
    heading_finish(binder->arena, heading);
    return (Range){.heading = heading};
}

// In BigQuery, FROM `p.d.t` has the alias `p.d.t`.
static const Range *range_of_path(Binder *binder, const Ranges *ranges, const Name *path) {
    const char *dot = binder->dialect->unnest == UNNEST_ELEMENT ? strrchr(path->text, '.') : NULL;
    for (uint32_t i = 0; dot && i < ranges->count; i++) {
        const Range *range = &ranges->items[i];
        const char *schema = memrchr(path->text, '.', (size_t)(dot - path->text));
        schema = schema ? schema + 1 : path->text;
        if (range->by_table_name && range->schema && name_is(range->alias, dot + 1) &&
            text_is((Text){schema, (size_t)(dot - schema)}, range->schema->text)) {
            return range;
        }
    }
    return NULL;
}

const Range *ranges_named(Binder *binder, const Ranges *ranges, const Node *first,
                          const Node **rest) {
    const Name *before = NULL;
    int parts = 0;
    for (const Node *part = first; part && part->name && parts < 4; part = part->next, parts++) {
        const Name *key = key_of(binder, part);
        EACH (const Range, range, *ranges) {
            if (range->alias == key && (!before || (range->by_table_name &&
                                                    (!range->schema || range->schema == before)))) {
                *rest = part->next;
                return range;
            }
        }
        before = key->lower;
    }
    const Range *range = first && first->name && first->flags & FLAG_QUOTED
                             ? range_of_path(binder, ranges, first->name->lower)
                             : NULL;
    if (range) {
        *rest = first->next;
    }
    return range;
}

Range from_star(Binder *binder, const From *from) {
    Columns columns = {0};
    EACH (const Range, range, from->ranges) {
        if (!range->qualified_only) {
            add_columns(binder, range, &columns);
        }
    }
    return range_of(binder, columns,
                    from->ranges.count == 1 && from->ranges.items[0].heading->first_wins);
}

Expr *from_everything(Binder *binder, const From *from, Role role) {
    Tree *tree = binder->tree;
    Expr *all = expr_opaque(tree, "everything");
    EACH (const Range, range, from->ranges) {
        Columns columns = range_columns(binder, range);
        expr_add(tree, all, columns_together(binder, &columns, true, role), ROLE_IDENTITY);
        expr_mix_name(all, range->alias);
    }
    expr_add(tree, all, expr_new(tree, EXPR_ROWS, NULL), ROLE_ROWS);
    expr_add(tree, all, expr_new(tree, EXPR_ORDER, NULL), ROLE_POSSIBLE);
    return all;
}

Query *from_enclose(Binder *binder, const From *from, QueryKind kind) {
    Query *query = query_new(binder->tree, kind);
    query->inputs = from->inputs;
    EACH (const Range, range, from->ranges) {
        add_columns(binder, range, &query->heading.columns);
    }
    return query;
}

void from_reopen(Binder *binder, const Env *env, From *from, Query *enclosed) {
    from->inputs = from_single(binder, binder_complete(binder, env, enclosed), NULL).inputs;
    from->inputs.items->at = enclosed->inputs.count ? enclosed->inputs.items->at : enclosed->at;
    uint32_t offset = 0;
    EACH (Range, range, from->ranges) {
        range->input = from->inputs.items->id;
        range->offset = offset;
        range->enclosed |= enclosed->inputs.count > 1;
        offset += range->heading->columns.count;
    }
}

Expr *scope_read(Binder *binder, const Scope *reader, const Scope *owner, Expr *expr) {
    if (reader == owner) {
        return expr;
    }
    if (expr->flags & (HAS_AGGREGATE | HAS_WINDOW | HAS_ROWS) && owner->from.inputs.count) {
        expr = expr_typed(binder->tree, expr_of(binder->tree, EXPR_OUTER, expr, ROLE_IDENTITY));
        expr->input = owner->from.inputs.items->id;
    }
    expr->flags &= ~HAS_BARE;
    return expr;
}

Env scope_inside(Scope *scope) {
    return (Env){.outer = scope, .ctes = scope->env.ctes, .input = scope->env.input};
}

bool scope_has_any(const Scope *scope, const Numbers *ids) {
    const Query own = {.inputs = scope->from.inputs};
    EACH (const uint32_t, id, *ids) {
        if (query_input(&own, *id)) {
            return true;
        }
    }
    return false;
}
