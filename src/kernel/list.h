/* The layers that a packet of rays may meet, and when each next matters. */
#ifndef MV_KERNEL_LIST_H
#define MV_KERNEL_LIST_H

#include "kernel/camera_ray.h"

/* In place of a t to wake at: the layer's last run ended in matter, so a search would be wasted. */
#define MV_NO_SKIP (-1.0f)

/* The arrays are the packet's own scratch memory, with room for `count` rounded up to MV_LANES. */
typedef struct mv_layer_list {
    const unsigned *layers;
    int count;
    mv_rect pixels;    /* the packet's */
    float *next_t;     /* no ray finds anything in the layer before this t; or MV_NO_SKIP */
    float *next_split; /* nor does the layer's box cut one before this */
    float *cached_group_ts, *cached_ts; /* of kernel/crossing_cache.h, if the frame has
                                           MV_CACHES_CROSSINGS; MV_LANES notes an entry */
    struct mv_ray_cache *ray_cache;     /* the back end's, of paths */
} mv_layer_list;

/* A generated kernel may know that its scene has only one. */
#ifndef MV_MOST_LAYERS
#define MV_MOST_LAYERS 0
#endif

MV_INLINE const mv_layer *mv_listed_layer(const mv_kernel_params *params, const mv_layer_list *list,
                                          int entry) {
    return &params->layers[MV_MOST_LAYERS == 1 ? 0 : list->layers[entry]];
}

/* Runs the statement that follows for each entry that wakes before `t`. */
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
