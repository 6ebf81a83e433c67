/* Tile binning: for each tile of a region of the picture, the list of layers that may cover it. */
#ifndef MV_VIEW_TILES_H
#define MV_VIEW_TILES_H

#include "view/viewport.h"

/* Start from zeros. The arrays are reused by each call of mv_tiles_list. */
typedef struct {
    unsigned *starts, *layers; /* mv_kernel_params' `tile_starts` and `tile_layers` */
    /* The number of tiles, of entries in all their lists, and of entries in the longest list. */
    size_t count, listed_count, longest_list;
    size_t starts_capacity, listed_capacity;
} mv_tiles;

/* Lists, for each tile of params->region, which of the `count` layers' rectangles touch it, and
 * points `params` at the lists. */
bool mv_tiles_list(mv_tiles *tiles, mv_kernel_params *params, const mv_rect *rects, size_t count,
                   mv_error *error);
void mv_tiles_release(mv_tiles *tiles);

#endif
