/* From voxels to tf coordinates: nearest-neighbour and trilinear interpolation, and central
 * differences. */
#ifndef MV_KERNEL_INTERPOLATE_H
#define MV_KERNEL_INTERPOLATE_H

#include "kernel/backend.h"
#include "kernel/maths.h"

#define MV_SNAP 512.0f /* a fraction added to this keeps 14 bits */

/* Keeps what a float could not: small differences between large values. NaN stays NaN. */
MV_INLINE float mv_guarded_level(const mv_sampler *sampler, double value) {
    double level = (value - sampler->guarded_offset) * sampler->guarded_scale;
    level = level > MV_LEVEL_LIMIT ? MV_LEVEL_LIMIT : level;
    return (float)(level < -MV_LEVEL_LIMIT ? -MV_LEVEL_LIMIT : level);
}

MV_INLINE lane_f mv_blend(const lane_f corners[8], const lane_f weight[3]) {
    lane_f near = lane_mix(lane_mix(corners[0], corners[1], weight[0]),
                           lane_mix(corners[2], corners[3], weight[0]), weight[1]);
    lane_f far = lane_mix(lane_mix(corners[4], corners[5], weight[0]),
                          lane_mix(corners[6], corners[7], weight[0]), weight[1]);
    return lane_mix(near, far, weight[2]);
}

/* A box coordinate as a voxel index with a fraction, holding the edge voxels outwards. */
MV_INLINE lane_f mv_held_index(lane_f coordinate, float size) {
    return lane_clamp(coordinate - 0.5f, lane_of(0.0f), lane_of(size - 1.0f));
}

/* For a layer that is not guarded: the lowest of the eight voxels around a point, and the weights
 * of the higher ones. */
MV_INLINE void mv_locate(const mv_sampler *sampler, mv_point point, lane_i index[3],
                         lane_f weight[3]) {
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = mv_held_index(point.at[a], sampler->size[a]);
        index[a] = lane_truncate(lane_min(held, lane_of(sampler->size[a] - 2.0f)));
        weight[a] = held - lane_to_float(index[a]);
    }
    /* With 14 bits, blending bytes along x rounds nothing, so a CPU may do it in integers. */
    float snap = sampler->type == MV_UINT8 ? MV_SNAP : 0.0f;
    weight[0] = (weight[0] + snap) - snap;
}

/* The level between those eight voxels, of which x runs fastest. */
MV_INLINE lane_f mv_level_between(const mv_sampler *sampler, const lane_f corners[8],
                                  const lane_f weight[3]) {
    return (mv_blend(corners, weight) - sampler->level_offset) * sampler->level_scale;
}

/* The differences between the levels one voxel ahead of a point and one behind, along each axis,
 * from 32 voxels in place of six times eight. outer[a][c] is the neighbour of corner c that lies
 * outwards along axis a, or at the box's edge that corner itself. */
MV_INLINE void mv_slopes_between(const mv_sampler *sampler, mv_point point, const lane_f corners[8],
                                 lane_f outer[3][8], const lane_f weight[3], lane_f gradient[3]) {
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f rises[8];
        MV_UNROLL
        for (int c = 0; c < 8; c++) {
            lane_f inner = corners[c ^ (1 << a)];
            rises[c] = c >> a & 1 ? outer[a][c] - inner : inner - outer[a][c];
        }
        /* Beyond the outer voxels' centres, the two levels are that much closer together. */
        lane_f beyond = point.at[a] - 0.5f - mv_held_index(point.at[a], sampler->size[a]);
        lane_f share = lane_max(1.0f - lane_abs(beyond), lane_of(0.0f));
        gradient[a] = mv_blend(rises, weight) * (share * sampler->level_scale);
    }
}

/* The eight voxels around a point, of any layer that is not filtered, and the weights of the higher
 * ones. One with no weight is not read, so a NaN there does not count. */
MV_INLINE void mv_fetch_around(const mv_frame *frame, const mv_sampler *sampler, mv_point point,
                               lane_f corners[8], lane_f weight[3]) {
    lane_i low[3], step[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = mv_held_index(point.at[a], sampler->size[a]);
        low[a] = lane_truncate(held);
        weight[a] = held - lane_to_float(low[a]);
        step[a] = lane_count(weight[a] > 0.0f);
    }
    mv_fetch_guarded(frame, sampler, low, step, 8, corners);
}

/* 1 for each corner that is a number, and 0 for NaN. */
MV_INLINE void mv_number_shares(const lane_f corners[8], lane_f shares[8]) {
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        shares[c] = lane_keep(lane_not(lane_is_nan(corners[c])), lane_of(1.0f));
}

MV_INLINE lane_f mv_interpolate_guarded(const mv_frame *frame, const mv_sampler *sampler,
                                        mv_point point) {
    lane_f weight[3], corners[8];
    mv_fetch_around(frame, sampler, point, corners, weight);
    lane_f level = mv_blend(corners, weight);
    if (!lane_any(lane_is_nan(level)))
        return level;
    /* A voxel that is NaN empties its own cell, and has no weight in those next to it. */
    lane_f shares[8], own[3];
    mv_number_shares(corners, shares);
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        corners[c] = lane_keep(shares[c] > 0.0f, corners[c]);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        own[a] = lane_keep(weight[a] >= 0.5f, lane_of(1.0f));
    lane_f rest = mv_blend(corners, weight) / lane_max(mv_blend(shares, weight), lane_of(1e-30f));
    return lane_select(lane_is_nan(level) & (mv_blend(shares, own) > 0.0f), rest, level);
}

MV_INLINE lane_f mv_nearest(const mv_frame *frame, const mv_sampler *sampler, mv_point point) {
    lane_i index[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        index[a] = lane_truncate(lane_clamp(point.at[a], lane_of(sampler->first_kept[a]),
                                            lane_of(sampler->last_kept[a])));
    lane_f level;
    mv_fetch_guarded(frame, sampler, index, index, 1, &level);
    return level;
}

/* The levels of the layer's own voxels, with its own interpolation. */
MV_INLINE void mv_levels_at(const mv_frame *frame, const mv_sampler *sampler, int count,
                            const mv_point *points, lane_f *levels) {
    if (!MV_HAS(sampler, MV_NEAREST)) {
        mv_sample(frame, sampler, count, points, levels);
        return;
    }
    MV_UNROLL
    for (int i = 0; i < count; i++)
        levels[i] = mv_nearest(frame, sampler, points[i]);
}

MV_INLINE lane_f mv_level_at(const mv_frame *frame, const mv_sampler *sampler, mv_point point) {
    lane_f level;
    mv_levels_at(frame, sampler, 1, &point, &level);
    return level;
}

/* The layer with channel `c` of an rgb layer. */
MV_INLINE const mv_sampler *mv_channel_of(const mv_frame *frame, const mv_sampler *sampler, int c) {
    return c ? &frame->pools.aides[sampler->first_channel_aux + c - 1].sampler : sampler;
}

/* Raises the levels of an rgb layer's red to the largest of its channels. */
MV_APART void mv_take_brightest(const mv_frame *frame, const mv_sampler *sampler, bool is_nearest,
                                int count, const mv_point *points, lane_f *levels) {
    MV_NO_UNROLL
    for (int c = 1; c < 3; c++) {
        lane_f others[MV_RUN + 1];
        if (is_nearest)
            mv_levels_at(frame, mv_channel_of(frame, sampler, c), count, points, others);
        else
            mv_sample(frame, mv_channel_of(frame, sampler, c), count, points, others);
        MV_UNROLL
        for (int i = 0; i < count; i++)
            levels[i] =
                lane_select(lane_is_nan(others[i]) | (others[i] > levels[i]), others[i], levels[i]);
    }
}

MV_INLINE lane_mask mv_is_in_box(const mv_sampler *sampler, mv_point point) {
    lane_mask is_inside = lane_of(0.0f) == 0.0f;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        is_inside = is_inside & (point.at[a] >= 0.0f) & (point.at[a] < sampler->size[a]);
    return is_inside;
}

#endif
