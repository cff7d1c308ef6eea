// The names that engines give to expressions without an alias.
#include "lineage/resolver.h"
#include "sql/scan.h"

// The text with one way of spacing and, outside quotes, of case.
static const Name *normal_text(Resolver *resolver, const Node *node, bool upper) {
    Buffer text = {0};
    Span rest = span_at(resolver, node);
    char previous = '(';
    for (Lexeme lexeme; (lexeme = sql_scan(resolver->dialect, &rest)).kind != LEXEME_END;) {
        Text piece = lexeme_text(rest.source, lexeme);
        bool joined = strchr("([.:", previous) || strchr(")],.:[", piece.data[0]) ||
                      (piece.data[0] == '(' && ascii_is_word(previous));
        buffer_add_string(&text, joined ? "" : " ");
        for (size_t i = 0; i < piece.length; i++) {
            char c = piece.data[i];
            buffer_add_char(&text, (char)(lexeme.kind != LEXEME_WORD ? c
                                          : upper                    ? ascii_upper(c)
                                                                     : ascii_lower(c)));
        }
        previous = piece.data[piece.length - 1];
    }
    const Name *name = intern(resolver->worker, buffer_text(&text));
    buffer_free(&text);
    return name;
}

const Name *type_name(Resolver *resolver, const Node *type) {
    return type ? normal_text(resolver, type, true) : NULL;
}

static bool is_collated(const Node *node) {
    return node->kind == NODE_CHAIN
               ? node->first->next == node->last && name_is(node->last->name, "collate")
               : node->kind == NODE_SYNTAX && name_is(node->name, "collate");
}

// PostgreSQL's rule: the innermost column or function gives its name through casts and the like.
static const Node *naming_node(const Node *node) {
    while (node) {
        if (node->kind == NODE_COLUMN || node->kind == NODE_FIELD || node->kind == NODE_CALL ||
            node->kind == NODE_QUERY) {
            return node;
        }
        if (node->kind == NODE_CASE) {
            node = node_child(node, NODE_ELSE);
        } else {
            bool passes = node->kind == NODE_CAST || node->kind == NODE_INDEX ||
                          node->kind == NODE_ELSE || is_collated(node);
            node = passes ? node->first : NULL;
        }
    }
    return NULL;
}

static Column guessed(Resolver *resolver, const Name *name, Hash name_hash) {
    Column column = column_named(resolver, name, false, (Value){0}, (Span){0});
    column.flags = COLUMN_GUESSED;
    column.name_hash = name_hash;
    return column;
}

// A subquery lends the name of its first column.
static Column name_by_query(Resolver *resolver, const Node *expression, const Node *named,
                            const Relation *query) {
    const Column *first = query && query->columns.count ? query->columns.items : NULL;
    // In (SELECT a)[(SELECT b)] the last subquery is not the one.
    if (first && first->key && !node_child(expression, NODE_INDEX) &&
        expression->kind != NODE_INDEX) {
        return (Column){.name = first->name,
                        .key = first->key,
                        .name_hash = first->name_hash,
                        .flags = first->flags & COLUMN_GUESSED};
    }
    return guessed(resolver, intern_string(resolver->worker, "?column?"),
                   syntax_hash(resolver, named, false));
}

static Column name_by_function(Resolver *resolver, const Node *expression, const Relation *query) {
    const Node *named = naming_node(expression);
    if (named && named->kind == NODE_QUERY) {
        return name_by_query(resolver, expression, named, query);
    }
    if (named && !name_is(named->name, "trim")) {
        return column_named(resolver, named->name, named->flags & FLAG_QUOTED, (Value){0},
                            (Span){0});
    }
    const char *name = named                             ? "btrim"
                       : expression->kind == NODE_CASE   ? "case"
                       : expression->kind == NODE_ARRAY  ? "array"
                       : expression->kind == NODE_EXISTS ? "exists"
                                                         : "?column?";
    // The name may also be a type's or an operator's, which the value's hash covers.
    const Name *interned = intern_string(resolver->worker, name);
    return guessed(resolver, interned, interned->hash);
}

// SQLMesh gives every item an alias before the engine sees it.
static Column name_as_sqlmesh(Resolver *resolver, const Node *expression, uint32_t position) {
    const Node *named = expression;
    while (named->kind == NODE_CAST) {
        named = named->first;
    }
    if (named->kind == NODE_COLUMN || named->kind == NODE_FIELD || named->kind == NODE_STRING ||
        named->kind == NODE_NUMBER) {
        return column_named(resolver, named->name, named->flags & FLAG_QUOTED, (Value){0},
                            (Span){0});
    }
    // Unless a parent's columns are unknown to it: then the engine names the item after all.
    return guessed(
        resolver,
        intern_string(resolver->worker, text_format(resolver->arena, "_col_%u", position)),
        hash_pair(syntax_hash(resolver, expression, true), hash_number(position)));
}

// MySQL calls the column of 'k' k, so it may answer to a plain name.
static bool is_named_by_content(const Dialect *dialect, const Node *expression) {
    while (expression->kind == NODE_SYNTAX && name_is(expression->name, "+")) {
        expression = expression->first;
    }
    return dialect->unnamed == UNNAMED_VERBATIM && expression->kind == NODE_STRING;
}

Column column_unaliased(Resolver *resolver, const Node *expression, const Column *read,
                        const Relation *query, uint32_t position) {
    const Dialect *dialect = resolver->dialect;
    bool field = expression->kind == NODE_FIELD && !(expression->flags & FLAG_PATH) &&
                 dialect->unnamed != UNNAMED_PRINTED;
    if (expression->kind == NODE_COLUMN || field) {
        Column column = column_named(resolver, expression->name, expression->flags & FLAG_QUOTED,
                                     (Value){0}, (Span){0});
        if (dialect->names_follow_input) {
            column.name = read ? read->name : column.name;
            column.name_hash = read ? read->name_hash : column.key->hash;
        } else if (dialect->unnamed == UNNAMED_VERBATIM && read &&
                   !hash_equal(read->name_hash, column.name_hash)) {
            // MySQL may keep either spelling.
            column.name_hash = hash_pair(column.name_hash, read->name_hash);
        }
        return column;
    }
    if (resolver->unit->side->project->kind == PROJECT_SQLMESH) {
        return name_as_sqlmesh(resolver, expression, position);
    }
    if (dialect->unnamed == UNNAMED_FUNCTION) {
        return name_by_function(resolver, expression, query);
    }
    if (dialect->unnamed == UNNAMED_POSITION) {
        const char *name = text_format(resolver->arena, "_col%u", position);
        return guessed(resolver, intern_string(resolver->worker, name), hash_number(position));
    }
    const Name *text = normal_text(resolver, expression, false);
    if (dialect->unnamed != UNNAMED_PRINTED) {
        Column column =
            guessed(resolver, text, hash_text(span_text(span_at(resolver, expression))));
        column.flags |= is_named_by_content(dialect, expression) ? COLUMN_SPREADS : 0;
        return column;
    }
    if (name_is(text, "count(*)")) {
        return column_named(resolver, intern_string(resolver->worker, "count_star()"), true,
                            (Value){0}, (Span){0});
    }
    return guessed(resolver, text, syntax_hash(resolver, expression, true));
}

// The tables that may have a column of this name, or any if it is NULL: where each stands, and what
// it is called. `values` gets those columns.
static uint32_t find_holders(Resolver *resolver, const Scope *scope, const Name *key, Hash *holders,
                             Value *values) {
    uint32_t count = 0;
    resolver_spend(resolver, scope->from.ranges.count);
    EACH (const Range, range, scope->from.ranges) {
        Found found = key ? relation_find(resolver, range->relation, key) : (Found){0};
        *holders = hash_pair(*holders, hash_number(found.values.count != 0));
        if (!key || found.values.count) {
            *holders = hash_pair(*holders, range->alias ? range->alias->hash : hash_number(0));
            count++;
        }
        if (found.values.count) {
            value_add(resolver, values,
                      range_value(resolver, range, value_either(resolver, &found.values, true)),
                      ROLE_POSSIBLE);
        }
    }
    return count;
}

void items_note_clashes(Resolver *resolver, Scope *scope) {
    const Relation *all = relation_finish(resolver->arena, items_relation(resolver, scope));
    EACH (Item, item, scope->items) {
        const Node *written = item->expression;
        bool qualified = written && written->kind == NODE_COLUMN && written->first;
        const Item *alias =
            item->column.key ? map_get(&scope->aliases, map_key(item->column.key)) : NULL;
        if (item->aliased || !(qualified || item->range) ||
            (scope->from.ranges.count < 2 && !alias)) {
            continue;
        }
        if (alias) { // that is what is stored under this name
            value_add(resolver, &item->column.value, alias->column.value, ROLE_POSSIBLE);
        }
        Column *column = &item->column;
        const Name *qualifier = qualified ? written->last->name : item->range->alias;
        Hash holders = qualifier ? qualifier->hash : hash_number(0);
        Value namesakes = column->value;
        if (find_holders(resolver, scope, column->key, &holders, &namesakes) < 2 &&
            !(qualified && scope->from.ranges.count > 2) && !alias) {
            continue;
        }
        column->name_hash = hash_pair(column->name_hash, holders);
        if (column->key && (all->repeats || all->open)) { // its bare name may be another's
            column->value = value_tagged(resolver, namesakes, holders);
        } else if (column->remainder) {
            *column = column_tagged(resolver, *column, holders);
        }
        column->flags |= COLUMN_QUALIFIED;
    }
}
