#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    mv_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_int workers;
    pthread_mutex_t lock; /* guards the two below */
    size_t first_failure;
    mv_error *error;
} shared_loop;

static void *work(void *argument) {
    shared_loop *loop = argument;
    int worker = atomic_fetch_add(&loop->workers, 1);
    mv_error error;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (loop->task(loop->context, index, worker, &error))
            continue;
        atomic_store(&loop->next, loop->count);
        pthread_mutex_lock(&loop->lock);
        if (index < loop->first_failure) {
            loop->first_failure = index;
            *loop->error = error;
        }
        pthread_mutex_unlock(&loop->lock);
    }
    return NULL;
}

bool mv_parallel_for(int threads, size_t count, mv_task *task, void *context, mv_error *error) {
    shared_loop loop = {.task = task,
                        .context = context,
                        .count = count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .first_failure = count,
                        .error = error};
    pthread_t helpers[MV_MAX_THREADS];
    size_t started = 0;
    /* A thread that cannot start only leaves more for the others. */
    while (started + 1 < (size_t)threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, work, &loop) == 0)
        started++;
    work(&loop);
    while (started)
        pthread_join(helpers[--started], NULL);
    return loop.first_failure == count;
}
