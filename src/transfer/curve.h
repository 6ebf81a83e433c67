/* Piecewise linear curves of colour or opacity over the values of a volume. */
#ifndef MV_TRANSFER_CURVE_H
#define MV_TRANSFER_CURVE_H

#include <stddef.h>

#include "base/error.h"

/* A transfer function's values are held within this, so that differences stay finite. */
#define MV_LARGEST_VALUE 1e307

/* A colour is red, green, blue and alpha in 0..1. An opacity is white with that alpha. */
typedef struct {
    double value;
    double color[4];
} mv_stop;

/* Stops in rising order, joined by straight lines. Two at one value make a jump. */
typedef struct {
    mv_stop *stops;
    size_t count;
    bool is_relative; /* values are fractions of the transfer function's range */
    const char *map;  /* the colour map that it is, if any; static */
    bool is_reversed; /* of a map */
} mv_curve;

/* Gives the curve `count` white, opaque stops, in place of any that it has. */
bool mv_curve_create(mv_curve *curve, size_t count, bool is_relative, mv_error *error);

/* The colour of a curve that is not relative at a true value. */
void mv_curve_at(const mv_curve *curve, bool is_log, double value, double color[4]);

#endif
