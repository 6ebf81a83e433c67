/* The automatic transfer function. It tells a few kinds of data apart by a sample of their values,
 * hides the background, and measures opacity against the whole volume, so that the picture does not
 * depend on the resolution. */
#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/group.h"
#include "base/memory.h"
#include "plan/range.h"

enum {
    FEWEST_SAMPLES = 1 << 11,
    MAX_SAMPLES = 1 << 16,
    VOXELS_PER_SAMPLE = 16,
    FEWEST_BRIGHT_SAMPLES = 8,
    MAX_THIN_SLAB_SLICES = 5
};

/* Data whose peak is this many times its typical foreground gets glow_transfer. */
#define GLOW_RATIO 2.75

/* Finite true values in rising order. */
typedef struct {
    const double *values;
    size_t count;
} sample;

static const double tints[][3] = {
    {0.45, 0.72, 1.00}, {1.00, 0.45, 0.12}, {0.35, 0.92, 0.35}, {0.95, 0.35, 0.85},
    {1.00, 0.88, 0.20}, {0.55, 0.40, 1.00}, {0.15, 0.92, 0.85}, {1.00, 0.25, 0.30},
};

static int compare_doubles(const void *a, const void *b) {
    return MV_COMPARE(*(const double *)a, *(const double *)b);
}

/* Takes a stratified sample: one voxel from each of equal parts, at a pseudo-random place so as not
 * to alias with the rows. Returns the values within `range`, sorted; the caller frees them. */
static double *draw_sample(const mv_grid *grid, mv_value_range range, size_t *count,
                           size_t *nan_count, mv_error *error) {
    size_t voxels = mv_grid_count(grid);
    size_t wanted =
        (size_t)mv_clamp((double)voxels / VOXELS_PER_SAMPLE, FEWEST_SAMPLES, MAX_SAMPLES);
    size_t stratum = mv_divide_up(voxels, wanted);
    double *values = mv_alloc(wanted + 1, sizeof *values, error);
    if (!values)
        return NULL;
    *count = *nan_count = 0;
    uint64_t state = 1;
    for (size_t first = 0; first < voxels; first += stratum) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        size_t index =
            first + (state >> 24) % (first + stratum < voxels ? stratum : voxels - first);
        double value = mv_grid_value(grid, index);
        *nan_count += isnan(value) != 0;
        if (fabs(value) <= MV_LARGEST_VALUE && value >= range.low && value <= range.high)
            values[(*count)++] = value;
    }
    qsort(values, *count, sizeof *values, compare_doubles);
    return values;
}

static double quantile(sample of, double fraction) {
    return of.values[(size_t)(fraction * (double)(of.count - 1))];
}

/* The values above `low`, up to and including `high`. */
static sample between(sample of, double low, double high) {
    while (of.count && of.values[0] <= low)
        of = (sample){of.values + 1, of.count - 1};
    while (of.count && of.values[of.count - 1] > high)
        of.count--;
    return of;
}

static double fraction_between(sample of, double low, double high) {
    return (double)between(of, low, high).count / (double)of.count;
}

/* Otsu's threshold: the split that leaves the two classes' means furthest apart for their sizes. */
static double otsu_threshold(sample of) {
    double low = of.values[0], width = of.values[of.count - 1] - low, total = 0;
    for (size_t i = 0; i < of.count; i++)
        total += (of.values[i] - low) / width;
    double best = 0, split = low, below = 0;
    for (size_t i = 1; i < of.count; i++) {
        below += (of.values[i - 1] - low) / width;
        double lower = (double)i, upper = (double)(of.count - i);
        double gap = (total - below) / upper - below / lower, score = lower * upper * gap * gap;
        if (of.values[i] > of.values[i - 1] && score > best) {
            best = score;
            split = of.values[i - 1] / 2 + of.values[i] / 2;
        }
    }
    return split;
}

static mv_auto_transfer constant_transfer(double value) {
    if (value == 0)
        return (mv_auto_transfer){{{0, {0.9, 0.9, 0.9}, 0}}, 1, .surface = 0.5};
    return (mv_auto_transfer){
        {{value, {0.9, 0.9, 0.9}, 0.02}}, 1, .surface = value, .filled = 0.01};
}

/* Hounsfield units: air or lung near -1000, and soft tissue near 0. */
static bool is_ct(sample all) {
    return fraction_between(all, -1100, -700) > 0.02 && fraction_between(all, -200, 150) > 0.05 &&
           fraction_between(all, -700, -300) < fraction_between(all, -1100, -700) &&
           fraction_between(all, 300, 1100) < 0.25 && quantile(all, 1) > 150;
}

static mv_auto_transfer ct_transfer(sample all) {
    return (mv_auto_transfer){{{-500, {0.55, 0.30, 0.22}, 0},
                               {-300, {0.85, 0.58, 0.45}, 0.03},
                               {-150, {0.80, 0.45, 0.35}, 0.002},
                               {110, {0.75, 0.25, 0.18}, 0.004},
                               {200, {0.90, 0.60, 0.45}, 0.35},
                               {400, {0.98, 0.92, 0.80}, 0.92},
                               {1200, {1.00, 1.00, 0.97}, 0.97}},
                              7,
                              .is_shaded = true,
                              .surface = 250,
                              .filled = fraction_between(all, 200, INFINITY)};
}

/* Values of both signs around a background of 0, with tails that are more than noise. */
static bool is_signed(sample all) {
    double low = -quantile(all, 0.001), high = quantile(all, 0.999);
    return low > 0.25 * high && low > 0 && fabs(quantile(all, 0.5)) < 0.1 * fmax(low, high);
}

static mv_auto_transfer signed_transfer(sample all) {
    double peak = fmax(-quantile(all, 0.001), quantile(all, 0.999));
    return (mv_auto_transfer){{{-peak, {0.55, 0.90, 1.00}, 0.8},
                               {-0.5 * peak, {0.15, 0.45, 1.00}, 0.4},
                               {-0.25 * peak, {0.15, 0.25, 0.85}, 0},
                               {0.25 * peak, {0.85, 0.15, 0.10}, 0},
                               {0.5 * peak, {1.00, 0.40, 0.10}, 0.4},
                               {peak, {1.00, 0.90, 0.40}, 0.8}},
                              6,
                              .surface = 0.4 * peak,
                              .is_shaded = true};
}

/* A volume of only a few slices is shown as a grey image rather than as a solid. */
static mv_auto_transfer thin_slab_transfer(sample all, mv_value_range range) {
    if (quantile(all, 0.002) < quantile(all, 0.998))
        range = (mv_value_range){quantile(all, 0.002), quantile(all, 0.998)};
    double dim = range.low + 0.05 * (range.high - range.low);
    return (mv_auto_transfer){
        {{range.low, {0, 0, 0}, 0}, {dim, {0.05, 0.05, 0.05}, 0.95}, {range.high, {1, 1, 1}, 0.95}},
        3,
        .surface = range.low / 2 + range.high / 2,
        .filled = 0.02};
}

/* For a mask or a label map: every value above the lowest is foreground, however small. */
static mv_auto_transfer label_map_transfer(sample all, mv_value_range range) {
    sample above = between(all, range.low, INFINITY);
    double first = above.count ? above.values[0] : range.high, gap = first - range.low;
    return (mv_auto_transfer){{{range.low + 0.3 * gap, {0.90, 0.70, 0.55}, 0},
                               {range.low + 0.7 * gap, {0.95, 0.78, 0.62}, 0.9},
                               {range.high, {1.00, 0.98, 0.92}, 0.9}},
                              3,
                              .is_shaded = true,
                              .surface = range.low + 0.5 * gap,
                              .filled = (double)above.count / (double)all.count};
}

/* Whether the values lack a background: none are near 0, and they do not crowd at the low end. */
static bool is_all_foreground(sample all) {
    double low = quantile(all, 0.01), high = quantile(all, 0.99), near = 0.1 * fmax(-low, high);
    return near > 0 && fraction_between(all, -near, near) < 0.01 &&
           (low < 0 || quantile(all, 0.5) - low >= 0.08 * (high - low));
}

/* For foreground values surrounded by NaN, as in a thresholded statistical map: all of them
 * show. */
static mv_auto_transfer foreground_transfer(mv_value_range range, double filled) {
    if (range.low < 0 && range.high > 0)
        return (mv_auto_transfer){{{range.low, {0.55, 0.90, 1.00}, 0.8},
                                   {0.05 * range.low, {0.15, 0.25, 0.85}, 0.6},
                                   {0.05 * range.high, {0.85, 0.15, 0.10}, 0.6},
                                   {range.high, {1.00, 0.90, 0.40}, 0.8}},
                                  4,
                                  .is_shaded = true,
                                  .surface = 0.05 * range.high,
                                  .filled = filled};
    double surface = (range.low > 0 ? range.low : range.high) / 2;
    if (range.low == range.high)
        return (mv_auto_transfer){{{range.low, {0.98, 0.86, 0.74}, 0.9}},
                                  1,
                                  .is_shaded = true,
                                  .surface = surface,
                                  .filled = filled};
    return (mv_auto_transfer){
        {{range.low, {0.88, 0.62, 0.48}, 0.6}, {range.high, {1.00, 0.98, 0.92}, 0.9}},
        2,
        .is_shaded = true,
        .surface = surface,
        .filled = filled};
}

/* For a dim body with spots many times brighter, as in PET: the body is a haze that the spots shine
 * through. */
static mv_auto_transfer glow_transfer(double start, double body, double peak) {
    return (mv_auto_transfer){{{start, {0.25, 0.10, 0.45}, 0},
                               {body, {0.45, 0.15, 0.55}, 0.012},
                               {body + 0.3 * (peak - body), {0.90, 0.30, 0.25}, 0.10},
                               {body + 0.6 * (peak - body), {1.00, 0.65, 0.10}, 0.45},
                               {peak, {1.00, 1.00, 0.70}, 0.85}},
                              5,
                              .surface = body + 0.3 * (peak - body)};
}

/* For a bright object on a dark background: MR, PET, microscopy and most simulations. */
static mv_auto_transfer bright_transfer(sample all, mv_value_range range) {
    /* Hot voxels far above the data must not set the scale. */
    sample above = between(all, all.values[0], INFINITY);
    double floor = all.values[0], ceiling = range.high;
    if (above.count > FEWEST_BRIGHT_SAMPLES)
        ceiling = fmin(quantile(above, 0.998), floor + 100 * (quantile(above, 0.9) - floor));
    if (ceiling <= floor)
        floor = range.low;
    sample core = between(all, -INFINITY, ceiling);
    bool is_flat = core.values[0] == core.values[core.count - 1];
    double split = is_flat ? floor / 2 + ceiling / 2 : otsu_threshold(core);
    sample back = between(core, -INFINITY, split), front = between(core, split, INFINITY);
    double dark = back.count ? quantile(back, 0.5) : floor;
    double body = front.count ? quantile(front, 0.5) : ceiling;
    double start = dark + 0.45 * (split - dark);
    if (ceiling - dark > GLOW_RATIO * (body - dark) && body > start)
        return glow_transfer(start, body, ceiling);
    return (mv_auto_transfer){{{start, {0.55, 0.27, 0.20}, 0},
                               {split, {0.88, 0.62, 0.48}, 0.10},
                               {body, {0.98, 0.86, 0.74}, 0.60},
                               {ceiling, {1.00, 0.98, 0.92}, 0.90}},
                              4,
                              .is_shaded = true,
                              .surface = split,
                              .filled = fraction_between(all, split, INFINITY)};
}

/* Whether nearly all voxels above the lowest value equal their neighbours. */
static bool has_constant_regions(const mv_grid *grid, double lowest) {
    size_t voxels = mv_grid_count(grid), above = 0, equal = 0;
    for (size_t i = 0; i + 1 < voxels; i += (voxels / MAX_SAMPLES) | 1) {
        double value = mv_grid_value(grid, i);
        above += value > lowest;
        equal += value > lowest && value == mv_grid_value(grid, i + 1);
    }
    return grid->slope > 0 && (double)equal > 0.7 * (double)above;
}

/* Leaves out a value far below all the rest, which fills what was not measured. */
static sample without_padding(sample all) {
    sample above = between(all, all.values[0], INFINITY);
    if (above.count <= all.count / 8)
        return all;
    double width = quantile(above, 1) - above.values[0];
    return width > 0 && above.values[0] - all.values[0] > 100 * width ? above : all;
}

static mv_auto_transfer choose_transfer(sample all, size_t nan_count, const mv_grid *grid,
                                        mv_value_range range) {
    if (!all.count)
        all = (sample){&range.low, 1};
    bool is_in_nan = nan_count > all.count && is_all_foreground(all);
    double filled = (double)all.count / (double)(all.count + nan_count);
    if (range.low == range.high)
        return is_in_nan ? foreground_transfer(range, filled) : constant_transfer(range.low);
    all = without_padding(all);
    for (int a = 0; a < 3; a++)
        if (grid->size[a] <= MAX_THIN_SLAB_SLICES && grid->size[(a + 1) % 3] > 4 * grid->size[a] &&
            grid->size[(a + 2) % 3] > 4 * grid->size[a])
            return thin_slab_transfer(all, range);
    if (is_ct(all))
        return ct_transfer(all);
    if (is_in_nan)
        return foreground_transfer(range, filled);
    if (is_signed(all))
        return signed_transfer(all);
    return range.low == 0 && has_constant_regions(grid, 0) ? label_map_transfer(all, range)
                                                           : bright_transfer(all, range);
}

/* With other volumes in the scene, lowers the opacity so that they show through, and more so the
 * more of its box this one fills. If others are automatic too, tints the colours to tell them
 * apart. */
static void adjust_for_overlap(mv_auto_transfer *transfer, mv_auto_rank auto_rank) {
    if (auto_rank.visible_count == 1)
        return;
    double thinning = mv_clamp(0.008 / fmax(transfer->filled, 1e-9), 0.025, 1);
    bool has_two_sides =
        transfer->points[0].opacity > 0 && transfer->points[transfer->count - 1].value > 0;
    for (size_t i = 0; i < transfer->count; i++) {
        mv_auto_transfer_point *point = &transfer->points[i];
        point->opacity *= thinning;
        size_t side = has_two_sides && point->value < 0 ? MV_COUNT(tints) / 2 : 0;
        const double *tint = tints[(auto_rank.rank + side) % MV_COUNT(tints)];
        double lightness = fmax(point->color[0], point->color[2]);
        for (int c = 0; auto_rank.automatic_count > 1 && c < 3; c++)
            point->color[c] = lightness * tint[c];
    }
}

bool mv_choose_auto_transfer(mv_auto_transfer *auto_transfer, const mv_grid *grid,
                             mv_error *error) {
    size_t count, nan_count;
    mv_value_range range = mv_grid_unpadded_range(grid);
    double *values = draw_sample(grid, range, &count, &nan_count, error);
    if (!values)
        return false;
    *auto_transfer = choose_transfer((sample){values, count}, nan_count, grid, range);
    auto_transfer->data = range;
    free(values);
    return true;
}

const double *mv_auto_tint(mv_auto_rank auto_rank) {
    return auto_rank.automatic_count > 1 ? tints[auto_rank.rank % MV_COUNT(tints)] : NULL;
}

bool mv_appearance_from_auto_transfer(mv_appearance *appearance, const mv_asset *asset,
                                      mv_auto_rank auto_rank, mv_error *error) {
    mv_auto_transfer transfer = *auto_rank.auto_transfer;
    adjust_for_overlap(&transfer, auto_rank);

    if (!mv_curve_create(&appearance->color, transfer.count, false, error) ||
        !mv_curve_create(&appearance->opacity, transfer.count, false, error))
        return false;
    for (size_t i = 0; i < transfer.count; i++) {
        appearance->color.stops[i].value = appearance->opacity.stops[i].value =
            transfer.points[i].value;
        memcpy(appearance->color.stops[i].color, transfer.points[i].color,
               sizeof transfer.points[i].color);
        appearance->opacity.stops[i].color[3] = transfer.points[i].opacity;
    }
    appearance->range =
        (mv_value_range){transfer.points[0].value, transfer.points[transfer.count - 1].value};
    appearance->data = transfer.data;
    appearance->is_blank = mv_asset_is_blank(asset);
    if (!mv_hide_padding(appearance, asset, error))
        return false;
    /* A thin slab or a single slice is measured by its thickness, or it would hardly show. */
    double thinnest = INFINITY;
    for (int a = 0; a < 3; a++)
        thinnest = fmin(thinnest, mv_length(asset->box_to_world.axis[a]) * asset->size.at[a]);
    double box_volume =
        fabs(mv_determinant(&asset->box_to_world)) * (double)mv_grid_count(asset->grid);
    appearance->distance = fmin(mv_cbrt(box_volume) / 100, thinnest / 2);
    if (appearance->shading.is_given)
        return true;
    appearance->shading.is_on = transfer.is_shaded;
    /* A thinned volume has normals in all directions, so the headlight alone leaves it dim. */
    if (auto_rank.visible_count > 1) {
        appearance->shading.ambient = 0.5;
        appearance->shading.diffuse = 0.65;
    }
    return true;
}
