/* A source's orders as jobs, made one at a time: numbered, named, and dealt out among shards. */
#ifndef MV_BATCH_AGENDA_H
#define MV_BATCH_AGENDA_H

#include "batch/claims.h"
#include "batch/job.h"
#include "batch/source.h"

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
    mv_source *source; /* taken over */
    const mv_job_options *options;
    mv_shard shard;
    bool skips_existing;
    const char *output_user; /* the option that writes to standard output, or NULL */
    mv_output_use use;
    mv_side_outputs sides;

    /* After a survey. */
    bool is_surveyed;
    int total;       /* jobs in the shard */
    int order_count; /* in all shards */

    bool is_surveying;
    mv_order order;
    mv_series *series, *first;
    int index, frames_done;
    mv_hashes claims;
    bool doubts_picture; /* a picture would replace a file with other content */
    bool opens_headers;
    mv_hashes opened;
} mv_agenda;

/* Goes through all jobs ahead of time, unless they come through a pipe, to count them, to learn
 * their inputs, and to refuse too many, two outputs with one file, or a side output that would
 * destroy data. A scene that can be read only later upsets the count. */
bool mv_agenda_survey(mv_agenda *agenda, mv_error *error);

/* False after the last. The job is due, skipped or failed; release it in any case. */
bool mv_agenda_next(mv_agenda *agenda, mv_job *job);

void mv_agenda_release(mv_agenda *agenda);

#endif
