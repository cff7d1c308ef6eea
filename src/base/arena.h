// Memory that is allocated piece by piece and freed all at once.
#pragma once

#include "base/system.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// AddressSanitizer sees only whole chunks, unless it is told of each piece and given a gap after
// it.
#ifdef LINEAGE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define ARENA_GAP 8
#else
#define ARENA_GAP 0
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)(memory), (void)(size))
#endif

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and ready. An arena belongs to one thread at a time.
typedef struct {
    char *next;
    size_t left;
    ArenaChunk *chunks;
    size_t reserved; // bytes in all chunks
} Arena;

// Ends the process with a message. Running out of memory is handled here and nowhere else.
_Noreturn void out_of_memory(void);
void *checked_realloc(void *memory, size_t size);

void *arena_grow(Arena *arena, size_t size);

// Uninitialised memory, aligned to 8 bytes. Never NULL.
static inline void *arena_take(Arena *arena, size_t size) {
    size_t room = (size + ARENA_GAP + 7) & ~(size_t)7;
    void *memory = arena->next;
    if (room >= arena->left) {
        memory = arena_grow(arena, room);
    } else {
        arena->next += room;
        arena->left -= room;
    }
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

static inline void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *memory, size_t size);

// Asks for memory that was written long ago, and is about to be read in no order.
static inline void memory_prefetch(const void *memory, size_t size) {
    enum {
        LINE = 64,
        MOST = 64 << 10
    };
    for (size_t at = 0; at < size && at < MOST; at += LINE) {
        __builtin_prefetch((const char *)memory + at, 0, 2);
    }
}

// Frees everything, but keeps the largest chunk for reuse.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (size_t)(count)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
