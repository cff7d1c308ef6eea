#include "report/printer.h"

enum {
    // Of a long line, this many bytes are shown, and this many of those before the caret.
    WINDOW = 110,
    WINDOW_LEAD = 60,
    TAB_WIDTH = 4,
};

static void write_path(Printer *printer, Ink ink, const char *path) {
    const char *root = printer->root && path[0] != '/' ? printer->root : "";
    while (root[0] == '.' && (root[1] == '/' || !root[1])) {
        root += root[1] ? 2 : 1;
    }
    bool slash = *root && !text_ends_with(text_of(root), "/");
    print_format(printer, ink, "%s%s%s", root, slash ? "/" : "", path);
}

void print_place(Printer *printer, Span span) {
    Location location = span_locate(span);
    if (location.path) {
        print_pad(printer, printer->width + 2);
        write_path(printer, INK_DIM, location.path);
        print_format(printer, INK_DIM, ":%u", location.line);
    }
}

// Moves `at` back to where its character starts.
static size_t character_start(Text line, size_t at) {
    for (int i = 0; i < 3 && at && at < line.length && (line.data[at] & 0xC0) == 0x80; i++) {
        at--;
    }
    return at;
}

// Tabs become spaces, so that the caret does not depend on the terminal's tab stops.
static void write_code(Printer *printer, Text line, size_t start, size_t end) {
    while (start < end) {
        const char *tab = memchr(line.data + start, '\t', end - start);
        size_t stop = tab ? (size_t)(tab - line.data) : end;
        print_text(printer, INK_PLAIN, (Text){line.data + start, stop - start});
        print_pad(printer, printer->width + (tab ? TAB_WIDTH : 0));
        start = stop + 1;
    }
}

static void write_excerpt(Printer *printer, Location location, size_t length, Ink ink) {
    Text line = location.line_text;
    size_t caret = location.offset;
    bool scrolled = line.length > WINDOW && caret > WINDOW_LEAD;
    size_t start = scrolled ? character_start(line, caret - WINDOW_LEAD) : 0;
    size_t end = line.length > start + WINDOW ? character_start(line, start + WINDOW) : line.length;
    size_t marked_end = caret + length < end ? caret + length : end;

    print_format(printer, INK_DIM, "%5u |", location.line);
    uint32_t gutter = printer->width;
    print_format(printer, INK_PLAIN, "%s", !line.length ? "" : start ? " ..." : " ");
    write_code(printer, line, start, caret);
    uint32_t from = line.length ? printer->width : gutter + 1;
    write_code(printer, line, caret, marked_end);
    uint32_t to = printer->width;
    write_code(printer, line, marked_end, end);
    print_line(printer, INK_PLAIN, "%s", end < line.length ? "..." : "");

    print_pad(printer, gutter - 1);
    print_text(printer, INK_DIM, text_of("|"));
    print_pad(printer, from);
    Buffer mark = {0};
    for (uint32_t at = from; at < to || at == from; at++) {
        buffer_add_char(&mark, at == from ? '^' : '~');
    }
    print_line(printer, ink, "%s", mark.data);
    buffer_free(&mark);
}

void print_diagnostic(Printer *printer, const Diagnostic *diagnostic) {
    static const Ink inks[] = {
        [SEVERITY_NOTE] = INK_CYAN, [SEVERITY_WARNING] = INK_YELLOW, [SEVERITY_ERROR] = INK_RED};
    Ink ink = inks[diagnostic->severity];
    Location location = span_locate(diagnostic->span);
    if (location.path) {
        write_path(printer, INK_BOLD, location.path);
        print_format(printer, INK_BOLD, ":%u:%u: ", location.line, location.column);
    }
    print_format(printer, ink, "%s: ", severity_name(diagnostic->severity));
    print_format(printer, INK_PLAIN, "%s", diagnostic->message);
    if (diagnostic->model && !strstr(diagnostic->message, diagnostic->model->text)) {
        print_format(printer, INK_DIM, " (in %s)", diagnostic->model->text);
    }
    print_end(printer);
    if (location.path && span_text(span_of(span_origin(diagnostic->span).source)).length) {
        write_excerpt(printer, location, span_text(span_origin(diagnostic->span)).length, ink);
    }
    if (diagnostic->hint) {
        print_text(printer, INK_CYAN, text_of("  hint: "));
        print_line(printer, INK_PLAIN, "%s", diagnostic->hint);
    }
}

void print_diagnostics(Printer *printer, const Diagnostics *diagnostics, uint32_t most) {
    uint32_t shown = printer_shown(printer, diagnostics->count, most);
    uint32_t written = 0;
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        EACH (const Diagnostic, diagnostic, *diagnostics) {
            if ((int)diagnostic->severity == severity && written < shown) {
                print_diagnostic(printer, diagnostic);
                written++;
            }
        }
    }
    print_rest(printer, diagnostics->count - shown, "diagnostic");
}
