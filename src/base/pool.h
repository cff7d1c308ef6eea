// Threads, and the memory that each of them works in. One Pool serves one run: whatever is loaded
// or resolved with it lives until it is freed.
#pragma once

#include "base/names.h"

typedef struct Pool Pool;

enum {
    RECENT_NAMES = 1 << 11,
};

// What a function needs to allocate and intern on the thread that calls it.
typedef struct {
    Arena *arena;   // lives as long as the pool, or its scope
    Arena *scratch; // emptied after each task of pool_run
    Names *names;
    Arena *names_arena;
    Pool *pool;
    const Name **recent; // RECENT_NAMES names that this thread has used, by a cheap hash
} Worker;

// `jobs` of 0 means one for each core. Threads start when they are first needed.
Pool *pool_new(unsigned jobs);
void pool_free(Pool *pool);

unsigned pool_jobs(const Pool *pool);
// The bytes that it holds. Not for use inside a task.
size_t pool_size(const Pool *pool);

// Leaving the scope frees all that the workers' arenas were given since it was entered. Names and
// scratch arenas are not touched. Scopes do not nest, and are not for use inside a task.
void pool_enter_scope(Pool *pool);
void pool_leave_scope(Pool *pool);

// The worker of the thread that made the pool, for use outside tasks. Its scratch arena is its
// own: pool_run does not empty it.
Worker *pool_worker(Pool *pool);

// Calls `task` once for each index below `count`, on any thread, and returns when all are done.
// A task must not call pool_run.
typedef void PoolTask(Worker *worker, void *context, size_t index);
void pool_run(Pool *pool, size_t count, PoolTask *task, void *context);

const Name *intern(Worker *worker, Text text);

static inline const Name *intern_string(Worker *worker, const char *string) {
    return intern(worker, text_of(string));
}
