/* Filling a slot of a draft with voxels and their table, as the volume's mode asks. */
#ifndef MV_PLAN_LAYER_TABLES_H
#define MV_PLAN_LAYER_TABLES_H

#include "plan/builder.h"

/* Voxels to be read under a look, and the slot of the draft that they go into. */
typedef struct {
    const mv_plan_builder *builder;
    size_t slot;
    const mv_scene_volume *volume;
    const mv_asset *asset;
    size_t grid;
    const mv_appearance *appearance;
} mv_slot_source;

/* Of a table, relative to its first channel. */
double mv_tolerance_for(const mv_plan_builder *builder, mv_tf_table_kind kind);

/* Fills a slot with a grid, in the levels of `table`, which may be the slot's own. */
void mv_set_slot_grid(const mv_plan_builder *builder, size_t slot, const mv_grid *grid,
                      const mv_tf_table *table, mv_flags flags);

/* As matter or as paint. */
bool mv_fill_slot(mv_slot_source in, mv_tf_table_kind kind, mv_error *error);

/* As the layer itself draws them. */
bool mv_fill_layer_slot(mv_slot_source in, mv_plan_layer *made, mv_error *error);

#endif
