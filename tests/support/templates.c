#include "support/templates.h"

static Object make_unknown(Call *call) {
    Arena *arena = call->render->arena;
    Object unknown = render_input(call->render, text_copy(arena, object_text(call->at[0])), 0);
    return strcmp(call->name, "text") ? unknown : render_string(call->render, unknown);
}

static Object fail(Call *call) {
    return render_fail(call->render, STOP_RAISED, "%.*s", TEXT_ARGS(object_text(call->at[0])));
}

static const Builtin functions[] = {
    {"unknown", "name", make_unknown, 0},
    {"text", "name", make_unknown, 0},
    {"fail", "message", fail, TAKES_UNKNOWN},
    {0},
};

static Object look_up(Render *render, const Name *name) {
    const Builtin *function = builtin_named(functions, name_text(name));
    return function                   ? render_builtin(render, function, UNDEFINED)
           : name_is(name, "modules") ? render_modules(render, render_input(render, "clock", 0))
                                      : UNDEFINED;
}

static Object run(Render *render, const void *template) {
    return render_template(render, *(const Template *)template);
}

Forms templates_render(Worker *worker, Text text) {
    static const Host host = {.look_up = look_up};
    Diagnostics errors = {0};
    text.data = text_copy(worker->arena, text);
    Source *source = source_new(worker->arena, "case.sql", text);
    Template template = template_parse(worker, worker->arena, span_of(source), &errors);
    Forms forms = {0};
    if (!template.term) {
        PUSH(worker->arena, forms.forms, (Form){.stop = STOP_ERROR, .fault = errors.items});
        return forms;
    }
    Render render = {.worker = worker, .arena = worker->arena, .host = &host};
    forms = forms_explore(&render, run, &template);
    render_free(&render);
    return forms;
}
