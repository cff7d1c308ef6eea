// UNION, INTERSECT, EXCEPT and VALUES.
#include "lineage/resolver.h"

// One column of a stack, from what each branch puts in it.
static Value stack_values(Resolver *resolver, const Values *parts, Hash atom) {
    Value context = {.hash = atom, .flags = VALUE_VARIES};
    Value value = context;
    EACH (const Value, part, *parts) {
        value_add(resolver, &value, *part, ROLE_IDENTITY);
    }
    value.flags |= VALUE_COLUMN;
    value_type_by(&value, parts);
    value = value_with_typing(value, resolver->infers_types ? typing_of_stack(resolver, parts)
                                                            : (Typing){0});
    if (resolver->interval_keys.count) {
        batch_note_stack(resolver, parts, value);
    }
    value.shape = shape_merge(resolver, parts, context, ROLE_IDENTITY);
    return value;
}

// A literal written in the branch takes the other branches' type, and a column does not.
static unsigned literal_kind(const Column *column) {
    return column->flags & COLUMN_LITERAL && RULE(literal_tag)
               ? column->flags & (COLUMN_LITERAL | COLUMN_COMPARED)
               : 0;
}

static Value branch_value(const Column *column) {
    Value value = column->value;
    if (literal_kind(column)) {
        value_add_number(&value, literal_kind(column));
    }
    return value;
}

// All that a branch may put at a position, when it is not known what lines up.
static Value any_value(Resolver *resolver, const Relation *branch) {
    Value value = relation_values(resolver, branch, true, ROLE_POSSIBLE);
    for (uint32_t i = 0; i < branch->columns.count; i++) {
        if (literal_kind(&branch->columns.items[i])) {
            value_add_hash(&value, (Hash){i, literal_kind(&branch->columns.items[i])});
        }
    }
    return value;
}

// What a branch puts at a position that is not known to hold a named column.
static Value unplaced_value(Resolver *resolver, const Relation *branch, uint32_t index) {
    Value value = value_start(resolver, TAG_EVERYTHING);
    value_add_number(&value, index);
    for (uint32_t i = relation_placed_count(branch); i < branch->columns.count; i++) {
        const Column *column = &branch->columns.items[i];
        value_add(resolver, &value, column->value,
                  column->remainder ? ROLE_IDENTITY : ROLE_POSSIBLE);
    }
    return value;
}

// The type that every branch is known to have at a position, or NULL.
static const Name *shared_type(const Relations *branches, uint32_t index) {
    const Name *type = branches->items[0]->columns.items[index].type;
    EACH (const Relation *const, branch, *branches) {
        if (index >= relation_placed_count(*branch) ||
            (*branch)->columns.items[index].type != type) {
            return NULL;
        }
    }
    return type;
}

static void stack_by_position(Resolver *resolver, const Relations *branches, Relation *stack) {
    const Relation *first = branches->items[0];
    uint32_t placed = relation_placed_count(first);
    Values parts = {0};
    for (uint32_t i = 0; i < first->columns.count; i++) {
        Column column = first->columns.items[i];
        parts.count = 0;
        EACH (const Relation *, entry, *branches) {
            const Relation *branch = *entry;
            Value part;
            // Closed sides of different widths have a column that stands for several.
            bool uneven =
                !first->open && !branch->open && branch->columns.count != first->columns.count;
            if (!uneven && i < placed && i < relation_placed_count(branch)) {
                part = branch_value(&branch->columns.items[i]);
            } else {
                // Past a remainder we do not know what lines up, but can guess for the edges.
                bool alike = branch->columns.count == first->columns.count &&
                             relation_placed_count(branch) == placed;
                part = any_value(resolver, branch);
                value_add(resolver, &part,
                          alike ? branch->columns.items[i].value
                                : unplaced_value(resolver, branch, i),
                          ROLE_IDENTITY);
            }
            PUSH(resolver->arena, parts, part);
        }
        column.value = stack_values(resolver, &parts, stack->stream.rows.value.hash);
        if (column.value.flags & TYPING_KNOWN && shared_type(branches, i)) {
            column.value = value_with_typing(column.value, typing_of_type(resolver, column.type));
        }
        column.flags &= ~(unsigned)COLUMN_LITERAL;
        column.type = NULL;
        PUSH(resolver->arena, stack->columns,
             column.remainder ? column_of_remainder(resolver, column.value, column.at) : column);
    }
}

static Value value_by_name(Resolver *resolver, const Relation *branch, const Name *key) {
    Found found = relation_find(resolver, branch, key);
    if (found.column && found.values.count == 1) {
        return branch_value(found.column);
    }
    return found.values.count ? value_either(resolver, &found.values, true)
                              : value_start(resolver, TAG_ABSENT);
}

static void stack_by_name(Resolver *resolver, const Relations *branches, Relation *stack) {
    Hash atom = stack->stream.rows.value.hash;
    Map seen = {0};
    Values parts = {0};
    Value others = {.hash = atom};
    const Column *remainder = NULL;
    EACH (const Relation *, branch, *branches) {
        value_add_number(&others, 0);
        EACH (const Column, input, (*branch)->columns) {
            if (input->remainder) {
                value_add(resolver, &others, input->value, ROLE_IDENTITY);
                remainder = remainder ? remainder : input;
                continue;
            }
            void **slot = map_slot(resolver->arena, &seen, map_key(input->key));
            if (*slot) {
                continue;
            }
            *slot = stack;
            parts.count = 0;
            EACH (const Relation *, other, *branches) {
                PUSH(resolver->arena, parts, value_by_name(resolver, *other, input->key));
            }
            Column column = *input;
            column.value = stack_values(resolver, &parts, atom);
            column.flags &= ~(unsigned)COLUMN_LITERAL;
            column.type = NULL;
            PUSH(resolver->arena, stack->columns, column);
        }
    }
    if (remainder) {
        // It goes first, as no position after it is known. Where the names stand is its
        // arrangement.
        Column column = column_of_remainder(resolver, others, remainder->at);
        Value layout = value_start(resolver, TAG_SET);
        EACH (const Relation *, branch, *branches) {
            EACH (const Column, input, (*branch)->columns) {
                value_add_name(&layout, input->key);
            }
        }
        EACH (const Column, named, stack->columns) {
            column = column_without(resolver, column, named->key, layout.hash);
        }
        PUSH(resolver->arena, stack->columns, column);
        Column *items = stack->columns.items;
        memmove(items + 1, items, (stack->columns.count - 1) * sizeof *items);
        items[0] = column;
    }
}

const Relation *relations_stacked(Resolver *resolver, const Relations *branches, bool by_name,
                                  Value context) {
    Value atom = context;
    Value order = context;
    EACH (const Relation *, branch, *branches) {
        value_add(resolver, &atom, (*branch)->stream.rows.value, ROLE_IDENTITY);
        value_add(resolver, &order, (*branch)->stream.order, ROLE_POSSIBLE);
    }
    Relation *stack =
        relation_new(resolver, (Stream){.rows = rows_of_atom(resolver, atom), .order = order});
    if (by_name) {
        stack_by_name(resolver, branches, stack);
    } else {
        stack_by_position(resolver, branches, stack);
    }
    return relation_finish(resolver->arena, stack);
}

// The width, less that of the open tables behind it. It may wrap around.
static uint32_t known_width(const Relation *relation) {
    uint32_t width = 0;
    EACH (const Column, column, relation->columns) {
        width += column->remainder ? -column->remainder->absent.count : 1;
    }
    return width;
}

static void check_width(Resolver *resolver, const Relation *first, const Relation *other,
                        const Node *step) {
    if (first->open && other->open && !(step->flags & FLAG_BY_NAME) &&
        known_width(first) != known_width(other)) {
        resolver_require(resolver, known_width(first) - known_width(other));
    }
    if (!first->spreads && !other->spreads && first->columns.count != other->columns.count &&
        !(step->flags & FLAG_BY_NAME)) {
        resolver_break(resolver, "column-count", span_at(resolver, step), NULL,
                       "the two sides of this set operation have %u and %u columns",
                       first->columns.count, other->columns.count);
    }
}

// The stack's rows once the operation has compared them.
static const Relation *compare_rows(Resolver *resolver, const Relation *stack, const Node *step) {
    Relation *result = relation_copy(resolver, stack);
    result->stream = stream_distinct(resolver, &stack->stream, &stack->columns, step);
    if (name_is(step->name, "union")) {
        Values values = columns_values(resolver, &stack->columns);
        rows_note_merged(resolver, &result->stream.rows, &stack->stream.rows, &values,
                         &result->columns);
    }
    return relation_finish(resolver->arena, result);
}

// EXCEPT gives the first branch's values. The others only decide which.
static void hide_subtracted(Resolver *resolver, Relation *result, const Relation *first) {
    for (uint32_t i = 0; i < result->columns.count && i < first->columns.count; i++) {
        Value *value = &result->columns.items[i].value;
        Value traced = value_only_possible(resolver, *value);
        value_absorb(resolver, &traced, first->columns.items[i].value, ROLE_IDENTITY);
        value->trace = traced.trace;
    }
}

// Whether a run of unions can take in the next at once.
static bool continues(const Node *step, const Node *next) {
    return next && next->name == step->name && name_is(step->name, "union") &&
           next->flags == step->flags && !step->first->next && !next->first->next;
}

const Relation *resolve_sets(Resolver *resolver, Env env, const Relation *first, const Node *step) {
    for (; step; step = step->next) {
        Relations branches = {0};
        PUSH(resolver->arena, branches, first);
        for (;; step = step->next) {
            const Relation *branch = resolve_query(resolver, env, step->first);
            check_width(resolver, first, branch, step);
            PUSH(resolver->arena, branches, branch);
            if (!continues(step, step->next)) {
                break;
            }
        }
        bool plain_union = name_is(step->name, "union");
        bool by_name = step->flags & FLAG_BY_NAME;
        Value context = value_start(resolver, TAG_SET);
        if (!plain_union) {
            value_add_name(&context, step->name);
            value_add_number(&context, step->flags & FLAG_ALL);
        }
        // BigQuery's INNER and LEFT drop columns, by which names each side has.
        for (const Node *option = step->first->next; option; option = option->next) {
            value_add_hash(&context, syntax_hash(resolver, option, false));
            EACH (const Relation *, branch, branches) {
                value_add(resolver, &context,
                          relation_values(resolver, *branch, true, ROLE_POSSIBLE), ROLE_IDENTITY);
            }
        }
        context = value_step(resolver, context, "set operation", step);
        for (uint32_t i = 0; !(step->flags & FLAG_ALL) && i < branches.count; i++) {
            branches.items[i] = relation_as_set(resolver, branches.items[i]);
        }
        const Relation *result = relations_stacked(resolver, &branches, by_name, context);
        if (!plain_union || !(step->flags & FLAG_ALL)) {
            result = compare_rows(resolver, result, step);
        }
        if (name_is(step->name, "except") && !by_name) {
            hide_subtracted(resolver, (Relation *)result, first);
        }
        first = result;
    }
    return first;
}

static bool may_be_row_value(const Node *row) {
    const Node *cell = row->kind == NODE_ROW && row->first ? row->first : row;
    return cell->kind == NODE_CAST && name_is(cell->first->next->name, "row");
}

const Relation *resolve_values(Resolver *resolver, Env env, const Node *values) {
    Scope scope = {.env = env};
    Value atom = value_start(resolver, TAG_VALUES);
    value_add_number(&atom, node_child_count(values));
    scope.from.stream = stream_of_atom(resolver, atom);
    VECTOR(Value) columns = {0};
    EACH_CHILD (row, values) {
        uint32_t index = 0;
        const Node *end = row->kind == NODE_ROW ? NULL : row->next;
        for (const Node *cell = row->kind == NODE_ROW ? row->first : row; cell != end;
             cell = cell->next) {
            if (index == columns.count) {
                PUSH(resolver->arena, columns, atom);
            }
            Value value = resolve_expression(resolver, &scope, cell);
            value_add(resolver, &columns.items[index++], value, ROLE_IDENTITY);
        }
    }
    if (scope.spreads.count || scope.aggregated) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, values),
                         "a call that changes rows is not modelled within VALUES");
    }
    if (columns.count == 1 && resolver->dialect->parentheses_vanish &&
        may_be_row_value(values->first)) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, values),
                         "a value of a row type, which VALUES spreads, is not modelled");
    }
    Relation *relation = relation_new(
        resolver, stream_of_atom(resolver, value_step(resolver, atom, "VALUES", values)));
    const Dialect *dialect = resolver->dialect;
    for (uint32_t i = 0; i < columns.count; i++) {
        Value value = value_leaving(columns.items[i], env.level);
        value.flags |= VALUE_COLUMN | VALUE_VARIES | VALUE_LOOSE;
        const char *name =
            text_format(resolver->arena, "%s%u", dialect->values_prefix, i + dialect->values_start);
        PUSH(resolver->arena, relation->columns,
             column_named(resolver, intern_string(resolver->worker, name), false,
                          value_step(resolver, value, "VALUES", values),
                          span_at(resolver, values)));
    }
    return relation_finish(resolver->arena, relation);
}
