/* Reading many overlapping parts of a chunked file into grids, on all cores. The levels are divided
 * into cells of whole chunks. Each cell is read once, and copied to all the parts that it meets. */
#ifndef MV_VOLUME_READ_PARTS_H
#define MV_VOLUME_READ_PARTS_H

#include "volume/grid.h"

typedef struct {
    const mv_dataset *dataset;
    mv_pick pick; /* of one channel */
    const mv_level_part *parts;
    size_t count;
    const mv_context *context;

    /* mv_begin_reading allocates these, with an item for each part. */
    uint64_t *versions; /* of the chunks in its cells; 0 if none is stored */
    bool *is_wanted;    /* for the caller to set */
    /* mv_read_parts fills and scans those that are wanted, and the caller may take them over. A
     * part with only one value gets just 2 x 2 x 2 voxels. */
    mv_grid *grids;

    struct mv_cell_part *pairs; /* each cell with each part that it meets, sorted by cell */
    struct mv_read_cell *cells;
    size_t pair_count, pair_capacity, cell_count;
} mv_part_reading;

/* Starts a reading whose first five fields are set, and finds the versions. End it even if this
 * fails. */
bool mv_begin_reading(mv_part_reading *reading, mv_error *error);

/* The most memory that the wanted parts take. */
size_t mv_bytes_to_read(const mv_part_reading *reading);

bool mv_read_parts(mv_part_reading *reading, mv_error *error);
void mv_end_reading(mv_part_reading *reading);

#endif
