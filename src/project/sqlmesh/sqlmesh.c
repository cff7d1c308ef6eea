// Finds a project's files, reads each on some thread, and puts the models together.
#include "project/sqlmesh/sqlmesh.h"

#include "project/sqlmesh/draft.h"

enum {
    // How many files are read to find a MODEL block, and how many of them at first.
    FIRST_SAMPLE = 1,
    LARGEST_SAMPLE = 64,
};

static bool is_under(const File *file, const char *folder, const char *extension) {
    Text path = text_of(file->path);
    return text_starts_with(path, folder) && text_ends_with(path, extension);
}

static bool declares_model(const File *file) {
    const Source *source = file->source;
    return source && (is_under(file, "", ".sql") ? model_file_has_header(source)
                                                 : strstr(source->text.data, "sqlmesh") &&
                                                       strstr(source->text.data, "@model("));
}

static bool has_models(const Files *files) {
    FileList all = files_list(files);
    EACH (File *, file, all) {
        if (is_under(*file, "models/", "") || is_under(*file, "external_models", ".yaml")) {
            return true;
        }
    }
    return false;
}

bool sqlmesh_recognise(Files *files) {
    File *config = config_file(files);
    // SQLMesh can also run a dbt project, whose models are not in its own form.
    if (config && has_models(files) && !files_find(files, "dbt_project.yml")) {
        files_read(files, (FileList){&config, 1, 0});
        const char *text = config->source ? config->source->text.data : "";
        if (strstr(text, "model_defaults") || strstr(text, "gateways") || strstr(text, "sqlmesh") ||
            text_starts_with(text_of(config->path), "sqlmesh.")) {
            return true;
        }
    }
    File *sample[LARGEST_SAMPLE];
    uint32_t count = 0;
    FileList all = files_list(files);
    EACH (File *, file, all) {
        if (count < LARGEST_SAMPLE &&
            (is_under(*file, "models/", ".sql") || is_under(*file, "models/", ".py"))) {
            sample[count++] = *file;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        files_read(files, (FileList){sample, i < FIRST_SAMPLE ? FIRST_SAMPLE : count, 0});
        if (declares_model(sample[i])) {
            return true;
        }
    }
    return false;
}

static void read_sql_model(Worker *worker, const Root *root, const File *file, Loaded *loaded) {
    ModelFile parts = model_file_read(
        worker, worker->scratch, root->config.dialect,
        repair_comments(worker, root->config.dialect,
                        source_with_prefix(worker->arena, root->prefix, file->source)));
    if (parts.has_header || parts.query.text.source || parts.before.count) {
        draft_models(worker, root, &parts, LANGUAGE_SQL, statements_read_body, NULL, loaded);
    }
}

static void read_file(Worker *worker, void *context, File *file) {
    const Root *root = context;
    const Loaded *known = file->twin ? file->twin->memo : NULL;
    if (known && hash_equal(known->root, root->digest)) {
        file->memo = known;
        return;
    }
    Loaded *loaded = NEW(worker->arena, Loaded);
    loaded->root = root->digest;
    file->memo = loaded;
    if (!file->source) {
        const char *message =
            text_format(worker->arena, "the file cannot be read: %s", file->error);
        draft_stand_in(worker, root, file,
                       (Diagnostic){SEVERITY_ERROR, "unreadable", NULL, {0}, message, NULL},
                       loaded);
    } else if (is_under(file, "", ".sql")) {
        read_sql_model(worker, root, file, loaded);
    } else if (is_under(file, "", ".py")) {
        python_models_read(worker, root, file, loaded);
    } else {
        external_models_read(worker, root, file, loaded);
    }
}

// The project gets models of its own, whose lists are copied before they grow.
static Models collect_models(Worker *worker, Project *project, FileList files) {
    uint32_t first = project->models.count;
    EACH (File *, file, files) {
        const Loaded *loaded = (*file)->memo;
        diagnostics_append(worker->arena, &project->diagnostics, &loaded->diagnostics);
        EACH (Model *const, shared, loaded->models) {
            Model *model = arena_copy(worker->arena, *shared, sizeof(Model));
            model->statements.capacity = model->properties.capacity = model->dependencies.capacity =
                0;
            PUSH(worker->arena, project->models, model);
        }
    }
    return (Models){project->models.count > first ? project->models.items + first : NULL,
                    project->models.count - first, 0};
}

static void load_root(Worker *worker, Project *project, Root *root) {
    Arena *arena = worker->arena;
    FileList models = {0}; // and external models
    FileList code = {0};
    FileList audits = {0};
    const char *schemas =
        files_find(root->files, "external_models.yaml") ? "external_models.yaml" : "schema.yaml";
    FileList all = files_list(root->files);
    EACH (File *, item, all) {
        File *file = *item;
        bool external =
            strcmp(file->path, schemas) == 0 || is_under(file, "external_models/", ".yaml");
        if (!external && config_ignores(&root->config, file->path)) {
            continue;
        }
        if (external || is_under(file, "models/", ".sql")) {
            PUSH(arena, models, file);
        } else if (is_under(file, "models/", ".py")) {
            PUSH(arena, models, file);
            PUSH(arena, code, file);
        } else if (is_under(file, "macros/", ".py") || is_under(file, "macros/", ".sql") ||
                   is_under(file, "materializations/", ".py")) {
            PUSH(arena, code, file);
        } else if (is_under(file, "audits/", ".sql")) {
            PUSH(arena, audits, file);
        }
    }
    code_add(worker, &root->code, code);
    root->defaults = defaults_read(worker, &root->config);
    const Hash parts[] = {root->config.digest,
                          root->code.digest,
                          hash_text(text_of(root->prefix)),
                          hash_number(project->dialect->id),
                          hash_text(text_of(root->config.dialect_name)),
                          hash_number(root->config.dialect->id),
                          project->default_catalog ? project->default_catalog->hash
                                                   : hash_number(0)};
    root->digest = hash_list(parts, COUNT_OF(parts));
    files_read(root->files, audits);
    audits_load(worker, root, audits);
    files_read_then(root->files, models, read_file, root);
    seeds_load(worker, root, collect_models(worker, project, models));
}

static bool spells_qualifier(const Source *source, const Name *name) {
    for (const char *at = source->text.data; (at = strcasestr(at, name->text)); at++) {
        const char *after = at + name->length;
        if ((at == source->text.data || !ascii_is_word(at[-1])) &&
            after[strspn(after, "\"`]")] == '.') {
            return true;
        }
    }
    return false;
}

// A catalog that the environment gives is no secret where the models spell it out, and they need it
// to find one another.
static void reveal_catalogs(Worker *worker, Root *root) {
    EACH (Gateway, gateway, root->config.gateways) {
        FileList all = gateway->hidden_catalog ? files_list(root->files) : (FileList){0};
        FileList texts = {0};
        EACH (File *, file, all) {
            if (is_under(*file, "models/", ".sql") || is_under(*file, "external_models", ".yaml") ||
                is_under(*file, "schema.yaml", "")) {
                PUSH(worker->arena, texts, *file);
            }
        }
        files_read(root->files, texts);
        for (uint32_t i = 0; i < texts.count && gateway->catalog != gateway->hidden_catalog; i++) {
            const Source *source = texts.items[i]->source;
            if (source && spells_qualifier(source, gateway->hidden_catalog)) {
                gateway->catalog = gateway->hidden_catalog;
                root->config.digest = hash_pair(root->config.digest, gateway->catalog->hash);
            }
        }
    }
}

Project *sqlmesh_load(Pool *pool, Files *const *roots, const char *const *root_names,
                      size_t root_count, const LoadOptions *options, Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Project *project = NEW(worker->arena, Project);
    project->kind = PROJECT_SQLMESH;
    Root *loaded = NEW_ARRAY(worker->arena, Root, root_count);
    for (size_t i = 0; i < root_count; i++) {
        Root *root = &loaded[i];
        *root = (Root){.project = project, .files = roots[i], .prefix = ""};
        if (root_count > 1 && *root_names[i]) {
            bool has_slash = text_ends_with(text_of(root_names[i]), "/");
            root->prefix = text_format(worker->arena, "%s%s", root_names[i], has_slash ? "" : "/");
        }
        root->code = (Code){.folder = root->files, .prefix = root->prefix};
        if (!config_load(worker, &root->code, options, i == 0, &root->config, &project->diagnostics,
                         diagnostics)) {
            return NULL;
        }
        reveal_catalogs(worker, root);
    }
    project->dialect = loaded->config.dialect;
    const Name *catalog = loaded->config.gateways.items->catalog;
    if (catalog) {
        project->default_catalog = dialect_fold(worker, project->dialect->table_case, catalog,
                                                !word_is_plain(name_text(catalog)));
    }
    for (size_t i = 0; i < root_count; i++) {
        load_root(worker, project, &loaded[i]);
    }
    external_models_settle(worker, project);
    links_add(worker, project, loaded, root_count);
    return project;
}
