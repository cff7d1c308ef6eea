// Columns that a join or a filter has made equal, for the second look: after `ON o.user = u.id`,
// it is all one which of the two is read.
#include "lineage/resolver.h"
#include "sql/types.h"

enum {
    MOST_EQUALS = 16,
};

bool columns_of_one_type(Resolver *resolver, const Column *a, const Column *b) {
    const Dialect *dialect = resolver->dialect;
    return a && b && types_compare_exactly(dialect, a->type, b->type) &&
           type_usual_name(resolver->worker, dialect, a->type)->lower ==
               type_usual_name(resolver->worker, dialect, b->type)->lower;
}

static bool is_among(const Values *values, Hash hash) {
    EACH (const Value, value, *values) {
        if (hash_equal(value->hash, hash)) {
            return true;
        }
    }
    return false;
}

// Adds the columns that a filter of the rows equates with `known`. The condition of an outer join
// is no filter, and a join that blanks a table hides the filters inside it.
static void add_equals(Resolver *resolver, const Scope *scope, Value known, Values *equals) {
    EACH (const Range, range, scope->from.ranges) {
        resolver_spend(resolver, (uint64_t)range->relation->columns.count * MOST_EQUALS);
        EACH (const Column, column, range->relation->columns) {
            Value other = range_value(resolver, range, column->value);
            Hash equality = value_operation(resolver, "=", known, other).hash;
            if (rows_have_filter(&scope->from.stream.rows, equality) &&
                equals->count < MOST_EQUALS && !is_among(equals, other.hash) &&
                (columns_of_one_type(resolver, scope->last_exact, column) || !RULE(equal_types))) {
                PUSH(resolver->arena, *equals, other);
            }
        }
    }
}

Value value_among_equals(Resolver *resolver, const Scope *scope, Value value) {
    // A key of GROUP BY must be written alike wherever it is read, or the query does not run. A
    // table by itself may lack its joins' tags (see nulls.c), so the filters are not about it.
    if (!scope->last_exact || !reads_own_tables(value) || scope->clause == CLAUSE_FROM ||
        scope->from.ranges.count < 2 || node_child(scope->select, NODE_GROUP) ||
        !type_is_exact(resolver->dialect, scope->last_exact->type)) {
        return value;
    }
    resolver->sees_further = true;
    if (resolver->look != LOOK_FURTHER) {
        return value;
    }
    Values equals = {0};
    PUSH(resolver->arena, equals, value);
    for (uint32_t i = 0; i < equals.count; i++) {
        Value equal = equals.items[i];
        add_equals(resolver, scope, equal, &equals);
        value.hash = hash_before(equal.hash, value.hash) ? equal.hash : value.hash;
        value.flags |= equal.flags;
        value.levels |= equal.levels;
        value.feedback |= equal.feedback;
    }
    return value;
}
