/* A plan while it is made: its layers and aides, each with voxels and a table of its own. */
#ifndef MV_PLAN_BUILDER_H
#define MV_PLAN_BUILDER_H

#include "plan/plan.h"

typedef struct {
    mv_plan *plan;
    /* One for each layer, then one for each aide. An aide that is only a table has no grid. */
    const mv_grid **grids;
    mv_tf_table *tables;
} mv_plan_builder;

static inline mv_aux_layer *mv_aux_layer_in(const mv_plan_builder *builder, size_t slot) {
    return &builder->plan->pools.aux_layers[slot - builder->plan->layer_count];
}

/* Of a slot that is a layer's. */
static inline mv_layer *mv_layer_in(const mv_plan_builder *builder, size_t slot) {
    return &builder->plan->layers[slot].layer;
}

static inline mv_sampler *mv_sampler_in(const mv_plan_builder *builder, size_t slot) {
    return slot < builder->plan->layer_count ? &mv_layer_in(builder, slot)->sampler
                                             : &mv_aux_layer_in(builder, slot)->sampler;
}

static inline mv_tf *mv_tf_in(const mv_plan_builder *builder, size_t slot) {
    return slot < builder->plan->layer_count ? &mv_layer_in(builder, slot)->tf
                                             : &mv_aux_layer_in(builder, slot)->tf;
}

static inline size_t mv_slot_of(const mv_plan_builder *builder, int aux) {
    return builder->plan->layer_count + (size_t)aux;
}

static inline const mv_scene_clipping *mv_clipping_of(const mv_plan *plan,
                                                      const mv_plan_layer *layer) {
    return layer->slice ? &layer->slice->clipping : &plan->scene->volumes[layer->volume].clipping;
}

/* From one volume's box coordinates to another's. */
mv_affine mv_box_to_box(const mv_asset *from, const mv_asset *to);

/* Gives a layer whose volume, look and slice are set its places among the aides. */
void mv_reserve_aux_layers(mv_plan *plan, mv_plan_layer *layer);

/* Makes layer `index` and its aides, from grid `grid` of its volume. */
bool mv_build_layer(const mv_plan_builder *builder, size_t index, size_t grid, mv_error *error);

/* Makes only the aides of a layer that has been made. */
bool mv_build_aux_layers(const mv_plan_builder *builder, size_t index, mv_error *error);

/* How to read a grid, in the table's levels. */
void mv_describe_sampler(mv_sampler *sampler, const mv_grid *grid, const mv_tf_table *table);

/* Lists the grids, and fills the pools of tables and clearances, with what is alike once. */
bool mv_fill_pools(const mv_plan_builder *builder, mv_error *error);

/* Adds a grid to a plan that has room for it, and returns its index. */
int mv_plan_add_grid(mv_plan *plan, const mv_grid *grid);

/* Makes room for the layers' cuts, and sets the flags that they need. */
bool mv_reserve_clip_planes(mv_plan *plan, mv_error *error);

/* Places the planes of the crops, and of the clips too if `clips`. */
void mv_place_clip_planes(mv_plan *plan, bool clips);

/* Builds the grids of shadows and occlusion, as the plan's last aides. */
bool mv_build_lighting(mv_plan *plan, mv_error *error);

#endif
