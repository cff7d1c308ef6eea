// Most queries have no word that could start a write or an option after the query.
// Seeing that takes a fraction of the time that lexing them would.
#include "base/bytes.h"
#include "project/plain/script.h"

enum {
    LONGEST_WORD = 6,
};

static bool is_telling_word(Text text, const char *at) {
    static const char *const words[] = {"into",  "insert", "update", "delete",
                                        "merge", "create", "data"};
    if (at > text.data && ascii_is_word(at[-1]) && !ascii_is_digit(at[-1])) {
        return false;
    }
    Text word = {at, 0};
    for (; ascii_is_word(at[word.length]); word.length++) {
        if (word.length == LONGEST_WORD) {
            return false;
        }
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is(word, words[i])) {
            return true;
        }
    }
    return false;
}

// The places among 16 where one of the words above may start, going by three of its letters.
static Bytes mark_candidates(const char *at) {
    Bytes first = bytes_at(at) | ' ';
    Bytes third = bytes_at(at + 2) | ' ';
    Bytes fourth = bytes_at(at + 3) | ' ';
#define MAY_START(word)                                                                            \
    (Bytes)((first == (uint8_t)(word)[0]) & (third == (uint8_t)(word)[2]) &                        \
            (fourth == (uint8_t)(word)[3]))
    return MAY_START("into") | MAY_START("insert") | MAY_START("update") | MAY_START("delete") |
           MAY_START("merge") | MAY_START("create") | MAY_START("data");
#undef MAY_START
}

bool prefilter_finds_more(Text text) {
    const char *end = text.data + text.length;
    const char *at = text.data;
    for (; end - at >= (ptrdiff_t)sizeof(Bytes) + 3; at += sizeof(Bytes)) {
        for (uint64_t marks = bytes_bits(mark_candidates(at)); marks; marks &= marks - 1) {
            if (is_telling_word(text, at + __builtin_ctzll(marks))) {
                return true;
            }
        }
    }
    for (; at < end; at++) {
        if (strchr("iudmc", *at | ' ') && is_telling_word(text, at)) {
            return true;
        }
    }
    return false;
}
