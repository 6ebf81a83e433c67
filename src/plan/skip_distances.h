/* Where a grid is empty under a table: for each cell, the distance in cells, along the furthest
 * axis, to the nearest one that may show. */
#ifndef MV_PLAN_SKIP_DISTANCES_H
#define MV_PLAN_SKIP_DISTANCES_H

#include "base/bounds.h"
#include "plan/tf_table.h"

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
