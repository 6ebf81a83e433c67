/* A plan as one camera sees it: the layers in view, the lattice of samples, and the rays in each
 * layer's box. */
#ifndef MV_RENDER_SHOT_H
#define MV_RENDER_SHOT_H

#include "render/stage.h"

typedef struct {
    mv_frame frame; /* a back end adds the region and its tiles */
    size_t layer_count;
    mv_layer *layers;
    mv_rect *rects; /* the pixels whose rays may need each */

    mv_stage stage;
    mv_sighting *seen;
} mv_shot;

/* Release the shot whether or not this worked. It may be aimed again and again. */
bool mv_shot_create(mv_shot *shot, const mv_plan *plan, mv_error *error);
void mv_shot_aim(mv_shot *shot, const mv_view_params *view, const mv_panel *panel);
void mv_shot_release(mv_shot *shot);

static inline size_t mv_row_bytes(const mv_frame *frame) {
    return (size_t)frame->width * (size_t)frame->channels * (size_t)frame->bytes_per_channel;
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
