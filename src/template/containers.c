// Making, changing and sorting lists and dicts.
#include "template/builtins.h"

Object render_list(Render *render, ListKind kind) {
    Object list = list_new(render->arena, kind);
    list.list->base.born = render->epoch;
    return list;
}

Object render_dict(Render *render) {
    Object dict = dict_new(render->arena);
    dict.dict->base.born = render->epoch;
    return dict;
}

Object render_pair(Render *render, Object first, Object second) {
    Object pair = render_list(render, LIST_TUPLE);
    PUSH(render->arena, pair.list->items, first);
    PUSH(render->arena, pair.list->items, second);
    return pair;
}

Object render_copy(Render *render, Object object) {
    if (!object_container(object) || !render_spend(render, 1)) {
        return object;
    }
    Object copy =
        object.kind == OBJECT_LIST ? render_list(render, object.list->kind) : render_dict(render);
    if (object.kind == OBJECT_DICT) {
        dict_reserve(render->arena, copy, object.dict->entries.count);
    }
    inherit_doubt(render, copy, object);
    EACH (const Object, item, object_items(object)) {
        Object own = render_copy(render, *item);
        PUSH(render->arena, copy.list->items, own);
    }
    EACH_ENTRY (entry, object) {
        dict_put(render->arena, copy, entry->key, render_copy(render, entry->value));
    }
    return copy;
}

Object render_contents(Render *render, Object object) {
    return object.kind == OBJECT_NATIVE && object.native->class->contents
               ? object.native->class->contents(render, object)
               : object;
}

void inherit_doubt(Render *render, Object container, Object source) {
    Container *own = object_container(container);
    Object doubt = source.symbolic ? render_derive(render, "len", OPERANDS(source), GIVES_NUMBER)
                                   : object_unsure(source);
    if (doubt.kind) {
        own->unsure = own->unsure.kind
                          ? render_derive(render, "+", OPERANDS(own->unsure, doubt), GIVES_NUMBER)
                          : doubt;
        own->loose |= object_container(source) && object_container(source)->loose;
    }
}

static void add_items(Render *render, Objects *items, Object iterable) {
    if (iterable.symbolic) {
        Summary each = object_summary(iterable);
        each.symbol.traits |= SYMBOL_EACH;
        Object item = render_symbol(render, each, 0);
        PUSH(render->arena, *items, item);
        return;
    }
    for (Text rest = object_text(iterable); rest.length;) {
        Text character = rest;
        character_take(&rest);
        PUSH(render->arena, *items,
             object_string((Text){character.data, character.length - rest.length}));
    }
    Objects own = object_items(iterable);
    EACH (const Object, item, own) {
        PUSH(render->arena, *items, *item);
    }
    EACH_ENTRY (entry, iterable) {
        PUSH(render->arena, *items, entry->key);
    }
}

Object render_items(Render *render, Object iterable) {
    Object list = render_list(render, LIST_LIST);
    iterable = render_contents(render, render_known(render, iterable));
    if (iterable.kind == OBJECT_NONE) {
        // What a macro gives for a query without rows. Nobody means to go on from there.
        render_fail(render, STOP_RAISED, "none cannot be iterated");
    } else if (object_is_number(iterable) || iterable.kind == OBJECT_NATIVE ||
               (iterable.kind == OBJECT_DICT && iterable.dict->is_namespace)) {
        render_fail(render, stop_for(iterable), "a value of type %s cannot be iterated",
                    object_type(iterable));
    } else if (render_spend(render, iterable.symbolic ? 1 : iterable.length)) {
        inherit_doubt(render, list, iterable);
        add_items(render, &list.list->items, iterable);
        render_spend(render, list.list->items.count);
    }
    if (iterable.kind == OBJECT_LIST && iterable.list->kind == LIST_GENERATOR &&
        !iterable.list->base.unsure.kind &&
        container_resize(render, &iterable.list->base, UNDEFINED)) {
        iterable.list->items.count = 0;
    }
    return list;
}

void render_append(Render *render, Object list, Object item) {
    if (!container_resize(render, &list.list->base, item)) {
        return;
    }
    bool once =
        list.list->kind == LIST_SET || (list.list->base.unsure.kind && stands_for_many(item));
    for (uint32_t i = 0; once && i < list.list->items.count && render_spend(render, 1); i++) {
        if (object_equal(list.list->items.items[i], item)) {
            return;
        }
    }
    PUSH(render->arena, list.list->items, item);
}

void render_extend(Render *render, Object list, Object iterable) {
    Object items = render_items(render, iterable);
    if (render_may_change(render, list.list->base.born)) {
        inherit_doubt(render, list, items);
    }
    EACH (const Object, item, items.list->items) {
        render_append(render, list, *item);
    }
}

void render_put(Render *render, Object dict, Object key, Object value) {
    if (key.kind == OBJECT_DICT || (key.kind == OBJECT_LIST && key.list->kind != LIST_TUPLE)) {
        render_fail(render, STOP_ERROR, "a %s cannot be a key", object_type(key));
        return;
    }
    Container *container = &dict.dict->base;
    Object *slot = dict_find(dict, key);
    // Keys that are not strings are not spread over the index.
    render_spend(render, key.kind == OBJECT_LIST ? dict.dict->entries.count : 1);
    if (!stands_for_many(key)) {
        value = stored_by_loop(render, container, slot ? *slot : UNDEFINED, value);
    }
    if (slot) {
        render_write(render, container, slot, value);
    } else if (container_resize(render, container, key)) {
        dict_put(render->arena, dict, key, value);
    }
}

Object dict_view(Render *render, Object dict, ListKind kind) {
    Object view = render_list(render, kind);
    inherit_doubt(render, view, dict);
    EACH_ENTRY (entry, dict) {
        Object item = kind == LIST_KEYS     ? entry->key
                      : kind == LIST_VALUES ? entry->value
                                            : render_pair(render, entry->key, entry->value);
        view.list->base.loose |= may_repeat(dict, entry->key) && !stands_for_many(item);
        PUSH(render->arena, view.list->items, item);
    }
    render_spend(render, view.list->items.count);
    return view;
}

void dict_update(Render *render, Object dict, const Arguments *arguments) {
    EACH (const Object, argument, arguments->positional) {
        Object other = render_contents(render, *argument);
        Object pairs = other.kind == OBJECT_DICT ? dict_view(render, other, LIST_ITEMS)
                                                 : render_items(render, other);
        if (object_unsure(pairs).kind && render_may_change(render, dict.dict->base.born)) {
            inherit_doubt(render, dict, pairs);
        }
        EACH (const Object, pair, pairs.list->items) {
            if (!pair->symbolic && object_items(render_items(render, *pair)).count != 2) {
                render_fail(render, STOP_ERROR, "a dict is made of pairs");
            }
            render_put(render, dict, render_item(render, *pair, object_integer(0)),
                       render_item(render, *pair, object_integer(1)));
        }
    }
    EACH (const Keyword, keyword, arguments->keywords) {
        render_put(render, dict, object_string(name_text(keyword->name)), keyword->value);
    }
}

Object render_length(Render *render, Object object) {
    object = render_contents(render, render_known(render, object));
    if (object.symbolic) {
        return render_derive(render, "len", OPERANDS(object), GIVES_NUMBER);
    }
    if (object.kind == OBJECT_STRING || !object.kind) {
        return object_integer((int64_t)text_characters(object_text(object)));
    }
    if (!object_container(object) ||
        (object.kind == OBJECT_LIST ? object.list->kind == LIST_GENERATOR
                                    : object.dict->is_namespace)) {
        return render_fail(render, STOP_ERROR, "a value of type %s has no length",
                           object_type(object));
    }
    if (!object_unsure(object).kind) {
        return object_integer(object.kind == OBJECT_LIST ? object.list->items.count
                                                         : object.dict->entries.count);
    }
    int64_t sure = 0;
    Objects items = object_items(render_items(render, object));
    EACH (const Object, item, items) {
        sure += !may_repeat(object, *item);
    }
    Object length = render_derive(
        render, "len", OPERANDS(object_unsure(object), object_integer(sure)), GIVES_NUMBER);
    if (sure && render_spend(render, render->minimums.count)) {
        PUSH(render->arena, render->minimums, (DictEntry){length, object_integer(sure)});
    }
    return length;
}

static void merge_sort(Render *render, DictEntry *entries, DictEntry *room, uint32_t count,
                       bool reverse) {
    uint32_t half = count / 2;
    if (count < 2 || !render_spend(render, count)) {
        return;
    }
    merge_sort(render, entries, room, half, reverse);
    merge_sort(render, entries + half, room, count - half, reverse);
    memcpy(room, entries, half * sizeof *room);
    for (uint32_t left = 0, right = half, out = 0; left < half;) {
        bool from_right =
            right < count && compare(render, reverse ? OPERATOR_GREATER : OPERATOR_LESS,
                                     entries[right].key, room[left].key)
                                 .integer;
        entries[out++] = from_right ? entries[right++] : room[left++];
    }
}

void render_sort(Render *render, Object list, Objects keys, bool reverse) {
    Objects items = list.list->items;
    Object all = render_list(render, LIST_LIST);
    all.list->items = keys;
    if (object_has_unknown(all) || object_unsure(list).kind) { // any item may come at any place
        Object doubt = render_derive(
            render, "sort", OPERANDS(all, object_bool(reverse), object_unsure(list)), GIVES_NUMBER);
        list.list->base.unsure = doubt;
        list.list->base.loose |= items.count > 1;
        return;
    }
    DictEntry *entries = NEW_ARRAY(render->arena, DictEntry, items.count * 2);
    for (uint32_t i = 0; i < items.count; i++) {
        entries[i] = (DictEntry){keys.items[i], items.items[i]};
    }
    merge_sort(render, entries, entries + items.count, items.count, reverse);
    for (uint32_t i = 0; i < items.count; i++) {
        items.items[i] = entries[i].value;
    }
}
