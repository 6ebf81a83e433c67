#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

/* The C library keeps some 40 MB of stacks for later threads. Of its usual size that is only four,
 * and mapping the others anew would take longer than many a loop. */
enum { STACK_BYTES = 1 << 20 };

/* Each thread starts this many more, so that none is long kept from its turns. */
enum { RECRUITS = 4 };

typedef struct {
    struct shared_loop *loop; /* NULL unless it has started */
    pthread_t thread;
} worker;

typedef struct shared_loop {
    mv_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    pthread_attr_t attributes;
    int worker_count;
    worker workers[MV_MAX_THREADS];
    pthread_mutex_t lock; /* guards the two below */
    size_t first_failure;
    mv_error *error;
} shared_loop;

static void take_turns(shared_loop *loop, int number) {
    mv_error error;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        if (loop->task(loop->context, index, number, &error))
            continue;
        atomic_store(&loop->next, loop->count);
        pthread_mutex_lock(&loop->lock);
        if (index < loop->first_failure) {
            loop->first_failure = index;
            *loop->error = error;
        }
        pthread_mutex_unlock(&loop->lock);
    }
}

/* A thread that cannot start only leaves more for the others. */
static void *work(void *argument) {
    worker *self = argument;
    shared_loop *loop = self->loop;
    int number = (int)(self - loop->workers);
    for (int i = RECRUITS * number + 1; i <= RECRUITS * (number + 1) && i < loop->worker_count;
         i++) {
        worker *recruit = &loop->workers[i];
        recruit->loop = loop;
        if (atomic_load(&loop->next) >= loop->count ||
            pthread_create(&recruit->thread, &loop->attributes, work, recruit) != 0)
            recruit->loop = NULL;
    }
    take_turns(loop, number);
    return NULL;
}

bool mv_parallel_for(int threads, size_t count, mv_task *task, void *context, mv_error *error) {
    shared_loop loop = {.task = task,
                        .context = context,
                        .count = count,
                        .worker_count = count < (size_t)threads ? (int)count : threads,
                        .workers[0].loop = &loop,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .first_failure = count,
                        .error = error};
    pthread_attr_init(&loop.attributes);
    pthread_attr_setstacksize(&loop.attributes, STACK_BYTES);
    work(loop.workers);
    /* In this order, whoever may start a thread has ended before that one is looked at. */
    for (int i = 1; i < loop.worker_count; i++)
        if (loop.workers[i].loop)
            pthread_join(loop.workers[i].thread, NULL);
    pthread_attr_destroy(&loop.attributes);
    return loop.first_failure == count;
}
