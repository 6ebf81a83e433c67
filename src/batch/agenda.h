/* A source's orders as jobs, made one at a time: numbered, named, and dealt out among shards. */
#ifndef MV_BATCH_AGENDA_H
#define MV_BATCH_AGENDA_H

#include "batch/claims.h"
#include "batch/job.h"
#include "batch/source.h"

typedef struct {
    int index, count; /* a count of 0 is no sharding */
} mv_shard;

/* Start from zeros, and fill in the first group. */
typedef struct {
    mv_source *source; /* taken over */
    const mv_job_options *options;
    mv_shard shard;
    bool skips_existing;
    const char *output_user; /* the option that writes to standard output, or NULL */
    bool is_nameless;        /* the jobs are not for drawing, and get no output */

    /* After a survey. */
    bool is_surveyed;
    int total;       /* jobs in the shard */
    int order_count; /* in all shards */

    bool is_surveying;
    mv_order order;
    mv_series *series, *first;
    int index, frames_done;
    mv_claims claims;
} mv_agenda;

/* Goes through all jobs ahead of time, unless they come through a pipe, to count them and to refuse
 * too many, or two with one output. A scene that can be read only later upsets the count. */
bool mv_agenda_survey(mv_agenda *agenda, mv_error *error);

/* False after the last. The job is due, skipped or failed; release it in any case. */
bool mv_agenda_next(mv_agenda *agenda, mv_job *job);

void mv_agenda_release(mv_agenda *agenda);

#endif
