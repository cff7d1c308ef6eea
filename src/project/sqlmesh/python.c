#include "project/sqlmesh/python.h"

#include "base/hash.h"

uint32_t python_next_call(PythonTokens tokens, uint32_t from, const char *function, Text alias) {
    for (uint32_t at = from; at + 1 < tokens.count; at++) {
        bool qualified = python_is(tokens, at - 1, ".");
        bool named =
            qualified ? python_is(tokens, at, function) &&
                            (python_is(tokens, at - 2, "sqlmesh") || python_is(tokens, at - 3, "@"))
                      : text_equal(tokens.items[at].text, alias);
        if (named && python_is(tokens, at + 1, "(") && !python_is(tokens, at - 1, "def")) {
            return at + 1;
        }
    }
    return tokens.count;
}

Text python_alias(PythonTokens file, const char *function) {
    for (uint32_t at = 0; at + 2 < file.count; at++) {
        if (python_is(file, at, function) && python_is(file, at + 1, "as")) {
            return file.items[at + 2].text;
        }
    }
    return text_of(function);
}

bool python_is_code(Span text) {
    return text.source && text.source->path && text_ends_with(text_of(text.source->path), ".py");
}

// It makes a tuple of the one item in (a,) and x[a,].
static bool has_idle_comma(PythonTokens tokens, uint32_t open, uint32_t close) {
    const PythonToken *before =
        open && tokens.items[open].indent < 0 ? &tokens.items[open - 1] : NULL;
    bool applies =
        before && (before->kind != PYTHON_SYMBOL || word_is_among(before->text, ") ] }"));
    bool is_call =
        applies &&
        !word_is_among(before->text, "and as assert await case del elif else except for from if in "
                                     "is match not or raise return while with yield");
    return python_is(tokens, close - 1, ",") &&
           (python_item_end(tokens, open + 1) < close - 1 || python_is(tokens, open, "{") ||
            (python_is(tokens, open, "(") ? is_call : !applies));
}

static Hash hash_without_format(Arena *arena, Span code) {
    PythonTokens tokens = python_read(arena, code);
    VECTOR(uint32_t) open = {0};
    // The digests of the files that it reads follow as comments.
    Text text = span_text(code);
    const char *files = memmem(text.data, text.length, "\n# ", 3);
    Hash hash =
        files ? hash_text((Text){files, (size_t)(text.data + text.length - files)}) : (Hash){0};
    for (uint32_t at = 0; at < tokens.count; at++) {
        const PythonToken *token = &tokens.items[at];
        if (word_is_among(token->text, "( [ {")) {
            PUSH(arena, open, at);
        } else if (open.count && word_is_among(token->text, ") ] }")) {
            open.count--;
        } else if (open.count && at + 1 < tokens.count && word_is_among(token[1].text, ") ] }") &&
                   has_idle_comma(tokens, open.items[open.count - 1], at + 1)) {
            continue;
        }
        Text prefix = {token->text.data,
                       python_is_string(token) ? strcspn(token->text.data, "'\"") : 0};
        const Hash parts[] = {hash, hash_number(token->kind), hash_number((uint32_t)token->indent),
                              hash_text(prefix), hash_text(token->value)};
        hash = hash_list(parts, COUNT_OF(parts));
    }
    return hash;
}

bool python_same_but_for_format(Span a, Span b) {
    Arena arena = {0};
    bool same = hash_equal(hash_without_format(&arena, a), hash_without_format(&arena, b));
    arena_free(&arena);
    return same;
}
