/* Shadows and ambient occlusion, by sweeps through the grid of occluders. The light at each cell
 * follows from that at its neighbours, so the cost is a few operations for each cell and direction,
 * and there is no noise. */
#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/memory.h"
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

/* Parallel light rays, one cell apart, that cross the grid a slab of cells at a time. There is one
 * through each cell of the first slab, and more beside those for the rays that enter from the
 * side. */
typedef struct {
    size_t size[3], stride[3]; /* of the grid: the two axes within a slab, then the sweep's */
    double drift[2];      /* how far a ray moves sideways from one slab to the next, in cells */
    size_t count[2];      /* of rays, along the two axes within a slab */
    float *transmittance; /* the fraction of its light that each ray still has */
} beam;

static inline float bilerp(const float *corner, size_t stride_u, size_t stride_v, float u,
                           float v) {
    float near = corner[0] + u * (corner[stride_u] - corner[0]);
    float far = corner[stride_v] + u * (corner[stride_u + stride_v] - corner[stride_v]);
    return near + v * (far - near);
}

/* Crosses the slab that has `passed` others between it and the light: writes the light that arrives
 * at each cell, then attenuates the rays. `length` is a ray's path through the slab, in cells. */
static void cross_slab(const beam *rays, size_t passed, const float *depths, uint8_t *visibility,
                       float length) {
    size_t whole[2];
    float part[2];
    for (int a = 0; a < 2; a++) {
        double ahead = (double)(rays->drift[a] > 0 ? rays->size[2] - 1 - passed : passed);
        double shift = ahead * fabs(rays->drift[a]); /* from a cell's index to the rays' */
        whole[a] = (size_t)shift;
        part[a] = (float)(shift - (double)whole[a]);
    }
    float *transmittance = rays->transmittance + whole[1] * rays->count[0] + whole[0];
    const size_t *stride = rays->stride;
    for (size_t v = 0; v < rays->size[1]; v++)
        for (size_t u = 0; u < rays->size[0]; u++)
            visibility[u * stride[0] + v * stride[1]] = to_byte(bilerp(
                transmittance + v * rays->count[0] + u, 1, rays->count[0], part[0], part[1]));
    for (size_t v = 1; v < rays->size[1]; v++) {
        for (size_t u = 1; u < rays->size[0]; u++) {
            float depth = bilerp(depths + (u - 1) * stride[0] + (v - 1) * stride[1], stride[0],
                                 stride[1], 1 - part[0], 1 - part[1]);
            float *ray = &transmittance[v * rays->count[0] + u];
            *ray = *ray > 1e-6f ? *ray * approx_transmittance(depth * length) : 0;
        }
    }
}

bool mv_cast_shadow(const mv_occluders *grid, mv_vec from, uint8_t *visibility, mv_error *error) {
    const size_t strides[3] = {1, grid->size[0], grid->size[0] * grid->size[1]};
    int along = 0;
    for (int a = 1; a < 3; a++)
        along = fabs(from.at[a]) >= fabs(from.at[along]) ? a : along;
    const int axes[3] = {along == 0, along == 2 ? 1 : 2, along};
    beam rays;
    for (int a = 0; a < 3; a++) {
        rays.size[a] = grid->size[axes[a]];
        rays.stride[a] = strides[axes[a]];
    }
    for (int a = 0; a < 2; a++) {
        rays.drift[a] = -from.at[axes[a]] / fabs(from.at[along]);
        rays.count[a] = rays.size[a] + (size_t)(fabs(rays.drift[a]) * (double)rays.size[2]) + 2;
    }
    rays.transmittance = mv_alloc(rays.count[0] * rays.count[1], sizeof *rays.transmittance, error);
    if (!rays.transmittance)
        return false;
    for (size_t i = 0; i < rays.count[0] * rays.count[1]; i++)
        rays.transmittance[i] = 1;
    for (size_t passed = 0; passed < rays.size[2]; passed++) {
        size_t first = (from.at[along] > 0 ? rays.size[2] - 1 - passed : passed) * rays.stride[2];
        cross_slab(&rays, passed, grid->depths + first, visibility + first,
                   (float)(1 / fabs(from.at[along])));
    }
    free(rays.transmittance);
    return true;
}

/* Advances `count` cells of a sweep. `beyond` gets the fraction of the view in one direction that a
 * cell and all past it block, and `further` holds that fraction for the next cell that way.
 * `blocked` sums it over the directions. `falloff` weakens occluders by one cell's distance. */
static inline void block_cells(const float *depths, const float *restrict further,
                               float *restrict beyond, float *restrict blocked, size_t count,
                               float length, float falloff) {
    for (size_t i = 0; i < count; i++) {
        float seen = falloff * further[i];
        blocked[i] += seen;
        beyond[i] = 1 - approx_transmittance(depths[i] * length) * (1 - seen);
    }
}

static void block_direction(const mv_occluders *grid, const int towards[3], double radius,
                            float *beyond, float *blocked) {
    const size_t *size = grid->size;
    double length = sqrt(abs(towards[0]) + abs(towards[1]) + abs(towards[2]));
    float falloff = (float)fmax(mv_exp(-length * grid->cell / radius), 1e-6);
    ptrdiff_t next =
        towards[0] + (ptrdiff_t)size[0] * (towards[1] + (ptrdiff_t)size[1] * towards[2]);
    for (size_t k = 1; k + 1 < size[2]; k++) {
        for (size_t j = 1; j + 1 < size[1]; j++) {
            size_t row = size[0] * ((towards[1] > 0 ? size[1] - 1 - j : j) +
                                    size[1] * (towards[2] > 0 ? size[2] - 1 - k : k));
            /* In a sweep along the row, each cell depends on the one before. */
            size_t together = towards[1] || towards[2] ? size[0] - 2 : 1;
            for (size_t i = 1; i + 1 < size[0]; i += together) {
                size_t cell = row + (next == 1 ? size[0] - 1 - i : i);
                block_cells(grid->depths + cell, beyond + cell + next, beyond + cell,
                            blocked + cell, together, (float)length, falloff);
            }
        }
    }
}

bool mv_compute_ambient_occlusion(const mv_occluders *grid, double radius, double strength,
                                  uint8_t *visibility, mv_error *error) {
    size_t cells = grid->size[0] * grid->size[1] * grid->size[2];
    float *beyond = mv_alloc(cells, 2 * sizeof *beyond, error);
    if (!beyond)
        return false;
    float *blocked = beyond + cells;
    for (int d = 0; d < 27; d++)
        if (d != 13)
            block_direction(grid, (int[]){d % 3 - 1, d / 3 % 3 - 1, d / 9 - 1}, radius, beyond,
                            blocked);
    for (size_t i = 0; i < cells; i++) {
        float occlusion = (blocked[i] - FLAT_BLOCKED) / FULLY_BLOCKED;
        visibility[i] = to_byte(1 - (float)strength * (occlusion < 1 ? occlusion : 1));
    }
    free(beyond);
    return true;
}
