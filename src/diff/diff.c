// The verdict on each model that the change reaches.
#include "diff/stages.h"
#include "lineage/mentions.h"

enum {
    MOST_TESTS = 4, // lists of them that a reason names
};

static ChangeKind kind_of_change(const Model *before, const Model *after) {
    // A source whose columns only one side knows is the same source.
    bool half_known = before->storage == STORAGE_SOURCE && after->storage == STORAGE_SOURCE &&
                      !before->columns.count != !after->columns.count;
    if (before->unknowable || after->unknowable ||
        (!half_known && !hash_equal(before->definition, after->definition))) {
        return CHANGE_DIRECT;
    }
    return half_known || hash_equal(before->metadata, after->metadata) ? CHANGE_INDIRECT
                                                                       : CHANGE_METADATA;
}

// What was already unresolvable is not blamed on this change.
static Status status_of(const Resolved *before, const Resolved *after) {
    if (after->status == STATUS_BROKEN && before && before->status != STATUS_RESOLVED) {
        bool is_news = after->model->fails
                           ? !before->model->fails
                           : !strcmp(after->diagnostics.items[0].code, "removed-model");
        return is_news ? STATUS_BROKEN : STATUS_OPAQUE;
    }
    return after->fails && !(before && before->fails) ? STATUS_BROKEN : after->status;
}

static bool loses_data(const ModelChange *change) {
    EACH (const ColumnChange, column, change->columns) {
        if (column->status == COLUMN_DIRTY || column->status == COLUMN_REMOVED) {
            return true;
        }
    }
    return change->rows_dirty;
}

static bool is_set(const Model *model, const char *key) {
    const Property *property = model_property(model, key);
    return property && text_is(span_text(property->value), "true");
}

// Neither SQLMesh nor a plan ever empties such a table, so a new column leaves its history as it
// is.
static bool grows_in_place(Worker *worker, ModelChange change) {
    const Model *model = change.after->model;
    if (model->storage != STORAGE_HISTORY || !is_set(model, "forward_only") ||
        !is_set(model, "disable_restatement")) {
        return false;
    }
    compare_columns(worker, &change, false);
    return !loses_data(&change);
}

static Category category_of(const ModelChange *change, bool differs) {
    if (change->change == CHANGE_ADDED) {
        return change->source ? CATEGORY_METADATA : CATEGORY_BREAKING;
    }
    if (change->change == CHANGE_DIRECT && differs) {
        return loses_data(change) ? CATEGORY_BREAKING : CATEGORY_NON_BREAKING;
    }
    if (differs) {
        return CATEGORY_INDIRECT_BREAKING;
    }
    return change->change == CHANGE_INDIRECT ? CATEGORY_INDIRECT_NON_BREAKING : CATEGORY_METADATA;
}

// Whether the SQL could name a column of a parent that is not clean, also where nothing reads it.
static bool names_dirty_column(Worker *worker, const ModelChange *change) {
    Map dirty = {0};
    EACH (const ModelChange *, parent, change->parents) {
        EACH (const ColumnChange, column, (*parent)->columns) {
            if (column->status == COLUMN_DIRTY || column->status == COLUMN_REMOVED) {
                *map_slot(worker->scratch, &dirty, word_last(name_text(column->name))) = &dirty;
            }
        }
    }
    for (uint32_t i = 0; dirty.count && i < change->after->model->statements.count; i++) {
        Text text = span_text(change->after->model->statements.items[i].text);
        for (uint64_t word; (word = word_next(&text));) {
            if (map_get(&dirty, word)) {
                return true;
            }
        }
    }
    return map_get(&dirty, WORD_NONE);
}

static bool reads_change(const Consumer *consumer, const ModelChange *change) {
    if (!consumer->columns.count || change->rows_dirty) {
        return true;
    }
    EACH (const ColumnChange, column, change->columns) {
        for (uint32_t i = 0; column->status != COLUMN_CLEAN && i < consumer->columns.count; i++) {
            if (consumer->columns.items[i]->lower == column->name->lower ||
                name_is(column->name, "*")) {
                return true;
            }
        }
    }
    return false;
}

static void find_consumers(Worker *worker, ModelChange *change, const Model *model) {
    EACH (const Consumer, consumer, model->consumers) {
        if (reads_change(consumer, change)) {
            PUSH(worker->arena, change->consumers, consumer);
        }
    }
}

static void add_tests(Worker *worker, ModelChange *change, const Name *tests) {
    EACH (const Name *const, known, change->tests) {
        tests = tests && strstr((*known)->text, tests->text) ? NULL : tests;
    }
    if (tests && change->tests.count < MOST_TESTS) {
        PUSH(worker->arena, change->tests, tests);
    }
}

// Returns whether a parent's table is replaced or its view defined again.
static bool take_in_parents(Worker *worker, const Unit *unit, ModelChange *change) {
    bool redeployed = false;
    add_tests(worker, change, change->after->tests);
    add_tests(worker, change, change->before ? change->before->tests : NULL);
    EACH (const Parent, edge, unit->parents) {
        const Verdict *verdict = edge->unit->side->is_new ? edge->unit->verdict : NULL;
        const ModelChange *parent = verdict ? verdict->change : NULL;
        if (parent) {
            PUSH(worker->arena, change->parents, parent);
            change->below_broken |= parent->below_broken || parent->status == STATUS_BROKEN ||
                                    parent->lost_column || parent->misfit;
            change->table_level |= parent->table_level;
            EACH (const Name *const, tests, parent->tests) {
                add_tests(worker, change, *tests);
            }
            redeployed |= parent->rebuild || parent->redefine;
        }
    }
    return redeployed;
}

// Whether the old side already read that name from that table's remainder.
static bool was_read_so(const ModelChange *change, const Resolved *before, const Edge *edge) {
    for (uint32_t i = 0; before && i < before->open_reads.inputs.count; i++) {
        const Edge *old = &before->open_reads.inputs.items[i];
        if (old->role != ROLE_POSSIBLE && old->model->name == edge->model->name && old->column &&
            old->column->lower == edge->column->lower) {
            return true;
        }
    }
    return !before || change->change != CHANGE_INDIRECT;
}

// A name that a parent has lost, and that only a remainder, its own or another's, may supply.
static const Edge *find_lost_column(const ModelChange *change, const Resolved *before) {
    EACH (const ModelChange *, parent, change->parents) {
        EACH (const ColumnChange, column, (*parent)->columns) {
            const Edges *reads = &change->after->open_reads.inputs;
            for (uint32_t i = 0; column->status == COLUMN_REMOVED && i < reads->count; i++) {
                const Edge *edge = &reads->items[i];
                if (edge->role != ROLE_POSSIBLE && edge->column &&
                    edge->column->lower == column->name->lower && !name_is(edge->column, "*") &&
                    (*parent)->status == STATUS_RESOLVED &&
                    (edge->model == (*parent)->after ||
                     (edge->output && !edge->output->key && !was_read_so(change, before, edge)))) {
                    return edge;
                }
            }
        }
    }
    return NULL;
}

static void keep_verdict(Worker *worker, Unit *unit, const ModelChange *change,
                         const Resolved *unsalted) {
    Verdict *verdict = NEW(worker->arena, Verdict);
    *verdict =
        (Verdict){worker, arena_copy(worker->arena, change, sizeof *change), unit, unsalted, {0}};
    give_reasons(verdict);
    unit->verdict = verdict;
}

static void judge_removed(Worker *worker, Unit *unit) {
    ModelChange change = {
        .name = unit->model->name, .before = unit->resolved, .change = CHANGE_REMOVED};
    change.source = unit->model->storage == STORAGE_SOURCE;
    change.status = unit->resolved->status == STATUS_RESOLVED ? STATUS_RESOLVED : STATUS_OPAQUE;
    compare_columns(worker, &change, true);
    if (!change.source) {
        find_consumers(worker, &change, unit->model);
    }
    keep_verdict(worker, unit, &change, NULL);
}

static const Resolved *old_result(Worker *worker, const Unit *unit) {
    if (!unit->was) {
        return unit->twin ? unit->twin->resolved : NULL;
    }
    Resolved *same = arena_copy(worker->arena, unit->resolved, sizeof *same);
    same->model = unit->was;
    return same;
}

static void judge_present(Worker *worker, Unit *unit) {
    const Model *model = unit->model;
    ModelChange change = {
        .name = model->name, .before = old_result(worker, unit), .after = unit->resolved};
    change.source = model->storage == STORAGE_SOURCE;
    change.change = change.before ? kind_of_change(change.before->model, model) : CHANGE_ADDED;
    if (change.before && !outputs_are_same(change.before, change.after)) {
        unit_prove(worker, unit, change.change == CHANGE_DIRECT);
        change.after = unit->resolved;
    }
    change.status = status_of(change.before, change.after);
    bool redeployed = take_in_parents(worker, unit, &change);
    change.lost_column = find_lost_column(&change, change.before);
    if (change.lost_column && unit->twin && !unit->was) { // the old side's edges may excuse it
        change.lost_column = find_lost_column(&change, unit_with_edges(worker, unit->twin));
    }
    change.misfit = change.before && change.change != CHANGE_DIRECT &&
                    change.before->status == STATUS_RESOLVED && change.status == STATUS_RESOLVED &&
                    !hash_equal(change.before->fit, change.after->fit);
    bool forced = change.status == STATUS_BROKEN || change.below_broken || change.lost_column ||
                  change.misfit;
    bool differs = forced || !change.before || !outputs_are_same(change.before, change.after);
    if (change.change == CHANGE_INDIRECT && !differs && !change.parents.count) {
        return; // its words only looked as if they named something changed
    }
    change.rebuild = differs && !change.source;
    const Resolved *unsalted = NULL;
    if (change.rebuild && change.before && (change.after->generates || change.before->generates) &&
        (forced || !grows_in_place(worker, change))) {
        unsalted = change.after;
        unit_resolve(worker, unit, hash_number(1));
        change.after = unit->resolved;
    }
    compare_columns(worker, &change, forced);
    change.category = category_of(&change, differs);
    change.redefine = !differs && model->storage == STORAGE_VIEW &&
                      (redeployed || change.change != CHANGE_INDIRECT);
    change.table_level |=
        change.source ? differs && change.before : differs || change.change == CHANGE_DIRECT;
    change.reads_dirty = names_dirty_column(worker, &change);
    if (differs) {
        find_consumers(worker, &change, model);
    }
    keep_verdict(worker, unit, &change, unsalted);
}

static void judge(Worker *worker, Unit *unit) {
    if (!unit->model) {
        return;
    }
    if (!unit->side->is_new && !unit->twin) {
        judge_removed(worker, unit);
    } else if (unit->judged) {
        judge_present(worker, unit);
    }
}

static void add_diagnostics(Arena *arena, Diff *diff, const Verdict *verdict) {
    const ModelChange *change = verdict->change;
    for (uint32_t i = 0; change->after && i < change->after->diagnostics.count; i++) {
        Diagnostic diagnostic = change->after->diagnostics.items[i];
        // An error that the old side had too is not this change's.
        bool old_news = change->status != STATUS_BROKEN && change->before &&
                        (change->before->status != STATUS_RESOLVED || change->before->fails);
        if (diagnostic.severity == SEVERITY_ERROR && old_news) {
            diagnostic.severity = SEVERITY_WARNING;
        }
        if (change->rebuild || strcmp(diagnostic.code, "unknown-function") != 0) {
            PUSH(arena, diff->diagnostics, diagnostic);
        }
    }
    diagnostics_append(arena, &diff->diagnostics, &verdict->warnings);
}

static void tally(Diff *diff, const ModelChange *change) {
    if (change->source) {
        return;
    }
    bool removed = change->change == CHANGE_REMOVED;
    diff->removed += removed;
    diff->rebuilt += change->rebuild;
    diff->skipped += !change->rebuild && !removed;
    diff->untouched -= !removed;
    diff->table_level += change->table_level;
    diff->broken += change->status == STATUS_BROKEN;
    diff->opaque += change->status == STATUS_OPAQUE && !removed;
}

static Graph *judge_all(Pool *pool, Diff *diff, bool shortcuts) {
    Graph *graph = NEW(pool_worker(pool)->arena, Graph);
    graph->pool = pool;
    graph->trusts_tests = diff->trusts_tests;
    Side *old_side = side_new(graph, diff->before, NULL);
    Side *new_side = side_new(graph, diff->after, old_side);
    diff->side = new_side;
    side_index_routines(old_side);
    side_index_routines(new_side);
    reach_change(old_side, new_side, shortcuts);
    tests_find_edited(diff, new_side);
    graph_link(graph);
    graph_resolve(graph, judge);
    return graph;
}

// A model that is not resolved, or is in a cycle, depends on its very text after all.
static bool shortcuts_held(const Graph *graph) {
    EACH (Unit *const, entry, graph->units) {
        const Unit *unit = *entry;
        bool reworded = unit->was && !hash_equal(unit->was->definition, unit->model->definition);
        if ((reworded && unit->resolved->status != STATUS_RESOLVED) ||
            (unit->was && !hash_is_zero(unit->cycle_hash))) {
            return false;
        }
    }
    return true;
}

const Diff *diff_run(Pool *pool, const Project *before, const Project *after, bool trusts_tests) {
    Arena *arena = pool_worker(pool)->arena;
    Diff *diff = NEW(arena, Diff);
    diff->before = before;
    diff->after = after;
    diff->trusts_tests = trusts_tests;
    const Graph *graph = judge_all(pool, diff, true);
    if (!shortcuts_held(graph)) {
        graph = judge_all(pool, diff, false);
    }

    diagnostics_append(arena, &diff->diagnostics, &after->diagnostics);
    EACH (Model *const, model, after->models) {
        diff->untouched += (*model)->storage != STORAGE_SOURCE;
    }
    EACH (Unit *, unit, graph->units) {
        const Verdict *verdict = (*unit)->verdict;
        if (verdict) {
            PUSH(arena, diff->models, verdict->change);
            tally(diff, verdict->change);
            add_diagnostics(arena, diff, verdict);
        }
    }
    tests_find_broken(diff, graph);
    return diff;
}

uint32_t diff_saving_by_trust(Pool *pool, const Diff *diff) {
    bool may_save = false;
    EACH (const ModelChange *const, entry, diff->models) {
        const ModelChange *change = *entry;
        may_save |=
            change->rebuild && change->before && change->after->near_tested_key &&
            change->rows_dirty &&
            (change->after->has_left_join || change->before->has_left_join ||
             (change->change == CHANGE_DIRECT && change->after->merges != change->before->merges));
    }
    uint32_t rebuilt = may_save && !diff->trusts_tests
                           ? diff_run(pool, diff->before, diff->after, true)->rebuilt
                           : diff->rebuilt;
    return rebuilt < diff->rebuilt ? diff->rebuilt - rebuilt : 0;
}
