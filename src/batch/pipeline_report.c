/* The last stage of the pipeline, which reports jobs in their order, whichever ends first. */

#include "batch/pipeline_state.h"

void mv_pipeline_end_job(mv_pipeline *pipeline, mv_job_slot *ended) {
    ended->stage = MV_OVER;
    if (ended->rows)
        mv_device_return_framebuffer(&pipeline->renderers[ended->job.device].device,
                                     ended->framebuffer);
    pthread_cond_broadcast(&pipeline->drawers.wake);
    if (pipeline->is_reporting)
        return;
    pipeline->is_reporting = true;
    while (pipeline->reported < pipeline->filled &&
           mv_pipeline_slot(pipeline, pipeline->reported)->stage == MV_OVER) {
        mv_job_slot *slot = mv_pipeline_slot(pipeline, pipeline->reported);
        bool goes_on = !pipeline->is_stopped;
        mv_pipeline_unlock(pipeline);
        if (goes_on)
            mv_remark_log_add(&pipeline->remark_log, &slot->job);
        goes_on = goes_on && pipeline->callbacks->finish(pipeline->callbacks->user, &slot->job);
        mv_job_release(&slot->job);
        mv_pipeline_lock(pipeline);
        pipeline->is_stopped = !goes_on || slot->ends_run;
        pipeline->reported++;
        pthread_cond_signal(&pipeline->has_room);
        pthread_cond_broadcast(&pipeline->drawers.wake);
    }
    pipeline->is_reporting = false;
}
