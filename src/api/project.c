// The commands that work on one project.
#include "api/api.h"
#include "project/snapshot/snapshot.h"

bool result_load(LineageResult *result, const char *const *paths, const LineageOptions *options) {
    result->report.project =
        project_load(result->pool, result_place(result, paths),
                     result_load_options(result, options), &result->report.diagnostics);
    return result->report.project != NULL;
}

static void resolve_all(LineageResult *result) {
    Report *report = &result->report;
    report->analysis = analysis_without_edges(result->pool, report->project);
    diagnostics_append(report->worker->arena, &report->diagnostics, &report->analysis->diagnostics);
    result->failed = false;
}

LineageResult *lineage_check(const char *const *project, const LineageOptions *options) {
    LineageResult *result = result_new("check", options);
    if (result_load(result, project, options)) {
        resolve_all(result);
    }
    return result;
}

LineageResult *lineage_init(const char *const *project, const LineageOptions *options) {
    LineageResult *result = result_new("init", options);
    Report *report = &result->report;
    report->setup =
        init_run(result->pool, result_place(result, project), result_load_options(result, options),
                 options_or_defaults(options)->host, &report->diagnostics);
    if (report->setup) {
        report->project = report->setup->project;
        resolve_all(result);
    }
    return result;
}

LineageResult *lineage_unused(const char *const *project, const LineageOptions *options) {
    LineageResult *result = result_new("unused", options);
    Report *report = &result->report;
    if (result_load(result, project, options)) {
        diagnostics_append(report->worker->arena, &report->diagnostics,
                           &report->project->diagnostics);
        report->unused =
            unused_find(result->pool, analysis_run(result->pool, report->project, NULL),
                        options_or_defaults(options)->leaves, &report->diagnostics);
        result->failed = false;
    }
    return result;
}

// Keeps the diagnostics about the project as a whole, and about the models that the trail meets.
static void add_traced_diagnostics(Report *report) {
    Arena *arena = report->worker->arena;
    Map traced = {0};
    EACH (TrailNode *const, node, report->trail->nodes) {
        *map_slot(arena, &traced, map_key((*node)->place.model->name)) = *node;
    }
    EACH (const Diagnostic, diagnostic, report->trail->analysis->diagnostics) {
        if (!diagnostic->model || map_get(&traced, map_key(diagnostic->model))) {
            PUSH(arena, report->diagnostics, *diagnostic);
        }
    }
}

LineageResult *lineage_explain(const char *const *project, const char *target,
                               const LineageOptions *options) {
    LineageResult *result = result_new("explain", options);
    Report *report = &result->report;
    options = options_or_defaults(options);
    if (!result_load(result, project, options)) {
        return result;
    }
    Place place = {0};
    const Analysis *analysis = target_find(result->pool, report->project, target,
                                           options->downstream, &place, &report->diagnostics);
    if (analysis) {
        report->trail =
            trail_run(report->worker, analysis, place, options->downstream, options->depth);
        report->tree =
            options->tree ? analysis_show_tree(report->worker, analysis, place.model) : NULL;
        add_traced_diagnostics(report);
        result->failed = false;
    }
    return result;
}

LineageResult *lineage_render(const char *const *project, const char *const *models,
                              const LineageOptions *options) {
    LineageResult *result = result_new("render", options);
    Report *report = &result->report;
    Arena *arena = report->worker->arena;
    if (!result_load(result, project, options)) {
        return result;
    }
    bool all = !models || !*models;
    for (size_t i = 0; all ? i < report->project->models.count : models[i] != NULL; i++) {
        Model *model = all ? report->project->models.items[i]
                           : target_find_model(report->worker, report->project, models[i],
                                               &report->diagnostics);
        if (!model) {
            return result;
        }
        if (model->statements.count || !all) {
            PUSH(arena, report->rendered, model);
        }
        if (model->opaque && model->language == LANGUAGE_SQL) {
            PUSH(arena, report->diagnostics, *model->opaque);
        }
    }
    diagnostics_append(arena, &report->diagnostics, &report->project->diagnostics);
    result->failed = false;
    return result;
}

LineageResult *lineage_snapshot(const char *const *project, const char *path,
                                const LineageOptions *options) {
    LineageResult *result = result_new("snapshot", options);
    Report *report = &result->report;
    report->snapshot_path = result_string(result, path);
    if (result_load(result, project, options) &&
        (!path || snapshot_write(report->worker, report->project, report->snapshot_path,
                                 &report->diagnostics))) {
        diagnostics_append(report->worker->arena, &report->diagnostics,
                           &report->project->diagnostics);
        result->failed = false;
    }
    return result;
}
