/* Where a plan's layers lie in one camera's view. */
#ifndef MV_VIEW_VIEWPORT_BOUNDS_H
#define MV_VIEW_VIEWPORT_BOUNDS_H

#include "plan/plan.h"
#include "view/camera.h"

/* A layer in view. */
typedef struct {
    const mv_plan_layer *planned;
    double rate;          /* the most voxels that any ray passes per unit of length */
    double far, furthest; /* its greatest depth, and its greatest distance from the camera */
    double voxels;
    double step;
    bool is_copied; /* the last aim had it in the same place, with all that no camera changes */
} mv_visible_layer;

/* What all the layers in view share, in the world's units. */
typedef struct {
    const mv_plan *plan;
    mv_camera camera;
    double half_size[2];   /* of the picture, in pixels */
    double near;           /* the depth at which rays start */
    double breadth;        /* of all boxes together, across the line of sight */
    double most_oblique;   /* how much longer than its depth a ray can be */
    double max_extinction; /* the largest extinction */
    double finest;         /* the square of the most voxels per unit of length */
    double unit;           /* of t */
    mv_vec nudge;
} mv_viewport_bounds;

static inline double mv_pixel_size_at(const mv_camera *camera, double depth) {
    return camera->pixel_size + depth * camera->spread;
}

/* Lists the layers in view with the pixels that their boxes may cover, and returns their count. The
 * stage must have its plan; `unit`, `nudge` and the steps are left to the shot. */
size_t mv_find_visible_layers(mv_viewport_bounds *bounds, const mv_panel *panel,
                              mv_visible_layer *visible, mv_rect *rects);

/* The pixels that a part of a layer's box may cover. */
mv_rect mv_screen_rect(const mv_viewport_bounds *bounds, const mv_visible_layer *it,
                       mv_bounds part);

/* Bounds on the pixels whose rays meet something, and on the t at which they do. */
typedef struct {
    mv_rect rect;
    float first, last;
} mv_extent;

mv_extent mv_screen_extent(const mv_viewport_bounds *bounds, const mv_visible_layer *it,
                           mv_bounds part);

#endif
