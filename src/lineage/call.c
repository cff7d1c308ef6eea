// Function calls: scalar, aggregate, window, set-returning, generator, or unknown.
#include "lineage/resolver.h"

// No engine has a scalar function by one of these names.
#define SURE_AGGREGATES                                                                            \
    "count sum min max avg stddev variance bool_and bool_or array_agg string_agg percentile_cont " \
    "percentile_disc"

// A call taken apart.
typedef struct {
    const Node *node;
    FunctionInfo info;
    Value head; // which function it is
    Values arguments;
    Value modifiers; // DISTINCT, FILTER, ORDER BY and the like
    const Node *over;
    bool built_in;
    bool in_from;
    bool sorted; // it says in which order it wants its input
} Call;

static bool is_modifier(const Node *node) {
    return node->kind == NODE_ORDER || node->kind == NODE_WITHIN || node->kind == NODE_LIMIT ||
           node->kind == NODE_FILTER || node->kind == NODE_OVER || node->kind == NODE_OPTION;
}

static bool is_builtin_qualifier(const Node *qualifier) {
    return name_among(qualifier->last->name, "pg_catalog main safe net hll_count keys aead "
                                             "kll_quantiles sys system builtin");
}

// In `email.lower()` the qualifier is a column, and the first argument. Returns whether it is.
static bool take_receiver(Resolver *resolver, Scope *scope, Call *call, const Node *qualifier) {
    const Dialect *dialect = resolver->dialect;
    Value receiver;
    if (!(dialect->method_calls || dialect->typed_methods) ||
        !probe_column(resolver, scope, column_from_names(resolver, qualifier->first), &receiver)) {
        return false;
    }
    // An open table may have a column of any name, a schema's too.
    bool likely = scope->last_read ||
                  (dialect->method_calls ? !is_builtin_qualifier(qualifier)
                                         : name_among(call->node->name, "value query exist nodes"));
    if (likely) {
        PUSH(resolver->arena, call->arguments, receiver);
    } else {
        receiver.flags &= ~(uint32_t)VALUE_BARE;
        value_add(resolver, &call->head, receiver, ROLE_POSSIBLE);
    }
    return likely;
}

// T-SQL's XML methods.
static bool reads_column_in_string(const Node *call) {
    const Node *query = node_child(call, NODE_STRING);
    return query && strstr(query->name->text, "sql:column");
}

// Adds how the argument just resolved is written, if the function can tell.
static void add_spelling(Resolver *resolver, const Scope *scope, Call *call, const Node *argument) {
    if (!RULE(names_as_data) || !(call->info.traits & FUNCTION_READS_NAMES)) {
        return;
    }
    value_add_hash(&call->modifiers, syntax_hash(resolver, argument, true));
    bool bare = argument->kind == NODE_COLUMN || argument->kind == NODE_QUALIFIER;
    value_add_hash(&call->modifiers,
                   bare && scope->last_read ? scope->last_read->name_hash : hash_number(0));
    if (argument->kind == NODE_POSITION) {
        const Relation *input = from_relation(resolver, &scope->from);
        EACH (const Column, column, input->columns) {
            value_add_hash(&call->modifiers, column->name_hash);
        }
    }
}

// alias(x) gives the name of its own item, and a macro is expanded among its caller's tables.
static void add_surroundings(const Scope *scope, Call *call) {
    if (!(call->info.traits & FUNCTION_READS_NAMES) ||
        (call->built_in && !name_is(call->node->name, "alias"))) {
        return;
    }
    value_add_name(&call->modifiers, scope->item ? scope->item->column.name : NULL);
    for (; scope; scope = scope->env.outer) {
        EACH (const Range, range, scope->from.ranges) {
            value_add_name(&call->modifiers, range->alias);
        }
    }
}

// Sets which function is called.
static void identify(Resolver *resolver, Scope *scope, Call *call) {
    const Node *node = call->node;
    const Node *qualifier = node->first && node->first->kind == NODE_QUALIFIER ? node->first : NULL;
    call->head = value_start(resolver, TAG_CALL);
    // Where case counts, lower() and LOWER() may still be one function; they are taken for one.
    value_add_name(&call->head, node->flags & FLAG_QUOTED ? node->name : node->name->lower);
    bool method = qualifier && take_receiver(resolver, scope, call, qualifier);
    for (const Node *part = qualifier && !method ? qualifier->first : NULL; part;
         part = part->next) {
        value_add_name(&call->head, key_of(resolver, part));
    }
    if (!qualifier ||
        (method ? resolver->dialect->method_calls : is_builtin_qualifier(qualifier))) {
        call->info = function_find(resolver->dialect, node->name);
    }
    if (qualifier && name_among(qualifier->last->name, "hll_count kll_quantiles")) {
        call->info.word_arguments = 0; // theirs is another EXTRACT
    }
    if (qualifier && !call->info.traits && resolver->dialect->table_case == CASE_SENSITIVE) {
        value_add_name(&call->head, node->name); // a user's function is named as a table is
    }
    const Routine *routine = side_routine(resolver->unit->side, node->name);
    call->built_in = call->info.traits && !routine;
    if (!call->info.traits && !routine && call_may_draw(resolver, node)) {
        // An extension may put one of the engine's own in any schema.
        unsigned known = function_find(resolver->dialect, node->name).traits;
        call->info.traits =
            known & FUNCTION_GENERATOR ? known : FUNCTION_GENERATOR | FUNCTION_UNSURE;
    }
    if (routine) {
        value_add_hash(&call->head, routine->body);
        call->head.flags |= VALUE_COLLATED;
        call->info.traits = routine->traits | (routine->declared ? 0 : call->info.traits);
        EACH (const Span, definition, routine->definitions) {
            add_mentioned_ctes(resolver, scope->env, *definition, &call->head);
        }
    }
    if (method) {
        add_spelling(resolver, scope, call, qualifier);
    }
    add_surroundings(scope, call);
    if (resolver->dialect->typed_methods && reads_column_in_string(node)) {
        value_add(resolver, &call->head, resolve_unmodelled(resolver, scope, node), ROLE_POSSIBLE);
    }
    if (call_tests_table(resolver->dialect, node) ||
        (call->in_from && (routine || !(call->info.traits & FUNCTION_ROWS)))) {
        add_mentioned_ctes(resolver, scope->env, span_at(resolver, node), &call->head);
    }
}

// The DAY of DATE_DIFF(a, b, DAY).
static Value resolve_word(Resolver *resolver, Scope *scope, const Node *word, bool may_be_column) {
    Value column;
    bool exists = probe_column(resolver, scope, word, &column);
    if (exists && !function_is_word(resolver->dialect, word->name)) {
        return column;
    }
    Value value = value_start(resolver, TAG_NODE + NODE_WORD);
    value_add_name(&value, word->name->lower);
    if (exists && may_be_column) {
        column.flags &= ~(uint32_t)VALUE_BARE;
        value_add(resolver, &value, column, ROLE_POSSIBLE);
    }
    return value;
}

// read_csv('f.csv', header = true)
static bool is_option(const Node *argument) {
    return argument->kind == NODE_CHAIN && argument->first->kind == NODE_COLUMN &&
           !argument->first->first && name_is(argument->first->next->name, "=");
}

static bool gives_json(const Node *node) {
    node = node->kind == NODE_ARGUMENT || node->kind == NODE_ITEM ? node->first : node;
    return node && node->kind == NODE_CALL &&
           name_among(node->name, "json_array json_object json_query");
}

// Whether errors may arise in it that its value does not show: in a part that a condition passes
// over, or in a field that is not taken.
static bool find_hidden_errors(const Node *node, void *context) {
    bool *found = context;
    bool plain = node->kind == NODE_OPERATION ? name_among(node->name, "+ - * / % ||")
                 : node->kind == NODE_CALL
                     ? !name_among(node->name, "struct_extract element_at")
                     : node->kind == NODE_CHAIN || node->kind == NODE_CAST ||
                           node->kind == NODE_COLUMN || node->kind == NODE_NAME ||
                           node->kind == NODE_NUMBER || node->kind == NODE_STRING ||
                           node->kind == NODE_TYPE;
    *found |= !plain;
    return !*found && node->kind != NODE_TYPE;
}

static void resolve_argument(Resolver *resolver, Scope *scope, Call *call, const Node *argument) {
    uint32_t position = call->arguments.count;
    Value value;
    if (position < 32 && call->info.word_arguments & (1U << position) &&
        argument->kind == NODE_COLUMN && !argument->first) {
        // Only where the word is required is a column of that name out of the question.
        bool required = resolver->dialect->unnest == UNNEST_ELEMENT ||
                        (position == 0 && node_child_count(call->node) > 2);
        value = resolve_word(resolver, scope, argument, !required);
    } else if (call->in_from && (is_option(argument) || !(call->info.traits & FUNCTION_ROWS))) {
        // A name here may be an option's, a table's or a column's of that table.
        resolver->lenient++;
        value = resolve_expression(resolver, scope, argument);
        resolver->lenient--;
        value_add_hash(&value, syntax_hash(resolver, argument, false));
    } else {
        value = resolve_expression(resolver, scope, argument);
    }
    if (call->in_from && argument->kind == NODE_QUERY && scope->last_query &&
        !(call->info.traits & FUNCTION_ROWS)) {
        // It may be taken as a table, with its names and its order.
        Value table = relation_everything(resolver, scope->last_query, ROLE_POSSIBLE);
        value_add(resolver, &value, value_leaving(table, scope->env.level + 1), ROLE_IDENTITY);
    }
    bool as_written = false;
    if (call->info.traits & FUNCTION_CATCHES) {
        node_walk(argument, find_hidden_errors, &as_written);
    }
    if (as_written) {
        value_add(resolver, &value, resolve_definitions(resolver, scope, argument), ROLE_POSSIBLE);
    }
    if (resolver->dialect->json_is_text && gives_json(argument) &&
        text_starts_with(name_text(call->node->name->lower), "json")) {
        value_add_number(&value, NODE_CALL);
    }
    bool named = argument->name && (argument->kind == NODE_ARGUMENT || argument->kind == NODE_ITEM);
    if (!(named && call->built_in)) {
        add_spelling(resolver, scope, call, named ? argument->first : argument);
    }
    PUSH(resolver->arena, call->arguments, value);
}

void add_sort_keys(Resolver *resolver, Scope *scope, Value *value, const Node *keys, Role role) {
    value_add_hash(value, (Hash){keys->kind, keys->flags});
    EACH_CHILD (key, keys) {
        Value sorted = resolve_expression(resolver, scope, key->first);
        if (role == ROLE_WINDOW) {
            note_key_expression(resolver, scope, sorted);
        }
        value_add(resolver, value, resolve_sort_key(resolver, scope, key, sorted), role);
    }
}

static void resolve_modifier(Resolver *resolver, Scope *scope, Call *call, const Node *modifier) {
    if (modifier->kind == NODE_OVER) {
        call->over = modifier;
    } else if (modifier->kind == NODE_ORDER || modifier->kind == NODE_WITHIN) {
        // percentile_cont(0.5) WITHIN GROUP (ORDER BY x) is an aggregate of x.
        const char *name = call->node->name->lower->text;
        bool of_keys = modifier->kind == NODE_WITHIN && !strstr(name, "agg");
        add_sort_keys(resolver, scope, &call->modifiers, modifier,
                      of_keys ? ROLE_AGGREGATION : ROLE_SORT);
        call->sorted = true;
    } else if (modifier->kind == NODE_OPTION) {
        value_add(resolver, &call->modifiers, resolve_syntax(resolver, scope, modifier),
                  ROLE_TRANSFORMATION);
    } else {
        value_add_number(&call->modifiers, modifier->kind);
        EACH_CHILD (child, modifier) {
            value_add(resolver, &call->modifiers, resolve_expression(resolver, scope, child),
                      ROLE_CONDITIONAL);
        }
    }
}

// count(*) and count(1) read no column.
static bool counts_rows(const Node *call, const Node *argument) {
    return (name_is(call->name, "count") || name_is(call->name, "count_big")) &&
           !(call->flags & FLAG_DISTINCT) && argument == call->first &&
           (!argument->next || is_modifier(argument->next)) &&
           (argument->kind == NODE_NUMBER || (argument->kind == NODE_STAR && !argument->first));
}

static Call take_apart(Resolver *resolver, Scope *scope, const Node *node, bool in_from) {
    Call call = {.node = node,
                 .in_from = in_from,
                 .modifiers = {.hash = hash_number(node->flags & FLAG_DISTINCT)}};
    identify(resolver, scope, &call);
    EACH_CHILD (child, node) {
        if (is_modifier(child)) {
            resolve_modifier(resolver, scope, &call, child);
        } else if (child->kind != NODE_QUALIFIER && !counts_rows(node, child)) {
            resolve_argument(resolver, scope, &call, child);
        }
    }
    return call;
}

// The function applied to its arguments, whatever its kind.
static Value apply(Resolver *resolver, Scope *scope, const Call *call, Role role) {
    Value value = call->head;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        bool picks = i == 0 && call->info.traits & FUNCTION_CONDITIONAL;
        value_add(resolver, &value, call->arguments.items[i], picks ? ROLE_CONDITIONAL : role);
    }
    value_add(resolver, &value, call->modifiers, ROLE_IDENTITY);
    if (call->info.traits & FUNCTION_GENERATOR) {
        value_add(resolver, &value, resolver_draw(resolver, scope->from.stream.rows.value),
                  ROLE_IDENTITY);
    }
    value.flags |= call->info.traits & FUNCTION_CLOCK ? VALUE_CLOCK | VALUE_VARIES : 0;
    return value;
}

static bool may_be_ordered(const Call *call) {
    return call->info.traits & FUNCTION_ORDERED ||
           !(call->info.traits & (FUNCTION_AGGREGATE | FUNCTION_WINDOW));
}

static Value finish_window(Resolver *resolver, Scope *scope, Call *call) {
    Value value =
        apply(resolver, scope, call,
              call->info.traits & FUNCTION_WINDOW ? ROLE_TRANSFORMATION : ROLE_AGGREGATION);
    Window window = resolve_window(resolver, scope, call->over);
    value_add(resolver, &value, window.value, ROLE_IDENTITY);
    if (RULE(window_rows)) {
        value_add(resolver, &value, scope->from.stream.rows.value, ROLE_ROWS);
        // Over groups it is not the same window as one that a subquery took over these rows.
        value_add_number(&value, node_child(scope->select, NODE_GROUP) != NULL);
    }
    if (window.framed || may_be_ordered(call)) {
        bool sorted = call->sorted || window.sorted;
        value_add(resolver, &value, stream_ranking(resolver, &scope->from.stream, sorted),
                  ROLE_IDENTITY);
    }
    if (call->built_in && name_is(call->node->name, "row_number")) {
        rows_note_numbered(resolver, &scope->from.stream.rows, &window.partition, value);
    }
    value.flags |= VALUE_WINDOW | VALUE_VARIES |
                   batch_flags_across(resolver, scope->from.stream.rows.value, &window.partition);
    return value;
}

// An aggregate over outer columns alone aggregates the innermost query that they come from.
static Scope *aggregate_owner(Scope *scope, uint32_t levels) {
    Scope *owner = scope;
    while (owner && !(levels & level_bit(owner->env.level))) {
        owner = owner->env.outer;
    }
    return owner && RULE(outer_aggregate) ? owner : scope;
}

// DISTINCT and IGNORE NULLS look at the whole struct. So does collect_list, which drops nulls.
static bool collects_every_row(const Node *call) {
    bool built =
        call->first->kind == NODE_STRUCT ||
        (call->first->kind == NODE_CALL && name_among(call->first->name, "struct named_struct"));
    return !(call->flags & FLAG_DISTINCT) && !node_child(call, NODE_OPTION) &&
           (name_among(call->name, "array_agg list") ||
            (built && name_is(call->name, "collect_list")));
}

// With a second argument, which *COLUMNS(...) may hide, DuckDB's max gives the largest few.
static bool ignores_repeats(const Resolver *resolver, const Call *call) {
    return call->built_in && call->arguments.count == 1 && !call->sorted &&
           !resolver->unit->picks_columns &&
           (name_among(call->node->name, "min max bool_and bool_or") ||
            (call->node->flags & FLAG_DISTINCT && name_among(call->node->name, "count sum avg")));
}

static Value finish_aggregate(Resolver *resolver, Scope *scope, const Call *call) {
    Value value = apply(resolver, scope, call, ROLE_AGGREGATION);
    Scope *owner = aggregate_owner(scope, value.levels);
    owner->aggregated = true;
    scope->surely_aggregated |= owner == scope && !(value.flags & VALUE_UNSURE) && call->built_in &&
                                name_among(call->node->name, SURE_AGGREGATES);
    if (value.flags & VALUE_UNSURE && owner->env.outer) {
        Scope *maybe = aggregate_owner(owner->env.outer, value.levels);
        PUSH(resolver->arena, maybe->doubts, value_leaving(value, maybe->env.level + 1));
    }
    Value over = value_start(resolver, TAG_GROUP);
    // A total has no atom to tell it from the same aggregate of a group.
    value_add_hash(&over, (Hash){owner == scope ? 0 : owner->env.level + 1,
                                 owner->select && !node_child(owner->select, NODE_GROUP)});
    const Rows *rows = &owner->from.stream.rows;
    bool as_set = rows->unmerged && owner == scope && !scope->blanks &&
                  !(value.flags & VALUE_UNSURE) && ignores_repeats(resolver, call);
    scope->aggregates_set |= as_set;
    value_add(resolver, &over, as_set ? rows_as_set(resolver, rows, value.flags) : rows->value,
              ROLE_ROWS);
    if (may_be_ordered(call)) {
        value_add(resolver, &over, stream_ranking(resolver, &owner->from.stream, call->sorted),
                  ROLE_IDENTITY);
    }
    value_add(resolver, &value, over, ROLE_IDENTITY);
    if (call->arguments.count == 1 && collects_every_row(call->node)) {
        value_add(resolver, &over, call->head, ROLE_IDENTITY);
        value_add(resolver, &over, call->modifiers, ROLE_IDENTITY);
        value = value_array_of(resolver, value, call->arguments.items[0], over, ROLE_AGGREGATION);
    }
    value.flags &= ~(uint32_t)(VALUE_BARE | VALUE_DOUBT);
    value.flags |= VALUE_AGGREGATE | VALUE_VARIES;
    return value;
}

// Where equal calls multiply, each after the first is another step.
static void tell_spreads_apart(Resolver *resolver, Scope *scope, const Node *node, Value *rows,
                               Value *value) {
    bool by_text = resolver->dialect->spreads == SPREADS_BY_TEXT;
    SpreadCall call = {rows->hash,
                       by_text ? syntax_hash(resolver, node, true) : hash_number(node->start)};
    resolver_spend(resolver, scope->spread_calls.count);
    Hash before = hash_number(0);
    bool known = false;
    for (uint32_t i = 0; i < scope->spread_calls.count && !known; i++) {
        const SpreadCall *other = &scope->spread_calls.items[i];
        if (hash_equal(other->rows, call.rows)) {
            known = hash_equal(other->identity, call.identity);
            before = known ? before
                           : hash_pair(before, by_text ? hash_pair(other->identity, call.identity)
                                                       : call.rows);
        }
    }
    if (!known) {
        PUSH(resolver->arena, scope->spread_calls, call);
    }
    if (!hash_is_zero(before)) {
        value_add_hash(rows, before);
        *value = value_tagged(resolver, *value, before);
    }
}

static Value finish_spread(Resolver *resolver, Scope *scope, const Call *call, Value value) {
    Value rows = value;
    const Shape *shape = call->arguments.count == 1 ? call->arguments.items[0].shape : NULL;
    if (shape && shape->array && name_among(call->node->name, "unnest explode")) {
        rows = call->head;
        value_add(resolver, &rows, value_spine(call->arguments.items[0]), ROLE_IDENTITY);
        value = value_element(resolver, call->arguments.items[0], call->head);
    }
    bool multiplies =
        resolver->dialect->spreads != SPREADS_ZIPPED && call->info.traits & FUNCTION_ROWS;
    if (multiplies) {
        tell_spreads_apart(resolver, scope, call->node, &rows, &value);
    }
    const char *what = call->info.traits & FUNCTION_ROWS ? "call that returns rows"
                                                         : "unknown call that may return rows";
    PUSH(resolver->arena, scope->spreads, value_step(resolver, rows, what, call->node));
    scope->spreads_first |= multiplies;
    value.flags |= VALUE_SPREAD | VALUE_VARIES;
    return value;
}

static Value finish_unknown(Resolver *resolver, Scope *scope, const Call *call, Value value) {
    value.flags = (value.flags & ~(uint32_t)VALUE_BARE) | VALUE_DOUBT | VALUE_VARIES;
    if (scope->clause < CLAUSE_GROUP_BY) {
        return value;
    }
    PUSH(resolver->arena, scope->doubts,
         value_step(resolver, value, "unknown call that may aggregate", call->node));
    if (!(call->info.traits & FUNCTION_SCALAR) || call->info.traits & FUNCTION_UNSURE) {
        resolver_note_unknown(resolver, call->node);
        if (resolver->dialect->select_list_rows && call->node->name->text[0] != '@') {
            return finish_spread(resolver, scope, call, value);
        }
    }
    return value;
}

// ARRAY(SELECT ...)
static Value finish_array_query(Resolver *resolver, const Scope *scope, const Call *call,
                                Value value) {
    const Stream *stream = &scope->last_query->stream;
    uint32_t inside = scope->env.level + 1;
    Value spine = call->head;
    value_add(resolver, &spine, stream_ranking(resolver, stream, false), ROLE_IDENTITY);
    value_add(resolver, &value, spine, ROLE_IDENTITY);
    value_add(resolver, &spine, stream->rows.value, ROLE_IDENTITY);
    value_add_number(&spine, inside);
    if (call->arguments.count == 1 && resolver->dialect->unnest == UNNEST_ELEMENT) {
        value = value_array_of(resolver, value, call->arguments.items[0],
                               value_leaving(spine, inside), ROLE_TRANSFORMATION);
    }
    return value_leaving(value, inside);
}

// A call that acts as a window without an OVER of its own.
static Value over_all_rows(Resolver *resolver, const Scope *scope, Value value) {
    value_add(resolver, &value, scope->from.stream.rows.value, ROLE_ROWS);
    value_add(resolver, &value, stream_ranking(resolver, &scope->from.stream, false),
              ROLE_IDENTITY);
    value.flags |= VALUE_WINDOW | VALUE_VARIES | batch_flags_across(resolver, value, NULL);
    return value;
}

Value resolve_call(Resolver *resolver, Scope *scope, const Node *node) {
    Call call = take_apart(resolver, scope, node, false);
    unsigned traits = call.info.traits;
    if (call.over) {
        return finish_window(resolver, scope, &call);
    }
    if (call.sorted || node->flags & FLAG_DISTINCT || node_child(node, NODE_FILTER) ||
        (traits & (FUNCTION_AGGREGATE | FUNCTION_SCALAR)) == FUNCTION_AGGREGATE) {
        return finish_aggregate(resolver, scope, &call);
    }
    Value value = apply(resolver, scope, &call, ROLE_TRANSFORMATION);
    if (name_is(node->name, "array") && node->first && node->first->kind == NODE_QUERY &&
        scope->last_query) {
        return finish_array_query(resolver, scope, &call, value);
    }
    if (traits & FUNCTION_HOLDS_WINDOW) {
        value = over_all_rows(resolver, scope, value);
    }
    if ((traits & (FUNCTION_ROWS | FUNCTION_SCALAR)) == FUNCTION_ROWS) {
        return finish_spread(resolver, scope, &call, value);
    }
    if (traits & (FUNCTION_AGGREGATE | FUNCTION_UNSURE) ||
        !(traits & (FUNCTION_SCALAR | FUNCTION_GENERATOR | FUNCTION_CLOCK))) {
        return finish_unknown(resolver, scope, &call, value);
    }
    if (traits & FUNCTION_ORDERED) { // neighbor, rowNumberInAllBlocks
        value = over_all_rows(resolver, scope, value);
    }
    return shape_call(resolver, node, &call.arguments, value);
}

// (t).x as the column t.x, or NULL if what stands before the dot is no name.
static const Node *field_as_column(Resolver *resolver, const Node *field) {
    const Node *before =
        field->first->kind == NODE_FIELD ? field_as_column(resolver, field->first) : field->first;
    if (!before || before->kind != NODE_COLUMN || field->flags & FLAG_PATH) {
        return NULL;
    }
    Node *column = arena_copy(resolver->arena, field, sizeof *field);
    column->kind = NODE_COLUMN;
    column->first = column->last = column_parts(resolver, before);
    while (column->last->next) {
        column->last = column->last->next;
    }
    return column;
}

// PostgreSQL reads (x).f as f(x) if x has no such field, and f may aggregate or return rows.
Value resolve_field(Resolver *resolver, Scope *scope, const Node *node) {
    const Node *column =
        resolver->dialect->parentheses_vanish ? field_as_column(resolver, node) : NULL;
    if (column) {
        return resolve_column(resolver, scope, column);
    }
    Value whole = resolve_expression(resolver, scope, node->first);
    Value value = value_field(resolver, whole, node);
    if (!resolver->dialect->fields_call_functions) {
        return value;
    }
    Call call = {.node = node, .info = function_find(resolver->dialect, node->name)};
    const Routine *routine = side_routine(resolver->unit->side, node->name);
    unsigned traits = routine ? routine->traits : call.info.traits;
    if (!(traits & (FUNCTION_AGGREGATE | FUNCTION_ROWS | FUNCTION_UNSURE))) {
        return value;
    }
    call.info.traits = FUNCTION_SCALAR; // it is no unknown function to tell the user of
    value = finish_unknown(resolver, scope, &call, value);
    return traits & (FUNCTION_ROWS | FUNCTION_UNSURE) ? finish_spread(resolver, scope, &call, value)
                                                      : value;
}

Value resolve_call_plainly(Resolver *resolver, Scope *scope, const Node *node, FunctionInfo *info,
                           Values *arguments) {
    Call call = take_apart(resolver, scope, node, true);
    *info = call.info;
    *arguments = call.arguments;
    Value value = apply(resolver, scope, &call, ROLE_TRANSFORMATION);
    if (call.over) { // Snowflake partitions a table function's input
        value = finish_window(resolver, scope, &call);
    }
    return value;
}
