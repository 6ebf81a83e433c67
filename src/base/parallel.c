#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"

/* The usual 8 MiB for each thread would count against a limit on the address space. */
enum { STACK_BYTES = 1 << 20 };

typedef struct parallel_loop {
    mv_task *task;
    void *user;
    size_t count;
    const mv_thread_pool *pool;
    atomic_size_t next_index;
    atomic_int next_worker; /* the `worker` number for the next thread that joins */

    pthread_mutex_t error_lock; /* guards the next two */
    size_t first_failure;       /* the lowest index that has failed, or else `count` */
    mv_error *error;

    /* The pool's lock guards the rest. */
    int wanted;  /* how many more of the pool's threads may join the loop */
    int working; /* how many of the pool's threads are running it */
    struct parallel_loop *next;
} parallel_loop;

struct mv_thread_pool {
    pthread_mutex_t lock;
    /* Signalled when a loop is published, and when the last pool thread leaves a loop. */
    pthread_cond_t has_loop, has_left_loop;
    parallel_loop *loops; /* the loops that are running, newest first */
    int wanted;           /* the sum of the loops' `wanted` */
    int count, idle;      /* threads spawned, and those of them that are in no loop */
    bool is_closing;
    atomic_bool is_cancelled;
    pthread_t threads[MV_MAX_THREADS];
};

void mv_thread_pool_set_cancelled(mv_thread_pool *pool, bool is_cancelled) {
    pool->is_cancelled = is_cancelled;
}

bool mv_thread_pool_check(const mv_thread_pool *pool, mv_error *error) {
    return !pool || !pool->is_cancelled || mv_fail(error, "cancelled");
}

static void run_iterations(parallel_loop *loop) {
    int worker = atomic_fetch_add(&loop->next_worker, 1);
    mv_error error;
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;) {
        if (mv_thread_pool_check(loop->pool, &error) &&
            loop->task(loop->user, index, worker, &error))
            continue;
        atomic_store(&loop->next_index, loop->count);
        pthread_mutex_lock(&loop->error_lock);
        if (index < loop->first_failure) {
            loop->first_failure = index;
            *loop->error = error;
        }
        pthread_mutex_unlock(&loop->error_lock);
    }
}

static void *run_pool_thread(void *argument) {
    MV_USE_C_LOCALE();
    mv_thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        parallel_loop *loop = pool->loops;
        while (loop && !loop->wanted)
            loop = loop->next;
        if (!loop) {
            pthread_cond_wait(&pool->has_loop, &pool->lock);
            continue;
        }
        loop->wanted--;
        loop->working++;
        pool->wanted--;
        pool->idle--;
        pthread_mutex_unlock(&pool->lock);
        run_iterations(loop);
        pthread_mutex_lock(&pool->lock);
        pool->idle++;
        if (!--loop->working)
            pthread_cond_broadcast(&pool->has_left_loop);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Starts a thread if the loops want more threads than are idle. A thread that cannot be started
 * only leaves more work for the others. */
static bool spawn_if_wanted(mv_thread_pool *pool) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&pool->lock);
    bool has_spawned =
        pool->idle < pool->wanted && pool->count < MV_MAX_THREADS &&
        pthread_create(&pool->threads[pool->count], &attributes, run_pool_thread, pool) == 0;
    pool->count += has_spawned;
    pool->idle += has_spawned;
    pthread_mutex_unlock(&pool->lock);
    pthread_attr_destroy(&attributes);
    return has_spawned;
}

/* Lets up to `threads` of the pool's threads join the loop, waking or spawning them. */
static void publish_loop(mv_thread_pool *pool, parallel_loop *loop, int threads) {
    pthread_mutex_lock(&pool->lock);
    loop->next = pool->loops;
    pool->loops = loop;
    pool->wanted += loop->wanted = threads;
    bool wants_all = threads >= pool->idle;
    pthread_mutex_unlock(&pool->lock);
    if (wants_all)
        pthread_cond_broadcast(&pool->has_loop);
    for (int i = 0; !wants_all && i < threads; i++)
        pthread_cond_signal(&pool->has_loop);
    while (atomic_load(&loop->next_index) < loop->count && spawn_if_wanted(pool))
        continue;
}

/* Takes the loop off the pool's list, and waits for the threads that have joined it. A thread that
 * is slow to wake has not joined, and so delays nothing. */
static void retire_loop(mv_thread_pool *pool, parallel_loop *loop) {
    pthread_mutex_lock(&pool->lock);
    parallel_loop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->next;
    *link = loop->next;
    pool->wanted -= loop->wanted;
    while (loop->working)
        pthread_cond_wait(&pool->has_left_loop, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

bool mv_parallel_for(const mv_context *context, size_t count, mv_task *task, void *user,
                     mv_error *error) {
    parallel_loop loop = {task,
                          user,
                          count,
                          context->shared.pool,
                          .error_lock = PTHREAD_MUTEX_INITIALIZER,
                          .first_failure = count,
                          .error = error};
    int threads = count < (size_t)context->threads ? (int)count : context->threads;
    if (threads > 1)
        publish_loop(context->shared.pool, &loop, threads - 1);
    run_iterations(&loop);
    if (threads > 1)
        retire_loop(context->shared.pool, &loop);
    return loop.first_failure == count;
}

mv_thread_pool *mv_thread_pool_create(mv_error *error) {
    mv_thread_pool *pool = mv_alloc(1, sizeof *pool, error);
    if (pool)
        *pool = (mv_thread_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                 .has_left_loop = PTHREAD_COND_INITIALIZER};
    return pool;
}

void mv_thread_pool_destroy(mv_thread_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->has_loop);
    for (int i = 0; i < pool->count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}
