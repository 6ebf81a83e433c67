/* A multiblock dataset is one volume whose voxels lie in several datasets, its blocks. Its header
 * describes the lattice of the finest block, extended over them all. */
#ifndef MV_FORMAT_MULTIBLOCK_H
#define MV_FORMAT_MULTIBLOCK_H

#include "base/block_layout.h"
#include "format/dataset.h"

typedef struct mv_multiblock {
    mv_dataset *blocks;
    size_t count;
    mv_block_layout layout; /* with a place for each block */
    /* The blocks all lie on the header's lattice and fill it, so they can be joined into one grid.
     */
    bool is_uniform;
} mv_multiblock;

/* Fills in the header and the layout of a dataset whose blocks are open. `sources` has an item for
 * each block, and `options` are those of the whole. Messages name the block at fault. */
bool mv_describe_multiblock(mv_dataset *dataset, const mv_block_source *sources,
                            const mv_read_options *options, mv_error *error);

#endif
