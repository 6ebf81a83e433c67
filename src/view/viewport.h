/* A viewport is a plan as one camera sees it: the layers in view, their step sizes, and the
 * camera's rays in each layer's box coordinates. */
#ifndef MV_VIEW_VIEWPORT_H
#define MV_VIEW_VIEWPORT_H

#include "base/rect.h"
#include "view/viewport_bounds.h"

typedef struct {
    mv_kernel_params params; /* a back end adds the region and its tiles */
    size_t layer_count; /* of the layers in view; `layers`, `rects` and `visible` have that many */
    mv_layer *layers;
    mv_rect *rects; /* for each layer, the pixels whose rays may need it */

    mv_viewport_bounds bounds;
    mv_visible_layer *visible;
} mv_viewport;

/* Allocates a viewport for the plan. Release the viewport even if this fails. */
bool mv_viewport_create(mv_viewport *viewport, const mv_plan *plan, mv_error *error);
/* Recomputes the viewport for a panel's camera. It allocates nothing, and may be called any number
 * of times. */
void mv_viewport_set_camera(mv_viewport *viewport, const mv_view_params *view,
                            const mv_panel *panel);
void mv_viewport_release(mv_viewport *viewport);

static inline size_t mv_row_bytes(const mv_kernel_params *params) {
    return (size_t)params->width * (size_t)params->channels * (size_t)params->bytes_per_channel;
}

#endif
