// Function calls: scalar, aggregate, window, set-returning, generator, or unknown.
#include "lineage/bind/named.h"

// A call taken apart.
typedef struct {
    const Node *node;
    FunctionInfo info;
    Expr *head; // what tells it from another function of its name, or NULL
    Hash word;  // the same, where that reads nothing
    Exprs arguments;
    Exprs clauses; // FILTER, ORDER BY and the like
    const Node *over;
    bool built_in, own;
    bool in_from;
    bool sorted;   // it says in which order it wants its input
    bool unpacked; // an argument may stand for several
} Call;

static bool is_modifier(const Node *node) {
    return node->kind == NODE_ORDER || node->kind == NODE_WITHIN || node->kind == NODE_LIMIT ||
           node->kind == NODE_FILTER || node->kind == NODE_OVER || node->kind == NODE_OPTION;
}

static bool is_builtin_qualifier(const Node *qualifier) {
    return name_among(qualifier->last->name, "pg_catalog main safe net hll_count keys aead "
                                             "kll_quantiles sys system builtin");
}

static Expr *head_of(Binder *binder, Call *call) {
    call->head = call->head ? call->head : expr_part(binder->tree, PART_OTHER);
    return call->head;
}

static void mix(Call *call, Hash hash) {
    call->word = hash_pair(call->word, hash);
}

// In `email.lower()` the qualifier is a column, and the first argument. Returns whether it is.
static bool take_receiver(Binder *binder, Scope *scope, Call *call, const Node *qualifier) {
    const Dialect *dialect = binder->dialect;
    Expr *receiver = dialect->method_calls || dialect->typed_methods
                         ? probe_column(binder, scope, column_from_names(binder, qualifier->first))
                         : NULL;
    if (!receiver) {
        return false;
    }
    // An open table may have a column of any name, a schema's too.
    bool likely =
        scope->last_read || (dialect->method_calls ? !is_builtin_qualifier(qualifier)
                                                   : function_has(call->node->name, XML_METHOD));
    if (likely) {
        PUSH(binder->arena, call->arguments, receiver);
    } else {
        receiver->flags &= ~HAS_BARE;
        expr_add(binder->tree, head_of(binder, call), receiver, ROLE_POSSIBLE);
    }
    return likely;
}

// T-SQL's XML methods.
static bool reads_column_in_string(const Node *call) {
    const Node *query = node_child(call, NODE_STRING);
    return query && strstr(query->name->text, "sql:column");
}

// Adds how the argument just bound is written, if the function can tell.
static void add_spelling(Binder *binder, const Scope *scope, Call *call, const Node *argument) {
    if (!(call->info.traits & FUNCTION_READS_NAMES) || !GUARD(names_as_data)) {
        return;
    }
    mix(call, syntax_hash(binder, argument, true));
    bool bare = argument->kind == NODE_COLUMN || argument->kind == NODE_QUALIFIER;
    mix(call, bare && scope->last_read ? scope->last_read->name_hash : hash_number(0));
    if (argument->kind == NODE_POSITION) {
        const Heading *input = from_star(binder, &scope->from).heading;
        EACH (const Column, column, input->columns) {
            mix(call, column->name_hash);
        }
    }
}

// alias(x) gives the name of its own item, and a macro is expanded among its caller's tables.
static void add_surroundings(const Scope *scope, Call *call) {
    if (!(call->info.traits & FUNCTION_READS_NAMES) ||
        (call->built_in && !name_is(call->node->name, "alias"))) {
        return;
    }
    mix(call,
        scope->item && scope->item->column.name ? scope->item->column.name->hash : hash_number(0));
    for (; scope; scope = scope->env.outer) {
        EACH (const Range, range, scope->from.ranges) {
            mix(call, range->alias ? range->alias->hash : hash_number(0));
        }
    }
}

static void take_routine(Binder *binder, Scope *scope, Call *call, const Routine *routine) {
    mix(call, routine->body);
    call->own = true;
    call->info.traits = routine->traits | (routine->declared ? 0 : call->info.traits);
    EACH (const Span, definition, routine->definitions) {
        add_mentioned_ctes(binder, scope->env, *definition, head_of(binder, call));
    }
}

// Sets which function is called.
static void identify(Binder *binder, Scope *scope, Call *call) {
    const Node *node = call->node;
    const Node *qualifier = node->first && node->first->kind == NODE_QUALIFIER ? node->first : NULL;
    bool method = qualifier && take_receiver(binder, scope, call, qualifier);
    for (const Node *part = qualifier && !method ? qualifier->first : NULL; part;
         part = part->next) {
        mix(call, key_of(binder, part)->hash);
    }
    if (!qualifier || (method ? binder->dialect->method_calls : is_builtin_qualifier(qualifier))) {
        call->info = function_find(binder->dialect, node->name);
    }
    if (qualifier && name_among(qualifier->last->name, "hll_count kll_quantiles")) {
        call->info.word_arguments = 0; // theirs is another EXTRACT
    }
    if (qualifier && !call->info.traits && binder->dialect->table_case == CASE_SENSITIVE) {
        mix(call, node->name->hash); // a user's function is named as a table is
    }
    if (binder->dialect->table_case == CASE_UPPER_UNQUOTED && node->flags & FLAG_QUOTED) {
        mix(call, node->name->hash); // "f" is not f
    }
    const Routine *routine = side_routine(binder->unit->side, node->name);
    call->built_in = call->info.traits && !routine;
    if (!call->info.traits && !routine && call_may_draw(binder, node)) {
        // An extension may put one of the engine's own in any schema.
        unsigned known = function_find(binder->dialect, node->name).traits;
        call->info.traits =
            known & FUNCTION_GENERATOR ? known : FUNCTION_GENERATOR | FUNCTION_UNSURE;
    }
    if (routine) {
        take_routine(binder, scope, call, routine);
    }
    Expr *lambda = qualifier ? NULL : named_lambda(binder, scope, key_of(binder, node));
    if (lambda) {
        expr_add(binder->tree, head_of(binder, call), lambda, ROLE_TRANSFORMATION);
        call->built_in = false;
        bool plain = !(lambda->flags & (HAS_AGGREGATE | HAS_WINDOW | HAS_EXPANSION | HAS_DOUBT));
        call->info = (FunctionInfo){.traits = plain ? FUNCTION_SCALAR : 0};
    }
    if (method) {
        add_spelling(binder, scope, call, qualifier);
    }
    add_surroundings(scope, call);
    if (binder->dialect->typed_methods && reads_column_in_string(node)) {
        expr_add(binder->tree, head_of(binder, call), bind_unmodelled(binder, scope, node),
                 ROLE_POSSIBLE);
    }
    if (call_tests_table(binder->dialect, node) ||
        (call->in_from && (routine || !(call->info.traits & FUNCTION_ROWS)))) {
        add_mentioned_ctes(binder, scope->env, span_at(binder, node), head_of(binder, call));
    }
}

// The DAY of DATE_DIFF(a, b, DAY).
static Expr *bind_word(Binder *binder, Scope *scope, const Node *word, bool may_be_column) {
    Expr *column = probe_column(binder, scope, word);
    if (column && !function_is_word(binder->dialect, word->name)) {
        return column;
    }
    Expr *value = expr_new(binder->tree, EXPR_WORD, word->name->lower);
    if (column && may_be_column) {
        column->flags &= ~HAS_BARE;
        value->kind = EXPR_OPAQUE;
        expr_add(binder->tree, value, column, ROLE_POSSIBLE);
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
    return node && node->kind == NODE_CALL && function_has(node->name, GIVES_JSON);
}

// Whether errors may arise in it that its value does not show: in a part that a condition passes
// over, or in a field that is not taken.
static bool find_hidden_errors(const Node *node, void *context) {
    bool *found = context;
    bool plain = node->kind == NODE_OPERATION ? name_among(node->name, "+ - * / % ||")
                 : node->kind == NODE_CALL
                     ? !function_has(node->name, PICKS_PART)
                     : node->kind == NODE_CHAIN || node->kind == NODE_CAST ||
                           node->kind == NODE_COLUMN || node->kind == NODE_NAME ||
                           node->kind == NODE_NUMBER || node->kind == NODE_STRING ||
                           node->kind == NODE_TYPE;
    *found |= !plain;
    return !*found && node->kind != NODE_TYPE;
}

static const Expr *bind_argument_value(Binder *binder, Scope *scope, Call *call,
                                       const Node *argument) {
    uint32_t position = call->arguments.count;
    if (position < 32 && call->info.word_arguments & (1U << position) &&
        argument->kind == NODE_COLUMN && !argument->first) {
        // Only where the word is required is a column of that name out of the question.
        bool required = binder->dialect->unnest == UNNEST_ELEMENT ||
                        (position == 0 && node_child_count(call->node) > 2);
        return bind_word(binder, scope, argument, !required);
    }
    if (argument->kind == NODE_LAMBDA) {
        const Type *list = position == 1 ? call->arguments.items[0]->type : NULL;
        bool maps = function_has(call->node->name, MAPS_ELEMENTS);
        scope->element = maps && family_of(list) == FAMILY_ARRAY ? list->element : NULL;
    }
    if (!call->in_from || (!is_option(argument) && call->info.traits & FUNCTION_ROWS)) {
        return bind_expression(binder, scope, argument);
    }
    // A name here may be an option's, a table's or a column's of that table.
    binder->lenient++;
    const Expr *value = bind_expression(binder, scope, argument);
    binder->lenient--;
    value = expr_under(binder->tree, value, syntax_hash(binder, argument, false));
    if (argument->kind == NODE_QUERY && scope->last_query && !(call->info.traits & FUNCTION_ROWS)) {
        // It may be taken as a table, with its names and its order.
        value = expr_depending(binder, value,
                               expr_whole_query(binder, scope->last_query, ROLE_POSSIBLE),
                               ROLE_IDENTITY);
    }
    return value;
}

static void bind_argument(Binder *binder, Scope *scope, Call *call, const Node *argument) {
    const Expr *value = bind_argument_value(binder, scope, call, argument);
    bool as_written = false;
    if (call->info.traits & FUNCTION_CATCHES) {
        node_walk(argument, find_hidden_errors, &as_written);
    }
    if (as_written) {
        value =
            expr_depending(binder, value, bind_definitions(binder, scope, argument), ROLE_POSSIBLE);
    }
    if (binder->dialect->json_is_text && gives_json(argument) &&
        text_starts_with(name_text(call->node->name->lower), "json")) {
        value = expr_under(binder->tree, value, hash_number(NODE_CALL));
    }
    bool named = argument->name && (argument->kind == NODE_ARGUMENT || argument->kind == NODE_ITEM);
    if (!(named && call->built_in)) {
        add_spelling(binder, scope, call, named ? argument->first : argument);
    }
    call->unpacked |= named || argument->kind == NODE_STAR || argument->kind == NODE_LIST ||
                      (argument->kind == NODE_COLUMNS && value->kind == EXPR_STRUCT);
    PUSH(binder->arena, call->arguments, value);
}

static void bind_modifier(Binder *binder, Scope *scope, Call *call, const Node *modifier) {
    Expr *clause = NULL;
    if (modifier->kind == NODE_OVER) {
        call->over = modifier;
        return;
    }
    if (modifier->kind == NODE_ORDER || modifier->kind == NODE_WITHIN) {
        // percentile_cont(0.5) WITHIN GROUP (ORDER BY x) is an aggregate of x.
        bool within = modifier->kind == NODE_WITHIN;
        bool of_keys = within && !strstr(call->node->name->lower->text, "agg");
        clause = bind_sort_keys(binder, scope, modifier, within ? PART_WITHIN : PART_ORDER,
                                of_keys ? ROLE_AGGREGATION : ROLE_SORT);
        call->sorted = true;
    } else if (modifier->kind == NODE_OPTION) {
        clause = expr_part(binder->tree, PART_OTHER);
        expr_add(binder->tree, clause, bind_syntax(binder, scope, modifier), ROLE_TRANSFORMATION);
    } else {
        clause = expr_part(binder->tree, modifier->kind == NODE_FILTER ? PART_FILTER : PART_LIMIT);
        EACH_CHILD (child, modifier) {
            expr_add(binder->tree, clause, bind_expression(binder, scope, child), ROLE_CONDITIONAL);
        }
    }
    PUSH(binder->arena, call->clauses, clause);
}

// count(*) and count(1) read no column.
static bool counts_rows(const Node *call, const Node *argument) {
    return function_has(call->name, COUNTS_ROWS) && !(call->flags & FLAG_DISTINCT) &&
           argument == call->first && (!argument->next || is_modifier(argument->next)) &&
           (argument->kind == NODE_NUMBER || (argument->kind == NODE_STAR && !argument->first));
}

static Call take_apart(Binder *binder, Scope *scope, const Node *node, bool in_from) {
    Call call = {.node = node, .in_from = in_from};
    identify(binder, scope, &call);
    EACH_CHILD (child, node) {
        if (is_modifier(child)) {
            bind_modifier(binder, scope, &call, child);
        } else if (child->kind != NODE_QUALIFIER && !counts_rows(node, child)) {
            bind_argument(binder, scope, &call, child);
        }
    }
    return call;
}

// The function applied to its arguments. It has no type yet.
static Expr *apply(Binder *binder, const Call *call, ExprKind kind, Role role) {
    Tree *tree = binder->tree;
    const Node *node = call->node;
    unsigned traits = call->info.traits;
    // Where case counts, lower() and LOWER() may still be one function; they are taken for one.
    Expr *value = expr_new(tree, kind, node->flags & FLAG_QUOTED ? node->name : node->name->lower);
    value->node = node;
    value->word = call->word;
    value->index = call->arguments.count;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        bool picks = i == 0 && traits & FUNCTION_CONDITIONAL;
        expr_add(tree, value, call->arguments.items[i], picks ? ROLE_CONDITIONAL : role);
    }
    EACH (const Expr *const, clause, call->clauses) {
        expr_add(tree, value, *clause, ROLE_IDENTITY);
    }
    if (call->head && call->head->count) {
        expr_add(tree, value, call->head, ROLE_IDENTITY);
    }
    if (traits & FUNCTION_GENERATOR) {
        Expr *draws = expr_part(tree, PART_OTHER);
        expr_add(tree, draws, expr_draw(binder, true), ROLE_IDENTITY);
        expr_add(tree, value, draws, ROLE_IDENTITY);
    }
    // Only then do the function's laws hold of it, and only then does it see no more than values.
    bool plain = call->built_in && !call->unpacked && hash_is_zero(call->word) &&
                 value->name == node->name->lower;
    value->marks =
        (plain ? EXPR_BUILT_IN : 0) | (node->flags & FLAG_DISTINCT ? EXPR_DISTINCT : 0) |
        (call->sorted ? EXPR_SORTED : 0) |
        (!call->built_in || traits & (FUNCTION_READS_NAMES | FUNCTION_CATCHES) ? EXPR_VERBATIM : 0);
    value->traits = (traits & FUNCTION_CLOCK ? VALUE_CLOCK | VALUE_VARIES : 0) |
                    (call->own ? VALUE_COLLATED : 0);
    value->flags |= traits & FUNCTION_CLOCK ? HAS_VARYING : 0;
    return value;
}

static Expr *finish(Binder *binder, Expr *value) {
    expr_typed(binder->tree, value);
    value->flags |= (value->marks & (EXPR_ORDERED | EXPR_SORTED)) == EXPR_ORDERED ? HAS_ORDER : 0;
    return value;
}

static bool may_be_ordered(const Call *call) {
    return call->info.traits & FUNCTION_ORDERED ||
           !(call->info.traits & (FUNCTION_AGGREGATE | FUNCTION_WINDOW));
}

static Expr *finish_window(Binder *binder, Scope *scope, const Call *call) {
    Expr *value =
        apply(binder, call, EXPR_WINDOW,
              call->info.traits & FUNCTION_WINDOW ? ROLE_TRANSFORMATION : ROLE_AGGREGATION);
    bind_window(binder, scope, call->over, value);
    value->marks |= may_be_ordered(call) ? EXPR_ORDERED : 0;
    return finish(binder, value);
}

// An aggregate over outer columns alone aggregates the innermost query that they come from.
static Scope *aggregate_owner(Scope *scope, const Numbers *reads) {
    Scope *owner = scope;
    while (owner && !scope_has_any(owner, reads)) {
        owner = owner->env.outer;
    }
    return owner && GUARD(outer_aggregate) ? owner : scope;
}

static Expr *finish_aggregate(Binder *binder, Scope *scope, const Call *call) {
    Tree *tree = binder->tree;
    Expr *value = apply(binder, call, EXPR_AGGREGATE, ROLE_AGGREGATION);
    value->marks |= may_be_ordered(call) ? EXPR_ORDERED : 0;
    finish(binder, value);
    Numbers reads = {0};
    if (scope->env.outer) {
        expr_add_reads(tree, value, &reads);
    }
    Scope *owner = aggregate_owner(scope, &reads);
    owner->aggregated = true;
    scope->surely_aggregated |= owner == scope && !(value->flags & HAS_UNSURE) && call->built_in &&
                                function_meaning(call->node->name)->laws & ALWAYS_AGGREGATE;
    if (value->flags & HAS_UNSURE && owner->env.outer) {
        aggregate_owner(owner->env.outer, &reads)->may_aggregate = true;
    }
    value->flags &= ~(HAS_BARE | HAS_DOUBT);
    return scope_read(binder, scope, owner, value);
}

// Where equal calls multiply, each after the first is another step. Returns what tells which.
static Hash tell_expansions_apart(Binder *binder, Scope *scope, const Node *node) {
    bool by_text = binder->dialect->set_returning == SET_RETURNING_BY_TEXT;
    Hash identity = by_text ? syntax_hash(binder, node, true) : hash_number(node->start);
    tree_spend(binder->tree, scope->multiplying.count);
    Hash before = hash_number(0);
    EACH (const Hash, other, scope->multiplying) {
        if (hash_equal(*other, identity)) {
            return before;
        }
        // Two that read different columns may still read the same values.
        before = hash_pair(before, by_text ? hash_pair(*other, identity) : hash_number(1));
    }
    PUSH(binder->arena, scope->multiplying, identity);
    return before;
}

static Expr *finish_expansion(Binder *binder, Scope *scope, const Call *call, Expr *value) {
    Tree *tree = binder->tree;
    Expr *rows = expr_copy(tree, value);
    const Expr *array = call->arguments.count == 1 ? call->arguments.items[0] : NULL;
    if (array && expr_spine(binder, array) != array &&
        function_has(call->node->name, ROW_OF_EACH) &&
        !function_has(call->node->name, COLUMN_OF_EACH | ROW_OF_NONE)) {
        Hash head = hash_pair(value->name->hash, value->word);
        rows = expr_under(tree, expr_spine(binder, array), head);
        value = expr_element(binder, array, head);
    }
    bool multiplies =
        binder->dialect->set_returning != SET_RETURNING_ZIPPED && call->info.traits & FUNCTION_ROWS;
    Hash before = multiplies ? tell_expansions_apart(binder, scope, call->node) : hash_number(0);
    if (!hash_is_zero(before)) {
        rows = expr_under(tree, rows, before);
        value = expr_tagged(tree, value, before);
    }
    const char *what = call->info.traits & FUNCTION_ROWS ? "call that returns rows"
                                                         : "unknown call that may return rows";
    rows->flags |= HAS_EXPANSION | HAS_VARYING;
    PUSH(binder->arena, scope->expansions, expr_step(binder, rows, what, call->node));
    scope->expands_first |= multiplies;
    if (scope->clause == CLAUSE_FROM && scope->from.inputs.count) {
        scope->expands_over =
            scope->expands_over ? scope->expands_over : scope->from.inputs.items->id;
    }
    value->flags |= HAS_EXPANSION | HAS_VARYING;
    value->traits |= VALUE_VARIES;
    return value;
}

static Expr *finish_unknown(Binder *binder, Scope *scope, const Call *call, Expr *value) {
    value->flags = (value->flags & ~HAS_BARE) | HAS_VARYING;
    value->traits |= VALUE_VARIES;
    if (scope->clause < CLAUSE_GROUP_BY) {
        return value;
    }
    value->flags |= HAS_DOUBT;
    PUSH(binder->arena, scope->doubts,
         expr_step(binder, expr_copy(binder->tree, value), "unknown call that may aggregate",
                   call->node));
    if (!(call->info.traits & FUNCTION_SCALAR) || call->info.traits & FUNCTION_UNSURE) {
        binder_note_unknown(binder, call->node);
        if (binder->dialect->select_list_rows && call->node->name->text[0] != '@') {
            return finish_expansion(binder, scope, call, value);
        }
    }
    return value;
}

// ARRAY(SELECT ...)
static Expr *finish_array_query(Binder *binder, Call *call) {
    Expr *array = expr_copy(binder->tree, call->arguments.items[0]);
    array->index = USE_ARRAY;
    bool plain = call->arguments.count == 1 && !(call->node->first->flags & FLAG_PARENTHESISED);
    bool followed = binder->dialect->unnest == UNNEST_ELEMENT;
    const Type *element = followed ? array->type : type_unfollowed(binder->tree, array->type);
    array->type = plain ? type_array_of(binder->tree, element) : NULL;
    if (plain && call->built_in && !call->clauses.count && hash_is_zero(call->word) &&
        !call->head) {
        return array;
    }
    call->arguments.items[0] = array;
    return apply(binder, call, EXPR_CALL, ROLE_TRANSFORMATION);
}

// A call that acts as a window without an OVER of its own.
static Expr *over_all_rows(Expr *value) {
    value->kind = EXPR_WINDOW;
    value->marks = (value->marks & ~EXPR_BUILT_IN) | EXPR_ORDERED;
    value->flags |= HAS_WINDOW | HAS_VARYING | HAS_ORDER;
    return value;
}

Expr *bind_call(Binder *binder, Scope *scope, const Node *node) {
    Call call = take_apart(binder, scope, node, false);
    unsigned traits = call.info.traits;
    if (call.over) {
        return finish_window(binder, scope, &call);
    }
    if (call.sorted || node->flags & FLAG_DISTINCT || node_child(node, NODE_FILTER) ||
        (traits & (FUNCTION_AGGREGATE | FUNCTION_SCALAR)) == FUNCTION_AGGREGATE) {
        return finish_aggregate(binder, scope, &call);
    }
    if (node->first && node->first->kind == NODE_QUERY && name_is(node->name, "array") &&
        call.arguments.items[0]->kind == EXPR_SUBQUERY) {
        return finish_array_query(binder, &call);
    }
    Expr *value = finish(binder, apply(binder, &call, EXPR_CALL, ROLE_TRANSFORMATION));
    if (traits & FUNCTION_HOLDS_WINDOW) {
        over_all_rows(value);
    }
    if ((traits & (FUNCTION_ROWS | FUNCTION_SCALAR)) == FUNCTION_ROWS) {
        return finish_expansion(binder, scope, &call, value);
    }
    if (traits & (FUNCTION_AGGREGATE | FUNCTION_UNSURE) ||
        !(traits & (FUNCTION_SCALAR | FUNCTION_GENERATOR | FUNCTION_CLOCK))) {
        return finish_unknown(binder, scope, &call, value);
    }
    // neighbor, rowNumberInAllBlocks
    return traits & FUNCTION_ORDERED  ? over_all_rows(value)
           : value->kind == EXPR_CALL ? call_as_constructor(binder, node, value)
                                      : value;
}

// (t).x as the column t.x, or NULL if what stands before the dot is no name.
static const Node *field_as_column(Binder *binder, const Node *field) {
    const Node *before =
        field->first->kind == NODE_FIELD ? field_as_column(binder, field->first) : field->first;
    if (!before || before->kind != NODE_COLUMN || field->flags & FLAG_PATH) {
        return NULL;
    }
    Node *column = arena_copy(binder->arena, field, sizeof *field);
    column->kind = NODE_COLUMN;
    column->first = column->last = column_parts(binder, before);
    while (column->last->next) {
        column->last = column->last->next;
    }
    return column;
}

// PostgreSQL reads (x).f as f(x) if x has no such field, and f may aggregate or return rows.
Expr *bind_field(Binder *binder, Scope *scope, const Node *node) {
    const Node *column = binder->dialect->parentheses_vanish ? field_as_column(binder, node) : NULL;
    if (column) {
        return bind_column(binder, scope, column);
    }
    Expr *value = expr_field(binder, bind_expression(binder, scope, node->first), node);
    if (!binder->dialect->fields_call_functions) {
        return value;
    }
    Call call = {.node = node, .info = function_find(binder->dialect, node->name)};
    const Routine *routine = side_routine(binder->unit->side, node->name);
    unsigned traits = routine ? routine->traits : call.info.traits;
    if (!(traits & (FUNCTION_AGGREGATE | FUNCTION_ROWS | FUNCTION_UNSURE))) {
        return value;
    }
    call.info.traits = FUNCTION_SCALAR; // it is no unknown function to tell the user of
    value = finish_unknown(binder, scope, &call, value);
    return traits & (FUNCTION_ROWS | FUNCTION_UNSURE)
               ? finish_expansion(binder, scope, &call, value)
               : value;
}

Expr *bind_call_plainly(Binder *binder, Scope *scope, const Node *node, FunctionInfo *info) {
    Call call = take_apart(binder, scope, node, true);
    *info = call.info;
    if (!call.over) {
        return expr_typed(binder->tree, apply(binder, &call, EXPR_CALL, ROLE_TRANSFORMATION));
    }
    Expr *value = finish_window(binder, scope, &call); // Snowflake partitions its input
    value->flags |= HAS_ROWS;
    return value;
}
