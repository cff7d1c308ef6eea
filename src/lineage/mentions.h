// The words of a text, as a quick and generous answer to "which tables could this name?".
//
// A word is a run of ASCII letters, digits and underscores, in any case, wherever it stands: also
// in strings, comments and Python. Whatever names a table contains the last word of its name, or
// does once its escapes are read (see sql_unescaped).
#pragma once

#include "sql/dialect.h"

// For each byte that a word can have, a number that ignores case. Zero for the others.
extern const unsigned char word_bytes[256];

// As word_take, but as a key for a Map. Zero at the end. What an engine may cut off does not count,
// nor does a leading underscore: `_t` is PostgreSQL's array of t.
static inline uint64_t word_next(Text *rest) {
    const unsigned char *at = (const unsigned char *)rest->data;
    const unsigned char *end = rest->length ? at + rest->length : at;
    while (at < end && !word_bytes[*at]) {
        at++;
    }
    uint64_t key = 0;
    const unsigned char *cut = end - at > SHORTEST_CUT ? at + SHORTEST_CUT : end;
    at += end - at > 1 && *at == '_' && word_bytes[at[1]];
    for (; at < cut && word_bytes[*at]; at++) {
        key = key * 67 + word_bytes[*at];
    }
    while (at < end && word_bytes[*at]) {
        at++;
    }
    *rest = (Text){(const char *)at, (size_t)(end - at)};
    return key << 2 | (key ? 2 : 0);
}

enum {
    // The key of a name that has no word. Any text may mention it.
    WORD_NONE = 1,
};

// The last word of a name, or nothing if the name may be written without that word, because the
// engine cut it short. Without a dialect, any engine may have.
Text word_ending(const Dialect *dialect, Text name);
// Its key.
uint64_t word_last_in(const Dialect *dialect, Text name);

static inline uint64_t word_last(Text name) {
    return word_last_in(NULL, name);
}
