/* Starts the pipeline's stages, feeds them jobs, and waits until all jobs are reported. */
#include <stdlib.h>

#include "base/memory.h"
#include "batch/pipeline_state.h"

_Static_assert((int)MV_MAX_DEVICES <= (int)MV_MAX_STAGE_THREADS, "each device has a drawer");

/* The renderers start only when a job needs them, since starting a GPU takes a while. Jobs that
 * share a world follow each other, so a renderer need keep only one world loaded. */
static void start_renderers(mv_pipeline *pipeline) {
    const mv_job_options *options = pipeline->queue->options;
    for (; pipeline->renderer_count < pipeline->drawers.count; pipeline->renderer_count++) {
        mv_backend_options own = options->options;
        own.device = options->devices[pipeline->renderer_count];
        mv_renderer_start(&pipeline->renderers[pipeline->renderer_count], options->backend, &own,
                          1);
    }
}

static void fill(mv_pipeline *pipeline) {
    for (bool goes_on = true; goes_on;) {
        mv_job job;
        if (!mv_job_queue_next(pipeline->queue, &job))
            return;
        if (job.status == MV_JOB_DUE)
            start_renderers(pipeline);
        mv_pipeline_lock(pipeline);
        while (pipeline->filled - pipeline->reported == MV_JOBS_AT_ONCE)
            pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
        *mv_pipeline_slot(pipeline, pipeline->filled) =
            (mv_job_slot){job, .number = pipeline->filled};
        pipeline->filled++;
        mv_wake_loader(pipeline);
        goes_on = !pipeline->is_stopped;
        mv_pipeline_unlock(pipeline);
    }
}

static mv_stage_threads stage_of(mv_pipeline *pipeline, void *(*work)(void *), int wanted,
                                 int most) {
    return (mv_stage_threads){work, pipeline, &pipeline->lock, wanted < most ? wanted : most,
                              .wake = PTHREAD_COND_INITIALIZER};
}

/* Spawns the drawers, one loader, and one encoder if any may be needed. More loaders and encoders
 * are spawned on demand. */
static bool spawn_stages(mv_pipeline *pipeline, mv_error *error) {
    const mv_job_queue *queue = pipeline->queue;
    int devices = queue->options->backend == MV_USE_CPU ? 1 : queue->options->device_count;
    pipeline->drawers =
        stage_of(pipeline, mv_drawer, queue->total ? queue->total : devices, devices);
    pipeline->loaders = stage_of(pipeline, mv_loader, pipeline->threads, MV_MAX_STAGE_THREADS);
    pipeline->encoders = stage_of(pipeline, mv_encoder, pipeline->threads, MV_MAX_ENCODERS);
    pipeline->framebuffers_per_device =
        1 + (int)mv_divide_up((size_t)pipeline->encoders.most, (size_t)pipeline->drawers.most);
    bool may_hand_over = queue->total != 1 || pipeline->callbacks->inspect;
    mv_pipeline_lock(pipeline);
    while (mv_stage_spawn(&pipeline->drawers))
        continue;
    bool ok = pipeline->drawers.count && mv_stage_spawn(&pipeline->loaders) &&
              (!may_hand_over || mv_stage_spawn(&pipeline->encoders));
    mv_pipeline_unlock(pipeline);
    return ok || mv_fail_machine(error, "cannot start a thread; raise the limit on processes or "
                                        "on memory");
}

static void drain(mv_pipeline *pipeline) {
    mv_pipeline_lock(pipeline);
    while (pipeline->reported < pipeline->filled)
        pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
    mv_stage_join(&pipeline->loaders);
    mv_stage_join(&pipeline->encoders);
    mv_stage_join(&pipeline->drawers);
    mv_pipeline_unlock(pipeline);
}

bool mv_pipeline_run(mv_job_queue *queue, const mv_job_callbacks *callbacks, mv_error *error) {
    mv_pipeline *pipeline = mv_alloc(1, sizeof *pipeline, error);
    if (!pipeline)
        return false;
    pipeline->queue = queue;
    pipeline->callbacks = callbacks;
    pipeline->threads = queue->options->options.context.threads;
    pipeline->load_ahead = 1;
    pipeline->remark_log.context = &queue->options->options.context;
    pipeline->remark_log.names_jobs = queue->total != 1 || queue->shard.count || callbacks->inspect;
    pipeline->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pipeline->has_room = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    bool ok = spawn_stages(pipeline, error);
    if (ok)
        fill(pipeline);
    drain(pipeline);
    mv_remark_log_close(&pipeline->remark_log);
    free(pipeline);
    return ok;
}
