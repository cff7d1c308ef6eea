// What listing files on disk and in git has in common.
#include "files/commit.h"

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

static uint64_t path_key(const char *path) {
    return hash_text(text_of(path)).low | 1;
}

Entry *files_known(const Files *files, const char *path) {
    Entry *entry = files ? map_get(&files->by_path, path_key(path)) : NULL;
    return entry && strcmp(entry->file.path, path) == 0 ? entry : NULL;
}

void files_remember(Files *files, File *file) {
    *map_slot(pool_worker(files->pool)->arena, &files->by_path, path_key(file->path)) = file;
}

Entry *entry_of_lack(const Files *files, const Lack *lack) {
    Entry *entry = entry_new(files->index->arena, lack->path, lack->id);
    entry->repository = lack->repository;
    return entry;
}

Entry *index_find(Files *files, const char *path) {
    const char *normal = files->index ? path_normal(files->index->arena, path) : NULL;
    for (uint32_t i = 0; normal && i < files->index->lacks.count; i++) {
        Lack lack = files->index->lacks.items[i];
        if (strcmp(lack.mode, "100") == 0 && strcmp(lack.path, normal) == 0) {
            lack.path = path;
            return entry_of_lack(files, &lack);
        }
    }
    return NULL;
}
