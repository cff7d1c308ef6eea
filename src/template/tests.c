// Jinja's tests: `x is defined`.
#include "template/builtins.h"

static bool is_of_type(Render *render, const Name *type, Object object) {
    Object contents =
        name_among(type, "mapping iterable sequence") ? render_contents(render, object) : object;
    bool is_dict = contents.kind == OBJECT_DICT && !contents.dict->is_namespace;
    bool is_list = contents.kind == OBJECT_LIST;
    // An undefined value has every method, if only to fail.
    bool has_items = is_dict || contents.kind == OBJECT_STRING || !contents.kind;
    return name_is(type, "none")       ? object.kind == OBJECT_NONE
           : name_is(type, "string")   ? object.kind == OBJECT_STRING
           : name_is(type, "mapping")  ? is_dict
           : name_is(type, "number")   ? object_is_number(object)
           : name_is(type, "integer")  ? object.kind == OBJECT_INTEGER
           : name_is(type, "float")    ? object.kind == OBJECT_FLOAT
           : name_is(type, "boolean")  ? object.kind == OBJECT_BOOL
           : name_is(type, "iterable") ? has_items || is_list
           : name_is(type, "sequence")
               ? has_items || (is_list && (contents.list->kind <= LIST_TUPLE ||
                                           contents.list->kind == LIST_RANGE))
           : name_is(type, "callable")
               ? !object.kind || (object.kind == OBJECT_NATIVE && object.native->class->call)
           : name_is(type, "escaped")
               ? false
               : object.kind == OBJECT_BOOL && object.integer == name_is(type, "true");
}

static Object test_type(Call *call) {
    const Name *type = intern_string(call->render->worker, call->name);
    Object self = render_known(call->render, call->self);
    if (self.kind != OBJECT_UNKNOWN) {
        return object_bool(is_of_type(call->render, type, self));
    }
    if (name_is(type, "none")) { // the same decision as `== none`
        return compare(call->render, OPERATOR_EQUAL, self, NONE);
    }
    bool ruled_out = object_symbol(self).traits & SYMBOL_NUMBER &&
                     name_among(type, "string mapping iterable sequence");
    return ruled_out ? object_bool(false) : call_unknown(call, GIVES_NUMBER);
}

static Object test_defined(Call *call) {
    return object_bool((call->self.kind != OBJECT_UNDEFINED) == (call->name[0] == 'd'));
}

static Object test_remainder(Call *call) {
    Object divisor = call->name[0] == 'd' ? call->at[0] : object_integer(2);
    return compare(call->render, OPERATOR_EQUAL,
                   operate(call->render, OPERATOR_MODULO, call->self, divisor),
                   object_integer(call->name[0] == 'o'));
}

static Object test_case(Call *call) {
    return string_call(call->render, call->name[0] == 'l' ? "islower" : "isupper",
                       render_string(call->render, call->self), (Objects){0});
}

static Object test_same(Call *call) {
    Object a = call->self;
    Object b = call->at[0];
    if (a.symbolic || b.symbolic) {
        return call_unknown(call, GIVES_NUMBER);
    }
    return object_bool(a.kind && a.kind == b.kind &&
                       (object_container(a) ? a.list == b.list : object_equal(a, b)));
}

static Object test_exists(Call *call) {
    return object_bool((call->name[0] == 'f' ? filter_find : test_find)(object_text(call->self)) !=
                       NULL);
}

static Object test_comparison(Call *call) {
    static const char *const names[] = {
        [OPERATOR_EQUAL] = "eq equalto ==",      [OPERATOR_UNEQUAL] = "ne !=",
        [OPERATOR_LESS] = "lt lessthan <",       [OPERATOR_AT_MOST] = "le <=",
        [OPERATOR_GREATER] = "gt greaterthan >", [OPERATOR_AT_LEAST] = "ge >=",
    };
    Operator op = OPERATOR_EQUAL;
    while (op < OPERATOR_IN && !word_is_among(text_of(call->name), names[op])) {
        op++;
    }
    return call->given
               ? compare(call->render, op, call->self, call->at[0])
               : render_fail(call->render, STOP_ERROR, "the test %s takes a value", call->name);
}

static const Builtin tests[] = {
    {"none", "", test_type, TAKES_UNKNOWN},
    {"defined", "", test_defined, TAKES_UNKNOWN},
    {"undefined", "", test_defined, TAKES_UNKNOWN},
    {"string", "", test_type, TAKES_UNKNOWN},
    {"mapping", "", test_type, TAKES_UNKNOWN},
    {"number", "", test_type, TAKES_UNKNOWN},
    {"integer", "", test_type, TAKES_UNKNOWN},
    {"float", "", test_type, TAKES_UNKNOWN},
    {"boolean", "", test_type, TAKES_UNKNOWN},
    {"true", "", test_type, TAKES_UNKNOWN},
    {"false", "", test_type, TAKES_UNKNOWN},
    {"iterable", "", test_type, TAKES_UNKNOWN},
    {"sequence", "", test_type, TAKES_UNKNOWN},
    {"callable", "", test_type, TAKES_UNKNOWN},
    {"escaped", "", test_type, TAKES_UNKNOWN},
    {"odd", "", test_remainder, TAKES_UNKNOWN},
    {"even", "", test_remainder, TAKES_UNKNOWN},
    {"divisibleby", "num", test_remainder, TAKES_UNKNOWN},
    {"lower", "", test_case, TAKES_UNKNOWN},
    {"upper", "", test_case, TAKES_UNKNOWN},
    {"sameas", "other", test_same, TAKES_UNKNOWN},
    {"filter", "", test_exists, GIVES_NUMBER},
    {"test", "", test_exists, GIVES_NUMBER},
    {"in", "seq", test_comparison, TAKES_UNKNOWN},
    {"eq", "other", test_comparison, TAKES_UNKNOWN},
    {"equalto", "other", test_comparison, TAKES_UNKNOWN},
    {"==", "other", test_comparison, TAKES_UNKNOWN},
    {"ne", "other", test_comparison, TAKES_UNKNOWN},
    {"!=", "other", test_comparison, TAKES_UNKNOWN},
    {"lt", "other", test_comparison, TAKES_UNKNOWN},
    {"lessthan", "other", test_comparison, TAKES_UNKNOWN},
    {"<", "other", test_comparison, TAKES_UNKNOWN},
    {"le", "other", test_comparison, TAKES_UNKNOWN},
    {"<=", "other", test_comparison, TAKES_UNKNOWN},
    {"gt", "other", test_comparison, TAKES_UNKNOWN},
    {"greaterthan", "other", test_comparison, TAKES_UNKNOWN},
    {">", "other", test_comparison, TAKES_UNKNOWN},
    {"ge", "other", test_comparison, TAKES_UNKNOWN},
    {">=", "other", test_comparison, TAKES_UNKNOWN},
    {0},
};

const Builtin *test_find(Text name) {
    return builtin_named(tests, name);
}
