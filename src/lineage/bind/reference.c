// What a column reference means: a column, an alias, a field, a lambda's parameter or a whole row.
#include "base/suggest.h"
#include "lineage/bind/dotted.h"
#include "lineage/bind/named.h"

// A search from the inside out. It goes on for as long as nothing is certain.
typedef struct {
    Scope *reader;
    const Node *first; // the parts of the dotted name
    const Name *key;   // of the first part
    Candidates candidates;
    const Column *column; // if the name is exactly that column
    bool ambiguous;
    const Range *lacking; // a table that the name starts with, but which lacks the column
} Search;

static Expr *select_fields(Binder *binder, Expr *value, const Node *part) {
    for (; part; part = part->next) {
        value = expr_field(binder, value, part);
    }
    return value;
}

static void offer(Binder *binder, Search *search, const Scope *owner, Expr *value,
                  const Node *fields) {
    value = select_fields(binder, scope_read(binder, search->reader, owner, value), fields);
    if (search->candidates.count && owner != search->reader) {
        value = expr_only_possible(binder, value);
        value->flags |= HAS_UNSURE;
    }
    PUSH(binder->arena, search->candidates, value);
}

static void offer_column(Binder *binder, Search *search, const Scope *owner, Expr *value,
                         const Node *name) {
    if (owner->has_sets && owner->clause != CLAUSE_WHERE && owner->clause != CLAUSE_FROM) {
        // Engines match a key by how it is written: ROLLUP (a, b) nulls them apart even if equal.
        value = expr_tagged(binder->tree, value, key_of(binder, name)->hash);
        value->index = UNDER_KEY_NAME;
    }
    value->flags |= HAS_BARE;
    offer(binder, search, owner, value, name->next);
}

static AliasRule alias_rule(const Binder *binder, Clause clause) {
    const Dialect *dialect = binder->dialect;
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
        binder->may_be_qualified && clause != CLAUSE_FROM && clause != CLAUSE_ORDER_BY;
    return written_out && rules[clause] == ALIAS_UNSEEN ? ALIAS_LOSES : rules[clause];
}

// The values of the select list's items with that alias that can be seen from here.
static Candidates find_aliases(Binder *binder, Scope *scope, const Name *key) {
    Candidates values = {0};
    for (Item *item = map_get(&scope->aliases, map_key(key)); item; item = item->same_alias) {
        bool later = scope->clause == CLAUSE_SELECT && scope->item && item >= scope->item;
        if (item->state == ITEM_BINDING && item != scope->item &&
            binder->dialect->aliases_everywhere) {
            binder_give_up(binder, "unsupported", item->column.at,
                           "aliases that are defined by one another are not modelled");
        }
        if ((later && !binder->dialect->aliases_everywhere) || !item_bind(binder, scope, item) ||
            ((scope->clause == CLAUSE_WHERE || scope->clause == CLAUSE_GROUP_BY) &&
             item->column.expr->flags & (HAS_AGGREGATE | HAS_WINDOW))) {
            continue;
        }
        item->key |= scope->clause == CLAUSE_GROUP_BY;
        Expr *value = item_read(binder, item);
        if (scope->clause == CLAUSE_SELECT && !(value->flags & HAS_VARYING)) {
            // It is typed as a literal or, in Spark, as a column.
            value = expr_under(binder->tree, value, hash_number(NODE_ITEM));
            value->type = type_names_alone(binder->tree, value->type);
        }
        PUSH(binder->arena, values, value);
    }
    return values;
}

// The select list is not expanded until FROM is done, so ON binds an alias by itself.
static Candidates find_aliases_early(Binder *binder, Scope *scope, const Name *key) {
    Candidates values = {0};
    const Node *items = node_child(scope->select, NODE_ITEMS);
    for (const Node *item = items ? items->first : NULL; item; item = item->next) {
        if (!item->name || key_of(binder, item) != key ||
            (scope->early_item && item->start >= scope->early_item->start)) {
            continue;
        }
        const Node *outside = scope->early_item;
        scope->early_item = item;
        binder->lenient++; // it may be meant for tables that come later
        uint32_t missed = binder->names_missed;
        Expr *value = bind_expression(binder, scope, item->first);
        binder->lenient--;
        scope->early_item = outside;
        if (missed == binder->names_missed && !(value->flags & (HAS_AGGREGATE | HAS_WINDOW))) {
            PUSH(binder->arena, values, value);
        }
    }
    return values;
}

// rowid, ctid: they tell how the table is stored, which anything in it may change.
static bool offer_pseudo_column(Binder *binder, Search *search, Scope *scope, const Range *only,
                                const Node *name) {
    if (!binder->dialect->pseudo_columns ||
        !name_among(name->name, binder->dialect->pseudo_columns)) {
        return false;
    }
    Expr *value = expr_new(binder->tree, EXPR_OPAQUE, name->name->lower);
    value->marks = EXPR_VERBATIM;
    EACH (const Range, range, scope->from.ranges) {
        if (range->stored && (!only || range == only)) {
            Columns columns = range_columns(binder, range);
            expr_add(binder->tree, value, columns_together(binder, &columns, true, ROLE_POSSIBLE),
                     ROLE_IDENTITY);
            expr_add(binder->tree, value, expr_whole_query(binder, range->table, ROLE_POSSIBLE),
                     ROLE_IDENTITY);
            expr_mix_name(value, range->stored);
        }
    }
    if (value->count) {
        binder->obstacles |= OBSTACLE_PSEUDO_COLUMN;
        binder->verbatim = true; // it tells apart rows that are alike in every column
        expr_mix(value, layouts_hash(binder));
        offer_column(binder, search, scope, value, name);
        return true;
    }
    return false;
}

static Expr *whole_row(Binder *binder, const Range *range) {
    binder->obstacles |= OBSTACLE_WHOLE_ROW;
    Columns columns = range_columns(binder, range);
    Expr *row = expr_struct(binder, &columns);
    // Where the table is null-extended, it is null and not a row of nulls.
    if (range->input && columns.count) {
        row = expr_under(binder->tree, row, (Hash){NODE_TABLE, range->enclosed});
        Expr *matched = expr_new(binder->tree, EXPR_MATCHED, NULL);
        matched->input = range->input;
        expr_add(binder->tree, row, matched, ROLE_IDENTITY);
    }
    row->flags |= HAS_BARE;
    return row;
}

// Where an open table lacks a name, an engine may try another table with the same alias.
static bool alias_is_shared(const Scope *scope, const Range *range) {
    for (; scope; scope = scope->env.outer) {
        EACH (const Range, other, scope->from.ranges) {
            if (other != range && other->alias == range->alias) {
                return true;
            }
        }
    }
    return false;
}

static bool may_take_row(const Binder *binder, const Name *function) {
    return (function_find(binder->dialect, function).traits &&
            !function_meaning(function)->postgres_takes) ||
           side_routine(binder->unit->side, function);
}

static bool search_qualified(Binder *binder, Search *search, Scope *scope) {
    const Node *name = NULL;
    const Range *range = ranges_named(binder, &scope->from.ranges, search->first, &name);
    if (!range || !name) {
        return false;
    }
    binder->spelling = name->name;
    Found found = range_find(binder, range, key_of(binder, name));
    if (!found.column && offer_pseudo_column(binder, search, scope, range, name)) {
        return true;
    }
    // PostgreSQL reads t.f as f(t), if t has no such column.
    bool calls = binder->dialect->fields_call_functions;
    if (!found.expr && calls && function_has(name->name, TAKES_ROW)) {
        Expr *call = expr_new(binder->tree, EXPR_OPAQUE, name->name->lower);
        expr_add(binder->tree, call, whole_row(binder, range), ROLE_TRANSFORMATION);
        offer_column(binder, search, scope, call, name);
        return true;
    }
    if (!found.expr) {
        search->lacking = search->lacking ? search->lacking : range;
        return false;
    }
    if (!found.column &&
        (alias_is_shared(scope, range) || (calls && may_take_row(binder, name->name)))) {
        found.expr->marks |= EXPR_UNKNOWN;
    }
    // What inner open tables might hold under the first part is far-fetched beside a real table.
    search->candidates.count = 0;
    search->ambiguous = found.ambiguous;
    search->column = name->next ? NULL : found.column;
    offer_column(binder, search, scope, found.expr, name);
    return true;
}

static bool search_whole_row(Binder *binder, Search *search, Scope *scope) {
    EACH (const Range, range, scope->from.ranges) {
        if (range->alias == search->key && !search->first->next &&
            (binder->dialect->row_values || range->element)) {
            offer(binder, search, scope, whole_row(binder, range), NULL);
            return true;
        }
    }
    return false;
}

// The items that an unqualified name may mean, beside what the tables have.
static Candidates find_items(Binder *binder, Scope *scope, const Name *key, const Found *found) {
    AliasRule rule = alias_rule(binder, scope->clause);
    bool late = scope->clause > CLAUSE_WHERE && scope->clause != CLAUSE_SELECT;
    Candidates aliases = {0};
    // SQLMesh takes an alias for any name that it cannot give to one table.
    bool settled =
        found->sighted || (found->column && !(found->ambiguous && binder->may_be_qualified));
    if (rule != ALIAS_UNSEEN && !(rule == ALIAS_LOSES && settled)) {
        aliases = find_aliases(binder, scope, key);
        // In Spark, a later item sees even a name that the engine gave.
        if (!aliases.count && (late || binder->dialect->casts_keep_names)) {
            items_add_called(binder, scope, key, &aliases);
        }
    }
    if (scope->clause == CLAUSE_FROM && binder->dialect->aliases_in_joins &&
        (!(found->column || found->sighted) || binder->dialect->aliases_everywhere)) {
        aliases = find_aliases_early(binder, scope, key);
    }
    // SELECT a.id FROM a, b GROUP BY id: the output column settles which is meant.
    for (uint32_t i = 0; found->ambiguous && !aliases.count && rule != ALIAS_UNSEEN && late &&
                         i < scope->items.count;
         i++) {
        const Item *item = &scope->items.items[i];
        if (item->state == ITEM_DONE && item->column.key == key) {
            PUSH(binder->arena, aliases, item_read(binder, item));
        }
    }
    // SQLMesh gives `a.id` the alias id, which then settles it in WHERE too.
    if (found->ambiguous && !aliases.count && binder->may_be_qualified &&
        scope->clause == CLAUSE_WHERE) {
        EACH (Item, item, scope->items) {
            if (item->column.key == key && !item->range && item_bind(binder, scope, item) &&
                !(item->column.expr->flags & (HAS_AGGREGATE | HAS_WINDOW))) {
                PUSH(binder->arena, aliases, item_read(binder, item));
            }
        }
    }
    // In `lower(email) AS email`, the item itself shows that an open table has such a column.
    if (rule == ALIAS_LOSES && aliases.count && map_get(&scope->present, map_key(key))) {
        aliases.count = 0;
    }
    return aliases;
}

static bool search_unqualified(Binder *binder, Search *search, Scope *scope) {
    binder->spelling = search->first->name;
    Found found =
        ranges_find(binder, &scope->from.ranges, search->key, binder->dialect->first_match_wins);
    Candidates aliases = find_items(binder, scope, search->key, &found);
    if (!found.column && offer_pseudo_column(binder, search, scope, NULL, search->first)) {
        return true;
    }
    if (found.expr && !(aliases.count && alias_rule(binder, scope->clause) == ALIAS_WINS)) {
        // An open table further in may well have the name.
        search->ambiguous = found.ambiguous && !aliases.count && !search->candidates.count;
        search->column = search->first->next || search->candidates.count ? NULL : found.column;
        bool unlikely = aliases.count && !found.column && aliases.items[0]->flags & HAS_VARYING;
        offer_column(binder, search, scope,
                     unlikely ? expr_only_possible(binder, found.expr) : found.expr, search->first);
    }
    EACH (Expr *const, alias, aliases) {
        offer(binder, search, scope, *alias, search->first->next);
    }
    // In BigQuery a table's alias beats its columns, and elsewhere it loses to them.
    bool row = (!(found.column || found.sighted) || binder->dialect->unnest == UNNEST_ELEMENT) &&
               !(found.column && found.column->flags & COLUMN_EXPANDS) &&
               search_whole_row(binder, search, scope);
    search->ambiguous &= !row;
    return found.column || found.sighted || aliases.count || row;
}

// Takes NULL, and returns whether there is a value.
static bool offer_named(Binder *binder, Search *search, Expr *value) {
    if (value) {
        PUSH(binder->arena, search->candidates, select_fields(binder, value, search->first->next));
    }
    return value;
}

static bool search_parameters(Binder *binder, Search *search, const Scope *scope) {
    for (const Parameter *parameter = scope->parameters; parameter; parameter = parameter->next) {
        if (parameter->key == search->key) {
            offer(binder, search, scope, expr_copy(binder->tree, parameter->expr),
                  search->first->next);
            return true;
        }
    }
    return false;
}

static void search_dotted_names(Binder *binder, Search *search, bool certain) {
    Scope *scope = search->reader;
    Readings readings = dotted_readings(binder, scope, search->first);
    EACH (const Reading, reading, readings) {
        offer_column(binder, search, scope, reading->value, reading->last);
    }
    if (!certain && scope->clause != CLAUSE_FROM) {
        offer_named(binder, search,
                    named_last_resort(binder, scope, search->key, search->candidates.count > 0));
    }
}

static bool search_scopes(Binder *binder, Search *search) {
    for (Scope *scope = search->reader; scope; scope = scope->env.outer) {
        if (search_parameters(binder, search, scope) ||
            (search->first->next && search_qualified(binder, search, scope)) ||
            (!(search->lacking && binder->opens_sources) &&
             search_unqualified(binder, search, scope))) {
            return true;
        }
    }
    return false;
}

// current_date, sysdate: a function, unless a column has its name and may win.
static bool search_bare_functions(Binder *binder, Search *search) {
    const Node *name = search->first;
    if (name->next || name->flags & FLAG_QUOTED ||
        !(function_find(binder->dialect, name->name).traits & FUNCTION_BARE)) {
        return false;
    }
    EACH (Expr *, candidate, search->candidates) {
        *candidate = expr_only_possible(binder, *candidate);
        (*candidate)->flags &= ~HAS_BARE;
    }
    Node *call = arena_copy(binder->arena, name, sizeof *name);
    call->kind = NODE_CALL;
    call->first = call->last = NULL;
    Expr *value = bind_call(binder, search->reader, call);
    PUSH(binder->arena, search->candidates, value);
    return true;
}

// Spark's GROUP BY window(at, '1 hour') adds a column called window.
static bool search_time_windows(Binder *binder, Search *search) {
    Scope *scope = search->reader;
    if (!name_among(search->key, "window session_window") || scope->clause == CLAUSE_GROUP_BY) {
        return false;
    }
    const Node *group = node_child(scope->select, NODE_GROUP);
    for (const Node *key = group ? group->first : NULL; key; key = key->next) {
        if (key->kind == NODE_CALL && key->name->lower == search->key) {
            Clause clause = scope->clause;
            scope->clause = CLAUSE_GROUP_BY;
            Expr *window = bind_expression(binder, scope, key);
            scope->clause = clause;
            offer(binder, search, scope, window, search->first->next);
            return true;
        }
    }
    return false;
}

// Spark's grouping__id, which is grouping_id() of all the keys.
static bool search_grouping_column(Binder *binder, Search *search) {
    const char *name = binder->dialect->grouping_column;
    if (!name || !search->reader->has_sets || !name_is(search->key, name)) {
        return false;
    }
    PUSH(binder->arena, search->candidates, expr_new(binder->tree, EXPR_AGGREGATE, search->key));
    return true;
}

Node *column_parts(Binder *binder, const Node *column) {
    Node *first = NULL;
    Node **end = &first;
    EACH_CHILD (part, column) {
        *end = arena_copy(binder->arena, part, sizeof *part);
        end = &(*end)->next;
    }
    *end = arena_copy(binder->arena, column, sizeof *column);
    (*end)->next = NULL;
    (*end)->kind = NODE_NAME;
    return first;
}

const Node *column_from_names(Binder *binder, const Node *first) {
    Node *column = NEW(binder->arena, Node);
    Node **end = &column->first;
    const Node *part = first;
    for (; part->next && part->next->kind == NODE_NAME; part = part->next) {
        column->last = *end = arena_copy(binder->arena, part, sizeof *part);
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
static void search_output_fields(Binder *binder, Search *search) {
    Scope *scope = search->reader;
    EACH (Item, item, scope->items) {
        if (item->column.key == search->key && item_bind(binder, scope, item)) {
            offer(binder, search, scope, expr_only_possible(binder, item_read(binder, item)),
                  search->first->next);
            search->column = NULL;
        }
    }
}

// Engines differ in whether a variable or a column wins, so the name depends on both.
static bool search_variables(Binder *binder, Search *search, bool certain) {
    const Node *name = search->first;
    const Variable *variable = variable_named(binder, name->name->lower);
    if (!variable && name->next && !search->candidates.count) { // after its routine's name
        name = name->next;
        variable = variable_named(binder, name->name->lower);
    }
    if (!variable) {
        return false;
    }
    const Node *field = name->next;
    Expr *value = variable_read(binder, search->reader, variable, &field);
    value = select_fields(binder, value, field);
    EACH (Expr *, candidate, search->candidates) {
        *candidate = certain ? *candidate : expr_only_possible(binder, *candidate);
        (*candidate)->flags &= certain ? UINT16_MAX : ~HAS_BARE;
    }
    PUSH(binder->arena, search->candidates, certain ? expr_only_possible(binder, value) : value);
    search->ambiguous = false;
    return true;
}

static void search_everywhere(Binder *binder, Search *search, const Node *column) {
    Scope *scope = search->reader;
    bool certain = offer_named(binder, search, named_value(binder, scope, search->key));
    certain |= search_scopes(binder, search);
    certain |= search_variables(binder, search, certain);
    if (binder->dialect->qualifies_clashes) {
        search_dotted_names(binder, search, certain);
    }
    if (binder->dialect->parentheses_vanish && scope->clause == CLAUSE_ORDER_BY &&
        search->first->next) {
        search_output_fields(binder, search);
    }
    if ((!certain || binder->dialect->keywords_win) && search_bare_functions(binder, search)) {
        certain = true;
        search->column = NULL;
        search->ambiguous = false;
    }
    certain =
        certain || search_time_windows(binder, search) || search_grouping_column(binder, search);
    if (scope->has_symbolic_items && !column->first) {
        AliasRule rule = alias_rule(binder, scope->clause);
        if (rule != ALIAS_UNSEEN && !(rule == ALIAS_LOSES && search->column)) {
            symbols_add_items(binder, scope, search->key, &search->candidates);
        }
    }
    if (!certain && search->candidates.count == 1 && !scope->env.outer && !column->first) {
        *map_slot(binder->arena, &scope->present, map_key(search->key)) = scope;
    }
}

// Its value, or NULL. `search` gets the rest of what was found.
static Expr *search_column(Binder *binder, Scope *scope, const Node *column, Search *search) {
    // A name and its one qualifier, which is nearly all that there is, need no memory.
    Node parts[2] = {column->first ? *column->first : *column, *column};
    Expr *room[2];
    parts[0].next = column->first ? &parts[1] : NULL;
    parts[1].next = NULL;
    *search = (Search){.reader = scope, .candidates = {room, 0, COUNT_OF(room)}};
    search->first = column->first == column->last ? parts : column_parts(binder, column);
    search->key = key_of(binder, search->first);
    Expr *value = symbols_bind(binder, scope, column);
    if (!value) {
        search_everywhere(binder, search, column);
        value = expr_either(binder, &search->candidates, true);
    }
    binder->spelling = NULL;
    scope->last_read = search->column;
    search->first = NULL;
    search->candidates = (Candidates){0};
    if (value && value->kind == EXPR_EITHER) {
        value->name = column->name->lower;
    }
    return value && binder->tree->tracing
               ? expr_read_at(binder->tree, value, span_at(binder, column))
               : value;
}

static void report_missing(Binder *binder, const Search *search, const Node *column) {
    Suggestion suggestion = {.typed = name_text(column->name)};
    const Range *only = search->lacking;
    const Ranges *ranges = &search->reader->from.ranges;
    Ranges one = {(Range *)only, 1, 0};
    EACH (const Range, range, *(only ? &one : ranges)) {
        if (binder->diagnostics.count >= 3 || binder->lenient) {
            break;
        }
        EACH (const Column, other, range->heading->columns) {
            if (other->name) {
                suggestion_offer(&suggestion, other->name->text);
            }
        }
    }
    only = only || column->first || ranges->count != 1 ? only : ranges->items;
    const char *hint =
        suggestion.best ? text_format(binder->arena, "did you mean %s?", suggestion.best) : NULL;
    Span at = span_at(binder, column);
    if (only && only->label) {
        binder_break(binder, "unknown-column", at, hint, "%s has no column %s", only->label->text,
                     column->name->text);
    } else {
        binder_break(binder, "unknown-column", at, hint, "no table in scope has a column %s",
                     text_excerpt(binder->arena, span_text(at), 80));
    }
}

Expr *probe_column(Binder *binder, Scope *scope, const Node *column) {
    Map present = scope->present;
    scope->present = (Map){0}; // trying a name proves nothing about an open table
    Expr *value = search_column(binder, scope, column, &(Search){0});
    scope->present = present;
    return value;
}

Expr *bind_column(Binder *binder, Scope *scope, const Node *column) {
    Search search;
    binder->guesses = (Hash){0};
    Expr *value = search_column(binder, scope, column, &search);
    if (value && !search.column && !(value->flags & HAS_MEMBER) && !hash_is_zero(binder->guesses)) {
        binder->fit = hash_pair(binder->fit, binder->guesses);
        binder->guessed = span_at(binder, column);
    }
    if (binder->dialect->sequence_fields && column->first && name_is(column->name, "nextval")) {
        Expr *draw = expr_draw(binder, true);
        draw->word = syntax_hash(binder, column, false);
        if (value) {
            expr_add(binder->tree, draw, value, ROLE_POSSIBLE);
        }
        return draw;
    }
    if (search.ambiguous && binder->doubts_columns) {
        binder_give_up(binder, "search-path", span_at(binder, column),
                       "which table has this column depends on whether one of them is a model");
    } else if (search.ambiguous) {
        binder_break(binder, "ambiguous-column", span_at(binder, column),
                     "put the table's name or alias before it",
                     "%s is ambiguous: more than one column has that name", column->name->text);
    }
    if (value) {
        value->marks |= EXPR_NAMED | (search.column ? 0 : EXPR_OPEN_READ);
        return value;
    }
    report_missing(binder, &search, column);
    Expr *missing = expr_absent(binder);
    missing->word = syntax_hash(binder, column, false);
    return missing;
}
