// Functions in FROM: UNNEST, FLATTEN, explode, generate_series, read_csv and the rest.
//
// Each is an atom that depends on its arguments, and so on the row of the tables before it.
#include "lineage/resolver.h"

typedef struct {
    Value atom;
    Value inputs;    // what the positions of its rows are computed from
    Columns columns; // not yet tagged with the atom
    const Node *alias;
    Span at;
    bool element; // the alias is the first column
} Builder;

static void add_column(Resolver *resolver, Builder *builder, const Name *name, Value value,
                       unsigned flags) {
    Column column = column_named(resolver, name, false, value, builder->at);
    column.value.flags |= VALUE_COLUMN;
    column.flags = flags;
    PUSH(resolver->arena, builder->columns, column);
}

// The name for a lone column: the table's alias, where the engine passes that on.
static const Name *lone_name(Resolver *resolver, const Builder *builder, const Name *own) {
    const Node *alias = builder->alias;
    if (!alias || !alias->name || resolver->dialect->unnest == UNNEST_NAMED_UNNEST) {
        return own;
    }
    return alias->flags & FLAG_QUOTED ? key_of(resolver, alias) : alias->name;
}

static void add_array(Resolver *resolver, Builder *builder, Value array, const Name *name) {
    UnnestRule rule = resolver->dialect->unnest;
    value_add(resolver, &builder->atom, value_spine(array), ROLE_JOIN);
    value_absorb(resolver, &builder->inputs, value_spine(array), ROLE_TRANSFORMATION);
    Value element =
        value_element(resolver, array, (Value){.hash = hash_number(builder->columns.count)});
    builder->element |= rule == UNNEST_ELEMENT;
    if (!element.shape || rule == UNNEST_NAMED_UNNEST) {
        bool may_spread = !element.shape && rule != UNNEST_NAMED_UNNEST;
        add_column(resolver, builder, lone_name(resolver, builder, name), element,
                   may_spread || builder->element ? COLUMN_SPREADS : 0);
        return;
    }
    if (builder->element) {
        add_column(resolver, builder, lone_name(resolver, builder, name), element, COLUMN_HIDDEN);
    }
    EACH (const Column, field, element.shape->fields) {
        add_column(resolver, builder, field->name ? field->name : name, field->value,
                   field->name ? 0 : COLUMN_GUESSED | COLUMN_SPREADS);
    }
}

static Value part_of_call(Resolver *resolver, Value call, Hash which) {
    Value value = {.hash = which};
    value_add(resolver, &value, call, ROLE_TRANSFORMATION);
    return value;
}

// The rows of the tables so far, in their order.
static Value all_input(Resolver *resolver, const Scope *scope) {
    Value input = value_start(resolver, TAG_SEALED);
    value_add(resolver, &input, scope->from.stream.rows.value, ROLE_ROWS);
    value_add(resolver, &input, stream_ranking(resolver, &scope->from.stream, false),
              ROLE_IDENTITY);
    return input;
}

static void add_listed_columns(Resolver *resolver, const Scope *scope, Builder *builder, Value call,
                               const Name *function, const char *names) {
    bool lone = !strchr(names, ' ');
    for (const char *name = names; *name; name += *name == ' ') {
        Text word = {name, strcspn(name, " ")};
        name += word.length;
        const Name *interned = intern(resolver->worker, word);
        // The list is the usual one: explode(map) gives key and value instead.
        bool own = lone && interned->lower == function->lower;
        Value value = part_of_call(resolver, call, interned->hash);
        if (name_is(interned, "seq") && scope->from.ranges.count) { // FLATTEN numbers its input
            value_add(resolver, &value, all_input(resolver, scope), ROLE_IDENTITY);
        }
        add_column(resolver, builder, own ? lone_name(resolver, builder, interned) : interned,
                   value, *name || own ? 0 : COLUMN_SPREADS);
    }
}

// JSON_TABLE's and OPENJSON's, which may nest.
static void add_defined_columns(Resolver *resolver, Builder *builder, Value call,
                                const Node *list) {
    EACH_CHILD (node, list) {
        if (node->kind == NODE_DEFINITION && node->name) {
            Column column = column_named(resolver, node->name, node->flags & FLAG_QUOTED,
                                         part_of_call(resolver, call, node->name->hash),
                                         span_at(resolver, node));
            PUSH(resolver->arena, builder->columns, column);
        } else {
            add_defined_columns(resolver, builder, call, node);
        }
    }
}

static bool has_only_plain_arguments(const Node *call, const Values *arguments) {
    return node_child_count(call) == arguments->count && !node_child(call, NODE_ARGUMENT);
}

// It may carry values from row to row, and end with rows in which the tables before it are blank.
static bool may_keep_state(const Resolver *resolver, const Scope *scope, const Node *call) {
    return resolver->dialect->stateful_tables && scope->from.ranges.count &&
           (node_child(call, NODE_QUALIFIER) || side_routine(resolver->unit->side, call->name) ||
            !(function_find(resolver->dialect, call->name).traits & FUNCTION_ROWS));
}

static void add_call(Resolver *resolver, Scope *scope, Builder *builder, const Node *node) {
    FunctionInfo info;
    Values arguments;
    Value call = resolve_call_plainly(resolver, scope, node, &info, &arguments);
    if (may_keep_state(resolver, scope, node)) {
        from_seal(resolver, &scope->from, all_input(resolver, scope));
    }
    if (name_is(node->name, "unnest") && has_only_plain_arguments(node, &arguments)) {
        EACH (const Value, array, arguments) {
            add_array(resolver, builder, *array, node->name->lower);
        }
        return;
    }
    const Node *definitions = node->next && node->next->kind == NODE_LIST ? node->next : NULL;
    if (definitions) {
        value_add(resolver, &call, resolve_definitions(resolver, scope, definitions),
                  ROLE_IDENTITY);
    }
    const Shape *shape = arguments.count == 1 ? arguments.items[0].shape : NULL;
    if (shape && shape->array && name_among(node->name, "inline inline_outer")) {
        value_add_name(&builder->atom, node->name->lower);
        add_array(resolver, builder, arguments.items[0], node->name->lower);
        return;
    }
    if (shape && shape->array && name_among(node->name, "explode explode_outer")) {
        Value array = arguments.items[0];
        value_add_name(&builder->atom, node->name->lower);
        value_add(resolver, &builder->atom, value_spine(array), ROLE_JOIN);
        add_column(resolver, builder, intern_string(resolver->worker, "col"),
                   value_element(resolver, array, (Value){0}), 0);
        return;
    }
    value_add(resolver, &builder->atom, call, ROLE_JOIN);
    value_absorb(resolver, &builder->inputs, call, ROLE_TRANSFORMATION);
    if (definitions) {
        add_defined_columns(resolver, builder, call, definitions);
    } else if (info.columns) {
        add_listed_columns(resolver, scope, builder, call, node->name, info.columns);
    } else if (info.traits & FUNCTION_ROWS && resolver->dialect->unnamed == UNNAMED_FUNCTION) {
        add_column(resolver, builder, lone_name(resolver, builder, node->name),
                   part_of_call(resolver, call, hash_number(builder->columns.count)),
                   COLUMN_SPREADS);
    } else {
        Value base = part_of_call(resolver, call, hash_number(builder->columns.count));
        PUSH(resolver->arena, builder->columns, column_of_remainder(resolver, base, builder->at));
    }
}

// The alias's names go to the columns in order. It may name more than we know of.
static void rename_columns(Resolver *resolver, Scope *scope, Builder *builder, bool ordinality) {
    const Node *alias = builder->alias;
    if (!alias || !alias->first) {
        return;
    }
    uint32_t known = builder->columns.count - ordinality;
    uint32_t named = node_child_count(alias);
    Relation relation = {.columns = builder->columns};
    relation_finish(resolver->arena, &relation);
    Value all = relation_values(resolver, &relation, false, ROLE_IDENTITY);
    bool lined_up = !relation.open && (named == builder->columns.count || !relation.elastic.count);
    Columns renamed = {0};
    EACH_CHILD (name, alias) {
        uint32_t at = renamed.count;
        Value value = at < builder->columns.count && (lined_up || (known == 1 && named == 1))
                          ? builder->columns.items[at].value
                          : part_of_call(resolver, all, (Hash){at, named});
        if (name->first) { // a record's type
            value_add(resolver, &builder->atom, resolve_syntax(resolver, scope, name),
                      ROLE_IDENTITY);
        }
        PUSH(resolver->arena, renamed,
             column_named(resolver, name->name, name->flags & FLAG_QUOTED, value,
                          span_at(resolver, name)));
    }
    // PostgreSQL and DuckDB keep the columns that the list does not reach.
    bool complete = resolver->dialect->unnest != UNNEST_NAMED_UNNEST || alias->first->first;
    for (uint32_t i = relation.open && !complete ? 0 : named; i < builder->columns.count; i++) {
        const Column *column = &builder->columns.items[i];
        if (column->remainder) {
            PUSH(resolver->arena, renamed,
                 column_of_remainder(resolver, part_of_call(resolver, all, hash_number(named)),
                                     column->at));
        } else if (i >= named) {
            PUSH(resolver->arena, renamed, *column);
        }
    }
    if (relation.open && complete && !alias->first->first) {
        Column others = renamed.items[0];
        others.key = NULL;
        others.value = all;
        others.flags = COLUMN_SPREADS | COLUMN_HIDDEN;
        PUSH(resolver->arena, renamed, others);
    }
    builder->columns = renamed;
    builder->element = false;
}

static Builder builder_start(Resolver *resolver, const Node *table) {
    Builder builder = {.atom = value_start(resolver, TAG_SPREAD), .at = span_at(resolver, table)};
    EACH_CHILD (child, table) {
        if (child->kind == NODE_PIVOT || child->kind == NODE_UNPIVOT || builder.alias) {
            break;
        }
        builder.alias = child->kind == NODE_ALIAS ? child : NULL;
    }
    return builder;
}

static From builder_finish(Resolver *resolver, Scope *scope, Builder *builder, const Node *table,
                           const Name *name) {
    const Node *ordinality = node_child(table, NODE_ORDINALITY);
    if (ordinality) {
        const Node *own = ordinality->first ? ordinality->first : ordinality;
        Value place = {.hash = ordinality->name->hash};
        value_absorb(resolver, &place, builder->atom, ROLE_POSSIBLE);
        value_absorb(resolver, &place, builder->inputs, ROLE_IDENTITY);
        PUSH(resolver->arena, builder->columns,
             column_named(resolver, own->name, own->flags & FLAG_QUOTED, place, builder->at));
    }
    rename_columns(resolver, scope, builder, ordinality != NULL);
    uint32_t level = scope->env.level;
    Value atom = value_step(resolver, builder->atom, "table function", table);
    atom = rows_fresh_atom(&scope->from.stream.rows, value_leaving(atom, level));
    Relation *relation = relation_new(resolver, stream_of_atom(resolver, atom));
    EACH (const Column, column, builder->columns) {
        Column tagged = column_tagged(resolver, *column, atom.hash);
        tagged.value = value_leaving(tagged.value, level);
        tagged.value.flags |= VALUE_COLUMN;
        PUSH(resolver->arena, relation->columns, tagged);
    }
    const Node *alias = builder->alias;
    From from = from_single(resolver, relation_finish(resolver->arena, relation),
                            alias && alias->name ? key_of(resolver, alias) : name);
    from.ranges.items[0].element = builder->element;
    from.used_alias = alias;
    return from;
}

// SQLMesh's @UNION keeps the columns that all the tables have.
static From resolve_macro_union(Resolver *resolver, Scope *scope, const Node *call) {
    Relations tables = {0};
    EACH_CHILD (table, call) {
        const Name *stored = NULL;
        if (table->kind == NODE_TABLE) {
            const Relation *relation = read_table(resolver, scope->env, table, &stored);
            PUSH(resolver->arena, tables, relation);
        }
    }
    // It also drops a column whose types differ, so it is never the union written out.
    Value context = value_start(resolver, TAG_SET);
    value_add_name(&context, call->name);
    const Relation *stack = relations_stacked(resolver, &tables, true, context);
    Relation *common = relation_new(resolver, stack->stream);
    EACH (const Column, column, stack->columns) {
        bool everywhere = true;
        EACH (const Relation *, table, tables) {
            everywhere &= (*table)->open || relation_column(*table, column->key);
        }
        if (everywhere) {
            PUSH(resolver->arena, common->columns, *column);
        }
    }
    // FIRST is the first table alone. Depending on the others as well does no harm.
    if (name_is(call->first->name, "first")) {
        Value atom = stack->stream.rows.value;
        value_add_name(&atom, call->first->name);
        common->stream.rows = rows_over(resolver, &stack->stream.rows, atom);
    } else if (!name_is(call->first->name, "all")) {
        common->stream = stream_distinct(resolver, &stack->stream, &common->columns, call);
    }
    return from_single(resolver, relation_finish(resolver->arena, common), NULL);
}

From resolve_table_function(Resolver *resolver, Scope *scope, const Node *function) {
    resolver->hurdles |= HURDLE_TABLE_FUNCTION;
    const Node *first = function->first;
    if (name_is(first->name, "@union") && node_child(first, NODE_TABLE)) {
        return resolve_macro_union(resolver, scope, first);
    }
    Builder builder = builder_start(resolver, function);
    EACH_CHILD (call, function) {
        if (call->kind == NODE_CALL) {
            add_call(resolver, scope, &builder, call);
        }
    }
    if (first->kind != NODE_CALL) { // TABLE(expression)
        Value base = resolve_unmodelled(resolver, scope, first);
        value_add(resolver, &builder.atom, base, ROLE_JOIN);
        PUSH(resolver->arena, builder.columns, column_of_remainder(resolver, base, builder.at));
    }
    return builder_finish(resolver, scope, &builder, function,
                          first->name ? key_of(resolver, first) : NULL);
}

From resolve_table_path(Resolver *resolver, Scope *scope, const Node *table) {
    Node column = {NODE_COLUMN, table->flags, 0,    table->start, table->end,
                   table->name, NULL,         NULL, NULL};
    Node **end = &column.first;
    for (const Node *part = table->first; part && part->kind == NODE_NAME; part = part->next) {
        column.last = *end = arena_copy(resolver->arena, part, sizeof *part);
        end = &(*end)->next;
    }
    *end = NULL;
    Builder builder = builder_start(resolver, table);
    add_array(resolver, &builder, resolve_column(resolver, scope, &column), table->name);
    builder.element = true;
    return builder_finish(resolver, scope, &builder, table, key_of(resolver, table));
}

// ClickHouse's ARRAY JOIN a, b AS c. Without an alias, the element takes the array's place.
void join_arrays(Resolver *resolver, Scope *scope, const Node *join) {
    Value atom = value_start(resolver, TAG_SPREAD);
    value_add_name(&atom, join->name);
    Columns columns = {0};
    EACH_CHILD (item, join->first) {
        const Node *name = item->name ? item : item->first;
        Value array = resolve_expression(resolver, scope, item->first);
        value_add(resolver, &atom, array, ROLE_JOIN);
        if (!item->name && (name->kind != NODE_COLUMN || name->first)) {
            resolver_give_up(
                resolver, "unsupported", span_at(resolver, item),
                "ARRAY JOIN of a nested or computed array needs an alias to be modelled");
            return;
        }
        array = value_leaving(value_element(resolver, array, (Value){0}), scope->env.level);
        PUSH(resolver->arena, columns,
             column_named(resolver, name->name, name->flags & FLAG_QUOTED, array,
                          span_at(resolver, item)));
    }
    Stream *stream = &scope->from.stream;
    atom = rows_fresh_atom(&stream->rows, value_step(resolver, atom, "ARRAY JOIN", join));
    Rows added = rows_of_atom(resolver, atom);
    stream->rows = rows_product(resolver, &stream->rows, &added);
    // The new columns come first, as the first match wins; the old ones keep their place in `*`.
    Relation *elements = relation_new(resolver, *stream);
    const Node *item = join->first->first;
    for (const Column *column = columns.items; item; item = item->next, column++) {
        Column element = column_tagged(resolver, *column, atom.hash);
        element.flags = COLUMN_HIDDEN;
        PUSH(resolver->arena, elements->columns, element);
        EACH (Range, range, scope->from.ranges) {
            const Column *old = relation_column(range->relation, column->key);
            if (!item->name && (old || range->relation->open)) {
                Relation *changed = relation_copy(resolver, range->relation);
                EACH (Column, other, changed->columns) {
                    if (other->key == column->key || other->remainder) {
                        *other = column_tagged(resolver, *other, atom.hash);
                    }
                }
                range->relation = relation_finish(resolver->arena, changed);
            }
        }
    }
    Ranges ranges = {0};
    PUSH(resolver->arena, ranges, (Range){.relation = relation_finish(resolver->arena, elements)});
    EACH (const Range, range, scope->from.ranges) {
        PUSH(resolver->arena, ranges, *range);
    }
    scope->from.ranges = ranges;
}
