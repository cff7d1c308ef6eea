// The adapter and the targets, from profiles.yml. Its credentials are never looked at.
#include "project/dbt/context.h"

// The settings that tell where tables are built, and those that may change what a query gives.
static const char place_keys[] = "database dbname project catalog schema dataset path";
static const char effective_keys[] = "settings session_properties server_side_parameters "
                                     "custom_settings timezone search_path attach extensions";

typedef struct {
    const Yaml *yaml;
    bool committed;    // the project has it, so that both sides of a diff have their own
    const char *fault; // says which file of the project's is not valid, without quoting it. Or NULL
} Profile;

static const Yaml *profile_in_folder(const Manifest *manifest, const char *folder,
                                     const char *name) {
    Arena *arena = manifest->worker->arena;
    Diagnostics unwanted = {0}; // they would quote its lines
    Files *files = folder ? files_attach(manifest->pool, folder, NULL, NULL, &unwanted) : NULL;
    File *file = files ? files_find(files, "profiles.yml") : NULL;
    const Source *source = file ? files_source(files, file, &unwanted) : NULL;
    files_close(files);
    return source ? yaml_get(yaml_read_loosely(arena, source, &unwanted), name) : NULL;
}

static Profile find_profile(const Manifest *manifest) {
    static const char *const folders[] = {"", "profile", "profiles", ".dbt", "config", ".."};
    Arena *arena = manifest->worker->arena;
    const char *name = text_copy(
        arena, object_text(setting_plain(manifest, yaml_get(manifest->root->project, "profile"),
                                         ENVIRONMENT_VALUE)));
    const char *home = getenv("HOME");
    const char *fault = NULL;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        Diagnostics unwanted = {0};
        const Yaml *own = yaml_get(
            project_yaml(manifest, path_join(arena, folders[i], "profiles.yml"), &unwanted), name);
        if (own) {
            return (Profile){own, true, NULL};
        }
        Location at = span_locate(unwanted.count ? unwanted.items->span : (Span){0});
        if (at.path && !fault) {
            fault = text_format(arena, "%s is not valid YAML at line %u", at.path, at.line);
        }
    }
    const Yaml *own = profile_in_folder(manifest, getenv("DBT_PROFILES_DIR"), name);
    return (Profile){
        own ? own : profile_in_folder(manifest, home ? path_join(arena, home, ".dbt") : NULL, name),
        false, fault};
}

// DuckDB calls a database after its file.
static Object database_of_file(Arena *arena, Object path) {
    const char *name = path_name(text_copy(arena, object_text(path)));
    const char *dot = strrchr(name, '.');
    return path.kind != OBJECT_STRING || path.symbolic || strchr(name, ':')
               ? object_is(path, ":memory:") ? object_word("memory") : UNDEFINED
               : object_string((Text){name, dot ? (size_t)(dot - name) : strlen(name)});
}

static bool is_credential(Text key) {
    return strstr(key.data, "pass") || strstr(key.data, "secret") || strstr(key.data, "token") ||
           strstr(key.data, "key");
}

static DbtTarget read_target(Manifest *manifest, YamlItem output, bool committed) {
    Worker *worker = manifest->worker;
    Arena *arena = worker->arena;
    DbtTarget target = {
        intern(worker, output.key->text), dict_new(arena), dict_new(arena), dict_new(arena), {0}};
    EACH (const YamlItem, item, output.value->items) {
        Text key = item->key ? item->key->text : text_of("");
        bool places = word_is_among(key, place_keys);
        if (committed && (places || word_is_among(key, effective_keys))) {
            Hash parts[] = {hash_text(key), object_hash(object_of_yaml(arena, item->value))};
            target.written.low += hash_list(parts, COUNT_OF(parts)).low;
        }
        if (committed && !places && !is_credential(key)) {
            Hash hash = object_hash(setting_plain(manifest, item->value, ENVIRONMENT_DIGEST));
            hash = hash_pair(hash, target.name->hash);
            hash = secret_digest(key, (Text){(const char *)&hash, sizeof hash});
            dict_put(arena, target.others, object_string(key), object_integer((int64_t)hash.low));
        }
        if (places || word_is_among(key, "role warehouse")) {
            const char *field = word_is_among(key, "schema dataset") ? "schema"
                                : places                             ? "database"
                                                                     : key.data;
            Object value = setting_plain(manifest, item->value, ENVIRONMENT_NAME);
            Object here = setting_plain(manifest, item->value, ENVIRONMENT_DIGEST);
            if (!object_equal(value, here)) {
                dict_set(arena, target.environment, field, here);
            }
            if (!text_is(key, "path") || !dict_get(target.settings, field).kind) {
                dict_set(arena, target.settings, field,
                         text_is(key, "path") ? database_of_file(arena, value) : value);
            }
        }
    }
    if (manifest->adapter->dialect == DIALECT_DUCKDB && !dict_get(target.settings, "schema").kind) {
        dict_set(arena, target.settings, "schema", object_word("main"));
    }
    return target;
}

static bool is_chosen(const Manifest *manifest, const YamlItem *output) {
    const char *chosen = manifest->options->target;
    return output->key && output->value->kind == YAML_MAP &&
           (!chosen || !strcmp(chosen, output->key->text.data));
}

static Text type_of(const Manifest *manifest, const YamlItem *output) {
    return object_text(setting_plain(manifest, yaml_get(output->value, "type"), ENVIRONMENT_VALUE));
}

static bool refuse(Manifest *manifest, const char *message, const char *example) {
    Arena *arena = manifest->worker->arena;
    diagnose(arena, manifest->errors, SEVERITY_ERROR, "no-dialect", (Span){0}, "%s", message)
        ->hint = text_format(arena, "add a line such as `dialect: %s` to %s, or pass --dialect",
                             example, path_join(arena, manifest->input->folder, "lineage.yaml"));
    return false;
}

// What the project's linter is set to is a good guess, but may be one of several that it runs on.
static const char *likely_dialect(const Manifest *manifest) {
    File *file = project_file(manifest, ".sqlfluff");
    const Adapter *adapter = adapter_named_in(manifest->input->files, file, "dialect");
    return adapter ? adapter->name : "snowflake";
}

static bool choose_adapter(Manifest *manifest, const Yaml *outputs, const char *fault) {
    const DbtInput *input = manifest->input;
    const Adapter *first = NULL;
    const Adapter *second = NULL;
    Text foreign = {0};
    for (uint32_t i = 0; outputs && i < outputs->items.count; i++) {
        const YamlItem *output = &outputs->items.items[i];
        const Adapter *own =
            is_chosen(manifest, output) ? adapter_find(type_of(manifest, output)) : NULL;
        foreign = is_chosen(manifest, output) && !own ? type_of(manifest, output) : foreign;
        own = own && (!input->dialect || own->dialect == input->dialect->id) ? own : NULL;
        own = own && manifest->suggested && own->dialect != manifest->suggested->dialect &&
                      outputs->items.count > 1
                  ? NULL
                  : own;
        second = first && own && own->dialect != first->dialect ? own : second;
        first = first ? first : own;
    }
    if (second) {
        return refuse(
            manifest,
            text_format(manifest->worker->arena,
                        "the profile has targets on both %s and %s; name one with --target",
                        first->name, second->name),
            second->name);
    }
    const Adapter *suggested =
        manifest->suggested &&
                (!input->dialect || manifest->suggested->dialect == input->dialect->id)
            ? manifest->suggested
            : NULL;
    manifest->adapter = first            ? first
                        : suggested      ? suggested
                        : input->adapter ? adapter_find(text_of(input->adapter))
                                         : NULL;
    if (!first && foreign.length && !text_has_symbol(foreign) && input->dialect) {
        manifest->adapter = adapter_like(manifest->worker->arena, foreign, input->dialect);
    }
    manifest->adapter = manifest->adapter || !input->dialect ? manifest->adapter
                                                             : adapter_of_dialect(input->dialect);
    if (!manifest->adapter && manifest->other) {
        manifest->adapter = manifest->other->adapter;
    }
    if (!manifest->adapter) {
        return refuse(manifest,
                      foreign.length ? "the profile's adapter has no dialect of its own here"
                      : fault        ? fault
                              : "no profiles.yml tells which warehouse this dbt project is for",
                      foreign.length ? "postgres" : likely_dialect(manifest));
    }
    const Dialect *named = dialect_find(text_of(manifest->adapter->name));
    manifest->dialect = input->dialect ? input->dialect
                        : named        ? named
                                       : dialect_get(manifest->adapter->dialect);
    return true;
}

bool profile_read(Manifest *manifest) {
    Profile profile = manifest->root->project ? find_profile(manifest) : (Profile){0};
    Buffer lines = {0};
    const Yaml *outputs = yaml_get(profile.yaml, "outputs");
    if (!manifest->adapter && !choose_adapter(manifest, outputs, profile.fault)) {
        return false;
    }
    for (uint32_t i = 0; outputs && i < outputs->items.count; i++) {
        if (is_chosen(manifest, &outputs->items.items[i])) {
            DbtTarget target = read_target(manifest, outputs->items.items[i], profile.committed);
            PUSH(manifest->worker->arena, manifest->targets, target);
            if (profile.committed) {
                buffer_format(&lines, "%s %016llx\n", target.name->text,
                              (unsigned long long)target.written.low);
            }
        }
    }
    const Name *usual =
        object_name(manifest->worker,
                    setting_plain(manifest, yaml_get(profile.yaml, "target"), ENVIRONMENT_DEFAULT));
    EACH (const DbtTarget, target, manifest->targets) {
        manifest->usual =
            target->name == usual && !manifest->options->target ? target : manifest->usual;
    }
    manifest->profile = buffer_finish(&lines, manifest->worker->arena);
    // A profile that git ignores is in the working tree alone, and serves both sides.
    if (!profile.committed && manifest->other && manifest->other->profile.length) {
        manifest->targets = manifest->other->targets;
        manifest->usual = manifest_is_json(manifest) ? manifest->usual : manifest->other->usual;
    }
    EACH (const DbtTarget, target, manifest->targets) {
        EACH_ENTRY (entry, target->others) {
            manifest->targets_digest.low += (uint64_t)entry->value.integer;
        }
    }
    return true;
}
