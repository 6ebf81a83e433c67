/* The pipeline's drawing stage, which has one thread for each device. */
#include "base/clock.h"
#include "batch/pipeline_state.h"
#include "view/picture_format.h"

/* A picture of more bytes than this is not handed to an encoder, but encoded strip by strip as it
 * is drawn. */
enum { LARGEST_HANDED_OVER = 36 << 20 };

/* Waits until the job may write, since a stream takes its pictures in order, and so does a name
 * that is written again. False if the run has been stopped. */
static bool await_turn(mv_pipeline *pipeline, mv_job_slot *slot) {
    mv_pipeline_lock(pipeline);
    while ((slot->job.is_to_stream || slot->job.is_rewrite) && pipeline->reported < slot->number)
        pthread_cond_wait(&pipeline->drawers.wake, &pipeline->lock);
    bool goes_on = !pipeline->is_stopped;
    mv_pipeline_unlock(pipeline);
    return goes_on || mv_fail_machine(&slot->job.error, "stopped");
}

/* Takes the strips of a picture straight into its file. */
typedef struct {
    mv_pipeline *pipeline;
    mv_job_slot *slot;
    mv_png *png;
    size_t rows_taken;
    bool has_failed; /* the error is the sink's, and not the renderer's */
    double ms;       /* time spent in the sink, which does not count as drawing */
} strip_sink;

static bool encode_strip(strip_sink *sink, const uint8_t *rows, int count, mv_error *error) {
    mv_job_slot *slot = sink->slot;
    double start = mv_now_ms();
    if (!sink->png) /* no file until there are pixels for it */
        sink->png = mv_png_open(slot->job.output, &slot->format,
                                &sink->pipeline->queue->options->options.context, error);
    bool ok = sink->png && mv_png_write_rows(sink->png, rows, count, error);
    if (ok && sink->rows_taken + (size_t)count == (size_t)slot->format.height) {
        ok = mv_png_commit(sink->png, error);
        sink->png = NULL;
    }
    slot->ends_run = !ok && mv_has_broken_stream(&slot->job);
    slot->job.encode_ms += mv_now_ms() - start;
    return ok;
}

static bool take_strip(void *user, const uint8_t *rows, int count, mv_error *error) {
    strip_sink *sink = user;
    double start = mv_now_ms();
    bool ok = (sink->rows_taken || await_turn(sink->pipeline, sink->slot)) &&
              encode_strip(sink, rows, count, error);
    sink->rows_taken += (size_t)count;
    sink->has_failed = !ok;
    sink->ms += mv_now_ms() - start;
    return ok;
}

static bool draw_and_encode(mv_pipeline *pipeline, mv_job_slot *slot, mv_renderer *renderer) {
    mv_job *job = &slot->job;
    strip_sink sink = {pipeline, .slot = slot};
    double start = mv_now_ms();
    bool ok = mv_renderer_draw(renderer, job->figure, take_strip, &sink, &job->error);
    job->render_ms = mv_now_ms() - start - sink.ms;
    mv_png_discard(sink.png);
    return ok ||
           (!sink.has_failed && mv_sequence_error_context(job->sequence, job->frame, &job->error));
}

static bool draw_for_encoder(mv_pipeline *pipeline, mv_job_slot *slot, mv_renderer *renderer) {
    mv_job *job = &slot->job;
    slot->framebuffer =
        mv_device_await_framebuffer(&renderer->device, pipeline->framebuffers_per_device);
    double start = mv_now_ms();
    slot->rows = mv_renderer_draw_whole(renderer, job->figure, slot->framebuffer, &job->error);
    job->render_ms = mv_now_ms() - start;
    if (!slot->rows)
        return mv_sequence_error_context(job->sequence, job->frame, &job->error);
    mv_device_lend_framebuffer(&renderer->device, slot->framebuffer);
    return await_turn(pipeline, slot);
}

/* A drawer that encodes a picture itself does so on all cores, a band of rows on each. Handing the
 * picture to an encoder thread gains only if the drawer has another job meanwhile, and either that
 * drawing or the bands leave cores free. */
static bool is_for_encoder(const mv_pipeline *pipeline, const mv_job_slot *slot,
                           const mv_device *device) {
    if (pipeline->callbacks->inspect)
        return true;
    bool fills_cores = device->backend == device->cpu &&
                       mv_png_band_count(&slot->format) >= (size_t)pipeline->threads;
    return pipeline->queue->total != 1 && !fills_cores &&
           mv_png_row_bytes(&slot->format) * (size_t)slot->format.height <= LARGEST_HANDED_OVER;
}

/* From this job on. A list of unknown length is expected to go on for as long again. */
static size_t jobs_to_come(const mv_pipeline *pipeline, const mv_job_slot *slot) {
    size_t total = (size_t)pipeline->queue->total;
    return total > slot->number ? total - slot->number : slot->number + 1;
}

static bool draw(mv_pipeline *pipeline, mv_job_slot *slot, mv_renderer *renderer) {
    mv_job *job = &slot->job;
    mv_device *device = &renderer->device;
    double start = mv_now_ms();
    bool ok = mv_renderer_prepare(renderer, job->figure, jobs_to_come(pipeline, slot), &job->error);
    job->times.prepare_ms += mv_now_ms() - start;
    slot->ends_run = device->is_unusable;
    if (!ok)
        return !device->is_unusable &&
               mv_sequence_error_context(job->sequence, job->frame, &job->error);

    slot->format = mv_picture_format(&job->figure->view);
    slot->format.stamping = (mv_png_stamping){job->recipe, pipeline->queue->skips_existing};
    job->volumes = job->figure->subfigures->world->scene.volume_count;
    for (size_t i = 0; i < job->figure->count; i++)
        if (job->figure->subfigures[i].buckets)
            job->buckets += job->figure->subfigures[i].buckets->count;
    memcpy(job->size, job->figure->view.image.size, sizeof job->size);
    job->device = (int)(renderer - pipeline->renderers);
    ok = is_for_encoder(pipeline, slot, device) ? draw_for_encoder(pipeline, slot, renderer)
                                                : draw_and_encode(pipeline, slot, renderer);
    slot->ends_run |= device->is_unusable;
    if (!ok)
        return false;
    job->backend = device->backend->kind->name;
    job->report = mv_device_report(device);
    return !renderer->was_empty || mv_job_mark_empty(job);
}

/* Waits for the next job in order to be loaded, and takes it. Call this with the lock held. NULL
 * once the drawers are being joined. */
static mv_job_slot *await_loaded(mv_pipeline *pipeline) {
    while (!pipeline->drawers.is_joining) {
        bool is_next_here = pipeline->next_to_draw < pipeline->filled;
        if (is_next_here && mv_pipeline_slot(pipeline, pipeline->next_to_draw)->stage == MV_LOADED)
            return mv_pipeline_slot(pipeline, pipeline->next_to_draw++);
        pipeline->is_starved |= is_next_here;
        mv_stage_wait(&pipeline->drawers);
    }
    return NULL;
}

void *mv_drawer(void *user) {
    mv_pipeline *pipeline = user;
    mv_pipeline_lock(pipeline);
    mv_renderer *renderer = &pipeline->renderers[pipeline->next_renderer++];
    for (mv_job_slot *slot; (slot = await_loaded(pipeline));) {
        bool is_due = slot->job.status == MV_JOB_DUE && !pipeline->is_stopped;
        mv_pipeline_unlock(pipeline);
        bool is_drawn = is_due && draw(pipeline, slot, renderer);
        if (is_due)
            slot->job.status = is_drawn ? MV_JOB_DONE : MV_JOB_FAILED;
        mv_job_unload(&slot->job);
        mv_pipeline_lock(pipeline);
        pipeline->drawn++;
        mv_wake_loader(pipeline);
        if (is_drawn && slot->rows) {
            slot->stage = MV_DRAWN;
            mv_wake_encoder(pipeline);
        } else {
            mv_pipeline_end_job(pipeline, slot);
        }
    }
    mv_pipeline_unlock(pipeline);
    mv_renderer_stop(renderer);
    return NULL;
}
