// The state of a render: its faults and limits, its decisions, and the symbols that it makes.
#include "template/builtins.h"

enum {
    MOST_FRAMES_SHOWN = 8,
    BYTES_PER_STEP = 64,
};

void render_free(Render *render) {
    buffer_free(&render->out);
}

// ---- Faults and limits

// A macro of our own has no file to look at, so its caller is blamed.
static bool is_shown(Span span) {
    return span.source && span.source->path;
}

Object render_fail(Render *render, Stop stop, const char *format, ...) {
    if (render->stop) {
        return UNDEFINED;
    }
    Arena *arena = render->worker->arena;
    va_list arguments;
    va_start(arguments, format);
    Buffer message = {0};
    buffer_add_string(
        &message,
        text_excerpt(render->arena, text_of(text_vformat(render->arena, format, arguments)), 300));
    va_end(arguments);
    Span at = render->at;
    unsigned shown = 0;
    for (const Frame *frame = render->frame; frame; frame = frame->outer) {
        Location call = span_locate(frame->call);
        if (!is_shown(at)) {
            at = frame->call;
        } else if (frame->macro && call.path && (shown++ < MOST_FRAMES_SHOWN || !frame->outer)) {
            buffer_format(&message, ", in the macro %s called at %s:%u:%u", frame->macro->text,
                          call.path, call.line, call.column);
        }
    }
    at = is_shown(at) ? at : render->entered;
    Diagnostic fault = {stop == STOP_UNSUPPORTED ? SEVERITY_WARNING : SEVERITY_ERROR,
                        "template",
                        NULL,
                        at,
                        buffer_finish(&message, arena).data,
                        NULL};
    render->fault = arena_copy(arena, &fault, sizeof fault);
    render->stop = stop;
    return UNDEFINED;
}

Object render_fail_undefined(Render *render, Object undefined) {
    return undefined.missing
               ? render_fail(render, STOP_ERROR, "%s is undefined", undefined.missing->text)
               : render_fail(render, STOP_ERROR, "this value is undefined");
}

bool render_spend(Render *render, uint64_t steps) {
    render->steps += steps < MOST_STEPS ? steps : MOST_STEPS;
    if (render->steps >= MOST_STEPS) {
        render_fail(render, STOP_UNSUPPORTED, "the template takes more than %d steps", MOST_STEPS);
    } else if (render->arena->reserved - render->memory_before > MOST_RENDER_MEMORY) {
        render_fail(render, STOP_UNSUPPORTED, "the template takes more than %d MiB",
                    MOST_RENDER_MEMORY >> 20);
    }
    return !render->stop;
}

// ---- Texts

void render_add(Render *render, Text text) {
    if (render->out.length + text.length > LONGEST_OUTPUT) {
        render_fail(render, STOP_UNSUPPORTED, "the template makes more than %d MiB of text",
                    LONGEST_OUTPUT >> 20);
        return;
    }
    render->steps += text.length / BYTES_PER_STEP;
    buffer_add(&render->out, text);
}

Object render_take(Render *render, size_t start) {
    size_t length = render->out.length - start;
    render->out.length = start;
    return length && !render->stop
               ? object_string((Text){
                     text_copy(render->arena, (Text){render->out.data + start, length}), length})
               : object_word("");
}

Object render_string(Render *render, Object object) {
    if (object.kind == OBJECT_STRING || object.kind == OBJECT_UNKNOWN) {
        object.kind = OBJECT_STRING;
        return object;
    }
    size_t start = render->out.length;
    render_print(render, object);
    return render_take(render, start);
}

Object render_format(Render *render, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(render->arena, format, arguments);
    va_end(arguments);
    return object_word(text);
}

// ---- Symbols

Symbol object_symbol(Object object) {
    Symbol symbol = {0};
    Text text = object_text(object);
    return object.symbolic && symbol_find(text, &symbol).length == text.length ? symbol
                                                                               : (Symbol){0};
}

Object render_symbol(Render *render, Summary summary, unsigned gives) {
    if (summary.too_large) {
        return render_fail(render, STOP_UNSUPPORTED, "a value is too large, or holds itself");
    }
    if (summary.has_code) {
        return render_fail(render, STOP_UNSUPPORTED, "it is not known which macro is meant");
    }
    if (summary.unseen) {
        return render_fail(render, STOP_UNSUPPORTED, "it is not known which part of %s is meant",
                           summary.unseen);
    }
    render->hides_query |= summary.has_query && !(gives & GIVES_NUMBER);
    summary.symbol.traits |= gives & GIVES_NUMBER ? SYMBOL_NUMBER : 0;
    summary.symbol.label = summary.symbol.label.length ? summary.symbol.label : text_of("value");
    return (gives & GIVES_TEXT ? object_unknown_text : object_unknown)(render->arena,
                                                                       summary.symbol);
}

Object render_derive(Render *render, const char *operation, Objects operands, unsigned gives) {
    Summary summary = {.symbol.hash = hash_text(text_of(operation))};
    EACH (const Object, operand, operands) {
        summary_add(&summary, *operand);
    }
    render_spend(render, summary.visits);
    return render_symbol(render, summary, gives);
}

Object render_input(Render *render, const char *label, unsigned traits) {
    Symbol symbol = {text_of(label), hash_text(text_of(label)), traits, 0};
    return (traits & SYMBOL_WORD ? object_unknown_text : object_unknown)(render->arena, symbol);
}

void summary_add_arguments(Summary *summary, const Arguments *arguments) {
    EACH (const Object, argument, arguments->positional) {
        summary_add(summary, *argument);
    }
    EACH (const Keyword, keyword, arguments->keywords) {
        summary->symbol.hash = hash_pair(summary->symbol.hash, keyword->name->hash);
        summary_add(summary, keyword->value);
    }
}

void render_note(Render *render, Object object) {
    summary_add(&render->notes, object);
}

// ---- Decisions

bool is_about_columns(Object object) {
    return object.kind == OBJECT_UNKNOWN &&
           (object_symbol(object).traits & (SYMBOL_COLUMNS | SYMBOL_EACH)) == SYMBOL_COLUMNS;
}

Object render_known(const Render *render, Object object) {
    for (uint32_t i = 0; object.symbolic && i < render->equations.count; i++) {
        if (text_equal(object_text(render->equations.items[i].key), object_text(object))) {
            return render->equations.items[i].value;
        }
    }
    return object;
}

static const Decision *find_decision(const Decisions *decisions, uint32_t count, Object condition) {
    for (uint32_t i = 0; i < count; i++) {
        if (text_equal(object_text(decisions->items[i].condition), object_text(condition))) {
            return &decisions->items[i];
        }
    }
    return NULL;
}

// Follows the decisions that an earlier pass left, and beyond them takes `usual`.
static bool next_decision(Render *render, Decisions *decisions, uint32_t *decided, Object condition,
                          bool usual) {
    if (*decided == decisions->count) {
        PUSH(render->arena, *decisions, (Decision){condition, usual, render->at});
    }
    decisions->items[*decided].condition = condition;
    return decisions->items[(*decided)++].taken;
}

bool render_decide(Render *render, Object condition) {
    if (!render_spend(render, 1 + render->decided)) {
        return false;
    }
    Iteration *innermost = object_symbol(condition).traits & SYMBOL_EACH ? render->iteration : NULL;
    const Decision *made = find_decision(&render->decisions, render->decided, condition);
    for (const Iteration *each = innermost; each && !made; each = each->outer) {
        made = find_decision(&each->decisions, each->decided, condition);
    }
    if (made || !innermost) {
        return made ? made->taken
                    : next_decision(render, &render->decisions, &render->decided, condition, false);
    }
    bool taken = next_decision(render, &innermost->decisions, &innermost->decided, condition, true);
    render_note(render, condition);
    render_note(render, object_bool(taken));
    return taken;
}

bool render_truth(Render *render, Object object) {
    object = render_known(render, object);
    switch (object.kind) {
    case OBJECT_UNDEFINED:
    case OBJECT_NONE:
        return false;
    case OBJECT_STRING:
    case OBJECT_UNKNOWN: {
        Symbol symbol = object_symbol(object);
        // A name is not empty, unless it comes from a variable that is set so.
        bool open =
            symbol.label.data && (symbol.traits & (SYMBOL_WORD | SYMBOL_VARIABLE)) != SYMBOL_WORD;
        if (!open && object.symbolic && !symbol.label.data) { // it may be nothing but symbols
            Text rest = object_text(object);
            Text before;
            for (Text written; symbol_take(&rest, &before, &written, NULL) && !before.length;) {
            }
            object = before.length ? object : render_derive(render, "bool", OPERANDS(object), 0);
            open = !before.length;
        }
        return open ? render_decide(render, object) : object.length > 0;
    }
    case OBJECT_LIST:
    case OBJECT_DICT:
        if (object.kind == OBJECT_LIST ? object.list->kind == LIST_GENERATOR
                                       : object.dict->is_namespace) {
            return true;
        }
        return !render_equal(render, render_length(render, object), object_integer(0));
    case OBJECT_NATIVE:
        return true;
    default:
        return object_real(object) != 0;
    }
}

bool render_equal(Render *render, Object a, Object b) {
    Object result = compare(render, OPERATOR_EQUAL, a, b);
    return result.kind == OBJECT_BOOL ? result.integer : render_truth(render, result);
}
