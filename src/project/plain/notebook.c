// A Databricks notebook is saved as SQL, with comments that end its cells and hold its other code.
#include "project/plain/script.h"

#define HEADER "-- Databricks notebook source"
#define CELL_END "-- COMMAND ----------"
#define MAGIC "-- MAGIC"

static void overwrite(char *at, const char *text) {
    while (*text) {
        *at++ = *text++;
    }
}

// Every byte keeps its place. A cell in another language becomes a block, whose strings are
// searched for SQL.
const Source *notebook_as_sql(Arena *arena, const Source *source) {
    if (!text_starts_with(text_trim(source->text), HEADER)) {
        return source;
    }
    char *text = text_copy(arena, source->text);
    bool starts = true;
    bool is_prose = false;
    for (char *line = text; *line; line += strcspn(line, "\r\n"), line += strspn(line, "\r\n")) {
        if (!strncmp(line, CELL_END, strlen(CELL_END))) {
            overwrite(line, ";--");
            starts = true;
        } else if (!strncmp(line, MAGIC, strlen(MAGIC))) {
            char *code = line + strlen(MAGIC) + strspn(line + strlen(MAGIC), " ");
            bool names_language = starts && *code == '%';
            is_prose = starts ? !strncmp(code, "%md", strlen("%md")) : is_prose;
            starts &= *code == '\r' || *code == '\n';
            if (!is_prose) {
                bool is_sql = names_language && !strncmp(code, "%sql", strlen("%sql"));
                memset(line, ' ', (size_t)(code - line) + (is_sql ? strlen("%sql") : 0));
                overwrite(line, names_language && !is_sql ? "do" : "");
            }
        }
    }
    Source *sql = source_new(arena, source->path, (Text){text, source->text.length});
    sql->origin = source;
    PUSH(arena, sql->segments, (SourceSegment){.verbatim = true});
    return sql;
}
