/* Making the figure for each of a sequence's frames, from as few worlds as possible. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "batch/animation.h"
#include "batch/sequence.h"
#include "scene/panels.h"

static double turn_of(const mv_sequence *sequence, int frame) {
    return sequence->options->turntable ? 360.0 * frame / sequence->options->turntable : 0;
}

static mv_orbit orbit_of(const mv_sequence *sequence) {
    return sequence->options->turntable > 1 ? MV_ORBIT_AROUND_UP
                                            : mv_frames_orbit(&sequence->frames);
}

/* Where a frame's automatic values come from: the `choices` if there are any, or else the first
 * frame if it is loaded, or else a sample of the frames. */
typedef struct {
    const mv_sequence *sequence;
    int frame;
    const mv_auto_choices *choices;
} frame_request;

static bool choose_options(frame_request wanted, size_t index, mv_subfigure_options *options,
                           mv_error *error) {
    const mv_sequence *sequence = wanted.sequence;
    mv_world_options *world = &options->world;
    *world =
        (mv_world_options){sequence->options->never_skips, .turn = turn_of(sequence, wanted.frame),
                           .orbit = orbit_of(sequence)};
    if (wanted.choices) {
        const mv_auto_choices *own = &wanted.choices[index];
        world->guess = own->guess;
        world->animation = own->appearances;
        world->centre = &own->centre;
        options->fit = &own->fit;
    } else if (index < sequence->first_count) {
        const mv_subfigure *first = &sequence->first[index];
        world->first = first->world;
        options->fit = &first->fit;
    } else if (!sequence->first) {
        return mv_sample_animation(&world->animation, (cJSON **)&world->guess, sequence, index,
                                   error);
    }
    return true;
}

/* Makes a figure from new worlds. The error's message omits the scene and the frame. */
static mv_figure *load_figure(frame_request wanted, const mv_context *context, mv_load_times *times,
                              mv_error *error) {
    mv_scene scene;
    bool ok = mv_sequence_read_scene(wanted.sequence, wanted.frame, &scene, error);
    size_t count = mv_subfigure_count(&scene);
    mv_subfigure_options *options = ok ? mv_alloc(count, sizeof *options, error) : NULL;
    double start = mv_now_ms();
    ok = options != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = choose_options(wanted, i, &options[i], error);
    times->load_ms += mv_now_ms() - start;
    mv_figure *figure = ok ? mv_figure_load(context, &scene, options, error) : NULL;
    for (size_t i = 0; options && i < count; i++) {
        times->load_ms += figure ? figure->subfigures[i].world->load_ms : 0;
        if (wanted.choices)
            continue;
        mv_animation_appearances_release(&options[i].world.animation);
        cJSON_Delete((cJSON *)options[i].world.guess);
    }
    free(options);
    mv_scene_release(&scene);
    return figure;
}

/* Loads the first frame, which sets the automatic ranges and the camera's fit for all frames, and
 * returns its figure. Call this with the sequence's lock held. */
static mv_figure *load_first(mv_sequence *sequence, mv_load_times *times, mv_error *error) {
    mv_figure *figure = load_figure(
        (frame_request){sequence, .frame = sequence->start},
        MV_WITH_REMARKS(&sequence->options->options.context, &sequence->remarks), times, error);
    sequence->first = figure ? mv_alloc(figure->count, sizeof *sequence->first, error) : NULL;
    if (!sequence->first) {
        mv_figure_destroy(figure);
        mv_sequence_error_context(sequence, sequence->start, error);
        return NULL;
    }
    for (const mv_subfigure *one = figure->subfigures; one < figure->subfigures + figure->count;
         one++)
        sequence->first[sequence->first_count++] =
            (mv_subfigure){mv_world_retain(one->world), .fit = one->fit};
    return figure;
}

/* Returns a reference to the world of the first frame or of `recent_frame`, if this frame differs
 * from that one only in the view. */
static mv_world *find_world(mv_sequence *sequence, int frame) {
    if (sequence->frames.has_own_worlds)
        return NULL;
    if (mv_sequence_shares_first_world(sequence, frame))
        return mv_world_retain(sequence->first->world);
    pthread_mutex_lock(&sequence->lock);
    bool suits = sequence->recent &&
                 mv_frames_differ_only_in_view(&sequence->frames, sequence->recent_frame, frame);
    mv_world *world = suits ? mv_world_retain(sequence->recent) : NULL;
    pthread_mutex_unlock(&sequence->lock);
    return world;
}

static void keep_if_next_shares(mv_sequence *sequence, int frame, const mv_figure *figure) {
    bool suits_next = figure && mv_frames_differ_only_in_view(&sequence->frames, frame,
                                                              frame + sequence->frames.step);
    pthread_mutex_lock(&sequence->lock);
    mv_world *former = sequence->recent;
    sequence->recent = suits_next ? mv_world_retain(figure->subfigures->world) : NULL;
    sequence->recent_frame = frame;
    pthread_mutex_unlock(&sequence->lock);
    mv_world_release(former);
}

static mv_figure *later_figure(mv_sequence *sequence, int frame, const mv_context *context,
                               mv_load_times *times, mv_error *error) {
    mv_world *world = find_world(sequence, frame);
    mv_figure *figure = NULL;
    mv_view_params view;
    if (!world) {
        figure = load_figure((frame_request){sequence, .frame = frame}, context, times, error);
        keep_if_next_shares(sequence, frame, figure);
    } else if (mv_frames_view(&sequence->frames, frame, world->scene.guess, &view, error)) {
        mv_apply_size(sequence->options, &view);
        view.camera.azimuth += turn_of(sequence, frame);
        figure = mv_figure_create(world, &view, &sequence->first->fit, error);
    }
    mv_world_release(world);
    if (!figure)
        mv_sequence_error_context(sequence, frame, error);
    return figure;
}

/* --each replaces only the first volume. If the subject has a file of its own with the name of
 * another volume, that is most likely the one that was meant. */
static void remark_on_shared_volumes(const mv_sequence *sequence, const mv_scene *scene,
                                     const mv_context *context) {
    for (size_t v = 1; sequence->has_subject && v < scene->volume_count; v++) {
        const char *file = scene->volumes[v].file, *slash = strrchr(file, '/');
        mv_error ignored;
        char *own = mv_path_beside(sequence->input, slash ? slash + 1 : file, &ignored);
        struct stat a, b;
        if (own && stat(own, &a) == 0 && stat(file, &b) == 0 &&
            mv_hash_file(&a) != mv_hash_file(&b))
            mv_warn(context,
                    "volumes[%zu] is %s for every job, although there is %s; for each one's own, "
                    "write \"{path}/%s\"",
                    v, file, own, slash ? slash + 1 : file);
        free(own);
    }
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
        figure = later_figure(sequence, frame, context, times, error);
    }
    for (size_t i = 0; figure && i < figure->count; i++)
        mv_remarks_log(&figure->subfigures[i].world->remarks, context);
    if (figure)
        remark_on_shared_volumes(sequence, &figure->subfigures->world->scene, context);
    times->prepare_ms += mv_now_ms() - start - (times->load_ms - loaded_before_ms);
    return figure;
}

mv_figure *mv_sequence_figure_with(const mv_sequence *sequence, int frame,
                                   const mv_auto_choices *choices, const mv_context *context,
                                   mv_load_times *times, mv_error *error) {
    double start = mv_now_ms(), loaded_before_ms = times->load_ms;
    mv_figure *figure =
        load_figure((frame_request){sequence, frame, choices}, context, times, error);
    if (!figure)
        mv_sequence_error_context(sequence, frame, error);
    times->prepare_ms += mv_now_ms() - start - (times->load_ms - loaded_before_ms);
    return figure;
}
