/* What rays remember of their next crossings, where there are many see-through isosurfaces.
 *
 * A ray through n surfaces stops n times, so it must not seek them all, or even look at them all,
 * each time. It has a note for each entry of the list, and one for each group of MV_LANES entries.
 * A note is the t of the next crossing, or the negative of a t before which there is none. */
#ifndef MV_KERNEL_CROSSING_CACHE_H
#define MV_KERNEL_CROSSING_CACHE_H

#include "kernel/list.h"
#include "kernel/surface.h"

/* Takes the remembered layers that are awake out of the list's own care. */
MV_NOINLINE void mv_init_crossing_cache(const mv_kernel_params *params, const mv_layer_list *list) {
    const float unknown = -1e-30f;
    int padded_count = (list->count + MV_LANES - 1) / MV_LANES * MV_LANES;
    MV_NO_UNROLL
    for (int entry = 0; entry < padded_count; entry++) {
        bool is_cached = entry < list->count &&
                         MV_HAS(mv_listed_layer(params, list, entry), MV_CACHES_CROSSINGS) &&
                         list->next_t[entry] < MV_NEVER;
        lane_store(list->cached_ts + entry * MV_LANES, lane_of(is_cached ? unknown : -MV_NEVER));
        if (is_cached)
            lane_store_one(list->next_t + entry, MV_NEVER);
        if (entry % MV_LANES == 0)
            lane_store(list->cached_group_ts + entry, lane_of(unknown));
    }
}

/* A t, from the run's start on, before which there is no crossing. */
MV_INLINE lane_f mv_cached_t(lane_f entry_t, const mv_run *run) {
    return lane_max(lane_abs(entry_t), run->from);
}

/* Whether the note leaves open what is in the run. */
MV_INLINE lane_mask mv_is_stale(lane_f entry_t, const mv_run *run) {
    return (entry_t < run->from) & (mv_cached_t(entry_t, run) < run->to);
}

MV_INLINE lane_f mv_cache_entry_of(lane_f t, const mv_run *run) {
    return lane_select(t < run->to, t, 0.0f - t);
}

/* Seeks again where the notes of a group are stale, and returns their least t. All notes are read
 * before the first is acted on, so that their loads overlap. */
MV_INLINE lane_f mv_refresh_group(const mv_kernel_params *params, const mv_layer_list *list,
                                  int first, const mv_camera_ray *ray, const mv_run *run) {
    lane_f never = lane_of(MV_NEVER), earliest = never;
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

/* Adds to `hit` the surfaces of a group that lie at its t. */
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

/* Starts `hit` with the nearest of them within the run. */
MV_NOINLINE void mv_intersect_cached(const mv_kernel_params *params, const mv_layer_list *list,
                                     const mv_camera_ray *ray, const mv_run *run, mv_hit *hit) {
    lane_f nearest = lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES) {
        lane_f entry_t = lane_load(list->cached_group_ts + first);
        nearest = lane_min(nearest, lane_any(mv_is_stale(entry_t, run))
                                        ? mv_refresh_group(params, list, first, ray, run)
                                        : mv_cached_t(entry_t, run));
    }
    hit->t = lane_select(nearest < run->to, nearest, lane_of(MV_NEVER));
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        if (lane_any(lane_load(list->cached_group_ts + first) == hit->t))
            mv_hit_group(params, list, first, ray, hit);
}

/* For each ray, a t from `t` on before which it crosses none of them. */
MV_INLINE lane_f mv_next_cached_crossing(const mv_layer_list *list, lane_f t) {
    lane_f earliest = lane_of(MV_NEVER);
    MV_NO_UNROLL
    for (int first = 0; first < list->count; first += MV_LANES)
        earliest = lane_min(earliest, lane_abs(lane_load(list->cached_group_ts + first)));
    return lane_max(earliest, t);
}

#endif
