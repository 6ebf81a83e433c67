/* The list of the layers that a packet of rays may meet, with the t at which each is next
 * needed. */
#ifndef MV_KERNEL_LIST_H
#define MV_KERNEL_LIST_H

#include "kernel/camera_ray.h"

/* A value of `next_t`: the layer's last run ended inside the medium, so an attempt to skip empty
 * space would be wasted. */
#define MV_NO_SKIP (-1.0f)

/* The float arrays are the packet's own scratch memory. They have room for `count` entries, rounded
 * up to a multiple of MV_LANES. */
typedef struct mv_layer_list {
    const unsigned *layers; /* for each entry, an index into the kernel parameters' layers */
    int count;
    mv_rect pixels;    /* that the packet covers */
    float *next_t;     /* no ray finds anything in the layer before this t; or MV_NO_SKIP */
    float *next_split; /* the layer's box splits no ray before this t */
    /* With MV_CACHES_CROSSINGS: the cached crossings (kernel/crossing_cache.h). Each group and each
     * entry has MV_LANES of them, one for each ray. */
    float *cached_group_ts, *cached_ts;
    struct mv_ray_cache *ray_cache; /* the back end's cache of box rays */
} mv_layer_list;

MV_INLINE const mv_layer *mv_listed_layer(const mv_kernel_params *params, const mv_layer_list *list,
                                          int entry) {
    return &params->layers[MV_MAX_LAYERS == 1 ? 0 : list->layers[entry]];
}

/* Runs the statement that follows for each entry whose `next_t` is before `t`. */
#define MV_FOR_EACH_DUE(entry, list, t)                                                            \
    MV_NO_UNROLL                                                                                   \
    for (int first_ = 0, entry; first_ < (list)->count; first_ += MV_LANES)                        \
        for (unsigned due_ = lane_ballot(lane_load((list)->next_t + first_) < (t));                \
             due_ && (entry = first_ + lane_lowest_bit(due_), true); due_ &= due_ - 1)

MV_INLINE bool mv_entry_overlaps_packet(const mv_kernel_params *params, const mv_layer_list *list,
                                        int entry) {
    if (entry >= list->count)
        return false;
    mv_rect rect = params->rects[list->layers[entry]];
    return rect.first[0] < list->pixels.end[0] && rect.end[0] > list->pixels.first[0] &&
           rect.first[1] < list->pixels.end[1] && rect.end[1] > list->pixels.first[1];
}

#endif
