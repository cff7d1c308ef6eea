// Writes text for a terminal. All that passes through a printer is made safe: control characters
// and bytes that are not UTF-8 come out as escapes, so only print_end ends a line.
#pragma once

#include "report/report.h"

typedef enum {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_RED,
    INK_GREEN,
    INK_YELLOW,
    INK_CYAN,
} Ink;

typedef struct {
    Buffer *out;
    const char *root; // put before the paths of places, or NULL
    bool color;
    bool all;        // nothing is folded
    uint32_t indent; // of the lines that follow
    uint32_t width;  // of the line so far, in cells
} Printer;

Printer printer_for(const Report *report, Buffer *out);

void print_text(Printer *printer, Ink ink, Text text);
void print_format(Printer *printer, Ink ink, const char *format, ...) PRINTF_LIKE(3, 4);
void print_end(Printer *printer);
// Writes and ends the line.
void print_line(Printer *printer, Ink ink, const char *format, ...) PRINTF_LIKE(3, 4);
// Adds spaces until the line is `width` cells wide.
void print_pad(Printer *printer, uint32_t width);

// The cells that print_text would fill.
uint32_t printer_width(Text text);

// What print_text would write, for formats that go on to add escapes of their own.
Text printer_visible(Arena *arena, Text text);

// How many of `count` items to show, where about `most` are welcome.
uint32_t printer_shown(const Printer *printer, uint32_t count, uint32_t most);
// A line that says how many items were left out, if any were.
void print_rest(Printer *printer, uint32_t left_out, const char *noun);
// Names with commas between them, wrapped under the first and folded after `most`. Ends the line.
void print_names(Printer *printer, Ink ink, NameList names, uint32_t most);

// "s" unless `count` is 1.
static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

// ---- Places and diagnostics

// Two spaces and file:line, dimmed, unless the span is nowhere.
void print_place(Printer *printer, Span span);
// The place, the message, the line of source with a caret under it, and the hint.
void print_diagnostic(Printer *printer, const Diagnostic *diagnostic);
// The gravest first, folded after `most`.
void print_diagnostics(Printer *printer, const Diagnostics *diagnostics, uint32_t most);
