#include "project/dbt/context.h"

#include "base/suggest.h"

#include <md5.h>

// ---- Functions

static Object leave_macro(Call *call) {
    call->render->returned = call->at[0];
    call->render->stop = STOP_RETURN;
    return UNDEFINED;
}

static Object say_nothing(Call *call) {
    (void)call;
    return object_word("");
}

static Object raise_error(Call *call) {
    Text message = object_text(render_string(call->render, call->at[0]));
    return render_fail(call->render, STOP_RAISED, "%.*s", TEXT_ARGS(message));
}

static Object to_json(Call *call) {
    return render_json(call->render, call->at[0], render_truth(call->render, call->at[2]), NONE);
}

static Object from_text(Call *call) {
    Render *render = call->render;
    if (call->at[0].kind != OBJECT_STRING) {
        return call_expected(call, "a string", call->at[0]);
    }
    Text text = text_of(text_copy(render->arena, object_text(call->at[0])));
    Diagnostics unwanted = {0};
    render_spend(render, text.length);
    Object value =
        !strcmp(call->name, "fromjson")
            ? object_of_json(render->arena, json_read(render->worker, render->arena,
                                                      (JsonInput){"", text}, &unwanted))
            : object_of_yaml(render->arena,
                             yaml_read_loosely(render->arena, source_new(render->arena, NULL, text),
                                               &unwanted));
    return value.kind ? render_copy(render, value) : call->given & 2 ? call->at[1] : NONE;
}

static bool is_iterable(Object object) {
    return object.kind != OBJECT_NONE && !object_is_number(object);
}

static Object make_set(Call *call) {
    if (!is_iterable(call->at[0]) && !strstr(call->name, "strict")) {
        return call->given & 2 ? call->at[1] : NONE;
    }
    Object set = render_list(call->render, LIST_SET);
    Object items = render_items(call->render, call->at[0]);
    set.list->base.unsure = object_unsure(items);
    set.list->base.loose = items.list->base.loose;
    EACH (const Object, item, items.list->items) {
        render_append(call->render, set, *item);
    }
    return set;
}

static Object zip(Call *call) {
    Render *render = call->render;
    Objects lists = {0};
    uint32_t count = call->rest.positional.count ? UINT32_MAX : 0;
    EACH (const Object, given, call->rest.positional) {
        if (!is_iterable(*given) && !strstr(call->name, "strict")) {
            Object otherwise = arguments_get(&call->rest, "default");
            return otherwise.kind ? otherwise : NONE;
        }
        Object list = render_items(render, *given);
        if (object_unsure(list).kind) {
            return call_unknown(call, 0);
        }
        count = list.list->items.count < count ? list.list->items.count : count;
        PUSH(render->arena, lists, list);
    }
    Object tuples = render_list(render, LIST_GENERATOR);
    for (uint32_t i = 0; i < count && render_spend(render, lists.count); i++) {
        Object tuple = render_list(render, LIST_TUPLE);
        EACH (const Object, list, lists) {
            list_add(render->arena, tuple, list->list->items.items[i]);
        }
        list_add(render->arena, tuples, tuple);
    }
    return tuples;
}

static Object local_md5(Call *call) {
    char digits[MD5_DIGEST_STRING_LENGTH];
    Text text = object_text(call->at[0]);
    return render_format(call->render, "%s",
                         MD5Data((const uint8_t *)text.data, text.length, digits));
}

static bool has_symbol_in_tag(Text text) {
    bool in_tag = false;
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        for (size_t i = 0; i + 1 < before.length; i++) {
            const char *at = before.data + i;
            in_tag = in_tag ? !(at[1] == '}' && (*at == '}' || *at == '%'))
                            : *at == '{' && (at[1] == '{' || at[1] == '%');
        }
        if (in_tag) {
            return true;
        }
    }
    return false;
}

static Object render_again(Call *call) {
    if (call->at[0].kind != OBJECT_STRING) {
        return call->at[0];
    }
    if (call->at[0].symbolic && has_symbol_in_tag(object_text(call->at[0]))) {
        return render_fail(call->render, STOP_UNSUPPORTED, "the code to render is not known");
    }
    Template template =
        context_parse(context_of(call->render), object_text(call->at[0]), call->render->at);
    return template.term ? render_template(call->render, template) : UNDEFINED;
}

static Object try_call(Call *call) {
    return render_call(call->render, call->at[1], &call->rest);
}

static Object show_docs(Call *call) {
    Object name = call->at[call->given >> 1];
    context_of(call->render)->reads.untracked = true;
    const Template *block = map_get(&context_of(call->render)->manifest->docs,
                                    map_key(object_name(call->render->worker, name)));
    return block ? object_string(text_trim(object_text(render_template(call->render, *block))))
                 : call_unknown(call, GIVES_TEXT);
}

static const Builtin common_functions[] = {
    {"return", "data", leave_macro, TAKES_UNKNOWN},
    {"env_var", "var default", environment_variable, TAKES_UNKNOWN},
    {"log", "msg info", say_nothing, TAKES_UNKNOWN},
    {"print", "msg", say_nothing, TAKES_UNKNOWN},
    {"tojson", "value default sort_keys", to_json, TAKES_UNKNOWN},
    {"fromjson", "string default", from_text, 0},
    {"fromyaml", "value default", from_text, 0},
    {"toyaml", "*", call_unmodelled, 0},
    {"diff_of_two_dicts", "*", call_unmodelled, 0},
    {"set", "value default", make_set, TAKES_UNKNOWN},
    {"set_strict", "value", make_set, TAKES_UNKNOWN},
    {"zip", "*", zip, TAKES_UNKNOWN},
    {"zip_strict", "*", zip, TAKES_UNKNOWN},
    {"local_md5", "value", local_md5, GIVES_TEXT},
    {"doc", "package name", show_docs, 0},
    {0},
};

static const Builtin node_functions[] = {
    {"ref", "*", relation_refer, TAKES_UNKNOWN},
    {"source", "*", relation_refer, TAKES_UNKNOWN},
    {"function", "*", relation_refer, TAKES_UNKNOWN},
    {"render", "string", render_again, TAKES_UNKNOWN},
    {"try_or_compiler_error", "message_if_exception func *", try_call, TAKES_UNKNOWN},
    {"write", "payload", say_nothing, TAKES_UNKNOWN},
    {0},
};

// ---- Objects

static Object exception_named(Render *render, Object self, const Name *name) {
    static const Builtin warn = {"warn", "*", say_nothing, TAKES_UNKNOWN};
    static const Builtin raise = {"raise", "msg *", raise_error, TAKES_UNKNOWN};
    (void)self;
    return render_builtin(render, text_starts_with(name_text(name), "warn") ? &warn : &raise,
                          UNDEFINED);
}

// Whatever follows the time or the run is the node's own, as a stored clock value is.
static Object of_this_run(Context *context, const char *label, unsigned traits) {
    Symbol symbol = {text_of(label), hash_text(text_of(label)), traits, 0};
    if (context->node && context->phase == PHASE_RUN) {
        symbol.hash = hash_pair(symbol.hash, context->node->model->id->hash);
    }
    return (traits ? object_unknown_text : object_unknown)(context->render.arena, symbol);
}

static Object flag_named(Render *render, Object self, const Name *name) {
    Context *context = context_of(render);
    if (name_is(name, "full_refresh")) {
        return object_bool(run_is_full_refresh(context));
    }
    if (name_is(name, "which")) {
        DbtNodeType type = context->node ? context->node->type : DBT_MODEL;
        bool has_own = type == DBT_SNAPSHOT || type == DBT_SEED || type == DBT_TEST;
        return object_word(render_decide(render, render_input(render, "dbt_run", SYMBOL_NUMBER))
                               ? has_own ? node_type_name(type) : "run"
                               : "build");
    }
    return render_derive(render, name->lower->text, OPERANDS(self.native->identity), 0);
}

static Object look_up_context(Render *render, Object self, const Name *name);

static Object look_up_run(Context *context, const Name *name) {
    static const Class flags = {.name = "Flags", .attribute = flag_named};
    Render *render = &context->render;
    const char *word = name->text;
    if (name_among(name, "invocation_id thread_id dbt_version")) {
        return name_is(name, "dbt_version") ? render_input(render, word, SYMBOL_WORD)
                                            : of_this_run(context, word, SYMBOL_WORD);
    }
    if (name_among(name,
                   "run_started_at invocation_args_dict dbt_metadata_envs selected_resources")) {
        return of_this_run(context, word, 0);
    }
    return name_is(name, "modules") ? render_modules(render, of_this_run(context, "datetime", 0))
           : name_is(name, "flags")
               ? object_native(render->arena, &flags, NULL, render_input(render, word, 0))
               : UNDEFINED;
}

static Object look_up_node(Context *context, const Name *name) {
    static const Class exceptions = {.name = "exceptions", .attribute = exception_named};
    Render *render = &context->render;
    const Builtin *function = builtin_named(node_functions, name_text(name));
    if (function || name_among(name, "execute exceptions")) {
        return function ? render_builtin(render, function, UNDEFINED)
               : name_is(name, "execute")
                   ? object_bool(context->phase == PHASE_RUN)
                   : object_native(render->arena, &exceptions, NULL, UNDEFINED);
    }
    if (name_among(name, "database schema")) {
        return render_attribute(render, relation_of_this(context), name);
    }
    if (name_among(name, "results schemas database_schemas defer_relation validation metric sql "
                         "compiled_code pre_hooks post_hooks sql_now env")) {
        return render_input(render, name->text, 0);
    }
    return name_is(name, "this")                     ? relation_of_this(context)
           : name_is(name, "config")                 ? config_object(render)
           : name_is(name, "adapter")                ? adapter_object(render)
           : name_is(name, "model") && context->node ? node_object(render, context->node)
           : name_is(name, "api")                    ? relation_api(render)
           : name_is(name, "column")                 ? column_api(render)
           : name_is(name, "graph")                  ? graph_object(render)
                                                     : UNDEFINED;
}

static Object look_up(Render *render, const Name *name);

// `context` is all that a template can name, and `builtins` that without the macros.
static Object look_up_any(Render *render, Object self, const Name *name) {
    (void)self;
    return look_up(render, name);
}

static Object get_named(Call *call) {
    Object value = render_item(call->render, call->self, call->at[0]);
    return value.kind ? value : call->given & 2 ? call->at[1] : NONE;
}

static const Builtin getter[] = {{"get", "key default", get_named, 0}, {0}};

static Object look_up_context(Render *render, Object self, const Name *name) {
    static const Class builtins = {"builtins", getter, look_up_context, NULL, NULL};
    static const Class everything = {"context", getter, look_up_any, NULL, NULL};
    Context *context = context_of(render);
    (void)self;
    if (name != name->lower) {
        return UNDEFINED;
    }
    Object value = name_is(name, "var")             ? variables_function(render)
                   : name_is(name, "target")        ? target_object(render)
                   : context->phase >= PHASE_NAMING ? look_up_node(context, name)
                                                    : UNDEFINED;
    const Builtin *function = value.kind ? NULL : builtin_named(common_functions, name_text(name));
    if (value.kind || function) {
        return function ? render_builtin(render, function, UNDEFINED) : value;
    }
    if (name_among(name, "builtins context")) {
        return object_module(render->arena, name_is(name, "context") ? &everything : &builtins,
                             NULL, UNDEFINED);
    }
    return name_is(name, "project_name") ? object_string(name_text(context->manifest->root->name))
                                         : look_up_run(context, name);
}

static Object look_up(Render *render, const Name *name) {
    Context *context = context_of(render);
    Object macro = context->phase >= PHASE_NAMING ? macros_look_up(context, name) : UNDEFINED;
    return macro.kind ? macro : look_up_context(render, UNDEFINED, name);
}

// dbt and its adapters have many macros that are not written here.
static Object miss(Render *render, const Name *name) {
    const Manifest *manifest = context_of(render)->manifest;
    Suggestion near = {.typed = name_text(name)};
    for (uint32_t i = 0; i < manifest->root->macros.capacity; i++) {
        const DbtMacro *macro = manifest->root->macros.entries[i].value;
        const char *own = macro ? macro->macro.template.term->name->text : NULL;
        Suggestion one = {.typed = near.typed};
        if (own && (suggestion_offer(&one, own), one.best) &&
            (!near.best || one.distance < near.distance ||
             (one.distance == near.distance && strcmp(own, near.best) < 0))) {
            near = one;
        }
    }
    render_fail(render, STOP_UNSUPPORTED, "there is no macro called %s", name->text);
    Diagnostic *fault = (Diagnostic *)render->fault;
    fault->code = "unknown-macro";
    fault->hint =
        near.best ? text_format(render->worker->arena, "did you mean %s?", near.best) : NULL;
    return UNDEFINED;
}

// ---- Contexts

Context *context_new(Worker *worker, const Manifest *manifest, const Package *package,
                     DbtNode *node, Phase phase) {
    static const Host host = {look_up, miss, macros_note_call, items_merge, columns_merge};
    Context *context = NEW(worker->scratch, Context);
    context->render = (Render){worker,
                               worker->scratch,
                               &host,
                               context,
                               .lenient = phase == PHASE_PARSE,
                               .converts = phase < PHASE_NAMING};
    context->render.memory_before = worker->scratch->reserved;
    context->manifest = manifest;
    context->package = package;
    context->node = node;
    context->phase = phase;
    return context;
}

void context_free(Context *context) {
    render_free(&context->render);
}

typedef struct {
    FormRun *run;
    const void *data;
} Exploration;

static Object run_afresh(Render *render, const void *data) {
    const Exploration *exploration = data;
    Context *context = context_of(render);
    context->config = context->own_config = context->results = context->variables = UNDEFINED;
    context->graph[0] = context->graph[1] = UNDEFINED;
    context->exists = false;
    return exploration->run(render, exploration->data);
}

Forms context_explore(Context *context, FormRun *run, const void *data) {
    return forms_explore(&context->render, run_afresh, &(Exploration){run, data});
}

static Object run_template(Render *render, const void *template) {
    return render_template(render, *(const Template *)template);
}

Forms context_render(Context *context, Template template) {
    return context_explore(context, run_template, &template);
}

Template context_parse(Context *context, Text text, Span at) {
    Render *render = &context->render;
    Arena *arena = render->arena;
    // An error is told at the place of the string, since the string does not last.
    Source *source = source_new(arena, NULL, (Text){text_copy(arena, text), text.length});
    Diagnostics errors = {0};
    Template template = render_spend(render, text.length / 4)
                            ? template_parse(render->worker, arena, span_of(source), &errors)
                            : (Template){0};
    render->at = at;
    if (errors.count) {
        render_fail(render, STOP_ERROR, "%s", errors.items->message);
    }
    return template;
}

static Object run_setting(Render *render, const void *text) {
    Template template = context_parse(context_of(render), *(const Text *)text, render->at);
    return template.term ? render_native(render, template) : UNDEFINED;
}

Object context_settle(Context *context, Object value, Span at) {
    Render *render = &context->render;
    Arena *arena = render->worker->arena;
    Text text = object_text(value);
    EACH (Object, item, object_items(value)) {
        *item = context_settle(context, *item, at);
    }
    EACH_ENTRY (entry, value) {
        entry->value = context_settle(context, entry->value, at);
    }
    if (!template_has_tags(text)) { // Jinja drops a last line break
        return text_ends_with(text, "\n")
                   ? object_word(text_copy(arena, (Text){text.data, text.length - 1}))
                   : value;
    }
    render->at = at;
    render->steps = 0;
    Forms forms = context_explore(context, run_setting, &text);
    Object settled = choice_of(render, arena, &forms, "setting");
    // What cannot be rendered is whatever its text gives.
    return forms_failure(&forms)
               ? object_unknown(arena, (Symbol){text_of("setting"),
                                                hash_pair(hash_text(text),
                                                          reach_of_text(context, text).digest),
                                                0, 0})
           : settled.kind ? settled
                          : object_word("");
}

bool context_first_sees(Context *context, const void *thing) {
    void **slot = map_slot(context->render.arena, &context->seen, map_key(thing));
    bool first = !*slot;
    *slot = context;
    return first;
}

void context_forget_doubts(Context *context) {
    context->reads.variables = (NameList){0};
}

void context_ask(Context *context, QuestionKind kind, TableName table) {
    // Each kind of question about a name is known by an address within that name.
    const char *key = table.name ? (const char *)table.name + 1 + kind : (const char *)context;
    if (context->manifest->keeps_attempts &&
        (kind == ASKS_TABLE || context_first_sees(context, key))) {
        PUSH(context->render.arena, context->reads.questions, (Question){kind, table});
    }
}

void context_add_cause(Context *context, const Cause *cause) {
    PUSH(context->render.arena, context->reads.causes, cause);
}

void context_add_package(Context *context, const Package *package) {
    if (package && package->installed && context_first_sees(context, package)) {
        PUSH(context->render.arena, context->reads.packages, package);
    }
}
