#include "files/csv.h"

typedef struct {
    const Source *source;
    CsvFormat format;
    const char *at, *end;
    Buffer cell;
    bool unclosed;
} CsvReader;

static bool ends_line(const CsvReader *reader, char c) {
    return reader->format.terminator ? c == reader->format.terminator : c == '\n' || c == '\r';
}

// Python reads the file as text, which makes every line break a line feed.
static void take_character(CsvReader *reader) {
    char c = *reader->at++;
    reader->at += c == '\r' && *reader->at == '\n';
    buffer_add_char(&reader->cell, (char)(c == '\r' ? '\n' : c));
}

static bool take_escape(CsvReader *reader) {
    if (*reader->at != reader->format.escape || reader->at + 1 >= reader->end) {
        return false;
    }
    reader->at++;
    take_character(reader);
    return true;
}

static void read_quoted(CsvReader *reader) {
    for (reader->at++; reader->at < reader->end;) {
        if (take_escape(reader)) {
            continue;
        }
        if (*reader->at == reader->format.quote &&
            !(*++reader->at == reader->format.quote && reader->format.double_quote)) {
            return;
        }
        take_character(reader);
    }
    reader->unclosed = true;
}

// Valid until the next cell is read.
static Text read_cell(CsvReader *reader) {
    const CsvFormat *format = &reader->format;
    while (format->skip_initial_space && *reader->at == ' ') {
        reader->at++;
    }
    const char *start = reader->at;
    bool plain = *start != format->quote && !format->escape;
    reader->cell.length = 0;
    if (*start == format->quote) {
        read_quoted(reader);
    }
    while (reader->at < reader->end && *reader->at != format->delimiter &&
           !ends_line(reader, *reader->at)) {
        if (plain) {
            reader->at++;
        } else if (!take_escape(reader)) {
            take_character(reader);
        }
    }
    return plain ? (Text){start, (size_t)(reader->at - start)} : buffer_text(&reader->cell);
}

// Passes over lines of nothing but spacing. False at the end.
static bool find_row(CsvReader *reader) {
    for (const char *at = reader->at; at < reader->end; at++) {
        if (ends_line(reader, *at)) {
            reader->at = at + 1;
        } else if (*at == reader->format.delimiter || (*at != ' ' && *at != '\t')) {
            return true;
        }
    }
    return false;
}

static Span span_from(const CsvReader *reader, const char *start) {
    const char *text = reader->source->text.data;
    return (Span){reader->source, (uint32_t)(start - text), (uint32_t)(reader->at - text)};
}

static void pad_cells(Arena *arena, CsvColumn *column, size_t count) {
    while (column->cells.count < count) {
        PUSH(arena, column->cells, text_of(""));
    }
}

static void read_row(Arena *arena, CsvReader *reader, Csv *csv, bool is_header) {
    uint32_t index = 0;
    for (bool more = true; more && !csv->fault; index++) {
        const char *start = reader->at;
        Text cell = read_cell(reader);
        if (reader->unclosed || (!is_header && index >= csv->columns.count && cell.length)) {
            csv->fault = reader->unclosed ? "this quote is never closed"
                                          : "this row has more cells than the header";
            csv->fault_at = span_from(reader, start);
        } else if (is_header) {
            CsvColumn column = {.name = {text_copy(arena, cell), cell.length},
                                .at = span_from(reader, start)};
            PUSH(arena, csv->columns, column);
        } else if (cell.length) { // an empty cell and a missing one are the same
            Hash *content = &csv->columns.items[index].content;
            const Hash parts[] = {*content, hash_number(csv->rows), hash_text(cell)};
            *content = hash_list(parts, COUNT_OF(parts));
            if (reader->format.keep_cells) {
                pad_cells(arena, &csv->columns.items[index], csv->rows);
                PUSH(arena, csv->columns.items[index].cells,
                     (Text){text_copy(arena, cell), cell.length});
            }
        }
        more = reader->at < reader->end && *reader->at == reader->format.delimiter;
        reader->at += more;
    }
}

Csv csv_read(Arena *arena, const Source *source, CsvFormat format) {
    CsvReader reader = {source, format, source->text.data, source->text.data + source->text.length,
                        {0},    false};
    Csv csv = {0};
    if (find_row(&reader)) {
        read_row(arena, &reader, &csv, true);
    } else {
        csv.fault = "it is empty";
    }
    for (; !csv.fault && find_row(&reader); csv.rows++) {
        read_row(arena, &reader, &csv, false);
    }
    EACH (CsvColumn, column, csv.columns) {
        column->content = hash_pair(column->content, hash_number(csv.rows));
        pad_cells(arena, column, format.keep_cells ? csv.rows : 0);
    }
    buffer_free(&reader.cell);
    return csv;
}
