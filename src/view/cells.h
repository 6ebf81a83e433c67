/* Arranges a figure's panels in a grid of equal cells, which they fill row by row. */
#ifndef MV_VIEW_CELLS_H
#define MV_VIEW_CELLS_H

#include "base/rect.h"
#include "scene/scene.h"

enum { MV_SMALLEST_CELL = 8 }; /* pixels along each side */

/* Writes a rectangle for each plane of each of the scene's panels; a 3D panel has one. They lie
 * within `area`, and each has `header` rows above it left free for a title. */
bool mv_arrange_cells(const mv_scene *scene, mv_rect area, int header, mv_rect *cells,
                      mv_error *error);

#endif
