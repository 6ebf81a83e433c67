/* The pipeline's encoding stage, which writes or inspects the pictures that drawers hand over. */
#include "base/clock.h"
#include "batch/pipeline_state.h"

static mv_job_slot *next_drawn(mv_pipeline *pipeline) {
    for (size_t number = pipeline->reported; number < pipeline->next_to_draw; number++)
        if (mv_pipeline_slot(pipeline, number)->stage == MV_DRAWN)
            return mv_pipeline_slot(pipeline, number);
    return NULL;
}

void mv_wake_encoder(mv_pipeline *pipeline) {
    if (next_drawn(pipeline))
        mv_stage_wake(&pipeline->encoders);
}

static void encode(const mv_pipeline *pipeline, mv_job_slot *slot) {
    const mv_job_callbacks *callbacks = pipeline->callbacks;
    mv_job *job = &slot->job;
    double start = mv_now_ms();
    /* Several files are encoded at once, each on one thread. A stream's pictures come one at a
     * time, so each gets all threads. */
    int threads = job->is_to_stream ? pipeline->threads : 1;
    if (callbacks->inspect
            ? !callbacks->inspect(callbacks->user, job, &slot->format, slot->rows, &job->error)
            : !mv_png_write(job->output, &slot->format, slot->rows,
                            MV_WITH_THREADS(&pipeline->queue->options->options.context, threads),
                            &job->error)) {
        job->status = MV_JOB_FAILED;
        slot->ends_run = mv_has_broken_stream(job);
    }
    job->encode_ms = mv_now_ms() - start;
}

void *mv_encoder(void *user) {
    mv_pipeline *pipeline = user;
    mv_pipeline_lock(pipeline);
    while (!pipeline->encoders.is_joining) {
        mv_job_slot *slot = next_drawn(pipeline);
        if (!slot) {
            mv_stage_wait(&pipeline->encoders);
            continue;
        }
        slot->stage = MV_ENCODING;
        mv_wake_encoder(pipeline);
        mv_pipeline_unlock(pipeline);
        encode(pipeline, slot);
        mv_pipeline_lock(pipeline);
        mv_pipeline_end_job(pipeline, slot);
    }
    mv_pipeline_unlock(pipeline);
    return NULL;
}
