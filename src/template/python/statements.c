// Runs statements.
#include "template/python/interpreter.h"

Namespace *namespace_within(Namespace *outer) {
    Render *render = outer->python->render;
    Namespace inner = {outer->python, outer->module, render_dict(render), outer, false};
    return arena_copy(render->arena, &inner, sizeof inner);
}

void namespace_set(Namespace *names, Text name, Object value) {
    if (!names->python->render->stop) {
        dict_put(names->python->render->arena, names->names, object_string(name), value);
    }
}

Object python_global(const Namespace *module, Text name) {
    const Object *found = dict_find(module->names, object_string(name));
    return found ? *found : UNDEFINED;
}

Object namespace_find(const Namespace *names, Text name) {
    Object value = UNDEFINED;
    for (; names && !value.kind; names = names->outer) {
        value = python_global(names, name);
    }
    return value;
}

static void assign_part(Namespace *names, const Py *target, Object value) {
    Python *python = names->python;
    Render *render = python->render;
    Object owner = python_evaluate(python, names, target->first);
    Object key = target->kind == PY_INDEX ? python_evaluate(python, names, target->last)
                                          : object_string(name_text(target->name));
    Namespace *module = (Namespace *)object_data(owner, &python_module_class);
    if (render->stop) {
        return;
    }
    if (owner.kind == OBJECT_DICT && owner.dict->is_namespace == (target->kind == PY_ATTRIBUTE) &&
        !object_has_unknown(key) && !object_unsure(owner).kind) {
        render_put(render, owner, key, value);
    } else if (module && target->kind == PY_ATTRIBUTE) {
        namespace_set(module, name_text(target->name), value);
    } else if (name_is(python_external(python, owner), "os.environ")) {
        environment_write(python, key, value);
    } else if (key.kind == OBJECT_INTEGER && !object_unsure(owner).kind &&
               (uint64_t)key.integer < object_items(owner).count) {
        owner.list->items.items[key.integer] = value;
    } else {
        UNSUPPORTED(python, "it assigns to a part of something that is not known");
    }
}

void python_assign(Namespace *names, const Py *target, Object value) {
    if (target->kind == PY_NAME) {
        namespace_set(names, name_text(target->name), value);
        return;
    }
    if (target->kind == PY_ATTRIBUTE || target->kind == PY_INDEX) {
        assign_part(names, target, value);
        return;
    }
    Objects items = python_items(names->python, value);
    const Py *part = target->first;
    uint32_t done = 0;
    for (; target->kind == PY_LIST && part && done < items.count; part = part->next) {
        python_assign(names, part, items.items[done++]);
    }
    if (target->kind != PY_LIST || part || done < items.count) {
        UNSUPPORTED(names->python, "the targets of an assignment do not fit its value");
    }
}

static void augment(Namespace *names, const Py *statement) {
    Python *python = names->python;
    Object old = python_evaluate(python, names, statement->first);
    Object other = python_evaluate(python, names, statement->last);
    if (python->render->stop) {
        return;
    }
    if (old.kind == OBJECT_LIST && old.list->kind == LIST_LIST && statement->op == OPERATOR_ADD) {
        render_extend(python->render, old, other);
    } else if (old.kind == OBJECT_DICT && statement->op == OPERATOR_BIT_OR) {
        dict_update(python->render, old, &(Arguments){.positional = OPERANDS(other)});
    } else if (object_container(old) || old.kind == OBJECT_UNKNOWN) {
        UNSUPPORTED(python, "it changes something in place that others may share");
    } else {
        python_assign(names, statement->first, python_operate(python, statement->op, old, other));
    }
}

// Whether the loop goes on.
static bool run_body(Namespace *names, const Py *body) {
    Render *render = names->python->render;
    python_execute(names, body);
    bool broken = render->stop == STOP_BREAK;
    render->stop = broken || render->stop == STOP_CONTINUE ? STOP_NONE : render->stop;
    return !broken && render_spend(render, 1);
}

static bool holds(Namespace *names, const Py *condition) {
    Object value = python_evaluate(names->python, names, condition);
    return !names->python->render->stop && render_truth(names->python->render, value);
}

static void run_for(Namespace *names, const Py *loop) {
    Object iterable = python_evaluate(names->python, names, loop->first->next);
    Objects items = python_items(names->python, iterable);
    bool more = true;
    for (uint32_t i = 0; more && i < items.count; i++) {
        python_assign(names, loop->first, items.items[i]);
        more = run_body(names, loop->last);
    }
    if (iterable.kind == OBJECT_LIST && iterable.list->kind == LIST_LIST &&
        iterable.list->items.count != items.count) {
        UNSUPPORTED(names->python, "a loop changes the list that it goes over");
    }
}

// `if not host: raise ...` need not be decided, since only the other way gives a result.
static void run_if(Namespace *names, const Py *clause) {
    while (clause && clause->kind == PY_IF) {
        const Py *then = clause->first->next;
        bool raises = then->first && then->first == then->last && then->first->kind == PY_RAISE;
        if (raises) {
            python_evaluate(names->python, names, clause->first);
        }
        clause = !raises && holds(names, clause->first) ? then : then->next;
    }
    if (clause) {
        python_execute(names, clause);
    }
}

// A call whose result is not used is made for what it does.
static void run_expression(Namespace *names, const Py *statement) {
    Object result = python_evaluate(names->python, names, statement);
    if (statement->kind == PY_CALL && result.kind == OBJECT_UNKNOWN) {
        UNSUPPORTED(names->python, "it makes a call whose effect is not known");
    }
}

Object statement_run(Namespace *names, const Py *statement) {
    Python *python = names->python;
    Render *render = python->render;
    Object value = NONE;
    switch ((PyKind)statement->kind) {
    case PY_UNREAD:
        return UNSUPPORTED(python, "it has a statement that is not followed");
    case PY_ASSIGN:
        value = python_evaluate(python, names, statement->last);
        for (const Py *target = statement->first; target->next && !render->stop;
             target = target->next) {
            python_assign(names, target, value);
        }
        break;
    case PY_FIELD:
        if (statement->first) {
            value = python_evaluate(python, names, statement->first);
            namespace_set(names, name_text(statement->name), value);
        }
        break;
    case PY_AUGMENT:
        augment(names, statement);
        break;
    case PY_IF:
        run_if(names, statement);
        break;
    case PY_FOR:
        run_for(names, statement);
        break;
    case PY_WHILE:
        while (holds(names, statement->first) && run_body(names, statement->last)) {
        }
        break;
    case PY_RETURN:
        render->returned =
            statement->first ? python_evaluate(python, names, statement->first) : NONE;
        render->stop = render->stop ? render->stop : STOP_RETURN;
        break;
    case PY_RAISE:
        return render_fail(render, STOP_RAISED, "it raises an error");
    case PY_BREAK:
    case PY_CONTINUE:
        render->stop = statement->kind == PY_BREAK ? STOP_BREAK : STOP_CONTINUE;
        break;
    case PY_IMPORT:
        python_execute_import(names, statement);
        break;
    case PY_DEF:
    case PY_CLASS:
        value = (statement->kind == PY_DEF ? function_define : class_define)(names, statement);
        namespace_set(names, name_text(statement->name), value);
        break;
    default:
        run_expression(names, statement);
    }
    return NONE;
}

void python_execute(Namespace *names, const Py *statement) {
    if (statement->kind == PY_BLOCK) {
        EACH_PY (inner, statement) {
            python_execute(names, inner);
        }
    } else if (render_spend(names->python->render, 1)) {
        python_attempt(names, statement, statement_run);
    }
}
