/* Fits the camera to the bounding sphere of all volumes' boxes, or to the visible content. */
#ifndef MV_VIEW_FRAMING_H
#define MV_VIEW_FRAMING_H

#include "view/camera.h"

/* Writes into `room` the rectangle that a scene's overlays leave free, in pixels: left, top, right
 * and bottom. */
typedef bool mv_room_fn(const mv_plan *plan, const mv_view_params *view, const mv_panel *panels,
                        double room[4], mv_error *error);

/* Computes the fit. A fit to the content calls `find_room`, to keep clear of the overlays. */
bool mv_framing_find(mv_fit *fit, const mv_plan *plan, const mv_view_params *view,
                     mv_room_fn *find_room, mv_error *error);

#endif
