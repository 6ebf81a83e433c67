/* A plan as one camera sees it: the layers in view, the lattice of samples, and the rays in each
 * layer's box. */
#ifndef MV_VIEW_VIEWPORT_H
#define MV_VIEW_VIEWPORT_H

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

static inline int mv_rect_side(mv_rect rect, int axis) {
    return rect.end[axis] - rect.first[axis];
}

static inline bool mv_rect_is_empty(mv_rect rect) {
    return mv_rect_side(rect, 0) <= 0 || mv_rect_side(rect, 1) <= 0;
}

static inline mv_rect mv_rect_around(mv_rect a, mv_rect b) {
    if (mv_rect_is_empty(a) || mv_rect_is_empty(b))
        return mv_rect_is_empty(a) ? b : a;
    for (int i = 0; i < 2; i++) {
        a.first[i] = a.first[i] < b.first[i] ? a.first[i] : b.first[i];
        a.end[i] = a.end[i] > b.end[i] ? a.end[i] : b.end[i];
    }
    return a;
}

static inline mv_rect mv_rect_within(mv_rect rect, mv_rect outer) {
    for (int a = 0; a < 2; a++) {
        rect.first[a] = rect.first[a] > outer.first[a] ? rect.first[a] : outer.first[a];
        rect.end[a] = rect.end[a] < outer.end[a] ? rect.end[a] : outer.end[a];
    }
    return rect;
}

#endif
