// Functions, classes, and calls of them.
#include "template/python/interpreter.h"

#define CHANGING_METHODS "pop popitem setdefault"

static const Py *decorators_of(const Py *definition) {
    return definition->first;
}

static const Py *parameters_of(const Py *definition) {
    return definition->first->next;
}

// What is passed to code outside the project is known by this.
static Object identity_of(const Namespace *names, const Py *definition) {
    Hash hash =
        hash_pair(names->module->code, definition->name ? definition->name->hash : hash_number(0));
    return render_pair(names->python->render, object_integer((int64_t)hash.low),
                       object_integer((int64_t)hash.high));
}

// The last part of what the node calls or names, if that is from outside the project.
static Text external_word(Namespace *names, const Py *node) {
    Object value =
        python_evaluate(names->python, names, node->kind == PY_CALL ? node->first : node);
    const Name *dotted = python_external(names->python, value);
    const char *dot = dotted ? strrchr(dotted->text, '.') : NULL;
    return text_of(dot ? dot + 1 : "");
}

// ---- Functions

static Object decorate(Namespace *names, const Py *decorator, Object function) {
    if (!decorator) {
        return function;
    }
    bool idle =
        word_is_among(external_word(names, decorator), "macro model signal cache lru_cache");
    if (!idle && decorator->next) {
        return UNSUPPORTED(names->python, "it has several decorators that are not known");
    }
    return idle ? decorate(names, decorator->next, function)
                : python_apply(names, python_evaluate(names->python, names, decorator),
                               &(Arguments){.positional = OPERANDS(function)});
}

Object function_define(Namespace *names, const Py *definition) {
    Render *render = names->python->render;
    Function *function = NEW(render->arena, Function);
    *function = (Function){definition, names->of_class ? names->outer : names, render_dict(render),
                           UNDEFINED};
    EACH_PY (parameter, parameters_of(definition)) {
        if (parameter->name && parameter->first->next) {
            dict_set(render->arena, function->defaults, parameter->name->text,
                     python_evaluate(names->python, names, parameter->last));
        }
    }
    return decorate(names, decorators_of(definition)->first,
                    object_native(render->arena, &python_function_class, function,
                                  identity_of(names, definition)));
}

const Py *python_definition(Object function) {
    const Function *own = object_data(function, &python_function_class);
    return own ? own->definition : NULL;
}

// Whether each argument has found a parameter, and each parameter a value.
static bool bind(Namespace *names, const Function *function, const Arguments *arguments) {
    Render *render = names->python->render;
    Objects rest = arguments->positional;
    Object self = function->self;
    Object keywords = render_dict(render);
    EACH (const Keyword, keyword, arguments->keywords) {
        dict_set(render->arena, keywords, keyword->name->text, keyword->value);
    }
    EACH_PY (parameter, parameters_of(function->definition)) {
        Text name = parameter->name ? name_text(parameter->name) : text_of("*");
        Object value = self;
        if (self.kind) {
            self = UNDEFINED;
        } else if (parameter->op == 2) {
            value = keywords;
            keywords = render_dict(render);
        } else if (parameter->op == 1) {
            value = render_list(render, LIST_TUPLE);
            value.list->items = (Objects){rest.items, rest.count, 0};
            rest.count = 0;
        } else if (rest.count) {
            value = *rest.items++;
            rest.count--;
        } else {
            value = dict_get(keywords, name.data);
            value = value.kind ? value : dict_get(function->defaults, name.data);
            dict_remove(keywords, object_string(name));
        }
        if (!value.kind) {
            return false;
        }
        namespace_set(names, name, value);
    }
    return !rest.count && !keywords.dict->entries.count;
}

static Object call_function(Render *render, Object self, const Arguments *arguments) {
    const Function *function = self.native->data;
    Namespace *names = namespace_within(function->closure);
    if (!bind(names, function, arguments)) {
        return render_fail(render, STOP_ERROR, "the arguments of a call do not fit its function");
    }
    render->depth += 3; // a call takes more of the stack than an operator
    python_execute(names, function->definition->last);
    render->depth -= 3;
    if (render->stop != STOP_RETURN) {
        return render->stop ? UNDEFINED : NONE;
    }
    render->stop = STOP_NONE;
    return render->returned;
}

const Class python_function_class = {.name = "function", .call = call_function};

// ---- Classes
//
// An instance is a namespace. Only classes that inherit nothing from the project are followed, and
// whose methods are plain, so that no code runs that a call does not show.

#define CLASS "__class__"
#define FIELDS "__fields__"

static Object class_attribute(Render *render, Object self, const Name *name) {
    (void)render;
    return python_global(self.native->data, name_text(name));
}

Object class_member(Python *python, Object object, const Name *name) {
    const Namespace *class = object_data(dict_get(object, CLASS), &python_class_class);
    Object member = class ? python_global(class, name_text(name)) : UNDEFINED;
    const Function *method = object_data(member, &python_function_class);
    if (!method) {
        return member;
    }
    Function *bound = arena_copy(python->render->arena, method, sizeof *method);
    bound->self = object;
    return object_native(python->render->arena, &python_function_class, bound,
                         member.native->identity);
}

Object python_record(Python *python, const Arguments *arguments) {
    Object record = render_dict(python->render);
    EACH (const Keyword, keyword, arguments->keywords) {
        dict_set(python->render->arena, record, keyword->name->text, keyword->value);
    }
    record.dict->is_namespace = true;
    return record;
}

static Object instantiate(Render *render, Object self, const Arguments *arguments) {
    const Namespace *class = self.native->data;
    Python *python = class->python;
    Object instance = python_record(python, &(Arguments){0});
    dict_set(render->arena, instance, CLASS, self);
    Object start = class_member(python, instance, intern_string(render->worker, "__init__"));
    if (start.kind) {
        render_call(render, start, arguments);
        return instance;
    }
    uint32_t place = 0;
    uint32_t taken = 0;
    Objects fields = object_items(python_global(class, text_of(FIELDS)));
    EACH (const Object, field, fields) {
        Object value = place < arguments->positional.count ? arguments->positional.items[place++]
                                                           : arguments_get(arguments, field->data);
        taken += value.kind != OBJECT_UNDEFINED;
        value = value.kind ? value : python_global(class, object_text(*field));
        dict_put(render->arena, instance, *field,
                 value.kind ? value : UNSUPPORTED(python, "a field has no value"));
    }
    return taken == arguments->positional.count + arguments->keywords.count
               ? instance
               : UNSUPPORTED(python, "an argument is no field of its class");
}

const Class python_class_class = {"type", NULL, class_attribute, instantiate, NULL};

Object class_define(Namespace *names, const Py *definition) {
    Render *render = names->python->render;
    bool plain = true;
    EACH_PY (decorator, decorators_of(definition)) {
        plain &= text_is(external_word(names, decorator), "dataclass");
    }
    EACH_PY (base, parameters_of(definition)) {
        plain &= text_is(external_word(names, base), "basemodel");
    }
    Object fields = render_list(render, LIST_TUPLE);
    EACH_PY (member, definition->last) {
        plain &= member->kind != PY_UNREAD &&
                 (member->kind != PY_DEF ||
                  (!decorators_of(member)->first && !name_is(member->name, "model_post_init") &&
                   (member->name->text[0] != '_' || member->name->text[1] != '_' ||
                    name_is(member->name, "__init__"))));
        if (member->kind == PY_FIELD) {
            render_append(render, fields, object_string(name_text(member->name)));
        }
    }
    if (!plain) {
        return UNSUPPORTED(names->python, "the class %s is not followed", definition->name->text);
    }
    Namespace *class = namespace_within(names);
    class->of_class = true;
    namespace_set(class, text_of(FIELDS), fields);
    python_execute(class, definition->last);
    return object_native(render->arena, &python_class_class, class, identity_of(names, definition));
}

// pydantic's ways to copy a model, which SQLMesh's config is too. Undefined for any other call.
static Object copy_record(Python *python, Object record, const Name *method,
                          const Arguments *arguments) {
    Object update = arguments_get(arguments, "update");
    if (record.kind != OBJECT_DICT || !record.dict->is_namespace || arguments->positional.count ||
        !name_among(method, "copy model_copy dict model_dump") ||
        arguments->keywords.count > (update.kind != OBJECT_UNDEFINED) ||
        class_member(python, record, method).kind) {
        return UNDEFINED;
    }
    Object copy = render_dict(python->render);
    dict_update(python->render, copy, &(Arguments){.positional = OPERANDS(record)});
    if (update.kind) {
        dict_update(python->render, copy, &(Arguments){.positional = OPERANDS(update)});
    }
    copy.dict->is_namespace = strstr(method->text, "copy");
    if (!copy.dict->is_namespace) {
        dict_remove(copy, object_word(CLASS));
    }
    return copy;
}

// ---- Any call

static void add_argument(Namespace *names, const Py *node, Arguments *arguments) {
    Python *python = names->python;
    Render *render = python->render;
    bool plain = node->kind != PY_KEYWORD && node->kind != PY_SPREAD;
    Object value = python_attempt(names, plain ? node : node->first, expression_run);
    if (plain) {
        PUSH(render->arena, arguments->positional, value);
    } else if (node->kind == PY_KEYWORD) {
        PUSH(render->arena, arguments->keywords, (Keyword){node->name, value});
    }
    Objects items = node->kind == PY_SPREAD ? python_items(python, value) : (Objects){0};
    EACH (const Object, item, items) {
        const Object *named = node->op == 2 ? dict_find(value, *item) : NULL;
        if (named) {
            PUSH(render->arena, arguments->keywords,
                 (Keyword){intern(render->worker, object_text(*item)), *named});
        } else {
            PUSH(render->arena, arguments->positional, *item);
        }
    }
}

Object python_apply(Namespace *names, Object callee, const Arguments *arguments) {
    Python *python = names->python;
    if (python->render->stop) {
        return UNDEFINED;
    }
    if (callee.kind != OBJECT_UNKNOWN) {
        return render_call(python->render, callee, arguments);
    }
    const Name *dotted = python_external(python, callee);
    Object result = dotted ? library_call(names, dotted, arguments) : UNDEFINED;
    if (!result.kind && dotted && python->host->call && !python->render->stop) {
        result = python->host->call(python, dotted, arguments);
    }
    return result.kind || python->render->stop ? result : unknown_call(names, callee, arguments);
}

Object python_call(Namespace *names, const Py *call) {
    Python *python = names->python;
    const Py *callee = call->first;
    bool is_method = callee->kind == PY_ATTRIBUTE;
    Object object = python_evaluate(python, names, is_method ? callee->first : callee);
    Arguments arguments = {0};
    for (const Py *node = callee->next; node && !python->render->stop; node = node->next) {
        add_argument(names, node, &arguments);
    }
    if (python->render->stop || !is_method) {
        return python_apply(names, object, &arguments);
    }
    if (object.kind == OBJECT_UNKNOWN && !python_external(python, object)) {
        // Nothing but a string has these, and nothing else comes of them.
        if (name_among(callee->name, "lower upper strip lstrip rstrip replace")) {
            object.kind = OBJECT_STRING;
        } else if (name_among(callee->name, CHANGING_METHODS)) {
            return UNSUPPORTED(python, "it changes something that is not known");
        }
    }
    Object copy = copy_record(python, object, callee->name, &arguments);
    return copy.kind
               ? copy
               : python_apply(names, python_attribute(python, object, callee->name), &arguments);
}
