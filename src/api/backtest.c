#include "api/api.h"

enum {
    USUAL_COMMITS = 100,
    USUAL_SAMPLE = 2000,
};

LineageResult *lineage_backtest(const char *const *project, const LineageOptions *options) {
    LineageResult *result = result_new("backtest", options);
    Report *report = &result->report;
    options = options_or_defaults(options);
    unsigned most = options->columns ? options->sample : options->commits;
    BacktestOptions wanted = {
        .place = result_place(result, project),
        .load = result_load_options(result, options),
        .costs = result_string(result, options->costs),
        .most = most               ? most
                : options->columns ? USUAL_SAMPLE
                                   : USUAL_COMMITS,
        .progress = options->progress,
        .progress_context = options->progress_context,
    };
    report->backtest = (options->columns ? backtest_columns : backtest_history)(
        result->pool, &wanted, &report->diagnostics);
    report->project = report->backtest ? report->backtest->project : NULL;
    result->failed = !report->backtest;
    return result;
}
