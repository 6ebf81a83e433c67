/* Addressing and loading voxels directly as floats, for any vector width. */
#ifndef MV_CPU_DIRECT_H
#define MV_CPU_DIRECT_H

#include "base/voxel.h"
#include "cpu/isa.h"
#include "cpu/lanes.h"
#include "kernel/box_ray.h"

typedef uint32_t lane_u __attribute__((vector_size(4 * MV_LANES)));

MV_INLINE const mv_host_grid *grid_of(const mv_kernel_params *params, const mv_sampler *sampler) {
    return &params->grids[sampler->grid];
}

/* The integer of `bits` bits that starts at bit `first` of each word. */
MV_INLINE lane_f bit_field(lane_i words, int first, int bits, bool is_signed) {
    if (is_signed)
        return lane_to_float((lane_i)((lane_u)words << (32 - first - bits)) >> (32 - bits));
    return lane_to_float((lane_i)((lane_u)words >> first) & ((1 << bits) - 1));
}

/* The byte offset of each lane's voxel: 32 bits in `near`, or for a large grid 64 bits in `far`. */
typedef struct {
    lane_offsets near;
    size_t far[MV_LANES];
} voxel_addresses;

/* The layout of a grid that is read directly. Where speed matters, `type` and `is_large` are
 * compile-time constants, so that the branches on them disappear. */
typedef struct {
    const unsigned char *voxels;
    size_t row, slice; /* in bytes */
    mv_type type;
    int bytes;
    bool is_large;
} direct_grid;

MV_INLINE direct_grid direct_grid_of(const mv_host_grid *grid, mv_type type, bool is_large) {
    size_t bytes = type == MV_FLOAT64 ? 8 : type >= MV_FLOAT32 ? 4 : type >= MV_INT16 ? 2 : 1;
    return (direct_grid){grid->voxels, grid->row * bytes, grid->slice * bytes,
                         type,         (int)bytes,        is_large};
}

MV_INLINE void find_addresses(direct_grid grid, lane_i x, lane_i y, lane_i z,
                              voxel_addresses *addresses) {
    if (!grid.is_large)
        LANE_OFFSETS(addresses->near, x * grid.bytes + y * (int)grid.row + z * (int)grid.slice);
    for (int lane = 0; grid.is_large && lane < MV_LANES; lane++)
        addresses->far[lane] = (size_t)(x[lane] * grid.bytes) + (size_t)y[lane] * grid.row +
                               (size_t)z[lane] * grid.slice;
}

/* As lane_gather, with 64-bit offsets. */
static __attribute__((noinline)) lane_i gather_far(const unsigned char *base, const size_t *far) {
    lane_offsets words;
    for (int lane = 0; lane < MV_LANES; lane++)
        words.at[lane] = (uint32_t)mv_load_word(base, far[lane]);
    return words.all;
}

/* Loads `count` consecutive voxels along x, starting `shift` bytes past the addresses. Each load
 * takes four or eight bytes, which may hold several voxels. The buffers' slack (MV_BUFFER_SLACK)
 * covers any bytes that are read past the end. */
MV_INLINE void fetch_row(direct_grid grid, const voxel_addresses *addresses, size_t shift,
                         int count, lane_f *values) {
    lane_i pair[2] = {{0}, {0}};
    MV_UNROLL
    for (int i = 0; i < count; i++) {
        int byte = i * grid.bytes;
        const unsigned char *base = grid.voxels + shift + byte;
        if (grid.is_large && byte % 4 == 0)
            pair[byte / 4 % 2] = gather_far(base, addresses->far);
        else if (!grid.is_large && byte % 8 == 0 && count * grid.bytes > byte + 4)
            lane_gather_pairs(base, &addresses->near, pair);
        else if (!grid.is_large && byte % 8 == 0)
            pair[0] = lane_gather(base, &addresses->near);
        lane_i words = pair[byte / 4 % 2];
        values[i] = grid.type == MV_INT32 ? lane_to_float(words)
                    : grid.type == MV_FLOAT32
                        ? lane_from_bits(words)
                        : bit_field(words, 8 * (byte % 4), 8 * grid.bytes,
                                    grid.type == MV_INT8 || grid.type == MV_INT16);
    }
}

/* The byte offset from corner 0 to corner c of 2 x 2 x 2 voxels, leaving out the step along x. */
MV_INLINE size_t row_shift(direct_grid grid, int c) {
    return (c & 2 ? grid.row : 0) + (c & 4 ? grid.slice : 0);
}

#endif
