#include "render/draft.h"

#include <string.h>

#include "base/exact.h"
#include "base/hashes.h"
#include "render/ramp.h"
#include "render/reading.h"

#define FADE_SHARE 0.002 /* of the range: the gradient from which shading is full */
#define MOST_GLOSS_POWER 128

static bool reaches_faces(const mv_grid *grids, size_t count, const mv_table *table) {
    mv_span faces = grids->faces;
    for (size_t i = 1; i < count; i++)
        faces.high = fmax(faces.high, grids[i].faces.high);
    return !mv_table_hides(table, faces);
}

/* The aides with an rgb layer's other channels have its crop too. */
static void describe_crop(const mv_draft *draft, const mv_plan_layer *made, size_t slot) {
    const mv_crop *crop = &mv_cuts_of(draft->plan, made)->crop;
    mv_sampler *sampler = mv_sampler_in(draft, slot);
    for (int a = 0; crop->is_given && a < 3; a++) {
        sampler->first_kept[a] = fminf((float)crop->first[a], sampler->last_kept[a]);
        sampler->last_kept[a] = (float)mv_clamp((double)crop->end[a] - 1, sampler->first_kept[a],
                                                sampler->last_kept[a]);
    }
}

static void describe_cells(mv_layer *layer, const mv_grid *grid) {
    layer->cell_size = (float)grid->cells.side;
    layer->inverse_cell_size = 1 / layer->cell_size;
    for (int a = 0, stride = 1; a < 3; stride *= (int)grid->cells.count[a++])
        layer->view.axis[a] = (mv_layer_axis){.size = (float)grid->size[a], .cell_stride = stride};
}

static void describe_look(const mv_draft *draft, size_t index) {
    mv_plan_layer *made = &draft->plan->layers[index];
    mv_layer *layer = &made->layer;
    const mv_look *look = made->look;
    const mv_table *table = &draft->tables[index];
    layer->flags |= table->channels > 1 ? MV_COLORED : 0;
    memcpy(layer->color, table->color, sizeof layer->color);
    layer->material.ambient = (float)look->shading.ambient;
    layer->material.diffuse = (float)look->shading.diffuse;
    layer->material.specular = (float)look->shading.specular;
    layer->material.shininess = (float)look->shading.shininess;
    double power = look->shading.shininess / 2;
    layer->material.gloss_power =
        power == floor(power) && power <= MOST_GLOSS_POWER ? (int)power : 0;
    layer->material.dimmest =
        (float)mv_exp(-40 / fmax(power, 0.6)); /* keeps clear of slow denormal numbers */
    double levels =
        (look->range.high - look->range.low) / fabs(draft->grids[index]->slope) * table->scale;
    layer->material.gradient_gain =
        layer->flags & MV_LABELS ? 2 : (float)(1 / fmax(FADE_SHARE * levels, 1e-12));
    if (layer->flags & (MV_SURFACE | MV_PROJECTED))
        return;
    bool starts_clear = table->clear_count && table->clear->low == -INFINITY;
    layer->tf.clear_below = starts_clear ? (float)table->clear->high : -INFINITY;
    made->densest = table->densest / look->distance;
    made->densest_edge =
        layer->flags & (MV_CLIPPED | MV_RGB)
            ? made->densest
            : mv_table_densest_in(table, draft->grids[index]->faces) / look->distance;
    if ((layer->flags & MV_SHADED) &&
        reaches_faces(draft->grids[index], layer->flags & MV_RGB ? 3 : 1, table))
        layer->flags |= MV_FACED;
    mv_choose_way(made, draft->grids[index], table, draft->plan->scene->render.step,
                  mv_tolerance_for(draft, MV_TABLE_OF_MATTER));
}

/* Adds a slot's voxels, parameters and table to a hash. */
static uint64_t hash_slot(uint64_t hash, const mv_draft *draft, size_t slot) {
    const mv_table *table = &draft->tables[slot];
    if (draft->grids[slot])
        hash = MV_HASH(hash, draft->grids[slot]->serial);
    if (slot >= draft->plan->layer_count)
        hash = MV_HASH(hash, *mv_aide_in(draft, slot));
    return mv_hash_bytes(hash, table->pieces,
                         table->count * (size_t)table->channels * sizeof *table->pieces);
}

static uint64_t hash_opacity(const mv_draft *draft, size_t index) {
    const mv_plan_layer *made = &draft->plan->layers[index];
    mv_layer layer;
    memcpy(&layer, &made->layer, sizeof layer);
    memset(layer.color, 0, sizeof layer.color);
    memset(&layer.material, 0, sizeof layer.material);
    uint64_t hash = hash_slot(MV_HASH(0, layer), draft, index);
    hash = MV_HASH(MV_HASH(hash, made->box_to_world), made->look->distance);
    if (made->slice)
        hash = MV_HASH(MV_HASH(hash, made->slice_point), made->slice->plane.normal);
    for (int i = 0; i < layer.masks.count; i++)
        hash = hash_slot(hash, draft, mv_slot_of(draft, layer.masks.first + i));
    return layer.flags & MV_EDGED ? hash_slot(hash, draft, mv_slot_of(draft, layer.edges)) : hash;
}

bool mv_draft_layer(const mv_draft *draft, size_t index, size_t grid, mv_error *error) {
    const mv_plan *plan = draft->plan;
    mv_plan_layer *made = &plan->layers[index];
    mv_reading in = {
        draft, index,     &plan->scene->volumes[made->volume], &plan->assets->volumes[made->volume],
        grid,  made->look};
    if (!mv_read_own(in, made, error))
        return false;
    describe_cells(&made->layer, draft->grids[index]);
    describe_look(draft, index);
    describe_crop(draft, made, index);
    for (int c = 0; (made->layer.flags & MV_RGB) && c < (made->layer.sampler.alpha_aux ? 3 : 2);
         c++)
        describe_crop(draft, made, mv_slot_of(draft, made->layer.sampler.first_channel_aux + c));
    if (!mv_draft_aides(draft, index, error))
        return false;
    made->opacity_hash = hash_opacity(draft, index);
    return true;
}
