#include "base/parallel.h"

#include <stdatomic.h>

/* The C library keeps some 40 MB of stacks for later threads. Of its usual size that is only four,
 * and mapping the others anew would take longer than many a loop. */
enum { STACK_BYTES = 1 << 20 };

typedef struct mv_loop {
    mv_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_int workers;
    pthread_mutex_t lock; /* guards the two below */
    size_t first_failure;
    mv_error *error;
} mv_loop;

static void take_turns(mv_loop *loop) {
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

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) /* a signal came */
        continue;
}

/* Any helper may answer any call, so one that is slow to wake holds up nothing. */
static void *help(void *argument) {
    mv_team *team = argument;
    for (await(&team->calls); team->loop; await(&team->calls)) {
        take_turns(team->loop);
        sem_post(&team->answers);
    }
    return NULL;
}

static bool hire(mv_team *team) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool ok = pthread_create(&team->helpers[team->count], &attributes, help, team) == 0;
    pthread_attr_destroy(&attributes);
    team->count += ok;
    return ok;
}

void mv_team_create(mv_team *team) {
    team->count = 0;
    sem_init(&team->calls, 0, 0);
    sem_init(&team->answers, 0, 0);
}

bool mv_team_run(mv_team *team, int threads, size_t count, mv_task *task, void *context,
                 mv_error *error) {
    mv_loop loop = {.task = task,
                    .context = context,
                    .count = count,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .first_failure = count,
                    .error = error};
    team->loop = &loop;
    int called = 0;
    /* A thread that cannot start only leaves more for the others. */
    for (; called + 1 < threads && (size_t)called + 1 < count && atomic_load(&loop.next) < count &&
           (called < team->count || hire(team));
         called++)
        sem_post(&team->calls);
    take_turns(&loop);
    while (called--)
        await(&team->answers);
    team->loop = NULL;
    return loop.first_failure == count;
}

void mv_team_destroy(mv_team *team) {
    for (int i = 0; i < team->count; i++)
        sem_post(&team->calls);
    for (int i = 0; i < team->count; i++)
        pthread_join(team->helpers[i], NULL);
    sem_destroy(&team->calls);
    sem_destroy(&team->answers);
}

bool mv_parallel_for(int threads, size_t count, mv_task *task, void *context, mv_error *error) {
    mv_team team;
    mv_team_create(&team);
    bool ok = mv_team_run(&team, threads, count, task, context, error);
    mv_team_destroy(&team);
    return ok;
}
