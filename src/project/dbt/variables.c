// var() and env_var(). The value of an environment variable never becomes a value of a template.
#include "project/dbt/context.h"

#define SECRET_PREFIX "DBT_ENV_SECRET"

// Whether the context has not read this yet.
static bool add_cause(Context *context, const char *kind, Text name, Object value, Hash digest,
                      Span at) {
    Worker *worker = context->render.worker;
    const Name *what =
        intern_string(worker, text_format(worker->scratch, "%s `%.*s`", kind, TEXT_ARGS(name)));
    if (!context_first_sees(context, what)) {
        return false;
    }
    const Json *shown = object_container(value) ? NULL : json_of_object(worker->arena, value);
    Cause cause = {what, shown ? shown->text.data : NULL, digest, at};
    context_add_cause(context, arena_copy(worker->arena, &cause, sizeof cause));
    return true;
}

// ---- The environment

// What a manifest's compiled SQL has in the symbol's place. Undefined if that is not known.
static Object shown_as(const Manifest *manifest, Object symbol) {
    const Object *shown = dict_find(manifest->learned, object_string(object_text(symbol)));
    return shown && shown->kind == OBJECT_STRING ? *shown : UNDEFINED;
}

// What the compiled SQL of a manifest shows it to have been, or else what it is here. Or NULL.
static const char *environment_value(Context *context, const char *name, Object symbol) {
    const Manifest *manifest = context->manifest;
    const char *here = getenv(name);
    Object then = shown_as(manifest, symbol);
    return then.kind && (here || !manifest->faces_source) ? then.data : here;
}

Object environment_variable(Call *call) {
    Render *render = call->render;
    Context *context = context_of(render);
    Object name = render_known(render, call->at[0]);
    Object otherwise = call->at[1];
    if (name.kind != OBJECT_STRING || name.symbolic) {
        return render_fail(render, STOP_UNSUPPORTED,
                           "the name of this environment variable is not known");
    }
    const char *key = text_copy(render->arena, object_text(name));
    if (text_starts_with(text_of(key), SECRET_PREFIX) && context->phase != PHASE_PROFILE) {
        return render_fail(render, STOP_ERROR,
                           "dbt allows %s only in profiles.yml and packages.yml", key);
    }
    if (context->environment >= ENVIRONMENT_DEFAULT) {
        const char *value = context->environment == ENVIRONMENT_VALUE ? getenv(key) : NULL;
        return value             ? object_word(value)
               : call->given & 2 ? otherwise
                                 : render_fail(render, STOP_ERROR, "%s is not set", key);
    }
    context->reads.environment = true;
    Symbol symbol = {text_of(text_format(render->arena, "env_%s", key)), hash_text(text_of(key)),
                     SYMBOL_VARIABLE, 0};
    Object plain = object_unknown_text(render->arena, symbol);
    if (context->manifest->learning) {
        render_note(render, otherwise); // the compiled SQL does not show what made the default
        PUSH(render->arena, context->reads.inputs, plain);
        return plain;
    }
    // A default tells what kind of text is expected.
    Text usual =
        object_is_given(otherwise) ? object_text(render_string(render, otherwise)) : (Text){0};
    unsigned kind = traits_of_text(render->arena, usual);
    render->hides_query |= object_summary(otherwise).has_query;
    const char *value =
        context->environment == ENVIRONMENT_DIGEST ? environment_value(context, key, plain) : NULL;
    Hash digest = value && !(usual.data && text_equal(usual, text_of(value)))
                      ? secret_digest(text_of(key), text_of(value))
                      : hash_number(0);
    add_cause(context, "environment variable", text_of(key), UNDEFINED, digest, (Span){0});
    symbol.traits |= !value || traits_of_text(render->arena, text_of(value)) == kind ? kind : 0;
    symbol.hash = hash_pair(hash_pair(symbol.hash, digest), object_hash(otherwise));
    Object text = object_unknown_text(render->arena, symbol);
    if (shown_as(context->manifest, plain).length) {
        PUSH(render->arena, context->reads.inputs, text);
    }
    bool other_type =
        call->given & 2 && otherwise.kind != OBJECT_STRING && !object_is_number(otherwise);
    if (otherwise.kind == OBJECT_BOOL || other_type) {
        return render_decide(render, render_derive(render, "is set", OPERANDS(text), GIVES_NUMBER))
                   ? text
                   : otherwise;
    }
    text.kind = object_is_number(otherwise) ? OBJECT_UNKNOWN : OBJECT_STRING;
    return text;
}

bool text_holds_secret(Text text) {
    for (char **setting = environ; *setting; setting++) {
        const char *value =
            text_starts_with(text_of(*setting), SECRET_PREFIX) ? strchr(*setting, '=') : NULL;
        if (value && value[1] && memmem(text.data, text.length, value + 1, strlen(value + 1))) {
            return true;
        }
    }
    return false;
}

// ---- The project's variables

static Object find_in(const Package *owner, const Package *scope, Text name, Span *at) {
    Object vars = scope ? dict_get(owner->vars, scope->name->text) : owner->vars;
    const Object *value = dict_find(vars, object_string(name));
    const Yaml *written = yaml_get(owner->project, "vars");
    written = scope ? yaml_get(written, scope->name->text) : written;
    for (uint32_t i = 0; value && written && i < written->items.count; i++) {
        const Yaml *key = written->items.items[i].key;
        *at = key && text_equal(key->text, name) ? key->at : *at;
    }
    return value ? *value : UNDEFINED;
}

Object variable_find(const Manifest *manifest, const Package *package, Text name, Span *at) {
    const Object *given = dict_find(manifest->overrides, object_string(name));
    Object value = given ? *given : UNDEFINED;
    for (int i = 0; i < 4 && !value.kind && package; i++) {
        value = find_in(i < 2 ? manifest->root : package, i % 2 ? NULL : package, name, at);
    }
    return value;
}

Object variable_symbol(Arena *arena, const Package *package, Text name) {
    Hash hash = hash_pair(hash_text(name), package ? package->name->hash : hash_number(0));
    return object_unknown(arena, (Symbol){text_of(text_format(arena, "var_%.*s", TEXT_ARGS(name))),
                                          hash, SYMBOL_VARIABLE, 0});
}

// The value as a node reads it, in which a string is a template.
static Object rendered(Context *context, Object value, Span at) {
    Render *render = &context->render;
    if (context->phase < PHASE_NAMING || !template_has_tags(object_text(value))) {
        return render_copy(render, value);
    }
    Span call = render->at;
    Template template = context_parse(context, object_text(value), at.source ? at : call);
    render->at = call;
    return template.term ? render_template(render, template) : UNDEFINED;
}

// dbt gives the same list each time, so what a template adds to it is there when it next asks.
static Object shared_copy(Context *context, Object name, Object value) {
    Render *render = &context->render;
    const Object *known = dict_find(context->variables, name);
    Object copy = known ? *known : render_copy(render, value);
    if (!known && !render->trial && !render->iteration && context->phase >= PHASE_PARSE) {
        context->variables = context->variables.kind ? context->variables : dict_new(render->arena);
        dict_put(render->arena, context->variables, name, copy);
    }
    return copy;
}

// Whether a variable's template gives one text, which is all that compiled SQL can bear out: it
// only names nodes, and environment variables that are inputs.
static bool has_one_text(Context *context, Text text) {
    Render *render = &context->render;
    Diagnostics unwanted = {0};
    Source *source = source_new(render->arena, NULL, text_of(text_copy(render->arena, text)));
    Template template = template_parse(render->worker, render->arena, span_of(source), &unwanted);
    for (const Term *part = template.term ? template.term->first : NULL; part; part = part->next) {
        const Term *callee =
            part->kind == TERM_PRINT && part->first->kind == TERM_CALL ? part->first->first : NULL;
        bool plain = callee && callee->kind == TERM_NAME && callee->next;
        for (const Term *given = plain ? callee->next : NULL; given; given = given->next) {
            plain &= given->kind == TERM_CONSTANT;
        }
        plain = plain &&
                (name_is(callee->name, "env_var")
                     ? !callee->next->next &&
                           !getenv(text_copy(render->arena, object_text(callee->next->constant)))
                     : name_among(callee->name, "ref source"));
        if (part->kind != TERM_TEXT && !plain) {
            return false;
        }
    }
    return true;
}

// Whether the value prints as the text, with the environment as it is here or as its defaults say.
static bool prints_as(Context *context, Object value, Text text) {
    bool alike = false;
    context->reads.untracked |= template_has_tags(object_text(value));
    for (EnvironmentUse use = ENVIRONMENT_DEFAULT; use <= ENVIRONMENT_VALUE && !alike; use++) {
        Context *trial = context_new(context->render.worker, context->manifest, context->package,
                                     context->node, context->phase);
        trial->environment = use;
        trial->render.depth = context->render.depth + 1;
        Object printed = render_string(&trial->render, rendered(trial, value, (Span){0}));
        alike =
            !trial->render.stop && !trial->render.decided && text_equal(object_text(printed), text);
        context_free(trial);
    }
    return alike;
}

// A manifest has no variables. Its compiled SQL shows some, and another project suggests the rest.
static Object value_in_manifest(Context *context, Text name, Object assumed, Object otherwise) {
    Render *render = &context->render;
    const Manifest *manifest = context->manifest;
    Object symbol = variable_symbol(render->arena, context->package, name);
    Object shown = shown_as(manifest, symbol);
    Object expected = assumed.kind ? assumed : otherwise;
    // The text of one branch says nothing of the others, and may have come from another.
    Text code = object_text(expected);
    bool branches = template_has_tags(code) && text_has_word(code, "if for");
    if (shown.kind && expected.kind && !branches &&
        prints_as(context, expected, object_text(shown))) {
        return assumed;
    }
    Object truth =
        shown_as(manifest, render_format(render, TRUTH_OF "%.*s", TEXT_ARGS(object_text(symbol))));
    if (!shown.kind && truth.kind && expected.kind == OBJECT_BOOL) {
        return expected.integer == (truth.length > 0) ? assumed : object_bool(truth.length);
    }
    // What may come from the environment must not be shown.
    if (shown.kind && !template_has_tags(object_text(assumed))) {
        Object number =
            object_of_yaml(render->arena, &(Yaml){.kind = YAML_SCALAR, .text = object_text(shown)});
        if (object_is_number(number) && object_equal(render_string(render, number), shown)) {
            return number;
        }
        bool quoted = dict_find(manifest->learned_in_strings, object_string(object_text(symbol)));
        if (manifest->knowledge != VARIABLES_UNKNOWN || !quoted ||
            strspn(shown.data, "0123456789-:. ") == shown.length) {
            return shown;
        }
        return object_unknown_text(
            render->arena,
            (Symbol){text_of(text_format(render->arena, "var_%.*s", TEXT_ARGS(name))),
                     secret_digest(name, object_text(shown)), 0, 0});
    }
    // One that no file defines is taken not to have been defined then either.
    const Name *key = intern(render->worker, name);
    bool listed = manifest->knowledge == VARIABLES_KNOWN ||
                  (!assumed.kind && manifest->knowledge == VARIABLES_ASSUMED);
    EACH (const Name *, other, context->reads.variables) {
        listed |= *other == key;
    }
    if (!listed) {
        PUSH(render->arena, context->reads.variables, key);
    }
    context->reads.environment |= text_has_word(object_text(assumed), "env_var");
    context->reads.unproved =
        context->reads.unproved ||
        (template_has_tags(object_text(assumed)) && !has_one_text(context, object_text(assumed)));
    return assumed;
}

static Object read_variable(Call *call) {
    Render *render = call->render;
    Context *context = context_of(render);
    const Manifest *manifest = context->manifest;
    Object key = render_known(render, call->at[0]);
    if (key.kind != OBJECT_STRING || key.symbolic) {
        return render_fail(render, STOP_UNSUPPORTED, "the name of this variable is not known");
    }
    Text name = object_text(key);
    Span at = {0};
    const Package *package = context->phase <= PHASE_PROJECT ? NULL : context->package;
    Object value = variable_find(manifest, package, name, &at);
    if (package && manifest_is_json(manifest) && !dict_find(manifest->overrides, key)) {
        if (manifest->learning && strcmp(call->name, "var") == 0) {
            Object symbol = variable_symbol(render->arena, package, name);
            PUSH(render->arena, context->reads.inputs, symbol);
            return symbol;
        }
        value = value_in_manifest(context, name, value, call->at[1]);
    }
    add_cause(context, "variable", name, value, object_hash(value), at);
    if (strcmp(call->name, "var") != 0) {
        return object_bool(value.kind != OBJECT_UNDEFINED);
    }
    context->reads.defaults |= !value.kind;
    return object_container(value) ? shared_copy(context, key, value)
           : value.kind            ? rendered(context, value, at)
           : call->given & 2       ? call->at[1]
                                   : variable_symbol(render->arena, NULL, name);
}

static Object call_variables(Render *render, Object self, const Arguments *arguments) {
    static const Builtin read = {"var", "var_name default", read_variable, TAKES_UNKNOWN};
    (void)self;
    return builtin_call(render, &read, UNDEFINED, arguments);
}

Object variables_function(Render *render) {
    static const Builtin methods[] = {{"has_var", "var_name", read_variable, TAKES_UNKNOWN}, {0}};
    static const Class class = {"Var", methods, NULL, call_variables, NULL};
    static const Native native = {.class = &class};
    (void)render;
    return (Object){.kind = OBJECT_NATIVE, .native = &native};
}
