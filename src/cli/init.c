#include "cli/cli.h"

static ExitStatus run(Invocation *invocation) {
    Words roots = invocation_values(invocation, "project", invocation->operands);
    return output_result(invocation, lineage_init(roots.items, invocation->options), EXIT_DONE);
}

static const Flag flags[] = {
    {"workflow", 0, "HOST", "also write the workflow for github or gitlab", true},
    {0},
};

const Command init_command = {
    .name = "init",
    .summary = "set a repository up, and say how much of it is understood",
    .usage = "init [PROJECT] [--dialect NAME] [--workflow HOST]",
    .details = "Writes the lineage.yaml that the project needs, if any, and offers the workflow\n"
               "that checks each pull request. It overwrites nothing.",
    .examples = "init\n"
                "init warehouse --dialect snowflake --workflow github",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
