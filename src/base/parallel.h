/* Loops on several threads. */
#ifndef MV_BASE_PARALLEL_H
#define MV_BASE_PARALLEL_H

#include <pthread.h>
#include <semaphore.h>

#include "base/error.h"

enum { MV_MAX_THREADS = 1024 };

/* One turn of a loop. `worker` is below the thread count, and no two running turns share it. */
typedef bool mv_task(void *context, size_t index, int worker, mv_error *error);

/* Runs `task` for each index below `count`, in rising order as threads come free. After a failure
 * no further turn starts, and the error is that of the lowest index that failed. */
bool mv_parallel_for(int threads, size_t count, mv_task *task, void *context, mv_error *error);

/* Threads that stay from one such loop to the next. They wake on the cores that they had, where new
 * ones may have to share a core until the scheduler notices. */
typedef struct {
    pthread_t helpers[MV_MAX_THREADS];
    int count;
    sem_t calls, answers;
    struct mv_loop *loop; /* NULL between loops, when a call dismisses a helper */
} mv_team;

void mv_team_create(mv_team *team);
bool mv_team_run(mv_team *team, int threads, size_t count, mv_task *task, void *context,
                 mv_error *error);
void mv_team_destroy(mv_team *team);

#endif
