// Values as Python prints them: str(), repr() and json.dumps().
#include "template/builtins.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    DEEPEST_PRINTED = 100,
};

static void add(Render *render, const char *string) {
    render_add(render, text_of(string));
}

PRINTF_LIKE(2, 3) static void add_short(Render *render, const char *format, ...) {
    char text[32];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    add(render, text);
}

static bool may_descend(Render *render, unsigned depth) {
    if (depth > DEEPEST_PRINTED) {
        render_fail(render, STOP_UNSUPPORTED, "a value is nested too deeply, or holds itself");
    }
    return render_spend(render, 1);
}

static void quote_character(Render *render, int32_t c, char quote, bool json) {
    static const char controls[] = "\n\r\t\b\f";
    const char *control = c && c < ' ' ? memchr(controls, c, json ? 5 : 3) : NULL;
    if (control || c == quote || c == '\\') {
        add_short(render, "\\%c", control ? "nrtbf"[control - controls] : c);
    } else if (json ? c >= ' ' && c <= 0x7F : character_is_printable(c)) {
        character_add(render, c);
    } else if (json && c > 0xFFFF) {
        add_short(render, "\\u%04x\\u%04x", 0xD7C0 + (c >> 10), 0xDC00 + (c & 0x3FF));
    } else {
        add_short(render, c > 0xFFFF ? "\\U%08x" : c > 0xFF || json ? "\\u%04x" : "\\x%02x", c);
    }
}

static void quote_string(Render *render, Text text, bool json) {
    bool doubled =
        json || (memchr(text.data, '\'', text.length) && !memchr(text.data, '"', text.length));
    add(render, doubled ? "\"" : "'");
    render_spend(render, text.length / 4);
    for (Text before, written; text.length && !render->stop;) {
        symbol_take(&text, &before, &written, NULL);
        while (before.length) {
            quote_character(render, character_take(&before), doubled ? '"' : '\'', json);
        }
        render_add(render, written);
    }
    add(render, doubled ? "\"" : "'");
}

static void print_within(Render *render, Object object, bool quoted, unsigned depth);

static void print_list(Render *render, Object object, unsigned depth) {
    static const char *const brackets[][2] = {
        [LIST_LIST] = {"[", "]"},
        [LIST_TUPLE] = {"(", ")"},
        [LIST_SET] = {"{", "}"},
        [LIST_KEYS] = {"dict_keys([", "])"},
        [LIST_VALUES] = {"dict_values([", "])"},
        [LIST_ITEMS] = {"dict_items([", "])"},
    };
    const List *list = object.list;
    if (!brackets[list->kind][0] || (list->kind == LIST_SET && !list->items.count)) {
        render_add(render,
                   object_text(render_derive(render, "repr", OPERANDS(object), GIVES_TEXT)));
        return;
    }
    add(render, brackets[list->kind][0]);
    EACH (const Object, item, list->items) {
        add(render, item == list->items.items ? "" : ", ");
        print_within(render, *item, true, depth);
    }
    add(render,
        list->kind == LIST_TUPLE && list->items.count == 1 && !list->base.unsure.kind ? "," : "");
    add(render, brackets[list->kind][1]);
}

static void print_dict(Render *render, Object dict, unsigned depth) {
    add(render, dict.dict->is_namespace ? "<Namespace {" : "{");
    EACH_ENTRY (entry, dict) {
        add(render, entry == dict.dict->entries.items ? "" : ", ");
        print_within(render, entry->key, true, depth);
        add(render, ": ");
        print_within(render, entry->value, true, depth);
    }
    add(render, dict.dict->is_namespace ? "}>" : "}");
}

static void print_within(Render *render, Object object, bool quoted, unsigned depth) {
    if (object.kind >= OBJECT_LIST && !may_descend(render, depth++)) {
        return;
    }
    if (object_unsure(object).kind) {
        render_note(render, object_unsure(object));
    }
    switch ((ObjectKind)object.kind) {
    case OBJECT_UNDEFINED:
    case OBJECT_NONE:
        add(render, object.kind ? "None" : quoted ? "Undefined" : "");
        break;
    case OBJECT_BOOL:
        add(render, object.integer ? "True" : "False");
        break;
    case OBJECT_INTEGER:
        add_short(render, "%" PRId64, object.integer);
        break;
    case OBJECT_FLOAT:
        number_print(render, object.real);
        break;
    case OBJECT_STRING:
    case OBJECT_UNKNOWN:
        if (quoted && object.kind == OBJECT_STRING) {
            quote_string(render, object_text(object), false);
        } else {
            render_add(render, object_text(object));
        }
        break;
    case OBJECT_LIST:
        print_list(render, object, depth);
        break;
    case OBJECT_DICT:
        print_dict(render, object, depth);
        break;
    case OBJECT_NATIVE:
        if (object.native->identity.kind == OBJECT_STRING && !object.native->class->call) {
            render_add(render, object_text(object.native->identity));
        } else if (object.native->class->contents) {
            print_within(render, render_contents(render, object), quoted, depth);
        } else { // Python prints an address
            render_add(render,
                       object_text(render_derive(render, "repr", OPERANDS(object), GIVES_TEXT)));
        }
    }
}

void render_print(Render *render, Object object) {
    print_within(render, object, false, 0);
}

void render_repr(Render *render, Object object) {
    print_within(render, object, true, 0);
}

// ---- JSON

typedef struct {
    Render *render;
    bool sorted, indented;
    Text indent;
} Dumper;

static void start_line(const Dumper *dumper, const char *separator, unsigned depth) {
    add(dumper->render, separator);
    add(dumper->render, dumper->indented ? "\n" : *separator ? " " : "");
    for (; dumper->indented && depth; depth--) {
        render_add(dumper->render, dumper->indent);
    }
}

static void dump(const Dumper *dumper, Object object, unsigned depth);

static void dump_container(const Dumper *dumper, Object container, unsigned depth) {
    Render *render = dumper->render;
    bool is_dict = container.kind == OBJECT_DICT;
    Object items = render_items(render, container);
    if (is_dict && dumper->sorted) {
        render_sort(render, items, object_items(render_items(render, container)), false);
    }
    if (object_unsure(items).kind) {
        render_note(render, object_unsure(items));
    }
    add(render, is_dict ? "{" : "[");
    EACH (const Object, item, items.list->items) {
        start_line(dumper, item == items.list->items.items ? "" : ",", depth + 1);
        if (is_dict) {
            add(render, item->kind == OBJECT_STRING ? "" : "\"");
            dump(dumper, *item, depth + 1);
            add(render, item->kind == OBJECT_STRING ? ": " : "\": ");
        }
        const Object *value = is_dict ? dict_find(container, *item) : item;
        dump(dumper, value ? *value : NONE, depth + 1);
    }
    if (items.list->items.count) {
        start_line(dumper, "", depth);
    }
    add(render, is_dict ? "}" : "]");
}

static void dump(const Dumper *dumper, Object object, unsigned depth) {
    Render *render = dumper->render;
    object = render_contents(render, object);
    if (!may_descend(render, depth)) {
        return;
    }
    if (object.kind == OBJECT_NONE || object.kind == OBJECT_BOOL) {
        add(render, object.kind == OBJECT_NONE ? "null" : object.integer ? "true" : "false");
    } else if (object.kind == OBJECT_FLOAT && !isfinite(object.real)) {
        add(render, isnan(object.real) ? "NaN" : object.real < 0 ? "-Infinity" : "Infinity");
    } else if (object_is_number(object)) {
        render_print(render, object);
    } else if (object.kind == OBJECT_UNKNOWN) {
        render_print(render, render_derive(render, "json", OPERANDS(object), GIVES_TEXT));
    } else if (object.kind == OBJECT_STRING) {
        quote_string(render, object_text(object), true);
    } else if (object.kind == OBJECT_DICT
                   ? !object.dict->is_namespace
                   : object.kind == OBJECT_LIST && object.list->kind <= LIST_TUPLE) {
        dump_container(dumper, object, depth);
    } else {
        render_fail(render, STOP_ERROR, "a value of type %s cannot be written as JSON",
                    object_type(object));
    }
}

Object render_json(Render *render, Object object, bool sorted, Object indent) {
    Dumper dumper = {render, sorted, object_is_given(indent), object_text(indent)};
    if (indent.kind == OBJECT_INTEGER) {
        dumper.indent = object_text(operate(render, OPERATOR_MULTIPLY, object_word(" "), indent));
    }
    size_t start = render->out.length;
    dump(&dumper, object, 0);
    return render_take(render, start);
}
