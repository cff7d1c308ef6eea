// Evaluates expressions.
#include "template/builtins.h"

enum {
    DEEPEST_EVALUATION = 2000,
};

static const char changing_methods[] =
    "append extend insert pop remove clear sort reverse update setdefault popitem add discard";

static void stand_at(Render *render, const Variables *variables, const Term *term) {
    render->at = (Span){variables->source, term->start, term->end};
}

static const Variable *find_variable(const Variables *variables, const Name *name) {
    for (; variables; variables = variables->outer) {
        EACH (const Variable, variable, variables->own) {
            if (variable->name == name) {
                return variable;
            }
        }
    }
    return NULL;
}

static Object look_up(Render *render, const Variables *variables, const Term *term) {
    const Variable *variable = find_variable(variables, term->name);
    if (variable) {
        return variable->value;
    }
    stand_at(render, variables, term);
    Object value = render->host->look_up(render, term->name);
    const Builtin *function =
        value.kind ? NULL : builtin_named(global_functions, name_text(term->name));
    return function     ? render_builtin(render, function, UNDEFINED)
           : value.kind ? value
                        : (Object){.missing = term->name};
}

static void spread(Render *render, const Term *term, Object value, Arguments *arguments) {
    value = render_contents(render, value);
    if (value.kind == OBJECT_UNKNOWN || object_unsure(value).kind) {
        render_fail(render, STOP_UNSUPPORTED, "the arguments of this call are not known");
    } else if (term->kind == TERM_SPREAD) {
        Objects items = object_items(render_items(render, value));
        EACH (const Object, item, items) {
            PUSH(render->arena, arguments->positional, *item);
        }
    } else if (value.kind != OBJECT_DICT) {
        render_fail(render, STOP_ERROR, "** takes a dict, not %s", object_type(value));
    } else {
        EACH_ENTRY (entry, value) {
            PUSH(render->arena, arguments->keywords,
                 (Keyword){intern(render->worker, object_text(entry->key)), entry->value});
        }
    }
}

static Arguments evaluate_arguments(Render *render, Variables *variables, const Term *first) {
    Arguments arguments = {0};
    for (const Term *term = first; term && !render->stop; term = term->next) {
        bool plain = term->kind < TERM_KEYWORD || term->kind > TERM_SPREAD_KEYWORDS;
        Object value = evaluate(render, variables, plain ? term : term->first);
        if (plain) {
            PUSH(render->arena, arguments.positional, value);
        } else if (term->kind == TERM_KEYWORD) {
            PUSH(render->arena, arguments.keywords, (Keyword){term->name, value});
        } else if (!render->stop) {
            spread(render, term, value, &arguments);
        }
    }
    return arguments;
}

static Object evaluate_call(Render *render, Variables *variables, const Term *call) {
    const Term *callee = call->first;
    bool is_method = callee->kind == TERM_ATTRIBUTE;
    Object object = evaluate(render, variables, is_method ? callee->first : callee);
    const Builtin *method = is_method ? method_find(object, callee->name) : NULL;
    if (is_method && !method && !render->stop) {
        stand_at(render, variables, callee);
        object = render_attribute(render, object, callee->name);
    }
    Arguments arguments = evaluate_arguments(render, variables, callee->next);
    stand_at(render, variables, call);
    if (is_method && object.kind == OBJECT_UNKNOWN && name_among(callee->name, changing_methods)) {
        // An unknown list stays the symbol that it was, so the change must count by itself.
        render_note(render, render_call(render, object, &arguments));
    }
    if (render->stop) {
        return UNDEFINED;
    }
    if (!object.kind && !render->lenient && render->host->miss && callee->kind == TERM_NAME &&
        !find_variable(variables, callee->name)) {
        return render->host->miss(render, callee->name);
    }
    return method ? builtin_call(render, method, object, &arguments)
                  : render_call(render, object, &arguments);
}

static Object evaluate_builtin(Render *render, Variables *variables, const Term *term) {
    Object operand = evaluate(render, variables, term->first);
    Arguments arguments = evaluate_arguments(render, variables, term->first->next);
    stand_at(render, variables, term);
    if (!term->builtin) {
        return render_fail(render, STOP_ERROR, "there is no %s called %s",
                           term->kind == TERM_FILTER ? "filter" : "test", term->name->text);
    }
    return render->stop ? UNDEFINED : builtin_call(render, term->builtin, operand, &arguments);
}

static Object evaluate_index(Render *render, Variables *variables, const Term *term) {
    Object object = evaluate(render, variables, term->first);
    Object keys[3];
    unsigned count = 0;
    bool sliced = term->last->kind == TERM_SLICE;
    for (const Term *key = sliced ? term->last->first : term->last; key; key = key->next) {
        keys[count++] = evaluate(render, variables, key);
    }
    stand_at(render, variables, term);
    return render->stop ? UNDEFINED
           : sliced     ? render_slice(render, object, keys)
                        : render_item(render, object, keys[0]);
}

static Object evaluate_container(Render *render, Variables *variables, const Term *term) {
    bool is_dict = term->kind == TERM_DICT;
    Object container = is_dict
                           ? render_dict(render)
                           : render_list(render, term->kind == TERM_LIST ? LIST_LIST : LIST_TUPLE);
    for (const Term *item = term->first; item && !render->stop; item = item->next) {
        Object value = evaluate(render, variables, item);
        if (is_dict) {
            item = item->next;
            render_put(render, container, value, evaluate(render, variables, item));
        } else {
            PUSH(render->arena, container.list->items, value);
        }
    }
    return container;
}

// The parts are printed once all are evaluated, since a later one may change an earlier one.
static Object evaluate_concatenation(Render *render, Variables *variables, const Term *term) {
    Arguments parts = evaluate_arguments(render, variables, term->first);
    size_t start = render->out.length;
    stand_at(render, variables, term);
    EACH (const Object, part, parts.positional) {
        render_print(render, *part);
    }
    return render_take(render, start);
}

static Object evaluate_comparison(Render *render, Variables *variables, const Term *term) {
    Object left = evaluate(render, variables, term->first);
    Object result = UNDEFINED;
    for (const Term *operand = term->first->next; operand && !render->stop;
         operand = operand->next) {
        Object right = evaluate(render, variables, operand->first);
        stand_at(render, variables, term);
        result = render->stop ? result : compare(render, operand->op, left, right);
        if (operand->next && !render_truth(render, result)) {
            return object_bool(false);
        }
        left = right;
    }
    return result;
}

static Object evaluate_operation(Render *render, Variables *variables, const Term *term) {
    Object left = evaluate(render, variables, term->first);
    Object right = term->kind == TERM_BINARY ? evaluate(render, variables, term->last) : left;
    stand_at(render, variables, term);
    if (render->stop) {
        return UNDEFINED;
    }
    if (term->kind == TERM_ATTRIBUTE) {
        return render_attribute(render, left, term->name);
    }
    if (term->kind == TERM_UNARY) {
        Object sign = object_integer(term->op == OPERATOR_ADD ? 1 : -1);
        return arithmetic(render, OPERATOR_MULTIPLY, sign, left);
    }
    return operate(render, term->op, left, right);
}

static Object evaluate_compound(Render *render, Variables *variables, const Term *term) {
    switch ((TermKind)term->kind) {
    case TERM_CALL:
        return evaluate_call(render, variables, term);
    case TERM_FILTER:
    case TERM_TEST:
        return evaluate_builtin(render, variables, term);
    case TERM_INDEX:
        return evaluate_index(render, variables, term);
    case TERM_LIST:
    case TERM_TUPLE:
    case TERM_DICT:
        return evaluate_container(render, variables, term);
    case TERM_CONDITIONAL:
        return evaluate_conditional(render, variables, term);
    case TERM_AND:
    case TERM_OR:
    case TERM_NOT:
        return evaluate_logic(render, variables, term);
    case TERM_CONCAT:
        return evaluate_concatenation(render, variables, term);
    case TERM_COMPARE:
        return evaluate_comparison(render, variables, term);
    case TERM_CAPTURE:
        return capture(render, variables_within(render, variables), term->first);
    case TERM_MACRO:
        return macro_define(render, variables, term);
    case TERM_EMPTY:
        return NONE;
    default:
        return evaluate_operation(render, variables, term);
    }
}

Object evaluate(Render *render, Variables *variables, const Term *term) {
    if (render->stop) {
        return UNDEFINED;
    }
    render->steps++;
    if (term->kind == TERM_CONSTANT || term->kind == TERM_NAME) {
        return term->kind == TERM_NAME ? look_up(render, variables, term) : term->constant;
    }
    if (render->depth >= DEEPEST_EVALUATION) {
        return render_fail(render, STOP_UNSUPPORTED, "the template is nested too deeply");
    }
    render->depth++;
    Object value = render_spend(render, 0) ? evaluate_compound(render, variables, term) : UNDEFINED;
    render->depth--;
    return render->stop ? UNDEFINED : value;
}
