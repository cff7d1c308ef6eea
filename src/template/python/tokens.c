#include "template/python/tokens.h"

static bool in_word(char c) {
    return ascii_is_word(c) || (c & 0x80);
}

// `token` so far holds the string's prefix, and `at` is its opening quote.
static const char *read_string(PythonToken *token, const char *at, const char *end) {
    char quote = *at;
    size_t marks = end - at >= 3 && at[1] == quote && at[2] == quote ? 3 : 1;
    bool formats = memchr(token->text.data, 'f', token->text.length) ||
                   memchr(token->text.data, 'F', token->text.length);
    const char *start = at += marks;
    while (at < end && !(*at == quote && (marks == 1 || (at[1] == quote && at[2] == quote))) &&
           !(*at == '\n' && marks == 1)) {
        at += *at == '\\' && at + 1 < end ? 2 + (at[1] == '\r' && at[2] == '\n') : 1;
    }
    at = at < end ? at : end;
    token->kind = formats ? PYTHON_FORMAT : PYTHON_STRING;
    token->value = (Text){start, (size_t)(at - start)};
    return at + marks <= end && *at == quote ? at + marks : at;
}

static const char *read_token(PythonToken *token, const char *at, const char *end) {
    const char *start = at;
    while (at < end && in_word(*at)) {
        at++;
    }
    token->text = (Text){start, (size_t)(at - start)};
    bool prefix = token->text.length <= 2 && strspn(start, "rRbBfFuU") == token->text.length;
    if (at < end && prefix && (*at == '"' || *at == '\'')) {
        at = read_string(token, at, end);
        token->text.length = (size_t)(at - start);
        return at;
    }
    token->kind = at > start ? PYTHON_WORD : PYTHON_SYMBOL;
    at += at == start;
    token->text = token->value = (Text){start, (size_t)(at - start)};
    return at;
}

static int nesting(const PythonToken *token) {
    char c = token->text.data[0];
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

PythonTokens python_read(Arena *arena, Span text) {
    PythonTokens tokens = {0};
    const char *whole = text.source->text.data;
    const char *end = whole + text.end;
    const char *line = whole + text.start; // NULL once the logical line has a token
    int depth = 0;
    for (const char *at = line; at < end;) {
        if (*at == '#') {
            at += strcspn(at, "\r\n");
        } else if (*at == '\\' && (at[1] == '\n' || at[1] == '\r')) {
            at += 2 + (at[1] == '\r' && at[2] == '\n');
        } else if (ascii_is_space(*at)) {
            line = (*at == '\n' || *at == '\r') && !depth ? at + 1 : line;
            at++;
        } else {
            PythonToken token = {.start = (uint32_t)(at - whole),
                                 .indent = line ? (int32_t)(at - line) : -1};
            at = read_token(&token, at, end);
            depth += depth + nesting(&token) < 0 ? 0 : nesting(&token);
            line = NULL;
            PUSH(arena, tokens, token);
        }
    }
    return tokens;
}

uint32_t python_item_end(PythonTokens tokens, uint32_t at) {
    for (int depth = 0; at < tokens.count; at++) {
        depth += nesting(&tokens.items[at]);
        if (depth < 0 || (!depth && python_is(tokens, at, ","))) {
            break;
        }
    }
    return at;
}

uint32_t python_closer(PythonTokens tokens, uint32_t open) {
    do {
        open = python_item_end(tokens, open + 1);
    } while (python_is(tokens, open, ","));
    return open;
}

// The name in "FROM\norders" starts after the escape. The fields of an f-string are code, of which
// again only the strings count.
static void add_string(Buffer *strings, const PythonToken *token) {
    Text text = token->value;
    unsigned depth = 0;
    char quote = 0;
    for (const char *c = text.data, *end = c + text.length; c < end; c++) {
        bool escaped = c > text.data && c[-1] == '\\' && strchr("nrt", *c);
        bool kept = !depth || quote;
        if (depth && (quote ? *c == quote : *c == '\'' || *c == '"')) {
            quote = (char)(quote ? 0 : *c);
        } else if (token->kind == PYTHON_FORMAT && !quote && *c == '{') {
            bool doubled = !depth && c + 1 < end && c[1] == '{';
            c += doubled;
            depth += !doubled;
        } else if (depth && !quote && *c == '}') {
            depth--;
        }
        buffer_add_char(strings, (char)(kept && !escaped ? *c : ' '));
    }
    buffer_add_char(strings, '\n');
}

Text python_strings(Arena *arena, Span code) {
    PythonTokens tokens = python_read(arena, code);
    Buffer strings = {0};
    for (uint32_t at = 0; at < tokens.count; at++) {
        const PythonToken *token = &tokens.items[at];
        // frame["orders"] is a column, and ibis has connection.tables.orders.
        bool indexes = at > 1 && python_is(tokens, at - 1, "[") && python_is(tokens, at + 1, "]") &&
                       token[-2].kind == PYTHON_WORD && !python_is(tokens, at - 2, "in") &&
                       !python_is(tokens, at - 2, "return");
        bool listed = python_is(tokens, at - 2, "tables");
        if (python_is_string(token) ? !indexes || listed : listed) {
            add_string(&strings, token);
        }
    }
    return buffer_finish(&strings, arena);
}
