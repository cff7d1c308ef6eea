#include "base/sieve.h"

#include "base/bytes.h"

enum {
    BLOCK = 64,
    STEP = BLOCK - SIEVE_WIDEST, // so that the letters that count of each word are within its block
    FEWEST_BITS = 15,
    MOST_BITS = 20, // within the second-level cache
};

static inline uint64_t little_endian(const void *at) {
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bytes = __builtin_bswap64(bytes);
#endif
    return bytes;
}

// `length` is from 1 to SIEVE_WIDEST.
static inline uint64_t bit_of(unsigned shift, const char *word, unsigned length) {
    uint64_t letters = (little_endian(word) | 0x2020202020202020U) << (64 - 8 * length);
    return (letters ^ letters >> 32) * 0x9E3779B97F4A7C15U >> shift;
}

Sieve sieve_new(Arena *arena, size_t count, unsigned width) {
    unsigned size = FEWEST_BITS;
    while (size < MOST_BITS && (size_t)1 << size < count * 64) {
        size++;
    }
    return (Sieve){NEW_ARRAY(arena, uint64_t, (size_t)1 << (size - 6)), 64 - size, width};
}

void sieve_add(Sieve *sieve, Text word) {
    char letters[SIEVE_WIDEST] = {0};
    unsigned length = word.length < sieve->width ? (unsigned)word.length : sieve->width;
    if (length) {
        uint64_t bit = bit_of(sieve->shift, memcpy(letters, word.data, length), length);
        sieve->bits[bit / 64] |= (uint64_t)1 << bit % 64;
    }
}

// A bit for each of 16 bytes that a word can have.
static inline uint64_t word_bits(const char *at) {
    return bytes_bits(bytes_in_words(bytes_at(at)));
}

size_t word_length(Text text) {
    size_t length = 0;
    for (; text.length - length >= sizeof(Bytes); length += sizeof(Bytes)) {
        unsigned within = (unsigned)__builtin_ctzll(~word_bits(text.data + length));
        if (within < sizeof(Bytes)) {
            return length + within;
        }
    }
    while (length < text.length && ascii_is_word(text.data[length])) {
        length++;
    }
    return length;
}

bool sieve_scan(const Sieve *sieve, Text text, SieveVisitor *visit, void *context) {
    const Sieve own = *sieve;
    char last[BLOCK];
    uint64_t before = 0; // whether the block starts within a word
    for (size_t start = 0; start < text.length; start += STEP) {
        const char *block = text.data + start;
        if (text.length - start < BLOCK) {
            block = memcpy(memset(last, 0, sizeof last), block, text.length - start);
        }
        uint64_t within = word_bits(block) | word_bits(block + 16) << 16 |
                          word_bits(block + 32) << 32 | word_bits(block + 48) << 48;
        uint64_t firsts = within & ~(within << 1 | before) & (((uint64_t)1 << STEP) - 1);
        before = within >> (STEP - 1) & 1;
        for (; firsts; firsts &= firsts - 1) {
            unsigned at = (unsigned)__builtin_ctzll(firsts);
            unsigned length = (unsigned)__builtin_ctzll(~within >> at | 1U << own.width);
            uint64_t bit = bit_of(own.shift, block + at, length);
            if (own.bits[bit / 64] >> bit % 64 & 1 &&
                !visit((Text){text.data + start + at, text.length - start - at}, context)) {
                return false;
            }
        }
    }
    return true;
}
