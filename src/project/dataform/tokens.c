#include "project/dataform/tokens.h"

enum {
    DEEPEST_TEMPLATE = 32,
};

static bool is_name_part(char c) {
    return ascii_is_word(c) || c == '$' || (unsigned char)c >= 0x80;
}

static uint32_t skip_spacing(const char *text, uint32_t at, uint32_t end) {
    while (at < end) {
        if (ascii_is_space(text[at])) {
            at++;
        } else if (text[at] == '/' && text[at + 1] == '/') {
            at += (uint32_t)strcspn(text + at, "\r\n");
        } else if (text[at] == '/' && text[at + 1] == '*') {
            const char *close = strstr(text + at + 2, "*/");
            at = close ? (uint32_t)(close + 2 - text) : end;
        } else {
            break;
        }
    }
    return at < end ? at : end;
}

static uint32_t end_of_quoted(const JsCursor *cursor, uint32_t at) {
    const char *text = cursor->rest.source->text.data;
    uint32_t end = cursor->rest.end;
    char quote = text[at++];
    bool in_class = false;
    for (; at < end && (text[at] != quote || in_class) && (quote == '`' || text[at] != '\n');
         at++) {
        in_class = quote == '/' && (in_class ? text[at] != ']' : text[at] == '[');
        if (quote == '`' && text[at] == '$' && text[at + 1] == '{') {
            at = js_closing_brace((Span){cursor->rest.source, at + 2, end}, cursor->depth + 1);
        } else {
            at += text[at] == '\\';
        }
    }
    return at + 1;
}

static uint32_t length_of_symbol(const char *at) {
    static const char *const long_ones[] = {"===", "!==", "...", "=>", "==", "!=", "&&", "||",
                                            "??",  "?.",  "++",  "--", "+=", "-=", "<=", ">="};
    for (size_t i = 0; i < COUNT_OF(long_ones); i++) {
        if (!strncmp(at, long_ones[i], strlen(long_ones[i]))) {
            return (uint32_t)strlen(long_ones[i]);
        }
    }
    return 1;
}

void js_next(JsCursor *cursor) {
    const char *text = cursor->rest.source->text.data;
    uint32_t end = cursor->rest.end;
    uint32_t start = skip_spacing(text, cursor->rest.start, end);
    uint32_t at = start;
    bool follows_value = cursor->kind == JS_SYMBOL ? js_at(cursor, ") ] }")
                                                   : cursor->kind && !js_at(cursor, "return");
    if (at == end) {
        cursor->kind = JS_END;
    } else if (is_name_part(text[at])) {
        cursor->kind = ascii_is_digit(text[at]) ? JS_NUMBER : JS_NAME;
        while (is_name_part(text[at]) || (cursor->kind == JS_NUMBER && text[at] == '.')) {
            at++;
        }
    } else if (strchr("'\"`", text[at]) || (text[at] == '/' && !follows_value)) {
        cursor->kind = text[at] == '`' ? JS_TEMPLATE : text[at] == '/' ? JS_PATTERN : JS_STRING;
        at = end_of_quoted(cursor, at);
    } else {
        cursor->kind = JS_SYMBOL;
        at += length_of_symbol(text + at);
    }
    cursor->rest.start = at < end ? at : end;
    cursor->previous = cursor->token;
    cursor->token = (Span){cursor->rest.source, start, cursor->rest.start};
}

JsCursor js_over(Span text) {
    JsCursor cursor = {.rest = text, .token = {text.source, text.start, text.start}};
    js_next(&cursor);
    return cursor;
}

bool js_at(const JsCursor *cursor, const char *words) {
    for (const char *word = words; *word; word += strspn(word, " ")) {
        Text each = {word, strcspn(word, " ")};
        if (text_equal(each, span_text(cursor->token))) {
            return true;
        }
        word += each.length;
    }
    return false;
}

bool js_take(JsCursor *cursor, const char *words) {
    bool found = js_at(cursor, words);
    if (found) {
        js_next(cursor);
    }
    return found;
}

void js_skip(JsCursor *cursor) {
    size_t depth = 0;
    do {
        depth += js_at(cursor, "( [ {");
        depth -= depth && js_at(cursor, ") ] }");
        js_next(cursor);
    } while (depth && cursor->kind);
}

uint32_t js_closing_brace(Span text, unsigned depth) {
    if (depth > DEEPEST_TEMPLATE || text.start >= text.end) {
        return text.end;
    }
    JsCursor cursor = {.rest = text, .depth = depth};
    for (js_next(&cursor); cursor.kind && !js_at(&cursor, "}");) {
        js_skip(&cursor);
    }
    return cursor.token.start;
}

Hash js_hash(Span text) {
    Hash hash = hash_number(1);
    for (JsCursor cursor = js_over(text); cursor.kind; js_next(&cursor)) {
        hash = hash_pair(hash, hash_text(span_text(cursor.token)));
    }
    return hash;
}
