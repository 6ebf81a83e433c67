/* How far a command's jobs have come: a bar on a terminal, and otherwise a line for each. */
#ifndef MV_CLI_PROGRESS_H
#define MV_CLI_PROGRESS_H

#include "batch/job.h"

typedef struct {
    int total; /* how many jobs there are; 0 if that is not known */
    bool is_shown, is_bar;
    int ended, by_status[MV_JOB_FAILED + 1]; /* jobs that have ended: all, and by status */
    /* When the run started, when its first picture was done, and when the bar was last drawn, from
     * mv_now_ms. */
    double start_ms, first_done_ms, shown_ms;
} mv_progress;

void mv_progress_start(mv_progress *progress, int total, bool is_shown);
void mv_progress_add(mv_progress *progress, const mv_job *job);

/* Prints the totals. If some jobs failed and others did not, they are printed even where progress
 * is not shown. */
void mv_progress_end(const mv_progress *progress);

/* Shows a bar for the reading of one picture's chunks. It needs a terminal. */
mv_reading_fn mv_show_reading;

#endif
