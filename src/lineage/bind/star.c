// The columns that `*`, `t.*`, `s.*`, COLUMNS(...) and SQLMesh's @STAR stand for.
#include "lineage/bind/dotted.h"

#include <fnmatch.h>
#include <regex.h>

static void add_column(Binder *binder, Items *items, Column column, const Range *range) {
    PUSH(binder->arena, *items, (Item){.column = column, .state = ITEM_DONE, .range = range});
}

static void add_range(Binder *binder, Items *items, Scope *scope, const Scope *owner,
                      const Range *range) {
    uint32_t count = range->heading->columns.count;
    tree_spend(binder->tree, count);
    if (!items->count) {
        *items = (Items){arena_take(binder->arena, count * sizeof(Item)), 0, count};
    }
    for (uint32_t i = 0; i < count; i++) {
        Column column = range_column(binder, range, i);
        if (keys_have(&range->unlisted, column.key)) {
            continue;
        }
        for (uint32_t j = 0; column.remainder && j < range->unlisted.count; j++) {
            column = column_without(binder->tree, column, range->unlisted.items[j], hash_number(0));
        }
        Expr *value = scope == owner && scope->has_sets
                          ? expr_tagged(binder->tree, column.expr, column.name_hash)
                          : (Expr *)column.expr; // which is new
        value->flags |= scope == owner ? HAS_BARE : 0;
        value->marks |= EXPR_NAMED;
        column.expr = value;
        add_column(binder, items, column, range);
    }
}

// Those of a struct that is only declared each depend on all of it.
static bool add_declared_fields(Binder *binder, Items *items, Expr *value, Span at) {
    bool named = family_of(value->type) == FAMILY_STRUCT && !(value->type->flags & TYPE_BUILT) &&
                 value->type->fields.count;
    for (uint32_t i = 0; named && i < value->type->fields.count; i++) {
        named = value->type->fields.items[i].name != NULL;
    }
    value->marks |= named ? EXPR_SHARED : 0;
    for (uint32_t i = 0; named && i < value->type->fields.count; i++) {
        const Field *own = &value->type->fields.items[i];
        bool quoted = own->key == own->name;
        Expr *field = expr_field(binder, value, &(Node){NODE_NAME, .name = own->name});
        field->traits = binder->dialect->storage_empties ? VALUE_NULL_ARRAY : 0;
        add_column(binder, items, column_named(binder->tree, own->name, quoted, field, at), NULL);
    }
    return named;
}

static void add_fields(Binder *binder, Items *items, Expr *value, Span at) {
    if (add_declared_fields(binder, items, value, at)) {
        return;
    }
    if (!value->type || !(value->type->flags & TYPE_BUILT)) {
        Expr *base = expr_opaque(binder->tree, "fields");
        expr_add(binder->tree, base, value, ROLE_TRANSFORMATION);
        base->traits = binder->dialect->storage_empties ? VALUE_NULL_ARRAY : 0;
        add_column(binder, items, column_of_remainder(binder->tree, base, at), NULL);
        return;
    }
    value->marks |= EXPR_SHARED;
    for (uint32_t i = 0; i < value->type->fields.count; i++) {
        Column column = field_column(binder, value, i);
        ((Expr *)column.expr)->traits = binder->dialect->storage_empties ? VALUE_NULL_ARRAY : 0;
        if (!column.name) {
            const char *name = text_format(binder->arena, "_field_%u", items->count + 1);
            column = column_named(binder->tree, intern_string(binder->worker, name), true,
                                  column.expr, at);
            column.flags = COLUMN_GUESSED | COLUMN_EXPANDS; // Spark calls it after its column
        }
        add_column(binder, items, column, NULL);
    }
}

// The columns of what stands before the dot, or of all tables if that is NULL.
static Items list_columns(Binder *binder, Scope *scope, const Node *before, Span at) {
    Items items = {0};
    if (!before) {
        EACH (const Range, range, scope->from.ranges) {
            if (!range->qualified_only) {
                add_range(binder, &items, scope, scope, range);
            }
        }
        return items;
    }
    if (before->kind == NODE_COLUMN && binder->dialect->parentheses_vanish) {
        Node names = {.kind = NODE_LIST, .first = column_parts(binder, before)};
        before = arena_copy(binder->arena, &names, sizeof names);
    }
    for (Scope *owner = scope; owner && before->kind == NODE_LIST; owner = owner->env.outer) {
        const Node *rest = NULL;
        const Range *range = ranges_named(binder, &owner->from.ranges, before->first, &rest);
        if (!range && binder->dialect->qualifies_clashes && !before->first->next) {
            range = range_behind_alias(owner, before->first->name);
        }
        if (range && !rest && !range->element) {
            add_range(binder, &items, scope, owner, range);
            return items;
        }
    }
    before = before->kind == NODE_LIST ? column_from_names(binder, before->first) : before;
    add_fields(binder, &items, bind_expression(binder, scope, before), at);
    if (binder->dialect->qualifies_clashes && before->kind == NODE_COLUMN) {
        items_name_by_path(binder, &items, before);
    }
    return items;
}

// Whether the item comes from the table that the COLUMN's qualifier names, if it has one.
static bool is_from(Binder *binder, const Item *item, const Node *column) {
    return column->kind != NODE_COLUMN || !column->first || !item->range || !item->range->alias ||
           item->range->alias == key_of(binder, column->last);
}

// Finds the named item, and takes the name out of the remainders. If only a remainder can have
// it, it is made an item after the last of them when `wanted`.
static Item *single_out(Binder *binder, Scope *scope, Items *items, const Node *name, bool wanted) {
    const Name *key = key_of(binder, name);
    Item *found = NULL;
    Columns open = {0};
    uint32_t after = 0;
    EACH (Item, item, *items) {
        if (!is_from(binder, item, name)) {
            continue;
        }
        if (item->column.remainder) {
            PUSH(binder->arena, open, item->column);
            item->column = column_without(binder->tree, item->column, key, hash_number(wanted));
            after = (uint32_t)(item - items->items) + 1;
        }
        found = found || item->renamed || item->column.key != key ? found : item;
    }
    if (found) {
        if (found->column.flags & COLUMN_QUALIFIED) {
            binder_give_up(binder, "unsupported", span_at(binder, name),
                           "the engine may know this column by a longer name; give it an alias");
        }
        return found;
    }
    Ranges remainders = {0};
    // An element of an array whose type is not known may be a struct, and `*` gives its fields.
    for (uint32_t i = 0; !open.count && i < items->count; i++) {
        Item *item = &items->items[i];
        if (item->column.flags & COLUMN_EXPANDS && item->state == ITEM_DONE && item->range &&
            item->range->element && is_from(binder, item, name)) {
            Column fields = column_of_remainder(binder->tree, item->column.expr, item->column.at);
            PUSH(binder->arena, open, fields);
            item->column = column_without(binder->tree, fields, key, hash_number(wanted));
            after = i + 1;
        }
    }
    EACH (Column, column, open) {
        PUSH(binder->arena, remainders, range_of(binder, (Columns){column, 1, 1}, false));
    }
    binder->spelling = name->name;
    Expr *read = ranges_find(binder, &remainders, key, false).expr;
    binder->spelling = NULL;
    bool unsure = binder->dialect->qualifies_clashes; // which passes over a name that it lacks
    EACH (const Item, item, *items) {
        unsure |= item->column.flags & (COLUMN_GUESSED | COLUMN_EXPANDS);
    }
    if (!read && unsure) {
        binder_give_up(binder, "unsupported", span_at(binder, name),
                       "cannot tell which of the star's columns this is, if any");
        return NULL;
    }
    if (!read) {
        // SQLMesh writes a star out where it knows all tables, and passes over such a name.
        if (!binder->infers_types || binder->lacks_schema) {
            binder_break(binder, "unknown-column", span_at(binder, name), NULL,
                         "the star has no column %s", name->name->text);
        }
        return NULL;
    }
    Expr *needed = expr_read_at(binder->tree, expr_copy(binder->tree, read), span_at(binder, name));
    needed->marks |= EXPR_OPEN_READ;
    if (scope->clause != CLAUSE_FROM) {
        PUSH(binder->arena, scope->checked, needed);
    }
    if (!wanted) {
        return NULL;
    }
    PUSH(binder->arena, *items, (Item){0});
    Item *added = &items->items[after];
    memmove(added + 1, added, (items->count - after - 1) * sizeof *added);
    *added = (Item){.state = ITEM_DONE};
    added->column = column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, read,
                                 span_at(binder, name));
    return added;
}

void star_exclude(Binder *binder, Scope *scope, Items *items, const Node *exclude) {
    EACH_CHILD (name, exclude) {
        if (!name->name) {
            binder_give_up(binder, "unsupported", span_at(binder, name),
                           "only columns can be excluded from a star");
            continue;
        }
        // Spark's EXCEPT (s.a) takes a field out of a column.
        bool of_table = !name->first;
        EACH (const Item, item, *items) {
            of_table = of_table || (item->range && is_from(binder, item, name));
        }
        if (!of_table) {
            binder_give_up(binder, "unsupported", span_at(binder, name),
                           "a field cannot be excluded from a star");
        }
        const Name *key = key_of(binder, name);
        single_out(binder, scope, items, name, false);
        uint32_t kept = 0;
        EACH (const Item, item, *items) {
            if (item->column.key != key || !is_from(binder, item, name)) {
                items->items[kept++] = *item;
            }
        }
        items->count = kept;
    }
}

static void replace_or_rename(Binder *binder, Scope *scope, Items *items, const Node *modifier) {
    EACH_CHILD (change, modifier) {
        bool replace = modifier->kind == NODE_REPLACE;
        Item *item = single_out(binder, scope, items, replace ? change : change->first, true);
        if (!item) {
            continue;
        }
        item->column = column_named(binder->tree, change->name, change->flags & FLAG_QUOTED,
                                    item->column.expr, span_at(binder, change));
        item->aliased = true;
        item->renamed = !replace;
        if (replace) {
            item->expression = change->first;
            item->state = ITEM_WAITING;
        }
    }
}

// We cannot tell which columns are picked or what is done to them: each depends on all.
static Items obscured(Binder *binder, Scope *scope, Items items, const Node *how) {
    Expr *base = bind_unmodelled(binder, scope, how);
    EACH (Item, item, items) {
        expr_add(binder->tree, base,
                 item->state == ITEM_DONE ? item->column.expr
                                          : bind_expression(binder, scope, item->expression),
                 ROLE_TRANSFORMATION);
        expr_mix(base, item->column.name_hash);
    }
    base->flags = (base->flags & ~HAS_BARE) | HAS_DOUBT; // ClickHouse's APPLY (sum)
    base->marks |= EXPR_SHARED;
    if (scope->clause >= CLAUSE_GROUP_BY) {
        PUSH(binder->arena, scope->doubts, base);
    }
    Items one = {0};
    add_column(binder, &one, column_of_remainder(binder->tree, base, span_at(binder, how)), NULL);
    return one;
}

// Whether POSIX and RE2 agree on the pattern, and it is cheap to compile.
static bool is_plain_pattern(const Node *string, const char *symbols) {
    if (string->kind != NODE_STRING || string->first || string->name->length > 200) {
        return false;
    }
    const char *text = string->name->text;
    for (const char *at = text; *at; at++) {
        bool doubled = strchr("*+?(", *at) && at[1] && strchr("*+?", at[1]);
        if (doubled || (!ascii_is_word(*at) && !strchr(symbols, *at))) {
            return false;
        }
    }
    return !strstr(text, "[.") && !strstr(text, ")+") && !strstr(text, ")*");
}

static char *glob_of_like(Arena *arena, const Name *pattern) {
    char *glob = text_copy(arena, name_text(pattern));
    for (char *at = glob; *at; at++) {
        *at = (char)(*at == '%' ? '*' : *at == '_' ? '?' : *at);
    }
    return glob;
}

// `operation` is NULL for a regular expression.
static Items pick_by_pattern(Binder *binder, Scope *scope, Items items, const Name *operation,
                             const Node *pattern, const Node *whole) {
    bool like = name_among(operation, "like ilike");
    regex_t regex;
    bool known = like ? is_plain_pattern(pattern, "% ")
                      : !operation && is_plain_pattern(pattern, "^$.*+?|()[]- ");
    EACH (const Item, item, items) {
        known &= !item->column.remainder &&
                 !(item->column.flags & (COLUMN_GUESSED | COLUMN_EXPANDS | COLUMN_QUALIFIED));
    }
    if (!known || (!like && regcomp(&regex, pattern->name->text, REG_EXTENDED | REG_NOSUB) != 0)) {
        return obscured(binder, scope, items, whole);
    }
    const char *glob = glob_of_like(binder->arena, pattern->name);
    Items picked = {0};
    EACH (const Item, item, items) {
        const Column *column = &item->column;
        const char *name =
            (binder->dialect->column_case == CASE_INSENSITIVE ? column->name : column->key)->text;
        if (like ? !fnmatch(glob, name, name_is(operation, "ilike") ? FNM_CASEFOLD : 0)
                 : !regexec(&regex, name, 0, NULL, 0)) {
            PUSH(binder->arena, picked, *item);
        }
    }
    if (!like) {
        regfree(&regex);
    }
    return picked;
}

static bool is_modifier(const Node *node) {
    return node->kind == NODE_EXCLUDE || node->kind == NODE_REPLACE || node->kind == NODE_RENAME ||
           node->kind == NODE_PATTERN || node->kind == NODE_UNMODELLED;
}

// @star(TABLE t, 'alias', ['excluded'], 'prefix', 'suffix'), as the SQLMesh loader renders it.
static Items expand_macro_star(Binder *binder, Scope *scope, const Node *call) {
    const Node *alias = node_child(call, NODE_STRING);
    const Node *excluded = node_child(call, NODE_ARRAY);
    const Node *prefix = excluded ? excluded->next : NULL;
    if (!alias || call->first->kind != NODE_TABLE || !prefix || !prefix->name || !prefix->next ||
        !prefix->next->name) {
        return obscured(binder, scope, (Items){0}, call);
    }
    Node name = {.kind = NODE_NAME, .name = alias->name, .start = call->start, .end = call->end};
    const Name *stored = NULL;
    const Query *read = read_table(binder, scope->env, call->first, &stored);
    const Heading *table = &read->heading;
    if (table->open) {
        return obscured(binder, scope, (Items){0}, call);
    }
    Items kept = {0};
    EACH (const Column, column, table->columns) {
        bool dropped = false;
        EACH_CHILD (string, excluded) {
            dropped |= string->name && key_of(binder, string) == column->key;
        }
        if (!column->key) {
            return obscured(binder, scope, (Items){0}, call);
        }
        if (dropped) {
            continue;
        }
        Node reference = {NODE_COLUMN, FLAG_QUOTED, 0,    call->start, call->end,
                          column->key, NULL,        NULL, NULL};
        reference.first = reference.last = name.name->length ? &name : NULL;
        // The macro casts it to the type that it has in the table.
        Expr *type = expr_subquery(binder->tree, read, USE_COLUMN);
        type->input = (uint32_t)(column - table->columns.items);
        Expr *value =
            expr_depending(binder, bind_column(binder, scope, &reference), type, ROLE_POSSIBLE);
        value->type = NULL;
        const char *text = text_format(binder->arena, "%s%s%s", prefix->name->text,
                                       column->name->text, prefix->next->name->text);
        add_column(binder, &kept,
                   column_named(binder->tree, intern_string(binder->worker, text), false, value,
                                span_at(binder, call)),
                   NULL);
    }
    return kept;
}

// COLUMNS(['a', 'b']) keeps the order of the table, not of the list.
static Items pick_listed(Binder *binder, Scope *scope, Items items, const Node *call) {
    Map listed = {0};
    bool known = true;
    EACH_CHILD (string, call->first) {
        known &= string->kind == NODE_STRING && !string->first;
        if (known) {
            *map_slot(binder->arena, &listed, map_key(key_of(binder, string))) = &listed;
        }
    }
    Items picked = {0};
    EACH (const Item, item, items) {
        known &= item->column.key && !(item->column.flags & (COLUMN_GUESSED | COLUMN_EXPANDS));
        if (known && map_get(&listed, map_key(item->column.key))) {
            PUSH(binder->arena, picked, *item);
        }
    }
    return known && picked.count == node_child_count(call->first)
               ? picked
               : obscured(binder, scope, items, call);
}

static Items expand_columns(Binder *binder, Scope *scope, const Node *call) {
    const Node *argument = call->first;
    bool one = argument && !argument->next;
    if (one && argument->kind == NODE_STAR) {
        return star_expand(binder, scope, argument);
    }
    Items all = list_columns(binder, scope, NULL, span_at(binder, call));
    if (one && argument->kind == NODE_ARRAY) {
        return pick_listed(binder, scope, all, call);
    }
    return one ? pick_by_pattern(binder, scope, all, NULL, argument, call)
               : obscured(binder, scope, all, call);
}

Items star_expand(Binder *binder, Scope *scope, const Node *star) {
    if (star->kind != NODE_STAR) {
        return star->kind == NODE_CALL ? expand_macro_star(binder, scope, star)
                                       : expand_columns(binder, scope, star);
    }
    const Node *before = star->first && !is_modifier(star->first) ? star->first : NULL;
    Items items = list_columns(binder, scope, before, span_at(binder, star));
    EACH (Item, item, items) {
        item->column.at = span_at(binder, star);
    }
    for (const Node *part = before ? before->next : star->first; part; part = part->next) {
        if (part->kind == NODE_EXCLUDE) {
            star_exclude(binder, scope, &items, part);
        } else if (part->kind == NODE_REPLACE || part->kind == NODE_RENAME) {
            replace_or_rename(binder, scope, &items, part);
        } else if (part->kind == NODE_PATTERN && part->first && !part->first->next) {
            items = pick_by_pattern(binder, scope, items, part->name, part->first, part);
        } else {
            items = obscured(binder, scope, items, part);
        }
    }
    return items;
}

Columns star_columns(Binder *binder, Scope *scope, const Node *star) {
    Items items = star_expand(binder, scope, star);
    Columns columns = {0};
    EACH (Item, item, items) {
        if (item->state != ITEM_DONE) {
            item->column.expr = bind_expression(binder, scope, item->expression);
        }
        PUSH(binder->arena, columns, item->column);
    }
    return columns;
}

Expr *star_value(Binder *binder, Scope *scope, const Node *star) {
    Columns columns = star_columns(binder, scope, star);
    Expr *value = expr_struct(binder, &columns);
    expr_mix(value, (Hash){star->kind, star->flags & FLAG_UNPACKED});
    value->type = NULL;
    // COLUMNS(...) repeats the whole expression around it.
    binder->verbatim |= star->kind == NODE_COLUMNS;
    return value;
}
