// The names that engines give to expressions without an alias.
#include "lineage/resolver.h"
#include "sql/scan.h"
#include "sql/types.h"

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

// What lends its name in Spark: the column of CAST(a AS INT) or int(a), the key of raw:a, and 'a'.
static const Node *lender_of_name(const Dialect *dialect, const Node *expression) {
    bool casts =
        expression->kind == NODE_CAST
            ? !name_is(expression->name, "literal")
            : expression->kind == NODE_CALL && expression->first &&
                  expression->first == expression->last &&
                  name_among(expression->name, "bigint binary boolean date decimal double float "
                                               "int smallint string timestamp tinyint");
    const Node *named = casts ? expression->first : expression;
    bool lends = named->kind == NODE_COLUMN ||
                 (named->kind == NODE_FIELD && named->flags & FLAG_PATH) ||
                 (named->kind == NODE_STRING && !casts && !named->first);
    return dialect->casts_keep_names && lends ? named : NULL;
}

static Column name_as_engine(Resolver *resolver, const Node *expression, const Relation *query,
                             uint32_t position) {
    const Dialect *dialect = resolver->dialect;
    const Node *lender = lender_of_name(dialect, expression);
    if (lender) {
        Column column = column_named(resolver, lender->name, true, (Value){0}, (Span){0});
        if (lender->kind == NODE_COLUMN && lender->first) { // a field's cast is named by its text
            column.flags = COLUMN_GUESSED;
            column.name_hash = syntax_hash(resolver, expression, true);
        }
        return column;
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
    return resolver->unit->side->project->kind == PROJECT_SQLMESH
               ? name_as_sqlmesh(resolver, expression, position)
               : name_as_engine(resolver, expression, query, position);
}

void items_note_unaliased(Resolver *resolver, Scope *scope) {
    EACH (Item, item, scope->items) {
        const Node *written = item->expression;
        if (!written || item->aliased || item->unplaced ||
            resolver->dialect->unnamed == UNNAMED_PRINTED) {
            continue;
        }
        const Node *name = NULL;
        bool is_input =
            written->kind == NODE_COLUMN &&
            (!written->first ||
             (ranges_named(resolver, &scope->from.ranges, written->first, &name) && !name));
        if (!is_input) {
            PUSH(resolver->arena, scope->unaliased, item);
        }
    }
}

// PostgreSQL calls a cast after its type, and special syntax after the function that it stands for.
static bool may_be_called(Resolver *resolver, const Item *item, const Name *key) {
    const Dialect *dialect = resolver->dialect;
    Column named = item->column;
    if (resolver->unit->side->project->kind == PROJECT_SQLMESH && named.flags & COLUMN_GUESSED) {
        named = name_as_engine(resolver, item->expression, NULL, 0);
    }
    if (named.key == key || item->column.key == key || !(named.flags & COLUMN_GUESSED)) {
        return named.key == key || item->column.key == key;
    }
    if (dialect->unnamed != UNNAMED_FUNCTION) {
        return dialect->unnamed != UNNAMED_POSITION &&
               (named.flags & COLUMN_SPREADS || strpbrk(key->text, "( +-*/|:[.'\"<>="));
    }
    bool casts = item->expression->kind == NODE_CAST || item->expression->kind == NODE_CONSTANT;
    return name_among(key, "btrim ltrim rtrim timezone overlaps row interval is_normalized") ||
           (casts &&
            (type_family(dialect, key) != FAMILY_OTHER || name_among(key, "bpchar varbit timetz") ||
             (item->expression->first && key == item->expression->first->next->name)));
}

Values items_called(Resolver *resolver, Scope *scope, const Name *key) {
    Values values = {0};
    resolver_spend(resolver, scope->unaliased.count);
    EACH (Item *, entry, scope->unaliased) {
        Item *item = *entry;
        bool too_early = scope->clause == CLAUSE_GROUP_BY &&
                         item->column.value.flags & (VALUE_AGGREGATE | VALUE_WINDOW);
        if (item->state == ITEM_DONE && !too_early && may_be_called(resolver, item, key)) {
            item->key |= scope->clause == CLAUSE_GROUP_BY;
            PUSH(resolver->arena, values, item->column.value);
        }
    }
    return values;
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
