// The help, the man page and the completions list the commands in this order.
#include "cli/cli.h"

const Command *const commands[] = {
    &diff_command,     &explain_command, &plan_command,     &adopt_command,
    &backtest_command, &init_command,    &check_command,    &unused_command,
    &render_command,   &parse_command,   &snapshot_command, NULL,
};
