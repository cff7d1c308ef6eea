#include "base/names.h"

static const Name *intern_lower(Names *names, Arena *arena, const Name *name) {
    uint32_t at = 0;
    while (at < name->length && ascii_lower(name->text[at]) == name->text[at]) {
        at++;
    }
    if (at == name->length) {
        return name;
    }
    char *lower = text_copy(arena, name_text(name));
    for (; at < name->length; at++) {
        lower[at] = ascii_lower(lower[at]);
    }
    return names_intern(names, arena, (Text){lower, name->length});
}

static Name *name_new(Names *names, Arena *arena, Text text, Hash hash) {
    Name *name = arena_zeroed(arena, sizeof *name + text.length + 1);
    name->hash = hash;
    name->length = (uint32_t)text.length;
    if (text.length) {
        memcpy(name->text, text.data, text.length);
    }
    name->lower = intern_lower(names, arena, name);
    return name;
}

const Name *names_intern(Names *names, Arena *arena, Text text) {
    Hash hash = hash_text(text);
    _Atomic(Name *) *slot = &names->roots[hash.low % NAME_ROOTS];
    Name *fresh = NULL;
    for (uint64_t path = hash.high;; path >>= 1) {
        Name *found = atomic_load_explicit(slot, memory_order_acquire);
        if (!found) {
            fresh = fresh ? fresh : name_new(names, arena, text, hash);
            if (atomic_compare_exchange_strong(slot, &found, fresh)) {
                return fresh;
            }
        }
        // Fingerprints already rest on 128-bit hashes not colliding.
        if (hash_equal(found->hash, hash)) {
            return found;
        }
        slot = &found->branches[path & 1];
    }
}

bool name_among(const Name *name, const char *words) {
    // Few words have the name's first letter, and the C library finds that one fast.
    const char *lower = name && name->length ? name->lower->text : "";
    for (const char *at = words; *lower && (at = strchr(at, *lower)); at++) {
        if (at == words || at[-1] == ' ') {
            uint32_t same = 1;
            while ((unsigned char)at[same] > ' ' && at[same] == lower[same]) {
                same++;
            }
            if (same == name->length && (!at[same] || at[same] == ' ')) {
                return true;
            }
        }
    }
    return false;
}
