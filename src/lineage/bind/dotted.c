// The further readings of a name, where a dot may be part of it.
#include "lineage/bind/dotted.h"

enum {
    MOST_PARTS = 32, // each run of them is tried as a name
};

const Name *dotted_name(Binder *binder, const Node *first, const Node *end) {
    Buffer text = {0};
    for (const Node *part = first; part != end; part = part->next) {
        buffer_format(&text, "%s%s", part == first ? "" : ".", part->name->text);
    }
    const Name *name = intern(binder->worker, buffer_text(&text));
    buffer_free(&text);
    return name;
}

bool is_nested_in(const Name *key, const Name *nest) {
    return key && key->length > nest->length && key->text[nest->length] == '.' &&
           memcmp(key->text, nest->text, nest->length) == 0;
}

const Range *range_behind_alias(const Scope *scope, const Name *key) {
    EACH (const Range, range, scope->from.ranges) {
        if (range->table && range->label == key && range->alias != key) {
            return range;
        }
    }
    return NULL;
}

static void add(Binder *binder, Readings *readings, Expr *value, const Node *last) {
    if (value) {
        PUSH(binder->arena, *readings, (Reading){value, last});
    }
}

static bool may_be_qualified(const Heading *heading, const Found *found) {
    bool flagged = found->column && (heading->repeats || found->column->flags & COLUMN_QUALIFIED);
    EACH (const uint32_t, index, heading->elastic) {
        flagged |= heading->columns.items[*index].flags & COLUMN_QUALIFIED;
    }
    return flagged;
}

// b.v may be a column that a join has called so, and which we know as v.
static void add_qualified(Binder *binder, Readings *readings, const Range *range,
                          const Node *first) {
    const Node *second = first->next;
    Found found = range_find(binder, range, second->name);
    if (found.expr && may_be_qualified(range->heading, &found)) {
        Hash meant = hash_pair(found.column ? found.column->name_hash : hash_number(0),
                               dotted_name(binder, first, second->next)->hash);
        add(binder, readings, expr_tagged(binder->tree, found.expr, meant), second);
    }
}

// g stands for the columns g.a and g.b together.
static void add_nested(Binder *binder, Readings *readings, const Range *range, const Node *name) {
    Columns members = {0};
    tree_spend(binder->tree, range->heading->columns.count);
    for (uint32_t i = 0; i < range->heading->columns.count; i++) {
        if (is_nested_in(range->heading->columns.items[i].key, name->name)) {
            PUSH(binder->arena, members, range_column(binder, range, i));
        }
    }
    if (members.count) {
        add(binder, readings, columns_together(binder, &members, true, ROLE_TRANSFORMATION), name);
    }
}

// The column that any number of the parts name together.
static void add_joined(Binder *binder, Readings *readings, const Range *range, const Node *first) {
    for (const Node *last = first; last; last = last->next) {
        const Column *column =
            heading_column(range->heading, dotted_name(binder, first, last->next));
        if (column) {
            uint32_t index = (uint32_t)(column - range->heading->columns.items);
            add(binder, readings, range_read(binder, range, index), last);
        }
    }
}

// `s.a` as s and a. NULL if no part has a dot.
static const Node *split_at_dots(Binder *binder, const Node *first) {
    Node head = {0};
    Node *last = &head;
    bool split = false;
    for (const Node *part = first; part; part = part->next) {
        for (const char *at = part->name->text; at;) {
            const char *dot = strchr(at, '.');
            last = last->next = arena_copy(binder->arena, part, sizeof *part);
            last->kind = NODE_NAME;
            last->next = NULL;
            last->name = intern(binder->worker, (Text){at, dot ? (size_t)(dot - at) : strlen(at)});
            split |= dot != NULL;
            at = dot ? dot + 1 : NULL;
        }
    }
    return split ? head.next : NULL;
}

static void add_aliases(Binder *binder, Readings *readings, Scope *scope, const Node *first) {
    for (const Node *last = first->next; last && scope->aliases.count; last = last->next) {
        Item *item = map_get(&scope->aliases, map_key(dotted_name(binder, first, last->next)));
        if (item && item_bind(binder, scope, item)) {
            add(binder, readings, item_read(binder, item), last);
        }
    }
}

static const Node *last_part(const Node *part, uint32_t *count) {
    for (*count = 1; part->next; ++*count) {
        part = part->next;
    }
    return part;
}

Readings dotted_readings(Binder *binder, Scope *scope, const Node *first) {
    Readings readings = {0};
    uint32_t count = 0;
    const Node *last = last_part(first, &count);
    if (count > MOST_PARTS) {
        binder_give_up(binder, "too-large", span_at(binder, last), "a name has too many parts");
        return readings;
    }
    const Node *second = first->next;
    const Range *aliased = second ? range_behind_alias(scope, first->name) : NULL;
    tree_spend(binder->tree, scope->from.ranges.count);
    EACH (const Range, range, scope->from.ranges) {
        bool named = second && (range->alias == first->name || range == aliased);
        const Node *own = named ? second : first;
        if (range == aliased) {
            add(binder, &readings, range_find(binder, range, second->name).expr, second);
        }
        if (second) {
            add_joined(binder, &readings, range, first);
        }
        if (named && second->next) {
            add_joined(binder, &readings, range, second);
        }
        if (own->next) {
            add_qualified(binder, &readings, range, own);
        } else if (!heading_column(range->heading, own->name)) {
            add_nested(binder, &readings, range, own);
        }
    }
    add_aliases(binder, &readings, scope, first);
    const Node *parts = split_at_dots(binder, first);
    if (parts) {
        add(binder, &readings, probe_column(binder, scope, column_from_names(binder, parts)), last);
    }
    return readings;
}
