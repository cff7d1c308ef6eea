// Interned names: equal spellings are the same pointer, on every thread.
//
// A pointer's value depends on timing, so it must enter no hash and no ordering that is shown.
#pragma once

#include "base/hash.h"

#include <stdatomic.h>

typedef struct Name Name;
typedef struct Type Type;
struct Name {
    Hash hash;
    const Name *lower; // with ASCII letters in lower case; the name itself if it has no capitals
    _Atomic(Name *) branches[2];
    // Answers that src/sql remembers about a name. Zero means not asked yet.
    _Atomic(const Type *) type_memo;
    _Atomic uint32_t keyword_memo, function_memo, meaning_memo;
    uint32_t length;
    char text[]; // NUL-ended
};

typedef VECTOR(const Name *) NameList;

enum {
    NAME_ROOTS = 1 << 16,
};

// Binary tries over the hash bits. They only grow, so they need no locks. Zeroed is empty.
typedef struct {
    _Atomic(Name *) roots[NAME_ROOTS];
} Names;

// A new name is allocated in `arena`, which must live as long as `names` is used.
const Name *names_intern(Names *names, Arena *arena, Text text);

static inline Text name_text(const Name *name) {
    return (Text){name->text, name->length};
}

// Whether the name is `word`, which is in lower case. A NULL name is no word.
static inline bool name_is(const Name *name, const char *word) {
    return name && name->length == strlen(word) &&
           memcmp(name->lower->text, word, name->length) == 0;
}

// Whether the name is one of the lower-case `words`, which are separated by single spaces.
bool name_among(const Name *name, const char *words);
