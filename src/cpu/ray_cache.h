/* A cache of a packet's box rays, so that they need not be computed again for each run. */
#ifndef MV_CPU_RAY_CACHE_H
#define MV_CPU_RAY_CACHE_H

#include "cpu/lanes.h"
#include "kernel/list.h"

enum { CACHED_RAYS = 16 };

/* Bounds on the positions of a packet's rays in a box, which hold from t = `first` to `last`
 * (cpu/fast_beam.h). */
typedef struct mv_beam {
    float first, last;
    /* A lower bound along each axis at `first`, as a voxel index, and its change per unit of t. */
    float low[3], drift[3];
    /* The extent above that bound in voxels, and its change per unit of t. Index 0 covers x and y,
     * and index 1 is for z. */
    float width[2], widening[2];
} mv_beam;

typedef struct {
    mv_box_ray box_ray;
    lane_f enter, leave; /* the whole interval in the box, since callers may shorten box_ray's */
    mv_beam beam;
} cached_ray;

/* A direct-mapped cache: an entry of the list uses the slot entry % CACHED_RAYS. */
typedef struct mv_ray_cache {
    int entries[CACHED_RAYS]; /* the entry that each slot holds, or -1 */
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
    cached->beam.first = MV_T_INFINITY;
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
