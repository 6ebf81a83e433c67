/* The box that `overlays.axes` draws. */
#ifndef MV_VIEW_AXES_BOX_H
#define MV_VIEW_AXES_BOX_H

#include "plan/plan.h"

typedef struct {
    size_t first;       /* the first volume or geometry within it, as mv_asset_at counts */
    mv_affine to_world; /* that one's `transform` */
    mv_bounds bounds;   /* in the data's coordinates before that; empty if there is no box */
} mv_axes_box;

mv_axes_box mv_find_axes_box(const mv_plan *plan);

#endif
