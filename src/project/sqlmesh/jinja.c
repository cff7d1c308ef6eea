#include "project/sqlmesh/jinja.h"

#include "project/sqlmesh/python_macros.h"
#include "project/templates.h"

// What SQLMesh gives a template, and only a run can fill.
#define RUN_OBJECTS                                                                                \
    "snapshots snapshot engine_adapter model_instance table_mapping deployability_index render "   \
    "environment_naming_info"

static MacroScope *scope_of(const Render *render) {
    return ((MacroRun *)render->context)->scope;
}

static Object read_blueprint(Call *call) {
    MacroScope *scope = scope_of(call->render);
    Pieces value = {0};
    if (!blueprint_value(call, scope, &value)) {
        return call->given & 2 ? call->at[1] : NONE;
    }
    // Jinja sees an expression as its SQL, which SQLMesh prints anew.
    bool as_written = true;
    for (uint32_t at = 0; at < value.count; at++) {
        as_written &= at % 2 ? pieces_have(value, at, '.')
                             : value.items[at].kind <= PIECE_NUMBER &&
                                   !pieces_among(value, at, "true false null");
    }
    return as_written ? object_string(span_text(pieces_render(scope->arena, scope->file, value)))
                      : render_fail(call->render, STOP_UNSUPPORTED,
                                    "it is not known how SQLMesh prints this value");
}

static Object read_gateway(Call *call) {
    return variable_object(call->render, scope_of(call->render), text_of("gateway"), UNDEFINED);
}

static Object read_variable(Call *call) {
    return variable_call(call, scope_of(call->render));
}

static Object resolve_table(Call *call) {
    return call->at[0];
}

static Object call_python(Render *render, Object self, const Arguments *arguments) {
    return python_macro_apply(render, render->context, self.native->data, arguments);
}

static Object look_up(Render *render, const Name *name) {
    static const Builtin functions[] = {
        {"var", "var_name default", read_variable, TAKES_UNKNOWN},
        {"blueprint_var", "var_name default", read_blueprint, TAKES_UNKNOWN},
        {"gateway", "", read_gateway, 0},
        {"resolve_table", "table", resolve_table, TAKES_UNKNOWN},
        {0}};
    static const Class python_macro = {.name = "partial", .call = call_python};
    MacroScope *scope = scope_of(render);
    const Definitions *macros = map_get(&scope->code->jinja_macros, map_key(name->lower));
    const Definition *found = NULL;
    for (uint32_t i = 0; macros && i < macros->count; i++) {
        if (found && macros->items[i]->name == name && macros->items[i]->file != found->file) {
            return render_fail(render, STOP_UNSUPPORTED, "two files define the macro %s",
                               name->text);
        }
        found = macros->items[i]->name == name ? macros->items[i] : found;
    }
    if (found) {
        scope_add_cause(scope, "macro", name, template_hash(found->macro.template), NULL,
                        (Span){found->file->source, found->macro.template.term->start,
                               found->macro.template.term->end});
        return object_native(render->arena, &macro_class, &found->macro,
                             object_string(name_text(name)));
    }
    const Builtin *function = builtin_named(functions, name_text(name));
    if (function) {
        return render_builtin(render, function, UNDEFINED);
    }
    if (code_defines_macro(scope->code, name)) {
        return object_native(render->arena, &python_macro, name, object_string(name_text(name)));
    }
    Object value = run_variable_object(render, scope, name);
    // A template also sees the constants of the Python macros that it calls.
    if (!value.kind &&
        (name_among(name, RUN_OBJECTS) || (((MacroRun *)render->context)->has_called &&
                                           map_get(&scope->code->by_name, map_key(name))))) {
        return render_fail(render, STOP_UNSUPPORTED, "only SQLMesh knows what %s is", name->text);
    }
    return value;
}

static Object run_template(Render *render, const void *template) {
    return render_template(render, *(const Template *)template);
}

static JinjaForm keep_form(Worker *worker, Span block, const Form *form) {
    Source *source = source_at(worker->arena, object_text(form->value), block);
    if (form->segments.count) {
        source->segments.count = 0;
    }
    EACH (const SourceSegment, segment, form->segments) {
        PUSH(worker->arena, source->segments, *segment);
    }
    return (JinjaForm){span_of(source),
                       form->notes.visits ? hash_pair(form->when, form->notes.symbol.hash)
                                          : form->when,
                       form_in_words(worker, form)};
}

JinjaForms jinja_render(MacroScope *scope, Span block, Diagnostic *fault) {
    static const Host host = {.look_up = look_up};
    Arena arena = {0};
    JinjaForms kept = {0};
    Diagnostics faults = {0};
    Template template = template_parse(scope->worker, &arena, block, &faults);
    MacroRun run = macro_run_start(scope, NULL);
    Render render = {scope->worker, &arena, &host, &run, .lenient = false};
    Forms forms = template.term ? forms_explore(&render, run_template, &template) : (Forms){0};
    const Form *failure = template.term ? forms_failure(&forms) : NULL;
    if (failure || !template.term) {
        *fault = failure ? *failure->fault : faults.items[0];
        fault->code = "jinja";
        fault->severity = failure ? SEVERITY_WARNING : SEVERITY_ERROR;
        fault->hint = failure ? EXACT_ROUTE : NULL;
        forms.forms.count = 0;
    }
    EACH (const Form, form, forms.forms) {
        if (!form->stop) {
            JinjaForm own = keep_form(scope->worker, block, form);
            PUSH(scope->arena, kept, own);
        }
    }
    render_free(&render);
    arena_free(&arena);
    return kept;
}
