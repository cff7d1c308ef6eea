// A trail in Graphviz's DOT language.
#include "base/character.h"
#include "report/graph.h"
#include "report/printer.h"

enum {
    // In bytes. Graphviz refuses a string of 16 KiB, and a box wider than 65,535 points.
    LONGEST_LABEL = 2000,
};

// Graphviz reads both backslash escapes and HTML entities in a quoted label.
static void write_label(Arena *arena, const char *text, Buffer *out) {
    Text label = printer_visible(arena, text_of(text));
    buffer_add_string(out, "label=\"");
    size_t at = 0;
    while (at < label.length && at < LONGEST_LABEL) {
        Character character = character_at(label, at);
        buffer_add_string(out, character.code == '"' || character.code == '\\' ? "\\" : "");
        buffer_add(out, (Text){label.data + at, character.length});
        buffer_add_string(out, character.code == '&' ? "amp;" : "");
        at += character.length;
    }
    buffer_add_string(out, at < label.length ? "…\"" : "\"");
}

static void write_box(Arena *arena, const Box *box, Buffer *out) {
    buffer_format(out, "    n%u [", box->id);
    write_label(arena, box->label, out);
    buffer_add_string(out, box->rounded ? ", style=\"filled,rounded\"" : "");
    if (box->look != LOOK_PLAIN) {
        const LookStyle *style = look_style(box->look);
        buffer_format(out, ", fillcolor=\"%s\", color=\"%s\", penwidth=2", style->fill,
                      style->stroke);
    }
    buffer_add_string(out, "];\n");
}

static void write_arrow(const Arrow *arrow, Buffer *out) {
    buffer_format(out, "  n%u -> n%u [style=%s", arrow->from, arrow->to,
                  arrow->dashed ? "dashed" : "solid");
    if (arrow->label) {
        buffer_format(out, ", label=\"%s\"", arrow->label);
    }
    buffer_add_string(out, "];\n");
}

void report_explain_dot(const Report *report, Buffer *out) {
    Arena *arena = report->worker->arena;
    Diagram diagram = diagram_of_trail(arena, report->trail);
    const LookStyle *plain = look_style(LOOK_PLAIN);
    buffer_format(out,
                  "digraph lineage {\n"
                  "  graph [rankdir=LR, fontname=Helvetica, style=filled, color=\"#f0f2f4\"];\n"
                  "  node [shape=box, fontname=Helvetica, height=0.3, style=filled, "
                  "fillcolor=\"%s\", color=\"%s\"];\n"
                  "  edge [fontname=Helvetica, fontsize=10, color=\"%s\"];\n",
                  plain->fill, plain->stroke, plain->stroke);
    for (uint32_t i = 0; i < diagram.groups.count; i++) {
        const BoxGroup *group = diagram.groups.items[i];
        buffer_format(out, "  subgraph cluster_%u {\n    ", i);
        write_label(arena, group->label, out);
        buffer_add_string(out, ";\n");
        EACH (const Box, box, group->boxes) {
            write_box(arena, box, out);
        }
        buffer_add_string(out, "  }\n");
    }
    EACH (const Arrow, arrow, diagram.arrows) {
        write_arrow(arrow, out);
    }
    buffer_add_string(out, "}\n");
}
