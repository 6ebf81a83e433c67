#include "plan/occluders.h"

#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "plan/content.h"
#include "plan/geometry_layer.h"

/* MARGIN is in cells around the bounds. SUBSAMPLES is the number of opacity samples along each side
 * of a cell. */
enum { MARGIN = 3, SUBSAMPLES = 2 };

/* The largest optical depth that one sample may give, measured as if its medium filled the cell.
 * With no limit, a cell that an opaque medium merely touches would be opaque, and shadows would
 * have steps. */
#define MAX_SAMPLE_DEPTH 6.0f

typedef struct {
    const mv_occluders *grid;
    const mv_plan *plan;
    float *depths;
} occluder_job;

static void size_grid(mv_occluders *grid, mv_bounds bounds, int resolution) {
    mv_vec sides = mv_sub(bounds.high, bounds.low);
    double longest = fmax(fmax(sides.x, sides.y), sides.z);
    mv_vec proportions = mv_scale(sides, 1 / longest);
    grid->cell = longest *
                 fmax(mv_cbrt(fmax(proportions.x * proportions.y * proportions.z, 1e-9)), 0.25) /
                 resolution;
    for (int a = 0; a < 3; a++) {
        grid->size[a] = (size_t)ceil(sides.at[a] / grid->cell) + 2 * (size_t)MARGIN;
        grid->origin.at[a] = bounds.low.at[a] - MARGIN * grid->cell;
    }
}

/* The factor from the result of an opacity query to the optical depth across a cell. An isosurface
 * is two samples thick. */
static float depth_factor(const mv_plan_layer *layer, double cell) {
    if (!(layer->layer.flags & MV_ISOSURFACE))
        return (float)fmin(cell / layer->appearance->distance, 1e12);
    double alpha = layer->layer.opacity;
    return alpha > 0 ? (float)(-SUBSAMPLES / 2.0 * mv_ln(fmax(1 - alpha, 1e-6)) / alpha) : 0;
}

/* Adds one layer's optical depths to slab `z` of the grid. `amounts` is scratch space for a row. */
static void measure_layer(const occluder_job *job, const mv_plan_layer *planned, size_t z,
                          float *amounts) {
    const mv_occluders *grid = job->grid;
    mv_bounds bounds = mv_map_bounds(&planned->box_to_world, planned->visible_bounds);
    size_t first[3], end[3];
    for (int a = 0; a < 3; a++) {
        double last = (double)grid->size[a] - 1;
        first[a] = (size_t)mv_clamp((bounds.low.at[a] - grid->origin.at[a]) / grid->cell, 1, last);
        end[a] =
            (size_t)mv_clamp((bounds.high.at[a] - grid->origin.at[a]) / grid->cell + 1, 1, last);
    }
    if (z < first[2] || z >= end[2])
        return;
    mv_affine map; /* from a sample's indices to the layer's box */
    for (int r = 0; r < 3; r++) {
        for (int a = 0; a < 3; a++)
            map.axis[a].at[r] = planned->world_to_box[r].at[a] * grid->cell / SUBSAMPLES;
        map.origin.at[r] =
            mv_dot(planned->world_to_box[r], mv_sub(grid->origin, planned->box_to_world.origin));
    }
    mv_kernel_params params = mv_plan_kernel_params(job->plan);
    mv_layer layer = mv_layer_for_queries(planned);
    float gain = depth_factor(planned, grid->cell);
    for (size_t k = SUBSAMPLES * z; k < SUBSAMPLES * (z + 1); k++) {
        for (size_t j = SUBSAMPLES * first[1]; j < SUBSAMPLES * end[1]; j++) {
            mv_vec start =
                mv_vec_of((double)(SUBSAMPLES * first[0]) + 0.5, (double)j + 0.5, (double)k + 0.5);
            mv_opacity_query row = mv_opacity_query_of(mv_map_point(&map, start), map.axis,
                                                       (int)(SUBSAMPLES * (end[0] - first[0])));
            job->plan->sample_opacity(&params, &layer, &row, amounts);
            float *depths =
                job->depths + (z * grid->size[1] + j / SUBSAMPLES) * grid->size[0] + first[0];
            for (int i = 0; i < row.count; i++) {
                float depth = amounts[i] * gain;
                depths[i / SUBSAMPLES] += (depth < MAX_SAMPLE_DEPTH ? depth : MAX_SAMPLE_DEPTH) /
                                          (SUBSAMPLES * SUBSAMPLES * SUBSAMPLES);
            }
        }
    }
}

static bool casts_shadows(const mv_plan_layer *layer) {
    return (layer->layer.flags & MV_LIT) && !mv_bounds_are_empty(layer->visible_bounds);
}

static bool measure_slab(void *user, size_t z, int worker, mv_error *error) {
    (void)worker;
    const occluder_job *job = user;
    /* A fresh page that is read before it is written faults twice, and then stalls all cores. */
    size_t cells = job->grid->size[0] * job->grid->size[1];
    memset(job->depths + z * cells, 0, cells * sizeof *job->depths);
    float *amounts =
        mv_alloc(SUBSAMPLES * job->grid->size[0] + MV_POOL_PADDING, sizeof *amounts, error);
    for (size_t i = 0; amounts && i < job->plan->layer_count; i++) {
        const mv_plan_layer *layer = &job->plan->layers[i];
        if (casts_shadows(layer) && !layer->geometry)
            measure_layer(job, layer, z, amounts);
    }
    free(amounts);
    return amounts != NULL;
}

typedef struct {
    const occluder_job *job;
    double gain; /* from an area to an optical depth */
} surface_splat;

/* Spreads a piece of a surface over the eight cells around it. */
static void splat(void *user, mv_vec point, double area) {
    const surface_splat *surface = user;
    const mv_occluders *grid = surface->job->grid;
    size_t first = 0, strides[3] = {1, grid->size[0], grid->size[0] * grid->size[1]};
    double weights[3][2];
    for (int a = 0; a < 3; a++) {
        double at = mv_clamp((point.at[a] - grid->origin.at[a]) / grid->cell - 0.5, 1,
                             (double)grid->size[a] - 3);
        first += (size_t)at * strides[a];
        weights[a][1] = at - (double)(size_t)at;
        weights[a][0] = 1 - weights[a][1];
    }
    for (size_t c = 0; c < 8; c++)
        surface->job->depths[first + (c & 1) + (c >> 1 & 1) * strides[1] + (c >> 2) * strides[2]] +=
            (float)(area * surface->gain * weights[0][c & 1] * weights[1][c >> 1 & 1] *
                    weights[2][c >> 2]);
}

/* Light that crosses a wide surface is dimmed as by its opacity. A sphere or a tube that is thinner
 * than a cell takes away only the light that meets it, over a quarter of its area. */
static void measure_geometry(const occluder_job *job, const mv_plan_layer *layer) {
    double cell = job->grid->cell, passed = 1 - layer->layer.opacity;
    double wide = fmin(-mv_ln(fmax(passed, 1e-6)), MAX_SAMPLE_DEPTH),
           thin = (1 - passed * passed) / 4;
    double width =
        layer->layer.flags & MV_TRIANGLES ? 1 : fmin(layer->geometry_asset->radius / cell, 1);
    surface_splat surface = {job, (thin + width * width * (wide - thin)) / (cell * cell)};
    mv_sample_surface(job->plan, layer, cell / SUBSAMPLES, splat, &surface);
}

static bool compute_depths(const void *user, void *depths, mv_error *error) {
    occluder_job job = *(const occluder_job *)user;
    job.depths = depths;
    if (!mv_parallel_for(&job.plan->context, job.grid->size[2], measure_slab, &job, error))
        return false;
    for (const mv_plan_layer *layer = job.plan->layers;
         layer < job.plan->layers + job.plan->layer_count; layer++)
        if (casts_shadows(layer) && layer->geometry)
            measure_geometry(&job, layer);
    return true;
}

bool mv_occluders_measure(mv_occluders *grid, const mv_plan *plan, mv_bounds bounds, int resolution,
                          mv_error *error) {
    size_grid(grid, bounds, resolution);
    grid->context = &plan->context;
    uint64_t hash = MV_HASH(MV_HASH(mv_plan_opacity_hash(plan, MV_LIT), bounds), resolution);
    mv_computation wanted = {compute_depths, &(occluder_job){grid, .plan = plan},
                             grid->size[0] * grid->size[1] * grid->size[2] * sizeof(float),
                             .input_hash = hash};
    grid->depths = mv_cache_compute(plan->assets->lease, &wanted, &grid->serial, error);
    return grid->depths != NULL;
}
