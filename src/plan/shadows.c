/* Shadows and ambient occlusion, by sweeps through the grid of occluders. The light at each cell
 * follows from that at its neighbours, so the cost is a few operations for each cell and direction,
 * and there is no noise. */
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/exact.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "plan/occluders.h"

/* A flat surface blocks 9 of the 26 directions to a cell's neighbours, and distant occluders count
 * for less. So FLAT_BLOCKED blocked directions mean no occlusion, and FULLY_BLOCKED more than that
 * mean full occlusion. */
#define FLAT_BLOCKED 8.0f
#define FULLY_BLOCKED 13.0f

/* e^-depth, to within 0.005. */
static inline float approx_transmittance(float depth) {
    return 1 / (1 + depth * (1 + depth * (0.5f + depth * (0.13f + depth * 0.075f))));
}

static inline uint8_t to_byte(float fraction) {
    return (uint8_t)(255 * (fraction < 0 ? 0 : fraction > 1 ? 1 : fraction) + 0.5f);
}

/* The rows of light rays that one thread takes through the grid. */
enum { BAND_ROWS = 16 };

/* Parallel light rays, one cell apart, that cross the grid a slab of cells at a time. There is one
 * through each cell of the first slab, and more beside those for the rays that enter from the
 * side. */
typedef struct {
    size_t size[3], stride[3]; /* of the grid: the two axes within a slab, then the sweep's */
    double drift[2];  /* how far a ray moves sideways from one slab to the next, in cells */
    size_t count[2];  /* of rays, along the two axes within a slab */
    bool is_reversed; /* the light comes from the last slab */
    float length;     /* of a ray's path through a slab, in cells */
    const float *depths;
    uint8_t *visibility;
} beam;

static inline float bilerp(const float *corner, size_t stride_u, size_t stride_v, float u,
                           float v) {
    float near = corner[0] + u * (corner[stride_u] - corner[0]);
    float far = corner[stride_v] + u * (corner[stride_u + stride_v] - corner[stride_v]);
    return near + v * (far - near);
}

/* Takes a band of rays across the slab that has `passed` others between it and the light: writes
 * the light that arrives at each cell, then attenuates the rays. `band` has the fraction of its
 * light that each ray still has, for the rows from `first_row` to BAND_ROWS further, inclusive. */
static void cross_slab(const beam *rays, size_t passed, size_t first_row, float *band) {
    size_t whole[2];
    float part[2];
    for (int a = 0; a < 2; a++) {
        double ahead = (double)(rays->drift[a] > 0 ? rays->size[2] - 1 - passed : passed);
        double shift = ahead * fabs(rays->drift[a]); /* from a cell's index to the rays' */
        whole[a] = (size_t)shift;
        part[a] = (float)(shift - (double)whole[a]);
    }
    const size_t width = rays->size[0], across = rays->stride[0], up = rays->stride[1];
    size_t slab = (rays->is_reversed ? rays->size[2] - 1 - passed : passed) * rays->stride[2];
    for (size_t row = 0; row <= BAND_ROWS; row++) {
        size_t v = first_row + row - whole[1];
        if (first_row + row < whole[1] || v >= rays->size[1])
            continue;
        float *transmittance = band + row * rays->count[0] + whole[0];
        uint8_t *visibility = rays->visibility + slab + v * up;
        for (size_t u = 0; row < BAND_ROWS && u < width; u++)
            visibility[u * across] =
                to_byte(bilerp(transmittance + u, 1, rays->count[0], part[0], part[1]));
        for (size_t u = 1; v > 0 && u < width; u++) {
            float depth = bilerp(rays->depths + slab + (u - 1) * across + (v - 1) * up, across, up,
                                 1 - part[0], 1 - part[1]);
            float passing = transmittance[u] * approx_transmittance(depth * rays->length);
            transmittance[u] = transmittance[u] > 1e-6f ? passing : 0;
        }
    }
}

static bool cast_band(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const beam *rays = user;
    size_t count = (BAND_ROWS + 1) * rays->count[0];
    float *band = mv_alloc(count, sizeof *band, error);
    if (!band)
        return false;
    for (size_t i = 0; i < count; i++)
        band[i] = 1;
    for (size_t passed = 0; passed < rays->size[2]; passed++)
        cross_slab(rays, passed, index * BAND_ROWS, band);
    free(band);
    return true;
}

bool mv_cast_shadow(const mv_occluders *grid, mv_vec from, uint8_t *visibility, mv_error *error) {
    const size_t strides[3] = {1, grid->size[0], grid->size[0] * grid->size[1]};
    int along = 0;
    for (int a = 1; a < 3; a++)
        along = fabs(from.at[a]) >= fabs(from.at[along]) ? a : along;
    const int axes[3] = {along == 0, along == 2 ? 1 : 2, along};
    beam rays = {.is_reversed = from.at[along] > 0,
                 .length = (float)(1 / fabs(from.at[along])),
                 .depths = grid->depths};
    rays.visibility = visibility;
    for (int a = 0; a < 3; a++) {
        rays.size[a] = grid->size[axes[a]];
        rays.stride[a] = strides[axes[a]];
    }
    for (int a = 0; a < 2; a++) {
        rays.drift[a] = -from.at[axes[a]] / fabs(from.at[along]);
        rays.count[a] = rays.size[a] + (size_t)(fabs(rays.drift[a]) * (double)rays.size[2]) + 2;
    }
    return mv_parallel_for(grid->context, mv_divide_up(rays.count[1], BAND_ROWS), cast_band, &rays,
                           error);
}

/* Ambient occlusion sums, over the 26 directions to a cell's neighbours, the fraction of the view
 * that is blocked. The rows of cells along x are stacked into planes in four ways, and a sweep in
 * any direction stays within the planes of one of them. So those planes are swept in parallel. */
typedef struct {
    const mv_occluders *grid;
    double radius, strength;
    int next_row[2]; /* the step along y and z from one row of a plane to the next */
    float *blocked;  /* each cell's sum so far */
    uint8_t *visibility;
} occlusion_job;

/* One direction. An occluder counts `falloff` times as much from one step further away. */
typedef struct {
    float length, falloff;
} sweep_step;

static sweep_step step_towards(const occlusion_job *job, int x, int y, int z) {
    double length = sqrt(abs(x) + abs(y) + abs(z));
    return (sweep_step){(float)length,
                        (float)fmax(mv_exp(-length * job->grid->cell / job->radius), 1e-6)};
}

/* Adds what a cell sees to its sum, if the next cell and all past it block the fraction `further`.
 * Returns the same fraction for this cell. */
static inline float block_cell(sweep_step step, float depth, float further, float *blocked) {
    float seen = step.falloff * further;
    *blocked += seen;
    return 1 - approx_transmittance(depth * step.length) * (1 - seen);
}

static void block_row(sweep_step step, const float *restrict depths, const float *restrict further,
                      float *restrict beyond, float *restrict blocked, size_t width) {
    for (size_t i = 1; i + 1 < width; i++)
        beyond[i] = block_cell(step, depths[i], further[i], &blocked[i]);
}

/* The sums start as zeros, but a fresh page that is read before it is written faults twice. */
static bool clear_slab(void *user, size_t z, int worker, mv_error *error) {
    (void)worker, (void)error;
    const occlusion_job *job = user;
    size_t cells = job->grid->size[0] * job->grid->size[1];
    memset(job->blocked + z * cells, 0, cells * sizeof *job->blocked);
    return true;
}

/* Sweeps the plane that has `index` as its z, its y, or the sum or difference of those. */
static bool sweep_plane(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const occlusion_job *job = user;
    const ptrdiff_t width = (ptrdiff_t)job->grid->size[0], height = (ptrdiff_t)job->grid->size[1],
                    depth = (ptrdiff_t)job->grid->size[2];
    int dy = job->next_row[0], dz = job->next_row[1];
    ptrdiff_t first_y = !dz ? 0 : (ptrdiff_t)index - (dy > 0 ? depth : 0),
              first_z = dz ? 0 : (ptrdiff_t)index, rows = dz ? depth : height;
    /* Two rows, which take turns, and a spare cell before them. */
    float *scratch = mv_alloc(2 * (size_t)width + 1, sizeof *scratch, error);
    for (int d = 0; scratch && d < 6; d++) {
        int dx = d / 2 - 1;
        sweep_step step = step_towards(job, dx, dy, dz);
        memset(scratch + 1, 0, 2 * (size_t)width * sizeof *scratch);
        for (ptrdiff_t done = 0; done < rows; done++) {
            ptrdiff_t row = d % 2 ? rows - 1 - done : done;
            ptrdiff_t y = first_y + row * dy, z = first_z + row * dz, at = (z * height + y) * width;
            if (y > 0 && y < height - 1 && z > 0 && z < depth - 1)
                block_row(step, job->grid->depths + at, scratch + 1 + (1 - done % 2) * width + dx,
                          scratch + 1 + done % 2 * width, job->blocked + at, (size_t)width);
        }
    }
    free(scratch);
    return scratch != NULL;
}

/* Sweeps both ways along the rows of slab `z`, and turns the sums into visibility. */
static bool finish_slab(void *user, size_t z, int worker, mv_error *error) {
    (void)worker, (void)error;
    const occlusion_job *job = user;
    const size_t width = job->grid->size[0], height = job->grid->size[1];
    sweep_step step = step_towards(job, 1, 0, 0);
    float strength = (float)job->strength;
    for (size_t at = z * height * width; at < (z + 1) * height * width; at += width) {
        const float *depths = job->grid->depths + at;
        float *blocked = job->blocked + at, behind = 0, ahead = 0;
        for (size_t i = 1, j = width - 2; j > 0; i++, j--) {
            behind = block_cell(step, depths[i], behind, &blocked[i]);
            ahead = block_cell(step, depths[j], ahead, &blocked[j]);
        }
        uint8_t *visibility = job->visibility + at;
        for (size_t i = 0; i < width; i++) {
            float occlusion = (blocked[i] - FLAT_BLOCKED) / FULLY_BLOCKED;
            visibility[i] = to_byte(1 - strength * (occlusion < 1 ? occlusion : 1));
        }
    }
    return true;
}

bool mv_compute_ambient_occlusion(const mv_occluders *grid, double radius, double strength,
                                  uint8_t *visibility, mv_error *error) {
    static const int next_rows[4][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    const size_t *size = grid->size,
                 planes[4] = {size[2], size[1], size[1] + size[2], size[1] + size[2]};
    mv_buffer blocked;
    if (!mv_buffer_create(&blocked, size[0] * size[1] * size[2] * sizeof(float), error))
        return false;
    occlusion_job job = {grid, radius, strength, .blocked = (float *)blocked.bytes};
    job.visibility = visibility;
    bool ok = mv_parallel_for(grid->context, size[2], clear_slab, &job, error);
    for (int i = 0; ok && i < 4; i++) {
        memcpy(job.next_row, next_rows[i], sizeof job.next_row);
        ok = mv_parallel_for(grid->context, planes[i], sweep_plane, &job, error);
    }
    ok = ok && mv_parallel_for(grid->context, size[2], finish_slab, &job, error);
    mv_buffer_release(&blocked);
    return ok;
}
