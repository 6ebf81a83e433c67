/* Regression tests of pictures: each scene is drawn in exact mode, and compared with the reference
 * PNG beside it. */
#ifndef MV_BATCH_REGRESS_SUITE_H
#define MV_BATCH_REGRESS_SUITE_H

#include "batch/pipeline.h"
#include "batch/regress_case.h"
#include "batch/regress_files.h"

/* What is known of a test that has just ended. */
typedef struct {
    const mv_test_case *test;
    const char *scene, *reference;   /* their paths; each may be NULL */
    const mv_comparison *comparison; /* NULL if the pictures were not compared */
    const char *data_changes;        /* NULL if none are known */
    const mv_remarks *remarks;
} mv_ended_test;

/* Start from zeros, and fill in the first group of fields. The second group is the result, and the
 * third is private. */
typedef struct {
    char *const *targets; /* folders and scenes; at least one */
    size_t target_count;
    mv_test_rules rules;
    mv_shard shard;
    const char *results; /* the folder for the results and differences of failed tests, or NULL */
    /* The report files. The suite only checks their destinations; the caller writes them
     * afterwards. */
    mv_side_outputs reports;
    /* Is called for each test once it has ended: in order, one call at a time. A failure stops the
     * run. */
    bool (*announce)(void *user, const mv_ended_test *ended, mv_error *error);
    void *user;

    mv_test_report report;
    int exit_code; /* the highest of all the tests' */

    mv_path_list scenes;
    bool has_one_folder; /* all scenes lie in one folder, which their names then leave out */
    bool has_unread_scene;
    size_t case_capacity;
    mv_pending_case pending[MV_JOBS_AT_ONCE]; /* the cases of the jobs in flight */
    bool is_cut_short;                        /* a case could not be added to the report */
    mv_error error;                           /* why the run was cut short */
} mv_suite;

/* Fails only if the tests cannot be run. Release the suite whether or not they could. */
bool mv_suite_run(mv_suite *suite, mv_error *error);
void mv_suite_release(mv_suite *suite);

#endif
