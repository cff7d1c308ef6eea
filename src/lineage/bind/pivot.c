// PIVOT and UNPIVOT, which read the columns that they do not name as well.
#include "lineage/bind/binder.h"

enum {
    MOST_PIVOTED = 20 * 1000,
};

typedef struct {
    Binder *binder;
    const Scope *scope;
    NameList keys;
} Named;

static bool note_column(const Node *node, void *context) {
    Named *named = context;
    if (node->kind == NODE_COLUMN) {
        const Node *rest = node->first; // in s.x, s is the column unless it is the table
        if (rest) {
            ranges_named(named->binder, &named->scope->from.ranges, node->first, &rest);
        }
        const Name *key = key_of(named->binder, rest ? rest : node);
        PUSH(named->binder->arena, named->keys, key);
    }
    return node->kind != NODE_QUERY;
}

// The input's columns but those with these keys.
static Columns other_columns(Binder *binder, const Heading *input, const NameList *keys) {
    Map taken = {0};
    EACH (const Name *, key, *keys) {
        *map_slot(binder->arena, &taken, map_key(*key)) = &taken;
    }
    Columns others = {0};
    EACH (const Column, source, input->columns) {
        Column column = *source;
        for (uint32_t i = 0; column.remainder && i < keys->count; i++) {
            column = column_without(binder->tree, column, keys->items[i], hash_number(0));
        }
        if (!column.key || !map_get(&taken, map_key(column.key))) {
            PUSH(binder->arena, others, column);
        }
    }
    return others;
}

// One combination of the listed values.
typedef struct {
    const char *name;
    Hash hash;
    bool exact; // the engine is sure to use this name
} Title;

typedef VECTOR(Title) Titles;

static Title title_of(Binder *binder, const Node *item) {
    const Node *value = item->first;
    Title title = {item->name ? item->name->text : NULL, syntax_hash(binder, value, true), true};
    if (title.name) {
        return title;
    }
    bool quoted = binder->dialect->pivot_names == PIVOT_QUOTED;
    if (value->kind == NODE_STRING && quoted) {
        title.name = text_format(binder->arena, "'%s'", value->name->text);
    } else if (value->kind == NODE_STRING || value->kind == NODE_COLUMN) {
        title.name = value->name->text;
    } else {
        title.name = text_excerpt(binder->arena, span_text(span_at(binder, value)), 200);
        title.exact = value->kind == NODE_NUMBER && binder->dialect->pivot_names != PIVOT_PREFIXED;
    }
    title.exact &= !quoted;
    return title;
}

// Empty if the values are only known at run time.
static Titles list_titles(Binder *binder, const Node *pivot) {
    Titles titles = {0};
    PUSH(binder->arena, titles, (Title){.exact = true});
    EACH_CHILD (clause, pivot) {
        if (clause->kind != NODE_FOR) {
            continue;
        }
        Titles combined = {0};
        EACH (const Title, before, titles) {
            for (const Node *item = clause->first->next; item; item = item->next) {
                if (item->kind != NODE_ITEM || combined.count > MOST_PIVOTED) {
                    return (Titles){0};
                }
                Title own = title_of(binder, item);
                own.name = before->name
                               ? text_format(binder->arena, "%s_%s", before->name, own.name)
                               : own.name;
                PUSH(binder->arena, combined,
                     (Title){own.name, hash_pair(before->hash, own.hash),
                             before->exact && own.exact});
            }
        }
        titles = combined;
    }
    return titles;
}

static Column pivoted_column(Binder *binder, const Title *title, const Node *aggregate,
                             const Expr *aggregated, bool several) {
    const char *own = aggregate && aggregate->name ? aggregate->name->text : NULL;
    bool exact = title->exact && (own || !several);
    if (!own && (several || !title->name) && aggregate) {
        own = text_excerpt(binder->arena, span_text(span_at(binder, aggregate)), 200);
        exact = false;
    }
    bool prefixed = binder->dialect->pivot_names == PIVOT_PREFIXED;
    const char *name = !own ? title->name
                       : !title->name
                           ? own
                           : text_format(binder->arena, "%s_%s", prefixed ? own : title->name,
                                         prefixed ? title->name : own);
    Expr *value = expr_by_step(binder, aggregated, 0);
    value->word = title->hash;
    value->traits |= VALUE_COLUMN;
    value->type = type_unfollowed(binder->tree, value->type);
    Column column =
        column_named(binder->tree, intern_string(binder->worker, name ? name : "count_star()"),
                     !exact, value, aggregate ? span_at(binder, aggregate) : (Span){0});
    // Engines differ on whether a lone aggregate's alias is part of the name.
    column.flags = !exact ? COLUMN_GUESSED | COLUMN_EXPANDS
                   : own && !several && !binder->dialect->names_follow_input ? COLUMN_EXPANDS
                                                                             : 0;
    return column;
}

// What the FOR clauses read. Their lists also filter the input in some engines.
static Expr *bind_pivot_keys(Binder *binder, Scope *scope, const Node *pivot, Named *named) {
    Tree *tree = binder->tree;
    Expr *value = expr_opaque(tree, "pivot");
    EACH_CHILD (clause, pivot) {
        if (clause->kind == NODE_FOR) {
            node_walk(clause->first, note_column, named);
            expr_add(tree, value, bind_expression(binder, scope, clause->first), ROLE_GROUP_BY);
        }
        for (const Node *part = clause->kind == NODE_FOR ? clause->first->next : NULL; part;
             part = part->next) {
            expr_add(tree, value,
                     bind_syntax(binder, scope, part->kind == NODE_ITEM ? part->first : part),
                     ROLE_GROUP_BY);
        }
        if (clause->kind == NODE_OPTION || clause->kind == NODE_UNMODELLED) {
            expr_add(tree, value, bind_unmodelled(binder, scope, clause), ROLE_POSSIBLE);
        }
    }
    value->marks = EXPR_VERBATIM | EXPR_SHARED;
    return value;
}

static Columns pivot_keys(Binder *binder, Scope *scope, const Node *group, const Named *named) {
    if (!group) {
        return other_columns(binder, from_star(binder, &scope->from).heading, &named->keys);
    }
    Columns keys = {0};
    EACH_CHILD (key, group) {
        const Expr *value = bind_expression(binder, scope, key);
        Column column = column_unaliased(
            binder, key, key->kind == NODE_COLUMN ? scope->last_read : NULL, NULL, 0);
        column.expr = value;
        column.at = span_at(binder, key);
        PUSH(binder->arena, keys, column);
    }
    return keys;
}

static const Query *finish(Binder *binder, const Scope *scope, Query *query, const Node *node) {
    query->inputs = scope->from.inputs;
    query->at = span_at(binder, node);
    return query_as_table(binder, binder_complete(binder, &scope->env, query));
}

static Exprs pivot_aggregates(Binder *binder, Scope *scope, const Node *items,
                              const Expr *pivot_keys, Named *named) {
    Exprs aggregates = {0};
    for (const Node *item = items ? items->first : NULL; item; item = item->next) {
        node_walk(item, note_column, named);
        const Expr *value =
            expr_step(binder, bind_expression(binder, scope, item->first), "expression", item);
        Expr *pivoted = expr_of(binder->tree, EXPR_UNDER, value, ROLE_AGGREGATION);
        expr_add(binder->tree, pivoted, pivot_keys, ROLE_IDENTITY);
        pivoted->type = binder->dialect->id == DIALECT_DUCKDB ? value->type : NULL;
        pivoted->marks = EXPR_SHARED;
        PUSH(binder->arena, aggregates, pivoted);
    }
    if (!aggregates.count) {
        PUSH(binder->arena, aggregates, pivot_keys); // it counts rows
    }
    return aggregates;
}

const Query *bind_pivot(Binder *binder, Scope *scope, const Node *pivot) {
    Named named = {.binder = binder, .scope = scope};
    const Node *items = node_child(pivot, NODE_ITEMS);
    Query *result = query_new(binder->tree, QUERY_AGGREGATE);
    result->what = "PIVOT";
    result->detail = bind_pivot_keys(binder, scope, pivot, &named);
    Exprs aggregates = pivot_aggregates(binder, scope, items, result->detail, &named);
    Columns *columns = &result->heading.columns;
    *columns = pivot_keys(binder, scope, node_child(pivot, NODE_GROUP), &named);
    for (uint32_t i = 0; i < columns->count && GUARD(pivot_keys); i++) {
        PUSH(binder->arena, result->keys, columns->items[i].expr);
    }
    result->flags = QUERY_IRREGULAR | (result->keys.count ? QUERY_GROUPED : 0);

    Titles titles = list_titles(binder, pivot);
    if (!titles.count || (uint64_t)titles.count * aggregates.count > MOST_PIVOTED) {
        Expr *base = expr_opaque(binder->tree, "pivoted");
        base->word = syntax_hash(binder, pivot, true);
        EACH (const Expr *const, aggregate, aggregates) {
            expr_add(binder->tree, base, *aggregate, ROLE_AGGREGATION);
        }
        expr_add(binder->tree, base, expr_new(binder->tree, EXPR_STEP, NULL), ROLE_UNSHOWN);
        PUSH(binder->arena, *columns,
             column_of_remainder(binder->tree, base, span_at(binder, pivot)));
        return finish(binder, scope, result, pivot);
    }
    EACH (const Title, title, titles) {
        const Node *item = items ? items->first : NULL;
        EACH (const Expr *const, aggregate, aggregates) {
            Column column = pivoted_column(binder, title, item, *aggregate, aggregates.count > 1);
            PUSH(binder->arena, *columns, column);
            item = item ? item->next : NULL;
        }
    }
    return finish(binder, scope, result, pivot);
}

typedef struct {
    Named named;
    Expr *step;        // which columns become rows, and their labels
    Candidates values; // one for each value column
    bool keeps_nulls;  // else a null drops its row
    bool open;         // it takes columns that we cannot name
} Unpivot;

static void add_cell(Binder *binder, Unpivot *unpivot, uint32_t index, const Expr *value,
                     Hash label) {
    if (!unpivot->keeps_nulls) {
        expr_add(binder->tree, unpivot->step, value, ROLE_FILTER);
    }
    expr_mix(unpivot->step, GUARD(names_as_data) ? label : hash_number(0));
    expr_add(binder->tree, unpivot->values.items[index % unpivot->values.count], value,
             ROLE_TRANSFORMATION);
}

static void add_unpivoted(Binder *binder, Scope *scope, Unpivot *unpivot, const Node *item) {
    const Node *source = item->first;
    expr_mix_name(unpivot->step, item->name);
    expr_mix(unpivot->step,
             source->next ? syntax_hash(binder, source->next, true) : hash_number(0));
    uint32_t index = 0;
    const Node *end = source->kind == NODE_ROW ? NULL : source->next;
    for (const Node *cell = source->kind == NODE_ROW ? source->first : source; cell != end;
         cell = cell->next) {
        if (cell->kind != NODE_STAR && cell->kind != NODE_COLUMNS) {
            node_walk(cell, note_column, &unpivot->named);
            const Expr *value = bind_expression(binder, scope, cell);
            const Column *read = cell->kind == NODE_COLUMN ? scope->last_read : NULL;
            add_cell(binder, unpivot, index++, value,
                     hash_pair(syntax_hash(binder, cell, true),
                               read ? read->name_hash : hash_number(0)));
            unpivot->open |= cell->kind != NODE_COLUMN && binder->unit->picks_columns;
            continue;
        }
        Columns columns = star_columns(binder, scope, cell);
        EACH (const Column, picked, columns) {
            add_cell(binder, unpivot, index++, picked->expr, picked->name_hash);
            unpivot->open |= !picked->key;
            if (picked->key) {
                PUSH(binder->arena, unpivot->named.keys, picked->key);
            }
        }
    }
}

static Column unpivoted_column(Binder *binder, const Node *name, const Expr *value) {
    Expr *own = expr_by_step(binder, value, 0);
    own->traits |= VALUE_COLUMN;
    return column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, own,
                        span_at(binder, name));
}

const Query *bind_unpivot(Binder *binder, Scope *scope, const Node *node) {
    Tree *tree = binder->tree;
    bool duckdb = binder->dialect->id == DIALECT_DUCKDB;
    const Node *names = node->first;
    const Node *label = names->next;
    Unpivot unpivot = {.named = {.binder = binder, .scope = scope},
                       .step = expr_opaque(tree, "unpivot")};
    EACH_CHILD (name, names) {
        Expr *value = expr_opaque(tree, "unpivoted");
        value->index = unpivot.values.count;
        PUSH(binder->arena, unpivot.values, value);
    }
    const Node *nulls = node_child(node, NODE_OPTION);
    unpivot.keeps_nulls = nulls && name_is(nulls->name, "include nulls");
    unpivot.step->index = unpivot.values.count;
    for (const Node *part = label->next; part && unpivot.values.count; part = part->next) {
        if (part->kind == NODE_ITEM) {
            add_unpivoted(binder, scope, &unpivot, part);
        } else {
            expr_add(tree, unpivot.step, bind_syntax(binder, scope, part), ROLE_FILTER);
        }
    }
    Query *result = query_new(tree, QUERY_EXPAND);
    result->flags = QUERY_SHUFFLES;
    result->what = "UNPIVOT";
    result->detail = unpivot.step;
    Columns *columns = &result->heading.columns;
    if (unpivot.open) { // some of the columns that we keep may be gone, so no position is known
        PUSH(binder->arena, *columns,
             column_of_remainder(tree, expr_new(tree, EXPR_STEP, NULL), span_at(binder, node)));
    }
    Columns others =
        other_columns(binder, from_star(binder, &scope->from).heading, &unpivot.named.keys);
    EACH (const Column, other, others) {
        PUSH(binder->arena, *columns, *other);
    }
    Expr *labels = expr_opaque(tree, "label");
    labels->type = duckdb ? &type_text : NULL;
    if (!binder->dialect->unpivot_label_last) {
        PUSH(binder->arena, *columns, unpivoted_column(binder, label, labels));
    }
    Expr **value = unpivot.values.items;
    for (const Node *name = names->first; name; name = name->next, value++) {
        Exprs cells = {(*value)->operands, (*value)->count, 0};
        (*value)->type = duckdb && cells.count && !unpivot.open
                             ? type_unfollowed(tree, exprs_common_type(tree, &cells, false))
                             : NULL;
        PUSH(binder->arena, *columns, unpivoted_column(binder, name, *value));
    }
    if (binder->dialect->unpivot_label_last) {
        PUSH(binder->arena, *columns, unpivoted_column(binder, label, labels));
    }
    return finish(binder, scope, result, node);
}
