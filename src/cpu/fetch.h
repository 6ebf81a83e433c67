/* The CPU's side of the marcher's fetches, for any vector width. */
#ifndef MV_CPU_FETCH_H
#define MV_CPU_FETCH_H

#include "cpu/memos.h"
#include "cpu/narrow.h"
#include "kernel/classify.h"

#ifdef MV_SHUFFLES_BYTES
#include "cpu/fast_beam.h"

MV_INLINE bool has_bytes(const mv_host_grid *grid, const mv_sampler *sampler) {
    return sampler->type == MV_UINT8 && !grid->is_large && !MV_HAS(sampler, MV_GUARDED);
}
#endif

MV_INLINE lane_f gather_floats(const float *floats, lane_i index) {
    lane_offsets offsets;
    LANE_OFFSETS(offsets, index * (int)sizeof *floats);
    return lane_from_bits(lane_gather(floats, &offsets));
}

MV_INLINE lane_f mv_fetch_clearance(const unsigned char *clearances, lane_i cell) {
    lane_offsets offsets;
    LANE_OFFSETS(offsets, cell);
    return bit_field(lane_gather(clearances, &offsets), 0, 8, false);
}

#if MV_LANES < 16 /* it would take too many registers to gain */
MV_INLINE bool mv_pick_piece(const float *columns, int height, lane_i index, mv_lane_piece *piece) {
    (void)columns, (void)height, (void)index, (void)piece;
    return false;
}
#endif

/* All the addresses come first, so that the loads of many points are under way together. */
MV_INLINE void sample_narrow(narrow_grid grid, const mv_sampler *sampler, int count,
                             const mv_point *points, lane_f *levels) {
    voxel_places places[MV_RUN + 1];
    lane_f weights[MV_RUN + 1][3];
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
        lane_i index[3];
        mv_locate(sampler, points[i], index, weights[i]);
        find_places(grid, index[0], index[1], index[2], &places[i]);
    }
    MV_NO_UNROLL
    for (int i = 0; i < count; i++) {
#ifdef MV_SHUFFLES_BYTES
        if (grid.type == MV_UINT8 && !grid.is_large) {
            levels[i] = sample_bytes(grid, sampler, &places[i], weights[i]);
            continue;
        }
#endif
        lane_f corners[8];
        MV_UNROLL
        for (int c = 0; c < 8; c += 2)
            fetch_row(grid, &places[i], row_shift(grid, c), 2, &corners[c]);
        levels[i] = mv_level_between(sampler, corners, weights[i]);
    }
}

MV_INLINE void corners_narrow(narrow_grid grid, const lane_i index[3], lane_f corners[8]) {
    voxel_places places;
    find_places(grid, index[0], index[1], index[2], &places);
    MV_UNROLL
    for (int c = 0; c < 8; c += 2)
        fetch_row(grid, &places, row_shift(grid, c), 2, &corners[c]);
}

MV_INLINE void slopes_narrow(narrow_grid grid, const mv_sampler *sampler, const mv_point *point,
                             lane_f gradient[3]) {
    lane_i at[3], before[3], after[3];
    lane_f weight[3], corners[8], outer[3][8];
    mv_locate(sampler, *point, at, weight);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        before[a] = at[a] - lane_count(at[a] > 0);
        after[a] = at[a] + 1 + lane_count(at[a] < (int)sampler->size[a] - 2);
    }
    voxel_places rows, beside[2], above[2];
    find_places(grid, before[0], at[1], at[2], &rows);
    MV_UNROLL
    for (int side = 0; side < 2; side++) {
        find_places(grid, at[0], side ? after[1] : before[1], at[2], &beside[side]);
        find_places(grid, at[0], at[1], side ? after[2] : before[2], &above[side]);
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
    mv_slopes_between(sampler, *point, corners, outer, weight, gradient);
}

/* Reads one lane's voxels, `steps` apart along each axis, into every MV_LANES-th of `values`. */
#define READ_CORNERS(constant, name, c_type)                                                       \
    case constant:                                                                                 \
        MV_UNROLL                                                                                  \
        for (int c = 0; c < count; c++)                                                            \
            values[c * MV_LANES] = mv_voxel_at(                                                    \
                grid->voxels, constant,                                                            \
                place + (c & 1 ? steps[0] : 0) + (c & 2 ? steps[1] : 0) + (c & 4 ? steps[2] : 0)); \
        break;

MV_INLINE void read_corners(const mv_host_grid *grid, int type, size_t place, const size_t steps[3],
                            int count, double *values) {
    switch (type) {
        MV_VOXEL_TYPES(READ_CORNERS)
    default:
        __builtin_unreachable();
    }
}

MV_INLINE void mv_fetch_guarded(const mv_frame *frame, const mv_sampler *sampler,
                                const lane_i index[3], const lane_i step[3], int count,
                                lane_f *levels) {
    const mv_host_grid *grid = grid_of(frame, sampler);
    double values[8 * MV_LANES];
    float rounded[8 * MV_LANES];
    MV_NO_UNROLL
    for (int lane = 0; lane < MV_LANES; lane++) {
        size_t place = (size_t)index[0][lane] + (size_t)index[1][lane] * grid->row +
                       (size_t)index[2][lane] * grid->slice;
        size_t steps[3] = {(size_t)step[0][lane], (size_t)step[1][lane] * grid->row,
                           (size_t)step[2][lane] * grid->slice};
        read_corners(grid, sampler->type, place, steps, count, values + lane);
    }
    for (int i = 0; i < count * MV_LANES; i++)
        rounded[i] = mv_guarded_level(sampler, values[i]);
    memcpy(levels, rounded, (size_t)count * sizeof *levels);
}

/* Expands CALL with the layer's narrow_grid, in a copy of its own for each type. */
#define NARROW_CASE(constant, name, c_type)                                                        \
    case constant:                                                                                 \
        CALL(narrow_grid_of(grid, constant, false));                                               \
        break;
#define FOR_TYPE_OF(grid, sampler)                                                                 \
    switch ((grid)->is_large ? MV_TYPE_COUNT : (sampler)->type) {                                  \
        MV_NARROW_TYPES(NARROW_CASE)                                                               \
    default:                                                                                       \
        CALL(narrow_grid_of(grid, (mv_type)(sampler)->type, true));                                \
    }

static __attribute__((noinline)) void sample(const mv_frame *frame,
                                             const mv_sampler *restrict sampler, int count,
                                             const mv_point *restrict points,
                                             lane_f *restrict levels) {
    const mv_host_grid *grid = grid_of(frame, sampler);
    if (MV_HAS(sampler, MV_GUARDED)) {
        for (int i = 0; i < count; i++)
            levels[i] = mv_interpolate_guarded(frame, sampler, points[i]);
        return;
    }
#define CALL(narrow) sample_narrow(narrow, sampler, count, points, levels)
    FOR_TYPE_OF(grid, sampler)
#undef CALL
}

static __attribute__((noinline)) void slopes(const mv_host_grid *grid, const mv_sampler *sampler,
                                             const mv_point *point, lane_f *restrict gradient) {
#define CALL(narrow) slopes_narrow(narrow, sampler, point, gradient)
    FOR_TYPE_OF(grid, sampler)
#undef CALL
}

static __attribute__((noinline)) void corners_at(const mv_host_grid *grid,
                                                 const mv_sampler *sampler, const lane_i index[3],
                                                 lane_f *restrict corners){
#define CALL(narrow) corners_narrow(narrow, index, corners)
    FOR_TYPE_OF(grid, sampler)
#undef CALL
}

MV_INLINE void mv_fetch_corners(const mv_frame *frame, const mv_sampler *sampler,
                                const lane_i index[3], lane_f corners[8]) {
    corners_at(grid_of(frame, sampler), sampler, index, corners);
}

MV_INLINE void mv_sample(const mv_frame *frame, const mv_sampler *sampler, int count,
                         const mv_point *points, lane_f *levels) {
    sample(frame, sampler, count, points, levels);
}

MV_INLINE void mv_sample_for_gradient(const mv_frame *frame, const mv_sampler *sampler,
                                      const mv_point points[6], lane_f levels[6]) {
    sample(frame, sampler, 6, points, levels);
}

MV_INLINE bool mv_sample_in_beat(const mv_frame *frame, const mv_sampler *sampler,
                                 const mv_path *path, mv_beat beat, float phase, int count,
                                 lane_f *levels) {
#ifdef MV_SHUFFLES_BYTES
    const mv_host_grid *grid = grid_of(frame, sampler);
    return beat.step > 0.0f && has_bytes(grid, sampler) &&
           sample_beam(narrow_grid_of(grid, MV_UINT8, false), sampler, path, beat, phase, count,
                       levels);
#else
    (void)frame, (void)sampler, (void)path, (void)beat, (void)phase, (void)count, (void)levels;
    return false;
#endif
}

MV_INLINE void mv_sample_slopes(const mv_frame *frame, const mv_sampler *sampler,
                                const mv_point *point, lane_mask counts, lane_f gradient[3]) {
    const mv_host_grid *grid = grid_of(frame, sampler);
#ifdef MV_SHUFFLES_BYTES
    if (has_bytes(grid, sampler) &&
        slopes_of_bytes(narrow_grid_of(grid, MV_UINT8, false), sampler, point, counts, gradient))
        return;
#endif
    (void)counts;
    /* Copies, so that the caller's may stay in registers. */
    mv_point place = *point;
    lane_f found[3];
    slopes(grid, sampler, &place, found);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = found[a];
}

#endif
