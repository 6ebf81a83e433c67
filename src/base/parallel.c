#include "base/parallel.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The `which`th number on the first line of a small file, or 0. */
static double number_in_file(const char *path, int which) {
    char line[128] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    double number = 0;
    for (int i = 0; at && i <= which; i++)
        number = strtod(at, &at);
    return number;
}

/* The container's CPU quota in cores, under cgroup 2 or 1. Not positive when there is none. */
static double quota_in_cores(void) {
    double period = number_in_file("/sys/fs/cgroup/cpu.max", 1);
    if (period > 0)
        return number_in_file("/sys/fs/cgroup/cpu.max", 0) / period;
    period = number_in_file("/sys/fs/cgroup/cpu/cpu.cfs_period_us", 0);
    return period > 0 ? number_in_file("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 0) / period : 0;
}

int mv_usable_cores(void) {
    cpu_set_t set;
    double cores = sched_getaffinity(0, sizeof set, &set) == 0
                       ? CPU_COUNT(&set)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    double quota = quota_in_cores();
    if (quota > 0)
        cores = fmin(cores, ceil(quota));
    return (int)fmax(1, fmin(cores, MV_MAX_THREADS));
}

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
