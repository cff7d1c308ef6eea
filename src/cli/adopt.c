#include "cli/cli.h"

static ExitStatus run(Invocation *invocation) {
    if (invocation->operands.count != 1 || !invocation_value(invocation, "table") ||
        !invocation_value(invocation, "schema")) {
        return usage_error(invocation, "give one MODEL, --table and --schema");
    }
    Words roots = invocation_values(invocation, "project", (Words){0});
    return output_plan(invocation,
                       lineage_adopt(roots.items, invocation->operands.items[0],
                                     invocation_value(invocation, "table"),
                                     invocation_value(invocation, "schema"), invocation->options));
}

static const Flag flags[] = {
    {"table", 0, "NAME", "the table that exists", false},
    {"schema", 0, "FILE", "its columns, as CREATE TABLE, CSV, YAML or JSON", false},
    {"method", 0, "NAME", "how it is taken over: union, replace or move (default: union)", true},
    {"not-before", 0, "TIME", "the cut-over (default: the model's start)", true},
    {"execution-time", 0, "TIME", "plan as if it were then (default: now)", true},
    {"allow-destructive", 0, NULL, "give up rows and values after the cut-over", true},
    {0},
};

const Command adopt_command = {
    .name = "adopt",
    .summary = "plan how a model takes over a table that exists",
    .usage = "adopt MODEL --table NAME --schema FILE [-p PROJECT]...",
    .details = "Compares the table's columns with the model's, and prints the steps and the model\n"
               "files, or a script. It writes no file. Exits with 1 if the takeover is refused.",
    .examples =
        "adopt shop.orders --table shop.orders --schema orders.sql --not-before 2024-11-01\n"
        "adopt orders --table legacy.orders --schema columns.csv --method move --format sql",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
