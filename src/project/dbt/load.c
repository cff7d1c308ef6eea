// Takes each side through the stages of manifest.h.
#include "project/dbt/context.h"

#include <unistd.h>

enum {
    NEWEST_MANIFEST = 12,
};

// The N of ".../manifest/vN.json", or 0.
static long manifest_version(const char *schema_version) {
    const char *found = schema_version ? strstr(schema_version, "/manifest/v") : NULL;
    return found ? strtol(found + strlen("/manifest/v"), NULL, 10) : 0;
}

bool dbt_is_manifest(Text head) {
    char value[128];
    if (json_peek(head, "dbt_schema_version", 2, value)) {
        return manifest_version(value) > 0;
    }
    // With its keys sorted, a manifest starts with this one, and its metadata may be far off.
    return json_peek(head, "child_map", 1, value);
}

// Each value is YAML, as in dbt's --vars.
static Object read_overrides(Arena *arena, const LoadOptions *options) {
    Object overrides = dict_new(arena);
    for (size_t i = 0; i < options->variable_count; i++) {
        const char *binding = options->variables[i];
        Text name = {binding, strcspn(binding, "=")};
        Text text = text_of(binding + name.length + 1);
        Diagnostics unwanted = {0};
        Object value =
            text.length
                ? object_of_yaml(arena,
                                 yaml_read_loosely(arena, source_new(arena, NULL, text), &unwanted))
                : UNDEFINED;
        bool as_written = !value.kind || (value.kind == OBJECT_DICT && *text.data != '{') ||
                          (value.kind == OBJECT_STRING && !strchr("'\"", *text.data));
        dict_put(arena, overrides, object_string(name), as_written ? object_string(text) : value);
    }
    return overrides;
}

// ---- A manifest

static bool check_version(const Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    const char *path = manifest->input->manifest.path;
    long version = manifest_version(manifest->info.schema_version.data);
    if (version <= 0) {
        diagnose(arena, manifest->errors, SEVERITY_ERROR, "not-a-manifest", (Span){0},
                 "%s is not a dbt manifest: metadata.dbt_schema_version does not name one", path)
            ->hint = "`dbt compile` writes one to target/manifest.json";
    } else if (version > NEWEST_MANIFEST) {
        diagnose(arena, &manifest->project->diagnostics, SEVERITY_WARNING, "manifest-version",
                 (Span){0}, "%s is a manifest of version %ld; it is read as one of version %d",
                 path, version, NEWEST_MANIFEST)
            ->hint = "upgrade lineage";
    }
    return version > 0;
}

static void take_adapter(Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    Text name = manifest->info.adapter;
    const Dialect *given = manifest->input->dialect;
    manifest->dialect = given ? given : name.length ? dialect_find(name) : NULL;
    if (!manifest->dialect) {
        manifest->dialect = dialect_get(name.length ? DIALECT_POSTGRES : DIALECT_DUCKDB);
        diagnose(
            arena, &manifest->project->diagnostics, SEVERITY_WARNING, "unknown-adapter", (Span){0},
            "the manifest's adapter \"%.*s\" has no dialect of its own, so its SQL is read as %s",
            TEXT_ARGS(name), manifest->dialect->name)
            ->hint = "choose the nearest with --dialect";
    }
    manifest->adapter = !name.length         ? adapter_of_dialect(manifest->dialect)
                        : adapter_find(name) ? adapter_find(name)
                                             : adapter_like(arena, name, manifest->dialect);
}

// It has no variables, and no order of dispatch. Those of the project around it serve, or else the
// other side's.
static void borrow_settings(Manifest *manifest) {
    const Manifest *other =
        manifest->other && !manifest_is_json(manifest->other) ? manifest->other : NULL;
    manifest->knowledge = manifest->root->project ? VARIABLES_KNOWN
                          : other                 ? VARIABLES_ASSUMED
                                                  : VARIABLES_UNKNOWN;
    if (other && !manifest->targets.count) {
        manifest->targets = other->targets;
    }
    if (manifest->root->project) {
        layout_read_installed(manifest);
    }
    EACH (Package *, package, manifest->packages) {
        const Package *same =
            other ? map_get(&other->packages_by_name, map_key((*package)->name)) : NULL;
        if (same && !(*package)->project) {
            (*package)->project = same->project;
            (*package)->vars = same->vars;
        }
    }
}

static void read_json(Worker *worker, void *context, size_t index) {
    Manifest *manifest = (Manifest *)context + index;
    Worker *main = manifest->worker;
    manifest->worker = worker;
    if (manifest_is_json(manifest) && manifest_read(manifest) && check_version(manifest)) {
        take_adapter(manifest);
    }
    manifest->worker = main;
}

// ---- Both kinds

static bool read_project_file(Manifest *manifest) {
    if (!manifest_is_json(manifest)) {
        return layout_read_project(manifest);
    }
    const File *file = project_file(manifest, DBT_PROJECT);
    const File *apart = project_file(manifest, "vars.yml");
    Diagnostics *errors = manifest->errors;
    manifest->errors = &(Diagnostics){0}; // it is only of help
    if (file && project_file_is_current(manifest, file) &&
        (!apart || project_file_is_current(manifest, apart))) {
        layout_read_project(manifest);
    }
    manifest->errors = errors;
    return true;
}

// Git does not have the packages, so a side without any takes the other's.
static void share_packages(Manifest *manifests) {
    for (int side = 0; side < 2; side++) {
        const char *own = manifests[side].install_folder;
        const char *other = manifests[!side].install_folder;
        if (own && other && access(own, F_OK) != 0 && !manifest_is_json(&manifests[side])) {
            manifests[side].install_folder = other;
        }
    }
}

static bool parse(Manifest *manifest) {
    if (manifest_is_json(manifest)) {
        profile_read(manifest);
        borrow_settings(manifest);
        manifest_parse(manifest);
        return true;
    }
    if (!profile_read(manifest)) {
        return false;
    }
    layout_find_packages(manifest);
    if (!layout_read_files(manifest)) {
        return false;
    }
    source_parse(manifest);
    return true;
}

static void name(Manifest *manifest) {
    manifest->project->dialect = manifest->dialect;
    nodes_index(manifest);
    nodes_name(manifest);
    if (manifest->input->catalog.path) {
        catalog_read(manifest);
    }
    seeds_read(manifest);
}

// Templates that ask for columns must get the same answer on both sides.
static void share_columns(const Manifest *old_side, const Manifest *new_side) {
    EACH (DbtNode *const, node, new_side->nodes) {
        const DbtNode *before = manifest_find(old_side, (*node)->model->id);
        if (before) {
            columns_share(before->model, (*node)->model);
        }
    }
}

static void compile(Manifest *manifest, const Manifest *earlier) {
    if (manifest_is_json(manifest)) {
        variables_learn_from_sql(manifest);
    }
    nodes_compile(manifest, earlier);
    tests_add(manifest);
    readers_add(manifest);
    project_finish(manifest->worker, manifest->project);
}

bool dbt_load(Pool *pool, const DbtInput *inputs, size_t count, const LoadOptions *options,
              Project **projects, Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Manifest *manifests = NEW_ARRAY(worker->arena, Manifest, count);
    Diagnostics errors[2] = {0};
    bool loaded = true;
    for (size_t i = 0; i < count; i++) {
        manifests[i] = (Manifest){.pool = pool,
                                  .worker = worker,
                                  .input = &inputs[i],
                                  .options = options,
                                  .errors = &errors[i],
                                  .install_path = "dbt_packages",
                                  .overrides = read_overrides(worker->arena, options),
                                  .keeps_attempts = count > 1 || inputs[i].revision,
                                  .faces_source = count > 1 && !inputs[!i].manifest.path};
        manifests[i].project =
            arena_copy(worker->arena, &(Project){.kind = PROJECT_DBT, .root = ""}, sizeof(Project));
        manifests[i].project->memo = &manifests[i];
        manifests[i].other = inputs[i].earlier ? inputs[i].earlier->memo : NULL;
        loaded = loaded && read_project_file(&manifests[i]);
    }
    if (loaded) {
        pool_run(pool, count, read_json, manifests);
    }
    // The working tree's source goes first. The other side then needs only what differs from it.
    size_t first =
        count > 1 && !(manifest_is_json(&manifests[1]) && !manifest_is_json(&manifests[0]));
    if (count > 1) {
        share_packages(manifests);
        manifests[!first].other = &manifests[first];
        manifests[first].suggested = manifests[!first].adapter;
    }
    for (size_t turn = 0; turn < count; turn++) {
        Manifest *manifest = &manifests[turn ? !first : first];
        loaded = loaded && !diagnostics_have_error(&errors[0]) &&
                 !diagnostics_have_error(&errors[1]) && parse(manifest);
        if (loaded) {
            name(manifest);
        }
    }
    if (loaded && count > 1) {
        share_columns(&manifests[0], &manifests[1]);
    }
    for (size_t i = 0; loaded && i < count; i++) {
        const Project *earlier = inputs[i].earlier;
        compile(&manifests[i], i ? &manifests[0] : earlier ? earlier->memo : NULL);
    }
    for (size_t turn = count; turn--;) {
        layout_close(&manifests[turn ? !first : first]);
    }
    for (size_t i = 0; i < count; i++) {
        diagnostics_append(worker->arena, diagnostics, &errors[i]);
        projects[i] = loaded ? manifests[i].project : NULL;
    }
    return loaded;
}
