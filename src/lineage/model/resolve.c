// Resolves one unit: a source, a model, or a model of which little can be known. It is bound to a
// tree, and the tree is folded to fingerprints and edges.
#include "lineage/model/model.h"

enum {
    MOST_WORK = 40 * 1000 * 1000,
    MOST_MEMORY = 768 << 20,
};

Tree tree_for(Worker *worker, Arena *arena, const Unit *unit) {
    const Side *side = unit->side;
    return (Tree){.worker = worker,
                  .arena = arena,
                  .dialect = unit->model ? unit->model->dialect : side->project->dialect,
                  .under_setting = unit->under_setting,
                  .routines = side->routines.count ? &side->routines : NULL,
                  .trusts = side->graph->trusts_tests,
                  .most_work = MOST_WORK,
                  .most_memory = MOST_MEMORY};
}

Binder binder_for(Tree *tree, const Unit *unit) {
    Binder binder = {.tree = tree,
                     .worker = tree->worker,
                     .arena = tree->arena,
                     .dialect = tree->dialect,
                     .unit = unit,
                     .name = unit_name(unit)};
    typing_start(&binder);
    return binder;
}

static const Query *bind_own_reads(Binder *binder) {
    // A first pass, which knows nothing of the table, finds out what columns it has.
    Binder trial = *binder;
    Queries roots = binder->tree->roots;
    trial.self = query_of_source(&trial);
    const Query *like = query_under_kind(&trial, bind_statements(&trial));
    binder->tree->roots = roots;

    Query *recursion = query_new(binder->tree, QUERY_RECURSION);
    recursion->flags = QUERY_OWN_ROWS;
    recursion->word = binder->unit->model->id->hash;
    binder->self = recursion_start(binder, recursion, like);
    return recursion_finish(binder, recursion, query_under_kind(binder, bind_statements(binder)));
}

static const Query *bind_own(Binder *binder) {
    const Query *query = binder->unit->reads_itself
                             ? bind_own_reads(binder)
                             : query_under_kind(binder, bind_statements(binder));
    typing_derive(binder, query);
    return query;
}

// Whether a source that it reads may have the columns that it misses. One that the change takes out
// of the declaration is taken to be gone.
static bool may_miss_undeclared(const Binder *binder) {
    const Side *side = binder->unit->side;
    bool reads_source = false;
    EACH (const Parent, parent, binder->unit->parents) {
        const Model *source = parent->unit->model;
        if (!source || source->storage != STORAGE_SOURCE) {
            continue;
        }
        reads_source = true;
        const Model *old =
            side->is_new && side->other ? project_find_id(side->other->project, source->id) : NULL;
        for (uint32_t i = 0; old && i < old->columns.count; i++) {
            const DeclaredColumn *column = &old->columns.items[i];
            EACH (const Diagnostic, error, binder->diagnostics) {
                if (!heading_column(parent->unit->resolved->heading, column->key) &&
                    text_has_word(span_text(error->span), column->name->text)) {
                    return false;
                }
            }
        }
    }
    return reads_source && !strcmp(binder->diagnostics.items->code, "unknown-column");
}

// SQLMesh only warns of a column that external_models.yaml lacks, and runs the query as written.
static const Query *bind_with_open_sources(Binder *binder, Binder fresh, const Query *broken) {
    fresh.opens_sources = fresh.lacks_schema = true;
    fresh.may_be_qualified = false;
    binder->tree->roots = (Queries){0};
    const Query *query = bind_own(&fresh);
    if (fresh.status != STATUS_RESOLVED) {
        return broken;
    }
    EACH (Diagnostic, error, binder->diagnostics) {
        error->severity = SEVERITY_WARNING;
        error->code = "undeclared-column";
        error->message = text_format(binder->worker->arena, "as far as sources are declared, %s",
                                     error->message);
        error->hint =
            error->hint ? error->hint : "declare it with `sqlmesh create_external_models`";
    }
    fresh.diagnostics = binder->diagnostics;
    *binder = fresh;
    return query;
}

const Query *bind_model(Binder *binder) {
    Binder fresh = *binder;
    const Query *query = bind_own(binder);
    return binder->status == STATUS_BROKEN && binder->infers_types && may_miss_undeclared(binder)
               ? bind_with_open_sources(binder, fresh, query)
               : query;
}

static bool mentions_generator(Binder *binder) {
    EACH (const Statement, statement, binder->unit->model->statements) {
        if (side_may_draw(binder->worker, binder->unit->side, binder->dialect, statement->text)) {
            return true;
        }
    }
    return false;
}

// All that an opaque model's data can depend on.
static const Expr *opaque_step(Binder *binder) {
    const Unit *unit = binder->unit;
    const Model *model = unit->model;
    Expr *step = expr_opaque(binder->tree, "definition");
    step->word = hash_pair(model->id->hash, model->definition);
    step->word = hash_is_zero(unit->inlined) ? step->word : hash_pair(step->word, unit->inlined);
    step->index = model->unknowable ? 1U + unit->side->is_new : 0;
    step->traits = VALUE_VARIES | VALUE_COLLATED;
    add_hidden_reads(binder, step, true);
    if (mentions_generator(binder)) {
        expr_add(binder->tree, step, expr_draw(binder, false), ROLE_IDENTITY);
    }
    return step;
}

static bool may_be_altered(const Unit *unit) {
    bool altered = unit->opaque && !strcmp(unit->opaque->code, "statement");
    EACH (const Statement, statement, unit->model->statements) {
        altered |= statement->role == STATEMENT_AFTER &&
                   text_has_word(span_text(statement->text), "alter");
    }
    return altered;
}

// `found` is what binding came to before it failed, or NULL.
static const Query *query_opaque(Binder *binder, const Heading *found) {
    Tree *tree = binder->tree;
    const Model *model = binder->unit->model;
    tree->work = 0;
    tree->most_memory = SIZE_MAX;
    tree->exhausted = tree->deep = false;
    tree->roots = (Queries){0};
    EACH (const Resolved *const, parent, binder->parents) { // each is scanned anew
        *map_slot(binder->arena, &binder->read, map_key(*parent)) =
            (void *)query_scan(tree, *parent);
    }
    Query *query = query_new(tree, QUERY_OPAQUE);
    query->flags = QUERY_CLOSED;
    query->detail = opaque_step(binder);
    const Expr *base = expr_only_possible(binder, expr_new(tree, EXPR_STEP, NULL));
    Columns *columns = &query->heading.columns;
    for (uint32_t i = 0; found && i < found->columns.count; i++) {
        Column column = found->columns.items[i];
        Expr *value = expr_under(tree, base, column.key ? column.key->hash : hash_number(0));
        value->type = type_unfollowed(tree, column.type);
        value->traits = VALUE_COLUMN;
        column.expr = value;
        column.typing = TYPING_GIVEN;
        column.doubt = NULL;
        if (column.key) {
            PUSH(binder->arena, *columns, column);
        }
    }
    bool altered = may_be_altered(binder->unit);
    for (int added = 0; added <= 1 && !found; added++) {
        EACH (const DeclaredColumn, declared, *(added ? &model->added_columns : &model->columns)) {
            Column column =
                column_declared(binder, declared, expr_under(tree, base, declared->key->hash));
            column.typing = declared->type ? column.typing : TYPING_GIVEN;
            ((Expr *)column.expr)->type = altered ? NULL : column.expr->type; // which is new
            PUSH(binder->arena, *columns, column);
        }
    }
    if (found ? found->open : !model->columns.count || model->columns_rule == COLUMNS_PARTIAL) {
        PUSH(binder->arena, *columns, column_of_remainder(tree, base, model->at));
    }
    return query_complete(tree, query);
}

static const Query *bind_unit(Binder *binder) {
    const Unit *unit = binder->unit;
    if (!unit->model) {
        return query_of_source(binder);
    }
    if (unit->opaque) {
        binder->status = unit->in_cycle || unit->model->fails ? STATUS_BROKEN : STATUS_OPAQUE;
        Diagnostic why = *unit->opaque;
        why.severity = unit->model->fails ? SEVERITY_ERROR : why.severity;
        why.model = unit->model->name;
        PUSH(binder->worker->arena, binder->diagnostics, why);
        return query_opaque(binder, NULL);
    }
    const Query *query = bind_model(binder);
    return binder->status == STATUS_RESOLVED
               ? query
               : query_opaque(binder, binder->status == STATUS_BROKEN ? &query->heading : NULL);
}

// Beside fingerprints, the fold gives edges, the fields of structs, and whether storing changes the
// type of a NULL.
static bool needs_fold(const Binder *binder, const Query *query) {
    const Unit *unit = binder->unit;
    bool needed = !unit->was || unit->is_compared || binder->tree->tracing;
    for (uint32_t i = 0; !needed && i < query->heading.columns.count; i++) {
        const Type *type = query->heading.columns.items[i].type;
        needed = type && (type->family == FAMILY_OTHER || type->family >= FAMILY_NULL);
    }
    return needed;
}

// Returns why it cannot be done, or NULL.
static const char *fold_and_store(Binder *binder, const Query *query, Hash salt,
                                  Resolved *resolved) {
    Folder folder = {.tree = binder->tree,
                     .model = binder->unit->model,
                     .own = resolved,
                     .salt = salt,
                     .batched = binder->is_batched};
    const Relation *relation = binder->tree->exhausted     ? NULL
                               : needs_fold(binder, query) ? fingerprint(&folder, query)
                                                           : fingerprint_by_name(&folder, query);
    if (!relation || binder->tree->exhausted) {
        return TOO_LARGE;
    }
    Stored stored = storage_apply(&folder, binder, query, relation);
    resolved->open_reads = (Output){0};
    store_model(&folder, binder, query, &stored, resolved);
    resolved->batched = folder.tagged_by_batches;
    resolved->spans_intervals = folder.drawn_by_batches;
    arena_free(&folder.walk_arena);
    // Edges also decide verdicts, so a model with only some of them does not count as resolved.
    return trace_exhausted(&folder) ? "its columns have too many inputs to trace" : NULL;
}

static void check_consumers(Worker *worker, const Unit *unit, Resolved *resolved) {
    EACH (const Consumer, consumer, unit->model->consumers) {
        if (!consumer->query.source) {
            continue;
        }
        Tree tree = tree_for(worker, worker->scratch, unit);
        Binder check = binder_for(&tree, unit);
        check_consumer(&check, resolved, consumer);
        if (check.status == STATUS_BROKEN &&
            !strcmp(check.diagnostics.items->code, "unknown-column")) {
            Diagnostic why = *check.diagnostics.items;
            why.severity = SEVERITY_WARNING;
            why.code = "broken-test";
            why.message = text_format(worker->arena, "the %s %s cannot run: %s", consumer->kind,
                                      consumer->name->text, why.message);
            PUSH(worker->arena, resolved->failures, (Failure){consumer, why});
        }
    }
}

static void check_own_audits(Worker *worker, const Unit *unit, Resolved *resolved) {
    Tree tree = tree_for(worker, worker->scratch, unit);
    Binder audit = binder_for(&tree, unit);
    check_audits(&audit, resolved);
    resolved->fails = audit.status == STATUS_BROKEN;
    if (resolved->fails) {
        diagnostics_append(worker->arena, &resolved->diagnostics, &audit.diagnostics);
    }
}

// SQLMesh translates a model for the engine of its connection. A setting, a cast or an
// operator of the project's own may allow more.
static bool runs_as_written(const Binder *binder) {
    const Model *model = binder->unit->model;
    if (!model || !dialect_among(binder->dialect, TESTED) || binder->unit->under_setting ||
        model_property(model, PROPERTY_FOLLOWED)) {
        return false;
    }
    const Property *connection = binder->infers_types ? model_property(model, "connection") : NULL;
    return !binder->infers_types ||
           (connection && text_starts_with(span_text(connection->value), binder->dialect->name));
}

// It breaks a change that brings it about. Alone, a project may be for an engine that is only like
// its dialect's.
static void report_refusal(const Binder *binder, Resolved *resolved) {
    Diagnostic why = *binder->refusal;
    bool compared = binder->unit->side->other;
    why.severity = compared ? SEVERITY_ERROR : SEVERITY_WARNING;
    resolved->fails |= compared;
    PUSH(binder->worker->arena, resolved->diagnostics, why);
}

static void prefetch_parents(const Unit *unit) {
    EACH (const Parent, parent, unit->parents) {
        const Resolved *read = parent->unit->resolved;
        const Heading *heading = read && !parent->hidden ? read->heading : NULL;
        if (heading) {
            memory_prefetch(heading->slots, heading->slot_count * sizeof *heading->slots);
            memory_prefetch(heading->columns.items, heading->columns.count * sizeof(Column));
            memory_prefetch(read->relation->values.items, heading->columns.count * sizeof(Value));
        }
    }
}

static Resolved *resolve_unit(Worker *worker, const Unit *unit, Hash salt, bool tracing) {
    prefetch_parents(unit);
    Resolved *resolved = NEW(worker->arena, Resolved);
    Tree tree = tree_for(worker, worker->scratch, unit);
    tree.tracing = tracing;
    Binder binder = binder_for(&tree, unit);
    binder.checks_types = runs_as_written(&binder);
    resolved->name = unit_name(unit);
    resolved->model = unit->model;
    resolved->dialect = tree.dialect;
    const char *failure = fold_and_store(&binder, bind_unit(&binder), salt, resolved);
    if (failure && unit->model) {
        binder_give_up(&binder, "too-large", unit->model->at, failure);
        fold_and_store(&binder, query_opaque(&binder, NULL), salt, resolved);
    }
    resolved->status = binder.status;
    resolved->inference = binder.inference;
    resolved->fit = binder.fit;
    resolved->guessed = binder.guessed;
    resolved->diagnostics = binder.diagnostics;
    resolved->borrows_columns = binder.borrows_columns;
    resolved->merges = binder.merges;
    resolved->has_left_join = tree.has_left_join;
    resolved->tests = tests_take(&tree, 0);
    if (unit->model && !resolved->open && binder.status != STATUS_BROKEN) {
        check_own_audits(worker, unit, resolved);
    }
    if (binder.status != STATUS_RESOLVED) {
        return resolved;
    }
    if (binder.refusal && !binder.loose_text) {
        report_refusal(&binder, resolved);
    }
    if (unit->model) {
        constraints_apply(&binder, resolved);
    }
    if (unit->model && (unit->traced || unit->twin || unit->tested) && !resolved->open) {
        check_consumers(worker, unit, resolved);
    }
    diagnostics_append(worker->arena, &resolved->diagnostics, &binder.notes);
    return resolved;
}

// Without what was stored in scratch memory.
static const Resolved *kept(const Unit *unit, Resolved *resolved) {
    if (!unit_has_readers(unit)) {
        resolved->heading = NULL;
        resolved->relation = NULL;
    }
    return resolved;
}

void unit_resolve(Worker *worker, Unit *unit, Hash salt) {
    unit->resolved = kept(unit, resolve_unit(worker, unit, salt, unit->traced));
}

const Resolved *unit_with_edges(Worker *worker, const Unit *unit) {
    return unit->traced ? unit->resolved
                        : kept(unit, resolve_unit(worker, unit, hash_number(0), true));
}

bool resolved_read(Worker *worker, const Resolved *resolved, const Name *key, Hash *hash) {
    if (!resolved->heading) {
        return false;
    }
    Tree tree = {.worker = worker,
                 .arena = worker->scratch,
                 .dialect = resolved->dialect,
                 .most_work = UINT64_MAX,
                 .most_memory = SIZE_MAX};
    Binder binder = {.tree = &tree, .worker = worker, .arena = tree.arena, .dialect = tree.dialect};
    Resolved stored = *resolved;
    stored.volatile_view = false;
    Range range;
    Query *read = select_over(&binder, query_scan(&tree, &stored), &range);
    Column column = {.expr = range_find(&binder, &range, key).expr};
    if (column.expr) {
        read->flags = QUERY_CLOSED;
        read->heading.columns = (Columns){&column, 1, 1};
        *hash = fingerprint(&(Folder){.tree = &tree}, read)->values.items->hash;
    }
    return column.expr;
}
