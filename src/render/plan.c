#include "render/plan.h"

#include <limits.h>
#include <stdlib.h>

#include "base/hashes.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "render/content.h"
#include "render/draft.h"

static size_t look_count(const mv_plan *plan) {
    return plan->scene->volume_count + plan->scene->slice_count;
}

static const mv_scene_slice *slice_of(const mv_plan *plan, size_t look) {
    const mv_scene *scene = plan->scene;
    return look < scene->volume_count ? NULL : &scene->slices[look - scene->volume_count];
}

static size_t volume_of(const mv_plan *plan, size_t look) {
    return slice_of(plan, look) ? slice_of(plan, look)->volume.index : look;
}

static bool blame_look(const mv_plan *plan, size_t look, mv_error *error) {
    if (!slice_of(plan, look))
        return mv_blame_volume(plan->scene, look, error);
    return mv_error_context(error, "slices[%zu]", look - plan->scene->volume_count);
}

/* The look that the film has in its place, if that is of the same kind. */
static const mv_look *film_look(const mv_plan *plan, size_t index) {
    const mv_film_looks *film = &plan->film;
    if (film->volume_count != plan->scene->volume_count || index >= film->count)
        return NULL;
    const mv_look *look = &film->looks[index];
    mv_mode mode = plan->assets->volumes[volume_of(plan, index)].mode;
    bool is_alike = slice_of(plan, index) ? (look->mode == MV_MODE_RGB) == (mode == MV_MODE_RGB)
                                          : look->mode == mode;
    return is_alike && look->color.count && !look->is_blank ? look : NULL;
}

mv_film_looks mv_plan_film_looks(const mv_plan *plan) {
    return (mv_film_looks){plan->looks, plan->scene->volume_count, look_count(plan),
                           plan->film.data_changes};
}

typedef struct {
    const mv_plan *plan;
    const mv_company *companies;
} looking;

static bool resolve_look(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const looking *job = user;
    const mv_plan *plan = job->plan;
    size_t v = volume_of(plan, index);
    mv_look_source source = {
        &plan->scene->volumes[v],
        &plan->assets->volumes[v],
        job->companies[v],
        film_look(plan, index),
        plan->scene->unit_mm,
        MV_WITH_THREADS(&plan->context, look_count(plan) > 8 ? 1 : plan->context.threads),
        plan->assets->loan};
    bool ok = slice_of(plan, index) ? mv_look_resolve_slice(&plan->looks[index],
                                                            slice_of(plan, index), &source, error)
                                    : !(source.volume->is_visible || source.asset->paints) ||
                                          mv_look_resolve(&plan->looks[index], &source, error);
    return ok || blame_look(plan, index, error);
}

bool mv_plan_resolve_looks(mv_plan *plan, mv_error *error) {
    plan->looks = mv_alloc(look_count(plan), sizeof *plan->looks, error);
    mv_company *companies =
        mv_companies(plan->scene, plan->assets, plan->film.data_changes, &plan->context, error);
    bool ok = plan->looks && companies &&
              mv_parallel_for(&plan->context, look_count(plan), resolve_look,
                              &(looking){plan, companies}, error);
    free(companies);
    return ok;
}

static size_t layers_for(const mv_plan *plan, size_t look) {
    const mv_asset *asset = &plan->assets->volumes[volume_of(plan, look)];
    if (!slice_of(plan, look) && !plan->scene->volumes[look].is_visible)
        return 0;
    return asset->mode == MV_MODE_LABELS ? asset->grid_count : 1;
}

static mv_plan_layer place_layer(const mv_plan *plan, size_t look) {
    const mv_asset *asset = &plan->assets->volumes[volume_of(plan, look)];
    mv_plan_layer made = {.volume = volume_of(plan, look),
                          .look = &plan->looks[look],
                          .slice = slice_of(plan, look),
                          .box_to_world = asset->box_to_world,
                          .size = asset->size,
                          .fineness = 1};
    mv_inverse_rows(&made.box_to_world, made.rows);
    if (made.slice)
        made.slice_point = mv_slice_point(made.slice, plan->assets);
    return made;
}

static bool list_layers(mv_plan *plan, mv_error *error) {
    size_t count = 0;
    for (size_t look = 0; look < look_count(plan); look++)
        count += layers_for(plan, look);
    plan->layers = mv_alloc(count, sizeof *plan->layers, error);
    if (!plan->layers)
        return false;
    int slices = 0;
    for (size_t look = 0; look < look_count(plan); look++) {
        for (size_t g = 0; g < layers_for(plan, look); g++) {
            mv_plan_layer *made = &plan->layers[plan->layer_count++];
            *made = place_layer(plan, look);
            made->layer.rank = made->slice ? slices++ : 0;
            mv_draft_count_aides(plan, made);
        }
    }
    if (plan->counts.aides > INT_MAX / 2)
        return mv_fail(error, "the scene's masks have too many layers in all");
    plan->pools.aides = mv_alloc(plan->counts.aides + MV_COUNT(plan->light_grids),
                                 sizeof *plan->pools.aides, error);
    return plan->pools.aides && mv_reserve_cuts(plan, error);
}

static bool draft_layer(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const mv_draft *draft = user;
    const mv_plan_layer *layers = draft->plan->layers;
    size_t first = index;
    while (first && layers[first - 1].look == layers[index].look)
        first--;
    return mv_draft_layer(draft, index, index - first, error) ||
           blame_look(draft->plan, (size_t)(layers[index].look - draft->plan->looks), error);
}

static bool make_layers(mv_plan *plan, mv_error *error) {
    size_t slots = plan->layer_count + plan->counts.aides;
    mv_draft draft = {plan, (const mv_grid **)mv_alloc(slots, sizeof(mv_grid *), error),
                      mv_alloc(slots, sizeof(mv_table), error)};
    bool ok = draft.grids && draft.tables &&
              mv_parallel_for(&plan->context, plan->layer_count, draft_layer, &draft, error) &&
              mv_draft_pool(&draft, error);
    for (size_t i = 0; draft.tables && i < slots; i++)
        mv_table_release(&draft.tables[i]);
    free((void *)draft.grids);
    free(draft.tables);
    return ok;
}

static bool lacks_point(const mv_clip *clip) {
    for (size_t i = 0; i < clip->count; i++)
        if (!clip->planes[i].point.is_given)
            return true;
    return false;
}

/* Clips go through it, so with a fit to the content it is that of what shows without them. */
static bool find_centre(mv_plan *plan, mv_error *error) {
    plan->centre = plan->first ? plan->first->centre : plan->assets->centre;
    bool is_needed = lacks_point(&plan->scene->clip);
    for (size_t i = 0; i < plan->layer_count; i++)
        is_needed |= lacks_point(&mv_cuts_of(plan, &plan->layers[i])->clip);
    if (plan->first || !is_needed || !plan->scene->view.camera.fits_content)
        return true;
    mv_place_cuts(plan, false);
    mv_content content;
    bool ok = mv_content_find(&content, plan, error);
    if (content.count)
        plan->centre = content.centre;

    return ok;
}

/* A ray stops at each see-through surface. With many, it pays not to seek them all again then. */
static void choose_to_remember(mv_plan *plan) {
    enum { FEWEST_WORTH_IT = 6 };
    size_t count = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        count += (plan->layers[i].layer.flags & MV_ISOSURFACE) && plan->layers[i].layer.opacity < 1;
    for (size_t i = 0; count >= FEWEST_WORTH_IT && i < plan->layer_count; i++)
        if (plan->layers[i].layer.flags & MV_ISOSURFACE)
            plan->layers[i].layer.flags |= MV_REMEMBERED;
}

bool mv_plan_build(mv_plan *plan, mv_error *error) {
    if (!mv_plan_resolve_looks(plan, error) || !list_layers(plan, error) ||
        !make_layers(plan, error) || !find_centre(plan, error))
        return false;
    choose_to_remember(plan);
    mv_place_cuts(plan, true);
    return mv_plan_light(plan, error);
}

mv_frame mv_plan_pools(const mv_plan *plan) {
    return (mv_frame){.pools = plan->pools, .grids = plan->host_grids, .lighting = plan->lighting};
}

uint64_t mv_plan_opacity_hash(const mv_plan *plan, mv_flags only) {
    uint64_t hash = 0;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *planned = &plan->layers[i];
        mv_share cuts = planned->layer.cuts;
        if (only && !(planned->layer.flags & only))
            continue;
        hash = MV_HASH(MV_HASH(hash, planned->opacity_hash), planned->shown);
        hash =
            mv_hash_bytes(hash, plan->pools.cuts + cuts.first, (size_t)cuts.count * sizeof(mv_cut));
    }
    return hash;
}

mv_bounds mv_plan_bounds(const mv_plan *plan) {
    mv_bounds all = mv_no_bounds;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *layer = &plan->layers[i];
        if (mv_bounds_are_empty(layer->shown))
            continue;
        mv_bounds_join(&all, mv_map_bounds(&layer->box_to_world, layer->shown));
    }
    return all;
}

void mv_plan_release(mv_plan *plan) {
    for (size_t i = 0; plan->looks && i < look_count(plan); i++)
        mv_look_release(&plan->looks[i]);
    free(plan->looks);
    free(plan->layers);
    free((void *)plan->grids);
    free(plan->host_grids);
#define FREE_POOL(type, name) free(plan->pools.name);
    MV_POOLS(FREE_POOL)
    *plan = (mv_plan){0};
}
