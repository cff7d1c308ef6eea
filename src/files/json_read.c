// Feeds a file to yajl piece by piece, and builds values from its events.
#include "files/json.h"

#include "files/decode.h"

#include <errno.h>
#include <stdio.h>
#include <yajl/yajl_parse.h>

enum {
    MAX_DEPTH = 256,
    // yajl scans a token again from its start for each piece that it spans, so pieces are large.
    PIECE_SIZE = 1 << 20,
    ENTRY_DEPTH = 2,
};

typedef struct {
    Arena *arena;
    JsonVisitor *visitor; // NULL to keep the whole document
    unsigned depth;       // of open arrays and objects
    unsigned skipping;    // one more than the depth of the value that is passed over, or 0
    Buffer section;
    Text key;
    Json *root;
    Json **tails[MAX_DEPTH + 1]; // where the next value at each depth is linked
    size_t events;
} Builder;

static unsigned root_depth(const Builder *builder) {
    return builder->visitor ? ENTRY_DEPTH : 0;
}

// Undoes json_add_string's escapes, which yajl has turned into ED B2 80 to ED B3 BF.
static Text copy_string(Arena *arena, Text text) {
    if (!text.length) {
        return text_of("");
    }
    unsigned char *bytes = (unsigned char *)text_copy(arena, text);
    unsigned char *end = bytes + text.length;
    unsigned char *to = memchr(bytes, 0xED, text.length);
    if (!to) {
        return (Text){(char *)bytes, text.length};
    }
    for (const unsigned char *from = to; from < end; to++) {
        bool escaped = end - from > 2 && from[0] == 0xED && (from[1] & 0xFE) == 0xB2;
        *to = escaped ? (unsigned char)(from[1] << 6 | (from[2] & 0x3F)) : from[0];
        from += escaped ? 3 : 1;
    }
    *to = '\0';
    return (Text){(char *)bytes, (size_t)(to - bytes)};
}

static Json *begin_value(Builder *builder, JsonKind kind, Text text) {
    builder->events++;
    if (builder->skipping || builder->depth < root_depth(builder)) {
        return NULL;
    }
    Json *value = arena_take(builder->arena, sizeof *value);
    *value = (Json){.kind = kind, .key = builder->key, .text = copy_string(builder->arena, text)};
    builder->key = text_of("");
    if (builder->depth == root_depth(builder)) {
        builder->root = value;
    } else {
        *builder->tails[builder->depth] = value;
        builder->tails[builder->depth] = &value->next;
    }
    return value;
}

static int end_value(Builder *builder) {
    if (builder->skipping) {
        builder->skipping = builder->skipping == builder->depth + 1 ? 0 : builder->skipping;
    } else if (builder->visitor && builder->depth == ENTRY_DEPTH) {
        builder->visitor->visit(builder->visitor->context, buffer_text(&builder->section),
                                builder->root);
        arena_reset(builder->arena);
    }
    return 1;
}

static int add_scalar(Builder *builder, JsonKind kind, Text text) {
    begin_value(builder, kind, text);
    return end_value(builder);
}

static int on_null(void *builder) {
    return add_scalar(builder, JSON_NULL, text_of(""));
}

static int on_boolean(void *builder, int value) {
    return add_scalar(builder, JSON_BOOLEAN, text_of(value ? "true" : "false"));
}

static int on_number(void *builder, const char *text, size_t length) {
    return add_scalar(builder, JSON_NUMBER, (Text){text, length});
}

static int on_string(void *builder, const unsigned char *text, size_t length) {
    return add_scalar(builder, JSON_STRING, (Text){(const char *)text, length});
}

static int open_value(Builder *builder, JsonKind kind) {
    if (builder->depth == MAX_DEPTH) {
        return 0;
    }
    Json *value = begin_value(builder, kind, text_of(""));
    builder->tails[++builder->depth] = value ? &value->first : NULL;
    return 1;
}

static int on_object(void *builder) {
    return open_value(builder, JSON_OBJECT);
}

static int on_array(void *builder) {
    return open_value(builder, JSON_ARRAY);
}

static int on_close(void *context) {
    Builder *builder = context;
    builder->depth--;
    return end_value(builder);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    Builder *builder = context;
    Text key = {(const char *)text, length};
    if (builder->skipping) {
        return 1;
    }
    bool is_section = builder->visitor && builder->depth == 1;
    if (is_section) {
        builder->section.length = 0;
        buffer_add(&builder->section, key);
    }
    if (builder->visitor && (is_section || builder->depth == ENTRY_DEPTH + 1) &&
        !builder->visitor->wants(buffer_text(&builder->section), is_section ? text_of("") : key)) {
        builder->skipping = builder->depth + 1;
    } else if (!is_section) {
        builder->key = (Text){text_copy(builder->arena, key), length};
    }
    return 1;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

// The bytes of a JsonInput, in the same pieces wherever they come from.
typedef struct {
    FILE *file;
    Text rest;
    char *piece;
    Arena decoded;
    size_t line, column; // of the first byte that is not counted yet, from 1
} Feed;

static Text next_piece(Feed *feed, size_t size) {
    if (feed->file && !feed->rest.data) {
        feed->piece = checked_realloc(feed->piece, size);
        return (Text){feed->piece, fread(feed->piece, 1, size, feed->file)};
    }
    Text piece = {feed->rest.data, size < feed->rest.length ? size : feed->rest.length};
    feed->rest = (Text){piece.data + piece.length, feed->rest.length - piece.length};
    return piece;
}

static void count_lines(Feed *feed, Text text) {
    const char *end = text.data + text.length;
    for (const char *found; (found = memchr(text.data, '\n', (size_t)(end - text.data)));) {
        feed->line++;
        feed->column = 1;
        text.data = found + 1;
    }
    feed->column += (size_t)(end - text.data);
}

// A shell on Windows saves JSON as UTF-16 or with a byte-order mark. Such a file is held whole.
static Text first_piece(Feed *feed) {
    Text piece = next_piece(feed, PIECE_SIZE);
    if (!decode_is_needed(piece)) {
        return piece;
    }
    Buffer whole = {0};
    for (; piece.length; piece = next_piece(feed, PIECE_SIZE)) {
        buffer_add(&whole, piece);
    }
    feed->rest = decode_text(&feed->decoded, buffer_text(&whole));
    buffer_free(&whole);
    return next_piece(feed, PIECE_SIZE);
}

// yajl's own words, such as "invalid char in json text".
static const char *complaint(Arena *arena, yajl_handle parser, yajl_status status) {
    if (status == yajl_status_client_canceled) {
        return "it is nested too deeply";
    }
    unsigned char *message = yajl_get_error(parser, 0, NULL, 0);
    const char *colon = strchr((const char *)message, ':');
    Text words = text_trim(text_of(colon ? colon + 1 : (const char *)message));
    words.length -= text_ends_with(words, ".");
    const char *copy = text_copy(arena, words);
    yajl_free_error(parser, message);
    return copy;
}

// Returns what is wrong with the text, or NULL.
static const char *parse(Arena *arena, Feed *feed, Builder *builder, Hash *digest) {
    yajl_handle parser = yajl_alloc(&callbacks, NULL, builder);
    yajl_status status = yajl_status_ok;
    size_t size = PIECE_SIZE;
    Text piece = first_piece(feed);
    for (; piece.length && status == yajl_status_ok; piece = next_piece(feed, size)) {
        size_t events = builder->events;
        *digest = hash_pair(*digest, hash_text(piece));
        status = yajl_parse(parser, (const unsigned char *)piece.data, piece.length);
        size_t consumed = yajl_get_bytes_consumed(parser);
        bool stopped = status != yajl_status_ok && consumed && consumed <= piece.length;
        count_lines(feed, (Text){piece.data, stopped ? consumed - 1 : piece.length});
        size = events == builder->events ? size * 2 : PIECE_SIZE;
    }
    const char *problem = status != yajl_status_ok ? complaint(arena, parser, status) : NULL;
    if (!problem && yajl_complete_parse(parser) != yajl_status_ok) {
        problem = "the file ends too early";
    }
    yajl_free(parser);
    return problem;
}

static bool build(Worker *worker, JsonInput input, Builder *builder, Diagnostics *diagnostics) {
    Feed feed = {.rest = input.bytes, .line = 1, .column = 1};
    feed.file = input.bytes.data ? NULL : fopen(input.path, "rb");
    bool readable = input.bytes.data || feed.file;
    Hash digest = {0};
    builder->key = text_of("");
    const char *problem = readable ? parse(worker->arena, &feed, builder, &digest) : NULL;
    readable = readable && !(feed.file && ferror(feed.file));
    if (!readable) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "unreadable", (Span){0},
                 "cannot read %s: %s", input.path, strerror(errno));
    } else if (problem) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "invalid-json", (Span){0},
                 "%s:%zu:%zu: not valid JSON: %s", input.path, feed.line, feed.column, problem);
    }
    if (builder->visitor) {
        builder->visitor->digest = digest;
    }
    if (feed.file) {
        (void)fclose(feed.file);
    }
    free(feed.piece);
    arena_free(&feed.decoded);
    buffer_free(&builder->section);
    return readable && !problem;
}

const Json *json_read(Worker *worker, Arena *arena, JsonInput input, Diagnostics *diagnostics) {
    Builder builder = {.arena = arena};
    return build(worker, input, &builder, diagnostics) ? builder.root : NULL;
}

bool json_stream(Worker *worker, JsonInput input, JsonVisitor *visitor, Diagnostics *diagnostics) {
    Arena arena = {0};
    Builder builder = {.arena = &arena, .visitor = visitor};
    bool read = build(worker, input, &builder, diagnostics);
    arena_free(&arena);
    return read;
}

bool json_peek(Text head, const char *key, unsigned depth, char value[static 128]) {
    Arena arena = {0};
    Builder builder = {.arena = &arena, .key = text_of("")};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &builder);
    head.length = head.length < JSON_HEAD_SIZE ? head.length : JSON_HEAD_SIZE;
    head = decode_is_needed(head) ? decode_text(&arena, head) : head;
    // Values are linked as they begin, so whatever came before the text broke off is there.
    (void)yajl_parse(parser, (const unsigned char *)head.data, head.length);
    yajl_free(parser);
    const Json *found = depth == 1 ? json_get(builder.root, key) : NULL;
    EACH_JSON (section, depth == 2 ? builder.root : NULL) {
        found = found ? found : json_get(section, key);
    }
    (void)snprintf(value, 128, "%s", json_text(found).data);
    bool present = found != NULL;
    arena_free(&arena);
    return present;
}
