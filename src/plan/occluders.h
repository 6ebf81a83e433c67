/* The optical depth of all lit layers, sampled into one coarse axis-aligned grid of cubic cells,
 * and the shadows and ambient occlusion that follow from it. */
#ifndef MV_PLAN_OCCLUDERS_H
#define MV_PLAN_OCCLUDERS_H

#include "plan/plan.h"

typedef struct {
    mv_vec origin;  /* the grid's lowest corner, in world space */
    double cell;    /* the side of a cell, in world units */
    size_t size[3]; /* in cells */
    /* The optical depth across each cell, x fastest; 0 in the outermost cells. The array lasts as
     * long as the plan. */
    const float *depths;
    size_t serial;             /* identifies `depths` in the keys of cached results */
    const mv_context *context; /* whose threads sweep the grid */
} mv_occluders;

/* Fills the grid, from the cache if possible. It has up to `resolution` cubed cells within
 * `bounds`, and a margin of a few cells. */
bool mv_occluders_measure(mv_occluders *grid, const mv_plan *plan, mv_bounds bounds, int resolution,
                          mv_error *error);

/* These write, for each cell, 255 times the fraction of the light that reaches it. `from` is the
 * unit vector towards the light. `radius` is the distance, in world units, over which an occluder's
 * effect falls by a factor of e. `strength` is from 0 to 1. */
bool mv_cast_shadow(const mv_occluders *grid, mv_vec from, uint8_t *visibility, mv_error *error);
bool mv_compute_ambient_occlusion(const mv_occluders *grid, double radius, double strength,
                                  uint8_t *visibility, mv_error *error);

#endif
