/* Text, bars and lines over a picture. */
#ifndef MV_OVERLAY_OVERLAYS_H
#define MV_OVERLAY_OVERLAYS_H

#include "view/framing.h"

typedef struct mv_overlays mv_overlays;

/* Lays out the overlays of the plan's scene, for one frame with a panel for each view. */
mv_overlays *mv_overlays_create(const mv_plan *plan, const mv_view_params *view,
                                const mv_panel *panels, mv_error *error);

/* Paints them into `count` whole rows from row `top`, which are as PNG has them. */
bool mv_overlays_paint(const mv_overlays *overlays, uint8_t *rows, int top, int count,
                       mv_error *error);

/* For the fit: what captions, colour bars and legends would leave free. */
mv_room_fn mv_overlays_room;

/* Takes NULL too. */
void mv_overlays_destroy(mv_overlays *overlays);

#endif
