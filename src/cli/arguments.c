// Flags may stand anywhere, as --flag VALUE, --flag=VALUE, -f VALUE or -fVALUE, until a "--".
#include "api/choice.h"
#include "cli/cli.h"

const Flag common_flags[] = {
    {"dialect", 0, "NAME", "the SQL dialect, if the project names none (default: duckdb)", true},
    {"format", 0, "NAME", NULL, false},
    {"all", 0, NULL, "fold nothing away, and show notes", true},
    {"color", 0, "WHEN", "auto, always or never (default: auto, which honours NO_COLOR)", false},
    {"jobs", 'j', "N", "the number of threads (default: one for each core)", true},
    {"help", 'h', NULL, "show this help", false},
    {"version", 0, NULL, "show the version", false},
    {0},
};

const Flag project_flags[] = {
    {"project", 'p', "PATH", "the project (default: .); repeat it for several roots", false},
    {"target", 0, "NAME", "the dbt target whose branches apply; by default all do", true},
    {"gateway", 0, "NAME", "the SQLMesh gateway whose settings apply", true},
    {"var", 0, "NAME=VALUE", "set a project variable; may be repeated", true},
    {"exact", 0, NULL, "let SQLMesh render the project, which runs its code", true},
    {"no-exact", 0, NULL, "run none of its code, whatever lineage.yaml says", true},
    {0},
};

typedef VECTOR(const Flag *) Flags;

static void add_flags(Arena *arena, Flags *flags, const Flag *table) {
    for (; table && table->name; table++) {
        PUSH(arena, *flags, table);
    }
}

// Those of every command if `command` is NULL.
static Flags flags_of(Arena *arena, const Command *command) {
    Flags flags = {0};
    for (const Command *const *other = commands; *other; other++) {
        add_flags(arena, &flags, !command || command == *other ? (*other)->flags : NULL);
    }
    add_flags(arena, &flags, !command || command->loads_project ? project_flags : NULL);
    add_flags(arena, &flags, common_flags);
    return flags;
}

static bool is_flag(const char *argument) {
    return argument[0] == '-' && argument[1];
}

// Sets `value` if the argument holds one, and otherwise clears it.
static const Flag *find_flag(Flags flags, const char *argument, const char **value) {
    bool is_long = argument[1] == '-';
    const char *end = argument + (is_long ? strcspn(argument, "=") : 2);
    *value = *end ? end + (*end == '=') : NULL;
    Text name = {argument + 2, (size_t)(end - argument - 2)};
    EACH (const Flag *const, flag, flags) {
        if (is_long ? text_equal(name, text_of((*flag)->name)) : argument[1] == (*flag)->letter) {
            return *flag;
        }
    }
    return NULL;
}

static const char *refuse_flag(Invocation *invocation, Flags flags, const char *argument) {
    Arena *arena = &invocation->arena;
    const char *typed = text_copy(arena, (Text){argument, strcspn(argument, "=")});
    const char *value = NULL;
    if (invocation->command && find_flag(flags_of(arena, NULL), argument, &value)) {
        return text_format(arena, "%s does not take %s", invocation->command->name, typed);
    }
    Words names = {0};
    EACH (const Flag *const, flag, flags) {
        words_add(arena, &names, text_format(arena, "--%s", (*flag)->name));
    }
    return choice_refuse(arena, "flag", typed, names.items);
}

// Reads operands and flags. Before the command is known it reads only as far as the first operand.
static const char *read_words(Invocation *invocation, int count, char **arguments) {
    Arena *arena = &invocation->arena;
    Flags flags = flags_of(arena, invocation->command);
    invocation->operands.count = invocation->settings.count = 0;
    bool flags_ended = false;
    for (int i = 0; i < count && (invocation->command || !invocation->operands.count); i++) {
        if (flags_ended || !is_flag(arguments[i])) {
            words_add(arena, &invocation->operands, arguments[i]);
            continue;
        }
        flags_ended = strcmp(arguments[i], "--") == 0;
        if (flags_ended) {
            continue;
        }
        const char *value = NULL;
        const Flag *flag = find_flag(flags, arguments[i], &value);
        if (!flag) {
            return refuse_flag(invocation, flags, arguments[i]);
        }
        if (!flag->value && value) {
            return text_format(arena, "--%s takes no value", flag->name);
        }
        if (flag->value && !value && i + 1 == count) {
            return text_format(arena, "--%s needs a value: %s", flag->name, flag->value);
        }
        value = value ? value : flag->value ? arguments[++i] : "true";
        PUSH(arena, invocation->settings, (Setting){flag, value});
    }
    return NULL;
}

static const char *choose_command(Invocation *invocation, const char *name) {
    Words names = {0};
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            invocation->command = *command;
            return NULL;
        }
        words_add(&invocation->arena, &names, (*command)->name);
    }
    return choice_refuse(&invocation->arena, "command", name, names.items);
}

static const char *apply_settings(Invocation *invocation) {
    Arena *arena = &invocation->arena;
    EACH (const Setting, setting, invocation->settings) {
        const char *problem =
            setting->flag->is_option
                ? lineage_options_set(invocation->options, setting->flag->name, setting->value)
                : NULL;
        if (problem) {
            return problem;
        }
    }
    static const char *const whens[] = {"auto", "always", "never", NULL};
    const char *when = invocation_value(invocation, "color");
    if (when && choice_index(when, whens) < 0) {
        return choice_refuse(arena, "--color", when, whens);
    }
    Words formats = {0};
    const char *name = lineage_format_name(invocation->command->name, 0);
    const char *format = invocation_value(invocation, "format");
    invocation->format = format ? format : name;
    for (; name; name = lineage_format_name(invocation->command->name, formats.count)) {
        words_add(arena, &formats, name);
    }
    if (choice_index(invocation->format, formats.items) < 0) {
        return choice_refuse(arena, "format", invocation->format, formats.items);
    }
    return NULL;
}

const char *arguments_read(Invocation *invocation, int count, char **arguments) {
    if (count > 0 && strcmp(arguments[0], "help") == 0) {
        arguments[0] = "--help";
    }
    const char *problem = read_words(invocation, count, arguments);
    if (problem || !invocation->operands.count) {
        return problem;
    }
    problem = choose_command(invocation, invocation->operands.items[0]);
    problem = problem ? problem : read_words(invocation, count, arguments);
    if (problem) {
        return problem;
    }
    invocation->operands.items++; // past the command's name
    invocation->operands.count--;
    invocation->operands.capacity--;
    return apply_settings(invocation);
}
