// Proves a model the same as its old version, where their fingerprints differ.
//
// Both versions are bound again, over their changed parents' own trees, and put in their normal
// forms. If their rows then agree, the new version takes over the old one's fingerprints for all
// that agrees, and its readers see no change there.
#include "lineage/bind/sighted.h"
#include "lineage/model/model.h"
#include "lineage/model/provable.h"
#include "lineage/rules/rules.h"

enum {
    // The rules may take so many steps, and so many more for each that binding took.
    LEAST_WORK = 100 * 1000,
    WORK_FACTOR = 64,
    MOST_WORK = 4 * 1000 * 1000,
    MOST_MEMORY = 64 << 20,
    MOST_INLINED = 16,
    PROBED_SHARE = 3, // if at most one in so many columns differs, those are tried first
};

// How the parents that a step may have moved to or from are read.
typedef enum {
    PARENTS_STORED,
    PARENTS_UNSORTED, // as their queries, without a last ORDER BY
    PARENTS_SORTED,
} Reading;

// One version of the model.
typedef struct {
    const Unit *unit, *twin;
    Tree tree;
    Binder binder;
    const Query *whole;
    const Query *query; // the same, with only the columns that are compared
    bool *left_out;
    Map parents; // to the tree that stands for each
    uint32_t inlined;
    Reading reading;
    const Hashes *sighted;       // see Binder
    bool lost_sort;              // a parent's ORDER BY has been left out
    bool has_either, runs_whole; // of the model together with the parents that are taken in
} Version;

// Its fingerprints in a normal form.
typedef struct {
    Stored stored;
    Rewriter rewriter;
    const bool *left_out;
    bool reordered;
} Form;

typedef struct {
    int *twins; // for each new column, the old one that it equals, or -1
    bool same_order, same_layout, whole;
    const Name *rules, *tests;
} Proof;

// ---- Parents in place

// The unit's counterpart on the other side, or NULL. One that no change reaches is its own.
static const Unit *counterpart(const Unit *unit, const Side *other) {
    const Model *model = unit->model ? project_find_id(other->project, unit->model->id) : NULL;
    return model ? other->units[model->index] : NULL;
}

static bool reads(const Unit *unit, const Unit *parent) {
    EACH (const Parent, own, unit->parents) {
        if (own->unit == parent || (!parent->model && !own->unit->model &&
                                    own->unit->undeclared.id == parent->undeclared.id)) {
            return true;
        }
    }
    return false;
}

// Whether reading the parent's table is the same as reading its query.
static bool is_transparent(const Unit *parent, const Unit *reader) {
    const Resolved *resolved = parent->resolved;
    if (!parent->model || !unit_is_settled(parent) || !resolved->stored_as_is || parent->in_cycle ||
        parent->under_setting || reader->under_setting ||
        resolved->dialect != reader->resolved->dialect ||
        parent->model->storage == STORAGE_INCREMENTAL) {
        return false;
    }
    EACH (const Column, column, resolved->heading->columns) {
        if (column->flags & COLUMN_ALTERED) {
            return false;
        }
    }
    return true;
}

static bool is_read_by_one(const Version *version, const Unit *table) {
    const Unit *other = table->model ? counterpart(table, version->twin->side) : table;
    return other && reads(version->unit, table) != reads(version->twin, other);
}

// Whether a step may have moved between the parent and its readers.
static bool has_moved(const Version *version, const Unit *parent) {
    const Unit *other = counterpart(parent, version->twin->side);
    if (!other || !other->wanted || is_read_by_one(version, parent)) {
        return true;
    }
    EACH (const Parent, above, parent->parents) { // a copy of it may have been written out
        if (is_read_by_one(version, above->unit)) {
            return true;
        }
    }
    // One that is not below the model may not be resolved yet.
    bool ready = other->level < version->unit->level || other->level < version->twin->level;
    return other != parent && (!ready || !resolved_same_data(other->resolved, parent->resolved) ||
                               !hash_equal(other->resolved->order, parent->resolved->order));
}

static bool reads_moved(const Version *version) {
    EACH (const Parent, parent, version->unit->parents) {
        if (parent->unit->resolved && is_transparent(parent->unit, version->unit) &&
            has_moved(version, parent->unit)) {
            return true;
        }
    }
    return false;
}

static Inliner inline_parent;

static const Query *bind_part(Version *version, const Unit *unit, Binder *binder) {
    *binder = binder_for(&version->tree, unit);
    binder->proving = true;
    binder->sighted = version->sighted;
    binder->inliner = version->reading ? inline_parent : NULL;
    binder->inliner_context = version;
    const Query *query = bind_model(binder);
    version->has_either |= binder->has_either;
    version->runs_whole &= unit_runs_whole(unit);
    return query;
}

static const Query *inline_parent(void *context, const Unit *parent) {
    Version *version = context;
    Tree *tree = &version->tree;
    const Query *known = map_get(&version->parents, map_key(parent));
    if (known || !is_transparent(parent, version->unit) || version->inlined == MOST_INLINED ||
        !has_moved(version, parent)) {
        return known;
    }
    version->inlined++;
    Binder binder;
    const Query *query = bind_part(version, parent, &binder);
    const Heading *stored = parent->resolved->heading;
    if (binder.status != STATUS_RESOLVED || binder.verbatim ||
        query->heading.columns.count != stored->columns.count) {
        return NULL;
    }
    // Its readers see the names that it is stored under.
    bool unsorts = query->kind == QUERY_SORT && version->reading == PARENTS_UNSORTED;
    version->lost_sort |= unsorts;
    Query *table = unsorts ? query_copy(tree, query) : query_over(tree, QUERY_SELECT, query);
    table->kind = QUERY_SELECT;
    table->detail = NULL;
    table->flags |= QUERY_CLOSED;
    table->heading.first_wins = stored->first_wins;
    table->heading.as_struct = false;
    for (uint32_t i = 0; i < stored->columns.count; i++) {
        const Expr *value = table->heading.columns.items[i].expr;
        table->heading.columns.items[i] = stored->columns.items[i];
        table->heading.columns.items[i].expr = value;
    }
    return *map_slot(tree->arena, &version->parents, map_key(parent)) =
               (void *)query_complete(tree, table);
}

static bool find_order(const Expr *expr, void *context);

typedef struct {
    Tree *tree;
    Map seen;
    bool found;
} OrderSearch;

static void search_order(OrderSearch *search, const Query *query) {
    void **seen = map_slot(search->tree->arena, &search->seen, map_key(query));
    if (*seen || search->found || !tree_enter(search->tree, DEEPEST_TREE)) {
        return;
    }
    *seen = search;
    search->found = query_reads_order(query);
    EACH (const Input, input, query->inputs) {
        search_order(search, input->query);
    }
    query_walk(search->tree, query, find_order, search);
    tree_leave(search->tree);
}

static bool find_order(const Expr *expr, void *context) {
    OrderSearch *search = context;
    if (expr->kind == EXPR_SUBQUERY) {
        search->found |= expr->index >= USE_ARRAY;
        search_order(search, expr->query);
    }
    return expr->flags & HAS_SUBQUERY;
}

static bool version_bind(Version *version, Worker *worker, Arena *arena) {
    version->tree = tree_for(worker, arena, version->unit);
    version->runs_whole = true;
    version->query = version->whole = bind_part(version, version->unit, &version->binder);
    uint32_t count = version->whole->heading.columns.count;
    version->left_out = NEW_ARRAY(arena, bool, count);
    uint64_t work = LEAST_WORK + WORK_FACTOR * version->tree.work;
    version->tree.most_work = work < MOST_WORK ? work : MOST_WORK;
    OrderSearch search = {.tree = &version->tree};
    if (version->lost_sort) {
        search_order(&search, version->whole);
    }
    return version->binder.status == STATUS_RESOLVED && !version->tree.draws &&
           !version->tree.exhausted && !search.found &&
           count == version->unit->resolved->columns.count;
}

// Binds them again if what either reads from undeclared sources tells what a name means.
static bool versions_bind(Version versions[2], Worker *worker, Arena *arena) {
    if (!version_bind(&versions[0], worker, arena) || !version_bind(&versions[1], worker, arena)) {
        return false;
    }
    Sightings *sightings = NEW(arena, Sightings);
    for (int side = 0; side < 2 && (versions[0].has_either || versions[1].has_either); side++) {
        sightings_add(sightings, &versions[side].tree, versions[side].whole,
                      versions[side].runs_whole);
    }
    if (!sightings_settle(sightings)) {
        return true;
    }
    bool bound = true;
    for (int side = 0; side < 2 && bound; side++) {
        const Version *first = &versions[side];
        versions[side] = (Version){.unit = first->unit,
                                   .twin = first->twin,
                                   .reading = first->reading,
                                   .sighted = &sightings->sighted};
        bound = version_bind(&versions[side], worker, arena);
    }
    return bound;
}

// ---- Some of the columns

// A column that counts rows keeps rules from applying that would prove the others the same.
typedef enum {
    OMIT_UNMATCHED, // the columns that the other version lacks
    OMIT_WINDOWS,   // and those that come from a window
    OMIT_COUNTS,    // or from an aggregate that minds repeats, or that another aggregate reads
} Omission;

static bool is_omitted(Tree *tree, const Query *query, const Expr *expr, Omission omission,
                       bool aggregated) {
    const Input *input = expr->kind == EXPR_COLUMN ? query_input(query, expr->input) : NULL;
    bool aggregates = expr->kind == EXPR_AGGREGATE;
    bool omitted = expr->kind == EXPR_WINDOW || (aggregates && omission == OMIT_COUNTS &&
                                                 (aggregated || !aggregate_ignores_repeats(expr)));
    if (omitted || !tree_enter(tree, DEEPEST_TREE)) {
        return omitted;
    }
    const Expr *source = input ? input->query->heading.columns.items[expr->index].expr : NULL;
    omitted = source && is_omitted(tree, input->query, source, omission, aggregated);
    for (uint32_t i = 0; !omitted && expr->flags & HAS_VARYING && i < expr->count; i++) {
        omitted = is_omitted(tree, query, expr->operands[i], omission, aggregated || aggregates);
    }
    tree_leave(tree);
    return omitted;
}

// Sets which columns are compared. Returns whether fewer are than before.
static bool version_narrow(Version *version, Omission omission) {
    Tree *tree = &version->tree;
    Query *narrow = query_over(tree, QUERY_SELECT, version->whole);
    bool fewer = false;
    tree->work = 0;
    for (uint32_t i = 0; i < narrow->heading.columns.count; i++) {
        Column *column = &narrow->heading.columns.items[i];
        bool omitted =
            version->left_out[i] ||
            (omission == OMIT_UNMATCHED
                 ? column->key && !heading_column(version->twin->resolved->heading, column->key)
                 : is_omitted(tree, narrow, column->expr, omission, false));
        column->expr = omitted ? expr_opaque(tree, "left out") : column->expr;
        fewer |= omitted && !version->left_out[i];
        version->left_out[i] = omitted;
    }
    narrow->flags |= QUERY_CLOSED;
    version->query = fewer ? query_complete(tree, narrow) : version->query;
    return fewer;
}

// ---- Comparing

// Sets `query` to its normal form. NULL if that takes too much.
static const Relation *fold_normal_form(const Version *version, Rewriter *rewriter,
                                        const Query **query, Folder *folder) {
    Tree *tree = rewriter->tree;
    if (tree->exhausted) { // what its queries remember from then means nothing
        return NULL;
    }
    tree->work = 0;
    tree->most_memory = tree->arena->reserved + MOST_MEMORY;
    *query = version->binder.verbatim ? *query : query_normal_form(rewriter, *query);
    tree->roots.count = tree->deep ? tree->roots.count : 0;
    *folder = (Folder){.tree = tree, .model = version->unit->model, .canonical = true};
    const Relation *relation = tree->exhausted ? NULL : fingerprint(folder, *query);
    return tree->exhausted ? NULL : relation;
}

static bool form_find(Version *version, Level level, Form *form) {
    *form = (Form){.rewriter = {.tree = &version->tree, .level = level},
                   .left_out = version->left_out,
                   .reordered = version->lost_sort};
    const Query *query = version->query;
    Folder folder;
    const Relation *relation = fold_normal_form(version, &form->rewriter, &query, &folder);
    if (!relation) {
        return false;
    }
    for (const Rule *rule = rules; rule->name; rule++) {
        form->reordered |= rule->level == LEVEL_REORDERING && form->rewriter.uses[rule - rules];
    }
    form->stored = storage_apply(&folder, &version->binder, query, relation);
    return true;
}

// The old column in that place if it has the same name, or else the first that has. Or -1.
static int twin_of(const Resolved *old, const Resolved *first, uint32_t index) {
    const Columns *was = &old->heading->columns;
    const Name *key = first->heading->columns.items[index].key;
    const Column *twin = index < was->count && was->items[index].key == key ? &was->items[index]
                         : key ? heading_column(old->heading, key)
                               : NULL;
    return twin ? (int)(twin - was->items) : -1;
}

static Proof compare_forms(Arena *arena, const Form forms[2], const Resolved *old,
                           const Resolved *first) {
    const Relation *before = forms[0].stored.relation;
    const Relation *after = forms[1].stored.relation;
    if (!hash_equal(before->stream.rows.value.hash, after->stream.rows.value.hash)) {
        return (Proof){0};
    }
    Proof proof = {.twins = NEW_ARRAY(arena, int, first->columns.count),
                   .same_order = !forms[0].reordered && !forms[1].reordered &&
                                 hash_equal(before->stream.order.hash, after->stream.order.hash),
                   .same_layout = hash_equal(forms[0].stored.layout, forms[1].stored.layout),
                   .whole = true};
    for (uint32_t i = 0; i < first->columns.count; i++) {
        int twin = twin_of(old, first, i);
        bool same = twin >= 0 && !forms[0].left_out[twin] && !forms[1].left_out[i] &&
                    hash_equal(before->values.items[twin].hash, after->values.items[i].hash);
        proof.twins[i] = same ? twin : -1;
        proof.whole &= same || twin < 0;
    }
    return proof;
}

// Whether it shows more to be clean than the fingerprints did, and nothing less. The two cannot be
// combined, since each may pair the old rows with the new in its own way.
static bool is_better(const Proof *proof, const Resolved *old, const Resolved *first) {
    if (!proof->twins || !hash_equal(old->rows.hash, first->rows.hash)) {
        return proof->twins;
    }
    bool gains = proof->same_layout && !hash_equal(old->layout, first->layout);
    for (uint32_t i = 0; i < first->columns.count; i++) {
        const Output *column = &first->columns.items[i];
        if (proof->twins[i] >= 0) {
            gains |= !hash_equal(old->columns.items[proof->twins[i]].hash, column->hash);
            continue;
        }
        const Column *same_name = column->key ? heading_column(old->heading, column->key) : NULL;
        if (!column->key || column->fields.count ||
            (same_name &&
             hash_equal(old->columns.items[same_name - old->heading->columns.items].hash,
                        column->hash))) {
            return false;
        }
    }
    return gains;
}

static uint32_t worth_of(const Proof *proof, uint32_t count) {
    uint32_t worth = proof->twins ? 1 + proof->same_order + 2 * proof->same_layout : 0;
    for (uint32_t i = 0; proof->twins && i < count; i++) {
        worth += proof->twins[i] >= 0 ? 4 : 0;
    }
    return worth;
}

// Tries the rules that go furthest first, and fewer where those fail or lose the order of the rows.
static void search_proof(Arena *arena, Version versions[2], Proof *best) {
    const Resolved *old = versions[0].unit->resolved;
    const Resolved *first = versions[1].unit->resolved;
    for (Level level = LEVEL_REORDERING; level >= LEVEL_EXPRESSION; level--) {
        Form forms[2];
        if (!form_find(&versions[0], level, &forms[0]) ||
            !form_find(&versions[1], level, &forms[1])) {
            continue;
        }
        Proof proof = compare_forms(arena, forms, old, first);
        if (is_better(&proof, old, first) &&
            worth_of(&proof, first->columns.count) > worth_of(best, first->columns.count)) {
            *best = proof;
            best->rules = rules_used(&forms[1].rewriter, &forms[0].rewriter);
            EACH (const Name *const, test, versions[0].tree.tests) {
                PUSH(arena, versions[1].tree.tests, *test);
            }
            best->tests = tests_take(&versions[1].tree, 0);
        }
        if (level < LEVEL_REORDERING || !(forms[0].reordered || forms[1].reordered) ||
            (proof.whole && (versions[0].lost_sort || versions[1].lost_sort))) {
            return;
        }
    }
}

// Whether rules prove any of the columns that differ, over rows that do not. Most edits change one
// of many, so this is quick to tell.
static bool may_gain_column(Version versions[2]) {
    const Resolved *old = versions[0].unit->resolved;
    const Resolved *first = versions[1].unit->resolved;
    Query *probes[2];
    for (int side = 0; side < 2; side++) {
        probes[side] = query_new(&versions[side].tree, QUERY_SELECT);
        query_add_input(&versions[side].tree, probes[side], versions[side].whole, JOIN_INNER);
    }
    for (uint32_t i = 0; i < first->columns.count; i++) {
        int twin = twin_of(old, first, i);
        for (int side = 0; side < 2 && twin >= 0 &&
                           !hash_equal(old->columns.items[twin].hash, first->columns.items[i].hash);
             side++) {
            Tree *tree = &versions[side].tree;
            PUSH(tree->arena, probes[side]->heading.columns,
                 input_column(tree, probes[side]->inputs.items, side ? i : (uint32_t)twin));
        }
    }
    uint32_t count = probes[0]->heading.columns.count;
    if (!count || count * PROBED_SHARE > first->columns.count ||
        !hash_equal(old->rows.hash, first->rows.hash)) {
        return true;
    }
    const Relation *relations[2];
    for (int side = 0; side < 2; side++) {
        probes[side]->flags = QUERY_CLOSED;
        Rewriter rewriter = {.tree = &versions[side].tree, .level = LEVEL_REORDERING};
        const Query *probe = query_complete(rewriter.tree, probes[side]);
        relations[side] = fold_normal_form(&versions[side], &rewriter, &probe, &(Folder){0});
    }
    bool gains = !relations[0] || !relations[1] || (count > 1 && (old->merges || first->merges));
    for (uint32_t i = 0; !gains && i < count; i++) {
        gains = hash_equal(relations[0]->values.items[i].hash, relations[1]->values.items[i].hash);
    }
    return gains;
}

static void search_columns(Arena *arena, Version versions[2], Proof *best) {
    if (!may_gain_column(versions)) {
        return;
    }
    for (Omission omission = OMIT_UNMATCHED; omission <= OMIT_COUNTS && (!omission || !best->whole);
         omission++) {
        bool fewer = version_narrow(&versions[0], omission);
        if (version_narrow(&versions[1], omission) || fewer || omission == OMIT_UNMATCHED) {
            search_proof(arena, versions, best);
        }
    }
}

// ---- Taking over the old fingerprints

// What has no twin gets a fingerprint that nothing else has.
static void set_apart(Value *value, Output *output, Hash own) {
    value->hash = output->hash = hash_pair(own, value->hash);
    value->flags |= VALUE_VARIES;
    if (value->remainder) {
        Remainder *remainder = (Remainder *)value->remainder;
        remainder->base = hash_pair(own, remainder->base);
        ((Others *)output->others)->each = hash_pair(own, output->others->each);
    }
    Shape *shape = (Shape *)value->shape;
    for (uint32_t i = 0; shape && i < shape->fields.count; i++) {
        set_apart(&shape->fields.items[i], &output->fields.items[i], own);
    }
    if (shape) {
        shape->spine.hash = hash_pair(own, shape->spine.hash);
    }
}

// It keeps its own lineage.
static void take_over(Value *value, Output *output, const Value *old, const Output *was, Hash own) {
    Shape *shape = (Shape *)value->shape;
    bool alike = shape && old->shape && shape->array == old->shape->array &&
                 shape->fields.count == old->shape->fields.count;
    for (uint32_t i = 0; shape && i < shape->fields.count; i++) {
        if (alike && output->fields.items[i].key == was->fields.items[i].key) {
            take_over(&shape->fields.items[i], &output->fields.items[i],
                      &old->shape->fields.items[i], &was->fields.items[i], own);
        } else {
            set_apart(&shape->fields.items[i], &output->fields.items[i], own);
        }
    }
    if (shape) {
        shape->spine.hash = alike ? old->shape->spine.hash : hash_pair(own, shape->spine.hash);
    }
    value->hash = output->hash = old->hash;
    value->flags = old->flags | (value->flags & (VALUE_BOUND | VALUE_BATCH | VALUE_ACROSS));
    value->remainder = old->remainder;
    output->others = was->others;
}

// Nothing has read the model yet, so it is changed in place.
static void proof_apply(const Proof *proof, const Resolved *old, Resolved *resolved) {
    Relation *relation = (Relation *)resolved->relation;
    const Hash parts[] = {resolved->model->id->hash, old->rows.hash, resolved->rows.hash};
    Hash own = hash_list(parts, COUNT_OF(parts));
    bool same_columns = old->columns.count == resolved->columns.count;
    for (uint32_t i = 0; i < resolved->columns.count; i++) {
        int twin = proof->twins[i];
        if (twin < 0) {
            set_apart(&relation->values.items[i], &resolved->columns.items[i], own);
        } else {
            take_over(&relation->values.items[i], &resolved->columns.items[i],
                      &old->relation->values.items[twin], &old->columns.items[twin], own);
            resolved->heading->columns.items[i].type_identity =
                old->heading->columns.items[twin].type_identity;
        }
        same_columns &= twin == (int)i;
    }
    Value rows = relation->stream.rows.value;
    relation->stream.rows = old->relation->stream.rows;
    relation->stream.rows.value.trace = rows.trace;
    relation->stream.rows.value.flags |= rows.flags & (VALUE_BATCH | VALUE_ACROSS);
    resolved->rows.hash = old->rows.hash;
    resolved->order = relation->stream.order.hash =
        proof->same_order ? old->order : hash_pair(own, resolved->order);
    resolved->layout = proof->same_layout ? old->layout : hash_pair(own, resolved->layout);
    resolved->keys =
        same_columns && old->keys.count > resolved->keys.count ? old->keys : resolved->keys;
    resolved->rules = proof->rules;
    resolved->tests = proof->tests ? proof->tests : resolved->tests;
}

void unit_prove(Worker *worker, Unit *unit, bool edited) {
    if (!proof_is_worth_trying(unit, edited)) {
        return;
    }
    const Unit *twin = unit->twin;
    const Resolved *old = twin->resolved;
    Resolved *resolved = (Resolved *)unit->resolved;
    Arena arena = {0};
    Proof best = {0};
    for (Reading reading = PARENTS_STORED; !(best.whole && best.same_layout); reading++) {
        Version versions[] = {{.unit = twin, .twin = unit, .reading = reading},
                              {.unit = unit, .twin = twin, .reading = reading}};
        if (reading && !reads_moved(&versions[0]) && !reads_moved(&versions[1])) {
            break;
        }
        if (versions_bind(versions, worker, &arena)) {
            search_columns(&arena, versions, &best);
        }
        // Only these engines are known to read a table in the order in which it was written.
        if (reading && !((versions[0].lost_sort || versions[1].lost_sort) &&
                         dialect_among(resolved->dialect, TESTED))) {
            break;
        }
    }
    if (best.twins) {
        proof_apply(&best, old, resolved);
    }
    arena_free(&arena);
}
