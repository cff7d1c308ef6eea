#include "diff/opaque_cost.h"

#include "base/map.h"

// Whether it is rebuilt, and it is opaque or has only `doubtful` parents to thank for that.
static bool is_doubtful(const ModelChange *change, const Map *doubtful) {
    if (!change->rebuild || !change->before || change->status == STATUS_BROKEN ||
        change->below_broken) {
        return false;
    }
    if (change->after->status != STATUS_RESOLVED || change->before->status != STATUS_RESOLVED) {
        return true;
    }
    bool found = false;
    EACH (const ModelChange *const, parent, change->parents) {
        bool in_doubt = map_get(doubtful, map_key(*parent));
        if (!in_doubt && ((*parent)->rebuild || (*parent)->source)) {
            return false;
        }
        found |= in_doubt;
    }
    return found && change->change != CHANGE_DIRECT;
}

static bool is_edited(const ModelChange *change) {
    return change->change == CHANGE_DIRECT &&
           !text_equal(span_text(change->before->model->at), span_text(change->after->model->at));
}

uint32_t verdict_opaque_cost(Arena *arena, const Diff *diff) {
    Map doubtful = {0};
    uint32_t cost = 0;
    EACH (const ModelChange *const, change, diff->models) {
        if (is_doubtful(*change, &doubtful)) {
            *map_slot(arena, &doubtful, map_key(*change)) = arena;
            cost += !is_edited(*change);
        }
    }
    return cost;
}
