/* Grids whose voxels lie in blocks. Each block is a grid of its own, with a margin of its
 * neighbours' voxels around the part that it owns. */
#ifndef MV_VOLUME_BLOCKS_H
#define MV_VOLUME_BLOCKS_H

#include "volume/grid.h"

/* The margins, in voxels. Gradients and cubic interpolation need the first, and the normals of
 * labels the second. */
enum { MV_BLOCK_MARGIN = 2, MV_LABEL_BLOCK_MARGIN = 4 };

/* Gives a grid a block of all zeros for each place of a layout, which must outlive it. The grid
 * gets the layout's size. */
bool mv_grid_create_blocks(mv_grid *grid, const mv_block_layout *layout, mv_error *error);

/* As mv_grid_scan, for a grid whose voxels lie in blocks. Those that have been scanned are not read
 * again. The grid takes its type and its scaling from them. */
bool mv_grid_scan_blocks(mv_grid *grid, const mv_context *context, mv_error *error);

/* Makes one grid from another. `user` is passed on. */
typedef bool mv_grid_map(mv_grid *made, const mv_grid *from, const void *user,
                         const mv_context *context, mv_error *error);

/* Applies `map` to a grid, or to each of its blocks. Release `made` even if this fails. */
bool mv_grid_map_blocks(mv_grid *made, const mv_grid *from, mv_grid_map *map, const void *user,
                        const mv_context *context, mv_error *error);

#endif
