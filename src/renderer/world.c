#include "renderer/world.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cpu/isa.h"
#include "guess/guess.h"
#include "plan/centroid.h"
#include "plan/flat_scene.h"

static bool find_camera_to_world(mv_world *world, const mv_context *context, mv_affine *to_world,
                                 mv_error *error) {
    const mv_view_params *view = &world->scene.view;
    if (mv_panel_count(view) > 1)
        return mv_fail(error, "lights: one in the camera's space cannot turn with several "
                              "camera.views; give each view a panel");
    mv_fit fit = {{world->assets.centre}, .distance = 1};
    mv_panel panel;
    if ((view->camera.centroid.is_given &&
         !mv_locate_centroid(&world->scene, &world->assets, &view->camera.centroid, context,
                             fit.targets, error)) ||
        !mv_panels_resolve(&panel, view, &fit, error))
        return false;
    const mv_camera *camera = &panel.camera;
    *to_world = (mv_affine){
        .axis = {camera->right, mv_scale(camera->down, -1), mv_scale(camera->forward, -1)}};
    return true;
}

/* Takes the lights that turn with the camera to world space, where their shadows are cast. */
static bool turn_lights(mv_world *world, const mv_context *context, mv_error *error) {
    mv_scene_lights *lights = &world->scene.lights;
    mv_affine to_world = {0};
    bool has_camera = false;
    for (mv_scene_light *light = lights->directional; light < lights->directional + lights->count;
         light++) {
        if (!light->is_in_camera_space)
            continue;
        if (!has_camera && !find_camera_to_world(world, context, &to_world, error))
            return false;
        has_camera = true;
        light->from = mv_map_direction(&to_world, light->from);
    }
    return true;
}

static bool build(mv_world *world, const mv_context *context, const mv_world_options *options,
                  mv_error *error) {
    double start = mv_now_ms();
    mv_isa isa;
    if (!mv_choose_isa(NULL, &isa, error) ||
        !(world->assets.lease = mv_lease_open_with(
              context, options->sibling ? options->sibling->assets.lease : NULL, error)) ||
        (mv_needs_guess(&world->scene) &&
         !mv_complete_by_guess(&world->scene,
                               options->first ? options->first->scene.guess : options->guess,
                               world->assets.lease, context, error)) ||
        (world->scene.view.planes.is_given &&
         !mv_flatten_scene(&world->scene, world->assets.lease, error)) ||
        !mv_assets_load(&world->assets, &world->scene, world->assets.lease, context, error) ||
        !mv_assets_warn(&world->assets, &world->scene, context, error))
        return false;
    world->scene.view.camera.azimuth += options->turn;
    world->scene.view.camera.orbit = options->orbit;
    if (!turn_lights(world, context, error))
        return false;
    world->load_ms = mv_now_ms() - start;
    world->serial = mv_lease_serial(world->assets.lease);
    const mv_plan *first = options->first ? &options->first->plan : NULL;
    world->plan = (mv_plan){&world->scene,
                            &world->assets,
                            first ? &first->centre : options->centre,
                            isa.sample_opacity,
                            *context,
                            !options->never_skips,
                            first ? mv_plan_appearances(first) : options->animation,
                            .sample_slice = isa.sample_slice};
    return mv_plan_build(&world->plan, error);
}

mv_world *mv_world_create(const mv_context *context, mv_scene *scene,
                          const mv_world_options *options, mv_error *error) {
    MV_USE_C_LOCALE();
    mv_world *world = mv_alloc(1, sizeof *world, error);
    if (!world) {
        mv_scene_release(scene);
        return NULL;
    }
    world->scene = *scene;
    *scene = (mv_scene){0};
    atomic_init(&world->references, 1);
    bool ok = build(world, MV_WITH_REMARKS(context, &world->remarks), options, error);
    mv_remarks_log(&world->remarks, context);
    if (ok && mv_remarks_check(&world->remarks, error))
        return world;
    mv_world_release(world);
    return NULL;
}

static bool build_refined(mv_world *world, const mv_detail *details, const mv_cache_lease *sibling,
                          const mv_context *callers, mv_error *error) {
    double start = mv_now_ms();
    const mv_plan *coarse = &world->coarse->plan;
    /* The coarse world has made the remarks, and its log is only for its own making. */
    mv_context context = {callers->shared, .threads = callers->threads};
    mv_cache_lease *lease = mv_lease_open_with(&context, sibling, error);
    if (!lease || !mv_assets_refine(&world->assets, coarse->assets, coarse->scene, details, lease,
                                    &context, error))
        return false;
    world->load_ms = mv_now_ms() - start;
    world->serial = mv_lease_serial(lease);
    world->plan = (mv_plan){coarse->scene,
                            &world->assets,
                            &coarse->centre,
                            coarse->sample_opacity,
                            context,
                            coarse->skips,
                            mv_plan_appearances(coarse),
                            coarse->sample_slice,
                            .coarse = coarse};
    return mv_plan_build(&world->plan, error);
}

mv_world *mv_world_refine(mv_world *coarse, const mv_detail *details, const mv_cache_lease *sibling,
                          const mv_context *context, mv_error *error) {
    mv_world *world = mv_alloc(1, sizeof *world, error);
    if (!world)
        return NULL;
    atomic_init(&world->references, 1);
    world->coarse = mv_world_retain(coarse);
    if (build_refined(world, details, sibling, context, error))
        return world;
    mv_world_release(world);
    return NULL;
}

mv_world *mv_world_retain(mv_world *world) {
    atomic_fetch_add(&world->references, 1);
    return world;
}

// NOLINTNEXTLINE(misc-no-recursion): a coarse world has no coarser one
void mv_world_release(mv_world *world) {
    if (!world || atomic_fetch_sub(&world->references, 1) > 1)
        return;
    mv_plan_release(&world->plan);
    mv_assets_release(&world->assets);
    mv_scene_release(&world->scene);
    mv_remarks_release(&world->remarks);
    mv_world_release(world->coarse);
    free(world);
}
