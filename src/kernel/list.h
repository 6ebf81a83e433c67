/* The layers that a packet of rays may meet, and when each next matters. */
#ifndef MV_KERNEL_LIST_H
#define MV_KERNEL_LIST_H

#include "kernel/camera_ray.h"

/* In place of a t to wake at: the layer's last run ended in matter, so a search would be wasted. */
#define MV_HOT (-1.0f)

/* The arrays are the packet's own scratch memory, with room for `count` rounded up to MV_LANES. */
typedef struct mv_list {
    const unsigned *layers;
    int count;
    mv_rect pixels; /* the packet's */
    float *wake;    /* no ray finds anything in the layer before this t; or MV_HOT */
    float *cuts;    /* nor does the layer's box cut one before this */
    float *group_notes,
        *notes; /* of kernel/notes.h, if the frame has MV_REMEMBERED; MV_LANES notes an entry */
    struct mv_memos *memos; /* the back end's, of paths */
} mv_list;

/* A generated kernel may know that its scene has only one. */
#ifndef MV_MOST_LAYERS
#define MV_MOST_LAYERS 0
#endif

MV_INLINE const mv_layer *mv_listed(const mv_frame *frame, const mv_list *list, int entry) {
    return &frame->layers[MV_MOST_LAYERS == 1 ? 0 : list->layers[entry]];
}

/* Runs the statement that follows for each entry that wakes before `t`. */
#define MV_FOR_EACH_AWAKE(entry, list, t)                                                          \
    MV_NO_UNROLL                                                                                   \
    for (int first_ = 0, entry; first_ < (list)->count; first_ += MV_LANES)                        \
        for (unsigned due_ = lane_ballot(lane_load((list)->wake + first_) < (t));                  \
             due_ && (entry = first_ + lane_lowest_bit(due_), true); due_ &= due_ - 1)

MV_INLINE bool mv_entry_touches(const mv_frame *frame, const mv_list *list, int entry) {
    if (entry >= list->count)
        return false;
    mv_rect rect = frame->rects[list->layers[entry]];
    return rect.first[0] < list->pixels.end[0] && rect.end[0] > list->pixels.first[0] &&
           rect.first[1] < list->pixels.end[1] && rect.end[1] > list->pixels.first[1];
}

#endif
