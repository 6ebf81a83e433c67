/* Fills a slot of the plan builder with a grid and its transfer-function table, according to the
 * volume's mode. */
#ifndef MV_PLAN_LAYER_TABLES_H
#define MV_PLAN_LAYER_TABLES_H

#include "plan/builder.h"

/* A slot of the plan builder, and the voxels and the appearance to fill it from. */
typedef struct {
    const mv_plan_builder *builder;
    size_t slot;
    const mv_scene_volume *volume;
    const mv_asset *asset;
    size_t grid; /* the index among the asset's grids */
    const mv_appearance *appearance;
} mv_slot_source;

/* The error allowed in a table of this kind, as a fraction of its first channel. */
double mv_tolerance_for(const mv_plan_builder *builder, mv_tf_table_kind kind);

/* Gives a slot its grid and further `flags`. The grid is read in the tf coordinates of `table`,
 * which may be the slot's own. */
void mv_set_slot_grid(const mv_plan_builder *builder, size_t slot, const mv_grid *grid,
                      const mv_tf_table *table, mv_flags flags);

/* Builds a slot's table and sampler. `kind` says whether the table holds extinctions or RGBA
 * colours. */
bool mv_fill_slot(mv_slot_source source, mv_tf_table_kind kind, mv_error *error);

/* Fills a layer's own slot, as a slice, an isosurface, a projection or a medium. */
bool mv_fill_layer_slot(mv_slot_source source, mv_plan_layer *planned, mv_error *error);

#endif
