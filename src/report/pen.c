#include "report/pen.h"

#include "base/character.h"

#include <stdio.h>

enum {
    WRAP_WIDTH = 100,
};

Pen pen_for(const Report *report, Buffer *out) {
    const char *root = report->project ? report->project->root : NULL;
    return (Pen){.out = out, .root = root, .color = report->color, .all = report->all};
}

// Adds the text to `out`, if there is one, and returns its width.
static uint32_t add_safely(Buffer *out, Text text) {
    uint32_t width = 0;
    size_t written = 0;
    for (size_t at = 0; at < text.length;) {
        Character character = character_at(text, at);
        if (!character.unsafe) {
            width += character.width;
            at += character.length;
            continue;
        }
        char escape[16];
        int length = character.code < 0x80 || character.invalid
                         ? snprintf(escape, sizeof escape, "\\x%02x", character.code)
                         : snprintf(escape, sizeof escape, "\\u%04x", character.code);
        if (out) {
            buffer_add(out, (Text){text.data + written, at - written});
            buffer_add_string(out, escape);
        }
        width += (uint32_t)length;
        written = at += character.length;
    }
    if (out) {
        buffer_add(out, (Text){text.data + written, text.length - written});
    }
    return width;
}

uint32_t pen_width(Text text) {
    return add_safely(NULL, text);
}

Text pen_visible(Arena *arena, Text text) {
    Buffer visible = {0};
    add_safely(&visible, text);
    return buffer_finish(&visible, arena);
}

void pen_pad(Pen *pen, uint32_t width) {
    for (; pen->width < width; pen->width++) {
        buffer_add_char(pen->out, ' ');
    }
}

void pen_text(Pen *pen, Ink ink, Text text) {
    static const char *const codes[] = {
        [INK_BOLD] = "\033[1m",   [INK_DIM] = "\033[2m",     [INK_RED] = "\033[31m",
        [INK_GREEN] = "\033[32m", [INK_YELLOW] = "\033[33m", [INK_CYAN] = "\033[36m",
    };
    if (!text.length) {
        return;
    }
    pen_pad(pen, pen->indent);
    bool colored = pen->color && ink != INK_PLAIN;
    buffer_add_string(pen->out, colored ? codes[ink] : "");
    pen->width += add_safely(pen->out, text);
    buffer_add_string(pen->out, colored ? "\033[0m" : "");
}

PRINTF_LIKE(3, 0)
static void pen_vformat(Pen *pen, Ink ink, const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        out_of_memory();
    }
    pen_text(pen, ink, text_of(text));
    free(text);
}

void pen_format(Pen *pen, Ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pen_vformat(pen, ink, format, arguments);
    va_end(arguments);
}

void pen_end(Pen *pen) {
    buffer_add_char(pen->out, '\n');
    pen->width = 0;
}

void pen_line(Pen *pen, Ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pen_vformat(pen, ink, format, arguments);
    va_end(arguments);
    pen_end(pen);
}

uint32_t pen_shown(const Pen *pen, uint32_t count, uint32_t most) {
    // Saying "1 more" takes as much room as showing it.
    return pen->all || count <= most + 1 ? count : most;
}

void pen_rest(Pen *pen, uint32_t left_out, const char *noun) {
    if (left_out) {
        pen_line(pen, INK_DIM, "... and %u more %s%s (--all shows them)", left_out, noun,
                 plural(left_out));
    }
}

void pen_names(Pen *pen, Ink ink, NameList names, uint32_t most) {
    uint32_t margin = pen->width > pen->indent ? pen->width : pen->indent;
    uint32_t shown = pen_shown(pen, names.count, most);
    for (uint32_t i = 0; i < shown; i++) {
        Text name = name_text(names.items[i]);
        if (i) {
            pen_text(pen, INK_PLAIN, text_of(","));
            bool fits = pen->width + pen_width(name) + 2 <= WRAP_WIDTH;
            if (!fits) {
                pen_end(pen);
            }
            pen_pad(pen, fits ? pen->width + 1 : margin);
        }
        pen_text(pen, ink, name);
    }
    if (shown < names.count) {
        pen_format(pen, INK_DIM, " and %u more", names.count - shown);
    }
    pen_end(pen);
}
