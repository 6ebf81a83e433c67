/* From voxels to tf coordinates: nearest-neighbour, trilinear and cubic interpolation, and central
 * differences. The functions with `whole` in their names take a sampler that has no blocks, or that
 * is a block's own. */
#ifndef MV_KERNEL_INTERPOLATE_H
#define MV_KERNEL_INTERPOLATE_H

#include "kernel/partition.h"

/* Adding this to a weight between 0 and 1 rounds the weight to 14 bits. */
#define MV_WEIGHT_ROUNDER 512.0f

/* Converts a stored value to a tf coordinate in double precision, which keeps the small differences
 * between large values that a float would lose. NaN stays NaN. */
MV_INLINE float mv_wide_tf_coord(const mv_sampler *sampler, double value) {
    double tf_coord = (value - sampler->wide_offset) * sampler->wide_scale;
    tf_coord = tf_coord > MV_TF_COORD_LIMIT ? MV_TF_COORD_LIMIT : tf_coord;
    return (float)(tf_coord < -MV_TF_COORD_LIMIT ? -MV_TF_COORD_LIMIT : tf_coord);
}

/* Interpolates along y and z between four rows, with y running fastest. */
MV_INLINE lane_f mv_bilerp(const lane_f rows[4], const lane_f weight[3]) {
    return lane_mix(lane_mix(rows[0], rows[1], weight[1]), lane_mix(rows[2], rows[3], weight[1]),
                    weight[2]);
}

MV_INLINE lane_f mv_trilerp(const lane_f corners[8], const lane_f weight[3]) {
    lane_f rows[4];
    MV_UNROLL
    for (int r = 0; r < 4; r++)
        rows[r] = lane_mix(corners[2 * r], corners[2 * r + 1], weight[0]);
    return mv_bilerp(rows, weight);
}

/* Voxels of these types are interpolated along x with a weight of 14 bits and a single rounding, so
 * that a CPU may do it in integers and get the same result. */
MV_INLINE bool mv_is_short_type(int type) {
    return type == MV_UINT8 || type == MV_INT16 || type == MV_UINT16;
}

/* As mv_trilerp, for stored values or their differences, and weights from mv_locate. */
MV_INLINE lane_f mv_trilerp_stored(int type, const lane_f corners[8], const lane_f weight[3]) {
    if (type != MV_INT16 && type != MV_UINT16)
        return mv_trilerp(corners, weight);
    /* Each half of the weight has 7 bits, so only the last addition rounds. */
    const float rounder = 128 * MV_WEIGHT_ROUNDER;
    lane_f high = (weight[0] + rounder) - rounder, low = weight[0] - high, rows[4];
    MV_UNROLL
    for (int r = 0; r < 4; r++) {
        lane_f rise = corners[2 * r + 1] - corners[2 * r];
        rows[r] = (corners[2 * r] + high * rise) + low * rise;
    }
    return mv_bilerp(rows, weight);
}

/* Converts a box coordinate to a voxel index with a fraction, with clamp-to-edge addressing. */
MV_INLINE lane_f mv_clamped_index(lane_f coordinate, float size) {
    return lane_clamp(coordinate - 0.5f, lane_of(0.0f), lane_of(size - 1.0f));
}

/* For a sampler without MV_WIDE_SAMPLING: the index of the lowest of the eight voxels around a
 * point, and the trilinear weights of the higher ones. */
MV_INLINE void mv_locate(const mv_sampler *sampler, mv_point point, lane_i index[3],
                         lane_f weight[3]) {
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped = mv_clamped_index(point.at[a], sampler->size[a]);
        index[a] = lane_truncate(lane_min(clamped, lane_of(sampler->size[a] - 2.0f)));
        weight[a] = clamped - lane_to_float(index[a]);
    }
    float snap = mv_is_short_type(sampler->type) ? MV_WEIGHT_ROUNDER : 0.0f;
    weight[0] = (weight[0] + snap) - snap;
}

/* Interpolates the stored values of eight voxels, with x running fastest, to a tf coordinate. */
MV_INLINE lane_f mv_tf_coord_between(const mv_sampler *sampler, const lane_f corners[8],
                                     const lane_f weight[3]) {
    return (mv_trilerp_stored(sampler->type, corners, weight) - sampler->tf_coord_offset) *
           sampler->tf_coord_scale;
}

/* The gradient by central differences: along each axis, the tf coordinate one voxel ahead of a
 * point minus that one voxel behind. It needs 32 voxels in place of six times eight. outer[a][c] is
 * the neighbour of corner c that lies outwards along axis a, or at the box's edge that corner
 * itself. */
MV_INLINE void mv_central_differences(const mv_sampler *sampler, mv_point point,
                                      const lane_f corners[8], lane_f outer[3][8],
                                      const lane_f weight[3], lane_f gradient[3]) {
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f differences[8];
        MV_UNROLL
        for (int c = 0; c < 8; c++) {
            lane_f inner = corners[c ^ (1 << a)];
            differences[c] = c >> a & 1 ? outer[a][c] - inner : inner - outer[a][c];
        }
        /* Beyond the centres of the edge voxels, clamping brings the two samples closer
         * together. */
        lane_f beyond = point.at[a] - 0.5f - mv_clamped_index(point.at[a], sampler->size[a]);
        lane_f fraction = lane_max(1.0f - lane_abs(beyond), lane_of(0.0f));
        gradient[a] = mv_trilerp_stored(sampler->type, differences, weight) *
                      (fraction * sampler->tf_coord_scale);
    }
}

/* The tf coordinates of the eight voxels around a point, and the weights of the higher ones, for
 * any sampler without MV_FILTERED. A voxel with no weight is not read, so a NaN there has no
 * effect. */
MV_INLINE void mv_fetch_around_whole(const mv_kernel_params *params, const mv_sampler *sampler,
                                     mv_point point, lane_f corners[8], lane_f weight[3]) {
    lane_i low[3], step[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped = mv_clamped_index(point.at[a], sampler->size[a]);
        low[a] = lane_truncate(clamped);
        weight[a] = clamped - lane_to_float(low[a]);
        step[a] = lane_count(weight[a] > 0.0f);
    }
    mv_fetch_wide(params, sampler, low, step, 8, corners);
}

/* As mv_fetch_around_whole, for a grid whose tf coordinates equal its stored values. */
MV_INLINE void mv_indices_around_whole(const mv_kernel_params *params, const mv_sampler *sampler,
                                       mv_point point, lane_f corners[8], lane_f weight[3]) {
    if (MV_HAS(sampler, MV_WIDE_SAMPLING)) {
        mv_fetch_around_whole(params, sampler, point, corners, weight);
        return;
    }
    lane_i index[3];
    mv_locate(sampler, point, index, weight);
    mv_fetch_corners(params, sampler, index, corners);
}

MV_BLOCK_FUNCTION void mv_fetch_around_blocks(const mv_kernel_params *params,
                                              const mv_sampler *sampler, bool are_indices,
                                              mv_point point, lane_f corners[8], lane_f weight[3]) {
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        corners[c] = mv_gap_tf_coord(sampler);
    weight[0] = weight[1] = weight[2] = lane_of(0.0f);
    MV_FOR_EACH_BLOCK(walk, params, sampler, point, lane_true()) {
        lane_f own[8], own_weight[3];
        mv_point local = mv_point_in_block(sampler, walk.block, point);
        if (are_indices)
            mv_indices_around_whole(params, &walk.block->sampler, local, own, own_weight);
        else
            mv_fetch_around_whole(params, &walk.block->sampler, local, own, own_weight);
        MV_UNROLL
        for (int c = 0; c < 8; c++)
            corners[c] = lane_select(walk.owned, own[c], corners[c]);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            weight[a] = lane_select(walk.owned, own_weight[a], weight[a]);
    }
}

MV_INLINE void mv_fetch_around(const mv_kernel_params *params, const mv_sampler *sampler,
                               mv_point point, lane_f corners[8], lane_f weight[3]) {
    if (MV_HAS(sampler, MV_BLOCKS))
        mv_fetch_around_blocks(params, sampler, false, point, corners, weight);
    else
        mv_fetch_around_whole(params, sampler, point, corners, weight);
}

MV_INLINE void mv_indices_around(const mv_kernel_params *params, const mv_sampler *sampler,
                                 mv_point point, lane_f corners[8], lane_f weight[3]) {
    if (MV_HAS(sampler, MV_BLOCKS))
        mv_fetch_around_blocks(params, sampler, true, point, corners, weight);
    else
        mv_indices_around_whole(params, sampler, point, corners, weight);
}

/* 1 for each corner that is a number, and 0 for NaN. */
MV_INLINE void mv_non_nan_weights(const lane_f corners[8], lane_f fractions[8]) {
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        fractions[c] = lane_keep(lane_not(lane_is_nan(corners[c])), lane_of(1.0f));
}

/* Trilinear interpolation for a sampler with MV_WIDE_SAMPLING. */
MV_INLINE lane_f mv_interpolate_wide(const mv_kernel_params *params, const mv_sampler *sampler,
                                     mv_point point) {
    lane_f weight[3], corners[8];
    mv_fetch_around_whole(params, sampler, point, corners, weight);
    lane_f tf_coord = mv_trilerp(corners, weight);
    if (!lane_any(lane_is_nan(tf_coord)))
        return tf_coord;
    /* A point within a NaN voxel is NaN. Elsewhere NaN voxels get no weight, and the other weights
     * are renormalised. */
    lane_f fractions[8], nearest_weight[3];
    mv_non_nan_weights(corners, fractions);
    MV_UNROLL
    for (int c = 0; c < 8; c++)
        corners[c] = lane_keep(fractions[c] > 0.0f, corners[c]);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        nearest_weight[a] = lane_keep(weight[a] >= 0.5f, lane_of(1.0f));
    lane_f renormalized =
        mv_trilerp(corners, weight) / lane_max(mv_trilerp(fractions, weight), lane_of(1e-30f));
    return lane_select(lane_is_nan(tf_coord) & (mv_trilerp(fractions, nearest_weight) > 0.0f),
                       renormalized, tf_coord);
}

MV_INLINE lane_f mv_nearest_in_whole(const mv_kernel_params *params, const mv_sampler *sampler,
                                     mv_point point) {
    lane_i index[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        index[a] = lane_truncate(lane_clamp(point.at[a], lane_of(sampler->crop_first[a]),
                                            lane_of(sampler->crop_last[a])));
    lane_f tf_coord;
    mv_fetch_wide(params, sampler, index, index, 1, &tf_coord);
    return tf_coord;
}

MV_BLOCK_FUNCTION lane_f mv_nearest_in_blocks(const mv_kernel_params *params,
                                              const mv_sampler *sampler, mv_point point) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = lane_clamp(point.at[a], lane_of(sampler->crop_first[a] + 0.5f),
                                 lane_of(sampler->crop_last[a] + 0.5f));
    lane_f tf_coord = mv_gap_tf_coord(sampler);
    MV_FOR_EACH_BLOCK(walk, params, sampler, point, lane_true()) {
        mv_point local = mv_point_in_block(sampler, walk.block, point);
        tf_coord = lane_select(walk.owned, mv_nearest_in_whole(params, &walk.block->sampler, local),
                               tf_coord);
    }
    return tf_coord;
}

/* The tf coordinate of the voxel that contains a point, or of the nearest one within the crop. */
MV_INLINE lane_f mv_sample_nearest(const mv_kernel_params *params, const mv_sampler *sampler,
                                   mv_point point) {
    return MV_HAS(sampler, MV_BLOCKS) ? mv_nearest_in_blocks(params, sampler, point)
                                      : mv_nearest_in_whole(params, sampler, point);
}

/* Along one axis, the four weights of a cubic B-spline as two linear interpolations: their
 * positions in box coordinates, and their weights. */
typedef struct {
    lane_f position[2], weight[2];
} mv_spline_taps;

/* The taps of the spline, or with `derives` of its derivative per two voxels, which is the unit of
 * central differences. */
MV_INLINE mv_spline_taps mv_taps_at(lane_f coordinate, float size, bool derives) {
    lane_f shifted = lane_clamp(coordinate, lane_of(0.0f), lane_of(size)) + 0.5f;
    lane_f centre = lane_floor(shifted) - 0.5f, x = shifted - lane_floor(shifted), y = 1.0f - x;
    lane_f w[4] = {y * y * y, 4.0f + x * x * (3.0f * x - 6.0f), 4.0f + y * y * (3.0f * y - 6.0f),
                   x * x * x};
    if (derives) {
        w[0] = -6.0f * y * y;
        w[1] = x * (18.0f * x - 24.0f);
        w[2] = y * (24.0f - 18.0f * y);
        w[3] = 6.0f * x * x;
    }
    mv_spline_taps taps = {{centre - w[0] / (w[0] + w[1]), centre + 1.0f + w[3] / (w[2] + w[3])},
                           {(w[0] + w[1]) * (1.0f / 6), (w[2] + w[3]) * (1.0f / 6)}};
    return taps;
}

/* The cubic B-spline of the voxels from eight trilinear samples, or its derivative along `axis` if
 * that is not -1. Next to NaN, the value is the trilinear one and the derivative may be NaN. */
MV_NOINLINE lane_f mv_sample_cubic(const mv_kernel_params *params, const mv_sampler *sampler,
                                   mv_point point, int axis) {
    mv_spline_taps taps[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        taps[a] = mv_taps_at(point.at[a], sampler->size[a], a == axis);
    mv_point points[8];
    lane_f samples[8];
    MV_UNROLL
    for (int c = 0; c < 8; c++) {
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            points[c].at[a] = taps[a].position[c >> a & 1];
    }
    mv_sample(params, sampler, 8, points, samples);
    /* The weights of a value sum to 1, and those of a derivative to 0. Using that keeps the result
     * exact where the voxels are equal. */
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        MV_UNROLL
        for (int c = 0; c < 4 >> a; c++) {
            lane_f rise = taps[a].weight[1] * (samples[2 * c + 1] - samples[2 * c]);
            samples[c] = a == axis ? rise : samples[2 * c] + rise;
        }
    }
    if (!MV_HAS(sampler, MV_WIDE_SAMPLING) || axis >= 0 || sampler->nan_tf_coord == 0.0f)
        return samples[0];
    lane_f linear;
    mv_sample(params, sampler, 1, &point, &linear);
    return lane_select(lane_is_nan(samples[0] + linear), linear, samples[0]);
}

MV_INLINE void mv_interpolate_whole(const mv_kernel_params *params, const mv_sampler *sampler,
                                    bool is_cubic, int count, const mv_point *points,
                                    lane_f *tf_coords) {
    if (!is_cubic) {
        mv_sample(params, sampler, count, points, tf_coords);
        return;
    }
    /* The loop is not unrolled, and its copies let a GPU keep the originals in registers. */
    mv_point stored_points[MV_RUN + 1];
    lane_f stored[MV_RUN + 1];
    MV_UNROLL
    for (int i = 0; i < count; i++)
        stored_points[i] = points[i];
    MV_NO_UNROLL
    for (int i = 0; i < count; i++)
        stored[i] = mv_sample_cubic(params, sampler, stored_points[i], -1);
    MV_UNROLL
    for (int i = 0; i < count; i++)
        tf_coords[i] = stored[i];
}

/* Interpolates the runs that lie within one block, and returns the `active` lanes that are left. */
MV_INLINE lane_mask mv_interpolate_runs_in_blocks(const mv_kernel_params *params,
                                                  const mv_sampler *sampler, bool is_cubic,
                                                  int count, const mv_point *points,
                                                  lane_mask active, lane_f *tf_coords) {
    lane_mask pending = active;
    for (unsigned waiting; (waiting = lane_ballot(pending));) {
        int lane = lane_lowest_bit(waiting);
        const mv_partition_node *leaf = mv_node_at(params, sampler, points[count / 2], lane, false);
        const mv_block *block = mv_block_of(params, sampler, leaf->block);
        lane_mask is_held =
            pending & mv_is_in_cell(leaf, points[0]) & mv_is_in_cell(leaf, points[count - 1]);
        if (block && lane_any(is_held)) {
            mv_point local[MV_RUN + 1];
            lane_f own[MV_RUN + 1];
            MV_UNROLL
            for (int i = 0; i < count; i++)
                local[i] = mv_point_in_block(sampler, block, points[i]);
            mv_interpolate_whole(params, &block->sampler, is_cubic, count, local, own);
            MV_UNROLL
            for (int i = 0; i < count; i++)
                tf_coords[i] = lane_select(is_held, own[i], tf_coords[i]);
            active = active & lane_not(is_held);
        }
        pending = pending & active & (lane_index() != lane);
        if (MV_HAS(sampler, MV_PLACED_BLOCKS))
            pending = pending & lane_not(mv_is_in_cell(leaf, points[count / 2]));
    }
    return active;
}

/* As mv_interpolate, for a sampler with MV_BLOCKS. */
MV_BLOCK_FUNCTION void mv_interpolate_blocks(const mv_kernel_params *params,
                                             const mv_sampler *sampler, bool is_cubic, int count,
                                             const mv_point *points, lane_mask active,
                                             lane_f *tf_coords) {
    MV_UNROLL
    for (int i = 0; i < count; i++)
        tf_coords[i] = lane_keep(active, mv_gap_tf_coord(sampler));
    if (count >= MV_RUN)
        active = mv_interpolate_runs_in_blocks(params, sampler, is_cubic, count, points, active,
                                               tf_coords);
    if (!lane_any(active))
        return;
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
        mv_point point;
        lane_f tf_coord;
        MV_WITH_INDEX(index, i,
                      (point = points[index % count], tf_coord = tf_coords[index % count]));
        MV_FOR_EACH_BLOCK(walk, params, sampler, point, active) {
            mv_point local = mv_point_in_block(sampler, walk.block, point);
            lane_f own;
            mv_interpolate_whole(params, &walk.block->sampler, is_cubic, 1, &local, &own);
            tf_coord = lane_select(walk.owned, own, tf_coord);
        }
        MV_WITH_INDEX(index, i, tf_coords[index % count] = tf_coord);
    }
}

/* The tf coordinates at `count` points, by trilinear or cubic interpolation. MV_RUN points or more
 * must follow each other on a line. The lanes that are not `active` may get any value. */
MV_INLINE void mv_interpolate(const mv_kernel_params *params, const mv_sampler *sampler, int count,
                              const mv_point *points, lane_mask active, lane_f *tf_coords) {
    if (MV_HAS(sampler, MV_BLOCKS))
        mv_interpolate_blocks(params, sampler, MV_HAS(sampler, MV_CUBIC), count, points, active,
                              tf_coords);
    else
        mv_interpolate_whole(params, sampler, MV_HAS(sampler, MV_CUBIC), count, points, tf_coords);
}

/* As mv_interpolate, by the interpolation that the sampler's flags name. */
MV_INLINE void mv_tf_coords_at(const mv_kernel_params *params, const mv_sampler *sampler, int count,
                               const mv_point *points, lane_mask active, lane_f *tf_coords) {
    if (!MV_HAS(sampler, MV_NEAREST)) {
        mv_interpolate(params, sampler, count, points, active, tf_coords);
        return;
    }
    MV_UNROLL
    for (int i = 0; i < count; i++)
        tf_coords[i] = mv_sample_nearest(params, sampler, points[i]);
}

MV_INLINE lane_f mv_tf_coord_at(const mv_kernel_params *params, const mv_sampler *sampler,
                                mv_point point) {
    lane_f tf_coord;
    mv_tf_coords_at(params, sampler, 1, &point, lane_true(), &tf_coord);
    return tf_coord;
}

/* The sampler of channel `c` of an rgb volume: 0 is red, 1 green and 2 blue. */
MV_INLINE const mv_sampler *mv_channel_of(const mv_kernel_params *params, const mv_sampler *sampler,
                                          int c) {
    return c ? &params->pools.aux_layers[sampler->first_channel_aux + c - 1].sampler : sampler;
}

/* Replaces the tf coordinates of an rgb volume's red channel by the largest of its three channels,
 * on which its opacity depends. With `is_nearest` the channels follow their MV_NEAREST flag, and
 * without it they are always interpolated. */
MV_NOINLINE void mv_max_of_channels(const mv_kernel_params *params, const mv_sampler *sampler,
                                    bool is_nearest, int count, const mv_point *points,
                                    lane_f *tf_coords) {
    MV_NO_UNROLL
    for (int c = 1; c < 3; c++) {
        lane_f others[MV_RUN + 1];
        if (is_nearest)
            mv_tf_coords_at(params, mv_channel_of(params, sampler, c), count, points, lane_true(),
                            others);
        else
            mv_interpolate(params, mv_channel_of(params, sampler, c), count, points, lane_true(),
                           others);
        MV_UNROLL
        for (int i = 0; i < count; i++)
            tf_coords[i] = lane_select(lane_is_nan(others[i]) | (others[i] > tf_coords[i]),
                                       others[i], tf_coords[i]);
    }
}

MV_INLINE lane_mask mv_is_in_box(const mv_sampler *sampler, mv_point point) {
    lane_mask is_inside = lane_true();
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        is_inside = is_inside & (point.at[a] >= 0.0f) & (point.at[a] < sampler->size[a]);
    return is_inside;
}

#endif
