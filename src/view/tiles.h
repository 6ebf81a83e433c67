/* The lists of layers for the tiles of a region. */
#ifndef MV_VIEW_TILES_H
#define MV_VIEW_TILES_H

#include "view/viewport.h"

/* Start from zeros; it may be listed again and again. */
typedef struct {
    unsigned *starts, *layers; /* as in mv_kernel_params */
    size_t count, listed_count, longest_list;
    size_t starts_capacity, listed_capacity;
} mv_tiles;

/* Lists the layers whose rectangles touch each tile of the frame's region, and points the frame at
 * the lists. */
bool mv_tiles_list(mv_tiles *tiles, mv_kernel_params *params, const mv_rect *rects, size_t count,
                   mv_error *error);
void mv_tiles_release(mv_tiles *tiles);

#endif
