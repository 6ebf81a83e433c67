#include "batch/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "batch/production.h"
#include "batch/quick_look.h"
#include "batch/template.h"
#include "host/gpu.h"
#include "image/png.h"
#include "render/resolve.h"

static bool blame_scene(const mv_job *job, const mv_production *work, mv_error *error) {
    const char *path = job->inputs[0];
    if (!work->scene.is_quick_look)
        mv_error_prefix(error, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    return false;
}

static bool read_scene(const mv_job *job, mv_production *work, mv_error *error) {
    if (job->input_count == 1 && mv_is_scene(job->inputs[0])
            ? !mv_scene_read(&work->scene, job->inputs[0], error)
            : !mv_quick_look(&work->scene, job->inputs, (size_t)job->input_count, error))
        return blame_scene(job, work, error);
    if (job->size[0])
        memcpy(work->scene.image.size, job->size, sizeof job->size);
    work->scene.render.is_exact |= job->is_exact;
    return true;
}

static bool load(const mv_job *job, mv_production *work, mv_error *error) {
    work->skips = job->skips;
    work->threads = job->options.threads;
    work->note = job->note;
    return mv_production_load(work, error) || blame_scene(job, work, error);
}

static char *output_name(const mv_job *job, int frame, mv_error *error) {
    return mv_template_expand(job->output, &(mv_template_values){job->inputs[0], 0, frame}, error);
}

static bool check_output_names(const mv_job *job, mv_error *error) {
    char *first = output_name(job, 0, error), *second = first ? output_name(job, 1, error) : NULL;
    bool ok = second != NULL;
    if (ok && job->frames > 1 && strcmp(first, second) == 0 && !mv_output_is_stream(first))
        ok = mv_fail(error, "all %d frames would be written to %s; put {frame} in the name",
                     job->frames, first);
    free(first);
    free(second);
    return ok;
}

typedef struct {
    const char *path;
    mv_png_format format;
    mv_png *png;
    double encode_ms;
} encoding;

static bool encode(void *context, const uint8_t *rows, int count, mv_error *error) {
    encoding *file = context;
    double start = mv_now_ms();
    if (!file->png) /* no file until there are pixels for it */
        file->png = mv_png_open(file->path, &file->format, error);
    bool ok = file->png && mv_png_write_rows(file->png, rows, count, error);
    file->encode_ms += mv_now_ms() - start;
    return ok;
}

static bool draw_frame(const mv_job *job, mv_production *work, mv_engine *engine, int frame,
                       mv_job_stats *stats, mv_error *error) {
    double start = mv_now_ms();
    char *path = output_name(job, frame, error);
    encoding file = {path, .format = mv_production_format(work)};
    bool ok =
        path && mv_production_draw(work, engine, 360.0 * frame / job->frames, encode, &file, error);
    double drawn = mv_now_ms();
    if (ok)
        ok = mv_png_commit(file.png, error);
    else
        mv_png_discard(file.png);
    free(path);
    stats->render_ms[frame] = drawn - start - file.encode_ms;
    stats->encode_ms += file.encode_ms + mv_now_ms() - drawn;
    return ok;
}

static bool produce(const mv_job *job, mv_production *work, mv_engine *engine, mv_job_stats *stats,
                    mv_error *error) {
    double start = mv_now_ms();
    if (!load(job, work, error))
        return false;
    stats->load_ms = work->load_ms;
    if (!mv_engine_prepare(engine, &work->plan, error))
        return false;
    stats->prepare_ms = mv_now_ms() - start - stats->load_ms;
    for (int frame = 0; frame < job->frames; frame++)
        if (!draw_frame(job, work, engine, frame, stats, error))
            return false;
    stats->backend = engine->backend->kind->name;
    stats->report = engine->backend->report;
    stats->volumes = work->scene.volume_count;
    return true;
}

bool mv_job_render(const mv_job *job, mv_job_stats *stats, mv_error *error) {
    *stats = (mv_job_stats){.render_ms = mv_alloc((size_t)job->frames, sizeof(double), error)};
    mv_production work = {0};
    bool ok = stats->render_ms && check_output_names(job, error) && read_scene(job, &work, error);
    if (ok) {
        mv_engine engine;
        mv_engine_start(&engine, job->backend, &job->options, job->note);
        ok = produce(job, &work, &engine, stats, error);
        mv_engine_stop(&engine);
    }
    mv_production_release(&work);
    return ok;
}

/* Writes `text`, if there is one, and releases it and the work. */
static bool finish_with_text(mv_production *work, char *text, const char *path, mv_error *error) {
    bool ok = text && mv_write_file(path, text, strlen(text), error);
    free(text);
    mv_production_release(work);
    return ok;
}

bool mv_job_print_scene(const mv_job *job, mv_error *error) {
    mv_production work = {0};
    bool ok = read_scene(job, &work, error) && load(job, &work, error) &&
              (mv_scene_resolve(&work.scene, &work.plan, &work.fit, error) ||
               blame_scene(job, &work, error));
    return finish_with_text(&work, ok ? mv_scene_write(&work.scene, error) : NULL, "-", error);
}

bool mv_job_emit_kernel(const mv_job *job, const char *path, mv_error *error) {
    mv_production work = {0};
    char *text = NULL;
    if (read_scene(job, &work, error) && load(job, &work, error))
        text = mv_cuda_emit(&work.plan, &job->options, mv_ends_with(path, ".ptx"), error);
    return finish_with_text(&work, text, path, error);
}
