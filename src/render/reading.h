/* Filling a slot of a draft with voxels and their table, as the volume's mode asks. */
#ifndef MV_RENDER_READING_H
#define MV_RENDER_READING_H

#include "render/draft.h"

/* Voxels to be read under a look, and the slot of the draft that they go into. */
typedef struct {
    const mv_draft *draft;
    size_t slot;
    const mv_scene_volume *volume;
    const mv_asset *asset;
    size_t grid;
    const mv_look *look;
} mv_reading;

/* Of a table, relative to its first channel. */
double mv_tolerance_for(const mv_draft *draft, mv_table_kind kind);

/* Fills a slot with a grid, in the levels of `table`, which may be the slot's own. */
void mv_put_voxels(const mv_draft *draft, size_t slot, const mv_grid *grid, const mv_table *table,
                   mv_flags flags);

/* As matter or as paint. */
bool mv_read_voxels(mv_reading in, mv_table_kind kind, mv_error *error);

/* As the layer itself draws them. */
bool mv_read_own(mv_reading in, mv_plan_layer *made, mv_error *error);

#endif
