#include "batch/film.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 9 };

static bool has_same_data(const mv_scene *a, const mv_scene *b) {
    bool is_same = a->volume_count == b->volume_count;
    for (size_t v = 0; is_same && v < a->volume_count; v++) {
        const mv_scene_volume *one = &a->volumes[v], *other = &b->volumes[v];
        is_same = strcmp(one->file, other->file) == 0 &&
                  one->selection.time == other->selection.time &&
                  one->selection.channel == other->selection.channel &&
                  one->reading.series == other->reading.series &&
                  one->reading.raw.offset == other->reading.raw.offset;
    }
    return is_same;
}

static bool find_looks(mv_film_looks *found, const mv_scene *scene, const mv_job_options *options,
                       mv_error *error) {
    mv_assets assets;
    mv_plan plan = {scene, &assets, .context = options->options.context, .film.data_changes = true};
    plan.context.log_fn = NULL;
    bool ok =
        mv_assets_load(&assets, scene, &plan.context, error) && mv_plan_resolve_looks(&plan, error);
    if (ok) {
        *found = mv_plan_film_looks(&plan);
        plan.looks = NULL;
    }
    mv_plan_release(&plan);
    mv_assets_release(&assets);
    return ok;
}

static bool is_measured(const mv_film_looks *film) {
    bool is_any = false;
    for (size_t i = 0; i < film->count; i++)
        is_any |= film->looks[i].is_measured;
    return is_any;
}

static void pool(mv_film_looks *samples, size_t count) {
    for (size_t i = 0; i < samples->count; i++) {
        mv_look *looks[MOST_SAMPLES];
        size_t found = 0;
        for (size_t s = 0; s < count; s++)
            if (samples[s].volume_count == samples->volume_count && i < samples[s].count)
                looks[found++] = &samples[s].looks[i];
        mv_look_pool(looks, found);
    }
}

/* The first sample is of the first frame, and is taken once another is known to differ. */
static bool sample_frame(const mv_series *series, const mv_scene *first, int frame,
                         mv_film_looks *samples, size_t *count, mv_error *error) {
    if (mv_series_shares_first_world(series, frame))
        return true;
    mv_scene scene = {0};
    bool ok = mv_series_read_scene(series, frame, &scene, error);
    if (ok && !has_same_data(first, &scene)) {
        if (!*count)
            ok = find_looks(&samples[(*count)++], first, series->options, error);
        if (ok && is_measured(samples))
            ok = find_looks(&samples[(*count)++], &scene, series->options, error);
    }
    mv_scene_release(&scene);
    return ok;
}

bool mv_film_sample(mv_film_looks *film, const mv_series *series, mv_error *error) {
    *film = (mv_film_looks){0};
    int frames = series->frames.frames ? series->count : 1;
    int steps = (frames < MOST_SAMPLES ? frames : MOST_SAMPLES) - 1;
    if (!steps)
        return true;
    mv_scene first = {0};
    mv_film_looks samples[MOST_SAMPLES] = {{0}};
    size_t count = 0;
    bool ok = mv_series_read_scene(series, series->start, &first, error);
    for (int step = 1; ok && step <= steps; step++)
        ok = sample_frame(series, &first, series->start + (frames - 1) * step / steps, samples,
                          &count, error) ||
             error->fault == MV_BAD_INPUT;
    pool(samples, count);
    *film = samples[0];
    for (size_t s = 1; s < count; s++)
        mv_film_release(&samples[s]);
    mv_scene_release(&first);
    return ok || error->fault == MV_BAD_INPUT;
}

void mv_film_release(mv_film_looks *film) {
    for (size_t i = 0; i < film->count; i++)
        mv_look_release(&film->looks[i]);
    free(film->looks);
    *film = (mv_film_looks){0};
}
