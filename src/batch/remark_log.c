#include "batch/remark_log.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

typedef struct mv_open_remark {
    char *text;
    int repeats;        /* how many frames have had it since it was logged */
    char *first_repeat; /* the name of the first of them */
} open_remark;

/* A job goes by its output. Pictures in a stream have no name, so their job goes by its index. */
static void name_job(const mv_job *job, char name[MV_MESSAGE_BYTES]) {
    if (job->output && !job->is_to_stream)
        snprintf(name, MV_MESSAGE_BYTES, "%s", job->output);
    else if (job->input)
        snprintf(name, MV_MESSAGE_BYTES, "job %d (%s)", job->index, job->input);
    else
        snprintf(name, MV_MESSAGE_BYTES, "job %d", job->index);
}

static void close_remark(const mv_remark_log *log, open_remark *remark) {
    if (remark->repeats == 1)
        mv_warn(log->context, "%s: %s", remark->first_repeat, remark->text);
    else if (remark->repeats)
        mv_warn(log->context, "%s to %s, %d frames: %s", remark->first_repeat, log->last_name,
                remark->repeats, remark->text);
    free(remark->text);
    free(remark->first_repeat);
}

/* Counts the job among the frames that repeat the remark, if it is one and memory allows. */
static bool count_repeat(open_remark *remark, const mv_job *job, const char *name) {
    if (!mv_remarks_have(&job->remarks, remark->text) ||
        (!remark->repeats && !(remark->first_repeat = strdup(name))))
        return false;
    remark->repeats++;
    return true;
}

/* If memory runs out, the remark is not kept open, and so is logged again for the next frame. */
static void keep_open(mv_remark_log *log, const char *text) {
    mv_error ignored;
    char *copy = strdup(text);
    if (copy && mv_reserve(&log->open, &log->capacity, log->count + 1, sizeof *log->open, &ignored))
        log->open[log->count++] = (open_remark){.text = copy};
    else
        free(copy);
}

void mv_remark_log_add(mv_remark_log *log, const mv_job *job) {
    if (!log->names_jobs) {
        mv_remarks_log(&job->remarks, log->context);
        return;
    }
    if (job->status == MV_JOB_SKIPPED)
        return;
    char name[MV_MESSAGE_BYTES];
    name_job(job, name);
    mv_hash_set repeated = {0};
    mv_error ignored;
    size_t kept = 0;
    for (size_t i = 0; i < log->count; i++) {
        open_remark *remark = &log->open[i];
        if (job->first_index == log->first_index && count_repeat(remark, job, name)) {
            (void)mv_hash_set_add(&repeated, mv_hash_text(remark->text), &ignored);
            log->open[kept++] = *remark;
        } else {
            close_remark(log, remark);
        }
    }
    log->count = kept;
    for (size_t i = 0; i < job->remarks.count; i++) {
        const char *text = job->remarks.texts[i];
        if (mv_hash_set_has(&repeated, mv_hash_text(text)))
            continue;
        mv_warn(log->context, "%s: %s", name, text);
        keep_open(log, text);
    }
    mv_hash_set_release(&repeated);
    log->first_index = job->first_index;
    memcpy(log->last_name, name, strlen(name) + 1);
}

void mv_remark_log_close(mv_remark_log *log) {
    for (size_t i = 0; i < log->count; i++)
        close_remark(log, &log->open[i]);
    free(log->open);
}
