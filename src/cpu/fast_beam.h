/* A fast path that samples uint8 voxels a block at a time. The beam of a packet is the bundle of
 * its rays. Where voxels are larger than pixels, all rays of the beam need only one block of 4 x 4
 * voxels by 3 or 4 planes at each sample. Loading that block and shuffling it costs less than four
 * loads for each ray, and gives the same bits. Without it, the benchmarks `translucent` and
 * `overlap4` take 1.2 and 1.25 times as long with AVX2. */
#ifndef MV_CPU_FAST_BEAM_H
#define MV_CPU_FAST_BEAM_H

#include "cpu/fast_integers.h"
#include "cpu/ray_cache.h"

/* In voxels: the margin for rounding errors, and the largest coordinate for which it is enough. */
#define BEAM_MARGIN (1.0f / 64)
#define BEAM_MAX_COORDINATE 16384.0f

/* Bounds the packet's rays by linear functions of t, from `t` to where the last ray leaves the box.
 * Rays are straight, so their least coordinate is a concave function of t and their greatest is
 * convex. The straight lines between the values at the two ends therefore bound them. */
static __attribute__((noinline)) void measure_beam(const mv_box_ray *box_ray, float t,
                                                   mv_beam *beam) {
    beam->first = t;
    beam->last = lane_reduce_max(box_ray->leave);
    float per_t = 1.0f / (beam->last - t);
    lane_f ends[2] = {lane_of(t), lane_of(beam->last)}, furthest = lane_of(0.0f);
    lane_f widths[2][2] = {{furthest, furthest}, {furthest, furthest}};
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        float low[2];
        MV_UNROLL
        for (int end = 0; end < 2; end++) {
            lane_f at = box_ray->origin[a] + ends[end] * box_ray->direction[a];
            low[end] = lane_reduce_min(at);
            widths[a / 2][end] = lane_max(widths[a / 2][end], at - low[end]);
            furthest = lane_max(furthest, lane_max(lane_abs(at), lane_abs(box_ray->origin[a])));
        }
        beam->low[a] = low[0] - (0.5f + BEAM_MARGIN);
        beam->drift[a] = (low[1] - low[0]) * per_t;
    }
    MV_UNROLL
    for (int i = 0; i < 2; i++) {
        float near = lane_reduce_max(widths[i][0]), far = lane_reduce_max(widths[i][1]);
        beam->width[i] = near + 2 * BEAM_MARGIN;
        beam->widening[i] = far > near ? (far - near) * per_t : 0.0f;
    }
    if (lane_any(furthest > BEAM_MAX_COORDINATE))
        beam->width[0] = MV_T_INFINITY;
}

/* The block of voxels for each sample of a run. */
typedef struct {
    float t[2 * MV_RUN];
    float centres[3][2 * MV_RUN]; /* of the block's first voxel, in box coordinates */
    int32_t offsets[2 * MV_RUN];  /* of the block's first voxel, in bytes */
} run_blocks;

/* Finds the blocks for the samples of a uniform run. False if a block would reach beyond the
 * box. */
MV_INLINE bool place_blocks(direct_grid grid, const mv_sampler *sampler, const mv_beam *beam,
                            mv_uniform_run uniform, float phase, int count, run_blocks *blocks) {
    lane_mask is_outside = {0};
    MV_UNROLL
    for (int i = 0; i < count; i += MV_LANES) {
        lane_f j = lane_min(lane_to_float(lane_index() + i), lane_of((float)count - 1));
        lane_f t = uniform.start + (j + phase) * uniform.step;
        lane_store(blocks->t + i, t);
        lane_u offsets = {0};
        const size_t strides[3] = {1, grid.row, grid.slice};
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_f low = beam->low[a] + (t - beam->first) * beam->drift[a];
            is_outside |= (low < 0.0f) | (low >= sampler->size[a] - 3.0f);
            lane_i corner = lane_truncate(low);
            lane_store(blocks->centres[a] + i, lane_to_float(corner) + 0.5f);
            offsets += (lane_u)corner * (uint32_t)strides[a];
        }
        memcpy(blocks->offsets + i, &offsets, sizeof offsets);
    }
    return !lane_any(is_outside);
}

/* Interpolates `count` samples from their blocks, which have `planes` planes along z. */
MV_INLINE void sample_blocks(direct_grid grid, const mv_sampler *sampler, const mv_box_ray *box_ray,
                             const run_blocks *blocks, int planes, int count,
                             lane_f *restrict tf_coords) {
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
        mv_point point = mv_point_at(box_ray, lane_of(blocks->t[i]));
        lane_f within[3], weight[3];
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            within[a] = point.at[a] - blocks->centres[a][i];
            weight[a] = lane_fraction(within[a]);
        }
        lane_i corner = lane_truncate(within[0]) + (lane_truncate(within[1]) << 2), quads[4];
        lane_i square = lane_shuffle_bytes(corner, (lane_index() & 3) * 0x04040404) + 0x05040100;
        const unsigned char *block = grid.voxels + blocks->offsets[i];
        MV_UNROLL
        for (int z = 0; z < planes; z++)
            quads[z] = lane_shuffle_bytes(
                lane_repeat_rows(block + (size_t)z * grid.slice, grid.row), square);
        lane_i weights = pair_weights(weight[0]), rows[4];
        MV_UNROLL
        for (int side = 0; side < 2; side++) {
            lane_f quad = lane_from_bits(quads[side]);
            MV_UNROLL
            for (int z = 1; z < planes - 1; z++)
                quad = lane_select(within[2] >= (float)z, lane_from_bits(quads[side + z]), quad);
            rows[2 * side] = blend_bytes(lane_to_bits(quad), 0, weights);
            rows[2 * side + 1] = blend_bytes(lane_to_bits(quad), 2, weights);
        }
        tf_coords[i] = tf_coord_of_rows(sampler, rows, weight);
    }
}

/* Implements mv_sample_uniform_run. False if the rays are too far apart, or too near the box's
 * faces. */
MV_INLINE bool sample_beam(direct_grid grid, const mv_sampler *sampler, const mv_box_ray *box_ray,
                           mv_uniform_run uniform, float phase, int count, lane_f *tf_coords) {
    mv_beam *beam = box_ray->beam;
    float end = uniform.start + uniform.step * (float)MV_RUN;
    if (uniform.start < beam->first || end > beam->last)
        measure_beam(box_ray, uniform.start, beam);
    float width_xy = beam->width[0] + (end - beam->first) * beam->widening[0];
    float width_z = beam->width[1] + (end - beam->first) * beam->widening[1];
    run_blocks blocks;
    if (!(width_xy < 2.0f && width_z < 2.0f && end <= beam->last) ||
        !place_blocks(grid, sampler, beam, uniform, phase, count, &blocks))
        return false;
    if (width_z < 1.0f)
        sample_blocks(grid, sampler, box_ray, &blocks, 3, count, tf_coords);
    else
        sample_blocks(grid, sampler, box_ray, &blocks, 4, count, tf_coords);
    return true;
}

#endif
