/* Where a ray's samples lie: ray marching with an adaptive step.
 *
 * The faces of the boxes of layers with MV_SPLITS_RAY, their clip planes, and the faces at which
 * their resolution changes split a ray into intervals. Each interval has the shortest step among
 * the boxes that contain it. Its samples lie at the multiples of that step, and at its two ends.
 * Runs start at multiples of MV_RUN steps.
 *
 * All of this depends on the ray alone. The other rays of the packet, the tile's list and the skip
 * distances decide only whether exact zeros are added or left out. */
#ifndef MV_KERNEL_LATTICE_H
#define MV_KERNEL_LATTICE_H

#include "kernel/clip.h"
#include "kernel/composite.h"
#include "kernel/list.h"

/* In steps. Faces that are closer together than this make a single split. Rounding separates the
 * faces of boxes that abut, and the sliver between them would cost a whole run. */
#define MV_SPLIT_EPSILON (1.0f / 256)

/* A value of `uniform_until` that makes the next run be computed from each ray's own state. */
#define MV_NOT_UNIFORM (-1.0f)

/* The progress of a packet's rays. */
typedef struct {
    lane_f t; /* all before this t is in `gathered`; MV_T_INFINITY once the ray has ended */
    lane_f step, interval_end; /* of the interval that the ray is in */
    mv_ray_color gathered;
    mv_uniform_run uniform; /* the next run, which is valid only if it ends by `uniform_until` */
    float uniform_until;    /* a t, or MV_NOT_UNIFORM */
} mv_march_state;

/* Lets one listed layer's box shorten the step and the length of the intervals that start at
 * state->t. It also updates the layer's `next_split` and `next_t`. */
MV_INLINE void mv_split_interval(const mv_kernel_params *params, const mv_layer_list *list,
                                 int entry, const mv_camera_ray *ray, mv_march_state *state) {
    const mv_layer *layer = mv_listed_layer(params, list, entry);
    if (!MV_HAS(layer, MV_SPLITS_RAY)) {
        lane_store_one(list->next_split + entry, MV_T_INFINITY);
        return;
    }
    mv_box_ray storage, *box_ray = mv_listed_box_ray(list, entry, layer, ray, &storage);
    lane_f ahead = state->t + MV_SPLIT_EPSILON * layer->view.step, never = lane_of(MV_T_INFINITY);
    if (MV_HAS(layer, MV_CLIPPED))
        mv_clip_box_ray(params, layer, ahead, box_ray);
    lane_mask remains = ahead < box_ray->leave, is_inside = remains & (ahead >= box_ray->enter);
    lane_f step = lane_of(layer->view.step), leave = box_ray->leave;
    if (MV_HAS(layer, MV_REFINED)) {
        mv_level_interval level = mv_level_interval_at(params, layer, box_ray, ahead, is_inside);
        step = level.step;
        leave = lane_min(leave, level.leave);
    }
    state->step = lane_select(is_inside, lane_min(state->step, step), state->step);
    lane_f face = lane_select(is_inside, leave, lane_select(remains, box_ray->enter, never));
    state->interval_end = lane_min(state->interval_end, face);
    float first = lane_reduce_min(lane_select(remains, box_ray->enter, never));
    lane_store_one(list->next_split + entry,
                   first < MV_T_INFINITY ? first - layer->view.step : first);
    if (first > list->next_t[entry])
        lane_store_one(list->next_t + entry, first);
}

/* Finds the step and the end of the interval that starts at each ray's t. The first round visits
 * the boxes that may contain a ray. The second visits only those other boxes that may start before
 * the ends that the first round found. */
MV_INLINE void mv_begin_interval(const mv_kernel_params *params, const mv_layer_list *list,
                                 const mv_camera_ray *ray, mv_march_state *state) {
    state->step = lane_of(params->longest_step);
    state->interval_end = lane_of(MV_T_INFINITY);
    lane_mask is_alive = state->t < MV_T_INFINITY;
    float done = -MV_T_INFINITY;
    MV_NO_UNROLL
    for (int round = 0; round < 2; round++) {
        float horizon =
            lane_reduce_max(lane_keep(is_alive, round ? state->interval_end : state->t));
        MV_NO_UNROLL
        for (int first = 0; first < list->count; first += MV_LANES) {
            lane_f next_split = lane_load(list->next_split + first);
            unsigned near = lane_ballot((next_split >= done) & (next_split < horizon));
            for (; near; near &= near - 1)
                mv_split_interval(params, list, first + lane_lowest_bit(near), ray, state);
        }
        done = horizon;
    }
}

/* The run that each ray is in. Rays that are a whole run ahead of others get an empty run, so that
 * the packet stays together. */
MV_INLINE mv_run mv_run_from(const mv_kernel_params *params, const mv_march_state *state) {
    mv_run run;
    run.step = state->step;
    run.start = mv_run_start(state->t, run.step);
    run.from = state->t;
    lane_f never = lane_of(MV_T_INFINITY), end = run.start + run.step * (float)MV_RUN;
    run.to = lane_max(lane_min(end, state->interval_end), run.from);
    if (MV_HAS_PASSES)
        run.to = lane_select(run.to <= params->pass_end_t, run.to, run.from);
    float first_end = lane_reduce_min(lane_select(run.from < run.to, end, never));
    run.uniform.step = params->longest_step;
    if (MV_HAS(params, MV_SPLITS_RAY)) {
        run.to = lane_select(run.from < first_end, run.to, run.from);
        if (lane_any(run.step != params->longest_step))
            run.uniform.step = lane_reduce_min(lane_select(run.from < run.to, run.step, never));
    }
    run.uniform.start = first_end - run.uniform.step * (float)MV_RUN;
    if (first_end >= MV_T_INFINITY ||
        lane_any((run.from < run.to) &
                 ((run.start != run.uniform.start) | (run.step != run.uniform.step))))
        run.uniform.start = run.uniform.step = 0.0f;
    return run;
}

MV_INLINE float mv_uniform_run_end(mv_uniform_run uniform) {
    return uniform.start + uniform.step * (float)MV_RUN;
}

/* The t up to which the runs after this one are uniform too and have the same step, unless a ray
 * skips ahead or hits a surface. MV_NOT_UNIFORM if this run is not uniform for all live rays. */
MV_INLINE float mv_uniform_until(const mv_kernel_params *params, const mv_march_state *state,
                                 const mv_run *run) {
    lane_mask is_alive = state->t < MV_T_INFINITY;
    if (run->uniform.step == 0.0f || lane_any(is_alive & (run->from >= run->to)))
        return MV_NOT_UNIFORM;
    float end = MV_T_INFINITY;
    if (MV_HAS(params, MV_SPLITS_RAY))
        end = lane_reduce_min(lane_select(is_alive, state->interval_end, lane_of(MV_T_INFINITY))) -
              MV_SPLIT_EPSILON * params->longest_step;
    return MV_HAS_PASSES && params->pass_end_t < end ? params->pass_end_t : end;
}

/* Whether state->uniform is valid as the next run. */
MV_INLINE bool mv_stays_uniform(const mv_march_state *state) {
    return mv_uniform_run_end(state->uniform) <= state->uniform_until;
}

/* The packet's next run. A ray that has reached the end of its interval begins a new one. */
MV_INLINE mv_run mv_next_run(const mv_kernel_params *params, const mv_layer_list *list,
                             const mv_camera_ray *ray, mv_march_state *state) {
    mv_run run;
    if (mv_stays_uniform(state)) { /* the same run as below, with no reductions across lanes */
        run.uniform = state->uniform;
        run.start = lane_of(run.uniform.start);
        run.step = lane_of(run.uniform.step);
        run.from = state->t;
        run.to = lane_max(lane_of(mv_uniform_run_end(run.uniform)), run.from);
    } else {
        /* The test looks slightly ahead, so that a ray's interval follows from its own t, whichever
         * ray of the packet causes the update. */
        lane_f ahead = state->t + MV_SPLIT_EPSILON * params->longest_step;
        if (MV_HAS(params, MV_SPLITS_RAY) &&
            lane_any((ahead >= state->interval_end) & (state->t < MV_T_INFINITY)))
            mv_begin_interval(params, list, ray, state);
        run = mv_run_from(params, state);
        state->uniform_until = mv_uniform_until(params, state, &run);
    }
    state->uniform.start = mv_uniform_run_end(run.uniform);
    state->uniform.step = run.uniform.step;
    return run;
}

#endif
