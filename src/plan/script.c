// A plan's whole script, and the script that undoes it.
#include "plan/script.h"
#include "lineage/analysis.h"
#include "lineage/mentions.h"

void script_write_head(Script *script, const char *title, bool with_routines) {
    const Engine *engine = script->engine;
    script_comment(script, "%s, for %s. Run it so that it stops at the first error:", title,
                   engine->title);
    script_comment(script, "    %s", engine->client);
    if (with_routines && engine->prologue) {
        buffer_add_char(&script->out, '\n');
        for (const char *const *part = engine->prologue; *part; part++) {
            buffer_add_string(&script->out, *part);
        }
    }
}

// DuckDB gives rows their final rowid when they are committed.
static bool reads_row_ids(const Model *model) {
    EACH (const Statement, statement, model->statements) {
        Text rest = span_text(statement->text);
        for (Text word; (word = word_take(&rest)).length;) {
            if (text_is(word, "rowid")) {
                return true;
            }
        }
    }
    return false;
}

void script_open_step(Script *script, const Model *model) {
    const Engine *engine = script->engine;
    script_turn_to(script, model);
    // One transaction can write only one of DuckDB's databases.
    if (model->table.catalog != script->catalog || reads_row_ids(model)) {
        script_commit(script);
    }
    script->catalog = model->table.catalog;
    if (engine->one_transaction && !script->in_transaction) {
        buffer_add_char(&script->out, '\n');
        script_begin(script);
    }
    buffer_add_char(&script->out, '\n');
}

void script_begin_step(Script *script) {
    if (script->engine->atomic_steps) {
        script_begin(script);
    }
}

static bool has_range(const PlanStep *step) {
    return step->intervals.period || step->check.replay.period;
}

void script_enter_utc(Script *script, const PlanStep *step) {
    script_add(script, has_range(step) ? script->engine->enter_utc : NULL, BLANKS(NULL));
}

void script_leave_utc(Script *script, const PlanStep *step) {
    if (!script->engine->atomic_steps) {
        script_commit(script);
    }
    script_add(script, has_range(step) ? script->engine->leave_utc : NULL, BLANKS(NULL));
}

static void close_step(Script *script) {
    if (!script->engine->one_transaction) {
        script_commit(script);
    }
}

void script_write_tail(Script *script, bool with_routines) {
    script_turn_to(script, NULL);
    functions_write_rest(script);
    buffer_add_string(&script->out, script->in_transaction ? "\n" : "");
    script_commit(script);
    script_add(script, with_routines ? script->engine->epilogue : NULL, BLANKS(NULL));
}

static void describe(Script *script, const PlanStep *step) {
    const char *strategy = strategy_name(step->strategy);
    script_comment(script, "Wave %u: %s %s%s%s", step->wave, step_kind_name(step->kind),
                   step->model->name->text,
                   !strategy                             ? ""
                   : step->strategy == STRATEGY_IN_PLACE ? ", "
                                                         : ", by ",
                   strategy ? strategy : "");
    if (step->reasons.count) {
        script_comment(script, "%s", step->reasons.items[0]);
    }
    EACH (const char *const, note, step->notes) {
        script_comment(script, "%s", *note);
    }
    EACH (const char *const, warning, step->warnings) {
        script_comment(script, "take care: %s", *warning);
    }
}

// It is the same for the same change, so that a second run keeps the first run's copies.
static const char *kept_suffix(Arena *arena, const Plan *plan) {
    Hash hash = hash_number(0);
    EACH (const PlanStep *const, step, plan->steps) {
        hash = hash_pair(hash, (*step)->model->definition);
        hash = hash_pair(hash, (*step)->old ? (*step)->old->definition : hash_number(0));
    }
    const char *const times[] = {plan->options.start, plan->options.end,
                                 plan->options.execution_time};
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        hash = hash_pair(hash, hash_text(text_of(times[i] ? times[i] : "")));
    }
    return text_format(arena, "__old_%08x", (unsigned)hash.low);
}

// The types and sequences that the models use, which the loader gives them as properties.
static Map definitions_used(Arena *arena, const Project *project) {
    Map used = {0};
    EACH (Model *const, model, project->models) {
        EACH (const Property, property, (*model)->properties) {
            if (strcmp(property->key, "definition used") == 0) {
                *map_slot(arena, &used, hash_text(span_text(property->value)).low | 1) = *model;
            }
        }
    }
    return used;
}

static void check_definitions(Script *script, const Map *existing) {
    EACH (const Property, property, script->model->properties) {
        if (strcmp(property->key, "definition used") == 0 &&
            !map_get(existing, hash_text(span_text(property->value)).low | 1)) {
            script_refuse(script,
                          text_format(script->arena, "it needs what no step defines: %s",
                                      text_excerpt(script->arena, span_text(property->at), 60)),
                          "roll that out by hand, and leave it out of the comparison");
        }
    }
}

// Each schema is looked at once, and where a missing one is an error only if it must exist.
static void write_management_checks(Script *script, const Plan *plan) {
    Map seen = {0};
    EACH (const PlanStep *const, step, plan->steps) {
        const Model *model = (*step)->model;
        bool by_schema = strstr(script->engine->managed, "{schema}");
        if (!(*step)->wave || (by_schema && !(*step)->old)) {
            continue;
        }
        const Name *place = by_schema ? model->table.schema : model->table.catalog;
        void **slot = map_slot(script->worker->arena, &seen, map_key(place) | 1);
        if (!*slot) {
            *slot = script;
            script_turn_to(script, model);
            buffer_add_char(&script->out, '\n');
            check_not_managed(script, sql_model(script, model, NULL));
        }
    }
}

// The old definitions run first, while their parents are still the old ones.
static void write_replays(Script *script, const Plan *plan) {
    script->project = plan->before;
    EACH (const PlanStep *const, item, plan->steps) {
        const PlanStep *step = *item;
        if (step->check.due && step->check.by_old) {
            script_open_step(script, step->old);
            script_comment(script, "Which rows of %s its old definition can put back",
                           step->old->name->text);
            script_begin_step(script);
            script_enter_utc(script, step);
            check_replay(script, step);
            script_leave_utc(script, step);
            close_step(script);
        }
    }
    script->project = plan->after;
}

static Text write_rollout(Script *script, const Plan *plan, const char *kept) {
    script->previewed = plan->options.preview ? plan : NULL;
    script_write_head(script, script->previewed ? "A preview" : "A rollout", plan->waves);
    functions_find(script, plan, plan->before);
    if (plan->after->kind == PROJECT_SQLMESH && !script->previewed) {
        write_management_checks(script, plan);
    }
    write_replays(script, plan);
    Map definitions = definitions_used(script->worker->arena, plan->before);
    EACH (const PlanStep *const, step, plan->steps) {
        if ((*step)->wave) {
            script_open_step(script, (*step)->model);
            describe(script, *step);
            script_begin_step(script);
            check_definitions(script, &definitions);
            script_enter_utc(script, *step);
            step_write(script, *step, kept);
            script_leave_utc(script, *step);
            close_step(script);
        }
    }
    script_write_tail(script, plan->waves);
    return script_close(script);
}

static Text write_rollback(Script *script, const Plan *plan, const char *kept) {
    script_write_head(script, "The rollback", plan->waves);
    functions_find(script, plan, plan->after);
    const Analysis *analysis = analysis_run(script->worker->pool, plan->before, NULL);
    EACH (const Resolved *const, old, analysis->models) {
        const Model *model = (*old)->model;
        const Model *successor = model ? project_find_id(plan->after, model->id) : NULL;
        const PlanStep *step = successor ? map_get(&plan->step_of, map_key(successor)) : NULL;
        if (step && step->kind < STEP_DRY_RUN && model->storage != STORAGE_INLINE) {
            script_open_step(script, model);
            script_comment(script, "Restore %s", model->name->text);
            script_begin_step(script);
            step_write_rollback(script, step, *old, kept);
            close_step(script);
        }
    }
    script_write_tail(script, plan->waves);
    return script_close(script);
}

void plan_write_scripts(Pool *pool, Plan *plan) {
    Worker *worker = pool_worker(pool);
    const char *kept = plan->options.keep_old ? kept_suffix(worker->arena, plan) : NULL;
    Script script;
    plan->script = plan->rollback = text_of("");
    if (plan->refusals.count ||
        !script_open(&script, worker, plan->after, &plan->script_refusals)) {
        return;
    }
    script.now = plan->now;
    Text rollout = write_rollout(&script, plan, kept);
    if (kept && rollout.length &&
        script_open(&script, worker, plan->before, &plan->script_refusals)) {
        script.now = plan->now;
        plan->rollback = write_rollback(&script, plan, kept);
    }
    plan->script = plan->script_refusals.count ? text_of("") : rollout;
}
