#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

bool text_ends_with(Text text, const char *suffix) {
    size_t length = strlen(suffix);
    return length == 0 ||
           (text.length >= length && memcmp(text.data + text.length - length, suffix, length) == 0);
}

bool word_is_among(Text word, const char *words) {
    while (*words) {
        size_t length = 1;
        while (words[length] > ' ') {
            length++;
        }
        if (length == word.length && ascii_lower(*words) == ascii_lower(*word.data) &&
            strncasecmp(words, word.data, length) == 0) {
            return true;
        }
        words += length + (words[length] != '\0');
    }
    return false;
}

Text word_take(Text *rest) {
    size_t start = 0;
    while (start < rest->length && !ascii_is_word(rest->data[start])) {
        start++;
    }
    size_t end = start;
    while (end < rest->length && ascii_is_word(rest->data[end])) {
        end++;
    }
    Text word = {rest->data + start, end - start};
    *rest = (Text){rest->data + end, rest->length - end};
    return word;
}

bool text_has_word(Text text, const char *words) {
    uint64_t lengths = 0; // a bit for each that one of the words may have
    for (const char *at = words; *at; at += *at != '\0') {
        size_t length = strcspn(at, " ");
        lengths |= (uint64_t)1 << length % 64;
        at += length;
    }
    for (Text word; (word = word_take(&text)).length;) {
        if (lengths >> word.length % 64 & 1 && word_is_among(word, words)) {
            return true;
        }
    }
    return false;
}

Text text_trim(Text text) {
    while (text.length && ascii_is_space(text.data[0])) {
        text.data++;
        text.length--;
    }
    while (text.length && ascii_is_space(text.data[text.length - 1])) {
        text.length--;
    }
    return text;
}

char *text_copy(Arena *arena, Text text) {
    char *copy = arena_take(arena, text.length + 1);
    if (text.length) {
        memcpy(copy, text.data, text.length);
    }
    copy[text.length] = '\0';
    return copy;
}

enum {
    SHORT_FORMAT = 512, // a text that fits in this is formatted once
};

// Returns the length of the whole text, of which `start` gets what fits.
static size_t format_start(char start[static SHORT_FORMAT], const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(start, SHORT_FORMAT, format, copy);
    va_end(copy);
    return length < 0 ? 0 : (size_t)length;
}

char *text_vformat(Arena *arena, const char *format, va_list arguments) {
    char start[SHORT_FORMAT];
    size_t length = format_start(start, format, arguments);
    if (length < sizeof start) {
        return text_copy(arena, (Text){start, length});
    }
    char *text = arena_take(arena, length + 1);
    (void)vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *text_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

// Returns where `extra` more bytes go.
static char *buffer_extend(Buffer *buffer, size_t extra) {
    size_t needed = buffer->length + extra + 1;
    if (needed > buffer->capacity) {
        buffer->capacity = needed < 128 ? 256 : needed * 2;
        buffer->data = checked_realloc(buffer->data, buffer->capacity);
    }
    buffer->length += extra;
    buffer->data[buffer->length] = '\0';
    return buffer->data + buffer->length - extra;
}

void buffer_add(Buffer *buffer, Text text) {
    char *end = buffer_extend(buffer, text.length);
    if (text.length) {
        memcpy(end, text.data, text.length);
    }
}

void buffer_add_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, text_of(string));
}

void buffer_add_char(Buffer *buffer, char c) {
    *buffer_extend(buffer, 1) = c;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char start[SHORT_FORMAT];
    size_t length = format_start(start, format, arguments);
    if (length < sizeof start) {
        buffer_add(buffer, (Text){start, length});
    } else {
        (void)vsnprintf(buffer_extend(buffer, length), length + 1, format, arguments);
    }
    va_end(arguments);
}

Text buffer_text(const Buffer *buffer) {
    return (Text){buffer->data ? buffer->data : "", buffer->length};
}

Text buffer_finish(Buffer *buffer, Arena *arena) {
    Text text = {text_copy(arena, buffer_text(buffer)), buffer->length};
    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

bool text_is_ascii(Text text) {
    uint64_t bits = 0;
    size_t at = 0;
    for (uint64_t eight; at + sizeof eight <= text.length; at += sizeof eight) {
        memcpy(&eight, text.data + at, sizeof eight);
        bits |= eight;
    }
    for (; at < text.length; at++) {
        bits |= (unsigned char)text.data[at];
    }
    return !(bits & 0x8080808080808080U);
}
