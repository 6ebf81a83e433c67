#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

/* The C library keeps some 40 MB of stacks for later threads. Of its usual size that is only four,
 * and mapping the others anew would take longer than many a loop. */
enum { STACK_BYTES = 1 << 20 };

enum { RECRUITS = 2 };

typedef struct {
    mv_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_int workers, vacancies;
    pthread_attr_t attributes;
    pthread_mutex_t lock; /* guards the two below */
    size_t first_failure;
    mv_error *error;
} shared_loop;

static void take_turns(shared_loop *loop) {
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
}

/* Each thread starts a few more, so that none is long kept from its turns. One that cannot start
 * only leaves more for the others. */
static void *work(void *argument) {
    shared_loop *loop = argument;
    pthread_t recruits[RECRUITS];
    int started = 0;
    while (started < RECRUITS && atomic_load(&loop->next) < loop->count &&
           atomic_fetch_sub(&loop->vacancies, 1) > 0 &&
           pthread_create(&recruits[started], &loop->attributes, work, loop) == 0)
        started++;
    take_turns(loop);
    while (started)
        pthread_join(recruits[--started], NULL);
    return NULL;
}

bool mv_parallel_for(int threads, size_t count, mv_task *task, void *context, mv_error *error) {
    shared_loop loop = {.task = task,
                        .context = context,
                        .count = count,
                        .vacancies = (count < (size_t)threads ? (int)count : threads) - 1,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .first_failure = count,
                        .error = error};
    pthread_attr_init(&loop.attributes);
    pthread_attr_setstacksize(&loop.attributes, STACK_BYTES);
    work(&loop);
    pthread_attr_destroy(&loop.attributes);
    return loop.first_failure == count;
}
