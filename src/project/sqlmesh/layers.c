#include "project/sqlmesh/layers.h"

#include "project/sqlmesh/python.h"
#include "template/forms.h"

#include <unistd.h>

enum {
    DEEPEST_OVERRIDE = 20,
};

typedef VECTOR(const Yaml *) Trees;

// One layer in one view. It has a tree for each way in which its conditions on unknowns can go.
typedef struct {
    Layers *layers;
    View view;
    Template template;    // of a YAML file
    const CodeFile *code; // of config.py
    bool decides;         // see Python

    Render render;
    Trees trees;
    Hashes effects;
    Forms forms;
    Diagnostic fault;
} Reading;

// ---- The Jinja of a YAML file

static Object read_variable(Call *call) {
    Reading *reading = call->render->context;
    Object name = call->name[0] == 'u' ? object_word("USER") : call->at[0];
    Object otherwise = call->given & 2 ? call->at[1] : call->name[0] == 'u' ? UNDEFINED : NONE;
    if (call->name[0] == 'v') { // it sees no variable while the config is being read
        return otherwise;
    }
    if (name.kind != OBJECT_STRING || name.symbolic) {
        return render_fail(call->render, STOP_UNSUPPORTED,
                           "the name of this environment variable is not known");
    }
    reading->layers->reads_environment = true;
    return environment_object(call->render, reading->layers->dotenv, reading->view,
                              object_text(name), otherwise);
}

static Object look_up(Render *render, const Name *name) {
    static const Builtin functions[] = {{"env_var", "key default", read_variable, TAKES_UNKNOWN},
                                        {"var", "var_name default", read_variable, TAKES_UNKNOWN},
                                        {"user", "", read_variable, 0},
                                        {0}};
    const Builtin *function = builtin_named(functions, name_text(name));
    return function ? render_builtin(render, function, UNDEFINED) : UNDEFINED;
}

static const Yaml *read_yaml(Reading *reading) {
    Render *render = &reading->render;
    Arena *arena = render->worker->arena;
    Object text = render_template(render, reading->template);
    if (render->stop) {
        return NULL;
    }
    Source *rendered = source_at(arena, object_text(text), span_of(reading->template.source));
    rendered->segments.count = 0;
    EACH (const SourceSegment, segment, render->segments) {
        PUSH(arena, rendered->segments, *segment);
    }
    Diagnostics faults = {0};
    const Yaml *tree = render->notes.visits ? NULL : yaml_read(arena, rendered, &faults);
    if (faults.count) {
        reading->fault = faults.items[0];
    } else if (!tree || (tree->kind != YAML_MAP && tree->kind != YAML_NULL)) {
        reading->fault = (Diagnostic){.span = span_of(reading->template.source),
                                      .message = "it is not a map of settings that are known"};
    }
    return tree;
}

// ---- One tree for all the ways

// The runs must all look alike to forms_explore, or a few conditions would be too many.
static const Class run_class = {.name = "run"};

static Object run_once(Render *render, const void *context) {
    Reading *reading = (Reading *)context;
    Hash effects = {0};
    const Yaml *tree = reading->code ? config_py_read(render, reading->layers, reading->code,
                                                      reading->view, reading->decides, &effects)
                                     : read_yaml(reading);
    if (render->stop) {
        return UNDEFINED;
    }
    if (!tree && reading->code) {
        reading->fault.message = "it is not known what `config` is";
    }
    uint32_t *index = arena_copy(render->arena, &reading->trees.count, sizeof *index);
    PUSH(render->arena, reading->trees, tree);
    PUSH(render->arena, reading->effects, effects);
    return object_native(render->arena, &run_class, index, NONE);
}

typedef struct {
    Render *render;
    const Hash *hashes; // by run
} Choice;

static Object hash_of_run(Object run, const void *context) {
    const Choice *choice = context;
    Symbol symbol = {.hash = choice->hashes[*(const uint32_t *)run.native->data]};
    return object_unknown(choice->render->arena, symbol);
}

// A hash of what each run has, and of the conditions that choose between those that differ.
static Hash choice_hash(Reading *reading, const Hash *hashes) {
    for (uint32_t i = 1; i < reading->trees.count; i++) {
        if (!hash_equal(hashes[i], hashes[0])) {
            Choice choice = {&reading->render, hashes};
            return forms_project(choice.render, &reading->forms, hash_of_run, &choice)
                .summary.symbol.hash;
        }
    }
    return hashes[0];
}

static const Yaml *merge_runs(Reading *reading, Trees trees, Text label) {
    Arena *scratch = reading->render.arena;
    Arena *arena = reading->render.worker->arena;
    Hash *hashes = NEW_ARRAY(scratch, Hash, trees.count);
    bool maps = true;
    for (uint32_t i = 0; i < trees.count; i++) {
        hashes[i] = setting_hash(trees.items[i]);
        maps &= !trees.items[i] || trees.items[i]->kind == YAML_MAP;
    }
    Hash hash = choice_hash(reading, hashes);
    if (hash_equal(hash, hashes[0]) || !maps) {
        return hash_equal(hash, hashes[0]) ? trees.items[0] : setting_unknown(arena, label, hash);
    }
    Yaml *merged = setting_container(arena, YAML_MAP);
    EACH (const Yaml *, tree, trees) {
        for (uint32_t i = 0; *tree && i < (*tree)->items.count; i++) {
            Text key = (*tree)->items.items[i].key->text;
            if (yaml_get(merged, key.data) || !yaml_get(*tree, key.data)) {
                continue;
            }
            Trees parts = {0};
            EACH (const Yaml *, other, trees) {
                PUSH(scratch, parts, yaml_get(*other, key.data));
            }
            setting_add(arena, merged, key, merge_runs(reading, parts, key));
        }
    }
    return merged;
}

// NULL, with a fault, if some way is not understood.
static const Yaml *read_view(Reading *reading) {
    static const Host host = {.look_up = look_up};
    Arena arena = {0};
    reading->render = (Render){reading->layers->worker, &arena, &host, reading, .lenient = false};
    reading->forms = forms_explore(&reading->render, run_once, reading);
    if (!reading->trees.count || reading->forms.forms.items->stop == STOP_UNSUPPORTED) {
        reading->fault = *reading->forms.forms.items->fault;
    }
    const Yaml *tree = NULL;
    if (!reading->fault.message) {
        tree = merge_runs(reading, reading->trees, text_of("config"));
        if (reading->view == VIEW_SYMBOLS && reading->code) {
            reading->layers->effects = choice_hash(reading, reading->effects.items);
        }
    }
    render_free(&reading->render);
    arena_free(&arena);
    return tree;
}

// A diagnostic shows its line, and any value in a config may be a password. This copy keeps only
// the keys.
static Span without_values(Arena *arena, Span at) {
    at = span_origin(at);
    if (!at.source) {
        return at;
    }
    char *text = text_copy(arena, at.source->text);
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        size_t kept = strspn(line, " \t-");
        size_t key = kept;
        while (ascii_is_word(line[key])) {
            key++;
        }
        kept = line[key] == ':' ? key + 1 : kept;
        for (line += kept; *line && *line != '\r' && *line != '\n'; line++) {
            *line = *line == ' ' ? ' ' : '*';
        }
    }
    return (Span){source_new(arena, at.source->path, (Text){text, at.source->text.length}),
                  at.start, at.end};
}

static bool refuse(const Layers *layers, Diagnostic fault, Diagnostics *diagnostics) {
    Arena *arena = layers->worker->arena;
    diagnose(arena, diagnostics, SEVERITY_WARNING, "config", without_values(arena, fault.span),
             "the config is not understood, so any change to it rebuilds every model: %s",
             fault.message)
        ->hint = "fix it, or " EXACT_ROUTE;
    return false;
}

static bool add_layer(Layers *layers, Reading start, Diagnostics *diagnostics) {
    const Yaml *trees[VIEW_EMPTY + 1] = {0};
    layers->reads_environment = false;
    for (View view = VIEW_SYMBOLS; view <= VIEW_EMPTY; view++) {
        Reading reading = start;
        reading.view = view;
        bool alike = view != VIEW_SYMBOLS && !layers->reads_environment && !start.code;
        trees[view] = alike ? trees[VIEW_SYMBOLS] : read_view(&reading);
        if (!trees[view] && start.code) { // with its conditions on unknowns passed over
            reading = (Reading){layers, view, .code = start.code};
            trees[view] = read_view(&reading);
        }
        if (!trees[VIEW_SYMBOLS]) {
            return refuse(layers, reading.fault, diagnostics);
        }
    }
    // A credential may be no valid YAML, and a config need not load with nothing set.
    trees[VIEW_EMPTY] = trees[VIEW_EMPTY] ? trees[VIEW_EMPTY] : trees[VIEW_SYMBOLS];
    trees[VIEW_HERE] = trees[VIEW_HERE] ? trees[VIEW_HERE] : trees[VIEW_SYMBOLS];
    for (View view = VIEW_SYMBOLS; view <= VIEW_EMPTY; view++) {
        layers->trees[view] =
            setting_merge(layers->worker->arena, layers->trees[view], trees[view]);
    }
    return true;
}

bool layers_add_yaml(Layers *layers, const Source *source, Diagnostics *diagnostics) {
    Diagnostics faults = {0};
    Template template =
        template_parse(layers->worker, layers->worker->arena, span_of(source), &faults);
    return template.term ? add_layer(layers, (Reading){layers, .template = template}, diagnostics)
                         : refuse(layers, faults.items[0], diagnostics);
}

bool layers_add_python(Layers *layers, const CodeFile *file, Diagnostics *diagnostics) {
    return add_layer(layers, (Reading){layers, .code = file, .decides = true}, diagnostics);
}

// ---- The user's own layers

// SQLMESH__A__B=v is {a: {b: v}}; `path` is what follows the prefix, in lower case.
static const Yaml *nest(Arena *arena, const char *path, const Yaml *value, int depth) {
    const char *rest = depth < DEEPEST_OVERRIDE ? strstr(path, "__") : NULL;
    Yaml *map = setting_container(arena, YAML_MAP);
    setting_add(arena, map, rest ? (Text){path, (size_t)(rest - path)} : text_of(path),
                rest ? nest(arena, rest + 2, value, depth + 1) : value);
    return map;
}

static void add_override(Layers *layers, Text name) {
    static const char prefix[] = "sqlmesh__";
    if (name.length < sizeof prefix || !text_is((Text){name.data, strlen(prefix)}, prefix)) {
        return;
    }
    Arena *arena = layers->worker->arena;
    const char *path = intern(layers->worker, name)->lower->text + strlen(prefix);
    for (View view = VIEW_SYMBOLS; view <= VIEW_HERE; view++) {
        Render render = {.worker = layers->worker, .arena = arena};
        Text value =
            object_text(environment_object(&render, layers->dotenv, view, name, UNDEFINED));
        layers->trees[view] = setting_merge(
            arena, layers->trees[view], nest(arena, path, setting_scalar(arena, value, true), 0));
    }
}

static bool add_home_config(Layers *layers, Diagnostics *diagnostics) {
    Arena *arena = layers->worker->arena;
    Text own = environment_value(layers->dotenv, text_of("SQLMESH_HOME"));
    Text home = own.data ? own : environment_value(layers->dotenv, text_of("HOME"));
    const char *folder = text_format(arena, "%.*s%s", TEXT_ARGS(home), own.data ? "" : "/.sqlmesh");
    static const char *const names[] = {"config.yml", "config.yaml", "sqlmesh.yml", "sqlmesh.yaml"};
    for (size_t i = 0; home.data && i < COUNT_OF(names); i++) {
        Diagnostics ignored = {0};
        Files *files = access(path_join(arena, folder, names[i]), R_OK)
                           ? NULL
                           : files_attach(layers->worker->pool, folder, NULL, NULL, &ignored);
        File *file = files ? files_find(files, names[i]) : NULL;
        if (file) {
            files_read(files, (FileList){&file, 1, 0});
        }
        const char *shown = path_join(arena, own.data ? "$SQLMESH_HOME" : "~/.sqlmesh", names[i]);
        const Source *source =
            file && file->source ? source_new(arena, shown, file->source->text) : NULL;
        files_close(files);
        if (source) {
            return layers_add_yaml(layers, source, diagnostics);
        }
    }
    return true;
}

bool layers_add_environment(Layers *layers, Diagnostics *diagnostics) {
    bool understood = add_home_config(layers, diagnostics);
    for (char **entry = environ; *entry; entry++) {
        add_override(layers, (Text){*entry, strcspn(*entry, "=")});
    }
    Text rest = layers->dotenv ? layers->dotenv->text : (Text){0};
    for (Text name, value; dotenv_next(&rest, &name, &value);) {
        add_override(layers, name);
    }
    return understood;
}

static const Yaml *shown(Arena *arena, const Yaml *symbols, const Yaml *here, const Yaml *empty) {
    if (!setting_has_symbol(symbols)) {
        return symbols;
    }
    if (symbols->kind != YAML_MAP) {
        bool usual =
            !setting_has_symbol(here) && hash_equal(setting_hash(here), setting_hash(empty));
        return usual ? here : symbols;
    }
    Yaml *map = setting_container(arena, YAML_MAP);
    EACH (const YamlItem, item, symbols->items) {
        const char *key = item->key->text.data;
        const Yaml *value =
            text_is(item->key->text, FURTHER_ENTRIES)
                ? item->value
                : shown(arena, item->value, yaml_get(here, key), yaml_get(empty, key));
        if (value) {
            setting_add(arena, map, item->key->text, value);
        }
    }
    return map;
}

const Yaml *layers_shown(const Layers *layers) {
    return shown(layers->worker->arena, layers->trees[VIEW_SYMBOLS], layers->trees[VIEW_HERE],
                 layers->trees[VIEW_EMPTY]);
}
