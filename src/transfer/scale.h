/* The scales on which colour maps, and the lines between control points, run. */
#ifndef MV_TRANSFER_SCALE_H
#define MV_TRANSFER_SCALE_H

typedef enum { MV_SCALE_LINEAR, MV_SCALE_LOG, MV_SCALE_SYMLOG } mv_scale_kind;

/* A scale of zeros is linear. */
typedef struct {
    mv_scale_kind kind;
    /* A symmetric logarithm is linear up to this far from 0, as Matplotlib's is up to `linthresh`.
     */
    double linear_width;
} mv_value_scale;

/* The fraction of the way from `from` to `to` at which a value lies. `from` is below `to`, and on a
 * log scale all three are above 0. */
double mv_scale_fraction(mv_value_scale scale, double from, double to, double value);

/* The inverse: the value at a fraction of the way. It is exactly `from` at 0, and `to` at 1. */
double mv_scale_value(mv_value_scale scale, double from, double to, double fraction);

#endif
