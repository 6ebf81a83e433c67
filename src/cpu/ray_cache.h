/* The paths that a packet remembers, so that it need not work them out again for each run. */
#ifndef MV_CPU_RAY_CACHE_H
#define MV_CPU_RAY_CACHE_H

#include "cpu/lanes.h"
#include "kernel/list.h"

enum { CACHED_RAYS = 16 };

/* Bounds on where a packet's rays are in a box, from t = `first` to `last`. */
typedef struct mv_beam {
    float first, last;
    float low[3], drift[3];      /* below them all, as a voxel index, and its change with t */
    float width[2], widening[2]; /* from there, along x or y, and along z */
} mv_beam;

typedef struct {
    mv_box_ray box_ray;
    lane_f enter, leave; /* before the path was narrowed */
    mv_beam beam;
} cached_ray;

/* An entry of the list has one place, which it shares with every MEMOS-th. */
typedef struct mv_ray_cache {
    int entries[CACHED_RAYS];
    cached_ray rays[CACHED_RAYS];
} mv_ray_cache;

MV_INLINE void mv_begin_ray(const mv_kernel_params *params, const mv_layer_list *list,
                            const mv_camera_ray *ray) {
    (void)params;
    (void)ray;
    memset(list->ray_cache->entries, -1, sizeof list->ray_cache->entries);
}

static __attribute__((noinline)) void cache_ray(const mv_layer *layer, const mv_camera_ray *ray,
                                                cached_ray *cached) {
    cached->box_ray = mv_ray_in_box(layer, ray);
    cached->box_ray.beam = &cached->beam;
    cached->enter = cached->box_ray.enter;
    cached->leave = cached->box_ray.leave;
    cached->beam.first = MV_NEVER;
}

MV_INLINE mv_box_ray *mv_listed_box_ray(const mv_layer_list *list, int entry, const mv_layer *layer,
                                        const mv_camera_ray *ray, mv_box_ray *storage) {
    (void)storage;
    unsigned slot = (unsigned)entry % CACHED_RAYS;
    cached_ray *cached = &list->ray_cache->rays[slot];
    if (list->ray_cache->entries[slot] != entry)
        cache_ray(layer, ray, cached);
    list->ray_cache->entries[slot] = entry;
    cached->box_ray.enter = cached->enter;
    cached->box_ray.leave = cached->leave;
    return &cached->box_ray;
}

#endif
