/* A fast path for unsigned bytes, on instruction sets that can shuffle and multiply them. It gives
 * the same bits as the general path: blends along x are exact in both, and here 2^14 times as
 * large.
 *
 * Without it and cpu/fast_beam.h, the benchmarks `translucent` and `overlap4` take 1.15 and 1.2
 * times as long on one AVX2 core. */
#ifndef MV_CPU_FAST_BYTES_H
#define MV_CPU_FAST_BYTES_H

#include "cpu/direct.h"

/* Each byte of `control` picks one of the 16 bytes around it in `bytes`, or with its top bit 0. */
MV_INLINE lane_i lane_shuffle_bytes(lane_i bytes, lane_i control);
/* For each lane, the sum of the products of its two signed halves. */
MV_INLINE lane_i lane_dot_halves(lane_i a, lane_i b);
/* The four bytes at each of four rows, repeated over all lanes. */
MV_INLINE lane_i lane_repeat_rows(const unsigned char *first, size_t row);
/* For x >= 0. */
MV_INLINE lane_f lane_fraction(lane_f x);

#define WEIGHT_SCALE 16384

/* 1 - w and w, in the halves of a lane. */
MV_INLINE lane_i pair_weights(lane_f weight) {
    lane_u bits =
        (lane_u)(weight + MV_WEIGHT_ROUNDER); /* those of MV_WEIGHT_ROUNDER, plus the weight */
    return (lane_i)(((bits << 16) - bits) + ((lane_u)lane_of(MV_WEIGHT_ROUNDER) + WEIGHT_SCALE));
}

/* Blends bytes `first` and `first` + 1 of each word. */
MV_INLINE lane_i blend_bytes(lane_i words, int first, lane_i weights) {
    lane_i byte = (lane_index() & 3) * 4 + first;
    return lane_dot_halves(lane_shuffle_bytes(words, byte * 0x10001 + (int)0x80018000), weights);
}

/* From rows along x, of which y runs fastest. */
MV_INLINE lane_f blend_rows(const lane_i rows[4], const lane_f weight[3]) {
    return lane_mix(lane_mix(lane_to_float(rows[0]), lane_to_float(rows[1]), weight[1]),
                    lane_mix(lane_to_float(rows[2]), lane_to_float(rows[3]), weight[1]), weight[2]);
}

MV_INLINE lane_f tf_coord_of_rows(const mv_sampler *sampler, const lane_i rows[4],
                                  const lane_f weight[3]) {
    return (blend_rows(rows, weight) - sampler->tf_coord_offset * WEIGHT_SCALE) *
           (sampler->tf_coord_scale * (1.0f / WEIGHT_SCALE));
}

MV_INLINE lane_f sample_bytes(direct_grid grid, const mv_sampler *sampler,
                              const voxel_addresses *addresses, const lane_f weight[3]) {
    lane_i weights = pair_weights(weight[0]), rows[4];
    MV_UNROLL
    for (int r = 0; r < 4; r++)
        rows[r] = blend_bytes(lane_gather(grid.voxels + row_shift(grid, 2 * r), &addresses->near),
                              0, weights);
    return tf_coord_of_rows(sampler, rows, weight);
}

/* As mv_central_differences, unless a point that counts is within two voxels of the box's faces. */
MV_INLINE bool gradient_of_bytes(direct_grid grid, const mv_sampler *sampler, const mv_point *point,
                                 lane_mask active, lane_f gradient[3]) {
    lane_i at[3];
    lane_f weight[3];
    lane_mask is_outer = {0};
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped = lane_select(active, point->at[a] - 0.5f, lane_of(1.0f));
        is_outer |= (clamped < 1.0f) | (clamped >= sampler->size[a] - 2.0f);
        at[a] = lane_truncate(clamped);
        weight[a] = clamped - lane_to_float(at[a]);
    }
    if (lane_any(is_outer))
        return false;
    voxel_addresses addresses;
    find_addresses(grid, at[0] - 1, at[1] - 1, at[2] - 1, &addresses);
    lane_i weights = pair_weights(weight[0]), rows[4][4], differences[3][4];
    MV_UNROLL
    for (int z = 0; z < 4; z++) {
        MV_UNROLL
        for (int y = 0; y < 4; y++) {
            bool is_inner[2] = {y == 1 || y == 2, z == 1 || z == 2};
            if (!is_inner[0] && !is_inner[1])
                continue;
            lane_i words = lane_gather(grid.voxels + (size_t)y * grid.row + (size_t)z * grid.slice,
                                       &addresses.near);
            rows[z][y] = blend_bytes(words, 1, weights);
            if (is_inner[0] && is_inner[1])
                differences[0][y + 2 * z - 3] =
                    blend_bytes(words, 2, weights) - blend_bytes(words, 0, weights);
        }
    }
    MV_UNROLL
    for (int r = 0; r < 4; r++) {
        differences[1][r] = rows[1 + r / 2][2 + r % 2] - rows[1 + r / 2][r % 2];
        differences[2][r] = rows[2 + r / 2][1 + r % 2] - rows[r / 2][1 + r % 2];
    }
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] =
            blend_rows(differences[a], weight) * (sampler->tf_coord_scale * (1.0f / WEIGHT_SCALE));
    return true;
}

#endif
