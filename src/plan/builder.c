#include "plan/builder.h"

#include <string.h>

#include "base/exact.h"
#include "base/hash.h"
#include "plan/fast_ramp.h"
#include "plan/geometry_layer.h"
#include "plan/layer_tables.h"

/* Shading is at full strength once the gradient reaches this fraction of the range. */
#define FULL_SHADING_GRADIENT 0.002
#define MAX_SPECULAR_POWER 128

/* Whether anything may show on the faces of the box. */
static bool reaches_faces(const mv_grid *grids, size_t count, const mv_tf_table *table) {
    mv_value_range faces = grids->faces;
    for (size_t i = 1; i < count; i++)
        faces.high = fmax(faces.high, grids[i].faces.high);
    return !mv_tf_table_hides(table, faces);
}

/* Limits a slot's sampler to the layer's crop. The auxiliary layers with an rgb layer's other
 * channels need the crop too. */
static void describe_crop(const mv_plan_builder *builder, const mv_plan_layer *planned,
                          size_t slot) {

    mv_sampler *sampler = mv_sampler_in(builder, slot);
    for (int a = 0; a < 3; a++) {
        sampler->crop_first[a] =
            fminf((float)floor(planned->crop.low.at[a]), sampler->crop_last[a]);
        sampler->crop_last[a] = (float)mv_clamp(ceil(planned->crop.high.at[a]) - 1,
                                                sampler->crop_first[a], sampler->crop_last[a]);
    }
}

static void describe_macrocells(mv_layer *layer, const mv_grid *grid) {
    layer->macrocell_size = (float)grid->macrocells.side;
    layer->inverse_macrocell_size = 1 / layer->macrocell_size;
    for (int a = 0, stride = 1; a < 3; stride *= (int)grid->macrocells.count[a++])
        layer->view.axis[a] =
            (mv_layer_axis){.size = (float)grid->size[a], .macrocell_stride = stride};
}

/* The step may follow the blocks' resolution, unless it has to meet the finest voxels' faces, or
 * those of another volume. */
static void describe_refinement(mv_layer *layer, const mv_grid *grid) {
    layer->coarsest = grid->blocks ? grid->layout->coarsest : 1;
    layer->most_steps = layer->flags & (MV_NEAREST | MV_MASKED | MV_COLOR_BY) ? 1 : layer->coarsest;
    layer->flags |= layer->coarsest > 1 ? MV_REFINED : 0;
}

/* Tells the kernel of the lowest few ranges that are transparent. It finds nothing in the others
 * either, only more slowly. */
static void describe_clear_ranges(mv_tf *tf, const mv_tf_table *table) {
    bool starts_clear = table->clear_count && table->clear->low == -INFINITY;
    tf->transparent_below = starts_clear ? (float)table->clear->high : -INFINITY;
    for (size_t i = starts_clear; i < table->clear_count && tf->clear_count < MV_CLEAR_RANGES;
         i++) {
        tf->clear[tf->clear_count][0] = (float)table->clear[i].low;
        tf->clear[tf->clear_count++][1] = (float)table->clear[i].high;
    }
}

static void describe_appearance(const mv_plan_builder *builder, size_t index) {
    mv_plan_layer *planned = &builder->plan->layers[index];
    mv_layer *layer = &planned->layer;
    const mv_appearance *appearance = planned->appearance;
    const mv_tf_table *table = &builder->tables[index];
    layer->flags |= table->channels > 1 ? MV_COLORED : 0;
    memcpy(layer->color, table->color, sizeof layer->color);
    layer->material.ambient = (float)appearance->shading.ambient;
    layer->material.diffuse = (float)appearance->shading.diffuse;
    layer->material.specular = (float)appearance->shading.specular;
    layer->material.shininess = (float)appearance->shading.shininess;
    double power = appearance->shading.shininess / 2;
    layer->material.specular_power =
        power == floor(power) && power <= MAX_SPECULAR_POWER ? (int)power : 0;
    layer->material.min_specular_cos2 =
        (float)mv_exp(-40 / fmax(power, 0.6)); /* avoids slow denormal numbers */
    double tf_coords = (appearance->range.high - appearance->range.low) /
                       fabs(builder->grids[index]->slope) * table->scale;
    layer->material.gradient_gain =
        layer->flags & MV_LABELS ? 2 : (float)(1 / fmax(FULL_SHADING_GRADIENT * tf_coords, 1e-12));
    if (layer->flags & (MV_SURFACE | MV_PROJECTED | MV_GEOMETRY))
        return;
    describe_clear_ranges(&layer->tf, table);
    planned->max_extinction = table->max_extinction / appearance->distance;
    planned->max_edge_extinction =
        layer->flags & (MV_CLIPPED | MV_RGB | MV_CUBIC)
            ? planned->max_extinction
            : mv_tf_table_max_extinction_in(table, builder->grids[index]->faces) /
                  appearance->distance;
    if ((layer->flags & MV_SHADED) &&
        reaches_faces(builder->grids[index], layer->flags & MV_RGB ? 3 : 1, table))
        layer->flags |= MV_LIT_BOX_FACES;
    mv_choose_medium_path(planned, builder->grids[index], table,
                          builder->plan->scene->render.step * layer->most_steps,
                          mv_tolerance_for(builder, MV_TABLE_OF_EXTINCTION));
}

/* Adds a slot's voxels, parameters and table to a hash. */
static uint64_t hash_slot(uint64_t hash, const mv_plan_builder *builder, size_t slot) {
    const mv_tf_table *table = &builder->tables[slot];
    if (builder->grids[slot])
        hash = MV_HASH(hash, builder->grids[slot]->serial);
    if (slot >= builder->plan->layer_count)
        hash = MV_HASH(hash, *mv_aux_layer_in(builder, slot));
    hash = mv_hash_bytes(hash, table->starts, table->starts ? table->count * sizeof(float) : 0);
    return mv_hash_bytes(hash, table->pieces,
                         table->count * (size_t)table->channels * sizeof *table->pieces);
}

/* Hashes what decides where a layer shows. Its constant colour and its material are left out, so
 * that changing them keeps the cached shadows and content hull. */
static uint64_t hash_opacity(const mv_plan_builder *builder, size_t index) {
    const mv_plan_layer *planned = &builder->plan->layers[index];
    mv_layer layer;
    memcpy(&layer, &planned->layer, sizeof layer);
    layer.flags &= ~(MV_FINE | MV_SUBDIVIDED | MV_UNDIVIDED | MV_PLAIN_TABLE);
    memset(layer.color, 0, sizeof layer.color);
    memset(&layer.material, 0, sizeof layer.material);
    uint64_t hash = hash_slot(MV_HASH(0, layer), builder, index);
    hash = MV_HASH(MV_HASH(hash, planned->box_to_world), planned->appearance->distance);
    if (planned->slice)
        hash = MV_HASH(MV_HASH(hash, planned->slice_point), planned->slice->plane.normal);
    for (int i = 0; i < layer.masks.count; i++)
        hash = hash_slot(hash, builder, mv_slot_of(builder, layer.masks.first + i));
    return layer.flags & MV_GRADIENT_OPACITY
               ? hash_slot(hash, builder, mv_slot_of(builder, layer.gradient_opacity_aux))
               : hash;
}

static bool fill_volume_slot(const mv_plan_builder *builder, size_t index, size_t grid,
                             mv_error *error) {
    const mv_plan *plan = builder->plan;
    mv_plan_layer *planned = &plan->layers[index];
    mv_slot_source source = {builder,
                             index,
                             &plan->scene->volumes[planned->volume],
                             &plan->assets->volumes[planned->volume],
                             grid,
                             planned->appearance};
    if (!mv_fill_layer_slot(source, planned, error))
        return false;
    describe_macrocells(&planned->layer, builder->grids[index]);
    describe_refinement(&planned->layer, builder->grids[index]);
    describe_crop(builder, planned, index);
    for (int c = 0;
         (planned->layer.flags & MV_RGB) && c < (planned->layer.sampler.alpha_aux ? 3 : 2); c++)
        describe_crop(builder, planned,
                      mv_slot_of(builder, planned->layer.sampler.first_channel_aux + c));
    return true;
}

bool mv_build_layer(const mv_plan_builder *builder, size_t index, size_t grid, mv_error *error) {
    mv_plan_layer *planned = &builder->plan->layers[index];
    if (planned->geometry ? !mv_fill_geometry_slot(builder, index, error)
                          : !fill_volume_slot(builder, index, grid, error))
        return false;
    describe_appearance(builder, index);
    if (!mv_build_aux_layers(builder, index, error))
        return false;
    planned->opacity_hash = hash_opacity(builder, index);
    return true;
}
