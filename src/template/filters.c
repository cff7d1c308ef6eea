// Jinja's filters of single values, and dbt's. Those of lists are in list_filters.c.
#include "template/builtins.h"

#include <math.h>

static Object as_string(Call *call) {
    return render_string(call->render, call->self);
}

static Object unchanged(Call *call) {
    return call->self;
}

// The string's method of the same name, with the same arguments.
static Object as_method(Call *call) {
    Objects arguments = {call->at, 0, 0};
    while (call->given >> arguments.count) {
        arguments.count++;
    }
    return string_call(call->render, strcmp(call->name, "trim") ? call->name : "strip",
                       as_string(call), arguments);
}

static Object filter_replace(Call *call) {
    call->at[0] = render_string(call->render, call->at[0]);
    call->at[1] = render_string(call->render, call->at[1]);
    call->given = object_is_given(call->at[2]) ? 7 : 3;
    return as_method(call);
}

static Object filter_center(Call *call) {
    call->at[0] = call->given ? call->at[0] : object_integer(80);
    call->given = 1;
    return as_method(call);
}

// Unlike str.title, only spacing, a dash or an opening bracket starts a word.
static Object filter_title(Call *call) {
    Render *render = call->render;
    Object characters = render_items(render, as_string(call));
    bool starts = true;
    EACH (Object, character, characters.list->items) {
        Text text = object_text(*character);
        int32_t c = character_take(&text);
        *character = string_call(render, starts ? "upper" : "lower", *character, (Objects){0});
        starts = character_is_space(c) || (c && c < 0x80 && strchr("-({[<", c));
    }
    return string_join(render, object_word(""), characters);
}

static Object filter_default(Call *call) {
    bool missing = !call->self.kind || (render_truth(call->render, call->at[1]) &&
                                        !render_truth(call->render, call->self));
    return !missing ? call->self : call->given & 1 ? call->at[0] : object_word("");
}

static Object filter_float(Call *call) {
    Object self = call->self;
    if (!self.kind) {
        return render_fail_undefined(call->render, self);
    }
    Object real = object_is_number(self)
                      ? object_float(object_real(self))
                      : number_read_float(call->render->arena, object_text(self));
    return real.kind ? real : call->given & 1 ? call->at[0] : object_float(0);
}

static Object filter_int(Call *call) {
    Arena *arena = call->render->arena;
    Object self = call->self;
    if (!self.kind) {
        return render_fail_undefined(call->render, self);
    }
    if (self.kind == OBJECT_STRING) {
        int base = call->at[1].kind == OBJECT_INTEGER && call->at[1].integer <= 36
                       ? (int)(call->at[1].integer & 63)
                       : 10;
        Object whole = number_read_integer(arena, object_text(self), base);
        self = whole.kind ? whole : number_read_float(arena, object_text(self));
    }
    if (self.kind == OBJECT_FLOAT && isfinite(self.real)) {
        return number_truncate(call->render, self.real);
    }
    return self.kind == OBJECT_UNKNOWN                               ? self
           : self.kind == OBJECT_INTEGER || self.kind == OBJECT_BOOL ? object_integer(self.integer)
           : call->given & 1                                         ? call->at[0]
                                                                     : object_integer(0);
}

static Object filter_abs(Call *call) {
    if (!object_is_number(call->self)) {
        return call_expected(call, "a number", call->self);
    }
    return arithmetic(call->render, OPERATOR_MULTIPLY, call->self,
                      object_integer(signbit(object_real(call->self)) ? -1 : 1));
}

static Object filter_round(Call *call) {
    Render *render = call->render;
    Object self = call->self;
    int64_t digits = call->at[0].kind == OBJECT_INTEGER ? call->at[0].integer : 0;
    bool up = object_is(call->at[1], "ceil");
    if (!object_is_number(self)) {
        return call_expected(call, "a number", self);
    }
    if (digits < 0 || digits > 15) {
        return call_unknown(call, GIVES_NUMBER);
    }
    if (up || object_is(call->at[1], "floor")) {
        double scale = pow(10, (double)digits);
        return object_float((up ? ceil : floor)(object_real(self) * scale) / scale + 0.0);
    }
    if (call->given & 2 && !object_is(call->at[1], "common")) {
        return render_fail(render, STOP_ERROR, "the method of round must be common, ceil or floor");
    }
    return self.kind == OBJECT_FLOAT
               ? number_read_float(render->arena, object_text(render_format(
                                                      render, "%.*f", (int)digits, self.real)))
               : object_integer(self.integer);
}

static Object filter_format(Call *call) {
    Render *render = call->render;
    Object values =
        call->rest.keywords.count ? render_dict(render) : render_list(render, LIST_TUPLE);
    if (values.kind == OBJECT_DICT) {
        dict_update(render, values, &call->rest);
    } else {
        values.list->items = call->rest.positional;
    }
    return format_percent(render, as_string(call), values);
}

// Only spacing is added, so a symbol's own lines need not be known.
static Object filter_indent(Call *call) {
    Render *render = call->render;
    if (call->self.kind != OBJECT_STRING && call->self.kind != OBJECT_UNKNOWN) {
        return call_expected(call, "a string", call->self);
    }
    Object indent = call->at[0].kind == OBJECT_STRING
                        ? call->at[0]
                        : operate(render, OPERATOR_MULTIPLY, object_word(" "),
                                  call->given & 1 ? call->at[0] : object_integer(4));
    bool first = render_truth(render, call->at[1]);
    bool blank = render_truth(render, call->at[2]);
    Call lines = {render, operate(render, OPERATOR_ADD, as_string(call), object_word("\n")),
                  .name = "splitlines"};
    Objects all = object_items(builtin_named(string_methods, text_of(lines.name))->run(&lines));
    size_t start = render->out.length;
    EACH (const Object, line, all) {
        render_add(render, text_of(line == all.items ? "" : "\n"));
        render_print(render,
                     (line == all.items ? first : line->length || blank) ? indent : UNDEFINED);
        render_print(render, *line);
    }
    return render_take(render, start);
}

static Object filter_truncate(Call *call) {
    Render *render = call->render;
    int64_t length = call->at[0].kind == OBJECT_INTEGER ? call->at[0].integer : 255;
    int64_t leeway = call->at[3].kind == OBJECT_INTEGER ? call->at[3].integer : 5;
    Object end = call->given & 4 ? call->at[2] : object_word("...");
    int64_t kept = length < 0 ? -1 : length - (int64_t)text_characters(object_text(end));
    if (kept < 0 || leeway < 0) {
        return render_fail(render, STOP_ERROR, "truncate is given too short a length");
    }
    if (render_length(render, call->self).integer - length <= leeway) {
        return call->self;
    }
    Object cut = render_slice(render, call->self, (Object[]){NONE, object_integer(kept), NONE});
    const char *space = cut.kind == OBJECT_STRING && !render_truth(render, call->at[1])
                            ? memrchr(cut.data, ' ', cut.length)
                            : NULL;
    cut.length = space ? (uint32_t)(space - cut.data) : cut.length;
    return operate(render, OPERATOR_ADD, cut, end);
}

static Object replace_each(Render *render, Object text, const char *const *pairs) {
    for (; *pairs; pairs += 2) {
        text = string_call(render, "replace", text,
                           OPERANDS(object_word(pairs[0]), object_word(pairs[1])));
    }
    return text;
}

static Object filter_escape(Call *call) {
    static const char *const pairs[] = {"&", "&amp;", "<",  "&lt;",  ">", "&gt;",
                                        "'", "&#39;", "\"", "&#34;", NULL};
    return replace_each(call->render, as_string(call), pairs);
}

static Object filter_json(Call *call) {
    static const char *const pairs[] = {"<",       "\\u003c", ">",       "\\u003e", "&",
                                        "\\u0026", "'",       "\\u0027", NULL};
    return replace_each(call->render, render_json(call->render, call->self, true, call->at[0]),
                        pairs);
}

static Object filter_attr(Call *call) {
    const Name *name = intern(call->render->worker, object_text(call->at[0]));
    if (call->at[0].symbolic) {
        return call_unknown(call, 0);
    }
    bool has_only_items = call->self.kind == OBJECT_DICT && !call->self.dict->is_namespace &&
                          !method_find(call->self, name);
    return has_only_items ? UNDEFINED : render_attribute(call->render, call->self, name);
}

static Object filter_word_count(Call *call) {
    Arguments arguments = {.positional = OPERANDS(object_word("\\w+"), as_string(call))};
    return render_length(
        call->render, builtin_call(call->render, builtin_named(regex_functions, text_of("findall")),
                                   UNDEFINED, &arguments));
}

// In YAML, dbt reads the text as a Python literal. In SQL these do nothing.
static Object filter_literal(Call *call) {
    Render *render = call->render;
    Text text = text_trim(object_text(call->self));
    if (!render->converts || call->self.kind != OBJECT_STRING) {
        return call->self;
    }
    if (call->self.symbolic) {
        bool is_bool = !strcmp(call->name, "as_bool");
        return is_bool ? object_bool(render_truth(render, call_unknown(call, GIVES_NUMBER)))
                       : call_unknown(call, strcmp(call->name, "as_number") ? 0 : GIVES_NUMBER);
    }
    Diagnostics unwanted = {0};
    Source *source = source_new(render->arena, NULL,
                                text_of(text_format(render->arena, "{{ %.*s }}", TEXT_ARGS(text))));
    Template literal = template_parse(render->worker, render->arena, span_of(source), &unwanted);
    const Term *value = literal.term ? literal.term->first->first : NULL;
    return value && term_is_constant(value)
               ? evaluate(render, variables_within(render, NULL), value)
               : call->self;
}

static Object filter_is_list(Call *call) {
    return call->self.kind == OBJECT_UNKNOWN
               ? call_unknown(call, GIVES_NUMBER)
               : object_bool(call->self.kind == OBJECT_LIST && call->self.list->kind == LIST_LIST);
}

static const Builtin filters[] = {
    {"lower", "", as_method, TAKES_UNKNOWN},
    {"upper", "", as_method, TAKES_UNKNOWN},
    {"trim", "chars", as_method, TAKES_UNKNOWN},
    {"capitalize", "", as_method, TAKES_UNKNOWN},
    {"replace", "old new count", filter_replace, TAKES_UNKNOWN},
    {"string", "", as_string, TAKES_UNKNOWN},
    {"safe", "", as_string, TAKES_UNKNOWN},
    {"default", "default_value boolean", filter_default, TAKES_UNKNOWN},
    {"d", "default_value boolean", filter_default, TAKES_UNKNOWN},
    {"format", "*", filter_format, TAKES_UNKNOWN},
    {"indent", "width first blank", filter_indent, TAKES_UNKNOWN},
    {"tojson", "indent", filter_json, TAKES_UNKNOWN},
    {"attr", "name", filter_attr, TAKES_UNKNOWN},
    {"int", "default base", filter_int, GIVES_NUMBER},
    {"float", "default", filter_float, GIVES_NUMBER},
    {"abs", "", filter_abs, GIVES_NUMBER},
    {"round", "precision method", filter_round, GIVES_NUMBER},
    {"wordcount", "", filter_word_count, GIVES_NUMBER},
    {"title", "", filter_title, GIVES_TEXT},
    {"center", "width", filter_center, GIVES_TEXT},
    {"truncate", "length killwords end leeway", filter_truncate, GIVES_TEXT},
    {"escape", "", filter_escape, GIVES_TEXT},
    {"e", "", filter_escape, GIVES_TEXT},
    {"forceescape", "", filter_escape, GIVES_TEXT},
    // These are for web pages. Their results are unknowns.
    {"filesizeformat", "*", call_unmodelled, 0},
    {"pprint", "*", call_unmodelled, 0},
    {"striptags", "*", call_unmodelled, 0},
    {"urlencode", "*", call_unmodelled, 0},
    {"urlize", "*", call_unmodelled, 0},
    {"wordwrap", "*", call_unmodelled, 0},
    {"xmlattr", "*", call_unmodelled, 0},
    // SQLMesh's own.
    {"b64decode", "", call_unmodelled, 0},
    {"b64encode", "", call_unmodelled, 0},
    // dbt's own.
    {"as_text", "", unchanged, TAKES_UNKNOWN},
    {"as_bool", "", filter_literal, TAKES_UNKNOWN},
    {"as_number", "", filter_literal, TAKES_UNKNOWN},
    {"as_native", "", filter_literal, TAKES_UNKNOWN},
    {"is_list", "", filter_is_list, TAKES_UNKNOWN},
    {0},
};

const Builtin *filter_find(Text name) {
    const Builtin *found = builtin_named(filters, name);
    return found ? found : builtin_named(list_filters, name);
}
