// Recognises a model that was only reformatted, from its lexemes alone.
//
// Such a model need not be resolved on both sides. This is a shortcut: wherever it is not sure that
// the two texts give the same tree, it says no, and resolving decides.
#include "base/bytes.h"
#include "diff/stages.h"
#include "grammar/lexer.h"

static bool equal_but_for_case(Text a, Text b) {
    for (size_t i = 0; i < a.length && a.length == b.length; i++) {
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i])) {
            return false;
        }
    }
    return a.length == b.length;
}

// The letters or the dot that end a run of lexemes, or else the run itself.
static Text last_of(Text run) {
    run = text_trim(run);
    size_t start = run.length;
    while (start && (ascii_is_word(run.data[start - 1]) && !ascii_is_digit(run.data[start - 1]))) {
        start--;
    }
    start -= start && start == run.length && run.data[start - 1] == '.';
    return start < run.length ? (Text){run.data + start, run.length - start} : run;
}

// Whether the word's case cannot reach a name: it is reserved, or it is a function or a type.
static bool is_keyword(Text previous, Text word, Text next) {
    static const char *const reserved[] = {
        "as",       "from",  "select", "on",    "null",    "join",   "where", "case",
        "when",     "then",  "else",   "end",   "with",    "left",   "inner", "and",
        "or",       "not",   "is",     "in",    "by",      "group",  "order", "having",
        "distinct", "union", "all",    "right", "full",    "outer",  "cross", "true",
        "false",    "desc",  "asc",    "like",  "between", "create", "table",
    };
    previous = last_of(previous);
    if (text_is(previous, ".") || text_starts_with(next, ":") || text_is(next, "=>")) {
        return false;
    }
    if (text_is(next, "(") || (text_is(word, "partition") && text_is(next, "by"))) {
        return true;
    }
    // After AS any word may be an alias, but for the query of a CREATE.
    if (text_is(previous, "as") || text_is(previous, ":")) {
        return (text_is(word, "select") || text_is(word, "with")) && next.length &&
               (text_is(next, "*") || text_is(next, "distinct"));
    }
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (reserved[i][0] == ascii_lower(word.data[0]) && text_is(word, reserved[i])) {
            return true;
        }
    }
    return false;
}

static Text text_at(const Lexer *lexer, Lexeme lexeme) {
    return (Text){(const char *)lexer->text + lexeme.start, lexeme.end - lexeme.start};
}

static bool ends_lexeme(unsigned char c) {
    return c == ' ' || c == '\n' || c == ',' || c == '(' || c == ')';
}

// How many of 16 bytes agree, up to the first that could start a string, a comment or an operator.
static unsigned plain_prefix(const unsigned char *before, const unsigned char *after) {
    Bytes was = bytes_at(before);
    Bytes is = bytes_at(after);
    Bytes marks =
        (Bytes)((is == ' ') | (is == '\n') | (is == ',') | (is == '.') | (is == '(') | (is == ')'));
    return bytes_leading((Bytes)(was == is) & (marks | bytes_in_words(is)));
}

// Passes over whole lexemes that both sides spell alike, which most are, without cutting them
// apart.
static void skip_common(Lexer *old_lexer, Lexer *new_lexer, Text *previous) {
    for (;;) {
        const unsigned char *was = lexer_skip_spacing(old_lexer);
        const unsigned char *is = lexer_skip_spacing(new_lexer);
        unsigned length = 0;
        for (unsigned taken = sizeof(Bytes); taken == sizeof(Bytes); length += taken) {
            if (old_lexer->limit - (was + length) <= (ptrdiff_t)sizeof(Bytes) ||
                new_lexer->limit - (is + length) <= (ptrdiff_t)sizeof(Bytes)) {
                break;
            }
            taken = plain_prefix(was + length, is + length);
        }
        while (length && !ends_lexeme(is[length - 1]) &&
               !(ends_lexeme(is[length]) && ends_lexeme(was[length]))) {
            length--;
        }
        if (!length) {
            return;
        }
        old_lexer->cursor += length;
        new_lexer->cursor += length;
        *previous = (Text){(const char *)is, length};
    }
}

static bool reads_alike(const Dialect *dialect, Span before, Span after) {
    Lexer old_lexer = lexer_over(dialect, before);
    Lexer new_lexer = lexer_over(dialect, after);
    Text previous = {"", 0};
    Text recased = {0}; // the word before this lexeme, if its case differs
    for (;;) {
        if (!recased.length) {
            skip_common(&old_lexer, &new_lexer, &previous);
        }
        Lexeme was = lexer_next(&old_lexer);
        Lexeme is = lexer_next(&new_lexer);
        Text text = text_at(&new_lexer, is);
        if (was.kind != is.kind || is.kind == LEXEME_INVALID ||
            (recased.length && !is_keyword(previous, recased, text))) {
            return false;
        }
        if (is.kind == LEXEME_END) {
            return true;
        }
        previous = recased.length ? recased : previous;
        recased.length = 0;
        if (text_equal(text_at(&old_lexer, was), text)) {
            previous = text;
        } else if (is.kind == LEXEME_WORD && equal_but_for_case(text_at(&old_lexer, was), text)) {
            recased = text;
        } else {
            return false;
        }
    }
}

bool change_is_cosmetic(const Model *before, const Model *after) {
    const Dialect *dialect = after->dialect;
    // These engines name a column after its text, spacing included.
    bool spacing_shows = dialect->unnamed == UNNAMED_VERBATIM || dialect->unnamed == UNNAMED_TEXT;
    if (before->opaque || after->opaque || before->unknowable || after->unknowable ||
        spacing_shows || before->table.name != after->table.name ||
        !hash_equal(before->setting, after->setting) ||
        before->statements.count != after->statements.count) {
        return false;
    }
    for (uint32_t i = 0; i < after->statements.count; i++) {
        const Statement *was = &before->statements.items[i];
        const Statement *is = &after->statements.items[i];
        if (was->role != is->role || !hash_equal(was->when, is->when) ||
            (!hash_equal(was->digest, is->digest) &&
             !(is->role == STATEMENT_QUERY && reads_alike(dialect, was->text, is->text)))) {
            return false;
        }
    }
    return true;
}
