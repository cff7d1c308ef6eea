// Tests that vouch for a whole column, and so may be trusted as a key or as NOT NULL.
#pragma once

#include "base/names.h"

// The digest of a test that fails for any repeat ("unique") or any null ("not_null") in a column.
static inline Hash digest_of_check(const char *kind, const Name *key) {
    return hash_pair(hash_text(text_of(kind)), key->hash);
}
