// A *total* is a scalar aggregate, or one with grouping sets: it has a row even for no input.
//
// DuckDB 1.5 can lose that row if the total is correlated and a DISTINCT, a sort, a union or a join
// follows, and can null-extend it under an outer join. Whether it does turns on any expression in
// the subquery, even one that nothing reads. So unless the total is its last step, such a subquery
// is the same only if it is written the same.
#include "lineage/bind/binder.h"

bool totals_are_buried(Binder *binder, const Scope *scope, const Query *query, const Node *node,
                       uint32_t first, bool null_extended) {
    uint32_t count = binder->totals.count - first;
    if (!count || !scope_has_any(scope, query_free(binder->tree, query))) {
        return false;
    }
    return (null_extended && GUARD(lateral_total)) ||
           ((count > 1 || binder->bare_total != node) && GUARD(buried_total));
}

void totals_leave(Binder *binder, const Scope *scope, uint32_t first) {
    const Query own = {.inputs = scope->from.inputs};
    uint32_t kept = first;
    for (uint32_t i = first; i < binder->totals.count; i++) {
        const Query *total = binder->totals.items[i];
        bool beyond = false;
        EACH (const uint32_t, id, *query_free(binder->tree, total)) {
            beyond |= !query_input(&own, *id) && (!own.inputs.count || *id < own.inputs.items->id);
        }
        if (beyond) {
            binder->totals.items[kept++] = total;
        }
    }
    binder->totals.count = kept;
}
