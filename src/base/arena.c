#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    char bytes[];
};

enum {
    SMALLEST_CHUNK = 32 << 10,
    HUGE_PAGE = 2 << 20,
    LARGE_ARENA = 32 << 20,
    LARGEST_CHUNK = 2 * HUGE_PAGE - (int)sizeof(ArenaChunk),
};

void out_of_memory(void) {
    (void)fputs("lineage: out of memory\n", stderr);
    _Exit(2);
}

void *checked_realloc(void *memory, size_t size) {
    void *grown = realloc(memory, size ? size : 1);
    if (!grown) {
        out_of_memory();
    }
    return grown;
}

// Taking a large arena's memory from the kernel page by page would cost a fifth of a run. A small
// one does better without: a virtual machine hands free huge pages back to its host, and getting
// one again can take milliseconds.
static void *huge_pages(size_t size) {
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE, size + sizeof(ArenaChunk)) != 0) {
        out_of_memory();
    }
    system_prefer_huge_pages(memory, size + sizeof(ArenaChunk));
    return memory;
}

static ArenaChunk *add_chunk(Arena *arena, size_t size) {
    ArenaChunk *chunk = size >= HUGE_PAGE && arena->reserved + size > LARGE_ARENA
                            ? huge_pages(size)
                            : checked_realloc(NULL, sizeof *chunk + size);
    chunk->previous = arena->chunks;
    chunk->size = size;
    arena->chunks = chunk;
    arena->reserved += size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    return chunk;
}

void *arena_grow(Arena *arena, size_t size) {
    size_t usual = arena->reserved < SMALLEST_CHUNK  ? SMALLEST_CHUNK
                   : arena->reserved > LARGEST_CHUNK ? LARGEST_CHUNK
                                                     : arena->reserved;
    if (size > usual / 4) {
        // A chunk of its own, so that the rest of the current one is not wasted.
        return add_chunk(arena, size)->bytes;
    }
    ArenaChunk *chunk = add_chunk(arena, usual);
    arena->next = chunk->bytes + size;
    arena->left = usual - size;
    return chunk->bytes;
}

void *arena_copy(Arena *arena, const void *memory, size_t size) {
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, memory, size) : copy;
}

void arena_reset(Arena *arena) {
    ArenaChunk *kept = NULL;
    for (ArenaChunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        if (!kept || chunk->size > kept->size) {
            free(kept);
            kept = chunk;
        } else {
            free(chunk);
        }
    }
    if (kept) {
        kept->previous = NULL;
        ASAN_POISON_MEMORY_REGION(kept->bytes, kept->size);
        *arena = (Arena){kept->bytes, kept->size, kept, kept->size};
    }
}

void arena_free(Arena *arena) {
    arena_reset(arena);
    free(arena->chunks);
    *arena = (Arena){0};
}
