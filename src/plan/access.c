// Deploys what changed in a project's grants, owners and comments, and nothing else: a privilege
// that someone revoked by hand stays revoked, although the project still grants it.
#include "plan/grants.h"
#include "plan/planner.h"
#include "sql/scan.h"

// One grantee's grants, in order. Those of different grantees do not bear on each other.
typedef struct {
    VECTOR(const Grant *) before, after;
} Ledger;

typedef struct {
    Arena *arena;
    const Project *before, *after;
    const Plan *plan; // NULL for a rollback
    Access access;
    Map ledgers; // by grantee
    Map kept;    // the Grants of both sides that the other side has too
    Map due;     // the new side's that are run last
} Comparison;

static Ledger *ledger_of(Comparison *c, const Grant *grant) {
    void **slot = map_slot(c->arena, &c->ledgers, map_key(grant->grantee) | 1);
    return *slot = *slot ? *slot : NEW(c->arena, Ledger);
}

static bool overlap(const Grant *a, const Grant *b) {
    bool privileges = a->privilege == b->privilege || name_is(a->privilege, "all") ||
                      name_is(b->privilege, "all");
    bool objects = a->object == b->object || (a->object && b->object && (a->schema || b->schema));
    return privileges && objects && (!a->column || !b->column || a->column == b->column);
}

// Where two of them bear on each other, their order counts too.
static void match(Comparison *c, const Ledger *ledger) {
    Map places = {0};
    bool revokes = false;
    for (uint32_t i = ledger->before.count; i-- > 0;) {
        *map_slot(c->arena, &places, ledger->before.items[i]->key) = &ledger->before.items[i];
        revokes |= ledger->before.items[i]->revokes;
    }
    for (uint32_t i = 0; i < ledger->after.count; i++) {
        const Grant *grant = ledger->after.items[i];
        const Grant **old = map_get(&places, grant->key);
        for (uint32_t j = 0; old && revokes && j < i; j++) {
            const Grant *earlier = ledger->after.items[j];
            const Grant **was = map_get(&places, earlier->key);
            bool moved = was && was > old && earlier->revokes != grant->revokes;
            old = moved && overlap(earlier, grant) ? NULL : old;
        }
        if (old) {
            *map_slot(c->arena, &c->kept, map_key(grant)) = c;
            *map_slot(c->arena, &c->kept, grant->key) = c;
        }
    }
}

static bool is_new_model(const Comparison *c, const Model *model) {
    const Model *old = model ? project_find_id(c->before, model->id) : NULL;
    return model && model->storage != STORAGE_SOURCE && (!old || old->storage == STORAGE_INLINE);
}

// Whether the new side lets the grantee read all of that object in any case.
static bool still_reads(const Ledger *ledger, const Grant *grant) {
    bool reads = false;
    EACH (const Grant *const, other, ledger->after) {
        if ((*other)->object == grant->object && !(*other)->column &&
            name_among((*other)->privilege, "select all")) {
            reads = !(*other)->revokes;
        }
    }
    return reads;
}

static void add(Comparison *c, Sentences *to, const Grant *grant, const char *sql) {
    if (grant->doubt && !c->access.obstacle) {
        c->access.obstacle =
            text_format(c->arena, "%s changes, and %s",
                        text_excerpt(c->arena, text_of(grant->sql), 60), grant->doubt);
    }
    if (sql && !grant->doubt) {
        PUSH(c->arena, *to, sql);
    }
}

// What is run may undo those of the new side that bear on it, so they are run again after it.
static void repeat_overlapping(Comparison *c, const Ledger *ledger, const Grant *grant,
                               bool only_later) {
    EACH (const Grant *const, other, ledger->after) {
        if ((!only_later || (*other > grant && (*other)->revokes != grant->revokes)) &&
            overlap(grant, *other)) {
            *map_slot(c->arena, &c->due, map_key(*other)) = c;
        }
    }
}

// Access is taken away before any step, so that nobody reads new rows by an old grant.
static void take_away(Comparison *c, const Grant *grant) {
    const Ledger *ledger = ledger_of(c, grant);
    if (map_get(&c->kept, grant->key) || (grant->model && grant->model->storage != STORAGE_SOURCE &&
                                          !project_find_id(c->after, grant->model->id))) {
        return; // the table of a removed model is left as it is
    }
    if (!grant->revokes) {
        bool can_wait = !grant->column && still_reads(ledger, grant);
        add(c, can_wait ? &c->access.last : &c->access.first, grant, grant->undoing);
    }
    repeat_overlapping(c, ledger, grant, false);
}

static PlanStep *step_of(const Comparison *c, const Model *model) {
    return c->plan && model ? map_get(&c->plan->step_of, map_key(model)) : NULL;
}

// ON ALL TABLES does not reach a table that is made later, which default privileges may open.
static void revoke_from_new_tables(Comparison *c, const Grant *grant) {
    for (uint32_t i = 0; c->plan && i < c->plan->steps.count; i++) {
        const Model *model = c->plan->steps.items[i]->model;
        const Name *schema = model->table.schema;
        if (c->plan->steps.items[i]->kind == STEP_CREATE && (!schema || schema == grant->schema)) {
            add(c, &step_of(c, model)->grants, grant,
                text_format(c->arena, "%s%s%s", grant->head,
                            model->relation ? model->relation : model->name->text, grant->tail));
        }
    }
}

static void give(Comparison *c, const Grant *grant) {
    const Ledger *ledger = ledger_of(c, grant);
    PlanStep *step = step_of(c, grant->model);
    bool is_kept = map_get(&c->kept, map_key(grant));
    bool is_new = is_new_model(c, grant->model);
    if (step && (is_new || !grant->doubt)) {
        add(c, &step->grants, grant, grant->sql);
        step->kept_grants += is_kept && !grant->revokes;
    }
    if (grant->schema && grant->revokes) {
        revoke_from_new_tables(c, grant);
    }
    if (!map_get(&c->due, map_key(grant)) && (is_kept || is_new)) {
        return;
    }
    // Only PostgreSQL's script can pass over an object that a step has yet to make.
    bool can_precede = !is_new && (grant->model || c->after->dialect->id == DIALECT_POSTGRES);
    if (grant->revokes && !is_kept && can_precede && !grant->column &&
        !still_reads(ledger, grant)) {
        add(c, &c->access.first, grant, grant->sql);
    }
    add(c, &c->access.last, grant, grant->sql);
    repeat_overlapping(c, ledger, grant, true);
}

static void compare_grants(Comparison *c, Worker *worker) {
    Grants before = grants_read(worker, c->before);
    Grants after = grants_read(worker, c->after);
    EACH (const Grant, grant, before) {
        Ledger *ledger = ledger_of(c, grant);
        PUSH(c->arena, ledger->before, grant);
    }
    EACH (const Grant, grant, after) {
        Ledger *ledger = ledger_of(c, grant);
        PUSH(c->arena, ledger->after, grant);
    }
    EACH (const Grant, grant, after) {
        if (*ledger_of(c, grant)->after.items == grant) {
            match(c, ledger_of(c, grant));
        }
    }
    EACH (const Grant, grant, before) {
        take_away(c, grant);
    }
    EACH (const Grant, grant, after) {
        give(c, grant);
    }
}

static bool has_annotation(const Model *model, Span statement) {
    Hash hash = sql_scan_hash(model->dialect, statement);
    EACH (const Property, property, model->properties) {
        if (strcmp(property->key, "annotation") == 0 && property->at.source &&
            hash_equal(sql_scan_hash(model->dialect, property->at), hash)) {
            return true;
        }
    }
    return false;
}

// A new COMMENT or OWNER TO for an object that stays.
static void compare_annotations(Comparison *c, const Model *model) {
    const Model *old = project_find_id(c->before, model->id);
    const PlanStep *step = step_of(c, model);
    if (!old || hash_equal(old->setting, model->setting)) {
        return;
    }
    EACH (const Property, property, model->properties) {
        Text rest = span_text(property->at);
        Text verb = word_take(&rest);
        if (strcmp(property->key, "annotation") == 0 &&
            word_is_among(verb, step && step_replaces(step) ? "alter" : "comment alter") &&
            !has_annotation(old, property->at)) {
            PUSH(c->arena, c->access.last, text_copy(c->arena, span_text(property->at)));
        }
    }
}

// A table that the project only gave a policy is no model once that is removed, and has no step.
static void find_removed_policy(Comparison *c, Worker *worker, const Model *old) {
    const Model *model = project_find_id(c->after, old->id);
    if (model ? model->storage != STORAGE_SOURCE : !old->opaque) {
        return;
    }
    Arena arena = {0};
    TableWrites writes = old->statements.count ? writes_of(worker, &arena, old) : (TableWrites){0};
    EACH (const TableWrite, write, writes) {
        if (write->kind == WRITE_ATTACH && (model || writes.items->kind != WRITE_CREATE) &&
            text_has_word(span_text(write->text), "policy")) {
            c->access.obstacle = text_format(c->arena, "no step undoes %s",
                                             text_excerpt(c->arena, span_text(write->text), 60));
        }
    }
    arena_free(&arena);
}

Access access_compare(Worker *worker, const Project *before, const Project *after,
                      const Plan *plan) {
    Comparison c = {worker->arena, before, after, plan, .access.obstacle = NULL};
    if (before == after || after->kind == PROJECT_DBT) {
        return c.access;
    }
    if (after->dialect->id != DIALECT_DUCKDB) { // it has no privileges
        compare_grants(&c, worker);
    }
    for (uint32_t i = 0; after->kind == PROJECT_PLAIN && i < after->models.count; i++) {
        compare_annotations(&c, after->models.items[i]);
    }
    for (uint32_t i = 0; plan && before->kind == PROJECT_PLAIN && i < before->models.count; i++) {
        find_removed_policy(&c, worker, before->models.items[i]);
    }
    return c.access;
}
