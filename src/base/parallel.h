/* Parallel loops, on a pool of threads that stay from one loop to the next. */
#ifndef MV_BASE_PARALLEL_H
#define MV_BASE_PARALLEL_H

#include <stddef.h>

#include "base/context.h"

enum { MV_MAX_THREADS = 1024 };

/* One iteration of a loop. `worker` is below the loop's thread count, and iterations that run at
 * the same time have different values of it, so it can index scratch memory. */
typedef bool mv_task(void *user, size_t index, int worker, mv_error *error);

/* Runs `task` for each index below `count`, on up to the context's number of threads, of which the
 * caller's is one. Indices start in rising order. After a failure no further one starts, and the
 * error is that of the lowest index that failed. Loops may be nested, and several threads may run
 * loops at once. */
bool mv_parallel_for(const mv_context *context, size_t count, mv_task *task, void *user,
                     mv_error *error);

/* A pool starts threads as loops need them, and keeps them until it is destroyed. */
typedef struct mv_thread_pool mv_thread_pool;
mv_thread_pool *mv_thread_pool_create(mv_error *error);

/* While a pool is cancelled, each of its loops fails before its next iteration. The fault is
 * MV_BAD_INPUT, so that the work is not tried again on another device. Any thread or signal handler
 * may call these. */
void mv_thread_pool_set_cancelled(mv_thread_pool *pool, bool is_cancelled);
bool mv_thread_pool_check(const mv_thread_pool *pool, mv_error *error);

/* No loop may be running. Takes NULL too. */
void mv_thread_pool_destroy(mv_thread_pool *pool);

#endif
