/* View-frustum culling of a plan's layers, and their bounds on the screen and in depth. */
#ifndef MV_VIEW_VIEWPORT_BOUNDS_H
#define MV_VIEW_VIEWPORT_BOUNDS_H

#include "plan/plan.h"
#include "view/camera.h"

/* A layer in view. Lengths are in world units. */
typedef struct {
    const mv_plan_layer *planned;
    double rate;          /* the most voxels that a ray passes per unit, times the oversampling */
    double far, furthest; /* its greatest depth, and its greatest distance from the camera */
    double voxels;        /* how many the layer has */
    double step;          /* the distance between its samples */
    /* The previous camera had this layer at the same index, so the viewport's copy of its
     * camera-independent fields is still valid. */
    bool is_copied;
} mv_visible_layer;

/* Bounds over all the layers in view. Lengths are in world units. */
typedef struct {
    const mv_plan *plan;
    mv_camera camera;
    double half_size[2];   /* half the panel's width and height, in pixels */
    double near;           /* the depth at which rays start */
    double breadth;        /* a bound on how far any box reaches from the line of sight */
    double most_oblique;   /* the largest ratio of a ray's length to its depth */
    double max_extinction; /* of any layer, per unit */
    double finest;         /* the square of the most voxels per unit, along any layer's axis */
    double unit;           /* the length of one unit of t, which is the finest step */
    mv_vec nudge; /* a tiny shift of all rays, which keeps them off faces that two boxes share */
} mv_viewport_bounds;

/* The width of a pixel at this depth, in world units. */
static inline double mv_pixel_size_at(const mv_camera *camera, double depth) {
    return camera->pixel_size + depth * camera->spread;
}

/* Lists the layers in view, with the pixels that their boxes may cover, and returns their count.
 * bounds->plan must be set. This fills the rest of `bounds`, but leaves `unit`, `nudge` and the
 * layers' steps to mv_viewport_set_camera. */
size_t mv_find_visible_layers(mv_viewport_bounds *bounds, const mv_panel *panel,
                              mv_visible_layer *visible, mv_rect *rects);

/* The pixels that `part` of a layer, given in box coordinates, may cover. */
mv_rect mv_screen_rect(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                       mv_bounds part);

/* How many of a layer's voxels a pixel spans at the centre of what shows of it, along the axis with
 * the most. */
double mv_voxels_per_pixel(const mv_viewport_bounds *bounds, const mv_visible_layer *visible);

/* Bounds on the pixels whose rays meet a box, and on the t at which they are inside it. */
typedef struct {
    mv_rect rect;
    float first, last;
} mv_extent;

/* Like mv_screen_rect, with the range of t as well. */
mv_extent mv_screen_extent(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                           mv_bounds part);

#endif
