/* The grids of a multiblock dataset, whose blocks must be loaded. Release a grid even if making it
 * fails. */
#ifndef MV_VOLUME_MULTIBLOCK_GRIDS_H
#define MV_VOLUME_MULTIBLOCK_GRIDS_H

#include "volume/grid.h"

/* Joins the blocks into one grid. If they are uniform, that has all their voxels. Otherwise it is
 * an overview for statistics, which is resampled, and has NaN where no block lies. */
bool mv_grid_join_blocks(mv_grid *grid, const mv_dataset *dataset, mv_pick pick,
                         const mv_context *context, mv_error *error);

/* Builds the layout of the blocks once they have margins. Release it even if this fails. */
bool mv_layout_with_margins(mv_block_layout *layout, const mv_dataset *dataset, bool are_labels,
                            mv_error *error);

/* Makes a grid of blocks for that layout. Their margins hold what the volume has there, which
 * for labels is the nearest voxel. */
bool mv_grid_pad_blocks(mv_grid *grid, const mv_dataset *dataset, mv_pick pick,
                        const mv_block_layout *layout, bool are_labels, const mv_context *context,
                        mv_error *error);

#endif
