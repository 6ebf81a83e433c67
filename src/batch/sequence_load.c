/* Making the figure for each of a sequence's frames, from as few worlds as possible. */

#include "base/clock.h"
#include "batch/animation.h"
#include "batch/sequence.h"

static mv_world *load_world(const mv_sequence *sequence, int frame, const mv_context *context,
                            mv_world_options *options, mv_load_times *times, mv_error *error) {
    mv_scene scene = {0};
    options->never_skips = sequence->options->never_skips;
    mv_world *world = mv_sequence_read_scene(sequence, frame, &scene, error)
                          ? mv_world_create(context, &scene, options, error)
                          : NULL;
    mv_scene_release(&scene);
    times->load_ms += world ? world->load_ms : 0;
    return world;
}

/* Loads the first frame, which sets the automatic ranges and the camera's fit for all frames, and
 * returns its figure. Call this with the sequence's lock held. */
static mv_figure *load_first(mv_sequence *sequence, mv_load_times *times, mv_error *error) {
    mv_world_options options = {0};
    double start = mv_now_ms();
    cJSON *guess;
    bool is_sampled = mv_sample_animation(&options.animation, &guess, sequence, error);
    options.guess = guess;
    times->load_ms += mv_now_ms() - start;
    if (is_sampled)
        sequence->first =
            load_world(sequence, sequence->start,
                       MV_WITH_REMARKS(&sequence->options->options.context, &sequence->remarks),
                       &options, times, error);
    mv_animation_appearances_release(&options.animation);
    cJSON_Delete(guess);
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

/* Returns a reference to a world for the frame. A new world is made only if the frame differs in
 * more than the view from both the first frame and `recent_frame`. */
static mv_world *world_for(mv_sequence *sequence, int frame, const mv_context *context,
                           mv_load_times *times, mv_error *error) {
    if (mv_sequence_shares_first_world(sequence, frame))
        return mv_world_retain(sequence->first);
    pthread_mutex_lock(&sequence->lock);
    bool suits = sequence->recent &&
                 mv_frames_differ_only_in_view(&sequence->frames, sequence->recent_frame, frame);
    mv_world *world = suits ? mv_world_retain(sequence->recent) : NULL;
    pthread_mutex_unlock(&sequence->lock);
    if (suits)
        return world;

    world = load_world(sequence, frame, context, &(mv_world_options){.first = sequence->first},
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

/* Makes a frame's figure with a given fit, and releases the world. A NULL world is one that could
 * not be made, whose error is already in *error. */
static mv_figure *figure_with_fit(const mv_sequence *sequence, int frame, mv_world *world,
                                  const mv_fit *fit, mv_error *error) {
    mv_view_params view;
    mv_figure *figure = NULL;
    if (world && mv_frames_view(&sequence->frames, frame, world->scene.guess, &view, error)) {
        mv_apply_size(sequence->options, &view);
        if (sequence->options->turntable)
            view.camera.azimuth += 360.0 * frame / sequence->options->turntable;
        figure = mv_figure_create(world, &view, fit, error);
    }
    mv_world_release(world);
    if (!figure)
        mv_sequence_error_context(sequence, frame, error);
    return figure;
}

mv_figure *mv_sequence_figure(mv_sequence *sequence, int frame, const mv_context *context,
                              mv_load_times *times, mv_error *error) {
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
        mv_remarks_log(&sequence->remarks, context);
    } else if (!figure || frame != sequence->start) {
        mv_figure_destroy(figure);
        figure = figure_with_fit(sequence, frame, world_for(sequence, frame, context, times, error),
                                 &sequence->fit, error);
    }
    if (figure)
        mv_remarks_log(&figure->world->remarks, context);
    times->prepare_ms += mv_now_ms() - start - (times->load_ms - loaded_before_ms);
    return figure;
}

mv_figure *mv_sequence_figure_with(const mv_sequence *sequence, int frame,
                                   const mv_auto_choices *choices, const mv_context *context,
                                   mv_load_times *times, mv_error *error) {
    double start = mv_now_ms(), loaded_before_ms = times->load_ms;
    mv_world_options options = {
        .guess = choices->guess, .animation = choices->appearances, .centre = &choices->centre};
    mv_world *world = load_world(sequence, frame, context, &options, times, error);
    mv_figure *figure = figure_with_fit(sequence, frame, world, &choices->fit, error);
    times->prepare_ms += mv_now_ms() - start - (times->load_ms - loaded_before_ms);
    return figure;
}
