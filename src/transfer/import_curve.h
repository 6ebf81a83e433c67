/* Converts VTK's colour and opacity functions to piecewise linear curves. */
#ifndef MV_TRANSFER_IMPORT_CURVE_H
#define MV_TRANSFER_IMPORT_CURVE_H

#include "base/linear.h"
#include "transfer/curve.h"

enum { MV_MAX_VTK_NODES = 1 << 16 };

/* A control point of a VTK function. The midpoint and the sharpness shape the segment to the next
 * node. */
typedef struct {
    double value;
    mv_vec color; /* an opacity uses only x */
    double midpoint, sharpness;
} mv_vtk_node;

/* The space in which a function is interpolated between its nodes. */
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

/* A growing list of nodes. Initialise `space` and perhaps `is_log`, and zero the rest. */
typedef struct {
    mv_color_space space;
    bool is_log; /* interpolate in the logarithm of the value, if all values are above 0 */
    mv_vtk_node *all;
    size_t count, capacity;
} mv_vtk_nodes;

/* Appends a node, after checking its ranges. `numbers` holds a value, followed by an opacity or by
 * red, green and blue. */
bool mv_vtk_nodes_add(mv_vtk_nodes *nodes, const double *numbers, double midpoint, double sharpness,
                      mv_error *error);

/* If `is_complete`, fills the curve from the nodes, which may be in any order or none at all.
 * Otherwise it returns false and leaves the error unchanged. Releases the nodes in either case. */
bool mv_vtk_nodes_finish(mv_vtk_nodes *nodes, bool is_complete, mv_curve *curve, mv_error *error);

/* Makes a curve relative if its values run from 0 or -1 to 1. Such a curve is only a shape, which
 * is meant to be stretched over the range. */
void mv_curve_make_relative_if_unit(mv_curve *curve);

#endif
