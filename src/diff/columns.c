// The status of each column of a changed model.
#include "diff/stages.h"
#include "lineage/switches.h"

bool outputs_are_same(const Resolved *before, const Resolved *after) {
    bool same = hash_equal(before->rows.hash, after->rows.hash) &&
                hash_equal(before->layout, after->layout) &&
                before->columns.count == after->columns.count;
    for (uint32_t i = 0; same && i < after->columns.count && GUARD(column_order); i++) {
        same = hash_equal(before->columns.items[i].hash, after->columns.items[i].hash);
    }
    return same;
}

// The old columns with one key that have not been paired yet.
typedef struct {
    VECTOR(const Output *) outputs;
    uint32_t taken;
} SameNamed;

typedef struct {
    Worker *worker;
    ModelChange *change;
    Map by_key; // to SameNamed
    Map listed; // the keys that the new side names
} Comparison;

static uint64_t key_of_output(const Output *output) {
    return output->key ? map_key(output->key) : 1;
}

static const Output *take_old(Comparison *comparison, const Output *like) {
    SameNamed *same_named = map_get(&comparison->by_key, key_of_output(like));
    return same_named && same_named->taken < same_named->outputs.count
               ? same_named->outputs.items[same_named->taken++]
               : NULL;
}

static void add(Comparison *comparison, const Name *name, ColumnStatus status, const Output *before,
                const Output *after) {
    ModelChange *change = comparison->change;
    status = status == COLUMN_CLEAN && change->rows_dirty ? COLUMN_DIRTY : status;
    // To call a column clean is to promise something about the column of that name.
    if (status != COLUMN_CLEAN || !after || (after->key && !after->name_guessed)) {
        PUSH(comparison->worker->arena, change->columns,
             (ColumnChange){name, status, before, after});
    }
}

// Whether the name reads the same on both sides, be it from a remainder.
static bool reads_same(const Comparison *comparison, const Name *key) {
    Hash before;
    Hash after;
    const ModelChange *change = comparison->change;
    return change->before->columns.items == change->after->columns.items || // only reformatted
           (resolved_read(comparison->worker, change->before, key, &before) &&
            resolved_read(comparison->worker, change->after, key, &after) &&
            hash_equal(before, after));
}

static bool lacks(const Output *remainder, const Name *key) {
    EACH (const Name *, absent, remainder->others->absent) {
        if (*absent == key) {
            return true;
        }
    }
    return false;
}

static bool remainder_may_have(const Resolved *resolved, const Name *key) {
    for (uint32_t i = 0; resolved->open && i < resolved->columns.count; i++) {
        if (!resolved->columns.items[i].key && !lacks(&resolved->columns.items[i], key)) {
            return true;
        }
    }
    return false;
}

// Lists the names that only one of two otherwise equal remainders lacks, as EXCLUDE makes them.
static void compare_absent(Comparison *comparison, const Output *lacking, const Output *having,
                           ColumnStatus status) {
    EACH (const Name *, key, lacking->others->absent) {
        if (!lacks(having, *key) && !map_get(&comparison->by_key, map_key(*key)) &&
            !map_get(&comparison->listed, map_key(*key))) {
            *map_slot(comparison->worker->scratch, &comparison->listed, map_key(*key)) = comparison;
            add(comparison, *key, status, NULL, NULL);
        }
    }
}

static void compare_new(Comparison *comparison, const Output *after) {
    const ModelChange *change = comparison->change;
    const Output *before = take_old(comparison, after);
    ColumnStatus status = COLUMN_ADDED;
    if (before && !after->key) {
        status =
            hash_equal(before->others->each, after->others->each) ? COLUMN_CLEAN : COLUMN_DIRTY;
        compare_absent(comparison, after, before, COLUMN_REMOVED);
        compare_absent(comparison, before, after, COLUMN_ADDED);
    } else if (before) {
        bool open = change->before->open || change->after->open;
        // What we call by one name, the engine may call by two.
        bool renamed = before->name_guessed != after->name_guessed ||
                       (before->name == after->name && before->spelling != after->spelling);
        bool same = hash_equal(before->hash, after->hash) && !renamed &&
                    (!open || reads_same(comparison, after->key));
        status = same ? COLUMN_CLEAN : COLUMN_DIRTY;
    } else if (after->key && change->before && remainder_may_have(change->before, after->key)) {
        // It is new only if the remainder is still there beside it.
        bool beside = remainder_may_have(change->after, after->key);
        status = beside                               ? COLUMN_ADDED
                 : reads_same(comparison, after->key) ? COLUMN_CLEAN
                                                      : COLUMN_DIRTY;
    }
    add(comparison, after->name, status, before, after);
}

void compare_columns(Worker *worker, ModelChange *change, bool all_dirty) {
    const Outputs none = {0};
    const Outputs *old_columns = change->before ? &change->before->columns : &none;
    const Outputs *new_columns = change->after ? &change->after->columns : &none;
    change->rows_dirty = all_dirty || !change->before || !change->after ||
                         !hash_equal(change->before->rows.hash, change->after->rows.hash);
    change->columns.count = 0;
    change->columns.capacity = new_columns->count;
    change->columns.items = NEW_ARRAY(worker->arena, ColumnChange, new_columns->count);
    Comparison comparison = {.worker = worker, .change = change};
    map_reserve(worker->scratch, &comparison.by_key, old_columns->count);
    EACH (const Output, output, *old_columns) {
        void **slot = map_slot(worker->scratch, &comparison.by_key, key_of_output(output));
        SameNamed *same_named = *slot = *slot ? *slot : NEW(worker->scratch, SameNamed);
        PUSH(worker->scratch, same_named->outputs, output);
    }
    for (uint32_t i = 0; change->after && change->after->open && i < new_columns->count; i++) {
        *map_slot(worker->scratch, &comparison.listed, key_of_output(&new_columns->items[i])) =
            change;
    }
    EACH (const Output, output, *new_columns) {
        compare_new(&comparison, output);
    }
    EACH (const Output, output, *old_columns) {
        const Output *left = take_old(&comparison, output);
        if (left) {
            bool still = left->key && !left->name_guessed && change->after && change->after->open &&
                         reads_same(&comparison, left->key);
            add(&comparison, left->name, still ? COLUMN_CLEAN : COLUMN_REMOVED, left, NULL);
        }
    }
}

ColumnTypes column_types(Worker *worker, const ModelChange *change, const Output *before,
                         const Output *after) {
    ColumnTypes types = {0};
    types.after = after ? type_show(worker, change->after->dialect, after->type) : NULL;
    types.before = before ? type_show(worker, change->before->dialect, before->type) : NULL;
    types.differ = types.before && types.after && types.before != types.after &&
                   !types_same(before->type, after->type);
    return types;
}
