#include "project/dbt/values.h"

#include <inttypes.h>

// In lower case, with a capital, or all in capitals.
static bool is_yaml_word(Text text, const char *words) {
    bool lower = true;
    bool upper = true;
    for (size_t i = 0; i < text.length; i++) {
        lower &= !i || text.data[i] == ascii_lower(text.data[i]);
        upper &= text.data[i] == ascii_upper(text.data[i]);
    }
    return (lower || upper) && word_is_among(text, words);
}

// YAML 1.1 reads 1:30 as 90.
static Object read_base_60(Text text) {
    int64_t sum = 0;
    const char *end = text.data + text.length;
    for (const char *at = text.data; text.length < 20 && *text.data != '0';) {
        size_t length = strspn(at, "0123456789");
        int64_t part = strtoll(at, NULL, 10);
        if (!length || (at > text.data && (length > 2 || part > 59))) {
            break;
        }
        sum = sum * 60 + part;
        at += length;
        if (at == end || *at++ != ':') {
            return at == end && ascii_is_digit(end[-1]) ? object_integer(sum) : UNDEFINED;
        }
    }
    return UNDEFINED;
}

static Object object_of_scalar(Arena *arena, Text text) {
    if (text.length <= strlen("false") && is_yaml_word(text, "true false yes no on off")) {
        return object_bool(word_is_among(text, "true yes on"));
    }
    const char *digits = text.data + (text.length && strchr("+-", *text.data));
    Object number = UNDEFINED;
    if (ascii_is_digit(*digits) && strchr(digits, ':')) {
        number = read_base_60(text);
    } else if (ascii_is_digit(*digits) && !strchr(digits, '.')) {
        bool octal = digits[0] == '0' && ascii_is_digit(digits[1]);
        number = digits[1] == 'o' ? UNDEFINED : number_read_integer(arena, text, octal ? 8 : 0);
    } else if (ascii_is_digit(*digits) || (*digits == '.' && ascii_is_digit(digits[1]))) {
        const char *exponent = strpbrk(digits, "eE"); // which must have a sign
        number = !exponent || (exponent[1] && strchr("+-", exponent[1]))
                     ? number_read_float(arena, text)
                     : UNDEFINED;
    }
    return number.kind ? number : object_string(text);
}

Object object_of_yaml(Arena *arena, const Yaml *yaml) {
    if (!yaml || yaml->kind == YAML_NULL) {
        return yaml ? NONE : UNDEFINED;
    }
    if (yaml->kind == YAML_SCALAR) {
        Object real = yaml->tag && text_ends_with(text_of(yaml->tag), ":float")
                          ? number_read_float(arena, yaml->text)
                          : UNDEFINED;
        if (real.kind) {
            return real;
        }
        return yaml->quoted ? object_string(yaml->text) : object_of_scalar(arena, yaml->text);
    }
    Object container = yaml->kind == YAML_LIST ? list_new(arena, LIST_LIST) : dict_new(arena);
    EACH (const YamlItem, item, yaml->items) {
        Object value = object_of_yaml(arena, item->value);
        if (item->key) {
            dict_put(arena, container, object_of_yaml(arena, item->key), value);
        } else {
            list_add(arena, container, value);
        }
    }
    return container;
}

static Object kept_string(Arena *arena, Text text) {
    return object_string((Text){text_copy(arena, text), text.length});
}

Object object_of_json(Arena *arena, const Json *json) {
    if (!json || json->kind == JSON_NULL) {
        return json ? NONE : UNDEFINED;
    }
    if (json->kind == JSON_BOOLEAN || json->kind == JSON_STRING) {
        return json->kind == JSON_STRING ? kept_string(arena, json->text)
                                         : object_bool(json_is_true(json));
    }
    if (json->kind == JSON_NUMBER) {
        Object whole = number_read_integer(arena, json->text, 10);
        return whole.kind ? whole : number_read_float(arena, json->text);
    }
    Object container = json->kind == JSON_ARRAY ? list_new(arena, LIST_LIST) : dict_new(arena);
    EACH_JSON (member, json) {
        if (json->kind == JSON_OBJECT) {
            dict_put(arena, container, kept_string(arena, member->key),
                     object_of_json(arena, member));
        } else {
            list_add(arena, container, object_of_json(arena, member));
        }
    }
    return container;
}

// NUL-ended, as a Json's is.
static Text scalar_text(Arena *arena, Object object) {
    if (object.kind == OBJECT_FLOAT) {
        Render render = {.arena = arena};
        object = render_string(&render, object);
        render_free(&render);
    }
    return text_of(object.kind == OBJECT_BOOL      ? object.integer ? "true" : "false"
                   : object.kind == OBJECT_INTEGER ? text_format(arena, "%" PRId64, object.integer)
                                                   : text_copy(arena, object_text(object)));
}

Json *json_of_object(Arena *arena, Object object) {
    static const JsonKind kinds[] = {
        [OBJECT_NONE] = JSON_NULL,    [OBJECT_BOOL] = JSON_BOOLEAN,  [OBJECT_INTEGER] = JSON_NUMBER,
        [OBJECT_FLOAT] = JSON_NUMBER, [OBJECT_STRING] = JSON_STRING, [OBJECT_UNKNOWN] = JSON_STRING,
        [OBJECT_LIST] = JSON_ARRAY,   [OBJECT_DICT] = JSON_OBJECT,
    };
    if (!object.kind || object.kind == OBJECT_NATIVE) {
        return object.kind ? json_of_object(arena, object.native->identity) : NULL;
    }
    Json *json = NEW(arena, Json);
    *json = (Json){kinds[object.kind], text_of(""), scalar_text(arena, object), NULL, NULL};
    Json **last = &json->first;
    EACH (const Object, item, object_items(object)) {
        *last = json_of_object(arena, *item);
        last = *last ? &(*last)->next : last;
    }
    EACH_ENTRY (entry, object) {
        *last = json_of_object(arena, entry->value);
        if (*last) {
            (*last)->key = scalar_text(arena, entry->key);
            last = &(*last)->next;
        }
    }
    if (object_unsure(object).kind) {
        *last = json_of_object(arena, object_unsure(object));
    }
    return json;
}

// ---- Choices

static const Class choice_class = {.name = "choice"};

Object choice_of(Render *render, Arena *arena, const Forms *forms, const char *label) {
    Object value = object_copy(arena, forms_value(render, forms, label, 0));
    Objects *values = NEW(arena, Objects);
    bool noted = false;
    EACH (const Form, form, forms->forms) {
        if (!form->stop && value.kind == OBJECT_UNKNOWN) {
            noted |= form->notes.visits;
            Object own = object_copy(arena, form->value);
            PUSH(arena, *values, own);
        }
    }
    return values->count > 1 || noted ? object_native(arena, &choice_class, values, value) : value;
}

Objects choice_values(const Object *object) {
    const Objects *values = object_data(*object, &choice_class);
    return values ? *values : (Objects){(Object *)object, 1, 0};
}

static void replace_choices(Object *object) {
    if (object_data(*object, &choice_class)) {
        *object = object->native->identity;
    }
    EACH (Object, item, object_items(*object)) {
        replace_choices(item);
    }
    EACH_ENTRY (entry, *object) {
        replace_choices(&entry->value);
    }
}

Object choices_as_symbols(Render *render, Object object) {
    Object copy = render_copy(render, object);
    if (!render->stop) {
        replace_choices(&copy);
    }
    return render->stop ? UNDEFINED : copy;
}

bool setting_may_hold(Object setting, bool usual) {
    Objects values = choice_values(&setting);
    EACH (const Object, value, values) {
        if (!object_is_given(*value)   ? usual
            : object_is_number(*value) ? object_real(*value) != 0
                                       : !text_is(text_trim(object_text(*value)), "false")) {
            return true;
        }
    }
    return false;
}

// ---- Small things

Objects object_as_items(const Object *object) {
    return object->kind == OBJECT_LIST ? object->list->items
                                       : (Objects){(Object *)object, object_is_given(*object), 0};
}

const Name *object_name(Worker *worker, Object object) {
    object = object.kind == OBJECT_NATIVE ? object.native->identity : object;
    return intern(worker, object_is_number(object) ? scalar_text(worker->arena, object)
                                                   : object_text(object));
}

Object dict_clone(Arena *arena, Object dict) {
    Object clone = dict_new(arena);
    EACH_ENTRY (entry, dict) {
        dict_put(arena, clone, entry->key, entry->value);
    }
    return clone;
}

void list_add(Arena *arena, Object list, Object item) {
    PUSH(arena, list.list->items, item);
}
