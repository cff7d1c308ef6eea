// Writes a JSON document that is valid UTF-8 and safe on a terminal, whatever its strings hold.
// Each function takes the key of its value, which is NULL inside an array.
#pragma once

#include "base/diagnostic.h"

#include <yajl/yajl_gen.h>

typedef struct {
    yajl_gen generator;
    Buffer *out;
    uint32_t depth;
    bool keeps_bytes; // one that is not UTF-8 is written as \udc80 to \udcff, and not replaced
    bool canonical;   // it is one line, and escaped as the settings in snapshots are
    bool break_line;  // before the next bracket
} Document;

// The document must not move until its end.
void document_start(Document *document, Buffer *out);
void document_end(Document *document);

// The same around one object, with a newline after it.
void document_open(Document *document, Buffer *out);
void document_close(Document *document);

// The same, with the two members that all of our own documents have.
void document_open_report(Document *document, Buffer *out);
void document_close_report(Document *document, const Diagnostics *diagnostics);

void document_object(Document *document, const char *key);
void document_end_object(Document *document);
void document_array(Document *document, const char *key);
void document_end_array(Document *document);

// NULL is written as null.
void document_string(Document *document, const char *key, const char *value);
void document_text(Document *document, const char *key, Text value);
void document_name(Document *document, const char *key, const Name *value);
void document_number(Document *document, const char *key, long long value);
// A number or a boolean, as it is written.
void document_literal(Document *document, const char *key, Text value);
// A number that is not negative, to six places.
void document_decimal(Document *document, const char *key, double value);
// Null for 0.
void document_position(Document *document, const char *key, uint32_t position);
void document_bool(Document *document, const char *key, bool value);

// "file" and "line", and the column under `column_key` unless that is NULL. Null for nowhere.
void document_place(Document *document, Span span, const char *column_key);
