/* The CPU's implementation of the fetches that kernel/backend.h declares, for any vector width. */
#ifndef MV_CPU_FETCH_H
#define MV_CPU_FETCH_H

#include "cpu/direct.h"
#include "cpu/ray_cache.h"
#include "kernel/classify.h"

#ifdef MV_SHUFFLES_BYTES
#include "cpu/fast_beam.h"

/* Whether the fast path for integers applies. */
MV_INLINE bool has_short_voxels(direct_grid grid) {
    return mv_is_short_type(grid.type) && !grid.is_large;
}
#endif

MV_INLINE lane_f gather_floats(const float *floats, lane_i index) {
    lane_offsets offsets;
    LANE_OFFSETS(offsets, index * (int)sizeof *floats);
    return lane_from_bits(lane_gather(floats, &offsets));
}

MV_INLINE lane_f mv_fetch_skip_distance(const unsigned char *skip_distances, lane_i macrocell) {
    lane_offsets offsets;
    LANE_OFFSETS(offsets, macrocell);
    return bit_field(lane_gather(skip_distances, &offsets), 0, 8, false);
}

#if MV_LANES < 16 /* with fewer lanes, a table would take too many registers to be faster */
MV_INLINE bool mv_shuffle_piece(const float *columns, int height, lane_i index,
                                mv_lane_float4 *piece) {
    (void)columns, (void)height, (void)index, (void)piece;
    return false;
}
#endif

/* As mv_interpolate_wide for a sampler with MV_MODERATE, but the result is NaN if any voxel around
 * the point is. */
MV_INLINE lane_f sample_moderate(direct_grid grid, const mv_sampler *sampler,
                                 const voxel_addresses *addresses, const lane_f weight[3]) {
    lane_f corners[8];
    MV_UNROLL
    for (int c = 0; c < 8; c += 2) {
        if (grid.type == MV_FLOAT64) {
            lane_gather_doubles(grid.voxels + row_shift(grid, c), &addresses->near,
                                sampler->wide_offset, &corners[c]);
            continue;
        }
        fetch_row(grid, addresses, row_shift(grid, c), 2, &corners[c]);
        corners[c] -= (float)sampler->wide_offset;
        corners[c + 1] -= (float)sampler->wide_offset;
    }
    /* At the centre of the last voxel along an axis, the one before it must play no part. */
    if (lane_any(lane_max(lane_max(weight[0], weight[1]), weight[2]) == 1.0f)) {
        for (int a = 0; a < 3; a++)
            for (int c = 0; c < 8; c++)
                corners[c] = lane_select(weight[a] == 1.0f, corners[c | 1 << a], corners[c]);
    }
    return mv_trilerp(corners, weight) * (float)sampler->wide_scale;
}

/* Asks for the voxels that the last lane will need one run after its sample `i`. They may lie
 * outside the grid, which does no harm. */
MV_INLINE void prefetch_next_run(direct_grid grid, const voxel_addresses addresses[MV_RUN + 1],
                                 int i) {
    enum { LANE = MV_LANES - 1 };
    uintptr_t ahead = (uintptr_t)grid.voxels + addresses[i].near.at[LANE] +
                      addresses[MV_RUN].near.at[LANE] - addresses[0].near.at[LANE];
    MV_UNROLL
    for (int c = 0; c < 8; c += 2)
        __builtin_prefetch(
            (const void *)(ahead + row_shift(grid, c))); // NOLINT(performance-no-int-to-ptr)
}

/* Trilinear interpolation at `count` points. All addresses are computed first, so that the loads of
 * many points are in flight together. */
MV_INLINE void sample_direct(direct_grid grid, bool is_wide, const mv_sampler *sampler, int count,
                             const mv_point *points, lane_f *tf_coords) {
    voxel_addresses addresses[MV_RUN + 1];
    lane_f weights[MV_RUN + 1][3];
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
        lane_i index[3];
        mv_locate(sampler, points[i], index, weights[i]);
        find_addresses(grid, index[0], index[1], index[2], &addresses[i]);
    }
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
        if (count > MV_RUN && !grid.is_large && grid.bytes > 1)
            prefetch_next_run(grid, addresses, i);
#ifdef MV_SHUFFLES_BYTES
        if (has_short_voxels(grid)) {
            tf_coords[i] = sample_integers(grid, sampler, &addresses[i], weights[i]);
            continue;
        }
#endif
        if (is_wide) {
            tf_coords[i] = sample_moderate(grid, sampler, &addresses[i], weights[i]);
            continue;
        }
        lane_f corners[8];
        MV_UNROLL
        for (int c = 0; c < 8; c += 2)
            fetch_row(grid, &addresses[i], row_shift(grid, c), 2, &corners[c]);
        tf_coords[i] = mv_tf_coord_between(sampler, corners, weights[i]);
    }
}

MV_INLINE void corners_direct(direct_grid grid, const lane_i index[3], lane_f corners[8]) {
    voxel_addresses addresses;
    find_addresses(grid, index[0], index[1], index[2], &addresses);
    MV_UNROLL
    for (int c = 0; c < 8; c += 2)
        fetch_row(grid, &addresses, row_shift(grid, c), 2, &corners[c]);
}

/* Loads the 32 voxels that mv_central_differences needs, clamped to the grid's edges. */
MV_INLINE void gradient_direct(direct_grid grid, const mv_sampler *sampler, const mv_point *point,
                               lane_mask active, lane_f gradient[3]) {
#ifdef MV_SHUFFLES_BYTES
    if (has_short_voxels(grid) && gradient_of_integers(grid, sampler, point, active, gradient))
        return;
#endif
    (void)active;
    lane_i at[3], before[3], after[3];
    lane_f weight[3], corners[8], outer[3][8];
    mv_locate(sampler, *point, at, weight);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        before[a] = at[a] - lane_count(at[a] > 0);
        after[a] = at[a] + 1 + lane_count(at[a] < (int)sampler->size[a] - 2);
    }
    voxel_addresses rows, beside[2], above[2];
    find_addresses(grid, before[0], at[1], at[2], &rows);
    MV_UNROLL
    for (int side = 0; side < 2; side++) {
        find_addresses(grid, at[0], side ? after[1] : before[1], at[2], &beside[side]);
        find_addresses(grid, at[0], at[1], side ? after[2] : before[2], &above[side]);
    }
    lane_mask is_first = before[0] == at[0], is_last = after[0] == at[0] + 1;
    bool meets_edge = lane_any(is_first | is_last);
    MV_UNROLL
    for (int c = 0; c < 8; c += 2) {
        lane_f row[4];
        fetch_row(grid, &rows, row_shift(grid, c), 4, row);
        if (meets_edge) {
            for (int i = 3; i > 0; i--)
                row[i] = lane_select(is_first, row[i - 1], row[i]);
            row[3] = lane_select(is_last, row[2], row[3]);
        }
        outer[0][c] = row[0];
        corners[c] = row[1];
        corners[c + 1] = row[2];
        outer[0][c + 1] = row[3];
        fetch_row(grid, &beside[c >> 1 & 1], row_shift(grid, c & 4), 2, &outer[1][c]);
        fetch_row(grid, &above[c >> 2], row_shift(grid, c & 2), 2, &outer[2][c]);
    }
    mv_central_differences(sampler, *point, corners, outer, weight, gradient);
}

/* Reads one lane's voxels, `steps` apart along each axis, into every MV_LANES-th of `values`. */
#define READ_CORNERS(constant, name, c_type)                                                       \
    case constant:                                                                                 \
        MV_UNROLL                                                                                  \
        for (int c = 0; c < count; c++)                                                            \
            values[c * MV_LANES] = mv_voxel_at(                                                    \
                grid->voxels, constant,                                                            \
                first + (c & 1 ? steps[0] : 0) + (c & 2 ? steps[1] : 0) + (c & 4 ? steps[2] : 0)); \
        break;

MV_INLINE void read_corners(const mv_host_grid *grid, int type, size_t first, const size_t steps[3],
                            int count, double *values) {
    switch (type) {
        MV_VOXEL_TYPES(READ_CORNERS)
    default:
        __builtin_unreachable();
    }
}

MV_INLINE void mv_fetch_wide(const mv_kernel_params *params, const mv_sampler *sampler,
                             const lane_i index[3], const lane_i step[3], int count,
                             lane_f *tf_coords) {
    const mv_host_grid *grid = grid_of(params, sampler);
    double values[8 * MV_LANES];
    float rounded[8 * MV_LANES];
    MV_NO_UNROLL
    for (int lane = 0; lane < MV_LANES; lane++) {
        size_t first = (size_t)index[0][lane] + (size_t)index[1][lane] * grid->row +
                       (size_t)index[2][lane] * grid->slice;
        size_t steps[3] = {(size_t)step[0][lane], (size_t)step[1][lane] * grid->row,
                           (size_t)step[2][lane] * grid->slice};
        read_corners(grid, sampler->type, first, steps, count, values + lane);
    }
    for (int i = 0; i < count * MV_LANES; i++)
        rounded[i] = mv_wide_tf_coord(sampler, values[i]);
    memcpy(tf_coords, rounded, (size_t)count * sizeof *tf_coords);
}

/* FOR_TYPE_OF expands the macro CALL with the sampler's direct_grid, once for each voxel type, so
 * that each copy is compiled for a constant type. Large grids share one general copy. */
#define DIRECT_CASE(constant, name, c_type)                                                        \
    case constant:                                                                                 \
        CALL(direct_grid_of(grid, constant, false));                                               \
        break;
#define FOR_TYPE_OF(grid, sampler)                                                                 \
    switch ((grid)->is_large ? MV_TYPE_COUNT : (sampler)->type) {                                  \
        MV_FLOAT_EXACT_TYPES(DIRECT_CASE)                                                          \
    default:                                                                                       \
        CALL(direct_grid_of(grid, (mv_type)(sampler)->type, true));                                \
    }

static __attribute__((noinline)) void sample(const mv_kernel_params *params,
                                             const mv_sampler *restrict sampler, int count,
                                             const mv_point *restrict points,
                                             lane_f *restrict tf_coords) {
    const mv_host_grid *grid = grid_of(params, sampler);
    if (MV_HAS(sampler, MV_WIDE_SAMPLING)) {
        bool is_direct = MV_HAS(sampler, MV_MODERATE) && !grid->is_large;
        if (is_direct && sampler->type == MV_FLOAT64)
            sample_direct(direct_grid_of(grid, MV_FLOAT64, false), true, sampler, count, points,
                          tf_coords);
        else if (is_direct)
            sample_direct(direct_grid_of(grid, MV_FLOAT32, false), true, sampler, count, points,
                          tf_coords);
        for (int i = 0; i < count; i++)
            if (!is_direct || lane_any(lane_is_nan(tf_coords[i])))
                tf_coords[i] = mv_interpolate_wide(params, sampler, points[i]);
        return;
    }
#define CALL(direct) sample_direct(direct, false, sampler, count, points, tf_coords)
    FOR_TYPE_OF(grid, sampler)
#undef CALL
}

static __attribute__((noinline)) void sample_gradient(const mv_host_grid *grid,
                                                      const mv_sampler *sampler,
                                                      const mv_point *point, lane_mask active,
                                                      lane_f *restrict gradient) {
#define CALL(direct) gradient_direct(direct, sampler, point, active, gradient)
    FOR_TYPE_OF(grid, sampler)
#undef CALL
}

static __attribute__((noinline)) void corners_at(const mv_host_grid *grid,
                                                 const mv_sampler *sampler, const lane_i index[3],
                                                 lane_f *restrict corners){
#define CALL(direct) corners_direct(direct, index, corners)
    FOR_TYPE_OF(grid, sampler)
#undef CALL
}

MV_INLINE void mv_fetch_corners(const mv_kernel_params *params, const mv_sampler *sampler,
                                const lane_i index[3], lane_f corners[8]) {
    corners_at(grid_of(params, sampler), sampler, index, corners);
}

MV_INLINE void mv_sample(const mv_kernel_params *params, const mv_sampler *sampler, int count,
                         const mv_point *points, lane_f *tf_coords) {
    sample(params, sampler, count, points, tf_coords);
}

MV_INLINE void mv_sample_for_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                                      const mv_point points[6], lane_mask active,
                                      lane_f tf_coords[6]) {
    (void)active;
    sample(params, sampler, 6, points, tf_coords);
}

MV_INLINE bool mv_sample_uniform_run(const mv_kernel_params *params, const mv_sampler *sampler,
                                     const mv_box_ray *box_ray, mv_uniform_run uniform, float phase,
                                     int count, lane_f *tf_coords) {
#ifdef MV_SHUFFLES_BYTES
    const mv_host_grid *grid = grid_of(params, sampler);
    return uniform.step > 0.0f && sampler->type == MV_UINT8 && !grid->is_large &&
           !MV_HAS(sampler, MV_WIDE_SAMPLING | MV_BLOCKS) &&
           sample_beam(direct_grid_of(grid, MV_UINT8, false), sampler, box_ray, uniform, phase,
                       count, tf_coords);
#else
    (void)params, (void)sampler, (void)box_ray, (void)uniform, (void)phase, (void)count,
        (void)tf_coords;
    return false;
#endif
}

MV_INLINE void mv_sample_gradient(const mv_kernel_params *params, const mv_sampler *sampler,
                                  const mv_point *point, lane_mask active, lane_f gradient[3]) {
    const mv_host_grid *grid = grid_of(params, sampler);
    /* The call gets copies, so that the caller's variables can stay in registers. */
    mv_point point_copy = *point;
    lane_f found[3];
    sample_gradient(grid, sampler, &point_copy, active, found);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = found[a];
}

#endif
