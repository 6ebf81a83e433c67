#include "batch/series.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "batch/film.h"
#include "renderer/quick_look.h"
#include "scene/json_text.h"

static char *title_of(const mv_order *order, mv_error *error) {
    const char *name = order->volumes || order->is_inline ? ""
                       : strcmp(order->path, "-") == 0    ? "standard input"
                                                          : order->path;
    return mv_format(error, "%s%s%s%s%s", order->place ? order->place : "",
                     order->place && *name ? ": " : "", name, order->subject ? " with " : "",
                     order->subject ? order->subject : "");
}

bool mv_series_blame(const mv_series *series, int frame, mv_error *error) {
    if (series->frames.frames && frame >= 0)
        mv_error_prefix(error, "frame %d", frame);
    if (*series->title)
        mv_error_prefix(error, "%s", series->title);
    return false;
}

static cJSON *read_tree(const mv_order *order, const mv_job_options *options, mv_error *error) {
    /* The cache would take a header that is acquired twice for one that jobs share, and keep it. */
    if (order->volumes)
        return mv_quick_look(order->volumes, order->volume_count, &options->options.context,
                             order->is_first, error);
    if (!order->tree)
        return mv_json_read_file(options->options.context.shared.guard, order->path, error);
    cJSON *tree = cJSON_Duplicate(order->tree, true);
    if (!tree)
        mv_fail_memory(error, sizeof *tree);
    return tree;
}

static bool read_frames(mv_series *series, const mv_order *order, mv_error *error) {
    cJSON *subject = order->subject ? cJSON_CreateObject() : NULL;
    const mv_overrides overrides[] = {
        order->set, {series->options->set, "", "--set"}, {subject, "", "--each"}};
    bool ok = !order->subject ||
              cJSON_AddStringToObject(subject, "volumes.0.file", order->subject) ||
              mv_fail_memory(error, sizeof *subject);
    cJSON *tree = ok ? read_tree(order, series->options, error) : NULL;
    ok = tree && mv_frames_create(&series->frames, tree, order->volumes ? "" : series->path,
                                  overrides, MV_COUNT(overrides), error);
    cJSON_Delete(subject);
    int turns = series->options->turntable;
    series->start = series->frames.start;
    series->count = turns ? turns : series->frames.count;
    return ok && (!turns || !series->frames.frames ||
                  mv_fail(error, "a scene with frames cannot take --turntable; give the frames a "
                                 "key such as \"camera.azimuth\": [[0, 0], [100, 360]]"));
}

mv_series *mv_series_create(const mv_order *order, const mv_job_options *options, mv_error *error) {
    mv_series *series = mv_alloc(1, sizeof *series, error);
    if (!series)
        return NULL;
    series->options = options;
    series->is_quick_look = order->volumes != NULL;
    atomic_init(&series->references, 1);
    pthread_mutex_init(&series->lock, NULL);
    series->path = mv_format(error, "%s", order->path);
    series->input = mv_format(error, "%s", order->subject ? order->subject : order->path);
    series->title = title_of(order, error);
    if (series->path && series->input && series->title &&
        (read_frames(series, order, error) || mv_series_blame(series, -1, error)))
        return series;
    mv_series_release(series);
    return NULL;
}

mv_series *mv_series_retain(mv_series *series) {
    atomic_fetch_add(&series->references, 1);
    return series;
}

void mv_series_release(mv_series *series) {
    if (!series || atomic_fetch_sub(&series->references, 1) > 1)
        return;
    mv_world_release(series->first);
    mv_world_release(series->recent);
    mv_frames_release(&series->frames);
    pthread_mutex_destroy(&series->lock);
    free(series->path);
    free(series->input);
    free(series->title);
    free(series);
}

static void apply_size(const mv_job_options *options, mv_view_params *view) {
    if (options->size[0])
        memcpy(view->image.size, options->size, sizeof options->size);
}

bool mv_series_read_scene(const mv_series *series, int frame, mv_scene *scene, mv_error *error) {
    const mv_job_options *options = series->options;
    if (!mv_frames_scene(options->options.context.shared.guard, &series->frames, frame, scene,
                         error))
        return false;
    if (series->is_quick_look)
        mv_quick_look_mark(scene, series->frames.tree);
    apply_size(options, &scene->view);
    scene->render.is_exact |= options->is_exact;
    return true;
}

static mv_world *load_world(const mv_series *series, int frame, int threads,
                            mv_world_options *options, mv_load_times *times, mv_error *error) {
    mv_scene scene = {0};
    options->never_skips = series->options->never_skips;
    mv_world *world =
        mv_series_read_scene(series, frame, &scene, error)
            ? mv_world_create(MV_WITH_THREADS(&series->options->options.context, threads), &scene,
                              options, error)
            : NULL;
    mv_scene_release(&scene);
    times->load_ms += world ? world->load_ms : 0;
    return world;
}

/* Loads the first frame, which sets the automatic ranges and the fit for all, and returns its
 * figure. */
static mv_figure *load_first(mv_series *series, mv_load_times *times, mv_error *error) {
    mv_world_options options = {0};
    double start = mv_now_ms();
    bool is_sampled = mv_film_sample(&options.film, series, error);
    times->load_ms += mv_now_ms() - start;
    if (is_sampled)
        series->first = load_world(series, series->start, series->options->options.context.threads,
                                   &options, times, error);
    mv_film_release(&options.film);
    mv_figure *figure =
        series->first ? mv_figure_create(series->first, &series->first->scene.view, NULL, error)
                      : NULL;
    if (figure)
        series->fit = figure->fit;
    else
        mv_series_blame(series, is_sampled ? series->start : -1, error);
    return figure;
}

bool mv_series_shares_first_world(const mv_series *series, int frame) {
    return mv_frames_differ_only_in_view(&series->frames, series->start, frame);
}

/* A reference to a world that suits the frame. It is a new one only if more than the view has
 * changed. */
static mv_world *world_for(mv_series *series, int frame, int threads, mv_load_times *times,
                           mv_error *error) {
    if (mv_series_shares_first_world(series, frame))
        return mv_world_retain(series->first);
    pthread_mutex_lock(&series->lock);
    bool suits = series->recent &&
                 mv_frames_differ_only_in_view(&series->frames, series->recent_frame, frame);
    mv_world *world = suits ? mv_world_retain(series->recent) : NULL;
    pthread_mutex_unlock(&series->lock);
    if (suits)
        return world;

    world = load_world(series, frame, threads, &(mv_world_options){.first = series->first}, times,
                       error);
    bool suits_next = world && mv_frames_differ_only_in_view(&series->frames, frame, frame + 1);
    pthread_mutex_lock(&series->lock);
    mv_world *former = series->recent;
    series->recent = suits_next ? mv_world_retain(world) : NULL;
    series->recent_frame = frame;
    pthread_mutex_unlock(&series->lock);
    mv_world_release(former);
    return world;
}

static mv_figure *later_figure(mv_series *series, int frame, int threads, mv_load_times *times,
                               mv_error *error) {
    mv_world *world = world_for(series, frame, threads, times, error);
    mv_view_params view;
    mv_figure *figure = NULL;
    if (world && mv_frames_view(&series->frames, frame, &view, error)) {
        apply_size(series->options, &view);
        if (series->options->turntable)
            view.camera.azimuth += 360.0 * frame / series->options->turntable;
        figure = mv_figure_create(world, &view, &series->fit, error);
    }
    mv_world_release(world);
    if (!figure)
        mv_series_blame(series, frame, error);
    return figure;
}

mv_figure *mv_series_figure(mv_series *series, int frame, int threads, mv_load_times *times,
                            mv_error *error) {
    mv_figure *figure = NULL;
    pthread_mutex_lock(&series->lock);
    double start = mv_now_ms(), loaded_before_ms = times->load_ms;
    if (!series->is_tried) {
        series->is_tried = true;
        figure = load_first(series, times, &series->error);
        series->is_loaded = figure != NULL;
    }
    pthread_mutex_unlock(&series->lock);
    if (!series->is_loaded) {
        *error = series->error;
    } else if (!figure || frame != series->start) {
        mv_figure_destroy(figure);
        figure = later_figure(series, frame, threads, times, error);
    }
    times->prepare_ms += mv_now_ms() - start - (times->load_ms - loaded_before_ms);
    return figure;
}
