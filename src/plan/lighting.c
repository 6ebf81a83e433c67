/* Turns a scene's lights into the kernel's directional lights, with their grids of shadows and
 * ambient occlusion. */

#include "base/exact.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "plan/builder.h"
#include "plan/occluders.h"

/* The default radius of ambient occlusion, as a fraction of the mean side of the occluders'
 * grid. */
#define DEFAULT_OCCLUSION_RADIUS 0.12

typedef struct {
    mv_plan *plan;
    mv_occluders occluders;
} lighting_job;

/* Whether light grid number `grid` is needed. */
static bool is_wanted(const mv_scene_lights *lights, size_t grid) {
    return grid < lights->count ? lights->directional[grid].casts_shadows
                                : grid == lights->count && lights->occlusion > 0;
}

/* The inputs of one light grid, which are hashed for the cache. A shadow grid uses `from`; the grid
 * of ambient occlusion uses `radius` and `strength`. */
typedef struct {
    struct {
        size_t occluders_serial;
        mv_vec from;
        double radius, strength;
    } inputs;
    const mv_occluders *occluders;
} light_query;

static bool compute_light(const void *user, void *voxels, mv_error *error) {
    const light_query *query = user;
    return query->inputs.strength > 0
               ? mv_compute_ambient_occlusion(query->occluders, query->inputs.radius,
                                              query->inputs.strength, voxels, error)
               : mv_cast_shadow(query->occluders, query->inputs.from, voxels, error);
}

/* Fills light grid `index`. There is one for each light, then one for ambient occlusion. */
static bool fill_grid(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const lighting_job *job = user;
    const mv_scene_lights *lights = &job->plan->scene->lights;
    const mv_occluders *occluders = &job->occluders;
    mv_grid *grid = &job->plan->light_grids[index];
    if (!is_wanted(lights, index))
        return true;
    *grid = (mv_grid){{occluders->size[0], occluders->size[1], occluders->size[2]},
                      MV_UINT8,
                      .slope = 1,
                      .finite = {0, UINT8_MAX}};
    light_query query = {{.occluders_serial = occluders->serial}, occluders};
    if (index < lights->count) {
        query.inputs.from = lights->directional[index].from;
    } else {
        query.inputs.strength = lights->occlusion;
        query.inputs.radius =
            lights->occlusion_radius > 0
                ? lights->occlusion_radius
                : DEFAULT_OCCLUSION_RADIUS * occluders->cell * mv_cbrt((double)mv_grid_count(grid));
    }
    mv_computation wanted = {compute_light, &query, mv_grid_count(grid),
                             .input_hash = MV_HASH(0, query.inputs)};
    grid->voxels = mv_cache_compute(job->plan->assets->lease, &wanted, &grid->serial, error);
    return grid->voxels != NULL;
}

static bool fill_grids(mv_plan *plan, mv_error *error) {
    const mv_scene_lights *lights = &plan->scene->lights;
    if (plan->coarse) {
        memcpy(plan->light_grids, plan->coarse->light_grids, sizeof plan->light_grids);
        plan->light_origin = plan->coarse->light_origin;
        plan->light_cell = plan->coarse->light_cell;
        return true;
    }
    mv_bounds bounds = mv_plan_bounds(plan);
    bool any = false;
    for (size_t i = 0; i <= lights->count; i++)
        any |= is_wanted(lights, i);
    plan->light_origin = plan->assets->centre;
    plan->light_cell = plan->assets->radius;
    if (!any || mv_bounds_are_empty(bounds) ||
        !isnormal(mv_length(mv_sub(bounds.high, bounds.low))))
        return true;
    lighting_job job = {.plan = plan};
    bool ok = mv_occluders_measure(&job.occluders, plan, bounds, lights->resolution, error) &&
              mv_parallel_for(&plan->context, lights->count + 1, fill_grid, &job, error);
    plan->light_origin = job.occluders.origin;
    plan->light_cell = job.occluders.cell;

    return ok;
}

/* Appends an auxiliary layer for a light grid, and returns its index; -1 if the grid was not
 * needed. */
static int add_aux(mv_plan *plan, const mv_grid *grid) {
    if (!grid->voxels)
        return -1;
    mv_sampler *sampler = &plan->pools.aux_layers[plan->counts.aux_layers].sampler;
    mv_describe_sampler(sampler, grid, &(mv_tf_table){.scale = 1.0 / UINT8_MAX});
    sampler->grid = mv_plan_add_grid(plan, grid);
    return (int)plan->counts.aux_layers++;
}

bool mv_build_lighting(mv_plan *plan, mv_error *error) {
    const mv_scene_lights *lights = &plan->scene->lights;
    if (!lights->is_given || (!lights->count && lights->occlusion == 0 && lights->headlight == 1))
        return true;
    for (size_t i = 0; i < plan->layer_count; i++)
        if (!(plan->layers[i].layer.flags & (MV_SLICE | MV_PROJECTED)))
            plan->layers[i].layer.flags |= MV_LIT;
    if (!fill_grids(plan, error))
        return false;
    plan->counts.lights = lights->count;
    plan->pools.lights = mv_alloc(lights->count, sizeof *plan->pools.lights, error);
    if (!plan->pools.lights)
        return false;
    double total = lights->headlight;
    for (size_t i = 0; i < lights->count; i++) {
        const mv_scene_light *light = &lights->directional[i];
        plan->pools.lights[i].shadow = add_aux(plan, &plan->light_grids[i]);
        for (int c = 0; c < 3; c++) {
            plan->pools.lights[i].from[c] = (float)light->from.at[c];
            plan->pools.lights[i].color[c] = (float)(light->color[c] * light->strength);
        }
        total += light->strength;
    }
    plan->lighting = (mv_lighting){.light_count = (int)lights->count,
                                   .occlusion = add_aux(plan, &plan->light_grids[lights->count]),
                                   .headlight = (float)lights->headlight,
                                   .unshaded_gain = total > 1e-9 ? (float)(1 / total) : 0};
    return true;
}
