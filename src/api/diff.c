#include "api/api.h"
#include "files/git.h"

static LineageResult *compare(LineageResult *result, const Project *before, const Project *after,
                              bool trusts_tests) {
    Report *report = &result->report;
    report->project = after;
    report->diff = diff_run(result->pool, before, after, trusts_tests);
    report->saving_by_trust =
        strcmp(report->command, "diff") ? 0 : diff_saving_by_trust(result->pool, report->diff);
    diagnostics_append(report->worker->arena, &report->diagnostics, &report->diff->diagnostics);
    report->accepted = diff_accepted(report->worker, report->diff, &report->diagnostics);
    result->failed = false;
    return result;
}

static LineageResult *load_and_compare(LineageResult *result, ProjectPlace old_place,
                                       ProjectPlace new_place, const LoadOptions *options) {
    ProjectPair pair = {0};
    bool loaded = project_load_pair(result->pool, old_place, new_place, options, &pair,
                                    &result->report.diagnostics);
    return loaded ? compare(result, pair.before, pair.after, pair.trusts_tests) : result;
}

LineageResult *lineage_diff(const char *const *old_project, const char *const *new_project,
                            const LineageOptions *options) {
    LineageResult *result = result_new("diff", options);
    return load_and_compare(result, result_place(result, old_project),
                            result_place(result, new_project),
                            result_load_options(result, options));
}

LineageResult *lineage_diff_git(const char *const *project, const char *base,
                                const LineageOptions *options) {
    LineageResult *result = result_new("diff", options);
    ProjectPlace new_place = result_place(result, project);
    ProjectPlace old_place = new_place;
    LoadOptions load = *result_load_options(result, options);
    old_place.revision =
        git_merge_base(result->report.worker, new_place.paths[0], result_string(result, base),
                       &load.base_tip, &result->report.diagnostics);
    return old_place.revision ? load_and_compare(result, old_place, new_place, &load) : result;
}

LineageResult *lineage_diff_sql(const char *old_sql, const char *new_sql,
                                const LineageOptions *options) {
    LineageResult *result = result_new("diff", options);
    const Dialect *dialect = options_dialect(options);
    // One file name for both, because a bare query is named after its file.
    const Project *before = project_from_sql(result->pool, "query.sql", text_of(old_sql), dialect);
    const Project *after = project_from_sql(result->pool, "query.sql", text_of(new_sql), dialect);
    return compare(result, before, after, false);
}
