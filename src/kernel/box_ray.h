/* Operations on a box ray, which is a ray in one layer's box coordinates: its points, its runs of
 * segments, and the voxel faces that it crosses. */
#ifndef MV_KERNEL_BOX_RAY_H
#define MV_KERNEL_BOX_RAY_H

#include "kernel/interpolate.h"

/* Replaces a rate of change that is almost 0 by a tiny one, so that it is safe to divide by. */
MV_INLINE lane_f mv_nonzero(lane_f rate) {
    const float epsilon = 1e-20f;
    return lane_select(lane_abs(rate) < epsilon, lane_of(epsilon), rate);
}

MV_INLINE mv_point mv_point_at(const mv_box_ray *box_ray, lane_f t) {
    mv_point point;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = box_ray->origin[a] + t * box_ray->direction[a];
    return point;
}

/* The t at which the run that contains `t` starts. */
MV_INLINE lane_f mv_run_start(lane_f t, lane_f step) {
    return mv_round_down(t, step * (float)MV_RUN);
}

/* A run: MV_RUN consecutive segments of a ray. Sample j lies at t = start + j * step, clamped to
 * the interval from `from` to `to`, so the segments outside that interval have no length. */
typedef struct {
    lane_f start, step; /* in units of t */
    lane_f from, to;    /* equal in a lane that takes no part in the run */
    mv_uniform_run uniform;
} mv_run;

/* Some of a run's segments, or of the samples at their ends: bit j stands for number j. */
typedef unsigned mv_run_bits;
enum { MV_ALL_SEGMENTS = (1 << MV_RUN) - 1 };

/* Runs the statement that follows for each number in `bits`, in rising order. */
#define MV_FOR_EACH_BIT(j, bits)                                                                   \
    MV_NO_UNROLL                                                                                   \
    for (int left_ = (int)(bits), j = lane_lowest_bit((unsigned)left_ | 1U << 31); left_;          \
         left_ &= left_ - 1, j = lane_lowest_bit((unsigned)left_ | 1U << 31))

MV_INLINE lane_f mv_sample_t(const mv_run *run, int j) {
    return lane_clamp(run->start + (float)j * run->step, run->from, run->to);
}

/* The points at the ends of a run's segments. */
MV_INLINE void mv_run_points(const mv_box_ray *box_ray, const mv_run *run,
                             mv_point points[MV_RUN + 1]) {
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++)
        points[j] = mv_point_at(box_ray, mv_sample_t(run, j));
}

/* Whether each ray has the whole of the run or none of it. */
MV_INLINE bool mv_is_whole_run(const mv_run *run) {
    lane_f end = run->start + run->step * (float)MV_RUN;
    return !lane_any((run->from < run->to) & ((run->from != run->start) | (run->to != end)));
}

/* The run that contains `t`, at the layer's own step and limited to the box ray's interval. In the
 * lanes that are not `active`, the step may be too short. */
MV_INLINE mv_run mv_run_at_own_step(const mv_kernel_params *params, const mv_layer *layer,
                                    const mv_box_ray *box_ray, lane_f t, lane_mask active) {
    mv_level_interval level = {box_ray->enter, box_ray->leave, lane_of(layer->view.step)};
    t = lane_clamp(t, box_ray->enter, box_ray->leave);
    if (MV_HAS(layer, MV_REFINED)) {
        level = mv_level_interval_at(params, layer, box_ray, t, active);
        level.enter = lane_max(level.enter, box_ray->enter);
        level.leave = lane_min(level.leave, box_ray->leave);
    }
    mv_run run;
    run.step = level.step;
    run.start = mv_run_start(t, run.step);
    run.from = lane_max(run.start, level.enter);
    run.to = lane_min(run.start + run.step * (float)MV_RUN, level.leave);
    run.uniform.start = run.uniform.step = 0.0f;
    return run;
}

/* Moves a point by `distance` voxels. Sides 0 to 5 are the directions -x, +x, -y, +y, -z and +z. */
MV_INLINE mv_point mv_offset_point(mv_point point, int side, float distance) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = point.at[a] + (a != side / 2 ? 0.0f : side % 2 ? distance : -distance);
    return point;
}

/* In steps. A ray that is in a voxel for less than this may be there only through rounding, as when
 * a clip plane lies on the voxel's face. */
#define MV_VOXEL_EPSILON (1.0f / 512)

/* For each axis, the t at which the ray next meets a voxel's face after `from`, clamped to the
 * interval from `from` to `to`. */
MV_INLINE void mv_next_faces(const mv_sampler *sampler, const mv_box_ray *box_ray, lane_f from,
                             lane_f to, lane_f faces[3]) {
    mv_point point = mv_point_at(box_ray, from);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped = lane_clamp(point.at[a], lane_of(0.0f), lane_of(sampler->size[a]));
        lane_mask rises = (box_ray->inverse[a] > 0.0f) & (point.at[a] > -1.0f / 64);
        lane_f face = lane_floor(clamped) + lane_keep(rises, lane_of(1.0f));
        faces[a] = lane_clamp((face - box_ray->origin[a]) * box_ray->inverse[a], from, to);
    }
}

/* The first of the `faces` from mv_next_faces that lies after `from`, or `to` if none does. */
MV_INLINE lane_f mv_first_face(const lane_f faces[3], lane_f from, lane_f to) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        to = lane_select(faces[a] > from, lane_min(to, faces[a]), to);
    return to;
}

#endif
