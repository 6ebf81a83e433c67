/* Points and edges of the world, as a panel shows them. */
#ifndef MV_OVERLAY_EDGES_H
#define MV_OVERLAY_EDGES_H

#include "overlay/layout.h"

/* Where a point lies in the picture. False if it is behind the camera. Unless `pixel_size` is NULL,
 * it gets the width of a pixel there. */
bool mv_project_point(const mv_panel *panel, mv_vec point, mv_point2 *at, double *pixel_size);

/* A box, which is `bounds` after a map. */
typedef struct {
    mv_affine to_world;
    mv_bounds bounds;
} mv_placed_box;

/* One of a box's twelve edges, of which four in a row run along each axis. */
typedef struct {
    mv_vec from, to;  /* before the map */
    int facing_faces; /* how many of its two faces the camera sees from outside */
} mv_box_edge;

mv_box_edge mv_edge_of_box(const mv_placed_box *box, const mv_camera *camera, int index);

/* Draws the edges as lines of this radius, those at the back more faintly. */
void mv_draw_box_edges(mv_canvas *canvas, const mv_panel *panel, const mv_placed_box *box,
                       double radius, mv_paint paint);

#endif
