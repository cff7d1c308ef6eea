// A diagram as a Mermaid flowchart.
#include "base/character.h"
#include "report/graph.h"
#include "report/printer.h"

enum {
    // Mermaid's default maxEdges and maxTextSize, beyond which it draws an error instead.
    MOST_ARROWS = 500,
    MOST_CHARACTERS = 50000,
    LONGEST_LABEL = 2000,
};

static bool is_alphanumeric(char c) {
    return ascii_is_word(c) && c != '_';
}

// Even between quotes, a label is read as HTML and as Markdown, and a line that holds
// "direction TB" is read as that statement.
static bool is_inert(Text label, size_t at) {
    char c = label.data[at];
    if (is_alphanumeric(c) || (unsigned char)c >= 0x80 || c == ',' || c == '(') {
        return true;
    }
    Text before = {label.data, at};
    if (!at || text_ends_with(before, "www") || text_ends_with(before, "direction")) {
        return false;
    }
    if (at + 1 == label.length) {
        return c == ')' && !ascii_is_digit(label.data[at - 1]);
    }
    bool within_word = is_alphanumeric(label.data[at - 1]) && is_alphanumeric(label.data[at + 1]);
    return c == ' ' || (within_word && strchr("_.-", c));
}

static void write_label(Arena *arena, const char *text, size_t longest, Buffer *out) {
    Text label = printer_visible(arena, text_of(*text ? text : " "));
    size_t end = out->length + longest;
    size_t at = 0;
    while (at < label.length && out->length < end) {
        Character character = character_at(label, at);
        Text rest = {label.data + at, label.length - at};
        bool spacing = utf8proc_category((utf8proc_int32_t)character.code) == UTF8PROC_CATEGORY_ZS;
        if (text_starts_with(rest, "ﬂ°") || text_starts_with(rest, "¶ß")) {
            // Mermaid's own stand-ins for & and ;, which it replaces even in the finished picture.
            buffer_format(out, "#92;u%04x", character.code);
        } else if (is_inert(label, at) && (character.code == ' ' || !spacing)) {
            buffer_add(out, (Text){label.data + at, character.length});
        } else {
            buffer_format(out, "#%u;", character.code);
        }
        at += character.length;
    }
    buffer_add_string(out, at < label.length ? "…" : "");
}

static void write_box(Arena *arena, const Box *box, size_t longest, Buffer *out) {
    buffer_format(out, "n%u%s\"", box->id, box->rounded ? "([" : "[");
    write_label(arena, box->label, longest, out);
    if (box->note) {
        buffer_format(out, "<br>%s", box->note);
    }
    buffer_add_string(out, box->rounded ? "\"])" : "\"]");
    if (box->look != LOOK_PLAIN) {
        buffer_format(out, ":::%s", look_style(box->look)->name);
    }
    buffer_add_char(out, '\n');
}

void mermaid_write(Arena *arena, const Diagram *diagram, size_t longest, Buffer *out) {
    bool used[LOOK_COUNT] = {0};
    buffer_add_string(out, "flowchart LR\n");
    for (uint32_t i = 0; i < diagram->groups.count; i++) {
        const BoxGroup *group = diagram->groups.items[i];
        if (group->label) {
            buffer_format(out, "  subgraph m%u[\"", i);
            write_label(arena, group->label, longest, out);
            buffer_add_string(out, "\"]\n");
        }
        EACH (const Box, box, group->boxes) {
            buffer_add_string(out, group->label ? "    " : "  ");
            write_box(arena, box, longest, out);
            used[box->look] = true;
        }
        buffer_add_string(out, group->label ? "  end\n" : "");
    }
    EACH (const Arrow, arrow, diagram->arrows) {
        buffer_format(out, "  n%u %s", arrow->from, arrow->dashed ? "-.->" : "-->");
        if (arrow->label) {
            buffer_format(out, "|\"%s\"|", arrow->label);
        }
        buffer_format(out, " n%u\n", arrow->to);
    }
    for (Look look = LOOK_PLAIN + 1; look < LOOK_COUNT; look++) {
        const LookStyle *style = look_style(look);
        if (used[look]) {
            buffer_format(out, "  classDef %s fill:%s,stroke:%s,color:#1f2328\n", style->name,
                          style->fill, style->stroke);
        }
    }
}

void report_explain_mermaid(const Report *report, Buffer *out) {
    Diagram diagram = diagram_of_trail(report->worker->arena, report->trail);
    mermaid_write(report->worker->arena, &diagram, LONGEST_LABEL, out);
}

Diagnostics report_explain_mermaid_omits(const Report *report) {
    Arena *arena = report->worker->arena;
    Diagnostics omitted = {0};
    diagnostics_append(arena, &omitted, &report->diagnostics);
    Diagram diagram = diagram_of_trail(arena, report->trail);
    Buffer text = {0};
    mermaid_write(arena, &diagram, LONGEST_LABEL, &text);
    if (diagram.arrows.count > MOST_ARROWS || text.length > MOST_CHARACTERS) {
        diagnose(arena, &omitted, SEVERITY_WARNING, "large-diagram", (Span){0},
                 "by default Mermaid draws up to %d arrows and %d characters, and this has %u and "
                 "%zu",
                 MOST_ARROWS, MOST_CHARACTERS, diagram.arrows.count, text.length)
            ->hint = "explain one column, limit it with --depth, or use --format dot";
    }
    buffer_free(&text);
    return omitted;
}
