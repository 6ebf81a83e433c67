#include "batch/series.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "batch/film.h"
#include "batch/quick_look.h"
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

static cJSON *read_tree(const mv_order *order, mv_shelf *shelf, mv_error *error) {
    /* The shelf would take a header that is borrowed twice for one that jobs share, and keep it. */
    if (order->volumes)
        return mv_quick_look(order->volumes, order->volume_count, order->is_first ? shelf : NULL,
                             error);
    if (!order->tree)
        return mv_json_read_file(order->path, error);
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
    cJSON *tree = ok ? read_tree(order, series->options->shelf, error) : NULL;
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
    for (size_t device = 0; device < MV_MAX_DEVICES; device++)
        if (series->turned[device] != &series->first)
            mv_series_unload(series->turned[device]);
    mv_production_release(&series->first);
    mv_frames_release(&series->frames);
    pthread_mutex_destroy(&series->lock);
    free(series->path);
    free(series->input);
    free(series->title);
    free(series);
}

bool mv_series_read_scene(const mv_series *series, int frame, mv_scene *scene, mv_error *error) {
    const mv_job_options *options = series->options;
    if (!mv_frames_scene(&series->frames, frame, scene, error))
        return false;
    if (series->is_quick_look)
        mv_quick_look_mark(scene, series->frames.tree);
    if (options->size[0])
        memcpy(scene->image.size, options->size, sizeof options->size);
    scene->render.is_exact |= options->is_exact;
    return true;
}

/* Every production is loaded here. Unless `work` is the series' first, that one is loaded. */
static bool load(mv_series *series, int frame, mv_production *work, mv_load_times *times,
                 mv_error *error) {
    double start = mv_now_ms();
    work->skips = series->options->skips;
    work->note = series->options->options.note;
    work->shelf = series->options->shelf;
    work->first = work == &series->first ? NULL : &series->first;
    bool ok =
        mv_series_read_scene(series, frame, &work->scene, error) && mv_production_load(work, error);
    work->threads = series->options->options.threads;
    times->load_ms += work->load_ms;
    times->prepare_ms += mv_now_ms() - start - work->load_ms;
    return ok || mv_series_blame(series, frame, error);
}

bool mv_series_load_first(mv_series *series, mv_load_times *times, mv_error *error) {
    pthread_mutex_lock(&series->lock);
    if (!series->is_tried) {
        series->is_tried = true;
        series->first.threads = series->options->options.threads;
        double start = mv_now_ms();
        bool ok = mv_film_sample(&series->first.film, series, &series->error) ||
                  mv_series_blame(series, -1, &series->error);
        times->load_ms += mv_now_ms() - start;
        series->is_loaded =
            ok && load(series, series->start, &series->first, times, &series->error);
        mv_film_release(&series->first.film);
    }
    pthread_mutex_unlock(&series->lock);
    if (!series->is_loaded)
        *error = series->error;
    return series->is_loaded;
}

mv_production *mv_series_load(mv_series *series, int frame, int threads, mv_load_times *times,
                              mv_error *error) {
    mv_production *work = mv_alloc(1, sizeof *work, error);
    if (!work)
        return NULL;
    work->threads = threads;
    if (load(series, frame, work, times, error))
        return work;
    mv_series_unload(work);
    return NULL;
}

void mv_series_unload(mv_production *work) {
    if (work)
        mv_production_release(work);
    free(work);
}

mv_production *mv_series_for_device(mv_series *series, int device, mv_load_times *times,
                                    mv_error *error) {
    mv_production **own = &series->turned[device];
    if (*own)
        return *own;
    pthread_mutex_lock(&series->lock);
    bool is_taken = series->is_first_taken;
    series->is_first_taken = true;
    pthread_mutex_unlock(&series->lock);
    int threads = series->options->options.threads;
    *own = is_taken ? mv_series_load(series, series->start, threads, times, error) : &series->first;
    return *own;
}
