// Sixteen bytes at a time, with the compiler's vectors. A comparison marks a byte with all ones.
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef unsigned char Bytes __attribute__((vector_size(16)));

static inline Bytes bytes_at(const void *at) {
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

// Marks ASCII letters, digits and underscores.
static inline Bytes bytes_in_words(Bytes bytes) {
    Bytes letters = (bytes | ' ') - 'a';
    Bytes digits = bytes - '0';
    return (Bytes)((letters < 26) | (digits < 10) | (bytes == '_'));
}

// A bit for each mark, the first byte's lowest.
static inline uint64_t bytes_bits(Bytes marks) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)marks);
#else
    marks &= (Bytes){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint64_t halves[2];
    memcpy(halves, &marks, sizeof halves);
    const uint64_t sum = 0x0101010101010101U;
    return halves[0] * sum >> 56 | halves[1] * sum >> 56 << 8;
#endif
}

// How many bytes are marked before the first that is not.
static inline unsigned bytes_leading(Bytes marks) {
    return (unsigned)__builtin_ctzll(~bytes_bits(marks));
}
