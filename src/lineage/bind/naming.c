// The names that engines give to expressions without an alias.
#include "lineage/bind/binder.h"
#include "sql/scan.h"

// The text with one way of spacing and, outside quotes, of case.
static const Name *normal_text(Binder *binder, const Node *node, bool upper) {
    Buffer text = {0};
    Span rest = span_at(binder, node);
    char previous = '(';
    for (Lexeme lexeme; (lexeme = sql_scan(binder->dialect, &rest)).kind != LEXEME_END;) {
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
    const Name *name = intern(binder->worker, buffer_text(&text));
    buffer_free(&text);
    return name;
}

const Type *type_written(Binder *binder, const Node *type) {
    bool simple = !type->first && type->name && type->name->length == type->end - type->start;
    void **slot = simple ? map_slot(binder->arena, &binder->types, map_key(type->name)) : NULL;
    const Type *read =
        slot && *slot ? *slot
                      : type_read(binder->worker, binder->dialect, normal_text(binder, type, true));
    if (slot) {
        *slot = (void *)read;
    }
    return read;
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

static Column guessed(Binder *binder, const Name *name, Hash name_hash) {
    Column column = column_named(binder->tree, name, false, NULL, (Span){0});
    column.flags = COLUMN_GUESSED;
    column.name_hash = name_hash;
    return column;
}

// A subquery lends the name of its first column.
static Column name_by_query(Binder *binder, const Node *expression, const Node *named,
                            const Heading *query) {
    const Column *first = query && query->columns.count ? query->columns.items : NULL;
    // In (SELECT a)[(SELECT b)] the last subquery is not the one.
    if (first && first->key && !node_child(expression, NODE_INDEX) &&
        expression->kind != NODE_INDEX) {
        return (Column){.name = first->name,
                        .key = first->key,
                        .name_hash = first->name_hash,
                        .flags = first->flags & COLUMN_GUESSED};
    }
    return guessed(binder, intern_string(binder->worker, "?column?"),
                   syntax_hash(binder, named, false));
}

static Column name_by_function(Binder *binder, const Node *expression, const Heading *query) {
    const Node *named = naming_node(expression);
    if (named && named->kind == NODE_QUERY) {
        return name_by_query(binder, expression, named, query);
    }
    if (named && !name_is(named->name, "trim")) {
        return column_named(binder->tree, named->name, named->flags & FLAG_QUOTED, NULL, (Span){0});
    }
    const char *name = named                             ? "btrim"
                       : expression->kind == NODE_CASE   ? "case"
                       : expression->kind == NODE_ARRAY  ? "array"
                       : expression->kind == NODE_EXISTS ? "exists"
                                                         : "?column?";
    // The name may also be a type's or an operator's, which the value's hash covers.
    const Name *interned = intern_string(binder->worker, name);
    return guessed(binder, interned, interned->hash);
}

// SQLMesh gives every item an alias before the engine sees it.
static Column name_as_sqlmesh(Binder *binder, const Node *expression, uint32_t position) {
    const Node *named = expression;
    while (named->kind == NODE_CAST) {
        named = named->first;
    }
    if (named->kind == NODE_COLUMN || named->kind == NODE_FIELD || named->kind == NODE_STRING ||
        named->kind == NODE_NUMBER) {
        return column_named(binder->tree, named->name, named->flags & FLAG_QUOTED, NULL, (Span){0});
    }
    // Unless a parent's columns are unknown to it: then the engine names the item after all.
    return guessed(binder,
                   intern_string(binder->worker, text_format(binder->arena, "_col_%u", position)),
                   hash_pair(syntax_hash(binder, expression, true), hash_number(position)));
}

// MySQL calls the columns of 'k' and of +k k, so it may answer to a plain name.
static bool is_named_by_content(const Dialect *dialect, const Node *expression) {
    while (expression->kind == NODE_SYNTAX && name_is(expression->name, "+")) {
        expression = expression->first;
    }
    return dialect->unnamed == UNNAMED_VERBATIM &&
           (expression->kind == NODE_STRING || expression->kind == NODE_COLUMN);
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

static Column name_as_engine(Binder *binder, const Node *expression, const Heading *query,
                             uint32_t position) {
    const Dialect *dialect = binder->dialect;
    const Node *lender = lender_of_name(dialect, expression);
    if (lender) {
        Column column = column_named(binder->tree, lender->name, true, NULL, (Span){0});
        if (lender->kind == NODE_COLUMN && lender->first) { // a field's cast is named by its text
            column.flags = COLUMN_GUESSED;
            column.name_hash = syntax_hash(binder, expression, true);
        }
        return column;
    }
    if (dialect->unnamed == UNNAMED_FUNCTION) {
        return name_by_function(binder, expression, query);
    }
    if (dialect->unnamed == UNNAMED_POSITION) {
        const char *name = text_format(binder->arena, "_col%u", position);
        return guessed(binder, intern_string(binder->worker, name), hash_number(position));
    }
    const Name *text = normal_text(binder, expression, false);
    if (dialect->unnamed != UNNAMED_PRINTED) {
        Column column = guessed(binder, text, hash_text(span_text(span_at(binder, expression))));
        column.flags |= is_named_by_content(dialect, expression) ? COLUMN_EXPANDS : 0;
        return column;
    }
    if (name_is(text, "count(*)")) {
        return column_named(binder->tree, intern_string(binder->worker, "count_star()"), true, NULL,
                            (Span){0});
    }
    return guessed(binder, text, syntax_hash(binder, expression, true));
}

// Spark calls s.a a, but f(s).a by its text, as ClickHouse does any field.
static bool is_named_by_field(const Dialect *dialect, const Node *expression) {
    const Node *base = expression;
    while (base->kind == NODE_FIELD) {
        base = base->first;
    }
    return expression->kind == NODE_FIELD && !(expression->flags & FLAG_PATH) &&
           dialect->unnamed != UNNAMED_PRINTED && !dialect->qualifies_clashes &&
           (!dialect->casts_keep_names || base->kind == NODE_COLUMN);
}

Column column_unaliased(Binder *binder, const Node *expression, const Column *read,
                        const Heading *query, uint32_t position) {
    const Dialect *dialect = binder->dialect;
    if (expression->kind == NODE_COLUMN || is_named_by_field(dialect, expression)) {
        Column column = column_named(binder->tree, expression->name,
                                     expression->flags & FLAG_QUOTED, NULL, (Span){0});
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
    return binder->unit->side->project->kind == PROJECT_SQLMESH
               ? name_as_sqlmesh(binder, expression, position)
               : name_as_engine(binder, expression, query, position);
}

void items_note_unaliased(Binder *binder, Scope *scope) {
    EACH (Item, item, scope->items) {
        const Node *written = item->expression;
        if (!written || item->aliased || item->unplaced ||
            binder->dialect->unnamed == UNNAMED_PRINTED) {
            continue;
        }
        const Node *name = NULL;
        bool is_input =
            written->kind == NODE_COLUMN &&
            (!written->first ||
             (ranges_named(binder, &scope->from.ranges, written->first, &name) && !name));
        if (!is_input) {
            PUSH(binder->arena, scope->unaliased, item);
        }
    }
}

// PostgreSQL calls a cast after its type, and special syntax after the function that it stands for.
static bool may_be_called(Binder *binder, const Item *item, const Name *key) {
    const Dialect *dialect = binder->dialect;
    Column named = item->column;
    if (binder->unit->side->project->kind == PROJECT_SQLMESH && named.flags & COLUMN_GUESSED) {
        named = name_as_engine(binder, item->expression, NULL, 0);
    }
    if (named.key == key || item->column.key == key || !(named.flags & COLUMN_GUESSED)) {
        return named.key == key || item->column.key == key;
    }
    if (dialect->unnamed != UNNAMED_FUNCTION) {
        return dialect->unnamed != UNNAMED_POSITION &&
               (named.flags & COLUMN_EXPANDS || strpbrk(key->text, "( +-*/|:[.'\"<>="));
    }
    bool casts = item->expression->kind == NODE_CAST || item->expression->kind == NODE_CONSTANT;
    return name_among(key, "btrim ltrim rtrim timezone overlaps row interval is_normalized") ||
           (casts &&
            (type_family(dialect, key) != FAMILY_OTHER || name_among(key, "bpchar varbit timetz") ||
             (item->expression->first && key == item->expression->first->next->name)));
}

void items_add_called(Binder *binder, Scope *scope, const Name *key, Candidates *candidates) {
    tree_spend(binder->tree, scope->unaliased.count);
    EACH (Item *, entry, scope->unaliased) {
        Item *item = *entry;
        if (item->state != ITEM_DONE || !may_be_called(binder, item, key) ||
            (scope->clause == CLAUSE_GROUP_BY &&
             item->column.expr->flags & (HAS_AGGREGATE | HAS_WINDOW))) {
            continue;
        }
        item->key |= scope->clause == CLAUSE_GROUP_BY;
        PUSH(binder->arena, *candidates, item_read(binder, item));
    }
}
