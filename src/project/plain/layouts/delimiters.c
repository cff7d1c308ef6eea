// The MySQL client's DELIMITER, under which a script defines its procedures.
#include "project/assets.h"
#include "project/plain/layouts/layout.h"

// The delimiter that the line sets, or nothing.
static Text delimiter_set_by(Text line) {
    Text rest = line;
    Text word = word_take(&rest);
    return word.data == line.data && text_is(word, "delimiter") && rest.length &&
                   ascii_is_space(*rest.data)
               ? text_trim(rest)
               : (Text){0};
}

bool delimiters_may_be_in(const Dialect *dialect, Text text) {
    return dialect->id == DIALECT_MYSQL && text_has_word(text, "delimiter");
}

const Source *delimiters_replace(Arena *arena, const Source *source) {
    Patchwork out = {arena, source, {0}, {0}};
    const char *text = source->text.data;
    Text delimiter = text_of(";");
    uint32_t done = 0;
    for (const char *at = text; *at; at += strspn(at, "\r\n")) {
        Text line = text_trim((Text){at, strcspn(at, "\r\n")});
        at += strcspn(at, "\r\n");
        Text set = delimiter_set_by(line);
        size_t length = set.length ? line.length : delimiter.length;
        Text end = {line.data + line.length - (length <= line.length ? length : 0), length};
        if (set.length ||
            (length <= line.length && !text_is(delimiter, ";") && text_equal(end, delimiter))) {
            patchwork_copy(&out, done, (uint32_t)(end.data - text));
            patchwork_add(&out, text_of(";"), (uint32_t)(end.data - text));
            done = (uint32_t)(end.data + end.length - text);
        }
        delimiter = set.length ? set : delimiter;
    }
    if (!done) {
        return source;
    }
    patchwork_copy(&out, done, (uint32_t)source->text.length);
    return patchwork_finish(&out);
}
