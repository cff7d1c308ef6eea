// GROUP BY and DISTINCT.
#include "lineage/bind/binder.h"

static void add_keys(Binder *binder, Scope *scope, const Node *list, Grouping *grouping) {
    grouping->form = hash_pair(grouping->form, (Hash){list->kind, node_child_count(list)});
    grouping->form = list->name ? hash_pair(grouping->form, list->name->hash) : grouping->form;
    EACH_CHILD (node, list) {
        // In ClickHouse () is a key like any other, so no rows give no group.
        bool tuple = binder->dialect->lists_are_tuples && list->kind == NODE_GROUP && !node->first;
        if (node->kind == NODE_GROUPING || (node->kind == NODE_ROW && !tuple)) {
            add_keys(binder, scope, node, grouping);
            continue;
        }
        const Expr *key =
            expr_step(binder, bind_key(binder, scope, node, false), "group key", node);
        PUSH(binder->arena, grouping->keys, key);
        grouping->form = hash_pair(grouping->form, hash_number(0));
    }
}

static void add_items_as_keys(Binder *binder, Scope *scope, Grouping *grouping) {
    bool own = false;
    EACH (Item, item, scope->items) {
        if (!item_bind(binder, scope, item)) {
            continue;
        }
        // In `a + sum(b)`, engines that allow it make `a` a key: the item stands in for that.
        unsigned flags = item->column.expr->flags;
        if (flags & HAS_BARE || (flags & HAS_VARYING && !(flags & (HAS_AGGREGATE | HAS_WINDOW)))) {
            item->key = true;
            own |= (flags & (HAS_BARE | HAS_UNSURE)) == HAS_BARE;
            PUSH(binder->arena, grouping->keys,
                 expr_step_at(binder->tree, item_read(binder, item), "group key", item->column.at));
        } else if (!(flags & HAS_VARYING)) {
            grouping->constant_items = true;
        }
    }
    // DuckDB does not group by the clock, a subquery or an outer column.
    grouping->unsure = grouping->keys.count && !own;
}

// ---- A key that may be an alias or a column of an open table

typedef struct {
    Tree *tree;
    Exprs columns;
    bool only_sure; // those that the engine may take for something else are left out
    bool hidden;    // a subquery may read more
} ColumnReads;

static bool note_column(const Expr *expr, void *context) {
    ColumnReads *reads = context;
    if (expr_as_column(expr)) {
        PUSH(reads->tree->arena, reads->columns, expr);
        return false;
    }
    reads->hidden |= expr->kind == EXPR_SUBQUERY;
    return !reads->only_sure || !(expr->kind == EXPR_EITHER || expr->kind == EXPR_POSSIBLE ||
                                  expr->kind == EXPR_MEMBER || expr->marks & EXPR_VERBATIM);
}

// Whether all the keys are in one ROLLUP or CUBE, so that none is in every set.
static bool is_one_rollup(const Node *group) {
    return group->first && group->first == group->last && group->first->kind == NODE_GROUPING &&
           name_among(group->first->name, "rollup cube");
}

// Whether the item reads a column that only this key would then group by.
static bool item_needs_key(Binder *binder, const Scope *scope, const Exprs *keys, uint32_t place) {
    Tree *tree = binder->tree;
    const Expr *key = keys->items[place];
    ColumnReads item = {.tree = tree, .only_sure = true};
    ColumnReads others = {.tree = tree};
    expr_walk(tree, key->operands[1], note_column, &item);
    for (uint32_t i = 0; i < keys->count; i++) {
        expr_walk(tree, i == place ? key->operands[0] : keys->items[i], note_column, &others);
    }
    EACH (const Expr *const, read, item.columns) {
        const Expr *column = expr_as_column(*read);
        bool grouped = others.hidden || exprs_find(tree, &others.columns, *read) >= 0 ||
                       exprs_find(tree, &others.columns, column) >= 0;
        if (query_input(&(Query){.inputs = scope->from.inputs}, column->input) &&
            (!grouped || !GUARD(grouped_alias))) {
            return true;
        }
    }
    return false;
}

// `SELECT a + 1 AS k ... GROUP BY k` would not run if `k` were a column. In PostgreSQL it would, if
// that were a primary key and in every grouping set.
static void settle_aliases(Binder *binder, const Scope *scope, const Node *group, Exprs *keys) {
    const Dialect *dialect = binder->dialect;
    if (dialect->loose_grouping || dialect->irregular_logic ||
        (dialect->id == DIALECT_POSTGRES && !is_one_rollup(group))) {
        return;
    }
    for (uint32_t i = 0; i < keys->count; i++) {
        const Expr *key = keys->items[i];
        EACH (const Item, item, scope->items) {
            if (key->kind == EXPR_EITHER && key->count == 2 && item->key && item->aliased &&
                item->column.name->lower == key->name &&
                exprs_same(binder->tree, key->operands[1], item->column.expr) &&
                item_needs_key(binder, scope, keys, i)) {
                keys->items[i] = key->operands[1];
                break;
            }
        }
    }
}

Grouping bind_grouping(Binder *binder, Scope *scope, const Node *group) {
    Grouping grouping = {.present = group != NULL};
    if (!group) {
        return grouping;
    }
    add_keys(binder, scope, group, &grouping);
    if (binder->proving) {
        settle_aliases(binder, scope, group, &grouping.keys);
    }
    // T-SQL's GROUP BY ALL a is something else: it keeps the groups that WHERE emptied.
    if (group->flags & FLAG_ALL && group->first) {
        binder_give_up(binder, "unsupported", span_at(binder, group),
                       "GROUP BY ALL with keys is not modelled");
    }
    check_all_is_keyword(binder, scope, group);
    grouping.all = group->flags & FLAG_ALL;
    if (grouping.all) {
        add_items_as_keys(binder, scope, &grouping);
    }
    return grouping;
}

// DuckDB's GROUP BY ALL also groups by the columns that HAVING reads outside aggregates, even in a
// copy of a key's expression. The condition stands in for those.
void grouping_add_having(Binder *binder, Grouping *grouping, const Exprs *conditions) {
    EACH (const Expr *const, condition, *conditions) {
        if (grouping->all && (*condition)->flags & (HAS_BARE | HAS_DOUBT)) {
            Expr *key = expr_opaque(binder->tree, "columns of HAVING");
            expr_add(binder->tree, key, *condition, ROLE_IDENTITY);
            PUSH(binder->arena, grouping->keys, key);
            grouping->unsure = true;
        }
    }
}

// MySQL lets a column that is no key stand beside aggregates, and takes it from any row.
// Elsewhere a star that brings one in stops the query, unless a primary key excuses it.
static void note_loose_columns(Binder *binder, Scope *scope, const Grouping *grouping) {
    bool loose = binder->dialect->loose_grouping;
    EACH (Item, item, scope->items) {
        if (item->state != ITEM_DONE || item->key || !(item->column.expr->flags & HAS_BARE) ||
            (!loose && (item->expression || scope->has_sets)) ||
            exprs_find(binder->tree, &grouping->keys, item->column.expr) >= 0) {
            continue;
        }
        if (loose) {
            item->column.expr = expr_by_step(binder, item->column.expr, EXPR_BY_ORDER);
        } else {
            binder_require(binder, 1);
        }
    }
}

// Whether it aggregates to exactly one row, whatever its input.
static bool is_scalar_aggregate(const Binder *binder, const Scope *scope) {
    // BigQuery's WITH AGGREGATION_THRESHOLD may withhold the row.
    return scope->surely_aggregated && !node_child(scope->select, NODE_GROUP) &&
           !node_child(scope->select, NODE_OPTION) && !node_child(scope->select, NODE_UNMODELLED) &&
           !scope->expansions.count && !binder->dialect->aggregates_by_block;
}

static unsigned grouping_flags(Binder *binder, const Scope *scope, const Grouping *grouping) {
    bool scalar = true;
    bool exact = true;
    EACH (const Expr *const, key, grouping->keys) {
        scalar &= expr_is_scalar(*key) && !((*key)->flags & HAS_UNSURE);
        exact &= expr_is_exact(binder->tree, *key);
    }
    if (scope->has_sets) {
        return QUERY_SETS | QUERY_IRREGULAR | (grouping->keys.count ? QUERY_GROUPED : 0);
    }
    if (!grouping->keys.count) {
        return !is_scalar_aggregate(binder, scope)
                   ? QUERY_IRREGULAR
                   : QUERY_ONE_ROW | (scope->doubts.count ? QUERY_IRREGULAR : 0);
    }
    // DuckDB's GROUP BY ALL ignores collations, so it can keep keys apart that `=` finds equal.
    bool by_all = grouping->all && binder->dialect->all_ignores_collation && !exact;
    bool sure = scalar && !grouping->unsure;
    return QUERY_GROUPED |
           (by_all ? QUERY_BY_ALL
            : sure ? QUERY_UNIQUE
                   : 0) |
           (sure && !scope->doubts.count && !scope->expansions.count ? 0 : QUERY_IRREGULAR);
}

static bool is_named_key(const Expr *key) {
    return key->kind == EXPR_UNDER && key->index == UNDER_KEY_NAME;
}

static bool has_computed_key(const Grouping *grouping) {
    EACH (const Expr *const, key, grouping->keys) {
        if (!is_named_key(*key)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    Tree *tree;
    Exprs columns; // those that the keys read, key by key
    bool plain;    // they read nothing in any other way
} KeyReads;

static bool note_key_read(const Expr *expr, void *context) {
    KeyReads *reads = context;
    if (is_named_key(expr)) {
        reads->plain &= expr_as_column(expr->operands[0]) && expr->flags & HAS_BARE;
        PUSH(reads->tree->arena, reads->columns, expr);
        return false;
    }
    reads->plain &= expr->kind != EXPR_COLUMN && expr->kind != EXPR_SUBQUERY;
    return true;
}

// Whether it reads a name that no other key does.
static bool has_own_column(const KeyReads *reads, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        bool shared = false;
        for (uint32_t j = 0; j < reads->columns.count; j++) {
            shared |= (j < first || j >= end) &&
                      hash_equal(reads->columns.items[i]->word, reads->columns.items[j]->word);
        }
        tree_spend(reads->tree, reads->columns.count);
        if (!shared) {
            return true;
        }
    }
    return false;
}

// Whether no computed key could also be computed from the others. An expression that is like one
// is then that key, or the query does not run. A key that all the sets have might be a primary
// key, beside which PostgreSQL allows any column.
static bool keys_are_independent(Binder *binder, const Node *group, const Grouping *grouping) {
    KeyReads reads = {.tree = binder->tree,
                      .plain = dialect_among(binder->dialect, TESTED) && is_one_rollup(group)};
    Numbers ends = {0};
    EACH (const Expr *const, key, grouping->keys) {
        expr_walk(binder->tree, *key, note_key_read, &reads);
        PUSH(binder->arena, ends, reads.columns.count);
    }
    for (uint32_t i = 0; reads.plain && i < ends.count; i++) {
        reads.plain = is_named_key(grouping->keys.items[i]) ||
                      has_own_column(&reads, i ? ends.items[i - 1] : 0, ends.items[i]) ||
                      !GUARD(key_spelling);
    }
    return reads.plain;
}

// As syntax_hash, without what DuckDB and PostgreSQL resolve before they compare an expression with
// a key. The values tell which columns are meant.
static Hash resolved_spelling(Binder *binder, const Node *node) {
    if (node->kind == NODE_QUERY || node->kind == NODE_LAMBDA || node->kind == NODE_TYPE) {
        return syntax_hash(binder, node, false);
    }
    Node alone = *node;
    alone.first = alone.last = NULL;
    Hash hash = syntax_hash(binder, &alone, false);
    for (const Node *child = node->first; child && node->kind != NODE_COLUMN; child = child->next) {
        hash = hash_pair(hash, resolved_spelling(binder, child));
    }
    return hash;
}

// The same for the keys, where an ordinal stands for its item. Zero if one is not understood.
static Hash keys_spelling(Binder *binder, const Scope *scope, const Node *list) {
    Hash hash = hash_number(list->kind);
    EACH_CHILD (key, list) {
        const Node *meant = key;
        if (key->kind == NODE_NUMBER) {
            unsigned long place = strtoul(key->name->text, NULL, 10);
            meant = place && place <= scope->items.count ? scope->items.items[place - 1].expression
                                                         : NULL;
        }
        Hash own = key->kind == NODE_GROUPING || key->kind == NODE_ROW
                       ? keys_spelling(binder, scope, key)
                   : meant ? resolved_spelling(binder, meant)
                           : hash_number(0);
        if (hash_is_zero(own)) {
            return own;
        }
        hash = hash_pair(hash, own);
    }
    return hash;
}

// Under ROLLUP (a, b, a = b), `a = b` is that key and is null in its turn, but `b = a` is computed
// from the other two. So where a key is computed, it counts how each expression is written.
static void pin_spellings(Binder *binder, Scope *scope, Query *query, bool by_place) {
    bool resolves = !by_place && binder->proving && dialect_among(binder->dialect, TESTED);
    EACH (const Item, item, scope->items) {
        resolves &= item->expression && !item->unplaced && !item->matched;
    }
    Hash keys = resolves ? keys_spelling(binder, scope, node_child(scope->select, NODE_GROUP))
                         : hash_number(0);
    resolves = !hash_is_zero(keys);
    EACH_CHILD (clause, scope->select) {
        if (clause->kind == NODE_GROUP && resolves) {
            query->word = hash_pair(query->word, keys);
        } else if (clause->kind != NODE_ITEMS && clause->kind != NODE_FROM &&
                   clause->kind != NODE_WHERE) {
            query->word = hash_pair(query->word, syntax_hash(binder, clause, false));
        }
    }
    for (const Node *clause = scope->select->next; clause; clause = clause->next) {
        if (clause->kind == NODE_ORDER) {
            query->word = hash_pair(query->word, syntax_hash(binder, clause, false));
        }
    }
    EACH (Item, item, scope->items) {
        if (item->state == ITEM_DONE && item->expression) {
            Hash spelling = resolves ? resolved_spelling(binder, item->expression)
                                     : syntax_hash(binder, item->expression, false);
            if (by_place) {
                const Hash parts[] = {spelling, item->column.name_hash,
                                      hash_number((uint64_t)(item - scope->items.items))};
                spelling = hash_list(parts, COUNT_OF(parts));
            }
            query->word = item->key && !resolves ? hash_pair(query->word, spelling) : query->word;
            item->column.expr = expr_tagged(binder->tree, item->column.expr, spelling);
        }
    }
}

// Whether a key names an item whose value another item has too, or another key. In
// `SELECT b, b ... CUBE (1, b)` engines may take those for two keys, and null each by itself.
static bool names_repeated_item(Binder *binder, const Scope *scope, const Grouping *grouping) {
    Tree *tree = binder->tree;
    EACH (const Item, item, scope->items) {
        uint32_t items = 0;
        uint32_t keys = 0;
        if (!item->key) {
            continue;
        }
        tree_spend(tree, scope->items.count + grouping->keys.count);
        EACH (const Item, other, scope->items) {
            items += other->state == ITEM_DONE &&
                     exprs_same(tree, item->column.expr, other->column.expr);
        }
        EACH (const Expr *const, key, grouping->keys) {
            keys += exprs_same(tree, item->column.expr, *key);
        }
        if (items > 1 || keys > 1) {
            return true;
        }
    }
    return false;
}

// One for each key, in their order.
static void add_key_spellings(Binder *binder, const Node *list, Hashes *spellings) {
    EACH_CHILD (node, list) {
        if (node->kind == NODE_GROUPING || node->kind == NODE_ROW) {
            add_key_spellings(binder, node, spellings);
        } else {
            Hash spelling = syntax_hash(binder, node, false);
            PUSH(binder->arena, *spellings, spelling);
        }
    }
}

// DuckDB does the same in `CUBE (b, t.b)`.
static bool respells_key(Binder *binder, const Node *group, const Exprs *keys) {
    Hashes spellings = {0};
    add_key_spellings(binder, group, &spellings);
    for (uint32_t i = 0; spellings.count == keys->count && i < keys->count; i++) {
        tree_spend(binder->tree, i);
        for (uint32_t j = 0; j < i; j++) {
            if (!hash_equal(spellings.items[i], spellings.items[j]) &&
                exprs_same(binder->tree, keys->items[i], keys->items[j])) {
                return true;
            }
        }
    }
    return spellings.count != keys->count;
}

void grouping_apply(Binder *binder, Scope *scope, const Grouping *grouping, Query *query) {
    const Node *group = node_child(scope->select, NODE_GROUP);
    query->kind = QUERY_AGGREGATE;
    query->flags |= grouping_flags(binder, scope, grouping);
    query->keys = GUARD(group_keys) ? grouping->keys : (Exprs){0};
    query->word = scope->has_sets ? grouping->form : hash_number(0);
    // Without an aggregate or a key, HAVING may be a plain filter, and GROUP BY ALL nothing at all.
    if (grouping->unsure ||
        (!grouping->keys.count && (!scope->aggregated || grouping->constant_items))) {
        query->word =
            hash_pair(query->word,
                      (Hash){grouping->present + 2U * grouping->constant_items, scope->aggregated});
    }
    query->what = group ? "grouping" : "aggregation";
    query->at = span_at(binder, group ? group : node_child(scope->select, NODE_ITEMS));
    binder->merges = true;
    bool by_place = scope->has_sets && GUARD(repeated_keys) &&
                    (names_repeated_item(binder, scope, grouping) ||
                     respells_key(binder, group, &grouping->keys));
    note_loose_columns(binder, scope, grouping);
    for (uint32_t i = 0; scope->has_sets && i < scope->items.count; i++) {
        // A constant is null-extended only where the item itself is the key.
        Item *item = &scope->items.items[i];
        if (item->state == ITEM_DONE && !(item->column.expr->flags & HAS_VARYING)) {
            item->column.expr =
                expr_tagged(binder->tree, item->column.expr,
                            hash_pair(item->column.name_hash, hash_number(item->key)));
        }
    }
    if (by_place || (scope->has_sets && has_computed_key(grouping) &&
                     !keys_are_independent(binder, group, grouping))) {
        pin_spellings(binder, scope, query, by_place);
    }
}

void distinct_apply(Binder *binder, Query *query, const Columns *columns, const Node *node) {
    query->kind = QUERY_AGGREGATE;
    query->flags |= QUERY_GROUPED | QUERY_UNIQUE;
    query->what = "removal of duplicates";
    query->at = span_at(binder, node);
    binder->merges = true;
    for (uint32_t i = 0; i < columns->count && GUARD(distinct); i++) {
        const Column *column = &columns->items[i];
        const Expr *key = column->expr;
        if (binder->tree->tracing && column->at.source == binder->source) {
            key = expr_step_at(binder->tree, expr_copy(binder->tree, key), "compared column",
                               column->at);
        }
        query->flags |= expr_is_scalar(key) ? 0 : QUERY_IRREGULAR;
        PUSH(binder->arena, query->keys, key);
    }
}
