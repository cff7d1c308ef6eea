#include "project/sqlmesh/config.h"

#include "project/sqlmesh/layers.h"
#include "project/sqlmesh/pieces.h"
#include "project/templates.h"

#include <fnmatch.h>

static const char *const config_names[] = {"config.py", "config.yml", "config.yaml", "sqlmesh.yml",
                                           "sqlmesh.yaml"};

File *config_file(Files *files) {
    File *file = NULL;
    for (size_t i = 0; !file && i < COUNT_OF(config_names); i++) {
        file = files_find(files, config_names[i]);
    }
    return file;
}

// "snowflake,normalization_strategy=case_insensitive" is Snowflake with other rules of case. It
// says how SQLMesh spells names, so an engine that ignores the case of columns still does.
static const Dialect *with_options(Arena *arena, const Dialect *dialect, const char *options) {
    static const struct {
        const char *strategy;
        CaseRule rule;
    } rules[] = {{"case_insensitive", CASE_INSENSITIVE},
                 {"case_sensitive", CASE_SENSITIVE},
                 {"lowercase", CASE_LOWER_UNQUOTED},
                 {"uppercase", CASE_UPPER_UNQUOTED}};
    for (size_t i = 0; options && i < COUNT_OF(rules); i++) {
        if (strcasestr(options, rules[i].strategy)) {
            Dialect *changed = arena_copy(arena, dialect, sizeof *dialect);
            changed->table_case = rules[i].rule;
            changed->column_case =
                dialect->column_case == CASE_INSENSITIVE ? CASE_INSENSITIVE : rules[i].rule;
            return changed;
        }
    }
    return dialect;
}

// `named` may come from the environment, so only `shown` is told.
static bool choose_dialect(Arena *arena, const char *named, const char *shown,
                           const LoadOptions *options, Config *config, Diagnostics *errors) {
    if (options->dialect || !named || !*named) {
        config->dialect = options->dialect ? options->dialect : dialect_get(DIALECT_DUCKDB);
        config->dialect_name =
            options->dialect_name ? options->dialect_name : config->dialect->name;
        return true;
    }
    Text name = text_trim((Text){named, strcspn(named, ",")});
    const Dialect *dialect = dialect_find(name);
    if (!dialect) {
        diagnose(arena, errors, SEVERITY_ERROR, "unknown-dialect", (Span){0},
                 "the project's dialect, %.*s, is not supported", (int)strcspn(shown, ","), shown)
            ->hint = "name the nearest one with --dialect";
        return false;
    }
    config->dialect_name = named;
    config->dialect_options = strchr(named, ',') ? strchr(named, ',') + 1 : NULL;
    config->dialect = with_options(arena, dialect, config->dialect_options);
    return true;
}

// The value of `key=` or `key:` in a config that is not understood, if it is a constant and the
// same everywhere.
static const char *written_setting(Arena *arena, PythonTokens code, const char *key) {
    const char *found = NULL;
    for (uint32_t at = 0; at + 2 < code.count; at++) {
        // A field has its type first: dialect: str = "tsql"
        uint32_t typed = python_is(code, at + 2, "str") && at + 4 < code.count ? 2 : 0;
        const PythonToken *value = &code.items[at + 2 + typed];
        bool constant = value->kind == PYTHON_STRING || word_is_among(value->text, "true false") ||
                        dialect_find(value->text);
        if (constant && text_is(code.items[at].value, key) &&
            word_is_among(code.items[at + 1].text, "= :")) {
            if (found && !text_is(value->value, found)) {
                return NULL;
            }
            found = text_copy(arena, value->value);
        }
    }
    return found;
}

// Where the config does not tell: what its text says, or else the engine that it connects to.
static const char *guess_dialect(Worker *worker, const File *file, Config *config) {
    PythonTokens code = python_read(worker->scratch, span_of(file->source));
    const char *infer = config->unread ? written_setting(worker->arena, code, "infer_names") : NULL;
    config->infer_names |= infer && text_is(text_of(infer), "true");
    const char *written = written_setting(worker->arena, code, "dialect");
    const Dialect *engine = config->gateways.items->engine;
    config->dialect_assumed = !written;
    return written ? written : engine ? engine->name : dialect_get(DIALECT_DUCKDB)->name;
}

// A config that holds credentials may be kept out of the repository, which then has a sample of it.
static const char *dialect_of_sample(Worker *worker, const Code *code, Diagnostics *notes) {
    FileList all = files_list(code->folder);
    EACH (File *, file, all) {
        const char *path = (*file)->path;
        if (!text_starts_with(text_of(path), "config") || strchr(path, '/') ||
            !(strstr(path, "template") || strstr(path, "ample") || strstr(path, "dist"))) {
            continue;
        }
        files_read(code->folder, (FileList){file, 1, 0});
        PythonTokens words = (*file)->source
                                 ? python_read(worker->scratch, span_of((*file)->source))
                                 : (PythonTokens){0};
        const char *dialect = written_setting(worker->arena, words, "dialect");
        if (dialect && dialect_find((Text){dialect, strcspn(dialect, ",")})) {
            diagnose(worker->arena, notes, SEVERITY_NOTE, "sample-config", (Span){0},
                     "there is no config, so the dialect is that of %s%s", code->prefix, path);
            return dialect;
        }
    }
    return NULL;
}

// What differs with the environment in model_defaults is taken as it is here, where that can be
// shown. This covers what it would be elsewhere.
static Hash other_defaults(const Yaml *symbols, const Yaml *shown) {
    Hash hash = setting_is_unknown(symbols) ? setting_hash(symbols) : hash_number(0);
    for (uint32_t i = 0; symbols && symbols->kind == YAML_MAP && i < symbols->items.count; i++) {
        const YamlItem *item = &symbols->items.items[i];
        Hash own = setting_hash(item->value);
        bool covered = item->value->kind == YAML_NULL ||
                       word_is_among(item->key->text, "owner audits cron formatting") ||
                       (!word_is_among(item->key->text, "dialect " FURTHER_ENTRIES) &&
                        hash_equal(own, setting_hash(yaml_get(shown, item->key->text.data))));
        hash = covered || !setting_has_symbol(item->value) ? hash : hash_pair(hash, own);
    }
    return hash;
}

// Of all that may change any model in a way that is not followed.
static Hash shared_digest(const Layers *layers, const Config *config, const CodeFile *python) {
    const Yaml *tree = layers->trees[VIEW_SYMBOLS];
    Hash hash = layers->effects;
    static const char *const keys[] = {"loader", "loader_kwargs", FURTHER_ENTRIES};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        hash =
            yaml_get(tree, keys[i]) ? hash_pair(hash, setting_hash(yaml_get(tree, keys[i]))) : hash;
    }
    if (config->unread) {
        const Source *source = config->unread->source;
        const Hash parts[] = {
            python ? code_reached(layers->worker->scratch, python) : config->unread->digest,
            config->dotenv ? secret_digest(text_of(".env"), config->dotenv->text) : hash_number(0),
            source ? environment_digest_named(config->dotenv, source->text) : hash_number(0)};
        hash = hash_list(parts, COUNT_OF(parts));
    }
    return hash;
}

static void read_settings(const Layers *layers, const Yaml *shown, Config *config) {
    const Yaml *here = layers->trees[VIEW_HERE];
    const Yaml *infer = setting_get(setting_get(here, "model_naming"), "infer_names");
    const char *format = yaml_get_string(shown, "time_column_format");
    const char *mode = yaml_get_string(shown, "virtual_environment_mode");
    // A model without a name would not load unless names are inferred.
    config->infer_names =
        infer && (word_is_among(infer->text, "true yes on 1") || setting_has_symbol(infer));
    config->time_column_format = format ? format : "%Y-%m-%d";
    config->environment_mode = mode && !text_is(text_of(mode), "full") ? mode : NULL;
    config->ignore_patterns = yaml_get(here, "ignore_patterns");
    config->schema_mapping = yaml_get(shown, "physical_schema_mapping");
    config->before_all = yaml_get(layers->trees[VIEW_SYMBOLS], "before_all");
    config->after_all = yaml_get(layers->trees[VIEW_SYMBOLS], "after_all");
}

static bool find_files(Worker *worker, Files *files, File **config, File **dotenv,
                       Diagnostics *errors) {
    FileList wanted = {0};
    for (size_t i = 0; i < COUNT_OF(config_names); i++) {
        File *file = files_find(files, config_names[i]);
        if (file) {
            PUSH(worker->scratch, wanted, file);
        }
    }
    if (wanted.count > 1) {
        diagnose(worker->arena, errors, SEVERITY_ERROR, "config", (Span){0},
                 "the project has two configs, %s and %s", wanted.items[0]->path,
                 wanted.items[1]->path)
            ->hint = "remove one; SQLMesh refuses this too";
        return false;
    }
    *config = wanted.count ? wanted.items[0] : NULL;
    *dotenv = files_find(files, ".env");
    if (*dotenv) {
        PUSH(worker->scratch, wanted, *dotenv);
    }
    files_read(files, wanted);
    return true;
}

// Returns whether all of them are understood.
static bool add_layers(Layers *layers, const File *file, const CodeFile *python, const char *prefix,
                       Diagnostics *notes) {
    Arena *arena = layers->worker->arena;
    if (!file->source) {
        diagnose(arena, notes, SEVERITY_WARNING, "config", (Span){0}, "%s%s cannot be read: %s",
                 prefix, file->path, file->error);
    }
    bool understood =
        file->source &&
        (python ? layers_add_python(layers, python, notes)
                : layers_add_yaml(layers, source_with_prefix(arena, prefix, file->source), notes));
    return layers_add_environment(layers, notes) && understood;
}

bool config_load(Worker *worker, Code *code, const LoadOptions *options, bool first_root,
                 Config *config, Diagnostics *notes, Diagnostics *errors) {
    Arena *arena = worker->arena;
    File *file = NULL;
    File *dotenv = NULL;
    if (!find_files(worker, code->folder, &file, &dotenv, errors)) {
        return false;
    }
    *config = (Config){.dotenv = dotenv ? dotenv->source : NULL, .path = file ? file->path : ""};
    if (file && text_ends_with(text_of(file->path), ".py")) {
        code_add(worker, code, (FileList){&file, 1, 0});
    }
    const CodeFile *python = file ? map_get(&code->by_file, map_key(file)) : NULL;
    Layers layers = {worker, code, config->dotenv, .effects = {0}};
    if (file && !add_layers(&layers, file, python, code->prefix, notes)) {
        config->unread = arena_copy(arena, file, sizeof *file);
    }
    const Yaml *shown = layers_shown(&layers);
    const Yaml *defaults[VIEW_HERE + 1];
    read_settings(&layers, shown, config);
    if (!gateways_read(&layers, shown, options, first_root, config, defaults, errors)) {
        return false;
    }
    const char *dialect = yaml_get_string(defaults[VIEW_HERE], "dialect");
    if (file && file->source &&
        (dialect ? text_has_symbol(text_of(dialect)) : python || config->unread)) {
        dialect = guess_dialect(worker, file, config);
        config->dialect_assumed &= !options->dialect;
        if (config->dialect_assumed) {
            diagnose(arena, notes, SEVERITY_WARNING, "unknown-dialect", (Span){0},
                     "%s%s does not spell out one dialect, so %s is assumed", code->prefix,
                     file->path, dialect)
                ->hint = "name it with --dialect";
        }
    }
    dialect =
        file || dialect || options->dialect ? dialect : dialect_of_sample(worker, code, notes);
    Hash shared = shared_digest(&layers, config, python);
    Hash others = other_defaults(defaults[VIEW_SYMBOLS], config->defaults);
    shared = hash_is_zero(others) ? shared : hash_pair(shared, others);
    config->shared = hash_is_zero(shared)
                         ? (Span){0}
                         : span_of(source_new(arena, NULL, digest_text(arena, shared)));
    const Hash parts[] = {config->digest,
                          shared,
                          setting_hash(layers.trees[VIEW_SYMBOLS]),
                          setting_hash(layers.trees[VIEW_HERE]),
                          setting_hash(shown),
                          dotenv ? dotenv->digest : hash_number(0)};
    config->digest = hash_list(parts, COUNT_OF(parts));
    const char *told = yaml_get_string(config->defaults, "dialect");
    return choose_dialect(arena, dialect, told ? told : dialect, options, config, errors);
}

const Gateway *config_gateway(const Config *config, const Name *name) {
    EACH (const Gateway, gateway, config->gateways) {
        if (gateway->name == name->lower) {
            return gateway;
        }
    }
    return NULL;
}

// Matches part by part. Where `deep`, a part that is `**` stands for any number of parts.
static bool glob_matches(const char *pattern, const char *path, bool deep, unsigned *steps) {
    char own[256];
    char other[256];
    size_t own_length = strcspn(pattern, "/");
    size_t other_length = strcspn(path, "/");
    if (++*steps > 10000 || own_length >= sizeof own || other_length >= sizeof other) {
        return false;
    }
    const char *next_pattern = pattern[own_length] ? pattern + own_length + 1 : NULL;
    const char *next_path = path[other_length] ? path + other_length + 1 : NULL;
    *(char *)mempcpy(own, pattern, own_length) = '\0';
    *(char *)mempcpy(other, path, other_length) = '\0';
    if (deep && strcmp(own, "**") == 0) {
        return !next_pattern || glob_matches(next_pattern, path, deep, steps) ||
               (next_path && glob_matches(pattern, next_path, deep, steps));
    }
    if (fnmatch(own, other, FNM_NOESCAPE) != 0) {
        return false;
    }
    return next_pattern && next_path ? glob_matches(next_pattern, next_path, deep, steps)
                                     : !next_pattern && !next_path;
}

bool config_ignores(const Config *config, const char *path) {
    if (!config->ignore_patterns) {
        return false;
    }
    EACH (const YamlItem, item, config->ignore_patterns->items) {
        const char *pattern = item->value->text.data;
        pattern += text_starts_with(item->value->text, "./") ? 2 : 0;
        unsigned steps = 0;
        if (glob_matches(pattern, path, true, &steps)) {
            return true;
        }
        for (const char *tail = strchr(path, '/'); tail; tail = strchr(tail + 1, '/')) {
            if (glob_matches(pattern, tail + 1, false, &steps)) {
                return true;
            }
        }
    }
    return false;
}
