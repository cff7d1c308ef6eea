// The characters of a string: their classes, and their case.
#include "template/builtins.h"

#include <utf8proc.h>

int32_t character_take(Text *rest) {
    size_t length = text_advance(*rest, 1);
    utf8proc_int32_t character = (unsigned char)rest->data[0];
    if (length > 1) {
        utf8proc_iterate((const utf8proc_uint8_t *)rest->data, (utf8proc_ssize_t)length,
                         &character);
    }
    *rest = (Text){rest->data + length, rest->length - length};
    return character < 0 ? 0xFFFD : character;
}

void character_add(Render *render, int32_t character) {
    utf8proc_uint8_t bytes[4];
    render_add(render, (Text){(const char *)bytes, (size_t)utf8proc_encode_char(character, bytes)});
}

size_t text_advance(Text text, size_t count) {
    size_t at = 0;
    for (; count && at < text.length; count--) {
        for (at++; at < text.length && (text.data[at] & 0xC0) == 0x80;) {
            at++;
        }
    }
    return at;
}

size_t text_characters(Text text) {
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++) {
        count += !at || (text.data[at] & 0xC0) != 0x80;
    }
    return count;
}

static bool is_within(int32_t character, utf8proc_category_t first, utf8proc_category_t last) {
    utf8proc_category_t category = utf8proc_category(character);
    return category >= first && category <= last;
}

bool character_is_space(int32_t character) {
    return character < 0x80
               ? ascii_is_space((char)character) || (character >= 0x1C && character <= 0x1F)
               : character == 0x85 ||
                     is_within(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

static bool is_letter(int32_t character) {
    return is_within(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool character_is_printable(int32_t character) {
    return character == ' ' || is_within(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_SO);
}

static bool is_digit(int32_t character) {
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ND;
}

static bool is_numeric(int32_t character) {
    return is_within(character, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

static bool is_alphanumeric(int32_t character) {
    return is_letter(character) || is_numeric(character);
}

static bool is_ascii(int32_t character) {
    return character < 0x80;
}

static bool is_word(int32_t character) {
    return is_alphanumeric(character) || character == '_';
}

static bool is_cased(int32_t character) {
    return is_within(character, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT);
}

static Object test_class(Call *call) {
    static const struct {
        const char *name;
        bool (*holds)(int32_t character);
        bool of_empty;
    } classes[] = {
        {"isalpha", is_letter, false},    {"isalnum", is_alphanumeric, false},
        {"isdigit", is_digit, false},     {"isdecimal", is_digit, false},
        {"isnumeric", is_numeric, false}, {"isspace", character_is_space, false},
        {"isascii", is_ascii, true},      {"isprintable", character_is_printable, true},
        {"isidentifier", is_word, false},
    };
    size_t kind = 0;
    while (strcmp(classes[kind].name, call->name) != 0) {
        kind++;
    }
    Text rest = object_text(call->self);
    bool holds = rest.length ? classes[kind].holds != is_word || !ascii_is_digit(*rest.data)
                             : classes[kind].of_empty;
    while (holds && rest.length) {
        holds = classes[kind].holds(character_take(&rest));
    }
    return object_bool(holds);
}

typedef enum {
    TO_LOWER,
    TO_UPPER,
    TO_CAPITAL,
    TO_TITLE,
    TO_OTHER,
} Casing;

static void add_cased(Render *render, Text text, Casing casing) {
    bool in_word = false;
    for (Text rest = text; rest.length;) {
        bool first = rest.data == text.data;
        int32_t c = character_take(&rest);
        bool upper = casing == TO_UPPER || (casing == TO_CAPITAL && first) ||
                     (casing == TO_TITLE && !in_word) ||
                     (casing == TO_OTHER && utf8proc_tolower(c) == c);
        in_word = casing == TO_TITLE && is_cased(c);
        if (c == 0xDF && upper) {
            render_add(render, text_of(casing == TO_CAPITAL || casing == TO_TITLE ? "Ss" : "SS"));
        } else {
            character_add(render, upper ? utf8proc_toupper(c) : utf8proc_tolower(c));
        }
    }
}

static Casing casing_of(const char *method) {
    return strstr(method, "lower") || !strcmp(method, "casefold") ? TO_LOWER
           : strstr(method, "upper")                              ? TO_UPPER
           : strstr(method, "title")                              ? TO_TITLE
           : strstr(method, "capital")                            ? TO_CAPITAL
                                                                  : TO_OTHER;
}

static Object change_case(Call *call) {
    Render *render = call->render;
    size_t start = render->out.length;
    Text rest = object_text(render_known(render, call->self));
    for (Text before, written; rest.length;) {
        bool more = symbol_take(&rest, &before, &written, NULL);
        add_cased(render, before, casing_of(call->name));
        if (more) {
            add_changed_symbol(call, written, true);
        }
    }
    return render_take(render, start);
}

static Object test_case(Call *call) {
    bool cased = false;
    for (Text rest = object_text(call->self); rest.length && !cased;) {
        cased = is_cased(character_take(&rest));
    }
    return object_bool(cased && object_equal(change_case(call), call->self));
}

const Builtin character_methods[] = {
    {"lower", "", change_case, TAKES_UNKNOWN},
    {"upper", "", change_case, TAKES_UNKNOWN},
    {"casefold", "", change_case, TAKES_UNKNOWN},
    {"swapcase", "", change_case, TAKES_UNKNOWN},
    {"capitalize", "", change_case, GIVES_TEXT},
    {"title", "", change_case, GIVES_TEXT},
    {"islower", "", test_case, GIVES_NUMBER},
    {"isupper", "", test_case, GIVES_NUMBER},
    {"istitle", "", test_case, GIVES_NUMBER},
    {"isalpha", "", test_class, GIVES_NUMBER},
    {"isalnum", "", test_class, GIVES_NUMBER},
    {"isdigit", "", test_class, GIVES_NUMBER},
    {"isdecimal", "", test_class, GIVES_NUMBER},
    {"isnumeric", "", test_class, GIVES_NUMBER},
    {"isspace", "", test_class, GIVES_NUMBER},
    {"isascii", "", test_class, GIVES_NUMBER},
    {"isprintable", "", test_class, GIVES_NUMBER},
    {"isidentifier", "", test_class, GIVES_NUMBER},
    {0},
};
