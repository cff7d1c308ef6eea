#include "base/pool.h"

#include <assert.h>
#include <pthread.h>

enum {
    MOST_JOBS = 256,
    // Room for the deepest tree that the parser accepts, also under sanitizers.
    STACK_SIZE = 64 << 20,
};

typedef struct {
    Worker worker;
    Arena arena, scratch, names;
    Arena aside; // within a scope the lasting arena, and else what is left of the scope's
    const Name *recent[RECENT_NAMES];
    pthread_t thread;
    char cache_line_gap[64];
} Seat;

struct Pool {
    Names names;
    Worker outside;
    Arena outside_scratch;
    unsigned jobs, started;
    bool in_scope;

    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_left;
    bool open, closing;
    unsigned round, busy;
    PoolTask *task;
    void *context;
    size_t count;
    atomic_size_t next;

    Seat seats[]; // the first is the caller's
};

Pool *pool_new(unsigned jobs) {
    jobs = jobs ? jobs : system_core_count();
    jobs = jobs > MOST_JOBS ? MOST_JOBS : jobs;
    Pool *pool = calloc(1, sizeof *pool + jobs * sizeof(Seat));
    if (!pool) {
        out_of_memory();
    }
    pool->jobs = jobs;
    pool->started = 1;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_posted, NULL);
    pthread_cond_init(&pool->work_left, NULL);
    for (Seat *seat = pool->seats; seat < pool->seats + jobs; seat++) {
        seat->worker =
            (Worker){&seat->arena, &seat->scratch, &pool->names, &seat->names, pool, seat->recent};
    }
    pool->outside = pool->seats[0].worker;
    pool->outside.scratch = &pool->outside_scratch;
    return pool;
}

void pool_free(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 1; i < pool->started; i++) {
        pthread_join(pool->seats[i].thread, NULL);
    }
    for (unsigned i = 0; i < pool->jobs; i++) {
        arena_free(&pool->seats[i].arena);
        arena_free(&pool->seats[i].scratch);
        arena_free(&pool->seats[i].names);
        arena_free(&pool->seats[i].aside);
    }
    arena_free(&pool->outside_scratch);
    pthread_cond_destroy(&pool->work_left);
    pthread_cond_destroy(&pool->work_posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned pool_jobs(const Pool *pool) {
    return pool->jobs;
}

size_t pool_size(const Pool *pool) {
    size_t size = pool->outside_scratch.reserved;
    for (unsigned i = 0; i < pool->jobs; i++) {
        const Seat *seat = &pool->seats[i];
        size += seat->arena.reserved + seat->scratch.reserved + seat->names.reserved +
                seat->aside.reserved;
    }
    return size;
}

static void swap_arenas(Pool *pool) {
    pool->in_scope = !pool->in_scope;
    for (Seat *seat = pool->seats; seat < pool->seats + pool->jobs; seat++) {
        Arena arena = seat->arena;
        seat->arena = seat->aside;
        seat->aside = arena;
    }
}

void pool_enter_scope(Pool *pool) {
    assert(!pool->in_scope);
    swap_arenas(pool);
}

void pool_leave_scope(Pool *pool) {
    assert(pool->in_scope);
    swap_arenas(pool);
    for (unsigned i = 0; i < pool->jobs; i++) {
        arena_reset(&pool->seats[i].aside);
    }
}

Worker *pool_worker(Pool *pool) {
    return &pool->outside;
}

static void take_tasks(Pool *pool, Worker *worker) {
    for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;) {
        pool->task(worker, pool->context, index);
        arena_reset(worker->scratch);
    }
}

static void *serve(void *argument) {
    Worker *worker = argument;
    Pool *pool = worker->pool;
    unsigned served = 0;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!pool->open || served == pool->round) {
            pthread_cond_wait(&pool->work_posted, &pool->lock);
            continue;
        }
        served = pool->round;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        take_tasks(pool, worker);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0) {
            pthread_cond_signal(&pool->work_left);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

// If the system refuses a thread, the ones that there are do the work.
static void start_threads(Pool *pool, size_t wanted) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (; pool->started < pool->jobs && pool->started < wanted; pool->started++) {
        Seat *seat = &pool->seats[pool->started];
        if (pthread_create(&seat->thread, &attributes, serve, &seat->worker) != 0) {
            break;
        }
    }
    pthread_attr_destroy(&attributes);
}

void pool_run(Pool *pool, size_t count, PoolTask *task, void *context) {
    pool->task = task;
    pool->context = context;
    pool->count = count;
    atomic_store(&pool->next, 0);
    if (count < 2 || pool->jobs == 1) {
        take_tasks(pool, &pool->seats[0].worker);
        return;
    }
    start_threads(pool, count);
    pthread_mutex_lock(&pool->lock);
    pool->open = true;
    pool->round++;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);

    take_tasks(pool, &pool->seats[0].worker);

    pthread_mutex_lock(&pool->lock);
    pool->open = false;
    while (pool->busy) {
        pthread_cond_wait(&pool->work_left, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

// The few names that most SQL is made of would otherwise sit deep in the tries of a large project.
const Name *intern(Worker *worker, Text text) {
    uint32_t head = 0;
    uint32_t tail = 0;
    if (text.length >= sizeof head) {
        memcpy(&head, text.data, sizeof head);
        memcpy(&tail, text.data + text.length - sizeof tail, sizeof tail);
    } else if (text.length) {
        head = (uint32_t)(uint8_t)text.data[0] << 8 | (uint8_t)text.data[text.length - 1];
    }
    uint64_t mixed = (((uint64_t)head << 32 | tail) + text.length) * 0x9E3779B97F4A7C15U;
    const Name **recent = &worker->recent[(mixed >> 48) % RECENT_NAMES];
    if (!*recent || !text_equal(name_text(*recent), text)) {
        *recent = names_intern(worker->names, worker->names_arena, text);
    }
    return *recent;
}
