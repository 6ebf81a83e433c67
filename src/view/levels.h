/* Levels of detail: which blocks of a file with several resolutions some panels need.
 *
 * A block is needed if a ray may sample it, after crops and cuts. Each part gets the coarsest level
 * whose voxel is no larger than a pixel there. The choice depends on the scene alone. */
#ifndef MV_VIEW_LEVELS_H
#define MV_VIEW_LEVELS_H

#include "view/camera.h"

/* Fills `detail` for volume `v` of a plan, which `has_levels`. It stays empty if the volume is out
 * of view, or if its overview is just what is needed. Free its parts even if this fails. */
bool mv_choose_detail(mv_detail *detail, const mv_plan *plan, size_t v, const mv_view_params *view,
                      const mv_panel *panels, mv_error *error);

/* Fills in, for each block of that detail, the pixels of one panel that may sample it. */
bool mv_find_block_rects(mv_rect *rects, const mv_detail *detail, const mv_plan *plan, size_t v,
                         const mv_view_params *view, const mv_panel *panel, mv_error *error);

#endif
