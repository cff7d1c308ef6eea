#include "api/api.h"

static Sentences copy_strings(LineageResult *result, Sentences strings) {
    Sentences copies = {0};
    EACH (const char *const, string, strings) {
        PUSH(result->report.worker->arena, copies, result_string(result, *string));
    }
    return copies;
}

static PlanOptions copy_options(LineageResult *result, const LineageOptions *options) {
    PlanOptions copy = options->plan;
    copy.restate = copy_strings(result, copy.restate);
    copy.destructive_models = copy_strings(result, copy.destructive_models);
    copy.start = result_string(result, copy.start);
    copy.end = result_string(result, copy.end);
    copy.execution_time = result_string(result, copy.execution_time);
    copy.effective_from = result_string(result, copy.effective_from);
    return copy;
}

static Syntax syntax_for(const Report *report, const Plan *plan) {
    const struct Side *sides[] = {report->diff ? report->diff->side : NULL, plan->analysed};
    Syntax syntax = {0};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (sides[i]) {
            syntax_add(report->worker, &syntax, sides[i]);
        }
    }
    return syntax;
}

// Turns the result of a comparison into that of its plan.
static LineageResult *plan(LineageResult *result, const LineageOptions *options) {
    Report *report = &result->report;
    report->command = "plan";
    if (result->failed) {
        return result;
    }
    PlanOptions copy = copy_options(result, options_or_defaults(options));
    Plan *made = plan_make(result->pool, report->diff, &copy, &report->diagnostics);
    result->failed = !made;
    if (made) {
        diagnostics_append(report->worker->arena, &report->diagnostics, &made->refusals);
        Syntax syntax = syntax_for(report, made);
        plan_write_scripts(result->pool, made, &syntax);
        report->plan = made;
    }
    return result;
}

static LineageResult *compare_with_itself(const char *const *paths, const LineageOptions *options) {
    LineageResult *result = result_new("plan", options);
    Report *report = &result->report;
    if (result_load(result, paths, options)) {
        Diff nothing = {.before = report->project, .after = report->project};
        report->diff = arena_copy(report->worker->arena, &nothing, sizeof nothing);
        diagnostics_append(report->worker->arena, &report->diagnostics,
                           &report->project->diagnostics);
        result->failed = false;
    }
    return result;
}

LineageResult *lineage_plan(const char *const *old_project, const char *const *new_project,
                            const LineageOptions *options) {
    return plan(old_project ? lineage_diff(old_project, new_project, options)
                            : compare_with_itself(new_project, options),
                options);
}

LineageResult *lineage_plan_git(const char *const *project, const char *base,
                                const LineageOptions *options) {
    return plan(lineage_diff_git(project, base, options), options);
}

LineageResult *lineage_adopt(const char *const *project, const char *model, const char *table,
                             const char *schema_path, const LineageOptions *options) {
    LineageResult *result = result_new("adopt", options);
    Report *report = &result->report;
    options = options_or_defaults(options);
    if (!result_load(result, project, options)) {
        return result;
    }
    AdoptOptions own = {result_string(result, table), result_string(result, schema_path),
                        result_string(result, options->not_before), options->method};
    PlanOptions shared = copy_options(result, options);
    Adoption *adoption =
        adoption_make(result->pool, report->project, model, &own, &shared, &report->diagnostics);
    if (adoption) {
        Syntax syntax = syntax_for(report, &adoption->plan);
        adoption_finish(report->worker, adoption, &syntax);
        report->adoption = adoption;
        report->plan = &adoption->plan;
        diagnostics_append(report->worker->arena, &report->diagnostics, &report->plan->refusals);
        result->failed = false;
    }
    return result;
}
