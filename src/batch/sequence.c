#include "batch/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "batch/animation.h"
#include "renderer/quick_look.h"
#include "json/text.h"

static char *title_of(const mv_request *request, mv_error *error) {
    const char *name = request->volumes || request->is_inline ? ""
                       : strcmp(request->path, "-") == 0      ? "standard input"
                                                              : request->path;
    return mv_format(error, "%s%s%s%s%s", request->place ? request->place : "",
                     request->place && *name ? ": " : "", name, request->subject ? " with " : "",
                     request->subject ? request->subject : "");
}

bool mv_sequence_error_context(const mv_sequence *sequence, int frame, mv_error *error) {
    if (sequence->frames.frames && frame >= 0)
        mv_error_prefix(error, "frame %d", frame);
    if (*sequence->title)
        mv_error_prefix(error, "%s", sequence->title);
    return false;
}

static cJSON *read_tree(const mv_request *request, const mv_job_options *options, mv_error *error) {
    /* The cache would take a header that is acquired twice for one that jobs share, and keep it. */
    if (request->volumes)
        return mv_quick_look(request->volumes, request->volume_count, &options->options.context,
                             request->is_first, error);
    if (!request->tree)
        return mv_json_read_file(options->options.context.shared.guard, request->path, error);
    cJSON *tree = cJSON_Duplicate(request->tree, true);
    if (!tree)
        mv_fail_memory(error, sizeof *tree);
    return tree;
}

static bool read_frames(mv_sequence *sequence, const mv_request *request, mv_error *error) {
    cJSON *subject = request->subject ? cJSON_CreateObject() : NULL;
    const mv_overrides overrides[] = {
        request->set, {sequence->options->set, "", "--set"}, {subject, "", "--each"}};
    bool ok = !request->subject ||
              cJSON_AddStringToObject(subject, "volumes.0.file", request->subject) ||
              mv_fail_memory(error, sizeof *subject);
    cJSON *tree = ok ? read_tree(request, sequence->options, error) : NULL;
    ok = tree && mv_frames_create(&sequence->frames, tree, request->volumes ? "" : sequence->path,
                                  overrides, MV_COUNT(overrides), error);
    cJSON_Delete(subject);
    int turns = sequence->options->turntable;
    sequence->start = sequence->frames.start;
    sequence->count = turns ? turns : sequence->frames.count;
    return ok && (!turns || !sequence->frames.frames ||
                  mv_fail(error, "a scene with frames cannot take --turntable; give the frames a "
                                 "key such as \"camera.azimuth\": [[0, 0], [100, 360]]"));
}

mv_sequence *mv_sequence_create(const mv_request *request, const mv_job_options *options,
                                mv_error *error) {
    mv_sequence *sequence = mv_alloc(1, sizeof *sequence, error);
    if (!sequence)
        return NULL;
    sequence->options = options;
    sequence->is_quick_look = request->volumes != NULL;
    atomic_init(&sequence->references, 1);
    pthread_mutex_init(&sequence->lock, NULL);
    sequence->path = mv_format(error, "%s", request->path);
    sequence->input = mv_format(error, "%s", request->subject ? request->subject : request->path);
    sequence->title = title_of(request, error);
    if (sequence->path && sequence->input && sequence->title &&
        (read_frames(sequence, request, error) || mv_sequence_error_context(sequence, -1, error)))
        return sequence;
    mv_sequence_release(sequence);
    return NULL;
}

mv_sequence *mv_sequence_retain(mv_sequence *sequence) {
    atomic_fetch_add(&sequence->references, 1);
    return sequence;
}

void mv_sequence_release(mv_sequence *sequence) {
    if (!sequence || atomic_fetch_sub(&sequence->references, 1) > 1)
        return;
    mv_world_release(sequence->first);
    mv_world_release(sequence->recent);
    mv_frames_release(&sequence->frames);
    pthread_mutex_destroy(&sequence->lock);
    free(sequence->path);
    free(sequence->input);
    free(sequence->title);
    free(sequence);
}

static void apply_size(const mv_job_options *options, mv_view_params *view) {
    if (options->size[0])
        memcpy(view->image.size, options->size, sizeof options->size);
}

bool mv_sequence_read_scene(const mv_sequence *sequence, int frame, mv_scene *scene,
                            mv_error *error) {
    const mv_job_options *options = sequence->options;
    if (!mv_frames_scene(options->options.context.shared.guard, &sequence->frames, frame, scene,
                         error))
        return false;
    if (sequence->is_quick_look)
        mv_quick_look_mark(scene, sequence->frames.tree);
    apply_size(options, &scene->view);
    scene->render.is_exact |= options->is_exact;
    return true;
}

static mv_world *load_world(const mv_sequence *sequence, int frame, int threads,
                            mv_world_options *options, mv_load_times *times, mv_error *error) {
    mv_scene scene = {0};
    options->never_skips = sequence->options->never_skips;
    mv_world *world =
        mv_sequence_read_scene(sequence, frame, &scene, error)
            ? mv_world_create(MV_WITH_THREADS(&sequence->options->options.context, threads), &scene,
                              options, error)
            : NULL;
    mv_scene_release(&scene);
    times->load_ms += world ? world->load_ms : 0;
    return world;
}

/* Loads the first frame, which sets the automatic ranges and the fit for all, and returns its
 * figure. */
static mv_figure *load_first(mv_sequence *sequence, mv_load_times *times, mv_error *error) {
    mv_world_options options = {0};
    double start = mv_now_ms();
    bool is_sampled = mv_sample_animation(&options.animation, sequence, error);
    times->load_ms += mv_now_ms() - start;
    if (is_sampled)
        sequence->first =
            load_world(sequence, sequence->start, sequence->options->options.context.threads,
                       &options, times, error);
    mv_animation_appearances_release(&options.animation);
    mv_figure *figure =
        sequence->first
            ? mv_figure_create(sequence->first, &sequence->first->scene.view, NULL, error)
            : NULL;
    if (figure)
        sequence->fit = figure->fit;
    else
        mv_sequence_error_context(sequence, is_sampled ? sequence->start : -1, error);
    return figure;
}

bool mv_sequence_shares_first_world(const mv_sequence *sequence, int frame) {
    return mv_frames_differ_only_in_view(&sequence->frames, sequence->start, frame);
}

/* A reference to a world that suits the frame. It is a new one only if more than the view has
 * changed. */
static mv_world *world_for(mv_sequence *sequence, int frame, int threads, mv_load_times *times,
                           mv_error *error) {
    if (mv_sequence_shares_first_world(sequence, frame))
        return mv_world_retain(sequence->first);
    pthread_mutex_lock(&sequence->lock);
    bool suits = sequence->recent &&
                 mv_frames_differ_only_in_view(&sequence->frames, sequence->recent_frame, frame);
    mv_world *world = suits ? mv_world_retain(sequence->recent) : NULL;
    pthread_mutex_unlock(&sequence->lock);
    if (suits)
        return world;

    world = load_world(sequence, frame, threads, &(mv_world_options){.first = sequence->first},
                       times, error);
    bool suits_next = world && mv_frames_differ_only_in_view(&sequence->frames, frame, frame + 1);
    pthread_mutex_lock(&sequence->lock);
    mv_world *former = sequence->recent;
    sequence->recent = suits_next ? mv_world_retain(world) : NULL;
    sequence->recent_frame = frame;
    pthread_mutex_unlock(&sequence->lock);
    mv_world_release(former);
    return world;
}

static mv_figure *later_figure(mv_sequence *sequence, int frame, int threads, mv_load_times *times,
                               mv_error *error) {
    mv_world *world = world_for(sequence, frame, threads, times, error);
    mv_view_params view;
    mv_figure *figure = NULL;
    if (world && mv_frames_view(&sequence->frames, frame, &view, error)) {
        apply_size(sequence->options, &view);
        if (sequence->options->turntable)
            view.camera.azimuth += 360.0 * frame / sequence->options->turntable;
        figure = mv_figure_create(world, &view, &sequence->fit, error);
    }
    mv_world_release(world);
    if (!figure)
        mv_sequence_error_context(sequence, frame, error);
    return figure;
}

mv_figure *mv_sequence_figure(mv_sequence *sequence, int frame, int threads, mv_load_times *times,
                              mv_error *error) {
    mv_figure *figure = NULL;
    pthread_mutex_lock(&sequence->lock);
    double start = mv_now_ms(), loaded_before_ms = times->load_ms;
    if (!sequence->is_tried) {
        sequence->is_tried = true;
        figure = load_first(sequence, times, &sequence->error);
        sequence->is_loaded = figure != NULL;
    }
    pthread_mutex_unlock(&sequence->lock);
    if (!sequence->is_loaded) {
        *error = sequence->error;
    } else if (!figure || frame != sequence->start) {
        mv_figure_destroy(figure);
        figure = later_figure(sequence, frame, threads, times, error);
    }
    times->prepare_ms += mv_now_ms() - start - (times->load_ms - loaded_before_ms);
    return figure;
}
