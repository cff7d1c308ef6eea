// A YAML document as a small tree. Aliases and merge keys are already applied.
#pragma once

#include "base/diagnostic.h"

enum {
    YAML_DEEPEST = 200,
    // How much aliases may add to a document, in bytes of text plus one for each value. A walk
    // over the whole tree is therefore bounded, and may recurse.
    YAML_LARGEST_EXPANSION = 8 << 20,
};

typedef enum {
    YAML_NULL, // nothing, ~ or null
    YAML_SCALAR,
    YAML_LIST,
    YAML_MAP,
} YamlKind;

typedef struct Yaml Yaml;

typedef struct {
    const Yaml *key; // NULL in a list; else never a list or a map
    const Yaml *value;
} YamlItem;

struct Yaml {
    YamlKind kind;
    Span at;
    Text text;       // of a scalar, without quotes and escapes; NUL-ended, and "" for other kinds
    bool quoted;     // a string whatever it looks like: in quotes, a block, or tagged !!str
    const char *tag; // as resolved, or NULL
    VECTOR(YamlItem) items; // in the order written, with merged keys first; keys do not repeat
};

// The source's one document, allocated in `arena`; an empty source is YAML_NULL. Returns NULL
// and adds one error for bad syntax, a repeated key, a second document or a limit passed.
const Yaml *yaml_read(Arena *arena, const Source *source, Diagnostics *diagnostics);
// The same, but the last of two equal keys wins, as it does for dbt.
const Yaml *yaml_read_loosely(Arena *arena, const Source *source, Diagnostics *diagnostics);
// The same for a file that may be a very long list. Each item is given to `visit`, and lasts only
// for that call; the list is returned empty. The file may still turn out to be invalid.
typedef void YamlVisitor(void *context, const Yaml *item);
const Yaml *yaml_read_items(Arena *arena, const Source *source, YamlVisitor *visit, void *context,
                            Diagnostics *diagnostics);

// The value of `key`. NULL if it is absent or null, or if `map` is NULL or not a map.
const Yaml *yaml_get(const Yaml *map, const char *key);

// The text of `key`'s value if that is a scalar, else NULL.
const char *yaml_get_string(const Yaml *map, const char *key);
