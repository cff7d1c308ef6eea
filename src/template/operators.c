// Python's operators on strings and containers, and its comparisons.
#include "template/builtins.h"

enum {
    MOST_ITEMS_DECIDED = 3, // `x in [a, b]` then agrees with `x == a` elsewhere
};

static bool is_sequence(Object object) {
    return object.kind == OBJECT_LIST && object.list->kind <= LIST_TUPLE;
}

static Object repeat(Render *render, Object sequence, int64_t times) {
    size_t start = render->out.length;
    Object list =
        sequence.kind == OBJECT_LIST ? render_list(render, sequence.list->kind) : UNDEFINED;
    for (; times > 0 && render_spend(render, 1); times--) {
        if (list.kind) {
            render_extend(render, list, sequence);
        } else {
            render_add(render, object_text(sequence));
        }
    }
    return list.kind ? list : render_take(render, start);
}

static Object add(Render *render, Object a, Object b) {
    bool open[] = {a.kind == OBJECT_UNKNOWN, b.kind == OBJECT_UNKNOWN};
    if ((a.kind == OBJECT_STRING && (b.kind == OBJECT_STRING || open[1])) ||
        (open[0] && b.kind == OBJECT_STRING)) {
        size_t start = render->out.length;
        render_add(render, object_text(a));
        render_add(render, object_text(b));
        return render_take(render, start);
    }
    if ((is_sequence(a) && (open[1] || (is_sequence(b) && a.list->kind == b.list->kind))) ||
        (open[0] && is_sequence(b))) {
        Object list = render_list(render, (open[0] ? b : a).list->kind);
        render_extend(render, list, a);
        render_extend(render, list, b);
        return list;
    }
    return arithmetic(render, OPERATOR_ADD, a, b);
}

static bool is_set(Object object) {
    return object.kind == OBJECT_LIST &&
           (object.list->kind == LIST_SET || object.list->kind == LIST_KEYS);
}

Object operate(Render *render, Operator op, Object a, Object b) {
    if (op == OPERATOR_ADD) {
        return add(render, a, b);
    }
    if (op == OPERATOR_MODULO && a.kind == OBJECT_STRING) {
        return format_percent(render, a, b);
    }
    if (op == OPERATOR_SUBTRACT && is_set(a) && is_set(b)) {
        return object_has_unknown(a) || object_has_unknown(b)
                   ? render_derive(render, "-", OPERANDS(a, b), 0)
                   : set_filter(render, a, b, false);
    }
    for (int turn = 0; op == OPERATOR_MULTIPLY && turn < 2; turn++) {
        Object sequence = turn ? b : a;
        Object times = turn ? a : b;
        if ((sequence.kind == OBJECT_STRING || is_sequence(sequence)) &&
            (times.kind == OBJECT_INTEGER || times.kind == OBJECT_BOOL)) {
            return repeat(render, sequence, times.integer);
        }
    }
    return arithmetic(render, op, a, b);
}

// ---- Comparisons

static Object settle(Render *render, Object condition) {
    return is_about_columns(condition) || render->stop
               ? condition
               : object_bool(render_decide(render, condition));
}

static Object negate(Render *render, Object condition) {
    return condition.kind == OBJECT_UNKNOWN
               ? render_derive(render, "not", OPERANDS(condition), GIVES_NUMBER)
               : object_bool(!condition.integer);
}

// Whether the number is a length that is known to be above the other, or at least as much.
static bool is_known_above(const Render *render, Object length, Object other, bool or_equal) {
    for (uint32_t i = 0; length.symbolic && object_is_number(other) && i < render->minimums.count;
         i++) {
        const DictEntry *entry = &render->minimums.items[i];
        double least = object_real(entry->value);
        if (object_equal(entry->key, length)) {
            return or_equal ? least >= object_real(other) : least > object_real(other);
        }
    }
    return false;
}

bool may_be_equal(Object a, Object b) {
    if (!object_has_unknown(a) && !object_has_unknown(b)) {
        return object_equal(a, b);
    }
    if (a.kind == OBJECT_UNKNOWN || b.kind == OBJECT_UNKNOWN) {
        Object other = a.kind == OBJECT_UNKNOWN ? b : a;
        return other.kind &&
               (!(object_symbol(a.kind == OBJECT_UNKNOWN ? a : b).traits & SYMBOL_NUMBER) ||
                object_is_number(other) || other.kind == OBJECT_UNKNOWN);
    }
    if (a.kind == OBJECT_NATIVE && !stands_for_many(a) && !stands_for_many(b)) {
        return object_equal(a, b); // two relations are two tables
    }
    return a.kind == b.kind &&
           (a.kind != OBJECT_STRING || symbols_may_match(object_text(a), object_text(b)) ||
            text_has_merged_arms(object_text(a)) || text_has_merged_arms(object_text(b)));
}

static Object equal(Render *render, Object a, Object b) {
    if (!object_has_unknown(a) && !object_has_unknown(b)) {
        render_spend(render, object_items(a).count);
        return object_bool(object_equal(a, b));
    }
    if (!may_be_equal(a, b) || is_known_above(render, a, b, false) ||
        is_known_above(render, b, a, false)) {
        return object_bool(false);
    }
    if (object_equal(a, b) && !stands_for_many(a)) {
        return object_bool(true);
    }
    Object unknown = object_has_unknown(a) ? a : b;
    Object other = object_has_unknown(a) ? b : a;
    if (object_unsure(unknown).kind && other.kind == unknown.kind && !object_has_unknown(other) &&
        !render_truth(render, other)) {
        return equal(render, render_length(render, unknown), object_integer(0));
    }
    Object result =
        settle(render, render_derive(render, "==", OPERANDS(unknown, other), GIVES_NUMBER));
    Symbol symbol = object_symbol(unknown);
    if (result.kind == OBJECT_BOOL && result.integer && symbol.label.data &&
        !(symbol.traits & SYMBOL_EACH) && other.kind < OBJECT_LIST && !other.symbolic) {
        PUSH(render->arena, render->equations, (DictEntry){unknown, other});
    }
    return result;
}

static Object less(Render *render, Object a, Object b, bool or_equal);

static Object sequence_less(Render *render, Objects a, Objects b, bool or_equal) {
    for (uint32_t i = 0; i < a.count && i < b.count && render_spend(render, 1); i++) {
        if (!object_equal(a.items[i], b.items[i])) {
            return less(render, a.items[i], b.items[i], or_equal);
        }
    }
    return object_bool(a.count < b.count + or_equal);
}

static Object less(Render *render, Object a, Object b, bool or_equal) {
    if (!a.kind || !b.kind) {
        return render_fail_undefined(render, a.kind ? b : a);
    }
    if (object_has_unknown(a) || object_has_unknown(b)) {
        if (is_known_above(render, b, a, or_equal) || is_known_above(render, a, b, !or_equal)) {
            return object_bool(b.symbolic);
        }
        return or_equal ? negate(render, less(render, b, a, false))
                        : settle(render, render_derive(render, "<", OPERANDS(a, b), GIVES_NUMBER));
    }
    if (object_is_number(a) && object_is_number(b)) {
        bool real = a.kind == OBJECT_FLOAT || b.kind == OBJECT_FLOAT;
        return object_bool((real ? object_real(a) < object_real(b) : a.integer < b.integer) ||
                           (or_equal && object_equal(a, b)));
    }
    if (a.kind == OBJECT_STRING && b.kind == OBJECT_STRING) {
        int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);
        return object_bool(order ? order < 0 : a.length < b.length + or_equal);
    }
    if (is_sequence(a) && is_sequence(b) && a.list->kind == b.list->kind) {
        return sequence_less(render, a.list->items, b.list->items, or_equal);
    }
    if (is_set(a) && is_set(b)) {
        return object_bool(!set_filter(render, a, b, false).list->items.count &&
                           a.list->items.count < b.list->items.count + or_equal);
    }
    return render_fail(render, STOP_ERROR, "%s and %s cannot be ordered", object_type(a),
                       object_type(b));
}

static Object text_contains(Render *render, Object text, Object part) {
    if (part.kind != OBJECT_STRING && part.kind != OBJECT_UNKNOWN) {
        return render_fail(render, STOP_ERROR, "a string cannot hold a value of type %s",
                           object_type(part));
    }
    Text rest = object_text(text);
    Text before;
    Text written;
    render_spend(render, rest.length / 16);
    for (bool more = !text.symbolic || !text_has_merged_arms(rest); more;) {
        more = symbol_take(&rest, &before, &written, NULL);
        if (!part.length || memmem(before.data, before.length, part.data, part.length)) {
            return object_bool(true);
        }
    }
    return text.symbolic || part.symbolic
               ? settle(render, render_derive(render, "in", OPERANDS(part, text), GIVES_NUMBER))
               : object_bool(false);
}

// A generator gives up its items as far as the one that is sought.
static Object generator_contains(Render *render, List *generator, Object item) {
    Objects *items = &generator->items;
    while (items->count && render_spend(render, 1)) {
        Object next = *items->items;
        *items = (Objects){items->items + 1, items->count - 1, 0};
        if (object_equal(next, item)) {
            return object_bool(true);
        }
    }
    return object_bool(false);
}

static Object contains(Render *render, Object container, Object item) {
    container = render_contents(render, container);
    if (container.kind == OBJECT_STRING) {
        return text_contains(render, container, item);
    }
    if (container.kind == OBJECT_DICT && dict_find(container, item) &&
        !may_repeat(container, item)) {
        return object_bool(true);
    }
    if (container.kind == OBJECT_LIST && container.list->kind == LIST_GENERATOR &&
        !object_has_unknown(container) && !object_has_unknown(item) &&
        container_resize(render, &container.list->base, UNDEFINED)) {
        return generator_contains(render, container.list, item);
    }
    Object items = container.kind == OBJECT_LIST ? container : render_items(render, container);
    Object candidates = render_list(render, LIST_LIST);
    render_spend(render, items.list->items.count / 4);
    EACH (const Object, own, items.list->items) {
        if (object_equal(*own, item) && !may_repeat(items, *own)) {
            return object_bool(true);
        }
        if (may_be_equal(*own, item)) {
            PUSH(render->arena, candidates.list->items, *own);
        }
    }
    Objects possible = candidates.list->items;
    if (possible.count && (object_unsure(items).kind || possible.count > MOST_ITEMS_DECIDED ||
                           object_traits(item) & (SYMBOL_COLUMNS | SYMBOL_EACH))) {
        inherit_doubt(render, candidates, items);
        return settle(render,
                      render_derive(render, "in", OPERANDS(item, candidates), GIVES_NUMBER));
    }
    EACH (const Object, own, possible) {
        if (render_equal(render, item, *own)) {
            return object_bool(true);
        }
    }
    return object_bool(false);
}

Object compare(Render *render, Operator op, Object a, Object b) {
    a = render_known(render, a);
    b = render_known(render, b);
    switch (op) {
    case OPERATOR_EQUAL:
        return equal(render, a, b);
    case OPERATOR_UNEQUAL:
        return negate(render, equal(render, a, b));
    case OPERATOR_LESS:
    case OPERATOR_AT_MOST:
        return less(render, a, b, op == OPERATOR_AT_MOST);
    case OPERATOR_GREATER:
    case OPERATOR_AT_LEAST:
        return less(render, b, a, op == OPERATOR_AT_LEAST);
    case OPERATOR_IN:
        return contains(render, b, a);
    default:
        return negate(render, contains(render, b, a));
    }
}
