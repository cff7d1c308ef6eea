#include "base/symbol.h"

#include "base/sieve.h"

#define OPEN "\xC2\xAB"
#define MIDDLE "\xC2\xB7"
#define CLOSE "\xC2\xBB"

enum {
    MARK = 2, // the length of each of the three
    LONGEST_LABEL = 64,
    // In base 32: the traits, the hash, and under SYMBOL_COLUMNS the column.
    HALF_DIGITS = 13,
    COLUMN_DIGITS = 6,
    CODE_DIGITS = 1 + 2 * HALF_DIGITS,
};

uint32_t symbol_column(Text lower_name) {
    return (uint32_t)(hash_text(lower_name).low >> 34) | 2;
}

static char *write_digits(char *at, uint64_t number, unsigned count) {
    for (; count; count--, number >>= 5) {
        *at++ = "0123456789abcdefghijklmnopqrstuv"[number & 31];
    }
    return at;
}

size_t symbol_write(Symbol symbol, char text[static SYMBOL_SIZE]) {
    char *at = stpcpy(text, OPEN);
    for (size_t i = 0; i < symbol.label.length && i < LONGEST_LABEL; i++) {
        *at++ = (char)(ascii_is_word(symbol.label.data[i]) ? symbol.label.data[i] : '_');
    }
    at = write_digits(stpcpy(at, MIDDLE), symbol.traits, 1);
    at = write_digits(at, symbol.hash.low, HALF_DIGITS);
    at = write_digits(at, symbol.hash.high, HALF_DIGITS);
    at = write_digits(at, symbol.column, symbol.traits & SYMBOL_COLUMNS ? COLUMN_DIGITS : 0);
    return (size_t)(stpcpy(at, CLOSE) - text);
}

static uint64_t read_digits(const char *at, unsigned count) {
    uint64_t number = 0;
    while (count--) {
        unsigned digit = (unsigned char)at[count]; // in either case
        number = number << 5 | ((digit + (digit >> 6) * 25 + 16) & 31);
    }
    return number;
}

// The word from `at` on, if `mark` follows it. Else its `data` is NULL.
static Text word_before(const char *at, const char *end, const char *mark) {
    const char *stop = at + word_length((Text){at, (size_t)(end - at)});
    bool marked = end - stop >= MARK && stop[0] == mark[0] && stop[1] == mark[1];
    return (Text){marked ? at : NULL, (size_t)(stop - at)};
}

Text symbol_find(Text text, Symbol *symbol) {
    const char *end = text.length ? text.data + text.length : text.data;
    for (const char *at = text.data;
         end - at > CODE_DIGITS && (at = memchr(at, OPEN[0], (size_t)(end - at - CODE_DIGITS)));
         at++) {
        Text label = at[1] == OPEN[1] ? word_before(at + MARK, end, MIDDLE) : (Text){0};
        Text code = label.data ? word_before(label.data + label.length + MARK, end, CLOSE) : label;
        if (!code.data ||
            (code.length != CODE_DIGITS && code.length != CODE_DIGITS + COLUMN_DIGITS)) {
            continue;
        }
        if (symbol) {
            *symbol = (Symbol){
                label,
                {read_digits(code.data + 1, HALF_DIGITS),
                 read_digits(code.data + 1 + HALF_DIGITS, HALF_DIGITS)},
                (unsigned)read_digits(code.data, 1),
                (uint32_t)read_digits(code.data + CODE_DIGITS, code.length - CODE_DIGITS),
            };
        }
        return (Text){at, (size_t)(code.data + code.length + MARK - at)};
    }
    return (Text){0};
}

bool symbol_take(Text *rest, Text *before, Text *written, Symbol *symbol) {
    *written = symbol_find(*rest, symbol);
    *before =
        (Text){rest->data, written->data ? (size_t)(written->data - rest->data) : rest->length};
    size_t taken = before->length + written->length;
    *rest = taken ? (Text){rest->data + taken, rest->length - taken} : *rest;
    return written->data != NULL;
}

void symbols_show(Buffer *out, Text text) {
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        buffer_add(out, before);
        buffer_format(out, OPEN "%.*s" CLOSE, TEXT_ARGS(symbol.label));
    }
    buffer_add(out, before);
}

// What comes before the first symbol and after the last. Without any, both are the whole text.
static bool find_ends(Text text, Text *head, Text *tail) {
    Text written;
    bool symbolic = symbol_take(&text, head, &written, NULL);
    for (*tail = *head; symbolic && symbol_take(&text, tail, &written, NULL);) {
    }
    return symbolic;
}

static bool same_letters(const char *a, const char *b, size_t length) {
    while (length && ascii_lower(a[length - 1]) == ascii_lower(b[length - 1])) {
        length--;
    }
    return !length;
}

bool symbols_may_match(Text a, Text b) {
    Text heads[2];
    Text tails[2];
    bool open[] = {find_ends(a, &heads[0], &tails[0]), find_ends(b, &heads[1], &tails[1])};
    for (int i = 0; i < 2; i++) {
        size_t needed = open[!i] ? heads[!i].length + tails[!i].length : heads[!i].length;
        if (!open[i] && heads[i].length < needed) {
            return false;
        }
    }
    size_t head = heads[0].length < heads[1].length ? heads[0].length : heads[1].length;
    size_t tail = tails[0].length < tails[1].length ? tails[0].length : tails[1].length;
    return same_letters(heads[0].data, heads[1].data, head) &&
           (!tail || same_letters(tails[0].data + tails[0].length - tail,
                                  tails[1].data + tails[1].length - tail, tail));
}

bool text_has_merged_arms(Text text) {
    static const char start[] = "when " OPEN MERGED_LABEL;
    return text.length && memmem(text.data, text.length, start, sizeof start - 1);
}

bool text_leaves_name_open(Text text) {
    bool open = memmem(text.data, text.length, "{{", 2) || memmem(text.data, text.length, "${", 2);
    Text before;
    Text written;
    for (Symbol symbol; !open && symbol_take(&text, &before, &written, &symbol);) {
        size_t at = 0;
        while (at < text.length &&
               (ascii_is_word(text.data[at]) || strchr("\"`]", text.data[at]))) {
            at++;
        }
        open = at == text.length || text.data[at] != '.';
    }
    return open;
}

char *text_excerpt(Arena *arena, Text text, size_t limit) {
    if (text_has_symbol(text)) {
        Buffer shown = {0};
        symbols_show(&shown, text);
        text = buffer_finish(&shown, arena);
    }
    text = text_trim(text);
    char *excerpt = arena_take(arena, (text.length < limit ? text.length : limit) + sizeof "...");
    size_t length = 0;
    size_t at = 0;
    for (; at < text.length && length < limit; at++) {
        if (!ascii_is_space(text.data[at])) {
            excerpt[length++] = text.data[at];
        } else if (!ascii_is_space(text.data[at - 1])) {
            excerpt[length++] = ' ';
        }
    }
    if (at < text.length) {
        while (length && (text.data[at] & 0xC0) == 0x80) { // do not cut a character in two
            at--;
            length--;
        }
        memcpy(excerpt + length, "...", sizeof "...");
    } else {
        excerpt[length] = '\0';
    }
    return excerpt;
}
