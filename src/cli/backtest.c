#include "cli/cli.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    BAR_WIDTH = 30,
};

static void show_progress(void *noun, size_t done, size_t total) {
    char bar[BAR_WIDTH + 1] = {0};
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        bar[i] = i < done * BAR_WIDTH / total ? '#' : ' ';
    }
    (void)fprintf(stderr, done < total ? ERASE_LINE "[%s] %zu of %zu %s" : ERASE_LINE, bar, done,
                  total, (const char *)noun);
}

static ExitStatus run(Invocation *invocation) {
    bool columns = invocation_value(invocation, "columns");
    const char *misplaced = columns ? "commits" : "sample";
    if (invocation_value(invocation, misplaced)) {
        return usage_error(invocation, "--%s goes %s --columns", misplaced,
                           columns ? "without" : "with");
    }
    const char *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"))) {
        lineage_options_on_progress(invocation->options, show_progress,
                                    columns ? "columns" : "commits");
    }
    Words roots = invocation_values(invocation, "project", invocation->operands);
    return output_result(invocation, lineage_backtest(roots.items, invocation->options), EXIT_DONE);
}

static const Flag flags[] = {
    {"commits", 0, "N", "how many commits to replay (default: 100)", true},
    {"costs", 0, "FILE", "dbt's run_results.json, or a CSV of model and cost", true},
    {"columns", 0, NULL, "rewrite each column in turn, and read no history", true},
    {"sample", 0, "N", "how many columns to try at most (default: 2000)", true},
    {0},
};

const Command backtest_command = {
    .name = "backtest",
    .summary = "measure the saving on a project's own history",
    .usage = "backtest [-p PROJECT]... [--commits N]\n"
             "backtest [-p PROJECT]... --columns",
    .details =
        "Compares each commit that changed the project with the one before, and checks nothing\n"
        "out. Totals what a table-level tool would have rebuilt and what lineage would, and\n"
        "ranks what it does not understand by the rebuilds that this costs.",
    .examples = "backtest\n"
                "backtest --commits 500 --costs target/run_results.json\n"
                "backtest --columns --format html",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
