// The value of an expression.
#include "lineage/resolver.h"
#include "sql/scan.h"
#include "sql/types.h"

typedef enum {
    SUBQUERY_SCALAR,
    SUBQUERY_SET,    // IN, ANY and ALL ask only which values it has
    SUBQUERY_EXISTS, // and EXISTS only whether there are rows
} SubqueryUse;

static Value resolve_subquery(Resolver *resolver, Scope *scope, const Node *query, SubqueryUse use);

static Value start_node(const Resolver *resolver, const Node *node) {
    Value value = value_start(resolver, TAG_NODE + node->kind);
    if (node->name) {
        value_add_name(&value, node->name);
    }
    if (node->flags & FLAG_QUOTED && resolver->dialect->quotes_keep_case) {
        value_add_number(&value, FLAG_QUOTED);
    }
    return value;
}

static Value value_untyped_if(const Resolver *resolver, Value value, bool untyped) {
    value.flags |= untyped && resolver->dialect->storage_types_nulls ? VALUE_UNTYPED : 0;
    return value;
}

static Value resolve_children(Resolver *resolver, Scope *scope, const Node *node) {
    Value value = start_node(resolver, node);
    EACH_CHILD (child, node) {
        value_add(resolver, &value, resolve_expression(resolver, scope, child),
                  ROLE_TRANSFORMATION);
    }
    return value;
}

// Adds the children from `first` on as a set. Those of the node's own kind are opened up.
static void collect_operands(Resolver *resolver, Scope *scope, const Node *first, NodeKind kind,
                             Values *operands) {
    for (const Node *child = first; child; child = child->next) {
        if (child->kind == kind) {
            collect_operands(resolver, scope, child->first, kind, operands);
        } else {
            Value operand = resolve_expression(resolver, scope, child);
            PUSH(resolver->arena, *operands, operand);
        }
    }
}

static Value resolve_logic(Resolver *resolver, Scope *scope, const Node *node) {
    Values operands = {0};
    collect_operands(resolver, scope, node->first, node->kind, &operands);
    Value value = start_node(resolver, node);
    value_add_set(resolver, &value, &operands, ROLE_TRANSFORMATION);
    return value;
}

Value value_operation(Resolver *resolver, const char *symbol, Value left, Value right) {
    bool equality = !strcmp(symbol, "=") || !strcmp(symbol, "<>");
    bool greater = !strcmp(symbol, ">") || !strcmp(symbol, ">=");
    // b > a is a < b, and the operands of = are put in a fixed order.
    bool swap = !resolver->dialect->ordered_equality &&
                (greater || (equality && hash_before(right.hash, left.hash)));
    symbol = swap && greater ? (symbol[1] ? "<=" : "<") : symbol;
    Value value = value_start(resolver, TAG_NODE + NODE_OPERATION);
    const Hash parts[] = {value.hash, hash_text(text_of(symbol)), swap ? right.hash : left.hash,
                          swap ? left.hash : right.hash};
    value.hash = hash_list(parts, COUNT_OF(parts));
    value_absorb(resolver, &value, left, ROLE_TRANSFORMATION);
    value_absorb(resolver, &value, right, ROLE_TRANSFORMATION);
    return value;
}

static Value resolve_chain(Resolver *resolver, Scope *scope, const Node *node) {
    // In a + 1 > b, the sum may be a column of its table.
    const Node *beginning = resolver_rewrites(resolver) ? chain_beginning(resolver, node) : NULL;
    Value value = resolve_expression(resolver, scope, beginning ? beginning : node->first);
    for (const Node *step = beginning ? node->last : node->first->next; step; step = step->next) {
        const char *word = step->first->kind == NODE_QUERY ? strrchr(step->name->text, ' ') : NULL;
        Value right = word && word_is_among(text_of(word + 1), "any all some")
                          ? resolve_subquery(resolver, scope, step->first, SUBQUERY_SET)
                          : resolve_expression(resolver, scope, step->first);
        for (const Node *extra = step->first->next; extra; extra = extra->next) {
            value_add(resolver, &right, resolve_expression(resolver, scope, extra), ROLE_IDENTITY);
        }
        value = value_operation(resolver, step->name->text, value, right);
        value.flags |= name_is(step->name, "collate") ? VALUE_LOOSE : 0;
    }
    if (simplifier_may_misread(resolver, node)) {
        value_add_hash(&value, comparison_shape(node));
    }
    return value;
}

static bool is_list_of_literals(const Node *first) {
    for (const Node *item = first; item; item = item->next) {
        if (item->kind != first->kind || (item->kind != NODE_NUMBER && item->kind != NODE_STRING)) {
            return false;
        }
    }
    return first != NULL;
}

static bool may_be_tuple(Resolver *resolver, Scope *scope, const Node *node) {
    Value value;
    return resolver->dialect->lists_are_tuples &&
           !(node->kind == NODE_COLUMN && probe_column(resolver, scope, node, &value) &&
             scope->last_exact &&
             type_family(resolver->dialect, scope->last_exact->type) != FAMILY_OTHER);
}

static Value resolve_other_syntax(Resolver *resolver, Scope *scope, const Node *node) {
    bool membership = name_is(node->name, "in") || name_is(node->name, "not in");
    bool of_query = membership && node->first->next == node->last && node->last->kind == NODE_QUERY;
    if (of_query || (membership && is_list_of_literals(node->first->next) &&
                     !may_be_tuple(resolver, scope, node->first))) {
        Value value = start_node(resolver, node);
        value_add(resolver, &value, resolve_expression(resolver, scope, node->first),
                  ROLE_TRANSFORMATION);
        if (of_query) {
            value_add(resolver, &value, resolve_subquery(resolver, scope, node->last, SUBQUERY_SET),
                      ROLE_TRANSFORMATION);
            return value;
        }
        Values items = {0};
        collect_operands(resolver, scope, node->first->next, NODE_LIST, &items);
        value_add_set(resolver, &value, &items, ROLE_TRANSFORMATION);
        value_add_number(&value, items.count > 1); // PostgreSQL casts a single one as `=` does
        return value;
    }
    Value value = resolve_children(resolver, scope, node);
    value.flags |= name_is(node->name, "collate") ? VALUE_LOOSE | VALUE_COLLATED : 0;
    if (name_is(node->name, "disputed")) { // what its tree puts in any order may not be so
        value_add(resolver, &value, resolve_definitions(resolver, scope, node), ROLE_POSSIBLE);
        value_add_hash(&value, sql_scan_hash(resolver->dialect, span_at(resolver, node)));
    }
    if (node->first && node->first->kind == NODE_NUMBER &&
        node->first->flags & FLAG_PARENTHESISED && name_is(node->name, "-")) {
        value_add_number(&value, 1); // -128 may be one literal, and of a smaller type than -(128)
    }
    return value;
}

static Value resolve_case(Resolver *resolver, Scope *scope, const Node *node) {
    Value choice = start_node(resolver, node);
    Values results = {0};
    EACH_CHILD (part, node) {
        bool branch = part->kind == NODE_WHEN || part->kind == NODE_ELSE;
        value_add_number(&choice, branch ? part->kind : 0);
        if (part->kind != NODE_ELSE) {
            value_add(resolver, &choice,
                      resolve_expression(resolver, scope, branch ? part->first : part),
                      ROLE_CONDITIONAL);
        }
        if (branch) {
            shape_offer(resolver, part->last, resolve_expression(resolver, scope, part->last),
                        &results, &choice);
        }
    }
    Value value = choice;
    EACH (const Value, result, results) {
        value_add(resolver, &value, *result, ROLE_TRANSFORMATION);
    }
    value = value_untyped_if(resolver, value, !results.count);
    value_type_by(&value, &results);
    value.shape = shape_merge(resolver, &results, choice, ROLE_TRANSFORMATION);
    return value;
}

// A cast of a column to the type that it has. Catalogs leave out the sizes and collations of
// others.
static bool casts_in_vain(Resolver *resolver, const Node *cast, const Column *column) {
    if (!column || !name_is(cast->name, "cast") || cast->first->next != cast->last) {
        return false;
    }
    const Dialect *dialect = resolver->dialect;
    TypeFamily family = type_family(dialect, column->type);
    return (family == FAMILY_INTEGER || family == FAMILY_BOOLEAN || family == FAMILY_DATE) &&
           type_usual_name(resolver->worker, dialect, column->type)->lower ==
               type_usual_name(resolver->worker, dialect, type_name(resolver, cast->last))->lower;
}

static Value resolve_cast(Resolver *resolver, Scope *scope, const Node *node) {
    Value operand = resolve_expression(resolver, scope, node->first);
    if (resolver_rewrites(resolver) && node->first->kind == NODE_COLUMN && !scope->blanks &&
        casts_in_vain(resolver, node, scope->last_exact)) {
        return operand;
    }
    Value value = start_node(resolver, node);
    value_add(resolver, &value, operand, ROLE_TRANSFORMATION);
    for (const Node *rest = node->first->next; rest; rest = rest->next) {
        value_add(resolver, &value, resolve_expression(resolver, scope, rest), ROLE_TRANSFORMATION);
    }
    value.flags &= ~(uint32_t)VALUE_UNTYPED;
    if (resolver->dialect->all_ignores_collation && resolver->unit->model->properties.count &&
        type_family(resolver->dialect, node->first->next->name) == FAMILY_OTHER) {
        value.flags |= VALUE_COLLATED; // by a type of the project's own
    }
    if (resolver->dialect->casts_text && !(operand.flags & (VALUE_VARIES | VALUE_COLUMN))) {
        value_add_hash(&value, hash_text(span_text(span_at(resolver, node))));
    }
    if (operand.shape && node->first->next == node->last && name_is(node->name, "cast")) {
        shape_cast(resolver, node->last, operand, &value);
    }
    return value;
}

static Value resolve_lambda(Resolver *resolver, Scope *scope, const Node *node) {
    const Parameter *outside = scope->parameters;
    Value value = start_node(resolver, node);
    uint32_t position = 0;
    EACH_CHILD (name, node->first) {
        Parameter parameter = {key_of(resolver, name), value_start(resolver, TAG_LAMBDA),
                               scope->parameters};
        value_add_hash(&parameter.value, (Hash){scope->lambda_depth, position++});
        // `j -> k` may be JSON's arrow, and older versions of DuckDB let a column beat a parameter.
        Found column = ranges_find(resolver, &scope->from.ranges, parameter.key);
        if (column.values.count && resolver->dialect->method_calls) {
            Value shadowed = value_either(resolver, &column.values, false);
            value_add(resolver, &value, scope_read(resolver, scope, scope, shadowed),
                      ROLE_POSSIBLE);
        }
        scope->parameters = arena_copy(resolver->arena, &parameter, sizeof parameter);
    }
    value_add_number(&value, position);
    value_add_number(&value, scope->lambda_depth++);
    value_add(resolver, &value, resolve_expression(resolver, scope, node->last),
              ROLE_TRANSFORMATION);
    scope->lambda_depth--;
    scope->parameters = outside;
    return value;
}

static Value resolve_subquery(Resolver *resolver, Scope *scope, const Node *query,
                              SubqueryUse use) {
    const Relation *relation = resolve_query(resolver, scope_inside(scope), query);
    bool yields = use != SUBQUERY_EXISTS;
    Value rows = use == SUBQUERY_SCALAR ? relation->stream.rows.value
                 : yields               ? relation_as_set(resolver, relation)->stream.rows.value
                                        : rows_as_set(resolver, &relation->stream.rows, 0);
    Value context = value_start(resolver, TAG_SUBQUERY);
    if (RULE(subquery_rows)) {
        value_add(resolver, &context, rows, ROLE_IDENTITY);
    }
    Value columns = value_start(resolver, TAG_SUBQUERY);
    if (yields && !relation->as_struct && relation->columns.count > 1) {
        resolver_require(resolver, relation->columns.count);
    }
    if (yields) {
        columns = relation->as_struct ? value_struct(resolver, relation->columns)
                  : relation->columns.count == 1
                      ? relation->columns.items[0].value
                      : relation_values(resolver, relation, use == SUBQUERY_SCALAR, ROLE_IDENTITY);
    }
    uint32_t level = scope->env.level;
    if (rows_bury_total(resolver, &relation->stream.rows, level, query)) {
        value_add_hash(&context, syntax_hash(resolver, query, false));
    }
    if ((context.levels | columns.levels) & level_bit(level)) {
        // Which scope's row the outer references mean must stay fixed wherever the value goes.
        value_add_number(&context, level + 1);
    }
    Value value = value_under(resolver, columns, context, ROLE_TRANSFORMATION);
    scope->last_query = relation;
    return value_leaving(value, level + 1);
}

// #2 or $2: a column by its place, in a table or in the whole FROM.
static Value resolve_position(Resolver *resolver, Scope *scope, const Node *node) {
    const Node *rest = NULL;
    const Range *range =
        node->first ? ranges_named(resolver, &scope->from.ranges, node->first, &rest) : NULL;
    unsigned long place = strtoul(node->name->text, NULL, 10);
    const Relation *relation = range ? range->relation : from_relation(resolver, &scope->from);
    if ((node->first && !range) || place < 1 || place > relation_placed_count(relation)) {
        return resolve_unmodelled(resolver, scope, node);
    }
    Value value = relation->columns.items[place - 1].value;
    value = scope_read(resolver, scope, scope, range ? range_value(resolver, range, value) : value);
    value.flags |= VALUE_BARE;
    return value;
}

static Value resolve_index(Resolver *resolver, Scope *scope, const Node *node) {
    Value container = resolve_expression(resolver, scope, node->first);
    const Node *index = node->first->next;
    if (container.shape && !container.shape->array && index->kind == NODE_STRING && !index->first) {
        return value_field(resolver, container, index);
    }
    Value place = start_node(resolver, node);
    for (; index; index = index->next) {
        value_add(resolver, &place, resolve_expression(resolver, scope, index),
                  ROLE_TRANSFORMATION);
    }
    return value_element(resolver, container, place);
}

// It might be an aggregate, or return rows.
static Value resolve_strange(Resolver *resolver, Scope *scope, const Node *node) {
    if (name_is(node->name, ":=")) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, node),
                         "a variable that carries values between columns and rows is not modelled");
    }
    Value value = resolve_unmodelled(resolver, scope, node);
    value.flags |= VALUE_DOUBT;
    PUSH(resolver->arena, scope->doubts, value_step(resolver, value, "expression", node));
    return value;
}

static Value resolve_by_kind(Resolver *resolver, Scope *scope, const Node *node) {
    switch (node->kind) {
    case NODE_COLUMN:
        return resolve_column(resolver, scope, node);
    case NODE_CONSTANT:
        return value_untyped_if(resolver, resolve_children(resolver, scope, node),
                                name_is(node->name, "null"));
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_WORD:
    case NODE_LIST:
    case NODE_ITEM:
    case NODE_ARGUMENT:
    case NODE_FRAME:
        return resolve_children(resolver, scope, node);
    case NODE_CALL:
        return resolve_call(resolver, scope, node);
    case NODE_CHAIN:
        return resolve_chain(resolver, scope, node);
    case NODE_AND:
    case NODE_OR:
        return resolve_logic(resolver, scope, node);
    case NODE_SYNTAX:
        return resolve_other_syntax(resolver, scope, node);
    case NODE_CASE:
        return resolve_case(resolver, scope, node);
    case NODE_CAST:
        return resolve_cast(resolver, scope, node);
    case NODE_FIELD:
        return resolve_field(resolver, scope, node);
    case NODE_INDEX:
        return resolve_index(resolver, scope, node);
    case NODE_ARRAY:
        return value_untyped_if(resolver, resolve_array(resolver, scope, node), !node->first);
    case NODE_ROW:
        return resolve_row(resolver, scope, node);
    case NODE_STRUCT:
        return resolve_struct(resolver, scope, node);
    case NODE_LAMBDA:
        return resolve_lambda(resolver, scope, node);
    case NODE_QUERY:
        return resolve_subquery(resolver, scope, node, SUBQUERY_SCALAR);
    case NODE_EXISTS:
        return resolve_subquery(resolver, scope, node->first, SUBQUERY_EXISTS);
    case NODE_POSITION:
        return resolve_position(resolver, scope, node);
    case NODE_COLUMNS:
        if (scope->item && scope->item->matched && !(node->flags & FLAG_UNPACKED)) {
            return scope->item->matched->value;
        }
        return star_value(resolver, scope, node);
    case NODE_STAR:
        return star_value(resolver, scope, node);
    case NODE_PARAMETER:
    case NODE_TYPE:
    case NODE_NAME:
    case NODE_OPTION:
    case NODE_TABLE:
    case NODE_DEFINITION:
        return resolve_syntax(resolver, scope, node);
    default:
        return resolve_strange(resolver, scope, node);
    }
}

Value resolve_expression(Resolver *resolver, Scope *scope, const Node *node) {
    if (!resolver_enter(resolver, node)) {
        return value_start(resolver, TAG_ABSENT);
    }
    Value value;
    if (resolver->look == LOOK_FIRST || !resolve_before_joins(resolver, scope, node, &value)) {
        value = resolve_by_kind(resolver, scope, node);
    }
    if (resolver->infers_types && (node->kind == NODE_COLUMN || node->kind == NODE_QUERY) &&
        scope->item) {
        PUSH(resolver->arena, resolver->typings,
             (LeafTyping){node, node->kind == NODE_QUERY
                                    ? value_typing(value)
                                    : typing_as_read(resolver, value, node->name)});
    }
    if (resolver->is_batched) {
        batch_note_expression(resolver, scope, node, &value);
    }
    resolver_leave(resolver);
    return value;
}

// TRUE, or the 1 = 1 that generated SQL starts its conditions with.
static bool is_plainly_true(const Node *node) {
    if (node->kind == NODE_CONSTANT) {
        return name_is(node->name, "true");
    }
    const Node *step = node->kind == NODE_CHAIN ? node->first->next : NULL;
    return step && !step->next && name_is(step->name, "=") && node->first->kind == NODE_NUMBER &&
           step->first->kind == NODE_NUMBER && step->first->name == node->first->name;
}

void resolve_conjuncts(Resolver *resolver, Scope *scope, const Node *node, const char *what,
                       Values *conjuncts) {
    if (node->kind == NODE_AND) {
        EACH_CHILD (child, node) {
            resolve_conjuncts(resolver, scope, child, what, conjuncts);
        }
    } else if (!is_plainly_true(node)) {
        Value conjunct =
            value_step(resolver, resolve_expression(resolver, scope, node), what, node);
        PUSH(resolver->arena, *conjuncts, conjunct);
        if (resolver_rewrites(resolver)) {
            conditions_add_implied(resolver, scope, node, conjuncts);
        }
    }
}

Value resolve_sort_key(Resolver *resolver, Scope *scope, const Node *key, Value value) {
    for (const Node *word = key->first->next; word; word = word->next) {
        if (word->kind != NODE_WORD || !name_is(word->name, "asc")) {
            value_add(resolver, &value, resolve_expression(resolver, scope, word), ROLE_POSSIBLE);
        }
    }
    return value;
}
