// Runs statements, and keeps the variables that they set.
#include "template/builtins.h"

Variables *variables_within(Render *render, Variables *outer) {
    Variables *variables = NEW(render->arena, Variables);
    variables->outer = outer;
    variables->source = outer ? outer->source : NULL;
    variables->born = render->epoch;
    return variables;
}

void variables_set(Render *render, Variables *variables, const Name *name, Object value) {
    if (!render_may_change(render, variables->born)) {
        return;
    }
    EACH (Variable, variable, variables->own) {
        if (variable->name == name) {
            variable->value = value;
            return;
        }
    }
    PUSH(render->arena, variables->own, (Variable){name, value});
}

static void unpack(Render *render, Variables *variables, const Term *targets, Object value) {
    bool unknown = value.kind == OBJECT_UNKNOWN || object_unsure(value).kind;
    Objects items = unknown ? (Objects){0} : object_items(render_items(render, value));
    uint32_t count = 0;
    EACH_TERM (target, targets) {
        if (unknown) {
            assign(render, variables, target, render_item(render, value, object_integer(count)));
        } else if (count < items.count) {
            assign(render, variables, target, items.items[count]);
        }
        count++;
    }
    if (!unknown && count != items.count) {
        render_fail(render, STOP_ERROR, "%u values cannot be unpacked into %u names", items.count,
                    count);
    }
}

void assign(Render *render, Variables *variables, const Term *target, Object value) {
    if (target->kind == TERM_NAME) {
        variables_set(render, variables, target->name, value);
    } else if (target->kind == TERM_TUPLE) {
        render->at = (Span){variables->source, target->start, target->end};
        unpack(render, variables, target, value);
    } else {
        Object owner = evaluate(render, variables, target->first);
        if (owner.kind == OBJECT_DICT && owner.dict->is_namespace) {
            render_put(render, owner, object_string(name_text(target->name)), value);
        } else {
            render_fail(render, STOP_ERROR, "only a namespace can have an attribute set");
        }
    }
}

static void add_segment(Render *render, const Term *statement) {
    if (!render->captures) {
        PUSH(render->arena, render->segments,
             (SourceSegment){(uint32_t)render->out.length, statement->start,
                             statement->kind == TERM_TEXT});
    }
}

void print_at(Render *render, const Term *statement, Object value) {
    if (!render->stop) {
        add_segment(render, statement);
        render_print(render, value);
    }
}

Object capture(Render *render, Variables *variables, const Term *block) {
    size_t start = render->out.length;
    render->captures++;
    execute(render, variables, block);
    render->captures--;
    return render_take(render, start);
}

static void execute_with(Render *render, Variables *variables, const Term *with) {
    Variables *inner = variables_within(render, variables);
    for (const Term *set = with->first; set != with->last && !render->stop; set = set->next) {
        assign(render, inner, set->first, evaluate(render, variables, set->last));
    }
    execute(render, inner, with->last);
}

void execute(Render *render, Variables *variables, const Term *statement) {
    if (render->stop) {
        return;
    }
    switch ((TermKind)statement->kind) {
    case TERM_BLOCK:
        for (const Term *each = statement->first; each && !render->stop; each = each->next) {
            render->steps++;
            execute(render, variables, each);
        }
        break;
    case TERM_TEXT:
        add_segment(render, statement);
        render_add(render, object_text(statement->constant));
        break;
    case TERM_PRINT:
        print_at(render, statement, evaluate(render, variables, statement->first));
        break;
    case TERM_IF:
        execute_branches(render, variables, statement->first);
        break;
    case TERM_FOR:
        execute_loop(render, variables, statement);
        break;
    case TERM_SET: {
        Object value = evaluate(render, variables, statement->last);
        if (!render->stop) {
            assign(render, variables, statement->first, value);
        }
        break;
    }
    case TERM_WITH:
        execute_with(render, variables, statement);
        break;
    case TERM_DO:
        evaluate(render, variables, statement->first);
        break;
    case TERM_BREAK:
    case TERM_CONTINUE:
        render->stop = statement->kind == TERM_BREAK ? STOP_BREAK : STOP_CONTINUE;
        break;
    case TERM_MACRO:
        variables_set(render, variables, statement->name,
                      macro_define(render, variables, statement));
        break;
    default:
        render->at = (Span){variables->source, statement->start, statement->end};
        render_fail(render, STOP_ERROR, "%s",
                    statement->kind == TERM_LOAD ? "a template cannot load another"
                                                 : "this block belongs in a file of its own kind");
    }
}

static Variables *template_variables(Render *render, Template template) {
    Variables *variables = variables_within(render, NULL);
    variables->source = template.source;
    render->entered = render->at.source && render->at.source->path ? render->at : render->entered;
    render->at = (Span){template.source, template.term->start, template.term->start};
    return variables;
}

Object render_template(Render *render, Template template) {
    Span at = render->at;
    Variables *variables = template_variables(render, template);
    if (render->depth) { // as when a variable's value is rendered
        Object text = capture(render, variables, template.term);
        render->at = at;
        return text;
    }
    size_t start = render->out.length;
    execute(render, variables, template.term);
    return render_take(render, start);
}

bool term_is_constant(const Term *term) {
    bool constant =
        term->kind != TERM_NAME &&
        !(term->kind == TERM_FILTER && name_among(term->name, "as_bool as_number as_native"));
    EACH_TERM (child, term) {
        constant = constant && term_is_constant(child);
    }
    return constant;
}

Object render_native(Render *render, Template template) {
    const Term *only = template.term->first;
    if (!only || only->next || only->kind != TERM_PRINT || term_is_constant(only)) {
        return render_template(render, template);
    }
    return evaluate(render, template_variables(render, template), only->first);
}
