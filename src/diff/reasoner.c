// What all the kinds of reason share.
#include "diff/reasoner.h"
#include "files/decode.h"

Reason *add_reason(Verdict *verdict, const Name *column, Span at, const char *format, ...) {
    Arena *arena = verdict->worker->arena;
    va_list arguments;
    va_start(arguments, format);
    Reason reason = {text_vformat(arena, format, arguments), column, at, {0}};
    va_end(arguments);
    if (strstr(reason.message, DECODE_MARK)) { // the two texts may look the same
        reason.message = text_format(arena, "%s (it has a byte that is not UTF-8)", reason.message);
    }
    PUSH(arena, verdict->change->reasons, reason);
    return &verdict->change->reasons.items[verdict->change->reasons.count - 1];
}

Span span_first_difference(Span before, Span after) {
    Text was = span_text(before);
    Text is = span_text(after);
    size_t old_at = 0;
    size_t at = 0;
    while (at < is.length && old_at < was.length) {
        bool spaces[] = {ascii_is_space(was.data[old_at]), ascii_is_space(is.data[at])};
        if (!spaces[0] && !spaces[1] && was.data[old_at] != is.data[at]) {
            return (Span){after.source, after.start + (uint32_t)at, after.start + (uint32_t)at};
        }
        old_at += spaces[0] || !spaces[1];
        at += spaces[1] || !spaces[0];
    }
    return after;
}
