/* Where a grid is empty under a table: for each cell, the distance in cells, along the furthest
 * axis, to the nearest one that may show. */
#ifndef MV_RENDER_CLEARANCE_H
#define MV_RENDER_CLEARANCE_H

#include "render/table.h"

/* From `low` to `high` in box coordinates. Empty if low.x > high.x. */
typedef struct {
    mv_vec low, high;
} mv_bounds;

/* Fills one byte a cell, and gives the bounds of the cells that may show. */
bool mv_find_clearances(const mv_grid *grid, const mv_table *table, uint8_t *clearances,
                        mv_bounds *shown, mv_error *error);

#endif
