/* A folder of scenes, each drawn exactly and held against the PNG beside it. */
#ifndef MV_BATCH_REGRESS_SUITE_H
#define MV_BATCH_REGRESS_SUITE_H

#include "batch/pipeline.h"
#include "batch/regress_report.h"
#include "image/compare.h"

/* Start from zeros, and fill in the first group. */
typedef struct {
    const char *folder;
    const mv_job_options *options; /* with is_exact */
    mv_shard shard;
    mv_tolerance tolerance;
    bool updates;
    mv_side_outputs reports;                     /* the caller writes them afterwards */
    bool keeps_pictures;                         /* of those that differ, for the page */
    void (*announce)(const mv_test_case *ended); /* in order, one at a time */

    mv_test_report report;
    int exit_code;

    char **scenes;
    size_t scene_count, case_capacity;
    mv_test_case pending[MV_JOBS_AT_ONCE]; /* of the jobs under way */
    bool is_cut_short;
    mv_error error; /* why */
} mv_suite;

/* Fails only if the tests cannot be run. Release the suite whether or not they could. */
bool mv_suite_run(mv_suite *suite, mv_error *error);
void mv_suite_release(mv_suite *suite);

#endif
