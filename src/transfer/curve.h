/* Piecewise linear curves of colour or opacity over the values of a volume. */
#ifndef MV_TRANSFER_CURVE_H
#define MV_TRANSFER_CURVE_H

#include <stddef.h>

#include "base/error.h"
#include "transfer/scale.h"

/* Data values in a transfer function are clamped to this magnitude, so that differences stay
 * finite. */
#define MV_LARGEST_VALUE 1e307

/* A control point. Its colour is RGBA in 0..1; a point of an opacity curve is white, with the
 * opacity as its alpha. */
typedef struct {
    double value;
    double color[4];
} mv_stop;

/* Control points in ascending order of value, interpolated linearly. Two at one value make a
 * discontinuity. */
typedef struct {
    mv_stop *stops;
    size_t count;
    bool is_relative; /* values are fractions of the transfer function's range */
    const char *map;  /* the name of the built-in colour map, or NULL; a static string */
    bool is_reversed; /* that colour map is reversed */
} mv_curve;

/* Gives the curve `count` white, opaque stops, in place of any that it has. */
bool mv_curve_create(mv_curve *curve, size_t count, bool is_relative, mv_error *error);

/* Evaluates a curve that is not relative at a data value. Beyond its ends the curve is constant. */
void mv_curve_at(const mv_curve *curve, mv_value_scale scale, double value, double color[4]);

#endif
