#include "volume/filter.h"

#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/linear.h"
#include "base/memory.h"

/* A Gaussian is cut off this many standard deviations from its centre. */
#define REACH 2.4

/* A row of a patch is filtered a part at a time. A part is several vectors, whose sums do not wait
 * for each other. */
typedef float floats __attribute__((vector_size(16), aligned(4), may_alias));
typedef int ints __attribute__((vector_size(16)));
enum { LANES = 4, VECTORS = 4, PART = LANES * VECTORS };

static bool create(mv_filter *filter, size_t count, size_t width, mv_error *error) {
    *filter = (mv_filter){count, width, .taps = mv_alloc(count, sizeof(mv_span), error)};
    return filter->taps != NULL;
}

/* The weight of an input that lies `distance` from the output: the tent of linear interpolation,
 * blurred by the Gaussian. It falls to 0 at `radius`. */
static double weight_at(double distance, double sigma, double radius) {
    enum { STEPS = 8 };
    double sum = 0;
    for (int i = 1 - STEPS; i < STEPS; i++) {
        double place = (double)i / STEPS, near = (distance - place) / sigma,
               far = (radius - place) / sigma;
        sum += (1 - fabs(place)) *
               (mv_exp(fmax(-near * near / 2, -50)) - mv_exp(fmax(-far * far / 2, -50)));
    }
    return fmax(sum, 0);
}

bool mv_filter_gaussian(mv_filter *filter, size_t inputs, size_t count, double sigma,
                        mv_error *error) {
    sigma = mv_clamp(sigma, 0.1, (double)inputs);
    double radius = REACH * sigma + 1;
    if (!create(filter, count, (size_t)fmin(2 * radius + 2, (double)inputs), error) ||
        !(filter->weights = mv_alloc(count, filter->width * sizeof(float), error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        double centre = ((double)i + 0.5) * (double)inputs / (double)count - 0.5,
               last = (double)inputs - 1, total = 0;
        long low = (long)floor(centre - radius) + 1, high = (long)ceil(centre + radius) - 1;
        mv_span *taps = &filter->taps[i];
        *taps = (mv_span){(size_t)mv_clamp((double)low, 0, last),
                          (size_t)mv_clamp((double)high, 0, last) + 1};
        float *weights = filter->weights + i * filter->width;
        for (long input = low; input <= high; input++) {
            double weight = weight_at(fabs((double)input - centre), sigma, radius);
            weights[(size_t)mv_clamp((double)input, 0, last) - taps->first] += (float)weight;
            total += weight;
        }
        for (size_t k = 0; k < filter->width; k++)
            weights[k] /= (float)total;
    }
    return true;
}

bool mv_filter_maximum(mv_filter *filter, size_t count, size_t radius, mv_error *error) {
    if (!create(filter, count, 2 * radius + 1, error))
        return false;
    for (size_t i = 0; i < count; i++)
        filter->taps[i] =
            (mv_span){i > radius ? i - radius : 0, i + radius < count ? i + radius + 1 : count};
    return true;
}

void mv_filter_release(mv_filter *filter) {
    free(filter->taps);
    free(filter->weights);
    *filter = (mv_filter){0};
}

mv_span mv_filter_inputs(const mv_filter *filter, mv_span outputs) {
    return (mv_span){filter->taps[outputs.first].first, filter->taps[outputs.end - 1].end};
}

mv_span mv_filter_outputs(const mv_filter *filter, mv_span inputs, mv_span among) {
    while (among.first < among.end && filter->taps[among.first].end <= inputs.first)
        among.first++;
    while (among.first < among.end && filter->taps[among.end - 1].first >= inputs.end)
        among.end--;
    return among;
}

bool mv_patch_resize(mv_patch *patch, const mv_span span[3], mv_error *error) {
    memmove(patch->span, span, sizeof patch->span);
    size_t count = mv_span_length(span[0]) * mv_span_length(span[1]) * mv_span_length(span[2]);
    if (!mv_reserve(&patch->values, &patch->capacity, count + PART, sizeof(float), error))
        return false;
    memset(patch->values + count, 0,
           PART * sizeof(float)); /* the last part of a row may reach here */
    return true;
}

/* One output of a filter, and where its first input lies in a patch. */
typedef struct {
    const float *input, *weights;
    size_t count;
} output_taps;

/* Filters the part of a row that starts `at` values into it. Rows lie `stride` apart. */
static inline void filter_part(output_taps taps, size_t at, size_t stride, floats sums[VECTORS]) {
    floats own[VECTORS] = {{0}};
    const float *input = taps.input + at;
    for (size_t k = 0; taps.weights && k < taps.count; k++, input += stride)
        for (int v = 0; v < VECTORS; v++)
            own[v] += taps.weights[k] * ((const floats *)input)[v];
    for (size_t k = 0; !taps.weights && k < taps.count; k++, input += stride) {
        for (int v = 0; v < VECTORS; v++) {
            floats value = ((const floats *)input)[v];
            ints is_larger = value > own[v];
            own[v] = (floats)((is_larger & (ints)value) | (~is_larger & (ints)own[v]));
        }
    }
    for (int v = 0; v < VECTORS; v++)
        sums[v] = own[v];
}

/* Filters along a patch's slowest axis, which becomes the result's fastest. Three such passes thus
 * restore the order of the axes, and each reads whole rows. */
static bool filter_slowest(mv_patch *to, const mv_patch *from, const mv_filter *filter,
                           mv_span outputs, mv_error *error) {
    if (!mv_patch_resize(to, (mv_span[]){outputs, from->span[0], from->span[1]}, error))
        return false;
    size_t plane = mv_span_length(from->span[0]) * mv_span_length(from->span[1]),
           count = mv_span_length(outputs);
    mv_span held = from->span[2];
    for (size_t at = 0; at < plane; at += PART) {
        for (size_t i = outputs.first; i < outputs.end; i++) {
            mv_span span = filter->taps[i];
            size_t first = mv_larger(span.first, held.first), end = mv_smaller(span.end, held.end);
            output_taps taps = {.input = from->values};
            if (first < end)
                taps = (output_taps){from->values + (first - held.first) * plane,
                                     filter->weights
                                         ? filter->weights + i * filter->width + first - span.first
                                         : NULL,
                                     end - first};
            floats sums[VECTORS];
            filter_part(taps, at, plane, sums);
            float *output = to->values + at * count + i - outputs.first;
            for (size_t lane = 0, lanes = mv_smaller(PART, plane - at); lane < lanes; lane++)
                output[lane * count] = ((const float *)sums)[lane];
        }
    }
    return true;
}

bool mv_patch_filter(mv_patch *to, const mv_patch *from, const mv_filter filters[3],
                     const mv_span span[3], mv_patch *spare, mv_error *error) {
    return filter_slowest(to, from, &filters[2], span[2], error) &&
           filter_slowest(spare, to, &filters[1], span[1], error) &&
           filter_slowest(to, spare, &filters[0], span[0], error);
}
