/* Out-of-core rendering: drawing a strip in as many passes as the memory budget needs.
 *
 * A pass draws a slab of depth, with the textures of all the volumes that reach into that slab.
 * Rays keep their progress from one pass to the next, so the picture is the same as from a single
 * pass. Where even a thin slab does not fit, the region of the picture is halved. */
#ifndef MV_HOST_PASSES_H
#define MV_HOST_PASSES_H

#include "host/arrays.h"
#include "host/launcher.h"

/* A pass item: one layer with one of its textures. A layer with blocks has an item for
 * each of them. */
typedef struct {
    size_t layer, texture; /* indices into the viewport's layers and the layout's textures */
    mv_extent extent;      /* the pixels and the range of t that the item may affect */
} mv_pass_item;

/* The working memory for drawing one layout. Start from zeros. */
typedef struct {
    mv_pass_item *items;           /* in the layers' order */
    const mv_pass_item **by_depth; /* the items, sorted by the t at which they start */
    mv_rect *rects;                /* of the layers in the current pass */
    bool *is_wanted;               /* for each texture, whether the current pass reads it */
    size_t count;                  /* passes drawn so far; stays 0 if all textures fit at once */
    bool is_stuck;                 /* the last draw failed because no pass fits */
} mv_passes;

/* Release the passes whether or not this worked. */
bool mv_passes_create(mv_passes *passes, const mv_texture_layout *layout, mv_error *error);

/* Draws the strip into the launcher's `target`. */
bool mv_passes_draw(mv_passes *passes, mv_arrays *arrays, mv_launcher *launcher,
                    const mv_viewport *viewport, mv_rect strip, mv_error *error);
void mv_passes_release(mv_passes *passes);

#endif
