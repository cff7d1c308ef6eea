// The columns that `*`, `t.*`, `s.*`, COLUMNS(...) and SQLMesh's @STAR stand for.
#include "lineage/resolver.h"

#include <fnmatch.h>
#include <regex.h>

static void add_column(Resolver *resolver, Items *items, Column column, const Range *range) {
    PUSH(resolver->arena, *items, (Item){.column = column, .state = ITEM_DONE, .range = range});
}

static void add_range(Resolver *resolver, Items *items, Scope *scope, const Scope *owner,
                      const Range *range) {
    EACH (const Column, input, range->relation->columns) {
        Column column = range_column(resolver, range, input);
        bool listed = true;
        EACH (const Name *const, key, range->unlisted) {
            listed &= column.key != *key;
            column =
                column.remainder ? column_without(resolver, column, *key, hash_number(0)) : column;
        }
        if (!listed) {
            continue;
        }
        if (scope != owner || scope->blanks) {
            Hash tag = scope != owner ? (Hash){TAG_OUTER, owner->env.level} : column.name_hash;
            column = column_tagged(resolver, column, tag);
        }
        column.value.flags |= scope == owner ? VALUE_BARE : 0;
        column.value.levels |= level_bit(owner->env.level);
        add_column(resolver, items, column, range);
    }
}

static void add_fields(Resolver *resolver, Items *items, Value value, Span at) {
    if (!value.shape || value.shape->array) {
        Value base = value_start(resolver, TAG_FIELD);
        value_add(resolver, &base, value, ROLE_TRANSFORMATION);
        base.flags |= null_array_flag(resolver);
        add_column(resolver, items, column_of_remainder(resolver, base, at), NULL);
        return;
    }
    EACH (const Column, field, value.shape->fields) {
        Column column = *field;
        if (!column.name) {
            const char *name = text_format(resolver->arena, "_field_%u", items->count + 1);
            column = column_named(resolver, intern_string(resolver->worker, name), true,
                                  field->value, at);
            column.flags = COLUMN_GUESSED | COLUMN_SPREADS; // Spark calls it after its column
        }
        column.value.flags |= (value.flags & VALUE_LOCAL_FLAGS) | null_array_flag(resolver);
        column.value.levels = value.levels;
        add_column(resolver, items, column, NULL);
    }
}

// The columns of what stands before the dot, or of all tables if that is NULL.
static Items list_columns(Resolver *resolver, Scope *scope, const Node *before, Span at) {
    Items items = {0};
    if (!before) {
        EACH (const Range, range, scope->from.ranges) {
            if (!range->qualified_only) {
                add_range(resolver, &items, scope, scope, range);
            }
        }
        return items;
    }
    if (before->kind == NODE_COLUMN && resolver->dialect->parentheses_vanish) {
        Node names = {.kind = NODE_LIST, .first = column_parts(resolver, before)};
        before = arena_copy(resolver->arena, &names, sizeof names);
    }
    for (Scope *owner = scope; owner && before->kind == NODE_LIST; owner = owner->env.outer) {
        const Node *rest = NULL;
        const Range *range = ranges_named(resolver, &owner->from.ranges, before->first, &rest);
        if (range && !rest && !range->element) {
            add_range(resolver, &items, scope, owner, range);
            return items;
        }
    }
    before = before->kind == NODE_LIST ? column_from_names(resolver, before->first) : before;
    add_fields(resolver, &items, resolve_expression(resolver, scope, before), at);
    return items;
}

// Whether the item comes from the table that the COLUMN's qualifier names, if it has one.
static bool is_from(Resolver *resolver, const Item *item, const Node *column) {
    return column->kind != NODE_COLUMN || !column->first || !item->range || !item->range->alias ||
           item->range->alias == key_of(resolver, column->last);
}

// Finds the named item, and takes the name out of the remainders. If only a remainder can have
// it, it is made an item after the last of them when `wanted`.
static Item *single_out(Resolver *resolver, Items *items, const Node *name, bool wanted) {
    const Name *key = key_of(resolver, name);
    Item *found = NULL;
    Relation open = {0};
    uint32_t after = 0;
    EACH (Item, item, *items) {
        if (!is_from(resolver, item, name)) {
            continue;
        }
        if (item->column.remainder) {
            PUSH(resolver->arena, open.columns, item->column);
            item->column = column_without(resolver, item->column, key, hash_number(wanted));
            after = (uint32_t)(item - items->items) + 1;
        }
        found = found || item->renamed || item->column.key != key ? found : item;
    }
    if (found && found->column.flags & COLUMN_QUALIFIED) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, name),
                         "the engine may know this column by a longer name; give it an alias");
    }
    resolver->spelling = name->name;
    Found read = relation_find(resolver, relation_finish(resolver->arena, &open), key);
    resolver->spelling = NULL;
    if (!found && !read.values.count) {
        resolver_break(resolver, "unknown-column", span_at(resolver, name), NULL,
                       "the star has no column %s", name->name->text);
    }
    if (!found && read.values.count) { // the query runs only if a remainder has it
        Value needed = value_named_at(resolver, value_either(resolver, &read.values, false), name);
        value_absorb(resolver, &resolver->open_reads, needed, ROLE_IDENTITY);
    }
    if (found || !wanted || !read.values.count) {
        return found;
    }
    PUSH(resolver->arena, *items, (Item){0});
    Item *added = &items->items[after];
    memmove(added + 1, added, (items->count - after - 1) * sizeof *added);
    *added = (Item){.state = ITEM_DONE};
    added->column =
        column_named(resolver, name->name, name->flags & FLAG_QUOTED,
                     value_either(resolver, &read.values, false), span_at(resolver, name));
    return added;
}

void star_exclude(Resolver *resolver, Items *items, const Node *exclude) {
    EACH_CHILD (name, exclude) {
        if (!name->name) {
            resolver_give_up(resolver, "unsupported", span_at(resolver, name),
                             "only columns can be excluded from a star");
            continue;
        }
        // Spark's EXCEPT (s.a) takes a field out of a column.
        bool of_table = !name->first;
        EACH (const Item, item, *items) {
            of_table = of_table || (item->range && is_from(resolver, item, name));
        }
        if (!of_table) {
            resolver_give_up(resolver, "unsupported", span_at(resolver, name),
                             "a field cannot be excluded from a star");
        }
        const Name *key = key_of(resolver, name);
        single_out(resolver, items, name, false);
        uint32_t kept = 0;
        EACH (const Item, item, *items) {
            if (item->column.key != key || !is_from(resolver, item, name)) {
                items->items[kept++] = *item;
            }
        }
        items->count = kept;
    }
}

static void replace_or_rename(Resolver *resolver, Items *items, const Node *modifier) {
    EACH_CHILD (change, modifier) {
        bool replace = modifier->kind == NODE_REPLACE;
        Item *item = single_out(resolver, items, replace ? change : change->first, true);
        if (!item) {
            continue;
        }
        item->column = column_named(resolver, change->name, change->flags & FLAG_QUOTED,
                                    item->column.value, span_at(resolver, change));
        item->aliased = true;
        item->renamed = !replace;
        if (replace) {
            item->expression = change->first;
            item->state = ITEM_WAITING;
        }
    }
}

// We cannot tell which columns are picked or what is done to them: each depends on all.
static Items obscured(Resolver *resolver, Scope *scope, Items items, const Node *how) {
    Value base = resolve_unmodelled(resolver, scope, how);
    base.flags |= VALUE_DOUBT; // ClickHouse's APPLY (sum)
    EACH (Item, item, items) {
        value_add(resolver, &base,
                  item->state == ITEM_DONE ? item->column.value
                                           : resolve_expression(resolver, scope, item->expression),
                  ROLE_TRANSFORMATION);
        value_add_hash(&base, item->column.name_hash);
    }
    base.flags &= ~(uint32_t)VALUE_BARE;
    PUSH(resolver->arena, scope->doubts, base);
    Items one = {0};
    add_column(resolver, &one, column_of_remainder(resolver, base, span_at(resolver, how)), NULL);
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
static Items pick_by_pattern(Resolver *resolver, Scope *scope, Items items, const Name *operation,
                             const Node *pattern, const Node *whole) {
    bool like = name_among(operation, "like ilike");
    regex_t regex;
    bool known = like ? is_plain_pattern(pattern, "% ")
                      : !operation && is_plain_pattern(pattern, "^$.*+?|()[]- ");
    EACH (const Item, item, items) {
        known &= !item->column.remainder &&
                 !(item->column.flags & (COLUMN_GUESSED | COLUMN_SPREADS | COLUMN_QUALIFIED));
    }
    if (!known || (!like && regcomp(&regex, pattern->name->text, REG_EXTENDED | REG_NOSUB) != 0)) {
        return obscured(resolver, scope, items, whole);
    }
    const char *glob = glob_of_like(resolver->arena, pattern->name);
    Items picked = {0};
    EACH (const Item, item, items) {
        const Column *column = &item->column;
        const char *name =
            (resolver->dialect->column_case == CASE_INSENSITIVE ? column->name : column->key)->text;
        if (like ? !fnmatch(glob, name, name_is(operation, "ilike") ? FNM_CASEFOLD : 0)
                 : !regexec(&regex, name, 0, NULL, 0)) {
            PUSH(resolver->arena, picked, *item);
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
static Items expand_macro_star(Resolver *resolver, Scope *scope, const Node *call) {
    const Node *alias = node_child(call, NODE_STRING);
    const Node *excluded = node_child(call, NODE_ARRAY);
    const Node *prefix = excluded ? excluded->next : NULL;
    if (!alias || call->first->kind != NODE_TABLE || !prefix || !prefix->name || !prefix->next ||
        !prefix->next->name) {
        return obscured(resolver, scope, (Items){0}, call);
    }
    Node name = {.kind = NODE_NAME, .name = alias->name, .start = call->start, .end = call->end};
    const Name *stored = NULL;
    const Relation *table = read_table(resolver, scope->env, call->first, &stored);
    if (table->open) {
        return obscured(resolver, scope, (Items){0}, call);
    }
    Items kept = {0};
    EACH (const Column, column, table->columns) {
        bool dropped = false;
        EACH_CHILD (string, excluded) {
            dropped |= string->name && key_of(resolver, string) == column->key;
        }
        if (dropped) {
            continue;
        }
        Node reference = {NODE_COLUMN, FLAG_QUOTED, 0,    call->start, call->end,
                          column->key, NULL,        NULL, NULL};
        reference.first = reference.last = name.name->length ? &name : NULL;
        // The macro casts it to the type that it has in the table.
        Value value = resolve_column(resolver, scope, &reference);
        value_add(resolver, &value, column->value, ROLE_POSSIBLE);
        value.shape = NULL;
        const char *text = text_format(resolver->arena, "%s%s%s", prefix->name->text,
                                       column->name->text, prefix->next->name->text);
        add_column(resolver, &kept,
                   column_named(resolver, intern_string(resolver->worker, text), false, value,
                                span_at(resolver, call)),
                   NULL);
    }
    return kept;
}

// COLUMNS(['a', 'b']) keeps the order of the table, not of the list.
static Items pick_listed(Resolver *resolver, Scope *scope, Items items, const Node *call) {
    Map listed = {0};
    bool known = true;
    EACH_CHILD (string, call->first) {
        known &= string->kind == NODE_STRING && !string->first;
        if (known) {
            *map_slot(resolver->arena, &listed, map_key(key_of(resolver, string))) = &listed;
        }
    }
    Items picked = {0};
    EACH (const Item, item, items) {
        known &= item->column.key && !(item->column.flags & (COLUMN_GUESSED | COLUMN_SPREADS));
        if (known && map_get(&listed, map_key(item->column.key))) {
            PUSH(resolver->arena, picked, *item);
        }
    }
    return known && picked.count == node_child_count(call->first)
               ? picked
               : obscured(resolver, scope, items, call);
}

static Items expand_columns(Resolver *resolver, Scope *scope, const Node *call) {
    const Node *argument = call->first;
    bool one = argument && !argument->next;
    if (one && argument->kind == NODE_STAR) {
        return star_expand(resolver, scope, argument);
    }
    Items all = list_columns(resolver, scope, NULL, span_at(resolver, call));
    if (one && argument->kind == NODE_ARRAY) {
        return pick_listed(resolver, scope, all, call);
    }
    return one ? pick_by_pattern(resolver, scope, all, NULL, argument, call)
               : obscured(resolver, scope, all, call);
}

Items star_expand(Resolver *resolver, Scope *scope, const Node *star) {
    if (star->kind != NODE_STAR) {
        return star->kind == NODE_CALL ? expand_macro_star(resolver, scope, star)
                                       : expand_columns(resolver, scope, star);
    }
    const Node *before = star->first && !is_modifier(star->first) ? star->first : NULL;
    Items items = list_columns(resolver, scope, before, span_at(resolver, star));
    EACH (Item, item, items) {
        item->column.at = span_at(resolver, star);
    }
    for (const Node *part = before ? before->next : star->first; part; part = part->next) {
        if (part->kind == NODE_EXCLUDE) {
            star_exclude(resolver, &items, part);
        } else if (part->kind == NODE_REPLACE || part->kind == NODE_RENAME) {
            replace_or_rename(resolver, &items, part);
        } else if (part->kind == NODE_PATTERN && part->first && !part->first->next) {
            items = pick_by_pattern(resolver, scope, items, part->name, part->first, part);
        } else {
            items = obscured(resolver, scope, items, part);
        }
    }
    return items;
}

Items star_evaluate(Resolver *resolver, Scope *scope, const Node *star) {
    Items items = star_expand(resolver, scope, star);
    EACH (Item, item, items) {
        if (item->state != ITEM_DONE) {
            item->column.value = resolve_expression(resolver, scope, item->expression);
            item->state = ITEM_DONE;
        }
    }
    return items;
}

Columns star_columns(Resolver *resolver, Scope *scope, const Node *star) {
    Items items = star_evaluate(resolver, scope, star);
    Columns columns = {0};
    EACH (const Item, item, items) {
        PUSH(resolver->arena, columns, item->column);
    }
    return columns;
}

Value star_value(Resolver *resolver, Scope *scope, const Node *star) {
    Value value = value_struct(resolver, star_columns(resolver, scope, star));
    value_add_hash(&value, (Hash){star->kind, star->flags & FLAG_UNPACKED});
    value.shape = NULL;
    return value;
}
