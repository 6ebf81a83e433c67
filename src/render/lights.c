/* A scene's lights, as lamps and as grids of the light that arrives. */
#include <stdlib.h>

#include "base/exact.h"
#include "base/parallel.h"
#include "render/draft.h"
#include "render/occluders.h"

#define USUAL_RADIUS 0.12 /* of occlusion, as a share of the side of what shows */

typedef struct {
    mv_plan *plan;
    mv_occluders occluders;
} lighting;

static bool is_wanted(const mv_scene_lights *lights, size_t grid) {
    return grid < lights->count ? lights->directional[grid].casts_shadows
                                : grid == lights->count && lights->occlusion > 0;
}

/* One for each lamp, then that of occlusion. */
static bool fill_grid(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    const lighting *job = context;
    const mv_scene_lights *lights = &job->plan->scene->lights;
    const mv_occluders *matter = &job->occluders;
    mv_grid *grid = &job->plan->light_grids[index];
    if (!is_wanted(lights, index))
        return true;
    *grid = (mv_grid){{matter->size[0], matter->size[1], matter->size[2]},
                      MV_UINT8,
                      .slope = 1,
                      .finite = {0, UINT8_MAX}};
    if (!mv_buffer_create(&grid->copy, mv_grid_count(grid), error))
        return false;
    grid->voxels = grid->copy.bytes;
    if (index < lights->count)
        return mv_cast_shadow(matter, lights->directional[index].from, grid->copy.bytes, error);
    double radius = lights->occlusion_radius > 0
                        ? lights->occlusion_radius
                        : USUAL_RADIUS * matter->cell * mv_cbrt((double)mv_grid_count(grid));
    return mv_occlude(matter, radius, lights->occlusion, grid->copy.bytes, error);
}

static bool fill_grids(mv_plan *plan, mv_error *error) {
    const mv_scene_lights *lights = &plan->scene->lights;
    mv_bounds bounds = mv_plan_bounds(plan);
    bool any = false;
    for (size_t i = 0; i <= lights->count; i++)
        any |= is_wanted(lights, i);
    plan->light_origin = plan->assets->centre;
    plan->light_cell = plan->assets->radius;
    if (!any || mv_bounds_are_empty(bounds) ||
        !isnormal(mv_length(mv_sub(bounds.high, bounds.low))))
        return true;
    lighting job = {.plan = plan};
    bool ok = mv_occluders_measure(&job.occluders, plan, bounds, lights->resolution, error) &&
              mv_parallel_for(plan->threads, lights->count + 1, fill_grid, &job, error);
    plan->light_origin = job.occluders.origin;
    plan->light_cell = job.occluders.cell;
    free(job.occluders.depths);
    return ok;
}

static int add_aide(mv_plan *plan, const mv_grid *grid) {
    if (!grid->voxels)
        return -1;
    mv_layer *layer = &plan->aides[plan->aide_count].layer;
    mv_describe_voxels(layer, grid, &(mv_table){.scale = 1.0 / UINT8_MAX});
    layer->grid = mv_plan_add_grid(plan, grid);
    return (int)plan->aide_count++;
}

bool mv_plan_light(mv_plan *plan, mv_error *error) {
    const mv_scene_lights *lights = &plan->scene->lights;
    if (!lights->is_given || (!lights->count && lights->occlusion == 0 && lights->headlight == 1))
        return true;
    for (size_t i = 0; i < plan->layer_count; i++)
        if (!(plan->layers[i].layer.flags & (MV_SLICE | MV_PROJECTED)))
            plan->layers[i].layer.flags |= MV_LIT;
    if (!fill_grids(plan, error))
        return false;
    double total = lights->headlight;
    for (size_t i = 0; i < lights->count; i++) {
        const mv_scene_light *light = &lights->directional[i];
        plan->lamps[i].shadow = add_aide(plan, &plan->light_grids[i]);
        for (int c = 0; c < 3; c++) {
            plan->lamps[i].from[c] = (float)light->from.at[c];
            plan->lamps[i].color[c] = (float)(light->color[c] * light->strength);
        }
        total += light->strength;
    }
    plan->lighting = (mv_lighting){.lamp_count = (int)lights->count,
                                   .occlusion = add_aide(plan, &plan->light_grids[lights->count]),
                                   .headlight = (float)lights->headlight,
                                   .unshaded_gain = total > 1e-9 ? (float)(1 / total) : 0};
    return true;
}
