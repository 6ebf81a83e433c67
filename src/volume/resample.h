/* Filling a grid from blocks, of which each point takes the one that owns it. */
#ifndef MV_VOLUME_RESAMPLE_H
#define MV_VOLUME_RESAMPLE_H

#include "volume/grid.h"

typedef struct {
    mv_grid *target;         /* which owns its voxels */
    mv_affine target_to_box; /* from its box coordinates to the layout's */
    const mv_block_layout *layout;
    const mv_grid *sources; /* one for each of the layout's places */
    /* The block whose nearest voxels fill what lies in no block; or MV_NO_BLOCK, for NaN. */
    int fallback;
    bool takes_fallback; /* that block fills everything */
    bool is_nearest;     /* in place of trilinear interpolation */
} mv_resampling;

/* Fills the voxels of one row, from x = `first` up to but not including `end`. */
void mv_resample_row(const mv_resampling *resampling, size_t first, size_t end, size_t y, size_t z);

/* Sets a voxel of a grid that owns its voxels. Its type must be able to hold the value. */
void mv_set_true_value(mv_grid *grid, size_t index, double value);

#endif
