// Evaluates a Python macro, as far as template/python follows it.
#include "project/sqlmesh/python_macros.h"

#include "template/forms.h"

enum {
    STEPS_PER_PIECE = 16,
};

MacroRun macro_run_start(MacroScope *scope, Expander *expander) {
    return (MacroRun){{scope->code, scope->config->dotenv, VIEW_SYMBOLS, {0}},
                      .scope = scope,
                      .expander = expander};
}

// ---- The evaluator that a macro is given. Its data is the Python.

static Python *python_of(Object self) {
    return (Python *)self.native->data;
}

static MacroRun *run_of(Object self) {
    return python_of(self)->context;
}

static Object read_variable(Call *call) {
    return variable_call(call, run_of(call->self)->scope);
}

static Object read_blueprint(Call *call) {
    Pieces value = {0};
    return blueprint_value(call, run_of(call->self)->scope, &value)
               ? sql_of_pieces(python_of(call->self), value)
           : call->given & 2 ? call->at[1]
                             : NONE;
}

static Object parse_one(Call *call) {
    return sql_parsed(python_of(call->self), call->at[0]);
}

static Object resolve_table(Call *call) {
    return render_string(call->render, call->at[0]);
}

static Object local_named(Render *render, Object self, const Name *name) {
    const MacroRun *run = run_of(self);
    const Pieces *defined = run->expander ? map_get(&run->expander->locals, map_key(name)) : NULL;
    return defined                       ? sql_of_pieces(python_of(self), *defined)
           : name_is(name, "this_model") ? UNDEFINED
                                         : run_variable_object(render, run->scope, name);
}

static Object get_local(Call *call) {
    return local_named(call->render, call->self,
                       intern(call->render->worker, object_text(call->at[0])));
}

static Object evaluator_attribute(Render *render, Object self, const Name *name) {
    static const Builtin methods[] = {{"get", "key default", get_local, 0}, {0}};
    static const Class locals = {"locals", methods, local_named, NULL, NULL};
    MacroScope *scope = run_of(self)->scope;
    if (name_is(name, "locals")) {
        return object_native(render->arena, &locals, self.native->data, UNDEFINED);
    }
    if (name_is(name, "dialect")) {
        return object_string(scope->dialect_name);
    }
    if (name_is(name, "gateway")) {
        return variable_object(render, scope, name_text(name), UNDEFINED);
    }
    return name_among(name, "runtime_stage this_model this_env default_catalog")
               ? run_variable_object(render, scope, name)
               : UNDEFINED;
}

static const Builtin evaluator_methods[] = {
    {"var", "var_name default", read_variable, TAKES_UNKNOWN},
    {"blueprint_var", "var_name default", read_blueprint, TAKES_UNKNOWN},
    {"parse_one", "sql", parse_one, TAKES_UNKNOWN},
    {"resolve_table", "table", resolve_table, TAKES_UNKNOWN},
    {0},
};

static const Class evaluator_class = {"MacroEvaluator", evaluator_methods, evaluator_attribute,
                                      NULL, NULL};

// ---- A call

// SQLMesh converts nothing if it cannot make out one of the annotations.
static bool is_known_type(Python *python, Namespace *module, const Py *annotation) {
    if (annotation->kind == PY_NAME) {
        return python_external(python, python_evaluate(python, module, annotation));
    }
    bool known = annotation->kind != PY_CONSTANT || annotation->constant.kind != OBJECT_STRING;
    EACH_PY (part, annotation) {
        known = known && is_known_type(python, module, part);
    }
    return known;
}

static void add_arguments(Python *python, Namespace *module, const Py *definition,
                          const MacroCall *call, Arguments *arguments) {
    Render *render = python->render;
    const Py *parameters = definition->first->next;
    bool known = parameters->first;
    EACH_PY (parameter, parameters) {
        known = known && is_known_type(python, module, parameter->first);
    }
    const Py *next = known ? parameters->first->next : NULL;
    EACH (const Pieces, argument, call->arguments) {
        Object value =
            next ? sql_coerce(python, sql_of_pieces(python, *argument), next->first) : UNDEFINED;
        known &= value.kind != OBJECT_UNDEFINED;
        PUSH(render->arena, arguments->positional, value);
        next = next && !next->op ? next->next : next;
    }
    EACH (const Pair, keyword, call->keywords) {
        const Py *named = parameters->first;
        while (named && !(named->name && named->name->lower == keyword->name && !named->op)) {
            named = named->next;
        }
        Object value = named
                           ? sql_coerce(python, sql_of_pieces(python, keyword->value), named->first)
                           : UNDEFINED;
        known &= value.kind != OBJECT_UNDEFINED;
        PUSH(render->arena, arguments->keywords, (Keyword){named ? named->name : NULL, value});
    }
    if (!known) {
        render_fail(render, STOP_UNSUPPORTED, "it is not known how its arguments are converted");
    }
}

// The modules are run anew for each call, so that no call can see what another has left behind.
// Either `call` or `values` is NULL.
static Object run_macro(Python *python, const Name *name, const MacroCall *call,
                        const Arguments *values) {
    Render *render = python->render;
    MacroRun *run = python->context;
    const Definitions *definitions =
        map_get(&run->scope->code->python_macros, map_key(name->lower));
    const Definition *definition = definitions->items[0];
    EACH (const CodeFile *const, file, run->scope->code->meddlers) {
        modules_import(python, *file);
    }
    Namespace *module = modules_import(python, definition->file);
    Object function =
        definition->name ? python_global(module, name_text(definition->name)) : UNDEFINED;
    const Py *tree = python_definition(function);
    if (definitions->count > 1 || !tree || tree->tokens.items != definition->tokens.items) {
        return render_fail(render, STOP_UNSUPPORTED, "the macro %s is not a plain function",
                           name->text);
    }
    scope_add_cause(run->scope, "macro", name->lower, hash_text(span_text(definition->text)), NULL,
                    span_origin(definition->text));
    Arguments arguments = {0};
    PUSH(render->arena, arguments.positional,
         object_native(render->arena, &evaluator_class, python, UNDEFINED));
    if (call) {
        add_arguments(python, module, tree, call, &arguments);
    } else {
        EACH (const Object, value, values->positional) {
            PUSH(render->arena, arguments.positional, *value);
        }
        arguments.keywords = values->keywords;
    }
    Hash state = python_state(python);
    Object result = render->stop ? UNDEFINED : render_call(render, function, &arguments);
    run->has_called = true;
    run->keeps_state |= !hash_equal(state, python_state(python));
    run->scope->reads.effects = hash_is_zero(python->effects)
                                    ? run->scope->reads.effects
                                    : hash_pair(run->scope->reads.effects, python->effects);
    return run->keeps_state ? render_fail(render, STOP_UNSUPPORTED,
                                          "the macro %s keeps something between calls", name->text)
                            : result;
}

static Python *python_start(Render *render, MacroRun *run) {
    static const PythonHost host = {MODULES_HOST, sql_call, sql_operate, sql_is_instance};
    Python python = {render, &host, run, .decides = false};
    return arena_copy(render->arena, &python, sizeof python);
}

Object python_macro_apply(Render *render, MacroRun *run, const Name *name,
                          const Arguments *arguments) {
    Object result = run_macro(python_start(render, run), name, NULL, arguments);
    render->stop = render->stop == STOP_ERROR ? STOP_UNSUPPORTED : render->stop;
    return result;
}

// Gives the SQL of each item of the result.
static Object run_call(Render *render, const void *context) {
    const MacroCall *call = context;
    Python *python = python_start(render, render->context);
    Object result = run_macro(python, call->name, call, NULL);
    bool several = result.kind == OBJECT_LIST && result.list->kind <= LIST_TUPLE;
    Objects items = several ? object_items(result) : (Objects){&result, !render->stop, 0};
    Object texts = render_list(render, LIST_LIST);
    EACH (const Object, item, items) {
        Text sql = sql_text(sql_parsed(python, *item));
        if (sql.data && !object_unsure(result).kind) {
            render_append(render, texts, object_string(sql));
        } else if (item->kind != OBJECT_NONE) {
            render_fail(render, STOP_UNSUPPORTED, "its result is not known to be SQL");
        }
    }
    return texts;
}

// Whether the piece is a symbol that may stand for a subquery, or a macro that SQLMesh leaves.
static bool is_unruly(Pieces pieces, uint32_t at) {
    const Piece *piece = &pieces.items[at];
    Symbol symbol;
    return piece->kind >= PIECE_VARIABLE ||
           (symbol_find(piece->text, &symbol).length == piece->text.length &&
            !(symbol.traits & (SYMBOL_NUMBER | SYMBOL_WORD)) && !pieces_have(pieces, at + 1, '.'));
}

static bool add_sql(const MacroRun *run, Text sql, uint32_t origin, Pieces *out) {
    const MacroScope *scope = run->scope;
    Pieces pieces = pieces_of_text(scope->arena, scope->dialect, sql, origin);
    Pieces whole = {0};
    pieces.count -= pieces_have(pieces, pieces.count - 1, ';');
    for (uint32_t at = 0; at < pieces.count; at++) {
        Symbol symbol = {0};
        Text written = symbol_find(pieces.items[at].text, &symbol);
        Pieces part = pieces_slice(pieces, at, at + 1);
        bool pasted = false;
        EACH (const Pasted, argument, run->pasted) {
            if (written.length == part.items->text.length &&
                hash_equal(argument->symbol, symbol.hash)) {
                part = argument->pieces;
                pasted = true;
                break;
            }
        }
        // What is made of an argument's text may read any of its columns.
        if (!pasted && (is_unruly(pieces, at) ||
                        (text_is(symbol.label, "argument") && part.items->kind != PIECE_STRING))) {
            return false;
        }
        expander_append(run->expander, &whole, part);
    }
    expander_append(run->expander, out, run_variables_restore(scope, whole));
    return pieces.count;
}

// NULL if there is none that is sure to be right.
static const Form *choose_form(Expander *expander, const MacroCall *call, const Forms *forms) {
    const Form *chosen = NULL;
    if (forms_failure(forms)) {
        return NULL;
    }
    EACH (const Form, form, forms->forms) {
        if (form->notes.visits) {
            return NULL;
        }
    }
    EACH (const Form, form, forms->forms) {
        if (chosen && !form->stop) {
            Symbol way = {name_text(call->name), chosen->when, 0, 0};
            if (expander_choose(expander, object_text(object_unknown(expander->scope->arena, way)),
                                call->head->origin)) {
                break;
            }
        }
        chosen = form->stop ? chosen : form;
    }
    return chosen;
}

bool python_macro_expand(Expander *expander, const MacroCall *call, Pieces *out,
                         bool *keeps_state) {
    static const Host host = {0};
    MacroScope *scope = expander->scope;
    MacroRun run = macro_run_start(scope, expander);
    Arena arena = {0};
    Render render = {scope->worker, &arena, &host, &run, .lenient = false};
    Forms forms = forms_explore(&render, run_call, call);
    const Form *form = choose_form(expander, call, &forms);
    bool done =
        expander_spend(expander, render.steps / STEPS_PER_PIECE, call->head->origin) && form;
    Objects texts = done ? object_items(form->value) : (Objects){0};
    EACH (const Object, text, texts) {
        if (out->count) {
            Piece between = {.text = text_of(expander->in_statement == call->head ? ";" : ","),
                             .origin = call->head->origin,
                             .kind = PIECE_SYMBOL};
            PUSH(scope->arena, *out, between);
        }
        done = done && add_sql(&run, object_text(*text), call->head->origin, out);
    }
    out->count = done ? out->count : 0;
    *keeps_state = run.keeps_state;
    render_free(&render);
    arena_free(&arena);
    return done;
}
