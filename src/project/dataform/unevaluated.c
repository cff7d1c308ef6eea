#include "project/dataform/unevaluated.h"

#include "base/symbol.h"
#include "project/dataform/tokens.h"

#define WRITING_VERBS "insert update delete merge truncate create alter drop"

static bool computes_reference(Span code) {
    for (const char *at = span_text(code).data, *end = at + span_text(code).length; at < end;) {
        Text rest = {at, (size_t)(end - at)};
        Text word = word_take(&rest);
        at = word.length ? rest.data : end;
        if (word_is_among(word, "ref resolve") && text_starts_with(rest, "(")) {
            JsCursor cursor =
                js_over((Span){code.source, (uint32_t)(at - code.source->text.data), code.end});
            while (js_take(&cursor, "( ,") && cursor.kind == JS_STRING) {
                js_next(&cursor);
            }
            if (!js_at(&cursor, ")")) {
                return true;
            }
        }
    }
    return false;
}

static bool at_string(const JsCursor *cursor) {
    return cursor->kind == JS_STRING || cursor->kind == JS_TEMPLATE;
}

static Span inside(Span string) {
    return (Span){string.source, string.start + 1, string.end - (string.end > string.start + 1)};
}

static Text without_quotes(Span string) {
    return span_text(inside(string));
}

// Moves the part of a template before its next ${...} to `before`, and the code in that to `code`.
static bool take_hole(Span *rest, Text *before, Span *code) {
    Text text = span_text(*rest);
    const char *hole = text.length ? memmem(text.data, text.length, "${", 2) : NULL;
    *before = (Text){text.data, hole ? (size_t)(hole - text.data) : text.length};
    if (hole) {
        *code = (Span){rest->source, rest->start + (uint32_t)before->length + 2, rest->end};
        code->end = js_closing_brace(*code, 0);
        rest->start = code->end < rest->end ? code->end + 1 : rest->end;
    }
    return hole;
}

// The table of ctx.ref("t"), nothing for ctx.self(), and otherwise a hole.
static Text table_in(Span code) {
    JsCursor cursor = js_over(code);
    JsCursor member = cursor;
    js_next(&member);
    cursor = js_take(&member, ".") ? member : cursor;
    bool own = js_take(&cursor, "self");
    Text table = text_of("");
    bool named = own || js_take(&cursor, "ref resolve");
    while (named && js_take(&cursor, "( ,") && cursor.kind == JS_STRING) {
        table = without_quotes(cursor.token);
        js_next(&cursor);
    }
    return named && js_take(&cursor, ")") && !cursor.kind && own == !table.length ? table
                                                                                  : text_of("{}");
}

// Each string in quotes, as SQL that is put together is read.
static void add_as_sql(Buffer *sql, const JsCursor *string) {
    Span rest = inside(string->token);
    Text before = span_text(rest);
    Span code = {0};
    buffer_add_char(sql, '\'');
    while (string->kind == JS_TEMPLATE && take_hole(&rest, &before, &code)) {
        Text table = table_in(code);
        bool known = !text_is(table, "{}");
        buffer_format(sql, known ? "%.*s`%.*s`" : "%.*s%.*s", TEXT_ARGS(before), TEXT_ARGS(table));
        if (!known && text_has_word(span_text(code), WRITING_VERBS)) { // in a string within it
            buffer_format(sql, "' %.*s '", TEXT_ARGS(span_text(code)));
        }
    }
    buffer_format(sql, "%.*s' ", TEXT_ARGS(before));
}

// The name that the argument at the cursor gives, with a symbol for each part that is computed.
// NULL if all of it is.
static const Name *name_published(Worker *worker, JsCursor cursor) {
    char any[SYMBOL_SIZE];
    symbol_write((Symbol){.label = text_of("any")}, any);
    Buffer name = {0};
    bool has_text = false;
    bool plain = true; // it has no choice between texts
    for (; cursor.kind && !js_at(&cursor, ", )"); js_skip(&cursor)) {
        plain &= cursor.kind != JS_SYMBOL || js_at(&cursor, "+ . ( [");
        Span rest = at_string(&cursor) ? inside(cursor.token) : (Span){0};
        Text before = span_text(rest);
        Span code = {0};
        while (cursor.kind == JS_TEMPLATE && take_hole(&rest, &before, &code)) {
            buffer_format(&name, "%.*s%s", TEXT_ARGS(before), any);
            has_text |= before.length;
        }
        buffer_format(&name, "%.*s%s", TEXT_ARGS(before),
                      at_string(&cursor) || js_at(&cursor, "+") ? "" : any);
        has_text |= before.length;
    }
    const Name *published = has_text && plain ? intern(worker, buffer_text(&name)) : NULL;
    buffer_free(&name);
    return published;
}

void unevaluated_describe(Worker *worker, Spans code, bool operates, Prepared *prepared) {
    Buffer words = {0};
    Buffer sql = {0};
    NameList strings = {0};
    bool publishes_any = false;
    EACH (const Span, text, code) {
        prepared->reads_anything |= computes_reference(*text);
        for (JsCursor cursor = js_over(*text); cursor.kind; js_next(&cursor)) {
            JsCursor argument = cursor;
            if (at_string(&cursor)) {
                buffer_format(&words, "%.*s ", TEXT_ARGS(without_quotes(cursor.token)));
                add_as_sql(&sql, &cursor);
                PUSH(worker->scratch, strings, intern(worker, without_quotes(cursor.token)));
            } else if (js_take(&argument, "publish") && js_take(&argument, "(")) {
                const Name *name = name_published(worker, argument);
                publishes_any |= !name;
                if (name) {
                    PUSH(worker->arena, prepared->published, name);
                }
            }
        }
    }
    for (uint32_t i = 0; publishes_any && i < strings.count; i++) {
        PUSH(worker->arena, prepared->published, strings.items[i]);
    }
    Span file = span_of(prepared->file);
    if (words.length) {
        prepared->mentioned = span_of(source_at(worker->arena, buffer_text(&words), file));
    }
    if (operates && text_has_word(buffer_text(&sql), WRITING_VERBS)) {
        prepared->runs = span_of(source_at(worker->arena, buffer_text(&sql), file));
    }
    buffer_free(&words);
    buffer_free(&sql);
}
