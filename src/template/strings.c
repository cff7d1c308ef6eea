// Python's methods of strings. Those that SQL is commonly passed through keep the text around its
// symbols.
#include "template/builtins.h"

Object string_call(Render *render, const char *method, Object self, Objects arguments) {
    const Builtin *builtin = method_find(self, intern_string(render->worker, method));
    return render->stop
               ? object_word("")
               : builtin_call(render, builtin, self, &(Arguments){.positional = arguments});
}

void add_changed_symbol(const Call *call, Text written, bool keeps_kind) {
    Call own = *call;
    own.self = object_string(written);
    Symbol symbol = object_symbol(call_unknown(&own, GIVES_TEXT));
    symbol.traits |=
        keeps_kind ? object_symbol(own.self).traits & (SYMBOL_WORD | SYMBOL_NUMBER) : 0;
    char text[SYMBOL_SIZE];
    render_add(call->render, (Text){text, symbol_write(symbol, text)});
}

// Whether each of the first arguments is a string, or is left out where it may be.
static bool has_strings(Call *call, unsigned required, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (call->at[i].kind != OBJECT_STRING && (i < required || object_is_given(call->at[i]))) {
            call_expected(call, "a string", call->at[i]);
        }
    }
    return !call->render->stop;
}

static int64_t integer_or(Call *call, unsigned index, int64_t otherwise) {
    Object value = call->at[index];
    if (value.kind == OBJECT_INTEGER || value.kind == OBJECT_BOOL) {
        return value.integer;
    }
    if (call->given >> index & 1) {
        call_expected(call, "an integer", value);
    }
    return otherwise;
}

static const char *find(Text text, Text part, bool last) {
    if (!last || !part.length) {
        return last ? text.data + text.length
                    : memmem(text.data, text.length, part.data, part.length);
    }
    for (size_t end = text.length; end >= part.length; end--) {
        if (!memcmp(text.data + end - part.length, part.data, part.length)) {
            return text.data + end - part.length;
        }
    }
    return NULL;
}

static Text text_from(Text text, const char *start) {
    return (Text){start, text.length - (size_t)(start - text.data)};
}

static Text text_until(Text text, const char *end) {
    return (Text){text.data, (size_t)(end - text.data)};
}

// The last character of a text that is not empty.
static Text last_character(Text text) {
    size_t at = text.length - 1;
    while (at && (text.data[at] & 0xC0) == 0x80) {
        at--;
    }
    return text_from(text, text.data + at);
}

// ---- Stripping and splitting

static bool is_stripped(Text character, Object set) {
    return object_is_given(set) ? find(object_text(set), character, false) != NULL
                                : character_is_space(character_take(&character));
}

static Text strip_text(Text text, Object set, bool left, bool right) {
    while (left && text.length && is_stripped((Text){text.data, text_advance(text, 1)}, set)) {
        text = text_from(text, text.data + text_advance(text, 1));
    }
    while (right && text.length && is_stripped(last_character(text), set)) {
        text = text_until(text, last_character(text).data);
    }
    return text;
}

// Whether a symbol that is a name or a number cannot hold any of these characters.
static bool is_clear_of(Symbol symbol, Text characters) {
    bool clear = symbol.traits & (SYMBOL_WORD | SYMBOL_NUMBER);
    for (size_t i = 0; i < characters.length; i++) {
        clear &= strchr("\"'`\n\r\t", characters.data[i]) != NULL ||
                 (characters.data[i] == '.' && symbol.traits & SYMBOL_WORD);
    }
    return clear;
}

static Object strip(Call *call) {
    Render *render = call->render;
    if (call->at[0].symbolic) {
        return call_unknown(call, GIVES_TEXT);
    }
    Text whole = object_text(render_known(render, call->self));
    bool left = call->name[0] != 'r';
    bool right = call->name[0] != 'l';
    Text rest = has_strings(call, 0, 1) ? strip_text(whole, call->at[0], left, right) : whole;
    if (!call->self.symbolic) {
        return object_string(rest);
    }
    size_t start = render->out.length;
    const char *first = rest.data;
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&rest, &before, &written, &symbol);) {
        render_add(render, before);
        if (((left && written.data == first) || (right && !rest.length)) &&
            !is_clear_of(symbol, object_text(call->at[0]))) {
            add_changed_symbol(call, written, true);
        } else {
            render_add(render, written);
        }
    }
    render_add(render, before);
    return render_take(render, start);
}

// Takes the next piece off one end of `rest`. False if no separator is left.
static bool split_once(Text *rest, Object separator, bool from_right, Text *piece) {
    const char *start =
        object_is_given(separator) ? find(*rest, object_text(separator), from_right) : NULL;
    size_t length = separator.length;
    for (Text scan = *rest; !object_is_given(separator) && scan.length && !start;) {
        Text character =
            from_right ? last_character(scan) : (Text){scan.data, text_advance(scan, 1)};
        scan = from_right ? text_until(scan, character.data)
                          : text_from(scan, character.data + character.length);
        start = is_stripped(character, NONE) ? character.data : NULL;
        length = character.length;
    }
    if (start) {
        Text sides[] = {text_until(*rest, start), text_from(*rest, start + length)};
        *piece = sides[from_right];
        *rest = sides[!from_right];
    }
    return start != NULL;
}

static bool has_only_clear_symbols(Text rest, Text characters) {
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&rest, &before, &written, &symbol);) {
        if (!is_clear_of(symbol, characters)) {
            return false;
        }
    }
    return true;
}

static Object split(Call *call) {
    Render *render = call->render;
    Object separator = call->at[0];
    Text rest = object_text(render_known(render, call->self));
    if (separator.symbolic || call->at[1].symbolic ||
        !has_only_clear_symbols(rest, separator.length ? object_text(separator) : text_of(" "))) {
        return call_unknown(call, 0);
    }
    if (!has_strings(call, 0, 1) || (separator.kind == OBJECT_STRING && !separator.length)) {
        return render_fail(render, STOP_ERROR, "the separator is empty");
    }
    bool from_right = call->name[0] == 'r';
    bool by_space = !object_is_given(separator);
    Object list = render_list(render, LIST_LIST);
    rest = strip_text(rest, NONE, by_space && !from_right, by_space && from_right);
    Text piece;
    for (int64_t most = integer_or(call, 1, -1);
         most && render_spend(render, 1) && split_once(&rest, separator, from_right, &piece);
         most -= most > 0) {
        PUSH(render->arena, list.list->items, object_string(piece));
        rest = strip_text(rest, NONE, by_space && !from_right, by_space && from_right);
    }
    if (rest.length || !by_space) {
        PUSH(render->arena, list.list->items, object_string(rest));
    }
    return from_right ? render_slice(render, list, (Object[]){NONE, NONE, object_integer(-1)})
                      : list;
}

static Object split_lines(Call *call) {
    Object lines = render_list(call->render, LIST_LIST);
    bool keeps = render_truth(call->render, call->at[0]);
    Text rest = object_text(call->self);
    for (const char *start = rest.data; rest.length;) {
        const char *end = rest.data;
        int32_t c = character_take(&rest);
        bool breaks = (c >= '\n' && c <= '\r') || (c >= 0x1C && c <= 0x1E) || c == 0x85 ||
                      c == 0x2028 || c == 0x2029;
        if (c == '\r' && text_starts_with(rest, "\n")) {
            character_take(&rest);
        }
        if (breaks || !rest.length) {
            PUSH(call->render->arena, lines.list->items,
                 object_string(
                     (Text){start, (size_t)((breaks && !keeps ? end : rest.data) - start)}));
            start = rest.data;
        }
    }
    return lines;
}

static Object partition(Call *call) {
    bool from_right = call->name[0] == 'r';
    Text rest = object_text(call->self);
    Text piece = rest;
    if (!has_strings(call, 1, 1) || !call->at[0].length) {
        return render_fail(call->render, STOP_ERROR, "the separator is empty");
    }
    bool found = split_once(&rest, call->at[0], from_right, &piece);
    Object ends[] = {object_string(piece), object_string(found ? rest : text_of(""))};
    Object parts =
        render_pair(call->render, ends[from_right], found ? call->at[0] : object_word(""));
    PUSH(call->render->arena, parts.list->items, ends[!from_right]);
    return parts;
}

Object string_join(Render *render, Object separator, Object iterable) {
    Object items = render_items(render, iterable);
    size_t start = render->out.length;
    bool first = true;
    if (object_unsure(items).kind) {
        render_note(render, object_unsure(items));
    }
    EACH (const Object, item, items.list->items) {
        // One that stands for many is printed twice, to show what comes between them.
        for (int turn = may_repeat(items, *item); turn >= 0; turn--) {
            render_print(render, first ? UNDEFINED : separator);
            render_print(render, *item);
            first = false;
        }
    }
    return render_take(render, start);
}

static Object join(Call *call) {
    Object items = render_items(call->render, call->at[0]);
    EACH (const Object, item, items.list->items) {
        if (item->kind != OBJECT_STRING && item->kind != OBJECT_UNKNOWN) {
            return call_expected(call, "strings", *item);
        }
    }
    return string_join(call->render, call->self, items);
}

// ---- Searching and replacing

static void add_replaced(Call *call, Text rest, int64_t most) {
    Render *render = call->render;
    Text old = object_text(call->at[0]);
    for (const char *at; most && render_spend(render, 1) && (at = find(rest, old, false));
         most -= most > 0) {
        render_add(render, text_until(rest, at));
        render_add(render, object_text(call->at[1]));
        rest = text_from(rest, at + old.length);
        if (!old.length) { // it is found between any two characters
            most = rest.length ? most : 1;
            render_add(render, (Text){rest.data, text_advance(rest, 1)});
            rest = text_from(rest, rest.data + text_advance(rest, 1));
        }
    }
    render_add(render, rest);
}

static Object replace(Call *call) {
    Render *render = call->render;
    Object self = render_known(render, call->self);
    call->at[1] =
        call->at[1].kind == OBJECT_UNKNOWN ? render_string(render, call->at[1]) : call->at[1];
    if (call->at[0].symbolic || call->at[2].symbolic ||
        (self.symbolic && (call->given & 4 || !call->at[0].length))) {
        return call_unknown(call, GIVES_TEXT);
    }
    size_t start = render->out.length;
    Text rest = object_text(self);
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&rest, &before, &written, &symbol);) {
        add_replaced(call, before, -1);
        if (is_clear_of(symbol, object_text(call->at[0]))) {
            render_add(render, written);
        } else {
            Text put = object_text(call->at[1]);
            add_changed_symbol(call, written, word_take(&put).length == call->at[1].length);
        }
    }
    if (has_strings(call, 2, 2)) {
        add_replaced(call, before, integer_or(call, 2, -1));
    }
    return render_take(render, start);
}

// The part of the string that the arguments after the first pick.
static Text window(Call *call) {
    Object bounds[] = {call->given & 2 ? call->at[1] : NONE, call->given & 4 ? call->at[2] : NONE,
                       NONE};
    return object_text(call->given & 6 ? render_slice(call->render, call->self, bounds)
                                       : call->self);
}

static Object search(Call *call) {
    Text part = window(call);
    const char *at =
        has_strings(call, 1, 1) ? find(part, object_text(call->at[0]), call->name[0] == 'r') : NULL;
    if (!at && strstr(call->name, "index")) {
        return render_fail(call->render, STOP_ERROR, "the string has no such part");
    }
    return object_integer(at ? (int64_t)text_characters(text_until(object_text(call->self), at))
                             : -1);
}

static Object count(Call *call) {
    Text rest = window(call);
    Text part = object_text(call->at[0]);
    int64_t found =
        has_strings(call, 1, 1) && !part.length ? (int64_t)text_characters(rest) + 1 : 0;
    for (const char *at; part.length && (at = find(rest, part, false)); found++) {
        rest = text_from(rest, at + part.length);
    }
    return object_integer(found);
}

static bool has_affix(Text text, Text affix, bool at_end) {
    return affix.length <= text.length &&
           text_equal(affix,
                      (Text){text.data + (at_end ? text.length - affix.length : 0), affix.length});
}

// The text before the first symbol, or after the last.
static Text known_end(Text rest, bool at_end) {
    Text before;
    for (Text written; symbol_take(&rest, &before, &written, NULL) && at_end;) {
    }
    return before;
}

static Object starts_or_ends(Call *call) {
    bool at_end = call->name[0] == 'e';
    bool several = call->at[0].kind == OBJECT_LIST && call->at[0].list->kind == LIST_TUPLE;
    call->self = render_known(call->render, call->self);
    if (object_has_unknown(call->at[0]) || call->at[1].symbolic || call->at[2].symbolic ||
        (call->self.symbolic && call->given & 6)) {
        return call_unknown(call, GIVES_NUMBER);
    }
    Text known = known_end(window(call), at_end);
    Objects affixes = several ? object_items(call->at[0]) : (Objects){call->at, 1, 0};
    bool open = false;
    EACH (const Object, affix, affixes) {
        if (affix->kind != OBJECT_STRING) {
            return call_expected(call, "a string", *affix);
        }
        if (has_affix(known, object_text(*affix), at_end)) {
            return object_bool(true);
        }
        open |= call->self.symbolic && has_affix(object_text(*affix), known, at_end);
    }
    return open ? call_unknown(call, GIVES_NUMBER) : object_bool(false);
}

static Object remove_affix(Call *call) {
    bool at_end = !strcmp(call->name, "removesuffix");
    Text text = object_text(call->self);
    size_t length = has_strings(call, 1, 1) && has_affix(text, object_text(call->at[0]), at_end)
                        ? call->at[0].length
                        : 0;
    return object_string((Text){text.data + (at_end ? 0 : length), text.length - length});
}

// ---- Laying out

static Object pad(Call *call) {
    Render *render = call->render;
    Text text = object_text(call->self);
    int64_t width = integer_or(call, 0, 0);
    int64_t room = width > 0 ? width - (int64_t)text_characters(text) : 0;
    char side = call->name[0];
    Text fill = call->given & 2 ? object_text(call->at[1]) : text_of(side == 'z' ? "0" : " ");
    if (text_characters(fill) != 1 || !call->given) {
        return call_expected(call, "a width and one character", call->at[1]);
    }
    size_t start = render->out.length;
    if (side == 'z' && text.length && strchr("+-", *text.data)) {
        render_add(render, (Text){text.data, 1});
        character_take(&text);
    }
    int64_t left = side == 'l' ? 0 : side == 'c' ? room / 2 + (room & width & 1) : room;
    for (int64_t i = 0; i <= (room > 0 ? room : 0) && render_spend(render, 1); i++) {
        render_add(render, i == (room > 0 ? left : 0) ? text : fill);
    }
    return render_take(render, start);
}

static Object format(Call *call) {
    return format_braces(call->render, call->self, &call->rest);
}

const Builtin string_methods[] = {
    {"strip", "chars", strip, TAKES_UNKNOWN},
    {"startswith", "prefix start end", starts_or_ends, TAKES_UNKNOWN},
    {"endswith", "suffix start end", starts_or_ends, TAKES_UNKNOWN},
    {"replace", "old new count", replace, TAKES_UNKNOWN},
    {"split", "sep maxsplit", split, TAKES_UNKNOWN},
    {"join", "items", join, TAKES_UNKNOWN},
    {"format", "*", format, TAKES_UNKNOWN},
    {"lstrip", "chars", strip, TAKES_UNKNOWN},
    {"rstrip", "chars", strip, TAKES_UNKNOWN},
    {"rsplit", "sep maxsplit", split, TAKES_UNKNOWN},
    {"splitlines", "keepends", split_lines, 0},
    {"partition", "sep", partition, 0},
    {"rpartition", "sep", partition, 0},
    {"find", "sub start end", search, GIVES_NUMBER},
    {"rfind", "sub start end", search, GIVES_NUMBER},
    {"index", "sub start end", search, GIVES_NUMBER},
    {"rindex", "sub start end", search, GIVES_NUMBER},
    {"count", "sub start end", count, GIVES_NUMBER},
    {"removeprefix", "prefix", remove_affix, GIVES_TEXT},
    {"removesuffix", "suffix", remove_affix, GIVES_TEXT},
    {"ljust", "width fillchar", pad, GIVES_TEXT},
    {"rjust", "width fillchar", pad, GIVES_TEXT},
    {"center", "width fillchar", pad, GIVES_TEXT},
    {"zfill", "width", pad, GIVES_TEXT},
    {"encode", "*", call_unmodelled, 0},
    {"expandtabs", "*", call_unmodelled, 0},
    {"format_map", "*", call_unmodelled, 0},
    {"maketrans", "*", call_unmodelled, 0},
    {"translate", "*", call_unmodelled, 0},
    {0},
};
