// Python's two ways of formatting: `'%5s' % x` and `'{:>5}'.format(x)`.
#include "template/builtins.h"

#include <inttypes.h>
#include <math.h>

enum {
    WIDEST = 10000,
};

typedef struct {
    Text written;
    Text fill;
    char align, sign, grouping, type; // or 0
    bool alternate;
    int width, precision; // the precision is negative if there is none
} Layout;

static bool take_char(Text *rest, const char *among, char *taken) {
    if (!rest->length || !*rest->data || !strchr(among, *rest->data)) {
        return false;
    }
    *taken = *rest->data;
    character_take(rest);
    return true;
}

static int take_number(Text *rest) {
    int number = 0;
    for (char digit; take_char(rest, "0123456789", &digit);) {
        number = number < WIDEST ? number * 10 + digit - '0' : number;
    }
    return number;
}

static void add_padded(Render *render, const Layout *layout, Text sign, Text body, char usual) {
    int64_t room = layout->width - (int64_t)(sign.length + text_characters(body));
    char align = (char)(layout->align ? layout->align : usual);
    int64_t left = align == '<' || room < 0 ? 0 : align == '^' ? room / 2 : room;
    render_add(render, align == '=' ? sign : text_of(""));
    for (int64_t i = 0; i < left; i++) {
        render_add(render, layout->fill);
    }
    render_add(render, align == '=' ? text_of("") : sign);
    render_add(render, body);
    for (int64_t i = left; i < room; i++) {
        render_add(render, layout->fill);
    }
}

static Text grouped(Render *render, Text digits, char separator) {
    size_t whole = strspn(digits.data, "0123456789");
    size_t start = render->out.length;
    for (size_t at = 0; at < digits.length; at++) {
        render_add(render, (Text){&separator, at && at < whole && (whole - at) % 3 == 0});
        render_add(render, (Text){digits.data + at, 1});
    }
    return object_text(render_take(render, start));
}

// Without its sign.
static Text digits_of(Render *render, const Layout *layout, Object number) {
    char type = layout->type;
    int precision = layout->precision < 0 ? 6 : layout->precision;
    double real = fabs(object_real(number));
    uint64_t whole = number.integer < 0 ? -(uint64_t)number.integer : (uint64_t)number.integer;
    Object text = type == 'd'   ? render_format(render, "%" PRIu64, whole)
                  : type == 'o' ? render_format(render, "%" PRIo64, whole)
                  : type == 'x' ? render_format(render, "%" PRIx64, whole)
                  : type == 'X' ? render_format(render, "%" PRIX64, whole)
                  : type == 'f' ? render_format(render, "%.*f", precision, real)
                  : type == 'e' ? render_format(render, "%.*e", precision, real)
                  : type == 'g' ? render_format(render, "%.*g", precision, real)
                  : type == '%' ? render_format(render, "%.*f%%", precision, real * 100)
                                : render_string(render, object_float(real));
    return layout->grouping ? grouped(render, text_of(text_copy(render->arena, object_text(text))),
                                      layout->grouping)
                            : object_text(text);
}

static void add_laid_out(Render *render, const Layout *layout, Object value) {
    bool whole = layout->type && strchr("doxX", layout->type);
    bool as_text = layout->type == 's' || (!layout->type && !object_is_number(value));
    bool rare = layout->alternate || (layout->type && !strchr("sdoxXfeg%", layout->type)) ||
                (layout->grouping && layout->align == '=') ||
                (!as_text && layout->precision >= 0 && (whole || !layout->type));
    if (as_text) {
        value = render_string(render, value);
    }
    if (as_text && !layout->width && layout->precision < 0) {
        render_print(render, value);
    } else if (value.symbolic || rare) {
        render_print(render, render_derive(render, "format",
                                           OPERANDS(object_string(layout->written), value),
                                           GIVES_TEXT | (as_text ? 0 : GIVES_NUMBER)));
    } else if (as_text) {
        Text text = object_text(value);
        text.length =
            layout->precision < 0 ? text.length : text_advance(text, (size_t)layout->precision);
        add_padded(render, layout, text_of(""), text, '<');
    } else if (!object_is_number(value) || (whole && value.kind == OBJECT_FLOAT)) {
        render_fail(render, STOP_ERROR, "the format %c does not take %s", layout->type,
                    object_type(value));
    } else {
        bool negative = signbit(object_real(value)) && !isnan(object_real(value));
        const char *sign = negative              ? "-"
                           : layout->sign == '+' ? "+"
                           : layout->sign == ' ' ? " "
                                                 : "";
        add_padded(render, layout, text_of(sign), digits_of(render, layout, value), '>');
    }
}

static Object represented(Render *render, Object value) {
    size_t start = render->out.length;
    render_repr(render, value);
    return render_take(render, start);
}

// Adds the text before the first of `marks`, and takes it off `rest`.
static void add_until(Render *render, Text *rest, const char *marks) {
    size_t length = 0;
    while (length < rest->length && !(rest->data[length] && strchr(marks, rest->data[length]))) {
        length++;
    }
    render_add(render, (Text){rest->data, length});
    *rest = (Text){rest->data + length, rest->length - length};
}

static Object take_until(Render *render, Text *rest, const char *marks) {
    size_t start = render->out.length;
    add_until(render, rest, marks);
    return render_take(render, start);
}

// ---- With %

static Layout take_percent_layout(Text *rest) {
    Layout layout = {.written = *rest, .fill = text_of(" "), .align = '>', .precision = -1};
    bool zeros = false;
    char c;
    while (take_char(rest, "-+ 0#", &c)) {
        layout.align = (char)(c == '-' ? '<' : layout.align);
        layout.sign = (char)(c == '+' || (c == ' ' && !layout.sign) ? c : layout.sign);
        layout.alternate |= c == '#';
        zeros |= c == '0';
    }
    layout.width = take_number(rest);
    layout.precision = take_char(rest, ".", &c) ? take_number(rest) : -1;
    take_char(rest, "srdiuoxXfFeEgGca%", &layout.type);
    if (zeros && layout.align == '>' && !strchr("sr", layout.type)) {
        layout.align = '=';
        layout.fill = text_of("0");
    }
    layout.written.length -= rest->length;
    return layout;
}

Object format_percent(Render *render, Object format, Object values) {
    bool several = values.kind == OBJECT_LIST && values.list->kind == LIST_TUPLE;
    Objects left = several ? object_items(values) : (Objects){&values, 1, 0};
    size_t start = render->out.length;
    Text rest = object_text(format);
    char c;
    for (add_until(render, &rest, "%"); take_char(&rest, "%", &c) && render_spend(render, 1);
         add_until(render, &rest, "%")) {
        Object key = take_char(&rest, "(", &c) ? take_until(render, &rest, ")") : UNDEFINED;
        take_char(&rest, key.kind ? ")" : "", &c);
        Layout layout = take_percent_layout(&rest);
        if (layout.type == '%') {
            render_add(render, text_of("%"));
            continue;
        }
        if (!layout.type || (!key.kind && !left.count)) {
            bool certain = !text_starts_with(rest, "*") && values.kind != OBJECT_UNKNOWN;
            return render_fail(render, certain ? STOP_ERROR : STOP_UNSUPPORTED,
                               "the format does not fit its values");
        }
        Object value = key.kind ? render_item(render, values, key) : *left.items;
        if (key.kind && !value.kind && !dict_find(values, key)) {
            return render_fail(render, STOP_ERROR, "the format names a key that is not there");
        }
        left = key.kind ? (Objects){0} : (Objects){left.items + 1, left.count - 1, 0};
        value = layout.type == 'r' ? represented(render, value) : value;
        layout.type = (char)(layout.type == 'r'          ? 's'
                             : strchr("iu", layout.type) ? 'd'
                                                         : layout.type);
        add_laid_out(render, &layout,
                     layout.type == 'd' && value.kind == OBJECT_FLOAT
                         ? number_truncate(render, value.real)
                         : value);
    }
    if (format.symbolic && left.count) { // a symbol may hold the rest of the format
        render_take(render, start);
        return render_derive(render, "%", OPERANDS(format, values), GIVES_TEXT);
    }
    if (left.count && (several || (values.kind && !object_container(values)))) {
        return render_fail(render, STOP_ERROR, "the format does not use all its values");
    }
    return render_take(render, start);
}

// ---- With braces

static Layout read_layout(Render *render, Text rest, Object value) {
    Layout layout = {.written = rest, .fill = text_of(" "), .precision = -1};
    Text after_fill = {rest.data + text_advance(rest, 1), rest.length - text_advance(rest, 1)};
    char c;
    bool filled = take_char(&after_fill, "<>^=", &layout.align);
    if (filled) {
        layout.fill = (Text){rest.data, text_advance(rest, 1)};
        rest = after_fill;
    } else {
        take_char(&rest, "<>^=", &layout.align);
    }
    take_char(&rest, "+- ", &layout.sign);
    layout.alternate = take_char(&rest, "#", &c);
    if (take_char(&rest, "0", &c)) {
        layout.fill = filled ? layout.fill : text_of("0");
        layout.align = (char)(layout.align || !object_is_number(value) ? layout.align : '=');
    }
    layout.width = take_number(&rest);
    take_char(&rest, ",_", &layout.grouping);
    layout.precision = take_char(&rest, ".", &c) ? take_number(&rest) : -1;
    take_char(&rest, "sbcdoxXneEfFgG%", &layout.type);
    if (rest.length && !value.symbolic) {
        render_fail(render, STOP_ERROR, "the format %.*s is not valid", TEXT_ARGS(layout.written));
    }
    layout.alternate |= rest.length > 0; // as a date has its own
    if (!layout.type && object_is_number(value) && value.kind != OBJECT_FLOAT) {
        layout.type = 'd';
    }
    return layout;
}

static Object take_field(Render *render, Text *rest, const Arguments *arguments, uint32_t *next) {
    Text name = object_text(take_until(render, rest, ".[!:}"));
    const Keyword *keyword = arguments_find(arguments, intern(render->worker, name));
    Object value = keyword ? keyword->value : UNDEFINED;
    bool found = keyword != NULL;
    if (!name.length || ascii_is_digit(*name.data)) {
        uint32_t index = name.length ? (uint32_t)take_number(&name) : (*next)++;
        found = index < arguments->positional.count;
        value = found ? arguments->positional.items[index] : value;
    }
    if (!found) {
        return render_fail(render, STOP_ERROR, "the format does not fit its values");
    }
    for (char c; take_char(rest, ".[", &c) && !render->stop;) {
        Object key = take_until(render, rest, c == '[' ? "]" : ".[!:}");
        Object number = number_read_integer(render->arena, object_text(key), 10);
        value = c == '['
                    ? render_item(render, value, number.kind ? number : key)
                    : render_attribute(render, value, intern(render->worker, object_text(key)));
        take_char(rest, "]", &c);
    }
    return value;
}

static void add_field(Render *render, Text *rest, const Arguments *arguments, uint32_t *next) {
    Object value = take_field(render, rest, arguments, next);
    char c;
    if (take_char(rest, "!", &c) && take_char(rest, "rsa", &c)) {
        value = c == 's' ? render_string(render, value) : represented(render, value);
    }
    Text written =
        take_char(rest, ":", &c) ? object_text(take_until(render, rest, "{}")) : text_of("");
    if (!take_char(rest, "}", &c)) {
        render_fail(render, rest->length ? STOP_UNSUPPORTED : STOP_ERROR,
                    "a field of the format does not end");
    } else if (written.length) {
        Layout layout = read_layout(render, written, value);
        add_laid_out(render, &layout, value);
    } else {
        render_print(render, value);
    }
}

Object format_braces(Render *render, Object format, const Arguments *arguments) {
    size_t start = render->out.length;
    uint32_t next = 0;
    Text rest = object_text(format);
    char c;
    for (add_until(render, &rest, "{}"); take_char(&rest, "{}", &c) && render_spend(render, 1);
         add_until(render, &rest, "{}")) {
        if (take_char(&rest, c == '{' ? "{" : "}", &c)) {
            render_add(render, (Text){&c, 1});
        } else if (c == '{') {
            add_field(render, &rest, arguments, &next);
        } else {
            render_fail(render, STOP_ERROR, "the format has a single }");
        }
    }
    if (object_symbol(format).label.data) { // the arguments may go anywhere in it
        Summary summary = object_summary(render_take(render, start));
        summary_add_arguments(&summary, arguments);
        return render_symbol(render, summary, GIVES_TEXT);
    }
    return render_take(render, start);
}
