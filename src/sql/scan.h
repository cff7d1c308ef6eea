// The lexer as loaders see it: text cut into coarse pieces by a dialect's rules for quotes and
// comments. For work that cannot wait for a tree: headers, macros, statements that do not parse.
#pragma once

#include "base/hash.h"
#include "base/source.h"
#include "sql/dialect.h"

typedef enum {
    LEXEME_END,
    LEXEME_WORD,   // a keyword or an unquoted identifier
    LEXEME_QUOTED, // a quoted identifier
    LEXEME_STRING,
    LEXEME_NUMBER,
    LEXEME_PARAMETER, // @name, @@name, $1, ?; any other @ is a symbol
    LEXEME_SYMBOL,    // an operator or a bracket
    LEXEME_INVALID,   // a stray byte, or a string or comment that never ends
} LexemeKind;

typedef struct {
    LexemeKind kind;
    uint32_t start, end; // in the source
} Lexeme;

// Takes the next lexeme off the front of `rest`, passing over spacing and comments.
Lexeme sql_scan(const Dialect *dialect, Span *rest);

// What a STRING or QUOTED lexeme holds: a part of its source or, if it has escapes, a new one.
Span lexeme_value(Arena *arena, const Dialect *dialect, const Source *source, Lexeme lexeme);

// The values of the text's strings and quoted names that have escapes, and of those within them.
// They hold the words that the text does not show, such as the `t` of E'FROM\nt'. Mostly empty.
Text sql_unescaped(Arena *arena, const Dialect *dialect, Span text);

// The identifier that a WORD or QUOTED lexeme spells, as far as the engine keeps it.
const Name *lexeme_name(Worker *worker, const Dialect *dialect, const Source *source,
                        Lexeme lexeme);

// A hash of the lexemes as written. Only spacing and comments that mean nothing are left out.
Hash sql_scan_hash(const Dialect *dialect, Span text);

static inline Text lexeme_text(const Source *source, Lexeme lexeme) {
    return span_text((Span){source, lexeme.start, lexeme.end});
}
