// Finds the actions of a project, and what each is called.
#include "project/dataform/actions.h"

#include "files/json.h"
#include "project/assets.h"
#include "project/dbt/values.h"

static bool is_in(const char *path, const char *folder) {
    const char *at = strstr(path, folder);
    return at && (at == path || at[-1] == '/');
}

static bool is_called(const File *file, const char *names) {
    return word_is_among(text_of(path_name(file->path)), names);
}

bool dataform_reads(const char *path) {
    return word_is_among(text_of(path_name(path)),
                         DATAFORM_SETTINGS " package.json actions.yaml") ||
           (path_has_extension(path, ".js") && !is_in(path, "node_modules/") &&
            (is_in(path, "includes/") || is_in(path, "definitions/")));
}

static Object read_document(Worker *worker, const File *file, Diagnostics *diagnostics) {
    if (file && path_has_extension(file->path, ".json")) {
        JsonInput input = {file->path, file->source->text};
        return object_of_json(worker->arena, json_read(worker, worker->arena, input, diagnostics));
    }
    return file ? object_of_yaml(worker->arena,
                                 yaml_read_loosely(worker->arena, file->source, diagnostics))
                : UNDEFINED;
}

static const File *outermost(FileList files, const char *names) {
    const File *found = NULL;
    EACH (File *const, file, files) {
        if (is_called(*file, names) && (!found || strlen((*file)->path) < strlen(found->path))) {
            found = *file;
        }
    }
    return found;
}

const Dialect *dataform_dialect(Worker *worker, FileList files) {
    Object settings = read_document(worker, outermost(files, DATAFORM_SETTINGS), &(Diagnostics){0});
    const Dialect *dialect = dialect_find(object_text(dict_get(settings, "warehouse")));
    return dialect ? dialect : dialect_get(DIALECT_BIGQUERY);
}

static Object read_settings(Worker *worker, Project *project, FileList files, Object variables) {
    static const char *const names[][2] = {
        {"defaultDatabase", "defaultProject"},
        {"defaultSchema", "defaultDataset"},
        {"assertionSchema", "defaultAssertionDataset"},
        {"databaseSuffix", "projectSuffix"},
        {"schemaSuffix", "datasetSuffix"},
        {"tablePrefix", "namePrefix"},
    };
    Arena *arena = worker->arena;
    Object settings = dict_clone(
        arena, read_document(worker, outermost(files, DATAFORM_SETTINGS), &project->diagnostics));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Object value = dict_get(settings, names[i][1]);
        if (value.kind) {
            dict_set(arena, settings, names[i][0], value);
        }
    }
    Object values = dict_clone(arena, dict_get(settings, "vars"));
    EACH_ENTRY (entry, variables) {
        dict_put(arena, values, entry->key, entry->value);
    }
    dict_set(arena, settings, "vars", values);
    Object package = read_document(worker, outermost(files, "package.json"), &project->diagnostics);
    Object packages = dict_clone(arena, dict_get(package, "dependencies"));
    dict_remove(packages, object_word("@dataform/core"));
    dict_set(arena, settings, "packages", packages);
    return settings;
}

static Text affixed(Arena *arena, Text first, Text second) {
    return first.length && second.length
               ? text_of(text_format(arena, "%.*s_%.*s", TEXT_ARGS(first), TEXT_ARGS(second)))
           : first.length ? first
                          : second;
}

static void name_action(Arena *arena, const Dataform *dataform, DataformAction *action) {
    static const char *const keys[] = {"database project", "schema dataset", "name"};
    const char *defaults[] = {
        "defaultDatabase",
        text_is(action->type, "assertion") ? "assertionSchema defaultSchema" : "defaultSchema", ""};
    const char *file = path_name(action->file->path);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        Object part = config_get(action->config, keys[i]);
        part = part.kind ? part : config_get(dataform->settings, defaults[i]);
        action->written[i] = part.kind || i < 2 ? object_text(part)
                                                : (Text){file, (size_t)(strrchr(file, '.') - file)};
        action->parts_of_name[i] = action->written[i];
    }
    if (!text_is(action->type, "declaration")) {
        Text *parts = action->parts_of_name;
        parts[0] =
            affixed(arena, parts[0], object_text(dict_get(dataform->settings, "databaseSuffix")));
        parts[1] =
            affixed(arena, parts[1], object_text(dict_get(dataform->settings, "schemaSuffix")));
        parts[2] =
            affixed(arena, object_text(dict_get(dataform->settings, "tablePrefix")), parts[2]);
    }
}

static void add_to(Arena *arena, Map *lists, uint64_t key, DataformAction *action) {
    void **slot = map_slot(arena, lists, key);
    DataformActions *list = *slot = *slot ? *slot : NEW(arena, DataformActions);
    PUSH(arena, *list, action);
}

static DataformAction *add_action(Worker *worker, Dataform *dataform, const File *file,
                                  Object config, Text usual_type) {
    Arena *arena = worker->arena;
    DataformAction *action = NEW(arena, DataformAction);
    *action = (DataformAction){file, .config = object_copy(arena, config)};
    Object type = dict_get(action->config, "type");
    action->type = type.kind ? object_text(type) : usual_type;
    name_action(arena, dataform, action);
    add_to(arena, &dataform->by_file, map_key(file), action);
    if (!text_is(action->type, "test")) {
        add_to(arena, &dataform->by_name, map_key(intern(worker, action->written[2])), action);
    }
    return action;
}

// A function is no setting, and would not outlive its evaluation.
static Object without_functions(Arena *arena, Object value) {
    Object copy = value.kind == OBJECT_DICT     ? dict_new(arena)
                  : value.kind == OBJECT_LIST   ? list_new(arena, LIST_LIST)
                  : value.kind == OBJECT_NATIVE ? value.native->identity
                                                : value;
    EACH_ENTRY (entry, value) {
        dict_put(arena, copy, entry->key, without_functions(arena, entry->value));
    }
    Objects items = object_items(value);
    EACH (const Object, item, items) {
        list_add(arena, copy, without_functions(arena, *item));
    }
    return copy;
}

static Object evaluate_config(Js *js, JsScope *scope, Span code) {
    Object config = code.source ? js_evaluate(js, scope, code) : dict_new(js->render.arena);
    return object_summary(config).too_large ? render_input(&js->render, "config", 0)
                                            : without_functions(js->render.arena, config);
}

static void read_sqlx(Worker *worker, Dataform *dataform, const File *file) {
    Sqlx parts = sqlx_read(worker->arena, file->source);
    Evaluation evaluation;
    evaluation_start(&evaluation, worker, dataform, file, NULL);
    Object config = evaluate_config(&evaluation.js, js_scope_new(&evaluation.js), parts.config);
    add_action(worker, dataform, file, config,
               text_of(config.kind == OBJECT_DICT ? "operations" : "table"))
        ->parts = parts;
    render_free(&evaluation.js.render);
}

// The cursor is at the bracket of a call, and moves past the methods that are called on its result.
// False if it is not known what the action is called.
static bool read_call(Worker *worker, Dataform *dataform, Evaluation *evaluation, JsCursor *cursor,
                      const File *file) {
    Js *js = &evaluation->js;
    bool declares = text_is(span_text(cursor->previous), "declare");
    Object arguments[2] = {0};
    JsCursor inside = *cursor;
    for (size_t i = 0; i < COUNT_OF(arguments) && js_take(&inside, "( ,"); i++) {
        Span code = inside.token;
        while (inside.kind && !js_at(&inside, ", )")) {
            js_skip(&inside);
        }
        code.end = inside.token.start;
        arguments[i] = evaluate_config(js, js_scope_new(js), code);
    }
    bool moved = false;
    for (js_skip(cursor); js_take(cursor, "."); js_skip(cursor)) {
        moved |= js_at(cursor, "schema database config");
        js_next(cursor);
    }
    Object config = arguments[0];
    if (config.kind != OBJECT_DICT) {
        config = dict_clone(js->render.arena, arguments[1]);
        dict_set(js->render.arena, config, "name", arguments[0]);
    }
    Object name = dict_get(config, "name");
    if (moved || name.kind != OBJECT_STRING || name.symbolic) {
        return false;
    }
    dict_remove(config, object_word("type"));
    add_action(worker, dataform, file, config, text_of(declares ? "declaration" : "javascript"));
    return true;
}

// Any code but calls of declare() and its kin may make actions of any name.
static void read_javascript(Worker *worker, Dataform *dataform, File *file) {
    Evaluation evaluation;
    evaluation_start(&evaluation, worker, dataform, file, NULL);
    bool generates = false;
    for (JsCursor cursor = js_over(span_of(file->source)); cursor.kind;) {
        if (js_take(&cursor, "declare publish operate assert")) {
            generates |=
                !js_at(&cursor, "(") || !read_call(worker, dataform, &evaluation, &cursor, file);
        } else {
            generates |= !js_at(&cursor, ";");
            js_skip(&cursor);
        }
    }
    if (generates) {
        PUSH(worker->arena, dataform->generators, file);
    }
    render_free(&evaluation.js.render);
}

// Each entry gives the config of a file of plain SQL.
static void read_list(Worker *worker, Dataform *dataform, Project *project, const File *list,
                      FileList files) {
    Objects entries =
        object_items(dict_get(read_document(worker, list, &project->diagnostics), "actions"));
    EACH (const Object, item, entries) {
        EACH_ENTRY (entry, *item) {
            const char *path =
                path_normal(worker->scratch,
                            path_join(worker->scratch, path_folder(worker->scratch, list->path),
                                      text_copy(worker->scratch,
                                                object_text(dict_get(entry->value, "filename")))));
            Text type = object_is(entry->key, "incrementalTable") ? text_of("incremental")
                        : object_is(entry->key, "operation")      ? text_of("operations")
                                                                  : object_text(entry->key);
            const File *own = text_is(type, "declaration") ? list : NULL;
            EACH (File *const, file, files) {
                own = strcmp((*file)->path, path) ? own : *file;
            }
            DataformAction *action =
                own ? add_action(worker, dataform, own, entry->value, type) : NULL;
            if (action && own != list) {
                PUSH(worker->arena, action->parts.query, span_of(own->source));
            }
        }
    }
}

const Dataform *dataform_open(Worker *worker, Project *project, FileList files, Object variables) {
    bool is_dataform = false;
    EACH (File *const, file, files) {
        is_dataform |=
            path_has_extension((*file)->path, ".sqlx") || is_called(*file, DATAFORM_SETTINGS);
    }
    if (!is_dataform) {
        return NULL;
    }
    Dataform *dataform = NEW(worker->arena, Dataform);
    *dataform =
        (Dataform){project->dialect, .settings = read_settings(worker, project, files, variables)};
    EACH (File *const, file, files) {
        if (path_has_extension((*file)->path, ".js")) {
            PUSH(worker->arena, dataform->includes, *file);
        }
    }
    Arena scratch = {0};
    Worker own = *worker;
    own.scratch = &scratch;
    EACH (File *const, file, files) {
        if (path_has_extension((*file)->path, ".sqlx")) {
            read_sqlx(&own, dataform, *file);
        } else if (is_called(*file, "actions.yaml")) {
            read_list(&own, dataform, project, *file, files);
        } else if (path_has_extension((*file)->path, ".js") && !is_in((*file)->path, "includes/")) {
            read_javascript(&own, dataform, *file);
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    DataformAction usual = {.file = &(File){.path = "usual.sqlx"}};
    name_action(worker->arena, dataform, &usual);
    TableName defaults = asset_new(worker, project->dialect, usual.parts_of_name[0],
                                   usual.parts_of_name[1], text_of(""))
                             ->table;
    project->default_catalog =
        project->default_catalog ? project->default_catalog : defaults.catalog;
    project->default_schema = project->default_schema ? project->default_schema : defaults.schema;
    return dataform;
}
