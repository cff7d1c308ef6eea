#include "api/api.h"
#include "api/choice.h"

enum {
    LARGEST_NUMBER = 1000000,
};

typedef struct Option Option;

// Returns NULL, or why the value is refused.
typedef const char *Setter(LineageOptions *options, const Option *option, const char *value);

struct Option {
    const char *name;
    Setter *set;
    size_t offset; // of the member that `set` writes
};

static void *member(LineageOptions *options, const Option *option) {
    return (char *)options + option->offset;
}

static const char *set_switch(LineageOptions *options, const Option *option, const char *value) {
    if (strcmp(value, "true") != 0 && strcmp(value, "false") != 0) {
        return text_format(&options->arena, "%s is true or false, not '%s'", option->name, value);
    }
    *(bool *)member(options, option) = value[0] == 't';
    return NULL;
}

static const char *set_within(LineageOptions *options, const Option *option, const char *value,
                              unsigned least) {
    char *end = NULL;
    unsigned long number = strtoul(value, &end, 10);
    if (!ascii_is_digit(value[0]) || *end || number < least || number > LARGEST_NUMBER) {
        return text_format(&options->arena, "%s is a number from %u to %d, not '%s'", option->name,
                           least, LARGEST_NUMBER, value);
    }
    *(unsigned *)member(options, option) = (unsigned)number;
    return NULL;
}

static const char *set_number(LineageOptions *options, const Option *option, const char *value) {
    return set_within(options, option, value, 0);
}

static const char *set_count(LineageOptions *options, const Option *option, const char *value) {
    return set_within(options, option, value, 1);
}

static const char *set_string(LineageOptions *options, const Option *option, const char *value) {
    *(const char **)member(options, option) = text_copy(&options->arena, text_of(value));
    return NULL;
}

static const char *add_binding(LineageOptions *options, const Option *option, const char *value) {
    if (value[0] == '=' || !strchr(value, '=')) {
        return text_format(&options->arena, "%s is NAME=VALUE, not '%s'", option->name, value);
    }
    Strings *bindings = member(options, option);
    PUSH(&options->arena, *bindings, text_copy(&options->arena, text_of(value)));
    return NULL;
}

static const char *set_dialect(LineageOptions *options, const Option *option, const char *value) {
    const Dialect *dialect = dialect_find(text_of(value));
    if (dialect) {
        *(const Dialect **)member(options, option) = dialect;
        options->dialect_name = text_copy(&options->arena, text_of(value));
        return NULL;
    }
    const char *names[DIALECT_COUNT + 1] = {0};
    for (DialectId id = 0; id < DIALECT_COUNT; id++) {
        names[id] = dialect_get(id)->name;
    }
    return choice_refuse(&options->arena, "dialect", value, names);
}

static const char *add_string(LineageOptions *options, const Option *option, const char *value) {
    Sentences *strings = member(options, option);
    PUSH(&options->arena, *strings, text_copy(&options->arena, text_of(value)));
    return NULL;
}

static const char *set_time(LineageOptions *options, const Option *option, const char *value) {
    Moment moment = 0;
    if (!moment_read(text_of(value), time(NULL), &moment, NULL)) {
        return text_format(&options->arena,
                           "%s is a time such as 2024-01-31, '2024-01-31 08:30' or '3 days ago', "
                           "not '%s'",
                           option->name, value);
    }
    return set_string(options, option, value);
}

static const char *set_strategy(LineageOptions *options, const Option *option, const char *value) {
    const char *names[STRATEGY_IN_PLACE] = {0};
    for (Strategy strategy = STRATEGY_SWAP; strategy < STRATEGY_IN_PLACE; strategy++) {
        names[strategy - STRATEGY_SWAP] = strategy_name(strategy);
    }
    int index = choice_index(value, names);
    if (index < 0) {
        return choice_refuse(&options->arena, option->name, value, names);
    }
    *(Strategy *)member(options, option) = (Strategy)(STRATEGY_SWAP + index);
    return NULL;
}

static const char *set_method(LineageOptions *options, const Option *option, const char *value) {
    const char *names[] = {method_name(METHOD_UNION), method_name(METHOD_REPLACE),
                           method_name(METHOD_MOVE), NULL};
    int index = choice_index(value, names);
    *(Method *)member(options, option) = index < 0 ? METHOD_UNION : (Method)index;
    return index < 0 ? choice_refuse(&options->arena, option->name, value, names) : NULL;
}

static const char *set_host(LineageOptions *options, const Option *option, const char *value) {
    int index = choice_index(value, host_names);
    *(CodeHost *)member(options, option) = (CodeHost)(HOST_GITHUB + index);
    return index < 0 ? choice_refuse(&options->arena, "host", value, host_names) : NULL;
}

static const Option table[] = {
    {"dialect", set_dialect, offsetof(LineageOptions, dialect)},
    {"gateway", set_string, offsetof(LineageOptions, gateway)},
    {"target", set_string, offsetof(LineageOptions, target)},
    {"var", add_binding, offsetof(LineageOptions, variables)},
    {"exact", set_switch, offsetof(LineageOptions, exact)},
    {"no-exact", set_switch, offsetof(LineageOptions, no_exact)},
    {"jobs", set_number, offsetof(LineageOptions, jobs)},
    {"downstream", set_switch, offsetof(LineageOptions, downstream)},
    {"depth", set_number, offsetof(LineageOptions, depth)},
    {"namespace", set_string, offsetof(LineageOptions, dataset_namespace)},
    {"strategy", set_strategy, offsetof(LineageOptions, plan.strategy)},
    {"restate", add_string, offsetof(LineageOptions, plan.restate)},
    {"start", set_time, offsetof(LineageOptions, plan.start)},
    {"end", set_time, offsetof(LineageOptions, plan.end)},
    {"execution-time", set_time, offsetof(LineageOptions, plan.execution_time)},
    {"effective-from", set_time, offsetof(LineageOptions, plan.effective_from)},
    {"skip-backfill", set_switch, offsetof(LineageOptions, plan.skip_backfill)},
    {"forward-only", set_switch, offsetof(LineageOptions, plan.forward_only)},
    {"preview", set_switch, offsetof(LineageOptions, plan.preview)},
    {"allow-destructive", set_switch, offsetof(LineageOptions, plan.allow_destructive)},
    {"allow-destructive-model", add_string, offsetof(LineageOptions, plan.destructive_models)},
    {"keep-old", set_switch, offsetof(LineageOptions, plan.keep_old)},
    {"drop-removed", set_switch, offsetof(LineageOptions, plan.drop_removed)},
    {"method", set_method, offsetof(LineageOptions, method)},
    {"not-before", set_time, offsetof(LineageOptions, not_before)},
    {"commits", set_count, offsetof(LineageOptions, commits)},
    {"columns", set_switch, offsetof(LineageOptions, columns)},
    {"sample", set_count, offsetof(LineageOptions, sample)},
    {"costs", set_string, offsetof(LineageOptions, costs)},
    {"leaves", set_switch, offsetof(LineageOptions, leaves)},
    {"workflow", set_host, offsetof(LineageOptions, host)},
    {"tree", set_switch, offsetof(LineageOptions, tree)},
    {"all", set_switch, offsetof(LineageOptions, all)},
    {"color", set_switch, offsetof(LineageOptions, color)},
};

const char *lineage_options_set(LineageOptions *options, const char *name, const char *value) {
    const char *names[COUNT_OF(table) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(table[i].name, name) == 0) {
            return table[i].set(options, &table[i], value ? value : "");
        }
        names[i] = table[i].name;
    }
    return choice_refuse(&options->arena, "option", name, names);
}

void lineage_options_on_progress(LineageOptions *options, LineageProgress *progress,
                                 void *context) {
    options->progress = progress;
    options->progress_context = context;
}

LineageOptions *lineage_options_new(void) {
    LineageOptions *options = checked_realloc(NULL, sizeof *options);
    *options = (LineageOptions){0};
    return options;
}

void lineage_options_free(LineageOptions *options) {
    if (options) {
        arena_free(&options->arena);
        free(options);
    }
}

const LineageOptions *options_or_defaults(const LineageOptions *options) {
    static const LineageOptions defaults = {0};
    return options ? options : &defaults;
}

const Dialect *options_dialect(const LineageOptions *options) {
    return options && options->dialect ? options->dialect : dialect_get(DIALECT_DUCKDB);
}
