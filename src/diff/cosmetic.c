// Recognises a model that was only reformatted, from its lexemes alone.
//
// Such a model need not be resolved on both sides. This is a shortcut: wherever it is not sure that
// the two texts give the same tree, it says no, and resolving decides.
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

// Whether the word's case cannot reach a name: it is reserved, or it is a function or a type.
static bool is_keyword(Text previous, Text word, Text next) {
    static const char *const reserved[] = {
        "as",       "from",  "select", "on",    "null",    "join",   "where", "case",
        "when",     "then",  "else",   "end",   "with",    "left",   "inner", "and",
        "or",       "not",   "is",     "in",    "by",      "group",  "order", "having",
        "distinct", "union", "all",    "right", "full",    "outer",  "cross", "true",
        "false",    "desc",  "asc",    "like",  "between", "create", "table",
    };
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

static bool reads_alike(const Dialect *dialect, Span before, Span after) {
    Lexer old_lexer = lexer_over(dialect, before);
    Lexer new_lexer = lexer_over(dialect, after);
    Text previous = {"", 0};
    Text recased = {0}; // the word before this lexeme, if its case differs
    for (;;) {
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
