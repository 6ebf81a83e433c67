/* Points and rays, with one in each lane. */
#ifndef MV_KERNEL_RAYS_H
#define MV_KERNEL_RAYS_H

#include "kernel/data.h"

/* A point in box coordinates. */
typedef struct {
    lane_f at[3];
} mv_point;

/* A ray from the camera, by its position in the picture. */
typedef struct {
    lane_f x, y;           /* in pixels, rightwards and down from the picture's centre */
    lane_f inverse_length; /* normalises the ray's direction */
} mv_camera_ray;

/* A ray in one layer's box coordinates, with the interval of t in which it is inside. */
typedef struct {
    lane_f origin[3], direction[3], inverse[3]; /* per unit of t; `inverse` is 1 / direction */
    lane_f enter, leave;                        /* both 0 for a miss */
    struct mv_beam *beam;                       /* the CPU's bounds on the packet's rays, or NULL */
} mv_box_ray;

/* A ray in the coordinates of the light grid, which holds shadows and ambient occlusion. */
typedef struct {
    lane_f origin[3], direction[3];
} mv_light_grid_ray;

/* The start and the step of a run, in units of t, if all rays of the packet that take part in the
 * run agree on them. Otherwise the step is 0. */
typedef struct {
    float start, step;
} mv_uniform_run;

#endif
