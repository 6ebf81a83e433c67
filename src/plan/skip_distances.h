/* The distance map for empty-space skipping. Each macrocell gets its Chebyshev distance, in
 * macrocells, to the nearest one that may show under a transfer function. */
#ifndef MV_PLAN_SKIP_DISTANCES_H
#define MV_PLAN_SKIP_DISTANCES_H

#include "base/bounds.h"
#include "plan/tf_table.h"

/* The inputs of a distance map. */
typedef struct {
    const mv_grid *grids;
    size_t grid_count; /* 3 in mode rgb, where the largest channel is classified; else 1 */
    const mv_tf_table *table;
    bool is_cubic; /* a sample depends on voxels up to two away */
    /* For peak levels (kernel/data.h): 1 or -1 as in a projection's `sign`, or 0 for none. */
    int peak_sign;

    /* The mask, or NULL. A point shows only where one of the mask's grids is not transparent under
     * its table. */
    const mv_grid_set *mask;
    const mv_tf_table *mask_tables; /* one for each of the mask's grids */
    mv_affine box_to_mask;          /* from the volume's box coordinates to the mask's */
} mv_visibility;

typedef struct {
    mv_bounds visible_bounds; /* of the macrocells that may show, in box coordinates */
    bool is_all_transparent;  /* no macrocell would show, even without the mask */
    /* One for each macrocell, x fastest; 0 if it may show. Any peak levels follow likewise. */
    uint8_t distances[];
} mv_skip_map;

static inline size_t mv_skip_map_bytes(const mv_grid *grid, bool has_peak_levels) {
    return mv_macrocell_count(&grid->macrocells) * (has_peak_levels ? 2 : 1);
}

/* The number of peak levels in a unit of a table's tf coordinates; 0 if its colour only jumps. */
double mv_peak_level_gain(const mv_tf_table *table);

/* Computes the map, or takes it from the cache. It lasts as long as the lease. NULL on failure. */
const mv_skip_map *mv_skip_map_of(const mv_visibility *inputs, mv_cache_lease *lease,
                                  mv_error *error);

#endif
