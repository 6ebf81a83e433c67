/* Separable filters over small patches of floats. */
#ifndef MV_VOLUME_FILTER_H
#define MV_VOLUME_FILTER_H

#include "base/error.h"

/* The indices from `first` up to but not including `end`. */
typedef struct {
    size_t first, end;
} mv_span;

/* A filter along one axis. Output i is made from the inputs in taps[i], which rise with i. */
typedef struct {
    size_t count, width; /* the number of outputs, and the most taps of any */
    mv_span *taps;
    float *weights; /* `width` for each output; NULL for a filter that takes the maximum */
} mv_filter;

/* A filter that interpolates `inputs` values linearly, blurs them with a Gaussian of `sigma`
 * inputs, and samples the result at `count` places that fill the same length. The values at the
 * ends go on beyond them. Release a filter even if making it fails. */
bool mv_filter_gaussian(mv_filter *filter, size_t inputs, size_t count, double sigma,
                        mv_error *error);

/* A filter that takes the largest of the values within `radius`. */
bool mv_filter_maximum(mv_filter *filter, size_t count, size_t radius, mv_error *error);

void mv_filter_release(mv_filter *filter);

/* The inputs that these outputs depend on, and those of the outputs `among` that depend on these
 * inputs. */
mv_span mv_filter_inputs(const mv_filter *filter, mv_span outputs);
mv_span mv_filter_outputs(const mv_filter *filter, mv_span inputs, mv_span among);

/* Values over a box of indices, with x running fastest. All values outside it count as 0. Start
 * from zeros, and free `values`. */
typedef struct {
    mv_span span[3];
    float *values;
    size_t capacity;
} mv_patch;

static inline size_t mv_span_length(mv_span span) {
    return span.end - span.first;
}

static inline size_t mv_patch_index(const mv_patch *patch, size_t x, size_t y, size_t z) {
    const mv_span *span = patch->span;
    return ((z - span[2].first) * mv_span_length(span[1]) + y - span[1].first) *
               mv_span_length(span[0]) +
           x - span[0].first;
}

/* Gives a patch a new box, with undefined values. */
bool mv_patch_resize(mv_patch *patch, const mv_span span[3], mv_error *error);

/* Applies a filter along each axis, and keeps the outputs in `span`. `spare` is scratch memory. */
bool mv_patch_filter(mv_patch *to, const mv_patch *from, const mv_filter filters[3],
                     const mv_span span[3], mv_patch *spare, mv_error *error);

#endif
