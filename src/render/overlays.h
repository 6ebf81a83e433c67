/* Text, bars and lines over a picture. */
#ifndef MV_RENDER_OVERLAYS_H
#define MV_RENDER_OVERLAYS_H

#include "render/camera.h"
#include "render/plan.h"

typedef struct mv_overlays mv_overlays;

/* Lays out the overlays of the plan's scene, for one frame with a panel for each view. */
mv_overlays *mv_overlays_create(const mv_plan *plan, const mv_panel *panels, size_t panel_count,
                                mv_error *error);

/* Paints them into `count` whole rows from row `top`, which are as PNG has them. */
bool mv_overlays_paint(mv_overlays *overlays, uint8_t *rows, int top, int count, mv_error *error);

/* What captions, colour bars and legends leave free, in pixels: left, top, right and bottom. */
void mv_overlays_room(const mv_overlays *overlays, double room[4]);

/* Takes NULL too. */
void mv_overlays_destroy(mv_overlays *overlays);

#endif
