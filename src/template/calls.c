// Calls of macros and of builtins, and how their arguments find their parameters.
#include "base/map.h"
#include "template/builtins.h"
#include "template/forms.h"

enum {
    MOST_FORMS_OF_A_CALL = 8,
    MOST_PROBES_KEPT = 64,
};

Object arguments_get(const Arguments *arguments, const char *name) {
    EACH (const Keyword, keyword, arguments->keywords) {
        if (!strcmp(keyword->name->text, name)) {
            return keyword->value;
        }
    }
    return UNDEFINED;
}

// ---- Macros

Object macro_define(Render *render, Variables *variables, const Term *macro) {
    for (Variables *each = variables; each; each = each->outer) {
        each->enclosed = true;
    }
    Macro *own = NEW(render->arena, Macro);
    *own = (Macro){{variables->source, macro}, variables};
    Hash code = template_hash(own->template);
    return object_native(render->arena, &macro_class, own, object_integer((int64_t)code.low));
}

const Keyword *arguments_find(const Arguments *arguments, const Name *name) {
    EACH (const Keyword, keyword, arguments->keywords) {
        if (keyword->name == name) {
            return keyword;
        }
    }
    return NULL;
}

static const char *macro_name(const Term *macro) {
    return macro->name ? macro->name->text : "caller";
}

// Whether one of the parameters from the index `first` on has that name.
static bool takes(const Term *macro, const Name *name, uint32_t first) {
    uint32_t index = 0;
    EACH_TERM (parameter, macro->first) {
        if (index++ >= first && parameter->name == name) {
            return true;
        }
    }
    return false;
}

// Gives `caller`, `kwargs` and `varargs` what the parameters have left.
static void bind_rest(Render *render, Variables *variables, const Term *macro,
                      const Arguments *arguments, uint32_t taken) {
    Object others = macro->flags & NAMES_KWARGS ? render_dict(render) : UNDEFINED;
    EACH (const Keyword, keyword, arguments->keywords) {
        if (takes(macro, keyword->name, arguments->positional.count)) {
            continue;
        }
        if (macro->flags & NAMES_CALLER && !strcmp(keyword->name->text, "caller")) {
            variables_set(render, variables, keyword->name, keyword->value);
        } else if (others.kind) {
            render_put(render, others, object_string(name_text(keyword->name)), keyword->value);
        } else {
            render_fail(render, STOP_ERROR, "the macro %s takes no keyword argument %s",
                        macro_name(macro), keyword->name->text);
        }
    }
    const Name *kwargs = others.kind ? intern_string(render->worker, "kwargs") : NULL;
    if (kwargs && !takes(macro, kwargs, 0)) {
        variables_set(render, variables, kwargs, others);
    }
    const Name *varargs =
        macro->flags & NAMES_VARARGS ? intern_string(render->worker, "varargs") : NULL;
    if (varargs && !takes(macro, varargs, 0)) {
        Object rest = render_list(render, LIST_TUPLE);
        for (uint32_t i = taken; i < arguments->positional.count; i++) {
            PUSH(render->arena, rest.list->items, arguments->positional.items[i]);
        }
        variables_set(render, variables, varargs, rest);
    } else if (arguments->positional.count > taken) {
        render_fail(render, STOP_ERROR, "the macro %s takes at most %u arguments",
                    macro_name(macro), taken);
    }
}

static void bind_arguments(Render *render, Variables *variables, const Term *macro,
                           const Arguments *arguments) {
    uint32_t count = 0;
    EACH_TERM (parameter, macro->first) {
        const Keyword *keyword = arguments_find(arguments, parameter->name);
        PUSH(render->arena, variables->own,
             (Variable){parameter->name, count < arguments->positional.count
                                             ? arguments->positional.items[count]
                                         : keyword ? keyword->value
                                                   : (Object){.missing = parameter->name}});
        count++;
    }
    bind_rest(render, variables, macro, arguments, count);
}

static void bind_defaults(Render *render, Variables *variables, const Term *macro,
                          const Arguments *arguments) {
    uint32_t index = 0;
    EACH_TERM (parameter, macro->first) {
        if (parameter->first && index >= arguments->positional.count &&
            !arguments_find(arguments, parameter->name)) {
            Object value = evaluate(render, variables, parameter->first);
            variables->own.items[index].value = value;
        }
        index++;
    }
}

static Object run_macro(Render *render, const Macro *macro, const Arguments *arguments) {
    const Term *term = macro->template.term;
    Frame frame = {term->name, render->at, render->frame,
                   render->frame ? render->frame->depth + 1 : 1};
    if (frame.depth > DEEPEST_CALL) {
        return render_fail(render, STOP_UNSUPPORTED, "macros call one another more than %d deep",
                           DEEPEST_CALL);
    }
    Variables *variables = variables_within(render, macro->closure);
    variables->source = macro->template.source;
    bind_arguments(render, variables, term, arguments);
    render->frame = &frame;
    bind_defaults(render, variables, term, arguments);
    Object result = capture(render, variables, term->last);
    if (render->stop == STOP_BREAK || render->stop == STOP_CONTINUE) {
        render->stop = STOP_NONE;
        render_fail(render, STOP_ERROR, "there is no loop here to leave");
    }
    render->frame = frame.outer;
    render->at = frame.call;
    if (render->stop == STOP_RETURN && !macro->closure) {
        render->stop = STOP_NONE;
        result = render->returned;
    }
    return result;
}

static bool names_only_its_own(const Term *macro, const Term *term) {
    if (term->kind == TERM_NAME) {
        return takes(macro, term->name, 0) ||
               name_among(term->name, "loop range return exceptions");
    }
    for (const Term *child = term->kind == TERM_FOR ? term->first->next : term->first; child;
         child = child->next) {
        if (!names_only_its_own(macro, child)) {
            return false;
        }
    }
    return true;
}

// Whether its result can depend on nothing but these arguments, of which one is unknown.
static bool is_closed_call(const Macro *macro, const Arguments *arguments) {
    bool unknown = false;
    bool scalar = !macro->closure && !arguments->keywords.count;
    for (uint32_t i = 0; scalar && i < arguments->positional.count; i++) {
        unknown |= arguments->positional.items[i].kind == OBJECT_UNKNOWN;
        scalar = arguments->positional.items[i].kind <= OBJECT_UNKNOWN;
    }
    return scalar && unknown && names_only_its_own(macro->template.term, macro->template.term);
}

typedef struct {
    const Macro *macro;
    const Arguments *arguments;
    bool *gives_text;
} Probe;

static Object run_probe(Render *render, const void *context) {
    const Probe *probe = context;
    Object result = run_macro(render, probe->macro, probe->arguments);
    *probe->gives_text |= !render->stop && !object_is_number(result) &&
                          (result.kind != OBJECT_STRING || text_trim(object_text(result)).length);
    return result;
}

// A search such as "the first power of two above n" would take a form for each answer, so its
// result is left unknown. Undefined for any other call.
static Object probe_call(Render *render, const Macro *macro, const Arguments *arguments) {
    Render probe = {
        render->worker,         render->arena,          render->host,
        render->context,        .steps = render->steps, .memory_before = render->memory_before,
        .depth = render->depth, .frame = render->frame, .captures = 1};
    bool gives_text = false;
    Forms forms = forms_explore(&probe, run_probe, &(Probe){macro, arguments, &gives_text});
    render->steps = probe.steps;
    render_free(&probe);
    if (!forms.too_many && forms.forms.count <= MOST_FORMS_OF_A_CALL) {
        return UNDEFINED;
    }
    Summary summary = {.symbol.hash = template_hash(macro->template)};
    summary_add_arguments(&summary, arguments);
    return render_symbol(render, summary, gives_text ? 0 : GIVES_NUMBER);
}

// Every run of a template makes the same calls, and a probe is many runs.
static Object summarise(Render *render, const Macro *macro, const Arguments *arguments) {
    Summary call = {.symbol.hash = hash_number(map_key(macro->template.term))};
    summary_add_arguments(&call, arguments);
    EACH (const ProbedCall, known, render->probed) {
        if (hash_equal(known->call, call.symbol.hash)) {
            return known->result;
        }
    }
    Object result = probe_call(render, macro, arguments);
    if (render->probed.count < MOST_PROBES_KEPT) {
        PUSH(render->arena, render->probed, (ProbedCall){call.symbol.hash, result});
    }
    return result;
}

// In a pass over an item that stands for many, and that was taken to be empty, an empty result is
// left unknown too. The other passes' SQL is then not spoiled by a name that is missing.
static Object blur_empty(Render *render, const Macro *macro, const Arguments *arguments,
                         Object result) {
    Object first = arguments->positional.count ? arguments->positional.items[0] : UNDEFINED;
    for (uint32_t i = 0; render->iteration && result.kind == OBJECT_STRING && !result.length &&
                         i < render->iteration->decided;
         i++) {
        const Decision *decision = &render->iteration->decisions.items[i];
        if (!decision->taken && object_equal(decision->condition, first)) {
            return render_derive(render, macro_name(macro->template.term), OPERANDS(first),
                                 GIVES_TEXT);
        }
    }
    return result;
}

static Object call_macro(Render *render, Object self, const Arguments *arguments) {
    const Macro *macro = self.native->data;
    const Term *term = macro->template.term;
    if (!macro->closure && render->host->enter) {
        render->host->enter(render, macro);
    }
    if (term->flags & TERM_UNPARSED) {
        return render_fail(render, STOP_UNSUPPORTED, "the macro %s does not parse: %s",
                           term->name->text, term->constant.data);
    }
    Object summary =
        is_closed_call(macro, arguments) ? summarise(render, macro, arguments) : UNDEFINED;
    return summary.kind ? summary
                        : blur_empty(render, macro, arguments, run_macro(render, macro, arguments));
}

const Class macro_class = {.name = "Macro", .call = call_macro};

// ---- Builtins

const Builtin *builtin_named(const Builtin *table, Text name) {
    for (; table && table->name && name.length; table++) {
        if (table->name[0] == name.data[0] && (name.length < 2 || table->name[1] == name.data[1]) &&
            text_equal(text_of(table->name), name)) {
            return table;
        }
    }
    return NULL;
}

// The place of that name among the parameters, or else their number.
static uint32_t parameter_place(const char *parameters, Text name) {
    Text rest = text_of(parameters);
    uint32_t place = 0;
    for (Text word; (word = word_take(&rest)).length && !text_equal(word, name);) {
        place++;
    }
    return place;
}

static bool bind_call(Call *call, const Builtin *builtin, const Arguments *arguments) {
    Render *render = call->render;
    bool takes_more = false;
    uint32_t count = 0;
    for (const char *at = builtin->parameters; *at; at++) {
        takes_more = *at == '*';
        count += !takes_more && (at == builtin->parameters || at[-1] == ' ');
    }
    Objects given = arguments->positional;
    for (uint32_t i = 0; i < given.count && i < count; i++) {
        call->at[i] = given.items[i];
        call->given |= 1U << i;
    }
    if (given.count > count && !takes_more) {
        render_fail(render, STOP_ERROR, "%s takes at most %u arguments", builtin->name, count);
    } else if (given.count > count) {
        call->rest.positional = (Objects){given.items + count, given.count - count, 0};
    }
    EACH (const Keyword, keyword, arguments->keywords) {
        uint32_t place = parameter_place(builtin->parameters, name_text(keyword->name));
        if (place < count && place >= given.count) {
            call->at[place] = keyword->value;
            call->given |= 1U << place;
        } else if (takes_more && place == count) {
            PUSH(render->arena, call->rest.keywords, *keyword);
        } else {
            render_fail(render, STOP_ERROR, "%s takes no keyword argument %s", builtin->name,
                        keyword->name->text);
        }
    }
    return !render->stop;
}

static bool has_unknown_operand(Call *call) {
    call->self = render_known(call->render, call->self);
    bool unknown = object_has_unknown(call->self);
    for (unsigned i = 0; call->given >> i; i++) {
        call->at[i] = render_known(call->render, call->at[i]);
        unknown = unknown || object_has_unknown(call->at[i]);
    }
    EACH (const Object, argument, call->rest.positional) {
        unknown = unknown || object_has_unknown(*argument);
    }
    EACH (const Keyword, keyword, call->rest.keywords) {
        unknown = unknown || object_has_unknown(keyword->value);
    }
    return unknown;
}

Object call_unknown(const Call *call, unsigned gives) {
    Summary summary = {.symbol.hash = hash_text(text_of(call->name))};
    summary_add(&summary, call->self);
    for (unsigned i = 0; call->given >> i; i++) {
        summary_add(&summary, call->at[i]);
    }
    summary_add_arguments(&summary, &call->rest);
    render_spend(call->render, summary.visits);
    return render_symbol(call->render, summary, gives);
}

Object builtin_call(Render *render, const Builtin *builtin, Object self,
                    const Arguments *arguments) {
    if (self.symbolic && text_has_merged_arms(object_text(self)) &&
        !word_is_among(text_of(builtin->name), "trim strip lstrip rstrip indent string safe")) {
        self = render_derive(render, "either", OPERANDS(self), GIVES_TEXT);
    }
    Call call = {.render = render, .self = self, .name = builtin->name};
    size_t size = self.kind == OBJECT_STRING        ? self.length / 16
                  : builtin->traits & TAKES_UNKNOWN ? 0
                                                    : object_items(self).count;
    if (!bind_call(&call, builtin, arguments) || !render_spend(render, 1 + size)) {
        return UNDEFINED;
    }
    if (!(builtin->traits & TAKES_UNKNOWN) && has_unknown_operand(&call)) {
        return call_unknown(&call, builtin->traits);
    }
    return builtin->run(&call);
}

Object call_unmodelled(Call *call) {
    return call_unknown(call, 0);
}

Object call_expected(const Call *call, const char *what, Object found) {
    return render_fail(call->render, STOP_ERROR, "%s takes %s, not %s", call->name, what,
                       object_type(found));
}

typedef struct {
    const Builtin *builtin;
    Object self;
} Bound;

static Object call_bound(Render *render, Object self, const Arguments *arguments) {
    const Bound *bound = self.native->data;
    return builtin_call(render, bound->builtin, bound->self, arguments);
}

// A host's function may be an object with more to it: dbt's `ref.config` is its whole
// configuration.
static Object function_attribute(Render *render, Object self, const Name *name) {
    const Bound *bound = self.native->data;
    return !bound->self.kind ? render_fail(render, STOP_UNSUPPORTED, "%s.%s is not known",
                                           bound->builtin->name, name->text)
                             : UNDEFINED;
}

static const Class builtin_class = {
    .name = "builtin_function_or_method", .attribute = function_attribute, .call = call_bound};

Object render_builtin(Render *render, const Builtin *builtin, Object self) {
    Bound bound = {builtin, self};
    return object_native(render->arena, &builtin_class,
                         arena_copy(render->arena, &bound, sizeof bound),
                         self.kind ? render_pair(render, self, object_word(builtin->name))
                                   : object_word(builtin->name));
}

// ---- Any call

static Object call_unknown_function(Render *render, Object callee, const Arguments *arguments) {
    Summary summary = object_summary(callee);
    summary_add_arguments(&summary, arguments);
    render_spend(render, summary.visits);
    return render_symbol(render, summary, 0);
}

Object render_call(Render *render, Object callee, const Arguments *arguments) {
    if (callee.kind == OBJECT_NATIVE && callee.native->class->call) {
        return callee.native->class->call(render, callee, arguments);
    }
    if (callee.kind == OBJECT_UNKNOWN) {
        return call_unknown_function(render, callee, arguments);
    }
    if (!callee.kind) {
        return render->lenient ? callee : render_fail_undefined(render, callee);
    }
    return render_fail(render, stop_for(callee), "a value of type %s cannot be called",
                       object_type(callee));
}
