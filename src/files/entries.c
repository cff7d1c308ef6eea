// What listing files on disk and in git has in common.
#include "files/internal.h"

bool folder_is_passed_over(Text name) {
    return text_starts_with(name, ".") || text_is(name, "node_modules") ||
           text_is(name, "__pycache__") || text_is(name, "site-packages");
}

const char *too_large_message(Arena *arena, size_t limit) {
    return text_format(arena, "it is larger than the limit of %zu MiB", limit >> 20);
}

Entry *entry_new(Arena *arena, const char *path, const char *location) {
    Entry entry = {.file.path = path, .location = location};
    return arena_copy(arena, &entry, sizeof entry);
}

bool files_is_excluded(const Files *files, const char *path) {
    return files->excluded && files->excluded(files->excluded_context, path);
}

Hash bytes_digest(Hash digest, Text bytes) {
    for (size_t at = 0; at < bytes.length; at += DIGEST_PIECE) {
        size_t length = bytes.length - at < DIGEST_PIECE ? bytes.length - at : DIGEST_PIECE;
        digest = hash_pair(digest, hash_text((Text){bytes.data + at, length}));
    }
    return digest;
}
