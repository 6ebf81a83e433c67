/* Drawing a strip in as many passes as the budget needs.
 *
 * A pass is a slab of depth with the bricks of all the volumes in it; rays keep their progress from
 * one to the next, so the picture is that of a single pass. Where even a thin slab does not fit,
 * the region of the picture is halved. */
#ifndef MV_HOST_PASSES_H
#define MV_HOST_PASSES_H

#include "host/arrays.h"
#include "host/launcher.h"

/* One layer's use of one texture. */
typedef struct {
    size_t layer, texture;
    mv_extent extent;
} mv_pass_item;

/* Working memory; start from zeros. */
typedef struct {
    mv_pass_item *parts; /* in the layers' order */
    const mv_pass_item **by_depth;
    mv_rect *rects;
    bool *is_wanted; /* for each texture */
    size_t count;    /* of the passes so far, where the scene needs them */
    bool is_stuck;   /* the last draw failed because no pass fits */
} mv_passes;

/* Release the passes whether or not this worked. */
bool mv_passes_create(mv_passes *passes, const mv_texture_layout *layout, mv_error *error);
bool mv_passes_draw(mv_passes *passes, mv_arrays *arrays, mv_launcher *launcher,
                    const mv_viewport *viewport, mv_rect strip, mv_error *error);
void mv_passes_release(mv_passes *passes);

#endif
