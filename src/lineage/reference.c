// What a column reference means: a column, an alias, a field, a lambda's parameter or a whole row.
#include "base/suggest.h"
#include "lineage/resolver.h"

// A search from the inside out. It goes on for as long as nothing is certain.
typedef struct {
    Scope *reader;
    const Node *first; // the parts of the dotted name
    const Name *key;   // of the first part
    Values candidates;
    const Column *column; // if the name is exactly that column
    bool ambiguous, exact;
    const Range *lacking; // a table that the name starts with, but which lacks the column
} Search;

static Value select_fields(Resolver *resolver, Value value, const Node *part) {
    for (; part; part = part->next) {
        value = value_field(resolver, value, part);
    }
    return value;
}

static void offer(Resolver *resolver, Search *search, const Scope *owner, Value value,
                  const Node *fields) {
    value = select_fields(resolver, scope_read(resolver, search->reader, owner, value), fields);
    if (search->candidates.count && owner != search->reader) {
        value = value_only_possible(resolver, value);
        value.flags |= VALUE_UNSURE;
    }
    PUSH(resolver->arena, search->candidates, value);
}

static void offer_column(Resolver *resolver, Search *search, const Scope *owner, Value value,
                         const Node *name) {
    if (owner->blanks && owner->clause != CLAUSE_WHERE && owner->clause != CLAUSE_FROM) {
        // Engines match a key by how it is written: ROLLUP (a, b) blanks them apart even if equal.
        value = value_tagged(resolver, value, key_of(resolver, name)->hash);
    }
    value.flags |= VALUE_BARE;
    offer(resolver, search, owner, value, name->next);
}

static AliasRule alias_rule(const Resolver *resolver, Clause clause) {
    const Dialect *dialect = resolver->dialect;
    const AliasRule rules[] = {
        [CLAUSE_FROM] = ALIAS_UNSEEN,
        [CLAUSE_WHERE] = dialect->alias_in_where,
        [CLAUSE_GROUP_BY] = dialect->alias_in_group_by,
        [CLAUSE_SELECT] = dialect->alias_in_select,
        [CLAUSE_HAVING] = dialect->alias_in_having,
        [CLAUSE_QUALIFY] = dialect->alias_in_qualify,
        [CLAUSE_ORDER_BY] = dialect->alias_in_order_by,
    };
    bool written_out =
        resolver->may_be_qualified && clause != CLAUSE_FROM && clause != CLAUSE_ORDER_BY;
    return written_out && rules[clause] == ALIAS_UNSEEN ? ALIAS_LOSES : rules[clause];
}

// The values of the select list's items with that alias that can be seen from here.
static Values find_aliases(Resolver *resolver, Scope *scope, const Name *key) {
    Values values = {0};
    for (Item *item = map_get(&scope->aliases, map_key(key)); item; item = item->same_alias) {
        bool later = scope->clause == CLAUSE_SELECT && scope->item && item >= scope->item;
        if (item->state == ITEM_EVALUATING && item != scope->item &&
            resolver->dialect->aliases_everywhere) {
            resolver_give_up(resolver, "unsupported", item->column.at,
                             "aliases that are defined by one another are not modelled");
        }
        if ((later && !resolver->dialect->aliases_everywhere) ||
            !item_evaluate(resolver, scope, item)) {
            continue;
        }
        bool too_early = (scope->clause == CLAUSE_WHERE || scope->clause == CLAUSE_GROUP_BY) &&
                         item->column.value.flags & (VALUE_AGGREGATE | VALUE_WINDOW);
        if (!too_early) {
            item->key |= scope->clause == CLAUSE_GROUP_BY;
            Value value = item->column.value;
            if (scope->clause == CLAUSE_SELECT && !(value.flags & (VALUE_VARIES | VALUE_COLUMN))) {
                value_add_number(&value, NODE_ITEM); // typed as a literal or, in Spark, as a column
            }
            PUSH(resolver->arena, values, value);
        }
    }
    return values;
}

// The select list is not expanded until FROM is done, so ON evaluates an alias by itself.
static Values find_aliases_early(Resolver *resolver, Scope *scope, const Name *key) {
    Values values = {0};
    const Node *items = node_child(scope->select, NODE_ITEMS);
    for (const Node *item = items ? items->first : NULL; item; item = item->next) {
        if (!item->name || key_of(resolver, item) != key ||
            (scope->early_item && item->start >= scope->early_item->start)) {
            continue;
        }
        const Node *outside = scope->early_item;
        scope->early_item = item;
        resolver->lenient++; // it may be meant for tables that come later
        uint32_t missed = resolver->names_missed;
        Value value = resolve_expression(resolver, scope, item->first);
        resolver->lenient--;
        scope->early_item = outside;
        if (missed == resolver->names_missed && !(value.flags & (VALUE_AGGREGATE | VALUE_WINDOW))) {
            PUSH(resolver->arena, values, value);
        }
    }
    return values;
}

// rowid, ctid: they tell how the table is stored, which anything in it may change.
static bool offer_pseudo_column(Resolver *resolver, Search *search, Scope *scope, const Range *only,
                                const Node *name) {
    if (!name_among(name->name, resolver->dialect->pseudo_columns)) {
        return false;
    }
    Value value = value_start(resolver, TAG_FIELD);
    value_add_name(&value, name->name->lower);
    bool found = false;
    EACH (const Range, range, scope->from.ranges) {
        if (range->stored && (!only || range == only)) {
            Value all = relation_everything(resolver, range->relation, ROLE_POSSIBLE);
            value_add(resolver, &value, range_value(resolver, range, all), ROLE_IDENTITY);
            value_add_name(&value, range->stored);
            found = true;
        }
    }
    if (found) {
        resolver->hurdles |= HURDLE_PSEUDO_COLUMN;
        add_layouts(resolver, &value);
        offer_column(resolver, search, scope, value, name);
    }
    return found;
}

static Value whole_row(Resolver *resolver, const Range *range) {
    resolver->hurdles |= HURDLE_WHOLE_ROW;
    Value row = value_struct(resolver, range->relation->columns);
    row.flags |= VALUE_BARE;
    return range_value(resolver, range, row);
}

static bool search_qualified(Resolver *resolver, Search *search, Scope *scope) {
    const Node *name = NULL;
    const Range *range = ranges_named(resolver, &scope->from.ranges, search->first, &name);
    if (!range || !name) {
        return false;
    }
    resolver->spelling = name->name;
    Found found = relation_find(resolver, range->relation, key_of(resolver, name));
    if (!found.column && offer_pseudo_column(resolver, search, scope, range, name)) {
        return true;
    }
    // PostgreSQL reads t.f as f(t), if t has no such column.
    if (!found.values.count && resolver->dialect->fields_call_functions &&
        name_among(name->name, "row_to_json to_json to_jsonb")) {
        Value call = value_start(resolver, TAG_CALL);
        value_add_name(&call, name->name->lower);
        value_add(resolver, &call, whole_row(resolver, range), ROLE_TRANSFORMATION);
        offer_column(resolver, search, scope, call, name);
        return true;
    }
    if (!found.values.count) {
        search->lacking = search->lacking ? search->lacking : range;
        return false;
    }
    // What inner open tables might hold under the first part is far-fetched beside a real table.
    search->candidates.count = 0;
    search->ambiguous = found.ambiguous;
    search->column = name->next ? NULL : found.column;
    search->exact = found.exact;
    Value value = range_value(resolver, range, value_either(resolver, &found.values, true));
    offer_column(resolver, search, scope, value, name);
    return true;
}

static bool search_whole_row(Resolver *resolver, Search *search, Scope *scope) {
    EACH (const Range, range, scope->from.ranges) {
        if (range->alias == search->key && !search->first->next &&
            (resolver->dialect->row_values || range->element)) {
            offer(resolver, search, scope, whole_row(resolver, range), NULL);
            return true;
        }
    }
    return false;
}

static bool search_unqualified(Resolver *resolver, Search *search, Scope *scope) {
    const Name *key = search->key;
    AliasRule rule = alias_rule(resolver, scope->clause);
    resolver->spelling = search->first->name;
    Found found = ranges_find(resolver, &scope->from.ranges, key);
    Values aliases = {0};
    // SQLMesh takes an alias for any name that it cannot give to one table.
    bool settled = found.column && !(found.ambiguous && resolver->may_be_qualified);
    if (rule != ALIAS_UNSEEN && !(rule == ALIAS_LOSES && settled)) {
        aliases = find_aliases(resolver, scope, key);
        if (!aliases.count && scope->clause > CLAUSE_WHERE && scope->clause != CLAUSE_SELECT) {
            aliases = items_called(resolver, scope, key);
        }
    }
    if (scope->clause == CLAUSE_FROM && resolver->dialect->aliases_in_joins &&
        (!found.column || resolver->dialect->aliases_everywhere)) {
        aliases = find_aliases_early(resolver, scope, key);
    }
    // SELECT a.id FROM a, b GROUP BY id: the output column settles which is meant.
    for (uint32_t i = 0; found.ambiguous && !aliases.count && rule != ALIAS_UNSEEN &&
                         scope->clause > CLAUSE_WHERE && i < scope->items.count;
         i++) {
        const Item *item = &scope->items.items[i];
        if (item->state == ITEM_DONE && item->column.key == key && scope->clause != CLAUSE_SELECT) {
            PUSH(resolver->arena, aliases, item->column.value);
        }
    }
    // In `lower(email) AS email`, the item itself shows that an open table has such a column.
    if (rule == ALIAS_LOSES && map_get(&scope->present, map_key(key))) {
        aliases.count = 0;
    }
    if (!found.column && offer_pseudo_column(resolver, search, scope, NULL, search->first)) {
        return true;
    }
    if (found.values.count && !(rule == ALIAS_WINS && aliases.count)) {
        // An open table further in may well have the name.
        search->ambiguous = found.ambiguous && !aliases.count && !search->candidates.count;
        search->column = search->first->next || search->candidates.count ? NULL : found.column;
        search->exact = found.exact;
        Value value = value_either(resolver, &found.values, resolver->dialect->first_match_wins);
        if (aliases.count && !found.column && aliases.items[0].flags & VALUE_VARIES) {
            value = value_only_possible(resolver, value);
        }
        offer_column(resolver, search, scope, value, search->first);
    }
    EACH (const Value, alias, aliases) {
        offer(resolver, search, scope, *alias, search->first->next);
    }
    // In BigQuery a table's alias beats its columns, and elsewhere it loses to them.
    bool row = (!found.column || resolver->dialect->unnest == UNNEST_ELEMENT) &&
               !(found.column && found.column->flags & COLUMN_SPREADS) &&
               search_whole_row(resolver, search, scope);
    search->ambiguous &= !row;
    return found.column || aliases.count || row;
}

// ClickHouse's WITH expression AS name, which is evaluated where it is used.
static bool search_named_expressions(Resolver *resolver, Search *search) {
    for (Cte *cte = search->reader->env.ctes; cte && cte->any_named; cte = cte->next) {
        if (cte->node->kind == NODE_ITEM && cte->key == search->key && !cte->resolving) {
            cte->resolving = true;
            Value value = resolve_expression(resolver, search->reader, cte->node->first);
            cte->resolving = false;
            PUSH(resolver->arena, search->candidates,
                 select_fields(resolver, value, search->first->next));
            return true;
        }
    }
    return false;
}

static bool search_parameters(Resolver *resolver, Search *search, const Scope *scope) {
    for (const Parameter *parameter = scope->parameters; parameter; parameter = parameter->next) {
        if (parameter->key == search->key) {
            offer(resolver, search, scope, parameter->value, search->first->next);
            return true;
        }
    }
    return false;
}

static bool may_be_qualified(const Relation *relation, const Found *found) {
    bool flagged = found->column && (relation->repeats || found->column->flags & COLUMN_QUALIFIED);
    EACH (const uint32_t, index, relation->elastic) {
        flagged |= relation->columns.items[*index].flags & COLUMN_QUALIFIED;
    }
    return flagged;
}

// In ClickHouse, b.v may be any table's column that is called `b.v`, whatever else b is.
static void search_dotted_names(Resolver *resolver, Search *search) {
    Scope *scope = search->reader;
    const Node *second = search->first->next;
    const Name *key = key_of(resolver, second);
    const Name *dotted = intern_string(
        resolver->worker, text_format(resolver->arena, "%s.%s", search->key->text, key->text));
    resolver_spend(resolver, scope->from.ranges.count);
    EACH (const Range, range, scope->from.ranges) {
        const Column *column = relation_column(range->relation, dotted);
        Found found = column || range->alias == search->key
                          ? (Found){0}
                          : relation_find(resolver, range->relation, key);
        if (column || (found.values.count && may_be_qualified(range->relation, &found))) {
            Value value = column ? column->value : value_either(resolver, &found.values, true);
            if (found.column) { // which name it has decides whether it is meant
                value =
                    value_tagged(resolver, value, hash_pair(found.column->name_hash, dotted->hash));
            }
            offer_column(resolver, search, scope, range_value(resolver, range, value), second);
            search->exact = false;
        }
    }
}

static bool search_scopes(Resolver *resolver, Search *search) {
    for (Scope *scope = search->reader; scope; scope = scope->env.outer) {
        if (search_parameters(resolver, search, scope) ||
            (search->first->next && search_qualified(resolver, search, scope)) ||
            (!(search->lacking && resolver->opens_sources) &&
             search_unqualified(resolver, search, scope))) {
            return true;
        }
    }
    return false;
}

// current_date, sysdate: a function, unless a column has its name and may win.
static bool search_bare_functions(Resolver *resolver, Search *search) {
    const Node *name = search->first;
    if (name->next || name->flags & FLAG_QUOTED ||
        !(function_find(resolver->dialect, name->name).traits & FUNCTION_BARE)) {
        return false;
    }
    EACH (Value, candidate, search->candidates) {
        *candidate = value_only_possible(resolver, *candidate);
        candidate->flags &= ~(uint32_t)VALUE_BARE;
    }
    Node call = *name;
    call.kind = NODE_CALL;
    call.first = call.last = NULL;
    PUSH(resolver->arena, search->candidates, resolve_call(resolver, search->reader, &call));
    return true;
}

// Spark's GROUP BY window(at, '1 hour') adds a column called window.
static bool search_time_windows(Resolver *resolver, Search *search) {
    Scope *scope = search->reader;
    if (!name_among(search->key, "window session_window") || scope->clause == CLAUSE_GROUP_BY) {
        return false;
    }
    const Node *group = node_child(scope->select, NODE_GROUP);
    for (const Node *key = group ? group->first : NULL; key; key = key->next) {
        if (key->kind == NODE_CALL && key->name->lower == search->key) {
            Clause clause = scope->clause;
            scope->clause = CLAUSE_GROUP_BY;
            Value window = resolve_expression(resolver, scope, key);
            scope->clause = clause;
            offer(resolver, search, scope, window, search->first->next);
            return true;
        }
    }
    return false;
}

// Spark's grouping__id, which is grouping_id() of all the keys.
static bool search_grouping_column(Resolver *resolver, Search *search) {
    const char *name = resolver->dialect->grouping_column;
    if (!name || !search->reader->blanks || !name_is(search->key, name)) {
        return false;
    }
    Value value = value_start(resolver, TAG_GROUP); // the grouping tags all that it gives
    value.flags |= VALUE_AGGREGATE | VALUE_VARIES;
    PUSH(resolver->arena, search->candidates, value);
    return true;
}

Node *column_parts(Resolver *resolver, const Node *column) {
    Node *first = NULL;
    Node **end = &first;
    EACH_CHILD (part, column) {
        *end = arena_copy(resolver->arena, part, sizeof *part);
        end = &(*end)->next;
    }
    *end = arena_copy(resolver->arena, column, sizeof *column);
    (*end)->next = NULL;
    (*end)->kind = NODE_NAME;
    return first;
}

const Node *column_from_names(Resolver *resolver, const Node *first) {
    Node *column = NEW(resolver->arena, Node);
    Node **end = &column->first;
    const Node *part = first;
    for (; part->next && part->next->kind == NODE_NAME; part = part->next) {
        column->last = *end = arena_copy(resolver->arena, part, sizeof *part);
        end = &(*end)->next;
    }
    *end = NULL;
    column->kind = NODE_COLUMN;
    column->name = part->name;
    column->flags = part->flags & FLAG_QUOTED;
    column->start = first->start;
    column->end = part->end;
    return column;
}

// ORDER BY t.k may mean a field of the output called t, and not a column of the table t.
static void search_output_fields(Resolver *resolver, Search *search) {
    Scope *scope = search->reader;
    EACH (Item, item, scope->items) {
        if (item->column.key == search->key && item_evaluate(resolver, scope, item)) {
            offer(resolver, search, scope, value_only_possible(resolver, item->column.value),
                  search->first->next);
            search->column = NULL;
        }
    }
}

static Search search_column(Resolver *resolver, Scope *scope, const Node *column) {
    Search search = {.reader = scope, .first = column_parts(resolver, column)};
    search.key = key_of(resolver, search.first);
    Value symbolic;
    if (symbols_resolve(resolver, scope, column, &symbolic)) {
        PUSH(resolver->arena, search.candidates, symbolic);
        scope->last_read = scope->last_exact = NULL;
        return search;
    }
    bool certain = search_named_expressions(resolver, &search);
    certain |= search_scopes(resolver, &search);
    if (resolver->dialect->qualifies_clashes && search.first->next) {
        search_dotted_names(resolver, &search);
    }
    if (resolver->dialect->parentheses_vanish && scope->clause == CLAUSE_ORDER_BY &&
        search.first->next) {
        search_output_fields(resolver, &search);
    }
    if ((!certain || resolver->dialect->keywords_win) && search_bare_functions(resolver, &search)) {
        certain = true;
        search.column = NULL;
        search.ambiguous = false;
    }
    certain = certain || search_time_windows(resolver, &search) ||
              search_grouping_column(resolver, &search);
    AliasRule rule = alias_rule(resolver, scope->clause);
    if (scope->has_symbolic_items && !column->first && rule != ALIAS_UNSEEN &&
        !(rule == ALIAS_LOSES && search.column)) {
        symbols_add_items(resolver, scope, search.key, &search.candidates);
    }
    if (!certain && search.candidates.count == 1 && !scope->env.outer && !column->first) {
        *map_slot(resolver->arena, &scope->present, map_key(search.key)) = scope;
    }
    resolver->spelling = NULL;
    scope->last_read = search.column;
    scope->last_exact = search.exact && search.candidates.count == 1 ? search.column : NULL;
    return search;
}

static void report_missing(Resolver *resolver, const Search *search, const Node *column) {
    Suggestion suggestion = {.typed = name_text(column->name)};
    const Range *only = search->lacking;
    const Ranges *ranges = &search->reader->from.ranges;
    Ranges one = {(Range *)only, 1, 0};
    EACH (const Range, range, *(only ? &one : ranges)) {
        if (resolver->diagnostics.count >= 3 || resolver->lenient) {
            break;
        }
        EACH (const Column, other, range->relation->columns) {
            if (other->name) {
                suggestion_offer(&suggestion, other->name->text);
            }
        }
    }
    only = only || column->first || ranges->count != 1 ? only : ranges->items;
    const char *hint =
        suggestion.best ? text_format(resolver->arena, "did you mean %s?", suggestion.best) : NULL;
    Span at = span_at(resolver, column);
    if (only && only->label) {
        resolver_break(resolver, "unknown-column", at, hint, "%s has no column %s",
                       only->label->text, column->name->text);
    } else {
        resolver_break(resolver, "unknown-column", at, hint, "no table in scope has a column %s",
                       text_excerpt(resolver->arena, span_text(at), 80));
    }
}

bool probe_column(Resolver *resolver, Scope *scope, const Node *column, Value *value) {
    Map present = scope->present;
    scope->present = (Map){0}; // trying a name proves nothing about an open table
    Search search = search_column(resolver, scope, column);
    scope->present = present;
    if (search.candidates.count) {
        *value = value_named_at(resolver, value_either(resolver, &search.candidates, true), column);
    }
    return search.candidates.count;
}

Value resolve_column(Resolver *resolver, Scope *scope, const Node *column) {
    Search search = search_column(resolver, scope, column);
    if (resolver->dialect->sequence_fields && column->first && name_is(column->name, "nextval")) {
        Value draw = resolver_draw(resolver, scope->from.stream.rows.value);
        value_add_hash(&draw, syntax_hash(resolver, column, false));
        value_add_set(resolver, &draw, &search.candidates, ROLE_POSSIBLE);
        return draw;
    }
    if (search.ambiguous) {
        resolver_break(resolver, "ambiguous-column", span_at(resolver, column),
                       "put the table's name or alias before it",
                       "%s is ambiguous: more than one column has that name", column->name->text);
    }
    if (search.candidates.count) {
        Value value =
            value_named_at(resolver, value_either(resolver, &search.candidates, true), column);
        if (resolver->read_remainder && !search.column) {
            value_absorb(resolver, &resolver->open_reads, value, ROLE_IDENTITY);
        }
        return resolver_rewrites(resolver) ? value_among_equals(resolver, scope, value) : value;
    }
    report_missing(resolver, &search, column);
    Value missing = value_start(resolver, TAG_ABSENT);
    value_add_hash(&missing, syntax_hash(resolver, column, false));
    return missing;
}
