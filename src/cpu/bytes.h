/* Short cuts for unsigned bytes, on instruction sets that can shuffle and multiply them. They give
 * the bits of the plain way: blends along x are exact in both, and here 2^14 times as large. */
#ifndef MV_CPU_BYTES_H
#define MV_CPU_BYTES_H

#include "cpu/narrow.h"

/* Each byte of `control` picks one of the 16 bytes around it in `bytes`, or with its top bit 0. */
MV_INLINE lane_i lane_pick_bytes(lane_i bytes, lane_i control);
/* For each lane, the sum of the products of its two signed halves. */
MV_INLINE lane_i lane_dot_halves(lane_i a, lane_i b);
/* The four bytes at each of four rows, repeated over all lanes. */
MV_INLINE lane_i lane_repeat_rows(const unsigned char *first, size_t row);
MV_INLINE lane_i lane_max_unsigned(lane_i a, lane_i b);

#define WEIGHT_SCALE 16384

/* 1 - w and w, in the halves of a lane. */
MV_INLINE lane_i pair_weights(lane_f weight) {
    lane_i high = lane_to_bits(weight + MV_SNAP) & 0x7fff;
    return ((high << 16) - high) + WEIGHT_SCALE;
}

/* Blends bytes `first` and `first` + 1 of each word. */
MV_INLINE lane_i blend_bytes(lane_i words, int first, lane_i weights) {
    lane_i byte = (lane_index() & 3) * 4 + first;
    return lane_dot_halves(lane_pick_bytes(words, byte * 0x10001 + (int)0x80018000), weights);
}

/* From rows along x, of which y runs fastest. */
MV_INLINE lane_f blend_rows(const lane_i rows[4], const lane_f weight[3]) {
    return lane_mix(lane_mix(lane_to_float(rows[0]), lane_to_float(rows[1]), weight[1]),
                    lane_mix(lane_to_float(rows[2]), lane_to_float(rows[3]), weight[1]), weight[2]);
}

MV_INLINE lane_f level_of_rows(const mv_layer *layer, const lane_i rows[4],
                               const lane_f weight[3]) {
    return (blend_rows(rows, weight) - layer->level_offset * WEIGHT_SCALE) *
           (layer->level_scale * (1.0f / WEIGHT_SCALE));
}

MV_INLINE lane_f sample_bytes(narrow_grid grid, const mv_layer *layer, const voxel_places *places,
                              const lane_f weight[3]) {
    lane_i weights = pair_weights(weight[0]), rows[4];
    MV_UNROLL
    for (int r = 0; r < 4; r++)
        rows[r] = blend_bytes(lane_gather(grid.voxels + row_shift(grid, 2 * r), &places->near), 0,
                              weights);
    return level_of_rows(layer, rows, weight);
}

/* As mv_slopes_between, unless a point is within two voxels of the box's faces. */
MV_INLINE bool slopes_of_bytes(narrow_grid grid, const mv_layer *layer, const mv_point *point,
                               lane_f gradient[3]) {
    lane_i at[3];
    lane_f weight[3];
    lane_mask is_outer = {0};
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = point->at[a] - 0.5f;
        is_outer |= (held < 1.0f) | (held >= layer->axis[a].size - 2.0f);
        at[a] = lane_truncate(held);
        weight[a] = held - lane_to_float(at[a]);
    }
    if (lane_any(is_outer))
        return false;
    voxel_places places;
    find_places(grid, at[0] - 1, at[1] - 1, at[2] - 1, &places);
    lane_i weights = pair_weights(weight[0]), rows[4][4], rises[3][4];
    MV_UNROLL
    for (int z = 0; z < 4; z++) {
        MV_UNROLL
        for (int y = 0; y < 4; y++) {
            bool is_inner[2] = {y == 1 || y == 2, z == 1 || z == 2};
            if (!is_inner[0] && !is_inner[1])
                continue;
            lane_i words = lane_gather(grid.voxels + (size_t)y * grid.row + (size_t)z * grid.slice,
                                       &places.near);
            rows[z][y] = blend_bytes(words, 1, weights);
            if (is_inner[0] && is_inner[1])
                rises[0][y + 2 * z - 3] =
                    blend_bytes(words, 2, weights) - blend_bytes(words, 0, weights);
        }
    }
    MV_UNROLL
    for (int r = 0; r < 4; r++) {
        rises[1][r] = rows[1 + r / 2][2 + r % 2] - rows[1 + r / 2][r % 2];
        rises[2][r] = rows[2 + r / 2][1 + r % 2] - rows[r / 2][1 + r % 2];
    }
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = blend_rows(rises[a], weight) * (layer->level_scale * (1.0f / WEIGHT_SCALE));
    return true;
}

/* Where voxels are larger than pixels, a packet's points lie in one block of 4 x 4 voxels by 3 or 4
 * planes. Loading that and shuffling it costs less than four loads for each ray. */
typedef struct {
    float centres[3][2 * MV_RUN]; /* of each block's first voxel, in box coordinates */
    int32_t offsets[2 * MV_RUN];
    bool is_flat; /* three planes do */
} run_blocks;

/* False if the rays are too far apart, or too near the box's faces. */
MV_INLINE bool place_blocks(narrow_grid grid, const mv_layer *layer, int count,
                            const mv_point *points, lane_mask is_in, run_blocks *blocks) {
    const float spare = 1.0f / 64; /* for rounding */
    float first[3], stride[3];
    lane_f widest = lane_of(0.0f), spread = widest;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        first[a] = lane_least(lane_select(is_in, points[0].at[a], lane_of(MV_NEVER)));
        spread = points[0].at[a] - first[a];
        widest = lane_max(widest, spread);
    }
    if (lane_any(is_in & (widest > 2.0f - 2 * spare)))
        return false;
    blocks->is_flat = !lane_any(is_in & (spread > 1.0f - 2 * spare));
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        float last = lane_least(lane_select(is_in, points[count - 1].at[a], lane_of(MV_NEVER)));
        float end = layer->axis[a].size - 3.0f;
        if (!(first[a] >= 1.0f && last >= 1.0f && first[a] <= end && last <= end))
            return false;
        stride[a] = (last - first[a]) * (1.0f / (float)(count - 1));
    }
    MV_UNROLL
    for (int i = 0; i < count; i += MV_LANES) {
        lane_i corner[3];
        lane_f along = lane_to_float(lane_index() + i);
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            corner[a] = lane_truncate(first[a] - (0.5f + spare) + along * stride[a]);
            lane_store(blocks->centres[a] + i, lane_to_float(corner[a]) + 0.5f);
        }
        lane_u offsets = (lane_u)corner[0] + (lane_u)corner[1] * (uint32_t)grid.row +
                         (lane_u)corner[2] * (uint32_t)grid.slice;
        memcpy(blocks->offsets + i, &offsets, sizeof offsets);
    }
    return true;
}

/* False if a point turned out to lie outside its block. */
MV_INLINE bool sample_blocks(narrow_grid grid, const mv_layer *layer, const run_blocks *blocks,
                             int planes, int count, const mv_point *points, lane_mask is_in,
                             lane_f *levels) {
    lane_i furthest[2] = {{0}}; /* as bits, by which a negative number is the furthest */
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
        lane_i cell[3], quads[4];
        lane_f weight[3];
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_i within = is_in & lane_to_bits(points[i].at[a] - blocks->centres[a][i]);
            furthest[a / 2] = lane_max_unsigned(furthest[a / 2], within);
            cell[a] = lane_truncate(lane_from_bits(within));
            weight[a] = lane_from_bits(within) - lane_to_float(cell[a]);
        }
        lane_u corner = (lane_u)cell[0] + ((lane_u)cell[1] << 2);
        lane_i square = lane_pick_bytes((lane_i)corner, (lane_index() & 3) * 0x04040404);
        square = (lane_i)((lane_u)square + 0x05040100);
        const unsigned char *block = grid.voxels + blocks->offsets[i];
        MV_UNROLL
        for (int z = 0; z < planes; z++)
            quads[z] =
                lane_pick_bytes(lane_repeat_rows(block + (size_t)z * grid.slice, grid.row), square);
        lane_i weights = pair_weights(weight[0]), rows[4];
        MV_UNROLL
        for (int side = 0; side < 2; side++) {
            lane_f quad = lane_from_bits(quads[side]);
            MV_UNROLL
            for (int z = 1; z < planes - 1; z++)
                quad = lane_select(cell[2] > z - 1, lane_from_bits(quads[side + z]), quad);
            rows[2 * side] = blend_bytes(lane_to_bits(quad), 0, weights);
            rows[2 * side + 1] = blend_bytes(lane_to_bits(quad), 2, weights);
        }
        levels[i] = level_of_rows(layer, rows, weight);
    }
    return !lane_any(((lane_u)furthest[0] >= (lane_u)lane_of(3.0f)) |
                     ((lane_u)furthest[1] >= (lane_u)lane_of((float)planes - 1)));
}

MV_INLINE bool sample_run_of_bytes(narrow_grid grid, const mv_layer *layer, int count,
                                   const mv_point *points, lane_mask is_in, lane_f *levels) {
    run_blocks blocks;
    if (!place_blocks(grid, layer, count, points, is_in, &blocks))
        return false;
    return blocks.is_flat ? sample_blocks(grid, layer, &blocks, 3, count, points, is_in, levels)
                          : sample_blocks(grid, layer, &blocks, 4, count, points, is_in, levels);
}

#endif
