/* --depfile: a rule in Make's syntax for each picture, with the files that it is drawn from. */
#ifndef MV_BATCH_DEPFILE_H
#define MV_BATCH_DEPFILE_H

#include "batch/job.h"

/* Returns the rule for a job that has its sequence and its output, for free(). Each input also gets
 * a rule of its own, so that Make goes on if it is removed. `headers` is as in mv_file_visitor. */
char *mv_make_rule(const mv_job *job, mv_volume_cache **headers, mv_error *error);

#endif
