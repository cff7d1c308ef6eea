// The blocks and the placeholders of a .sqlx file.
#include "project/dataform/actions.h"

typedef enum {
    PIECE_TEXT,
    PIECE_PLACEHOLDER,
    PIECE_SEPARATOR,
} PieceKind;

typedef struct {
    Span rest;
    const char *quote; // that is open, or NULL
} Scanner;

static bool is_at(const Scanner *scanner, const char *text) {
    return text_starts_with(span_text(scanner->rest), text);
}

static void advance(Scanner *scanner, size_t length) {
    size_t left = scanner->rest.end - scanner->rest.start;
    scanner->rest.start += (uint32_t)(length < left ? length : left);
}

// Takes one byte, or a comment, a quote, a placeholder or a separator of statements.
static PieceKind take_piece(Scanner *scanner) {
    static const char *const quotes[] = {"'''", "\"\"\"", "'", "\""};
    const char *at = span_text(scanner->rest).data;
    if (is_at(scanner, "${")) {
        advance(scanner, strlen("${"));
        scanner->rest.start = js_closing_brace(scanner->rest, 0);
        advance(scanner, 1);
        return PIECE_PLACEHOLDER;
    }
    size_t length = 1;
    if (scanner->quote && is_at(scanner, scanner->quote)) {
        length = strlen(scanner->quote);
        scanner->quote = NULL;
    } else if (scanner->quote) {
        length += *at == '\\' && at[1] != '$';
    } else if (is_at(scanner, "--")) {
        length = strcspn(at, "\r\n");
        advance(scanner, length);
        return text_is(text_trim((Text){at, length}), "---") ? PIECE_SEPARATOR : PIECE_TEXT;
    } else if (is_at(scanner, "/*") && strstr(at + 2, "*/")) {
        length = (size_t)(strstr(at + 2, "*/") + 2 - at);
    } else {
        for (size_t i = 0; i < COUNT_OF(quotes) && !scanner->quote; i++) {
            scanner->quote = is_at(scanner, quotes[i]) ? quotes[i] : NULL;
        }
        length = scanner->quote ? strlen(scanner->quote) : length;
    }
    advance(scanner, length);
    return PIECE_TEXT;
}

// From after its opening brace.
static Span take_block(Scanner *scanner, bool is_javascript) {
    Span block = scanner->rest;
    if (is_javascript) {
        scanner->rest.start = js_closing_brace(scanner->rest, 0);
    }
    while (scanner->rest.start < scanner->rest.end && (scanner->quote || !is_at(scanner, "}"))) {
        take_piece(scanner);
    }
    block.end = scanner->rest.start;
    advance(scanner, 1);
    return block;
}

// The word that opens a block here, which is then taken up to its brace. Else empty.
static Text take_opening(Scanner *scanner) {
    Text rest = span_text(scanner->rest);
    if (scanner->quote || !ascii_is_word(*rest.data) ||
        (scanner->rest.start && ascii_is_word(rest.data[-1]))) {
        return text_of("");
    }
    const char *start = rest.data;
    Text word = word_take(&rest);
    const char *brace = rest.data + strspn(rest.data, " ");
    if (text_is(word, "input") && *brace == '"') {
        brace += strcspn(brace, "{\n");
    }
    if (*brace != '{' ||
        !word_is_among(word, "config js pre_operations post_operations incremental_where input")) {
        return text_of("");
    }
    advance(scanner, (size_t)(brace + 1 - start));
    return word;
}

Sqlx sqlx_read(Arena *arena, const Source *source) {
    Sqlx sqlx = {0};
    Scanner scanner = {span_of(source), NULL};
    Span query = {source, 0, 0};
    while (scanner.rest.start < scanner.rest.end) {
        query.end = scanner.rest.start;
        Text word = take_opening(&scanner);
        if (!word.length) {
            take_piece(&scanner);
            continue;
        }
        PUSH(arena, sqlx.query, query);
        Span block = take_block(&scanner, word_is_among(word, "config js"));
        query.start = scanner.rest.start;
        if (text_is(word, "config")) {
            sqlx.config = (Span){source, block.start - 1, scanner.rest.start};
        } else if (text_is(word, "js")) {
            PUSH(arena, sqlx.scripts, block);
        } else if (!text_is(word, "input")) {
            *(text_is(word, "pre_operations")    ? &sqlx.before
              : text_is(word, "post_operations") ? &sqlx.after
                                                 : &sqlx.incremental_where) = block;
        }
    }
    query.end = scanner.rest.end;
    PUSH(arena, sqlx.query, query);
    return sqlx;
}

static void add(Render *render, Text text, uint32_t place, bool verbatim) {
    PUSH(render->arena, render->segments,
         (SourceSegment){(uint32_t)render->out.length, place, verbatim});
    render_add(render, text);
}

void sqlx_render(Js *js, JsScope *scope, Span sql) {
    Render *render = &js->render;
    Scanner scanner = {sql, NULL};
    uint32_t done = sql.start;
    while (scanner.rest.start < scanner.rest.end && !render->stop) {
        uint32_t start = scanner.rest.start;
        PieceKind kind = take_piece(&scanner);
        if (kind == PIECE_TEXT) {
            continue;
        }
        add(render, span_text((Span){sql.source, done, start}), done, true);
        done = scanner.rest.start;
        Span code = {sql.source, start + 2, done > start + 2 ? done - 1 : done};
        render->at = code;
        Object value = kind == PIECE_SEPARATOR ? object_word(";") : js_evaluate(js, scope, code);
        add(render, object_text(js_string(js, value)), start, false);
        if (js->failed) {
            render_fail(render, STOP_UNSUPPORTED, "this value is no text");
        }
    }
    add(render, span_text((Span){sql.source, done, sql.end}), done, true);
}
