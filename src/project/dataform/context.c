// What Dataform gives to JavaScript: ref() and its kin, the project's settings, and its includes.
#include "project/assets.h"
#include "project/dataform/actions.h"

static Evaluation *evaluation_of(Render *render) {
    return ((Js *)render->context)->host;
}

Object config_get(Object config, const char *keys) {
    Object value = UNDEFINED;
    Text rest = text_of(keys);
    for (Text key; !object_is_given(value) && (key = word_take(&rest)).length;) {
        const Object *found = dict_find(config, object_string(key));
        value = found ? *found : UNDEFINED;
    }
    return value;
}

static Object table_text(Render *render, const Text parts[static 3]) {
    bool backticks = evaluation_of(render)->dataform->dialect->id == DIALECT_BIGQUERY;
    size_t start = render->out.length;
    render_add(render, text_of(backticks ? "`" : ""));
    for (size_t i = parts[0].length ? 0 : parts[1].length ? 1 : 2; i < 3; i++) {
        render_add(render, parts[i]);
        render_add(render, text_of(i < 2 ? "." : backticks ? "`" : ""));
    }
    return render_take(render, start);
}

// ref("name"), ref("schema", "name"), ref({schema, name}) and so on. False if it is none of them.
static bool read_reference(Objects arguments, Text wanted[static 3]) {
    static const char *const keys[] = {"database project", "schema dataset", "name"};
    Object first = arguments.count ? arguments.items[0] : UNDEFINED;
    arguments = first.kind == OBJECT_LIST ? object_items(first) : arguments;
    for (uint32_t i = 0; i < 3; i++) {
        Object part = first.kind == OBJECT_DICT  ? config_get(first, keys[i])
                      : i + arguments.count >= 3 ? arguments.items[i + arguments.count - 3]
                                                 : UNDEFINED;
        wanted[i] = object_text(part);
    }
    return wanted[2].length;
}

static Object call_ref(Call *call) {
    Render *render = call->render;
    Evaluation *evaluation = evaluation_of(render);
    const Dataform *dataform = evaluation->dataform;
    Text wanted[3];
    if (!read_reference(call->rest.positional, wanted)) {
        return js_fail(&evaluation->js);
    }
    const DataformActions *named =
        map_get(&dataform->by_name, map_key(intern(render->worker, wanted[2])));
    const DataformAction *found = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; named && i < named->count; i++) {
        const Text *own = named->items[i]->written;
        if ((!wanted[0].length || symbols_may_match(wanted[0], own[0])) &&
            (!wanted[1].length || symbols_may_match(wanted[1], own[1]))) {
            found = named->items[i];
            count++;
        }
    }
    if (count == 1) {
        return table_text(render, found->parts_of_name);
    }
    evaluation->misses = true;
    if (!wanted[1].length) {
        Symbol schema = {text_of("schema"), code_digest(dataform->generators), SYMBOL_WORD, 0};
        wanted[1] = object_text(object_unknown(render->arena, schema));
    }
    return table_text(render, wanted);
}

static Object call_own(Call *call) {
    const Text *parts = evaluation_of(call->render)->action->parts_of_name;
    return !strcmp(call->name, "self") ? table_text(call->render, parts)
                                       : object_string(parts[!strcmp(call->name, "name")     ? 2
                                                             : !strcmp(call->name, "schema") ? 1
                                                                                             : 0]);
}

Object action_is_incremental(Evaluation *evaluation) {
    Render *render = &evaluation->js.render;
    render->at = (Span){0};
    return object_bool(text_is(evaluation->action->type, "incremental") &&
                       render_decide(render, render_input(render, "incremental", 0)));
}

static Object call_incremental(Call *call) {
    return action_is_incremental(evaluation_of(call->render));
}

static Object call_when(Call *call) {
    Object chosen = call->at[js_truth(call->render->context, call->at[0]) ? 1 : 2];
    return chosen.kind ? chosen : object_word("");
}

static const Builtin functions[] = {
    {"ref", "*", call_ref, TAKES_UNKNOWN},
    {"resolve", "*", call_ref, TAKES_UNKNOWN},
    {"self", "", call_own, 0},
    {"name", "", call_own, 0},
    {"schema", "", call_own, 0},
    {"database", "", call_own, 0},
    {"incremental", "", call_incremental, 0},
    {"when", "condition then otherwise", call_when, TAKES_UNKNOWN},
    {0},
};

// The one include whose path ends so, with or without its extension.
static Object require(Render *render, Text path) {
    Evaluation *evaluation = evaluation_of(render);
    Js *js = &evaluation->js;
    while (path.length && strchr("./", *path.data)) {
        path = (Text){path.data + 1, path.length - 1};
    }
    const char *ending = text_format(render->arena, "/%.*s%s", TEXT_ARGS(path),
                                     text_ends_with(path, ".js") ? "" : ".js");
    const File *found = NULL;
    uint32_t count = 0;
    EACH (File *const, file, evaluation->dataform->includes) {
        if (text_ends_with(text_of((*file)->path), ending) || !strcmp((*file)->path, ending + 1)) {
            found = *file;
            count++;
        }
    }
    if (count != 1) {
        return js_fail(js);
    }
    Object *exports = map_get(&evaluation->modules, map_key(found));
    if (!exports) {
        exports = NEW(render->arena, Object);
        *map_slot(render->arena, &evaluation->modules, map_key(found)) = exports;
        bool decides = js->decides;
        js->decides = false; // it is kept for the other forms
        *exports = js_run(js, js_scope_new(js), span_of(found->source));
        js->decides = decides;
    }
    return exports->kind ? *exports : js_fail(js);
}

static Object global(Render *render, Text name) {
    Evaluation *evaluation = evaluation_of(render);
    const Builtin *function = evaluation->action ? builtin_named(functions, name) : NULL;
    if (function) {
        return render_builtin(render, function, UNDEFINED);
    }
    Object members = dict_new(render->arena);
    if (text_is(name, "dataform")) {
        dict_set(render->arena, members, "projectConfig", evaluation->dataform->settings);
        return members;
    }
    if (!text_is(name, "ctx") || !evaluation->action) {
        return require(render,
                       text_of(text_format(render->arena, "includes/%.*s", TEXT_ARGS(name))));
    }
    for (function = functions; function->name; function++) {
        dict_set(render->arena, members, function->name,
                 render_builtin(render, function, UNDEFINED));
    }
    return members;
}

void evaluation_start(Evaluation *evaluation, Worker *worker, const Dataform *dataform,
                      const File *file, const DataformAction *action) {
    static const Host host = {0};
    Js *js = &evaluation->js;
    *evaluation = (Evaluation){.dataform = dataform, .action = action};
    *js = (Js){{worker, worker->scratch, &host, js, .memory_before = worker->scratch->reserved},
               global,
               require,
               evaluation,
               .decides = action != NULL};
    Text text = file->source->text;
    evaluation->reached = code_reaches(worker, dataform->includes, ".js", text);
    bool reads_settings = text_has_word(text, "dataform");
    EACH (File *const, include, evaluation->reached) {
        js->code = hash_pair(hash_pair(js->code, hash_text(text_of((*include)->path))),
                             js_hash(span_of((*include)->source)));
        reads_settings |= text_has_word((*include)->source->text, "dataform");
    }
    if (reads_settings) {
        js->code = hash_pair(js->code, object_hash(dataform->settings));
    }
    // A package's version decides what it gives.
    js->code = hash_pair(js->code, object_hash(dict_get(dataform->settings, "packages")));
    for (uint32_t i = 0; action && i < action->parts.scripts.count; i++) {
        js->code = hash_pair(js->code, js_hash(action->parts.scripts.items[i]));
    }
}
