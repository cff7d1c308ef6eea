#include "cli/cli.h"

static ExitStatus run(Invocation *invocation) {
    if (invocation->operands.count != 1) {
        return usage_error(invocation, "give one MODEL or MODEL.COLUMN, and the project with -p");
    }
    Words roots = invocation_values(invocation, "project", (Words){0});
    LineageResult *result =
        lineage_explain(roots.items, invocation->operands.items[0], invocation->options);
    return output_result(invocation, result, EXIT_DONE);
}

static const Flag flags[] = {
    {"downstream", 0, NULL, "follow what it feeds, not where it comes from", true},
    {"depth", 0, "N", "stop after N hops", true},
    {"tree", 0, NULL, "print the model's relational tree and its normal form instead", true},
    {"namespace", 0, "NAME", "the namespace of datasets in --format openlineage", true},
    {0},
};

const Command explain_command = {
    .name = "explain",
    .summary = "show where columns and rows come from, or what they feed",
    .usage = "explain MODEL[.COLUMN] [-p PROJECT]... [--downstream]",
    .details = "Traces a model or a column back to its sources, or on to all that it feeds.\n"
               "Names match in any case, and a model's last part is enough if it is unique.",
    .examples = "explain orders.total\n"
                "explain shop.orders --depth 1 -p path/to/project\n"
                "explain raw.users.email --downstream",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
