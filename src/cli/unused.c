#include "cli/cli.h"

static ExitStatus run(Invocation *invocation) {
    Words roots = invocation_values(invocation, "project", invocation->operands);
    return output_result(invocation, lineage_unused(roots.items, invocation->options), EXIT_DONE);
}

static const Flag flags[] = {
    {"leaves", 0, NULL, "do not take the models that nothing here reads as used", true},
    {0},
};

const Command unused_command = {
    .name = "unused",
    .summary = "list the columns and models that nothing reads",
    .usage = "unused [-p PROJECT]... [--leaves]",
    .details =
        "Lists what no model, filter, test, metric or exposure reads, and never what an opaque\n"
        "model may. A model without readers is taken to be read from outside the project.",
    .examples = "unused\n"
                "unused --leaves --format json",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
