#include "plan/range.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/hash.h"
#include "base/memory.h"

static mv_value_range limited(mv_value_range span) {
    return (mv_value_range){fmax(span.low, -MV_LARGEST_VALUE), fmin(span.high, MV_LARGEST_VALUE)};
}

mv_value_range mv_data_range(const mv_asset *asset) {
    mv_value_range data = {INFINITY, -INFINITY};
    for (size_t i = 0; i < asset->grid_count; i++) {
        mv_value_range own = mv_grid_unpadded_range(&asset->measured[i]);
        data = (mv_value_range){fmin(data.low, own.low), fmax(data.high, own.high)};
    }
    return data;
}

mv_value_range mv_value_span(const mv_appearance *appearance, const mv_asset *asset) {
    const mv_label_styles *styles = &appearance->styles;
    if (!styles->has_values)
        return mv_data_range(asset);
    mv_value_range span = styles->listed;
    for (size_t i = 0; i < styles->count; i++)
        span = (mv_value_range){fmin(span.low, styles->all[i].value),
                                fmax(span.high, styles->all[i].value)};
    return isnan(span.low) ? (mv_value_range){0, 0} : span;
}

typedef struct {
    struct {
        size_t grid_serial;
        double percent[2];
        mv_value_range counted;
    } inputs;
    const mv_grid *grid;
    const mv_context *context;
} percentile_query;

static bool find_percentiles(const void *user, void *values, mv_error *error) {
    const percentile_query *query = user;
    return mv_grid_percentiles(query->grid, query->inputs.percent, query->inputs.counted, values,
                               query->context, error);
}

static int by_value(const void *a, const void *b) {
    return MV_COMPARE(*(const double *)a, *(const double *)b);
}

/* As mv_grid_percentiles, over the values of labels. Each label counts once. */
static bool find_label_percentiles(const mv_label_styles *styles, const double percent[2],
                                   double lowest, mv_value_range *found, mv_error *error) {
    double *values = mv_alloc(styles->count, sizeof *values, error), ends[2];
    if (!values)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < styles->count; i++)
        if (styles->all[i].value >= lowest)
            values[count++] = styles->all[i].value;
    qsort(values, count, sizeof *values, by_value);
    for (int end = 0; count && end < 2; end++) {
        double rank = percent[end] / 100 * (double)(count - 1), below = values[(size_t)rank];
        ends[end] = below + (rank - floor(rank)) * (values[(size_t)ceil(rank)] - below);
    }
    if (count)
        *found = (mv_value_range){ends[0], ends[1]};
    free(values);
    return true;
}

/* Finds the values at two percentiles. On a logarithmic scale only the values above 0 count. */
static bool measure(const mv_appearance *appearance, const mv_appearance_source *source,
                    const double percent[2], mv_value_range *span, mv_error *error) {
    bool is_log = appearance->scale.kind == MV_SCALE_LOG;
    *span = limited(appearance->data);
    if (percent[0] == 0 && percent[1] == 100 && (!is_log || span->low > 0))
        return true;
    if (source->asset->measured->blocks && !appearance->styles.has_values) {
        span->low = is_log ? span->high / 1000 : span->low;
        return true;
    }
    mv_value_range found = {NAN, NAN}, counted = appearance->data;
    if (is_log)
        counted.low = fmax(counted.low, DBL_TRUE_MIN);
    if (appearance->styles.has_values &&
        !find_label_percentiles(&appearance->styles, percent, counted.low, &found, error))
        return false;
    for (size_t i = 0; !appearance->styles.has_values && i < source->asset->grid_count; i++) {
        const mv_grid *grid = &source->asset->measured[i];
        percentile_query query = {
            {grid->serial, {percent[0], percent[1]}, counted}, grid, source->context};
        mv_computation wanted = {find_percentiles, &query, 2 * sizeof(double),
                                 .input_hash = MV_HASH(0, query.inputs)};
        const double *values = mv_cache_compute(source->lease, &wanted, NULL, error);
        if (!values)
            return false;
        found = (mv_value_range){fmin(found.low, values[0]), fmax(found.high, values[1])};
    }
    /* In sparse data both percentiles may fall on the background, and all other values would then
     * look alike. */
    if (found.high == found.low && percent[0] < percent[1])
        found.high = span->high;
    *span = isnan(found.low) ? (mv_value_range){1, 1} : limited(found);
    return true;
}

static double chroma_of(const double color[3]) {
    return fmax(color[0], fmax(color[1], color[2])) - fmin(color[0], fmin(color[1], color[2]));
}

/* Whether a colour map runs from one hue to another through a gray that is lighter than both, or
 * darker. */
static bool is_diverging(const mv_curve *curve) {
    if (!curve->is_relative || curve->count < 3)
        return false;
    double colors[3][4], sums[3], apart = 0;
    for (int i = 0; i < 3; i++) {
        mv_curve_at(curve, (mv_value_scale){0}, i / 2.0, colors[i]);
        sums[i] = colors[i][0] + colors[i][1] + colors[i][2];
    }
    for (int c = 0; c < 3; c++)
        apart = fmax(apart, fabs(colors[0][c] - colors[2][c]));
    return chroma_of(colors[1]) < 0.25 && chroma_of(colors[0]) > 0.15 &&
           chroma_of(colors[2]) > 0.15 && apart > 0.15 &&
           (sums[1] - sums[0]) * (sums[1] - sums[2]) > 0;
}

/* Whether a range that is left to the data is made symmetric about 0. The map cold_hot is white at
 * both ends and black at 0, so it is of no use otherwise. */
static bool is_centred(const mv_appearance *appearance, const mv_curve *color,
                       mv_value_range values) {
    if (color->map && strcmp(color->map, "cold_hot") == 0)
        return appearance->scale.kind != MV_SCALE_LOG;
    return values.low < 0 && values.high > 0 && is_diverging(color);
}

bool mv_resolve_isovalues(mv_appearance *appearance, const mv_appearance_source *source,
                          mv_error *error) {
    const mv_isovalues *stated = &source->volume->isovalues;
    appearance->isovalue_count = stated->count;
    appearance->is_measured = mv_isovalues_need_data(stated);
    appearance->data = mv_grid_range(source->asset->measured);
    for (size_t i = 0; i < appearance->isovalue_count; i++) {
        double given = stated->values[i];
        mv_value_range found;
        if (!stated->is_percentile[i])
            found.low = given;
        else if (source->first && i < source->first->isovalue_count)
            found.low = source->first->isovalues[i];

        else if (!measure(&(mv_appearance){.data = mv_data_range(source->asset)}, source,
                          (double[]){given, given}, &found, error))
            return false;
        appearance->isovalues[i] = found.low;
    }
    return true;
}

bool mv_resolve_range(mv_appearance *appearance, const mv_transfer *transfer, mv_range defaults,
                      const mv_curve *color, const mv_appearance_source *source, mv_error *error) {
    mv_range range = transfer->range.is_given ? transfer->range : defaults;
    if (!range.is_given)
        range = (mv_range){true, 0, 100, {true, true}};
    appearance->range = (mv_value_range){range.low, range.high};
    if (!range.is_percentile[0] && !range.is_percentile[1])
        return true;
    appearance->is_measured = true;
    appearance->data = mv_value_span(appearance, source->asset);
    mv_value_range measured = source->first ? source->first->range : (mv_value_range){0};
    double percent[2] = {range.is_percentile[0] ? range.low : range.high,
                         range.is_percentile[1] ? range.high : range.low};
    if (!source->first && !measure(appearance, source, percent, &measured, error))
        return false;
    if (!transfer->range.is_given && is_centred(appearance, color, measured))
        measured.low = -(measured.high = fmax(-measured.low, measured.high));
    appearance->range = (mv_value_range){range.is_percentile[0] ? measured.low : range.low,
                                         range.is_percentile[1] ? measured.high : range.high};
    if (range.is_percentile[1] && appearance->range.high <= appearance->range.low)
        appearance->range.high = fmax(appearance->range.low, limited(appearance->data).high);
    appearance->range.low = fmin(appearance->range.low, appearance->range.high);
    return true;
}

/* Writes the two stops that fade a curve's opacity to 0 on the way to the value `padding`. The fade
 * starts at `stop`, or at the data's `end` if that is nearer to the padding. */
static void fade_out(const mv_appearance *appearance, const mv_stop *stop, double end,
                     double padding, mv_stop *near, mv_stop *far) {
    *near = *far = *stop;
    near->value = padding > end ? fmax(stop->value, end) : fmin(stop->value, end);
    double width = appearance->data.high > appearance->data.low
                       ? appearance->data.high - appearance->data.low
                       : fmax(fabs(end), 1);
    far->value =
        near->value + copysign(fmin(width / 20, fabs(padding - near->value) / 2), padding - end);
    far->color[3] = 0;
}

bool mv_hide_padding(mv_appearance *appearance, const mv_asset *asset, mv_error *error) {
    mv_value_range all = asset->padded;
    const mv_curve old = appearance->opacity;
    const mv_stop *first = old.stops, *last = old.stops + old.count - 1;
    size_t before = all.low < appearance->data.low && first->color[3] > 0 &&
                            appearance->scale.kind != MV_SCALE_LOG
                        ? 2
                        : 0;
    size_t after = all.high > appearance->data.high && last->color[3] > 0 ? 2 : 0;
    if (!before && !after)
        return true;
    mv_curve made = {0};
    if (!mv_curve_create(&made, before + old.count + after, false, error))
        return false;
    memcpy(made.stops + before, old.stops, old.count * sizeof *old.stops);
    if (before)
        fade_out(appearance, first, appearance->data.low, all.low, &made.stops[1], &made.stops[0]);
    if (after)
        fade_out(appearance, last, appearance->data.high, all.high, &made.stops[made.count - 2],
                 &made.stops[made.count - 1]);
    free(old.stops);
    appearance->opacity = made;
    return true;
}
