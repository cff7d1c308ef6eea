// The functions of Python itself that configs and macros use. Each returns undefined for arguments
// with which it is not followed.
#include "template/python/interpreter.h"

typedef struct {
    Namespace *names;
    Python *python;
    Render *render;
    const char *name;
    Objects given;
    const Arguments *arguments;
} Use;

// ---- The environment

Object environment_read(Python *python, Object name, Object otherwise) {
    if (name.kind != OBJECT_STRING || name.symbolic) {
        return UNSUPPORTED(python, "the name of an environment variable is not known");
    }
    const Object *set = dict_find(python->environment, name);
    return set ? *set : python->host->environment(python, object_text(name), otherwise);
}

void environment_write(Python *python, Object name, Object value) {
    Render *render = python->render;
    python->environment = python->environment.kind ? python->environment : render_dict(render);
    render_put(render, python->environment, name, value);
    note_effect(python, render_pair(render, name, value));
}

static Object get_environment(const Use *use) {
    Object otherwise =
        use->given.count > 1 ? use->given.items[1] : arguments_get(use->arguments, "default");
    Object value =
        environment_read(use->python, use->given.items[0], otherwise.kind ? otherwise : NONE);
    if (value.kind && strstr(use->name, "setdefault")) {
        environment_write(use->python, use->given.items[0], value);
    }
    return value;
}

// ---- Conversions

static Object to_text(const Use *use) {
    return render_string(use->render, use->given.items[0]);
}

static Object to_bool(const Use *use) {
    return object_bool(render_truth(use->render, use->given.items[0]));
}

static Object to_number(const Use *use) {
    Object value = use->given.items[0];
    bool whole = use->name[0] == 'i';
    if (value.symbolic) {
        return render_derive(use->render, use->name, use->given, GIVES_NUMBER);
    }
    if (object_is_number(value)) {
        return !whole                       ? object_float(object_real(value))
               : value.kind == OBJECT_FLOAT ? number_truncate(use->render, value.real)
                                            : object_integer(value.integer);
    }
    return whole ? number_read_integer(use->render->arena, object_text(value), 10)
                 : number_read_float(use->render->arena, object_text(value));
}

static Object to_list(const Use *use) {
    ListKind kind = use->name[0] == 'l' ? LIST_LIST : use->name[0] == 't' ? LIST_TUPLE : LIST_SET;
    Object list = render_list(use->render, kind);
    if (use->given.count) {
        render_extend(use->render, list, use->given.items[0]);
    }
    return list;
}

static Object to_dict(const Use *use) {
    Object dict = render_dict(use->render);
    dict_update(use->render, dict, use->arguments);
    dict_remove(dict, object_word("__class__"));
    return dict;
}

static Object is_instance(const Use *use) {
    Object object = use->given.items[0];
    Object *given = &use->given.items[1];
    Objects types = given->kind == OBJECT_LIST ? object_items(*given) : (Objects){given, 1, 0};
    bool found = false;
    EACH (const Object, type, types) {
        const Name *name = python_external(use->python, *type);
        if (!name || object.kind == OBJECT_UNKNOWN) {
            return UNDEFINED;
        }
        bool own = name_among(name, "str int float bool list tuple set dict");
        Object answer = own ? object_bool(name_is(name, object_type(object)) ||
                                          (name_is(name, "int") && object.kind == OBJECT_BOOL))
                        : use->python->host->is_instance
                            ? use->python->host->is_instance(use->python, object, name)
                            : UNDEFINED;
        if (!answer.kind) {
            return UNDEFINED;
        }
        found |= answer.integer != 0;
    }
    return object_bool(found);
}

// ---- Lists. What Python makes item by item is made at once.

static Object length_of(const Use *use) {
    return render_length(use->render, use->given.items[0]);
}

static Object make_range(const Use *use) {
    return builtin_call(use->render, builtin_named(global_functions, text_of("range")), UNDEFINED,
                        use->arguments);
}

static Object enumerate(const Use *use) {
    Object start =
        use->given.count > 1 ? use->given.items[1] : arguments_get(use->arguments, "start");
    Object list = render_list(use->render, LIST_LIST);
    Objects items = python_items(use->python, use->given.items[0]);
    for (uint32_t i = 0; i < items.count; i++) {
        Object number = arithmetic(use->render, OPERATOR_ADD,
                                   start.kind ? start : object_integer(0), object_integer(i));
        render_append(use->render, list, render_pair(use->render, number, items.items[i]));
    }
    return list;
}

static Object zip(const Use *use) {
    Object list = render_list(use->render, LIST_LIST);
    for (uint32_t k = 0; k < use->given.count; k++) {
        Objects items = python_items(use->python, use->given.items[k]);
        Objects *rows = &list.list->items;
        rows->count = rows->count < items.count ? rows->count : items.count;
        for (uint32_t i = 0; i < (k ? rows->count : items.count); i++) {
            if (!k) {
                PUSH(use->render->arena, *rows, render_list(use->render, LIST_TUPLE));
            }
            render_append(use->render, rows->items[i], items.items[i]);
        }
    }
    return list;
}

static Object mapped(const Use *use, Object function, Object iterable) {
    Object list = render_list(use->render, LIST_LIST);
    Objects items = python_items(use->python, iterable);
    EACH (Object, item, items) {
        Arguments one = {.positional = {item, 1, 0}};
        render_append(use->render, list,
                      object_is_given(function) ? python_apply(use->names, function, &one) : *item);
    }
    return list;
}

static Object map(const Use *use) {
    return mapped(use, use->given.items[0], use->given.items[1]);
}

static Object reversed(const Use *use) {
    Object list = render_list(use->render, LIST_LIST);
    Objects items = python_items(use->python, use->given.items[0]);
    for (uint32_t i = items.count; i-- > 0;) {
        render_append(use->render, list, items.items[i]);
    }
    return list;
}

// Also min and max, which give the first.
static Object sorted(const Use *use) {
    Render *render = use->render;
    Object all = render_list(render, LIST_LIST);
    all.list->items = use->given;
    Object list = mapped(use, NONE, use->given.count > 1 ? all : use->given.items[0]);
    Object keys = mapped(use, arguments_get(use->arguments, "key"), list);
    bool reverse =
        !strcmp(use->name, "max") || render_truth(render, arguments_get(use->arguments, "reverse"));
    if (render->stop || object_has_unknown(keys)) {
        return UNDEFINED;
    }
    render_sort(render, list, object_items(keys), reverse);
    return use->name[0] == 's' ? list : render_item(render, list, object_integer(0));
}

static Object any_or_all(const Use *use) {
    bool wanted = !strcmp(use->name, "any");
    Objects items = python_items(use->python, use->given.items[0]);
    EACH (const Object, item, items) {
        if (render_truth(use->render, *item) == wanted) {
            return object_bool(wanted);
        }
    }
    return object_bool(!wanted);
}

static Object reduce(const Use *use) {
    bool sums = !strcmp(use->name, "sum");
    Objects items = python_items(use->python, use->given.items[!sums]);
    Object total = use->given.count > 2U - sums ? use->given.items[2 - sums]
                   : sums                       ? object_integer(0)
                                                : UNDEFINED;
    EACH (const Object, item, items) {
        total = !total.kind ? *item
                : sums      ? python_operate(use->python, OPERATOR_ADD, total, *item)
                            : python_apply(use->names, use->given.items[0],
                                           &(Arguments){.positional = OPERANDS(total, *item)});
    }
    return total;
}

// ---- Texts

static Object join_path(const Use *use) {
    Object parts = render_list(use->render, LIST_LIST);
    EACH (const Object, part, use->given) {
        if (!part->length || part->kind > OBJECT_UNKNOWN || part->data[part->length - 1] == '/' ||
            (part != use->given.items && (part->symbolic || part->data[0] == '/'))) {
            return UNDEFINED;
        }
        render_append(use->render, parts, *part);
    }
    return string_join(use->render, object_word("/"), parts);
}

static Object dedent(const Use *use) {
    Render *render = use->render;
    Object text = use->given.items[0];
    if (text.kind != OBJECT_STRING) {
        return UNDEFINED;
    }
    const char *whole = text_copy(render->arena, object_text(text));
    Text margin = {0};
    size_t start = render->out.length;
    for (int pass = 0; pass < 2; pass++) {
        for (const char *line = whole; *line;) {
            size_t indent = strspn(line, " \t");
            size_t length = strcspn(line, "\n");
            size_t end = length + (line[length] != '\0');
            if (pass) {
                size_t cut = indent == length ? indent : margin.length;
                render_add(render, (Text){line + cut, end - cut});
            } else if (indent < length) {
                margin = margin.data ? margin : (Text){line, indent};
                while (strncmp(line, margin.data, margin.length) != 0) {
                    margin.length--;
                }
            }
            line += end;
        }
    }
    return render_take(render, start);
}

static Object nothing(const Use *use) {
    (void)use;
    return NONE;
}

// The host reads the project's own .env anyway.
static Object load_dotenv(const Use *use) {
    Object path =
        use->given.count ? use->given.items[0] : arguments_get(use->arguments, "dotenv_path");
    Text text = object_text(path);
    return path.kind != OBJECT_STRING || text_is(text, ".env") || text_ends_with(text, "/.env")
               ? NONE
               : UNDEFINED;
}

static const struct {
    const char *names;
    Object (*run)(const Use *use);
    uint32_t least, most; // positional arguments
    const char *keywords; // or NULL for any
} functions[] = {
    {"os.getenv os.environ.get os.environ.setdefault", get_environment, 1, 2, "default"},
    {"str", to_text, 1, 1, ""},
    {"bool", to_bool, 1, 1, ""},
    {"int float", to_number, 1, 1, ""},
    {"list tuple set", to_list, 0, 1, ""},
    {"dict", to_dict, 0, 1, NULL},
    {"isinstance", is_instance, 2, 2, ""},
    {"len", length_of, 1, 1, ""},
    {"range", make_range, 1, 3, ""},
    {"enumerate", enumerate, 1, 2, "start"},
    {"zip", zip, 1, UINT32_MAX, "strict"},
    {"map", map, 2, 2, ""},
    {"reversed", reversed, 1, 1, ""},
    {"sorted min max", sorted, 1, UINT32_MAX, "key reverse"},
    {"any all", any_or_all, 1, 1, ""},
    {"sum", reduce, 1, 2, ""},
    {"functools.reduce", reduce, 2, 3, ""},
    {"os.path.join", join_path, 1, UINT32_MAX, ""},
    {"textwrap.dedent", dedent, 1, 1, ""},
    {"dotenv.load_dotenv", load_dotenv, 0, 1, NULL},
    // These change no value and no SQL.
    {"print sys.path.append sys.path.insert os.makedirs warnings.warn warnings.filterwarnings "
     "warnings.simplefilter",
     nothing, 0, UINT32_MAX, NULL},
};

Object library_call(Namespace *names, const Name *dotted, const Arguments *arguments) {
    Python *python = names->python;
    Text name = name_text(dotted);
    if (text_starts_with(name, "logging.")) {
        return name_is(dotted, "logging.getlogger") ? external_named(python, text_of("logging"))
                                                    : NONE;
    }
    const Builtin *regex = text_starts_with(name, "re.")
                               ? builtin_named(regex_functions, text_of(name.data + 3))
                               : NULL;
    if (regex) {
        return builtin_call(python->render, regex, UNDEFINED, arguments);
    }
    for (size_t i = 0; dotted == dotted->lower && i < COUNT_OF(functions); i++) {
        bool fits = name_among(dotted, functions[i].names) &&
                    arguments->positional.count >= functions[i].least &&
                    arguments->positional.count <= functions[i].most;
        EACH (const Keyword, keyword, arguments->keywords) {
            fits &= !functions[i].keywords || name_among(keyword->name, functions[i].keywords);
        }
        if (fits) {
            return functions[i].run(&(Use){names, python, python->render, dotted->text,
                                           arguments->positional, arguments});
        }
    }
    return UNDEFINED;
}
