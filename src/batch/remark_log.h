/* Sends the remarks of a run's jobs to the context's log, each after the name of its job. A remark
 * that holds for frame after frame of one scene is logged twice at most: for the first of these
 * frames, and for all the others together once it has ceased to hold. */
#ifndef MV_BATCH_REMARK_LOG_H
#define MV_BATCH_REMARK_LOG_H

#include "batch/job.h"

/* Set the first two fields, and the rest to zero. */
typedef struct {
    const mv_context *context;
    bool names_jobs; /* false for a lone picture */

    /* The remarks of the last job, which the next frames of its scene may repeat. */
    struct mv_open_remark *open;
    size_t count, capacity;
    int first_index;                  /* that job's `first_index` */
    char last_name[MV_MESSAGE_BYTES]; /* that job's name */
} mv_remark_log;

/* Call this for each job that has ended, in the jobs' order. */
void mv_remark_log_add(mv_remark_log *log, const mv_job *job);

/* Logs the repeats that are still held back, and releases the log. */
void mv_remark_log_close(mv_remark_log *log);

#endif
