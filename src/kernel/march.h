/* The main loop, which marches a packet of rays through a tile's layers.
 *
 * In each run, surfaces are intersected first, and the nearest hit ends the run. A ray ends after
 * the segment or the surface that brings its transmittance below `min_transmittance`. */
#ifndef MV_KERNEL_MARCH_H
#define MV_KERNEL_MARCH_H

#include "kernel/crossing_cache.h"
#include "kernel/geometry.h"
#include "kernel/mix.h"

/* The nearest surface within the run. No ray's run goes beyond t = `run_end`. */
MV_NOINLINE mv_hit mv_nearest_hit(const mv_kernel_params *params, const mv_layer_list *list,
                                  const mv_camera_ray *ray, const mv_run *run, float run_end) {
    mv_hit hit = {lane_of(MV_T_INFINITY), lane_of(1.0f), mv_transparent()};
    if (MV_HAS(params, MV_CACHES_CROSSINGS))
        mv_intersect_cached(params, list, ray, run, &hit);
    MV_FOR_EACH_DUE(entry, list, run_end) {
        const mv_layer *layer = mv_listed_layer(params, list, entry);
        if (MV_HAS(layer, MV_SURFACE))
            lane_store_one(list->next_t + entry,
                           lane_reduce_min(mv_intersect_surface(params, layer, ray, run, &hit)));
    }
    return hit;
}

/* Composites the surfaces of a hit, and moves the rays that have one just past it. A ray through
 * the edge between two triangles must not meet both. */
MV_INLINE void mv_composite_hit(const mv_kernel_params *params, const mv_hit *hit,
                                lane_f geometry_t, mv_march_state *state) {
    mv_ray_color *gathered = &state->gathered;
    lane_mask is_hit = (hit->t < MV_T_INFINITY) & (state->t < MV_T_INFINITY);
    lane_f absorbed = lane_keep(is_hit, gathered->transmittance * (1.0f - hit->transmittance));
    lane_f weight = absorbed / lane_max(hit->rgba.alpha, lane_of(1e-30f));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        gathered->color[c] = gathered->color[c] + weight * hit->rgba.color[c];
    gathered->transmittance = gathered->transmittance - absorbed;
    lane_f next = mv_add_ulps(hit->t, 1);
    if (MV_HAS(params, MV_GEOMETRY))
        next = next + lane_keep(hit->t == geometry_t, lane_of(params->geometry_epsilon));
    next = lane_select(gathered->transmittance < params->min_transmittance, lane_of(MV_T_INFINITY),
                       next);
    state->t = lane_select(is_hit, next, state->t);
    /* Rays that end leave the others' runs as they were. */
    if (lane_any(is_hit & (next < MV_T_INFINITY)))
        state->uniform_until = MV_NOT_UNIFORM;
}

/* Sets `next_t` to MV_T_INFINITY for the layers that this march does not sample: projections,
 * geometry, and the layers of other passes. */
MV_NOINLINE void mv_drop_unmarched_layers(const mv_kernel_params *params,
                                          const mv_layer_list *list) {
    MV_FOR_EACH_DUE(entry, list, MV_T_INFINITY) {
        if (MV_HAS(mv_listed_layer(params, list, entry),
                   MV_OTHER_PASS | MV_PROJECTED | MV_GEOMETRY))
            lane_store_one(list->next_t + entry, MV_T_INFINITY);
    }
}

/* Prepares the list for new rays. Layers that cannot cover the packet's pixels are never
 * visited. */
MV_INLINE void mv_init_list(const mv_kernel_params *params, const mv_layer_list *list,
                            const mv_camera_ray *ray) {
    lane_f never = lane_of(MV_T_INFINITY);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_mask listed = mv_entries_in_packet(params, list, first);
        lane_store(list->next_t + first, lane_select(listed, lane_of(0.0f), never));
        lane_store(list->next_split + first, lane_select(listed, lane_of(-1.0f), never));
    }
    if (MV_HAS(params, MV_PROJECTED | MV_GEOMETRY) || MV_HAS_PASSES)
        mv_drop_unmarched_layers(params, list);
    if (MV_HAS(params, MV_CACHES_CROSSINGS))
        mv_init_crossing_cache(params, list);
    mv_begin_ray(params, list, ray);
}

/* Advances the rays to the run that contains the earliest `next_t` or `geometry_t`, but not beyond
 * their interval. Returns false if no layer has anything left to show. */
MV_INLINE bool mv_skip_to_next_layer(const mv_kernel_params *params, const mv_layer_list *list,
                                     lane_f geometry_t, mv_march_state *state) {
    lane_f earliest = MV_HAS(params, MV_CACHES_CROSSINGS) ? mv_next_cached_crossing(list, state->t)
                                                          : lane_of(MV_T_INFINITY);
    if (MV_HAS(params, MV_GEOMETRY))
        earliest = lane_min(earliest, lane_max(geometry_t, state->t));
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        earliest = lane_min(earliest, lane_load(list->next_t + first));
    if (mv_stays_uniform(state) && lane_any(earliest < mv_uniform_run_end(state->uniform)))
        return true;
    state->uniform_until = MV_NOT_UNIFORM;
    float next_t = lane_reduce_min(earliest);
    if (next_t >= MV_T_INFINITY)
        return false;
    if (MV_HAS_PASSES && next_t > params->pass_end_t)
        next_t = params->pass_end_t;
    lane_f resume = lane_min(mv_run_start(lane_of(next_t), state->step), state->interval_end);
    state->t = lane_max(state->t, resume);
    return true;
}

/* Marches on from `*t` and `*gathered`, and updates both, until the rays or the pass end. */
MV_INLINE void mv_march(const mv_kernel_params *params, const mv_layer_list *list,
                        const mv_camera_ray *ray, lane_f *t, mv_ray_color *gathered) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_T_INFINITY);
    mv_init_list(params, list, ray);
    mv_march_state state = {*t,
                            lane_of(params->longest_step),
                            MV_HAS(params, MV_SPLITS_RAY) ? zero : never,
                            *gathered,
                            {0.0f, 0.0f},
                            MV_NOT_UNIFORM};
    mv_hit geometry = {lane_of(-1.0f), zero, mv_transparent()};
    do {
        if (MV_HAS(params, MV_GEOMETRY) &&
            lane_any((geometry.t < state.t) & (state.t < MV_T_INFINITY)))
            mv_update_geometry_hit(params, list, ray, state.t, &geometry);
        mv_run run = mv_next_run(params, list, ray, &state);
        float run_end = run.uniform.step > 0.0f
                            ? mv_uniform_run_end(run.uniform)
                            : lane_reduce_max(lane_keep(run.from < run.to, run.to));
        if (MV_HAS_PASSES && run_end == 0.0f)
            break;

        mv_hit hit = {never, zero, mv_transparent()};
        if (MV_HAS(params, MV_SURFACE)) {
            hit = mv_nearest_hit(params, list, ray, &run, run_end);
            run.to = lane_min(run.to, hit.t);
        }
        if (MV_HAS(params, MV_GEOMETRY)) {
            lane_mask is_due = (geometry.t >= run.from) & (geometry.t < run.to);
            if (MV_HAS(params, MV_SURFACE))
                is_due = is_due | ((geometry.t == hit.t) & (hit.t < MV_T_INFINITY));
            if (lane_any(is_due))
                mv_merge_hit(&hit, is_due, &geometry);
            run.to = lane_min(run.to, hit.t);
        }
        mv_mixture mix;
        mix.transmittance = state.gathered.transmittance;
        mix.opaque_depth = mv_opaque_depth(params, state.gathered.transmittance);
        if (MV_COMPOSITES_AT_ONCE)
            mix.gathered = state.gathered;
        mv_mix_media(params, list, ray, &run, run_end, &mix);
        bool found = mix.has_segments || mix.has_merged_segments;
        state.t = run.to;
        if (found) {
            mv_composite(params, &mix, &state.gathered);
            state.t = lane_select(state.gathered.transmittance < params->min_transmittance, never,
                                  run.to);
        }
        if (MV_HAS(params, MV_SURFACE | MV_GEOMETRY) && lane_any(hit.t < MV_T_INFINITY))
            mv_composite_hit(params, &hit, geometry.t, &state);
        if (!found && !mv_skip_to_next_layer(params, list, geometry.t, &state))
            break;
    } while (lane_any(state.t < MV_T_INFINITY));
    *t = state.t;
    *gathered = state.gathered;
}

#endif
