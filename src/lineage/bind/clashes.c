// The names of a select list's columns, where the engine keeps a table's name in one that would
// clash without it.
#include "lineage/bind/dotted.h"

// The tables that may have a column of this name, or any if it is NULL: where each stands, and what
// it is called. `others` gets those columns, unless it is NULL.
static uint32_t find_holders(Binder *binder, const Scope *scope, const Name *key, Hash *holders,
                             Expr *others) {
    uint32_t count = 0;
    tree_spend(binder->tree, scope->from.ranges.count);
    EACH (const Range, range, scope->from.ranges) {
        Found found = key ? range_find(binder, range, key) : (Found){0};
        *holders = hash_pair(*holders, hash_number(found.expr != NULL));
        if (!key || found.expr) {
            *holders = hash_pair(*holders, range->alias ? range->alias->hash : hash_number(0));
            count++;
        }
        if (found.expr && others) {
            expr_add(binder->tree, others, found.expr, ROLE_POSSIBLE);
        }
    }
    return count;
}

typedef struct {
    Binder *binder;
    const Scope *scope;
    Hash clashes; // what the name of the item at hand depends on
    Hash select;  // all of its text, once that is asked for
} Printing;

static Hash select_as_written(Printing *printing) {
    if (hash_is_zero(printing->select)) {
        printing->select = syntax_hash(printing->binder, printing->scope->select, true);
    }
    return printing->select;
}

// plus(u.x, 1) is plus(x, 1) where that is clear, and subqueries are numbered.
static bool note_printed(const Node *node, void *context) {
    Printing *printing = context;
    Binder *binder = printing->binder;
    const Scope *scope = printing->scope;
    if (node->kind == NODE_QUERY) {
        printing->clashes = hash_pair(printing->clashes, select_as_written(printing));
    }
    for (const Node *part = node->kind == NODE_COLUMN ? column_parts(binder, node) : NULL; part;
         part = part->next) {
        Hash holders = hash_number(map_get(&scope->aliases, map_key(part->name)) != NULL);
        bool aliased = !hash_is_zero(holders);
        if (find_holders(binder, scope, part->name, &holders, NULL) > 1 || aliased ||
            scope->from.ranges.count > 2) {
            printing->clashes = hash_pair(printing->clashes, holders);
        }
    }
    return node->kind != NODE_QUERY;
}

static void rename_item(Item *item, const Name *name) {
    item->column.name = item->column.key = name;
    item->column.name_hash = name->hash;
}

// The column of s.a is called `s.a`, and so is that of t.s.a.
static void name_path(Binder *binder, const Scope *scope, Item *item) {
    const Node *parts = column_parts(binder, item->expression);
    const Node *rest = NULL;
    const Range *range = ranges_named(binder, &scope->from.ranges, parts, &rest);
    if (!range || !rest) {
        range = range_behind_alias(scope, parts->name);
        rest = parts->next;
    }
    bool of_table = range && (range_find(binder, range, rest->name).expr ||
                              heading_column(range->heading, dotted_name(binder, rest, NULL)));
    const Node *path = of_table ? rest : parts;
    if (path->next) {
        Printing printing = {.binder = binder, .scope = scope};
        note_printed(item->expression, &printing);
        rename_item(item, dotted_name(binder, path, NULL));
        if (!hash_is_zero(printing.clashes)) {
            item->column.name_hash = hash_pair(printing.clashes, parts->name->hash);
            item->column.flags |= COLUMN_QUALIFIED;
        }
    }
}

void items_name_by_path(Binder *binder, Items *items, const Node *path) {
    const char *prefix = dotted_name(binder, column_parts(binder, path), NULL)->text;
    EACH (Item, item, *items) {
        Column *column = &item->column;
        const char *name = column->key ? column->key->text : "*";
        const Name *full =
            intern_string(binder->worker, text_format(binder->arena, "%s.%s", prefix, name));
        if (column->remainder) {
            column->expr = expr_tagged(binder->tree, column->expr, full->hash);
        } else {
            rename_item(item, full);
        }
    }
}

static bool joins_arrays(const Scope *scope) {
    const Range *first = scope->from.ranges.items;
    return scope->from.ranges.count > 1 && !first->alias && first->heading->columns.count &&
           first->heading->columns.items->flags & COLUMN_HIDDEN;
}

static void note_clash(Printing *printing, Item *item, const Heading *all) {
    Binder *binder = printing->binder;
    const Scope *scope = printing->scope;
    Tree *tree = binder->tree;
    const Node *written = item->expression;
    const Ranges *ranges = &scope->from.ranges;
    Column *column = &item->column;
    const Item *alias = column->key ? map_get(&scope->aliases, map_key(column->key)) : NULL;
    if (ranges->count < 2 && !alias) {
        return;
    }
    if (alias && alias->state == ITEM_DONE) { // that is what is stored under this name
        column->expr = expr_depending(binder, column->expr, alias->column.expr, ROLE_POSSIBLE);
    }
    const Name *qualifier = written ? written->last->name : item->range->alias;
    Hash holders = qualifier ? qualifier->hash : hash_number(0);
    Expr *others = expr_opaque(tree, "columns of that name");
    if (find_holders(binder, scope, column->key, &holders, others) < 2 &&
        !(written && ranges->count > 2) && !alias) {
        return;
    }
    if (joins_arrays(
            scope)) { // it matters whether an element has an alias, and how it is asked for
        holders = hash_pair(holders, select_as_written(printing));
    }
    column->name_hash = hash_pair(column->name_hash, holders);
    bool keeps_name = ranges->count == 2 && qualifier == ranges->items->alias && !alias;
    if (column->key && (all->repeats || all->open)) { // its bare name may be another's
        column->expr =
            expr_tagged(tree, expr_depending(binder, column->expr, others, ROLE_IDENTITY), holders);
    } else if (column->remainder || !keeps_name) {
        column->expr = expr_tagged(tree, column->expr, holders);
    }
    column->flags |= COLUMN_QUALIFIED;
}

void items_note_clashes(Binder *binder, Scope *scope) {
    const Heading *all = items_range(binder, scope).heading;
    Printing printing = {.binder = binder, .scope = scope};
    EACH (Item, item, scope->items) {
        const Node *written = item->expression;
        if (item->aliased || item->unplaced || item->state != ITEM_DONE) {
            continue;
        }
        if (written && written->kind != NODE_COLUMN) {
            printing.clashes = item->column.name_hash;
            node_walk(written, note_printed, &printing);
            item->column.name_hash = printing.clashes;
            continue;
        }
        if (written && written->first) {
            name_path(binder, scope, item);
        }
        if (written ? written->first != NULL : item->range != NULL) {
            note_clash(&printing, item, all);
        }
    }
}
