/* All of a scene's matter on one coarse grid of cubes along the world's axes, and the light that
 * gets through it. */
#ifndef MV_PLAN_OCCLUDERS_H
#define MV_PLAN_OCCLUDERS_H

#include "plan/plan.h"

typedef struct {
    mv_vec origin; /* the grid's corner */
    double cell;
    size_t size[3];
    /* The optical depth across each cell; 0 near the border. They last as long as the plan. */
    const float *depths;
    size_t serial; /* the same for the same contents */
} mv_occluders;

/* With up to `resolution` cubed cells within `bounds`, and a few around them. */
bool mv_occluders_measure(mv_occluders *grid, const mv_plan *plan, mv_bounds bounds, int resolution,
                          mv_error *error);

/* These write, for each cell, 255 times the share of the light that reaches it. */
bool mv_cast_shadow(const mv_occluders *grid, mv_vec from, uint8_t *shares, mv_error *error);
bool mv_occlude(const mv_occluders *grid, double radius, double strength, uint8_t *shares,
                mv_error *error);

#endif
