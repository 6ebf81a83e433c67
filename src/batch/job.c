#include "batch/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"
#include "host/gpu.h"
#include "render/resolve.h"

const char *const mv_job_status_names[] = {"due", "done", "skipped", "failed"};

bool mv_job_load(mv_job *job, int threads) {
    mv_series *series = job->series;
    if (!mv_series_load_first(series, &job->times, &job->error))
        return false;
    if (series->options->turntable || job->frame == series->start)
        return true;
    job->own = mv_series_load(series, job->frame, threads, &job->times, &job->error);
    return job->own != NULL;
}

static mv_production *loaded(const mv_job *job) {
    return job->own ? job->own : &job->series->first;
}

mv_production *mv_job_prepare(mv_job *job, mv_device *device) {
    bool turns = job->series->options->turntable;
    mv_production *work =
        turns ? mv_series_for_device(job->series, device->number, &job->times, &job->error)
              : loaded(job);
    int turntable = turns ? job->index - job->frame : -1;
    if (!work || (turns && device->prepared_for == turntable && device->engine.backend))
        return work;
    double start = mv_now_ms();
    bool ok =
        mv_engine_prepare(&device->engine, &work->plan, &job->error) ||
        (!device->engine.is_hopeless && mv_series_blame(job->series, job->frame, &job->error));
    job->times.prepare_ms += mv_now_ms() - start;
    device->prepared_for = ok ? turntable : -1;
    return ok ? work : NULL;
}

double mv_job_azimuth(const mv_job *job) {
    int turns = job->series->options->turntable;
    return turns ? 360.0 * job->frame / turns : 0;
}

void mv_job_unload(mv_job *job) {
    mv_series_unload(job->own);
    mv_series_release(job->series);
    job->own = NULL;
    job->series = NULL;
}

void mv_job_release(mv_job *job) {
    mv_job_unload(job);
    free(job->input);
    free(job->output);
    job->input = job->output = NULL;
}

/* Writes `text`, if there is one, and releases it. */
static bool write_text(char *text, const char *path, const mv_output_kind *kind, mv_error *error) {
    bool ok = text && mv_write_file(path, kind, text, strlen(text), error);
    free(text);
    return ok;
}

bool mv_job_emit_kernel(mv_job *job, const char *path, mv_error *error) {
    const mv_backend_options *options = &job->series->options->options;
    char *text = mv_cuda_emit(&loaded(job)->plan, options, mv_ends_with(path, ".ptx"), error);
    return write_text(text, path, &mv_kernel_output, error);
}

bool mv_job_print_scene(mv_job *job, mv_error *error) {
    mv_production *work = loaded(job);
    if (!mv_scene_resolve(&work->scene, &work->plan, &work->fit, error))
        return mv_series_blame(job->series, job->frame, error);
    return write_text(mv_scene_write(&work->scene, error), "-", NULL, error);
}
