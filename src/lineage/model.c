// Resolves one unit: a source, a model, or a model of which little can be known.
#include "lineage/mentions.h"
#include "lineage/resolver.h"

const Node *statement_tree(Resolver *resolver, const Parsed *statement) {
    const Node *tree =
        statement->tree ? statement->tree : tree_unpack(resolver->arena, statement->packed);
    symbols_check(resolver, tree);
    if (resolver->dialect->table_case_varies) {
        check_table_spellings(resolver, tree);
    }
    if (resolver->dialect->case_may_not_count) {
        check_case_decides(resolver, tree);
    }
    if (resolver->dialect->folds_any_letter) {
        check_letter_case(resolver, tree);
    }
    return resolver_rewrites(resolver) ? tree_respelled(resolver, tree) : tree;
}

static const Relation *resolve_own_reads(Resolver *resolver) {
    const Model *model = resolver->unit->model;
    // A first pass, which knows nothing of the table, finds out what columns it has.
    Resolver trial = *resolver;
    trial.tracing = false;
    trial.walk_arena = (Arena){0};
    trial.self = relation_of_source(&trial);
    const Relation *like = relation_under_kind(&trial, resolve_statements(&trial));

    Value seed = value_start(resolver, TAG_SELF);
    value_add_name(&seed, model->id);
    Relation *symbols = feedback_symbols(resolver, like, seed, true);
    trace_to_self(resolver, symbols);
    resolver->self = symbols;
    resolver->recursions++;
    const Relation *result = relation_under_kind(resolver, resolve_statements(resolver));
    resolver->recursions--;
    return feedback_close(resolver, symbols, result);
}

static bool mentions_generator(Resolver *resolver) {
    EACH (const Statement, statement, resolver->unit->model->statements) {
        if (side_may_draw(resolver->worker, resolver->unit->side, resolver->dialect,
                          statement->text)) {
            return true;
        }
    }
    return false;
}

// All that an opaque model's data can depend on.
static Value opaque_value(Resolver *resolver) {
    const Unit *unit = resolver->unit;
    const Model *model = unit->model;
    Value value = value_start(resolver, TAG_OPAQUE);
    value_add_name(&value, model->id);
    value_add_hash(&value, model->definition);
    value_add_number(&value, model->unknowable ? 1U + unit->side->is_new : 0);
    add_hidden_reads(resolver, &value, true);
    if (mentions_generator(resolver)) {
        value_add(resolver, &value, resolver_draw(resolver, (Value){0}), ROLE_IDENTITY);
    }
    value.flags |= VALUE_VARIES | VALUE_COLLATED;
    return value;
}

// `found` is what resolving came to before it failed, or NULL.
static const Relation *relation_opaque(Resolver *resolver, const Relation *found) {
    const Model *model = resolver->unit->model;
    Value all = opaque_value(resolver);
    Relation *relation = relation_new(resolver, stream_of_atom(resolver, all));
    Value base = value_only_possible(resolver, all);
    bool closed =
        found ? !found->open : model->columns.count && model->columns_rule != COLUMNS_PARTIAL;
    if (found) {
        EACH (const Column, column, found->columns) {
            if (column->key) {
                PUSH(resolver->arena, relation->columns, *column);
            }
        }
    }
    for (int added = 0; added <= 1 && !found; added++) {
        EACH (const DeclaredColumn, declared, *(added ? &model->added_columns : &model->columns)) {
            PUSH(resolver->arena, relation->columns, column_declared(resolver, declared, base));
        }
    }
    EACH (Column, column, relation->columns) {
        column->value = value_with_typing(
            base, found || !column->type ? (Typing){0} : value_typing(column->value));
        column->value.flags |= VALUE_COLUMN;
        value_add_name(&column->value, column->key);
    }
    if (!closed) {
        PUSH(resolver->arena, relation->columns, column_of_remainder(resolver, base, model->at));
    }
    return relation_finish(resolver->arena, relation);
}

static const Relation *resolve_own(Resolver *resolver) {
    return resolver->unit->reads_itself
               ? resolve_own_reads(resolver)
               : relation_under_kind(resolver, resolve_statements(resolver));
}

// Whether a source that it reads may have the columns that it misses. One that the change takes out
// of the declaration is taken to be gone.
static bool may_miss_undeclared(const Resolver *resolver) {
    const Side *side = resolver->unit->side;
    bool reads_source = false;
    EACH (const Parent, parent, resolver->unit->parents) {
        const Model *source = parent->unit->model;
        if (!source || source->storage != STORAGE_SOURCE) {
            continue;
        }
        reads_source = true;
        const Model *old =
            side->is_new && side->other ? project_find_id(side->other->project, source->id) : NULL;
        for (uint32_t i = 0; old && i < old->columns.count; i++) {
            const DeclaredColumn *column = &old->columns.items[i];
            EACH (const Diagnostic, error, resolver->diagnostics) {
                if (!relation_column(parent->unit->resolved->relation, column->key) &&
                    text_has_word(span_text(error->span), column->name->text)) {
                    return false;
                }
            }
        }
    }
    return reads_source && !strcmp(resolver->diagnostics.items->code, "unknown-column");
}

// SQLMesh only warns of a column that external_models.yaml lacks, and runs the query as written.
static const Relation *resolve_with_open_sources(Resolver *resolver, Resolver fresh,
                                                 const Relation *broken) {
    fresh.opens_sources = fresh.lacks_schema = true;
    fresh.may_be_qualified = false;
    fresh.walk_arena = resolver->walk_arena;
    const Relation *relation = resolve_own(&fresh);
    resolver->walk_arena = fresh.walk_arena;
    if (fresh.status != STATUS_RESOLVED) {
        return broken;
    }
    EACH (Diagnostic, error, resolver->diagnostics) {
        *error = (Diagnostic){SEVERITY_WARNING,
                              "undeclared-column",
                              error->model,
                              error->span,
                              text_format(resolver->worker->arena,
                                          "as far as sources are declared, %s", error->message),
                              error->hint ? error->hint
                                          : "declare it with `sqlmesh create_external_models`"};
    }
    fresh.diagnostics = resolver->diagnostics;
    *resolver = fresh;
    return relation;
}

static const Relation *resolve_model(Resolver *resolver) {
    const Unit *unit = resolver->unit;
    if (unit->opaque) {
        resolver->status = unit->in_cycle || unit->model->fails ? STATUS_BROKEN : STATUS_OPAQUE;
        Diagnostic why = *unit->opaque;
        why.severity = unit->model->fails ? SEVERITY_ERROR : why.severity;
        why.model = unit->model->name;
        PUSH(resolver->worker->arena, resolver->diagnostics, why);
        return relation_opaque(resolver, NULL);
    }
    Resolver fresh = *resolver;
    const Relation *relation = resolve_own(resolver);
    if (resolver->status == STATUS_BROKEN && resolver->infers_types &&
        may_miss_undeclared(resolver)) {
        relation = resolve_with_open_sources(resolver, fresh, relation);
    }
    if (resolver->status == STATUS_RESOLVED) {
        return relation;
    }
    resolver->work = 0;
    return relation_opaque(resolver, resolver->status == STATUS_BROKEN ? relation : NULL);
}

// Edges also decide verdicts, so a model with only some of them does not count as resolved.
static void store_as_opaque(Resolver *resolver) {
    resolver_give_up(resolver, "too-large", resolver->unit->model->at,
                     "its columns have too many inputs to trace");
    resolver->walked = 0;
    resolver->open_reads = (Value){0};
    resolver->resolved->open_reads = (Output){0};
    store_relation(resolver, relation_opaque(resolver, NULL));
}

static Resolver resolver_start(Worker *worker, const Unit *unit, Resolved *resolved) {
    Resolver resolver = {
        .worker = worker,
        .arena = worker->scratch,
        .dialect = unit->model ? unit->model->dialect : unit->side->project->dialect,
        .unit = unit,
        .resolved = resolved,
    };
    typing_start(&resolver);
    return resolver;
}

static void check_consumers(Worker *worker, const Unit *unit, Resolved *resolved) {
    EACH (const Consumer, consumer, unit->model->consumers) {
        Resolver check = resolver_start(worker, unit, resolved);
        if (consumer->query.source) {
            check_consumer(&check, resolved->relation, consumer);
        }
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

static const Resolved *resolve_unit(Worker *worker, const Unit *unit, Hash salt, bool tracing,
                                    const Proof *proof) {
    Resolved *resolved = NEW(worker->arena, Resolved);
    resolved->name = unit_name(unit);
    resolved->model = unit->model;
    Resolver resolver = resolver_start(worker, unit, resolved);
    resolver.salt = salt;
    resolver.tracing = tracing;
    resolver.proof = proof;
    resolved->dialect = resolver.dialect;
    store_relation(&resolver,
                   unit->model ? resolve_model(&resolver) : relation_of_source(&resolver));
    if (unit->model && trace_exhausted(&resolver)) {
        store_as_opaque(&resolver);
    }
    arena_free(&resolver.walk_arena);
    resolved->status = resolver.status;
    resolved->fit = resolver.fit;
    resolved->diagnostics = resolver.diagnostics;
    if (unit->model && !resolved->open && resolver.status != STATUS_BROKEN) {
        Resolver audit = resolver_start(worker, unit, resolved);
        check_audits(&audit, resolved->relation);
        resolved->fails_audit = audit.status == STATUS_BROKEN;
        if (resolved->fails_audit) {
            diagnostics_append(worker->arena, &resolved->diagnostics, &audit.diagnostics);
        }
    }
    if (unit->model && (unit->traced || unit->twin || unit->tested) && !resolved->open &&
        resolver.status == STATUS_RESOLVED) {
        check_consumers(worker, unit, resolved);
    }
    if (resolver.status == STATUS_RESOLVED) {
        diagnostics_append(worker->arena, &resolved->diagnostics, &resolver.notes);
    }
    return resolved;
}

void unit_resolve(Worker *worker, Unit *unit, Hash salt) {
    unit->resolved = resolve_unit(worker, unit, salt, unit->traced, NULL);
}

void unit_resolve_proved(Worker *worker, Unit *unit, const Proof *proof) {
    // A scratch arena of its own gives it the same room that the first look had.
    Arena scratch = {0};
    Worker own = *worker;
    own.scratch = &scratch;
    unit->resolved = resolve_unit(&own, unit, hash_number(0), unit->traced, proof);
    arena_free(&scratch);
}

Sight unit_sight(Worker *worker, Arena *arena, const Unit *unit, Look look) {
    Resolved unkept = {.name = unit_name(unit), .model = unit->model};
    Resolver resolver = resolver_start(worker, unit, &unkept);
    resolver.arena = arena;
    resolver.look = look;
    const Relation *relation = resolve_model(&resolver);
    if (resolver.status != STATUS_RESOLVED || resolver.generators) {
        return (Sight){0};
    }
    relation =
        relation_finish(arena, relation_copy(&resolver, relation_stored(&resolver, relation)));
    return (Sight){relation, relation_layout(&resolver, relation), resolver.self_joined,
                   resolver.sees_further};
}

const Resolved *unit_rewritten(Worker *worker, const Unit *unit) {
    Arena arena = {0};
    Resolved *resolved = NEW(worker->arena, Resolved);
    *resolved = (Resolved){.name = unit_name(unit), .model = unit->model};
    Resolver resolver = resolver_start(worker, unit, resolved);
    resolver.arena = &arena;
    resolver.look = LOOK_FURTHER;
    const Relation *relation = resolve_model(&resolver);
    bool settled = resolver.status == STATUS_RESOLVED && !resolver.generators;
    if (settled) {
        store_relation(&resolver, relation);
    }
    arena_free(&resolver.walk_arena);
    arena_free(&arena);
    return settled ? resolved : NULL;
}

const Resolved *unit_with_edges(Worker *worker, const Unit *unit) {
    return unit->traced ? unit->resolved : resolve_unit(worker, unit, hash_number(0), true, NULL);
}

bool resolved_read(Worker *worker, const Resolved *resolved, const Name *key, Hash *hash) {
    Resolver resolver = {.worker = worker, .arena = worker->scratch, .dialect = resolved->dialect};
    Found found = relation_find(&resolver, resolved->relation, key);
    if (found.values.count) {
        *hash = value_either(&resolver, &found.values, true).hash;
    }
    return found.values.count;
}
