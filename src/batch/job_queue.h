/* The job queue turns a source's requests into jobs, one at a time. It numbers the jobs, names
 * their outputs, and keeps those of this process's shard. */
#ifndef MV_BATCH_JOB_QUEUE_H
#define MV_BATCH_JOB_QUEUE_H

#include "batch/job.h"
#include "batch/output_set.h"
#include "batch/recipe.h"
#include "batch/request_source.h"

/* --shard: this process takes the jobs whose number, modulo `count`, is `index`. */
typedef struct {
    int index, count; /* a count of 0 is no sharding */
} mv_shard;

/* What becomes of the files that jobs name as their outputs. */
typedef enum {
    MV_OUTPUTS_WRITTEN,
    MV_OUTPUTS_COMPARED, /* they are reference pictures, which are only read */
    MV_OUTPUTS_UPDATED,  /* they are reference pictures, and are replaced where they differ */
    MV_OUTPUTS_UNUSED,   /* the jobs are not for drawing, and get no output */
} mv_output_use;

/* Start from zeros, and fill in the first group of fields. */
typedef struct {
    mv_request_source *source; /* the queue owns it */
    const mv_job_options *options;
    mv_shard shard;
    bool skips_existing;       /* --skip-existing */
    const char *stdout_option; /* the option that writes to standard output, or NULL */
    mv_output_use use;
    mv_side_outputs sides;
    bool makes_rules; /* --depfile */

    /* The preflight sets these, if the source can be read twice. */
    bool is_preflighted;
    int total;         /* jobs in the shard */
    int request_count; /* in all shards */

    /* The remaining fields are private to job_queue.c. */
    bool is_in_preflight;
    mv_request request;          /* the current one */
    mv_sequence *sequence;       /* the current request's; NULL if that could not be read */
    mv_sequence *first;          /* the first request's, kept from the preflight */
    int index;                   /* of the next job */
    int frames_done;             /* how many frames of `sequence` have become jobs */
    mv_hash_set output_set;      /* the destinations of the pictures so far */
    uint64_t last_destination;   /* the `path` of the picture before */
    bool replaces_other_content; /* some picture would replace a file that is not a PNG */
    bool opens_headers;          /* volumes' headers are read, to find their data files */
    mv_recipe_maker recipes;
} mv_job_queue;

/* Goes through all the jobs before any is run, unless they come through a pipe. This counts the
 * jobs and registers their inputs with the file guard. It fails if there are too many jobs, if two
 * outputs go to one file, or if a side output would destroy data. The count is wrong if a scene is
 * unreadable now and readable later. */
bool mv_job_queue_preflight(mv_job_queue *queue, mv_error *error);

/* Makes the shard's next job, or is false after the last. The job is due, skipped or failed;
 * release it in any case. */
bool mv_job_queue_next(mv_job_queue *queue, mv_job *job);

void mv_job_queue_release(mv_job_queue *queue);

#endif
