#include "diff/diff.h"
#include "project/load.h"
#include "report/report.h"
#include "sql/parse.h"

#include <stdio.h>
#include <time.h>

static const char usage[] =
    "usage: lineage-bench stages OLD NEW   seconds to load, compare and print, as JSON\n"
    "       lineage-bench parse PROJECT    seconds to parse every query on one thread\n";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int refuse(const Diagnostics *diagnostics) {
    EACH (const Diagnostic, diagnostic, *diagnostics) {
        (void)fprintf(stderr, "%s: %s\n", severity_name(diagnostic->severity), diagnostic->message);
    }
    return 2;
}

static int time_stages(Pool *pool, const char *const *paths) {
    ProjectPair pair = {0};
    Diagnostics diagnostics = {0};
    double start = now();
    if (!project_load_pair(pool, (ProjectPlace){paths, 1, NULL}, (ProjectPlace){paths + 1, 1, NULL},
                           NULL, &pair, &diagnostics)) {
        return refuse(&diagnostics);
    }
    double loaded = now();
    const Diff *diff = diff_run(pool, pair.before, pair.after, pair.trusts_tests);
    double compared = now();
    Buffer text = {0};
    report_diff_text(
        &(Report){pool_worker(pool), "diff", pair.after, diff->diagnostics, .diff = diff}, &text);
    buffer_free(&text);
    printf("{\"load\": %f, \"compare\": %f, \"print\": %f, \"rebuild\": %u, \"table_level\": %u}\n",
           loaded - start, compared - loaded, now() - compared, diff->rebuilt, diff->table_level);
    return 0;
}

// The best of five rounds, as the other parsers are given.
static int time_parsing(Pool *pool, const Project *project) {
    Worker *worker = pool_worker(pool);
    Diagnostics diagnostics = {0};
    double best = 0;
    for (int round = 0; round < 5; round++) {
        double start = now();
        EACH (Model *const, model, project->models) {
            EACH (const Statement, statement, (*model)->statements) {
                if (!sql_parse(worker, worker->scratch, (*model)->dialect, statement->text,
                               &diagnostics)) {
                    return refuse(&diagnostics);
                }
                arena_reset(worker->scratch);
            }
        }
        double taken = now() - start;
        best = round && best < taken ? best : taken;
    }
    printf("%f\n", best);
    return 0;
}

static int run(Pool *pool, int count, const char *const *arguments) {
    if (count == 4 && !strcmp(arguments[1], "stages")) {
        return time_stages(pool, arguments + 2);
    }
    if (count != 3 || strcmp(arguments[1], "parse") != 0) {
        (void)fputs(usage, stderr);
        return 2;
    }
    Diagnostics diagnostics = {0};
    const Project *project =
        project_load(pool, (ProjectPlace){arguments + 2, 1, NULL}, NULL, &diagnostics);
    if (!project) {
        return refuse(&diagnostics);
    }
    return time_parsing(pool, project);
}

int main(int count, char **arguments) {
    Pool *pool = pool_new(count > 1 && !strcmp(arguments[1], "stages") ? 0 : 1);
    int status = run(pool, count, (const char *const *)arguments);
    pool_free(pool);
    return status;
}
