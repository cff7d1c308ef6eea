// Source text, and places in it.
#pragma once

#include "base/text.h"
#include "base/vector.h"

typedef struct Source Source;

// From `offset` on, a rendered text comes from `origin_offset` of its origin: byte for byte if
// `verbatim`, or else as the expansion of the macro that stands there.
typedef struct {
    uint32_t offset, origin_offset;
    bool verbatim;
} SourceSegment;

// How far a reader has come at some offset.
typedef struct {
    uint32_t line, column, line_start;
} SourceMark;

struct Source {
    const char *path; // as shown to the user: relative to the project
    Text text;        // UTF-8, followed by a NUL, shorter than 4 GiB
    // For a rendered text: what the user wrote, and how the two line up (by rising offset).
    const Source *origin;
    VECTOR(SourceSegment) segments;
    // At even steps through a long text, so that locating is quick. See source_index_lines.
    const SourceMark *marks;
};

// Bytes [start, end) of a source. A zeroed Span is nowhere.
typedef struct {
    const Source *source;
    uint32_t start, end;
} Span;

// Where the user should look. Lines and columns count from 1, columns in characters.
typedef struct {
    const char *path; // NULL for nowhere
    uint32_t line, column;
    Text line_text;  // without its line break; a long one ends some way past the place
    uint32_t offset; // of the place within line_text
} Location;

// `text` is kept, not copied.
Source *source_new(Arena *arena, const char *path, Text text);
// A copy of a text that is all placed at `at`, which may be nowhere.
Source *source_at(Arena *arena, Text text, Span at);
// Call before sharing a source that is put together by other means than source_new.
void source_index_lines(Arena *arena, Source *source);

static inline Span span_of(const Source *source) {
    return (Span){source, 0, (uint32_t)source->text.length};
}

static inline Text span_text(Span span) {
    return span.source ? (Text){span.source->text.data + span.start, span.end - span.start}
                       : (Text){"", 0};
}

// The same place in the text that the user wrote.
Span span_origin(Span span);
// The same in `source`, if the span's text was made from that.
Span span_traced_to(Span span, const Source *source);
// Locates the span's start in the text that the user wrote. LF, CRLF and CR each end a line.
Location span_locate(Span span);
