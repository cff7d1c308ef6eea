#include "base/source.h"

enum {
    // Shorter texts are scanned when a place in them is wanted, which is rare.
    INDEXED_LENGTH = 32 << 10,
    MARK_STEP = 512,
};

static bool ends_line(const char *at) {
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static const SourceMark first_mark = {.line = 1, .column = 1};

static SourceMark advance(const char *text, SourceMark mark, uint32_t from, uint32_t to) {
    for (uint32_t at = from; at < to; at++) {
        mark.column += (text[at] & 0xC0) != 0x80;
        if (ends_line(text + at)) {
            mark = (SourceMark){mark.line + 1, 1, at + 1};
        }
    }
    return mark;
}

void source_index_lines(Arena *arena, Source *source) {
    if (source->text.length < INDEXED_LENGTH) {
        return;
    }
    uint32_t steps = (uint32_t)(source->text.length / MARK_STEP);
    SourceMark *marks = NEW_ARRAY(arena, SourceMark, steps + 1);
    marks[0] = first_mark;
    for (uint32_t i = 0; i < steps; i++) {
        marks[i + 1] = advance(source->text.data, marks[i], i * MARK_STEP, (i + 1) * MARK_STEP);
    }
    source->marks = marks;
}

Source *source_new(Arena *arena, const char *path, Text text) {
    Source *source = NEW(arena, Source);
    source->path = path;
    source->text = text;
    source_index_lines(arena, source);
    return source;
}

// How many segments start at or before `offset`.
static uint32_t segments_up_to(const Source *source, uint32_t offset) {
    uint32_t low = 0;
    for (uint32_t high = source->segments.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (source->segments.items[middle].offset <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint32_t origin_offset(const Source *source, uint32_t offset) {
    uint32_t before = segments_up_to(source, offset);
    if (!before) {
        return 0;
    }
    const SourceSegment *segment = &source->segments.items[before - 1];
    offset = segment->origin_offset + (segment->verbatim ? offset - segment->offset : 0);
    return offset < source->origin->text.length ? offset : (uint32_t)source->origin->text.length;
}

Span span_origin(Span span) {
    return span_traced_to(span, NULL);
}

Span span_traced_to(Span span, const Source *source) {
    while (span.source && span.source != source && span.source->origin) {
        uint32_t start = origin_offset(span.source, span.start);
        uint32_t end = origin_offset(span.source, span.end);
        span = (Span){span.source->origin, start, end < start ? start : end};
    }
    return span;
}

Location span_locate(Span span) {
    span = span_origin(span);
    if (!span.source) {
        return (Location){0};
    }
    const Source *source = span.source;
    const char *text = source->text.data;
    uint32_t step = source->marks ? span.start / MARK_STEP : 0;
    SourceMark mark =
        advance(text, step ? source->marks[step] : first_mark, step * MARK_STEP, span.start);
    uint32_t end = span.start;
    while (end - span.start < MARK_STEP && text[end] && text[end] != '\r' && text[end] != '\n') {
        end++;
    }
    // The place may be between the two bytes of a CRLF.
    end -= end > mark.line_start && text[end - 1] == '\r';
    return (Location){.path = source->path,
                      .line = mark.line,
                      .column = mark.column,
                      .line_text = {text + mark.line_start, end - mark.line_start},
                      .offset = (end < span.start ? end : span.start) - mark.line_start};
}

Source *source_at(Arena *arena, Text text, Span at) {
    Text copy = {text_copy(arena, text), text.length};
    if (!at.source) {
        return source_new(arena, NULL, copy);
    }
    // Places in it are located in its origin, so it needs no marks.
    SourceSegment whole = {.origin_offset = at.start};
    Source source = {at.source->path, copy, at.source,
                     .segments = {arena_copy(arena, &whole, sizeof whole), 1, 1}};
    return arena_copy(arena, &source, sizeof source);
}
