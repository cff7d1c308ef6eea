// A CSV cut into cells as pandas cuts it, and hashed column by column.
#pragma once

#include "base/hash.h"
#include "base/source.h"

typedef struct {
    char delimiter, quote;
    char escape, terminator; // 0 for none, and for any line break
    bool double_quote, skip_initial_space;
    bool keep_cells;
} CsvFormat;

typedef struct {
    Text name;
    Span at;
    Hash content;       // of its cells, in order
    VECTOR(Text) cells; // NUL-ended, if they were asked for
} CsvColumn;

typedef struct {
    VECTOR(CsvColumn) columns;
    size_t rows;
    const char *fault; // or NULL
    Span fault_at;
} Csv;

Csv csv_read(Arena *arena, const Source *source, CsvFormat format);
