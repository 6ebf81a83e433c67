#include "batch/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/output.h"
#include "base/relative_path.h"
#include "base/text.h"
#include "host/gpu.h"
#include "renderer/resolved_scene.h"

const char *const mv_job_status_names[] = {"due", "done", "skipped", "failed"};

static const mv_context *context_of(const mv_job *job) {
    return &job->sequence->options->options.context;
}

bool mv_job_load(mv_job *job, const mv_auto_choices *choices, int threads) {
    const mv_context *threaded = MV_WITH_THREADS(context_of(job), threads);
    const mv_context *context = MV_WITH_REMARKS(threaded, &job->remarks);
    job->first_index = job->index - mv_position_of_frame(&job->sequence->frames, job->frame);
    job->figure =
        choices ? mv_sequence_figure_with(job->sequence, job->frame, choices, context, &job->times,
                                          &job->error)
                : mv_sequence_figure(job->sequence, job->frame, context, &job->times, &job->error);
    return job->figure && mv_remarks_check(&job->remarks, &job->error);
}

bool mv_job_mark_empty(mv_job *job) {
    job->is_empty = true;
    mv_figure_explain_emptiness(job->figure, true, MV_WITH_REMARKS(context_of(job), &job->remarks));
    return mv_remarks_check(&job->remarks, &job->error);
}

void mv_job_unload(mv_job *job) {
    mv_figure_destroy(job->figure);
    mv_sequence_release(job->sequence);
    job->figure = NULL;
    job->sequence = NULL;
}

void mv_job_release(mv_job *job) {
    mv_job_unload(job);
    mv_remarks_release(&job->remarks);
    free(job->input);
    free(job->output);
    free(job->rule);
    job->input = job->output = job->rule = NULL;
}

/* Writes `text`, if there is one, and releases it. */
static bool write_text(const mv_job *job, char *text, const char *path, const mv_output_kind *kind,
                       mv_error *error) {
    bool ok =
        text && mv_write_file(context_of(job)->shared.guard, path, kind, text, strlen(text), error);
    free(text);
    return ok;
}

bool mv_job_emit_kernel(mv_job *job, const char *path, mv_error *error) {
    const mv_backend_options *options = &job->sequence->options->options;
    const mv_subfigure *main = mv_main_subfigure(job->figure);
    mv_world *world = mv_world_at_pixel(main, main->panels->left, main->panels->top, error);
    char *text =
        world ? mv_cuda_emit(&world->plan, options, mv_ends_with(path, ".ptx"), error) : NULL;
    mv_world_release(world);
    return write_text(job, text, path, &mv_kernel_output, error);
}

bool mv_job_print_scene(mv_job *job, mv_error *error) {
    const mv_frames *frames = &job->sequence->frames;
    cJSON *tree = mv_frames_tree(frames, job->frame, error);
    char found[PATH_MAX];
    const char *folder = mv_find_standard_output_folder(found) ? found : NULL;
    char *text = tree ? mv_resolve_scene(tree, frames->path, folder, job->figure, error) : NULL;
    cJSON_Delete(tree);
    return text ? write_text(job, text, "-", NULL, error)
                : mv_sequence_error_context(job->sequence, job->frame, error);
}
