/* The overlays: captions, colour bars, legends, scale bars, orientation markers and outlines,
 * painted over a picture. */
#ifndef MV_OVERLAY_OVERLAYS_H
#define MV_OVERLAY_OVERLAYS_H

#include "view/framing.h"

typedef struct mv_overlays mv_overlays;

/* Lays out the overlays of the plan's scene for one picture, which has a panel for each view, and
 * rasterises them for its first strip. NULL on failure. */
mv_overlays *mv_overlays_create(const mv_plan *plan, const mv_view_params *view,
                                const mv_panel *panels, const mv_context *context, mv_error *error);

/* Paints the overlays into the strip of `count` rows from row `top`, laid out as in a PNG. */
bool mv_overlays_paint(const mv_overlays *overlays, uint8_t *rows, int top, int count,
                       const mv_context *context, mv_error *error);

/* Finds the rectangle that captions, colour bars and legends would leave free, for a fit to the
 * content. */
mv_room_fn mv_overlays_room;

/* Takes NULL too. */
void mv_overlays_destroy(mv_overlays *overlays);

#endif
