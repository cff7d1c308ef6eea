// A plan's whole script, and the script that undoes it.
#include "plan/script.h"
#include "files/decode.h"
#include "lineage/analysis.h"
#include "plan/planner.h"
#include "project/plain/cursor.h"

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

// What a switch may leave on the old table, since a later step replaces or drops it.
static void write_pending(Script *script, const Plan *plan) {
    script_turn_to(script, NULL);
    Sentences rows = {0};
    EACH (const PlanStep *const, item, plan->steps) {
        const PlanStep *step = *item;
        bool replaced = script->undoes ? step_changes_data(step)
                                       : step_replaces(step) || step->kind == STEP_DROP ||
                                             (script->previewed && step->kind < STEP_DRY_RUN);
        if (replaced && (step->old || script->previewed)) {
            PUSH(script->arena, rows,
                 sql_model(script, step->model, script->previewed ? PREVIEW_SUFFIX : NULL).full);
        }
    }
    uint32_t relations = rows.count;
    Sentences functions = functions_due(script);
    EACH (const char *const, name, functions) {
        PUSH(script->arena, rows, *name);
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        rows.items[i] = text_format(script->arena, "(%s, %s)", sql_string(script, rows.items[i]),
                                    i < relations ? "false" : "true");
    }
    EMIT(script, rows.count && plan->waves ? script->engine->pending : NULL, "rows",
         sql_join(script, rows, ",\n  "));
}

static void write_access(Script *script, Sentences statements, const char *title) {
    if (!statements.count) {
        return;
    }
    script_turn_to(script, NULL);
    buffer_add_char(&script->out, '\n');
    script_comment(script, "%s", title);
    script_begin_step(script);
    EACH (const char *const, sql, statements) {
        if (text_starts_with(text_of(*sql), "REVOKE")) {
            script_add_once(script, *sql);
        } else {
            EMIT(script, "{sql};\n", "sql", *sql);
        }
    }
}

static void write_first_access(Script *script, const Access *access) {
    script_turn_to(script, NULL);
    if (access->obstacle) {
        script_refuse(script, access->obstacle,
                      "roll that out by hand, and leave it out of the comparison");
    }
    write_access(script, access->first, "What the project no longer grants");
    script_close_step(script);
}

// A GRANT ON ALL TABLES would open the copies too.
static void write_last_access(Script *script, const Plan *plan, const Access *access,
                              const char *kept) {
    script_turn_to(script, NULL);
    functions_write_rest(script);
    write_access(script, access->last, "What else changed in grants, owners and comments");
    EACH (const PlanStep *const, step, plan->steps) {
        const Model *old = (*step)->old;
        if (kept && access->last.count && old && model_has_rows(old) && step_changes_data(*step)) {
            script_add_table(script, script->engine->close, sql_model(script, old, kept));
        }
    }
}

static bool removes_columns(const PlanStep *step) {
    for (uint32_t i = 0; step->change && i < step->change->columns.count; i++) {
        if (step->change->columns.items[i].status == COLUMN_REMOVED) {
            return true;
        }
    }
    return false;
}

static void write_view_check(Script *script, const Plan *plan) {
    script_turn_to(script, NULL);
    Sentences words = {0};
    EACH (const PlanStep *const, step, plan->steps) {
        const Name *name = (*step)->model->table.name;
        if ((*step)->wave && !(*step)->may_lose && name && word_is_plain(name_text(name)) &&
            ((*step)->kind == STEP_DROP || removes_columns(*step))) {
            PUSH(script->arena, words, name->text);
        }
    }
    EMIT(
        script, words.count && !script->previewed ? script->engine->bind_views : NULL, "words",
        sql_string(script, text_format(script->arena, "\\b(%s)\\b", sql_join(script, words, "|"))));
}

static bool has_work(Script *script, const Plan *plan) {
    return plan->waves || functions_due(script).count || plan->access.first.count ||
           plan->access.last.count;
}

static Text write_rollout(Script *script, const Plan *plan, const char *kept) {
    script->previewed = plan->options.preview ? plan : NULL;
    functions_find(script, plan, plan->before);
    script_write_head(script, script->previewed ? "A preview" : "A rollout",
                      has_work(script, plan));
    if (plan->after->kind == PROJECT_SQLMESH && !script->previewed) {
        write_management_checks(script, plan);
    }
    replay_write(script, plan);
    write_pending(script, plan);
    write_first_access(script, &plan->access);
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
            script_close_step(script);
        }
    }
    write_last_access(script, plan, &plan->access, kept);
    write_view_check(script, plan);
    script_write_tail(script, has_work(script, plan));
    return script_close(script);
}

// Parents first, as the old project has them.
static int compare_old(const void *left, const void *right) {
    const Resolved *a = (*(const PlanStep *const *)left)->before;
    const Resolved *b = (*(const PlanStep *const *)right)->before;
    return a->level != b->level ? (a->level > b->level) - (a->level < b->level)
                                : strcmp(a->name->text, b->name->text);
}

static Text write_rollback(Script *script, const Plan *plan, const char *kept) {
    functions_find(script, plan, plan->after);
    script_write_head(script, "The rollback", has_work(script, plan));
    Access access = access_compare(script->worker, plan->after, plan->before, NULL);
    write_pending(script, plan);
    write_first_access(script, &access);
    VECTOR(const PlanStep *) undone = {0};
    EACH (const PlanStep *const, step, plan->steps) {
        if ((*step)->old && (*step)->old->storage != STORAGE_INLINE && step_changes_data(*step)) {
            PUSH(script->worker->arena, undone, *step);
        }
    }
    SORT(undone, compare_old);
    EACH (const PlanStep *const, step, undone) {
        Resolved old = *(*step)->before; // the new side's, if the model did not change
        old.model = project_find_id(plan->before, old.model->id);
        script_open_step(script, old.model);
        script_comment(script, "Restore %s", old.model->name->text);
        script_begin_step(script);
        step_write_rollback(script, *step, &old, kept);
        script_close_step(script);
    }
    write_last_access(script, plan, &access, NULL);
    script_write_tail(script, has_work(script, plan));
    return script_close(script);
}

// What such a byte stands for is not known, so the script would store other text than was meant.
static void refuse_stray_bytes(Script *script, Text sql) {
    if (!sql.length || !memmem(sql.data, sql.length, DECODE_MARK, strlen(DECODE_MARK))) {
        return;
    }
    Worker *worker = script->worker;
    Span whole = {source_new(worker->arena, "", sql), 0, (uint32_t)sql.length};
    for (Cursor at = cursor_over(worker, script->project->dialect, whole); !cursor_done(&at);
         cursor_next(&at)) {
        Text word = cursor_text(&at);
        if (memmem(word.data, word.length, DECODE_MARK, strlen(DECODE_MARK))) {
            script_refuse(script, text_format(worker->arena, "%.*s is not UTF-8", TEXT_ARGS(word)),
                          "save its file as UTF-8");
            return;
        }
    }
}

void plan_write_scripts(Pool *pool, Plan *plan, const Syntax *syntax) {
    Worker *worker = pool_worker(pool);
    const char *kept = plan->options.keep_old ? kept_suffix(worker->arena, plan) : NULL;
    Script script;
    plan->script = plan->rollback = text_of("");
    if (plan->refusals.count ||
        !script_open(&script, worker, plan->after, &plan->script_refusals)) {
        return;
    }
    script.now = plan->now;
    script.syntax = syntax;
    script.other = plan->before;
    Text rollout = write_rollout(&script, plan, kept);
    refuse_stray_bytes(&script, rollout);
    if (kept && rollout.length &&
        script_open(&script, worker, plan->before, &plan->script_refusals)) {
        script.now = plan->now;
        script.syntax = syntax;
        script.other = plan->after;
        script.undoes = true;
        plan->rollback = write_rollback(&script, plan, kept);
        refuse_stray_bytes(&script, plan->rollback);
    }
    plan->script = plan->script_refusals.count ? text_of("") : rollout;
}
