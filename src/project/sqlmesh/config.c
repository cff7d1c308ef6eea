#include "project/sqlmesh/config.h"

#include "base/suggest.h"
#include "project/sqlmesh/layers.h"
#include "project/sqlmesh/python.h"
#include "project/sqlmesh/values.h"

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

const Source *source_with_prefix(Arena *arena, const char *prefix, const Source *source) {
    if (!*prefix) {
        return source;
    }
    Source *copy = arena_copy(arena, source, sizeof *source);
    copy->path = text_format(arena, "%s%s", prefix, source->path);
    return copy;
}

static Hash hash_yaml(Hash hash, const Yaml *yaml) {
    if (!yaml) {
        return hash_pair(hash, hash_number(0));
    }
    const Hash parts[] = {hash, hash_number(value_of_yaml(yaml).kind), hash_text(yaml->text),
                          hash_number(yaml->items.count)};
    hash = hash_list(parts, COUNT_OF(parts));
    EACH (const YamlItem, item, yaml->items) {
        hash = hash_yaml(hash_yaml(hash, item->key), item->value);
    }
    return hash;
}

static const Name *default_catalog(Worker *worker, const Yaml *connection) {
    const char *type = yaml_get_string(connection, "type");
    const char *database = yaml_get_string(connection, "database");
    if (type && word_is_among(text_of(type), "duckdb motherduck")) {
        const Yaml *catalogs = yaml_get(connection, "catalogs");
        if (!database && catalogs && catalogs->kind == YAML_MAP && catalogs->items.count) {
            return intern(worker, catalogs->items.items[0].key->text);
        }
        if (!database || strcmp(database, ":memory:") == 0) {
            return intern_string(worker, "memory");
        }
        database += text_starts_with(text_of(database), "md:") ? strlen("md:") : 0;
        const char *file = strrchr(database, '/') ? strrchr(database, '/') + 1 : database;
        size_t length = strcspn(file, "?");
        const char *dot = memrchr(file, '.', length);
        return intern(worker, (Text){file, dot && dot > file ? (size_t)(dot - file) : length});
    }
    // These engines have no catalogs: their `database` is a schema.
    if (type && word_is_among(text_of(type), "mysql clickhouse")) {
        return NULL;
    }
    static const char *const keys[] = {"project", "catalog", "database", "db", "catalog_name"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *name = yaml_get_string(connection, keys[i]);
        if (name && strcmp(name, "None") != 0) {
            return intern_string(worker, name);
        }
    }
    return NULL;
}

// A token may follow the name of a database: md:shop?motherduck_token=...
static Hash hash_address(Hash hash, const Yaml *address) {
    if (!address) {
        return hash_pair(hash, hash_number(0));
    }
    const char *text = address->text.data;
    size_t length = strcspn(text, "?");
    const char *secret = strcasestr(text, "password=");
    length = secret && secret < text + length ? (size_t)(secret - text) : length;
    hash = hash_pair(hash, hash_text((Text){text, length}));
    EACH (const YamlItem, item, address->items) {
        const char *key = item->key ? item->key->text.data : "";
        if (!text_hints_at_secret(text_of(key))) {
            hash = hash_address(hash_pair(hash, hash_text(text_of(key))), item->value);
        }
    }
    return hash;
}

static Text session_settings(Arena *arena, const Yaml *connection) {
    static const char *const keys[] = {"session_parameters",  "session_configuration",
                                       "connector_config",    "session_properties",
                                       "connection_settings", "config"};
    Buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Yaml *settings = yaml_get(connection, keys[i]);
        for (uint32_t at = 0; settings && settings->kind == YAML_MAP && at < settings->items.count;
             at++) {
            buffer_format(&names, "%s ", settings->items.items[at].key->text.data);
        }
    }
    return buffer_finish(&names, arena);
}

static Span connection_digest(Arena *arena, const Yaml *connection) {
    static const char *const keys[] = {
        "type",     "host",      "account",          "server_hostname",    "project",
        "catalog",  "database",  "catalogs",         "session_parameters", "session_configuration",
        "timezone", "charset",   "connector_config", "session_properties", "connection_settings",
        "db",       "collation",
    };
    if (!connection) {
        return (Span){0};
    }
    Hash hash = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        hash = hash_address(hash, yaml_get(connection, keys[i]));
    }
    const Yaml *spark = yaml_get(connection, "config");
    hash = spark ? hash_address(hash, spark) : hash;
    const char *type = yaml_get_string(connection, "type");
    const char *digest =
        text_format(arena, "%s %016llx", type ? type : "", (unsigned long long)hash.low);
    return span_of(source_new(arena, NULL, text_of(digest)));
}

static const char *unset_within(const Layers *layers, const YamlItem *item) {
    Buffer names = {0};
    EACH (const UnsetVariable, unset, layers->unset) {
        if (unset->rendered == item->key->at.source && unset->offset >= item->key->at.start &&
            unset->offset <= item->value->at.end + 1) {
            buffer_format(&names, "%s%.*s", names.length ? ", " : "", TEXT_ARGS(unset->name));
        }
    }
    return names.length ? buffer_finish(&names, layers->worker->arena).data : NULL;
}

static void add_variables(const Layers *layers, Gateway *gateway, const Yaml *map) {
    Worker *worker = layers->worker;
    if (!map || map->kind != YAML_MAP) {
        return;
    }
    EACH (const YamlItem, item, map->items) {
        Variable variable = {intern(worker, item->key->text)->lower, item->value,
                             unset_within(layers, item)};
        PUSH(worker->arena, gateway->variables, variable);
    }
}

// The value of --var NAME=VALUE is YAML, or else a string.
static Variable read_option(Worker *worker, const char *option) {
    size_t length = strcspn(option, "=");
    Text text = text_of(option + length + (option[length] != '\0'));
    text.data = text_copy(worker->arena, text);
    Diagnostics ignored = {0};
    const Yaml *value =
        yaml_read(worker->arena, source_new(worker->arena, "--var", text), &ignored);
    bool as_written =
        value && text.length && (strchr("[{'\"", text.data[0]) || text_equal(value->text, text));
    if (!as_written) {
        Yaml string = {.kind = YAML_SCALAR, .text = text, .quoted = true};
        value = arena_copy(worker->arena, &string, sizeof string);
    }
    return (Variable){intern(worker, (Text){option, length})->lower, value, NULL};
}

static void add_gateway(const Layers *layers, const LoadOptions *options, Config *config,
                        const Name *name, const Yaml *settings) {
    Worker *worker = layers->worker;
    const Yaml *connection = yaml_get(settings, "connection");
    connection = connection ? connection : yaml_get(layers->tree, "default_connection");
    Gateway gateway = {.name = name,
                       .catalog = default_catalog(worker, connection),
                       .connection = connection_digest(worker->arena, connection),
                       .settings = session_settings(worker->arena, connection)};
    add_variables(layers, &gateway, yaml_get(layers->tree, "variables"));
    add_variables(layers, &gateway, yaml_get(settings, "variables"));
    for (size_t i = 0; i < options->variable_count; i++) {
        PUSH(worker->arena, gateway.variables, read_option(worker, options->variables[i]));
    }
    if (name) {
        Yaml value = {.kind = YAML_SCALAR, .text = name_text(name), .quoted = true};
        PUSH(worker->arena, gateway.variables,
             (Variable){intern_string(worker, "gateway"),
                        arena_copy(worker->arena, &value, sizeof value), NULL});
    }
    EACH (Variable, variable, gateway.variables) {
        *map_slot(worker->arena, &gateway.variables_by_name, map_key(variable->name)) = variable;
        const Hash parts[] = {hash_yaml(config->digest, variable->value), variable->name->hash,
                              hash_text(text_of(variable->unset ? variable->unset : ""))};
        config->digest = hash_list(parts, COUNT_OF(parts));
    }
    PUSH(worker->arena, config->gateways, gateway);
}

static const YamlItem *find_gateway(Worker *worker, const Yaml *gateways, const char *wanted) {
    const Name *name = intern_string(worker, wanted)->lower;
    EACH (const YamlItem, item, gateways->items) {
        if (intern(worker, item->key->text)->lower == name) {
            return item;
        }
    }
    return NULL;
}

static bool read_gateways(const Layers *layers, const LoadOptions *options, bool first_root,
                          Config *config, Diagnostics *errors) {
    Worker *worker = layers->worker;
    const Yaml *gateways = yaml_get(layers->tree, "gateways");
    const char *wanted =
        options->gateway ? options->gateway : yaml_get_string(layers->tree, "default_gateway");
    // config.py may select any of the gateways in the user's own config.
    gateways = config->unread && !wanted ? NULL : gateways;
    if (!gateways || gateways->kind != YAML_MAP || !gateways->items.count ||
        yaml_get(gateways, "connection")) {
        wanted = !wanted && layers->tree && !config->unread ? "" : wanted;
        add_gateway(layers, options, config, wanted ? intern_string(worker, wanted)->lower : NULL,
                    gateways);
        return true;
    }
    const YamlItem *selected = find_gateway(worker, gateways, wanted ? wanted : "");
    if (!selected && wanted && first_root && !config->unread) {
        Suggestion near = {.typed = text_of(wanted)};
        EACH (const YamlItem, item, gateways->items) {
            suggestion_offer(&near, item->key->text.data);
        }
        diagnose(worker->arena, errors, SEVERITY_ERROR, "unknown-gateway", (Span){0},
                 "the config has no gateway called %s", wanted)
            ->hint = near.best ? text_format(worker->arena, "did you mean %s?", near.best)
                               : "name one of the config's gateways with --gateway";
        return false;
    }
    selected = selected ? selected : gateways->items.items;
    add_gateway(layers, options, config, intern(worker, selected->key->text)->lower,
                selected->value);
    EACH (const YamlItem, item, gateways->items) {
        if (item != selected) {
            add_gateway(layers, options, config, intern(worker, item->key->text)->lower,
                        item->value);
        }
    }
    config->defaults =
        layers_merge(worker->arena, config->defaults, yaml_get(selected->value, "model_defaults"));
    return true;
}

// "snowflake,normalization_strategy=case_insensitive" is Snowflake with other rules of case.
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
            changed->column_case = changed->table_case = rules[i].rule;
            return changed;
        }
    }
    return dialect;
}

static bool choose_dialect(Arena *arena, const char *named, const LoadOptions *options,
                           Config *config, Diagnostics *errors) {
    if (options->dialect || !named || !*named) {
        config->dialect = options->dialect ? options->dialect : dialect_get(DIALECT_DUCKDB);
        return true;
    }
    Text name = text_trim((Text){named, strcspn(named, ",")});
    const Dialect *dialect = dialect_find(name);
    if (!dialect) {
        diagnose(arena, errors, SEVERITY_ERROR, "unknown-dialect", (Span){0},
                 "the project's dialect, %.*s, is not supported", TEXT_ARGS(name))
            ->hint = "name the nearest one with --dialect";
        return false;
    }
    config->dialect_options = strchr(named, ',') ? strchr(named, ',') + 1 : NULL;
    config->dialect = with_options(arena, dialect, config->dialect_options);
    return true;
}

// The value of `key=` or `key:` in a config that is not understood, if it is a constant and the
// same everywhere.
static const char *python_setting(Arena *arena, PythonTokens code, const char *key) {
    const char *found = NULL;
    for (uint32_t at = 0; at + 2 < code.count; at++) {
        const PythonToken *value = &code.items[at + 2];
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

static void read_settings(const Yaml *tree, Config *config) {
    const Yaml *infer = yaml_get(yaml_get(tree, "model_naming"), "infer_names");
    const char *format = yaml_get_string(tree, "time_column_format");
    const char *mode = yaml_get_string(tree, "virtual_environment_mode");
    config->defaults = yaml_get(tree, "model_defaults");
    config->infer_names = infer && word_is_among(infer->text, "true yes on 1");
    config->time_column_format = format ? format : "%Y-%m-%d";
    config->environment_mode = mode && !text_is(text_of(mode), "full") ? mode : NULL;
    config->ignore_patterns = yaml_get(tree, "ignore_patterns");
    config->schema_mapping = yaml_get(tree, "physical_schema_mapping");
    config->before_all = yaml_get(tree, "before_all");
    config->after_all = yaml_get(tree, "after_all");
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

bool config_load(Worker *worker, Files *files, const char *prefix, const LoadOptions *options,
                 bool first_root, Config *config, Diagnostics *notes, Diagnostics *errors) {
    Arena *arena = worker->arena;
    File *file = NULL;
    File *dotenv = NULL;
    if (!find_files(worker, files, &file, &dotenv, errors)) {
        return false;
    }
    *config = (Config){.dotenv = dotenv ? dotenv->source : NULL};
    Layers layers = {.worker = worker, .dotenv = config->dotenv};
    bool python = file && text_ends_with(text_of(file->path), ".py");
    bool understood = !python;
    if (file && !file->source) {
        diagnose(arena, notes, SEVERITY_WARNING, "config", (Span){0}, "%s%s cannot be read: %s",
                 prefix, file->path, file->error);
        understood = false;
    } else if (python) {
        diagnose(arena, notes, SEVERITY_NOTE, "python-config", (Span){0},
                 "%sconfig.py is not run: its variables are unknown, and any change to it "
                 "rebuilds every model",
                 prefix)
            ->hint = EXACT_ROUTE;
    } else if (file) {
        understood =
            layers_add_file(&layers, source_with_prefix(arena, prefix, file->source), notes);
    }
    if (file && !(layers_add_environment(&layers, notes) && understood)) {
        config->unread = arena_copy(arena, file, sizeof *file);
    }
    read_settings(layers.tree, config);
    if (!read_gateways(&layers, options, first_root, config, errors)) {
        return false;
    }
    const char *dialect = yaml_get_string(config->defaults, "dialect");
    if (config->unread && file->source && !dialect) {
        PythonTokens code = python_read(worker->scratch, span_of(file->source));
        const char *infer = python_setting(arena, code, "infer_names");
        config->infer_names |= infer && text_is(text_of(infer), "true");
        dialect = python_setting(arena, code, "dialect");
        if (!dialect && !options->dialect) {
            diagnose(arena, notes, SEVERITY_WARNING, "unknown-dialect", (Span){0},
                     "%s%s does not spell out one dialect, so DuckDB's is assumed", prefix,
                     file->path)
                ->hint = "name it with --dialect";
        }
    }
    const Hash parts[] = {hash_yaml(config->digest, layers.tree),
                          config->unread ? file->digest : hash_number(0),
                          dotenv ? dotenv->digest : hash_number(0)};
    config->digest = hash_list(parts, COUNT_OF(parts));
    return choose_dialect(arena, dialect, options, config, errors);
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
