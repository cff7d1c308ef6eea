// One SELECT with its ORDER BY and LIMIT.
//
// First every clause is evaluated over the rows that WHERE leaves. Only then is it known whether
// the query aggregates or returns more rows, so the rows are built afterwards, and the values that
// depend on those later steps are tagged with them.
#include "lineage/resolver.h"
#include "sql/settings.h"

// A tag for the values that have any of these flags.
typedef struct {
    uint32_t flags;
    Hash tag;
} LateTag;

typedef struct {
    Scope scope;
    const Node *query;
    Grouping grouping;
    Values having, qualify, distinct_on;
    Lifted lifted;
    Hash groups; // the rows right after GROUP BY, if it does no more than merge them
    Value order;
    Stream stream;
    VECTOR(LateTag) tags;
    bool regrouped; // the tables of FROM no longer have rows of their own
} Select;

static void seal_scope(Resolver *resolver, Scope *scope, Value atom, const Node *clause) {
    value_add(resolver, &atom, scope->from.stream.rows.value, ROLE_IDENTITY);
    atom = value_step(resolver, atom, "clause", clause);
    from_seal(resolver, &scope->from, atom);
    value_add_hash(&scope->from.stream.order, atom.hash);
    if (clause->kind == NODE_UNMODELLED) { // CONNECT BY brings LEVEL
        Relation *more = relation_new(resolver, scope->from.stream);
        Column any = column_named(resolver, clause->name, false, atom, span_at(resolver, clause));
        any.key = NULL;
        any.flags = COLUMN_SPREADS | COLUMN_HIDDEN;
        PUSH(resolver->arena, more->columns, any);
        PUSH(resolver->arena, scope->from.ranges,
             (Range){.relation = relation_finish(resolver->arena, more)});
    }
}

// ClickHouse lets any part of an expression take an alias: (x + 1 AS y) * y.
static void name_inner_aliases(Resolver *resolver, Scope *scope, const Node *parent) {
    EACH_CHILD (node, parent) {
        if (node->kind == NODE_ITEM && node->name && parent->kind != NODE_ITEMS &&
            parent->kind != NODE_REPLACE) {
            Cte named = {.key = key_of(resolver, node), .node = node, .next = scope->env.ctes};
            named.any_named = true;
            scope->env.ctes = arena_copy(resolver->arena, &named, sizeof named);
        }
        if (node->kind != NODE_QUERY) {
            name_inner_aliases(resolver, scope, node);
        }
    }
}

static void resolve_input(Resolver *resolver, Select *select) {
    Scope *scope = &select->scope;
    if (resolver->dialect->aliases_everywhere) {
        name_inner_aliases(resolver, scope, scope->select);
    }
    resolve_from(resolver, scope, node_child(scope->select, NODE_FROM));
    if (resolver->dialect->join_marks) {
        join_seal_marked(resolver, scope);
    }
    EACH_CHILD (clause, scope->select) {
        if (clause->kind == NODE_SAMPLE) {
            scope->from.stream = stream_sampled(resolver, scope, &scope->from.stream, clause);
        } else if (clause->kind == NODE_UNMODELLED) {
            seal_scope(resolver, scope, resolve_unmodelled(resolver, scope, clause), clause);
            select->scope.fills = true; // it may also name the select list's aliases
        } else if (clause->kind == NODE_OPTION && !name_is(clause->name, "as struct") &&
                   !name_is(clause->name, "as value")) {
            seal_scope(resolver, scope, resolve_syntax(resolver, scope, clause), clause);
        }
    }
    scope->blanks = grouping_blanks(node_child(scope->select, NODE_GROUP));
    scope->clause = CLAUSE_SELECT;
    items_expand(resolver, scope, node_child(scope->select, NODE_ITEMS));
}

static Values resolve_conditions(Resolver *resolver, Scope *scope, NodeKind kind, Clause clause) {
    Values conditions = {0};
    scope->clause = clause;
    EACH_CHILD (node, scope->select) {
        if (node->kind != kind) {
            continue;
        }
        uint32_t at = conditions.count;
        resolve_conjuncts(resolver, scope, node->first, "filter", &conditions);
        // PREWHERE comes before FINAL and the joins, so it is no ordinary filter.
        for (; name_is(node->name, "prewhere") && at < conditions.count; at++) {
            value_add_name(&conditions.items[at], node->name);
            value_add_hash(&conditions.items[at], scope->from.stream.rows.value.hash);
        }
    }
    return conditions;
}

static void resolve_clauses(Resolver *resolver, Select *select) {
    Scope *scope = &select->scope;
    scope->before_grouping = true;
    Values where = {0};
    if (resolver_rewrites(resolver)) {
        scope->clause = CLAUSE_WHERE;
        select->lifted = where_lift(resolver, scope, select->query, &where);
    } else {
        where = resolve_conditions(resolver, scope, NODE_WHERE, CLAUSE_WHERE);
    }
    scope->from.stream.rows =
        rows_filtered(resolver, &scope->from.stream.rows, &where, ROLE_FILTER);
    scope->before_grouping = false;

    scope->clause = CLAUSE_SELECT;
    EACH (Item, item, scope->items) {
        item_evaluate(resolver, scope, item);
    }
    scope->clause = CLAUSE_GROUP_BY;
    select->grouping = grouping_resolve(resolver, scope, node_child(scope->select, NODE_GROUP));
    select->having = resolve_conditions(resolver, scope, NODE_HAVING, CLAUSE_HAVING);
    grouping_add_having(resolver, &select->grouping, &select->having);
    select->qualify = resolve_conditions(resolver, scope, NODE_QUALIFY, CLAUSE_QUALIFY);

    scope->clause = CLAUSE_ORDER_BY;
    const Node *distinct = node_child(scope->select, NODE_DISTINCT);
    for (const Node *key = distinct ? distinct->first : NULL; key; key = key->next) {
        Value value = value_step(resolver, resolve_key(resolver, scope, key, true), "key", key);
        PUSH(resolver->arena, select->distinct_on, value);
    }
    const Node *order = node_child(select->query, NODE_ORDER);
    select->order = order ? resolve_order(resolver, scope, order) : (Value){0};
    check_unused_windows(resolver, scope);
}

static void add_tag(Resolver *resolver, Select *select, uint32_t flags, Hash tag) {
    PUSH(resolver->arena, select->tags, (LateTag){flags, tag});
}

static Column column_late(Resolver *resolver, const Select *select, Column column) {
    EACH (const LateTag, late, select->tags) {
        if (!late->flags || column.value.flags & late->flags) {
            column = column_tagged(resolver, column, late->tag);
        }
    }
    return column;
}

static Value value_late(Resolver *resolver, const Select *select, Value value) {
    return column_late(resolver, select, (Column){.value = value}).value;
}

static void apply_filter(Resolver *resolver, Select *select, Values *conditions) {
    EACH (Value, condition, *conditions) {
        *condition = value_late(resolver, select, *condition);
    }
    select->stream.rows = rows_filtered(resolver, &select->stream.rows, conditions, ROLE_FILTER);
}

static bool reads_bare_column(const Scope *scope) {
    EACH (const Item, item, scope->items) {
        if (item->column.value.flags & VALUE_BARE) {
            return true;
        }
    }
    return false;
}

// MySQL lets a column that is no key stand beside aggregates, and takes it from any row.
// Elsewhere a star that brings one in stops the query, unless a primary key excuses it.
static void note_loose_columns(Resolver *resolver, Select *select, Hash tag) {
    Hashes keys = values_set(resolver, &select->grouping.keys);
    EACH (Item, item, select->scope.items) {
        if (!(item->column.value.flags & VALUE_BARE) ||
            hashes_contain(&keys, item->column.value.hash)) {
            continue;
        }
        if (resolver->dialect->loose_grouping) {
            item->column = column_tagged(resolver, item->column, tag);
        } else if (!item->expression && item->column.value.flags & VALUE_VARIES &&
                   !select->scope.blanks) {
            resolver_require(resolver, 1);
        }
    }
}

// A key that splits no group can still move the groups about.
static void note_derived(Stream *stream, const Hashes *derived) {
    EACH (const Hash, key, *derived) {
        value_add_hash(&stream->order, *key);
    }
}

// Marks the rows of a total that reads the queries around it.
static void note_correlated_total(Resolver *resolver, Select *select) {
    Value *rows = &select->stream.rows.value;
    bool last_step = !node_child(select->scope.select, NODE_DISTINCT) &&
                     !node_child(select->query, NODE_ORDER) &&
                     !node_child(select->query, NODE_LIMIT);
    resolver->bare_total = last_step && !(rows->flags & VALUE_TOTAL) ? select->query : NULL;
    Value read = *rows;
    EACH (const Item, item, select->scope.items) {
        read.levels |= item->column.value.levels;
    }
    uint32_t outer = value_leaving(read, select->scope.env.level).levels;
    rows->levels |= outer;
    rows->flags |= outer ? VALUE_TOTAL : 0;
}

static void apply_grouping(Resolver *resolver, Select *select) {
    Scope *scope = &select->scope;
    const Grouping *grouping = &select->grouping;
    const Node *having = node_child(scope->select, NODE_HAVING);
    bool aggregated = RULE(aggregation) && (scope->aggregated || having);
    if (!grouping->present && !aggregated) {
        return;
    }
    Value context = scope->blanks ? grouping->form : value_start(resolver, TAG_GROUP);
    // Without an aggregate or a key, HAVING may be a plain filter, and GROUP BY ALL nothing at all.
    if (grouping->unsure ||
        (!grouping->keys.count && (!scope->aggregated || grouping->constant_items))) {
        value_add_hash(
            &context, (Hash){grouping->present + 2U * grouping->constant_items, scope->aggregated});
    }
    if (grouping->ignores_collation) {
        value_add_number(&context, VALUE_COLLATED);
    }
    if (scope->blanks) { // a subtotal leaves out any of the keys
        context.flags |= batch_flags_across(resolver, select->stream.rows.value, NULL);
    }
    Hashes derived =
        scope->blanks ? (Hashes){0} : grouping_find_derived(resolver, scope, &grouping->keys);
    Values keys = {0};
    EACH (const Value, key, grouping->keys) {
        if (!hashes_contain(&derived, key->hash) && RULE(group_keys)) {
            PUSH(resolver->arena, keys, *key);
        }
    }
    const Node *group = node_child(scope->select, NODE_GROUP);
    Hash input_order = select->stream.order.hash;
    bool merges = !scope->blanks && !scope->doubts.count && !grouping->unsure;
    Stream input =
        merges ? stream_as_set(resolver, &select->stream, &keys, !grouping->all) : select->stream;
    if (group && scope->aggregates_set && resolver_rewrites(resolver) &&
        hash_equal(input.rows.value.hash, select->stream.rows.value.hash)) {
        // An aggregate's hash lacks its keys, so it could be taken for one of the merge below.
        resolver_give_up(resolver, "unsupported", span_at(resolver, group),
                         "its keys need the merge");
    }
    select->stream =
        stream_grouped(resolver, &input, &keys, context, group ? "grouping" : "aggregation",
                       group ? group : node_child(scope->select, NODE_ITEMS));
    note_derived(&select->stream, &derived);
    select->regrouped = true;
    Hash groups = select->stream.rows.value.hash;
    select->groups = merges ? groups : hash_number(0);
    if (!grouping->keys.count || scope->blanks) {
        note_correlated_total(resolver, select);
    }
    grouping_note_keys(resolver, scope, grouping, &keys, &select->stream.rows);
    note_loose_columns(resolver, select, hash_pair(groups, input_order));
    if (scope->blanks) {
        EACH (Item, item, scope->items) {
            // A constant is blanked only where the item itself is the key.
            if (!(item->column.value.flags & VALUE_VARIES)) {
                item->column =
                    column_tagged(resolver, item->column,
                                  hash_pair(item->column.name_hash, hash_number(item->key)));
            }
        }
        add_tag(resolver, select, 0, groups);
    }
    add_tag(resolver, select, VALUE_DOUBT, hash_pair(groups, input_order));
    apply_filter(resolver, select, &select->having);
    lifted_apply(resolver, &select->lifted, &grouping->keys, &select->stream.rows);
    add_tag(resolver, select, VALUE_WINDOW, select->stream.rows.value.hash);
}

// An unknown function would make the query aggregate, unless a bare column rules that out.
static void apply_doubts(Resolver *resolver, Select *select) {
    Scope *scope = &select->scope;
    if (select->regrouped || !scope->doubts.count ||
        (reads_bare_column(scope) && !resolver->dialect->loose_grouping)) {
        return;
    }
    Value atom = value_start(resolver, TAG_DOUBT);
    value_add(resolver, &atom, select->stream.rows.value, ROLE_IDENTITY);
    value_add_set(resolver, &atom, &scope->doubts, ROLE_POSSIBLE);
    select->stream.rows = rows_over(resolver, &select->stream.rows, atom);
    add_tag(resolver, select, VALUE_DOUBT | VALUE_WINDOW,
            hash_pair(atom.hash, select->stream.order.hash));
}

static void apply_spreads(Resolver *resolver, Select *select) {
    if (!select->scope.spreads.count || !RULE(set_returning)) {
        return;
    }
    EACH (const Item, item, select->scope.items) {
        if (resolver->dialect->folds_spreads &&
            (item->column.value.flags & (VALUE_SPREAD | VALUE_DOUBT)) == VALUE_SPREAD) {
            PUSH(resolver->arena, select->scope.spreads, item->column.value);
        }
    }
    Value atom = value_start(resolver, TAG_SPREAD);
    EACH (Value, spread, select->scope.spreads) {
        *spread = value_late(resolver, select, *spread);
    }
    value_add_set(resolver, &atom, &select->scope.spreads, ROLE_JOIN);
    atom = rows_fresh_atom(&select->stream.rows, atom);
    Rows added = rows_of_atom(resolver, atom);
    select->stream.rows = rows_product(resolver, &select->stream.rows, &added);
    value_add_hash(&select->stream.order, atom.hash);
    uint32_t later = select->scope.spreads_first ? VALUE_AGGREGATE | VALUE_WINDOW : 0;
    add_tag(resolver, select, VALUE_SPREAD | later, atom.hash);
}

static Columns output_columns(Resolver *resolver, Select *select) {
    Scope *scope = &select->scope;
    if (scope->excluded) {
        star_exclude(resolver, &scope->items, scope->excluded);
    }
    if (resolver->dialect->qualifies_clashes) {
        items_note_clashes(resolver, scope);
    }
    const Node *distinct = node_child(scope->select, NODE_DISTINCT);
    uint32_t count = scope->items.count;
    Columns columns = {arena_take(resolver->arena, count * sizeof(Column)), 0, count};
    EACH (const Item, item, scope->items) {
        if (item->state != ITEM_DONE || item->column.flags & COLUMN_HIDDEN) {
            continue;
        }
        Column column =
            select->tags.count ? column_late(resolver, select, item->column) : item->column;
        if (!(column.value.flags & (VALUE_COLUMN | VALUE_VARIES))) {
            bool compared = (distinct && !distinct->first) || constant_is_key(scope, item);
            column.flags |= COLUMN_LITERAL | (compared && RULE(literal_key) ? COLUMN_COMPARED : 0);
        }
        column.value = value_settled(resolver, column.value);
        column.value.flags |= scope->blanks ? null_array_flag(resolver) : 0;
        columns.items[columns.count++] = column;
    }
    columns_merge_remainders(resolver, &columns);
    return columns;
}

static void apply_distinct_on(Resolver *resolver, Select *select, const Node *distinct) {
    Value atom = value_start(resolver, TAG_LIMIT);
    value_add(resolver, &atom, select->stream.rows.value, ROLE_IDENTITY);
    EACH (Value, key, select->distinct_on) {
        *key = value_late(resolver, select, *key);
    }
    value_add_set(resolver, &atom, &select->distinct_on, ROLE_GROUP_BY);
    atom.flags |= batch_flags_across(resolver, select->stream.rows.value, &select->distinct_on);
    if (RULE(limit_keys)) {
        // ORDER BY often names just the keys, and leaves the choice to the order of the input.
        value_add(resolver, &atom, stream_ranking(resolver, &select->stream, false), ROLE_IDENTITY);
        value_add(resolver, &atom, select->stream.sort, ROLE_IDENTITY);
    }
    select->stream.rows = rows_over(resolver, &select->stream.rows,
                                    value_step(resolver, atom, "DISTINCT ON", distinct));
    if (!select->scope.spreads.count) { // PostgreSQL may return their rows afterwards
        rows_note_unique(resolver, &select->stream.rows, &select->distinct_on);
    }
}

// Everything that the select has is taken into one atom.
static void seal_output(Resolver *resolver, Select *select, Columns *columns, Value atom,
                        const Node *clause) {
    value_add(resolver, &atom, select->stream.rows.value, ROLE_IDENTITY);
    if (clause->kind != NODE_OPTION) {
        Relation all = {.stream = select->stream, .columns = *columns};
        value_add(resolver, &atom, relation_everything(resolver, &all, ROLE_FILTER), ROLE_IDENTITY);
    }
    atom = value_step(resolver, atom, "clause", clause);
    select->stream.rows = rows_of_atom(resolver, atom);
    value_add_hash(&select->stream.order, atom.hash);
    select->regrouped = true;
    EACH (Column, column, *columns) {
        *column = column_tagged(resolver, *column, atom.hash);
    }
}

// Whether the output has every key of its own grouping, so that DISTINCT has nothing to remove.
static bool is_unique_already(Resolver *resolver, const Select *select, const Columns *columns) {
    const Scope *scope = &select->scope;
    if (!select->regrouped || scope->blanks || scope->spreads.count ||
        !select->grouping.keys.count || select->grouping.unsure ||
        select->grouping.ignores_collation) {
        return false;
    }
    Values values = columns_values(resolver, columns);
    Hashes outputs = values_set(resolver, &values);
    EACH (const Value, key, select->grouping.keys) {
        // Under GROUP BY ALL, `a + sum(b)` only stands in for its key.
        if (!hashes_contain(&outputs, key->hash) || key->flags & (VALUE_AGGREGATE | VALUE_WINDOW)) {
            return false;
        }
    }
    return true;
}

static void apply_distinct(Resolver *resolver, Select *select, Columns *columns,
                           const Node *distinct) {
    Values values = columns_values(resolver, columns);
    Hashes derived = grouping_find_derived(resolver, &select->scope, &values);
    Columns compared = {0};
    EACH (const Column, column, *columns) {
        if (!hashes_contain(&derived, column->value.hash)) {
            PUSH(resolver->arena, compared, *column);
        }
    }
    Rows input = select->stream.rows;
    if (resolver_rewrites(resolver) && rows_differ_in(resolver, &input, &values)) {
        value_add_number(&select->stream.order, NODE_DISTINCT);
        value_add_set(resolver, &select->stream.order, &values, ROLE_POSSIBLE);
    } else {
        select->stream = stream_distinct(resolver, &select->stream, &compared, distinct);
        rows_note_merged(resolver, &select->stream.rows, &input, &values, columns);
    }
    if (!select->regrouped && !select->qualify.count && !(values_flags(&values) & VALUE_WINDOW)) {
        lifted_apply(resolver, &select->lifted, &values, &select->stream.rows);
    }
    note_derived(&select->stream, &derived);
    select->regrouped = true;
}

// These read the select list alone. FOR XML AUTO and FOR JSON AUTO read the tables' aliases too.
static bool formats_output(const Node *clause) {
    return clause->kind == NODE_UNMODELLED &&
           (name_is(clause->name, "for xml path") || name_is(clause->name, "for json path"));
}

// ClickHouse's SETTINGS can change what a name, a join or a union means, and can filter and limit.
static bool changes_reading(const Node *settings) {
    for (const Node *setting = name_is(settings->name, "settings") ? settings->first : NULL;
         setting; setting = setting->next) {
        if (!setting_is_plain(setting->first->last->name)) {
            return true;
        }
    }
    return false;
}

static void apply_tail(Resolver *resolver, Select *select, Columns *columns) {
    Scope *scope = &select->scope;
    const Node *distinct = node_child(scope->select, NODE_DISTINCT);
    Rows *rows = &select->stream.rows;
    if (distinct && !distinct->first &&
        !rows_guard_total(resolver, rows, scope->env.level, NODE_DISTINCT) &&
        is_unique_already(resolver, select, columns)) {
        value_add_number(&select->stream.order, NODE_DISTINCT);
    } else if (distinct && !distinct->first) {
        apply_distinct(resolver, select, columns, distinct);
    }
    bool sorted = node_child(select->query, NODE_ORDER);
    if (sorted) {
        rows_guard_total(resolver, rows, scope->env.level, NODE_ORDER);
        select->stream =
            stream_sorted(resolver, &select->stream, value_late(resolver, select, select->order));
    }
    if (distinct && distinct->first) {
        apply_distinct_on(resolver, select, distinct);
    }
    if (scope->fills) {
        seal_output(resolver, select, columns, value_start(resolver, TAG_UNMODELLED),
                    scope->select);
    }
    for (const Node *clause = select->query ? select->query->first : NULL; clause;
         clause = clause->next) {
        if (clause->kind == NODE_LIMIT || clause->kind == NODE_LIMIT_BY) {
            select->stream = stream_limited(resolver, scope, &select->stream, clause, sorted);
        } else if (clause->kind == NODE_OPTION && changes_reading(clause)) {
            resolver_give_up(resolver, "unsupported", span_at(resolver, clause),
                             "one of these settings may change what the query means");
        } else if (clause->kind == NODE_OPTION || formats_output(clause)) {
            seal_output(resolver, select, columns, resolve_syntax(resolver, scope, clause), clause);
        } else if (clause->kind == NODE_UNMODELLED) {
            seal_output(resolver, select, columns, resolve_unmodelled(resolver, scope, clause),
                        clause);
        }
    }
}

// SELECT AS STRUCT, and SELECT AS VALUE, whose struct's fields are the table's columns.
static void apply_form(Resolver *resolver, const Node *select, Relation *relation) {
    EACH_CHILD (option, select) {
        if (option->kind != NODE_OPTION) {
            continue;
        }
        relation->as_struct |= name_is(option->name, "as struct");
        if (!name_is(option->name, "as value") || relation->columns.count != 1) {
            continue;
        }
        Column only = relation->columns.items[0];
        if (only.value.shape && !only.value.shape->array) {
            relation->columns = only.value.shape->fields;
            relation->columns = relation_copy(resolver, relation)->columns;
            relation->as_struct = true;
        } else {
            Value base = value_start(resolver, TAG_FIELD);
            value_add(resolver, &base, only.value, ROLE_TRANSFORMATION);
            relation->columns.items[0] = column_of_remainder(resolver, base, only.at);
        }
    }
}

const Relation *resolve_select(Resolver *resolver, Env env, const Node *node, const Node *query) {
    Select *select = NEW(resolver->arena, Select);
    select->scope.env = env;
    select->scope.select = node;
    select->query = query;
    resolve_input(resolver, select);
    resolve_clauses(resolver, select);

    select->stream = select->scope.from.stream;
    apply_grouping(resolver, select);
    apply_doubts(resolver, select);
    if (select->scope.spreads_first) {
        apply_spreads(resolver, select);
    }
    apply_filter(resolver, select, &select->qualify);
    if (!select->scope.spreads_first) {
        apply_spreads(resolver, select);
    }
    Columns columns = output_columns(resolver, select);
    if (hash_equal(select->groups, select->stream.rows.value.hash)) {
        rows_note_merged(resolver, &select->stream.rows, &select->scope.from.stream.rows,
                         &select->grouping.keys, &columns);
    }
    apply_tail(resolver, select, &columns);
    if (select->lifted.conditions.count) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, node),
                         "a condition was taken for one on the keys, and is not");
    }

    Relation *relation = relation_new(resolver, select->stream);
    relation->columns = columns;
    apply_form(resolver, node, relation);
    EACH (Column, column, relation->columns) {
        column->value = value_leaving(column->value, env.level);
    }
    stream_leave(&relation->stream, env.level);
    const Node *first = node_child(node_child(node, NODE_ITEMS), NODE_ITEM);
    if (!select->regrouped && first && first->first->kind == NODE_STAR) {
        relation->piped = select->scope.from.ranges;
    }
    return relation_finish(resolver->arena, relation);
}
