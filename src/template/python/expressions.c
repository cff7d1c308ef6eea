// Evaluates expressions.
#include "template/python/interpreter.h"

enum {
    DEEPEST_EVALUATION = 300,
};

Objects python_items(Python *python, Object iterable) {
    if (!python->render->stop && (iterable.symbolic || object_unsure(iterable).kind)) {
        UNSUPPORTED(python, "it goes over items that are not known");
    }
    return python->render->stop ? (Objects){0}
                                : object_items(render_items(python->render, iterable));
}

Object python_attribute(Python *python, Object object, const Name *name) {
    Render *render = python->render;
    const Name *external = python_external(python, object);
    Namespace *module = (Namespace *)object_data(object, &python_module_class);
    if (external) {
        Object flag = name_is(external, "re") ? regex_flag(name) : UNDEFINED;
        return flag.kind ? flag
                         : external_named(python, text_of(text_format(render->arena, "%s.%s",
                                                                      external->text, name->text)));
    }
    bool is_record = object.kind == OBJECT_DICT && object.dict->is_namespace;
    Object value = module ? module_attribute(module, name)
                   : is_record || object.kind != OBJECT_DICT || method_find(object, name)
                       ? render_attribute(render, object, name)
                       : UNDEFINED;
    value = value.kind ? value : class_member(python, object, name);
    return value.kind ? value : UNSUPPORTED(python, "the attribute %s is not known", name->text);
}

static Object evaluate_index(Python *python, Namespace *names, const Py *index) {
    Render *render = python->render;
    Object object = python_evaluate(python, names, index->first);
    Object keys[] = {NONE, NONE, NONE};
    const Py *key = index->last->kind == PY_SLICE ? index->last->first : index->last;
    for (int i = 0; key; key = key->next) {
        keys[i++] = python_evaluate(python, names, key);
    }
    if (render->stop) {
        return UNDEFINED;
    }
    if (index->last->kind == PY_SLICE) {
        return render_slice(render, object, keys);
    }
    if (name_is(python_external(python, object), "os.environ")) {
        return environment_read(python, keys[0], UNDEFINED);
    }
    Object value = object.kind == OBJECT_DICT ? dict_look_up(render, object, keys[0], UNDEFINED)
                                              : render_item(render, object, keys[0]);
    return value.kind ? value : UNSUPPORTED(python, "it asks for an item that is not there");
}

Object python_operate(Python *python, int op, Object a, Object b) {
    Render *render = python->render;
    if (render->stop) {
        return UNDEFINED;
    }
    if (a.kind == OBJECT_NATIVE || b.kind == OBJECT_NATIVE) {
        Object value = python->host->operate ? python->host->operate(python, op, a, b) : UNDEFINED;
        if (value.kind || a.kind != OBJECT_STRING || op != OPERATOR_MODULO) {
            return value.kind ? value : UNSUPPORTED(python, "an operator is not followed");
        }
    }
    if (op == OPERATOR_BIT_OR && a.kind == OBJECT_DICT) {
        Object merged = render_dict(render);
        dict_update(render, merged, &(Arguments){.positional = OPERANDS(a, b)});
        return merged;
    }
    if (op == OPERATOR_BIT_OR && a.kind == OBJECT_INTEGER && b.kind == OBJECT_INTEGER) {
        return object_integer(a.integer | b.integer);
    }
    if (op > OPERATOR_POWER) {
        return UNSUPPORTED(python, "an operator is not followed");
    }
    // A path is only ever told by its text.
    if (op == OPERATOR_DIVIDE && a.symbolic && b.kind == OBJECT_STRING) {
        return render_format(render, "%.*s/%.*s", TEXT_ARGS(object_text(a)),
                             TEXT_ARGS(object_text(b)));
    }
    return b.kind ? operate(render, op, a, b) : arithmetic(render, op, object_integer(0), a);
}

static Object is_same(Render *render, Object a, Object b) {
    if (a.kind == OBJECT_UNKNOWN || b.kind == OBJECT_UNKNOWN) {
        return render_derive(render, "is", OPERANDS(a, b), GIVES_NUMBER);
    }
    if (a.kind > OBJECT_BOOL && b.kind > OBJECT_BOOL) {
        return render_fail(render, STOP_UNSUPPORTED, "it compares the identity of objects");
    }
    return object_bool(a.kind == b.kind && a.integer == b.integer);
}

static Object compare_one(Python *python, int op, Object a, Object b) {
    Render *render = python->render;
    if (op >= OPERATOR_IN && name_is(python_external(python, b), "os.environ")) {
        a = environment_read(python, a, NONE);
        b = NONE;
        op = op == OPERATOR_IN ? OPERATOR_IS_NOT : OPERATOR_IS;
    }
    if (op >= OPERATOR_IS) {
        return object_bool(render_truth(render, is_same(render, a, b)) == (op == OPERATOR_IS));
    }
    bool orders = op >= OPERATOR_LESS && op <= OPERATOR_AT_LEAST;
    return orders && (a.kind == OBJECT_NATIVE || b.kind == OBJECT_NATIVE)
               ? python_operate(python, op, a, b)
               : compare(render, op, a, b);
}

static Object evaluate_comparison(Python *python, Namespace *names, const Py *chain) {
    Object left = python_evaluate(python, names, chain->first);
    for (const Py *operand = chain->first->next;; operand = operand->next) {
        Object right = python_evaluate(python, names, operand->first);
        Object result =
            python->render->stop ? UNDEFINED : compare_one(python, operand->op, left, right);
        if (!operand->next || !render_truth(python->render, result)) {
            return result;
        }
        left = right;
    }
}

// `os.getenv("HOST") or "localhost"` is one unknown, so that a config need not be run for each way.
static Object evaluate_either(Python *python, Namespace *names, const Py *node) {
    Render *render = python->render;
    Object left = python_evaluate(python, names, node->first);
    if (node->kind == PY_OR && python->importing && left.symbolic &&
        node->last->kind == PY_CONSTANT) {
        return render_derive(render, "or", OPERANDS(left, node->last->constant), 0);
    }
    return render_truth(render, left) == (node->kind == PY_OR)
               ? left
               : python_evaluate(python, names, node->last);
}

Object expression_run(Namespace *names, const Py *node) {
    return python_evaluate(names->python, names, node);
}

// Adds an item of a list, a dict or a comprehension.
static void add_item(Namespace *names, const Py *item, Object container) {
    Render *render = names->python->render;
    Object key = item->kind == PY_PAIR ? expression_run(names, item->first) : UNDEFINED;
    Object value =
        python_attempt(names, item->kind == PY_PAIR || item->kind == PY_SPREAD ? item->last : item,
                       expression_run);
    if (render->stop) {
        return;
    }
    if (container.kind == OBJECT_LIST && item->kind != PY_PAIR) {
        (item->kind == PY_SPREAD ? render_extend : render_append)(render, container, value);
    } else if (container.kind == OBJECT_DICT && item->kind == PY_SPREAD) {
        dict_update(render, container, &(Arguments){.positional = OPERANDS(value)});
    } else if (container.kind == OBJECT_DICT && key.kind && !object_has_unknown(key)) {
        render_put(render, container, key, value);
    } else {
        UNSUPPORTED(names->python, "a key is not known");
    }
}

static void comprehend(Namespace *names, const Py *item, const Py *clause, Object container) {
    Render *render = names->python->render;
    if (!clause) {
        add_item(names, item, container);
        return;
    }
    render->depth++;
    if (clause->kind == PY_FOR) {
        Objects items = python_items(names->python, expression_run(names, clause->last));
        for (uint32_t i = 0; i < items.count && render_spend(render, 1); i++) {
            python_assign(names, clause->first, items.items[i]);
            comprehend(names, item, clause->next, container);
        }
    } else if (render_truth(render, expression_run(names, clause))) {
        comprehend(names, item, clause->next, container);
    }
    render->depth--;
}

static Object evaluate_container(Namespace *names, const Py *node) {
    Render *render = names->python->render;
    bool is_dict = node->kind == PY_DICT || (node->first && node->first->kind == PY_PAIR);
    Object container = is_dict ? render_dict(render) : render_list(render, node->op);
    if (node->kind == PY_COMPREHENSION) {
        comprehend(namespace_within(names), node->first, node->first->next, container);
        return container;
    }
    EACH_PY (item, node) {
        add_item(names, item, container);
    }
    return container;
}

static Object evaluate_format(Python *python, Namespace *names, const Py *format) {
    Arguments fields = {0};
    EACH_PY (field, format) {
        Object value = python_evaluate(python, names, field);
        PUSH(python->render->arena, fields.positional, value);
    }
    return python->render->stop ? UNDEFINED
                                : format_braces(python->render, format->constant, &fields);
}

static Object evaluate_node(Python *python, Namespace *names, const Py *node) {
    Render *render = python->render;
    Object value = UNDEFINED;
    switch ((PyKind)node->kind) {
    case PY_EMPTY:
        return NONE;
    case PY_CONSTANT:
        return node->constant;
    case PY_FORMAT:
        return evaluate_format(python, names, node);
    case PY_NAME:
        value = namespace_find(names, name_text(node->name));
        return value.kind ? value : external_named(python, name_text(node->name));
    case PY_ATTRIBUTE:
        value = python_evaluate(python, names, node->first);
        return render->stop ? UNDEFINED : python_attribute(python, value, node->name);
    case PY_INDEX:
        return evaluate_index(python, names, node);
    case PY_CALL:
        return python_call(names, node);
    case PY_LIST:
    case PY_DICT:
    case PY_COMPREHENSION:
        return evaluate_container(names, node);
    case PY_LAMBDA:
        return function_define(names, node);
    case PY_CONDITIONAL:
        value = python_evaluate(python, names, node->first);
        return expression_run(names, render_truth(render, value) ? node->first->next : node->last);
    case PY_AND:
    case PY_OR:
        return evaluate_either(python, names, node);
    case PY_NOT:
        return object_bool(!render_truth(render, python_evaluate(python, names, node->first)));
    case PY_UNARY:
        return python_operate(python, node->op, expression_run(names, node->first), UNDEFINED);
    case PY_BINARY:
        value = python_evaluate(python, names, node->first);
        return python_operate(python, node->op, value, expression_run(names, node->last));
    case PY_COMPARE:
        return evaluate_comparison(python, names, node);
    default:
        return UNSUPPORTED(python, "it has an expression that is not followed");
    }
}

Object python_evaluate(Python *python, Namespace *names, const Py *expression) {
    Render *render = python->render;
    if (++render->depth > DEEPEST_EVALUATION) {
        UNSUPPORTED(python, "its calls nest too deeply");
    }
    Object value = render_spend(render, 1) ? evaluate_node(python, names, expression) : UNDEFINED;
    render->depth--;
    return render->stop ? UNDEFINED
           : value.kind ? value
                        : UNSUPPORTED(python, "a value is not known");
}
