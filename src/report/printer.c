#include "report/printer.h"

#include "base/character.h"

#include <stdio.h>

enum {
    WRAP_WIDTH = 100,
};

Printer printer_for(const Report *report, Buffer *out) {
    const char *root = report->project ? report->project->root : NULL;
    return (Printer){.out = out, .root = root, .color = report->color, .all = report->all};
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

uint32_t printer_width(Text text) {
    return add_safely(NULL, text);
}

Text printer_visible(Arena *arena, Text text) {
    Buffer visible = {0};
    add_safely(&visible, text);
    return buffer_finish(&visible, arena);
}

void print_pad(Printer *printer, uint32_t width) {
    for (; printer->width < width; printer->width++) {
        buffer_add_char(printer->out, ' ');
    }
}

void print_text(Printer *printer, Ink ink, Text text) {
    static const char *const codes[] = {
        [INK_BOLD] = "\033[1m",   [INK_DIM] = "\033[2m",     [INK_RED] = "\033[31m",
        [INK_GREEN] = "\033[32m", [INK_YELLOW] = "\033[33m", [INK_CYAN] = "\033[36m",
    };
    if (!text.length) {
        return;
    }
    print_pad(printer, printer->indent);
    bool colored = printer->color && ink != INK_PLAIN;
    buffer_add_string(printer->out, colored ? codes[ink] : "");
    printer->width += add_safely(printer->out, text);
    buffer_add_string(printer->out, colored ? "\033[0m" : "");
}

PRINTF_LIKE(3, 0)
static void print_vformat(Printer *printer, Ink ink, const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        out_of_memory();
    }
    print_text(printer, ink, text_of(text));
    free(text);
}

void print_format(Printer *printer, Ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_vformat(printer, ink, format, arguments);
    va_end(arguments);
}

void print_end(Printer *printer) {
    buffer_add_char(printer->out, '\n');
    printer->width = 0;
}

void print_line(Printer *printer, Ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_vformat(printer, ink, format, arguments);
    va_end(arguments);
    print_end(printer);
}

uint32_t printer_shown(const Printer *printer, uint32_t count, uint32_t most) {
    // Saying "1 more" takes as much room as showing it.
    return printer->all || count <= most + 1 ? count : most;
}

void print_rest(Printer *printer, uint32_t left_out, const char *noun) {
    if (left_out) {
        print_line(printer, INK_DIM, "... and %u more %s%s (--all shows them)", left_out, noun,
                   plural(left_out));
    }
}

void print_names(Printer *printer, Ink ink, NameList names, uint32_t most) {
    uint32_t margin = printer->width > printer->indent ? printer->width : printer->indent;
    uint32_t shown = printer_shown(printer, names.count, most);
    for (uint32_t i = 0; i < shown; i++) {
        Text name = name_text(names.items[i]);
        if (i) {
            print_text(printer, INK_PLAIN, text_of(","));
            bool fits = printer->width + printer_width(name) + 2 <= WRAP_WIDTH;
            if (!fits) {
                print_end(printer);
            }
            print_pad(printer, fits ? printer->width + 1 : margin);
        }
        print_text(printer, ink, name);
    }
    if (shown < names.count) {
        print_format(printer, INK_DIM, " and %u more", names.count - shown);
    }
    print_end(printer);
}
