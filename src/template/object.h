// The values of a template: Python's, and those that are not known.
//
// A string may hold symbols among its text, and an unknown is the text of one symbol. A list or a
// dict is *unsure* if its length is not known; an item with a SYMBOL_EACH then stands for any
// number of items.
#pragma once

#include "base/pool.h"
#include "base/symbol.h"

typedef struct Render Render;
typedef struct List List;
typedef struct Dict Dict;
typedef struct Native Native;

typedef enum {
    OBJECT_UNDEFINED, // a zeroed Object
    OBJECT_NONE,
    OBJECT_BOOL,
    OBJECT_INTEGER,
    OBJECT_FLOAT,
    OBJECT_STRING,
    OBJECT_UNKNOWN,
    OBJECT_LIST,
    OBJECT_DICT,
    OBJECT_NATIVE,
} ObjectKind;

typedef struct {
    uint8_t kind;    // ObjectKind
    bool symbolic;   // its text holds a symbol
    uint32_t length; // of its text
    union {
        int64_t integer; // also of a bool
        double real;
        const char *data;
        const Name *missing; // what an undefined value was called, or NULL
        List *list;
        Dict *dict;
        const Native *native;
    };
} Object;

typedef VECTOR(Object) Objects;

typedef enum {
    LIST_LIST,
    LIST_TUPLE,
    LIST_SET,
    LIST_RANGE,
    LIST_GENERATOR, // gives each item once
    LIST_KEYS,
    LIST_VALUES,
    LIST_ITEMS,
} ListKind;

// What a container has beside its items.
typedef struct {
    Object unsure; // an unknown that stands for its length, or undefined
    bool loose;    // if so, even the items that do not stand for many may be absent
    uint32_t born; // see render_may_change
} Container;

struct List {
    Container base;
    ListKind kind;
    Objects items;
    const char *fields; // of a named tuple, separated by spaces, or NULL
};

typedef struct {
    Object key, value;
} DictEntry;

struct Dict {
    Container base;
    bool is_namespace;
    VECTOR(DictEntry) entries; // in the order of insertion
    uint32_t *slots;           // an index of a large one, counting entries from 1
    uint32_t slot_count;
};

typedef struct {
    const Name *name;
    Object value;
} Keyword;

typedef struct {
    Objects positional;
    VECTOR(Keyword) keywords;
} Arguments;

enum {
    MOST_PARAMETERS = 8,
};

// A call of a Builtin. Parameters that were not given are undefined.
typedef struct {
    Render *render;
    Object self; // of a method, a filter or a test
    Object at[MOST_PARAMETERS];
    unsigned given; // a bit for each
    Arguments rest; // what `*` takes
    const char *name;
} Call;

// A builtin is not called on what is unknown. Its result is then a symbol over its operands.
typedef enum {
    GIVES_TEXT = 1 << 0,
    GIVES_NUMBER = 1 << 1,
    TAKES_UNKNOWN = 1 << 2, // it is called all the same
} BuiltinTrait;

// A function, method, filter or test. A table of them ends with a zeroed one.
typedef struct {
    const char *name;
    const char *parameters; // separated by spaces, and then maybe `*`, for any further arguments
    Object (*run)(Call *call);
    unsigned traits;
} Builtin;

// The behaviour of some objects that are written in C. Any member but the name may be NULL.
typedef struct {
    const char *name;
    const Builtin *methods;
    Object (*attribute)(Render *render, Object self, const Name *name);
    Object (*call)(Render *render, Object self, const Arguments *arguments);
    // The dict or list that it is to `[]`, `in`, loops and the methods that it lacks. A key that is
    // also an attribute must have the same value.
    Object (*contents)(Render *render, Object self);
} Class;

struct Native {
    const Class *class;
    const void *data;
    Object identity;   // what it prints as and is compared by, or undefined
    bool has_macros;   // it is a namespace of them
    Objects unprinted; // what else its attributes come from
};

// ---- Making

#define UNDEFINED ((Object){0})
#define NONE ((Object){.kind = OBJECT_NONE})

static inline Object object_bool(bool value) {
    return (Object){.kind = OBJECT_BOOL, .integer = value};
}

static inline Object object_integer(int64_t value) {
    return (Object){.kind = OBJECT_INTEGER, .integer = value};
}

static inline Object object_float(double value) {
    return (Object){.kind = OBJECT_FLOAT, .real = value};
}

// The text is kept, not copied.
static inline Object object_string(Text text) {
    return (Object){OBJECT_STRING,
                    text_has_symbol(text),
                    (uint32_t)text.length,
                    {.data = text.data ? text.data : ""}};
}

static inline Object object_word(const char *string) {
    return object_string(text_of(string));
}

Object object_unknown(Arena *arena, Symbol symbol);
// A string that is all one symbol.
Object object_unknown_text(Arena *arena, Symbol symbol);
Object object_native(Arena *arena, const Class *class, const void *data, Object identity);
// One whose attributes are macros.
Object object_module(Arena *arena, const Class *class, const void *data, Object identity);
// Containers that no render has made. Nothing may change them once a render can see them.
Object list_new(Arena *arena, ListKind kind);
Object dict_new(Arena *arena);
// A copy whose containers and texts are all in `arena`.
Object object_copy(Arena *arena, Object object);

// ---- Reading

static inline bool object_is_given(Object object) {
    return object.kind > OBJECT_NONE;
}

static inline bool object_is_number(Object object) {
    return object.kind >= OBJECT_BOOL && object.kind <= OBJECT_FLOAT;
}

static inline double object_real(Object number) {
    return number.kind == OBJECT_FLOAT ? number.real : (double)number.integer;
}

// Of a string or an unknown. Else empty.
static inline Text object_text(Object object) {
    return object.kind == OBJECT_STRING || object.kind == OBJECT_UNKNOWN
               ? (Text){object.data, object.length}
               : (Text){"", 0};
}

static inline bool object_is(Object object, const char *string) {
    return object.kind == OBJECT_STRING && text_equal(object_text(object), text_of(string));
}

// The items of a list. Anything else has none.
static inline Objects object_items(Object object) {
    return object.kind == OBJECT_LIST ? object.list->items : (Objects){0};
}

// The data of a native object of that class, or NULL.
static inline const void *object_data(Object object, const Class *class) {
    return object.kind == OBJECT_NATIVE && object.native->class == class ? object.native->data
                                                                         : NULL;
}

// The unknown that stands for an unsure container's length. Else undefined.
static inline Object object_unsure(Object object) {
    return object.kind == OBJECT_LIST   ? object.list->base.unsure
           : object.kind == OBJECT_DICT ? object.dict->base.unsure
                                        : UNDEFINED;
}

// Of a list or a dict. Else NULL.
static inline Container *object_container(Object object) {
    return object.kind == OBJECT_LIST   ? &object.list->base
           : object.kind == OBJECT_DICT ? &object.dict->base
                                        : NULL;
}

// Python's name for its type.
const char *object_type(Object object);

// What an object is made of, at any depth.
typedef struct {
    Symbol symbol;      // its hash, with the label and the traits of the symbols in it
    bool unknown;       // it has a symbol, or is unsure
    bool too_large;     // or holds itself, so that the hash is not of all of it
    bool has_code;      // it has a macro, of which the hash has only the name
    bool has_query;     // it has text that may read a table
    const char *unseen; // the class of an object in it, of which the hash has nothing else
    uint32_t visits;
} Summary;

Summary object_summary(Object object);
void summary_add(Summary *summary, Object object);
// Parts of its summary, more quickly.
Hash object_hash(Object object);
unsigned object_traits(Object object);
bool object_has_unknown(Object object);

// As Python's ==, where a symbol equals only itself.
bool object_equal(Object a, Object b);

// ---- Dicts. These take any object for the dict, and treat what is none as empty.

Object *dict_find(Object dict, Object key);
// Undefined if it is absent.
Object dict_get(Object dict, const char *key);
// These three are for a dict that no render can see yet, or after render_may_change.
void dict_put(Arena *arena, Object dict, Object key, Object value);
void dict_reserve(Arena *arena, Object dict, uint32_t count); // if it is empty
void dict_remove(Object dict, Object key);

static inline void dict_set(Arena *arena, Object dict, const char *key, Object value) {
    dict_put(arena, dict, object_word(key), value);
}

#define EACH_ENTRY(entry, object)                                                                  \
    for (DictEntry *entry = (object).kind == OBJECT_DICT ? (object).dict->entries.items : NULL;    \
         entry && entry != (object).dict->entries.items + (object).dict->entries.count; entry++)
