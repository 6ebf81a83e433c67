/* The steps that build a plan, in their order. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "plan/builder.h"
#include "plan/content.h"
#include "plan/flat_scene.h"
#include "plan/geometry_layer.h"

static size_t appearance_count(const mv_plan *plan) {
    return mv_first_slice_number(plan->scene) + plan->scene->slice_count;
}

static const mv_scene_slice *slice_of(const mv_plan *plan, size_t appearance) {
    size_t first = mv_first_slice_number(plan->scene);
    return appearance < first ? NULL : &plan->scene->slices[appearance - first];
}

static size_t volume_of(const mv_plan *plan, size_t appearance) {
    return slice_of(plan, appearance) ? slice_of(plan, appearance)->volume.index : appearance;
}

static const mv_geometry_asset *geometry_asset_of(const mv_plan *plan, size_t appearance) {
    return mv_geometry_at(plan->scene, appearance)
               ? &plan->assets->geometry[appearance - plan->scene->volume_count]
               : NULL;
}

static bool add_appearance_context(const mv_plan *plan, size_t appearance, mv_error *error) {
    if (!slice_of(plan, appearance))
        return mv_volume_error_context(plan->scene, appearance, error);
    return mv_error_context(error, "slices[%zu]", appearance - mv_first_slice_number(plan->scene));
}

/* The appearance that the animation has fixed for this volume or slice; NULL if there is none, or
 * if it is blank, unresolved (which leaves its distance 0) or for another mode. */
static const mv_appearance *animation_appearance(const mv_plan *plan, size_t index) {
    const mv_animation_appearances *animation = &plan->animation;
    if (animation->volume_count != mv_first_slice_number(plan->scene) || index >= animation->count)
        return NULL;
    const mv_appearance *appearance = &animation->appearances[index];
    mv_mode mode = mv_asset_at(plan->assets, volume_of(plan, index))->mode;
    bool is_alike = slice_of(plan, index)
                        ? (appearance->mode == MV_MODE_RGB) == (mode == MV_MODE_RGB)
                        : appearance->mode == mode;
    return is_alike && appearance->distance > 0 && !appearance->is_blank ? appearance : NULL;
}

mv_animation_appearances mv_plan_appearances(const mv_plan *plan) {
    return (mv_animation_appearances){plan->appearances, mv_first_slice_number(plan->scene),
                                      appearance_count(plan)};
}

static bool resolve_appearance(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const mv_plan *plan = user;
    size_t v = volume_of(plan, index);
    const mv_scene_geometry *item = mv_geometry_at(plan->scene, index);
    mv_appearance_source source = {
        item ? NULL : &plan->scene->volumes[v],
        mv_asset_at(plan->assets, v),
        animation_appearance(plan, index),
        plan->scene->unit_mm,
        MV_WITH_THREADS(&plan->context, appearance_count(plan) > 8 ? 1 : plan->context.threads),
        plan->assets->lease};
    if (item)
        return !item->is_visible ||
               mv_appearance_resolve_geometry(&plan->appearances[index], item,
                                              index - plan->scene->volume_count,
                                              geometry_asset_of(plan, index), &source, error) ||
               add_appearance_context(plan, index, error);
    bool ok = slice_of(plan, index)
                  ? mv_appearance_resolve_slice(&plan->appearances[index], slice_of(plan, index),
                                                &source, error)
                  : !(source.volume->is_visible || source.asset->is_color_source) ||
                        mv_appearance_resolve(&plan->appearances[index], &source, error);
    if (ok && plan->scene->view.planes.is_given)
        mv_flatten_appearance(&plan->appearances[index], source.volume);
    return ok || add_appearance_context(plan, index, error);
}

bool mv_plan_resolve_appearances(mv_plan *plan, mv_error *error) {
    plan->appearances = mv_alloc(appearance_count(plan), sizeof *plan->appearances, error);
    bool ok = plan->appearances && mv_parallel_for(&plan->context, appearance_count(plan),
                                                   resolve_appearance, plan, error);

    /* A range may outlive this plan: in a printed scene, or in other frames of an animation. */
    return mv_lease_check_files(plan->assets->lease, &plan->context, error) && ok;
}

static size_t layers_for(const mv_plan *plan, size_t appearance) {
    if (geometry_asset_of(plan, appearance))
        return mv_geometry_at(plan->scene, appearance)->is_visible &&
               geometry_asset_of(plan, appearance)->shape->primitive_count;
    const mv_asset *asset = &plan->assets->volumes[volume_of(plan, appearance)];
    if (!slice_of(plan, appearance) && !plan->scene->volumes[appearance].is_visible)
        return 0;
    size_t isovalues = plan->appearances[appearance].isovalue_count;
    return asset->mode == MV_MODE_LABELS ? asset->grid_count : isovalues ? isovalues : 1;
}

static mv_plan_layer place_layer(const mv_plan *plan, size_t appearance) {
    const mv_asset *asset = mv_asset_at(plan->assets, volume_of(plan, appearance));
    mv_plan_layer planned = {.volume = volume_of(plan, appearance),
                             .appearance = &plan->appearances[appearance],
                             .slice = slice_of(plan, appearance),
                             .geometry = mv_geometry_at(plan->scene, appearance),
                             .geometry_asset = geometry_asset_of(plan, appearance),
                             .box_to_world = asset->box_to_world,
                             .size = asset->size,
                             .crop.high = asset->size,
                             .oversampling = 1};
    if (planned.geometry) {
        planned.layer.flags = mv_geometry_flags(planned.geometry, planned.geometry_asset);
    } else {
        planned.box_to_world = mv_grid_to_world(asset, asset->grid);
        planned.size = mv_vec_of_size(asset->grid->size);
        planned.crop = mv_bounds_in_grid(
            asset, asset->grid, mv_cropped_bounds(asset, &mv_clipping_of(plan, &planned)->crop));
    }
    mv_inverse_rows(&planned.box_to_world, planned.world_to_box);
    if (planned.slice)
        planned.slice_point = mv_slice_point(planned.slice, asset);
    return planned;
}

static bool list_layers(mv_plan *plan, mv_error *error) {
    size_t count = 0;
    for (size_t appearance = 0; appearance < appearance_count(plan); appearance++)
        count += layers_for(plan, appearance);
    plan->layers = mv_alloc(count, sizeof *plan->layers, error);
    if (!plan->layers)
        return false;
    int slices = 0;
    for (size_t appearance = 0; appearance < appearance_count(plan); appearance++) {
        for (size_t g = 0; g < layers_for(plan, appearance); g++) {
            mv_plan_layer *planned = &plan->layers[plan->layer_count++];
            *planned = place_layer(plan, appearance);
            if (planned->appearance->isovalue_count)
                planned->isovalue = planned->appearance->isovalues[g];
            planned->layer.rank = planned->slice ? slices++ : 0;
            mv_reserve_aux_layers(plan, planned);
        }
    }
    if (plan->counts.aux_layers > INT_MAX / 2)
        return mv_fail(error, "the scene's masks have too many layers in all");
    plan->pools.aux_layers = mv_alloc(plan->counts.aux_layers + MV_COUNT(plan->light_grids),
                                      sizeof *plan->pools.aux_layers, error);
    return plan->pools.aux_layers && mv_reserve_clip_planes(plan, error);
}

static bool build_layer(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const mv_plan_builder *builder = user;
    const mv_plan_layer *layers = builder->plan->layers;
    size_t first = index;
    while (first && layers[first - 1].appearance == layers[index].appearance &&
           layers[index].appearance->mode == MV_MODE_LABELS)
        first--;
    return mv_build_layer(builder, index, index - first, error) ||
           add_appearance_context(builder->plan,
                                  (size_t)(layers[index].appearance - builder->plan->appearances),
                                  error);
}

static bool make_layers(mv_plan *plan, mv_error *error) {
    size_t slots = plan->layer_count + plan->counts.aux_layers;
    mv_plan_builder builder = {plan, (const mv_grid **)mv_alloc(slots, sizeof(mv_grid *), error),
                               mv_alloc(slots, sizeof(mv_tf_table), error)};
    bool ok = builder.grids && builder.tables &&
              mv_parallel_for(&plan->context, plan->layer_count, build_layer, &builder, error) &&
              mv_fill_pools(&builder, error) && mv_pool_blocks(&builder, error);
    plan->tables = builder.tables;
    plan->table_count = builder.tables ? slots : 0;
    free((void *)builder.grids);
    return ok;
}

static bool lacks_point(const mv_clip *clip) {
    for (size_t i = 0; i < clip->count; i++)
        if (!clip->planes[i].point.is_given)
            return true;
    return false;
}

/* Finds the centre, which clip planes without a `point` pass through. With a fit to the content it
 * is therefore the centre of what shows before the `clip` keys are applied. */
static bool find_centre(mv_plan *plan, mv_error *error) {
    plan->centre = plan->fixed_centre ? *plan->fixed_centre : plan->assets->centre;
    bool is_needed = lacks_point(&plan->scene->clip);
    for (size_t i = 0; i < plan->layer_count; i++)
        is_needed |= lacks_point(&mv_clipping_of(plan, &plan->layers[i])->clip);
    if (plan->fixed_centre || !is_needed || !plan->scene->view.camera.fits_content)
        return true;
    mv_place_clip_planes(plan, false);
    mv_content_hull content;
    bool ok = mv_content_find(&content, plan, error);
    if (content.count)
        plan->centre = content.centre;

    return ok;
}

/* A ray stops at each see-through isosurface. With many of them, caching each one's next crossing
 * is cheaper than searching them all again at every stop. */
static void choose_crossing_cache(mv_plan *plan) {
    enum { FEWEST_WORTH_IT = 6 };
    size_t count = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        count += (plan->layers[i].layer.flags & MV_ISOSURFACE) && plan->layers[i].layer.opacity < 1;
    for (size_t i = 0; count >= FEWEST_WORTH_IT && i < plan->layer_count; i++)
        if (plan->layers[i].layer.flags & MV_ISOSURFACE)
            plan->layers[i].layer.flags |= MV_CACHES_CROSSINGS;
}

bool mv_plan_build(mv_plan *plan, mv_error *error) {
    if (!mv_plan_resolve_appearances(plan, error) || !list_layers(plan, error) ||
        !make_layers(plan, error) || !find_centre(plan, error))
        return false;
    choose_crossing_cache(plan);
    mv_place_clip_planes(plan, true);
    return mv_build_lighting(plan, error);
}

void mv_plan_release(mv_plan *plan) {
    for (size_t i = 0; plan->appearances && i < appearance_count(plan); i++)
        mv_appearance_release(&plan->appearances[i]);
    free(plan->appearances);
    for (size_t i = 0; i < plan->layer_count; i++)
        free(plan->layers[i].byte_grids);
    free(plan->layers);
    for (size_t i = 0; i < plan->table_count; i++)
        mv_tf_table_release(&plan->tables[i]);
    free(plan->tables);
    free((void *)plan->grids);
    free(plan->host_grids);
    free(plan->nodes);
    free(plan->blocks);
#define FREE_POOL(type, name) free(plan->pools.name);
    MV_POOLS(FREE_POOL)
    *plan = (mv_plan){0};
}
