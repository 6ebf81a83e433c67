/* Runs an agenda's jobs, with the loading of some, the drawing of others and the encoding of yet
 * others going on at once. */
#ifndef MV_BATCH_PIPELINE_H
#define MV_BATCH_PIPELINE_H

#include "batch/job_queue.h"
#include "image/png.h"

/* No job starts before the one that came so many earlier has been heard of. */
enum { MV_JOBS_AT_ONCE = 128 };

typedef struct {
    /* Hears of each job once it is over: in their order, one at a time, on any thread. False stops
     * the run. */
    bool (*finish)(void *user, const mv_job *job);

    /* If given, takes each whole picture in place of its file, on several threads at once. */
    bool (*inspect)(void *user, const mv_job *job, const mv_png_format *format, const uint8_t *rows,
                    mv_error *error);
    void *user;
} mv_job_callbacks;

/* A job's failure is for the audience. After one that all later jobs would share, such as a closed
 * pipe, the rest are dropped unheard. Fails only if it cannot start. */
bool mv_pipeline_run(mv_job_queue *queue, const mv_job_callbacks *callbacks, mv_error *error);

#endif
