/* The plan builder holds the temporary state of a plan under construction. It has a slot for each
 * layer and then one for each auxiliary layer. Each slot has its own grid and table until
 * mv_fill_pools merges the duplicates. */
#ifndef MV_PLAN_BUILDER_H
#define MV_PLAN_BUILDER_H

#include "plan/plan.h"

typedef struct {
    mv_plan *plan;
    /* Both arrays are indexed by slot. An auxiliary layer that is only a table has a NULL grid. */
    const mv_grid **grids;
    mv_tf_table *tables;
} mv_plan_builder;

/* `slot` must be that of an auxiliary layer. */
static inline mv_aux_layer *mv_aux_layer_in(const mv_plan_builder *builder, size_t slot) {
    return &builder->plan->pools.aux_layers[slot - builder->plan->layer_count];
}

/* `slot` must be that of a layer. */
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

/* The slot of the auxiliary layer with index `aux`. */
static inline size_t mv_slot_of(const mv_plan_builder *builder, int aux) {
    return builder->plan->layer_count + (size_t)aux;
}

/* The crop, clip planes and mask that the scene gives a layer's volume or slice. */
static inline const mv_scene_clipping *mv_clipping_of(const mv_plan *plan,
                                                      const mv_plan_layer *layer) {
    return layer->slice      ? &layer->slice->clipping
           : layer->geometry ? &layer->geometry->clipping
                             : &plan->scene->volumes[layer->volume].clipping;
}

/* The `color_by` of a layer. A slice has none. */
static inline const mv_scene_color_by *mv_color_by_of(const mv_plan *plan,
                                                      const mv_plan_layer *layer) {
    static const mv_scene_color_by none;
    return layer->slice      ? &none
           : layer->geometry ? &layer->geometry->color_by
                             : &plan->scene->volumes[layer->volume].color_by;
}

/* Writes an affine map as the kernel's rows. */
void mv_write_map(mv_affine map, float rows[3][4]);

/* Reserves the indices of the auxiliary layers that a layer needs, and sets the matching flags. The
 * layer's `volume`, `appearance` and `slice` must be set. */
void mv_reserve_aux_layers(mv_plan *plan, mv_plan_layer *layer);

/* Builds layer `index` and its auxiliary layers, from grid number `grid` of its volume. */
bool mv_build_layer(const mv_plan_builder *builder, size_t index, size_t grid, mv_error *error);

/* Builds a layer's masks, `color_by` layers and gradient opacity. The layer's own slot must be
 * filled. */
bool mv_build_aux_layers(const mv_plan_builder *builder, size_t index, mv_error *error);

/* Sets up a sampler to read `grid` in the tf coordinates of `table`. */
void mv_describe_sampler(mv_sampler *sampler, const mv_grid *grid, const mv_tf_table *table);

/* Lists the plan's grids, and fills its pools of tables and skip distances, storing duplicates
 * once. Also sets each layer's `visible_bounds`. */
bool mv_fill_pools(const mv_plan_builder *builder, mv_error *error);

/* Describes the blocks of the grids that mv_fill_pools has listed. */
bool mv_pool_blocks(const mv_plan_builder *builder, mv_error *error);

mv_host_grid mv_host_grid_of(const mv_grid *grid);

/* Adds a grid to a plan that has room for it, and returns its index. */
int mv_plan_add_grid(mv_plan *plan, const mv_grid *grid);

/* Allocates the pool of clip planes, and sets the layers' clipping flags. */
bool mv_reserve_clip_planes(mv_plan *plan, mv_error *error);

/* Writes the planes of each layer's crop into the pool, and with `clips` those of the `clip` keys
 * too. */
void mv_place_clip_planes(mv_plan *plan, bool clips);

/* Sets up the lights, and appends the grids of shadows and ambient occlusion to the plan's
 * auxiliary layers. */
bool mv_build_lighting(mv_plan *plan, mv_error *error);

#endif
