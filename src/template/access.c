// Attributes, items and slices. As in Jinja, `x.a` falls back on `x['a']`, and the other way round.
#include "template/builtins.h"

enum {
    MOST_KEYS_DECIDED = 8,
};

Object dict_look_up(Render *render, Object dict, Object key, Object otherwise) {
    key = render_known(render, key);
    const Object *found = dict_find(dict, key);
    if (dict.kind == OBJECT_DICT && found && !dict.dict->base.loose) {
        return *found;
    }
    // Failing that, any key that is not known may be the one, and a key that is not known any.
    Objects candidates = {0};
    bool open = dict.kind != OBJECT_DICT || object_unsure(dict).kind;
    EACH_ENTRY (entry, dict) {
        if ((key.symbolic || entry->key.symbolic || open) && may_be_equal(key, entry->key)) {
            PUSH(render->arena, candidates, entry->key);
        }
    }
    render_spend(render, dict.kind == OBJECT_DICT ? dict.dict->entries.count / 8 : 0);
    if (dict.kind == OBJECT_DICT && found && stands_for_many(key)) {
        return *found;
    }
    // As `in` does, a column's name is not tried against each key.
    bool undecided = candidates.count && object_traits(key) & (SYMBOL_COLUMNS | SYMBOL_EACH);
    if (open || undecided || candidates.count > MOST_KEYS_DECIDED) {
        return render_derive(render, "item", OPERANDS(dict, key, otherwise), 0);
    }
    EACH (const Object, candidate, candidates) {
        if (render_equal(render, key, *candidate)) {
            return *dict_find(dict, *candidate);
        }
    }
    return otherwise;
}

static Object field_of(const List *list, const Name *name) {
    Text rest = text_of(list->fields ? list->fields : "");
    uint32_t place = 0;
    for (Text word; (word = word_take(&rest)).length && place < list->items.count; place++) {
        if (text_equal(word, name_text(name))) {
            return list->items.items[place];
        }
    }
    return (Object){.missing = name};
}

static const char date_attributes[] = "year month day hour minute second date time strftime "
                                      "isoformat weekday isoweekday isocalendar toordinal";

// YAML makes a date of 2024-01-31, which is kept as its text.
static bool may_be_date(Object object) {
    Text text = object_text(object);
    return text.length >= strlen("2024-01-31") && ascii_is_digit(*text.data) && text.data[4] == '-';
}

// What Python's getattr finds, or undefined.
static Object own_attribute(Render *render, Object object, const Name *name) {
    const Builtin *method = method_find(object, name);
    if (method) {
        return render_builtin(render, method, object);
    }
    if (object.kind == OBJECT_NATIVE && object.native->class->attribute) {
        return object.native->class->attribute(render, object, name);
    }
    if (may_be_date(object) && name_among(name, date_attributes)) {
        return render_derive(render, name->text, OPERANDS(object), 0);
    }
    return object.kind == OBJECT_LIST ? field_of(object.list, name) : (Object){.missing = name};
}

static Object of_undefined(Render *render, Object undefined) {
    return render->lenient ? undefined : render_fail_undefined(render, undefined);
}

Object render_attribute(Render *render, Object object, const Name *name) {
    Object key = object_string(name_text(name));
    if (!object.kind) {
        return of_undefined(render, object);
    }
    if (object.kind == OBJECT_UNKNOWN) {
        bool number = name_among(name, "year month day hour minute second days seconds");
        return render_derive(render, "item", OPERANDS(object, key), number ? GIVES_NUMBER : 0);
    }
    Object value = own_attribute(render, object, name);
    object = value.kind ? object : render_contents(render, object);
    return !value.kind && object.kind == OBJECT_DICT
               ? dict_look_up(render, object, key, (Object){.missing = name})
               : value;
}

static bool is_index(Object object) {
    return object.kind == OBJECT_INTEGER || object.kind == OBJECT_BOOL;
}

static bool is_sequence(Object object) {
    return object.kind == OBJECT_STRING ||
           (object.kind == OBJECT_LIST &&
            (object.list->kind <= LIST_TUPLE || object.list->kind == LIST_RANGE));
}

// Whether the items up to that index are sure to be where they are.
static bool is_placed(Object list, int64_t index) {
    Objects items = object_items(list);
    for (int64_t i = 0; object_unsure(list).kind && i <= (index < 0 ? 0 : index); i++) {
        if (index < 0 || i >= items.count || may_repeat(list, items.items[i])) {
            return false;
        }
    }
    return true;
}

Object render_item(Render *render, Object object, Object key) {
    if (!object.kind) {
        return of_undefined(render, object);
    }
    key = render_known(render, key);
    const Class *class = object.kind == OBJECT_NATIVE ? object.native->class : NULL;
    if (class && class->contents && class->attribute && key.kind == OBJECT_STRING &&
        !key.symbolic) {
        // That spares making all its contents for one of them.
        Object own = class->attribute(render, object, intern(render->worker, object_text(key)));
        if (own.kind) {
            return own;
        }
    }
    Object contents = render_contents(render, render_known(render, object));
    Object value =
        contents.kind == OBJECT_DICT ? dict_look_up(render, contents, key, UNDEFINED) : UNDEFINED;
    if (contents.kind == OBJECT_UNKNOWN || (contents.kind != OBJECT_DICT && key.symbolic) ||
        (is_sequence(contents) && is_index(key) &&
         (contents.symbolic || !is_placed(contents, key.integer)))) {
        return render_derive(render, "item", OPERANDS(contents, key),
                             contents.kind == OBJECT_STRING ? GIVES_TEXT : 0);
    }
    if (!value.kind && key.kind == OBJECT_STRING) {
        return own_attribute(render, object, intern(render->worker, object_text(key)));
    }
    if (!is_sequence(contents) || !is_index(key)) {
        return value;
    }
    int64_t count = contents.kind == OBJECT_LIST ? contents.list->items.count
                                                 : render_length(render, contents).integer;
    int64_t index = key.integer < 0 ? key.integer + count : key.integer;
    if (index < 0 || index >= count) {
        return UNDEFINED;
    }
    return contents.kind == OBJECT_LIST
               ? contents.list->items.items[index]
               : render_slice(render, contents,
                              (Object[]){object_integer(index), object_integer(index + 1), NONE});
}

static int64_t clamp_bound(Object bound, int64_t count, int64_t step, int64_t otherwise) {
    if (bound.kind == OBJECT_NONE) {
        return otherwise;
    }
    int64_t index = bound.integer < 0 ? bound.integer + count : bound.integer;
    int64_t least = step < 0 ? -1 : 0;
    return index < least ? least : index > count + least ? count + least : index;
}

Object render_slice(Render *render, Object object, const Object bounds[3]) {
    object = render_contents(render, render_known(render, object));
    if (!object.kind) {
        return of_undefined(render, object);
    }
    if (object.symbolic || object_unsure(object).kind || bounds[0].symbolic || bounds[1].symbolic ||
        bounds[2].symbolic) {
        return render_derive(render, "slice", OPERANDS(object, bounds[0], bounds[1], bounds[2]),
                             object.kind == OBJECT_STRING ? GIVES_TEXT : 0);
    }
    bool valid = is_sequence(object) && (bounds[2].kind == OBJECT_NONE || bounds[2].integer);
    for (int i = 0; i < 3; i++) {
        valid &= bounds[i].kind == OBJECT_NONE || is_index(bounds[i]);
    }
    if (!valid) {
        return render_fail(render, STOP_ERROR, "a value of type %s cannot be sliced so",
                           object_type(object));
    }
    int64_t count = render_length(render, object).integer;
    int64_t step = bounds[2].kind == OBJECT_NONE ? 1 : bounds[2].integer;
    step = step > count ? count + 1 : step < -count ? -count - 1 : step;
    int64_t start = clamp_bound(bounds[0], count, step, step < 0 ? count - 1 : 0);
    int64_t stop = clamp_bound(bounds[1], count, step, step < 0 ? -1 : count);
    if (object.kind == OBJECT_STRING && step == 1) {
        Text text = object_text(object);
        size_t from = text_advance(text, (size_t)start);
        render_spend(render, text.length / 16);
        return object_string(
            (Text){text.data + from, stop > start ? text_advance(text, (size_t)stop) - from : 0});
    }
    Objects items = object_items(render_items(render, object));
    Object part = render_list(render, object.kind == OBJECT_LIST ? object.list->kind : LIST_LIST);
    for (int64_t at = start; !render->stop && (step > 0 ? at < stop : at > stop); at += step) {
        PUSH(render->arena, part.list->items, items.items[at]);
    }
    return object.kind == OBJECT_STRING ? string_join(render, object_word(""), part) : part;
}
