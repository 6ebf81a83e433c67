/* One test of a picture: its reference is read, its job is loaded with the reference's choices, and
 * the result is judged. Cases of different jobs may be worked on at once. */
#ifndef MV_BATCH_REGRESS_CASE_H
#define MV_BATCH_REGRESS_CASE_H

#include "batch/job.h"
#include "batch/regress_changes.h"
#include "batch/regress_report.h"
#include "image/compare.h"

typedef struct {
    const mv_job_options *options; /* with is_exact set */
    mv_tolerance tolerance;
    bool updates;        /* --update: rewrite the references that differ or are missing */
    bool keeps_pictures; /* keep the pictures of tests that differ, as PNGs */
} mv_test_rules;

/* A test that has not ended. Start from zeros. */
typedef struct {
    mv_test_case test;       /* the verdict and the pictures, once it has been judged */
    mv_picture reference;    /* has no rows if there is none; released once it has been judged */
    char *baseline;          /* of the result */
    mv_data_changes changes; /* has no text unless the reference has a baseline */
    bool keeps_choices;      /* the result is drawn with the reference's automatic choices */
    bool shows_nothing_on_purpose;
    bool is_compared;
    mv_comparison comparison;
} mv_pending_case;

/* Loads the job, or fills in its error. */
bool mv_case_load(mv_pending_case *pending, const mv_test_rules *rules, mv_job *job, int threads);

/* Gives the case its verdict and message, and with --update writes the reference. */
bool mv_case_judge(mv_pending_case *pending, const mv_test_rules *rules, const mv_job *job,
                   const mv_picture *result, mv_error *error);

void mv_pending_case_release(mv_pending_case *pending);
void mv_test_case_release(mv_test_case *test);

#endif
