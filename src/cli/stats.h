/* Times and memory as JSON: of a whole command for --stats, and of each job for --json. */
#ifndef MV_CLI_STATS_H
#define MV_CLI_STATS_H

#include "batch/job.h"

/* The totals over a command's jobs. Start from zeros. */
typedef struct {
    const char *backend;      /* of the last picture */
    mv_backend_report report; /* compile times are summed; passes and peak bytes are maxima */
    size_t volumes, buckets;  /* the most in any one picture */
    double load_ms, prepare_ms, encode_ms;
    double *render_ms; /* one time for each picture; for free() */
    size_t count, capacity;
} mv_stats;

bool mv_stats_add(mv_stats *stats, const mv_job *job, mv_error *error);
bool mv_stats_write(mv_file_guard *guard, const mv_stats *stats, int threads, double total_ms,
                    const char *path, mv_error *error);

/* Prints a job's result as one line of JSON on standard output. `more` are remarks to list after
 * the job's own. */
bool mv_print_job(const mv_job *job, const mv_remarks *more, mv_error *error);

#endif
