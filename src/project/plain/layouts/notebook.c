// A Databricks notebook is saved as SQL or as Python, with comments that end its cells and hold its
// code in other languages.
#include "project/plain/layouts/layout.h"

#define HEADER " Databricks notebook source"
#define CELL_END " COMMAND ----------"
#define MAGIC " MAGIC"

// What starts a comment in the notebook's own language, or NULL if it is none.
static const char *comment_mark(const Source *source) {
    const char *text = source->text.data + strspn(source->text.data, " \t\r\n");
    const char *mark = *text == '#' ? "#" : "--";
    return !strncmp(text, mark, strlen(mark)) &&
                   !strncmp(text + strlen(mark), HEADER, strlen(HEADER))
               ? mark
               : NULL;
}

bool notebook_is(const Source *source) {
    return comment_mark(source);
}

typedef enum {
    CELL_NEW, // it has had no code yet
    CELL_SQL,
    CELL_PROSE,
    CELL_OTHER,
} CellKind;

typedef struct {
    const char *mark;
    CellKind kind;
    char *opening; // of a cell of the notebook's own Python: two bytes in the line before it
    bool in_text;  // between Python's triple quotes
} Cell;

static void overwrite(char *at, const char *text) {
    while (*text) {
        *at++ = *text++;
    }
}

static bool is_marked(const Cell *cell, const char *line, const char *words) {
    size_t length = strlen(cell->mark);
    return !strncmp(line, cell->mark, length) && !strncmp(line + length, words, strlen(words));
}

// A comment of Python's may hold a lone quote.
static void blank_comment(Cell *cell, char *at, const char *end) {
    for (char quote = 0; at < end; at++) {
        if (!quote && (!strncmp(at, "\"\"\"", 3) || !strncmp(at, "'''", 3))) {
            cell->in_text = !cell->in_text;
            at += 2;
        } else if (!cell->in_text && !quote && *at == '#') {
            memset(at, ' ', (size_t)(end - at));
        } else if (!cell->in_text && (quote ? *at == quote : *at == '"' || *at == '\'')) {
            quote = (char)(quote ? 0 : *at);
        }
    }
}

static void read_line(Cell *cell, char *line, char *end) {
    char *code = line;
    if (is_marked(cell, line, CELL_END) || is_marked(cell, line, HEADER)) {
        memset(line, ' ', (size_t)(end - line));
        *line = ';';
        *cell = (Cell){cell->mark, CELL_NEW, end - strlen("do"), false};
        return;
    }
    if (is_marked(cell, line, MAGIC)) {
        code += strlen(cell->mark) + strlen(MAGIC);
        code += strspn(code, " ");
        memset(line, ' ', (size_t)(code - line));
        if (cell->kind == CELL_NEW && *code == '%') {
            cell->kind = !strncmp(code, "%md", strlen("%md"))     ? CELL_PROSE
                         : !strncmp(code, "%sql", strlen("%sql")) ? CELL_SQL
                                                                  : CELL_OTHER;
            overwrite(cell->kind == CELL_SQL ? code : line, cell->kind == CELL_SQL ? "    " : "do");
        }
    } else if (*cell->mark == '#' && is_marked(cell, line, " DBTITLE")) {
        memset(line, ' ', (size_t)(end - line));
    } else if (*cell->mark == '#' && cell->kind == CELL_NEW && line < end) {
        cell->kind = CELL_OTHER;
        overwrite(cell->opening, "do");
    }
    if (cell->kind == CELL_PROSE && code > line) {
        memset(line, ' ', (size_t)(end - line));
    } else if (cell->kind == CELL_OTHER) {
        blank_comment(cell, code, end);
    }
}

// Every byte keeps its place. A cell in another language becomes a block, whose strings are
// searched for SQL.
const Source *notebook_as_sql(Arena *arena, const Source *source) {
    Cell cell = {.mark = comment_mark(source)};
    if (!cell.mark) {
        return source;
    }
    char *text = text_copy(arena, source->text);
    for (char *line = text + strspn(text, " \t\r\n"); *line; line += strspn(line, "\r\n")) {
        char *end = line + strcspn(line, "\r\n");
        read_line(&cell, line, end);
        line = end;
    }
    Source *sql = source_new(arena, source->path, (Text){text, source->text.length});
    sql->origin = source;
    PUSH(arena, sql->segments, (SourceSegment){.verbatim = true});
    return sql;
}
