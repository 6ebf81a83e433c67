#include "render/look.h"

#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "scene/presets.h"

/* What a use of a transfer function has where the scene is silent. */
typedef struct {
    const char *map;        /* for the colours... */
    const double *color;    /* ...unless there is this one */
    const mv_stop *opacity; /* relative; NULL for 1 throughout */
    size_t opacity_count;
    mv_range range;        /* else the span of the points, else of the data */
    bool is_symmetric;     /* that of the data reaches as far below 0 as above */
    bool ramps_from_black; /* one colour does */
} habits;

static const mv_stop rising[] = {{0, {1, 1, 1, 0}}, {1, {1, 1, 1, 1}}};

static mv_span data_range(const mv_asset *asset) {
    mv_span data = {INFINITY, -INFINITY};
    for (size_t i = 0; i < asset->grid_count; i++) {
        mv_span own = mv_grid_range(&asset->grid[i]);
        data = (mv_span){fmin(data.low, own.low), fmax(data.high, own.high)};
    }
    return (mv_span){fmax(data.low, -MV_LARGEST_VALUE), fmin(data.high, MV_LARGEST_VALUE)};
}

/* In a logarithmic scale, of the values above 0. */
static bool measure(const mv_look_source *source, const double percent[2], bool is_log,
                    mv_span *span, mv_error *error) {
    *span = data_range(source->asset);
    if (percent[0] == 0 && percent[1] == 100 && (!is_log || span->low > 0))
        return true;
    mv_span found = {NAN, NAN};
    for (size_t i = 0; i < source->asset->grid_count; i++) {
        double values[2];
        if (!mv_grid_percentiles(&source->asset->grid[i], percent, is_log, values, source->threads,
                                 error))
            return false;
        found = (mv_span){fmin(found.low, values[0]), fmax(found.high, values[1])};
    }
    /* In sparse data both may fall on the background, and all that is not would look alike. */
    if (found.high == found.low && percent[0] < percent[1])
        found.high = span->high;
    *span = isnan(found.low)
                ? (mv_span){1, 1}
                : (mv_span){fmax(found.low, -MV_LARGEST_VALUE), fmin(found.high, MV_LARGEST_VALUE)};
    return true;
}

static bool resolve_range(mv_look *look, const mv_transfer *transfer, const habits *usual,
                          const mv_look_source *source, mv_error *error) {
    mv_range range = transfer->range.is_given ? transfer->range : usual->range;
    if (!range.is_given)
        range = mv_range_of_points(transfer);
    if (!range.is_given)
        range = (mv_range){true, 0, 100, {true, true}};
    mv_span measured = source->first ? source->first->range : (mv_span){0};
    double percent[2] = {range.is_percentile[0] ? range.low : range.high,
                         range.is_percentile[1] ? range.high : range.low};
    if (!source->first && (range.is_percentile[0] || range.is_percentile[1]) &&
        !measure(source, percent, transfer->is_log, &measured, error))
        return false;
    if (usual->is_symmetric)
        measured.low = -(measured.high = fmax(-measured.low, measured.high));
    look->range = (mv_span){range.is_percentile[0] ? measured.low : range.low,
                            range.is_percentile[1] ? measured.high : range.high};
    if (range.is_percentile[1] && look->range.high <= look->range.low)
        look->range.high = fmax(look->range.low, data_range(source->asset).high);
    look->range.low = fmin(look->range.low, look->range.high);
    return true;
}

static double value_at(const mv_look *look, double share) {
    mv_span range = look->range;
    if (share == 0 || share == 1)
        return share ? range.high : range.low;
    if (look->is_log)
        return mv_exp(mv_log(range.low) + share * (mv_log(range.high) - mv_log(range.low)));
    return range.low + share * (range.high - range.low);
}

/* With `is_constant`, a relative curve is reduced to its high end. */
static bool spread(const mv_look *look, mv_curve *to, const mv_curve *from, bool is_constant,
                   mv_error *error) {
    size_t skipped = from->is_relative && is_constant ? from->count - 1 : 0;
    if (!mv_curve_create(to, from->count - skipped, false, error))
        return false;
    for (size_t i = 0; i < to->count; i++) {
        to->stops[i] = from->stops[skipped + i];
        if (from->is_relative)
            to->stops[i].value =
                fmax(value_at(look, to->stops[i].value), i ? to->stops[i - 1].value : -INFINITY);
    }
    return true;
}

static bool spread_curves(mv_look *look, const mv_transfer *transfer, const habits *usual,
                          const mv_asset *asset, mv_error *error) {
    mv_span data = data_range(asset);
    bool is_constant =
        data.low == data.high && look->range.low == data.low && look->range.high == data.high;
    mv_stop ramp[2] = {{0, {0, 0, 0, 1}}, {1, {1, 1, 1, 1}}}, opaque = {0, {1, 1, 1, 1}};
    mv_curve map = {0}, color = transfer->color, opacity = transfer->opacity;
    if (!color.count && usual->color) {
        memcpy(ramp[1].color, usual->color, 3 * sizeof *usual->color);
        color = (mv_curve){&ramp[1], 1, .is_relative = true};
    } else if (!color.count) {
        if (!mv_color_map_load(&map, usual->map, error))
            return false;
        color = map;
    }
    if (color.count == 1 && usual->ramps_from_black) {
        memmove(ramp[1].color, color.stops->color, sizeof ramp[1].color);
        ramp[0].color[3] = ramp[1].color[3];
        color = (mv_curve){ramp, 2, .is_relative = true};
    }
    if (!opacity.count)
        opacity = (mv_curve){usual->opacity ? (mv_stop *)usual->opacity : &opaque,
                             usual->opacity ? usual->opacity_count : 1, .is_relative = true};
    bool ok = spread(look, &look->color, &color, is_constant, error) &&
              spread(look, &look->opacity, &opacity, is_constant, error);
    free(map.stops);
    return ok;
}

static double distance_of(const mv_transfer *transfer, const mv_look_source *source) {
    const mv_asset *asset = source->asset;
    double voxel = mv_cbrt(fabs(mv_determinant(&asset->box_to_world)));
    if (transfer->distance == 0)
        return voxel;
    mv_vec size = asset->size,
           cells = {{fmax(size.x - 1, 1), fmax(size.y - 1, 1), fmax(size.z - 1, 1)}};
    const double units[] = {
        [MV_IN_VOXELS] = voxel,
        [MV_IN_UNITS] = 1,
        [MV_IN_MM] = 1 / source->unit_mm,
        [MV_IN_SIDES] = voxel * mv_cbrt(size.x * size.y * size.z),
        [MV_IN_DIAGONALS] = mv_length(mv_map_direction(&asset->box_to_world, cells)) /
                            mv_cbrt(cells.x * cells.y * cells.z),
    };
    return transfer->distance * units[transfer->measure];
}

static bool copy_gradient_opacity(mv_look *look, const mv_transfer *transfer, const mv_asset *asset,
                                  mv_error *error) {
    if (!transfer->gradient_opacity.count)
        return true;
    if (!spread(look, &look->gradient_opacity, &transfer->gradient_opacity, false, error))
        return false;
    const mv_vec *axes = asset->box_to_world.axis;
    double spacing = (mv_length(axes[0]) + mv_length(axes[1]) + mv_length(axes[2])) / 3;
    for (size_t i = 0; transfer->is_gradient_per_voxel && i < look->gradient_opacity.count; i++)
        look->gradient_opacity.stops[i].value /= spacing;
    return true;
}

static bool resolve_transfer(mv_look *look, const mv_transfer *transfer, habits usual,
                             const mv_look_source *source, mv_error *error) {
    look->is_log = transfer->is_log;
    look->distance = distance_of(transfer, source);
    return resolve_range(look, transfer, &usual, source, error) &&
           spread_curves(look, transfer, &usual, source->asset, error) &&
           copy_gradient_opacity(look, transfer, source->asset, error);
}

static mv_range percentiles(double low, double high) {
    return (mv_range){true, low, high, {true, true}};
}

static habits medium_habits(const mv_look_source *source) {
    habits usual = {"gray", .opacity = rising, .opacity_count = MV_COUNT(rising)};
    if (source->volume->transfer.is_given)
        return usual;
    /* It is hidden, and there only for its colours. */
    mv_span data = source->first ? source->first->range : data_range(source->asset);
    usual.is_symmetric = -data.low > data.high / 4 && data.high > 0;
    usual.map = usual.is_symmetric ? "coolwarm" : "viridis";
    return usual;
}

static habits projection_habits(const mv_look_source *source) {
    habits usual = {"gray", .ramps_from_black = true};
    if (source->volume->transfer.is_given)
        return usual;
    mv_mode mode = source->asset->mode;
    usual.range = percentiles(mode == MV_MODE_MINIP ? 0.01 : 1, mode == MV_MODE_MIP ? 99.99 : 95);
    if (source->volume->is_laid_over)
        usual.map = "gray_r";
    else
        usual.color = mv_company_tint(source->company);
    return usual;
}

static habits isosurface_habits(const mv_look_source *source) {
    static const double ivory[3] = {0.96, 0.90, 0.80};
    const double *tint = mv_company_tint(source->company);
    return (habits){"gray", .color = source->volume->transfer.is_given ? NULL
                                     : tint                            ? tint
                                                                       : ivory};
}

/* The range is what black and white are. */
static habits rgb_habits(const mv_look_source *source) {
    static const mv_stop past_noise[] = {{0.06, {1, 1, 1, 0}}, {0.5, {1, 1, 1, 1}}};
    const mv_grid *grid = source->asset->grid;
    double most = source->first ? source->first->range.high : data_range(source->asset).high;
    double white =
        grid->type == MV_UINT8 ? grid->slope * UINT8_MAX + grid->intercept : fmax(most, 1);
    bool is_given = source->volume->transfer.is_given;
    return (habits){
        .color = rising[1].color,
        .opacity = is_given ? rising : past_noise,
        .opacity_count = 2,
        .range = {true, source->volume->transfer.is_log ? white / 1000 : 0, .high = white}};
}

mv_label_source mv_label_source_of(const mv_asset *asset, const mv_grid *grids, size_t count,
                                   mv_note_fn *note) {
    return (mv_label_source){asset->dataset, grids, count, asset->pick.channel, asset->path, note};
}

static bool resolve_regions(mv_look *look, const mv_look_source *source, mv_error *error) {
    const mv_asset *asset = source->asset;
    const mv_transfer *transfer = &source->volume->transfer;
    if (transfer->color.count || transfer->opacity.count || transfer->gradient_opacity.count)
        return mv_fail(error, "transfer: in mode labels it gives only \"distance\"; put \"colors\" "
                              "and \"opacity\" under \"labels\"");
    look->distance = distance_of(transfer, source);
    return mv_regions_resolve(
               &look->regions, &source->volume->labels,
               mv_label_source_of(asset, asset->grid, asset->grid_count, source->note), error) ||
           mv_context(error, "labels");
}

static bool choose_medium(mv_look *look, const mv_look_source *source, mv_error *error) {
    const mv_look *first = source->first;
    if (!first)
        return mv_look_choose(look, source->asset, source->company, error);
    look->range = first->range;
    look->distance = first->distance;
    look->shading = look->shading.is_given ? look->shading : first->shading;
    return spread(look, &look->color, &first->color, false, error) &&
           spread(look, &look->opacity, &first->opacity, false, error);
}

bool mv_look_resolve(mv_look *look, const mv_look_source *source, mv_error *error) {
    const mv_scene_volume *volume = source->volume;
    const mv_transfer *transfer = &volume->transfer;
    *look = (mv_look){.shading = volume->shading, .mode = source->asset->mode};
    if (look->mode == MV_MODE_ISOSURFACE || look->mode == MV_MODE_LABELS)
        look->shading.is_on |= !volume->shading.is_given;
    switch (look->mode) {
    case MV_MODE_COMPOSITE:
        return transfer->is_given || !volume->is_visible
                   ? resolve_transfer(look, transfer, medium_habits(source), source, error)
                   : choose_medium(look, source, error);
    case MV_MODE_ISOSURFACE:
        look->isovalue = !isnan(volume->isovalue) ? volume->isovalue
                         : source->first          ? source->first->isovalue
                                                  : source->company.design->surface;
        return resolve_transfer(look, transfer, isosurface_habits(source), source, error);
    case MV_MODE_LABELS:
        return resolve_regions(look, source, error);
    case MV_MODE_RGB:
        return resolve_transfer(look, transfer, rgb_habits(source), source, error);
    default:
        return resolve_transfer(look, transfer, projection_habits(source), source, error);
    }
}

bool mv_look_resolve_slice(mv_look *look, const mv_scene_slice *slice, const mv_look_source *source,
                           mv_error *error) {
    mv_mode mode = source->asset->mode;
    *look = (mv_look){.mode = mode >= MV_MODE_LABELS ? mode : MV_MODE_COMPOSITE};
    if (mode == MV_MODE_LABELS)
        return resolve_regions(look, source, error);
    habits usual =
        mode == MV_MODE_RGB ? rgb_habits(source) : (habits){"gray", .ramps_from_black = true};
    if (mode != MV_MODE_RGB && !slice->transfer.is_given)
        usual.range = percentiles(0.5, 99.5);
    return resolve_transfer(look, &slice->transfer, usual, source, error);
}

void mv_curve_at(const mv_curve *curve, bool is_log, double value, double color[4]) {
    size_t passed = 0;
    for (size_t end = curve->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (curve->stops[middle].value <= value)
            passed = middle + 1;
        else
            end = middle;
    }
    const mv_stop *from = &curve->stops[passed ? passed - 1 : 0];
    const mv_stop *to = passed < curve->count ? &curve->stops[passed] : from;
    double share = from == to ? 0 : (value - from->value) / (to->value - from->value);
    /* Between values this near, their logarithms may be equal. */
    if (is_log && to->value > from->value * (1 + 1e-9))
        share = (mv_log(value) - mv_log(from->value)) / (mv_log(to->value) - mv_log(from->value));
    for (int c = 0; c < 4; c++)
        color[c] = from->color[c] + share * (to->color[c] - from->color[c]);
}

void mv_look_release(mv_look *look) {
    free(look->color.stops);
    free(look->opacity.stops);
    free(look->gradient_opacity.stops);
    mv_regions_release(&look->regions);
    *look = (mv_look){0};
}
