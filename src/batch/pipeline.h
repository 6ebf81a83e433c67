/* The pipeline runs a queue's jobs in three overlapping stages: some jobs load while others are
 * drawn and yet others are encoded. */
#ifndef MV_BATCH_PIPELINE_H
#define MV_BATCH_PIPELINE_H

#include "batch/job_queue.h"
#include "image/png.h"

/* The most jobs in flight. A job does not start until the job this many places before it has been
 * reported. */
enum { MV_JOBS_AT_ONCE = 128 };

typedef struct {
    /* Is called for each job once the job has ended: in the jobs' order, one call at a time, on any
     * thread. Returning false stops the run. The pipeline itself logs the job's remarks. */
    bool (*finish)(void *user, const mv_job *job);

    /* If not NULL, this receives each whole picture, and no file is written. It may be called on
     * several threads at once. */
    bool (*inspect)(void *user, const mv_job *job, const mv_png_format *format, const uint8_t *rows,
                    mv_error *error);

    /* If not NULL, this is called in place of mv_job_load, on several threads at once. */
    bool (*load)(void *user, mv_job *job, int threads);

    void *user;
} mv_job_callbacks;

/* Fails only if the pipeline cannot start; a job's failure goes to the `finish` callback. After a
 * failure that all later jobs would share, such as a closed pipe, the remaining jobs are dropped
 * without a callback. */
bool mv_pipeline_run(mv_job_queue *queue, const mv_job_callbacks *callbacks, mv_error *error);

#endif
