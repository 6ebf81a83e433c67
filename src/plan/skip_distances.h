/* Where a grid is empty under a table: for each cell, the distance in cells, along the furthest
 * axis, to the nearest one that may show. */
#ifndef MV_PLAN_SKIP_DISTANCES_H
#define MV_PLAN_SKIP_DISTANCES_H

#include "plan/tf_table.h"

/* From `low` to `high` in box coordinates. Empty if low.x > high.x. */
typedef struct {
    mv_vec low, high;
} mv_bounds;

static inline bool mv_bounds_are_empty(mv_bounds bounds) {
    return !(bounds.low.x <= bounds.high.x && bounds.low.y <= bounds.high.y &&
             bounds.low.z <= bounds.high.z);
}

static const mv_bounds mv_no_bounds = {{{INFINITY, INFINITY, INFINITY}},
                                       {{-INFINITY, -INFINITY, -INFINITY}}};

static inline void mv_bounds_include(mv_bounds *bounds, mv_vec point) {
    for (int a = 0; a < 3; a++) {
        bounds->low.at[a] = mv_min(bounds->low.at[a], point.at[a]);
        bounds->high.at[a] = mv_max(bounds->high.at[a], point.at[a]);
    }
}

/* `other` is not empty. */
static inline void mv_bounds_join(mv_bounds *bounds, mv_bounds other) {
    mv_bounds_include(bounds, other.low);
    mv_bounds_include(bounds, other.high);
}

static inline mv_vec mv_bounds_centre(mv_bounds bounds) {
    return mv_scale(mv_add(bounds.low, bounds.high), 0.5);
}

/* The bounds around the image of others. */
mv_bounds mv_map_bounds(const mv_affine *map, mv_bounds bounds);

/* Voxels and what makes them show. */
typedef struct {
    const mv_grid *grids;
    size_t grid_count; /* the largest of their values counts */
    const mv_tf_table *table;

    /* A mask, if any: nothing shows unless it does in one of these grids. */
    const mv_grid_set *mask;
    const mv_tf_table *mask_tables;
    mv_affine box_to_mask;
} mv_visibility;

typedef struct {
    mv_bounds visible_bounds; /* of the macrocells that may show */
    bool is_missed;           /* none would show, even without the mask */
    uint8_t distances[];      /* one for each macrocell */
} mv_skip_map;

/* The map lasts as long as the lease. */
const mv_skip_map *mv_skip_map_of(const mv_visibility *what, mv_cache_lease *lease,
                                  mv_error *error);

#endif
