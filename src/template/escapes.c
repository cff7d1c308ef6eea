// The escapes in a string of Python, and so of Jinja.
#include "template/builtins.h"

#include <utf8proc.h>

// Reads up to `most` digits. Returns how many there were.
static size_t read_code(Text rest, size_t most, int base, utf8proc_int32_t *code) {
    char digits[9] = {0};
    size_t count = 0;
    while (count < most && count < rest.length &&
           strchr(base == 8 ? "01234567" : "0123456789abcdefABCDEF", rest.data[count])) {
        digits[count] = rest.data[count];
        count++;
    }
    *code = (utf8proc_int32_t)(strtoul(digits, NULL, base) & INT32_MAX);
    return count;
}

// Writes what the escape at the front of `rest` stands for, and returns its length without the
// backslash. An unknown one stands for itself, and one that is not valid gives SIZE_MAX.
static size_t read_escape(Text rest, char **out) {
    static const char letters[] = "\\'\"abfnrtv";
    char c = rest.data[0];
    const char *letter = strchr(letters, c);
    if (letter) {
        *(*out)++ = "\\'\"\a\b\f\n\r\t\v"[letter - letters];
        return 1;
    }
    if (c == '\n' || c == '\r') {
        return 1 + text_starts_with(rest, "\r\n");
    }
    size_t wanted = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    utf8proc_int32_t code = 0;
    size_t count = wanted ? read_code((Text){rest.data + 1, rest.length - 1}, wanted, 16, &code)
                          : read_code(rest, 3, 8, &code);
    if (count < wanted || code > 0x10FFFF) {
        return SIZE_MAX;
    }
    if (count) {
        *out += utf8proc_encode_char(code, (utf8proc_uint8_t *)*out);
    } else {
        *(*out)++ = '\\';
    }
    return count + (wanted > 0);
}

Text escapes_read(Arena *arena, Text text, bool raw) {
    if (!memchr(text.data, '\\', text.length) && !memchr(text.data, '\r', text.length)) {
        return text;
    }
    char *start = arena_take(arena, text.length + 1);
    char *out = start;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] == '\\' && !raw && at + 1 < text.length) {
            size_t length = read_escape((Text){text.data + at + 1, text.length - at - 1}, &out);
            if (length == SIZE_MAX) {
                return (Text){0};
            }
            at += length;
        } else if (text.data[at] != '\r' || text.data[at + 1] != '\n') {
            *out++ = (char)(text.data[at] == '\r' ? '\n' : text.data[at]);
        }
    }
    return (Text){start, (size_t)(out - start)};
}
