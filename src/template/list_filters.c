// Jinja's filters of lists. An item that stands for many stays in, and the list's doubt takes in
// what was done to it.
#include "template/builtins.h"

// Takes a path such as `config.tags.0`.
static Object follow(Render *render, Object item, Object path, Object otherwise) {
    Object parts = path.kind == OBJECT_STRING && !path.symbolic
                       ? string_call(render, "split", path, OPERANDS(object_word(".")))
                       : UNDEFINED;
    Objects keys = parts.kind ? object_items(parts) : (Objects){&path, object_is_given(path), 0};
    EACH (const Object, key, keys) {
        bool numeric = key->length && strspn(text_copy(render->arena, object_text(*key)),
                                             "0123456789") == key->length;
        item =
            render_item(render, item,
                        numeric ? number_read_integer(render->arena, object_text(*key), 10) : *key);
        item = !item.kind && object_is_given(otherwise) ? otherwise : item;
    }
    return item;
}

static Object sort_key(Render *render, Object item, Object path, Object case_sensitive) {
    Object key = follow(render, item, path, NONE);
    return key.kind == OBJECT_STRING && !render_truth(render, case_sensitive)
               ? string_call(render, "lower", key, (Objects){0})
               : key;
}

static Objects sort_keys(Render *render, Object list, Object path, Object case_sensitive) {
    Object keys = render_items(render, list);
    bool several = path.kind == OBJECT_STRING && memchr(path.data, ',', path.length);
    EACH (Object, key, keys.list->items) {
        Object parts =
            several ? string_call(render, "split", path, OPERANDS(object_word(","))) : UNDEFINED;
        for (uint32_t i = 0; i < object_items(parts).count; i++) {
            parts.list->items.items[i] =
                sort_key(render, *key, parts.list->items.items[i], case_sensitive);
        }
        *key = several ? parts : sort_key(render, *key, path, case_sensitive);
    }
    return keys.list->items;
}

// Notes that the call has changed which items an unsure list has.
static Object rearranged(const Call *call, Object list, ListKind kind) {
    Call own = *call;
    own.self = object_unsure(list);
    list.list->base.unsure = own.self.kind ? call_unknown(&own, GIVES_NUMBER) : UNDEFINED;
    list.list->kind = kind;
    return list;
}

static Object filter_list(Call *call) {
    return render_items(call->render, call->self);
}

static Object filter_length(Call *call) {
    return render_length(call->render, call->self);
}

static Object filter_join(Call *call) {
    Object items = render_items(call->render, call->self);
    EACH (Object, item, items.list->items) {
        *item = follow(call->render, *item, call->at[1], NONE);
    }
    return string_join(call->render, call->at[0], items);
}

static Object filter_end(Call *call) {
    bool first = call->name[0] == 'f';
    bool lazy = call->self.kind == OBJECT_LIST && call->self.list->kind == LIST_GENERATOR;
    if (lazy && !first) {
        return call_expected(call, "a list", call->self);
    }
    Object items = render_items(call->render, call->self);
    Objects all = items.list->items;
    if (lazy && all.count && !object_unsure(items).kind &&
        !call->render->stop) { // it keeps the rest
        call->self.list->items = (Objects){all.items + 1, all.count - 1, 0};
    }
    return render_item(call->render, items, object_integer(first ? 0 : -1));
}

static Object filter_reverse(Call *call) {
    Render *render = call->render;
    const Object backwards[] = {NONE, NONE, object_integer(-1)};
    if (call->self.kind == OBJECT_STRING) {
        return render_slice(render, call->self, backwards);
    }
    bool lazy = call->self.kind == OBJECT_LIST && call->self.list->kind == LIST_GENERATOR;
    Object items = render_items(render, call->self);
    builtin_call(render, builtin_named(list_methods, text_of("reverse")), items, &(Arguments){0});
    items.list->kind = lazy ? LIST_LIST : LIST_GENERATOR;
    return items;
}

static Object filter_sort(Call *call) {
    Render *render = call->render;
    Object items = render_items(render, call->self);
    render_sort(render, items, sort_keys(render, items, call->at[2], call->at[1]),
                render_truth(render, call->at[0]));
    return items;
}

static Object filter_items(Call *call) {
    Object dict = render_contents(call->render, call->self);
    if (dict.kind && dict.kind != OBJECT_DICT && dict.kind != OBJECT_UNKNOWN) {
        return call_expected(call, "a dict", dict);
    }
    Object pairs = dict.kind == OBJECT_UNKNOWN ? render_items(call->render, call_unknown(call, 0))
                                               : dict_view(call->render, dict, LIST_ITEMS);
    pairs.list->kind = LIST_GENERATOR;
    return pairs;
}

static Object filter_dictsort(Call *call) {
    Render *render = call->render;
    Object pairs = render_items(
        render, call->self.kind ? filter_items(call) : render_fail_undefined(render, call->self));
    Object by = object_integer(object_is(call->at[1], "value"));
    render_sort(render, pairs, sort_keys(render, pairs, by, call->at[0]),
                render_truth(render, call->at[2]));
    return pairs;
}

static Object filter_unique(Call *call) {
    Render *render = call->render;
    Object items = render_items(render, call->self);
    Objects keys = sort_keys(render, items, call->at[1], call->at[0]);
    Object seen = render_dict(render);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < keys.count && !render->stop; i++) {
        if (!dict_find(seen, keys.items[i])) {
            render_put(render, seen, keys.items[i], NONE);
            items.list->items.items[kept++] = items.list->items.items[i];
        }
    }
    items.list->items.count = kept;
    return rearranged(call, items, LIST_GENERATOR);
}

static Object filter_extreme(Call *call) {
    Render *render = call->render;
    Object items = render_items(render, call->self);
    Objects keys = sort_keys(render, items, call->at[1], call->at[0]);
    uint32_t best = 0;
    for (uint32_t i = 1; i < keys.count; i++) {
        Operator better = call->name[1] == 'a' ? OPERATOR_GREATER : OPERATOR_LESS;
        best = render_truth(render, compare(render, better, keys.items[i], keys.items[best]))
                   ? i
                   : best;
    }
    return keys.count ? items.list->items.items[best] : UNDEFINED;
}

static Object filter_sum(Call *call) {
    Object items = render_items(call->render, call->self);
    Object total = call->given & 2 ? call->at[1] : object_integer(0);
    if (object_unsure(items).kind) {
        call->self = items;
        return call_unknown(call, 0);
    }
    EACH (const Object, item, items.list->items) {
        total = operate(call->render, OPERATOR_ADD, total,
                        follow(call->render, *item, call->at[0], NONE));
    }
    return total;
}

// The filter or the test that the argument at `index` names, applied with those after it.
static Object apply_named(Call *call, uint32_t index, const Builtin *(*find)(Text name),
                          Object item) {
    Arguments rest = call->rest;
    Object name = index < rest.positional.count ? rest.positional.items[index] : UNDEFINED;
    const Builtin *builtin = find(object_text(name));
    if (!builtin) {
        return render_fail(call->render, name.symbolic ? STOP_UNSUPPORTED : STOP_ERROR,
                           "%s is given no known filter or test", call->name);
    }
    rest.positional =
        (Objects){rest.positional.items + index + 1, rest.positional.count - index - 1, 0};
    return builtin_call(call->render, builtin, item, &rest);
}

// These take none for an empty list.
static Object items_or_nothing(Call *call) {
    bool empty = call->self.kind < OBJECT_STRING && !render_truth(call->render, call->self);
    return render_items(call->render, empty ? UNDEFINED : call->self);
}

static Object filter_map(Call *call) {
    Object items = items_or_nothing(call);
    Object path = arguments_get(&call->rest, "attribute");
    EACH (Object, item, items.list->items) {
        bool many = may_repeat(items, *item);
        *item = path.kind && !call->rest.positional.count
                    ? follow(call->render, *item, path, arguments_get(&call->rest, "default"))
                    : apply_named(call, 0, filter_find, *item);
        items.list->base.loose |= many && !stands_for_many(*item);
    }
    items.list->kind = LIST_GENERATOR;
    return items;
}

static Object filter_select(Call *call) {
    Render *render = call->render;
    Object items = items_or_nothing(call);
    uint32_t by_path = strstr(call->name, "attr") != NULL;
    if (by_path > call->rest.positional.count) {
        return render_fail(render, STOP_ERROR, "%s takes the name of an attribute", call->name);
    }
    uint32_t kept = 0;
    EACH (const Object, item, items.list->items) {
        bool stays = may_repeat(items, *item);
        if (!stays && render_spend(render, 1)) {
            Object subject =
                by_path ? follow(render, *item, call->rest.positional.items[0], NONE) : *item;
            subject = call->rest.positional.count > by_path
                          ? apply_named(call, by_path, test_find, subject)
                          : subject;
            stays = render_truth(render, subject) == (call->name[0] == 's');
        }
        items.list->items.items[kept] = *item;
        kept += stays;
    }
    items.list->items.count = kept;
    return rearranged(call, items, LIST_GENERATOR);
}

static Object filter_group(Call *call) {
    Render *render = call->render;
    Object items = render_items(render, call->self);
    Object pairs = render_list(render, LIST_LIST);
    EACH (const Object, item, items.list->items) {
        Object pair = render_pair(render, follow(render, *item, call->at[0], call->at[1]), *item);
        PUSH(render->arena, pairs.list->items, pair);
    }
    render_sort(render, pairs, sort_keys(render, pairs, object_integer(0), call->at[2]), false);
    Objects keys = sort_keys(render, pairs, object_integer(0), call->at[2]);
    Object groups = render_list(render, LIST_LIST);
    Object members = UNDEFINED;
    for (uint32_t i = 0; i < keys.count; i++) {
        const Object *pair = pairs.list->items.items[i].list->items.items;
        if (!i || !object_equal(keys.items[i], keys.items[i - 1])) {
            members = render_list(render, LIST_LIST);
            Object group = render_pair(render, pair[0], members);
            group.list->fields = "grouper list";
            PUSH(render->arena, groups.list->items, group);
        }
        PUSH(render->arena, members.list->items, pair[1]);
    }
    return groups;
}

// `batch` makes lists of a length, and `slice` a number of lists.
static Object filter_chunks(Call *call) {
    Render *render = call->render;
    if (call->at[0].kind != OBJECT_INTEGER || call->at[0].integer < 1 ||
        call->at[0].integer > LONGEST_RANGE) {
        return render_fail(render, STOP_UNSUPPORTED, "%s takes a number from 1 to %d", call->name,
                           LONGEST_RANGE);
    }
    Objects items = object_items(render_items(render, call->self));
    uint32_t number = (uint32_t)call->at[0].integer;
    bool batches = call->name[0] == 'b';
    Object chunks = render_list(render, LIST_GENERATOR);
    for (uint32_t at = 0, made = 0;
         (batches ? at < items.count : made < number) && render_spend(render, 1); made++) {
        uint32_t size = batches ? number : items.count / number + (made < items.count % number);
        uint32_t filled = !object_is_given(call->at[1]) ? 0
                          : batches                     ? number
                                                        : items.count / number + 1;
        Object chunk = render_list(render, LIST_LIST);
        for (uint32_t i = 0;
             ((i < size && at < items.count) || i < filled) && render_spend(render, 1); i++) {
            Object item = i < size && at < items.count ? items.items[at++] : call->at[1];
            PUSH(render->arena, chunk.list->items, item);
        }
        PUSH(render->arena, chunks.list->items, chunk);
    }
    return chunks;
}

static Object filter_random(Call *call) {
    return render_fail(call->render, STOP_UNSUPPORTED, "the template picks at random");
}

const Builtin list_filters[] = {
    {"length", "", filter_length, TAKES_UNKNOWN},
    {"count", "", filter_length, TAKES_UNKNOWN},
    {"list", "", filter_list, TAKES_UNKNOWN},
    {"join", "d attribute", filter_join, TAKES_UNKNOWN},
    {"map", "*", filter_map, TAKES_UNKNOWN},
    {"select", "*", filter_select, TAKES_UNKNOWN},
    {"reject", "*", filter_select, TAKES_UNKNOWN},
    {"selectattr", "*", filter_select, TAKES_UNKNOWN},
    {"rejectattr", "*", filter_select, TAKES_UNKNOWN},
    {"first", "", filter_end, TAKES_UNKNOWN},
    {"last", "", filter_end, TAKES_UNKNOWN},
    {"reverse", "", filter_reverse, TAKES_UNKNOWN},
    {"sort", "reverse case_sensitive attribute", filter_sort, TAKES_UNKNOWN},
    {"dictsort", "case_sensitive by reverse", filter_dictsort, TAKES_UNKNOWN},
    {"unique", "case_sensitive attribute", filter_unique, TAKES_UNKNOWN},
    {"items", "", filter_items, TAKES_UNKNOWN},
    {"sum", "attribute start", filter_sum, TAKES_UNKNOWN},
    {"random", "", filter_random, TAKES_UNKNOWN},
    {"min", "case_sensitive attribute", filter_extreme, 0},
    {"max", "case_sensitive attribute", filter_extreme, 0},
    {"groupby", "attribute default case_sensitive", filter_group, 0},
    {"batch", "linecount fill_with", filter_chunks, 0},
    {"slice", "slices fill_with", filter_chunks, 0},
    {0},
};
