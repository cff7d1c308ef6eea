// What storing a relation in a table changes in its values.
#include "lineage/mentions.h"
#include "lineage/resolver.h"
#include "sql/types.h"

bool is_stored(const Resolver *resolver) {
    const Model *model = resolver->unit->model;
    return !model || (model->storage != STORAGE_VIEW && model->storage != STORAGE_INLINE);
}

// BigQuery's functions that build an array or a struct, by a part of their names.
static bool builds_array(const Name *function) {
    static const char *const parts[] = {"array", "split", "_all",        "quantiles",
                                        "top_",  "keys",  "code_points", "struct"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(function->lower->text, parts[i])) {
            return !name_among(function, "array_length array_to_string");
        }
    }
    return false;
}

// The results of a choice have one type, so one that is no array speaks for all.
static bool all_may_be_arrays(const Resolver *resolver, const Node *first) {
    for (const Node *node = first; node; node = node->next) {
        bool branch = node->kind == NODE_WHEN || node->kind == NODE_ELSE;
        if (!may_be_array(resolver, branch ? node->last : node)) {
            return false;
        }
    }
    return true;
}

static bool call_may_be_array(const Resolver *resolver, const Node *call) {
    if (node_child(call, NODE_QUALIFIER) || side_routine(resolver->unit->side, call->name) ||
        !function_find(resolver->dialect, call->name).traits || builds_array(call->name)) {
        return true;
    }
    if (name_among(call->name, "coalesce ifnull iferror nullif nulliferror concat if")) {
        return call->first &&
               all_may_be_arrays(resolver,
                                 name_is(call->name, "if") ? call->first->next : call->first);
    }
    return name_among(call->name,
                      "any_value first_value last_value nth_value lag lead max_by min_by") &&
           call->first && may_be_array(resolver, call->first);
}

bool may_be_array(const Resolver *resolver, const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_STRING:
    case NODE_AND:
    case NODE_OR:
    case NODE_EXISTS:
        return false;
    case NODE_CHAIN:
        return name_is(node->last->name, "||") && may_be_array(resolver, node->first) &&
               may_be_array(resolver, node->last->first);
    case NODE_SYNTAX:
        return name_among(node->name, "with ungrouped");
    case NODE_CAST:
        return name_among(node->first->next->name, "array struct");
    case NODE_CASE:
        return all_may_be_arrays(resolver, node_child(node, NODE_WHEN));
    case NODE_CALL:
        return call_may_be_array(resolver, node);
    default:
        return true;
    }
}

static bool mentions_word(Text text, uint64_t wanted) {
    for (uint64_t word; (word = word_next(&text));) {
        if (word == wanted) {
            return true;
        }
    }
    return wanted == WORD_NONE;
}

// The partitioning that may name this column, if it may hold text. Else zero.
static Hash blanking_partition(const Resolver *resolver, const Column *column) {
    TypeFamily family = type_family(resolver->dialect, column->type);
    Hash found = hash_number(0);
    EACH (const Property, property, resolver->unit->model->properties) {
        Text value = span_text(property->value);
        if ((family == FAMILY_TEXT || family == FAMILY_OTHER) &&
            property->effect != EFFECT_METADATA && strstr(property->key, "partition") &&
            (!column->name || mentions_word(value, word_last(name_text(column->name))))) {
            found = column->name ? hash_number(TAG_STORED) : hash_pair(found, hash_text(value));
        }
    }
    return found;
}

static Column column_in_table(Resolver *resolver, Column column) {
    if (column.value.flags & VALUE_CLOCK) { // it is the time of this model's build
        column = column_tagged(resolver, column, resolver->unit->model->id->hash);
    }
    if (column.value.flags & (VALUE_NULL_ARRAY | VALUE_UNTYPED) &&
        type_family(resolver->dialect, column.type) == FAMILY_OTHER) {
        column = column_tagged(resolver, column, hash_number(TAG_STORED));
    }
    Hash partition = resolver->dialect->partitions_blank ? blanking_partition(resolver, &column)
                                                         : hash_number(0);
    return hash_is_zero(partition) ? column : column_tagged(resolver, column, partition);
}

const Relation *relation_stored(Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    if (!model || model->storage == STORAGE_INLINE) {
        return relation;
    }
    bool table = is_stored(resolver);
    Value rows = relation->stream.rows.value;
    value_add_name(&rows, model->id);
    Relation *stored = relation_copy(resolver, table && rows.flags & VALUE_CLOCK
                                                   ? relation_sealed(resolver, relation, rows)
                                                   : relation);
    if (!table && resolver->dialect->only_views_sort && !hash_is_zero(stored->stream.sort.hash)) {
        value_add_number(&stored->stream.order, TAG_STORED);
    }
    uint32_t changed = VALUE_CLOCK | VALUE_NULL_ARRAY | VALUE_UNTYPED;
    // A constant gets a type even in a view. MySQL's views leave digits and collations as they are.
    bool settles = (table || !resolver->dialect->storage_rounds) && RULE(literal_tag);
    EACH (Column, column, stored->columns) {
        if (table && (column->value.flags & changed || resolver->dialect->partitions_blank)) {
            *column = column_in_table(resolver, *column);
        }
        if (table && resolver->dialect->tables_fold_names && column->name &&
            column->name != column->name->lower) {
            column->name_hash = hash_pair(column->name_hash, hash_number(TAG_STORED));
        }
        if (column->value.flags & VALUE_LOOSE && !column->remainder && settles) {
            column->value = value_under(resolver, column->value, value_start(resolver, TAG_STORED),
                                        ROLE_IDENTITY);
            column->value.flags &= ~(uint32_t)VALUE_LOOSE;
        }
    }
    return stored;
}
