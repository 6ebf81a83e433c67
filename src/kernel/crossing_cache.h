/* A cache of each ray's next crossing of each isosurface, for scenes with many see-through ones.
 *
 * A ray through n surfaces stops n times, so it cannot afford to intersect them all at each stop,
 * or even to loop over them all. It caches one value for each entry of the list, and the earliest
 * for each group of MV_LANES entries. A positive value is the t of the next crossing. A negative
 * value is minus a t before which there is no crossing. */
#ifndef MV_KERNEL_CROSSING_CACHE_H
#define MV_KERNEL_CROSSING_CACHE_H

#include "kernel/list.h"
#include "kernel/surface.h"

/* Starts the cache for the listed layers that have MV_CACHES_CROSSINGS and may cover the packet.
 * Their `next_t` becomes MV_T_INFINITY, so that the usual loop over the list passes them by. */
MV_NOINLINE void mv_init_crossing_cache(const mv_kernel_params *params, const mv_layer_list *list) {
    const float unknown = -1e-30f;
    int padded_count = (list->count + MV_LANES - 1) / MV_LANES * MV_LANES;
    MV_NO_UNROLL
    for (int entry = 0; entry < padded_count; entry++) {
        bool is_cached = entry < list->count &&
                         MV_HAS(mv_listed_layer(params, list, entry), MV_CACHES_CROSSINGS) &&
                         list->next_t[entry] < MV_T_INFINITY;
        lane_store(list->cached_ts + entry * MV_LANES,
                   lane_of(is_cached ? unknown : -MV_T_INFINITY));
        if (is_cached)
            lane_store_one(list->next_t + entry, MV_T_INFINITY);
        if (entry % MV_LANES == 0)
            lane_store(list->cached_group_ts + entry, lane_of(unknown));
    }
}

/* From a cached value: a t, no earlier than the run's start, before which there is no crossing. */
MV_INLINE lane_f mv_cached_t(lane_f entry_t, const mv_run *run) {
    return lane_max(lane_abs(entry_t), run->from);
}

/* Whether a cached value fails to tell if the run has a crossing, so that a new search is
 * needed. */
MV_INLINE lane_mask mv_is_stale(lane_f entry_t, const mv_run *run) {
    return (entry_t < run->from) & (mv_cached_t(entry_t, run) < run->to);
}

/* The value to cache for a result of mv_intersect_isosurface, which beyond the run is only a
 * bound. */
MV_INLINE lane_f mv_cache_entry_of(lane_f t, const mv_run *run) {
    return lane_select(t < run->to, t, 0.0f - t);
}

/* Searches again where the cached values of the group from entry `first` are stale, and returns the
 * group's earliest t. All values are read before the first search, so that their loads overlap. */
MV_INLINE lane_f mv_refresh_group(const mv_kernel_params *params, const mv_layer_list *list,
                                  int first, const mv_camera_ray *ray, const mv_run *run) {
    lane_f never = lane_of(MV_T_INFINITY), earliest = never;
    lane_i stale = lane_of_int(0);
    float *cached_ts = list->cached_ts + first * MV_LANES;
    MV_UNROLL
    for (int k = 0; k < MV_LANES; k++) {
        lane_f entry_t = lane_load(cached_ts + k * MV_LANES);
        stale = stale | lane_count(mv_is_stale(entry_t, run)) << k;
        earliest = lane_min(
            earliest, lane_select(mv_is_stale(entry_t, run), never, mv_cached_t(entry_t, run)));
    }
    MV_NO_UNROLL
    for (int k = 0; k < MV_LANES; k++) {
        lane_mask is_stale = (stale >> k & 1) != 0;
        if (!lane_any(is_stale))
            continue;
        const mv_layer *layer = mv_listed_layer(params, list, first + k);
        mv_box_ray box = mv_ray_in_box(layer, ray);
        lane_f entry_t = lane_load(cached_ts + k * MV_LANES);
        lane_f from = lane_select(is_stale, mv_cached_t(entry_t, run), never);
        entry_t = lane_select(
            is_stale,
            mv_cache_entry_of(mv_intersect_isosurface(params, layer, &box, from, run->to), run),
            entry_t);
        lane_store(cached_ts + k * MV_LANES, entry_t);
        earliest = lane_min(earliest, mv_cached_t(entry_t, run));
    }
    lane_store(list->cached_group_ts + first, mv_cache_entry_of(earliest, run));
    return earliest;
}

/* Adds to `hit` the surfaces of a group whose cached crossing is at hit->t. */
MV_INLINE void mv_hit_group(const mv_kernel_params *params, const mv_layer_list *list, int first,
                            const mv_camera_ray *ray, mv_hit *hit) {
    lane_i hit_bits = lane_of_int(0);
    MV_UNROLL
    for (int k = 0; k < MV_LANES; k++)
        hit_bits = hit_bits |
                   lane_count(lane_load(list->cached_ts + (first + k) * MV_LANES) == hit->t) << k;
    MV_NO_UNROLL
    for (int k = 0; k < MV_LANES; k++) {
        lane_mask is_hit = (hit_bits >> k & 1) != 0;
        if (!lane_any(is_hit))
            continue;
        const mv_layer *layer = mv_listed_layer(params, list, first + k);
        mv_box_ray box = mv_ray_in_box(layer, ray);
        mv_add_surface(params, layer, ray, &box, is_hit, hit->t, hit->t, hit);
    }
}

/* Fills an empty `hit` with the nearest of the cached isosurfaces within the run. */
MV_NOINLINE void mv_intersect_cached(const mv_kernel_params *params, const mv_layer_list *list,
                                     const mv_camera_ray *ray, const mv_run *run, mv_hit *hit) {
    lane_f nearest = lane_of(MV_T_INFINITY);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_f entry_t = lane_load(list->cached_group_ts + first);
        nearest = lane_min(nearest, lane_any(mv_is_stale(entry_t, run))
                                        ? mv_refresh_group(params, list, first, ray, run)
                                        : mv_cached_t(entry_t, run));
    }
    hit->t = lane_select(nearest < run->to, nearest, lane_of(MV_T_INFINITY));
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        if (lane_any(lane_load(list->cached_group_ts + first) == hit->t))
            mv_hit_group(params, list, first, ray, hit);
}

/* For each ray, a bound no earlier than `t` before which it crosses no cached isosurface. */
MV_INLINE lane_f mv_next_cached_crossing(const mv_layer_list *list, lane_f t) {
    lane_f earliest = lane_of(MV_T_INFINITY);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        earliest = lane_min(earliest, lane_abs(lane_load(list->cached_group_ts + first)));
    return lane_max(earliest, t);
}

#endif
