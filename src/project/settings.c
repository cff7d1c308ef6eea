#include "project/settings.h"

#include "base/suggest.h"
#include "files/yaml.h"
#include "sql/functions.h"
#include "sql/scan.h"

#include <fnmatch.h>
#include <limits.h>

enum {
    SETTINGS_VERSION = 1,
};

typedef struct {
    Worker *worker;
    Settings *settings;
    Diagnostics *diagnostics;
} Reader;

static const struct {
    const char *name;
    unsigned traits;
} function_kinds[] = {
    {"scalar", FUNCTION_SCALAR},
    {"aggregate", FUNCTION_AGGREGATE | FUNCTION_ORDERED},
    {"window", FUNCTION_WINDOW | FUNCTION_ORDERED},
    {"table", FUNCTION_ROWS},
    {"generator", FUNCTION_SCALAR | FUNCTION_GENERATOR},
    {"clock", FUNCTION_SCALAR | FUNCTION_CLOCK},
};

static void fail(const Reader *reader, const Yaml *at, const char *message, const char *hint) {
    diagnose(reader->worker->arena, reader->diagnostics, SEVERITY_ERROR, "configuration", at->at,
             "%s", message)
        ->hint = hint;
}

// The words that were possible where a wrong one stands.
typedef struct {
    Suggestion suggestion;
    Buffer all;
} Choices;

static void offer(Choices *choices, const char *word) {
    suggestion_offer(&choices->suggestion, word);
    buffer_format(&choices->all, "%s%s", choices->all.length ? ", " : "", word);
}

static void fail_to_choose(const Reader *reader, const Yaml *word, const char *what,
                           Choices *choices) {
    Arena *arena = reader->worker->arena;
    const char *best = choices->suggestion.best;
    fail(reader, word,
         word->kind == YAML_SCALAR ? text_format(arena, "unknown %s %s", what, word->text.data)
                                   : text_format(arena, "expected a %s", what),
         best ? text_format(arena, "did you mean %s?", best)
              : text_format(arena, "use one of %s", choices->all.data));
    buffer_free(&choices->all);
}

static void read_dialect(const Reader *reader, const Yaml *value) {
    reader->settings->dialect = dialect_find(value->text);
    reader->settings->dialect_name = value->text.data;
    if (!reader->settings->dialect) {
        Choices choices = {.suggestion.typed = value->text};
        for (int id = 0; id < DIALECT_COUNT; id++) {
            offer(&choices, dialect_get((DialectId)id)->name);
        }
        fail_to_choose(reader, value, "dialect", &choices);
    }
}

static Span read_name(const Reader *reader, const Yaml *value) {
    if (!value->text.length) {
        fail(reader, value, "expected a name", NULL);
    }
    return span_of(source_new(reader->worker->arena, SETTINGS_FILE, value->text));
}

static void read_catalog(const Reader *reader, const Yaml *value) {
    reader->settings->default_catalog = read_name(reader, value);
}

static void read_schema(const Reader *reader, const Yaml *value) {
    reader->settings->default_schema = read_name(reader, value);
}

static bool read_switch(const Reader *reader, const Yaml *value) {
    bool on = text_is(value->text, "true");
    if (!on && !text_is(value->text, "false")) {
        fail(reader, value, "expected true or false", NULL);
    }
    return on;
}

static void read_exact(const Reader *reader, const Yaml *value) {
    reader->settings->exact = read_switch(reader, value);
}

static void read_trust(const Reader *reader, const Yaml *value) {
    reader->settings->trust_tests = read_switch(reader, value);
}

static void read_pattern(const Reader *reader, const Yaml *value) {
    if (!value->text.length) {
        fail(reader, value, "expected a pattern, such as scratch/ or \"*.tmp.sql\"", NULL);
    } else if (*value->text.data == '!') {
        fail(reader, value, "a pattern cannot be negated", "list only what is to be ignored");
    } else {
        PUSH(reader->worker->arena, reader->settings->ignore, value->text.data);
    }
}

static void read_ignore(const Reader *reader, const Yaml *value) {
    if (value->kind != YAML_LIST) {
        read_pattern(reader, value);
        return;
    }
    EACH (const YamlItem, item, value->items) {
        read_pattern(reader, item->value);
    }
}

static void read_function(const Reader *reader, const YamlItem *item) {
    const char *dot = strrchr(item->key->text.data, '.');
    const Name *name = intern_string(reader->worker, dot ? dot + 1 : item->key->text.data)->lower;
    Choices choices = {.suggestion.typed = item->value->text};
    for (size_t i = 0; i < COUNT_OF(function_kinds); i++) {
        if (text_is(item->value->text, function_kinds[i].name)) {
            PUSH(reader->worker->arena, reader->settings->functions,
                 (ProjectFunction){.name = name, .traits = function_kinds[i].traits});
            buffer_free(&choices.all);
            return;
        }
        offer(&choices, function_kinds[i].name);
    }
    fail_to_choose(reader, item->value, "kind of function", &choices);
}

static void read_functions(const Reader *reader, const Yaml *value) {
    if (value->kind != YAML_MAP) {
        fail(reader, value, "expected a map from names to kinds, such as clean_name: scalar", NULL);
        return;
    }
    EACH (const YamlItem, item, value->items) {
        read_function(reader, item);
    }
}

static void read_accept(const Reader *reader, const Yaml *value) {
    static const char example[] = "write `orders.total: Now rounded to cents`";
    if (value->kind != YAML_MAP) {
        fail(reader, value, "expected a map from models or columns to reasons", example);
        return;
    }
    EACH (const YamlItem, item, value->items) {
        if (item->value->kind != YAML_SCALAR || !item->value->text.length) {
            fail(reader, item->key, "expected the reason for accepting this", example);
        }
        PUSH(reader->worker->arena, reader->settings->acceptances,
             (Acceptance){intern(reader->worker, item->key->text), item->value->text.data});
    }
}

static const struct {
    const char *key;
    void (*read)(const Reader *reader, const Yaml *value);
} keys[] = {
    {"version", NULL},
    {"dialect", read_dialect},
    {"default_catalog", read_catalog},
    {"default_schema", read_schema},
    {"ignore", read_ignore},
    {"functions", read_functions},
    {"accept", read_accept},
    {"exact", read_exact},
    {"trust_tests", read_trust},
};

static void read_entry(const Reader *reader, const YamlItem *item) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_equal(item->key->text, text_of(keys[i].key))) {
            // A list may be empty, but `dialect:` alone is more likely a value that got lost.
            if (keys[i].read && (item->value->kind != YAML_NULL || keys[i].read == read_dialect)) {
                keys[i].read(reader, item->value);
            }
            return;
        }
    }
    Choices choices = {.suggestion.typed = item->key->text};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        offer(&choices, keys[i].key);
    }
    fail_to_choose(reader, item->key, "key", &choices);
}

// A file of a later version may have keys that this one lacks, so this comes first.
static bool check_version(const Reader *reader, const Yaml *version) {
    char *end;
    double number = strtod(version->text.data, &end);
    if (number > SETTINGS_VERSION && !*end) {
        fail(reader, version,
             text_format(reader->worker->arena,
                         "this file is of version %s, and lineage %s reads %d", version->text.data,
                         LINEAGE_VERSION, SETTINGS_VERSION),
             "upgrade lineage");
    } else if (number != SETTINGS_VERSION || *end) {
        fail(reader, version, "the version must be 1", NULL);
    }
    return number == SETTINGS_VERSION && !*end;
}

bool settings_read(Worker *worker, const Source *source, Settings *settings,
                   Diagnostics *diagnostics) {
    *settings = (Settings){.source = source};
    uint32_t known = diagnostics->count;
    Reader reader = {worker, settings, diagnostics};
    const Yaml *root = yaml_read(worker->arena, source, diagnostics);
    const Yaml *version = yaml_get(root, "version");
    if (!root || (version && !check_version(&reader, version))) {
        return false;
    }
    if (root->kind != YAML_MAP && root->kind != YAML_NULL) {
        fail(&reader, root, "expected keys and values, such as dialect: postgres", NULL);
        return false;
    }
    EACH (const YamlItem, item, root->items) {
        read_entry(&reader, item);
    }
    return diagnostics->count == known;
}

static bool name_matches(Text pattern, Text name) {
    char pattern_copy[NAME_MAX + 1] = {0};
    char name_copy[NAME_MAX + 1] = {0};
    return pattern.length <= NAME_MAX && name.length <= NAME_MAX &&
           fnmatch(memcpy(pattern_copy, pattern.data, pattern.length),
                   memcpy(name_copy, name.data, name.length), 0) == 0;
}

static const char *after_name(const char *path) {
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : path + strlen(path);
}

// Matches name by name. `retry` is the pattern after the last **, which may take one more name.
static bool path_matches(const char *pattern, const char *path, bool floating) {
    const char *retry = floating ? pattern : NULL;
    const char *retry_path = path;
    while (*pattern) {
        Text part = {pattern, strcspn(pattern, "/")};
        Text name = {path, strcspn(path, "/")};
        bool wants_folder = part.data[part.length] == '/';
        if (*path && text_is(part, "**")) {
            retry = pattern = after_name(pattern);
            retry_path = path;
        } else if (*path && (!wants_folder || path[name.length]) && name_matches(part, name)) {
            pattern = after_name(pattern);
            path = after_name(path);
        } else if (retry && *retry_path) {
            pattern = retry;
            path = retry_path = after_name(retry_path);
        } else {
            return false;
        }
    }
    return true;
}

bool settings_ignore(const Settings *settings, const char *path) {
    EACH (const char *, item, settings->ignore) {
        const char *pattern = *item;
        bool floating = !*after_name(pattern); // no slash, or just one at the end
        pattern += text_starts_with(text_of(pattern), "./") ? 2 : *pattern == '/';
        if (*pattern && path_matches(pattern, path, floating)) {
            return true;
        }
    }
    return false;
}

Acceptances settings_new_acceptances(Arena *arena, const Settings *before, const Settings *after) {
    Acceptances added = {0};
    EACH (const Acceptance, entry, after->acceptances) {
        bool is_old = false;
        EACH (const Acceptance, earlier, before->acceptances) {
            is_old |= earlier->name == entry->name && strcmp(earlier->why, entry->why) == 0;
        }
        if (!is_old) {
            PUSH(arena, added, *entry);
        }
    }
    return added;
}

static const Name *key_of(Worker *worker, const Dialect *dialect, Span name) {
    if (!name.source) {
        return NULL;
    }
    Span rest = name;
    Lexeme first = sql_scan(dialect, &rest);
    bool quoted = first.kind == LEXEME_QUOTED && first.end == name.end;
    return dialect_fold(worker, dialect->table_case,
                        quoted ? lexeme_name(worker, dialect, name.source, first)
                               : intern(worker, span_text(name)),
                        quoted);
}

void settings_apply(Worker *worker, const Settings *settings, Project *project) {
    if (!project->default_catalog) {
        project->default_catalog = key_of(worker, project->dialect, settings->default_catalog);
    }
    if (!project->default_schema) {
        project->default_schema = key_of(worker, project->dialect, settings->default_schema);
    }
    EACH (const ProjectFunction, function, settings->functions) {
        PUSH(worker->arena, project->functions, *function);
    }
}
