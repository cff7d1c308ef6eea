// Pieces of the tree that several constructs need.
#include "lineage/bind/binder.h"

Expr *expr_absent(Binder *binder) {
    return expr_opaque(binder->tree, "absent");
}

Expr *expr_draw(Binder *binder, bool each_row) {
    Tree *tree = binder->tree;
    Expr *draw = expr_new(tree, EXPR_DRAW, NULL);
    draw->index = tree->draws++;
    if (each_row) {
        expr_add(tree, draw, expr_new(tree, EXPR_ROWS, NULL), ROLE_ROWS);
    }
    return draw;
}

Expr *expr_depending(Binder *binder, const Expr *value, const Expr *other, Role role) {
    Expr *under = expr_under(binder->tree, value, hash_number(0));
    expr_add(binder->tree, under, other, role);
    under->type = type_names_alone(binder->tree, value->type);
    return under;
}

Expr *expr_by_step(Binder *binder, const Expr *value, unsigned more_marks) {
    Expr *tagged = expr_tagged(binder->tree, value, hash_number(0));
    tagged->marks |= EXPR_BY_STEP | more_marks;
    tagged->flags |= HAS_ROWS | (more_marks & EXPR_BY_ORDER ? HAS_ORDER : 0);
    return tagged;
}

const Expr *expr_settled(Binder *binder, const Expr *value) {
    // MySQL may put any subquery in a table of its own, and round what that computes.
    if (binder->dialect->storage_rounds && value->kind == EXPR_SUBQUERY) {
        Expr *computed = expr_copy(binder->tree, value); // even if it only reads a column
        computed->traits |= VALUE_LOOSE;
        value = computed;
    }
    bool settles = !(value->flags & HAS_VARYING) || binder->dialect->storage_rounds;
    return settles && GUARD(literal_tag)
               ? expr_typed(binder->tree, expr_of(binder->tree, EXPR_SETTLED, value, ROLE_IDENTITY))
               : value;
}

Expr *expr_whole_query(Binder *binder, const Query *query, Role role) {
    Expr *whole = expr_subquery(binder->tree, query, USE_WHOLE);
    whole->role = (uint8_t)role;
    for (uint32_t i = 0; i < query->heading.columns.count && GUARD(names_as_data); i++) {
        expr_mix(whole, query->heading.columns.items[i].name_hash);
    }
    return whole;
}

Expr *columns_together(Binder *binder, const Columns *columns, bool named, Role role) {
    Expr *all = expr_opaque(binder->tree, "columns");
    EACH (const Column, column, *columns) {
        expr_add(binder->tree, all, column->expr, role);
        if (named && GUARD(names_as_data)) {
            expr_mix(all, column->name_hash);
        }
    }
    return all;
}

const Expr *heading_value_at(Binder *binder, const Heading *heading, uint32_t index) {
    uint32_t placed = heading_placed_count(heading);
    if (index < placed) {
        return heading->columns.items[index].expr;
    }
    Columns rest = {heading->columns.items + placed, heading->columns.count - placed, 0};
    Expr *value = columns_together(binder, &rest, false, ROLE_TRANSFORMATION);
    expr_mix_number(value, index - placed);
    return value;
}

const Query *binder_complete(Binder *binder, const Env *env, Query *query) {
    // What is applied to a function in FROM may read the tables before that.
    bool closed = !env->outer && !binder->recursions && query->inputs.count &&
                  !query_free(binder->tree, query->inputs.items->query)->count;
    query->flags = (query->flags & ~(unsigned)QUERY_CLOSED) | (closed ? QUERY_CLOSED : 0);
    return query_complete(binder->tree, query);
}

// Completes a query that reads nothing but its one input.
static const Query *complete_over(Binder *binder, Query *query) {
    query->flags |= query->inputs.items->query->flags & QUERY_CLOSED;
    return query_complete(binder->tree, query);
}

const Query *query_unknown(Binder *binder, const Expr *base, Span at) {
    Tree *tree = binder->tree;
    Query *query = query_new(tree, QUERY_OPAQUE);
    query->detail = base;
    PUSH(binder->arena, query->heading.columns,
         column_of_remainder(tree, expr_new(tree, EXPR_STEP, NULL), at));
    return query_complete(tree, query);
}

const Query *query_sealed(Binder *binder, const Query *query, Hash word, const Expr *detail) {
    Query *sealed = query_over(binder->tree, QUERY_OPAQUE, query);
    sealed->word = word;
    sealed->detail = detail;
    return detail ? query_complete(binder->tree, sealed) : complete_over(binder, sealed);
}

static void rename_repeats(Binder *binder, Heading *table) {
    Map taken = {0}; // key to the suffix that its next repeat tries
    EACH (Column, column, table->columns) {
        if (!column->key) {
            continue;
        }
        uint32_t *suffix = map_get(&taken, map_key(column->key));
        for (const Name *stem = column->name; suffix && map_get(&taken, map_key(column->key));) {
            const char *text = text_format(binder->arena, "%s_%u", stem->text, ++*suffix);
            column->name = intern_string(binder->worker, text);
            column->key = column->name->lower;
            column->name_hash =
                column->flags & COLUMN_GUESSED ? column->name_hash : column->name->hash;
        }
        *map_slot(binder->arena, &taken, map_key(column->key)) = NEW(binder->arena, uint32_t);
    }
}

const Query *query_as_table(Binder *binder, const Query *query) {
    const Heading *heading = &query->heading;
    if (!binder->dialect->renames_duplicates || heading->first_wins ||
        !(heading->repeats || heading->open)) {
        return query;
    }
    // Only the names change, so its facts still hold.
    Query *table = heading->repeats ? query_copy(binder->tree, query)
                                    : arena_copy(binder->arena, query, sizeof *query);
    table->heading.first_wins = true;
    if (heading->repeats) {
        rename_repeats(binder, &table->heading);
        heading_finish(binder->arena, &table->heading);
    }
    return table;
}

static Column column_renamed(Binder *binder, const Expr *value, const Node *name) {
    const Node *type = node_child(name, NODE_TYPE);
    if (type) {
        Expr *typed = expr_under(binder->tree, value, syntax_hash(binder, type, true));
        typed->type = type_written(binder, type);
        value = typed;
    }
    return column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, value,
                        span_at(binder, name));
}

Heading heading_renamed(Binder *binder, const Heading *heading, const Node *names) {
    Heading renamed = {0};
    const Columns *columns = &heading->columns;
    bool overlong = heading->expands && !heading->open && node_child_count(names) > columns->count;
    uint32_t placed = overlong ? 0 : heading_placed_count(heading);
    uint32_t count = 0;
    EACH_CHILD (name, names) {
        if (name->kind != NODE_NAME && name->kind != NODE_DEFINITION) {
            continue;
        }
        // DuckDB ignores a name too many, and a struct may expand into more columns than we see.
        if (count >= columns->count && !heading->expands) {
            break;
        }
        const Expr *value = count < placed || heading->open
                                ? heading_value_at(binder, heading, count)
                                : columns_together(binder, columns, false, ROLE_TRANSFORMATION);
        value = count < placed ? value : expr_under(binder->tree, value, hash_number(count + 1));
        PUSH(binder->arena, renamed.columns, column_renamed(binder, value, name));
        count++;
    }
    if (heading->open && count > placed) {
        PUSH(binder->arena, renamed.columns,
             column_of_remainder(binder->tree, heading_value_at(binder, heading, count),
                                 span_at(binder, names)));
    }
    for (uint32_t i = count; count <= placed && i < columns->count; i++) {
        PUSH(binder->arena, renamed.columns, columns->items[i]);
    }
    return renamed;
}

const Query *query_renamed(Binder *binder, const Query *query, const Node *names) {
    if (!names || !names->first) {
        return query;
    }
    Query *renamed = query_over(binder->tree, QUERY_SELECT, query);
    heading_finish(binder->arena, &renamed->heading);
    renamed->heading = heading_renamed(binder, &renamed->heading, names);
    return complete_over(binder, renamed);
}
