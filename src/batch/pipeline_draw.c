/* The pipeline's drawing stage, which has one thread for each device. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/rows.h"
#include "batch/pipeline_state.h"
#include "cpu/backend.h"
#include "view/picture_format.h"

/* A picture of more bytes than this is not copied for an encoder, but encoded strip by strip as it
 * is drawn. */
enum { LARGEST_COPY = 36 << 20 };

/* Where the strips of a picture go: into a copy for an encoder, or straight into the file. */
typedef struct {
    mv_pipeline *pipeline;
    mv_job_slot *slot;
    bool copies;
    mv_png *png;
    size_t rows_taken;
    bool has_failed; /* the error is the sink's, and not the renderer's */
    double ms;       /* time spent in the sink, which does not count as drawing */
} strip_sink;

static mv_picture_copy *unused_copy(mv_pipeline *pipeline) {
    for (int i = 0; i < pipeline->copy_count; i++)
        if (!pipeline->copies[i].is_taken)
            return &pipeline->copies[i];
    return NULL;
}

/* Waits until the job may write, and has a copy buffer if it needs one. False if the run has been
 * stopped. A stream takes its pictures in order, and the job waits for its turn before it takes a
 * buffer. Otherwise later pictures could hold all the buffers while an earlier picture needs
 * one. */
static bool await_turn(strip_sink *sink) {
    mv_pipeline *pipeline = sink->pipeline;
    mv_job_slot *slot = sink->slot;
    mv_pipeline_lock(pipeline);
    while ((slot->job.is_to_stream && pipeline->reported < slot->number) ||
           (sink->copies && !(slot->copy = unused_copy(pipeline))))
        pthread_cond_wait(&pipeline->drawers.wake, &pipeline->lock);
    if (slot->copy)
        slot->copy->is_taken = true;
    bool goes_on = !pipeline->is_stopped;
    mv_pipeline_unlock(pipeline);
    return goes_on;
}

static bool copy_strip(strip_sink *sink, const uint8_t *rows, int count, mv_error *error) {
    mv_picture_copy *copy = sink->slot->copy;
    size_t row_bytes = mv_png_row_bytes(&sink->slot->format);
    if (!mv_reserve(&copy->rows, &copy->capacity, row_bytes * (size_t)sink->slot->format.height, 1,
                    error))
        return false;
    mv_copy_rows(&sink->pipeline->queue->options->options.context,
                 copy->rows + sink->rows_taken * row_bytes, row_bytes, rows, row_bytes,
                 (size_t)count);
    return true;
}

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
    bool ok = (sink->rows_taken || await_turn(sink) || mv_fail_machine(error, "stopped")) &&
              (sink->copies ? copy_strip : encode_strip)(sink, rows, count, error);
    sink->rows_taken += (size_t)count;
    sink->has_failed = !ok;
    sink->ms += mv_now_ms() - start;
    return ok;
}

/* A drawer that encodes a picture itself does so on all cores, a band of rows on each. Copying the
 * picture for an encoder thread gains only if the drawer has another job meanwhile, and either that
 * drawing or the bands leave cores free. */
static bool is_worth_copying(const mv_pipeline *pipeline, const mv_job_slot *slot,
                             const mv_device *device) {
    if (pipeline->callbacks->inspect)
        return true;
    bool fills_cores = device->backend->kind == &mv_cpu_backend &&
                       mv_png_band_count(&slot->format) >= (size_t)pipeline->threads;
    return pipeline->queue->total != 1 && !fills_cores &&
           mv_png_row_bytes(&slot->format) * (size_t)slot->format.height <= LARGEST_COPY;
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
    strip_sink sink = {pipeline, slot, .copies = is_worth_copying(pipeline, slot, device)};
    start = mv_now_ms();
    ok = mv_renderer_draw(renderer, job->figure, take_strip, &sink, &job->error);
    job->render_ms = mv_now_ms() - start - sink.ms;
    job->volumes = job->figure->world->scene.volume_count;
    mv_png_discard(sink.png);
    slot->ends_run |= device->is_unusable;
    if (!ok)
        return !sink.has_failed &&
               mv_sequence_error_context(job->sequence, job->frame, &job->error);
    job->backend = device->backend->kind->name;
    job->device = (int)(renderer - pipeline->renderers);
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
        if (is_drawn && slot->copy) {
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
