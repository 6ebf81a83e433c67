/* VTK's curves, turned into points that straight lines join. */
#ifndef MV_TRANSFER_IMPORT_CURVE_H
#define MV_TRANSFER_IMPORT_CURVE_H

#include "base/linear.h"
#include "transfer/curve.h"

enum { MV_MOST_VTK_NODES = 1 << 16 };

/* The midpoint and the sharpness shape the way to the next knot. */
typedef struct {
    double value;
    mv_vec color; /* of an opacity, x alone */
    double midpoint, sharpness;
} mv_vtk_node;

typedef enum {
    MV_SPACE_OPACITY,
    MV_SPACE_RGB,
    MV_SPACE_HSV,
    MV_SPACE_HSV_WRAPPING,
    MV_SPACE_LAB,
    MV_SPACE_DIVERGING,
    MV_SPACE_CIEDE2000,
    MV_SPACE_STEP,
} mv_color_space;

/* Start with `space`, perhaps `is_log`, and zeros. */
typedef struct {
    mv_color_space space;
    bool is_log; /* the way between knots runs in the logarithm, if all their values allow it */
    mv_vtk_node *all;
    size_t count, capacity;
} mv_vtk_nodes;

/* `numbers` holds a value, then an opacity or a colour. Checks their ranges. */
bool mv_vtk_nodes_add(mv_vtk_nodes *knots, const double *numbers, double midpoint, double sharpness,
                      mv_error *error);

/* If `is_whole`, fills the curve from the knots, which may be in any order or none at all, and
 * else fails with the error as it is. Releases the knots either way. */
bool mv_vtk_nodes_finish(mv_vtk_nodes *knots, bool is_whole, mv_curve *curve, mv_error *error);

/* A curve from 0 or -1 to 1 is a shape, to be stretched over the range: makes it so. */
void mv_curve_loosen_if_unit(mv_curve *curve);

#endif
