#include "guess/survey.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include <float.h>

enum { FEWEST_BRIGHT_SAMPLES = 8, MAX_SLAB = 14, NEIGHBOURHOODS = 20000 };

static double share_between(mv_sorted all, double low, double high) {
    return (double)mv_values_between(all, low, high).count / (double)all.count;
}

/* Leaves out a value far below all the rest, which fills what was not measured. */
static mv_sorted without_outlier(mv_sorted all) {
    mv_sorted above = mv_values_between(all, all.values[0], INFINITY);
    if (above.count <= all.count / 8)
        return all;
    double width = above.values[above.count - 1] - above.values[0];
    return width > 0 && above.values[0] - all.values[0] > 100 * width ? above : all;
}

/* The magnitude that this fraction of the values that are not 0 stay within. */
static double magnitude_quantile(mv_sorted all, double fraction) {
    mv_sorted below = mv_values_between(all, -INFINITY, -DBL_TRUE_MIN),
              above = mv_values_between(all, 0, INFINITY);
    double magnitude = 0;
    for (size_t left = (size_t)((1 - fraction) * (double)(below.count + above.count)) + 1;
         left && below.count + above.count; left--) {
        bool is_below =
            below.count && (!above.count || -below.values[0] > above.values[above.count - 1]);
        magnitude = is_below ? -*below.values++ : above.values[--above.count];
        below.count -= is_below;
    }
    return magnitude;
}

static void find_levels(mv_survey *survey, mv_sorted all) {
    mv_levels *at = &survey->levels;
    /* Hot voxels far above the data must not set the scale. */
    double floor = all.values[0];
    mv_sorted above = mv_values_between(all, floor, INFINITY);
    at->top = at->high;
    if (above.count > FEWEST_BRIGHT_SAMPLES) {
        mv_sorted plausible =
            mv_values_between(above, floor, floor + 1000 * (mv_quantile(above, 0.9, 0) - floor));
        at->top = fmin(mv_quantile(plausible, 0.998, at->high),
                       floor + 100 * (mv_quantile(above, 0.9, 0) - floor));
    }
    if (at->top <= floor)
        floor = at->low;
    at->split = above.count ? mv_otsu_threshold(all, at->top) : floor / 2 + at->top / 2;
    mv_sorted back = mv_values_between(all, -INFINITY, at->split),
              front = mv_values_between(all, at->split, INFINITY);
    at->dark = mv_quantile(back, 0.5, floor);
    at->body = mv_quantile(front, 0.5, at->top);
    at->dense =
        mv_quantile(front, 0, at->top) < at->top ? mv_otsu_threshold(front, at->top) : at->top;
    at->noise_top = fmin(at->dark + 2.5 * (at->dark - mv_quantile(back, 0.16, floor)), at->split);
    at->median = mv_quantile(all, 0.5, 0);
    at->window[0] = mv_quantile(all, 0.005, 0);
    at->window[1] = fmax(mv_quantile(all, 0.995, 0), at->body);
    at->strong = magnitude_quantile(all, 0.9);
    double contrast = fmax(at->body - at->dark, DBL_MIN);
    survey->spread = 1;
    for (size_t first = 0, third = front.count / 3; first + third < front.count; first++)
        survey->spread =
            mv_min(survey->spread, (front.values[first + third] - front.values[first]) / contrast);

    survey->halo = (double)mv_values_between(all, at->dark + 0.12 * contrast, at->split).count /
                   fmax((double)front.count, 1);
    /* The third brightest sample tells a true peak from a hot voxel. */
    double third = all.values[all.count - (all.count > 2 ? 3 : 1)];
    survey->peak = third - at->dark > 1e4 * contrast
                       ? 1
                       : fmin(at->high - at->dark, 20 * (third - at->dark)) / contrast;
}

/* Air or lung near -1000, and soft tissue near 0. Some files add 1024, or 1000, to both. */
static void test_hounsfield(mv_survey *survey, mv_sorted all) {
    double air = share_between(all, -1100, -700), tissue = share_between(all, -200, 150);
    survey->is_hounsfield = air > 0.02 && tissue > 0.02 && share_between(all, -700, -300) < air &&
                            share_between(all, 300, 1100) < 0.25;
    double shifted = share_between(all, 1024 - 130, 1024 + 90);
    if (survey->is_hounsfield || !survey->is_whole || all.values[0] < -30 ||
        survey->levels.high > 4096 * 8 || share_between(all, -30, 100) < 0.1 || shifted < 0.08 ||
        shifted < 0.7 * share_between(all, 500, INFINITY) || survey->levels.high < 1400)
        return;
    survey->is_hounsfield = true;
    survey->water = 1024;
}

static void test_signs(mv_survey *survey, mv_sorted all) {
    mv_sorted below = mv_values_between(all, -INFINITY, -DBL_TRUE_MIN),
              above = mv_values_between(all, 0, INFINITY);
    double low = -mv_quantile(below, 0.005, 0), high = mv_quantile(above, 0.995, 0),
           larger = fmax(low, high);
    survey->is_signed = low > 0.25 * high && 30 * below.count > above.count &&
                        fabs(survey->levels.median) < 0.25 * larger;
    double least = fmin(-mv_quantile(below, 0.99, -INFINITY), mv_quantile(above, 0.01, INFINITY));
    survey->is_thresholded = survey->at_zero > 0.5 && least > 0.15 * larger && !survey->is_binary;
}

/* Sums over the foreground, of how each voxel differs from its neighbours. */
typedef struct {
    double pairs, equal, borders, unit_steps;
    double bends[3], bend_count[3];
} differences;

static void compare_neighbours(const mv_survey *survey, const mv_coarse_sample *sample,
                               size_t index, differences *sums) {
    double value = sample->values[index], floor = survey->levels.low;
    size_t voxel[3];
    mv_sample_voxel(sample, index, voxel);
    for (int a = 0; a < 3; a++) {
        size_t own = voxel[a];
        double beside[2] = {NAN, NAN};
        for (size_t side = 0; side < 2; side++) {
            voxel[a] = side ? own + sample->repeats : own - sample->repeats;
            if (voxel[a] >= sample->size[a])
                continue;
            double other = beside[side] = mv_voxel_value(sample, voxel);
            bool is_border = other != value && other > floor;
            sums->pairs += other > floor;
            sums->equal += other == value;
            sums->borders += is_border;
            sums->unit_steps += is_border && fabs(other - value) == 1;
        }
        voxel[a] = own;
        if (value > survey->levels.split && !isnan(beside[0] + beside[1])) {
            sums->bends[a] += fabs((beside[0] - value) / 2 + (beside[1] - value) / 2);
            sums->bend_count[a]++;
        }
    }
}

/* Regions have equal neighbours. So has a smooth field with few bits, but it steps through its
 * values one by one, which a label map does only if it has a handful of nested tissues. */
static void measure_texture(mv_survey *survey, const mv_coarse_sample *sample, mv_sorted all) {
    enum { HANDFUL = 8 };
    const mv_levels *at = &survey->levels;
    size_t stride = mv_values_between(all, at->low, INFINITY).count / NEIGHBOURHOODS + 1, seen = 0;
    differences sums = {0};
    for (size_t i = 0; i < mv_sample_count(sample); i++)
        if (sample->values[i] > at->low && seen++ % stride == 0)
            compare_neighbours(survey, sample, i, &sums);
    survey->has_regions = sums.equal > 0.72 * sums.pairs &&
                          (at->high - at->low <= HANDFUL || sums.unit_steps <= 0.6 * sums.borders);
    survey->roughness = INFINITY;
    for (int a = 0; a < 3; a++)
        if (sums.bend_count[a] > 0)
            survey->roughness = fmin(survey->roughness, sums.bends[a] / sums.bend_count[a] /
                                                            fmax(at->body - at->dark, DBL_MIN));
    survey->roughness = isinf(survey->roughness) ? 0 : survey->roughness;
}

static void measure_shape(mv_survey *survey, const mv_coarse_sample *sample, double threshold) {
    double filled = 0, solid = 0, faces = 0, filled_faces = 0;
    mv_vec sum = {0};
    survey->bounds = mv_no_bounds;
    for (size_t i = 0; i < mv_sample_count(sample); i++) {
        size_t place[3];
        mv_sample_place(sample, i, place);
        bool is_filled = sample->values[i] > threshold, is_on_face = false, is_solid = true;
        for (int a = 0; a < 3; a++)
            is_on_face |= sample->count[a] > 1 && (!place[a] || place[a] + 1 == sample->count[a]);
        faces += is_on_face;
        if (!is_filled)
            continue;
        for (int side = 0; side < 6; side++)
            is_solid &= sample->values[mv_sample_neighbour(sample, i, side)] > threshold;
        filled++;
        solid += is_solid;
        filled_faces += is_on_face;
        mv_vec position = mv_sample_position(sample, i);
        sum = mv_add(sum, mv_sub(position, sample->voxel_to_world.origin));
        mv_bounds_include(&survey->bounds, position);
    }
    if (filled == 0) {
        mv_bounds_include(&survey->bounds, mv_sample_position(sample, 0));
        mv_bounds_include(&survey->bounds, mv_sample_position(sample, mv_sample_count(sample) - 1));
    }
    survey->centre = filled > 0 ? mv_add(sample->voxel_to_world.origin, mv_scale(sum, 1 / filled))
                                : mv_bounds_centre(survey->bounds);
    survey->filled = filled / (double)mv_sample_count(sample);
    survey->solid = solid / fmax(filled, 1);
    survey->faces = filled_faces / fmax(faces, 1);
}

static int find_thinnest(const mv_survey *survey) {
    int thinnest = 2;
    for (int a = 0; a < 2; a++)
        if (mv_extent_of(survey, a) < 0.3 * mv_extent_of(survey, thinnest) &&
            survey->size[a] < survey->size[thinnest])
            thinnest = a;
    for (int a = 0; a < 3; a++)
        if (mv_spacing_of(survey, a) >
            2.5 * fmax(mv_spacing_of(survey, (a + 1) % 3), mv_spacing_of(survey, (a + 2) % 3)))
            thinnest = a;
    for (int a = 0; a < 3; a++)
        thinnest = survey->size[a] == 1 ? a : thinnest;
    return thinnest;
}

/* Finds the windows for two projections along the thinnest axis. `room` holds two values for each
 * column. */
static void measure_projections(mv_survey *survey, const mv_coarse_sample *sample, double *room) {
    int along = survey->thinnest, u = (along + 1) % 3, v = (along + 2) % 3;
    size_t depth = sample->size[along], columns = sample->count[u] * sample->count[v], voxel[3];
    survey->slab = (size_t)mv_clamp((double)depth / 3, 1, MAX_SLAB);
    survey->slab += (depth - survey->slab) % 2; /* so that it is centred */
    size_t first = (depth - survey->slab) / 2,
           stride = depth / ((size_t)4 * MV_MAX_SAMPLE_SIDE) + 1;
    for (size_t i = 0; i < columns; i++) {
        voxel[u] = sample->voxel[u][i % sample->count[u]];
        voxel[v] = sample->voxel[v][i / sample->count[u]];
        room[i] = NAN;
        room[columns + i] = 0;
        for (voxel[along] = 0; voxel[along] < depth; voxel[along] += stride)
            room[i] = fmax(room[i], mv_voxel_value(sample, voxel));
        for (voxel[along] = first; voxel[along] < first + survey->slab; voxel[along]++)
            room[columns + i] += mv_voxel_value(sample, voxel) / (double)survey->slab;
    }
    mv_sorted maxima = mv_sort_values(room, columns),
              means = mv_sort_values(room + columns, columns);
    mv_levels *at = &survey->levels;
    at->projected[0] = fmin(mv_quantile(maxima, 0.15, at->low), at->split);
    at->projected[1] = fmax(mv_quantile(maxima, 0.997, at->high), at->body);
    at->averaged[0] = mv_quantile(means, 0.003, at->low);
    at->averaged[1] = mv_quantile(means, 0.997, at->high);
}

/* In a thresholded map or a mask, NaN stands for a background of 0. That is so if most voxels are
 * NaN, and the others neither come near 0 nor crowd at their low end. `room` is scratch memory. */
static bool has_nan_background(const mv_coarse_sample *sample, double *room) {
    size_t count = mv_sample_count(sample);
    if (!sample->grid->has_nan)
        return false;
    mv_sorted all = mv_sort_values(memcpy(room, sample->values, count * sizeof *room), count);
    double low = mv_quantile(all, 0.01, 0), high = mv_quantile(all, 0.99, 0),
           near = 0.1 * fmax(-low, high);
    return 2 * all.count < count && near > 0 && share_between(all, -near, near) < 0.01 &&
           (low < 0 || mv_quantile(all, 0.5, 0) - low >= 0.08 * (high - low));
}

static void take_nan_for_zero(mv_survey *survey, mv_coarse_sample *sample) {
    mv_levels *at = &survey->levels;
    survey->is_binary = at->low == at->high;
    at->low = fmin(at->low, 0);
    at->high = fmax(at->high, 0);
    sample->nan_value = 0;
    for (size_t i = 0; i < mv_sample_count(sample); i++)
        sample->values[i] = isnan(sample->values[i]) ? 0 : sample->values[i];
}

/* `room` holds twice the sample's values. */
static bool survey_sample(mv_survey *survey, mv_coarse_sample *sample, double *room,
                          mv_error *error) {
    size_t count = mv_sample_count(sample), zeros = 0;
    mv_value_range padded = mv_grid_range(sample->grid);
    *survey = (mv_survey){.levels = {fmax(sample->range.low, -MV_LARGEST_VALUE),
                                     .high = fmin(sample->range.high, MV_LARGEST_VALUE)},
                          .has_padding =
                              padded.low < sample->range.low || padded.high > sample->range.high,

                          .voxel_to_world = sample->voxel_to_world,
                          .is_binary = mv_grid_is_binary(sample->grid),
                          .is_whole = true};
    memcpy(survey->size, sample->size, sizeof survey->size);
    memcpy(survey->stored_axis, sample->stored_axis, sizeof survey->stored_axis);
    survey->thinnest = find_thinnest(survey);
    if (has_nan_background(sample, room))
        take_nan_for_zero(survey, sample);
    for (size_t i = 0; i < count; i++) {
        room[i] = sample->values[i];
        zeros += !(fabs(room[i]) > 0);
        survey->is_whole &= !(room[i] - floor(room[i]) > 0);
    }
    survey->at_zero = (double)zeros / (double)count;
    mv_sorted all = mv_sort_values(room, count);
    all = all.count ? without_outlier(all) : (mv_sorted){&survey->levels.low, 1};
    find_levels(survey, all);
    test_hounsfield(survey, all);
    test_signs(survey, all);
    measure_texture(survey, sample, all);
    bool has_labels = survey->has_regions || survey->is_binary;
    measure_shape(survey, sample,
                  has_labels              ? survey->levels.low
                  : survey->is_hounsfield ? survey->water - 500
                                          : survey->levels.split);
    measure_projections(survey, sample, room);
    if (has_labels)
        mv_find_enclosing_labels(survey, sample);
    return !survey->is_hounsfield || mv_find_table_planes(survey, sample, error);
}

typedef struct {
    const mv_grid *grid;
    mv_affine box_to_world;
    size_t repeats;
} survey_query;

static bool compute_survey(const void *user, void *result, mv_error *error) {
    const survey_query *query = user;
    mv_coarse_sample sample;
    double *room = mv_draw_sample(&sample, query->grid, query->box_to_world, error)
                       ? mv_alloc(mv_sample_count(&sample), 2 * sizeof *room, error)
                       : NULL;
    sample.repeats = query->repeats;
    bool ok = room && survey_sample(result, &sample, room, error);
    free(sample.values);
    free(room);
    return ok;
}

bool mv_survey_grid(mv_survey *survey, const mv_asset *asset, const mv_grid *grid,
                    mv_cache_lease *lease, mv_error *error) {
    /* The overview of refined blocks repeats the voxels of the coarse ones. */
    const mv_multiblock *multiblock = asset->dataset->multiblock;
    double repeats =
        multiblock ? multiblock->layout.coarsest * (double)grid->size[0] / asset->size.x : 1;
    survey_query query = {grid, mv_grid_to_world(asset, grid), (size_t)fmax(round(repeats), 1)};
    mv_computation wanted = {compute_survey, &query, sizeof *survey,
                             .input_hash = MV_HASH(MV_HASH(0, grid->serial), query.box_to_world)};
    const mv_survey *found = mv_cache_compute(lease, &wanted, NULL, error);
    if (found)
        *survey = *found;
    return found != NULL;
}

static double width_of(const mv_survey *survey) {
    return survey->levels.top - survey->levels.window[0];
}

/* The frame whose values vary most gives the kind and the levels, which are then stretched over the
 * values of both. */
void mv_survey_merge(mv_survey *survey, const mv_survey *other) {
    if (other->levels.low == other->levels.high &&
        (other->levels.low == 0 || survey->levels.low != 0 || survey->levels.high != 0))
        return;
    bool is_constant = survey->levels.low == survey->levels.high;
    mv_levels both = {fmin(survey->levels.low, other->levels.low),
                      fmax(survey->levels.high, other->levels.high),
                      .top = fmax(survey->levels.top, other->levels.top),
                      .window = {fmin(survey->levels.window[0], other->levels.window[0])}};
    double darkest = fmin(survey->levels.projected[0], other->levels.projected[0]);
    if (is_constant || width_of(other) > 1.1 * width_of(survey))
        *survey = *other;
    if (!is_constant)
        survey->levels.projected[0] = darkest;
    double from = survey->levels.window[0], scale = (both.top - both.window[0]) / width_of(survey);
    if (is_constant || survey->is_hounsfield || survey->has_regions ||
        !(scale > 1.1 && scale < INFINITY))
        return;
    double levels[sizeof(mv_levels) / sizeof(double)];
    memcpy(levels, &survey->levels, sizeof levels);
    for (size_t i = 0; i < MV_COUNT(levels); i++)
        levels[i] = both.window[0] + (levels[i] - from) * scale;
    double strong = survey->levels.strong * scale;
    memcpy(&survey->levels, levels, sizeof levels);
    survey->levels.strong = strong;
    survey->levels.projected[0] = darkest;
    survey->levels.low = both.low;
    survey->levels.high = both.high;
}
