#include "plan/appearance.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "plan/curves.h"
#include "plan/label_table_search.h"
#include "plan/range.h"
#include "transfer/presets.h"

/* The parts of a transfer function that a mode, or a slice, uses where the scene gives none. */
typedef struct {
    const char *map;        /* the name of a colour map */
    const double *color;    /* one RGB colour, which takes the place of `map`; or NULL */
    const mv_stop *opacity; /* stops relative to the range; NULL for 1 throughout */
    size_t opacity_count;
    mv_range range;        /* if not given, the span of the control points, or else of the data */
    bool ramps_from_black; /* a single colour becomes a ramp from black to that colour */
    bool is_inverted;      /* the default colours run from high values to low */
} mode_defaults;

static const mv_stop rising[] = {{0, {1, 1, 1, 0}}, {1, {1, 1, 1, 1}}};

/* Copies a curve, and spreads a relative one over the appearance's range. With `is_constant`, a
 * relative curve is reduced to its last stop. */
static bool spread_curve(const mv_appearance *appearance, mv_curve *to, const mv_curve *from,
                         bool is_constant, mv_error *error) {
    size_t skipped = from->is_relative && is_constant ? from->count - 1 : 0;
    if (!mv_curve_create(to, from->count - skipped, false, error))
        return false;
    for (size_t i = 0; i < to->count; i++) {
        to->stops[i] = from->stops[skipped + i];
        if (from->is_relative)
            to->stops[i].value = fmax(mv_scale_value(appearance->scale, appearance->range.low,
                                                     appearance->range.high, to->stops[i].value),
                                      i ? to->stops[i - 1].value : -INFINITY);
    }
    return true;
}

/* Whether a volume of zeros should be invisible. It is, unless the scene says what zeros look
 * like. */
static bool hides_zeros(const mv_appearance *appearance, const mv_transfer *transfer,
                        const mode_defaults *defaults) {
    bool is_uniform =
        !defaults->ramps_from_black && transfer->color.count == 1 && transfer->opacity.count == 1;
    bool has_points = false;
    for (size_t i = 0; !transfer->opacity.is_relative && i < transfer->opacity.count; i++)
        has_points |= transfer->opacity.stops[i].color[3] > 0;
    return !is_uniform && !has_points &&
           (appearance->is_measured ? appearance->scale.kind == MV_SCALE_LOG ||
                                          appearance->range.low == appearance->range.high
                                    : appearance->range.low == 0 && appearance->range.high == 0);
}

static void swap_colors(mv_stop *a, mv_stop *b) {
    mv_stop former = *a;
    memcpy(a->color, b->color, sizeof a->color);
    memcpy(b->color, former.color, sizeof b->color);
}

static bool spread_curves(mv_appearance *appearance, const mv_transfer *transfer,
                          const mode_defaults *defaults, mv_curve color, const mv_asset *asset,
                          mv_error *error) {
    mv_value_range data =
        appearance->is_measured ? appearance->data : mv_grid_range(asset->measured);
    bool is_constant = data.low == data.high && appearance->range.low == data.low &&
                       appearance->range.high == data.high;
    mv_stop ramp[2] = {{0, {0, 0, 0, 1}}, {1, {1, 1, 1, 1}}}, opaque = {0, {1, 1, 1, 1}};
    mv_curve opacity = transfer->opacity;
    if (color.count == 1 && defaults->ramps_from_black) {
        memcpy(ramp[1].color, color.stops->color, sizeof ramp[1].color);
        ramp[0].color[3] = ramp[1].color[3];
        color = (mv_curve){ramp, 2, .is_relative = true};
    }
    for (size_t i = 0; defaults->is_inverted && !transfer->color.count && i < color.count / 2; i++)
        swap_colors(&color.stops[i], &color.stops[color.count - 1 - i]);
    if (!opacity.count)
        opacity = (mv_curve){defaults->opacity ? (mv_stop *)defaults->opacity : &opaque,
                             defaults->opacity ? defaults->opacity_count : 1, .is_relative = true};
    if (!spread_curve(appearance, &appearance->color, &color, is_constant, error) ||
        !spread_curve(appearance, &appearance->opacity, &opacity, is_constant, error))
        return false;
    appearance->is_blank = mv_asset_is_blank(asset) && mv_grid_is_blank(asset->measured) &&
                           hides_zeros(appearance, transfer, defaults);
    for (size_t i = 0; appearance->is_blank && i < appearance->color.count; i++)
        appearance->color.stops[i].color[3] = 0;
    for (size_t i = 0; appearance->is_blank && i < appearance->opacity.count; i++)
        appearance->opacity.stops[i].color[3] = 0;
    return !appearance->is_measured || !opacity.is_relative || opacity.count == 1 ||
           asset->grid_count > 1 || appearance->styles.has_values ||
           mv_hide_padding(appearance, asset, error);
}

/* Sets the transfer function's `distance`, in world units. */
static void resolve_distance(mv_appearance *appearance, const mv_transfer *transfer,
                             const mv_appearance_source *source) {
    const mv_asset *asset = source->asset;
    double voxel = mv_cbrt(fabs(mv_determinant(&asset->box_to_world)));
    appearance->has_stated_distance = transfer->distance != 0;
    if (!appearance->has_stated_distance) {
        /* A simulation's finest voxel changes whenever it refines, and its opacity must not. */
        bool follows_first = source->first && !source->first->has_stated_distance &&
                             asset->dataset && asset->dataset->multiblock;
        appearance->distance = follows_first ? source->first->distance : voxel;
        return;
    }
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
    appearance->distance = transfer->distance * units[transfer->measure];
}

static bool copy_gradient_opacity(mv_appearance *appearance, const mv_transfer *transfer,
                                  const mv_asset *asset, mv_error *error) {
    if (!transfer->gradient_opacity.count)
        return true;
    if (!spread_curve(appearance, &appearance->gradient_opacity, &transfer->gradient_opacity, false,
                      error))
        return false;
    const mv_vec *axes = asset->box_to_world.axis;
    double spacing = (mv_length(axes[0]) + mv_length(axes[1]) + mv_length(axes[2])) / 3;
    for (size_t i = 0; transfer->is_gradient_per_voxel && i < appearance->gradient_opacity.count;
         i++)
        appearance->gradient_opacity.stops[i].value /= spacing;
    return true;
}

/* A symmetric logarithm without a `linear_width` gets three decades on the range's longer side. */
static void choose_linear_width(mv_appearance *appearance) {
    double largest = fmax(fabs(appearance->range.low), fabs(appearance->range.high));
    if (appearance->scale.kind == MV_SCALE_SYMLOG && appearance->scale.linear_width == 0)
        appearance->scale.linear_width = fmax(largest / 1000, DBL_MIN);
}

static bool resolve_transfer(mv_appearance *appearance, const mv_transfer *transfer,
                             mode_defaults defaults, const mv_appearance_source *source,
                             mv_error *error) {
    appearance->scale = transfer->scale;
    appearance->gamma = transfer->gamma == 1 ? 0 : transfer->gamma;
    appearance->threshold = transfer->threshold;
    memcpy(appearance->nan_color, transfer->nan_color, sizeof appearance->nan_color);
    resolve_distance(appearance, transfer, source);
    mv_stop plain = {1, {1, 1, 1, 1}};
    mv_curve map = {0}, color = transfer->color;
    if (!color.count && defaults.color) {
        memcpy(plain.color, defaults.color, 3 * sizeof *defaults.color);
        color = (mv_curve){&plain, 1, .is_relative = true};
    } else if (!color.count) {
        if (!mv_color_map_load(&map, defaults.map, error))
            return false;
        color = map;
    }
    if (!defaults.range.is_given)
        defaults.range = mv_range_of_points(transfer);
    bool ok = mv_resolve_range(appearance, transfer, defaults.range, &color, source, error);
    choose_linear_width(appearance);
    ok = ok && spread_curves(appearance, transfer, &defaults, color, source->asset, error) &&
         copy_gradient_opacity(appearance, transfer, source->asset, error);
    free(map.stops);
    return ok;
}

/* The default window of a slice or a projection, in percentiles. There is none if the colour curve
 * has control points at true values, since those set their own range. */
static mv_range default_window(const mv_transfer *transfer, double low, double high) {
    if (transfer->color.count > 1 && !transfer->color.is_relative)
        return (mv_range){0};
    bool is_linear = transfer->scale.kind == MV_SCALE_LINEAR;
    return (mv_range){true, is_linear ? low : 0, is_linear ? high : 100, {true, true}};
}

static const char *map_for(mv_value_range values) {
    return -values.low > values.high / 4 && values.high > 0 ? "coolwarm" : "viridis";
}

/* The base of a slice panel is opaque, so its colours must show its values. */
static mode_defaults medium_defaults(const mv_appearance_source *source) {
    bool is_opaque = source->volume->is_base && !source->volume->transfer.opacity.count;
    return (mode_defaults){"gray", .opacity = is_opaque ? NULL : rising,
                           .opacity_count = MV_COUNT(rising), .ramps_from_black = is_opaque,
                           .is_inverted = is_opaque && source->asset->dataset->header.is_inverted};
}

static mode_defaults projection_defaults(const mv_appearance_source *source) {
    mv_mode mode = source->asset->mode;
    bool is_signed = source->volume->is_signed, is_over = source->volume->blend == MV_BLENDING_OVER;
    mode_defaults defaults = {!is_signed ? "gray"
                              : is_over  ? "RdBu_r"
                                         : "cold_hot",
                              .ramps_from_black = true,
                              .range = default_window(&source->volume->transfer,
                                                      mode == MV_MODE_MINIP || is_signed ? 0.01 : 1,
                                                      mode == MV_MODE_MIP ? 99.99 : 95),
                              .is_inverted = source->asset->dataset->header.is_inverted};
    return defaults;
}

/* Several isosurfaces of one volume lie within each other, so they are see-through and differ in
 * colour. The map has no dark end, which would be lost on black. */
static mode_defaults nested_defaults(const mv_appearance *appearance) {
    static const mv_stop faint = {0, {1, 1, 1, 0.4}};
    mv_range span = {true, INFINITY, .high = -INFINITY};
    for (size_t i = 0; i < appearance->isovalue_count; i++) {
        span.low = fmin(span.low, appearance->isovalues[i]);
        span.high = fmax(span.high, appearance->isovalues[i]);
    }
    return (mode_defaults){"coolwarm", .opacity = &faint, .opacity_count = 1, .range = span};
}

/* In mode rgb, the range gives the values of black and of white. */
static mode_defaults rgb_defaults(const mv_appearance_source *source) {
    static const mv_stop past_noise[] = {{0.06, {1, 1, 1, 0}}, {0.5, {1, 1, 1, 1}}};
    const mv_grid *grid = source->asset->grid;
    double most = source->first ? source->first->range.high
                                : fmin(mv_data_range(source->asset).high, MV_LARGEST_VALUE);
    double white =
        grid->type == MV_UINT8 ? grid->slope * UINT8_MAX + grid->intercept : fmax(most, 1);
    bool is_given = source->volume->transfer.is_given;
    return (mode_defaults){
        .color = rising[1].color,
        .opacity = is_given ? rising : past_noise,
        .opacity_count = 2,
        .range = {true, source->volume->transfer.scale.kind == MV_SCALE_LOG ? white / 1000 : 0,
                  .high = white}};
}

static bool check_rgb_keys(const mv_transfer *transfer, bool is_slice, mv_error *error) {
    const char *key = transfer->gamma                   ? "gamma"
                      : transfer->nan_color[3]          ? "nan"
                      : transfer->threshold && is_slice ? "threshold"
                                                        : NULL;
    return !key || mv_fail(error,
                           "transfer.%s: this does not apply in mode rgb, which shows the "
                           "channels' own colours",
                           key);
}

mv_label_source mv_label_source_of(const mv_asset *asset, const mv_grid *grids, size_t count,
                                   const mv_context *context) {
    return (mv_label_source){asset->dataset,
                             grids,
                             count,
                             asset->pick.channel,
                             asset->path,
                             context,
                             .is_partial = asset->pick.part.size[0] > 0};
}

/* Gives each label the colour of its value, and multiplies its opacity by that of the value. */
static bool color_labels_by_value(mv_appearance *appearance, const mv_appearance_source *source,
                                  mv_error *error) {
    mv_value_range values =
        source->first ? source->first->range : mv_value_span(appearance, source->asset);
    if (!resolve_transfer(appearance, &source->volume->transfer,
                          (mode_defaults){.map = map_for(values)}, source, error))
        return false;
    for (size_t i = 0; i < appearance->styles.count; i++) {
        mv_label_style *style = &appearance->styles.all[i];
        if (style->keeps_color)
            continue;
        double opacity = style->color[3];
        if (isnan(style->value))
            memcpy(style->color, appearance->nan_color, sizeof style->color);
        else
            opacity *= mv_appearance_at(appearance, style->value, style->color);
        style->color[3] *= opacity;
    }
    return true;
}

static bool resolve_label_styles(mv_appearance *appearance, const mv_appearance_source *source,
                                 mv_error *error) {
    const mv_asset *asset = source->asset;
    const mv_scene_labels *labels = &source->volume->labels;
    const mv_transfer *transfer = &source->volume->transfer;
    bool maps_values = transfer->color.count || transfer->opacity.count || transfer->gamma ||
                       transfer->threshold || transfer->nan_color[3];
    if (transfer->gradient_opacity.count)
        return mv_fail(error, "transfer.gradient_opacity: this does not apply in mode labels");
    if (maps_values && !labels->values)
        return mv_fail(error, "transfer: in mode labels it gives only \"distance\"; put \"colors\" "
                              "and \"opacity\" under \"labels\", or give them \"values\"");
    resolve_distance(appearance, transfer, source);
    if (!mv_label_styles_resolve(
            &appearance->styles, labels,
            mv_label_source_of(asset, asset->grid, asset->grid_count, source->context), error))
        return mv_error_context(error, "labels");
    return !labels->values || color_labels_by_value(appearance, source, error);
}

bool mv_appearance_resolve(mv_appearance *appearance, const mv_appearance_source *source,
                           mv_error *error) {
    const mv_scene_volume *volume = source->volume;
    const mv_transfer *transfer = &volume->transfer;
    *appearance = (mv_appearance){.shading = volume->shading, .mode = source->asset->mode};
    if (appearance->mode == MV_MODE_ISOSURFACE || appearance->mode == MV_MODE_LABELS)
        appearance->shading.is_on |= !volume->shading.is_given;
    switch (appearance->mode) {
    case MV_MODE_COMPOSITE:
        return resolve_transfer(appearance, transfer, medium_defaults(source), source, error);
    case MV_MODE_ISOSURFACE:
        return mv_resolve_isovalues(appearance, source, error) &&
               resolve_transfer(appearance, transfer,
                                appearance->isovalue_count > 1 && !transfer->is_given
                                    ? nested_defaults(appearance)
                                    : (mode_defaults){.map = "gray"},
                                source, error);
    case MV_MODE_LABELS:
        return resolve_label_styles(appearance, source, error);
    case MV_MODE_RGB:
        appearance->is_measured =
            !transfer->range.is_given && source->asset->grid->type != MV_UINT8;
        return check_rgb_keys(transfer, false, error) &&
               resolve_transfer(appearance, transfer, rgb_defaults(source), source, error);
    default:
        return resolve_transfer(appearance, transfer, projection_defaults(source), source, error);
    }
}

bool mv_appearance_resolve_slice(mv_appearance *appearance, const mv_scene_slice *slice,
                                 const mv_appearance_source *source, mv_error *error) {
    mv_mode mode = source->asset->mode;
    *appearance = (mv_appearance){.mode = mode >= MV_MODE_LABELS ? mode : MV_MODE_COMPOSITE};
    if (mode == MV_MODE_LABELS)
        return resolve_label_styles(appearance, source, error);
    if (mode == MV_MODE_RGB && !check_rgb_keys(&slice->transfer, true, error))
        return false;
    mode_defaults defaults = mode == MV_MODE_RGB
                                 ? rgb_defaults(source)
                                 : (mode_defaults){"gray", .ramps_from_black = true};
    defaults.is_inverted = source->asset->dataset->header.is_inverted;
    if (mode != MV_MODE_RGB)
        defaults.range = default_window(&slice->transfer, 0.5, 99.5);
    return resolve_transfer(appearance, &slice->transfer, defaults, source, error);
}

/* What is painted with other colours, and a mesh that is all of its scene, is pale. */
static void choose_surface_color(mv_appearance *appearance, const mv_scene_geometry *item,
                                 size_t index, bool is_alone) {
    static const double pale[4] = {0.85, 0.83, 0.8, 1};
    memcpy(appearance->surface_color, item->color.is_given ? item->color.value : pale, sizeof pale);
    if (!item->color.is_given && !mv_has_scalars(item) && !item->color_by.volume.name && !is_alone)
        mv_automatic_label_color((int64_t)index + 1, 0, appearance->surface_color);
}

bool mv_appearance_resolve_geometry(mv_appearance *appearance, const mv_scene_geometry *item,
                                    size_t index, const mv_geometry_asset *loaded,
                                    const mv_appearance_source *source, mv_error *error) {
    *appearance = (mv_appearance){.distance = 1,
                                  .shading = item->shading,
                                  .mode = loaded->annotation ? MV_MODE_LABELS : MV_MODE_COMPOSITE};
    choose_surface_color(appearance, item, index, loaded->is_lone_mesh);
    if (loaded->annotation && item->transfer.is_given)
        return mv_fail(error, "transfer: its scalars are labels, which have colours of their own");
    if (loaded->annotation)
        return mv_annotation_styles(&appearance->styles, loaded->annotation, error);
    if (item->transfer.gradient_opacity.count)
        return mv_fail(error, "transfer.gradient_opacity: this does not apply to geometry");
    if (!loaded->asset.grid)
        return true;
    mv_value_range values = source->first ? source->first->range : mv_data_range(source->asset);
    return resolve_transfer(
        appearance, &item->transfer,
        (mode_defaults){.map = map_for(values), .ramps_from_black = !item->transfer.threshold},
        source, error);
}

static double width_of(mv_value_range span) {
    return span.high - span.low;
}

void mv_appearance_merge_ranges(mv_appearance *const *appearances, size_t count) {
    mv_appearance *first = appearances[0], *widest = NULL;
    mv_value_range all = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        mv_appearance *appearance = appearances[i];
        if (!appearance->is_measured || appearance->is_blank || appearance->mode != first->mode)
            continue;
        all = (mv_value_range){fmin(all.low, appearance->range.low),
                               fmax(all.high, appearance->range.high)};
        widest =
            widest && width_of(widest->range) >= width_of(appearance->range) ? widest : appearance;
    }
    bool suits = first->scale.kind == MV_SCALE_LOG
                     ? all.high / all.low <= 1.5 * first->range.high / first->range.low
                     : width_of(all) <= 1.1 * width_of(first->range);
    if (!first->is_measured || !widest || (suits && !first->is_blank))
        return;
    mv_appearance former = *first;
    *first = *widest;
    if (widest != first)
        *widest = former;
    first->range = all;
    if (former.distance > 0) {
        first->distance = former.distance;
        first->has_stated_distance = former.has_stated_distance;
    }
}

void mv_appearance_release(mv_appearance *appearance) {
    free(appearance->color.stops);
    free(appearance->opacity.stops);
    free(appearance->gradient_opacity.stops);
    mv_label_styles_release(&appearance->styles);
    *appearance = (mv_appearance){0};
}
