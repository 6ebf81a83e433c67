/* Loops on several threads. */
#ifndef MV_BASE_PARALLEL_H
#define MV_BASE_PARALLEL_H

#include "base/error.h"

enum { MV_MAX_THREADS = 1024 };

/* One turn of a loop. `worker` is below the thread count, and no two running turns share it. */
typedef bool mv_task(void *context, size_t index, int worker, mv_error *error);

/* Runs `task` for each index below `count`, in rising order as threads come free. After a failure
 * no further turn starts, and the error is that of the lowest index that failed. */
bool mv_parallel_for(int threads, size_t count, mv_task *task, void *context, mv_error *error);

#endif
