/* A fast path for voxels of the types in mv_is_short_type, on instruction sets that can shuffle and
 * multiply them as integers. It gives the same bits as the general path: interpolation along x is
 * rounded once in both, and here its results are scaled by 2^14. */
#ifndef MV_CPU_FAST_INTEGERS_H
#define MV_CPU_FAST_INTEGERS_H

#include "cpu/direct.h"

/* As x86's pshufb: each byte of `control` selects a byte from the same group of 16 in `bytes`, or
 * gives 0 if its top bit is set. */
MV_INLINE lane_i lane_shuffle_bytes(lane_i bytes, lane_i control);
/* As x86's pmaddwd: for each lane, the dot product of its two signed 16-bit halves in `a` and
 * `b`. */
MV_INLINE lane_i lane_dot_halves(lane_i a, lane_i b);
/* Loads four bytes from each of four rows that are `row` bytes apart. Lane i gets row i % 4. */
MV_INLINE lane_i lane_repeat_rows(const unsigned char *first, size_t row);
/* The fractional part of x >= 0. */
MV_INLINE lane_f lane_fraction(lane_f x);

/* 2^14, which stands for a weight of 1 in fixed point. */
#define WEIGHT_SCALE 16384

/* 1 - weight and weight in fixed point, in the low and the high half of each lane. */
MV_INLINE lane_i pair_weights(lane_f weight) {
    lane_u bits = (lane_u)(weight + MV_WEIGHT_ROUNDER); /* the low bits now hold the weight */
    return (lane_i)(((bits << 16) - bits) + ((lane_u)lane_of(MV_WEIGHT_ROUNDER) + WEIGHT_SCALE));
}

/* Interpolates between bytes `first` and `first` + 1 of each word, with weights from
 * pair_weights. */
MV_INLINE lane_i blend_bytes(lane_i words, int first, lane_i weights) {
    lane_i byte = (lane_index() & 3) * 4 + first;
    return lane_dot_halves(lane_shuffle_bytes(words, byte * 0x10001 + (int)0x80018000), weights);
}

/* Likewise between the two voxels in the low bytes of each word. The result for uint16 is too low
 * by UINT16_BIAS. */
MV_INLINE lane_i blend_pair(mv_type type, lane_i words, lane_i weights) {
    return type == MV_UINT8    ? blend_bytes(words, 0, weights)
           : type == MV_UINT16 ? lane_dot_halves(words ^ (int)0x80008000, weights)
                               : lane_dot_halves(words, weights);
}

#define UINT16_BIAS (0x8000 * WEIGHT_SCALE)

/* Interpolates along y and z between four results of blend_pair, with y running fastest. */
MV_INLINE lane_f blend_rows(const lane_i rows[4], const lane_f weight[3]) {
    const lane_f floats[4] = {lane_to_float(rows[0]), lane_to_float(rows[1]),
                              lane_to_float(rows[2]), lane_to_float(rows[3])};
    return mv_bilerp(floats, weight);
}

MV_INLINE lane_f tf_coord_of_rows(const mv_sampler *sampler, const lane_i rows[4],
                                  const lane_f weight[3]) {
    return (blend_rows(rows, weight) - sampler->tf_coord_offset * WEIGHT_SCALE) *
           (sampler->tf_coord_scale * (1.0f / WEIGHT_SCALE));
}

MV_INLINE lane_f sample_integers(direct_grid grid, const mv_sampler *sampler,
                                 const voxel_addresses *addresses, const lane_f weight[3]) {
    lane_i weights = pair_weights(weight[0]), rows[4];
    MV_UNROLL
    for (int r = 0; r < 4; r++)
        rows[r] = blend_pair(grid.type,
                             lane_gather(grid.voxels + row_shift(grid, 2 * r), &addresses->near),
                             weights) +
                  (grid.type == MV_UINT16 ? UINT16_BIAS : 0);
    return tf_coord_of_rows(sampler, rows, weight);
}

/* Loads four voxels along x, and blends each with the next. */
MV_INLINE void blend_four(direct_grid grid, const unsigned char *row,
                          const voxel_addresses *addresses, lane_i weights, lane_i blends[3]) {
    if (grid.type == MV_UINT8) {
        lane_i words = lane_gather(row, &addresses->near);
        MV_UNROLL
        for (int i = 0; i < 3; i++)
            blends[i] = blend_bytes(words, i, weights);
        return;
    }
    lane_i words[2];
    lane_gather_pairs(row, &addresses->near, words);
    blends[0] = blend_pair(grid.type, words[0], weights);
    blends[1] =
        blend_pair(grid.type, (lane_i)((lane_u)words[0] >> 16 | (lane_u)words[1] << 16), weights);
    blends[2] = blend_pair(grid.type, words[1], weights);
}

/* As mv_central_differences. Returns false, with no result, if an active lane's point is so near a
 * face of the box that its 4 x 4 x 4 voxels would reach outside. */
MV_INLINE bool gradient_of_integers(direct_grid grid, const mv_sampler *sampler,
                                    const mv_point *point, lane_mask active, lane_f gradient[3]) {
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
            const unsigned char *row = grid.voxels + (size_t)y * grid.row + (size_t)z * grid.slice;
            if (!is_inner[0] || !is_inner[1]) {
                rows[z][y] =
                    blend_pair(grid.type, lane_gather(row + grid.bytes, &addresses.near), weights);
                continue;
            }
            lane_i blends[3];
            blend_four(grid, row, &addresses, weights, blends);
            rows[z][y] = blends[1];
            differences[0][y + 2 * z - 3] = blends[2] - blends[0];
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
