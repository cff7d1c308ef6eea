// The lexer. re2c finds how a lexeme starts; where dialects differ, a helper finds where it ends.
#include "grammar/lexer.h"

typedef const unsigned char *Cursor;

/*!re2c
    re2c:api = custom;
    re2c:api:style = free-form;
    re2c:yyfill:enable = 0;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "cursor < limit ? *cursor : 0";
    re2c:define:YYSKIP = "cursor++;";
    re2c:define:YYBACKUP = "marker = cursor;";
    re2c:define:YYRESTORE = "cursor = marker;";

    // No-break, typographic, zero-width and ideographic spaces, and the byte order mark.
    wide_space = "\xC2" [\x85\xA0] | "\xE1\x9A\x80" | "\xE2\x80" [\x80-\x8B\xA8\xA9\xAF]
               | "\xE2\x81" [\x9F\xA0] | "\xE3\x80\x80" | "\xEF\xBB\xBF";
    more       = [\x80-\xBF];
    // Any other character of UTF-8.
    wide       = "\xC2" (more \ [\x85\xA0]) | [\xC3-\xDF] more | [\xE0\xE4-\xEE] more{2}
               | "\xE1" ((more \ [\x9A]) more | "\x9A" [\x81-\xBF])
               | "\xE2" ([\x82-\xBF] more | "\x80" (more \ [\x80-\x8B\xA8\xA9\xAF])
                         | "\x81" (more \ [\x9F\xA0]))
               | "\xE3" ([\x81-\xBF] more | "\x80" [\x81-\xBF])
               | "\xEF" ((more \ [\xBB]) more | "\xBB" [\x80-\xBE]) | [\xF0-\xF4] more{3};
    letter     = [a-zA-Z_] | wide;
    word       = letter (letter | [0-9$])*;
    braced     = "{" [a-zA-Z0-9_.:-]+ "}";
    digits     = [0-9]+ ("_" [0-9]+)*;
    exponent   = [eE] [+-]? digits;
    radix      = '0x' "_"? [0-9a-fA-F]+ ("_" [0-9a-fA-F]+)*
               | '0b' ("_"? [01])+ | '0o' ("_"? [0-7])+;
*/

static bool has(const Lexer *lexer, LexicalTrait trait) {
    return lexer->traits & trait;
}

static unsigned char peek(const Lexer *lexer, Cursor at) {
    return at < lexer->limit ? *at : 0;
}

static bool among(unsigned char c, const char *set) {
    return c && strchr(set, c);
}

static Lexeme emit(Lexer *lexer, LexemeKind kind, Cursor start, Cursor end) {
    if (!end) {
        kind = LEXEME_INVALID;
        end = lexer->limit;
    }
    lexer->cursor = end;
    return (Lexeme){kind, (uint32_t)(start - lexer->text), (uint32_t)(end - lexer->text)};
}

static Cursor line_end(const Lexer *lexer, Cursor at) {
    while (at < lexer->limit && *at != '\n' && *at != '\r') {
        at += 1 + (*at == '\\' && has(lexer, SPELL_CONTINUED_COMMENTS) && peek(lexer, at + 1) == '\n');
    }
    return at;
}

// `at` is where a line comment ends. If that is a carriage return, which the engine would pass over,
// then whether the rest of the line is SQL turns on whether the client converts line ends.
static bool ends_in_doubt(const Lexer *lexer, Cursor at) {
    while (has(lexer, SPELL_LINE_FEED_COMMENTS) && among(peek(lexer, at), "\r \t")) {
        at++;
    }
    return has(lexer, SPELL_LINE_FEED_COMMENTS) && at < lexer->limit && *at != '\n';
}

// The functions that find an end return NULL if there is none.
static Cursor comment_end(const Lexer *lexer, Cursor at) {
    for (size_t depth = 1; at + 1 < lexer->limit; at++) {
        if (at[0] == '*' && at[1] == '/') {
            at++;
            if (--depth == 0) {
                return at + 1;
            }
        } else if (at[0] == '/' && at[1] == '*' && has(lexer, SPELL_NESTED_COMMENTS)) {
            at++;
            depth++;
        }
    }
    return NULL;
}

// `at` follows the opening quote. A doubled closing quote stands for itself.
static Cursor quote_end(const Lexer *lexer, Cursor at, unsigned char close, bool backslashes) {
    for (; at < lexer->limit; at++) {
        if (*at == close && peek(lexer, at + 1) != close) {
            return at + 1;
        }
        if ((*at == close || (*at == '\\' && backslashes)) && at + 1 < lexer->limit) {
            at++;
        }
    }
    return NULL;
}

static bool is_triple(const Lexer *lexer, Cursor at, unsigned char quote) {
    return at + 2 < lexer->limit && at[0] == quote && at[1] == quote && at[2] == quote;
}

// `quote` is at the opening quote.
static Cursor string_end(const Lexer *lexer, Cursor quote, bool backslashes) {
    if (!has(lexer, SPELL_TRIPLE_QUOTES)) {
        return quote_end(lexer, quote + 1, *quote, backslashes);
    }
    if (!is_triple(lexer, quote, *quote)) {
        return quote_end(lexer, quote + 1, *quote, true);
    }
    for (Cursor at = quote + 3; at + 2 < lexer->limit; at += 1 + (*at == '\\')) {
        if (is_triple(lexer, at, *quote)) {
            return at + 3;
        }
    }
    return NULL;
}

static Cursor dollar_string_end(const Lexer *lexer, Cursor tag, Cursor body) {
    size_t length = (size_t)(body - tag);
    Cursor found = memmem(body, (size_t)(lexer->limit - body), tag, length);
    return found ? found + length : NULL;
}

// A word directly before a quote: the prefix of a string, if the dialect knows it.
static Lexeme prefixed(Lexer *lexer, Cursor start, Cursor quote) {
    Text prefix = {(const char *)start, (size_t)(quote - start)};
    if (*quote == '"' && !has(lexer, SPELL_DOUBLE_QUOTED_STRINGS)) {
        return text_is(prefix, "u&")
                   ? emit(lexer, LEXEME_QUOTED, start, quote_end(lexer, quote + 1, '"', false))
                   : emit(lexer, LEXEME_WORD, start, quote);
    }
    bool raw = has(lexer, SPELL_RAW_STRINGS) &&
               (text_is(prefix, "r") || text_is(prefix, "rb") || text_is(prefix, "br"));
    bool escaped = has(lexer, SPELL_ESCAPE_STRINGS) && text_is(prefix, "e");
    bool plain = text_is(prefix, "n") || text_is(prefix, "x") || text_is(prefix, "b") ||
                 text_is(prefix, "u&") || (*start == '_' && has(lexer, SPELL_INTRODUCERS));
    if (!raw && !escaped && !plain) {
        return emit(lexer, LEXEME_WORD, start, quote);
    }
    bool backslashes = escaped || (plain && has(lexer, SPELL_BACKSLASH_STRINGS));
    return emit(lexer, LEXEME_STRING, start, string_end(lexer, quote, backslashes));
}

static Cursor word_end(const Lexer *lexer, Cursor cursor) {
    Cursor limit = lexer->limit;
    for (;;) {
        Cursor marker = cursor;
        Cursor start = cursor;
        /*!re2c
            (letter | [0-9$])+ { continue; }
            [#@] { if (has(lexer, SPELL_BATCHES)) { continue; } return start; }
            *    { return start; }
        */
    }
}

static Cursor digits_end(const Lexer *lexer, Cursor at) {
    while (ascii_is_digit((char)peek(lexer, at))) {
        at++;
    }
    return at;
}

static bool follows_name(const Lexer *lexer, Cursor at) {
    return at > lexer->text && (ascii_is_word((char)at[-1]) || among(at[-1], ")]`\""));
}

// Where names may start with a digit, the digits in t.1.2, 1st and my-project-1.dataset are not
// the start of one long number.
static Lexeme number(Lexer *lexer, Cursor start, Cursor end) {
    if (!has(lexer, SPELL_DIGIT_NAMES)) {
        return emit(lexer, LEXEME_NUMBER, start, end);
    }
    if (*start == '.' && follows_name(lexer, start)) {
        return emit(lexer, LEXEME_SYMBOL, start, start + 1);
    }
    Cursor whole = digits_end(lexer, start);
    if (whole > start && start > lexer->text && start[-1] == '.') {
        end = whole;
    }
    Cursor after = word_end(lexer, end);
    Text suffix = {(const char *)end, (size_t)(after - end)};
    if (has(lexer, SPELL_NUMBER_SUFFIXES) &&
        (text_is(suffix, "bd") || (suffix.length == 1 && among(*end, "lLsSyYdDfF")))) {
        return emit(lexer, LEXEME_NUMBER, start, after);
    }
    if (end[-1] == '.' && (suffix.length || peek(lexer, end) == '`')) {
        return emit(lexer, LEXEME_NUMBER, start, whole);
    }
    bool is_name = suffix.length && word_end(lexer, start) == after;
    return is_name ? emit(lexer, LEXEME_WORD, start, after)
                   : emit(lexer, LEXEME_NUMBER, start, end);
}

static bool continues_operator(const Lexer *lexer, Cursor at) {
    unsigned char next = peek(lexer, at + 1);
    switch (peek(lexer, at)) {
    case '-':
        return next != '-';
    case '/':
        return next != '*';
    case '#':
        return has(lexer, SPELL_HASH_OPERATORS);
    case '@': // a=@start_ds, but a<@b
        return !(ascii_is_word((char)next) || next == '{') || among(at[-1], "<@^");
    case '?': // a=?
        return at[-1] == '@';
    default:
        return among(peek(lexer, at), "+*<>=~!%^&|");
    }
}

// PostgreSQL's rule: a run of operator characters, less the signs that end it (a=-1) unless it
// has a character that standard SQL lacks.
static Cursor free_operator_end(const Lexer *lexer, Cursor start) {
    enum { LONGEST = 63 };
    Cursor end = start + 1;
    while (end - start < LONGEST && continues_operator(lexer, end)) {
        end++;
    }
    for (Cursor at = start; at < end - 1; at++) {
        if (among(*at, "~!@#%^&|?")) {
            return end;
        }
    }
    while (end - start > 1 && among(end[-1], "+-")) {
        end--;
    }
    return end;
}

static Lexeme sign(Lexer *lexer, Cursor start, Cursor end) {
    end = has(lexer, SPELL_FREE_OPERATORS) ? free_operator_end(lexer, start) : end;
    bool is_parameter = *start == '?' && end == start + 1;
    return emit(lexer, is_parameter ? LEXEME_PARAMETER : LEXEME_SYMBOL, start, end);
}

static Lexeme quoted(Lexer *lexer, Cursor start, unsigned char close) {
    return emit(lexer, LEXEME_QUOTED, start,
                quote_end(lexer, start + 1, close, has(lexer, SPELL_BACKSLASH_NAMES)));
}

Lexeme lexer_match(Lexer *lexer) {
    Cursor limit = lexer->limit;
    for (Cursor cursor = lexer->cursor;;) {
        Cursor start = cursor;
        Cursor marker = cursor;
        if (start >= limit) {
            return emit(lexer, LEXEME_END, limit, limit);
        }
        /*!re2c
            ([ \t\n\v\f\r] | wide_space)+ { continue; }
            "--" {
                if (has(lexer, SPELL_SPACED_DASHES) && peek(lexer, cursor) > ' ') {
                    return emit(lexer, LEXEME_SYMBOL, start, start + 1);
                }
                goto line_comment;
            }
            "//" {
                if (!has(lexer, SPELL_SLASH_COMMENTS)) {
                    return sign(lexer, start, cursor);
                }
                if (start - lexer->text >= 5 && text_is((Text){(const char *)start - 5, 5}, "file:")) {
                    while (peek(lexer, cursor) > ' ' && *cursor != ';') { // PUT file://data/a.csv
                        cursor++;
                    }
                    return emit(lexer, LEXEME_WORD, start, cursor);
                }
                goto line_comment;
            }
            "#" {
                if (has(lexer, SPELL_HASH_COMMENTS)) {
                    goto line_comment;
                }
                if (has(lexer, SPELL_HASH_NAMES) && word_end(lexer, cursor) > cursor &&
                    (has(lexer, SPELL_BATCHES) || !ascii_is_digit((char)*cursor))) {
                    return emit(lexer, LEXEME_WORD, start, word_end(lexer, cursor));
                }
                return sign(lexer, start, cursor);
            }
            "/*" {
                bool active = has(lexer, SPELL_ACTIVE_COMMENTS) && among(peek(lexer, cursor), "!+");
                cursor = comment_end(lexer, cursor);
                if (cursor && !active) {
                    continue;
                }
                return emit(lexer, LEXEME_SYMBOL, start, cursor);
            }

            word {
                if (peek(lexer, cursor) == '\'' || peek(lexer, cursor) == '"') {
                    return prefixed(lexer, start, cursor);
                }
                return emit(lexer, LEXEME_WORD, start,
                            has(lexer, SPELL_BATCHES) ? word_end(lexer, cursor) : cursor);
            }
            'u&' ['"] { return prefixed(lexer, start, cursor - 1); }
            ['"] {
                if (*start == '"' && !has(lexer, SPELL_DOUBLE_QUOTED_STRINGS)) {
                    return quoted(lexer, start, '"');
                }
                return emit(lexer, LEXEME_STRING, start,
                            string_end(lexer, start, has(lexer, SPELL_BACKSLASH_STRINGS)));
            }
            "`" {
                return has(lexer, SPELL_BACKTICKS) ? quoted(lexer, start, '`')
                                                   : emit(lexer, LEXEME_INVALID, start, cursor);
            }
            "[" {
                return has(lexer, SPELL_BRACKETS) ? quoted(lexer, start, ']')
                                                  : emit(lexer, LEXEME_SYMBOL, start, cursor);
            }
            "$" (letter (letter | [0-9])*)? "$" {
                if (!has(lexer, SPELL_DOLLAR_STRINGS)) {
                    return emit(lexer, LEXEME_PARAMETER, start, word_end(lexer, cursor));
                }
                return emit(lexer, LEXEME_STRING, start, dollar_string_end(lexer, start, cursor));
            }

            '0x' { return number(lexer, start, has(lexer, SPELL_EMPTY_BINARY) ? cursor : start + 1); }
            radix | (digits ("." digits?)? | "." digits) exponent? {
                return number(lexer, start, cursor);
            }
            "$" [0-9]+ {
                if (!has(lexer, SPELL_MONEY)) {
                    return emit(lexer, LEXEME_PARAMETER, start, cursor);
                }
                return emit(lexer, LEXEME_NUMBER, start,
                            peek(lexer, cursor) == '.' ? digits_end(lexer, cursor + 1) : cursor);
            }
            "@" (letter | [0-9]) | "@@" letter {
                if (has(lexer, SPELL_FREE_OPERATORS) && among(start[1], "@0123456789")) {
                    return sign(lexer, start, cursor);
                }
                return emit(lexer, LEXEME_PARAMETER, start, word_end(lexer, cursor));
            }
            "$" letter (letter | [0-9])* | "@" braced | "$(" word ")"
                | (letter (letter | [0-9])*)? ("$" braced (letter | [0-9])*)+ {
                return emit(lexer, LEXEME_PARAMETER, start, cursor);
            }

            [(),;.:{}\]$\\] | "::" | ":=" | "?::" {
                return emit(lexer, LEXEME_SYMBOL, start, cursor);
            }
            [-+*/%<>=~!^&|?@] | "<=" | ">=" | "<>" | "!=" | "==" | "<=>" | "!<" | "!>" | "<<" | ">>"
                | ">>>" | "||" | "&&" | "->" | "->>" | "=>" | "|>" {
                return sign(lexer, start, cursor);
            }
            * { return emit(lexer, LEXEME_INVALID, start, start + 1); }
        */
    line_comment:
        cursor = line_end(lexer, cursor);
        if (ends_in_doubt(lexer, cursor)) {
            return emit(lexer, LEXEME_INVALID, cursor, cursor + 1);
        }
    }
}
