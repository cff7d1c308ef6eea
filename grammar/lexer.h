// Cuts text into lexemes. What a word or a symbol means is decided later, by the token filter.
#pragma once

#include "grammar/spelling.h"
#include "sql/scan.h"

typedef struct {
    const unsigned char *text, *cursor, *limit;
    unsigned traits; // LexicalTraits
} Lexer;

static inline Lexer lexer_over(const Dialect *dialect, Span span) {
    const unsigned char *text = (const unsigned char *)(span.source ? span.source->text.data : "");
    return (Lexer){text, text + span.start, text + span.end, spelling_of(dialect)->lexical};
}

// As lexer_next, by the rules of lexer.re alone.
Lexeme lexer_match(Lexer *lexer);

// How many of the eight bytes at `at` are ASCII letters, digits or underscores, up to the first
// that is not.
static inline unsigned word_prefix(const unsigned char *at) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    bytes = __builtin_bswap64(bytes);
#endif
    // Adding 128 - n to seven bits sets the eighth if they are n or more.
    uint64_t low = bytes & ones * 127;
    uint64_t folded = low | ones * 32;
    uint64_t letter = (folded + ones * (128 - 'a')) & ~(folded + ones * (127 - 'z'));
    uint64_t digit = (low + ones * (128 - '0')) & ~(low + ones * (127 - '9'));
    uint64_t underscore = ~((low ^ ones * '_') + ones * 127);
    uint64_t other = (bytes | ~(letter | digit | underscore)) & ones * 128;
    return other ? (unsigned)__builtin_ctzll(other) / 8 : 8;
}

static inline const unsigned char *lexer_skip_spacing(Lexer *lexer) {
    const unsigned char *at = lexer->cursor;
    while (at < lexer->limit && (*at == ' ' || *at == '\n')) {
        at++;
    }
    return lexer->cursor = at;
}

// Passes over spacing and comments. A comment that has a meaning is a SYMBOL.
//
// Nine lexemes in ten are plain words, commas, brackets and dots, which are the same in every
// dialect. They are taken here, with fewer branches to mispredict than the generated lexer has.
static inline Lexeme lexer_next(Lexer *lexer) {
    const unsigned char *start = lexer_skip_spacing(lexer);
    const unsigned char *limit = lexer->limit;
    if (limit - start <= 8) {
        return lexer_match(lexer);
    }
    const unsigned char *end = start;
    LexemeKind kind = LEXEME_WORD;
    if (*start == ',' || *start == '(' || *start == ')' || (*start == '.' && start[1] > '9')) {
        kind = LEXEME_SYMBOL;
        end++;
    } else {
        for (unsigned taken = 8; taken == 8 && limit - end > 8; end += taken) {
            taken = word_prefix(end);
        }
        bool ends =
            *end == ' ' || *end == '\n' || *end == ',' || *end == '.' || *end == '(' || *end == ')';
        if (*start <= '9' || end == start || !ends) {
            return lexer_match(lexer);
        }
    }
    lexer->cursor = end;
    return (Lexeme){kind, (uint32_t)(start - lexer->text), (uint32_t)(end - lexer->text)};
}
