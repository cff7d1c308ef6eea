#include "files/document.h"

#include "base/character.h"

enum {
    FORMAT_VERSION = 1,
    // The objects in a top-level array each get a line, so that a document can be read with grep.
    LINE_DEPTH = 2,
};

// yajl escapes what JSON demands, and lets the rest through.
static void receive(void *context, const char *data, size_t length) {
    Document *document = context;
    if (document->break_line && length && data[0] == '{') {
        buffer_add_char(document->out, '\n');
        document->break_line = false;
    }
    // Each escape comes by itself. Snapshots spell a control character by its number, but for \n.
    static const char letters[] = "btnvfr";
    if (document->canonical && length > 1 && data[0] == '\\' && strchr("btfru", data[1])) {
        buffer_format(document->out, "\\u%04lx",
                      data[1] == 'u' ? strtol((char[]){data[4], data[5], '\0'}, NULL, 16)
                                     : '\b' + (strchr(letters, data[1]) - letters));
        return;
    }
    Text text = {data, length};
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        Character character = character_at(text, at);
        if (character.unsafe && (!document->canonical || character.length == 1)) {
            buffer_add(document->out, (Text){data + written, at - written});
            buffer_format(document->out, "\\u%04x",
                          !character.invalid      ? character.code
                          : document->keeps_bytes ? 0xDC00 + character.code
                                                  : 0xFFFD);
            written = at + character.length;
        }
        at += character.length;
    }
    buffer_add(document->out, (Text){data + written, length - written});
}

static void write_text(Document *document, Text text) {
    yajl_gen_string(document->generator, (const unsigned char *)text.data, text.length);
}

static yajl_gen after_key(Document *document, const char *key) {
    if (key) {
        write_text(document, text_of(key));
    }
    return document->generator;
}

void document_start(Document *document, Buffer *out) {
    *document = (Document){.generator = yajl_gen_alloc(NULL), .out = out};
    if (!document->generator) {
        out_of_memory();
    }
    yajl_gen_config(document->generator, yajl_gen_print_callback, receive, document);
}

void document_end(Document *document) {
    yajl_gen_free(document->generator);
}

void document_open(Document *document, Buffer *out) {
    document_start(document, out);
    document_object(document, NULL);
}

void document_close(Document *document) {
    document_end_object(document);
    document_end(document);
    buffer_add_char(document->out, '\n');
}

void document_open_report(Document *document, Buffer *out) {
    document_open(document, out);
    document_number(document, "format_version", FORMAT_VERSION);
}

void document_close_report(Document *document, const Diagnostics *diagnostics) {
    document_array(document, "diagnostics");
    EACH (const Diagnostic, diagnostic, *diagnostics) {
        document_object(document, NULL);
        document_string(document, "severity", severity_name(diagnostic->severity));
        document_string(document, "code", diagnostic->code);
        document_name(document, "model", diagnostic->model);
        document_place(document, diagnostic->span, "column");
        document_string(document, "message", diagnostic->message);
        document_string(document, "hint", diagnostic->hint);
        document_end_object(document);
    }
    document_end_array(document);
    document_close(document);
}

void document_object(Document *document, const char *key) {
    document->break_line = !key && !document->canonical && document->depth == LINE_DEPTH;
    document->depth++;
    yajl_gen_map_open(after_key(document, key));
}

void document_end_object(Document *document) {
    document->depth--;
    yajl_gen_map_close(document->generator);
}

void document_array(Document *document, const char *key) {
    document->depth++;
    yajl_gen_array_open(after_key(document, key));
}

void document_end_array(Document *document) {
    document->depth--;
    yajl_gen_array_close(document->generator);
}

void document_string(Document *document, const char *key, const char *value) {
    after_key(document, key);
    if (value) {
        write_text(document, text_of(value));
    } else {
        yajl_gen_null(document->generator);
    }
}

void document_text(Document *document, const char *key, Text value) {
    after_key(document, key);
    write_text(document, value);
}

void document_name(Document *document, const char *key, const Name *value) {
    document_string(document, key, value ? value->text : NULL);
}

void document_number(Document *document, const char *key, long long value) {
    yajl_gen_integer(after_key(document, key), value);
}

void document_literal(Document *document, const char *key, Text value) {
    yajl_gen_number(after_key(document, key), value.data, value.length);
}

void document_decimal(Document *document, const char *key, double value) {
    Buffer text = {0};
    buffer_format(&text, "%.6f", value > 0 ? value : 0);
    while (text.data[text.length - 1] == '0' && text.data[text.length - 2] != '.') {
        text.length--;
    }
    document_literal(document, key, buffer_text(&text));
    buffer_free(&text);
}

void document_bool(Document *document, const char *key, bool value) {
    yajl_gen_bool(after_key(document, key), value);
}

void document_position(Document *document, const char *key, uint32_t position) {
    if (position) {
        document_number(document, key, position);
    } else {
        document_string(document, key, NULL);
    }
}

void document_place(Document *document, Span span, const char *column_key) {
    Location location = span_locate(span);
    document_string(document, "file", location.path);
    document_position(document, "line", location.line);
    if (column_key) {
        document_position(document, column_key, location.column);
    }
}
