// Python's methods of lists, tuples, sets and dicts.
#include "template/builtins.h"

// ---- Lists and tuples

static Object list_append(Call *call) {
    render_append(call->render, call->self, call->at[0]);
    return NONE;
}

static Object list_extend(Call *call) {
    render_extend(call->render, call->self, call->at[0]);
    return NONE;
}

// For a change that cannot be followed: afterwards any item may be anywhere, or gone.
static Object unsettle(Call *call) {
    Object result = call_unknown(call, 0);
    Container *container = object_container(call->self);
    if (container_resize(call->render, container, UNDEFINED)) {
        *container = (Container){result, true, container->born};
    }
    return result;
}

// Whether the container can be changed at a known place.
static bool is_settled(Call *call, Object operand) {
    return container_resize(call->render, object_container(call->self), UNDEFINED) &&
           !object_unsure(call->self).kind && !operand.symbolic;
}

static Object list_insert(Call *call) {
    Objects *items = &call->self.list->items;
    if (!is_settled(call, call->at[0])) {
        render_append(call->render, call->self, call->at[1]);
        unsettle(call);
        return NONE;
    }
    if (call->at[0].kind != OBJECT_INTEGER && call->at[0].kind != OBJECT_BOOL) {
        return call_expected(call, "an integer", call->at[0]);
    }
    int64_t place = call->at[0].integer + (call->at[0].integer < 0 ? items->count : 0);
    place = place < 0 ? 0 : place > items->count ? items->count : place;
    PUSH(call->render->arena, *items, NONE);
    memmove(items->items + place + 1, items->items + place,
            (size_t)(items->count - 1 - place) * sizeof(Object));
    items->items[place] = call->at[1];
    render_spend(call->render, items->count / 16);
    return NONE;
}

static Object remove_at(Call *call, uint32_t place) {
    Objects *items = &call->self.list->items;
    Object item = items->items[place];
    memmove(items->items + place, items->items + place + 1, (--items->count - place) * sizeof item);
    render_spend(call->render, items->count / 16);
    return item;
}

static Object list_pop(Call *call) {
    if (!is_settled(call, call->at[0])) {
        return unsettle(call);
    }
    int64_t count = call->self.list->items.count;
    if (call->given && call->at[0].kind != OBJECT_INTEGER && call->at[0].kind != OBJECT_BOOL) {
        return call_expected(call, "an integer", call->at[0]);
    }
    int64_t place = call->given ? call->at[0].integer : -1;
    place += place < 0 ? count : 0;
    return place >= 0 && place < count
               ? remove_at(call, (uint32_t)place)
               : render_fail(call->render, STOP_ERROR, "there is no such item to pop");
}

// The place of the first item that equals the argument, or else the number of items.
static uint32_t find_item(Call *call, uint32_t from) {
    Objects items = call->self.list->items;
    while (from < items.count && render_spend(call->render, 1) &&
           !render_equal(call->render, items.items[from], call->at[0])) {
        from++;
    }
    return call->render->stop ? items.count : from;
}

static Object list_remove(Call *call) {
    if (!is_settled(call, NONE)) {
        unsettle(call);
        return NONE;
    }
    uint32_t place = find_item(call, 0);
    if (place < call->self.list->items.count) {
        remove_at(call, place);
    } else if (strcmp(call->name, "discard") != 0) {
        render_fail(call->render, STOP_ERROR, "there is no such item to remove");
    }
    return NONE;
}

static Object list_index(Call *call) {
    uint32_t place = find_item(call, 0);
    return place < call->self.list->items.count
               ? object_integer(place)
               : render_fail(call->render, STOP_ERROR, "there is no such item");
}

static Object list_count(Call *call) {
    int64_t count = 0;
    for (uint32_t at = 0; (at = find_item(call, at)) < call->self.list->items.count; at++) {
        count++;
    }
    return object_integer(count);
}

static Object list_reverse(Call *call) {
    Objects items = call->self.list->items;
    for (uint32_t i = 0;
         container_resize(call->render, &call->self.list->base, UNDEFINED) && i < items.count / 2;
         i++) {
        Object item = items.items[i];
        items.items[i] = items.items[items.count - 1 - i];
        items.items[items.count - 1 - i] = item;
        render_spend(call->render, 1);
    }
    if (object_unsure(call->self).kind) {
        unsettle(call);
    }
    return NONE;
}

static Object list_sort(Call *call) {
    Render *render = call->render;
    Object keys = render_items(render, call->self);
    Object function = arguments_get(&call->rest, "key");
    EACH (Object, key, keys.list->items) {
        *key = object_is_given(function)
                   ? render_call(render, function, &(Arguments){.positional = OPERANDS(*key)})
                   : *key;
    }
    if (container_resize(render, &call->self.list->base, UNDEFINED) &&
        keys.list->items.count == call->self.list->items.count) {
        render_sort(render, call->self, keys.list->items,
                    render_truth(render, arguments_get(&call->rest, "reverse")));
    }
    return NONE;
}

static Object clear(Call *call) {
    if (!is_settled(call, NONE)) {
        unsettle(call);
    } else if (call->self.kind == OBJECT_LIST) {
        call->self.list->items.count = 0;
    } else {
        call->self.dict->entries.count = call->self.dict->slot_count = 0;
    }
    return NONE;
}

static Object list_copy(Call *call) {
    Object copy = render_items(call->render, call->self);
    copy.list->kind = call->self.list->kind;
    return copy;
}

const Builtin list_methods[] = {
    {"append", "item", list_append, TAKES_UNKNOWN},
    {"extend", "items", list_extend, TAKES_UNKNOWN},
    {"insert", "index item", list_insert, TAKES_UNKNOWN},
    {"pop", "index", list_pop, TAKES_UNKNOWN},
    {"remove", "item", list_remove, TAKES_UNKNOWN},
    {"reverse", "", list_reverse, TAKES_UNKNOWN},
    {"sort", "*", list_sort, TAKES_UNKNOWN},
    {"clear", "", clear, TAKES_UNKNOWN},
    {"copy", "", list_copy, TAKES_UNKNOWN},
    {"index", "item", list_index, GIVES_NUMBER},
    {"count", "item", list_count, GIVES_NUMBER},
    {0},
};

const Builtin tuple_methods[] = {
    {"index", "item", list_index, GIVES_NUMBER},
    {"count", "item", list_count, GIVES_NUMBER},
    {0},
};

// ---- Sets, which here keep the order of insertion

Object set_filter(Render *render, Object set, Object other, bool wanted) {
    Object result = render_list(render, LIST_SET);
    other = render_items(render, other);
    EACH (const Object, item, object_items(set)) {
        if (render_truth(render, compare(render, OPERATOR_IN, *item, other)) == wanted) {
            PUSH(render->arena, result.list->items, *item);
        }
    }
    return result;
}

static Object set_combine(Call *call) {
    Object result = list_copy(call);
    EACH (const Object, other, call->rest.positional) {
        if (call->name[0] == 'u') {
            render_extend(call->render, result, *other);
        } else {
            result = set_filter(call->render, result, *other, call->name[0] == 'i');
        }
    }
    return result;
}

static Object set_relate(Call *call) {
    bool superset = !strcmp(call->name, "issuperset");
    Object own = superset ? render_items(call->render, call->at[0]) : call->self;
    Object against = set_filter(call->render, own, superset ? call->self : call->at[0],
                                !strcmp(call->name, "isdisjoint"));
    return object_bool(!against.list->items.count);
}

const Builtin set_methods[] = {
    {"add", "item", list_append, TAKES_UNKNOWN},
    {"update", "items", list_extend, TAKES_UNKNOWN},
    {"remove", "item", list_remove, TAKES_UNKNOWN},
    {"discard", "item", list_remove, TAKES_UNKNOWN},
    {"clear", "", clear, TAKES_UNKNOWN},
    {"copy", "", list_copy, TAKES_UNKNOWN},
    {"union", "*", set_combine, TAKES_UNKNOWN},
    {"intersection", "*", set_combine, 0},
    {"difference", "*", set_combine, 0},
    {"issubset", "other", set_relate, GIVES_NUMBER},
    {"issuperset", "other", set_relate, GIVES_NUMBER},
    {"isdisjoint", "other", set_relate, GIVES_NUMBER},
    {"symmetric_difference", "other", call_unmodelled, 0},
    {"pop", "", unsettle, TAKES_UNKNOWN},
    {"difference_update", "*", unsettle, TAKES_UNKNOWN},
    {"intersection_update", "*", unsettle, TAKES_UNKNOWN},
    {0},
};

// ---- Dicts

static Object dict_show(Call *call) {
    char first = call->name[0];
    return dict_view(call->render, render_contents(call->render, call->self),
                     first == 'k'   ? LIST_KEYS
                     : first == 'v' ? LIST_VALUES
                                    : LIST_ITEMS);
}

static Object dict_get_or(Call *call) {
    Object otherwise = call->given & 2 ? call->at[1] : NONE;
    return dict_look_up(call->render, render_contents(call->render, call->self), call->at[0],
                        otherwise);
}

static Object dict_merge(Call *call) {
    dict_update(call->render, render_contents(call->render, call->self), &call->rest);
    return NONE;
}

static Object dict_copy(Call *call) {
    Object copy = render_dict(call->render);
    dict_update(call->render, copy, &(Arguments){.positional = OPERANDS(call->self)});
    return copy;
}

static Object dict_pop(Call *call) {
    call->self = render_contents(call->render, call->self);
    if (!is_settled(call, call->at[0])) {
        return unsettle(call);
    }
    DictEntry *entries = call->self.dict->entries.items;
    uint32_t count = call->self.dict->entries.count;
    bool last = !strcmp(call->name, "popitem");
    Object key = last && count ? entries[count - 1].key : call->at[0];
    const Object *found = dict_find(call->self, key);
    if (!found) {
        return call->given & 2
                   ? call->at[1]
                   : render_fail(call->render, STOP_ERROR, "there is no such key to pop");
    }
    Object value = *found;
    dict_remove(call->self, key);
    render_spend(call->render, count);
    return last ? render_pair(call->render, key, value) : value;
}

static Object dict_set_default(Call *call) {
    Object dict = render_contents(call->render, call->self);
    if (!render_truth(call->render, compare(call->render, OPERATOR_IN, call->at[0], dict))) {
        render_put(call->render, dict, call->at[0], call->given & 2 ? call->at[1] : NONE);
    }
    return dict_get_or(call);
}

const Builtin dict_methods[] = {
    {"get", "key default", dict_get_or, TAKES_UNKNOWN},
    {"items", "", dict_show, TAKES_UNKNOWN},
    {"keys", "", dict_show, TAKES_UNKNOWN},
    {"values", "", dict_show, TAKES_UNKNOWN},
    {"update", "*", dict_merge, TAKES_UNKNOWN},
    {"copy", "", dict_copy, TAKES_UNKNOWN},
    {"pop", "key default", dict_pop, TAKES_UNKNOWN},
    {"popitem", "", dict_pop, TAKES_UNKNOWN},
    {"setdefault", "key default", dict_set_default, TAKES_UNKNOWN},
    {"fromkeys", "keys value", call_unmodelled, 0},
    {0},
};

static const Builtin number_methods[] = {
    {"is_integer", "", call_unmodelled, GIVES_NUMBER},
    {"bit_length", "", call_unmodelled, GIVES_NUMBER},
    {0},
};

const Builtin *method_find(Object object, const Name *name) {
    Text text = name_text(name);
    const Builtin *found = NULL;
    switch (object.kind) {
    case OBJECT_STRING:
        found = builtin_named(string_methods, text);
        return found ? found : builtin_named(character_methods, text);
    case OBJECT_LIST:
        return builtin_named(object.list->kind == LIST_LIST  ? list_methods
                             : object.list->kind == LIST_SET ? set_methods
                             : object.list->kind == LIST_TUPLE || object.list->kind == LIST_RANGE
                                 ? tuple_methods
                                 : NULL,
                             text);
    case OBJECT_DICT:
        if (object.dict->is_namespace) {
            return NULL;
        }
        return builtin_named(name_is(name, "clear") ? list_methods : dict_methods, text);
    case OBJECT_NATIVE:
        found = builtin_named(object.native->class->methods, text);
        return found || !object.native->class->contents ? found : builtin_named(dict_methods, text);
    default:
        return object_is_number(object) ? builtin_named(number_methods, text) : NULL;
    }
}
