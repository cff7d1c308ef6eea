// What the finders of each kind of use share.
#include "project/effects/state.h"

enum {
    MOST_STEPS = 4 << 20,
    MORE_STEPS_FOR_A_MODEL = 256,
};

Use *use_add(const Place *place, UseKind kind, const Name *name) {
    const Cursor *cursor = &place->cursor;
    Use use = {.kind = kind,
               .name = name,
               .at = {cursor->rest.source, cursor->current.start, cursor->current.end}};
    PUSH(cursor->worker->arena, place->activity->uses, use);
    return &place->activity->uses.items[place->activity->uses.count - 1];
}

bool activity_has_use(const Activity *activity, UseKind kind) {
    EACH (const Use, use, activity->uses) {
        if (use->kind == kind) {
            return true;
        }
    }
    return false;
}

// A template's loop gives several statements for one place, so the rendered text tells their order.
int compare_spans(Span a, Span b) {
    while (a.source && a.source->origin && span_traced_to(b, a.source).source != a.source) {
        a = span_traced_to(a, a.source->origin);
    }
    b = span_traced_to(b, a.source);
    int order = strcmp(a.source && a.source->path ? a.source->path : "",
                       b.source && b.source->path ? b.source->path : "");
    return order ? order : (a.start > b.start) - (a.start < b.start);
}

uint32_t spans_before(const void *items, uint32_t count, size_t size, Span text) {
    uint32_t start = 0;
    for (uint32_t end = count; start < end;) {
        uint32_t middle = (start + end) / 2;
        bool before = compare_spans(*(const Span *)((const char *)items + middle * size), text) < 0;
        start = before ? middle + 1 : start;
        end = before ? end : middle;
    }
    return start;
}

static void take_last_word(const Cursor *cursor, void *name) {
    *(const Name **)name = cursor_word(cursor);
}

const Name *cursor_name_in_string(const Cursor *cursor) {
    const Name *name = NULL;
    if (cursor->current.kind == LEXEME_STRING) {
        cursor_walk(cursor_inside(cursor), false, take_last_word, &name);
    }
    return name;
}

bool effects_may_spend(Effects *effects, size_t steps) {
    effects->steps += steps;
    return effects->steps <=
           MOST_STEPS + (size_t)MORE_STEPS_FOR_A_MODEL * effects->project->models.count;
}
