/* Regression tests of pictures: each scene in a folder is drawn in exact mode, and compared with
 * the reference PNG beside it. */
#ifndef MV_BATCH_REGRESS_SUITE_H
#define MV_BATCH_REGRESS_SUITE_H

#include "batch/pipeline.h"
#include "batch/regress_report.h"
#include "image/compare.h"

/* Start from zeros, and fill in the first group of fields. The second group is the result, and the
 * third is private. */
typedef struct {
    const char *folder;
    const mv_job_options *options; /* with is_exact set */
    mv_shard shard;
    mv_tolerance tolerance;
    bool updates; /* --update: rewrite the references that differ or are missing */
    /* The report files. The suite only checks their destinations; the caller writes them
     * afterwards. */
    mv_side_outputs reports;
    bool keeps_pictures; /* keep the pictures of tests that differ, for the HTML page */
    /* Is called for each test once it has ended: in order, one call at a time. */
    void (*announce)(const mv_test_case *ended);

    mv_test_report report;
    int exit_code; /* the highest of all the tests' */

    char **scenes;
    size_t scene_count, case_capacity;
    mv_test_case pending[MV_JOBS_AT_ONCE]; /* the cases of the jobs in flight */
    bool is_cut_short;                     /* a case could not be added to the report */
    mv_error error;                        /* why the run was cut short */
} mv_suite;

/* Fails only if the tests cannot be run. Release the suite whether or not they could. */
bool mv_suite_run(mv_suite *suite, mv_error *error);
void mv_suite_release(mv_suite *suite);

#endif
