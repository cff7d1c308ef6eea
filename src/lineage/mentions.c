#include "lineage/mentions.h"

#define NINE(c, n)                                                                                 \
    [(c)] = (n), [(c) + 1] = (n) + 1, [(c) + 2] = (n) + 2, [(c) + 3] = (n) + 3,                    \
    [(c) + 4] = (n) + 4, [(c) + 5] = (n) + 5, [(c) + 6] = (n) + 6, [(c) + 7] = (n) + 7,            \
    [(c) + 8] = (n) + 8
#define LETTERS(a)                                                                                 \
    NINE(a, 1), NINE((a) + 9, 10), [(a) + 18] = 19, [(a) + 19] = 20, [(a) + 20] = 21,              \
                                          [(a) + 21] = 22, [(a) + 22] = 23, [(a) + 23] = 24,       \
                                          [(a) + 24] = 25, [(a) + 25] = 26

const unsigned char word_bytes[256] = {LETTERS('a'), LETTERS('A'),
                                       NINE('0', 27), ['9'] = 36, ['_'] = 37};

Text word_ending(const Dialect *dialect, Text name) {
    size_t end = name.length;
    while (end && !ascii_is_word(name.data[end - 1])) {
        end--;
    }
    size_t start = end;
    while (start && ascii_is_word(name.data[start - 1])) {
        start--;
    }
    // It may have been cut within that word, or before a character of four bytes.
    size_t longest = dialect ? dialect->longest_name : SHORTEST_CUT;
    bool cut =
        start && name.length + 4 > longest && name.length <= longest && !text_has_symbol(name);
    return (Text){name.data + start, cut ? 0 : end - start};
}

uint64_t word_last_in(const Dialect *dialect, Text name) {
    Text word = word_ending(dialect, name);
    return word.length ? word_next(&word) : WORD_NONE;
}
