#include "cli/cli.h"

// A restatement needs no old side, so without one it does not ask git.
static LineageResult *make_plan(Invocation *invocation) {
    Words roots = invocation_values(invocation, "project", (Words){0});
    if (invocation_value(invocation, "restate") && !invocation_value(invocation, "base") &&
        invocation->operands.count + (roots.count > 0) < 2) {
        return lineage_plan(NULL, roots.count ? roots.items : invocation->operands.items,
                            invocation->options);
    }
    return invocation_compare(invocation, lineage_plan, lineage_plan_git);
}

static ExitStatus run(Invocation *invocation) {
    if (strcmp(invocation->format, "rollback") == 0 && !invocation_value(invocation, "keep-old")) {
        return usage_error(invocation, "there is a rollback only with --keep-old");
    }
    return output_plan(invocation, make_plan(invocation));
}

ExitStatus output_plan(Invocation *invocation, LineageResult *result) {
    if (!result) {
        return EXIT_TROUBLE;
    }
    bool is_script =
        strcmp(invocation->format, "sql") == 0 || strcmp(invocation->format, "rollback") == 0;
    bool refused = lineage_result_count(result, LINEAGE_COUNT_REFUSALS) ||
                   (is_script && lineage_result_count(result, LINEAGE_COUNT_SCRIPT_REFUSALS));
    return output_result(invocation, result, refused ? EXIT_FINDING : EXIT_DONE);
}

static const Flag flags[] = {
    {"base", 0, "REV", "the branch that the work left (default: the main branch)", false},
    {"strategy", 0, "NAME",
     "how a table is replaced: swap, truncate, drop or merge (default: swap)", true},
    {"keep-old", 0, NULL, "keep a copy of each old table, and print the rollback", true},
    {"drop-removed", 0, NULL, "drop the tables and views of removed models", true},
    {"start", 0, "TIME", "load incremental models from then on", true},
    {"end", 0, "TIME", "load them up to then; a date includes its day", true},
    {"execution-time", 0, "TIME", "plan as if it were then (default: now)", true},
    {"skip-backfill", 0, NULL, "create and alter incremental models, but load nothing", true},
    {"restate", 0, "MODEL[.COLUMN]", "load it again, and what reads it; may be repeated", true},
    {"forward-only", 0, NULL, "keep and alter the tables, and leave their rows", true},
    {"effective-from", 0, "TIME", "apply a forward-only change from then on", true},
    {"preview", 0, NULL, "build copies named *__preview, and change no table", true},
    {"allow-destructive", 0, NULL, "allow steps that lose rows or columns for good", true},
    {"allow-destructive-model", 0, "MODEL", "the same for one model; may be repeated", true},
    {0},
};

const Command plan_command = {
    .name = "plan",
    .summary = "print the steps, or the SQL script, that roll a change out",
    .usage = "plan OLD NEW\n"
             "plan [--base REV] [-p PROJECT]...\n"
             "plan --restate MODEL[.COLUMN] [-p PROJECT]...",
    .details =
        "Takes what diff takes, and orders its verdicts into waves of steps. It connects to\n"
        "nothing: you run the script. Exits with 1 if the plan or the script is refused.",
    .examples = "plan\n"
                "plan old new --format sql --keep-old\n"
                "plan --restate shop.orders.total --start 2024-11-01",
    .flags = flags,
    .loads_project = true,
    .run = run,
};
