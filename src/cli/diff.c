#include "api/choice.h"
#include "cli/cli.h"

#include <stdio.h>

static const char *const gate_names[] = {"broken", "breaking", "opaque", "rebuild", NULL};
static const LineageCount gate_counts[] = {LINEAGE_COUNT_UNACCEPTED_BROKEN,
                                           LINEAGE_COUNT_UNACCEPTED_BREAKING, LINEAGE_COUNT_OPAQUE,
                                           LINEAGE_COUNT_REBUILT};

// Marks the gates that --fail-on names. Returns NULL, or what is wrong.
static const char *read_gates(Invocation *invocation, bool *armed) {
    Words lists = invocation_values(invocation, "fail-on", (Words){0});
    EACH (const char *const, list, lists) {
        char *rest = text_copy(&invocation->arena, text_of(*list));
        for (const char *name; (name = strsep(&rest, ","));) {
            int gate = choice_index(name, gate_names);
            if (gate < 0) {
                return choice_refuse(&invocation->arena, "gate", name, gate_names);
            }
            armed[gate] = true;
        }
    }
    return NULL;
}

LineageResult *invocation_compare(Invocation *invocation, PathComparison *by_paths,
                                  GitComparison *by_git) {
    Words operands = invocation->operands;
    Words roots = invocation_values(invocation, "project", (Words){0});
    const char *base = invocation_value(invocation, "base");
    if (!operands.count) {
        return by_git(roots.items, base, invocation->options);
    }
    if (base) {
        usage_error(invocation, "--base names the old side, and so does %s", operands.items[0]);
        return NULL;
    }
    if (operands.count + (roots.count > 0) != 2) {
        usage_error(invocation, "give two projects, OLD and NEW, or none to compare with git");
        return NULL;
    }
    const char *old_project[] = {operands.items[0], NULL};
    return by_paths(old_project, roots.count ? roots.items : operands.items + 1,
                    invocation->options);
}

static ExitStatus run(Invocation *invocation) {
    bool armed[COUNT_OF(gate_counts)] = {0};
    const char *problem = read_gates(invocation, armed);
    if (problem) {
        return usage_error(invocation, "%s", problem);
    }
    LineageResult *result = invocation_compare(invocation, lineage_diff, lineage_diff_git);
    if (!result) {
        return EXIT_TROUBLE;
    }
    const char *tripped = NULL;
    for (size_t gate = 0; gate < COUNT_OF(armed) && !tripped; gate++) {
        if (armed[gate] && lineage_result_count(result, gate_counts[gate])) {
            tripped = gate_names[gate];
        }
    }
    ExitStatus status = output_result(invocation, result, tripped ? EXIT_FINDING : EXIT_DONE);
    if (status == EXIT_FINDING) {
        (void)fprintf(stderr, "failed because of --fail-on %s\n", tripped);
    }
    return status;
}

static const Flag flags[] = {
    {"base", 0, "REV", "the branch that the work left (default: the main branch)", false},
    {"fail-on", 0, "GATES", "exit with 1 on: broken, breaking, opaque, rebuild", false},
    {0},
};

const Command diff_command = {
    .name = "diff",
    .summary = "say which models a change rebuilds, which it skips, and why",
    .usage = "diff OLD NEW\n"
             "diff OLD -p PROJECT...\n"
             "diff [--base REV] [-p PROJECT]...",
    .details = "Compares two projects, column by column. Without OLD, compares the working tree\n"
               "with its git merge base, and checks nothing out.",
    .examples = "diff\n"
                "diff --base origin/main --fail-on broken\n"
                "diff production/manifest.json target --format dbt",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
