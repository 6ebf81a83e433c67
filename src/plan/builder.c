#include "plan/builder.h"

#include <string.h>

#include "base/exact.h"
#include "base/hash.h"
#include "plan/fast_ramp.h"
#include "plan/layer_tables.h"

#define FADE_SHARE 0.002 /* of the range: the gradient from which shading is full */
#define MOST_GLOSS_POWER 128

static bool reaches_faces(const mv_grid *grids, size_t count, const mv_tf_table *table) {
    mv_span faces = grids->faces;
    for (size_t i = 1; i < count; i++)
        faces.high = fmax(faces.high, grids[i].faces.high);
    return !mv_tf_table_hides(table, faces);
}

/* The aides with an rgb layer's other channels have its crop too. */
static void describe_crop(const mv_plan_builder *builder, const mv_plan_layer *made, size_t slot) {
    const mv_crop *crop = &mv_clipping_of(builder->plan, made)->crop;
    mv_sampler *sampler = mv_sampler_in(builder, slot);
    for (int a = 0; crop->is_given && a < 3; a++) {
        sampler->first_kept[a] = fminf((float)crop->first[a], sampler->last_kept[a]);
        sampler->last_kept[a] = (float)mv_clamp((double)crop->end[a] - 1, sampler->first_kept[a],
                                                sampler->last_kept[a]);
    }
}

static void describe_cells(mv_layer *layer, const mv_grid *grid) {
    layer->cell_size = (float)grid->macrocells.side;
    layer->inverse_cell_size = 1 / layer->cell_size;
    for (int a = 0, stride = 1; a < 3; stride *= (int)grid->macrocells.count[a++])
        layer->view.axis[a] = (mv_layer_axis){.size = (float)grid->size[a], .cell_stride = stride};
}

static void describe_appearance(const mv_plan_builder *builder, size_t index) {
    mv_plan_layer *made = &builder->plan->layers[index];
    mv_layer *layer = &made->layer;
    const mv_appearance *appearance = made->appearance;
    const mv_tf_table *table = &builder->tables[index];
    layer->flags |= table->channels > 1 ? MV_COLORED : 0;
    memcpy(layer->color, table->color, sizeof layer->color);
    layer->material.ambient = (float)appearance->shading.ambient;
    layer->material.diffuse = (float)appearance->shading.diffuse;
    layer->material.specular = (float)appearance->shading.specular;
    layer->material.shininess = (float)appearance->shading.shininess;
    double power = appearance->shading.shininess / 2;
    layer->material.gloss_power =
        power == floor(power) && power <= MOST_GLOSS_POWER ? (int)power : 0;
    layer->material.min_specular_cos2 =
        (float)mv_exp(-40 / fmax(power, 0.6)); /* keeps clear of slow denormal numbers */
    double tf_coords = (appearance->range.high - appearance->range.low) /
                       fabs(builder->grids[index]->slope) * table->scale;
    layer->material.gradient_gain =
        layer->flags & MV_LABELS ? 2 : (float)(1 / fmax(FADE_SHARE * tf_coords, 1e-12));
    if (layer->flags & (MV_SURFACE | MV_PROJECTED))
        return;
    bool starts_clear = table->clear_count && table->clear->low == -INFINITY;
    layer->tf.clear_below = starts_clear ? (float)table->clear->high : -INFINITY;
    made->max_extinction = table->max_extinction / appearance->distance;
    made->max_edge_extinction =
        layer->flags & (MV_CLIPPED | MV_RGB)
            ? made->max_extinction
            : mv_tf_table_max_extinction_in(table, builder->grids[index]->faces) /
                  appearance->distance;
    if ((layer->flags & MV_SHADED) &&
        reaches_faces(builder->grids[index], layer->flags & MV_RGB ? 3 : 1, table))
        layer->flags |= MV_LIT_BOX_FACES;
    mv_choose_medium_path(made, builder->grids[index], table, builder->plan->scene->render.step,
                          mv_tolerance_for(builder, MV_TABLE_OF_EXTINCTION));
}

/* Adds a slot's voxels, parameters and table to a hash. */
static uint64_t hash_slot(uint64_t hash, const mv_plan_builder *builder, size_t slot) {
    const mv_tf_table *table = &builder->tables[slot];
    if (builder->grids[slot])
        hash = MV_HASH(hash, builder->grids[slot]->serial);
    if (slot >= builder->plan->layer_count)
        hash = MV_HASH(hash, *mv_aux_layer_in(builder, slot));
    return mv_hash_bytes(hash, table->pieces,
                         table->count * (size_t)table->channels * sizeof *table->pieces);
}

static uint64_t hash_opacity(const mv_plan_builder *builder, size_t index) {
    const mv_plan_layer *made = &builder->plan->layers[index];
    mv_layer layer;
    memcpy(&layer, &made->layer, sizeof layer);
    memset(layer.color, 0, sizeof layer.color);
    memset(&layer.material, 0, sizeof layer.material);
    uint64_t hash = hash_slot(MV_HASH(0, layer), builder, index);
    hash = MV_HASH(MV_HASH(hash, made->box_to_world), made->appearance->distance);
    if (made->slice)
        hash = MV_HASH(MV_HASH(hash, made->slice_point), made->slice->plane.normal);
    for (int i = 0; i < layer.masks.count; i++)
        hash = hash_slot(hash, builder, mv_slot_of(builder, layer.masks.first + i));
    return layer.flags & MV_GRADIENT_OPACITY
               ? hash_slot(hash, builder, mv_slot_of(builder, layer.gradient_opacity_aux))
               : hash;
}

bool mv_build_layer(const mv_plan_builder *builder, size_t index, size_t grid, mv_error *error) {
    const mv_plan *plan = builder->plan;
    mv_plan_layer *made = &plan->layers[index];
    mv_slot_source in = {builder,
                         index,
                         &plan->scene->volumes[made->volume],
                         &plan->assets->volumes[made->volume],
                         grid,
                         made->appearance};
    if (!mv_fill_layer_slot(in, made, error))
        return false;
    describe_cells(&made->layer, builder->grids[index]);
    describe_appearance(builder, index);
    describe_crop(builder, made, index);
    for (int c = 0; (made->layer.flags & MV_RGB) && c < (made->layer.sampler.alpha_aux ? 3 : 2);
         c++)
        describe_crop(builder, made,
                      mv_slot_of(builder, made->layer.sampler.first_channel_aux + c));
    if (!mv_build_aux_layers(builder, index, error))
        return false;
    made->opacity_hash = hash_opacity(builder, index);
    return true;
}
