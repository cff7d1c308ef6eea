// A scalar aggregate, like one with grouping sets, has a row even for no input.
//
// DuckDB 1.5 can lose that row if the aggregate is correlated and a DISTINCT, a sort, a union or a
// join follows, and can null-extend it under an outer join. Whether it does turns on any expression
// in the subquery, even one that nothing reads. So unless the aggregate is its last step, such a
// subquery is the same only if it is written the same.
#include "lineage/bind/binder.h"

bool aggregates_are_buried(Binder *binder, const Scope *scope, const Query *query, const Node *node,
                           uint32_t first, bool null_extended) {
    uint32_t count = binder->correlated.count - first;
    if (!count || !scope_has_any(scope, query_free(binder->tree, query))) {
        return false;
    }
    return (null_extended && GUARD(lateral_aggregate)) ||
           ((count > 1 || binder->bare_aggregate != node) && GUARD(buried_aggregate));
}

void aggregates_leave(Binder *binder, const Scope *scope, uint32_t first) {
    const Query own = {.inputs = scope->from.inputs};
    uint32_t kept = first;
    for (uint32_t i = first; i < binder->correlated.count; i++) {
        const Query *aggregate = binder->correlated.items[i];
        bool beyond = false;
        EACH (const uint32_t, id, *query_free(binder->tree, aggregate)) {
            beyond |= !query_input(&own, *id) && (!own.inputs.count || *id < own.inputs.items->id);
        }
        if (beyond) {
            binder->correlated.items[kept++] = aggregate;
        }
    }
    binder->correlated.count = kept;
}
