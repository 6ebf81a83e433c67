/* A source's orders as jobs, made one at a time: numbered, named, and dealt out among shards. */
#ifndef MV_BATCH_JOB_QUEUE_H
#define MV_BATCH_JOB_QUEUE_H

#include "batch/job.h"
#include "batch/output_set.h"
#include "batch/request_source.h"

typedef struct {
    int index, count; /* a count of 0 is no sharding */
} mv_shard;

/* What becomes of the files that jobs name as their outputs. */
typedef enum {
    MV_OUTPUTS_WRITTEN,
    MV_OUTPUTS_COMPARED, /* they are references */
    MV_OUTPUTS_UPDATED,  /* they are references, and are replaced where they differ */
    MV_OUTPUTS_UNUSED,   /* the jobs are not for drawing, and get no output */
} mv_output_use;

/* Start from zeros, and fill in the first group. */
typedef struct {
    mv_request_source *source; /* taken over */
    const mv_job_options *options;
    mv_shard shard;
    bool skips_existing;
    const char *output_user; /* the option that writes to standard output, or NULL */
    mv_output_use use;
    mv_side_outputs sides;

    /* After a survey. */
    bool is_preflighted;
    int total;         /* jobs in the shard */
    int request_count; /* in all shards */

    bool is_in_preflight;
    mv_request request;
    mv_sequence *sequence, *first;
    int index, frames_done;
    mv_hash_set output_set;
    bool doubts_picture; /* a picture would replace a file with other content */
    bool opens_headers;
    mv_hash_set opened;
} mv_job_queue;

/* Goes through all jobs ahead of time, unless they come through a pipe, to count them, to learn
 * their inputs, and to refuse too many, two outputs with one file, or a side output that would
 * destroy data. A scene that can be read only later upsets the count. */
bool mv_job_queue_preflight(mv_job_queue *queue, mv_error *error);

/* False after the last. The job is due, skipped or failed; release it in any case. */
bool mv_job_queue_next(mv_job_queue *queue, mv_job *job);

void mv_job_queue_release(mv_job_queue *queue);

#endif
