// Tells which layout a file belongs to.
#include "project/plain/layouts/layout.h"

#include "project/assets.h"
#include "project/dbt/values.h"
#include "project/plain/plain.h"

static bool is_called(const char *path, const char *names) {
    return word_is_among(text_of(path_name(path)), names);
}

bool plain_is_script(const char *path) {
    return *path_name(path) != '.' &&
           (path_has_extension(path, ".sql") || path_has_extension(path, ".sqlx"));
}

FileList plain_files(Arena *arena, FileList listed, const Dialect *dialect) {
    bool is_dataform = false;
    bool has_python = dialect && dialect->id == DIALECT_DATABRICKS;
    bool has_table_folders = false;
    EACH (File *const, file, listed) {
        const char *path = (*file)->path;
        has_table_folders |= table_folders_know(path);
        is_dataform |= path_has_extension(path, ".sqlx") || is_called(path, DATAFORM_SETTINGS);
        has_python |= is_called(path, "query.py " BRUIN_PIPELINES);
    }
    FileList wanted = {0};
    EACH (File *const, file, listed) {
        const char *path = (*file)->path;
        if (plain_is_script(path) ||
            (!(*file)->ignored && *path_name(path) != '.' &&
             (path_has_extension(path, ".sqlproj") || bruin_is_definition(path) ||
              is_called(path, BRUIN_PIPELINES) || (has_python && path_has_extension(path, ".py")) ||
              (has_table_folders && is_called(path, "metadata.yaml schema.yaml")) ||
              (is_dataform && dataform_reads(path))))) {
            PUSH(arena, wanted, *file);
        }
    }
    return wanted;
}

const Dialect *plain_dialect(Worker *worker, FileList files) {
    bool has_query_file = false;
    bool has_metadata = false;
    EACH (File *const, entry, files) {
        const File *file = *entry;
        const Dialect *dialect =
            path_has_extension(file->path, ".sqlproj") ? dialect_get(DIALECT_TSQL)
            : path_has_extension(file->path, ".sqlx")  ? dataform_dialect(worker, files)
            : notebook_is(file->source)                ? dialect_get(DIALECT_DATABRICKS)
            : bruin_is_asset(file)                     ? bruin_dialect(worker, file)
                                                       : NULL;
        if (dialect) {
            return dialect;
        }
        has_query_file |= is_called(file->path, "query.sql");
        has_metadata |=
            is_called(file->path, "metadata.yaml") && text_has_word(file->source->text, "bigquery");
    }
    return has_query_file && has_metadata ? dialect_get(DIALECT_BIGQUERY) : NULL;
}

static Object read_variables(Arena *arena, const LoadOptions *options) {
    Object variables = dict_new(arena);
    for (size_t i = 0; options && i < options->variable_count; i++) {
        const char *binding = options->variables[i];
        Text name = {binding, strcspn(binding, "=")};
        Text text = text_of(binding + name.length + 1);
        const Yaml *yaml = yaml_read(arena, source_new(arena, NULL, text), &(Diagnostics){0});
        Object value = object_of_yaml(arena, yaml);
        bool as_written = !object_is_given(value) || value.kind == OBJECT_STRING ||
                          (value.kind == OBJECT_DICT && *text.data != '{');
        dict_put(arena, variables, object_string(name), as_written ? object_string(text) : value);
    }
    return variables;
}

Layout *layout_open(Worker *worker, Project *project, FileList files, const LoadOptions *options) {
    Arena *arena = worker->arena;
    Layout *layout = NEW(arena, Layout);
    *layout = (Layout){project->dialect, files, .variables = read_variables(arena, options)};
    EACH (File *const, entry, files) {
        File *file = *entry;
        Text text = file->source->text;
        if (!plain_is_script(file->path) || table_folders_know(file->path)) {
            *map_slot(arena, &layout->by_path, map_key(intern_string(worker, file->path))) = file;
            table_folders_add(worker, layout, file);
        }
        if (path_has_extension(file->path, ".sqlproj")) {
            PUSH(arena, layout->projects, file);
        } else if (path_has_extension(file->path, ".py") && !is_called(file->path, "query.py") &&
                   !bruin_is_asset(file)) {
            PUSH(arena, layout->modules, file);
        } else if (path_has_extension(file->path, ".sql")) {
            jinja_collect_macros(worker, layout, file);
            if (layout->dialect->id == DIALECT_TSQL && sqlcmd_has_commands(text)) {
                PUSH(arena, layout->includers, file);
            }
        }
    }
    layout->dataform = dataform_open(worker, project, files, layout->variables);
    return layout;
}

bool layout_is_standalone(Worker *worker, const Layout *layout, const File *file) {
    Text text = file->source->text;
    return !layout->dataform && !layout->projects.count && !layout->includers.count &&
           plain_is_script(file->path) && !table_folders_know(file->path) &&
           !template_has_tags(text) && !placeholders_may_be_in(layout->dialect, text) &&
           !table_folders_hold(worker, layout, file) && !bruin_is_asset(file) &&
           !notebook_is(file->source) && !delimiters_may_be_in(layout->dialect, text) &&
           !multi_inserts_may_be_in(layout->dialect, text);
}

static void prepare_sql(Worker *worker, const Layout *layout, const File *file, Object names,
                        Prepared *prepared) {
    const Source *sql = notebook_as_sql(worker->arena, file->source);
    // In Python, {{ is how a format writes a brace.
    if (!prepared->has_tests && !notebook_is(file->source) &&
        jinja_is_template(worker, layout->dialect, sql)) {
        jinja_prepare(worker, layout, sql, names, prepared);
    } else {
        PUSH(worker->scratch, prepared->variants, (Variant){.source = sql});
    }
    EACH (Variant, variant, prepared->variants) {
        variant->source = placeholders_fill(worker, layout, variant->source);
        if (delimiters_may_be_in(layout->dialect, variant->source->text)) {
            variant->source = delimiters_replace(worker->arena, variant->source);
        }
        if (multi_inserts_may_be_in(layout->dialect, variant->source->text)) {
            variant->source = multi_inserts_split(worker, layout->dialect, variant->source);
        }
    }
    Hash context = sqlcmd_context(worker, layout, file);
    prepared->unseen =
        hash_is_zero(context) ? prepared->unseen : hash_pair(prepared->unseen, context);
}

bool layout_prepare(Worker *worker, const Layout *layout, const File *file, Prepared *prepared) {
    *prepared = (Prepared){.file = file->source};
    if (layout->dataform && dataform_prepare(worker, layout->dataform, file, prepared)) {
        return true;
    }
    if (bruin_is_asset(file)) {
        return bruin_prepare(worker, layout, file, prepared);
    }
    Object names = table_folders_know(file->path) || table_folders_hold(worker, layout, file)
                       ? table_folders_prepare(worker, layout, file, prepared)
                       : UNDEFINED;
    if (prepared->assets.count && prepared->assets.items[0]->language == LANGUAGE_PYTHON) {
        return true;
    }
    // A single file is SQL whatever it is called.
    if (layout->files.count > 1 && !plain_is_script(file->path) && !notebook_is(file->source)) {
        return false;
    }
    prepare_sql(worker, layout, file, names, prepared);
    return true;
}
