// Both arms of a condition are evaluated, which is harmless as nothing here has an effect.
#include "project/dataform/javascript.h"

enum {
    DEEPEST_EXPRESSION = 100,
};

#define DECLARING "const let var function module exports"
#define MUTATING "push pop shift unshift splice sort reverse assign delete"

struct JsScope {
    Object names;
    const JsScope *outer;
    Hash arguments; // of the calls that it is in
    bool unsure;    // it has code that may define or change any name
};

typedef struct {
    JsCursor parameters;
    Span body;
    bool has_braces;
    const JsScope *scope;
} Function;

typedef struct {
    Js *js;
    JsScope *scope;
    JsCursor cursor;
} Reader;

static Object expression(Reader *reader);

Object js_fail(Js *js) {
    js->failed = true;
    return UNDEFINED;
}

static Arena *arena_of(const Reader *reader) {
    return reader->js->render.arena;
}

static bool take(Reader *reader, const char *words) {
    return !reader->js->failed && js_take(&reader->cursor, words);
}

static void expect(Reader *reader, const char *words) {
    reader->js->failed |= !take(reader, words);
}

static Object take_name(Reader *reader) {
    Object name = object_string(span_text(reader->cursor.token));
    reader->js->failed |= reader->cursor.kind != JS_NAME;
    js_next(&reader->cursor);
    return name;
}

JsScope *js_scope_new(Js *js) {
    JsScope *scope = NEW(js->render.arena, JsScope);
    scope->names = dict_new(js->render.arena);
    return scope;
}

static Object symbol_for(Js *js, const JsScope *scope, Span code) {
    Text rest = span_text(code);
    Text label = word_take(&rest);
    label = text_starts_with(rest, ".") ? word_take(&rest) : label;
    const Hash parts[] = {js->code, js_hash(code), scope->arguments};
    return object_unknown(js->render.arena, (Symbol){label.length ? label : text_of("javascript"),
                                                     hash_list(parts, COUNT_OF(parts)), 0, 0});
}

Object js_evaluate(Js *js, JsScope *scope, Span code) {
    bool failed = js->failed;
    js->failed = false;
    Reader reader = {js, scope, js_over(code)};
    Object value = expression(&reader);
    if (js->failed || reader.cursor.kind) {
        value = symbol_for(js, scope, code);
        PUSH(js->render.arena, js->unknown, code);
    }
    js->failed = failed;
    return value;
}

// To where an expression ends at the latest.
static Span skip_expression(JsCursor *cursor) {
    Span whole = cursor->token;
    do {
        js_skip(cursor);
    } while (cursor->kind && !js_at(cursor, ", ; ) ] }") &&
             !(js_at(cursor, DECLARING " return") &&
               !word_is_among(span_text(cursor->previous), ". = => ? : || &&")));
    whole.end = cursor->previous.end;
    return whole;
}

// One that cannot be evaluated is a symbol, and spoils nothing around it.
static Object operand(Reader *reader) {
    return js_evaluate(reader->js, reader->scope, skip_expression(&reader->cursor));
}

// ---- Values

static Object join(Js *js, Object list, Text separator) {
    Buffer text = {0};
    EACH (const Object, item, list.list->items) {
        buffer_add(&text, item == list.list->items.items ? text_of("") : separator);
        js->failed |= item->kind == OBJECT_LIST;
        buffer_add(&text, js->failed || !object_is_given(*item)
                              ? text_of("")
                              : object_text(js_string(js, *item)));
        js->failed |= text.length > LONGEST_OUTPUT;
    }
    return object_string(buffer_finish(&text, js->render.arena));
}

Object js_string(Js *js, Object value) {
    switch (value.kind) {
    case OBJECT_UNDEFINED:
    case OBJECT_NONE:
        return object_word(value.kind ? "null" : "undefined");
    case OBJECT_BOOL:
        return object_word(value.integer ? "true" : "false");
    case OBJECT_LIST:
        return join(js, value, text_of(","));
    case OBJECT_DICT:
    case OBJECT_NATIVE:
        return js_fail(js);
    default:
        return render_string(&js->render, value);
    }
}

bool js_truth(Js *js, Object value) {
    js->failed |= value.symbolic && !js->decides;
    return !js->failed && (object_container(value) || render_truth(&js->render, value));
}

static Object add(Js *js, Object a, Object b) {
    if (object_is_number(a) && object_is_number(b)) {
        int64_t sum;
        return a.kind == OBJECT_FLOAT || b.kind == OBJECT_FLOAT ||
                       __builtin_add_overflow(a.integer, b.integer, &sum)
                   ? js_fail(js)
                   : object_integer(sum);
    }
    if ((a.kind != OBJECT_STRING && b.kind != OBJECT_STRING) ||
        a.length + b.length > LONGEST_OUTPUT) {
        return js_fail(js);
    }
    Text left = object_text(js_string(js, a));
    Text right = object_text(js_string(js, b));
    return render_format(&js->render, "%.*s%.*s", TEXT_ARGS(left), TEXT_ARGS(right));
}

static Object quoted(Reader *reader) {
    Span token = reader->cursor.token;
    const char *text = token.source->text.data;
    Buffer value = {0};
    for (uint32_t at = token.start + 1; at + 1 < token.end && !reader->js->failed; at++) {
        if (text[token.start] == '`' && text[at] == '$' && text[at + 1] == '{') {
            uint32_t end = js_closing_brace((Span){token.source, at + 2, token.end}, 0);
            Object part = js_evaluate(reader->js, reader->scope, (Span){token.source, at + 2, end});
            buffer_add(&value, object_text(js_string(reader->js, part)));
            reader->js->failed |= value.length > LONGEST_OUTPUT;
            at = end;
        } else if (text[at] == '\\') {
            char c = text[++at];
            reader->js->failed |= ascii_is_digit(c) || strchr("uxbfv\r\n", c);
            buffer_add_char(&value, (char)(c == 'n'   ? '\n'
                                           : c == 't' ? '\t'
                                           : c == 'r' ? '\r'
                                                      : c));
        } else {
            buffer_add_char(&value, text[at]);
        }
    }
    js_next(&reader->cursor);
    return object_string(buffer_finish(&value, arena_of(reader)));
}

static Object number(Reader *reader) {
    Text text = span_text(reader->cursor.token);
    js_next(&reader->cursor);
    while (memchr(text.data, '.', text.length) && !memchr(text.data, 'e', text.length) &&
           strchr("0.", text.data[text.length - 1])) {
        text.length--;
    }
    Object value = number_read_integer(arena_of(reader), text, 0);
    value = value.kind ? value : number_read_float(arena_of(reader), text);
    return object_is_number(value) ? value : js_fail(reader->js);
}

static Object variable(Reader *reader, Object name) {
    for (const JsScope *scope = reader->scope; scope; scope = scope->outer) {
        const Object *value = dict_find(scope->names, name);
        if (value) {
            return scope->unsure ? js_fail(reader->js) : *value;
        }
    }
    Object value = reader->js->global(&reader->js->render, object_text(name));
    return value.kind ? value : js_fail(reader->js);
}

static Objects elements(Reader *reader, const char *close) {
    Objects all = {0};
    while (!reader->js->failed && !take(reader, close)) {
        bool spreads = take(reader, "...");
        Object item = operand(reader);
        reader->js->failed |= spreads && item.kind != OBJECT_LIST;
        Objects items = spreads ? object_items(item) : (Objects){&item, 1, 0};
        EACH (const Object, each, items) {
            PUSH(arena_of(reader), all, *each);
        }
        reader->js->failed |= !render_spend(&reader->js->render, items.count) ||
                              (!take(reader, ",") && !js_at(&reader->cursor, close));
    }
    return all;
}

static Object object_literal(Reader *reader) {
    Object dict = dict_new(arena_of(reader));
    while (!reader->js->failed && !take(reader, "}")) {
        if (take(reader, "...")) {
            Object other = operand(reader);
            reader->js->failed |= other.kind != OBJECT_DICT;
            EACH_ENTRY (entry, other) {
                dict_put(arena_of(reader), dict, entry->key, entry->value);
            }
        } else {
            Span written = reader->cursor.token;
            Object key = reader->cursor.kind == JS_STRING ? quoted(reader) : take_name(reader);
            dict_put(arena_of(reader), dict, key,
                     take(reader, ":") ? operand(reader)
                                       : js_evaluate(reader->js, reader->scope, written));
        }
        reader->js->failed |= !take(reader, ",") && !js_at(&reader->cursor, "}");
    }
    return dict;
}

// ---- Functions

static bool declaration(Reader *reader);

static Object call_function(Render *render, Object self, const Arguments *arguments) {
    const Function *function = self.native->data;
    Js *js = render->context;
    Reader reader = {js, js_scope_new(js), function->parameters};
    Summary given = {.symbol.hash = function->scope->arguments};
    summary_add_arguments(&given, arguments);
    reader.scope->outer = function->scope;
    reader.scope->arguments = given.symbol.hash;
    js->failed |= given.too_large;
    take(&reader, "(");
    for (uint32_t i = 0; !js->failed && !js_at(&reader.cursor, ") =>"); i++) {
        Object name = take_name(&reader);
        Object usual = take(&reader, "=") ? operand(&reader) : UNDEFINED;
        Object value = i < arguments->positional.count ? arguments->positional.items[i] : UNDEFINED;
        dict_put(render->arena, reader.scope->names, name, value.kind ? value : usual);
        take(&reader, ",");
    }
    reader.cursor = js_over(function->body);
    while (function->has_braces && !js->failed && !take(&reader, "return")) {
        js->failed |= !declaration(&reader);
    }
    Object value = js->failed ? UNDEFINED : expression(&reader);
    take(&reader, ";");
    return reader.cursor.kind ? js_fail(js) : value;
}

static const Class function_class = {"function", NULL, NULL, call_function, NULL};

// The cursor is at its parameters.
static Object function_literal(Reader *reader) {
    JsCursor *cursor = &reader->cursor;
    Function function = {*cursor, .scope = reader->scope};
    js_skip(cursor);
    take(reader, "=>");
    function.has_braces = js_at(cursor, "{");
    function.body = cursor->token;
    if (function.has_braces) {
        js_skip(cursor);
        function.body.start++;
        function.body.end = cursor->kind || cursor->previous.start >= function.body.start
                                ? cursor->previous.start
                                : function.body.start;
    } else {
        function.body = skip_expression(cursor);
    }
    Object identity = symbol_for(reader->js, reader->scope, function.body);
    return object_native(arena_of(reader), &function_class,
                         arena_copy(arena_of(reader), &function, sizeof function), identity);
}

static Object call(Js *js, Object callee, Objects arguments) {
    bool known = !js->failed && callee.kind == OBJECT_NATIVE;
    return known ? render_call(&js->render, callee, &(Arguments){.positional = arguments})
                 : js_fail(js);
}

static Object list_method(Reader *reader, Object list, Object name) {
    Js *js = reader->js;
    if (object_is(name, "length")) {
        return object_integer(list.list->items.count);
    }
    expect(reader, "(");
    Objects arguments = elements(reader, ")");
    Object first = arguments.count ? arguments.items[0] : object_word(",");
    if (object_is(name, "join") && first.kind == OBJECT_STRING) {
        return join(js, list, object_text(first));
    }
    Object mapped = list_new(arena_of(reader), LIST_LIST);
    js->failed |= !object_is(name, "map");
    for (uint32_t i = 0; !js->failed && i < list.list->items.count; i++) {
        Object item = call(js, first, OPERANDS(list.list->items.items[i], object_integer(i)));
        PUSH(arena_of(reader), mapped.list->items, item);
    }
    return mapped;
}

// ---- Expressions

static Object primary(Reader *reader) {
    JsCursor *cursor = &reader->cursor;
    JsCursor ahead = *cursor;
    js_skip(&ahead);
    if (js_at(&ahead, "=>") || take(reader, "function")) {
        return function_literal(reader);
    }
    if (cursor->kind == JS_STRING || cursor->kind == JS_TEMPLATE || cursor->kind == JS_NUMBER) {
        return cursor->kind == JS_NUMBER ? number(reader) : quoted(reader);
    }
    if (take(reader, "(")) {
        Object value = expression(reader);
        expect(reader, ")");
        return value;
    }
    if (take(reader, "[")) {
        Object list = list_new(arena_of(reader), LIST_LIST);
        list.list->items = elements(reader, "]");
        return list;
    }
    if (take(reader, "{")) {
        return object_literal(reader);
    }
    Object name = take_name(reader);
    if (object_is(name, "require") && take(reader, "(") && cursor->kind == JS_STRING) {
        Object module = reader->js->require(&reader->js->render, object_text(quoted(reader)));
        expect(reader, ")");
        return module;
    }
    return object_is(name, "true") || object_is(name, "false")
               ? object_bool(object_is(name, "true"))
           : object_is(name, "null")      ? NONE
           : object_is(name, "undefined") ? UNDEFINED
                                          : variable(reader, name);
}

static Object member(Reader *reader, Object owner, Object key) {
    Objects items = object_items(owner);
    if (key.kind == OBJECT_INTEGER && key.integer >= 0 && key.integer < items.count) {
        return items.items[key.integer];
    }
    if (owner.kind == OBJECT_LIST && key.kind == OBJECT_STRING) {
        return list_method(reader, owner, key);
    }
    const Object *value = dict_find(owner, key);
    return value ? *value : js_fail(reader->js);
}

static Object postfix(Reader *reader) {
    Js *js = reader->js;
    if (++js->depth > DEEPEST_EXPRESSION || !render_spend(&js->render, 1) || js->failed) {
        js->depth--;
        return js_fail(js);
    }
    bool negates = take(reader, "!");
    Object value = negates ? object_bool(!js_truth(js, postfix(reader))) : primary(reader);
    while (!js->failed) {
        if (take(reader, ".")) {
            value = member(reader, value, take_name(reader));
        } else if (take(reader, "[")) {
            Object key = expression(reader);
            expect(reader, "]");
            value = member(reader, value, key);
        } else if (take(reader, "(")) {
            value = call(js, value, elements(reader, ")"));
        } else {
            break;
        }
    }
    js->depth--;
    return value;
}

static Object sum(Reader *reader) {
    Object value = postfix(reader);
    while (take(reader, "+")) {
        value = add(reader->js, value, postfix(reader));
    }
    return value;
}

static Object comparison(Reader *reader) {
    Object left = sum(reader);
    bool equal = js_at(&reader->cursor, "== ===");
    if (!take(reader, "== === != !==")) {
        return left;
    }
    Object right = sum(reader);
    bool plain =
        left.kind == right.kind && !left.symbolic && !right.symbolic && left.kind < OBJECT_UNKNOWN;
    return plain ? object_bool(object_equal(left, right) == equal) : js_fail(reader->js);
}

static Object logic(Reader *reader, bool is_or) {
    Object value = is_or ? logic(reader, false) : comparison(reader);
    while (take(reader, is_or ? "||" : "&&")) {
        Object other = is_or ? logic(reader, false) : comparison(reader);
        value = js_truth(reader->js, value) == is_or ? value : other;
    }
    return value;
}

static Object expression(Reader *reader) {
    Object value = logic(reader, true);
    if (!take(reader, "?")) {
        return value;
    }
    reader->js->depth++;
    Object then = expression(reader);
    expect(reader, ":");
    Object otherwise = expression(reader);
    reader->js->depth--;
    return js_truth(reader->js, value) ? then : otherwise;
}

// ---- Statements

static bool is_changed(const Reader *reader, Object name, Object value) {
    Text code = reader->cursor.rest.source->text;
    unsigned assignments = 0;
    for (const char *at = code.data;
         (at = memmem(at, (size_t)(code.data + code.length - at), name.data, name.length));
         at += name.length) {
        const char *after = at + name.length + strspn(at + name.length, " ");
        Text rest = text_of(
            *after == '.' ? text_copy(arena_of(reader), (Text){after, strnlen(after, 16)}) : "");
        if (at > code.data && ascii_is_word(at[-1])) {
            continue;
        }
        assignments +=
            (after[0] == '=' && after[1] != '=' && after[1] != '>') ||
            (*after && strchr("+-", *after) && (after[1] == '=' || after[1] == *after)) ||
            (object_container(value) && word_is_among(word_take(&rest), MUTATING));
    }
    return assignments > 1;
}

// False if it is none that is understood.
static bool declaration(Reader *reader) {
    Arena *arena = arena_of(reader);
    Object names = reader->scope->names;
    if (take(reader, "function")) {
        Object name = take_name(reader);
        dict_put(arena, names, name, function_literal(reader));
    } else if (take(reader, "const let var")) {
        do {
            bool is_const = text_is(span_text(reader->cursor.previous), "const");
            Span written = reader->cursor.token;
            JsCursor pattern = reader->cursor;
            js_skip(&reader->cursor);
            expect(reader, "=");
            Object value = operand(reader);
            Object name = object_string(span_text(written));
            if (pattern.kind == JS_NAME) {
                bool steady =
                    (is_const && !object_container(value)) || !is_changed(reader, name, value);
                dict_put(arena, names, name,
                         steady ? value : symbol_for(reader->js, reader->scope, written));
                continue;
            }
            reader->js->failed |= !js_at(&pattern, "{");
            while (js_take(&pattern, "{ ,") && pattern.kind == JS_NAME) {
                const Object *part = dict_find(value, object_string(span_text(pattern.token)));
                dict_put(arena, names, object_string(span_text(pattern.token)),
                         part ? *part : symbol_for(reader->js, reader->scope, pattern.token));
                js_next(&pattern);
            }
            reader->js->failed |= !js_at(&pattern, "}");
        } while (take(reader, ","));
    } else if (!js_at(&reader->cursor, ";")) {
        return false;
    }
    take(reader, ";");
    return true;
}

Object js_run(Js *js, JsScope *scope, Span code) {
    bool failed = js->failed;
    js->failed = false;
    Reader reader = {js, scope, js_over(code)};
    Object exports = dict_new(js->render.arena);
    while (!js->failed && reader.cursor.kind) {
        if (declaration(&reader)) {
            continue;
        }
        if (take(&reader, "module")) {
            expect(&reader, ".");
        }
        expect(&reader, "exports");
        Object name = take(&reader, ".") ? take_name(&reader) : UNDEFINED;
        expect(&reader, "=");
        Object value = operand(&reader);
        js->failed |= name.kind && exports.kind != OBJECT_DICT;
        if (name.kind && !js->failed) {
            dict_put(js->render.arena, exports, name, value);
        }
        exports = name.kind ? exports : value;
    }
    scope->unsure |= js->failed;
    exports = js->failed ? symbol_for(js, scope, code) : exports;
    js->failed = failed;
    return exports;
}
