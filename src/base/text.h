// Slices of text, and a buffer to build text in.
#pragma once

#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))

// Borrowed bytes, not always followed by a NUL.
typedef struct {
    const char *data;
    size_t length;
} Text;

// For "%.*s".
#define TEXT_ARGS(text) (int)(text).length, ((text).data ? (text).data : "")

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline char ascii_upper(char c) {
    return (char)(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c);
}

static inline bool ascii_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_word(char c) {
    // Without branches, which a mix of letters and digits would defeat.
    return ((unsigned char)((c | ' ') - 'a') < 26) | ((unsigned char)(c - '0') < 10) | (c == '_');
}

static inline bool ascii_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

// Whether the first and the last `size` bytes agree. With a constant size it takes no call.
static inline bool text_ends_equal(Text a, Text b, size_t size) {
    size_t last = a.length - size;
    return !memcmp(a.data, b.data, size) && !memcmp(a.data + last, b.data + last, size);
}

static inline bool text_equal(Text a, Text b) {
    if (a.length != b.length || !a.length) {
        return a.length == b.length;
    }
    return a.length > 16   ? !memcmp(a.data, b.data, a.length)
           : a.length >= 8 ? text_ends_equal(a, b, 8)
           : a.length >= 4 ? text_ends_equal(a, b, 4)
           : a.length >= 2 ? text_ends_equal(a, b, 2)
                           : *a.data == *b.data;
}

// Whether `text` is `word`, ignoring ASCII case.
static inline bool text_is(Text text, const char *word) {
    for (size_t i = 0; i < text.length; i++) {
        if (!word[i] || ascii_lower(text.data[i]) != ascii_lower(word[i])) {
            return false;
        }
    }
    return !word[text.length];
}

// The same for any of `words`, which are separated by single spaces.
bool word_is_among(Text word, const char *words);
bool text_is_ascii(Text text);

static inline bool text_starts_with(Text text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && text_equal((Text){text.data, length}, (Text){prefix, length});
}

bool text_ends_with(Text text, const char *suffix);
Text text_trim(Text text);
// Takes the next run of letters, digits and underscores off the front of `rest`. Empty at the end.
Text word_take(Text *rest);
// Whether such a run is among `words`, wherever it stands.
bool text_has_word(Text text, const char *words);

// NUL-ended strings in an arena.
char *text_copy(Arena *arena, Text text);
char *text_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *text_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
// `text` on one line, with runs of spacing collapsed, cut with "..." after about `limit` bytes.
char *text_excerpt(Arena *arena, Text text, size_t limit);

// A zeroed Buffer is empty. Once anything is added, `data` ends with a NUL.
typedef struct {
    char *data;
    size_t length, capacity;
} Buffer;

void buffer_add(Buffer *buffer, Text text);
void buffer_add_string(Buffer *buffer, const char *string);
void buffer_add_char(Buffer *buffer, char c);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
Text buffer_text(const Buffer *buffer);
// Moves the text to the arena, NUL-ended, and frees the buffer.
Text buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);
