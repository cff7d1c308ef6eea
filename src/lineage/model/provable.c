// Which models a proof may help. It costs several times as much as resolving them.
#include "lineage/model/provable.h"

bool unit_is_settled(const Unit *unit) {
    const Resolved *resolved = unit->resolved;
    return resolved->status == STATUS_RESOLVED && !resolved->generates && !resolved->batched &&
           !resolved->volatile_view && !resolved_is_source(resolved) && !unit->reads_itself;
}

bool resolved_same_data(const Resolved *before, const Resolved *after) {
    bool same = hash_equal(before->rows.hash, after->rows.hash) &&
                before->columns.count == after->columns.count;
    for (uint32_t i = 0; same && i < after->columns.count; i++) {
        same = hash_equal(before->columns.items[i].hash, after->columns.items[i].hash);
    }
    return same;
}

// Whether the two differ only in columns that one of them lacks, or in their order.
static bool differs_only_in_names(const Resolved *old, const Resolved *first) {
    bool renamed = old->columns.count != first->columns.count;
    for (uint32_t i = 0; i < first->columns.count; i++) {
        const Output *column = &first->columns.items[i];
        const Column *twin = column->key ? heading_column(old->heading, column->key) : NULL;
        uint32_t place = twin ? (uint32_t)(twin - old->heading->columns.items) : i;
        if ((twin || !column->key) && (place >= old->columns.count ||
                                       !hash_equal(old->columns.items[place].hash, column->hash))) {
            return false;
        }
        renamed |= place != i || (column->key && !twin);
    }
    return renamed && hash_equal(old->rows.hash, first->rows.hash);
}

// Whether it or its parents have the rows that they had, but merged or repeated in another way.
static bool only_repeats_differ(const Unit *unit) {
    const Rows *old = &unit->twin->resolved->relation->stream.rows;
    const Rows *own = &unit->resolved->relation->stream.rows;
    if (old->support == own->support && !hash_equal(old->value.hash, own->value.hash)) {
        return true;
    }
    bool differs = false;
    EACH (const Parent, parent, unit->parents) {
        const Unit *twin = parent->unit->twin;
        if (!twin || parent->unit->level >= unit->level) {
            continue;
        }
        const Rows *before = &twin->resolved->relation->stream.rows;
        const Rows *after = &parent->unit->resolved->relation->stream.rows;
        if (before->support != after->support) {
            return false;
        }
        differs |= !hash_equal(before->value.hash, after->value.hash);
    }
    return differs;
}

// Whether its parents hold what they did, but some in another order.
static bool only_order_differs(const Unit *unit) {
    bool differs = false;
    EACH (const Parent, parent, unit->parents) {
        const Unit *twin = parent->unit->twin;
        if (!twin || parent->unit->level >= unit->level) {
            continue;
        }
        if (!resolved_same_data(twin->resolved, parent->unit->resolved)) {
            return false;
        }
        differs |= !hash_equal(twin->resolved->order, parent->unit->resolved->order);
    }
    return differs;
}

// Whether a parent has gained or lost a filter, which the unit's own may make needless.
static bool reads_edited_rows(const Unit *unit) {
    EACH (const Parent, parent, unit->parents) {
        const Unit *own = parent->unit;
        if (own->twin && own->level < unit->level && !resolved_is_source(own->resolved) &&
            !hash_equal(own->model->definition, own->twin->model->definition) &&
            !hash_equal(own->resolved->rows.hash, own->twin->resolved->rows.hash)) {
            return true;
        }
    }
    return false;
}

bool proof_is_worth_trying(const Unit *unit, bool edited) {
    const Unit *twin = unit->twin;
    if (!twin || !unit_is_settled(unit) || !unit_is_settled(twin)) {
        return false;
    }
    const Resolved *old = twin->resolved;
    const Resolved *own = unit->resolved;
    return old->inference == own->inference && // else SQLMesh may cast a respelled query otherwise
           !differs_only_in_names(old, own) &&
           (edited || (own->merges && only_repeats_differ(unit)) || only_order_differs(unit) ||
            reads_edited_rows(unit));
}
