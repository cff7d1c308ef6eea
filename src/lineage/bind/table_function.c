// Functions in FROM: UNNEST, FLATTEN, explode, generate_series, read_csv and the rest.
//
// Each is an expansion that depends on its arguments, and so on the row of the tables before it.
#include "lineage/bind/dotted.h"

typedef struct {
    Expr *step;   // what decides its rows
    Exprs inputs; // what the positions of its rows are computed from
    Columns columns;
    const Node *alias;
    Span at;
    bool element; // the alias is the first column
} Builder;

static void add_column(Binder *binder, Builder *builder, const Name *name, const Expr *value,
                       unsigned flags) {
    Column column = column_named(binder->tree, name, false, value, builder->at);
    column.flags = (uint16_t)flags;
    PUSH(binder->arena, builder->columns, column);
}

// The name for a lone column: the table's alias, where the engine passes that on.
static const Name *lone_name(Binder *binder, const Builder *builder, const Name *own) {
    const Node *alias = builder->alias;
    if (!alias || !alias->name || binder->dialect->unnest == UNNEST_NAMED_UNNEST) {
        return own;
    }
    return alias->flags & FLAG_QUOTED ? key_of(binder, alias) : alias->name;
}

static void add_array(Binder *binder, Builder *builder, const Expr *array, const Name *name) {
    UnnestRule rule = binder->dialect->unnest;
    const Expr *spine = expr_spine(binder, array);
    expr_add(binder->tree, builder->step, spine, ROLE_JOIN);
    PUSH(binder->arena, builder->inputs, spine);
    Expr *element = expr_element(binder, array, hash_number(builder->columns.count + 1));
    bool built = spine != array;
    builder->element |= rule == UNNEST_ELEMENT;
    if (!built || rule == UNNEST_NAMED_UNNEST) {
        bool may_expand = !built && rule != UNNEST_NAMED_UNNEST;
        if (binder->dialect->id == DIALECT_POSTGRES) {
            element->type = family_of(element->type) == FAMILY_OTHER
                                ? NULL
                                : type_without_size(binder->tree, element->type);
        }
        add_column(binder, builder, lone_name(binder, builder, name), element,
                   may_expand || builder->element ? COLUMN_EXPANDS : 0);
        return;
    }
    element->marks |= EXPR_SHARED;
    if (builder->element) {
        add_column(binder, builder, lone_name(binder, builder, name), element, COLUMN_HIDDEN);
    }
    for (uint32_t i = 0; i < element->type->fields.count; i++) {
        Column field = field_column(binder, element, i);
        add_column(binder, builder, field.name ? field.name : name, field.expr,
                   field.name ? 0 : COLUMN_GUESSED | COLUMN_EXPANDS);
    }
}

static Expr *part_of_call(Binder *binder, const Expr *call, Hash which) {
    Expr *value = expr_opaque(binder->tree, "column of");
    value->word = which;
    expr_add(binder->tree, value, call, ROLE_TRANSFORMATION);
    return value;
}

// The rows of the tables so far, in their order.
static Expr *all_input(Binder *binder) {
    Expr *input = expr_opaque(binder->tree, "input");
    expr_add(binder->tree, input, expr_new(binder->tree, EXPR_ROWS, NULL), ROLE_ROWS);
    expr_add(binder->tree, input, expr_new(binder->tree, EXPR_ORDER, NULL), ROLE_IDENTITY);
    return input;
}

// generate_series of whole numbers, in FROM.
static const Type *series_type(Binder *binder, const Expr *call) {
    bool whole = binder->dialect->id == DIALECT_DUCKDB && call->marks & EXPR_BUILT_IN &&
                 function_has(call->name, GIVES_SERIES);
    for (uint32_t i = 0; i < call->index; i++) {
        whole &= family_of(call->operands[i]->type) == FAMILY_INTEGER;
    }
    return whole ? &type_bigint : name_is(call->name, "generate_series") ? call->type : NULL;
}

static void add_listed_columns(Binder *binder, Scope *scope, Builder *builder, const Expr *call,
                               const char *names) {
    bool lone = !strchr(names, ' ');
    for (const char *name = names; *name; name += *name == ' ') {
        Text word = {name, strcspn(name, " ")};
        name += word.length;
        const Name *interned = intern(binder->worker, word);
        // The list is the usual one: explode(map) gives key and value instead.
        bool own = lone && interned->lower == call->name->lower;
        Expr *value = part_of_call(binder, call, interned->hash);
        value->type = lone ? series_type(binder, call) : NULL;
        if (name_is(interned, "seq") && scope->from.ranges.count) { // FLATTEN numbers its input
            expr_add(binder->tree, value, scope_read(binder, NULL, scope, all_input(binder)),
                     ROLE_IDENTITY);
        }
        add_column(binder, builder, own ? lone_name(binder, builder, interned) : interned, value,
                   *name || own ? 0 : COLUMN_EXPANDS);
    }
}

// JSON_TABLE's and OPENJSON's, which may nest.
static void add_defined_columns(Binder *binder, Builder *builder, const Expr *call,
                                const Node *list) {
    EACH_CHILD (node, list) {
        if (node->kind == NODE_DEFINITION && node->name) {
            Column column =
                column_named(binder->tree, node->name, node->flags & FLAG_QUOTED,
                             part_of_call(binder, call, node->name->hash), span_at(binder, node));
            PUSH(binder->arena, builder->columns, column);
        } else {
            add_defined_columns(binder, builder, call, node);
        }
    }
}

// It may carry values from row to row, and end with rows in which the tables before it are null.
static bool may_keep_state(const Binder *binder, const Scope *scope, const Node *call) {
    return binder->dialect->stateful_tables && scope->from.ranges.count &&
           (node_child(call, NODE_QUALIFIER) || side_routine(binder->unit->side, call->name) ||
            !(function_find(binder->dialect, call->name).traits & FUNCTION_ROWS));
}

// Whether it is a call that gives the elements of arrays, whose columns it then adds.
static bool add_elements(Binder *binder, Builder *builder, const Node *node, const Expr *call) {
    if (name_is(node->name, "unnest") && node_child_count(node) == call->index &&
        !node_child(node, NODE_ARGUMENT)) {
        for (uint32_t i = 0; i < call->index; i++) {
            add_array(binder, builder, call->operands[i], node->name->lower);
        }
        return true;
    }
    const Expr *array = call->index == 1 ? call->operands[0] : NULL;
    if (!array || expr_spine(binder, array) == array || !function_has(node->name, ROW_OF_EACH) ||
        name_is(node->name, "unnest")) {
        return false;
    }
    expr_mix_name(builder->step, node->name->lower);
    if (function_has(node->name, COLUMN_OF_EACH)) {
        add_array(binder, builder, array, node->name->lower);
    } else {
        expr_add(binder->tree, builder->step, expr_spine(binder, array), ROLE_JOIN);
        add_column(binder, builder, intern_string(binder->worker, "col"),
                   expr_element(binder, array, hash_number(0)), 0);
    }
    return true;
}

static bool add_stacked(Binder *binder, Scope *scope, Builder *builder, const Node *node) {
    uint32_t width = builder->alias ? node_child_count(builder->alias) : 0;
    const Expr *call = NULL;
    for (uint32_t i = 0; i < width; i++) {
        const Node *parts = stack_column(binder, node, i, width);
        if (!parts) {
            return false;
        }
        if (!call) {
            call = bind_call_plainly(binder, scope, parts->first, &(FunctionInfo){0});
            expr_add(binder->tree, builder->step, call, ROLE_JOIN);
        }
        Expr *value = part_of_call(binder, call, hash_number(i));
        for (const Node *argument = parts->first->next; argument; argument = argument->next) {
            expr_add(binder->tree, value, bind_expression(binder, scope, argument),
                     ROLE_TRANSFORMATION);
        }
        add_column(binder, builder, node->name, value, 0);
    }
    return call;
}

static void add_call(Binder *binder, Scope *scope, Builder *builder, const Node *node) {
    if (add_stacked(binder, scope, builder, node)) {
        return;
    }
    FunctionInfo info;
    Expr *call = bind_call_plainly(binder, scope, node, &info);
    if (add_elements(binder, builder, node, call)) {
        return;
    }
    const Node *definitions = node->next && node->next->kind == NODE_LIST ? node->next : NULL;
    if (definitions) {
        call = expr_depending(binder, call, bind_definitions(binder, scope, definitions),
                              ROLE_IDENTITY);
    }
    call->marks |= EXPR_SHARED;
    expr_add(binder->tree, builder->step, call, ROLE_JOIN);
    PUSH(binder->arena, builder->inputs, call);
    Hash place = hash_number(builder->columns.count);
    if (definitions) {
        add_defined_columns(binder, builder, call, definitions);
    } else if (info.columns) {
        add_listed_columns(binder, scope, builder, call, info.columns);
    } else if (info.traits & FUNCTION_ROWS && binder->dialect->unnamed == UNNAMED_FUNCTION) {
        Expr *value = part_of_call(binder, call, place);
        value->type = series_type(binder, call);
        add_column(binder, builder, lone_name(binder, builder, node->name), value, COLUMN_EXPANDS);
    } else {
        PUSH(binder->arena, builder->columns,
             column_of_remainder(binder->tree, part_of_call(binder, call, place), builder->at));
    }
}

// The alias's names go to the columns in order. It may name more than we know of.
static void rename_columns(Binder *binder, Scope *scope, Builder *builder, bool ordinality) {
    const Node *alias = builder->alias;
    if (!alias || !alias->first) {
        return;
    }
    uint32_t known = builder->columns.count - ordinality;
    uint32_t named = node_child_count(alias);
    const Heading *heading = range_of(binder, builder->columns, false).heading;
    Expr *all = columns_together(binder, &builder->columns, false, ROLE_IDENTITY);
    all->marks = EXPR_SHARED;
    bool lined_up = !heading->open && (named == builder->columns.count || !heading->elastic.count);
    Columns renamed = {0};
    EACH_CHILD (name, alias) {
        uint32_t at = renamed.count;
        const Expr *value = at < builder->columns.count && (lined_up || (known == 1 && named == 1))
                                ? builder->columns.items[at].expr
                                : part_of_call(binder, all, (Hash){at, named});
        if (name->first) { // a record's type
            expr_add(binder->tree, builder->step, bind_syntax(binder, scope, name), ROLE_IDENTITY);
        }
        if (value->kind == EXPR_REMAINDER) {
            value = value->operands[0];
        }
        PUSH(binder->arena, renamed,
             column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, value,
                          span_at(binder, name)));
    }
    // PostgreSQL and DuckDB keep the columns that the list does not reach.
    bool complete = binder->dialect->unnest != UNNEST_NAMED_UNNEST || alias->first->first;
    for (uint32_t i = heading->open && !complete ? 0 : named; i < builder->columns.count; i++) {
        const Column *column = &builder->columns.items[i];
        if (column->remainder) {
            PUSH(binder->arena, renamed,
                 column_of_remainder(binder->tree, part_of_call(binder, all, hash_number(named)),
                                     column->at));
        } else if (i >= named) {
            PUSH(binder->arena, renamed, *column);
        }
    }
    if (heading->open && complete && !alias->first->first) {
        Column others = renamed.items[0];
        others.key = NULL;
        others.expr = all;
        others.flags = COLUMN_EXPANDS | COLUMN_HIDDEN;
        PUSH(binder->arena, renamed, others);
    }
    builder->columns = renamed;
    builder->element = false;
}

static Builder builder_start(Binder *binder, const Node *table) {
    Builder builder = {.step = expr_opaque(binder->tree, "rows of"), .at = span_at(binder, table)};
    EACH_CHILD (child, table) {
        if (child->kind == NODE_PIVOT || child->kind == NODE_UNPIVOT || builder.alias) {
            break;
        }
        builder.alias = child->kind == NODE_ALIAS ? child : NULL;
    }
    return builder;
}

static void add_ordinality(Binder *binder, Builder *builder, const Node *ordinality) {
    const Node *own = ordinality->first ? ordinality->first : ordinality;
    Expr *place = expr_new(binder->tree, EXPR_OPAQUE, ordinality->name);
    EACH (const Expr *const, input, builder->inputs) {
        expr_add(binder->tree, place, *input, ROLE_TRANSFORMATION);
    }
    place->type = dialect_among(binder->dialect, TESTED) ? &type_bigint : NULL;
    PUSH(binder->arena, builder->columns,
         column_named(binder->tree, own->name, own->flags & FLAG_QUOTED, place, builder->at));
}

static From builder_finish(Binder *binder, Scope *scope, Builder *builder, const Node *table,
                           const Name *name) {
    const Node *ordinality = node_child(table, NODE_ORDINALITY);
    if (ordinality) {
        add_ordinality(binder, builder, ordinality);
    }
    rename_columns(binder, scope, builder, ordinality != NULL);
    Query *function = query_new(binder->tree, QUERY_EXPAND);
    function->detail = builder->step;
    function->what = "table function";
    function->at = builder->at;
    function->heading.columns = builder->columns;
    EACH (Column, column, function->heading.columns) {
        Expr *value = expr_by_step(binder, column->expr, 0);
        value->traits |= VALUE_COLUMN;
        value->flags &= ~HAS_LOCAL;
        column->expr = value;
    }
    const Node *alias = builder->alias;
    From from = from_single(binder, query_complete(binder->tree, function),
                            alias && alias->name ? key_of(binder, alias) : name);
    from.ranges.items[0].element = builder->element;
    from.used_alias = alias;
    return from;
}

// SQLMesh's @UNION keeps the columns that all the tables have.
static From bind_macro_union(Binder *binder, Scope *scope, const Node *call) {
    Queries tables = {0};
    EACH_CHILD (table, call) {
        const Name *stored = NULL;
        if (table->kind == NODE_TABLE) {
            const Query *read = read_table(binder, scope->env, table, &stored);
            PUSH(binder->arena, tables, read);
        }
    }
    // It also drops a column whose types differ, so it is never the union written out.
    // FIRST is the first table alone. Depending on the others as well does no harm.
    Query *stack = queries_stacked(binder, &tables, true);
    stack->word = hash_pair(call->name->hash, hash_number(name_is(call->first->name, "first")));
    stack->flags |= QUERY_IRREGULAR;
    uint32_t kept = 0;
    EACH (const Column, column, stack->heading.columns) {
        bool everywhere = true;
        EACH (const Query *, table, tables) {
            everywhere &= (*table)->heading.open || heading_column(&(*table)->heading, column->key);
        }
        stack->heading.columns.items[kept] = *column;
        kept += everywhere;
    }
    stack->heading.columns.count = kept;
    const Query *common = query_complete(binder->tree, stack);
    if (!name_among(call->first->name, "first all")) {
        Query *distinct = query_over(binder->tree, QUERY_AGGREGATE, common);
        distinct_apply(binder, distinct, &distinct->heading.columns, call);
        common = query_complete(binder->tree, distinct);
    }
    return from_single(binder, common, NULL);
}

From bind_table_function(Binder *binder, Scope *scope, const Node *function) {
    binder->obstacles |= OBSTACLE_TABLE_FUNCTION;
    const Node *first = function->first;
    if (name_is(first->name, "@union") && node_child(first, NODE_TABLE)) {
        return bind_macro_union(binder, scope, first);
    }
    const TableFunction *own = call_as_table(binder->unit->side, first);
    if (own) {
        return from_single(binder, bind_function_body(binder, scope, first, own),
                           key_of(binder, first));
    }
    EACH_CHILD (call, function) {
        if (call->kind == NODE_CALL && may_keep_state(binder, scope, call)) {
            Query *sealed = from_enclose(binder, &scope->from, QUERY_OPAQUE);
            sealed->detail = all_input(binder);
            from_reopen(binder, &scope->env, &scope->from, sealed);
            binder->verbatim = true;
        }
    }
    Builder builder = builder_start(binder, function);
    EACH_CHILD (call, function) {
        if (call->kind == NODE_CALL) {
            add_call(binder, scope, &builder, call);
        }
    }
    if (first->kind != NODE_CALL) { // TABLE(expression)
        const Expr *base = bind_unmodelled(binder, scope, first);
        expr_add(binder->tree, builder.step, base, ROLE_JOIN);
        PUSH(binder->arena, builder.columns, column_of_remainder(binder->tree, base, builder.at));
    }
    return builder_finish(binder, scope, &builder, function,
                          first->name ? key_of(binder, first) : NULL);
}

From bind_table_path(Binder *binder, Scope *scope, const Node *table) {
    Node column = {NODE_COLUMN, table->flags, 0,    table->start, table->end,
                   table->name, NULL,         NULL, NULL};
    Node **end = &column.first;
    for (const Node *part = table->first; part && part->kind == NODE_NAME; part = part->next) {
        column.last = *end = arena_copy(binder->arena, part, sizeof *part);
        end = &(*end)->next;
    }
    *end = NULL;
    Builder builder = builder_start(binder, table);
    add_array(binder, &builder, bind_column(binder, scope, &column), table->name);
    builder.element = true;
    return builder_finish(binder, scope, &builder, table, key_of(binder, table));
}

// ClickHouse's ARRAY JOIN a, b AS c. Without an alias, the element takes the array's place.
void join_arrays(Binder *binder, Scope *scope, const Node *join) {
    Tree *tree = binder->tree;
    Expr *step = expr_new(tree, EXPR_OPAQUE, join->name);
    Columns elements = {0};
    EACH_CHILD (item, join->first) {
        const Node *name = item->name ? item : item->first;
        const Expr *array = bind_expression(binder, scope, item->first);
        expr_add(tree, step, array, ROLE_JOIN);
        if (!item->name && (name->kind != NODE_COLUMN || name->first)) {
            binder_give_up(
                binder, "unsupported", span_at(binder, item),
                "ARRAY JOIN of a nested or computed array needs an alias to be modelled");
            return;
        }
        if (ranges_named(binder, &scope->from.ranges, &(Node){NODE_NAME, .name = name->name},
                         &(const Node *){NULL})) {
            binder_give_up(binder, "unsupported", span_at(binder, item),
                           "an element of ARRAY JOIN that is named as a table is not modelled");
        }
        Column element =
            column_named(tree, name->name, name->flags & FLAG_QUOTED,
                         expr_by_step(binder, expr_element(binder, array, hash_number(0)), 0),
                         span_at(binder, item));
        element.flags = COLUMN_HIDDEN;
        PUSH(binder->arena, elements, element);
    }
    // The new columns come first, as the first match wins; the old ones keep their place in `*`.
    Ranges ranges = {0};
    PUSH(binder->arena, ranges, range_of(binder, elements, false));
    EACH (const Range, range, scope->from.ranges) {
        Columns columns = range_columns(binder, range);
        const Node *item = join->first->first;
        for (const Column *element = elements.items; item; item = item->next, element++) {
            for (uint32_t i = 0; !item->name && i < columns.count; i++) {
                Column *old = &columns.items[i];
                if (old->key == element->key || is_nested_in(old->key, element->key) ||
                    old->remainder) {
                    Expr *replaced = expr_by_step(binder, old->expr, 0);
                    replaced->type = NULL;
                    old->expr = replaced;
                }
            }
        }
        Range changed = *range;
        changed.heading = range_of(binder, columns, range->heading->first_wins).heading;
        changed.input = 0;
        PUSH(binder->arena, ranges, changed);
    }
    scope->from.ranges = ranges;
    Query *expansion = from_enclose(binder, &scope->from, QUERY_EXPAND);
    expansion->detail = step;
    expansion->what = "ARRAY JOIN";
    expansion->at = span_at(binder, join);
    from_reopen(binder, &scope->env, &scope->from, expansion);
}
