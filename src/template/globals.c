// The functions that every template has, and the modules of Python that a host may offer.
#include "template/builtins.h"

static Object make_range(Call *call) {
    Objects given = call->rest.positional;
    int64_t bounds[] = {0, 0, 1};
    Summary all = {0};
    summary_add_arguments(&all, &call->rest);
    if (all.unknown) {
        Object range = render_list(call->render, LIST_RANGE);
        Summary item = object_summary(call_unknown(call, 0));
        range.list->base.unsure = render_symbol(call->render, item, GIVES_NUMBER);
        item.symbol.traits |= SYMBOL_EACH;
        PUSH(call->render->arena, range.list->items,
             render_symbol(call->render, item, GIVES_NUMBER));
        return range;
    }
    for (uint32_t i = 0; i < given.count && given.count <= 3; i++) {
        if (given.items[i].kind != OBJECT_INTEGER && given.items[i].kind != OBJECT_BOOL) {
            return call_expected(call, "integers", given.items[i]);
        }
        bounds[given.count == 1 ? 1 : i] = given.items[i].integer;
    }
    if (!given.count || given.count > 3 || !bounds[2]) {
        return render_fail(call->render, STOP_ERROR,
                           "range takes an end, or a start, an end and a step");
    }
    Object range = render_list(call->render, LIST_RANGE);
    for (int64_t at = bounds[0];
         (bounds[2] > 0 ? at < bounds[1] : at > bounds[1]) && render_spend(call->render, 1);) {
        if (range.list->items.count == LONGEST_RANGE) {
            return render_fail(call->render, STOP_ERROR, "a range has at most %d items",
                               LONGEST_RANGE);
        }
        PUSH(call->render->arena, range.list->items, object_integer(at));
        at = __builtin_add_overflow(at, bounds[2], &at) ? bounds[1] : at;
    }
    return range;
}

static Object make_dict(Call *call) {
    Object dict = render_dict(call->render);
    dict_update(call->render, dict, &call->rest);
    dict.dict->is_namespace = call->name[0] == 'n';
    return dict;
}

// A cycler and a joiner keep their items and a count in a namespace, which loops know how to treat.
static Object state_of(Object self) {
    return self.native->identity;
}

static Object advance(Render *render, Object self) {
    Object count = dict_get(state_of(self), "count");
    if (render->iteration) { // a single pass would not show all the items
        render_note(render, dict_get(state_of(self), "items"));
    }
    render_put(render, state_of(self), object_word("count"),
               arithmetic(render, OPERATOR_ADD, count, object_integer(1)));
    return count;
}

static Object cycle_item(Render *render, Object self, Object count) {
    Object items = dict_get(state_of(self), "items");
    return render_item(render, items,
                       arithmetic(render, OPERATOR_MODULO, count, render_length(render, items)));
}

static Object cycler_next(Call *call) {
    return cycle_item(call->render, call->self, advance(call->render, call->self));
}

static Object cycler_reset(Call *call) {
    render_put(call->render, state_of(call->self), object_word("count"), object_integer(0));
    return NONE;
}

static Object cycler_attribute(Render *render, Object self, const Name *name) {
    return name_is(name, "current") ? cycle_item(render, self, dict_get(state_of(self), "count"))
                                    : UNDEFINED;
}

// In a loop over unknown items the count is not known, but it is no longer 0.
static Object join_once(Render *render, Object self, const Arguments *arguments) {
    (void)arguments;
    bool first = object_equal(advance(render, self), object_integer(0));
    return first ? object_word("") : dict_get(state_of(self), "items");
}

static const Builtin cycler_methods[] = {
    {"next", "", cycler_next, TAKES_UNKNOWN},
    {"reset", "", cycler_reset, TAKES_UNKNOWN},
    {0},
};

static const Class cycler_class = {"Cycler", cycler_methods, cycler_attribute, NULL, NULL};
static const Class joiner_class = {.name = "Joiner", .call = join_once};

static Object make_counter(Call *call) {
    Render *render = call->render;
    bool joins = call->name[0] == 'j';
    Object items =
        joins ? call->given ? call->at[0] : object_word(", ") : render_list(render, LIST_TUPLE);
    if (!joins) {
        items.list->items = call->rest.positional;
    }
    Object state = render_dict(render);
    dict_set(render->arena, state, "items", items);
    dict_set(render->arena, state, "count", object_integer(0));
    return object_native(render->arena, joins ? &joiner_class : &cycler_class, state.dict, state);
}

const Builtin global_functions[] = {
    {"range", "*", make_range, TAKES_UNKNOWN},      {"dict", "*", make_dict, TAKES_UNKNOWN},
    {"namespace", "*", make_dict, TAKES_UNKNOWN},   {"cycler", "*", make_counter, TAKES_UNKNOWN},
    {"joiner", "sep", make_counter, TAKES_UNKNOWN}, {0},
};

// ---- Modules

static Object regex_attribute(Render *render, Object self, const Name *name) {
    (void)render;
    (void)self;
    return regex_flag(name);
}

static const Class regex_module = {"module", regex_functions, regex_attribute, NULL, NULL};

// Dates are symbols: most come from the clock, and the rest end in a string.
static Object module_attribute(Render *render, Object self, const Name *name) {
    if (name_is(name, "re")) {
        return object_native(render->arena, &regex_module, NULL, object_word("re"));
    }
    if (name_is(name, "itertools")) {
        return render_input(render, name->text, 0);
    }
    return name_among(name, "datetime pytz")
               ? render_derive(render, name->text, OPERANDS(self.native->identity), 0)
               : (Object){.missing = name};
}

Object render_modules(Render *render, Object clock) {
    static const Class modules = {.name = "modules", .attribute = module_attribute};
    return object_native(render->arena, &modules, NULL, clock);
}
