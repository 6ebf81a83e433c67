/* The pipeline's loading stage, which runs ahead of the drawers as far as memory allows. */
#include "base/machine.h"
#include "batch/pipeline_state.h"

static bool may_load(const mv_pipeline *pipeline) {
    return pipeline->next_to_load < pipeline->filled &&
           pipeline->next_to_load - pipeline->drawn < pipeline->load_ahead;
}

void mv_wake_loader(mv_pipeline *pipeline) {
    if (may_load(pipeline))
        mv_stage_wake(&pipeline->loaders);
}

/* Adjusts the load-ahead after a load. `before` and `after` are the bytes of memory that were
 * available before and after that load. */
static void adjust_load_ahead(mv_pipeline *pipeline, size_t before, size_t after) {
    if (before > after && before - after > pipeline->largest_load)
        pipeline->largest_load = before - after;
    size_t devices = (size_t)pipeline->drawers.count;
    if (after / 2 < pipeline->largest_load * pipeline->load_ahead)
        pipeline->load_ahead -= pipeline->load_ahead > 1;
    else if (pipeline->load_ahead <= devices || pipeline->is_starved)
        pipeline->load_ahead += pipeline->load_ahead < devices + (size_t)pipeline->loaders.most;
    pipeline->is_starved = false;
}

/* Call this with the lock held. The lock is released while the job loads. */
static void load(mv_pipeline *pipeline, mv_job *job) {
    /* Loads that run side by side share the cores. */
    int threads = pipeline->threads / (pipeline->loaders.count - pipeline->loaders.idle);
    bool measures_memory = pipeline->load_ahead <= (size_t)pipeline->drawers.count ||
                           job->frame == job->sequence->start;
    mv_pipeline_unlock(pipeline);
    /* Asking for the free memory takes longer than making one more figure of a world. */
    measures_memory = measures_memory || !mv_sequence_shares_first_world(job->sequence, job->frame);
    size_t before = measures_memory ? mv_available_bytes() : 0;
    const mv_job_callbacks *callbacks = pipeline->callbacks;
    if (callbacks->load ? !callbacks->load(callbacks->user, job, threads)
                        : !mv_job_load(job, NULL, threads))
        job->status = MV_JOB_FAILED;
    size_t after = measures_memory ? mv_available_bytes() : 0;
    mv_pipeline_lock(pipeline);
    if (measures_memory)
        adjust_load_ahead(pipeline, before, after);
}

void *mv_loader(void *user) {
    mv_pipeline *pipeline = user;
    mv_pipeline_lock(pipeline);
    while (!pipeline->loaders.is_joining) {
        if (!may_load(pipeline)) {
            mv_stage_wait(&pipeline->loaders);
            continue;
        }
        mv_job_slot *slot = mv_pipeline_slot(pipeline, pipeline->next_to_load++);
        mv_wake_loader(pipeline);
        if (slot->job.status == MV_JOB_DUE && !pipeline->is_stopped)
            load(pipeline, &slot->job);
        slot->stage = MV_LOADED;
        pthread_cond_broadcast(&pipeline->drawers.wake);
    }
    mv_pipeline_unlock(pipeline);
    return NULL;
}
