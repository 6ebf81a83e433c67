/* A plan as one camera sees it: the layers in view, the lattice of samples, and the rays in each
 * layer's box. */
#ifndef MV_VIEW_VIEWPORT_H
#define MV_VIEW_VIEWPORT_H

#include "base/rect.h"
#include "view/viewport_bounds.h"

typedef struct {
    mv_kernel_params params; /* a back end adds the region and its tiles */
    size_t layer_count;
    mv_layer *layers;
    mv_rect *rects; /* the pixels whose rays may need each */

    mv_viewport_bounds bounds;
    mv_visible_layer *visible;
} mv_viewport;

/* Release the shot whether or not this worked. It may be aimed again and again. */
bool mv_viewport_create(mv_viewport *viewport, const mv_plan *plan, mv_error *error);
void mv_viewport_set_camera(mv_viewport *viewport, const mv_view_params *view,
                            const mv_panel *panel);
void mv_viewport_release(mv_viewport *viewport);

static inline size_t mv_row_bytes(const mv_kernel_params *params) {
    return (size_t)params->width * (size_t)params->channels * (size_t)params->bytes_per_channel;
}

#endif
