#include "cli/cli.h"

enum {
    FLAG_WIDTH = 24,
};

static const char overview[] =
    "Which tables of a SQL project a change affects, in which columns, and why.\n"
    "\n"
    "Usage: lineage COMMAND [ARGUMENTS] [FLAGS]\n";

static const char overview_end[] =
    "\n"
    "A project is a dbt or SQLMesh folder, a folder of .sql files, one .sql file,\n"
    "a dbt manifest.json, or a snapshot.\n"
    "\n"
    "Examples:\n"
    "  lineage diff                        what this branch changes\n"
    "  lineage explain orders.total        where a column comes from\n"
    "  lineage diff --help                 the flags of a command\n"
    "\n"
    "Exit status: 0 done; 1 a gate tripped, check or parse found an error, or a plan is refused;\n"
    "2 bad usage, or input or output failed.\n";

static void write_lines(Buffer *out, const char *title, const char *lines) {
    buffer_format(out, "\n%s:\n", title);
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        buffer_format(out, "  lineage %.*s\n", (int)length, lines);
        lines += length + (lines[length] != '\0');
    }
}

static void write_formats(Buffer *out, const char *command) {
    const char *name = NULL;
    for (size_t i = 0; (name = lineage_format_name(command, i)); i++) {
        buffer_format(out, "%s%s%s", i ? ", " : "", name, i ? "" : " (the default)");
    }
}

static void write_flags(Buffer *out, const Command *command, const Flag *flag) {
    for (; flag && flag->name; flag++) {
        size_t start = out->length;
        if (flag->letter) {
            buffer_format(out, "  -%c, ", flag->letter);
        } else {
            buffer_add_string(out, "      ");
        }
        buffer_format(out, "--%s%s%s", flag->name, flag->value ? " " : "",
                      flag->value ? flag->value : "");
        int used = (int)(out->length - start);
        bool fits = used < FLAG_WIDTH;
        buffer_format(out, "%s%*s", fits ? "" : "\n", FLAG_WIDTH - (fits ? used : 0), "");
        if (flag->help) {
            buffer_add_string(out, flag->help);
        } else {
            write_formats(out, command->name);
        }
        buffer_add_char(out, '\n');
    }
}

void help_write(const Command *command, Buffer *out) {
    if (!command) {
        buffer_format(out, "%s\nCommands:\n", overview);
        for (const Command *const *each = commands; *each; each++) {
            buffer_format(out, "  %-10s%s\n", (*each)->name, (*each)->summary);
        }
        buffer_add_string(out, overview_end);
        return;
    }
    buffer_format(out, "%s\n", command->details);
    write_lines(out, "Usage", command->usage);
    buffer_add_string(out, "\nFlags:\n");
    write_flags(out, command, command->flags);
    write_flags(out, command, command->loads_project ? project_flags : NULL);
    write_flags(out, command, common_flags);
    write_lines(out, "Examples", command->examples);
}
