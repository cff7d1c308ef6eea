// The command line: a table of commands, each with a table of flags.
#pragma once

#include "base/text.h"
#include "base/vector.h"
#include "lineage.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_FINDING = 1, // a gate tripped, or the project has an error
    EXIT_TROUBLE = 2, // bad usage, or input or output failed
} ExitStatus;

typedef struct {
    const char *name;  // without its dashes. NULL ends a table
    char letter;       // or 0
    const char *value; // what the help calls its value; NULL for a switch
    const char *help;  // NULL lists the command's formats
    bool is_option;    // it is handed to lineage_options_set
} Flag;

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *summary;
    const char *usage;    // a line for each form, without the program's name
    const char *details;  // a paragraph
    const char *examples; // a line for each
    const Flag *flags;    // its own
    bool loads_project;   // it also takes project_flags
    ExitStatus (*run)(Invocation *invocation);
} Command;

typedef struct {
    const Flag *flag;
    const char *value; // "true" for a switch
} Setting;

// Lists of strings here are followed by a NULL, which `count` leaves out.
typedef VECTOR(const char *) Words;

struct Invocation {
    Arena arena;
    const Command *command; // NULL if none was named
    Words operands;
    VECTOR(Setting) settings;
    LineageOptions *options;
    const char *format;
};

extern const Command plan_command, adopt_command, backtest_command, unused_command, init_command;
extern const Command diff_command, explain_command, check_command, render_command, parse_command,
    snapshot_command;
// These end with NULL, or with a flag that has no name.
extern const Command *const commands[];
extern const Flag common_flags[], project_flags[];

// ---- arguments.c

// Fills in the invocation. Returns NULL, or what is wrong.
const char *arguments_read(Invocation *invocation, int count, char **arguments);
void words_add(Arena *arena, Words *words, const char *word);
// The flag's last value, or NULL if it was not given.
const char *invocation_value(const Invocation *invocation, const char *flag);
// Adds each of the flag's values to `words`.
Words invocation_values(Invocation *invocation, const char *flag, Words words);

// ---- diff.c

typedef LineageResult *PathComparison(const char *const *old_project,
                                      const char *const *new_project,
                                      const LineageOptions *options);
typedef LineageResult *GitComparison(const char *const *project, const char *base,
                                     const LineageOptions *options);

// Compares the sides that the operands, --project and --base name. NULL after a usage error.
LineageResult *invocation_compare(Invocation *invocation, PathComparison *by_paths,
                                  GitComparison *by_git);

// ---- plan.c

// As output_result, with EXIT_FINDING if what the format shows is refused. Takes NULL.
ExitStatus output_plan(Invocation *invocation, LineageResult *result);

// ---- help.c

// The help of a command, or of the program if `command` is NULL.
void help_write(const Command *command, Buffer *out);

// ---- output.c

// Prints the message on standard error, and returns EXIT_TROUBLE.
ExitStatus usage_error(Invocation *invocation, const char *format, ...) PRINTF_LIKE(2, 3);
// Writes to standard output. Returns `status`, or EXIT_TROUBLE if that fails.
ExitStatus output_text(Text text, ExitStatus status);
// Prints and frees the result. Returns `status`, or EXIT_TROUBLE if it or the printing failed.
ExitStatus output_result(Invocation *invocation, LineageResult *result, ExitStatus status);
