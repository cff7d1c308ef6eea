// What strings and quoted names hold, once their quotes and escapes are read.
#include "grammar/lexer.h"

#include <utf8proc.h>

enum {
    DEEPEST_STRING = 3,
};

typedef enum {
    ESCAPES_NONE,
    ESCAPES_FEW,     // \n, \x41
    ESCAPES_MANY,    // also \101, \u0041
    ESCAPES_UNICODE, // U&"\0041"
} Escapes;

typedef struct {
    Text inside;
    char doubled; // the quote that stands for itself if it is written twice, or NUL
    char escape;
    Escapes escapes;
} Literal;

// U&"d!0061t" UESCAPE '!'
static char unicode_escape(const Dialect *dialect, const Source *source, Lexeme lexeme) {
    Span rest = {source, lexeme.end, (uint32_t)source->text.length};
    if (!text_is(lexeme_text(source, sql_scan(dialect, &rest)), "uescape")) {
        return '\\';
    }
    Text named = lexeme_text(source, sql_scan(dialect, &rest));
    return (char)(named.length == 3 ? named.data[1] : '\\');
}

static Escapes escapes_of(unsigned traits, LexemeKind kind, Text prefix) {
    if (text_is(prefix, "u&")) {
        return ESCAPES_UNICODE;
    }
    if (kind == LEXEME_QUOTED) {
        return !(traits & SPELL_BACKSLASH_NAMES) ? ESCAPES_NONE
               : traits & SPELL_TRIPLE_QUOTES    ? ESCAPES_MANY
                                                 : ESCAPES_FEW;
    }
    bool escaped = text_is(prefix, "e") ||
                   (traits & SPELL_BACKSLASH_STRINGS && !word_is_among(prefix, "r rb br"));
    return escaped ? ESCAPES_MANY : ESCAPES_NONE;
}

static Literal literal_of(const Dialect *dialect, const Source *source, Lexeme lexeme) {
    Text text = lexeme_text(source, lexeme);
    if (*text.data == '$') {
        size_t tag = 2 + strcspn(text.data + 1, "$");
        return (Literal){.inside = {text.data + tag, text.length - 2 * tag}};
    }
    unsigned traits = spelling_of(dialect)->lexical;
    Text prefix = {text.data, strcspn(text.data, "'\"`[")};
    const char *quote = text.data + prefix.length;
    bool triple = traits & SPELL_TRIPLE_QUOTES && lexeme.kind == LEXEME_STRING &&
                  text.length >= prefix.length + 6 && quote[1] == *quote && quote[2] == *quote;
    size_t quotes = triple ? 3 : 1;
    Literal literal = {{quote + quotes, text.length - prefix.length - 2 * quotes},
                       (char)(triple ? '\0' : text.data[text.length - 1]),
                       '\\',
                       escapes_of(traits, lexeme.kind, prefix)};
    if (literal.escapes == ESCAPES_UNICODE) {
        literal.escape = unicode_escape(dialect, source, lexeme);
    }
    return literal;
}

// Reads from `least` to `most` digits. Returns how many, or 0.
static size_t read_number(Text text, int base, size_t least, size_t most, int32_t *number) {
    char digits[9] = "";
    size_t count = 0;
    const char *valid = base == 8 ? "01234567" : "0123456789abcdefABCDEF";
    for (; count < most && count < text.length && strchr(valid, text.data[count]); count++) {
        digits[count] = text.data[count];
    }
    *number = (int32_t)(strtoul(digits, NULL, base) & INT32_MAX);
    return count >= least && *number ? count : 0;
}

// `rest` follows the escape character. Returns how much of it gives a code point, or 0.
static size_t read_code_point(Escapes escapes, Text rest, int32_t *point) {
    Text after = {rest.data + 1, rest.length - 1};
    if (escapes == ESCAPES_UNICODE && *rest.data != '+') {
        return read_number(rest, 16, 4, 4, point);
    }
    size_t digits = escapes == ESCAPES_UNICODE ? 6
                    : escapes != ESCAPES_MANY  ? 0
                    : *rest.data == 'u'        ? 4
                    : *rest.data == 'U'        ? 8
                                               : 0;
    return digits && read_number(after, 16, digits, digits, point) ? digits + 1 : 0;
}

static size_t add_code_point(const Literal *literal, Text rest, Buffer *out) {
    int32_t point = 0;
    int32_t low = 0;
    size_t length = read_code_point(literal->escapes, rest, &point);
    if (length && point >> 10 == 0xD800 >> 10 && length + 1 < rest.length) { // a surrogate pair
        Text next = {rest.data + length + 1, rest.length - length - 1};
        length += 1 + read_code_point(literal->escapes, next, &low);
        point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (!length || !utf8proc_codepoint_valid(point)) {
        return 0;
    }
    utf8proc_uint8_t bytes[4];
    buffer_add(out, (Text){(const char *)bytes, (size_t)utf8proc_encode_char(point, bytes)});
    return length;
}

// Returns how much of `rest`, which follows the escape character, it took.
static size_t add_escaped(const Literal *literal, Text rest, Buffer *out) {
    static const char letters[] = "abfnrtv";
    size_t length = add_code_point(literal, rest, out);
    if (length) {
        return length;
    }
    bool as_in_c = literal->escapes != ESCAPES_UNICODE;
    const char *letter = as_in_c ? strchr(letters, *rest.data) : NULL;
    int32_t byte = 0;
    if (as_in_c && *rest.data == 'x') {
        length = read_number((Text){rest.data + 1, rest.length - 1}, 16, 1, 2, &byte);
        length += length > 0;
    } else if (literal->escapes == ESCAPES_MANY) {
        length = read_number(rest, 8, 1, 3, &byte);
    }
    if (!length) {
        bool itself = *rest.data == literal->escape || (as_in_c && strchr("'\"`", *rest.data));
        length = letter || itself;
        byte = letter ? "\a\b\f\n\r\t\v"[letter - letters] : itself ? *rest.data : literal->escape;
    }
    // A byte by itself may not be UTF-8, which all text is.
    utf8proc_uint8_t bytes[4];
    buffer_add(out, (Text){(const char *)bytes, (size_t)utf8proc_encode_char(byte & 0xFF, bytes)});
    return length;
}

static bool is_verbatim(const Literal *literal) {
    Text text = literal->inside;
    return !(literal->doubled && memchr(text.data, literal->doubled, text.length)) &&
           !(literal->escapes && memchr(text.data, literal->escape, text.length));
}

static void add_value(const Literal *literal, Buffer *out) {
    Text text = literal->inside;
    for (size_t at = 0; at < text.length; at++) {
        if (literal->escapes && text.data[at] == literal->escape && at + 1 < text.length) {
            at += add_escaped(literal, (Text){text.data + at + 1, text.length - at - 1}, out);
        } else {
            buffer_add_char(out, text.data[at]);
            at += text.data[at] == literal->doubled;
        }
    }
}

Span lexeme_value(Arena *arena, const Dialect *dialect, const Source *source, Lexeme lexeme) {
    Literal literal = literal_of(dialect, source, lexeme);
    uint32_t start = (uint32_t)(literal.inside.data - source->text.data);
    if (is_verbatim(&literal)) {
        return (Span){source, start, start + (uint32_t)literal.inside.length};
    }
    Buffer value = {0};
    add_value(&literal, &value);
    Source *read = source_new(arena, source->path, buffer_finish(&value, arena));
    read->origin = source;
    PUSH(arena, read->segments, (SourceSegment){.origin_offset = start});
    return span_of(read);
}

const Name *lexeme_name(Worker *worker, const Dialect *dialect, const Source *source,
                        Lexeme lexeme) {
    Literal literal = lexeme.kind == LEXEME_QUOTED
                          ? literal_of(dialect, source, lexeme)
                          : (Literal){.inside = lexeme_text(source, lexeme)};
    if (is_verbatim(&literal)) {
        return intern(worker, dialect_cut(dialect, literal.inside));
    }
    Buffer value = {0};
    add_value(&literal, &value);
    const Name *name = intern(worker, dialect_cut(dialect, buffer_text(&value)));
    buffer_free(&value);
    return name;
}

static bool may_have_escapes(Text text) {
    const char *end = text.data + text.length;
    for (const char *at = text.data; (at = memchr(at, '&', (size_t)(end - at))); at++) {
        if (at > text.data && ascii_lower(at[-1]) == 'u') {
            return true;
        }
    }
    return memchr(text.data, '\\', text.length);
}

static void add_unescaped(Arena *arena, const Dialect *dialect, Span text, unsigned depth,
                          Buffer *out) {
    for (Lexeme lexeme; (lexeme = sql_scan(dialect, &text)).kind != LEXEME_END;) {
        if ((lexeme.kind != LEXEME_STRING && lexeme.kind != LEXEME_QUOTED) ||
            !may_have_escapes(lexeme_text(text.source, lexeme))) {
            continue;
        }
        Span value = lexeme_value(arena, dialect, text.source, lexeme);
        if (value.source != text.source) {
            buffer_add(out, span_text(value));
            buffer_add_char(out, '\n');
        }
        if (depth) {
            add_unescaped(arena, dialect, value, depth - 1, out);
        }
    }
}

Text sql_unescaped(Arena *arena, const Dialect *dialect, Span text) {
    Buffer all = {0};
    if (may_have_escapes(span_text(text))) {
        add_unescaped(arena, dialect, text, DEEPEST_STRING, &all);
    }
    return all.length ? buffer_finish(&all, arena) : text_of("");
}
