#include "batch/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "batch/quick_look.h"
#include "batch/template.h"
#include "host/gpu.h"
#include "image/png.h"
#include "render/resolve.h"

enum { STRIP_BYTES = 16 << 20 };

/* A scene with all that its frames need. */
typedef struct {
    mv_scene scene;
    mv_assets assets;
    mv_plan plan;
    mv_shot shot;
    double load_ms;
} production;

static bool blame_scene(const mv_job *job, const production *work, mv_error *error) {
    const char *path = job->inputs[0];
    if (!work->scene.is_quick_look)
        mv_error_prefix(error, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    return false;
}

static bool read_scene(const mv_job *job, production *work, mv_error *error) {
    if (job->input_count == 1 && mv_is_scene(job->inputs[0])
            ? !mv_scene_read(&work->scene, job->inputs[0], error)
            : !mv_quick_look(&work->scene, job->inputs, (size_t)job->input_count, error))
        return blame_scene(job, work, error);
    if (job->size[0])
        memcpy(work->scene.image.size, job->size, sizeof job->size);
    work->scene.render.is_exact |= job->is_exact;
    return true;
}

static bool load(const mv_job *job, production *work, mv_error *error) {
    int threads = job->options.threads;
    double start = mv_now_ms();
    bool ok = mv_assets_load(&work->assets, &work->scene, threads, job->note, error);
    work->load_ms = mv_now_ms() - start;
    return (ok &&
            mv_plan_build(&work->plan, &work->scene, &work->assets, job->skips, threads, error)) ||
           blame_scene(job, work, error);
}

static void release(production *work) {
    mv_shot_release(&work->shot);
    mv_plan_release(&work->plan);
    mv_assets_release(&work->assets);
    mv_scene_release(&work->scene);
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

static bool draw_strips(mv_engine *engine, const mv_shot *shot, const char *path, double *encode_ms,
                        mv_error *error) {
    const mv_frame *frame = &shot->frame;
    mv_png_format format = {frame->width, frame->height, frame->channels,
                            8 * frame->bytes_per_channel, MV_PIXEL_REVISION};
    int rows = (int)mv_round_up(STRIP_BYTES / mv_row_bytes(frame), MV_TILE);
    mv_png *png = NULL;
    for (int top = 0;; top += rows) {
        bool is_last = top + rows >= frame->height;
        mv_rect strip = {{0, top}, {frame->width, is_last ? frame->height : top + rows}};
        const uint8_t *pixels = mv_engine_render(engine, shot, strip, error);
        double start = mv_now_ms();
        if (pixels && !png) /* no file until there are pixels for it */
            png = mv_png_open(path, &format, error);
        if (!pixels || !png || !mv_png_write_rows(png, pixels, mv_rect_side(strip, 1), error)) {
            mv_png_discard(png);
            return false;
        }
        bool ok = !is_last || mv_png_commit(png, error);
        *encode_ms += mv_now_ms() - start;
        if (is_last)
            return ok;
    }
}

static bool draw_frame(const mv_job *job, production *work, mv_engine *engine, int frame,
                       mv_job_stats *stats, mv_error *error) {
    double start = mv_now_ms(), encode_ms = 0;
    mv_camera camera;
    if (!mv_camera_resolve(&camera, &work->scene, &work->assets, 360.0 * frame / job->frames,
                           error))
        return blame_scene(job, work, error);
    char *path = output_name(job, frame, error);
    mv_shot_aim(&work->shot, &camera);
    bool ok = path && draw_strips(engine, &work->shot, path, &encode_ms, error);
    free(path);
    stats->render_ms[frame] = mv_now_ms() - start - encode_ms;
    stats->encode_ms += encode_ms;
    return ok;
}

static bool produce(const mv_job *job, production *work, mv_engine *engine, mv_job_stats *stats,
                    mv_error *error) {
    double start = mv_now_ms();
    if (!load(job, work, error))
        return false;
    stats->load_ms = work->load_ms;
    if (!mv_shot_create(&work->shot, &work->plan, error) ||
        !mv_engine_prepare(engine, &work->plan, error))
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
    production work = {0};
    bool ok = stats->render_ms && check_output_names(job, error) && read_scene(job, &work, error);
    if (ok) {
        mv_engine engine;
        mv_engine_start(&engine, job->backend, &job->options, job->note);
        ok = produce(job, &work, &engine, stats, error);
        mv_engine_stop(&engine);
    }
    release(&work);
    return ok;
}

/* Writes `text`, if there is one, and releases it and the work. */
static bool finish_with_text(production *work, char *text, const char *path, mv_error *error) {
    bool ok = text && mv_write_file(path, text, strlen(text), error);
    free(text);
    release(work);
    return ok;
}

bool mv_job_print_scene(const mv_job *job, mv_error *error) {
    production work = {0};
    bool ok = read_scene(job, &work, error) && load(job, &work, error) &&
              (mv_scene_resolve(&work.scene, &work.assets, job->options.threads, error) ||
               blame_scene(job, &work, error));
    return finish_with_text(&work, ok ? mv_scene_write(&work.scene, error) : NULL, "-", error);
}

bool mv_job_emit_kernel(const mv_job *job, const char *path, mv_error *error) {
    production work = {0};
    char *text = NULL;
    if (read_scene(job, &work, error) && load(job, &work, error))
        text = mv_cuda_emit(&work.plan, &job->options, mv_ends_with(path, ".ptx"), error);
    return finish_with_text(&work, text, path, error);
}
