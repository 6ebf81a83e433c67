/* Places the planes of a slice panel, and the camera that faces each. */
#ifndef MV_VIEW_PLANES_H
#define MV_VIEW_PLANES_H

#include "view/camera.h"

/* Fits the planes to a flat scene. Each target is the middle of a cell, and the fit's `distance`
 * and `height` are the width and the height that a cell must show. */
void mv_planes_fit(mv_fit *fit, const mv_plan *plan, const mv_view_params *view);

/* The smallest pixel, in world units and before any zoom, at which a cell shows all of the fit. */
double mv_planes_pixel_size(const mv_fit *fit, const mv_panel *cell);

/* Sets the camera of plane `index`, whose panel has its size already. Fails if the plane misses
 * every volume. */
bool mv_plane_resolve(mv_panel *panel, const mv_plan *plan, const mv_view_params *view,
                      const mv_fit *fit, size_t index, double pixel_size, mv_error *error);

#endif
