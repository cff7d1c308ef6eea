#include "cli/cli.h"

static ExitStatus run(Invocation *invocation) {
    Words roots = invocation_values(invocation, "project", (Words){0});
    LineageResult *result =
        lineage_render(roots.items, invocation->operands.items, invocation->options);
    return output_result(invocation, result, EXIT_DONE);
}

static const Flag flags[] = {{0}};

const Command render_command = {
    .name = "render",
    .summary = "print the SQL of models with their templates evaluated",
    .usage = "render [MODEL]... [-p PROJECT]...",
    .details = "Prints each form that a model's query can take, and its hooks. A value that the\n"
               "files do not tell is shown by its name, between guillemets. Without a MODEL,\n"
               "prints all of them.",
    .examples = "render orders\n"
                "render orders --target prod --var start=2024-01-01",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
