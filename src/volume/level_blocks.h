/* Levels of detail: the blocks of a file with several resolutions that one picture needs. Each is
 * read once and cached, so that the next picture reads only those that are new to it. */
#ifndef MV_VOLUME_LEVEL_BLOCKS_H
#define MV_VOLUME_LEVEL_BLOCKS_H

#include "volume/cache.h"

/* The voxels that each block is to own. Those of one level do not overlap. Start from zeros. */
typedef struct {
    mv_level_part *parts;
    size_t count, capacity;
} mv_detail;

/* Returns grids of these blocks, of which there must be some. They lie on the lattice of the finest
 * level among them. */
const mv_grid_set *mv_acquire_detail(mv_cache_lease *lease, const mv_dataset *dataset, mv_pick pick,
                                     mv_grid_form form, const mv_detail *detail,
                                     const mv_context *context, mv_error *error);

#endif
