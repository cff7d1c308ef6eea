// Finds a few words in much text, at a fraction of the cost of looking at each.
//
// A word is a run of ASCII letters, digits and underscores, in any case. Words are told apart by
// their first letters alone, so a sieve lets too many through and never too few.
#pragma once

#include "base/text.h"

enum {
    SIEVE_WIDEST = 8,
};

typedef struct {
    uint64_t *bits;
    unsigned shift, width;
} Sieve;

// For about `count` words, of which the first `width` letters count: up to SIEVE_WIDEST.
Sieve sieve_new(Arena *arena, size_t count, unsigned width);
void sieve_add(Sieve *sieve, Text word);

// How many bytes of a word the text starts with.
size_t word_length(Text text);

// `rest` is the text from such a word on. Returns whether to go on.
typedef bool SieveVisitor(Text rest, void *context);
// False if the visitor stopped it.
bool sieve_scan(const Sieve *sieve, Text text, SieveVisitor *visit, void *context);
