// Reads JSON as a stream, holding only the parts that are asked for.
#pragma once

#include "base/diagnostic.h"
#include "base/pool.h"

enum {
    JSON_HEAD_SIZE = 1 << 16, // enough of a file to tell what it is
};

typedef struct {
    const char *path; // named in messages; opened and streamed unless there are `bytes`
    Text bytes;       // the whole file, if it is in memory already. Not needed after the load
} JsonInput;

typedef enum {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

typedef struct Json Json;
struct Json {
    JsonKind kind;
    Text key;  // within an object. NUL-ended
    Text text; // a string's content; a number or a boolean as written; else empty. NUL-ended
    Json *first, *next;
};

// The functions below and this loop take NULL for a value that is absent.
#define EACH_JSON(item, parent) for (const Json *item = json_first(parent); item; item = item->next)

static inline const Json *json_first(const Json *parent) {
    return parent ? parent->first : NULL;
}

static inline Text json_text(const Json *value) {
    return value ? value->text : (Text){"", 0};
}

static inline bool json_is_true(const Json *value) {
    return value && value->kind == JSON_BOOLEAN && value->text.data[0] == 't';
}

// The member with that key. NULL if there is none or it is null.
const Json *json_get(const Json *object, const char *key);

// The text of that member, which is empty if there is none.
static inline Text json_get_text(const Json *object, const char *key) {
    return json_text(json_get(object, key));
}

// A copy without the members that are null or empty. NULL if nothing is left.
Json *json_prune(Arena *arena, const Json *value);

// Adds compact JSON with sorted keys, so that equal values give equal text. Snapshots hold that
// text and its digests, so its bytes must not change.
void json_add_value(Buffer *out, const Json *value);
// A byte that is not UTF-8, as in some file names, is written as Python does: \udc80 to \udcff.
// It is read back as that byte.
void json_add_string(Buffer *out, Text text);

// The whole document, in `arena`. NULL with an error if it cannot be read.
const Json *json_read(Worker *worker, Arena *arena, JsonInput input, Diagnostics *diagnostics);

// For a document of the form {section: {key: entry}}, whose entries are seen one at a time.
typedef struct {
    // Whether to keep that member of an entry. An empty `field` asks about the whole section.
    bool (*wants)(Text section, Text field);
    // `entry` lasts until the call returns.
    void (*visit)(void *context, Text section, const Json *entry);
    void *context;
    Hash digest; // set to a hash of the file's bytes
} JsonVisitor;

bool json_stream(Worker *worker, JsonInput input, JsonVisitor *visitor, Diagnostics *diagnostics);

// The text of the member `key` of the outermost object, or of an object within it if `depth` is 2,
// as far as `head` shows it. It is cut to fit `value`. False if there is no such member.
bool json_peek(Text head, const char *key, unsigned depth, char value[static 128]);
