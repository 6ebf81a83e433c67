/* Levels of detail: the blocks of a file with several resolutions that one picture needs. Each is
 * read once and cached, so that the next picture reads only those that are new to it. */
#ifndef MV_VOLUME_LEVEL_BLOCKS_H
#define MV_VOLUME_LEVEL_BLOCKS_H

#include "volume/cache.h"

/* The voxels that each block is to own. Those of one level do not overlap. Start from zeros. */
typedef struct mv_detail {
    mv_level_part *parts;
    size_t count, capacity;
    bool fills_box; /* the grids must reach the last planes of the finest level, as for a slice */
    /* If these are only some of a picture's blocks, all of them, which decide the lattice. */
    const struct mv_detail *whole;
} mv_detail;

bool mv_detail_add(mv_detail *detail, mv_level_part part, mv_error *error);

/* Frees an array of details, which may be NULL. */
void mv_details_destroy(mv_detail *details, size_t count);

/* Adds to `bytes` about how much memory each block takes. With a `context` it looks for the chunks,
 * and a block without any takes none. */
bool mv_measure_detail(size_t *bytes, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                       const mv_detail *detail, const mv_context *context, mv_error *error);

/* Only brings the blocks into the cache, and adds them to the lease. */
bool mv_read_detail(mv_cache_lease *lease, const mv_dataset *dataset, mv_pick pick,
                    mv_grid_form form, const mv_detail *detail, mv_error *error);

/* Returns grids of these blocks, of which there must be some. They lie on the lattice of the finest
 * level among them. They share the cached blocks, so the file must have no alpha channel, which
 * would change them; no format with levels has one. */
const mv_grid_set *mv_acquire_detail(mv_cache_lease *lease, const mv_dataset *dataset, mv_pick pick,
                                     mv_grid_form form, const mv_detail *detail,
                                     const mv_context *context, mv_error *error);

#endif
